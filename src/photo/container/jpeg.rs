//! JPEG segments, up to the first scan.

use std::io::{BufRead, Seek};

use super::{Format, Header, Source, check_block, read_array, read_block};
use crate::photo::{PhotoError, exif, iptc, xmp};

const START_OF_SCAN: u8 = 0xda;
const END_OF_IMAGE: u8 = 0xd9;
const PROGRESSIVE_FRAME: u8 = 0xc2;
const APP1: u8 = 0xe1;
const APP2: u8 = 0xe2;
const APP13: u8 = 0xed;

pub fn read(source: &mut Source, file_length: u64) -> Result<Header, PhotoError> {
    let mut header = Header::new(Format::Jpeg { progressive: false });
    // Both may be split over several segments.
    let mut resources = Vec::new();
    let mut profile_parts = Vec::new();
    let mut metadata_bytes = 0;
    loop {
        let marker = next_marker(source)?;
        match marker {
            START_OF_SCAN => break,
            END_OF_IMAGE => return Err(PhotoError::corrupt("it holds no picture")),
            0x00 | 0x01 | 0xd0..=0xd8 => continue,
            PROGRESSIVE_FRAME => header.format = Format::Jpeg { progressive: true },
            _ => {}
        }
        let length = u64::from(u16::from_be_bytes(read_array(source)?).saturating_sub(2));
        if !matches!(marker, APP1 | APP2 | APP13) {
            if !matches!(marker, 0xe0..=0xfe) {
                let start = source.stream_position()?;
                header.picture.push(start..start + length);
            }
            source.seek_relative(length as i64)?;
            continue;
        }
        metadata_bytes += length;
        check_block(metadata_bytes)?;
        let segment = read_block(source, length)?;
        if segment.starts_with(b"Exif\0") {
            exif::add_block(&mut header, segment.get(6..).unwrap_or_default());
        } else if let Some(packet) = segment.strip_prefix(b"http://ns.adobe.com/xap/1.0/\0") {
            xmp::add_packet(&mut header.metadata, packet);
        } else if let Some([order, _count, part @ ..]) = segment.strip_prefix(b"ICC_PROFILE\0") {
            profile_parts.push((*order, part.to_vec()));
        } else if let Some(part) = segment.strip_prefix(b"Photoshop 3.0\0") {
            resources.extend_from_slice(part);
        }
    }
    header.picture.push(source.stream_position()?..file_length);
    iptc::add_resources(&mut header.metadata, &resources);
    profile_parts.sort_by_key(|(order, _)| *order);
    header.icc_profile = profile_parts.into_iter().flat_map(|(_, part)| part).collect();
    Ok(header)
}

/// Passes over stray bytes and padding between segments, as libjpeg does.
fn next_marker(source: &mut Source) -> Result<u8, PhotoError> {
    source.skip_until(0xff)?;
    loop {
        let [marker] = read_array(source)?;
        if marker != 0xff {
            return Ok(marker);
        }
    }
}
