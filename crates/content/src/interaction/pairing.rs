//! Joins the packs' interactions with a recording's.
//!
//! A recorded root has its id, but an interaction has only an index, which differs from one run of the game's server to
//! the next. So the two sides are walked together: from the roots that items and blocks name, and from those with the
//! same id, along the links of each. The recorded records are the ones that run, since clients have those. The paired
//! asset supplies what they lack: the name of the type, and the keys that only the server reads.

use std::mem::discriminant;
use std::sync::Arc;

use hylith_packs::{Diagnostic, Diagnostics};
use hylith_protocol::packets::{self as p, Interaction as Sent};

use super::compile::{by_name, by_time, compile_all};
use super::{Action, Interaction, Interactions, NO_INDEX, Root, Roots, sent, shared_keys};

/// How many ids a finding about mismatches names.
const MAX_NAMED: usize = 5;

/// The three recorded registries, with each entry at its index.
pub(crate) struct RecordedInteractions {
    pub(crate) interactions: Vec<Option<Sent>>,
    pub(crate) roots: Vec<Option<p::RootInteraction>>,
    pub(crate) unarmed: Roots,
}

/// What a record refers to.
#[derive(Clone, Copy)]
pub(super) enum Link {
    Interaction(i32),
    Root(i32),
}

/// The recorded index of each of the packs' roots.
pub(crate) struct RootMap(Vec<i32>);

struct Walk<'a> {
    own: &'a Interactions,
    recorded: &'a RecordedInteractions,
    /// For each recorded interaction, the index of its asset.
    interactions: Vec<Option<usize>>,
    /// The same for each recorded root.
    roots: Vec<Option<usize>>,
    /// Links that have yet to be followed: the recorded one, and the asset's.
    pending: Vec<(Link, Link)>,
    /// The ids of the assets whose records have another type or other links.
    mismatches: Vec<&'a str>,
}

/// Makes the interactions that run under a recording. `seeds` are pairs of a recorded root and one of `own`'s that are
/// known to be the same.
pub(crate) fn pair(
    mut own: Interactions,
    recorded: RecordedInteractions,
    seeds: &[(i32, i32)],
    diagnostics: &mut Diagnostics,
) -> (Interactions, RootMap) {
    let (paired_interactions, paired_roots) = walk(&own, &recorded, seeds, diagnostics);
    let mut root_map = RootMap(vec![NO_INDEX; own.roots.len()]);
    for (index, asset) in (0..).zip(&paired_roots) {
        if let Some(asset) = *asset {
            root_map.0[asset] = index;
        }
    }

    let mut interactions = Vec::with_capacity(recorded.interactions.len());
    for (record, asset) in recorded.interactions.into_iter().zip(paired_interactions) {
        interactions.push(match (record, asset.map(|index| &own.interactions[index])) {
            (None, _) => sent::missing(""),
            (Some(record), None) => sent::without_asset(record),
            (Some(record), Some(asset)) => {
                let (id, type_name, action) =
                    (asset.id.clone(), asset.type_name.clone(), root_map.action(&asset.action));
                Interaction { id, type_name, action, sent: record, ..*asset }
            }
        });
    }
    let mut roots = Vec::with_capacity(recorded.roots.len());
    for (record, asset) in recorded.roots.into_iter().zip(paired_roots) {
        let tags = asset.map(|index| own.roots[index].tags.clone()).unwrap_or_default();
        roots.push(match record {
            Some(sent) => Root { id: sent.id.clone().unwrap_or_default(), sent, tags, ..Root::default() },
            None => shared_keys::empty_root(""),
        });
    }
    compile_all(&interactions, &mut roots, diagnostics);

    for config in own.projectile_configs.entries_mut() {
        root_map.apply(&mut config.interactions);
    }
    for index in own.inline_roots.values_mut().flatten() {
        *index = usize::try_from(*index).map_or(NO_INDEX, |own| root_map.0[own]);
    }
    let root_indexes = (0..).zip(&roots).map(|(index, root)| (root.id.to_lowercase(), index)).collect();
    (Interactions { interactions, roots, root_indexes, unarmed: recorded.unarmed, ..own }, root_map)
}

