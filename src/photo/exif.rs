//! Dates, device and orientation from EXIF.

use exif::{Exif, In, Tag, Value};
use image::metadata::Orientation;

use super::container::Header;
use crate::dating::metadata::{DateTag, Role};

const DATE_TAGS: [(Tag, &str, Role); 4] = [
    (Tag::DateTimeOriginal, "EXIF DateTimeOriginal", Role::Original),
    // Scanners have no GPS, so this is the day of the shot.
    (Tag::GPSDateStamp, "EXIF GPSDateStamp", Role::Original),
    (Tag::DateTimeDigitized, "EXIF CreateDate", Role::Digitized),
    (Tag::DateTime, "EXIF ModifyDate", Role::Modified),
];

pub fn reader() -> exif::Reader {
    let mut reader = exif::Reader::new();
    reader.continue_on_error(true);
    reader
}

/// Reads a raw EXIF block, with or without its `Exif\0\0` prefix.
pub fn add_block(header: &mut Header, block: &[u8]) {
    add_parsed(header, reader().read_raw(block.strip_prefix(b"Exif\0\0").unwrap_or(block).to_vec()));
}

pub fn add_parsed(header: &mut Header, parsed: Result<Exif, exif::Error>) {
    let mut damage = None;
    match parsed.or_else(|error| error.distill_partial_result(|errors| damage = errors.into_iter().next())) {
        Ok(exif) => {
            let already_known = header.metadata.dates.len();
            add_fields(header, |tag| text(&exif, tag), orientation(&exif));
            let read = &header.metadata.dates[already_known..];
            // Many writers leave harmless flaws, such as a stale thumbnail offset.
            damage = damage.filter(|_| exif.fields().len() == 0 || holds_another_date(exif.buf(), read));
        }
        Err(exif::Error::NotFound(_)) => {}
        Err(error) => damage = Some(error),
    }
    header.metadata.unreadable.extend(damage.map(|error| format!("its EXIF is damaged ({error})")));
}

/// Takes the tags that matter from any reader of EXIF directories.
pub fn add_fields(
    header: &mut Header,
    mut text: impl FnMut(Tag) -> Option<String>,
    orientation: Option<u32>,
) {
    for (tag, name, role) in DATE_TAGS {
        header.metadata.dates.extend(text(tag).map(|text| DateTag { name, role, text }));
    }
    let device = &mut header.metadata.device;
    for (tag, field) in [
        (Tag::Make, &mut device.make),
        (Tag::Model, &mut device.model),
        (Tag::Software, &mut device.software),
    ] {
        if let Some(text) = text(tag) {
            *field = text.trim().to_owned();
        }
    }
    if let Some(orientation) = orientation.and_then(|value| Orientation::from_exif(value.try_into().ok()?)) {
        header.orientation = orientation;
    }
}

fn text(exif: &Exif, tag: Tag) -> Option<String> {
    // By number, since some writers put a tag in the wrong directory.
    let field =
        exif.fields().find(|field| field.ifd_num == In::PRIMARY && field.tag.number() == tag.number())?;
    let bytes = match &field.value {
        Value::Ascii(parts) => parts.first()?,
        Value::Byte(bytes) | Value::Undefined(bytes, _) => bytes,
        _ => return None,
    };
    Some(String::from_utf8_lossy(bytes).trim_end_matches('\0').to_owned())
}

fn orientation(exif: &Exif) -> Option<u32> {
    exif.get_field(Tag::Orientation, In::PRIMARY)?.value.get_uint(0)
}

fn holds_another_date(block: &[u8], read: &[DateTag]) -> bool {
    let is_date = |bytes: &&[u8]| {
        bytes
            .iter()
            .zip(b"0000:00:00")
            .all(|(byte, form)| if *form == b':' { *byte == b':' } else { byte.is_ascii_digit() })
    };
    let dates_read =
        read.iter().filter(|tag| tag.text.as_bytes().get(..10).is_some_and(|start| is_date(&start)));
    block.windows(10).filter(is_date).count() > dates_read.count()
}
