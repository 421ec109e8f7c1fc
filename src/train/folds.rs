//! Splits that keep each collection whole, since its photos resemble each other.

use std::collections::BTreeMap;

use super::Example;

pub struct Split<'a> {
    pub fitting: Vec<&'a Example>,
    pub held_out: Vec<&'a Example>,
}

/// Goes by the `fold` column, else by collection, else photo by photo. Each example is held out once.
pub fn split<'a>(examples: &[&'a Example], most_folds: usize) -> Vec<Split<'a>> {
    let by_column = |column: fn(&Example) -> &String| {
        let mut groups = BTreeMap::<_, Vec<usize>>::new();
        examples
            .iter()
            .enumerate()
            .for_each(|(index, example)| groups.entry(column(example)).or_default().push(index));
        Some(groups.into_values().collect::<Vec<_>>()).filter(|groups| groups.len() > 2)
    };
    let groups =
        by_column(|example| &example.row.fold).or_else(|| by_column(|example| &example.row.collection));
    let mut groups = groups.unwrap_or_else(|| (0..examples.len()).map(|index| vec![index]).collect());

    groups.sort_by_key(|group| std::cmp::Reverse(group.len()));
    let mut sizes = vec![0; most_folds.min(groups.len())];
    let mut fold_of = vec![0; examples.len()];
    for group in groups {
        let smallest =
            (0..sizes.len()).min_by_key(|fold| sizes[*fold]).expect("there is a group, so there is a fold");
        sizes[smallest] += group.len();
        group.into_iter().for_each(|index| fold_of[index] = smallest);
    }
    let pick = |fold, held_out| {
        examples
            .iter()
            .zip(&fold_of)
            .filter(|(_, of)| (**of == fold) == held_out)
            .map(|(example, _)| *example)
            .collect()
    };
    (0..sizes.len()).map(|fold| Split { fitting: pick(fold, false), held_out: pick(fold, true) }).collect()
}

/// A collection weighs as the root of its size, so that no one archive sets the model's taste.
pub fn weights(examples: &[&Example]) -> Vec<f32> {
    let mut sizes = BTreeMap::<&str, f32>::new();
    examples.iter().for_each(|example| *sizes.entry(&example.row.collection).or_default() += 1.0);
    examples.iter().map(|example| sizes[example.row.collection.as_str()].sqrt().recip()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{
        dating::{head::Embeddings, tiling::Size},
        train::manifest::Row,
    };

    #[test]
    fn no_collection_is_on_both_sides() {
        let mut rng = fastrand::Rng::with_seed(6);
        let example = |collection: u8| Example {
            row: Row {
                path: "a.jpg".into(),
                year: 1950,
                collection: collection.to_string(),
                fold: String::new(),
            },
            embeddings: Embeddings { frame: Size::new(1, 1), views: Vec::new() },
            altered: None,
        };
        let examples: Vec<_> = (0..300).map(|_| example(rng.u8(..12))).collect();
        let splits = split(&examples.iter().collect::<Vec<_>>(), 5);

        assert_eq!(splits.len(), 5);
        assert_eq!(splits.iter().map(|split| split.held_out.len()).sum::<usize>(), 300);
        for Split { fitting, held_out } in splits {
            assert_eq!(fitting.len() + held_out.len(), 300);
            assert!(
                held_out
                    .iter()
                    .all(|held| fitting.iter().all(|seen| seen.row.collection != held.row.collection))
            );
        }
    }
}
