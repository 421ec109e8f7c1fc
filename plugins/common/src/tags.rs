//! What a photo manager should show for a result.

use photodated_proto::v1::{Photo, Status};

pub const KEYWORD_ROOT: &str = "Estimated date";

const HIGH_CONFIDENCE: f64 = 0.5;
const MEDIUM_CONFIDENCE: f64 = 0.3;

/// When to set the capture date, which a manager shows as a fact.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
pub enum SetDate {
    /// For a year that a person confirmed
    #[default]
    Confirmed,
    /// Also for an estimate with a confidence of 0.5 or more
    Confident,
    /// For every estimate
    Always,
    Never,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Tags {
    pub status: &'static str,
    pub year: i32,
    pub earliest: i32,
    pub latest: i32,
    pub confidence: f64,
    pub model: String,
    pub fingerprint: String,
    pub edtf: String,
    /// Paths with `/` between the levels.
    pub keywords: [String; 2],
    /// Always complete, since managers misread a bare year. Noon on 1 July keeps the year in
    /// every time zone.
    pub capture_date: Option<String>,
}

impl Tags {
    /// `None` unless the photo is estimated or confirmed.
    pub fn of(photo: &Photo, set_date: SetDate) -> Option<Self> {
        let is_confirmed = match photo.status() {
            Status::Confirmed => true,
            Status::Estimated => false,
            _ => return None,
        };
        let (year, earliest, latest, confidence) =
            (photo.year?, photo.earliest?, photo.latest?, photo.confidence?);
        let is_known = is_confirmed && earliest == latest;
        let sets_date = match set_date {
            SetDate::Confirmed => is_known,
            SetDate::Confident => confidence >= HIGH_CONFIDENCE,
            SetDate::Always => true,
            SetDate::Never => false,
        };
        let level = match confidence {
            HIGH_CONFIDENCE.. => "high",
            MEDIUM_CONFIDENCE.. => "medium",
            _ => "low",
        };
        Some(Self {
            status: photo.status().word(),
            year,
            earliest,
            latest,
            confidence,
            model: photo.model.clone(),
            fingerprint: photo.fingerprint.clone(),
            edtf: match (is_known, is_confirmed) {
                (true, _) => year.to_string(),
                (_, true) => format!("{earliest}/{latest}"),
                _ => format!("{year}~"),
            },
            keywords: [
                format!("{KEYWORD_ROOT}/{}s/{year}", year / 10 * 10),
                format!("{KEYWORD_ROOT}/{level} confidence"),
            ],
            capture_date: (sets_date && photo.capture_date.is_empty())
                .then(|| format!("{year}-07-01T12:00:00")),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn photo(status: Status, earliest: i32, latest: i32, confidence: f64) -> Photo {
        let (earliest, latest, confidence) = (Some(earliest), Some(latest), Some(confidence));
        Photo { status: status.into(), year: Some(1974), earliest, latest, confidence, ..Photo::default() }
    }

    #[test]
    fn the_date_is_set_only_as_asked() {
        let photos = [
            photo(Status::Confirmed, 1974, 1974, 1.0),
            photo(Status::Confirmed, 1972, 1976, 1.0),
            photo(Status::Estimated, 1968, 1981, 0.5),
            photo(Status::Estimated, 1960, 1990, 0.49),
            Photo { capture_date: "2010:07:07".into(), ..photo(Status::Confirmed, 1974, 1974, 1.0) },
        ];
        let sets =
            |choice| photos.each_ref().map(|photo| Tags::of(photo, choice).unwrap().capture_date.is_some());
        assert_eq!(sets(SetDate::Confirmed), [true, false, false, false, false]);
        assert_eq!(sets(SetDate::Confident), [true, true, true, false, false]);
        assert_eq!(sets(SetDate::Always), [true, true, true, true, false]);
        assert_eq!(sets(SetDate::Never), [false; 5]);
        assert_eq!(
            photos.map(|photo| Tags::of(&photo, SetDate::Never).unwrap().edtf)[..3],
            ["1974", "1972/1976", "1974~"]
        );
    }

    #[test]
    fn keywords_name_the_year_and_the_confidence() {
        let keywords = |confidence| {
            Tags::of(&photo(Status::Estimated, 1960, 1990, confidence), SetDate::Never).unwrap().keywords
        };
        assert_eq!(keywords(0.3), ["Estimated date/1970s/1974", "Estimated date/medium confidence"]);
        assert_eq!(keywords(0.29)[1], "Estimated date/low confidence");
        assert_eq!(Tags::of(&photo(Status::Dated, 1974, 1974, 1.0), SetDate::Always), None);
    }
}
