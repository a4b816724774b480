//! Random choices among things of different weights.

/// The entry that lies at `share` of the entries' total weight. With a random share from 0 up to 1, each entry's chance
/// is in proportion to its weight. There is none if no entry has any weight.
pub fn pick_weighted<T>(entries: &[T], weight: impl Fn(&T) -> f64, share: f64) -> Option<&T> {
    let mut rest = share * entries.iter().map(&weight).sum::<f64>();
    for entry in entries {
        rest -= weight(entry);
        if rest < 0.0 {
            return Some(entry);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_entry_has_its_part_of_the_range_and_one_without_weight_has_none() {
        let pick = |weights: &[f64], share| pick_weighted(weights, |weight| *weight, share).copied();
        assert_eq!([0.0, 0.24, 0.25, 0.99].map(|share| pick(&[0.0, 1.0, 3.0], share)), [1.0, 1.0, 3.0, 3.0].map(Some));
        assert_eq!([pick(&[], 0.5), pick(&[0.0], 0.0)], [None, None]);
    }
}
