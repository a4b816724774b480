//! What block sets and NPC groups share: members chosen by pattern, and sets that build on one another.

use fixedbitset::FixedBitSet;
use hylith_packs::{Diagnostic, Diagnostics, Value};
use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::forms::{members, text};
use super::keys::{Form, Keys};
use super::kind::Kind;
use super::tables;
use crate::table::Outcome;
use crate::{Table, Unusable, limits};

/// A list of names, each with its place. `mention` sees those that are no pattern.
pub(super) fn names(
    keys: &mut Keys<'_>,
    key: &'static str,
    meaning: &str,
    mention: impl Fn(hylith_packs::Field<'_>, &str),
) -> Vec<Value> {
    let name = text().then(|field, name| {
        if !is_pattern(&name) {
            mention(field, &name);
        }
        field.value().cloned()
    });
    keys.optional(key, members(name), meaning).unwrap_or_default()
}

pub(super) fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// Adds or removes the candidates that a pattern matches. Letter case counts.
pub(super) fn mark<'a>(
    set: &mut FixedBitSet,
    pattern: &str,
    is_member: bool,
    candidates: impl Iterator<Item = (usize, &'a str)>,
) {
    let pattern = WildMatch::new(pattern);
    candidates.filter(|(_, name)| pattern.matches(name)).for_each(|(place, _)| set.set(place, is_member));
}

/// Works out every set of a table, each after the sets that its `links` name.
///
/// `build` gets a set's id, its definition, and what became of each link.
pub(super) fn resolve<D, S>(
    kind: Kind,
    definitions: &Table<D>,
    diagnostics: &mut Diagnostics,
    links: impl Fn(&D) -> Vec<&Value>,
    build: impl FnMut(&str, &D, Vec<Outcome<S>>) -> Outcome<S>,
) -> Table<S> {
    let ids = definitions.ids().collect();
    let mut resolver = Resolver { kind, definitions, ids, diagnostics, links, build, done: FxHashMap::default() };
    definitions.convert(|id, _| resolver.set(id, &mut Vec::new()))
}

struct Resolver<'a, D, S, L, B> {
    kind: Kind,
    definitions: &'a Table<D>,
    ids: Vec<&'a str>,
    diagnostics: &'a mut Diagnostics,
    links: L,
    build: B,
    done: FxHashMap<usize, Outcome<S>>,
}

impl<D, S, L, B> Resolver<'_, D, S, L, B>
where
    L: Fn(&D) -> Vec<&Value>,
    B: FnMut(&str, &D, Vec<Outcome<S>>) -> Outcome<S>,
{
    /// `open` holds the places of the sets that wait for this one.
    fn set(&mut self, id: &str, open: &mut Vec<usize>) -> Outcome<S> {
        let definition = self.definitions.get(id)?;
        let place = self.definitions.index().find(id).ok_or(Unusable::Missing)?;
        if let Some(outcome) = self.done.get(&place) {
            return outcome.clone();
        }
        open.push(place);
        let linked: Result<Vec<_>, _> =
            (self.links)(definition).into_iter().map(|link| self.follow(link, open)).collect();
        open.pop();
        let outcome = linked.and_then(|linked| (self.build)(self.ids[place], definition, linked));
        self.done.insert(place, outcome.clone());
        outcome
    }

    /// The outer error is the fault of the link itself.
    fn follow(&mut self, link: &Value, open: &mut Vec<usize>) -> Result<Outcome<S>, Unusable> {
        let (id, kind) = (link.as_str().unwrap_or_default(), self.kind.name);
        let finding = if self.definitions.index().find(id).is_some_and(|place| open.contains(&place)) {
            Diagnostic::error("reference-cycle", format!("the {kind} `{id}` builds on itself"))
        } else if open.len() > limits::CHAIN {
            Diagnostic::error("limit", format!("more than {} {kind}s build on one another", limits::CHAIN))
        } else {
            return Ok(self.set(id, open));
        };
        let finding = finding.at(link.span()).with_help("remove this link");
        let reason = tables::unusable(self.kind, &finding);
        self.diagnostics.push(finding);
        Err(reason)
    }
}
