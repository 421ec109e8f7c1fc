//! What a file says by itself (a *finding*), and what we tell people (an *answer*).

use serde::{Deserialize, Serialize};

use super::{distribution::Estimate, years::Years};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    #[default]
    Pending,
    Estimated,
    Dated,
    Confirmed,
    Failed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Answer {
    pub status: Status,
    pub reason: String,
    pub estimate: Option<Estimate>,
    pub evidence: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    /// The answer without confirmations or context.
    pub answer: Answer,
    /// Empty for a file that was not hashed.
    pub fingerprint: String,
    /// The capture date that the file or its sidecar carries, as written.
    pub capture_date: String,
    pub replaceable_dates: Vec<String>,
    /// Present when the model looked at it.
    pub sighting: Option<Sighting>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    /// Where its embeddings are cached.
    #[serde(with = "hex")]
    pub picture_key: [u8; 32],
    pub views: u32,
    pub model: String,
}

/// A person's word on a picture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Confirmation {
    pub years: Years,
    /// The file's capture date at the time, which the person overruled.
    pub overrules: String,
}

impl Answer {
    pub fn known(status: Status, years: Years, reason: String) -> Self {
        Self { status, reason, estimate: Some(Estimate::known(years)), evidence: Vec::new() }
    }

    pub fn failed(cause: impl ToString) -> Self {
        Self { status: Status::Failed, reason: cause.to_string(), ..Self::default() }
    }
}

impl Finding {
    /// A person's latest word wins: a confirmation holds until the file gets another date.
    pub fn confirmed_answer(&self, confirmation: &Confirmation) -> Option<Answer> {
        let still_holds = self.capture_date.is_empty()
            || photodate_sidecar::marks::same_date(&self.capture_date, &confirmation.overrules);
        still_holds.then(|| Answer::known(Status::Confirmed, confirmation.years, String::new()))
    }
}
