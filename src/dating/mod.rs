//! Dating logic. It is pure: no I/O, clock, tokio or candle.

pub mod context;
pub mod distribution;
pub mod fitted;
pub mod head;
pub mod metadata;
pub mod options;
pub mod outcome;
pub mod policy;
pub mod scanners;
pub mod screen;
pub mod tiling;
pub mod timestamp;
pub mod vector;
pub mod years;
