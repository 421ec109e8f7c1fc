//! Signatures by which a scanner's files are told from a camera's.

use serde::Deserialize;

use super::metadata::Device;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Scanner {
    make: Option<String>,
    model: Option<String>,
    software: Option<String>,
    /// The year that it stamps when its clock battery is flat.
    pub dead_clock_year: Option<i32>,
}

impl Scanner {
    pub fn built_in() -> Vec<Self> {
        #[derive(Deserialize)]
        struct List {
            scanner: Vec<Scanner>,
        }
        toml::from_str::<List>(include_str!("../../config/scanners.toml"))
            .expect("the built-in list is valid")
            .scanner
    }

    /// A signature without a word in it would match every camera.
    pub fn is_blank(&self) -> bool {
        [&self.make, &self.model, &self.software].into_iter().flatten().all(|word| word.trim().is_empty())
    }

    pub fn matches(&self, device: &Device) -> bool {
        [(&self.make, &device.make), (&self.model, &device.model), (&self.software, &device.software)]
            .into_iter()
            .all(|(word, tag)| {
                word.as_ref().is_none_or(|word| tag.to_lowercase().contains(&word.to_lowercase()))
            })
    }
}
