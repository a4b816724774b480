//! Tells a typo from the name of another asset.
//!
//! Ids come in families (`Cat` and `Rat`, `Golem_T1` and `Golem_T2`), so this is much stricter than "did you mean".

use rustc_hash::FxHashMap;

/// The loaded ids, prepared for many lookups.
pub(crate) struct Spellings {
    /// Each id and its letters, grouped by its digits. Names that differ in a digit are different assets, not typos.
    by_digits: FxHashMap<String, Vec<(String, String)>>,
}

impl Spellings {
    pub(crate) fn new(ids: impl Iterator<Item = String>) -> Self {
        let mut by_digits: FxHashMap<String, Vec<_>> = FxHashMap::default();
        for id in ids {
            let (digits, letters) = split(&id);
            by_digits.entry(digits).or_default().push((id, letters));
        }
        Self { by_digits }
    }

    /// The ids of which `name` is probably a misspelling.
    pub(crate) fn near(&self, name: &str) -> Vec<String> {
        let (digits, letters) = split(name);
        let candidates = self.by_digits.get(&digits).into_iter().flatten();
        let near = candidates.filter(|(id, other)| {
            is_typo(letters.as_bytes(), other.as_bytes())
                && !id.eq_ignore_ascii_case(name)
                && !differs_in_a_capital(id, name)
        });
        near.map(|(id, _)| id.clone()).take(2).collect()
    }
}

/// Whether two names first differ in the capital of a word, as `Drop_Cat` and `Drop_Rat` do. That is another word.
fn differs_in_a_capital(a: &str, b: &str) -> bool {
    let first = a.bytes().zip(b.bytes()).find(|(a, b)| a != b);
    a.len() == b.len() && first.is_some_and(|(a, b)| a.is_ascii_uppercase() && b.is_ascii_uppercase())
}

/// A name's digits, and its letters in lower case. Separators do not count.
fn split(name: &str) -> (String, String) {
    let letters = name.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase);
    (name.chars().filter(char::is_ascii_digit).collect(), letters.collect())
}

/// Whether two names are one keystroke apart. The shorter they are, the fewer kinds of typo count.
pub(crate) fn is_typo(a: &[u8], b: &[u8]) -> bool {
    let (short, long) = if a.len() <= b.len() { (a, b) } else { (b, a) };
    if long.len() - short.len() > 1 {
        return false;
    }
    let start = short.iter().zip(long).take_while(|(a, b)| a == b).count();
    let end = short[start..].iter().rev().zip(long.iter().rev()).take_while(|(a, b)| a == b).count();
    match (&short[start..short.len() - end], &long[start..long.len() - end]) {
        ([], []) => true,
        ([], [extra]) => long.len() >= 5 || (start > 0 && long[start - 1] == *extra),
        ([_], [_]) => long.len() >= 6 || (long.len() == 5 && start >= 3),
        ([a, b], [c, d]) => a == d && b == c,
        _ => false,
    }
}
