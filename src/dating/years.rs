//! Inclusive ranges of years.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// The oldest surviving photograph.
pub const FIRST_PHOTOGRAPH: i32 = 1826;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Years {
    pub first: i32,
    pub last: i32,
}

impl Years {
    /// The years that a model can answer with.
    pub const MODEL: Self = Self { first: 1860, last: 2020 };

    pub const fn only(year: i32) -> Self {
        Self { first: year, last: year }
    }

    pub const fn count(self) -> usize {
        (self.last - self.first + 1) as usize
    }

    pub fn iter(self) -> impl Iterator<Item = i32> + Clone {
        self.first..=self.last
    }

    pub fn contains(self, year: i32) -> bool {
        (self.first..=self.last).contains(&year)
    }

    pub fn middle(self) -> i32 {
        self.first.midpoint(self.last)
    }

    pub fn widened(self, years: i32) -> Self {
        Self { first: self.first - years, last: self.last + years }
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        let (first, last) = (self.first.max(other.first), self.last.min(other.last));
        (first <= last).then_some(Self { first, last })
    }
}

impl FromStr for Years {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (first, last) = photodated_proto::parse_years(text)?;
        Ok(Self { first, last })
    }
}

impl TryFrom<String> for Years {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl From<Years> for String {
    fn from(years: Years) -> Self {
        years.to_string()
    }
}

impl fmt::Display for Years {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}
