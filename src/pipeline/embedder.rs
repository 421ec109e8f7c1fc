//! Decodes, tiles and embeds a photo, unless the cache has it already.

use sha2::{Digest, Sha256};

use super::{
    Claims, Failure,
    batcher::{Batcher, Priority},
};
use crate::{
    dating::{
        head::Embeddings,
        options::Tiles,
        tiling::{self, Rect, VIEW_COUNT},
    },
    model::VisionTower,
    photo::{MemoryBudget, PhotoFile, Picture, PictureKey},
    store::{EmbeddingCache, round_as_stored},
};

/// For all decodes that run at once.
const DECODE_MEMORY_BYTES: u64 = 400 << 20;

type InDoubt<'a> = dyn Fn(&[f32]) -> bool + Sync + 'a;

/// Which views a photo needs.
#[derive(Clone, Copy)]
pub enum Views<'a> {
    Frame,
    All,
    /// The tiles too, if this says so of the frame's embedding.
    TilesIf(&'a InDoubt<'a>),
}

pub struct Embedder {
    batcher: Batcher,
    cache: Option<EmbeddingCache>,
    budget: MemoryBudget,
    in_progress: Claims<PictureKey>,
    view_side: u32,
    batch_views: usize,
    device_name: &'static str,
}

impl Embedder {
    pub fn new(tower: VisionTower, cache: Option<EmbeddingCache>) -> Self {
        Self {
            view_side: tower.view_side(),
            batch_views: tower.batch_views(),
            device_name: tower.device_name(),
            batcher: Batcher::start(tower),
            cache,
            budget: MemoryBudget::new(DECODE_MEMORY_BYTES),
            in_progress: Claims::default(),
        }
    }

    /// How many threads should call [`Self::embed`], so that the next batch is always ready.
    pub fn callers(&self) -> usize {
        2 * self.batch_views
    }

    pub fn device_name(&self) -> &'static str {
        self.device_name
    }

    /// How many views have gone through the backbone since start-up.
    pub fn views_run(&self) -> u64 {
        self.batcher.views_run()
    }

    pub fn cached(&self, key: &PictureKey) -> anyhow::Result<Option<Embeddings>> {
        self.cache.as_ref().map_or(Ok(None), |cache| cache.get(key))
    }

    pub fn embed(
        &self,
        photo: &mut PhotoFile,
        views: Views,
        priority: Priority,
    ) -> Result<Embeddings, Failure> {
        self.through_cache(photo.picture_key()?, || Ok(photo.decode(&self.budget)?), views, priority)
    }

    fn through_cache(
        &self,
        key: PictureKey,
        decode: impl FnOnce() -> Result<Picture, Failure>,
        views: Views,
        priority: Priority,
    ) -> Result<Embeddings, Failure> {
        // A copy that arrives with its original waits for it here, then finds it in the cache.
        let _claim = self.in_progress.claim(key);
        let cached = self.cached(&key)?;
        if let Some(cached) = &cached {
            let needed = views.count(&cached.views[0]);
            if cached.views.len() >= needed {
                return Ok(cached.first(needed));
            }
        }
        let embeddings = self.compute(&decode()?, cached, views, priority)?;
        self.cache.iter().try_for_each(|cache| cache.put(&key, &embeddings))?;
        Ok(embeddings)
    }

    /// The frame's embedding after `alter`, which is cached under `name`.
    pub fn embed_altered(
        &self,
        photo: &mut PhotoFile,
        name: &[u8],
        alter: impl FnOnce(&mut Picture),
    ) -> Result<Vec<f32>, Failure> {
        let key = Sha256::new_with_prefix(photo.picture_key()?).chain_update(name).finalize().into();
        let decode = || {
            let mut picture = photo.decode(&self.budget)?;
            alter(&mut picture);
            Ok(picture)
        };
        Ok(self.through_cache(key, decode, Views::Frame, Priority::Backlog)?.views.remove(0))
    }

    fn compute(
        &self,
        picture: &Picture,
        known: Option<Embeddings>,
        wanted: Views,
        priority: Priority,
    ) -> Result<Embeddings, Failure> {
        let rects = tiling::views(picture.size());
        let run = |rects: &[Rect], started| {
            let pixels = rects.iter().map(|rect| picture.view(*rect, self.view_side)).collect();
            let mut embeddings = self.batcher.embed(pixels, priority, started)?;
            embeddings.iter_mut().for_each(|embedding| round_as_stored(embedding));
            anyhow::Ok(embeddings)
        };
        let mut views = match (known, wanted) {
            (Some(known), _) => known.views,
            (None, Views::All) => run(&rects, false)?,
            (None, _) => run(&rects[..1], false)?,
        };
        views.extend(run(&rects[views.len()..wanted.count(&views[0])], true)?);
        Ok(Embeddings { frame: picture.size(), views })
    }
}

impl<'a> Views<'a> {
    pub fn of(tiles: Tiles, in_doubt: &'a InDoubt<'a>) -> Self {
        match tiles {
            Tiles::Auto => Self::TilesIf(in_doubt),
            Tiles::All => Self::All,
            Tiles::None => Self::Frame,
        }
    }

    pub fn count(self, frame: &[f32]) -> usize {
        match self {
            Self::All => VIEW_COUNT,
            Self::TilesIf(in_doubt) if in_doubt(frame) => VIEW_COUNT,
            _ => 1,
        }
    }
}
