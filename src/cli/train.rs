//! `photodated train`

use std::{fs::Permissions, io::Write, os::unix::fs::PermissionsExt, path::PathBuf};

use anyhow::{Context, Result};

use super::Ending;
use crate::{
    config::{Config, EngineFlags},
    model::{Model, Source},
    train::{self, Manifest, Workshop},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// A CSV file with the columns `path` and `year`, and optionally `collection`
    manifest: PathBuf,
    /// The model file to write, for use with --model
    #[arg(long, short, value_name = "FILE", default_value = "model.safetensors")]
    out: PathBuf,
    /// A SigLIP checkpoint on the hub [default: that of the shipped model]
    #[arg(long, value_name = "OWNER/NAME[@REVISION]")]
    backbone: Option<Source>,
    #[command(flatten)]
    engine: EngineFlags,
}

pub fn run(arguments: &Arguments) -> Result<Ending> {
    let engine = Config::load(&arguments.engine)?.engine(&arguments.engine)?;
    super::start_threads(&engine)?;
    let manifest = Manifest::read(&arguments.manifest)?;
    let out = std::path::absolute(&arguments.out)?;
    let cannot_write = || format!("cannot write {}", out.display());
    // Both are checked before the hours of work.
    anyhow::ensure!(
        !out.exists() || Model::load(&out).is_ok(),
        "{} exists, and is not a model that may be replaced",
        out.display()
    );
    let mut file = tempfile::Builder::new()
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(out.parent().unwrap_or(&out))
        .with_context(cannot_write)?;

    let source = arguments.backbone.clone().unwrap_or_else(Source::pinned);
    let (tower, backbone) = engine.weights.new_backbone(&source, engine.device)?;
    let workshop = Workshop::open(&engine, tower, &backbone)?;
    let (examples, failures) = workshop.embed_for_fitting(manifest)?;
    let fitted = train::fit(&examples.iter().collect::<Vec<_>>(), &workshop.prompts()?)?;

    file.write_all(&Model::file_bytes(&backbone, &fitted)?).with_context(cannot_write)?;
    file.as_file().sync_all().with_context(cannot_write)?;
    file.persist(&out).with_context(cannot_write)?;
    tracing::info!("fitted {} on {} photos", Model::load(&out)?.id, examples.len());
    println!("{}", out.display());
    Ok(Ending::after(failures))
}
