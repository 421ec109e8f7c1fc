//! The SigLIP backbone on candle, its weights, and the model file that pairs it with a year head.

mod backbone;
mod checkpoint;
mod cpu;
mod device;
mod encoder;
mod file;
mod hub;
mod ops;
mod text;
mod vision;
mod weights;

pub use backbone::{Backbone, Source, TowerConfig};
pub use device::DeviceChoice;
pub use file::Model;
pub use text::TextTower;
pub use vision::VisionTower;
pub use weights::Weights;
