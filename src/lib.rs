//! Estimates when scanned photographs were taken.
//!
//! Each module uses only those listed after it:
//!
//! | Module | Job |
//! |---|---|
//! | [`cli`] | The commands |
//! | `daemon` | Start-up, plugins and shutdown |
//! | `grpc` | The API |
//! | `watch` | Events, searches and the backlog |
//! | `library` | The watched archive |
//! | `eval`, `train` | Scoring and fitting a head |
//! | [`pipeline`] | From a file to its finding |
//! | `config` | Settings |
//! | [`model`] | The backbone on candle, and model files |
//! | `store` | sled, and the journal of confirmations |
//! | [`photo`] | Metadata, fingerprints and decoding |
//! | [`dating`] | Pure logic |

pub mod cli;
mod config;
mod daemon;
pub mod dating;
mod eval;
mod grpc;
mod library;
pub mod model;
pub mod photo;
pub mod pipeline;
mod progress;
mod store;
mod text_file;
mod train;
mod watch;
