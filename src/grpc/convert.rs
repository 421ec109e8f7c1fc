//! Our results as messages.

use std::path::Path;

use photodated_proto::{encode_path, v1};

use crate::{
    dating::{
        distribution::Distribution,
        head::{Embeddings, Head},
        outcome::{Answer, Finding, Status},
        tiling,
        years::Years,
    },
    library::LibraryError,
    store::Record,
};

pub const STATUSES: [(Status, v1::Status); 6] = [
    (Status::Estimated, v1::Status::Estimated),
    (Status::Confirmed, v1::Status::Confirmed),
    (Status::Dated, v1::Status::Dated),
    (Status::Abstained, v1::Status::Abstained),
    (Status::Failed, v1::Status::Failed),
    (Status::Pending, v1::Status::Pending),
];

pub fn photo(path: &Path, finding: Finding, answer: Answer) -> v1::Photo {
    let (path, raw_path) = encode_path(path);
    let status = STATUSES
        .iter()
        .find(|(ours, _)| *ours == answer.status)
        .map_or(v1::Status::Unspecified, |(_, theirs)| *theirs);
    let (views, model) =
        finding.sighting.map(|sighting| (sighting.views, sighting.model)).unwrap_or_default();
    v1::Photo {
        path,
        raw_path,
        status: status.into(),
        reason: answer.reason,
        year: answer.estimate.map(|estimate| estimate.year),
        earliest: answer.estimate.map(|estimate| estimate.earliest),
        latest: answer.estimate.map(|estimate| estimate.latest),
        confidence: answer.estimate.map(|estimate| estimate.confidence),
        views,
        model,
        fingerprint: finding.fingerprint,
        capture_date: finding.capture_date,
        replaceable_dates: finding.replaceable_dates,
        evidence: answer.evidence,
    }
}

pub fn recorded(path: &Path, record: Record) -> v1::Photo {
    photo(path, record.finding, record.answer)
}

pub fn detail(head: &Head, photo: &Embeddings, allowed: Years) -> v1::Detail {
    let (width, height) = (photo.frame.width as f32, photo.frame.height as f32);
    let views =
        photo.views.iter().zip(tiling::views(photo.frame)).enumerate().map(|(index, (embedding, rect))| {
            let estimate = Distribution::from_logits(&head.view_logits(index, embedding), allowed).estimate();
            v1::View {
                left: rect.left as f32 / width,
                top: rect.top as f32 / height,
                width: rect.size.width as f32 / width,
                height: rect.size.height as f32 / height,
                year: estimate.year,
                earliest: estimate.earliest,
                latest: estimate.latest,
                confidence: estimate.confidence,
            }
        });
    let probabilities = head.distribution(photo, allowed).probabilities().to_vec();
    v1::Detail { first_year: Years::MODEL.first, probabilities, views: views.collect() }
}

impl From<LibraryError> for tonic::Status {
    fn from(error: LibraryError) -> Self {
        let code = match error {
            LibraryError::Invalid(_) => tonic::Code::InvalidArgument,
            LibraryError::Outside(_) => tonic::Code::PermissionDenied,
            LibraryError::Unknown(_) => tonic::Code::NotFound,
            LibraryError::Internal(_) => tonic::Code::Internal,
        };
        Self::new(code, error.to_string())
    }
}
