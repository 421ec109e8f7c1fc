//! Fits the two scorers and their mix. Every setting is chosen on collections that the fit has
//! not seen, so that the confidence holds for a stranger's photos.

use anyhow::{Result, ensure};

use super::{
    Example, Prompts,
    folds::{self, Split},
    softmax::{Case, Parameters},
};
use crate::dating::{
    fitted::Fitted,
    head::{Head, Mix, Scorer},
    vector::{add_scaled, combine, dot},
    years::Years,
};

const FEWEST_EXAMPLES: usize = 20;
const INNER_FOLDS: usize = 5;

/// Tried from the strongest down, until the held-out loss rises.
const PENALTIES: [f32; 7] = [1.0, 0.1, 0.03, 0.01, 0.003, 0.001, 0.0001];

/// About SigLIP's own scale from cosine to logit.
const SIMILARITY_SCALE: f32 = 100.0;

type View = fn(&Example) -> Vec<f32>;

const FRAME: View = |example| example.embeddings.views[0].clone();
const TILES: View = |example| example.embeddings.tile_mean().expect("training embeds every view");

pub fn fit(examples: &[&Example], prompts: &Prompts) -> Result<Fitted> {
    ensure!(
        examples.len() >= FEWEST_EXAMPLES,
        "fitting needs at least {FEWEST_EXAMPLES} photos, and has {}",
        examples.len()
    );
    let splits = folds::split(examples, INNER_FOLDS);
    let (frame, frame_logits) = Design::new(examples, prompts, FRAME).fit(examples, &splits);
    let (tile, tile_logits) = Design::new(examples, prompts, TILES).fit(examples, &splits);

    let held_out: Vec<&Example> = splits.iter().flat_map(|split| split.held_out.iter().copied()).collect();
    let mix_of = |scorers: &[&Vec<Vec<f32>>]| {
        let opinions = |index: usize| scorers.iter().map(|logits| logits[index].clone()).collect();
        let cases = cases(&held_out, |index| (opinions(index), Vec::new()));
        Parameters::initial(&cases[0]).fitted(&cases, 0.0).opinion_weights().to_vec()
    };
    let (alone, together) = (mix_of(&[&frame_logits]), mix_of(&[&frame_logits, &tile_logits]));
    let mut unseen =
        frame_logits.iter().zip(&tile_logits).map(|(frame, tiles)| combine(&together, &[frame, tiles]));
    let archives: Vec<Vec<_>> =
        splits.iter().map(|split| split.held_out.iter().copied().zip(&mut unseen).collect()).collect();
    let mix = Mix { frame_alone: alone[0], frame: together[0], tiles: together[1] };
    Ok(Fitted {
        head: Head { frame, tile, mix },
        screen: super::screen::fit(examples, &prompts.for_screen),
        context: super::context::fit(&archives),
    })
}

fn cases(examples: &[&Example], inputs: impl Fn(usize) -> (Vec<Vec<f32>>, Vec<f32>)) -> Vec<Case> {
    let weights = folds::weights(examples);
    let case = |(index, example): (usize, &&Example)| {
        let (opinions, features) = inputs(index);
        Case { opinions, features, year: example.row.year, weight: weights[index] }
    };
    examples.iter().enumerate().map(case).collect()
}

/// How one kind of view becomes a [`Case`]: its similarities to the prompts are the opinions, and
/// its centred, scaled embedding and a constant are the features.
struct Design<'a> {
    prompts: &'a Prompts,
    view: View,
    centre: Vec<f32>,
    scale: f32,
}

impl<'a> Design<'a> {
    fn new(examples: &[&Example], prompts: &'a Prompts, view: View) -> Self {
        let embeddings: Vec<Vec<f32>> = examples.iter().map(|example| view(example)).collect();
        let count = embeddings.len() as f32;
        let centre = combine(&vec![count.recip(); embeddings.len()], &embeddings);
        let spread = embeddings.iter().map(|embedding| dot(embedding, embedding)).sum::<f32>() / count
            - dot(&centre, &centre);
        Self { prompts, view, centre, scale: spread.max(1e-6).sqrt().recip() }
    }

    fn cases(&self, examples: &[&Example]) -> Vec<Case> {
        cases(examples, |index| {
            let embedding = (self.view)(examples[index]);
            let similarities = |by_year: &Vec<Vec<f32>>| {
                by_year.iter().map(|prompt| SIMILARITY_SCALE * dot(prompt, &embedding)).collect()
            };
            let centred =
                embedding.iter().zip(&self.centre).map(|(value, centre)| (value - centre) * self.scale);
            (self.prompts.by_year.iter().map(similarities).collect(), centred.chain([1.0]).collect())
        })
    }

    /// Also returns the logits of each split's held-out examples, in order.
    fn fit(&self, examples: &[&Example], splits: &[Split]) -> (Scorer, Vec<Vec<f32>>) {
        let folds: Vec<_> =
            splits.iter().map(|split| (self.cases(&split.fitting), self.cases(&split.held_out))).collect();
        let mut best = (f64::INFINITY, PENALTIES[0], vec![Parameters::initial(&folds[0].0[0]); folds.len()]);
        for penalty in PENALTIES {
            let fits: Vec<_> = folds
                .iter()
                .zip(&best.2)
                .map(|((fitting, _), start)| start.fitted(fitting, penalty))
                .collect();
            let loss = folds.iter().zip(&fits).map(|((_, held_out), fit)| fit.loss(held_out)).sum();
            if loss > best.0 {
                break;
            }
            best = (loss, penalty, fits);
        }
        let (_, penalty, fits) = best;
        let logits = folds
            .iter()
            .zip(&fits)
            .flat_map(|((_, held_out), fit)| held_out.iter().map(|case| fit.logits(case)))
            .collect();
        (self.scorer(&fits[0].fitted(&self.cases(examples), penalty)), logits)
    }

    /// Folds the prompts, the bumps and the centring into one matrix.
    fn scorer(&self, parameters: &Parameters) -> Scorer {
        let mut scorer = Scorer { weights: Vec::new(), bias: Vec::new() };
        for year in 0..Years::MODEL.count() {
            let mut row = parameters.feature_weights(year);
            let constant = row.pop().expect("the last feature is the constant");
            row.iter_mut().for_each(|weight| *weight *= self.scale);
            scorer.bias.push(constant - dot(&row, &self.centre));
            for (weight, by_year) in parameters.opinion_weights().iter().zip(&self.prompts.by_year) {
                add_scaled(&mut row, weight * SIMILARITY_SCALE, &by_year[year]);
            }
            scorer.weights.extend(row);
        }
        scorer
    }
}
