//! The TOML config file. `config/photodated.toml` describes each key.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, ensure};
use photodated_proto::Address;
use serde::Deserialize;

use super::Plugin;
use crate::{
    dating::{
        options::{Context, Dates, Tiles},
        scanners::Scanner,
        years::Years,
    },
    model::DeviceChoice,
    text_file,
};

const MAX_BYTES: u64 = 4 << 20;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ConfigFile {
    pub watch: Vec<PathBuf>,
    pub plugins: Vec<Plugin>,
    pub listen: Option<Address>,
    pub web: Option<String>,
    pub state_dir: Option<PathBuf>,
    pub settle_seconds: Option<f64>,
    pub dates: Option<Dates>,
    pub years: Option<Years>,
    pub tiles: Option<Tiles>,
    pub context: Option<Context>,
    pub model: Option<PathBuf>,
    pub device: Option<DeviceChoice>,
    pub threads: Option<usize>,
    pub weights_dir: Option<PathBuf>,
    pub cache_dir: Option<PathBuf>,
    pub folder: Vec<Folder>,
    pub scanner: Vec<Scanner>,
    pub xmp: XmpSettings,
}

#[derive(Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Folder {
    pub path: PathBuf,
    pub dates: Option<Dates>,
    pub years: Option<Years>,
    pub context: Option<Context>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct XmpSettings {
    set_date: Option<SetDate>,
    dry_run: bool,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
enum SetDate {
    Confirmed,
    Confident,
    Always,
    Never,
}

impl XmpSettings {
    /// As flags of `photodate xmp`.
    pub fn flags(&self) -> Vec<String> {
        let set_date = self.set_date.map(|choice| format!("--set-date={choice:?}").to_lowercase());
        set_date.into_iter().chain(self.dry_run.then(|| "--dry-run".to_owned())).collect()
    }
}

impl ConfigFile {
    pub fn read(path: &Path) -> Result<Self> {
        let read = || {
            let mut file: Self = toml::from_str(&text_file::read(path, MAX_BYTES)?)?;
            ensure!(
                !file.scanner.iter().any(Scanner::is_blank),
                "a [[scanner]] needs a make, a model or a software"
            );
            file.anchor_paths(path.parent().unwrap_or(Path::new("")));
            Ok(file)
        };
        read().with_context(|| format!("cannot use the config file {}", path.display()))
    }

    /// No shell expands `~` here, and a daemon's working folder means nothing to the user.
    fn anchor_paths(&mut self, config_folder: &Path) {
        let model =
            self.model.iter_mut().filter(|model| !matches!(model.to_str(), Some("default" | "paper")));
        let socket = self
            .listen
            .iter_mut()
            .filter_map(|address| if let Address::Unix(path) = address { Some(path) } else { None });
        let folders = self.watch.iter_mut().chain(self.folder.iter_mut().map(|folder| &mut folder.path));
        for path in folders
            .chain(&mut self.state_dir)
            .chain(&mut self.weights_dir)
            .chain(&mut self.cache_dir)
            .chain(model)
            .chain(socket)
        {
            *path = match (path.strip_prefix("~"), dirs::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => config_folder.join(&*path),
            };
        }
    }
}
