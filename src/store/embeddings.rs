//! The backbone's output, keyed by backbone and picture. It outlives heads, options and paths.

use anyhow::Result;
use half::f16;
use sha2::{Digest, Sha256};

use crate::{
    dating::{head::Embeddings, tiling::Size},
    photo::PictureKey,
};

/// Raise it when decoding or tiling changes what the backbone sees.
const VIEWS_VERSION: u32 = 1;

/// A value is the frame's width and height and the number of views, each a little-endian
/// `u16`, then the views in half precision.
#[derive(Clone)]
pub struct EmbeddingCache(sled::Tree);

impl EmbeddingCache {
    pub(super) fn open(database: &sled::Db, backbone_digest: &str) -> Result<Self> {
        Ok(Self(database.open_tree(format!("embeddings/{backbone_digest}/{VIEWS_VERSION}"))?))
    }

    pub fn get(&self, key: &PictureKey) -> Result<Option<Embeddings>> {
        Ok(self.0.get(key)?.and_then(|bytes| decode(&bytes)))
    }

    pub fn put(&self, key: &PictureKey, photo: &Embeddings) -> Result<()> {
        let header = [photo.frame.width as u16, photo.frame.height as u16, photo.views.len() as u16];
        let values = photo.views.iter().flatten().map(|value| f16::from_f32(*value).to_bits());
        self.0
            .insert(key, header.into_iter().chain(values).flat_map(u16::to_le_bytes).collect::<Vec<_>>())?;
        Ok(())
    }

    /// The embeddings of a list of texts, kept like the views of a picture without a size.
    pub fn texts(
        &self,
        texts: &[String],
        embed: impl FnOnce() -> Result<Vec<Vec<f32>>>,
    ) -> Result<Vec<Vec<f32>>> {
        let key = Sha256::digest(texts.join("\n")).into();
        if let Some(cached) = self.get(&key)? {
            return Ok(cached.views);
        }
        let mut embedded = Embeddings { frame: Size::new(0, 0), views: embed()? };
        embedded.views.iter_mut().for_each(|embedding| round_as_stored(embedding));
        self.put(&key, &embedded)?;
        Ok(embedded.views)
    }
}

/// Rounds as the cache does, so that a fresh result equals a cached one.
pub fn round_as_stored(embedding: &mut [f32]) {
    embedding.iter_mut().for_each(|value| *value = f16::from_f32(*value).to_f32());
}

fn decode(bytes: &[u8]) -> Option<Embeddings> {
    let ([width, height, count], values) = bytes.as_chunks::<2>().0.split_first_chunk()?;
    let number = |bytes: &[u8; 2]| u16::from_le_bytes(*bytes);
    let view_length = values.len().checked_div(number(count).into()).filter(|length| *length > 0)?;
    let view = |values: &[[u8; 2]]| values.iter().map(|value| f16::from_le_bytes(*value).to_f32()).collect();
    Some(Embeddings {
        frame: Size::new(number(width).into(), number(height).into()),
        views: values.chunks(view_length).map(view).collect(),
    })
}
