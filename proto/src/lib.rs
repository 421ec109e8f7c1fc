//! The gRPC API of photodated: its types, how to reach it, and how its results are printed.

mod address;
mod connect;
mod path;
pub mod report;
mod years;

pub use address::Address;
pub use connect::{Client, ConnectError, Connection, TOKEN_FILE_NAME, default_state_folder};
pub use path::{decode_path, encode_path};
pub use years::parse_years;

pub mod v1 {
    tonic::include_proto!("photodated.v1");

    /// For server reflection.
    pub const DESCRIPTORS: &[u8] = tonic::include_file_descriptor_set!("descriptors");
}
