//! Starts the parts of the daemon, and stops them in order.

mod plugins;

use std::{fs::DirBuilder, os::unix::fs::DirBuilderExt, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio_util::sync::CancellationToken;

use self::plugins::PluginCommand;
use crate::{
    config,
    grpc::{self, Listener, Service},
    library::{Folders, Library},
    pipeline::Dater,
    store::{Confirmations, Database, Records},
    watch::Watcher,
};

/// How long open calls and plugins get to finish.
const DRAIN_TIME: Duration = Duration::from_secs(10);

pub fn run(dating: config::Dating, settings: config::Daemon) -> Result<()> {
    // What can be wrong with the set-up is found before the download.
    let state_folder = &settings.state_folder;
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(state_folder)
        .with_context(|| format!("cannot create {}", state_folder.display()))?;
    let database = Database::open(state_folder)?;
    let (records, confirmations) = (Records::open(&database)?, Confirmations::open(state_folder)?);
    let folders = Folders::new(settings.folders.clone(), &records)?;
    let listener = Listener::bind(&settings.listen, state_folder)?;
    let plugins = settings
        .plugins
        .iter()
        .map(|plugin| PluginCommand::new(*plugin, &settings, &listener.address))
        .collect::<Result<_>>()?;

    let dater = Dater::load(&dating, Some(&database))?;
    let library = Arc::new(Library::open(folders, dater, dating.options, records, confirmations)?);
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
    let served = runtime.block_on(serve(library, listener, plugins, &settings));
    runtime.shutdown_timeout(DRAIN_TIME);
    database.flush()?;
    served.inspect(|()| tracing::info!("stopped"))
}

async fn serve(
    library: Arc<Library>,
    listener: Listener,
    plugins: Vec<PluginCommand>,
    settings: &config::Daemon,
) -> Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let (stopping, stopped) = (CancellationToken::new(), CancellationToken::new());
    library.folders.roots().iter().for_each(|root| tracing::info!("watching {}", root.display()));
    tracing::info!("listening on {}", listener.address);

    let watcher = Watcher::start(&library, settings.settle);
    let service = Service::new(library, watcher.activity(), settings.state_folder.clone(), stopped.clone());
    let mut tasks = tokio::task::JoinSet::new();
    tasks.spawn(grpc::serve(listener, service, stopping.clone()));
    for plugin in plugins {
        tasks.spawn(plugin.supervise(stopping.clone()));
    }
    sd_notify::notify(&[NotifyState::Ready]).ok();

    let ended_early = tokio::select! {
        _ = terminate.recv() => None,
        _ = interrupt.recv() => None,
        ended = tasks.join_next() => ended,
    };
    tracing::info!("stopping: finishing the photos in hand");
    sd_notify::notify(&[NotifyState::Stopping]).ok();
    stopping.cancel();
    tokio::task::spawn_blocking(|| watcher.stop()).await?;
    // Only now, so that plugins still get the last results.
    stopped.cancel();
    if tokio::time::timeout(DRAIN_TIME, tasks.join_all()).await.is_err() {
        tracing::warn!("some clients did not finish in time");
    }
    ended_early.transpose()?.unwrap_or(Ok(()))
}
