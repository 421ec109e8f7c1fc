//! The socket, and who may use it.

use std::{
    fs::{self, Permissions},
    io::Write,
    net::{TcpListener, ToSocketAddrs},
    os::unix::{
        fs::{FileTypeExt, PermissionsExt},
        net::{UnixListener, UnixStream},
    },
    path::{Path, PathBuf},
};

use anyhow::{Context, Result, ensure};
use photodated_proto::{Address, TOKEN_FILE_NAME};
use subtle::ConstantTimeEq;
use tonic::{Request, Status, service::Interceptor};

pub struct Listener {
    pub(super) socket: Socket,
    pub(super) guard: Guard,
    /// With the real port, when port 0 was asked for.
    pub address: Address,
}

pub(super) enum Socket {
    Unix(UnixListener, PathBuf),
    Tcp(TcpListener),
}

impl Listener {
    pub fn bind(address: &Address, state_folder: &Path) -> Result<Self> {
        match address {
            Address::Unix(path) => bind_unix(path),
            Address::Tcp(host) => bind_tcp(host, &state_folder.join(TOKEN_FILE_NAME)),
        }
        .with_context(|| format!("cannot listen on {address}"))
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        if let Self::Unix(_, path) = self {
            fs::remove_file(path).ok();
        }
    }
}

fn bind_unix(path: &Path) -> Result<Listener> {
    let path = std::path::absolute(path)?;
    fs::create_dir_all(path.parent().unwrap_or(&path))?;
    if let Ok(existing) = path.symlink_metadata() {
        ensure!(existing.file_type().is_socket(), "a file of that name is in the way");
        ensure!(UnixStream::connect(&path).is_err(), "another photodated is listening there; give --listen");
        fs::remove_file(&path)?;
    }
    let socket = UnixListener::bind(&path)?;
    fs::set_permissions(&path, Permissions::from_mode(0o660))?;
    socket.set_nonblocking(true)?;
    Ok(Listener {
        address: Address::Unix(path.clone()),
        socket: Socket::Unix(socket, path),
        guard: Guard(None),
    })
}

fn bind_tcp(host: &str, token_path: &Path) -> Result<Listener> {
    let addresses: Vec<_> = host.to_socket_addrs()?.collect();
    ensure!(
        addresses.iter().all(|address| address.ip().is_loopback()),
        "TCP is not encrypted, so it is for loopback only; reach it through an SSH tunnel or a TLS proxy"
    );
    let socket = TcpListener::bind(addresses.as_slice())?;
    socket.set_nonblocking(true)?;
    let token =
        token(token_path).with_context(|| format!("cannot use the token in {}", token_path.display()))?;
    Ok(Listener {
        address: Address::Tcp(socket.local_addr()?.to_string()),
        socket: Socket::Tcp(socket),
        guard: Guard(Some(format!("Bearer {token}"))),
    })
}

fn token(path: &Path) -> Result<String> {
    if !path.exists() {
        let mut secret = [0; 32];
        getrandom::fill(&mut secret).map_err(anyhow::Error::msg)?;
        // A temporary file is for its owner only.
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?;
        writeln!(file, "{}", hex::encode(secret))?;
        file.persist(path)?;
    }
    let token = fs::read_to_string(path)?.trim().to_owned();
    ensure!(!token.is_empty(), "the file is empty");
    Ok(token)
}

/// Holds the `authorization` header that calls must carry, if any.
#[derive(Clone)]
pub(super) struct Guard(Option<String>);

impl Interceptor for Guard {
    fn call(&mut self, request: Request<()>) -> Result<Request<()>, Status> {
        let given = request.metadata().get("authorization").map(|value| value.as_bytes()).unwrap_or_default();
        match &self.0 {
            Some(expected) if !bool::from(given.ct_eq(expected.as_bytes())) => Err(Status::unauthenticated(
                "send \"authorization: Bearer TOKEN\", with the token from the daemon's state folder",
            )),
            _ => Ok(request),
        }
    }
}
