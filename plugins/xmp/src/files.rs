//! Which sidecars belong to a photo, and how they are replaced safely.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::{Result, ensure};
use photodate_sidecar::Sidecar;
use xmp_toolkit::{OpenFileOptions, XmpFile, XmpMeta};

/// Files that could share `photo.xmp` with a photo.
const SIBLING_EXTENSIONS: &str = "jpg jpeg jpe jfif tif tiff png webp bmp heic heif avif jp2 jxl psd dng cr2 cr3 nef arw raf orf rw2 pef mov mp4";

pub struct Targets {
    pub own: Vec<PathBuf>,
    /// A `photo.xmp` that also describes another file, so that our fields cannot go into it.
    pub shared: Vec<PathBuf>,
}

impl Targets {
    /// Managers differ in which name they prefer, so every sidecar that exists is a target.
    pub fn of(photo: &Path, may_create: bool) -> Self {
        let [preferred, upper, generic, generic_upper] = photodate_sidecar::paths(photo);
        // On a disk that ignores case, both spellings are one file.
        let existing = |paths: [PathBuf; 2]| paths.into_iter().find(|path| path.symlink_metadata().is_ok());
        let mut targets =
            Self { own: existing([preferred.clone(), upper]).into_iter().collect(), shared: Vec::new() };
        if let Some(generic) = existing([generic, generic_upper]) {
            if has_sibling(photo) { targets.shared.push(generic) } else { targets.own.push(generic) }
        }
        if targets.own.is_empty() && may_create {
            targets.own.push(preferred);
        }
        targets
    }

    /// The metadata that a manager would show if our sidecar did not exist.
    pub fn packets_behind(&self, photo: &Path) -> Vec<XmpMeta> {
        let shared = self.shared.iter().filter_map(|path| Some(Sidecar::read(path).ok()??.packet));
        shared.chain(embedded(photo)).collect()
    }
}

fn has_sibling(photo: &Path) -> bool {
    let own = photo.extension().unwrap_or_default();
    let others = SIBLING_EXTENSIONS.split(' ').filter(|extension| !own.eq_ignore_ascii_case(extension));
    others
        .flat_map(|extension| [extension.to_owned(), extension.to_uppercase()])
        .any(|extension| photo.with_extension(extension).exists())
}

/// Includes IPTC keywords, which the toolkit presents as XMP.
fn embedded(photo: &Path) -> Option<XmpMeta> {
    let opened = File::open(photo).ok()?;
    let mut file = XmpFile::new().ok()?;
    file.open_file(utf8_name(photo, &opened), OpenFileOptions::default().for_read()).ok()?;
    file.xmp()
}

/// The toolkit opens only names that are UTF-8.
#[cfg(unix)]
fn utf8_name(path: &Path, opened: &File) -> PathBuf {
    use std::os::fd::AsRawFd;
    if path.to_str().is_some() { path.into() } else { format!("/dev/fd/{}", opened.as_raw_fd()).into() }
}

#[cfg(not(unix))]
fn utf8_name(path: &Path, _: &File) -> PathBuf {
    path.into()
}

fn still_holds(path: &Path, before: Option<&[u8]>) -> bool {
    fs::read(path).ok().as_deref() == before
}

/// Returns false, and does nothing, when the file no longer holds `before`.
pub fn write(path: &Path, before: Option<&[u8]>, text: &str, photo: &Path) -> Result<bool> {
    let like = if before.is_some() { path } else { photo }.metadata()?;
    ensure!(before.is_none() || !like.permissions().readonly(), "it is read-only");
    // The dot hides it from managers and from the daemon.
    let mut temporary =
        tempfile::Builder::new().prefix(".photodate").tempfile_in(path.parent().unwrap_or(path))?;
    temporary.write_all(text.as_bytes())?;
    copy_access(&like, temporary.as_file());
    if before.is_none() {
        return match temporary.persist_noclobber(path) {
            Err(refused) if refused.error.kind() == io::ErrorKind::AlreadyExists => Ok(false),
            persisted => Ok(persisted.map(|_| true)?),
        };
    }
    // What is replaced may be a person's work, so a power cut must leave the old or the new.
    temporary.as_file().sync_data()?;
    Ok(still_holds(path, before) && temporary.persist(path).map(|_| true)?)
}

pub fn delete(path: &Path, before: Option<&[u8]>) -> Result<bool> {
    Ok(still_holds(path, before) && fs::remove_file(path).map(|()| true)?)
}

/// As far as it is allowed: only root may give a file away, and some shares have no modes.
#[cfg(unix)]
fn copy_access(like: &fs::Metadata, file: &File) {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    fchown(file, Some(like.uid()), Some(like.gid())).or_else(|_| fchown(file, None, Some(like.gid()))).ok();
    // People make originals read-only, but their manager must be able to save the sidecar.
    file.set_permissions(fs::Permissions::from_mode(like.mode() & 0o666 | 0o200)).ok();
}

#[cfg(not(unix))]
fn copy_access(_: &fs::Metadata, _: &File) {}
