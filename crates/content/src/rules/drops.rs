//! Drop lists.

use hylith_packs::Field;

use super::Rules;
use crate::procedure;

/// The most containers that one roll visits, whatever counts its list asks for.
const MOST_VISITS: u32 = 4096;
/// How many lists may name one another in a row.
const DEEPEST: usize = 16;

/// What a block or an NPC may leave behind. [`Content::roll`](crate::Content::roll) draws from it.
#[derive(Debug, Clone, PartialEq)]
pub struct DropList(Container);

/// One result of a [`DropList`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Loot {
    /// The item's id.
    pub item: String,
    /// How many, at least 1.
    pub quantity: i32,
    /// The stack's metadata.
    pub metadata: Option<serde_json::Value>,
}

#[derive(Debug, Clone, PartialEq)]
enum Container {
    Empty,
    Single(Loot, [i32; 2]),
    /// In each pass, every child drops with its weight in percent.
    Multiple(Vec<(f64, Container)>, [i32; 2]),
    /// Each roll picks one child by its relative weight.
    Choice(Vec<(f64, Container)>, [i32; 2]),
    Named(String),
}

impl DropList {
    /// The list that the packs have under an id. It gives nothing if there is none.
    pub fn named(id: &str) -> Self {
        Self(Container::Named(id.into()))
    }

    /// Reads an id, or a list written in its place.
    pub(crate) fn decode(field: Field<'_>) -> Option<Self> {
        Some(field.value()?.as_str().map_or_else(|| Self(Container::decode(field.get("Container"))), Self::named))
    }
}

impl Container {
    fn decode(field: Field<'_>) -> Self {
        let range = |owner: Field<'_>, keys: [&str; 2]| {
            let [least, most] = keys.map(|key| owner.get(key).int(0..=1_000_000).unwrap_or(1));
            [least, most.max(least)]
        };
        let children = || {
            let weight = |child: Field<'_>| child.get("Weight").f64().unwrap_or(100.0).max(0.0);
            field.get("Containers").items().map(|child| (weight(child), Self::decode(child))).collect()
        };
        let kinds = ["Single", "Multiple", "Choice", "Droplist", "Empty"].map(|kind| (kind, kind));
        match field.get("Type").forgiving().choice(&kinds) {
            Some("Single") => {
                let item = field.get("Item");
                let Some(id) = item.get("ItemId").str() else { return Self::Empty };
                let drop = Loot { item: id.into(), quantity: 1, metadata: procedure::object(item.get("Metadata")) };
                Self::Single(drop, range(item, ["QuantityMin", "QuantityMax"]))
            }
            Some("Multiple") => Self::Multiple(children(), range(field, ["MinCount", "MaxCount"])),
            Some("Choice") => Self::Choice(children(), range(field, ["RollsMin", "RollsMax"])),
            Some("Droplist") => field.get("DroplistId").str().map_or(Self::Empty, |id| Self::Named(id.into())),
            _ => Self::Empty,
        }
    }
}

struct Roll<'a, R> {
    rules: &'a Rules,
    random: R,
    visits: u32,
    /// The lists that were entered. Each is entered once.
    entered: Vec<u32>,
    drops: Vec<Loot>,
}

impl Rules {
    pub(crate) fn roll(&self, list: &DropList, random: impl FnMut() -> f64) -> Vec<Loot> {
        let mut roll = Roll { rules: self, random, visits: 0, entered: Vec::new(), drops: Vec::new() };
        roll.visit(&list.0, 0);
        roll.drops
    }
}

impl<R: FnMut() -> f64> Roll<'_, R> {
    fn visit(&mut self, container: &Container, depth: usize) {
        match container {
            Container::Empty => {}
            Container::Single(drop, range) => {
                let quantity = self.whole(*range);
                self.drops.extend((quantity > 0).then(|| Loot { quantity, ..drop.clone() }));
            }
            &Container::Multiple(ref children, [least, most]) => {
                let passes = (f64::from(least) + f64::from(most - least) * (self.random)()).round() as usize;
                for (percent, child) in children.iter().cycle().take(passes * children.len()) {
                    if !self.may_go_on() {
                        break;
                    } else if (self.random)() * 100.0 < *percent {
                        self.visit(child, depth);
                    }
                }
            }
            Container::Choice(children, range) => {
                let total: f64 = children.iter().map(|(weight, _)| weight).sum();
                for _ in 0..self.whole(*range) {
                    if !self.may_go_on() {
                        break;
                    }
                    let mut rest = (self.random)() * total;
                    let picked = children.iter().find(|(weight, _)| {
                        rest -= weight;
                        rest < 0.0
                    });
                    picked.into_iter().for_each(|(_, child)| self.visit(child, depth));
                }
            }
            Container::Named(id) => {
                let lists = &self.rules.drop_lists;
                let index = lists.index(id).filter(|index| depth < DEEPEST && !self.entered.contains(index));
                self.entered.extend(index);
                if let Some((_, list)) = index.and_then(|index| lists.get(index)) {
                    self.visit(&list.0, depth + 1);
                }
            }
        }
    }

    fn may_go_on(&mut self) -> bool {
        self.visits += 1;
        self.visits <= MOST_VISITS
    }

    fn whole(&mut self, [least, most]: [i32; 2]) -> i32 {
        (least + (f64::from(most - least + 1) * (self.random)()) as i32).min(most)
    }
}
