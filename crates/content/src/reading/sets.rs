//! What block sets and NPC groups share: members chosen by pattern, and sets that build on one another.

use fixedbitset::FixedBitSet;
use hylith_packs::form::{Form, Keys, long_list, string};
use hylith_packs::{Diagnostic, Diagnostics, Table, Unusable, Value};
use rustc_hash::FxHashMap;
use wildmatch::WildMatch;

use super::AssetKind;

/// A set, or the reason why it cannot be used.
pub type Resolved<S> = Result<std::sync::Arc<S>, Unusable>;

/// Reads a list of names and patterns, each with its span. `on_name` is called for each that is not a pattern.
pub fn name_list(
    keys: &mut Keys<'_>,
    key: &'static str,
    meaning: &str,
    on_name: impl Fn(hylith_packs::Field<'_>, &str),
) -> Vec<Value> {
    let name = string().then(|field, name| {
        if !is_pattern(&name) {
            on_name(field, &name);
        }
        field.value().cloned()
    });
    keys.optional(key, long_list(name), meaning).unwrap_or_default()
}

/// Whether a name has the wildcards `*` or `?`.
pub fn is_pattern(name: &str) -> bool {
    name.contains(['*', '?'])
}

/// Adds or removes the candidates that a pattern matches. Letter case counts.
pub fn set_matching<'a>(
    set: &mut FixedBitSet,
    pattern: &str,
    is_member: bool,
    candidates: impl Iterator<Item = (usize, &'a str)>,
) {
    let pattern = WildMatch::new(pattern);
    for (position, name) in candidates {
        if pattern.matches(name) {
            set.set(position, is_member);
        }
    }
}

/// Builds every set of a table, each after the sets that its `links` name. Cycles and overlong chains are errors.
///
/// `build` gets a set's id, its definition, and what became of each link.
pub fn resolve<D, S>(
    kind: AssetKind,
    definitions: &Table<D>,
    diagnostics: &mut Diagnostics,
    links: impl Fn(&D) -> Vec<&Value>,
    build: impl FnMut(&str, &D, Vec<Resolved<S>>) -> Resolved<S>,
) -> Table<S> {
    let ids = definitions.ids().collect();
    let mut resolver = Resolver { kind, definitions, ids, diagnostics, links, build, resolved: FxHashMap::default() };
    definitions.convert(|id, _| resolver.set(id, &mut Vec::new()))
}

struct Resolver<'a, D, S, L, B> {
    kind: AssetKind,
    definitions: &'a Table<D>,
    ids: Vec<&'a str>,
    diagnostics: &'a mut Diagnostics,
    links: L,
    build: B,
    resolved: FxHashMap<usize, Resolved<S>>,
}

impl<D, S, L, B> Resolver<'_, D, S, L, B>
where
    L: Fn(&D) -> Vec<&Value>,
    B: FnMut(&str, &D, Vec<Resolved<S>>) -> Resolved<S>,
{
    /// Builds one set, or returns it if it is already built. `in_progress` holds the positions of the sets that are
    /// waiting for it.
    fn set(&mut self, id: &str, in_progress: &mut Vec<usize>) -> Resolved<S> {
        let definition = self.definitions.get(id)?;
        let position = self.definitions.index().find(id).ok_or(Unusable::Missing)?;
        if let Some(outcome) = self.resolved.get(&position) {
            return outcome.clone();
        }
        in_progress.push(position);
        let linked: Result<Vec<_>, _> =
            (self.links)(definition).into_iter().map(|link| self.follow(link, in_progress)).collect();
        in_progress.pop();
        let outcome = linked.and_then(|linked| (self.build)(self.ids[position], definition, linked));
        self.resolved.insert(position, outcome.clone());
        outcome
    }

    /// Builds the set that a link names. The outer error means that the link closes a cycle or makes the chain too
    /// long. The inner one is the linked set's own.
    fn follow(&mut self, link: &Value, in_progress: &mut Vec<usize>) -> Result<Resolved<S>, Unusable> {
        let (id, kind) = (link.as_str().unwrap_or_default(), self.kind.name);
        let finding = if self.definitions.index().find(id).is_some_and(|position| in_progress.contains(&position)) {
            Diagnostic::error("reference-cycle", format!("the {kind} `{id}` builds on itself"))
        } else if in_progress.len() > hylith_packs::limits::CHAIN_LENGTH {
            Diagnostic::error(
                "limit",
                format!("more than {} {kind}s build on one another", hylith_packs::limits::CHAIN_LENGTH),
            )
        } else {
            return Ok(self.set(id, in_progress));
        };
        let finding = finding.at(link.span()).with_help("remove this link");
        let reason = super::unusable(self.kind, &finding);
        self.diagnostics.push(finding);
        Err(reason)
    }
}
