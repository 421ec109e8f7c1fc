//! Tells what is not a datable photograph, from the frame's embedding.

use super::vector::dot;

/// Negatives are rarer in a shoebox than in training, so even odds are not enough.
const NEGATIVE_ODDS: f32 = 4.0;

#[derive(Clone, Debug, PartialEq)]
pub struct Screen {
    /// The embeddings of phrases that describe photographs.
    pub photographs: Vec<Vec<f32>>,
    /// The embeddings of phrases that describe other things, each with what to call the thing.
    pub others: Vec<(Vec<f32>, String)>,
    /// By how much another thing must fit better than any photograph.
    pub margin: f32,
    /// A logistic regression for negatives, which phrases do not find. The last is its bias.
    pub negative: Vec<f32>,
}

impl Screen {
    /// The other thing that fits best, and how much better than any photograph.
    pub fn rival(&self, frame: &[f32]) -> Option<(f32, &str)> {
        let as_photograph = self.photographs.iter().map(|phrase| dot(phrase, frame)).fold(f32::MIN, f32::max);
        let rivals =
            self.others.iter().map(|(phrase, name)| (dot(phrase, frame) - as_photograph, name.as_str()));
        rivals.max_by(|one, other| one.0.total_cmp(&other.0))
    }

    /// What the picture looks like, if not like a photograph.
    pub fn objection(&self, frame: &[f32]) -> Option<&str> {
        let is_negative = || {
            self.negative
                .split_last()
                .is_some_and(|(bias, weights)| dot(weights, frame) + bias > NEGATIVE_ODDS.ln())
        };
        match self.rival(frame) {
            Some((lead, name)) if lead > self.margin => Some(name),
            _ => is_negative().then_some("a negative; invert it first"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_lead_is_an_objection() {
        let others = vec![(vec![0.0, 1.0, 0.0], "a drawing".to_owned())];
        let screen = Screen {
            photographs: vec![vec![1.0, 0.0, 0.0]],
            others,
            margin: 0.1,
            negative: vec![0.0, 0.0, 10.0, -6.0],
        };
        assert_eq!(screen.objection(&[0.5, 0.55, 0.7]), None);
        assert_eq!(screen.objection(&[0.5, 0.65, 0.7]), Some("a drawing"));
        assert_eq!(screen.objection(&[0.5, 0.0, 0.8]), Some("a negative; invert it first"));
    }
}
