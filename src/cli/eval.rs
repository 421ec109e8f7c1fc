//! `photodated eval`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};

use super::Ending;
use crate::{
    config::{Config, DatingFlags},
    dating::options::Context,
    eval::{Report, Scores, Setting, Trial},
    model::Model,
    pipeline::Views,
    train::{Arrangement, Manifest, Workshop},
};

/// Each arrangement is scored with no photo dated, and with this share.
const DATED_SHARE: f32 = 0.1;

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with the columns `path` and `year`, and optionally `collection` and `fold`
    manifest: PathBuf,
    /// Score each fold with a head fitted on the others, on the model's backbone
    #[arg(long)]
    cross_validate: bool,
    /// How to lay the photos out for measuring context
    #[arg(long, value_delimiter = ',', default_value = "years,collections,shoeboxes")]
    arrangements: Vec<Arrangement>,
    /// Print JSON instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    dating: DatingFlags,
}

pub fn run(arguments: &Arguments) -> Result<Ending> {
    let settings = Config::load(&arguments.dating.engine)?.dating(&arguments.dating)?;
    super::start_threads(&settings.engine)?;
    let options = settings.options.general;
    let mut manifest = Manifest::read(&arguments.manifest)?;
    let model = Model::load(&settings.model)?;
    let tower = settings.engine.weights.vision(&model.backbone, settings.engine.device)?;
    let workshop = Workshop::open(&settings.engine, tower, &model.backbone)?;

    let arrangements = if options.context == Context::Auto { arguments.arrangements.as_slice() } else { &[] };
    let setting = |dated_share| {
        arrangements.iter().map(move |arrangement| Setting { arrangement: *arrangement, dated_share })
    };
    let trial = Trial { options, settings: setting(0.0).chain(setting(DATED_SHARE)).collect() };
    let mut scores = Scores::default();

    let failures = if arguments.cross_validate {
        let (examples, failures) = workshop.embed_for_fitting(manifest)?;
        trial.cross_validate(&examples.iter().collect::<Vec<_>>(), &workshop.prompts()?, &mut scores)?;
        failures
    } else {
        manifest.rows.retain(|row| options.years.contains(row.year));
        let in_doubt = |frame: &[f32]| model.fitted.is_in_doubt(frame, options.years);
        let (examples, failures) = workshop.embed_examples(manifest, Views::of(options.tiles, &in_doubt))?;
        trial.score(&model.fitted, &examples.iter().collect::<Vec<_>>(), &mut scores);
        failures
    };
    ensure!(
        !scores.pixels_alone.is_empty(),
        "{} has no usable photo from {}",
        arguments.manifest.display(),
        options.years
    );
    let report = Report::new(&scores, &trial.settings);
    writeln!(
        io::stdout(),
        "{}",
        if arguments.json { serde_json::to_string(&report)? } else { report.to_string() }
    )?;
    Ok(Ending::after(failures))
}
