//! A decoded photo, and the views cut from it.

use fast_image_resize::{
    FilterType, PixelType, ResizeAlg, ResizeOptions, Resizer,
    images::{Image, ImageRef},
};
use image::RgbImage;

use crate::dating::tiling::{Rect, Size};

/// Upright sRGB pixels at the working size.
pub struct Picture(pub RgbImage);

impl Picture {
    pub fn size(&self) -> Size {
        Size::new(self.0.width(), self.0.height())
    }

    /// RGB bytes of `rect`, squashed to a square with antialiasing, as the backbone was trained.
    pub fn view(&self, rect: Rect, side: u32) -> Vec<u8> {
        let bilinear = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear));
        let cropped =
            bilinear.crop(rect.left.into(), rect.top.into(), rect.size.width.into(), rect.size.height.into());
        // Across first, as Pillow does: the other order rounds differently, and the backbone notices.
        let narrowed = Size::new(side, rect.size.height);
        let rows = resize(&self.0, PixelType::U8x3, self.size(), narrowed, &cropped);
        resize(&rows, PixelType::U8x3, narrowed, Size::new(side, side), &bilinear)
    }
}

pub(super) fn resize(
    pixels: &[u8],
    kind: PixelType,
    from: Size,
    to: Size,
    options: &ResizeOptions,
) -> Vec<u8> {
    let source = ImageRef::new(from.width, from.height, pixels, kind).expect("the buffer matches its size");
    let mut target = Image::new(to.width, to.height, kind);
    Resizer::new().resize(&source, &mut target, options).expect("both images have one pixel type");
    target.into_vec()
}
