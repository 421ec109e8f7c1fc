//! Examines one file. The daemon, `date` and uploads all go through here.

use std::{fs::File, path::Path};

use super::{Embedder, Failure, Priority, Views};
use crate::{
    config,
    dating::{
        head::Embeddings,
        metadata::Metadata,
        options::Options,
        outcome::{Answer, Finding, Glimpse, Sighting, Status},
        policy::{CaptureDate, Origin, Policy, Verdict},
        scanners::Scanner,
        years::Years,
    },
    model::Model,
    photo::{self, FileStamp, PhotoError, PhotoFile},
    store::Database,
};

pub struct Dater {
    pub model: Model,
    pub embedder: Embedder,
    pub scanners: Vec<Scanner>,
}

#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub options: Options,
    pub priority: Priority,
    /// An earlier fingerprint of this file, and its stamp then.
    pub hashed_before: Option<(FileStamp, &'a str)>,
    /// Whether to hash even a dated picture of this many bytes.
    pub hash_if_dated: &'a dyn Fn(u64) -> bool,
}

impl Request<'_> {
    pub fn new(options: Options, priority: Priority) -> Self {
        Self { options, priority, hashed_before: None, hash_if_dated: &|_| false }
    }
}

#[derive(Default)]
pub struct Examined {
    pub finding: Finding,
    pub embeddings: Option<Embeddings>,
    /// It failed for a reason that may pass.
    pub try_again: bool,
}

pub fn this_year() -> i32 {
    jiff::Zoned::now().year().into()
}

impl Dater {
    /// Downloads the backbone if need be. Without a database, nothing is cached.
    pub fn load(settings: &config::Dating, database: Option<&Database>) -> anyhow::Result<Self> {
        let model = Model::load(&settings.model)?;
        let tower = settings.engine.weights.vision(&model.backbone, settings.engine.device)?;
        let cache = database.map(|database| database.embeddings(&model.backbone.digest)).transpose()?;
        Ok(Self { model, embedder: Embedder::new(tower, cache), scanners: settings.scanners.clone() })
    }

    pub fn examine(&self, path: &Path, request: Request) -> Examined {
        self.examine_with(request, || {
            let photo = PhotoFile::open(path)?;
            let mut metadata = photo.metadata().clone();
            photo::add_sidecars(&mut metadata, path)?;
            Ok((photo, metadata))
        })
    }

    pub fn examine_upload(&self, file: File, request: Request) -> Examined {
        self.examine_with(request, || {
            let photo = PhotoFile::read(file)?;
            let metadata = photo.metadata().clone();
            Ok((photo, metadata))
        })
    }

    fn examine_with(
        &self,
        request: Request,
        open: impl FnOnce() -> Result<(PhotoFile, Metadata), PhotoError>,
    ) -> Examined {
        let mut examined = Examined::default();
        let answer = open()
            .map_err(Failure::from)
            .and_then(|(photo, metadata)| self.answer(photo, &metadata, request, &mut examined));
        examined.try_again = answer.as_ref().is_err_and(Failure::may_pass);
        examined.finding.answer = answer.unwrap_or_else(Answer::failed);
        examined
    }

    /// Notes what it learns in `examined` as it goes, so that a failed file keeps its fingerprint.
    fn answer(
        &self,
        mut photo: PhotoFile,
        metadata: &Metadata,
        request: Request,
        examined: &mut Examined,
    ) -> Result<Answer, Failure> {
        let Request { options, priority, .. } = request;
        if let Some((stamp, fingerprint)) = request.hashed_before {
            photo.reuse_fingerprint(stamp, fingerprint);
        }
        let judgement =
            Policy { scanners: &self.scanners, this_year: this_year() }.judge(metadata, options.dates);
        let finding = &mut examined.finding;
        finding.replaceable_dates = judgement.replaceable_dates;
        let is_dated = matches!(judgement.verdict, Verdict::Dated(_));
        if !is_dated || !metadata.marks.is_empty() || (request.hash_if_dated)(photo.picture_bytes()) {
            finding.fingerprint = photo.fingerprint()?;
        }
        let note = match judgement.verdict {
            Verdict::Dated(capture) => return Ok(dated(capture, metadata, finding)),
            Verdict::Unknown { cause } => return Err(Failure::UnreadableMetadata(cause)),
            Verdict::Undated { note } => note,
        };

        let embeddings = self.embed(&mut photo, options, priority)?;
        finding.sighting = Some(self.sighting(&mut photo, &embeddings)?);
        let (embeddings, fitted) = (examined.embeddings.insert(embeddings), &self.model.fitted);
        if let Some(thing) = fitted.screen.objection(&embeddings.views[0]) {
            return Ok(Answer {
                status: Status::Abstained,
                reason: format!("it looks like {thing}"),
                ..Answer::default()
            });
        }
        let estimate = fitted.head.distribution(embeddings, options.years).estimate();
        Ok(Answer { status: Status::Estimated, reason: note, estimate: Some(estimate), evidence: Vec::new() })
    }

    fn sighting(&self, photo: &mut PhotoFile, embeddings: &Embeddings) -> Result<Sighting, PhotoError> {
        Ok(Sighting {
            picture_key: photo.picture_key()?,
            views: embeddings.views.len() as u32,
            model: self.model.id.clone(),
        })
    }

    /// Embeds the frame of a file whose year is known. One that fails just does not help.
    pub fn glimpse(&self, path: &Path) -> (Glimpse, Option<Embeddings>) {
        let look = || {
            let mut photo = PhotoFile::open(path)?;
            let embeddings = self.embedder.embed(&mut photo, Views::Frame, Priority::Backlog)?;
            Ok::<_, Failure>((Glimpse::Seen(self.sighting(&mut photo, &embeddings)?), Some(embeddings)))
        };
        look().unwrap_or((Glimpse::Failed, None))
    }

    fn embed(
        &self,
        photo: &mut PhotoFile,
        options: Options,
        priority: Priority,
    ) -> Result<Embeddings, Failure> {
        let in_doubt = |frame: &[f32]| self.model.fitted.is_in_doubt(frame, options.years);
        self.embedder.embed(photo, Views::of(options.tiles, &in_doubt), priority)
    }
}

/// A date typed into a sidecar that we had written to is a person's correction.
fn dated(capture: CaptureDate, metadata: &Metadata, finding: &mut Finding) -> Answer {
    let corrects_ours = capture.origin == Origin::Sidecar
        && metadata.marks.iter().any(|marks| marks.fingerprint == finding.fingerprint);
    if capture.origin != Origin::Incidental {
        finding.capture_date = capture.text;
    }
    Answer::known(
        if corrects_ours { Status::Confirmed } else { Status::Dated },
        Years::only(capture.year),
        capture.reason,
    )
}
