//! Measures a model with the code that the daemon runs.

mod report;

use std::collections::HashMap;

use anyhow::Result;

pub use self::report::Report;
use crate::{
    dating::{
        context::{ContextModel, Entry, Role},
        distribution::Estimate,
        head::Head,
        options::Options,
    },
    pipeline::Views,
    progress::Progress,
    train::{self, Arrangement, Example, Prompts, Staged},
};

const FOLDS: usize = 5;

/// Which photos are dated matters much, so each arrangement is drawn several times.
const DRAWS: u64 = 5;

/// How the photos lie, and what share of them carries its year.
#[derive(Clone, Copy)]
pub struct Setting {
    pub arrangement: Arrangement,
    pub dated_share: f32,
}

pub struct Score {
    pub year: i32,
    pub collection: String,
    pub fold: String,
    pub estimate: Estimate,
    pub views: usize,
}

#[derive(Default)]
pub struct Scores {
    pub pixels_alone: Vec<Score>,
    /// For each setting, its undated photos: each alone, and in context.
    pub in_context: Vec<Vec<(Score, Score)>>,
}

pub struct Trial {
    pub options: Options,
    pub settings: Vec<Setting>,
}

impl Trial {
    /// The examples are one archive. Those from outside the owner's range are left out.
    pub fn score(&self, head: &Head, context: &ContextModel, examples: &[&Example], scores: &mut Scores) {
        let allowed = self.options.years;
        let examples: Vec<&Example> =
            examples.iter().copied().filter(|example| allowed.contains(example.row.year)).collect();
        let in_doubt = |frame: &[f32]| head.is_in_doubt(frame, allowed);
        let views: Vec<usize> = examples
            .iter()
            .map(|example| Views::of(self.options.tiles, &in_doubt).count(&example.embeddings.views[0]))
            .collect();
        let score = |index: usize, estimate| {
            let row = &examples[index].row;
            Score {
                year: row.year,
                collection: row.collection.clone(),
                fold: row.fold.clone(),
                estimate,
                views: views[index],
            }
        };
        let alone: Vec<Estimate> = (0..examples.len())
            .map(|index| {
                head.distribution(&examples[index].embeddings.first(views[index]), allowed).estimate()
            })
            .collect();
        scores.pixels_alone.extend(alone.iter().enumerate().map(|(index, estimate)| score(index, *estimate)));

        let mut known_looks = HashMap::new();
        let mut looks = |_: &_, entry: &Entry| {
            let index = entry.picture? as usize;
            let entry = Entry {
                views: if entry.role == Role::Undated { views[index] as u32 } else { 1 },
                ..entry.clone()
            };
            Some(
                known_looks
                    .entry(entry)
                    .or_insert_with_key(|entry| context.look(head, &examples[index].embeddings, entry))
                    .clone(),
            )
        };
        scores.in_context.resize_with(self.settings.len(), Vec::new);
        for (setting, pairs) in self.settings.iter().zip(&mut scores.in_context) {
            for mut rng in (0..DRAWS).map(fastrand::Rng::with_seed) {
                let Staged { mut archive, undated } =
                    setting.arrangement.stage(&examples, allowed, &mut rng, |year, rng| {
                        (rng.f32() < setting.dated_share).then_some(year)
                    });
                for update in std::iter::from_fn(|| archive.step(context, true, &mut looks)).flatten() {
                    let index = undated[&update.path];
                    pairs.push((score(index, alone[index]), score(index, update.refined.estimate)));
                }
            }
        }
    }

    /// No photo is scored by a model that has seen its fold, not even to choose a setting.
    pub fn cross_validate(
        &self,
        examples: &[&Example],
        prompts: &Prompts,
        scores: &mut Scores,
    ) -> Result<()> {
        let splits = train::split(examples, FOLDS);
        let progress = Progress::items("fitting folds", splits.len());
        for split in splits {
            let (head, context) = train::fit(&split.fitting, prompts)?;
            self.score(&head, &context, &split.held_out, scores);
            progress.advance(1);
        }
        Ok(())
    }
}
