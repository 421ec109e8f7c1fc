//! Years in the names of files and folders.

use crate::dating::years::Years;

/// Words that make the number after them a counter.
const COUNTERS: &str = "img image imag dsc dscn dscf dscp pic pict picture scan scans scanned photo foto file page \
    frame neg negative slide dia roll film box no nr num id p pxl bild cimg gopr dji untitled epson export";

/// Words that make a date in the name the day of digitising.
const DIGITISING: [&str; 10] = [
    "scan",
    "digiti",
    "digitali",
    "import",
    "export",
    "backup",
    "upload",
    "download",
    "screenshot",
    "whatsapp",
];

/// From here on, a year in a name is often the year of scanning.
const SCANNING_ERA: i32 = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hint {
    pub years: Years,
    /// The chance, before the pixels are heard, that the name means when the photo was taken.
    pub trust: f32,
}

impl Hint {
    pub fn is_firm(self) -> bool {
        self.years.first < SCANNING_ERA
    }
}

/// A run of digits, with what stands on either side of it.
struct Number<'a> {
    before: &'a str,
    digits: &'a str,
    after: &'a str,
}

/// `name` has no extension. Several years in one name give the range that holds them all.
pub fn hint(name: &str) -> Option<Hint> {
    let name = name.to_lowercase().replace(['’', '‘', '`'], "'").replace('–', "-");
    let is_about_digitising = DIGITISING.iter().any(|word| name.contains(word));
    let found = numbers(&name).filter_map(|number| number.years());
    let found = found
        .filter_map(|years| years.overlap(Years::MODEL))
        .filter(|years| !is_about_digitising || years.first < SCANNING_ERA);
    let years = found.reduce(|all, next| match (all.last < SCANNING_ERA, next.last < SCANNING_ERA) {
        // As in "1974 Italy (2019 rescan)".
        (true, false) if next.first - all.last > 10 => all,
        (false, true) if all.first - next.last > 10 => next,
        _ => Years { first: all.first.min(next.first), last: all.last.max(next.last) },
    })?;
    let is_bare_number = name.bytes().all(|byte| byte.is_ascii_digit());
    Some(Hint {
        years,
        trust: if years.first >= SCANNING_ERA {
            0.3
        } else if is_bare_number {
            0.9
        } else {
            0.95
        },
    })
}

/// A file called `1975.jpg` is most likely the 1,975th of a batch.
pub fn hint_in_file_name(stem: &str) -> Option<Hint> {
    hint(stem).filter(|_| stem.len() > 4 || !stem.bytes().all(|byte| byte.is_ascii_digit()))
}

/// The text before and after the number, in a name that has just one.
pub fn around_only_number(name: &str) -> Option<(&str, &str)> {
    let mut numbers = numbers(name);
    numbers.next().filter(|_| numbers.next().is_none()).map(|number| (number.before, number.after))
}

fn numbers(name: &str) -> impl Iterator<Item = Number<'_>> {
    let starts = name.match_indices(|character: char| character.is_ascii_digit()).map(|(start, _)| start);
    starts.filter(|start| !name[..*start].ends_with(|character: char| character.is_ascii_digit())).map(
        |start| {
            let (before, rest) = name.split_at(start);
            let (digits, after) =
                rest.split_at(rest.find(|character: char| !character.is_ascii_digit()).unwrap_or(rest.len()));
            Number { before, digits, after }
        },
    )
}

fn first_word(text: &str) -> &str {
    text.split(|character: char| !character.is_alphanumeric()).next().unwrap_or_default()
}

