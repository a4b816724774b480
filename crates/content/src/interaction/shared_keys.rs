//! Reads roots, and the keys that all interactions have.

use hylith_packs::form::Keys;
use hylith_packs::{Diagnostic, Field};
use hylith_protocol::packets::{self as p, GameMode, InteractionItemChangeBehavior, InteractionType};

use super::linker::{Linker, Owner};
use super::{NO_INDEX, Root};
use crate::plain_keys::{PlainKeys, WireEnum};
use crate::setup::TagNumbers;

/// The most charges of one cooldown.
const MAX_CHARGES: usize = 256;

pub(super) fn root(linker: &mut Linker<'_>, owner: Owner<'_>, field: Field<'_>) -> Root {
    let keys = &mut Keys::open(field);
    let mut interactions = Vec::new();
    for (position, link) in keys.items("Interactions").into_iter().enumerate() {
        interactions.push(linker.interaction(owner, &format!("Interactions_{position}"), link));
    }
    interactions.retain(|&index| index != NO_INDEX);
    // A list of the wrong type has been reported.
    let is_unwritten = keys.at("Interactions").value().is_none_or(|list| list.as_array().is_some_and(<[_]>::is_empty));
    if is_unwritten && !keys.at("Parent").is_present() {
        let finding = Diagnostic::error("missing-key", "a root needs a list `Interactions` that is not empty");
        keys.at("Interactions").report(finding.with_help(r#"write {"Interactions": [...]} round the interaction"#));
    }
    let mut settings = Vec::new();
    for (mode, mut keys) in by_game_mode(keys) {
        let allow_skip_chain_on_click = keys.flag("AllowSkipChainOnClick", false);
        settings.push((mode, p::RootInteractionSettings { allow_skip_chain_on_click, cooldown: cooldown(&mut keys) }));
    }
    let tags = keys.at("Tags").tags();
    let sent = p::RootInteraction {
        id: Some(owner.id.to_owned()),
        interactions,
        cooldown: cooldown(keys),
        settings: Some(settings),
        rules: rules(keys, linker.referred.tags),
        tags: Some(linker.referred.tags.of_tags(&tags)),
        click_queuing_timeout: keys.seconds("ClickQueuingTimeout"),
        require_new_click: keys.flag("RequireNewClick", false),
        hud_input_binding_entry: None,
    };
    Root { id: owner.id.to_owned(), sent, tags, ..Root::default() }
}

/// What stands in for a root that is linked to and that no pack has.
pub(super) fn empty_root(id: &str) -> Root {
    let sent = p::RootInteraction {
        id: Some(id.to_owned()),
        settings: Some(Vec::new()),
        rules: no_rules(),
        tags: Some(Vec::new()),
        ..Default::default()
    };
    Root { id: id.to_owned(), sent, ..Root::default() }
}

/// Gives a record the defaults that clients need. A link of 0 would name a real interaction.
pub(super) fn set_defaults(sent: &mut p::Interaction, waits_for: p::WaitForDataFrom) {
    let common = sent.common_mut();
    *common.wait_for_data_from = waits_for;
    *common.effects = Some(p::InteractionEffects::default());
    *common.horizontal_speed_multiplier = 1.0;
    *common.settings = Some(Vec::new());
    *common.rules = no_rules();
    *common.tags = Some(Vec::new());
    if let Some((next, failed)) = sent.next_and_failed_mut() {
        (*next, *failed) = (NO_INDEX, NO_INDEX);
    }
}

pub(super) fn read_common(sent: &mut p::Interaction, keys: &mut Keys<'_>, tags: &mut TagNumbers) {
    let common = sent.common_mut();
    *common.run_time = keys.seconds("RunTime");
    *common.horizontal_speed_multiplier = keys.float("HorizontalSpeedMultiplier", 1.0);
    *common.on_item_change_behavior = match keys.member("OnItemChangeBehavior") {
        Some(behavior) => behavior,
        None if keys.flag("CancelOnItemChange", true) => InteractionItemChangeBehavior::Cancel,
        None => InteractionItemChangeBehavior::Ignore,
    };
    let mut settings = Vec::new();
    for (mode, mut keys) in by_game_mode(keys) {
        settings.push((mode, p::InteractionSettings { allow_skip_on_click: keys.flag("AllowSkipOnClick", false) }));
    }
    *common.settings = Some(settings);
    *common.rules = rules(keys, tags);
    *common.tags = Some(tags.of_tags(&keys.at("Tags").tags()));
    // Sounds, particles and animation sets are in registries that only a recording fills, so they are left out.
    if let (Some(mut keys), Some(effects)) = (keys.object("Effects"), common.effects) {
        effects.item_animation_id = keys.text("ItemAnimationId");
        effects.clear_animation_on_finish = keys.flag("ClearAnimationOnFinish", false);
        effects.start_delay = keys.seconds("StartDelay");
    }
}

pub(super) fn cooldown(keys: &mut Keys<'_>) -> Option<p::InteractionCooldown> {
    let keys = &mut keys.object("Cooldown")?;
    let charges = keys.items("Charges").into_iter().filter_map(Field::f32).map(|seconds| seconds.max(0.0));
    let charges: Vec<_> = charges.take(MAX_CHARGES).collect();
    Some(p::InteractionCooldown {
        cooldown_id: keys.text("Id"),
        cooldown: keys.seconds("Cooldown"),
        click_bypass: keys.flag("ClickBypass", false),
        charge_times: if charges.is_empty() { None } else { Some(charges) },
        skip_cooldown_reset: keys.flag("SkipCooldownReset", false),
        interrupt_recharge: keys.flag("InterruptRecharge", false),
    })
}

/// A list of types of chain, or `None` if the key is absent, which is not the same as an empty list.
pub(super) fn chain_types(keys: &mut Keys<'_>, key: &'static str) -> Option<Vec<InteractionType>> {
    Some(keys.given(key)?.items().filter_map(InteractionType::read).collect())
}

fn rules(keys: &mut Keys<'_>, tags: &mut TagNumbers) -> p::InteractionRules {
    let Some(mut keys) = keys.object("Rules") else { return no_rules() };
    let [blocked_by_bypass_index, blocking_bypass_index, interrupted_by_bypass_index, interrupting_bypass_index] =
        ["BlockedByBypass", "BlockingBypass", "InterruptedByBypass", "InterruptingBypass"]
            .map(|key| keys.text(key).map_or(NO_INDEX, |tag| tags.of_tag(&tag)));
    p::InteractionRules {
        blocked_by: chain_types(&mut keys, "BlockedBy"),
        blocking: chain_types(&mut keys, "Blocking"),
        interrupted_by: chain_types(&mut keys, "InterruptedBy"),
        interrupting: chain_types(&mut keys, "Interrupting"),
        blocked_by_bypass_index,
        blocking_bypass_index,
        interrupted_by_bypass_index,
        interrupting_bypass_index,
    }
}

fn no_rules() -> p::InteractionRules {
    p::InteractionRules {
        blocked_by_bypass_index: NO_INDEX,
        blocking_bypass_index: NO_INDEX,
        interrupted_by_bypass_index: NO_INDEX,
        interrupting_bypass_index: NO_INDEX,
        ..Default::default()
    }
}

/// The entries of `Settings`.
fn by_game_mode<'a>(keys: &mut Keys<'a>) -> Vec<(GameMode, Keys<'a>)> {
    let mut entries: Vec<(GameMode, Keys<'a>)> = Vec::new();
    for (_, field) in keys.members("Settings") {
        if let Some(mode) = GameMode::of_key(field)
            && entries.iter().all(|(other, _)| *other != mode)
        {
            entries.push((mode, Keys::open(field)));
        }
    }
    entries
}
