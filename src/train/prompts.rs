//! What the backbone knows about years already: the embeddings of phrases that name each one.

use crate::dating::{distribution::gaussian, head::combine, years::Years};

const TEMPLATES: [&str; 4] =
    ["a photo taken in {}", "a photograph from the year {}", "{}", "a family snapshot, {}"];

/// Neighbouring years are averaged over this deviation: the text tower favours round numbers.
const SMOOTHING_YEARS: f32 = 2.0;

/// For each template, one embedding a year.
pub struct Prompts(pub Vec<Vec<Vec<f32>>>);

impl Prompts {
    pub fn texts() -> Vec<String> {
        TEMPLATES
            .iter()
            .flat_map(|template| Years::MODEL.iter().map(|year| template.replace("{}", &year.to_string())))
            .collect()
    }

    /// `embeddings` are those of [`Self::texts`].
    pub fn new(embeddings: &[Vec<f32>]) -> Self {
        let smooth = |by_year: &[Vec<f32>]| {
            Years::MODEL.iter().map(|year| combine(&gaussian(year, SMOOTHING_YEARS), by_year)).collect()
        };
        Self(embeddings.chunks(Years::MODEL.count()).map(smooth).collect())
    }
}
