//! Listing photos.

use std::{
    ops::RangeInclusive,
    path::{Path, PathBuf},
};

use anyhow::Result;

use super::Library;
use crate::{
    dating::{
        outcome::{Answer, Status},
        years::Years,
    },
    store::Record,
};

pub struct Filter {
    pub folder: PathBuf,
    pub statuses: Option<Vec<Status>>,
    pub years: Option<Years>,
    pub confidence: Option<RangeInclusive<f64>>,
}

impl Filter {
    fn passes(&self, answer: &Answer) -> bool {
        self.statuses.as_ref().is_none_or(|statuses| statuses.contains(&answer.status))
            && self
                .years
                .is_none_or(|years| answer.estimate.is_some_and(|estimate| years.contains(estimate.year)))
            && self.confidence.as_ref().is_none_or(|range| {
                answer.estimate.is_some_and(|estimate| range.contains(&estimate.confidence))
            })
    }
}

impl Library {
    /// Up to `limit` photos that come after the path `after`.
    pub fn list(
        &self,
        filter: &Filter,
        after: Option<&Path>,
        limit: usize,
    ) -> Result<Vec<(PathBuf, Record)>> {
        let entries = self.records.below(&filter.folder, after);
        entries
            .filter(|entry| !entry.as_ref().is_ok_and(|(_, record)| !filter.passes(&record.answer)))
            .take(limit)
            .collect()
    }
}
