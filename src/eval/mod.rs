//! Measures a head with the code that the daemon runs.

mod report;

use anyhow::Result;

pub use self::report::Report;
use crate::{
    dating::{
        distribution::{Distribution, Estimate},
        head::{Embeddings, Head},
        options::Options,
    },
    pipeline::Views,
    progress::Progress,
    train::{self, Example, Prompts},
};

const FOLDS: usize = 5;

pub struct Score {
    pub year: i32,
    pub collection: String,
    pub estimate: Estimate,
    pub views: usize,
}

/// Leaves out the photos from outside `options.years`.
pub fn score(head: &Head, examples: &[&Example], options: Options) -> Vec<Score> {
    let in_doubt = |frame: &[f32]| head.is_in_doubt(frame, options.years);
    let score = |example: &&Example| {
        let Embeddings { frame, views } = &example.embeddings;
        let count = Views::of(options.tiles, &in_doubt).count(&views[0]);
        let logits = head.logits(&Embeddings { frame: *frame, views: views[..count].to_vec() });
        let estimate = Distribution::from_logits(&logits, options.years).estimate();
        Score { year: example.row.year, collection: example.row.collection.clone(), estimate, views: count }
    };
    examples.iter().filter(|example| options.years.contains(example.row.year)).map(score).collect()
}

/// No photo is scored by a head that has seen its fold, not even to choose a setting.
pub fn cross_validate(examples: &[Example], prompts: &Prompts, options: Options) -> Result<Vec<Score>> {
    let splits = train::split(&examples.iter().collect::<Vec<_>>(), FOLDS);
    let progress = Progress::items("fitting folds", splits.len());
    let mut scores = Vec::new();
    for split in splits {
        scores.extend(score(&train::fit(&split.fitting, prompts)?, &split.held_out, options));
        progress.advance(1);
    }
    Ok(scores)
}
