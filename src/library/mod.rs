//! The watched archive: everything that the watcher and the API can do with it.

mod folders;
mod query;

use std::{
    io,
    path::{Path, PathBuf},
};

use anyhow::Result;
use photodated_proto::report::printable;
use sha2::{Digest, Sha256};
use tokio::sync::watch;

pub use self::{folders::Folders, query::Filter};
use crate::{
    config::FolderOptions,
    dating::{
        head::Embeddings,
        outcome::{Answer, Confirmation, Finding, Status},
        years::{FIRST_PHOTOGRAPH, Years},
    },
    photo::{PhotoFile, Stamp},
    pipeline::{Claims, Dater, Priority, Request, this_year},
    store::{Confirmations, Record, Records},
};

#[derive(Debug, thiserror::Error)]
pub enum LibraryError {
    #[error("{0}")]
    Invalid(String),
    #[error("{0} is outside the watched folders")]
    Outside(PathBuf),
    #[error("{0} is not a known photo")]
    Unknown(PathBuf),
    #[error("{0:#}")]
    Internal(#[from] anyhow::Error),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Refreshed {
    Done,
    TryAgain,
}

pub struct Library {
    pub folders: Folders,
    pub dater: Dater,
    pub options: FolderOptions,
    pub records: Records,
    confirmations: Confirmations,
    /// A digest of what shapes every finding, besides a folder's options.
    general_settings: Sha256,
    busy_paths: Claims<PathBuf>,
    changed: watch::Sender<()>,
}

impl Library {
    pub fn open(
        folders: Folders,
        dater: Dater,
        options: FolderOptions,
        records: Records,
        confirmations: Confirmations,
    ) -> Result<Self> {
        let general = format!("{} {} {:?}", env!("CARGO_PKG_VERSION"), dater.model.id, dater.scanners);
        let (general_settings, changed) = (Sha256::new_with_prefix(general), watch::Sender::new(()));
        let library = Self {
            folders,
            dater,
            options,
            records,
            confirmations,
            general_settings,
            busy_paths: Claims::default(),
            changed,
        };
        // A crash may have come between the journal and the store.
        for fingerprint in library.confirmations.fingerprints() {
            library.republish(&fingerprint)?;
        }
        Ok(library)
    }

    /// Wakes when there is something new in [`Records::changes_after`].
    pub fn subscribe(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    fn settings(&self, path: &Path) -> String {
        hex::encode(
            &self.general_settings.clone().chain_update(format!("{:?}", self.options.of(path))).finalize()
                [..8],
        )
    }

    pub fn is_current(&self, path: &Path, record: &Record, stamp: &Stamp) -> bool {
        record.stamp.as_ref() == Some(stamp) && record.settings == self.settings(path)
    }

    /// Lists a new file as pending.
    pub fn announce(&self, path: &Path) -> Result<()> {
        self.update(path, |old| Some(old.cloned().unwrap_or_default()))
    }

    pub fn forget(&self, path: &Path) -> Result<()> {
        self.update(path, |_| None)
    }

    /// Brings a path's record in line with the disk.
    pub fn refresh(&self, path: &Path, priority: Priority) -> Result<Refreshed> {
        let _claim = self.busy_paths.claim(path.to_owned());
        let known = self.records.get(path)?;
        let stamp = match Stamp::of(path) {
            Ok(stamp) => stamp,
            Err(_) if self.folders.is_offline(path, &self.records) => return Ok(Refreshed::Done),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return self.forget(path).map(|()| Refreshed::Done);
            }
            Err(error) => {
                let finding = Finding {
                    answer: Answer::failed(format!("cannot read the file: {error}")),
                    ..Finding::default()
                };
                return self.commit(path, None, finding).map(|()| Refreshed::TryAgain);
            }
        };
        if known.as_ref().is_some_and(|known| self.is_current(path, known, &stamp)) {
            return Ok(Refreshed::Done);
        }

        let hashed = known.as_ref().filter(|known| !known.finding.fingerprint.is_empty());
        let request = Request {
            hashed_before: hashed
                .and_then(|known| Some((known.stamp.as_ref()?.photo, known.finding.fingerprint.as_str()))),
            hash_if_dated: &|picture_bytes| self.confirmations.may_cover(picture_bytes),
            ..Request::new(self.options.of(path), priority)
        };
        let examined = self.dater.examine(path, request);
        if !Stamp::of(path).is_ok_and(|now| now.photo == stamp.photo) {
            // The finding is about a file that is no longer there.
            return Ok(Refreshed::TryAgain);
        }
        self.commit(path, Some(stamp).filter(|_| !examined.try_again), examined.finding)?;
        Ok(if examined.try_again { Refreshed::TryAgain } else { Refreshed::Done })
    }

    /// Dates a file for a caller who is waiting.
    pub fn examine_now(&self, path: &Path) -> Result<Record, LibraryError> {
        self.refresh(path, Priority::Urgent)?;
        self.record(path)
    }

