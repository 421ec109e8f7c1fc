//! Connecting to a daemon.

use std::{error::Error, fs, io, path::PathBuf, time::Duration};

use tonic::{
    Request, Status,
    metadata::AsciiMetadataValue,
    service::{Interceptor, interceptor::InterceptedService},
    transport::{Channel, Endpoint},
};

use crate::{Address, v1::dating_service_client::DatingServiceClient};

/// In the daemon's state folder. TCP clients must present what it holds.
pub const TOKEN_FILE_NAME: &str = "token";

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

pub type Client = DatingServiceClient<InterceptedService<Channel, Authorization>>;

pub fn default_state_folder() -> Option<PathBuf> {
    Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join("photodated"))
}

#[derive(Debug, thiserror::Error)]
pub enum ConnectError {
    #[error("cannot reach photodated at {0}; start it, or say where it is with --connect")]
    Unreachable(String),
    #[error("TCP needs the daemon's token, and {0} cannot be read: {1}; give --token-file")]
    Token(PathBuf, io::Error),
}

/// How to reach a daemon. What is left out is found in the usual places.
#[derive(Clone, Debug, Default)]
pub struct Connection {
    pub address: Option<Address>,
    pub token_file: Option<PathBuf>,
}

impl Connection {
    pub async fn open(&self) -> Result<Client, ConnectError> {
        let mut failures = Vec::new();
        for address in self.address.clone().map_or_else(Address::for_client, |address| vec![address]) {
            let (uri, authorization) = match &address {
                Address::Unix(_) => (address.to_string(), None),
                Address::Tcp(host) => (format!("http://{host}"), Some(self.bearer()?)),
            };
            match async { Endpoint::from_shared(uri)?.connect_timeout(CONNECT_TIMEOUT).connect().await }.await
            {
                Ok(channel) => {
                    return Ok(DatingServiceClient::with_interceptor(channel, Authorization(authorization)));
                }
                Err(error) => failures.push(format!("{address} ({})", root_cause(&error))),
            }
        }
        Err(ConnectError::Unreachable(failures.join(" or ")))
    }

    fn bearer(&self) -> Result<AsciiMetadataValue, ConnectError> {
        let path = self
            .token_file
            .clone()
            .unwrap_or_else(|| default_state_folder().unwrap_or_default().join(TOKEN_FILE_NAME));
        let read =
            || format!("Bearer {}", fs::read_to_string(&path)?.trim()).parse().map_err(io::Error::other);
        read().map_err(|error| ConnectError::Token(path.clone(), error))
    }
}

fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[derive(Clone)]
pub struct Authorization(Option<AsciiMetadataValue>);

impl Interceptor for Authorization {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        if let Some(bearer) = &self.0 {
            request.metadata_mut().insert("authorization", bearer.clone());
        }
        Ok(request)
    }
}
