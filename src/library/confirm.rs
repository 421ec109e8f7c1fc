//! A person's word on a photo.

use std::path::Path;

use anyhow::Result;

use super::{Library, LibraryError};
use crate::{
    dating::{
        outcome::{Confirmation, Finding, Status},
        years::{FIRST_PHOTOGRAPH, Years},
    },
    photo::PhotoFile,
    pipeline::this_year,
    store::Record,
};

#[derive(Clone, Copy)]
pub enum Word {
    Knows(Years),
    /// They only agree with our estimate, so it teaches us nothing about other photos.
    Accepts(Years),
    TakesBack,
}

impl Library {
    pub fn confirm(&self, path: &Path, word: Word) -> Result<Record, LibraryError> {
        let (years, is_acceptance) = match word {
            Word::Knows(years) => (Some(years), false),
            Word::Accepts(years) => (Some(years), true),
            Word::TakesBack => (None, false),
        };
        let possible = Years { first: FIRST_PHOTOGRAPH, last: this_year() };
        if let Some(years) = years.filter(|years| years.overlap(possible) != Some(*years)) {
            return Err(LibraryError::Invalid(format!("{years} is not within {possible}")));
        }
        let record = self.examine_now(path)?;
        let _claim = self.busy_paths.claim(path.to_owned());
        let unreadable = |error| LibraryError::Invalid(format!("{}: {error}", path.display()));
        let mut photo = PhotoFile::open(path).map_err(unreadable)?;
        if let Some((stamp, fingerprint)) = record.hashed() {
            photo.reuse_fingerprint(stamp, fingerprint);
        }
        let fingerprint = photo.fingerprint().map_err(unreadable)?;
        if years.is_none() && self.confirmations.get(&fingerprint).is_none() {
            if record.answer.status != Status::Confirmed {
                return Ok(record);
            }
            let source = record.answer.evidence.first().unwrap_or(&record.answer.reason);
            let message = format!("the year of {} is that of {source}; remove it there", path.display());
            return Err(LibraryError::Invalid(message));
        }

        let confirmation = years.map(|years| Confirmation {
            years,
            is_acceptance,
            overrules: record.finding.capture_date.clone(),
        });
        self.confirmations.record(path, &fingerprint, photo.picture_bytes(), confirmation)?;
        self.commit(path, record.stamp, Finding { fingerprint: fingerprint.clone(), ..record.finding })?;
        self.republish(&fingerprint)?;
        self.put_in_context(path)?;
        self.record(path)
    }

    /// Answers again for every copy of a picture.
    pub(super) fn republish(&self, fingerprint: &str) -> Result<()> {
        self.records.paths_of_picture(fingerprint)?.iter().try_for_each(|path| self.amend(path, |_| {}))
    }
}
