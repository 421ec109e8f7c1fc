//! Dates as cameras, scanners and people write them.

use jiff::civil::{self, DateTime};

use super::years::FIRST_PHOTOGRAPH;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// Blanks, zeros, or a year in which no photograph can have been taken.
    Unset,
    /// Words or numbers without a clear year.
    Unclear,
    Date(Timestamp),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Timestamp {
    pub year: i32,
    /// Absent when the date is partial, or its day and month could be swapped.
    pub day: Option<civil::Date>,
    pub time: Option<civil::Time>,
}

pub fn read(text: &str, this_year: i32) -> Reading {
    let groups = digit_groups(text);
    if groups.iter().all(|group| group.bytes().all(|digit| digit == b'0')) {
        return Reading::Unset;
    }
    let Some(position) = groups.iter().position(|group| group.len() == 4) else { return Reading::Unclear };
    let year: i32 = groups[position].parse().expect("four digits");
    if !(FIRST_PHOTOGRAPH..=this_year + 1).contains(&year) {
        return Reading::Unset;
    }
    let number = |index: usize| groups.get(index)?.parse::<i8>().ok();
    let day = || civil::Date::new(year as i16, number(1)?, number(2)?).ok().filter(|_| position == 0);
    let time = || civil::Time::new(number(3)?, number(4)?, number(5).unwrap_or(0), 0).ok();
    Reading::Date(Timestamp { year, day: day(), time: time() })
}

/// Also takes apart the unpunctuated `19740701`, `197407` and `19740701120000`.
fn digit_groups(text: &str) -> Vec<&str> {
    let mut groups = Vec::new();
    for group in text.split(|character: char| !character.is_ascii_digit()).filter(|group| !group.is_empty()) {
        let is_packed = groups.len() <= 3 && matches!(group.len(), 6 | 8 | 12 | 14);
        let first = if !is_packed {
            group.len()
        } else if groups.is_empty() {
            4
        } else {
            2
        };
        groups.push(&group[..first]);
        groups.extend((first..group.len()).step_by(2).map(|start| &group[start..start + 2]));
    }
    groups
}

impl Timestamp {
    pub fn moment(&self) -> Option<DateTime> {
        Some(self.day?.to_datetime(self.time?))
    }

    /// A clock gives every field, and is seldom on the hour.
    pub fn looks_typed(&self) -> bool {
        self.time.is_none_or(|time| time.minute() == 0 && time.second() == 0)
    }

    /// The zero of Unix time, of FAT time and of QuickTime.
    pub fn is_epoch(&self) -> bool {
        [1970, 1980, 1904]
            .into_iter()
            .any(|year| self.moment() == Some(civil::date(year, 1, 1).at(0, 0, 0, 0)))
    }

    /// Whether both can be one event, to the precision that they have.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.year == other.year
            && self.day == other.day
            && self.time.zip(other.time).is_none_or(|(one, other)| one == other)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn date(text: &str) -> Timestamp {
        match read(text, 2027) {
            Reading::Date(date) => date,
            other => panic!("{text} gave {other:?}"),
        }
    }

    #[test]
    fn every_spelling_of_a_moment_reads_alike() {
        for text in [
            "1974:07:01 12:30:05",
            "1974/07/01 12:30:05",
            "1974.07.01 12.30.05",
            "1974-07-01T12:30:05.250+02:00",
            "19740701123005",
            "19740701T123005",
            " 1974:7:1 12:30:5\0",
        ] {
            assert_eq!(date(text).moment(), Some(civil::date(1974, 7, 1).at(12, 30, 5, 0)), "{text}");
        }
    }

    #[test]
    fn partial_dates_keep_their_year() {
        for text in [
            "1993",
            "1993-00-00",
            "1993:  :     :  :  ",
            "19930000",
            "199306",
            "ca. 1993",
            "03/04/1993",
            "June 5, 1993",
        ] {
            assert_eq!((date(text).year, date(text).day), (1993, None), "{text}");
        }
    }

    #[test]
    fn placeholders_are_unset_and_short_years_unclear() {
        for text in [
            "",
            "    :  :     :  :  ",
            "0000:00:00 00:00:00",
            "0001-01-01T00:00:00",
            "2038:01:19 03:14:07",
            "unknown",
        ] {
            assert_eq!(read(text, 2027), Reading::Unset, "{text}");
        }
        for text in ["6/16/09", "summer '74"] {
            assert_eq!(read(text, 2027), Reading::Unclear, "{text}");
        }
    }

    #[test]
    fn no_text_gives_an_impossible_year() {
        let mut rng = fastrand::Rng::with_seed(4);
        let alphabet: Vec<char> = "0011992345678:-T /é".chars().collect();
        for _ in 0..20_000 {
            let text: String = (0..rng.usize(..24)).filter_map(|_| rng.choice(&alphabet)).collect();
            if let Reading::Date(date) = read(&text, 2027) {
                assert!((1826..=2028).contains(&date.year), "{text}");
            }
        }
    }
}
