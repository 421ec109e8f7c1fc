//! How far a change is felt.

use super::{Archive, Change};
use crate::dating::context::{
    Role,
    batch::{Batch, POOL_REACH},
    place::Place,
    schedule::Urgency,
};

/// The first and the last place, inclusive.
type Reach = (Place, Place);

impl Archive {
    /// Schedules each photo that a change can reach. The changes are in order, so each kind of
    /// sweep goes on from where it stopped, and passes a photo once.
    pub(super) fn spread_changes(&mut self) {
        let mut albums_swept: [Option<Place>; Urgency::COUNT] = Default::default();
        let mut pool_swept = None;
        for (place, Change { urgency, touches_pool }) in std::mem::take(&mut self.changes) {
            self.sweep(self.reach_in_folder(&place), urgency, &mut albums_swept[urgency as usize]);
            if touches_pool && let Some(reach) = self.reach_of_anchor(&place) {
                self.sweep(reach, Urgency::WhenQuiet, &mut pool_swept);
            }
        }
    }

    fn reach_in_folder(&self, place: &Place) -> Reach {
        let farthest = |others: &mut dyn Iterator<Item = &Place>| {
            others
                .take_while(|other| other.shares_folder(place))
                .take(Batch::MARGIN)
                .last()
                .unwrap_or(place)
                .clone()
        };
        let places = |range| self.entries.range(range).map(|(other, _)| other);
        (farthest(&mut places(place.before()).rev()), farthest(&mut places(place.after())))
    }

    fn reach_of_anchor(&self, place: &Place) -> Option<Reach> {
        let first = self.pool.range(place.before()).nth_back(POOL_REACH).or(self.entries.keys().next())?;
        let last = self.pool.range(place.after()).nth(POOL_REACH).or(self.entries.keys().next_back())?;
        Some((first.clone(), last.clone()))
    }

    fn sweep(&mut self, (first, last): Reach, urgency: Urgency, swept: &mut Option<Place>) {
        let first = swept.clone().filter(|swept| *swept > first).unwrap_or(first);
        if first > last {
            return;
        }
        for (place, _) in self.entries.range(&first..=&last).filter(|(_, entry)| entry.role == Role::Undated)
        {
            self.schedule.add(place, urgency);
        }
        *swept = Some(last);
    }
}
