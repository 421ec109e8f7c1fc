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
    config::{self, Config, DatingFlags, FolderOptions},
    dating::outcome::{Answer, Finding, Status},
    grpc::convert,
    photo::names,
    pipeline::{Dater, Photo, date_once},
    progress,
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
    let photos = find_photos(&arguments.paths, &settings.options, &mut printer)?;
    if photos.is_empty() {
        tracing::warn!("found no photos");
    }

    date_once(&dater, &photos, |path, finding, answer| printer.print(path, finding, answer))?;
    Ok(Ending::after(printer.failures))
}

/// A file that is named is dated whatever its name. Each file comes once.
fn find_photos(paths: &[PathBuf], options: &FolderOptions, printer: &mut Printer) -> Result<Vec<Photo>> {
    let (mut photos, mut seen) = (Vec::new(), HashSet::new());
    for given in paths {
        let (given, resolved) = (std::path::absolute(given)?, config::resolve(given)?);
        let mut add = |path: PathBuf| {
            let below = path.strip_prefix(&given).unwrap_or(&path);
            let (options, named_folders) = (options.of(&resolved.join(below)), below.iter().count().max(1));
            photos.extend(seen.insert(path.clone()).then_some(Photo { path, options, named_folders }));
        };
        let mut folders = Vec::new();
        if given.is_dir() {
            folders.push(given.clone())
        } else {
            add(given.clone())
        }
        while let Some(folder) = folders.pop() {
            match names::list(&folder) {
                Ok(listing) => {
                    listing.photos.into_iter().for_each(&mut add);
                    folders.extend(listing.folders.into_iter().rev());
                }
                Err(error) => printer.print(
                    &folder,
                    Finding::default(),
                    Answer::failed(format!("cannot list the folder: {error}")),
                )?,
            }
        }
    }
    Ok(photos)
}
