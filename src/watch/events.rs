//! File system events, gathered into a set of touched paths.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
    time::Instant,
};

use notify::{
    Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher, event::ModifyKind,
};
use parking_lot::{Condvar, Mutex};

/// Past this many, searching everything is as quick, and takes no memory.
const MAX_TOUCHED_PATHS: usize = 100_000;

#[derive(Default)]
pub struct Batch {
    /// True for a path that appeared or vanished, which may be a whole tree.
    pub touched: BTreeMap<PathBuf, bool>,
    /// Events were lost.
    pub search_all: bool,
}

#[derive(Default)]
struct State {
    batch: Batch,
    is_busy: bool,
    closed: bool,
}

pub struct Inbox {
    state: Mutex<State>,
    filled: Condvar,
}

impl Inbox {
    /// It starts busy, since the first search is still to come.
    pub fn new() -> Self {
        Self { state: Mutex::new(State { is_busy: true, ..State::default() }), filled: Condvar::new() }
    }

    fn receive(&self, event: notify::Result<Event>) {
        let batch = &mut self.state.lock().batch;
        match event {
            Ok(event) if !event.need_rescan() && batch.touched.len() < MAX_TOUCHED_PATHS => {
                let came_or_went = matches!(
                    event.kind,
                    EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
                );
                event
                    .paths
                    .into_iter()
                    .for_each(|path| *batch.touched.entry(path).or_default() |= came_or_went);
            }
            _ => batch.search_all = true,
        }
        self.filled.notify_one();
    }

    /// Waits for events, at most until `deadline`. `None` once it is closed.
    pub fn take(&self, deadline: Instant) -> Option<Batch> {
        let mut state = self.state.lock();
        state.is_busy = false;
        self.filled.wait_while_until(&mut state, |state| state.is_empty() && !state.closed, deadline);
        state.is_busy = true;
        (!state.closed).then(|| std::mem::take(&mut state.batch))
    }

    pub fn is_idle(&self) -> bool {
        let state = self.state.lock();
        !state.is_busy && state.is_empty()
    }

    pub fn is_closed(&self) -> bool {
        self.state.lock().closed
    }

    pub fn close(&self) {
        self.state.lock().closed = true;
        self.filled.notify_one();
    }
}

impl State {
    fn is_empty(&self) -> bool {
        self.batch.touched.is_empty() && !self.batch.search_all
    }
}

/// Watches folders one by one, so that those left out use up none of the system's watches.
pub struct Events {
    watcher: Option<RecommendedWatcher>,
    /// Set when events cannot be relied on.
    pub needs_polling: bool,
}

impl Events {
    pub fn new(inbox: Arc<Inbox>) -> Self {
        let config =
            notify::Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let mut events = Self { watcher: None, needs_polling: false };
        match RecommendedWatcher::new(move |event| inbox.receive(event), config) {
            Ok(watcher) => events.watcher = Some(watcher),
            Err(error) => events.start_polling(&format!("cannot receive file events ({error})")),
        }
        events
    }

    pub fn watch(&mut self, folder: &Path) {
        if is_remote(folder) {
            self.start_polling(&format!("{} is on a network or FUSE file system", folder.display()));
        }
        // Other failures mean that the folder is gone or unreadable, which the search reports.
        if let Some(Err(error)) =
            self.watcher.as_mut().map(|watcher| watcher.watch(folder, RecursiveMode::NonRecursive))
            && matches!(error.kind, notify::ErrorKind::MaxFilesWatch)
        {
            self.start_polling("the limit fs.inotify.max_user_watches is reached");
        }
    }

    fn start_polling(&mut self, cause: &str) {
        if !std::mem::replace(&mut self.needs_polling, true) {
            tracing::warn!("{cause}, so the folders are polled as well");
        }
    }
}

/// Changes that another machine makes raise no events.
fn is_remote(folder: &Path) -> bool {
    // NFS, SMB, CIFS, SMB2, FUSE, 9P and Ceph, from statfs(2).
    const REMOTE: [u32; 7] =
        [0x6969, 0x517b, 0xff53_4d42, 0xfe53_4d42, 0x6573_5546, 0x0102_1997, 0x00c3_6400];
    rustix::fs::statfs(folder).is_ok_and(|system| REMOTE.contains(&(system.f_type as u32)))
}
