//! The paths that wait to be looked at, each once, in the order in which they fall due.

use std::{
    collections::{BTreeSet, HashMap},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};

use parking_lot::{Condvar, Mutex};

use crate::photo::FileStamp;

/// What is known about a waiting path.
#[derive(Clone, Copy, Debug, Default)]
pub struct Visit {
    /// The file as it was when the wait began.
    pub seen: Option<FileStamp>,
    pub failures: u32,
}

#[derive(Default)]
struct State {
    waiting: HashMap<PathBuf, (Instant, Visit)>,
    order: BTreeSet<(Instant, PathBuf)>,
    /// How many of the waiting have not failed before.
    fresh: usize,
    in_hand: usize,
    closed: bool,
}

impl State {
    fn remove(&mut self, path: &Path) -> Option<(Instant, Visit)> {
        let (path, (due, visit)) = self.waiting.remove_entry(path)?;
        self.order.remove(&(due, path));
        self.fresh -= usize::from(visit.failures == 0);
        Some((due, visit))
    }

    fn insert(&mut self, path: &Path, due: Instant, visit: Visit) {
        self.waiting.insert(path.to_owned(), (due, visit));
        self.order.insert((due, path.to_owned()));
        self.fresh += usize::from(visit.failures == 0);
    }
}

#[derive(Default)]
pub struct Backlog {
    state: Mutex<State>,
    changed: Condvar,
}

impl Backlog {
    /// The file has just changed, so it waits for at least `delay` from now.
    pub fn postpone(&self, path: &Path, delay: Duration, seen: Option<FileStamp>) {
        let mut state = self.state.lock();
        let settling_until = state.remove(path).filter(|(_, visit)| visit.failures == 0).map(|(due, _)| due);
        let due = Instant::now() + delay;
        state.insert(path, settling_until.map_or(due, |until| until.max(due)), Visit { seen, failures: 0 });
        self.changed.notify_one();
    }

    /// Leaves a path that is already waiting as it is.
    pub fn add(&self, path: &Path, delay: Duration, visit: Visit) {
        let mut state = self.state.lock();
        if !state.waiting.contains_key(path) {
            state.insert(path, Instant::now() + delay, visit);
            self.changed.notify_one();
        }
    }

    /// Waits for a path to fall due. The caller reports back with [`Self::done`].
    pub fn take(&self) -> Option<(PathBuf, Visit)> {
        let mut state = self.state.lock();
        while !state.closed {
            match state.order.first().cloned() {
                Some((due, path)) if due <= Instant::now() => {
                    let (_, visit) = state.remove(&path)?;
                    state.in_hand += 1;
                    // Another worker takes over the wait for the next path.
                    self.changed.notify_one();
                    return Some((path, visit));
                }
                Some((due, _)) => drop(self.changed.wait_until(&mut state, due)),
                None => self.changed.wait(&mut state),
            }
        }
        None
    }

    pub fn done(&self) {
        self.state.lock().in_hand -= 1;
    }

    pub fn len(&self) -> usize {
        let state = self.state.lock();
        state.fresh + state.in_hand
    }

    /// Files that have failed and wait for another try do not count.
    pub fn is_idle(&self) -> bool {
        self.len() == 0
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.changed.notify_all();
    }
}
