//! PNG, WebP and BMP.

use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};

use super::{Channels, Raster, checked_size};
use crate::photo::{MemoryBudget, PhotoError, container::Source};

pub fn decode(source: &mut Source, format: ImageFormat, budget: &MemoryBudget) -> Result<Raster, PhotoError> {
    let decoder = ImageReader::with_format(source, format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    let full_size = checked_size(width, height)?;
    let _room = budget.reserve(decoder.total_bytes() + full_size.pixels() * 3);
    let image = DynamicImage::from_decoder(decoder)?;
    let (channels, samples) = if image.color().has_color() {
        (Channels::Rgb, image.into_rgb8().into_raw())
    } else {
        (Channels::Grey, image.into_luma8().into_raw())
    };
    // Reduced here, while the room is still reserved.
    let size = full_size.working();
    let samples = Raster { size: full_size, full_size, channels, samples }.resized(size);
    Ok(Raster { size, full_size, channels, samples })
}
