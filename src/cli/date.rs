//! `photodated date`

use std::{
    collections::HashSet,
    io::{self, Write},
    path::{Path, PathBuf},
};

use anyhow::Result;
use photodated_proto::report;

use super::Ending;
use crate::{
    config::{self, Config, DatingFlags},
    dating::outcome::{Answer, Finding, Status},
    grpc::convert,
    photo::names,
    pipeline::{Dater, Priority, Request, for_each_in_order},
    progress::{self, Progress},
};

#[derive(clap::Args)]
pub struct Arguments {
    /// Photos, and folders to search for them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Print one JSON object a line instead of a table
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    dating: DatingFlags,
}

struct Printer {
    json: bool,
    failures: usize,
}

impl Printer {
    fn print(&mut self, path: &Path, finding: Finding, answer: Answer) -> io::Result<()> {
        self.failures += usize::from(answer.status == Status::Failed);
        let photo = convert::photo(path, finding, answer);
        let line = if self.json { report::json_line(&photo) } else { report::table_row(&photo) };
        progress::above_bars(|| writeln!(io::stdout(), "{line}"))
    }
}

pub fn run(arguments: &Arguments) -> Result<Ending> {
    let settings = Config::load(&arguments.dating.engine)?.dating(&arguments.dating)?;
    super::start_threads(&settings.engine)?;
    let dater = Dater::load(&settings, None)?;
    let mut printer = Printer { json: arguments.json, failures: 0 };
    if !arguments.json {
        writeln!(io::stdout(), "{}", report::TABLE_HEADER)?;
    }
    let photos = find_photos(&arguments.paths, &mut printer)?;
    if photos.is_empty() {
        tracing::warn!("found no photos");
    }

    let progress = Progress::items("dating", photos.len());
    let examine = |path: &PathBuf| {
        let options = settings.options.of(&config::resolve(path).unwrap_or_default());
        dater.examine(path, Request::new(options, Priority::Backlog)).finding
    };
    for_each_in_order(&photos, dater.embedder.callers(), examine, |path, finding| {
        progress.advance(1);
        let answer = finding.answer.clone();
        printer.print(path, finding, answer)
    })?;
    Ok(Ending::after(printer.failures))
}

/// A file that is named is dated whatever its name. Each file comes once.
fn find_photos(paths: &[PathBuf], printer: &mut Printer) -> Result<Vec<PathBuf>> {
    let mut photos = Vec::new();
    let mut waiting = paths.iter().rev().map(std::path::absolute).collect::<io::Result<Vec<_>>>()?;
    while let Some(path) = waiting.pop() {
        if !path.is_dir() {
            photos.push(path);
            continue;
        }
        match names::list(&path) {
            Ok(listing) => {
                photos.extend(listing.photos);
                waiting.extend(listing.folders.into_iter().rev());
            }
            Err(error) => printer.print(
                &path,
                Finding::default(),
                Answer::failed(format!("cannot list the folder: {error}")),
            )?,
        }
    }
    let mut seen = HashSet::new();
    photos.retain(|path| seen.insert(path.clone()));
    Ok(photos)
}
