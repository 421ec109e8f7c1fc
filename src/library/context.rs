//! Keeps the pure [`Archive`] in step with the records, and writes its results back.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering::SeqCst},
    },
    time::Duration,
};

use anyhow::Result;
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::Library;
use crate::{
    dating::{
        context::{Archive, Entry, Look, Looks, Question, Role, Update},
        outcome::{Glimpse, Sighting},
    },
    store::Record,
};

/// The next batch needs most of the last one's looks again.
const LOOKS_KEPT: usize = 2000;

#[derive(Default)]
pub struct State {
    /// Changed records that the archive has not heard of, and whether each lacks its context.
    notes: Mutex<HashMap<PathBuf, (Option<Entry>, bool)>>,
    working: Mutex<Working>,
    has_begun: AtomicBool,
    bell: Bell,
}

#[derive(Default)]
struct Working {
    archive: Archive,
    looks: HashMap<Entry, Arc<Look>>,
}

/// Rings whenever context may have something new to do.
#[derive(Default)]
pub struct Bell {
    rings: Mutex<u64>,
    rung: Condvar,
}

impl Bell {
    pub fn ring(&self) {
        *self.rings.lock() += 1;
        self.rung.notify_all();
    }

    /// Returns at once if it has rung since the last wait with this `heard`.
    pub fn wait(&self, heard: &mut u64, at_most: Duration) {
        let mut rings = self.rings.lock();
        self.rung.wait_while_for(&mut rings, |rings| rings == heard, at_most);
        *heard = *rings;
    }
}

impl Library {
    pub fn context_bell(&self) -> &Bell {
        &self.context.bell
    }

    /// Called while the record is being written, so that notes come in the records' order.
    pub(super) fn note_for_context(&self, path: &Path, record: Option<&Record>) {
        let entry = record.and_then(|record| {
            let confirmation = self.confirmations.holding_for(&record.finding);
            let entry = record.finding.entry(
                confirmation.as_ref(),
                &record.glimpse,
                self.options.of(path),
                self.folders.depth(path),
            )?;
            // Under other settings, it is about to be examined again.
            Some(if record.settings == self.settings(path) {
                entry
            } else {
                Entry { role: Role::Pending, ..entry }
            })
        });
        let lacks_context = entry.as_ref().is_some_and(|entry| entry.role == Role::Undated)
            && record.is_some_and(|record| record.refined.is_none());
        self.context.notes.lock().insert(path.to_owned(), (entry, lacks_context));
        self.context.bell.ring();
    }

    /// Tells the archive of every stored record, unless that has been done.
    fn begin_context(&self) -> Result<()> {
        if !self.context.has_begun.load(SeqCst) {
            for path in self.records.paths_below(Path::new("/")) {
                let path = path?;
                let mut glimpse_failed = false;
                self.records.read_in_order(&path, |record| {
                    glimpse_failed = record.is_some_and(|record| record.glimpse == Glimpse::Failed);
                    self.note_for_context(&path, record);
                })?;
                if glimpse_failed {
                    // Its share may have been offline.
                    self.amend(&path, |record| record.glimpse = Glimpse::None)?;
                }
            }
            self.context.has_begun.store(true, SeqCst);
        }
        Ok(())
    }

    fn working(&self) -> Result<MutexGuard<'_, Working>> {
        let mut working = self.context.working.lock();
        self.begin_context()?;
        let notes = std::mem::take(&mut *self.context.notes.lock());
        for (path, (entry, lacks_context)) in notes {
            working.archive.set(&path, entry);
            if lacks_context {
                working.archive.repeat(&path);
            }
        }
        Ok(working)
    }

    /// Computes one batch, if one is due.
    pub fn advance_context(&self, is_quiet: bool) -> Result<bool> {
        self.compute(|archive, looks| archive.step(&self.dater.model.fitted.context, is_quiet, looks))
    }

    pub(super) fn put_in_context(&self, path: &Path) -> Result<()> {
        self.compute(|archive, looks| Some(archive.step_to(path, &self.dater.model.fitted.context, looks)))
            .map(drop)
    }

    fn compute(&self, step: impl FnOnce(&mut Archive, Looks) -> Option<Vec<Update>>) -> Result<bool> {
        let mut working = self.working()?;
        let Working { archive, looks } = &mut *working;
        if looks.len() > LOOKS_KEPT {
            looks.clear();
        }
        let mut failure = Ok(());
        let updates = step(archive, &mut |path, entry| {
            if !looks.contains_key(entry) {
                looks.insert(
                    entry.clone(),
                    self.look(path, entry).map_err(|error| failure = Err(error)).ok()??,
                );
            }
            looks.get(entry).cloned()
        });
        failure?;
        let had_work = updates.is_some();
        if had_work {
            // Anchors may be wanted now.
            self.context.bell.ring();
        }
        updates.into_iter().flatten().try_for_each(|update| self.publish(update))?;
        // A caller who waits for the lock goes before the next batch.
        MutexGuard::unlock_fair(working);
        Ok(had_work)
    }

    /// `None` if the file has changed meanwhile, which a note is about to tell.
    fn look(&self, path: &Path, entry: &Entry) -> Result<Option<Arc<Look>>> {
        let Some(record) = self.records.get(path)? else { return Ok(None) };
        let sighting = record.finding.sighting.as_ref().or(record.glimpse.sighting());
        let embeddings =
            self.embeddings(sighting.filter(|sighting| Some(sighting.picture()) == entry.picture))?;
        Ok(embeddings.map(|embeddings| self.dater.model.fitted.look(&embeddings, entry)))
    }

    fn publish(&self, update: Update) -> Result<()> {
        let is_about =
            |record: &Record| record.finding.sighting.as_ref().map(Sighting::picture) == update.picture;
        if self
            .records
            .get(&update.path)?
            .is_none_or(|record| !is_about(&record) || record.refined == update.refined)
        {
            return Ok(());
        }
        self.records.set_distribution(&update.path, update.distribution.as_ref())?;
        self.amend(&update.path, |record| {
            if is_about(record) {
                record.refined = update.refined.clone();
            }
        })
    }

    /// Dated files that could help, and that the model has not seen.
    pub fn wanted_anchors(&self, limit: usize) -> Result<Vec<PathBuf>> {
        Ok(self.working()?.archive.wanted().take(limit).collect())
    }

    pub fn glimpse(&self, path: &Path) -> Result<()> {
        let before = self.records.get(path)?.and_then(|record| record.photo_stamp());
        let (glimpse, _) = self.dater.glimpse(path);
        self.amend(path, |record| {
            if record.photo_stamp() == before {
                record.glimpse = glimpse;
            }
        })
    }

    /// Whether no context is left to add. False while a batch is being computed.
    pub fn is_context_final(&self) -> bool {
        let Some(mut working) = self.context.working.try_lock() else { return false };
        let is_informed = self.context.has_begun.load(SeqCst) && self.context.notes.lock().is_empty();
        is_informed && !working.archive.has_work(true) && working.archive.wanted().next().is_none()
    }

    pub fn questions(&self, folder: &Path, limit: usize) -> Vec<Question> {
        self.context.working.lock().archive.questions(folder, limit)
    }
}
