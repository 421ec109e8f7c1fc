//! What all plugins share: the decision of what to write, and the loop that follows the daemon.

mod follow;
mod tags;

pub use follow::{Manager, Mode, Summary, sync};
pub use tags::{KEYWORD_ROOT, SetDate, Tags};
