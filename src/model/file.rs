//! A model file: what `train` fitted and the identity of its backbone, as safetensors.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Backbone;
use crate::dating::{
    context::{ContextModel, FEATURE_COUNT, OPINION_COUNT},
    fitted::Fitted,
    head::{Head, Mix, Scorer},
    screen::Screen,
    years::Years,
};

const FORMAT_VERSION: u32 = 1;
const DESCRIPTION_KEY: &str = "photodated";
const MAX_FILE_BYTES: u64 = 64 << 20;

static DEFAULT: &[u8] = include_bytes!("default.safetensors");

pub struct Model {
    /// A name and the start of the file's SHA-256, such as `default-1a2b3c4d`.
    pub id: String,
    pub backbone: Backbone,
    pub fitted: Fitted,
}

#[derive(Deserialize)]
struct Version {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Description {
    version: u32,
    backbone: Backbone,
    mix: Mix,
    screen_margin: f32,
    screen_names: Vec<String>,
}

impl Model {
    /// `name` is `default` or a file from `train`.
    pub fn load(name: &Path) -> Result<Self> {
        if name == "default" {
            return Self::parse("default", DEFAULT).context("the built-in model is damaged");
        }
        let load = || {
            ensure!(name != "paper", "this version does not include the paper's network");
            ensure!(
                name.metadata()?.len() <= MAX_FILE_BYTES,
                "it is too large to be a file from `photodated train`"
            );
            Self::parse(&name.file_stem().unwrap_or_default().to_string_lossy(), &std::fs::read(name)?)
        };
        load().with_context(|| format!("cannot load the model {}", name.display()))
    }

    fn parse(name: &str, bytes: &[u8]) -> Result<Self> {
        let foreign = "it is not a file from `photodated train`";
        let (_, index) = SafeTensors::read_metadata(bytes).context(foreign)?;
        let json =
            index.metadata().as_ref().and_then(|metadata| metadata.get(DESCRIPTION_KEY)).context(foreign)?;
        let Version { version } = serde_json::from_str(json)?;
        ensure!(
            version == FORMAT_VERSION,
            "it has format version {version}, and this photodated reads {FORMAT_VERSION}"
        );
        let Description { backbone, mix, screen_margin: margin, screen_names, .. } =
            serde_json::from_str(json)?;

        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        let any_values = |name: &str| {
            let values: Vec<f32> =
                tensors.get(name).with_context(|| format!("it has no {name}"))?.to_vec1()?;
            ensure!(values.iter().all(|value| value.is_finite()), "its {name} is damaged");
            Ok(values)
        };
        let values = |name: &str, count: usize| {
            Some(any_values(name)?)
                .filter(|values| values.len() == count)
                .with_context(|| format!("its {name} has the wrong size"))
        };
        let (years, width) = (Years::MODEL.count(), backbone.config.hidden_size.max(1));
        let rows = |values: Vec<f32>| values.chunks_exact(width).map(<[f32]>::to_vec).collect::<Vec<_>>();
        let scorer = |role: &str| {
            anyhow::Ok(Scorer {
                weights: values(&format!("{role}.weights"), years * width)?,
                bias: values(&format!("{role}.bias"), years)?,
            })
        };
        let fitted = Fitted {
            head: Head { frame: scorer("frame")?, tile: scorer("tile")?, mix },
            screen: Screen {
                photographs: rows(any_values("screen.photographs")?),
                others: rows(values("screen.others", screen_names.len() * width)?)
                    .into_iter()
                    .zip(screen_names)
                    .collect(),
                margin,
                negative: values("screen.negative", width + 1)?,
            },
            context: ContextModel {
                centre: values("context.centre", width)?,
                pair_weights: values("context.pair_weights", FEATURE_COUNT)?,
                opinion_weights: values("context.opinion_weights", OPINION_COUNT)?,
            },
        };
        Ok(Self { id: format!("{name}-{}", hex::encode(&Sha256::digest(bytes)[..4])), backbone, fitted })
    }

    pub fn file_bytes(backbone: &Backbone, Fitted { head, screen, context }: &Fitted) -> Result<Vec<u8>> {
        let (others, screen_names): (Vec<_>, Vec<_>) = screen.others.iter().cloned().unzip();
        let tensors = [
            ("frame.weights", &head.frame.weights),
            ("frame.bias", &head.frame.bias),
            ("tile.weights", &head.tile.weights),
            ("tile.bias", &head.tile.bias),
            ("screen.photographs", &screen.photographs.concat()),
            ("screen.others", &others.concat()),
            ("screen.negative", &screen.negative),
            ("context.centre", &context.centre),
            ("context.pair_weights", &context.pair_weights),
            ("context.opinion_weights", &context.opinion_weights),
        ]
        .map(|(name, values)| Ok((name, Tensor::new(values.as_slice(), &Device::Cpu)?)));
        let description = Description {
            version: FORMAT_VERSION,
            backbone: backbone.clone(),
            mix: head.mix,
            screen_margin: screen.margin,
            screen_names,
        };
        let metadata = HashMap::from([(DESCRIPTION_KEY.to_owned(), serde_json::to_string(&description)?)]);
        Ok(safetensors::serialize(tensors.into_iter().collect::<Result<Vec<_>>>()?, Some(metadata))?)
    }
}
