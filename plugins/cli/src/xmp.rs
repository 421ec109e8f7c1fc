//! `photodate xmp`

use std::{io, process::ExitCode};

use anyhow::Result;
use photodate_common::{Mode, SetDate, Summary, sync};
use photodate_xmp::Sidecars;
use photodated_proto::Connection;

#[derive(clap::Args)]
pub struct Arguments {
    /// Keep running, and write each new result as it comes
    #[arg(long)]
    follow: bool,
    /// Say what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Remove what was written before, and nothing else
    #[arg(long, conflicts_with_all = ["follow", "set_date"])]
    undo: bool,
    /// When to set the capture date, which managers show as a fact
    #[arg(long, value_enum, default_value_t)]
    set_date: SetDate,
    /// Started by the daemon: end with it, once standard input has closed
    #[arg(long, hide = true)]
    supervised: bool,
}

pub async fn run(connection: &Connection, arguments: &Arguments) -> Result<ExitCode> {
    let lifeline =
        arguments.supervised.then(|| std::thread::spawn(|| io::copy(&mut io::stdin(), &mut io::sink())));
    let keep_trying = || lifeline.as_ref().is_none_or(|reader| !reader.is_finished());
    let mode = if arguments.follow { Mode::Follow { keep_trying: &keep_trying } } else { Mode::Once };
    let mut sidecars =
        Sidecars { set_date: arguments.set_date, dry_run: arguments.dry_run, undo: arguments.undo };
    let Summary { changed, unchanged, failed } = sync(connection, &mut sidecars, mode).await?;
    if !arguments.follow {
        eprintln!(
            "{changed} {}, {unchanged} unchanged, {failed} failed",
            if arguments.dry_run { "to change" } else { "changed" }
        );
    }
    Ok(ExitCode::from(u8::from(failed > 0)))
}
