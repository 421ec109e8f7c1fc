//! `photodated eval`

use std::{
    io::{self, Write},
    path::PathBuf,
};

use anyhow::{Result, ensure};

use super::Ending;
use crate::{
    config::{Config, DatingFlags},
    eval::{self, Report},
    model::Model,
    pipeline::Views,
    train::{Manifest, Workshop},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with the columns `path` and `year`, and optionally `collection` and `fold`
    manifest: PathBuf,
    /// Score each fold with a head fitted on the others, on the model's backbone
    #[arg(long)]
    cross_validate: bool,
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

    let (scores, failures) = if arguments.cross_validate {
        let (examples, failures) = workshop.embed_examples(manifest, Views::All)?;
        (eval::cross_validate(&examples, &workshop.prompts()?, options)?, failures)
    } else {
        manifest.rows.retain(|row| options.years.contains(row.year));
        let in_doubt = |frame: &[f32]| model.head.is_in_doubt(frame, options.years);
        let (examples, failures) = workshop.embed_examples(manifest, Views::of(options.tiles, &in_doubt))?;
        (eval::score(&model.head, &examples.iter().collect::<Vec<_>>(), options), failures)
    };
    ensure!(
        !scores.is_empty(),
        "{} has no usable photo from {}",
        arguments.manifest.display(),
        options.years
    );
    let report = Report::new(&scores);
    writeln!(
        io::stdout(),
        "{}",
        if arguments.json { serde_json::to_string(&report)? } else { report.to_string() }
    )?;
    Ok(Ending::after(failures))
}
