//! The built-in interactions for an empty hand and for a block in hand. A client starts no action for which these
//! registries have no root interaction.

use hylith_protocol::packets::{
    BreakBlockInteraction, ChangeActiveSlotInteraction, Interaction, InteractionEffects, InteractionRules,
    InteractionType, PickBlockInteraction, PlaceBlockInteraction, RaycastSelector, RootInteraction, SelectInteraction,
    SimpleInteraction, UpdateInteractions, UpdateRootInteractions, UpdateType, UpdateUnarmedInteractions,
    UseBlockInteraction, WaitForDataFrom,
};
use hylith_protocol::{EncodeError, Frames};

use super::NONE;

/// The root that places the block in hand.
pub(super) const PLACE_ROOT: i32 = 5;
/// The step that a swing goes on to when it meets no block.
const STRIKE_STEP: i32 = 6;

/// An interaction of one step.
macro_rules! step {
    ($kind:ident, $waits_for:ident, $($link:ident),* $(; $($field:ident: $value:expr),*)?) => {
        Interaction::$kind(
            $kind {
                wait_for_data_from: WaitForDataFrom::$waits_for,
                effects: Some(InteractionEffects::default()),
                horizontal_speed_multiplier: 1.0,
                settings: Some(Vec::new()),
                rules: rules(),
                tags: Some(Vec::new()),
                $($link: NONE,)*
                $($($field: $value,)*)?
                ..Default::default()
            }
            .into(),
        )
    };
}

/// The registries of interactions, of their roots, and of the unarmed ones. A root has the index of its first step.
/// The unarmed root for each input is returned too, because items need the same.
pub(super) fn encode() -> Result<(Frames, Vec<(InteractionType, i32)>), EncodeError> {
    let rooted = [
        (InteractionType::Primary, "Hylith_Break", step!(BreakBlockInteraction, Client, next; failed: STRIKE_STEP)),
        (InteractionType::Use, "Hylith_Use", step!(UseBlockInteraction, Client, next, failed)),
        (InteractionType::Pick, "Hylith_Pick", step!(PickBlockInteraction, Client, next, failed)),
        (InteractionType::Ability3, "Hylith_Nothing", step!(SimpleInteraction, None, next, failed)),
        (InteractionType::SwapFrom, "Hylith_Change_Slot", step!(ChangeActiveSlotInteraction, None, target_slot)),
        (InteractionType::Secondary, "Hylith_Place", step!(PlaceBlockInteraction, Client, next, failed; block_id: -1)),
    ];
    let (r#type, max_id) = (UpdateType::Init, rooted.len() as i32);
    let (mut steps, mut roots, mut inputs) = (Vec::new(), Vec::new(), Vec::new());
    for (index, (input, name, step)) in (0..).zip(rooted) {
        let root = RootInteraction {
            id: Some(name.into()),
            interactions: vec![index],
            settings: Some(Vec::new()),
            rules: rules(),
            tags: Some(Vec::new()),
            ..Default::default()
        };
        steps.push((index, step));
        roots.push((index, root));
        if index != PLACE_ROOT {
            inputs.push((input, index));
        }
    }
    let selector = RaycastSelector { distance: 3, block_tag_index: NONE, ..Default::default() }.into();
    steps.push((
        STRIKE_STEP,
        step!(SelectInteraction, Client, next, failed, hit_entity; selector: selector, ignore_owner: true),
    ));
    let frames = Frames::concat([
        Frames::of(&UpdateInteractions { r#type, max_id: STRIKE_STEP + 1, interactions: Some(steps) })?,
        Frames::of(&UpdateRootInteractions { r#type, max_id, interactions: Some(roots) })?,
        Frames::of(&UpdateUnarmedInteractions { r#type, interactions: Some(inputs.clone()) })?,
    ]);
    Ok((frames, inputs))
}

fn rules() -> InteractionRules {
    InteractionRules {
        blocked_by_bypass_index: NONE,
        blocking_bypass_index: NONE,
        interrupted_by_bypass_index: NONE,
        interrupting_bypass_index: NONE,
        ..Default::default()
    }
}
