//! What the backbone knows about years already: the embeddings of phrases that name each one.

use anyhow::Result;

use crate::dating::{distribution::gaussian, vector::combine, years::Years};

const TEMPLATES: [&str; 4] =
    ["a photo taken in {}", "a photograph from the year {}", "{}", "a family snapshot, {}"];

/// Neighbouring years are averaged over this deviation: the text tower favours round numbers.
const SMOOTHING_YEARS: f32 = 2.0;

pub struct Prompts {
    /// For each template, one embedding a year.
    pub by_year: Vec<Vec<Vec<f32>>>,
    pub for_screen: Vec<Vec<f32>>,
}

impl Prompts {
    fn texts() -> Vec<String> {
        TEMPLATES
            .iter()
            .flat_map(|template| Years::MODEL.iter().map(|year| template.replace("{}", &year.to_string())))
            .collect()
    }

    pub fn new(embed: impl Fn(&[String]) -> Result<Vec<Vec<f32>>>) -> Result<Self> {
        let smooth = |by_year: &[Vec<f32>]| {
            Years::MODEL.iter().map(|year| combine(&gaussian(year, SMOOTHING_YEARS), by_year)).collect()
        };
        Ok(Self {
            by_year: embed(&Self::texts())?.chunks(Years::MODEL.count()).map(smooth).collect(),
            for_screen: embed(&super::screen::phrases())?,
        })
    }
}