/// The index of the asset for each recorded interaction, and for each recorded root.
fn walk(
    own: &Interactions,
    recorded: &RecordedInteractions,
    seeds: &[(i32, i32)],
    diagnostics: &mut Diagnostics,
) -> (Vec<Option<usize>>, Vec<Option<usize>>) {
    let mut walk = Walk {
        own,
        recorded,
        interactions: vec![None; recorded.interactions.len()],
        roots: vec![None; recorded.roots.len()],
        pending: Vec::new(),
        mismatches: Vec::new(),
    };
    let of_empty_hand = recorded.unarmed.all().iter().filter_map(|&(kind, root)| Some((root, own.unarmed.get(kind)?)));
    for (root, asset) in seeds.iter().copied().chain(of_empty_hand) {
        walk.follow(root, asset);
    }
    let named = || (0..).zip(&recorded.roots).filter_map(|(index, root)| Some((index, root.as_ref()?.id.as_deref()?)));
    for (index, id) in named() {
        walk.follow(index, own.root_index(id).unwrap_or(NO_INDEX));
    }

    // The game has built-in roots of its own, and inline ones in assets that Hylith does not read. Both start with a star.
    let lacks_asset = |&(index, id): &(i32, &str)| walk.roots[index as usize].is_none() && !id.starts_with('*');
    let unpaired: Vec<_> = named().filter(lacks_asset).map(|(_, id)| id).collect();
    report(diagnostics, &unpaired, "roots of the recording are in no pack");
    report(diagnostics, &walk.mismatches, "interactions or roots differ from the recorded ones");
    (walk.interactions, walk.roots)
}

fn report(diagnostics: &mut Diagnostics, ids: &[&str], problem: &str) {
    if ids.is_empty() {
        return;
    }
    let (count, named) = (ids.len(), ids[..ids.len().min(MAX_NAMED)].join(", "));
    let message = format!(
        "{count} {problem}, such as {named}. They run as recorded, without what only the server knows of them, such as \
         their damage"
    );
    let help = "give the server the packs that the recording was taken with, or take it anew";
    diagnostics.push(Diagnostic::warning("recording-mismatch", message).with_help(help));
}

impl Walk<'_> {
    /// Pairs two roots, and all that they lead to.
    fn follow(&mut self, recorded_root: i32, own_root: i32) {
        self.pending.push((Link::Root(recorded_root), Link::Root(own_root)));
        while let Some(links) = self.pending.pop() {
            _ = match links {
                (Link::Root(recorded), Link::Root(own)) => self.pair_roots(recorded, own),
                (Link::Interaction(recorded), Link::Interaction(own)) => self.pair_interactions(recorded, own),
                _ => None,
            };
        }
    }

    /// Gives `None` if either does not exist, or if the recorded one is paired already.
    fn pair_roots(&mut self, recorded_index: i32, own_index: i32) -> Option<()> {
        let at = usize::try_from(recorded_index).ok()?;
        let (recorded, asset) = (self.recorded.roots.get(at)?.as_ref()?, self.own.root(own_index)?);
        if self.roots[at].is_some() {
            return None;
        }
        self.roots[at] = Some(own_index as usize);
        if recorded.interactions.len() != asset.sent.interactions.len() {
            self.mismatches.push(&asset.id);
            return None;
        }
        for (&recorded, &own) in recorded.interactions.iter().zip(&asset.sent.interactions) {
            self.pending.push((Link::Interaction(recorded), Link::Interaction(own)));
        }
        Some(())
    }

    /// The same for interactions.
    fn pair_interactions(&mut self, recorded_index: i32, own_index: i32) -> Option<()> {
        let at = usize::try_from(recorded_index).ok()?;
        let (recorded, asset) = (self.recorded.interactions.get(at)?.as_ref()?, self.own.interaction(own_index)?);
        if self.interactions[at].is_some() {
            return None;
        }
        // A plugin's type is sent as whichever record it extends, which the packs do not say.
        if discriminant(recorded) != discriminant(&asset.sent) && !asset.needs_handler {
            self.mismatches.push(&asset.id);
            return None;
        }
        self.interactions[at] = Some(own_index as usize);
        let (recorded_links, own_links) = (links(recorded), links(&asset.sent));
        if recorded_links.len() == own_links.len() {
            self.pending.extend(recorded_links.into_iter().zip(own_links));
        } else if !asset.needs_handler {
            self.mismatches.push(&asset.id);
        }
        Some(())
    }
}

impl RootMap {
    /// Changes an owner's roots to their recorded indexes, and drops those that the recording lacks.
    pub(crate) fn apply(&self, roots: &mut Roots) {
        *roots = roots.by_type.iter().map(|&(kind, root)| (kind, self.get(root))).collect();
    }

