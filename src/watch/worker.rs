//! Examines each path of the backlog once its file has stopped changing.

use std::{path::Path, time::Duration};

use super::backlog::{Backlog, Visit};
use crate::{
    library::{Library, Refreshed},
    photo::Stamp,
    pipeline::Priority,
};

const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

pub fn run(library: &Library, backlog: &Backlog, settle: Duration) {
    while let Some((path, visit)) = backlog.take() {
        if let Some((delay, visit)) = attend(library, &path, visit, settle) {
            backlog.add(&path, delay, visit);
        }
        backlog.done();
    }
}

/// Returns when to come back, if at all.
fn attend(library: &Library, path: &Path, visit: Visit, settle: Duration) -> Option<(Duration, Visit)> {
    // A share's clock may run ahead, so a file that did not change during the wait is settled too.
    if let Ok(stamp) = Stamp::of(path)
        && visit.seen != Some(stamp.photo)
        && (visit.seen.is_some() || stamp.age(jiff::Timestamp::now()) < settle)
    {
        return Some((settle, Visit { seen: Some(stamp.photo), failures: 0 }));
    }
    match library.refresh(path, Priority::Backlog) {
        Ok(Refreshed::Done) => return None,
        Err(error) if visit.failures == 0 => tracing::error!("{}: {error:#}", path.display()),
        Ok(Refreshed::TryAgain) | Err(_) => {}
    }
    let delay = FIRST_RETRY.saturating_mul(2u32.saturating_pow(visit.failures)).min(LONGEST_RETRY);
    Some((delay, Visit { failures: visit.failures + 1, ..visit }))
}
