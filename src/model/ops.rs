//! The operations that the network is written in: custom ops on the CPU, candle's own on a GPU.

use candle_core::{D, DType, Device, Module, Result, Tensor};

use super::cpu;

/// Where the network runs, and on which ops.
#[derive(Clone)]
pub enum Backend {
    Cpu,
    Candle(Device, DType),
}

impl Backend {
    pub fn of(device: Device) -> Self {
        if device.is_cpu() { Self::Cpu } else { Self::Candle(device, DType::BF16) }
    }

    pub fn device(&self) -> &Device {
        match self {
            Self::Cpu => &Device::Cpu,
            Self::Candle(device, _) => device,
        }
    }

    /// Moves a tensor to the device, in the precision used there.
    pub fn place(&self, tensor: &Tensor) -> Result<Tensor> {
        match self {
            Self::Cpu => tensor.contiguous(),
            Self::Candle(device, dtype) => tensor.to_dtype(*dtype)?.to_device(device),
        }
    }

    /// `weight` is `[outputs, inputs]`.
    pub fn linear(&self, weight: &Tensor, bias: &Tensor, gelu: bool) -> Result<Layer> {
        let (weight, bias) = (self.place(weight)?, self.place(bias)?);
        Ok(match self {
            Self::Cpu => Layer::custom(cpu::PackedLinear::new(&weight, &bias, gelu)?),
            Self::Candle(..) => {
                let linear = candle_nn::Linear::new(weight, Some(bias));
                Layer(Box::new(
                    move |input| if gelu { linear.forward(input)?.gelu() } else { linear.forward(input) },
                ))
            }
        })
    }

    pub fn norm(&self, scale: &Tensor, shift: &Tensor, epsilon: f64) -> Result<Layer> {
        Ok(match self {
            Self::Cpu => Layer::custom(cpu::Norm {
                scale: scale.to_vec1()?,
                shift: shift.to_vec1()?,
                epsilon: epsilon as f32,
            }),
            Self::Candle(..) => {
                let norm = candle_nn::LayerNorm::new(self.place(scale)?, self.place(shift)?, epsilon);
                Layer(Box::new(move |input| norm.forward(input)))
            }
        })
    }

    /// `queries` is `[batch, asking, width]`, as is the result. `memory` is
    /// `[batch, tokens, 2 * width]`: each token's key, then its value.
    pub fn attend(&self, queries: &Tensor, memory: &Tensor, heads: usize) -> Result<Tensor> {
        if let Self::Cpu = self {
            return queries.apply_op2_no_bwd(memory, &cpu::Attention { heads });
        }
        let (batch, asking, width) = queries.dims3()?;
        let depth = width / heads;
        let by_head =
            |tensor: &Tensor| tensor.reshape((batch, (), heads, depth))?.transpose(1, 2)?.contiguous();
        let keys = by_head(&memory.narrow(D::Minus1, 0, width)?)?;
        let values = by_head(&memory.narrow(D::Minus1, width, width)?)?;
        let scores = (by_head(queries)? / (depth as f64).sqrt())?.matmul(&keys.t()?)?;
        let shares = candle_nn::ops::softmax_last_dim(&scores)?;
        shares.matmul(&values)?.transpose(1, 2)?.reshape((batch, asking, width))
    }
}

type Forward = dyn Fn(&Tensor) -> Result<Tensor> + Send + Sync;

/// A layer with its weights.
pub struct Layer(Box<Forward>);

impl Layer {
    fn custom(op: impl candle_core::CustomOp1 + Send + Sync + 'static) -> Self {
        Self(Box::new(move |input| input.contiguous()?.apply_op1_no_bwd(&op)))
    }
}

impl Module for Layer {
    fn forward(&self, input: &Tensor) -> Result<Tensor> {
        self.0(input)
    }
}
