//! The log line for a changed answer.

use std::path::Path;

use photodated_proto::report::printable;

use crate::dating::{
    outcome::{Answer, Status},
    years::Years,
};

pub struct News {
    line: String,
    is_failure: bool,
}

pub fn news(path: &Path, old: Option<&Answer>, new: Option<&Answer>) -> Option<News> {
    let path = path.display();
    let Some(new) = new else {
        return old.map(|_| News { line: format!("removed {path}"), is_failure: false });
    };
    let old = old.filter(|old| old.status == new.status);
    let line = match (new.status, new.estimate) {
        _ if old.is_some_and(|old| old.estimate == new.estimate && old.reason == new.reason) => return None,
        (Status::Estimated, Some(found)) => {
            let before = old.and_then(|old| old.estimate);
            // Context that leaves the year where it was is not worth a line.
            if before.is_some_and(|before| before.year == found.year) {
                return None;
            }
            let verb = if before.is_some() { "revised" } else { "estimated" };
            format!(
                "{verb} {path}: {} ({}-{}), confidence {:.2}",
                found.year, found.earliest, found.latest, found.confidence
            )
        }
        (Status::Confirmed, Some(found)) => {
            format!("confirmed {path}: {}", Years { first: found.earliest, last: found.latest })
        }
        (Status::Dated, _) => format!("skipped {path}: dated by {}", new.reason),
        (Status::Abstained, _) => format!("abstained on {path}: {}", new.reason),
        (Status::Failed, _) => format!("failed {path}: {}", new.reason),
        _ => return None,
    };
    Some(News { line, is_failure: new.status == Status::Failed })
}

impl News {
    pub fn log(&self) {
        let line = printable(&self.line);
        if self.is_failure { tracing::warn!("{line}") } else { tracing::info!("{line}") }
    }
}