impl Number<'_> {
    fn years(&self) -> Option<Years> {
        let value: i32 = self.digits.parse().ok()?;
        let suffix = first_word(self.after.strip_prefix('\'').unwrap_or(self.after));
        let is_decade = value % 10 == 0 && matches!(suffix, "s" | "er" | "ies");
        if !is_decade && !first_word(self.after).is_empty() || self.is_part_of_a_code() {
            return None;
        }
        let first = match self.digits.len() {
            4 if is_decade || self.is_followed_by_a_date() || !self.follows_a_counter() => value,
            8 if (1..=12).contains(&(value / 100 % 100))
                && (1..=31).contains(&(value % 100))
                && !self.follows_a_counter() =>
            {
                value / 10_000
            }
            2 if self.before.ends_with('\'') || is_decade && value >= 20 => {
                value + if value > 20 || is_decade { 1900 } else { 2000 }
            }
            _ => return None,
        };
        let last = if is_decade { first + 9 } else { self.short_end(first).unwrap_or(first) };
        Some(Years { first, last })
    }

    /// The word that it is joined to, or separated from by one sign.
    fn word_before(&self) -> &str {
        let text = self.before.strip_suffix([' ', '_', '-', '.', '#']).unwrap_or(self.before);
        text.rsplit(|character: char| !character.is_alphabetic()).next().unwrap_or_default()
    }

    fn follows_a_counter(&self) -> bool {
        self.before.ends_with('#')
            || self.before.ends_with('(') && self.after == ")" && self.follows_a_word_for_copies()
            || COUNTERS.split_whitespace().any(|counter| counter == self.word_before())
    }

    /// Windows numbers a batch as `Scan (1)`, `Scan (2)`.
    fn follows_a_word_for_copies(&self) -> bool {
        Number { before: self.before.trim_end_matches([' ', '(']), ..*self }.follows_a_counter()
    }

    /// As in `1920x1080` or `a3f1975`. A whole word, or the `c` of circa, may be joined to a year.
    fn is_part_of_a_code(&self) -> bool {
        let joined =
            self.before.rsplit(|character: char| !character.is_alphanumeric()).next().unwrap_or_default();
        let is_word = joined.chars().all(char::is_alphabetic) && joined.chars().count() >= 4;
        let is_a_size = self.after.starts_with(" x ")
            || self.before.ends_with(" x ")
            || self.after.starts_with('×')
            || self.before.ends_with('×');
        is_a_size || !(is_word || matches!(joined, "" | "c" | "ca"))
    }

    /// A month and a day follow, as in `1974-07-12`.
    fn is_followed_by_a_date(&self) -> bool {
        let mut parts = self
            .after
            .split(['-', '.', '_'])
            .skip(1)
            .map(first_word)
            .map(|part| part.parse::<u8>().ok().filter(|_| part.len() == 2));
        self.after.starts_with(['-', '.', '_'])
            && matches!((parts.next(), parts.next()), (Some(Some(1..=12)), Some(Some(1..=31))))
    }

    /// The end of `1968-72`. The number in `1974-07` is a month, and in `1974-99` a counter.
    fn short_end(&self, first: i32) -> Option<i32> {
        let end = Some(first_word(self.after.strip_prefix('-')?.trim_start_matches('\'')))
            .filter(|end| end.len() == 2)?;
        let length = (end.parse::<i32>().ok()? - first).rem_euclid(100);
        ((1..=15).contains(&length) && !self.is_followed_by_a_date()).then_some(first + length)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_tell_a_year() {
        for (name, expected) in [
            ("1974 Italy", "1974"),
            ("Italy1974", "1974"),
            ("Xmas '83", "1983"),
            ("Xmas ’03", "2003"),
            ("1970s", "1970-1979"),
            ("Slides 1970's", "1970-1979"),
            ("the 60s", "1960-1969"),
            ("1950er Jahre", "1950-1959"),
            ("1968-72", "1968-1972"),
            ("1998-02 school", "1998-2002"),
            ("1968 - 1972", "1968-1972"),
            ("1974-07", "1974"),
            ("1974_0012", "1974"),
            ("photo 1974-07-12", "1974"),
            ("19740712 picnic", "1974"),
            ("12.07.1974", "1974"),
            ("Oma ca1935", "1935"),
            ("Wedding (1952)", "1952"),
            ("1974 Italy scanned 2019", "1974"),
            ("2019-03-02 Italy 1974", "1974"),
        ] {
            assert_eq!(
                hint_in_file_name(name).map(|hint| hint.years.to_string()).as_deref(),
                Some(expected),
                "{name}"
            );
        }
    }

    #[test]
    fn names_that_only_look_like_it() {
        for name in [
            "IMG_1975",
            "IMG1975",
            "DSC01975",
            "DSCN1975",
            "Scan_1985",
            "Scan 1985",
            "Scan (1985)",
            "1975",
            "001975",
            "1920x1080",
            "2560x1920",
            "1920 x 1080",
            "2000px",
            "Scans 2023-04-12",
            "Scans 2013-04-12",
            "IMG_20130412_101112",
            "a3f1975c",
            "#1975",
            "Box 1975",
            "Route 66",
            "1200dpi",
        ] {
            assert_eq!(hint_in_file_name(name), None, "{name}");
        }
        assert_eq!(hint("1975").unwrap().years, Years::only(1975), "as a folder, it is a year");
    }

    #[test]
    fn any_name_gives_years_of_the_model_or_nothing() {
        let mut rng = fastrand::Rng::with_seed(11);
        let pieces = ["19", "74", "20", "0", "s", "-", "_", " ", "'", "(", ")", "x", "é", "×", "img", "İ"];
        for _ in 0..20_000 {
            let name: String = (0..rng.usize(..9)).filter_map(|_| rng.choice(pieces)).collect();
            assert!(
                hint(&name).is_none_or(|hint| hint.years.overlap(Years::MODEL) == Some(hint.years)),
                "{name}"
            );
        }
    }
}
