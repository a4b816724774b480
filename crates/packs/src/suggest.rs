//! Spelling suggestions.

/// The candidate that `name` is most likely a misspelling of, ignoring case, if any is near enough.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let max_distance = (name.len() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(name.len()) <= max_distance && candidate.len() <= 256)
        .filter(|candidate| missing_letters(&name, candidate) <= max_distance)
        .map(|candidate| (strsim::osa_distance(&name, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= max_distance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// How many of the ASCII letters of a name in lower case are lacking in a candidate. The distance is at least that, and this
/// is far quicker to find.
fn missing_letters(name: &str, candidate: &str) -> usize {
    let mut spare = [0_i16; 26];
    let slot = |letter: u8| usize::from(letter.to_ascii_lowercase() - b'a');
    candidate.bytes().filter(u8::is_ascii_alphabetic).for_each(|letter| spare[slot(letter)] += 1);
    name.bytes().filter(u8::is_ascii_alphabetic).for_each(|letter| spare[slot(letter)] -= 1);
    spare.iter().map(|&count| usize::from(count.min(0).unsigned_abs())).sum()
}

/// The question "did you mean ...?" for the [`nearest`] candidate, or for the shortest one that has `name` as a part, as
/// `MaxHealth` has `Health`. The nearest one wins if it is only a slip of one or two letters away.
pub fn did_you_mean<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<String> {
    let candidates: Vec<&str> = candidates.into_iter().collect();
    let is_slip = |candidate: &str| strsim::osa_distance(&name.to_lowercase(), &candidate.to_lowercase()) <= 2;
    let meant = match nearest(name, candidates.iter().copied()) {
        Some(near) if is_slip(near) => Some(near),
        near => {
            let longer = candidates.iter().copied().filter(|candidate| has_part(candidate, name));
            longer.min_by_key(|candidate| (candidate.len(), *candidate)).or(near)
        }
    };
    meant.map(|candidate| format!("did you mean `{candidate}`?"))
}

/// Whether `part` is one or more whole words of `name`. A word starts with a capital, or after a sign such as `_`.
fn has_part(name: &str, part: &str) -> bool {
    /// Shorter parts, such as `Id` and `Max`, are in too many names to tell which is meant.
    const MIN_PART_BYTES: usize = 4;
    let (name, part) = (name.as_bytes(), part.as_bytes());
    if part.len() < MIN_PART_BYTES || part.len() >= name.len() || name.len() > 256 {
        return false;
    }
    let is_boundary = |at: usize| {
        at == 0 || at == name.len() || !name[at].is_ascii_lowercase() || !name[at - 1].is_ascii_alphabetic()
    };
    let mut windows = name.windows(part.len()).enumerate();
    windows.any(|(at, window)| window.eq_ignore_ascii_case(part) && is_boundary(at) && is_boundary(at + part.len()))
}
