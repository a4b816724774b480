//! Keeps what a codec does not understand.

use bson::{Bson, Document};

/// Brings `stored` up to date with `current`, and leaves alone whatever the codec did not change.
///
/// `decoded` is what the codec made of `stored` when it read it. A key that is not in there is unknown to the codec
/// and stays, at any depth. A value that has not changed keeps its stored form, with its type and all its digits.
pub fn carry_over(stored: &mut Document, decoded: &Document, current: &Document) {
    for key in decoded.keys().filter(|key| !current.contains_key(key)) {
        stored.remove(key);
    }
    for (key, now) in current {
        match (stored.get_mut(key), decoded.get(key), now) {
            (_, Some(before), _) if before == now => {}
            (Some(Bson::Document(stored)), Some(Bson::Document(before)), Bson::Document(now)) => {
                carry_over(stored, before, now)
            }
            _ => _ = stored.insert(key, now.clone()),
        }
    }
}
