//! Embeds the photos of a manifest, with a cache that makes a second run quick.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::{
    Manifest, Prompts,
    manifest::Row,
    screen::{FILM_BASES, put_on_film},
};
use crate::{
    config::Engine,
    dating::head::Embeddings,
    model::{Backbone, VisionTower},
    photo::PhotoFile,
    pipeline::{Embedder, Failure, Priority, Views, for_each_in_order},
    progress::Progress,
    store::Database,
};

const MOST_NEGATIVES: usize = 300;

pub struct Example {
    pub row: Row,
    pub embeddings: Embeddings,
    pub altered: Option<Altered>,
}

/// Embeddings of the frame on a film's base.
pub struct Altered {
    pub negative: Vec<f32>,
    pub tinted: Vec<f32>,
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
                Ok(embeddings) => examples.push(Example { row: row.clone(), embeddings, altered: None }),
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

    /// Like [`Self::embed_examples`], with all that a fit needs.
    pub fn embed_for_fitting(&self, manifest: Manifest) -> Result<(Vec<Example>, usize)> {
        let (mut examples, failures) = self.embed_examples(manifest, Views::All)?;
        self.add_negatives(&mut examples)?;
        Ok((examples, failures))
    }

    /// Gives some of the examples their `altered` frames.
    fn add_negatives(&self, examples: &mut [Example]) -> Result<()> {
        let step = examples.len().div_ceil(MOST_NEGATIVES).max(1);
        let chosen: Vec<_> = examples
            .iter()
            .step_by(step)
            .map(|example| example.row.path.clone())
            .zip(FILM_BASES.into_iter().cycle())
            .collect();
        let progress = Progress::items("embedding negatives", chosen.len());
        let embed = |(path, base): &(PathBuf, [u8; 3])| {
            let mut photo = PhotoFile::open(path)?;
            let mut on_film = |is_negative: bool, name: &[u8]| {
                self.embedder.embed_altered(&mut photo, name, |picture| {
                    put_on_film(&mut picture.0, *base, is_negative)
                })
            };
            Ok::<_, Failure>(Altered {
                negative: on_film(true, base)?,
                tinted: on_film(false, &[base, &b"tinted"[..]].concat())?,
            })
        };
        let mut slots = examples.iter_mut().step_by(step);
        for_each_in_order(&chosen, self.embedder.callers(), embed, |(path, _), altered| {
            progress.advance(1);
            slots.next().expect("one for each").altered =
                Some(altered.with_context(|| path.display().to_string())?);
            Ok(())
        })
    }

    /// Loads the text tower only when the prompts are not cached.
    pub fn prompts(&self) -> Result<Prompts> {
        let cache = self.database.embeddings(&self.backbone.digest)?;
        let prompts = Prompts::new(|texts| {
            cache.texts(texts, || {
                let tower = self.engine.weights.text(&self.backbone.source)?;
                tracing::info!("embedding {} prompts", texts.len());
                tower.embed(texts)
            })
        })?;
        self.database.flush()?;
        Ok(prompts)
    }
}
