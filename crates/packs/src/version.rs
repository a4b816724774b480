//! Version ranges as manifests write them.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use semver::Version;

/// A set of versions, such as `>=0.7.5 <0.8.0`, `^1.2.3 || 2.x` or `1.0.0 - 1.4.0`. The default is `*`.
///
/// A bare `0.5.0` means any 0.5, and a bare version with another patch number is refused as unclear. A pre-release is
/// in a range other than `*` only where the range names a pre-release of the same version.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct VersionRange {
    text: String,
    /// A version must meet every bound of one alternative. None at all stands for `*`.
    alternatives: Vec<Vec<Bound>>,
}

/// The reason why text is not a [`VersionRange`].
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RangeError {
    /// A version without an operator has a patch number, so it could mean itself or its successors too.
    #[error("`{0}` needs an operator: write `={0}` for just that version, or `^{0}` for compatible later ones too")]
    BareVersion(String),
    /// A part is neither a comparison nor a version.
    #[error("`{0}` is not a version range: write one like `*`, `0.7.x`, `^1.2.3` or `>=0.7.5 <0.8.0`")]
    Malformed(String),
}

/// One comparison: the orderings that a version may have relative to this one.
type Bound = (&'static [Ordering], Version);

/// The bound `>=`.
const AT_LEAST: &[Ordering] = &[Ordering::Greater, Ordering::Equal];
/// The bound `<=`.
const AT_MOST: &[Ordering] = &[Ordering::Less, Ordering::Equal];
/// The bound `>`.
const ABOVE: &[Ordering] = &[Ordering::Greater];
/// The bound `<`.
const BELOW: &[Ordering] = &[Ordering::Less];

impl VersionRange {
    /// Whether `version` is in the range.
    pub fn contains(&self, version: &Version) -> bool {
        let release = |version: &Version| (version.major, version.minor, version.patch);
        let admits = |bounds: &Vec<Bound>| {
            let opted_in = |(_, bound): &Bound| !bound.pre.is_empty() && release(bound) == release(version);
            bounds.iter().all(|(allowed, bound)| allowed.contains(&version.cmp_precedence(bound)))
                && (version.pre.is_empty() || bounds.iter().any(opted_in))
        };
        self.alternatives.is_empty() || self.alternatives.iter().any(admits)
    }
}

impl FromStr for VersionRange {
    type Err = RangeError;

    fn from_str(text: &str) -> Result<Self, RangeError> {
        match text.trim() {
            "" | "*" => Ok(Self::default()),
            text => Ok(Self {
                text: text.to_owned(),
                alternatives: text.split("||").map(alternative).collect::<Result<_, _>>()?,
            }),
        }
    }
}

impl fmt::Display for VersionRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.text.is_empty() { "*" } else { &self.text })
    }
}

fn alternative(text: &str) -> Result<Vec<Bound>, RangeError> {
    let malformed = || RangeError::Malformed(text.trim().to_owned());
    let words: Vec<&str> = text.split_whitespace().collect();
    match words[..] {
        [] => return Err(malformed()),
        [from, "-", to] => {
            return Ok([bounds(">=", from), bounds("<=", to)]
                .into_iter()
                .collect::<Option<Vec<_>>>()
                .ok_or_else(malformed)?
                .concat());
        }
        _ => {}
    }
    let mut all = Vec::new();
    let mut words = words.into_iter();
    while let Some(word) = words.next() {
        let version = word.trim_start_matches(['<', '>', '=', '^', '~']);
        let operator = &word[..word.len() - version.len()];
        let version = if version.is_empty() { words.next().ok_or_else(malformed)? } else { version };
        if operator.is_empty() && Version::parse(version).is_ok_and(|bare| bare.patch != 0) {
            return Err(RangeError::BareVersion(version.to_owned()));
        }
        all.extend(bounds(operator, version).ok_or_else(malformed)?);
    }
    Ok(all)
}

/// The comparisons that one operator and version stand for.
fn bounds(operator: &str, text: &str) -> Option<Vec<Bound>> {
    let (low, given) = parse_partial(text)?;
    // The first version after all that share the leading `parts` numbers.
    let after = |parts: usize| {
        Some(match parts {
            1 => Version::new(low.major.checked_add(1)?, 0, 0),
            2 => Version::new(low.major, low.minor.checked_add(1)?, 0),
            _ => Version::new(low.major, low.minor, low.patch.checked_add(1)?),
        })
    };
    let sharing = |parts: usize| Some(vec![(AT_LEAST, low.clone()), (BELOW, after(parts)?)]);
    match (operator, given) {
        ("" | ">=" | "<=" | "=", 0) => Some(Vec::new()),
        (_, 0) => None,
        ("=", 3) => Some(vec![(AT_LEAST, low.clone()), (AT_MOST, low)]),
        ("" | "=" | "~", _) => sharing(given.min(2)),
        ("^", _) => {
            sharing([low.major, low.minor].iter().position(|&part| part != 0).map_or(3, |at| at + 1).min(given))
        }
        (">=", _) => Some(vec![(AT_LEAST, low)]),
        ("<", _) => Some(vec![(BELOW, low)]),
        (">", 3) => Some(vec![(ABOVE, low)]),
        ("<=", 3) => Some(vec![(AT_MOST, low)]),
        (">", _) => Some(vec![(AT_LEAST, after(given)?)]),
        ("<=", _) => Some(vec![(BELOW, after(given)?)]),
        _ => None,
    }
}

/// Parses a version whose last numbers may be missing or wildcards, such as `1.x`. Also returns how many numbers were
/// given.
pub(crate) fn parse_partial(text: &str) -> Option<(Version, usize)> {
    if let Ok(version) = Version::parse(text) {
        return Some((version, 3));
    }
    let parts: Vec<&str> = text.split('.').collect();
    let given = parts.iter().rposition(|part| !matches!(*part, "x" | "X" | "*")).map_or(0, |at| at + 1);
    let number = |at: usize| if at < given { parts[at].parse().ok() } else { Some(0) };
    (parts.len() <= 3 && given < 3).then_some((Version::new(number(0)?, number(1)?, 0), given))
}
