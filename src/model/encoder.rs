//! The transformer encoder that both towers are made of.

use anyhow::Result;
use candle_core::{D, DType, Device, Tensor};
use rayon::prelude::*;

use super::{
    backbone::TowerConfig,
    checkpoint::Checkpoint,
    ops::{Backend, Layer},
};

/// Builds layers from a checkpoint's tensors.
pub struct Loader<'a> {
    pub checkpoint: &'a Checkpoint,
    pub config: &'a TowerConfig,
    pub backend: &'a Backend,
}

impl Loader<'_> {
    fn pair(&self, name: &str) -> Result<(Tensor, Tensor)> {
        Ok((
            self.checkpoint.tensor(&format!("{name}.weight"))?,
            self.checkpoint.tensor(&format!("{name}.bias"))?,
        ))
    }

    pub fn linear(&self, name: &str, gelu: bool) -> Result<Layer> {
        let (weight, bias) = self.pair(name)?;
        Ok(self.backend.linear(&weight, &bias, gelu)?)
    }

    pub fn norm(&self, name: &str) -> Result<Layer> {
        let (scale, shift) = self.pair(name)?;
        Ok(self.backend.norm(&scale, &shift, self.config.layer_norm_eps)?)
    }

    pub fn feed_forward(&self, norm: &str, mlp: &str) -> Result<FeedForward> {
        Ok(FeedForward {
            norm: self.norm(norm)?,
            widen: self.linear(&format!("{mlp}.fc1"), true)?,
            narrow: self.linear(&format!("{mlp}.fc2"), false)?,
        })
    }

    pub fn attention(&self, query: Layer, memory: Layer, output: &str) -> Result<Attention> {
        let (heads, backend) = (self.config.num_attention_heads, self.backend.clone());
        Ok(Attention { query, memory, output: self.linear(output, false)?, heads, backend })
    }

    fn block(&self, number: usize) -> Result<Block> {
        let name = |part: &str| format!("encoder.layers.{number}.{part}");
        let (keys, values) = (self.pair(&name("self_attn.k_proj"))?, self.pair(&name("self_attn.v_proj"))?);
        let memory = self.backend.linear(
            &Tensor::cat(&[keys.0, values.0], 0)?,
            &Tensor::cat(&[keys.1, values.1], 0)?,
            false,
        )?;
        let query = self.linear(&name("self_attn.q_proj"), false)?;
        Ok(Block {
            norm: self.norm(&name("layer_norm1"))?,
            attention: self.attention(query, memory, &name("self_attn.out_proj"))?,
            feed_forward: self.feed_forward(&name("layer_norm2"), &name("mlp"))?,
        })
    }

    pub fn encoder(&self, final_norm: &str) -> Result<Encoder> {
        Ok(Encoder {
            positions: self
                .backend
                .place(&self.checkpoint.tensor("embeddings.position_embedding.weight")?)?,
            blocks: (0..self.config.num_hidden_layers)
                .into_par_iter()
                .map(|number| self.block(number))
                .collect::<Result<_>>()?,
            final_norm: self.norm(final_norm)?,
        })
    }
}

pub struct Attention {
    query: Layer,
    /// Keys and values in one product.
    memory: Layer,
    output: Layer,
    heads: usize,
    backend: Backend,
}

impl Attention {
    pub fn forward(&self, asking: &Tensor, tokens: &Tensor) -> Result<Tensor> {
        let attended =
            self.backend.attend(&asking.apply(&self.query)?, &tokens.apply(&self.memory)?, self.heads)?;
        Ok(attended.apply(&self.output)?)
    }
}

pub struct FeedForward {
    norm: Layer,
    widen: Layer,
    narrow: Layer,
}

impl FeedForward {
    /// Includes the residual connection.
    pub fn forward(&self, input: &Tensor) -> Result<Tensor> {
        Ok((input + input.apply(&self.norm)?.apply(&self.widen)?.apply(&self.narrow)?)?)
    }
}

struct Block {
    norm: Layer,
    attention: Attention,
    feed_forward: FeedForward,
}

pub struct Encoder {
    positions: Tensor,
    blocks: Vec<Block>,
    final_norm: Layer,
}

impl Encoder {
    pub fn token_count(&self) -> usize {
        self.positions.dims()[0]
    }

    /// `[batch, tokens, width]` in and out.
    pub fn forward(&self, tokens: &Tensor) -> Result<Tensor> {
        let mut hidden = tokens.broadcast_add(&self.positions)?;
        for block in &self.blocks {
            let normed = hidden.apply(&block.norm)?;
            hidden = block.feed_forward.forward(&(&hidden + block.attention.forward(&normed, &normed)?)?)?;
        }
        Ok(hidden.apply(&self.final_norm)?)
    }
}

/// The rows of `[batch, width]`, scaled to length one.
pub fn unit_rows(pooled: &Tensor) -> Result<Vec<Vec<f32>>> {
    let pooled = pooled.to_dtype(DType::F32)?.to_device(&Device::Cpu)?;
    let rows: Vec<Vec<f32>> =
        pooled.broadcast_div(&pooled.sqr()?.sum_keepdim(D::Minus1)?.sqrt()?)?.to_vec2()?;
    anyhow::ensure!(
        rows.iter().flatten().all(|value| value.is_finite()),
        "the network's output is not finite"
    );
    Ok(rows)
}
