//! PNG chunks.

use std::io::Read;

use image::ImageFormat;

use super::{Format, Header, MAX_BLOCK_BYTES, Source, read_array, read_block};
use crate::photo::{PhotoError, exif, iptc, xmp};

const SIGNATURE_BYTES: u64 = 8;
const CHECKSUM_BYTES: u64 = 4;

pub fn read(source: &mut Source) -> Result<Header, PhotoError> {
    let mut header = Header::new(Format::Simple(ImageFormat::Png));
    source.seek_relative(SIGNATURE_BYTES as i64)?;
    let mut position = SIGNATURE_BYTES;
    loop {
        let length = u64::from(u32::from_be_bytes(read_array(source)?));
        let kind: [u8; 4] = read_array(source)?;
        let body = position + 8..position + 8 + length;
        position = body.end + CHECKSUM_BYTES;
        match &kind {
            b"IEND" => return Ok(header),
            b"eXIf" => exif::add_block(&mut header, &read_block(source, length)?),
            b"iCCP" | b"tEXt" | b"zTXt" | b"iTXt" => {
                add_named(&mut header, &kind, &read_block(source, length)?)
            }
            _ if !kind.iter().all(u8::is_ascii_alphabetic) => {
                return Err(PhotoError::corrupt("a PNG chunk is damaged"));
            }
            _ => {
                if matches!(&kind, b"IHDR" | b"PLTE" | b"IDAT") {
                    header.picture.push(body);
                }
                source.seek_relative(length as i64)?;
            }
        }
        source.seek_relative(CHECKSUM_BYTES as i64)?;
    }
}

/// Reads a chunk that starts with a keyword.
fn add_named(header: &mut Header, kind: &[u8; 4], chunk: &[u8]) {
    let Some((keyword, rest)) = split_at_nul(chunk) else { return };
    if kind == b"iCCP" {
        header.icc_profile = content(kind, rest).unwrap_or_default();
        return;
    }
    let read = match keyword {
        b"XML:com.adobe.xmp" => {
            content(kind, rest).map(|packet| xmp::add_packet(&mut header.metadata, &packet))
        }
        b"Raw profile type xmp" => {
            raw_profile(kind, rest).map(|packet| xmp::add_packet(&mut header.metadata, &packet))
        }
        b"Raw profile type exif" | b"Raw profile type APP1" => {
            raw_profile(kind, rest).map(|block| exif::add_block(header, &block))
        }
        b"Raw profile type iptc" | b"Raw profile type 8bim" => raw_profile(kind, rest).map(|block| {
            iptc::add_resources(&mut header.metadata, &block);
            iptc::add_records(&mut header.metadata, &block);
        }),
        _ => Some(()),
    };
    if read.is_none() {
        header.metadata.unreadable.push(format!("its \"{}\" chunk is damaged", keyword.escape_ascii()));
    }
}

fn content(kind: &[u8; 4], after_keyword: &[u8]) -> Option<Vec<u8>> {
    let (compressed, data) = match (kind, after_keyword) {
        (b"tEXt", text) => (false, text),
        // A language and a translated keyword come before the text.
        (b"iTXt", [flag, _method, rest @ ..]) => (*flag != 0, split_at_nul(split_at_nul(rest)?.1)?.1),
        (_, rest) => (true, rest.get(1..)?),
    };
    if !compressed {
        return Some(data.to_vec());
    }
    let mut inflated = Vec::new();
    flate2::read::ZlibDecoder::new(data).take(MAX_BLOCK_BYTES).read_to_end(&mut inflated).ok()?;
    Some(inflated)
}

/// ImageMagick and exiv2 store a block as its name, its length and lines of hex.
fn raw_profile(kind: &[u8; 4], after_keyword: &[u8]) -> Option<Vec<u8>> {
    let text = String::from_utf8(content(kind, after_keyword)?).ok()?;
    let mut words = text.split_ascii_whitespace();
    words.find(|word| word.parse::<u64>().is_ok())?;
    hex::decode(words.collect::<String>()).ok()
}

fn split_at_nul(bytes: &[u8]) -> Option<(&[u8], &[u8])> {
    let nul = bytes.iter().position(|byte| *byte == 0)?;
    Some((&bytes[..nul], &bytes[nul + 1..]))
}
