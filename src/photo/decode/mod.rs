//! From a file to an upright sRGB picture at the working size.

mod colour;
mod jpeg;
mod reducer;
mod simple;
mod tiff;

use fast_image_resize::{PixelType, ResizeOptions};
use image::{DynamicImage, RgbImage};

use super::{
    MemoryBudget, PhotoError, Picture,
    container::{Format, Header, Source},
    picture::resize,
};
use crate::dating::tiling::Size;

const MAX_MEGAPIXELS: u64 = 600;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Channels {
    Grey = 1,
    Rgb = 3,
    /// Amounts of ink: 255 is full.
    Cmyk = 4,
}

/// Interleaved 8-bit samples in the file's own colour space, no smaller than the working size.
struct Raster {
    size: Size,
    /// The size in the file, before a decoder reduced it.
    full_size: Size,
    channels: Channels,
    samples: Vec<u8>,
}

pub fn decode(source: &mut Source, header: &Header, budget: &MemoryBudget) -> Result<Picture, PhotoError> {
    let raster = match header.format {
        Format::Jpeg { progressive } => jpeg::decode(source, progressive, budget)?,
        Format::Tiff { page } => tiff::decode(source, page, budget)?,
        Format::Simple(format) => simple::decode(source, format, budget)?,
        Format::Undecodable(name) => {
            return Err(PhotoError::Unsupported(format!(
                "{name} pixels cannot be decoded; save a copy as JPEG or TIFF"
            )));
        }
    };
    let (size, channels) = (raster.full_size.working(), raster.channels);
    let rgb = colour::to_srgb(raster.resized(size), channels, &header.icc_profile);
    let mut image =
        DynamicImage::from(RgbImage::from_raw(size.width, size.height, rgb).expect("three bytes a pixel"));
    image.apply_orientation(header.orientation);
    Ok(Picture(image.into_rgb8()))
}

impl Raster {
    fn resized(self, to: Size) -> Vec<u8> {
        if self.size == to {
            return self.samples;
        }
        let kind = match self.channels {
            Channels::Grey => PixelType::U8,
            Channels::Rgb => PixelType::U8x3,
            Channels::Cmyk => PixelType::U8x4,
        };
        resize(&self.samples, kind, self.size, to, &ResizeOptions::new().use_alpha(false))
    }
}

fn checked_size(width: u32, height: u32) -> Result<Size, PhotoError> {
    let size = Size::new(width, height);
    if size.pixels() == 0 {
        return Err(PhotoError::corrupt("it has no pixels"));
    }
    if size.pixels() > MAX_MEGAPIXELS * 1_000_000 {
        return Err(PhotoError::TooLarge(format!(
            "{width}x{height} is over the limit of {MAX_MEGAPIXELS} megapixels"
        )));
    }
    Ok(size)
}
