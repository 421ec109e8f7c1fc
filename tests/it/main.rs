//! Tests of the real programs. Most run on a tiny backbone that is made and trained here.
//! The ignored ones need the real weights, the shared photos or other programs: `.ci/run` runs them.

mod config;
mod context;
mod date;
mod formats;
mod grpc;
mod lifecycle;
mod real_model;
mod real_peers;
mod support;
mod train;
mod watch;
mod weights;
mod xmp;

/// The shape of the tiny backbone.
const WIDTH: usize = 32;
const LAYERS: usize = 2;
