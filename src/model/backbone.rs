//! Which SigLIP checkpoint a head was fitted on, and its shape.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

const PINNED_REPOSITORY: &str = "google/siglip2-base-patch16-224";
const PINNED_REVISION: &str = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2";
const PINNED_VISION_DIGEST: &str = "ea42cb41c07b0fc5e8a53a7fbce095192dd064c55c457f563736e6c4393bd2b3";
const PINNED_TEXT_DIGEST: &str = "b207eaf544a3ac5beb8993b3074cefd5641ee2c77ad440859e4c8325f161a577";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backbone {
    pub source: Source,
    pub config: TowerConfig,
    /// The checksum of the vision tower's tensors.
    pub digest: String,
}

/// A repository on a Hugging Face hub.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    pub repository: String,
    pub revision: String,
}

/// One half of a checkpoint.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tower {
    Vision,
    Text,
}

/// A tower's section of `config.json`, which leaves out what equals the base model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TowerConfig {
    pub hidden_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub layer_norm_eps: f64,
    pub image_size: usize,
    pub patch_size: usize,
}

impl Default for TowerConfig {
    fn default() -> Self {
        Self {
            hidden_size: 768,
            num_hidden_layers: 12,
            num_attention_heads: 12,
            layer_norm_eps: 1e-6,
            image_size: 224,
            patch_size: 16,
        }
    }
}

impl Tower {
    pub fn name(self) -> &'static str {
        match self {
            Self::Vision => "vision",
            Self::Text => "text",
        }
    }

    /// What the names of its tensors start with.
    pub fn prefix(self) -> String {
        format!("{}_model", self.name())
    }
}

impl Source {
    pub fn pinned() -> Self {
        Self { repository: PINNED_REPOSITORY.into(), revision: PINNED_REVISION.into() }
    }

    pub(super) fn known_digest(&self, tower: Tower) -> Option<&'static str> {
        (*self == Self::pinned()).then_some(match tower {
            Tower::Vision => PINNED_VISION_DIGEST,
            Tower::Text => PINNED_TEXT_DIGEST,
        })
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (repository, revision) = match text.split_once('@') {
            Some(both) => both,
            None if text == PINNED_REPOSITORY => (text, PINNED_REVISION),
            None => (text, "main"),
        };
        if repository.split('/').count() != 2 {
            return Err(format!("expected OWNER/NAME or OWNER/NAME@REVISION, not \"{text}\""));
        }
        Ok(Self { repository: repository.into(), revision: revision.into() })
    }
}
