//! Opens sled and checks its schema version.

use std::{fs::File, path::Path};

use anyhow::{Context, Result, bail};

use super::EmbeddingCache;

const SCHEMA_VERSION: u32 = 1;

/// sled's default is 1 GiB.
const CACHE_BYTES: u64 = 32 << 20;

pub struct Database {
    pub(super) sled: sled::Db,
    _lock: File,
}

impl Database {
    /// `folder` must exist. sled gets a subfolder of it.
    pub fn open(folder: &Path) -> Result<Self> {
        let lock = File::create(folder.join("lock"))
            .with_context(|| format!("cannot write to {}", folder.display()))?;
        if let Err(std::fs::TryLockError::WouldBlock) = lock.try_lock() {
            bail!("{} is in use by another photodated", folder.display());
        }
        let path = folder.join("cache");
        let sled = sled::Config::new().path(&path).cache_capacity(CACHE_BYTES).open().with_context(|| {
            format!(
                "cannot open {}; if it is damaged, delete it: all that it holds is computed again",
                path.display()
            )
        })?;
        let database = Self { sled, _lock: lock };
        let version = database.setting("schema_version", || SCHEMA_VERSION.to_string())?;
        if version != SCHEMA_VERSION.to_string() {
            bail!(
                "{} has schema version {version}, and this photodated reads {SCHEMA_VERSION}; upgrade photodated",
                path.display()
            );
        }
        Ok(database)
    }

    /// A value that is set once, when the store is new.
    pub(super) fn setting(&self, name: &str, initial: impl FnOnce() -> String) -> Result<String> {
        if let Some(value) = self.sled.get(name)? {
            return Ok(String::from_utf8_lossy(&value).into_owned());
        }
        let value = initial();
        self.sled.insert(name, value.as_bytes())?;
        self.flush()?;
        Ok(value)
    }

    pub fn embeddings(&self, backbone_digest: &str) -> Result<EmbeddingCache> {
        EmbeddingCache::open(&self.sled, backbone_digest)
    }

    pub fn flush(&self) -> Result<()> {
        self.sled.flush().context("cannot write the store")?;
        Ok(())
    }
}
