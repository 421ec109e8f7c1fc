//! SigLIP's vision tower: a view in, a unit-length embedding out.

use anyhow::{Result, ensure};
use candle_core::{DType, Tensor};
use rayon::prelude::*;

use super::{
    backbone::TowerConfig,
    checkpoint::Checkpoint,
    encoder::{Attention, Encoder, FeedForward, Loader, unit_rows},
    ops::{Backend, Layer},
};

const GPU_BATCH_VIEWS: usize = 128;

pub struct VisionTower {
    config: TowerConfig,
    backend: Backend,
    patches: Layer,
    encoder: Encoder,
    /// The learned query that pools the tokens, `[1, 1, width]`.
    probe: Tensor,
    pooling: Attention,
    pooling_feed_forward: FeedForward,
}

impl VisionTower {
    pub(super) fn load(checkpoint: &Checkpoint, config: &TowerConfig, backend: Backend) -> Result<Self> {
        let loader = Loader { checkpoint, config, backend: &backend };
        let width = config.hidden_size;
        ensure!(
            config.num_attention_heads > 0 && width.is_multiple_of(config.num_attention_heads),
            "its heads do not divide its width"
        );

        // Patches do not overlap, so their convolution is a linear layer over interleaved RGB.
        let kernel = checkpoint.tensor("embeddings.patch_embedding.weight")?;
        ensure!(
            kernel.dims() == [width, 3, config.patch_size, config.patch_size],
            "its shape does not match its configuration"
        );
        let kernel = kernel.permute((0, 2, 3, 1))?.flatten_from(1)?;
        let patches =
            backend.linear(&kernel, &checkpoint.tensor("embeddings.patch_embedding.bias")?, false)?;

        let weight = checkpoint.tensor("head.attention.in_proj_weight")?;
        let bias = checkpoint.tensor("head.attention.in_proj_bias")?;
        let rows = |start, count| {
            backend.linear(&weight.narrow(0, start, count)?, &bias.narrow(0, start, count)?, false)
        };
        Ok(Self {
            config: config.clone(),
            patches,
            encoder: loader.encoder("post_layernorm")?,
            probe: backend.place(&checkpoint.tensor("head.probe")?)?,
            pooling: loader.attention(rows(0, width)?, rows(width, 2 * width)?, "head.attention.out_proj")?,
            pooling_feed_forward: loader.feed_forward("head.layernorm", "head.mlp")?,
            backend,
        })
    }

    /// Views are squares of this many pixels a side.
    pub fn view_side(&self) -> u32 {
        self.config.image_size as u32
    }

    pub fn device_name(&self) -> &'static str {
        if self.backend.device().is_cpu() { "cpu" } else { "cuda" }
    }

    /// How many views it takes to keep the device busy.
    pub fn batch_views(&self) -> usize {
        match self.backend {
            Backend::Cpu => rayon::current_num_threads(),
            Backend::Candle(..) => GPU_BATCH_VIEWS,
        }
    }

    /// Each view is interleaved RGB bytes.
    pub fn embed(&self, views: &[&[u8]]) -> Result<Vec<Vec<f32>>> {
        match self.backend {
            // A view for each core keeps its activations in that core's cache.
            Backend::Cpu => views.par_iter().map(|view| Ok(self.forward(&[view])?.remove(0))).collect(),
            Backend::Candle(..) => self.forward(views),
        }
    }

    fn forward(&self, views: &[&[u8]]) -> Result<Vec<Vec<f32>>> {
        let TowerConfig { image_size: side, patch_size: patch, hidden_size: width, .. } = self.config;
        let (batch, across) = (views.len(), side / patch);
        let bytes = Tensor::from_vec(views.concat(), (batch, side, side * 3), self.backend.device())?;
        let pixels = self.backend.place(&bytes.to_dtype(DType::F32)?.affine(1.0 / 127.5, -1.0)?)?;
        let patches = pixels
            .narrow(1, 0, across * patch)?
            .narrow(2, 0, across * patch * 3)?
            .reshape((batch, across, patch, across, patch * 3))?
            .transpose(2, 3)?
            .reshape((batch, across * across, patch * patch * 3))?;
        let tokens = self.encoder.forward(&patches.apply(&self.patches)?)?;
        let pooled =
            self.pooling.forward(&self.probe.broadcast_as((batch, 1, width))?.contiguous()?, &tokens)?;
        unit_rows(&self.pooling_feed_forward.forward(&pooled)?.squeeze(1)?)
    }
}
