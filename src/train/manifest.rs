//! The CSV file that lists photos and their years.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use crate::{
    dating::{
        timestamp::{self, Reading},
        years::Years,
    },
    pipeline::this_year,
    text_file,
};

const MAX_BYTES: u64 = 512 << 20;

/// A spreadsheet may have a title above its header.
const LINES_SEARCHED_FOR_HEADER: usize = 20;

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub path: PathBuf,
    pub year: i32,
    /// Photos that resemble each other, such as one family's. May be empty.
    pub collection: String,
    /// May be empty.
    pub fold: String,
}

pub struct Manifest {
    pub rows: Vec<Row>,
    /// How many rows were reported and left out.
    pub bad_rows: usize,
}

struct Columns {
    path: usize,
    year: usize,
    collection: Option<usize>,
    fold: Option<usize>,
}

impl Manifest {
    pub fn read(path: &Path) -> Result<Self> {
        Self::parse(path).with_context(|| format!("cannot use the manifest {}", path.display()))
    }

    fn parse(path: &Path) -> Result<Self> {
        let text = text_file::read(path, MAX_BYTES)?;
        let found = [b',', b';', b'\t'].into_iter().find_map(|delimiter| {
            let mut format = csv::ReaderBuilder::new();
            format.delimiter(delimiter).has_headers(false).flexible(true).trim(csv::Trim::All);
            let mut records = format.from_reader(text.as_bytes()).into_records();
            let columns = records
                .by_ref()
                .take(LINES_SEARCHED_FOR_HEADER)
                .find_map(|record| Columns::of(&record.ok()?))?;
            Some((columns, records))
        });
        let (columns, records) = found.context("it needs a header with the columns \"path\" and \"year\"")?;

        let mut manifest = Self { rows: Vec::new(), bad_rows: 0 };
        for record in records {
            let record = record?;
            match columns.row(&record, path.parent().unwrap_or(Path::new(""))) {
                _ if record.iter().all(str::is_empty) => {}
                Ok(row) => manifest.rows.push(row),
                Err(error) => {
                    tracing::warn!("{}, line {}: {error}", path.display(), line_of(&record, &text));
                    manifest.bad_rows += 1;
                }
            }
        }
        ensure!(!manifest.rows.is_empty(), "it has no usable row");
        Ok(manifest)
    }
}

/// A record's position lies before the line ends that the reader skipped to reach it.
fn line_of(record: &csv::StringRecord, text: &str) -> u64 {
    record.position().map_or(0, |position| {
        let skipped =
            text.as_bytes()[position.byte() as usize..].iter().take_while(|byte| b"\r\n".contains(byte));
        position.line() + skipped.filter(|byte| **byte == b'\n').count() as u64
    })
}

impl Columns {
    fn of(header: &csv::StringRecord) -> Option<Self> {
        let column = |name: &str| header.iter().position(|title| title.eq_ignore_ascii_case(name));
        Some(Self {
            path: column("path")?,
            year: column("year")?,
            collection: column("collection"),
            fold: column("fold"),
        })
    }

    fn row(&self, record: &csv::StringRecord, folder: &Path) -> Result<Row> {
        let cell = |column: Option<usize>| column.and_then(|column| record.get(column)).unwrap_or_default();
        let (path, year) = (cell(Some(self.path)), cell(Some(self.year)));
        ensure!(!path.is_empty(), "the path is missing");
        Ok(Row {
            path: folder.join(path.replace('\\', "/")),
            year: parse_year(year).map_err(|error| anyhow!("{path}: {error}"))?,
            collection: cell(self.collection).split_whitespace().collect::<Vec<_>>().join(" "),
            fold: cell(self.fold).to_owned(),
        })
    }
}

/// Takes a year or a full date. A range or a decade is not one year.
fn parse_year(text: &str) -> Result<i32> {
    let is_vague = text.ends_with('s') || text.parse::<Years>().is_ok_and(|years| years.count() > 1);
    match timestamp::read(text, this_year()) {
        Reading::Date(date) if !is_vague && Years::MODEL.contains(date.year) => Ok(date.year),
        Reading::Date(date) if !is_vague => bail!("{} is outside the model's {}", date.year, Years::MODEL),
        _ => bail!("\"{text}\" is not a year such as 1974"),
    }
}
