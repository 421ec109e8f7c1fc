//! Embeds the photos of a manifest, with a cache that makes a second run quick.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{Manifest, Prompts, manifest::Row};
use crate::{
    config::Engine,
    dating::head::Embeddings,
    model::{Backbone, VisionTower},
    photo::PhotoFile,
    pipeline::{Embedder, Failure, Priority, Views, for_each_in_order},
    progress::Progress,
    store::Database,
};

pub struct Example {
    pub row: Row,
    pub embeddings: Embeddings,
}

pub struct Workshop<'a> {
    engine: &'a Engine,
    backbone: &'a Backbone,
    database: Database,
    embedder: Embedder,
}

impl<'a> Workshop<'a> {
    pub fn open(engine: &'a Engine, tower: VisionTower, backbone: &'a Backbone) -> Result<Self> {
        let folder: PathBuf = engine.weights.cache_folder.join("training");
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
        let database = Database::open(&folder)?;
        let embedder = Embedder::new(tower, Some(database.embeddings(&backbone.digest)?));
        Ok(Self { engine, backbone, database, embedder })
    }

    /// Also returns how many rows and files were reported and left out.
    pub fn embed_examples(&self, manifest: Manifest, views: Views) -> Result<(Vec<Example>, usize)> {
        let (mut examples, mut failures) = (Vec::new(), manifest.bad_rows);
        let progress = Progress::items("embedding photos", manifest.rows.len());
        let embed =
            |row: &Row| self.embedder.embed(&mut PhotoFile::open(&row.path)?, views, Priority::Backlog);
        for_each_in_order(&manifest.rows, self.embedder.callers(), embed, |row, embedded| {
            progress.advance(1);
            match embedded {
                Ok(embeddings) => examples.push(Example { row: row.clone(), embeddings }),
                Err(Failure::Internal(error)) => return Err(error),
                Err(failure) => {
                    tracing::warn!("{}: {failure}", row.path.display());
                    failures += 1;
                }
            }
            Ok(())
        })?;
        self.database.flush()?;
        Ok((examples, failures))
    }

    /// Loads the text tower only when the prompts are not cached.
    pub fn prompts(&self) -> Result<Prompts> {
        let texts = Prompts::texts();
        let cache = self.database.embeddings(&self.backbone.digest)?;
        let embeddings = cache.texts(&texts, || {
            let tower = self.engine.weights.text(&self.backbone.source)?;
            tracing::info!("embedding {} year prompts", texts.len());
            tower.embed(&texts)
        })?;
        self.database.flush()?;
        Ok(Prompts::new(&embeddings))
    }
}
