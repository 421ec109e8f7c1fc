//! What context needs to know about a file.

use crate::dating::years::Years;

/// From here on, a dated file is most likely from a digital camera or a phone.
const DIGITAL_ERA: i32 = 2000;

/// A wider range than this says too little to anchor others.
const WIDEST_ANCHOR: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It has not been examined yet.
    Pending,
    Undated,
    /// It carries a capture date.
    Dated(i32),
    /// A person gave its year.
    Confirmed(Years),
    /// A person agreed with our estimate, which teaches us nothing.
    Accepted(Years),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Entry {
    pub role: Role,
    /// Equal for copies. Absent until the model has seen the file.
    pub picture: Option<u64>,
    /// How many views its look rests on: the frame alone for an anchor.
    pub views: u32,
    /// False for what is no photograph. It gets a result only as the back of a print.
    pub is_photograph: bool,
    /// The owner's range.
    pub allowed: Years,
    /// How many of the folders around it are the user's, so that their names count.
    pub named_folders: usize,
}

impl Entry {
    /// The years that its look is over. An anchor is judged on all, so that its date can be
    /// contradicted.
    pub fn look_years(&self) -> Years {
        if self.role == Role::Undated { self.allowed } else { Years::MODEL }
    }
}

impl Role {
    pub(super) fn years(self) -> Option<Years> {
        match self {
            Self::Dated(year) => Some(Years::only(year)),
            Self::Confirmed(years) | Self::Accepted(years) => Some(years),
            Self::Pending | Self::Undated => None,
        }
    }

    pub(super) fn is_confirmed(self) -> bool {
        matches!(self, Self::Confirmed(_) | Self::Accepted(_))
    }

    pub(super) fn anchor_years(self) -> Option<Years> {
        let years =
            self.years().filter(|years| years.count() <= WIDEST_ANCHOR && !matches!(self, Self::Accepted(_)));
        years?.overlap(Years::MODEL)
    }

    pub(super) fn digital_year(self) -> Option<i32> {
        matches!(self, Self::Dated(DIGITAL_ERA..)).then(|| self.anchor_years()).flatten().map(Years::middle)
    }

    /// Whether it helps beyond its own album. A phone's thousands of photos do not.
    pub(super) fn is_pooled(self) -> bool {
        self.anchor_years().is_some() && self.digital_year().is_none()
    }
}
