//! Custom candle ops for the CPU. rten picks AVX-512, AVX2, NEON or plain kernels at run time,
//! and spreads large products over the idle threads of the rayon pool.

use candle_core::{CpuStorage, CustomOp1, CustomOp2, Error, Layout, Result, Shape, Tensor};
use rayon::prelude::*;
use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmUninitOptions, PackedBMatrix};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_tensor::Matrix;
use rten_vecmath::{ApproxGelu, Normalize, NormalizeOptions, Softmax, Sum, SumSquareSub};

/// Large enough to outweigh the cost of a rayon task.
const ELEMENTS_PER_TASK: usize = 1 << 16;

type Output = Result<(CpuStorage, Shape)>;

fn elements<'a>(storage: &'a CpuStorage, layout: &Layout) -> Result<&'a [f32]> {
    let (start, end) = layout.contiguous_offsets().ok_or(Error::RequiresContiguous { op: "photodated" })?;
    Ok(&storage.as_slice()?[start..end])
}

fn matrix(data: &[f32], shape: [usize; 2], strides: [usize; 2]) -> Result<Matrix<'_>> {
    Matrix::from_slice_with_strides(shape, data, strides).map_err(Error::msg)
}

fn multiply(a: Matrix, b: GemmInputB<f32>, options: GemmUninitOptions<f32, f32, f32>) -> Result<Vec<f32>> {
    let a = GemmInputA::Unpacked(a);
    let length = a.rows() * b.cols();
    let mut product = Vec::with_capacity(length);
    GemmExecutor::new()
        .gemm_uninit(&mut product.spare_capacity_mut()[..length], a, b, options)
        .map_err(Error::msg)?;
    // SAFETY: on success, `gemm_uninit` has written every element of the slice that it was given.
    unsafe { product.set_len(length) };
    Ok(product)
}

/// A linear layer with its weights packed once for the chosen kernel, and an optional GELU.
pub struct PackedLinear {
    weight: PackedBMatrix<f32>,
    bias: Vec<f32>,
    gelu: bool,
}

impl PackedLinear {
    /// `weight` is `[outputs, inputs]`.
    pub fn new(weight: &Tensor, bias: &Tensor, gelu: bool) -> Result<Self> {
        let (outputs, inputs) = weight.dims2()?;
        let (storage, layout) = weight.storage_and_layout();
        let candle_core::Storage::Cpu(storage) = &*storage else {
            candle_core::bail!("weights are packed on the CPU")
        };
        let transposed = matrix(elements(storage, layout)?, [inputs, outputs], [1, inputs])?;
        Ok(Self { weight: GemmExecutor::<f32>::new().prepack_b(transposed), bias: bias.to_vec1()?, gelu })
    }
}

impl CustomOp1 for PackedLinear {
    fn name(&self) -> &'static str {
        "packed-linear"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Output {
        let input = elements(storage, layout)?;
        let mut dims = layout.dims().to_vec();
        let inputs = std::mem::replace(dims.last_mut().expect("the input is no scalar"), self.bias.len());
        let rows = matrix(input, [input.len() / inputs, inputs], [inputs, 1])?;
        let options = GemmUninitOptions { bias: Some(BiasVector::Row(&self.bias)), ..Default::default() };
        let mut output = multiply(rows, GemmInputB::Packed(&self.weight), options)?;
        if self.gelu {
            output.par_chunks_mut(ELEMENTS_PER_TASK).for_each(|chunk| ApproxGelu {}.map_mut(chunk));
        }
        Ok((CpuStorage::F32(output), dims.into()))
    }
}

pub struct Norm {
    pub scale: Vec<f32>,
    pub shift: Vec<f32>,
    pub epsilon: f32,
}

impl CustomOp1 for Norm {
    fn name(&self) -> &'static str {
        "layer-norm"
    }

    fn cpu_fwd(&self, storage: &CpuStorage, layout: &Layout) -> Output {
        let mut output = elements(storage, layout)?.to_vec();
        let width = self.scale.len();
        for row in output.chunks_mut(width) {
            let mean = Sum::new(row).dispatch() / width as f32;
            let variance = SumSquareSub::new(row, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                element_bias: Some(&self.shift),
                bias: 0.0,
            };
            Normalize::new_mut(row, options).dispatch();
        }
        Ok((CpuStorage::F32(output), layout.shape().clone()))
    }
}

/// Multi-head attention that reads each head in place. See [`super::ops::attend`] for the shapes.
pub struct Attention {
    pub heads: usize,
}

impl CustomOp2 for Attention {
    fn name(&self) -> &'static str {
        "attention"
    }

    fn cpu_fwd(
        &self,
        queries: &CpuStorage,
        query_layout: &Layout,
        memory: &CpuStorage,
        memory_layout: &Layout,
    ) -> Output {
        let (batch, asking, width) = query_layout.shape().dims3()?;
        let (_, tokens, _) = memory_layout.shape().dims3()?;
        let (queries, memory) = (elements(queries, query_layout)?, elements(memory, memory_layout)?);
        let depth = width / self.heads;

        let attend = |index: usize| {
            let (item, column) = (index / self.heads, index % self.heads * depth);
            let memory = &memory[item * tokens * 2 * width + column..];
            let query = matrix(&queries[item * asking * width + column..], [asking, depth], [width, 1])?;
            let keys = matrix(memory, [depth, tokens], [1, 2 * width])?;
            let values = matrix(&memory[width..], [tokens, depth], [2 * width, 1])?;
            let scaled = GemmUninitOptions { alpha: (depth as f32).sqrt().recip(), ..Default::default() };
            let mut scores = multiply(query, GemmInputB::Unpacked(keys), scaled)?;
            for row in scores.chunks_mut(tokens) {
                Softmax::new_mut(row).dispatch();
            }
            multiply(
                matrix(&scores, [asking, tokens], [tokens, 1])?,
                GemmInputB::Unpacked(values),
                Default::default(),
            )
        };
        let by_head = (0..batch * self.heads).into_par_iter().map(attend).collect::<Result<Vec<_>>>()?;

        let mut output = Vec::with_capacity(queries.len());
        for heads in by_head.chunks(self.heads) {
            for row in 0..asking {
                heads.iter().for_each(|head| output.extend_from_slice(&head[row * depth..][..depth]));
            }
        }
        Ok((CpuStorage::F32(output), (batch, asking, width).into()))
    }
}