    pub fn record(&self, path: &Path) -> Result<Record, LibraryError> {
        self.records.get(path)?.ok_or_else(|| LibraryError::Unknown(path.to_owned()))
    }

    /// The views that a finding rests on.
    pub fn embeddings(&self, finding: &Finding) -> Result<Option<Embeddings>> {
        let Some(sighting) = &finding.sighting else { return Ok(None) };
        let mut embeddings = self.dater.embedder.cached(&sighting.picture_key)?;
        embeddings.iter_mut().for_each(|embeddings| embeddings.views.truncate(sighting.views as usize));
        Ok(embeddings)
    }

    /// Without `years`, takes a confirmation back.
    pub fn confirm(&self, path: &Path, years: Option<Years>) -> Result<Record, LibraryError> {
        let possible = Years { first: FIRST_PHOTOGRAPH, last: this_year() };
        if let Some(years) = years.filter(|years| years.overlap(possible) != Some(*years)) {
            return Err(LibraryError::Invalid(format!("{years} is not within {possible}")));
        }
        let record = self.examine_now(path)?;
        let _claim = self.busy_paths.claim(path.to_owned());
        let unreadable = |error| LibraryError::Invalid(format!("{}: {error}", path.display()));
        let mut photo = PhotoFile::open(path).map_err(unreadable)?;
        if let Some(stamp) = record.stamp.as_ref().filter(|_| !record.finding.fingerprint.is_empty()) {
            photo.reuse_fingerprint(stamp.photo, &record.finding.fingerprint);
        }
        let fingerprint = photo.fingerprint().map_err(unreadable)?;
        if years.is_none() && self.confirmations.get(&fingerprint).is_none() {
            if record.answer.status != Status::Confirmed {
                return Ok(record);
            }
            let message = format!(
                "the year of {} comes from {}; remove it there",
                path.display(),
                record.answer.reason
            );
            return Err(LibraryError::Invalid(message));
        }

        let confirmation =
            years.map(|years| Confirmation { years, overrules: record.finding.capture_date.clone() });
        self.confirmations.record(path, &fingerprint, photo.picture_bytes(), confirmation)?;
        self.commit(path, record.stamp, Finding { fingerprint: fingerprint.clone(), ..record.finding })?;
        self.republish(&fingerprint)?;
        self.record(path)
    }

    pub fn answer(&self, finding: &Finding) -> Answer {
        let confirmation = self.confirmations.get(&finding.fingerprint);
        confirmation
            .and_then(|confirmation| finding.confirmed_answer(&confirmation))
            .unwrap_or_else(|| finding.answer.clone())
    }

    fn commit(&self, path: &Path, stamp: Option<Stamp>, finding: Finding) -> Result<()> {
        self.update(path, |_| {
            Some(Record { stamp, settings: self.settings(path), answer: self.answer(&finding), finding })
        })
    }

    /// Answers again for every copy of a picture.
    fn republish(&self, fingerprint: &str) -> Result<()> {
        for path in self.records.paths_of_picture(fingerprint)? {
            self.update(&path, |old| {
                old.map(|old| Record { answer: self.answer(&old.finding), ..old.clone() })
            })?;
        }
        Ok(())
    }

    fn update(&self, path: &Path, change: impl FnOnce(Option<&Record>) -> Option<Record>) -> Result<()> {
        let mut news = None;
        let clients_must_know = self.records.update(path, |old| {
            let new = change(old);
            let answer = |record: Option<&Record>| {
                record.map(|record| {
                    (record.answer.status, record.answer.estimate, record.answer.reason.clone())
                })
            };
            if answer(old) != answer(new.as_ref()) {
                news = Some(new.as_ref().map(|new| new.answer.clone()));
            }
            new
        })?;
        if let Some(answer) = news {
            log(path, answer.as_ref());
        }
        if clients_must_know {
            self.changed.send_replace(());
        }
        Ok(())
    }
}

fn log(path: &Path, answer: Option<&Answer>) {
    let path = printable(&path.to_string_lossy());
    let Some(answer) = answer else { return tracing::info!("removed {path}") };
    let reason = printable(&answer.reason);
    match (answer.status, answer.estimate) {
        (Status::Estimated, Some(found)) => {
            tracing::info!(
                "estimated {path}: {} ({}-{}), confidence {:.2}",
                found.year,
                found.earliest,
                found.latest,
                found.confidence
            );
        }
        (Status::Confirmed, Some(found)) => {
            tracing::info!("confirmed {path}: {}", Years { first: found.earliest, last: found.latest })
        }
        (Status::Dated, _) => tracing::info!("skipped {path}: dated by {reason}"),
        (Status::Failed, _) => tracing::warn!("failed {path}: {reason}"),
        _ => {}
    }
}
