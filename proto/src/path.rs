//! Paths in messages: text, and the exact bytes when they are not UTF-8.

use std::path::{Path, PathBuf};

use crate::v1::Photo;

/// Returns the values of `path` and `raw_path`.
pub fn encode_path(path: &Path) -> (String, Vec<u8>) {
    let raw = if path.to_str().is_some() { &[] } else { path.as_os_str().as_encoded_bytes() };
    (path.to_string_lossy().into_owned(), raw.to_vec())
}

#[cfg(unix)]
pub fn decode_path(path: &str, raw_path: &[u8]) -> PathBuf {
    use std::{ffi::OsStr, os::unix::ffi::OsStrExt};
    if raw_path.is_empty() { path.into() } else { OsStr::from_bytes(raw_path).into() }
}

#[cfg(not(unix))]
pub fn decode_path(path: &str, _raw_path: &[u8]) -> PathBuf {
    path.into()
}

impl Photo {
    pub fn file(&self) -> PathBuf {
        decode_path(&self.path, &self.raw_path)
    }
}
