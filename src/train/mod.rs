//! Fits a year head to photos of known year. The backbone stays as it is.

mod arrangement;
mod context;
mod fit;
mod folds;
mod lbfgs;
mod logistic;
mod manifest;
mod prompts;
mod screen;
mod softmax;
mod workshop;

pub use arrangement::{Arrangement, Staged};
pub use fit::fit;
pub use folds::split;
pub use manifest::Manifest;
pub use prompts::Prompts;
pub use workshop::{Example, Workshop};
