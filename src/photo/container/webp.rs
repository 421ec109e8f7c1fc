//! WebP chunks.

use std::io::{Seek, SeekFrom};

use image::ImageFormat;

use super::{Format, Header, Source, read_array, read_block};
use crate::photo::{PhotoError, exif, xmp};

pub fn read(source: &mut Source, file_length: u64) -> Result<Header, PhotoError> {
    let mut header = Header::new(Format::Simple(ImageFormat::WebP));
    let mut position = 12;
    while position + 8 <= file_length {
        source.seek(SeekFrom::Start(position))?;
        let kind: [u8; 4] = read_array(source)?;
        let length = u64::from(u32::from_le_bytes(read_array(source)?));
        match &kind {
            b"EXIF" => exif::add_block(&mut header, &read_block(source, length)?),
            b"XMP " => xmp::add_packet(&mut header.metadata, &read_block(source, length)?),
            b"ICCP" => header.icc_profile = read_block(source, length)?,
            b"VP8 " | b"VP8L" | b"ALPH" | b"ANMF" => header.picture.push(position + 8..position + 8 + length),
            [0, ..] => break,
            _ => {}
        }
        position += 8 + length.next_multiple_of(2);
    }
    Ok(header)
}
