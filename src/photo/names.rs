//! Which names are photos, and which are left out.

use std::{
    ffi::OsStr,
    io,
    path::{Path, PathBuf},
};

const PHOTO_EXTENSIONS: [&str; 15] = [
    "jpg", "jpeg", "jpe", "jfif", "tif", "tiff", "png", "webp", "bmp", "heic", "heif", "avif", "jp2", "jxl",
    "dng",
];

/// Thumbnail and recycle folders of Synology, QNAP, Windows and ext4.
const SYSTEM_FOLDERS: [&str; 8] = [
    "@eaDir",
    "#recycle",
    "#snapshot",
    "@Recycle",
    "@Recently-Snapshot",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
];

fn has_extension(path: &Path, known: &[&str]) -> bool {
    path.extension().is_some_and(|found| known.iter().any(|known| found.eq_ignore_ascii_case(known)))
}

pub fn is_photo(path: &Path) -> bool {
    has_extension(path, &PHOTO_EXTENSIONS)
}

pub fn is_sidecar(path: &Path) -> bool {
    has_extension(path, &["xmp"])
}

/// True for dot-files, system folders and the temporary files of sync tools.
pub fn is_left_out(name: &OsStr) -> bool {
    let bytes = name.as_encoded_bytes();
    bytes.starts_with(b".")
        || bytes.starts_with(b"~syncthing~")
        || SYSTEM_FOLDERS.iter().any(|folder| name == *folder)
}

#[derive(Default)]
pub struct Listing {
    pub photos: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
}

/// What lies directly in `folder`, in name order. Links are left out.
pub fn list(folder: &Path) -> io::Result<Listing> {
    let mut listing = Listing::default();
    for entry in folder.read_dir()? {
        let entry = entry?;
        match entry.file_type() {
            _ if is_left_out(&entry.file_name()) => {}
            Ok(kind) if kind.is_dir() => listing.folders.push(entry.path()),
            Ok(kind) if kind.is_file() && is_photo(entry.file_name().as_ref()) => {
                listing.photos.push(entry.path())
            }
            _ => {}
        }
    }
    listing.photos.sort_unstable_by(|one, other| one.as_os_str().cmp(other.as_os_str()));
    listing.folders.sort_unstable();
    Ok(listing)
}
