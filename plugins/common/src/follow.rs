//! Feeds the daemon's stream of changes to a manager.

use std::{collections::BTreeMap, io::Write, path::PathBuf, time::Duration};

use anyhow::Result;
use photodated_proto::{
    Connection,
    report::printable,
    v1::{WatchChangesRequest, WatchChangesResponse},
};
use tonic::Code;

const RECONNECT_DELAY: Duration = Duration::from_secs(1);
const RETRY_INTERVAL: Duration = Duration::from_secs(30);

pub trait Manager {
    /// Brings one photo up to date. Says what it changed, a line for each thing.
    fn apply(&mut self, update: &WatchChangesResponse) -> Result<Vec<String>>;
}

pub enum Mode<'a> {
    /// Ends when it has caught up.
    Once,
    /// Outlasts restarts of the daemon, as long as this says so.
    Follow { keep_trying: &'a dyn Fn() -> bool },
}

#[derive(Debug, Default)]
pub struct Summary {
    pub changed: usize,
    pub unchanged: usize,
    pub failed: usize,
}

struct Sync<'a, M> {
    manager: &'a mut M,
    cursor: String,
    summary: Summary,
    /// Each with the error that was last shown.
    failures: BTreeMap<PathBuf, (WatchChangesResponse, String)>,
    is_connected: bool,
}

pub async fn sync(connection: &Connection, manager: &mut impl Manager, mode: Mode<'_>) -> Result<Summary> {
    let mut sync = Sync {
        manager,
        cursor: String::new(),
        summary: Summary::default(),
        failures: BTreeMap::new(),
        is_connected: true,
    };
    let Mode::Follow { keep_trying } = mode else {
        sync.stream(connection, true).await?;
        return Ok(Summary { failed: sync.failures.len(), ..sync.summary });
    };
    loop {
        let outcome = sync.stream(connection, false).await;
        let status = outcome.as_ref().err().and_then(|error| error.downcast_ref::<tonic::Status>());
        match status.map(tonic::Status::code) {
            Some(Code::OutOfRange) => sync.cursor.clear(),
            Some(Code::Unauthenticated | Code::Unimplemented) => return outcome.map(|()| sync.summary),
            _ => {}
        }
        if !keep_trying() {
            return Ok(sync.summary);
        }
        if let (Err(error), true) = (&outcome, std::mem::take(&mut sync.is_connected)) {
            eprintln!(
                "photodate: {}; waiting for it",
                status.map_or_else(
                    || error.to_string(),
                    |status| format!("lost photodated: {}", status.message())
                )
            );
        }
        tokio::time::sleep(RECONNECT_DELAY).await;
    }
}

impl<M: Manager> Sync<'_, M> {
    async fn stream(&mut self, connection: &Connection, stop_when_caught_up: bool) -> Result<()> {
        let request = WatchChangesRequest { cursor: self.cursor.clone(), stop_when_caught_up };
        let mut changes = connection.open().await?.watch_changes(request).await?.into_inner();
        self.is_connected = true;
        let mut retries =
            tokio::time::interval_at(tokio::time::Instant::now() + RETRY_INTERVAL, RETRY_INTERVAL);
        retries.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            tokio::select! {
                change = changes.message() => {
                    let Some(change) = change? else { return Ok(()) };
                    self.cursor.clone_from(&change.cursor);
                    self.apply(change);
                }
                _ = retries.tick(), if !stop_when_caught_up => {
                    let failed: Vec<_> = self.failures.values().map(|(change, _)| change.clone()).collect();
                    failed.into_iter().for_each(|change| self.apply(change));
                }
            }
        }
    }

    fn apply(&mut self, change: WatchChangesResponse) {
        let Some(path) = change.photo.as_ref().map(|photo| photo.file()) else { return };
        let shown = self.failures.remove(&path).map(|(_, message)| message);
        match self.manager.apply(&change) {
            Ok(done) if done.is_empty() => self.summary.unchanged += 1,
            Ok(done) => {
                // A closed output must not stop the tagging.
                writeln!(
                    std::io::stdout(),
                    "{}",
                    done.iter().map(|line| printable(line)).collect::<Vec<_>>().join("\n")
                )
                .ok();
                self.summary.changed += 1;
            }
            Err(error) => {
                let message = printable(&format!("{error:#}"));
                if shown.as_ref() != Some(&message) {
                    eprintln!("photodate: {message}");
                }
                self.failures.insert(path, (change, message));
            }
        }
    }
}
