//! Downloads from a Hugging Face hub: small files whole, and one tower out of a checkpoint.

use std::{
    fs::{self, File},
    io::{self, Read, Write},
    ops::Range,
    path::Path,
    time::Duration,
};

use anyhow::{Context, Result, bail, ensure};
use safetensors::tensor::Metadata;
use ureq::tls::{RootCerts, TlsConfig};

use super::{
    backbone::{Source, Tower},
    checkpoint::{Checkpoint, read_index},
};
use crate::progress::Progress;

const DEFAULT_ENDPOINT: &str = "https://huggingface.co";
const CHECKPOINT: &str = "model.safetensors";

/// A stalled transfer is cut off after this long, and resumed.
const TRANSFER_TIMEOUT: Duration = Duration::from_secs(300);
const TRIES_WITHOUT_PROGRESS: u32 = 3;

pub struct Hub {
    agent: ureq::Agent,
    base_url: String,
}

impl Hub {
    pub fn new(source: &Source) -> Self {
        let endpoint = std::env::var("HF_ENDPOINT").ok().filter(|url| !url.is_empty());
        let endpoint = endpoint.as_deref().unwrap_or(DEFAULT_ENDPOINT).trim_end_matches('/');
        let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier);
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("photodated/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_recv_body(Some(TRANSFER_TIMEOUT))
            .timeout_per_call(Some(2 * TRANSFER_TIMEOUT));
        Self {
            agent: config.build().into(),
            base_url: format!("{endpoint}/{}/resolve/{}", source.repository, source.revision),
        }
    }

    pub fn url(&self, name: &str) -> String {
        format!("{}/{name}", self.base_url)
    }

    pub fn download_file(&self, name: &str, target: &Path) -> Result<()> {
        let mut partial =
            tempfile::NamedTempFile::new_in(target.parent().expect("it is in the cache folder"))?;
        io::copy(&mut self.agent.get(self.url(name)).call()?.into_body().into_reader(), &mut partial)?;
        partial.as_file().sync_all()?;
        partial.persist(target)?;
        Ok(())
    }

    /// Writes the tower as a safetensors file of its own. An interrupted download is resumed.
    pub fn download_tower(&self, tower: Tower, digest: Option<&str>, target: &Path) -> Result<()> {
        let partial_path = target.with_extension("partial");
        let lock = File::create(target.with_extension("lock"))?;
        lock.lock()?;
        if target.exists() {
            // Another process held the lock, and has finished.
            return Ok(());
        }
        let (header, range) = self.locate(tower)?;
        let mut partial = File::options().create(true).append(true).open(&partial_path)?;
        if partial.metadata()?.len() < header.len() as u64 {
            partial.set_len(0)?;
            partial.write_all(&header)?;
        }
        tracing::info!(
            "downloading the {} tower ({} MB) from {}",
            tower.name(),
            (range.end - range.start).div_ceil(1_000_000),
            self.url(CHECKPOINT)
        );
        self.append(range, header.len() as u64, &partial)?;
        partial.sync_all()?;

        let found = Checkpoint::open(&partial_path, tower).and_then(Checkpoint::digest);
        if !found.is_ok_and(|found| digest.is_none_or(|digest| digest == found)) {
            fs::remove_file(&partial_path)?;
            bail!("the download does not match its checksum, and was discarded");
        }
        Ok(fs::rename(partial_path, target)?)
    }

    /// Returns the header of the file to write, and the checkpoint's bytes that follow it.
    fn locate(&self, tower: Tower) -> Result<(Vec<u8>, Range<u64>)> {
        let mut length = [0; 8];
        self.read_range(0..8)?.read_exact(&mut length)?;
        let (index, data_start) =
            read_index(self.read_range(0..u64::from_le_bytes(length).saturating_add(8))?)?;

        let names = index.offset_keys().into_iter().filter(|name| name.starts_with(&tower.prefix()));
        let mut tensors: Vec<_> = names
            .filter_map(|name| Some((index.info(&name)?.clone(), name)))
            .map(|(info, name)| (name, info))
            .collect();
        ensure!(!tensors.is_empty(), "the checkpoint has no {} tower", tower.name());
        let (start, end) = (tensors[0].1.data_offsets.0, tensors[tensors.len() - 1].1.data_offsets.1);
        for (_, info) in &mut tensors {
            info.data_offsets = (info.data_offsets.0 - start, info.data_offsets.1 - start);
        }
        let json =
            serde_json::to_vec(&Metadata::new(None, tensors).context("the tower is not in one piece")?)?;
        let header = [&(json.len() as u64).to_le_bytes(), json.as_slice()].concat();
        Ok((header, data_start + start as u64..data_start + end as u64))
    }

    fn append(&self, range: Range<u64>, header_bytes: u64, mut file: &File) -> Result<()> {
        let stored = |file: &File| io::Result::Ok(file.metadata()?.len() - header_bytes);
        let progress = Progress::bytes("downloading", range.end - range.start);
        let mut failures = 0;
        loop {
            let before = stored(file)?;
            progress.set(before);
            if range.start + before >= range.end {
                return Ok(());
            }
            let transfer = self.read_range(range.start + before..range.end).and_then(|body| {
                Ok(io::copy(&mut io::BufReader::with_capacity(1 << 20, progress.reading(body)), &mut file)?)
            });
            failures = if stored(file)? > before { 0 } else { failures + 1 };
            if failures == TRIES_WITHOUT_PROGRESS {
                transfer?;
                bail!("the server stopped sending");
            }
        }
    }

    fn read_range(&self, range: Range<u64>) -> Result<impl Read + use<>> {
        let response = self
            .agent
            .get(self.url(CHECKPOINT))
            .header("Range", format!("bytes={}-{}", range.start, range.end - 1))
            .call()?;
        let is_whole_file = response.status() == 200;
        let mut body = response.into_body().into_reader();
        if is_whole_file {
            // Plain file servers, used as mirrors, ignore ranges.
            io::copy(&mut body.by_ref().take(range.start), &mut io::sink())?;
        }
        Ok(body.take(range.end - range.start))
    }
}
