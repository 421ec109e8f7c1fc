//! Results as `photodated date` and `photodate list` print them.

use serde::Serialize;

use crate::v1::{Photo, Status};

pub const TABLE_HEADER: &str = "STATUS     YEAR  80% RANGE  CONFIDENCE  PATH";

pub const STATUSES: [Status; 6] =
    [Status::Estimated, Status::Confirmed, Status::Dated, Status::Abstained, Status::Failed, Status::Pending];

impl Status {
    pub fn word(self) -> &'static str {
        match self {
            Self::Unspecified => "unknown",
            Self::Pending => "pending",
            Self::Estimated => "estimated",
            Self::Dated => "dated",
            Self::Confirmed => "confirmed",
            Self::Abstained => "abstained",
            Self::Failed => "failed",
        }
    }
}

#[derive(Serialize)]
struct Line<'a> {
    path: &'a str,
    status: &'a str,
    reason: Option<&'a str>,
    year: Option<i32>,
    earliest: Option<i32>,
    latest: Option<i32>,
    confidence: Option<f64>,
    views: u32,
    model: Option<&'a str>,
    fingerprint: Option<&'a str>,
    evidence: &'a [String],
}

pub fn json_line(photo: &Photo) -> String {
    fn given(text: &str) -> Option<&str> {
        Some(text).filter(|text| !text.is_empty())
    }
    let line = Line {
        path: &photo.path,
        status: photo.status().word(),
        reason: given(&photo.reason),
        year: photo.year,
        earliest: photo.earliest,
        latest: photo.latest,
        confidence: photo.confidence,
        views: photo.views,
        model: given(&photo.model),
        fingerprint: given(&photo.fingerprint),
        evidence: &photo.evidence,
    };
    serde_json::to_string(&line).expect("plain fields serialise")
}

pub fn table_row(photo: &Photo) -> String {
    let year = photo.year.map(|year| year.to_string()).unwrap_or_default();
    let (range, confidence) = match (photo.earliest, photo.latest, photo.confidence) {
        (Some(earliest), Some(latest), Some(confidence))
            if earliest < latest || photo.status() == Status::Estimated =>
        {
            (format!("{earliest}-{latest}"), format!("{:.0}%", confidence * 100.0))
        }
        _ => Default::default(),
    };
    let reason = if photo.reason.is_empty() { String::new() } else { format!("  ({})", photo.reason) };
    printable(&format!(
        "{:<9}  {year:<4}  {range:<9}  {confidence:>10}  {}{reason}",
        photo.status().word(),
        photo.path
    ))
}

/// Keeps file names and tags from driving the terminal or forging a line.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() { safe.extend(character.escape_default()) } else { safe.push(character) }
    }
    safe
}
