//! Whether a new chain must wait for the running ones, or interrupts them.

use hylith_content::Root;
use hylith_protocol::packets::{InteractionRules, InteractionType};

use super::Context;
use super::chain::Chain;
use super::outbox::Outbox;

/// The rules and the tags of a root, or of an operation.
type Party<'a> = (&'a InteractionRules, &'a [i32]);

#[derive(PartialEq)]
enum Relation {
    None,
    Blocks,
    IsInterrupted,
}

/// Tells whether the rules let a chain start now. If they do, the chains that it interrupts are cancelled.
pub(super) fn make_way(running: &mut [Chain], root: &Root, new: &Context, outbox: &mut Outbox) -> bool {
    if running.iter().any(|chain| blocks(chain, root, new)) {
        return false;
    }
    for chain in running {
        interrupt(chain, root, new, outbox);
    }
    true
}

fn blocks(chain: &Chain, root: &Root, new: &Context) -> bool {
    relation(chain, root, new) == Relation::Blocks
        || chain.forks.iter().any(|fork| fork.is_predicted && blocks(fork, root, new))
}

fn interrupt(chain: &mut Chain, root: &Root, new: &Context, outbox: &mut Outbox) {
    if relation(chain, root, new) == Relation::IsInterrupted {
        return chain.cancel(outbox);
    }
    for fork in chain.forks.iter_mut().filter(|fork| fork.is_predicted) {
        interrupt(fork, root, new, outbox);
    }
}

fn relation(chain: &Chain, root: &Root, new: &Context) -> Relation {
    let running = &chain.context;
    let is_other_slot = new.kind == InteractionType::Equipped && running.equip_slot() != new.equip_slot();
    if !chain.is_running() || running.user != new.user || running.kind == new.kind && is_other_slot {
        return Relation::None;
    }
    let (new_rules, new_tags): Party<'_> = (&root.sent.rules, root.sent.tags.as_deref().unwrap_or_default());
    let of_root = chain.root().map(|root| (&root.sent.rules, root.sent.tags.as_deref().unwrap_or_default()));
    let of_step = chain.interaction().map(|interaction| {
        let common = interaction.sent.common();
        (common.rules, common.tags.as_deref().unwrap_or_default())
    });
    let parties = || of_root.into_iter().chain(of_step);
    let running_has = |tag: i32| parties().any(|(_, tags)| tags.contains(&tag));
    let lists = |list: &Option<Vec<InteractionType>>, kind| list.as_ref().is_some_and(|list| list.contains(&kind));

    let is_interrupted = lists(&new_rules.interrupting, running.kind)
        && !running_has(new_rules.interrupting_bypass_index)
        || parties().any(|(rules, _)| {
            lists(&rules.interrupted_by, new.kind) && !new_tags.contains(&rules.interrupted_by_bypass_index)
        });
    // The client had finished this chain before it started the new one, so the server must finish it first too.
    if chain.has_client_ended() && (is_interrupted || new.kind == InteractionType::SwapFrom) {
        return Relation::Blocks;
    }
    if is_interrupted {
        return Relation::IsInterrupted;
    }
    let is_blocked_by = match &new_rules.blocked_by {
        Some(list) => list.contains(&running.kind),
        None => is_blocked_by_default(new.kind, running.kind),
    };
    let is_blocked = is_blocked_by && !running_has(new_rules.blocked_by_bypass_index)
        || parties()
            .any(|(rules, _)| lists(&rules.blocking, new.kind) && !new_tags.contains(&rules.blocking_bypass_index));
    if is_blocked { Relation::Blocks } else { Relation::None }
}

fn is_blocked_by_default(new: InteractionType, running: InteractionType) -> bool {
    use InteractionType::*;
    let is_click = |kind| matches!(kind, Primary | Secondary | Ability1 | Ability2 | Ability3 | Ability4 | Use | Pick);
    let is_swap = |kind| matches!(kind, SwapFrom | SwapTo);
    match new {
        _ if is_click(new) => is_click(running) || is_swap(running),
        SwapFrom | SwapTo => is_swap(running),
        Held | HeldOffhand | Equipped | Dodge | GameModeSwap => running == new,
        _ => false,
    }
}
