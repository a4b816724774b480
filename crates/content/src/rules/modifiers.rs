//! The lists of modifiers that armour, weapons and effects have.

use hylith_packs::Field;
use hylith_packs::form::Keys;

use crate::plain_keys::PlainKeys;

/// What something adds to, and multiplies, each of several named quantities: stats, or causes of damage.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Modifiers(Vec<Modifier>);

/// One entry of some [`Modifiers`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Modifier {
    /// The stat or the cause.
    pub name: String,
    /// Its `Amount`.
    pub amount: f32,
    /// Whether that is a factor or a fraction, instead of a flat amount.
    pub is_multiplicative: bool,
}

impl Modifiers {
    /// The entries for a name.
    pub fn of<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Modifier> {
        self.0.iter().filter(move |modifier| modifier.name == name)
    }

    /// The sum of the flat amounts for a name, and the sum of the others.
    pub fn sums(&self, name: &str) -> (f32, f32) {
        let (mut flat, mut fraction) = (0.0, 0.0);
        for modifier in self.of(name) {
            if modifier.is_multiplicative {
                fraction += modifier.amount;
            } else {
                flat += modifier.amount;
            }
        }
        (flat, fraction)
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads an object that has, for each name, a list of modifiers, one modifier, or a fraction.
    pub(crate) fn decode(field: Field<'_>) -> Self {
        let mut modifiers = Vec::new();
        for (name, entry) in field.entries() {
            let Some(value) = entry.value() else { continue };
            entry.describe(|| serde_json::json!({"type": ["array", "object", "number"]}));
            if let Some(fraction) = value.as_f64() {
                modifiers.push(Modifier { name: name.to_owned(), amount: fraction as f32, is_multiplicative: true });
                continue;
            }
            let list = if value.as_array().is_some() { entry.items().collect() } else { vec![entry] };
            for mut keys in list.into_iter().map(Keys::open) {
                let (kind, amount) = (keys.text("CalculationType"), keys.float("Amount", 0.0));
                let is_multiplicative = matches!(kind.as_deref(), Some("Multiplicative" | "Percent"));
                // Hylith does not move a stat's minimum.
                if keys.text("Target").as_deref() != Some("Min") {
                    modifiers.push(Modifier { name: name.to_owned(), amount, is_multiplicative });
                }
            }
        }
        Self(modifiers)
    }
}
