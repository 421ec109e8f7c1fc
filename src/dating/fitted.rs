//! All that `train` fits on top of the backbone.

use std::sync::Arc;

use super::{
    context::{ContextModel, Entry, Look},
    distribution::Distribution,
    head::{Embeddings, Head},
    screen::Screen,
    years::Years,
};

/// Below this confidence, the frame alone leaves a photo in doubt.
const SURE_CONFIDENCE: f64 = 0.5;

#[derive(Clone, Debug, PartialEq)]
pub struct Fitted {
    pub head: Head,
    pub screen: Screen,
    pub context: ContextModel,
}

impl Fitted {
    /// Whether `--tiles auto` goes on to the tiles.
    pub fn is_in_doubt(&self, frame: &[f32], allowed: Years) -> bool {
        let alone = Distribution::from_logits(&self.head.view_logits(0, frame), allowed).estimate();
        alone.confidence < SURE_CONFIDENCE && self.screen.objection(frame).is_none()
    }

    pub fn look(&self, photo: &Embeddings, entry: &Entry) -> Arc<Look> {
        let distribution = self.head.distribution(&photo.first(entry.views as usize), entry.look_years());
        Arc::new(Look::new(&photo.views[0], distribution, &self.context.centre))
    }
}
