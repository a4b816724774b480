//! Drop lists.

use std::collections::BTreeSet;

use hylith_packs::form::{Form, Keys, any_list, custom, limited_integer, number, raw_object, string};
use hylith_packs::{Diagnostic, Field};
use serde_json::json;

use super::Rules;

/// The most containers that one roll visits, whatever counts its list asks for.
const MAX_VISITS: u32 = 4096;
/// How many lists may name one another in a row.
const MAX_LIST_DEPTH: usize = 16;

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

    /// The id of a drop list, or a drop list written in its place.
    pub(crate) fn form() -> impl Form<Value = Self> {
        let read = |field: Field<'_>| {
            field.links_to("drop list");
            match field.value()?.as_str() {
                Some(id) => Some(Self::named(id)),
                None => Some(Self::decode(&mut Keys::open(field))),
            }
        };
        custom(read, || json!({"type": ["string", "object"]}))
    }

    pub(crate) fn decode(keys: &mut Keys<'_>) -> Self {
        let container = keys.nested("Container", "what drops", Container::decode);
        let place = keys.at("Container");
        if place.is_checked()
            && container.has(&|inner| matches!(inner, Container::Named(_)))
            && !container.has(&|inner| matches!(inner, Container::Single(..)))
        {
            let finding =
                Diagnostic::tolerated("only-references", "the drop list holds only references to other lists");
            place.report(
                finding.with_help("add a `Single` container with an item, or copy the other lists' entries in"),
            );
        }
        Self(container)
    }
}

impl Container {
    fn decode(keys: &mut Keys<'_>) -> Self {
        /// The values of a container's `Type`.
        const TYPES: &[(&str, &str)] = &[
            ("Single", "Single"),
            ("Multiple", "Multiple"),
            ("Choice", "Choice"),
            ("Droplist", "Droplist"),
            ("Empty", "Empty"),
        ];
        keys.field().is_a("drop container");
        keys.field().describe_key("Type", || json!({"description": "the kind of container"}));
        let kind = keys.at("Type").forgiving().required().type_choice(TYPES);
        match kind {
            Some("Single") => {
                keys.at("Item").forgiving().required();
                keys.nested("Item", "the item that drops", |keys| {
                    let item = keys.optional("ItemId", string(), "the item's id");
                    let metadata = keys.optional("Metadata", raw_object(), "the stack's metadata");
                    let range = count_range(keys, ["QuantityMin", "QuantityMax"]);
                    keys.at("ItemId").forgiving().required();
                    item.map_or(Self::Empty, |item| Self::Single(Loot { item, quantity: 1, metadata }, range))
                })
            }
            Some("Multiple") => Self::Multiple(Self::children(keys), count_range(keys, ["MinCount", "MaxCount"])),
            Some("Choice") => Self::Choice(Self::children(keys), count_range(keys, ["RollsMin", "RollsMax"])),
            Some("Droplist") => {
                keys.at("DroplistId").forgiving().required();
                keys.optional("DroplistId", string(), "another drop list").map_or(Self::Empty, Self::Named)
            }
            Some(_) => Self::Empty,
            None => {
                keys.field().has_other_keys();
                Self::Empty
            }
        }
    }

    /// Whether this container, or one inside it, passes a test.
    fn has(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        match self {
            Self::Multiple(children, _) | Self::Choice(children, _) => {
                children.iter().any(|(_, child)| child.has(test))
            }
            _ => test(self),
        }
    }

    /// The inner containers, each with its weight.
    fn children(keys: &mut Keys<'_>) -> Vec<(f64, Self)> {
        let read = |field: Field<'_>| {
            let keys = &mut Keys::open(field);
            Some((keys.or("Weight", number(), 100.0, "its chance").max(0.0), Self::decode(keys)))
        };
        // Containers are recursive, so the schema does not describe the inner ones.
        keys.or_default("Containers", any_list(custom(read, || json!({"type": "object"}))), "the inner containers")
    }
}

fn count_range(keys: &mut Keys<'_>, names: [&'static str; 2]) -> [i32; 2] {
    let [min, max] = names.map(|key| keys.or(key, limited_integer(0..=1_000_000), 1, "one end of the range of counts"));
    let place = keys.at(names[1]);
    if max < min && place.is_present() && place.is_checked() {
        let message = format!("`{}` is below `{}`, so the count is always {min}", names[1], names[0]);
        place.report(Diagnostic::warning("reversed-range", message).with_help("swap the two numbers"));
    }
    [min, max.max(min)]
}

/// The state of one draw from a drop list.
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

    pub(crate) fn missing_lists(&self, id: &str) -> Vec<String> {
        let first = Container::Named(id.to_owned());
        let (mut pending, mut seen, mut missing) = (vec![&first], BTreeSet::new(), Vec::new());
        while let Some(container) = pending.pop() {
            match container {
                Container::Multiple(children, _) | Container::Choice(children, _) => {
                    pending.extend(children.iter().map(|(_, child)| child));
                }
                Container::Named(id) if seen.insert(id.to_lowercase()) => match self.drop_lists.by_name(id) {
                    Some((_, list)) => pending.push(&list.0),
                    None => missing.push(id.clone()),
                },
                _ => {}
            }
        }
        missing
    }
}

impl<R: FnMut() -> f64> Roll<'_, R> {
    fn visit(&mut self, container: &Container, depth: usize) {
        match container {
            Container::Empty => {}
            Container::Single(drop, range) => {
                let quantity = self.random_count(*range);
                if quantity > 0 {
                    self.drops.push(Loot { quantity, ..drop.clone() });
                }
            }
            &Container::Multiple(ref children, [min, max]) => {
                let passes = (f64::from(min) + f64::from(max - min) * (self.random)()).round() as usize;
                for (percent, child) in children.iter().cycle().take(passes * children.len()) {
                    if !self.count_visit() {
                        break;
                    } else if (self.random)() * 100.0 < *percent {
                        self.visit(child, depth);
                    }
                }
            }
            Container::Choice(children, range) => {
                for _ in 0..self.random_count(*range) {
                    if !self.count_visit() {
                        break;
                    }
                    let picked = crate::pick_weighted(children, |(weight, _)| *weight, (self.random)());
                    if let Some((_, child)) = picked {
                        self.visit(child, depth);
                    }
                }
            }
            Container::Named(id) => {
                let lists = &self.rules.drop_lists;
                let index = lists.index(id).filter(|index| depth < MAX_LIST_DEPTH && !self.entered.contains(index));
                self.entered.extend(index);
                if let Some((_, list)) = index.and_then(|index| lists.get(index)) {
                    self.visit(&list.0, depth + 1);
                }
            }
        }
    }

    /// Counts a visit, and returns whether the roll is still within [`MAX_VISITS`].
    fn count_visit(&mut self) -> bool {
        self.visits += 1;
        self.visits <= MAX_VISITS
    }

    fn random_count(&mut self, [min, max]: [i32; 2]) -> i32 {
        (min + (f64::from(max - min + 1) * (self.random)()) as i32).min(max)
    }
}
