//! Which photos must be computed again, and how soon. Waiting lets many changes share one pass.

use std::{
    collections::{BTreeSet, HashMap},
    path::PathBuf,
};

use super::{Role, place::Place};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Urgency {
    /// A person has just spoken.
    Now,
    /// Once its folder has been read to the end.
    WithFolder,
    /// Once the archive is quiet.
    WhenQuiet,
}

impl Urgency {
    pub const COUNT: usize = 3;

    pub fn of_change(old: Role, new: Role) -> Self {
        if old != new && old != Role::Pending && (old.is_confirmed() || new.is_confirmed()) {
            Self::Now
        } else if old == new && new.years().is_some() {
            // The model has seen an anchor, and more are likely to follow.
            Self::WhenQuiet
        } else {
            Self::WithFolder
        }
    }
}

#[derive(Default)]
pub struct Schedule {
    by_urgency: [BTreeSet<Place>; Urgency::COUNT],
    /// How many files of each folder wait to be examined.
    pending: HashMap<PathBuf, usize>,
}

impl Schedule {
    pub fn add(&mut self, place: &Place, urgency: Urgency) {
        self.by_urgency[urgency as usize].insert(place.clone());
    }

    pub fn remove(&mut self, place: &Place) -> bool {
        self.by_urgency.iter_mut().fold(false, |found, places| places.remove(place) | found)
    }

    pub fn contains(&self, place: &Place) -> bool {
        self.by_urgency.iter().any(|places| places.contains(place))
    }

    pub fn count_pending(&mut self, place: &Place, change: isize) {
        let count = self.pending.entry(place.folder().into()).or_default();
        *count = count.saturating_add_signed(change);
        if *count == 0 {
            self.pending.remove(place.folder());
        }
    }

    pub fn next(&self, is_quiet: bool) -> Option<&Place> {
        let [now, with_folder, when_quiet] = &self.by_urgency;
        let mut firsts_of_folders = std::iter::successors(with_folder.first(), |place| {
            with_folder.range(place.end_of_folder().after()).next()
        });
        now.first()
            .or_else(|| {
                firsts_of_folders.find(|place| is_quiet || !self.pending.contains_key(place.folder()))
            })
            .or(when_quiet.first().filter(|_| is_quiet))
    }
}
