//! How likely each photo of an album is to share a photo's year.

use std::collections::BTreeMap;

use super::Look;
use crate::dating::{
    vector::{add_scaled, dot},
    years::Years,
};

pub const FEATURE_COUNT: usize = 19;

/// File order counts over about this many photos.
const NEARBY_PHOTOS: f32 = 6.0;

#[derive(Clone, Copy)]
pub struct Member<'a> {
    pub look: &'a Look,
    /// Present for an anchor.
    pub years: Option<Years>,
    /// Its position in the batch.
    pub index: usize,
}

/// All that bears on one photo.
pub struct Neighbourhood<'a> {
    /// In file order, with the photo itself.
    pub(super) album: Vec<Member<'a>>,
    pub(super) position: usize,
    /// From anywhere in the archive, each with its year and its likeness to the photo.
    /// The most alike come first.
    pub(super) anchors: Vec<(&'a Look, i32, f32)>,
}

pub fn logistic(score: f32) -> f32 {
    1.0 / (1.0 + (-score).exp())
}

/// The mean dot product over all pairs of unit vectors, from the length of their sum.
fn mean_over_pairs<'a>(vectors: impl ExactSizeIterator<Item = &'a Vec<f32>>) -> f32 {
    let count = vectors.len() as f32;
    let mut sum = Vec::new();
    for vector in vectors {
        sum.resize(vector.len(), 0.0);
        add_scaled(&mut sum, 1.0, vector);
    }
    (dot(&sum, &sum) - count) / (count * (count - 1.0))
}

impl<'a> Neighbourhood<'a> {
    pub(super) fn own(&self) -> &'a Look {
        self.album[self.position].look
    }

    /// The rest of the album, each with its place in it.
    pub(super) fn others(&self) -> impl Iterator<Item = (usize, &Member<'a>)> + Clone {
        self.album.iter().enumerate().filter(|(place, _)| *place != self.position)
    }

    /// The chance of a shared year, for each of [`Self::others`].
    pub fn same_year(&self, pair_weights: &[f32]) -> Vec<f32> {
        self.pair_features().iter().map(|features| logistic(dot(features, pair_weights))).collect()
    }

    /// For each of [`Self::others`]: what the two have in common, whether the album as a whole
    /// looks like one occasion, whether its order means anything, and what its anchors say.
    pub fn pair_features(&self) -> Vec<[f32; FEATURE_COUNT]> {
        if self.album.len() < 2 {
            return Vec::new();
        }
        let (own, size) = (self.own(), self.album.len() as f32);
        let album_likeness = mean_over_pairs(self.album.iter().map(|member| &member.look.direction));
        let album_agreement = mean_over_pairs(self.album.iter().map(|member| &member.look.roots));
        let links: Vec<f32> =
            self.album.windows(2).map(|pair| pair[0].look.likeness(pair[1].look) - album_likeness).collect();
        let orderliness = links.iter().sum::<f32>() / (size + 8.0);
        let likenesses: Vec<f32> = self.others().map(|(_, other)| own.likeness(other.look)).collect();
        let belonging = likenesses.iter().sum::<f32>() / likenesses.len() as f32;

        let mut votes = BTreeMap::<i32, f32>::new();
        self.others()
            .filter_map(|(_, other)| other.years)
            .for_each(|years| *votes.entry(years.middle()).or_default() += 1.0);
        let pairs_among = |count: f32| count * (count - 1.0) / 2.0;
        let (pairs, agreeing) =
            (pairs_among(votes.values().sum()), votes.values().copied().map(pairs_among).sum::<f32>());
        let unanimity = if votes.len() == 1 { agreeing.ln_1p() } else { 0.0 };
        let discord = (pairs - agreeing) / (pairs + 0.5);

        let features = |((place, other), likeness): ((usize, &Member), f32)| {
            let between = &links[place.min(self.position)..place.max(self.position)];
            let nearness = (-((between.len() - 1) as f32) / NEARBY_PHOTOS).exp();
            let weakest_link = between.iter().copied().fold(f32::MAX, f32::min);
            let year = other.years.map(Years::middle);
            [
                1.0,
                likeness,
                own.agreement(other.look),
                belonging,
                album_likeness,
                album_agreement,
                size.ln(),
                size.ln() * album_likeness,
                size.ln() * album_agreement,
                size.recip(),
                nearness,
                nearness * orderliness,
                nearness * weakest_link,
                unanimity,
                discord,
                year.map_or(0.0, |_| 1.0),
                year.map_or(0.0, |year| (own.chance_near(year) + 0.02).ln()),
                year.map_or(0.0, |year| votes[&year].ln()),
                likeness * likeness,
            ]
        };
        self.others().zip(likenesses).map(features).collect()
    }
}
