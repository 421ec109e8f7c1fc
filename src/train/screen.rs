//! Fits the screen. It needs no examples of other things: phrases describe them, and negatives
//! are made from the photos.

use image::RgbImage;

use super::{
    Example,
    logistic::{self, Sample},
};
use crate::dating::screen::Screen;

const PHOTOGRAPHS: [&str; 14] = [
    "a photograph",
    "an old photograph",
    "a photo of people",
    "a portrait photo",
    "a group photo",
    "a photo of a building",
    "a photo of a street",
    "a landscape photo",
    "a photo of an object",
    "a photo of a room",
    "a photo of an animal or a plant",
    "a black and white photo",
    "a faded color snapshot",
    "an old picture postcard",
];

const OTHERS: [(&str, &[&str]); 5] = [
    (
        "a blank scan",
        &[
            "a blank page",
            "a blank white sheet of paper",
            "a plain black image",
            "an empty background with nothing on it",
        ],
    ),
    (
        "the back of a print",
        &[
            "the back of an old photograph with a handwritten note",
            "a few words written on blank paper",
            "the back of a postcard",
        ],
    ),
    (
        "a document",
        &[
            "a scanned page of text",
            "a typed letter",
            "a handwritten letter",
            "a printed form or certificate",
        ],
    ),
    ("a drawing", &["a drawing", "a cartoon illustration", "a logo", "a diagram or chart", "a map"]),
    (
        "a screenshot",
        &["a screenshot of a computer program", "a screenshot of a website", "a screenshot of a phone app"],
    ),
];

/// Photographs with some text in them lead by less than this.
const LEAST_MARGIN: f32 = 0.015;

/// The margin widens if more of the training photos than this would be turned away.
const MOST_TURNED_AWAY: f32 = 0.01;

const NEGATIVE_PENALTY: f32 = 1e-6;

fn others() -> impl Iterator<Item = (&'static str, &'static str)> {
    OTHERS.into_iter().flat_map(|(name, phrases)| phrases.iter().map(move |phrase| (name, *phrase)))
}

pub fn phrases() -> Vec<String> {
    PHOTOGRAPHS.into_iter().chain(others().map(|(_, phrase)| phrase)).map(str::to_owned).collect()
}

/// `embeddings` are those of [`phrases`].
pub fn fit(examples: &[&Example], embeddings: &[Vec<f32>]) -> Screen {
    let (photographs, rest) = embeddings.split_at(PHOTOGRAPHS.len());
    let others = rest
        .iter()
        .zip(others())
        .map(|(embedding, (name, _))| (embedding.clone(), name.to_owned()))
        .collect();

    let frames = || examples.iter().map(|example| &example.embeddings.views[0]);
    let altered = examples.iter().filter_map(|example| example.altered.as_ref());
    let sample =
        |frame: &Vec<f32>, is_true| Sample { features: [frame, &[1.0][..]].concat(), is_true, weight: 1.0 };
    let samples: Vec<_> = frames()
        .map(|frame| sample(frame, false))
        .chain(altered.flat_map(|altered| [sample(&altered.negative, true), sample(&altered.tinted, false)]))
        .collect();
    let negative = logistic::fit(&samples, samples[0].features.len(), NEGATIVE_PENALTY);

    let mut screen = Screen { photographs: photographs.to_vec(), others, margin: LEAST_MARGIN, negative };
    let mut leads: Vec<f32> = frames().filter_map(|frame| Some(screen.rival(frame)?.0)).collect();
    leads.sort_by(|one, other| other.total_cmp(one));
    screen.margin = LEAST_MARGIN.max(leads[(leads.len() as f32 * MOST_TURNED_AWAY) as usize]);
    screen
}

/// Each is the light that a film's base lets through, by channel: clear, and two orange masks.
pub const FILM_BASES: [[u8; 3]; 4] = [[255, 255, 255], [215, 212, 220], [250, 160, 110], [200, 125, 95]];

/// Shows the picture through a film's base, inverted or not. Faded prints have such a cast too, so
/// the screen must learn the inversion and not the colour.
pub fn put_on_film(picture: &mut RgbImage, base: [u8; 3], is_negative: bool) {
    for pixel in picture.pixels_mut() {
        for (sample, base) in pixel.0.iter_mut().zip(base) {
            let density = f32::from(if is_negative { *sample } else { !*sample }) / 255.0;
            // The densest parts still let some light through.
            *sample = (f32::from(base) * (1.0 - 0.88 * density)) as u8;
        }
    }
}