    fn get(&self, root: i32) -> i32 {
        usize::try_from(root).ok().and_then(|at| self.0.get(at)).copied().unwrap_or(NO_INDEX)
    }

    fn action(&self, action: &Action) -> Action {
        let mut action = action.clone();
        match &mut action {
            Action::Selector { hit_block } => *hit_block = self.get(*hit_block),
            Action::Wielding(guard) => Arc::make_mut(guard).blocked_root = self.get(guard.blocked_root),
            Action::SpawnMinecart { interactions, .. } => self.apply(interactions),
            _ => {}
        }
        action
    }
}

/// All that a record refers to, in an order that does not depend on the order of its maps.
pub(super) fn links(sent: &Sent) -> Vec<Link> {
    let (mut interactions, mut roots) = (Vec::new(), Vec::new());
    if let Some((next, failed)) = sent.next_and_failed() {
        interactions.extend([next, failed]);
    }
    let by_type = |forks: &Option<Vec<(p::InteractionType, i32)>>| {
        let mut forks = forks.clone().unwrap_or_default();
        forks.sort_by_key(|&(kind, _)| kind as u8);
        forks.into_iter().map(|(_, root)| root)
    };
    match sent {
        Sent::SerialInteraction(serial) => interactions.extend(&serial.serial_interactions),
        Sent::ParallelInteraction(parallel) => roots.extend(&parallel.next),
        Sent::ReplaceInteraction(replace) => roots.push(replace.default_value),
        Sent::RepeatInteraction(repeat) => roots.push(repeat.fork_interactions),
        Sent::RunRootInteraction(run) => roots.push(run.root_interaction),
        Sent::FirstClickInteraction(click) => interactions.extend([click.click, click.held]),
        Sent::ChainingInteraction(chaining) => {
            interactions.extend(&chaining.chaining_next);
            interactions.extend(by_name(chaining.flags.iter().flatten().map(|(name, next)| (name, *next))));
        }
        Sent::ChargingInteraction(charging) => {
            interactions.extend(by_time(&charging.charged_next).into_iter().chain([charging.failed]));
            roots.extend(by_type(&charging.forks));
        }
        Sent::WieldingInteraction(wielding) => {
            // Early builds of the game send `Next` a second time, at the run time.
            interactions
                .extend([by_time(&wielding.charged_next).first().copied().unwrap_or(NO_INDEX), wielding.failed]);
            roots.extend(by_type(&wielding.forks));
        }
        Sent::MemoriesConditionInteraction(condition) => {
            let mut levels = condition.memories_next.clone();
            levels.sort_unstable();
            interactions.extend(levels.into_iter().map(|(_, next)| next).chain([condition.failed]));
        }
        Sent::DamageEntityInteraction(damage) => {
            interactions.push(damage.blocked);
            interactions.extend(damage.angled_damage.iter().flatten().map(|angled| angled.next));
            interactions.extend(by_name(damage.targeted_damage.iter().map(|(name, targeted)| (name, targeted.next))));
        }
        Sent::ApplyForceInteraction(force) => interactions.extend([force.ground_next, force.collision_next]),
        Sent::MovementConditionInteraction(moving) => {
            interactions.extend([moving.forward, moving.back, moving.left, moving.right]);
            interactions.extend([moving.forward_left, moving.forward_right, moving.back_left, moving.back_right]);
        }
        Sent::PlaceModeSelectInteraction(select) => interactions.extend([
            select.default_interactions,
            select.replace_interactions,
            select.retype_interactions,
            select.extrude_interactions,
            select.surface_draw_interactions,
            select.fast_place_interactions,
        ]),
        Sent::SelectInteraction(select) => {
            roots.push(select.hit_entity);
            roots.extend(select.hit_entity_rules.iter().flatten().map(|rule| rule.next));
        }
        Sent::DragPlaceBlockInteraction(drag) => roots.push(drag.fork_interactions),
        Sent::DragEraseBlockInteraction(drag) => roots.push(drag.fork_interactions),
        Sent::ExtrudePlaceBlockInteraction(drag) => roots.push(drag.fork_interactions),
        Sent::SurfaceDrawPlaceBlockInteraction(drag) => roots.push(drag.fork_interactions),
        _ => {}
    }
    interactions.into_iter().map(Link::Interaction).chain(roots.into_iter().map(Link::Root)).collect()
}
