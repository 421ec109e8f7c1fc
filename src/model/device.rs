//! Choosing between the CPU and a GPU.

use anyhow::{Result, bail};
use candle_core::Device;
use serde::Deserialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum DeviceChoice {
    /// A GPU if one is usable, else the CPU
    #[default]
    Auto,
    Cpu,
    Cuda,
}

impl DeviceChoice {
    pub(super) fn open(self) -> Result<Device> {
        if self == Self::Cpu {
            return Ok(Device::Cpu);
        }
        let cause = match Device::new_cuda(0) {
            Ok(gpu) => return Ok(gpu),
            Err(_) if !cfg!(feature = "cuda") => {
                "this build has no CUDA support (build with --features cuda)".to_owned()
            }
            Err(error) => format!("no usable GPU: {error}"),
        };
        if self == Self::Cuda {
            bail!("cannot use --device cuda: {cause}");
        }
        if cfg!(feature = "cuda") {
            tracing::warn!("{cause}");
        }
        Ok(Device::Cpu)
    }
}
