//! How far a change is felt.

use std::ops::Bound;

use super::Archive;
use crate::dating::context::{
    Role,
    batch::{Batch, POOL_REACH},
    place::Place,
    schedule::Urgency,
};

impl Archive {
    /// Schedules each photo that a change can reach. The changes are in order, so a sweep passes
    /// each photo once.
    pub(super) fn spread_changes(&mut self) {
        let mut swept: [Option<Place>; 4] = Default::default();
        for (place, (urgency, touches_pool)) in std::mem::take(&mut self.changes) {
            let in_folder = |range| self.entries.range(range).map(|(other, _)| other);
            let first = in_folder(place.before())
                .rev()
                .take_while(|other| other.shares_folder(&place))
                .take(Batch::MARGIN)
                .last();
            let last = in_folder(place.after())
                .take_while(|other| other.shares_folder(&place))
                .take(Batch::MARGIN)
                .last();
            let mut reaches =
                vec![(urgency as usize, urgency, first.or(Some(&place)), last.or(Some(&place)))];
            if touches_pool {
                let (first, last) = (
                    self.pool.range(place.before()).nth_back(POOL_REACH),
                    self.pool.range(place.after()).nth(POOL_REACH),
                );
                reaches.push((3, Urgency::WhenQuiet, first, last.or(self.entries.keys().next_back())));
            }
            for (sweep, urgency, first, last) in reaches {
                let Some(last) = last.filter(|last| swept[sweep].as_ref() < Some(last)) else { continue };
                let start = first
                    .max(swept[sweep].as_ref())
                    .filter(|start| *start <= last)
                    .map_or(Bound::Unbounded, Bound::Included);
                let reached = self
                    .entries
                    .range((start, Bound::Included(last)))
                    .filter(|(_, entry)| entry.role == Role::Undated);
                reached.for_each(|(other, _)| self.schedule.add(other, urgency));
                swept[sweep] = Some(last.clone());
            }
        }
    }
}
