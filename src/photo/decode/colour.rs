//! Conversion to sRGB. Colour is a main cue for the year, so profiles are applied.

use moxcms::{ColorProfile, DataColorSpace, Layout, TransformOptions};

use super::Channels;

pub fn to_srgb(samples: Vec<u8>, channels: Channels, icc_profile: &[u8]) -> Vec<u8> {
    // Viewers show a file with a missing or broken profile as sRGB too.
    through_profile(&samples, channels, icc_profile).unwrap_or_else(|| match channels {
        Channels::Rgb => samples,
        Channels::Grey => samples.iter().flat_map(|grey| [*grey; 3]).collect(),
        Channels::Cmyk => samples
            .as_chunks()
            .0
            .iter()
            .flat_map(|&[c, m, y, k]| [c, m, y].map(|ink| light_left(ink, k)))
            .collect(),
    })
}

fn light_left(ink: u8, black: u8) -> u8 {
    (u16::from(255 - ink) * u16::from(255 - black) / 255) as u8
}

fn through_profile(samples: &[u8], channels: Channels, icc_profile: &[u8]) -> Option<Vec<u8>> {
    let profile = ColorProfile::new_from_slice(icc_profile).ok()?;
    let layout = match (channels, profile.color_space) {
        (Channels::Grey, DataColorSpace::Gray) => Layout::Gray,
        (Channels::Rgb, DataColorSpace::Rgb) => Layout::Rgb,
        (Channels::Cmyk, DataColorSpace::Cmyk) => Layout::Rgba,
        _ => return None,
    };
    let transform = profile
        .create_transform_8bit(layout, &ColorProfile::new_srgb(), Layout::Rgb, TransformOptions::default())
        .ok()?;
    let mut rgb = vec![0; samples.len() / channels as usize * 3];
    transform.transform(samples, &mut rgb).ok()?;
    Some(rgb)
}
