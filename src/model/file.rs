//! A model file: a year head, the weights of context and the identity of the backbone, as safetensors.

use std::{collections::HashMap, path::Path};

use anyhow::{Context, Result, ensure};
use candle_core::{Device, Tensor};
use safetensors::SafeTensors;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Backbone;
use crate::dating::{
    context::{ContextModel, FEATURE_COUNT, OPINION_COUNT},
    head::{Head, Mix, Scorer},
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
    pub head: Head,
    pub context: ContextModel,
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
        let Description { backbone, mix, .. } = serde_json::from_str(json)?;

        let tensors = candle_core::safetensors::load_buffer(bytes, &Device::Cpu)?;
        let values = |name: String, count: usize| {
            let values: Vec<f32> =
                tensors.get(&name).with_context(|| format!("it has no {name}"))?.flatten_all()?.to_vec1()?;
            ensure!(
                values.len() == count && values.iter().all(|value| value.is_finite()),
                "its {name} is damaged"
            );
            Ok(values)
        };
        let years = Years::MODEL.count();
        let scorer = |role: &str| {
            let weights = values(format!("{role}.weights"), years * backbone.config.hidden_size)?;
            anyhow::Ok(Scorer { weights, bias: values(format!("{role}.bias"), years)? })
        };
        let head = Head { frame: scorer("frame")?, tile: scorer("tile")?, mix };
        let context = ContextModel {
            centre: values("context.centre".into(), backbone.config.hidden_size)?,
            pair_weights: values("context.pair_weights".into(), FEATURE_COUNT)?,
            opinion_weights: values("context.opinion_weights".into(), OPINION_COUNT)?,
        };
        Ok(Self {
            context,
            id: format!("{name}-{}", hex::encode(&Sha256::digest(bytes)[..4])),
            backbone,
            head,
        })
    }

    pub fn file_bytes(backbone: &Backbone, head: &Head, context: &ContextModel) -> Result<Vec<u8>> {
        let mut tensors = Vec::new();
        for (role, scorer) in [("frame", &head.frame), ("tile", &head.tile)] {
            let weights = Tensor::from_slice(&scorer.weights, (Years::MODEL.count(), ()), &Device::Cpu)?;
            tensors.push((format!("{role}.weights"), weights));
            tensors.push((format!("{role}.bias"), Tensor::new(scorer.bias.as_slice(), &Device::Cpu)?));
        }
        let ContextModel { centre, pair_weights, opinion_weights } = context;
        for (name, values) in
            [("centre", centre), ("pair_weights", pair_weights), ("opinion_weights", opinion_weights)]
        {
            tensors.push((format!("context.{name}"), Tensor::new(values.as_slice(), &Device::Cpu)?));
        }
        let description = serde_json::to_string(&Description {
            version: FORMAT_VERSION,
            backbone: backbone.clone(),
            mix: head.mix,
        })?;
        Ok(safetensors::serialize(tensors, Some(HashMap::from([(DESCRIPTION_KEY.to_owned(), description)])))?)
    }
}
