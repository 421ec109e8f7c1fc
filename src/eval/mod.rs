//! Measures a model with the code that the daemon runs.

mod report;

use std::collections::HashMap;

use anyhow::Result;

pub use self::report::Report;
use crate::{
    dating::{
        context::{Entry, Role},
        distribution::Estimate,
        fitted::Fitted,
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
    /// The daemon would give it no year. It is scored all the same, so that abstaining flatters no figure.
    pub is_turned_away: bool,
}

#[derive(Default)]
pub struct Scores {
    pub pixels_alone: Vec<Score>,
    /// Whether it abstains on a photo's negative, and on the photo with the same cast.
    pub on_film: Vec<[bool; 2]>,
    /// For each setting, its undated photos: each alone, and in context.
    pub in_context: Vec<Vec<(Score, Score)>>,
}

pub struct Trial {
    pub options: Options,
    pub settings: Vec<Setting>,
}

impl Trial {
    /// The examples are one archive. Those from outside the owner's range are left out.
    pub fn score(&self, fitted: &Fitted, examples: &[&Example], scores: &mut Scores) {
        let Fitted { head, screen, context } = fitted;
        let allowed = self.options.years;
        let examples: Vec<&Example> =
            examples.iter().copied().filter(|example| allowed.contains(example.row.year)).collect();
        let in_doubt = |frame: &[f32]| fitted.is_in_doubt(frame, allowed);
        let views: Vec<usize> = examples
            .iter()
            .map(|example| Views::of(self.options.tiles, &in_doubt).count(&example.embeddings.views[0]))
            .collect();
        let turned_away: Vec<bool> =
            examples.iter().map(|example| screen.objection(&example.embeddings.views[0]).is_some()).collect();
        let altered = examples.iter().filter_map(|example| example.altered.as_ref());
        scores.on_film.extend(altered.map(|altered| {
            [&altered.negative, &altered.tinted].map(|frame| screen.objection(frame).is_some())
        }));
        let score = |index: usize, estimate| {
            let row = &examples[index].row;
            Score {
                year: row.year,
                collection: row.collection.clone(),
                fold: row.fold.clone(),
                estimate,
                views: views[index],
                is_turned_away: turned_away[index],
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
                    .or_insert_with_key(|entry| fitted.look(&examples[index].embeddings, entry))
                    .clone(),
            )
        };
        scores.in_context.resize_with(self.settings.len(), Vec::new);
        for (setting, pairs) in self.settings.iter().zip(&mut scores.in_context) {
            for mut rng in (0..DRAWS).map(fastrand::Rng::with_seed) {
                let Staged { mut archive, undated } =
                    setting.arrangement.stage(&examples, allowed, 0.0, &mut rng, |year, rng| {
                        (rng.f32() < setting.dated_share).then_some(year)
                    });
                for update in std::iter::from_fn(|| archive.step(context, true, &mut looks)).flatten() {
                    let index = undated[&update.path];
                    pairs.push((
                        score(index, alone[index]),
                        score(index, update.refined.map_or(alone[index], |refined| refined.estimate)),
                    ));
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
            self.score(&train::fit(&split.fitting, prompts)?, &split.held_out, scores);
            progress.advance(1);
        }
        Ok(())
    }
}
