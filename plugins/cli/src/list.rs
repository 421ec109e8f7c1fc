//! `photodate list`

use std::{
    io::{self, BufWriter, Write},
    path::PathBuf,
};

use anyhow::Result;
use photodated_proto::{Client, parse_years, report, v1};

const PAGE_SIZE: i32 = 500;

#[derive(clap::Args)]
pub struct Arguments {
    /// Only photos below this folder
    folder: Option<PathBuf>,
    /// Print one JSON object a line instead of a table
    #[arg(long)]
    json: bool,
    /// Only these of: estimated, confirmed, dated, abstained, failed, pending
    #[arg(long, value_delimiter = ',', value_parser = parse_status)]
    status: Vec<v1::Status>,
    /// Only photos from these years
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_years)]
    years: Option<(i32, i32)>,
    /// Only photos at least this sure, from 0 to 1
    #[arg(long, value_name = "SHARE")]
    min_confidence: Option<f64>,
    /// Only photos at most this sure, from 0 to 1
    #[arg(long, value_name = "SHARE")]
    max_confidence: Option<f64>,
}

fn parse_status(word: &str) -> Result<v1::Status, String> {
    let known = report::STATUSES;
    known
        .into_iter()
        .find(|status| status.word() == word)
        .ok_or_else(|| format!("expected one of {}", known.map(v1::Status::word).join(", ")))
}

pub async fn run(mut client: Client, arguments: &Arguments) -> Result<()> {
    let mut request = v1::ListPhotosRequest {
        page_size: PAGE_SIZE,
        page_token: String::new(),
        folder: crate::folder_filter(arguments.folder.as_deref())?,
        statuses: arguments.status.iter().map(|status| (*status).into()).collect(),
        years: arguments.years.map(crate::year_range),
        min_confidence: arguments.min_confidence,
        max_confidence: arguments.max_confidence,
    };
    let mut out = BufWriter::new(io::stdout());
    loop {
        let page = client.list_photos(request.clone()).await?.into_inner();
        if !arguments.json && request.page_token.is_empty() {
            writeln!(out, "{}", report::TABLE_HEADER)?;
        }
        for photo in &page.photos {
            writeln!(
                out,
                "{}",
                if arguments.json { report::json_line(photo) } else { report::table_row(photo) }
            )?;
        }
        if page.next_page_token.is_empty() {
            return Ok(out.flush()?);
        }
        request.page_token = page.next_page_token;
    }
}
