//! Photos made in code. Their colour tells their year, so that a tiny model can learn it.

use std::io::Cursor;

use exif::{Field, In, Tag, Value};
use image::{Rgb, RgbImage};

pub fn picture(year: i32, seed: u64, width: u32, height: u32) -> RgbImage {
    let mut rng = fastrand::Rng::with_seed(seed);
    let age = (year - 1860) as f32 / 160.0;
    let (across, down, green) = (2.0 + 6.0 * rng.f32(), 2.0 + 6.0 * rng.f32(), 100.0 + 50.0 * rng.f32());
    RgbImage::from_fn(width, height, |x, y| {
        let shade = 25.0 * (across * x as f32 / width as f32 + down * y as f32 / height as f32).sin();
        Rgb([220.0 - 180.0 * age, green, 40.0 + 180.0 * age].map(|level| (level + shade) as u8))
    })
}

pub fn encode_jpeg(picture: &RgbImage, progressive: bool) -> Vec<u8> {
    let mut encoder = mozjpeg::Compress::new(mozjpeg::ColorSpace::JCS_RGB);
    encoder.set_fastest_defaults();
    encoder.set_size(picture.width() as usize, picture.height() as usize);
    encoder.set_quality(95.0);
    if progressive {
        encoder.set_progressive_mode();
    }
    let mut started = encoder.start_compress(Vec::new()).unwrap();
    started.write_scanlines(picture).unwrap();
    started.finish().unwrap()
}

pub fn encode(picture: &RgbImage, format: image::ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

/// Each seed gives another picture.
pub fn jpeg_of(year: i32, seed: u64) -> Vec<u8> {
    encode_jpeg(&picture(year, seed, 120, 80), false)
}

pub fn with_segment(jpeg: &[u8], marker: u8, parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&jpeg[..2], &[0xff, marker], &(body.len() as u16 + 2).to_be_bytes(), &body, &jpeg[2..]].concat()
}

pub fn exif_block(tags: &[(Tag, &str)]) -> Vec<u8> {
    let field = |(tag, text): &(Tag, &str)| {
        let value = if *tag == Tag::Orientation {
            Value::Short(vec![text.parse().unwrap()])
        } else {
            Value::Ascii(vec![text.as_bytes().to_vec()])
        };
        Field { tag: *tag, ifd_num: In::PRIMARY, value }
    };
    let fields: Vec<Field> = tags.iter().map(field).collect();
    let (mut writer, mut block) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut block, false).unwrap();
    block.into_inner()
}

pub fn with_exif(jpeg: &[u8], tags: &[(Tag, &str)]) -> Vec<u8> {
    with_segment(jpeg, 0xe1, &[b"Exif\0\0", &exif_block(tags)])
}

pub fn with_xmp(jpeg: &[u8], properties: &str) -> Vec<u8> {
    with_segment(jpeg, 0xe1, &[b"http://ns.adobe.com/xap/1.0/\0", xmp(properties).as_bytes()])
}

/// `records` are datasets of record 2.
pub fn with_iptc(jpeg: &[u8], records: &[(u8, &str)]) -> Vec<u8> {
    let record =
        |(dataset, text): &(u8, &str)| [&[0x1c, 2, *dataset, 0, text.len() as u8], text.as_bytes()].concat();
    let block: Vec<u8> = records.iter().flat_map(record).collect();
    let padding = vec![0; block.len() % 2];
    with_segment(
        jpeg,
        0xed,
        &[b"Photoshop 3.0\08BIM\x04\x04\0\0", &(block.len() as u32).to_be_bytes(), &block, &padding],
    )
}

/// A photo from a camera, taken in 2008.
pub fn dated_jpeg(seed: u64) -> Vec<u8> {
    with_exif(
        &jpeg_of(2008, seed),
        &[(Tag::Model, "Canon EOS 40D"), (Tag::DateTimeOriginal, "2008:05:30 15:56:01")],
    )
}

pub fn xmp(properties: &str) -> String {
    format!(
        r#"<x:xmpmeta xmlns:x="adobe:ns:meta/">
 <rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
  <rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/" xmlns:exif="http://ns.adobe.com/exif/1.0/"
   xmlns:xmp="http://ns.adobe.com/xap/1.0/" xmlns:other="urn:example:other/">{properties}</rdf:Description>
 </rdf:RDF>
</x:xmpmeta>"#
    )
}

pub fn xmp_with_date(date: &str) -> String {
    xmp(&format!("<exif:DateTimeOriginal>{date}</exif:DateTimeOriginal>"))
}
