//! Access to the fields that the 51 records of [`Interaction`] have in common, and the packing of chains' updates.

use crate::packets::{
    GameMode, Interaction, InteractionEffects, InteractionItemChangeBehavior, InteractionRules, InteractionSettings,
    SyncInteractionChain, SyncInteractionChains, WaitForDataFrom,
};

impl SyncInteractionChains {
    /// The most updates that the protocol allows in one packet.
    const MAX_UPDATES: usize = 128;

    /// Splits updates into as few packets as hold them, in order. There is none for an empty list.
    pub fn split(mut updates: Vec<SyncInteractionChain>) -> impl Iterator<Item = Self> {
        // The first packet keeps the list's memory. Nearly always it is the only one.
        let mut rest = updates.split_off(updates.len().min(Self::MAX_UPDATES)).into_iter();
        let later = std::iter::repeat_with(move || rest.by_ref().take(Self::MAX_UPDATES).collect());
        let lists = std::iter::once(updates).chain(later);
        lists.take_while(|updates| !updates.is_empty()).map(|updates| Self { updates })
    }
}

/// The fields of any [`Interaction`] that decide how it runs.
#[derive(Clone, Copy, Debug)]
#[allow(missing_docs, reason = "the fields are the schema's")]
#[non_exhaustive]
pub struct InteractionCommon<'a> {
    pub wait_for_data_from: WaitForDataFrom,
    pub run_time: f32,
    pub on_item_change_behavior: InteractionItemChangeBehavior,
    pub settings: &'a Option<Vec<(GameMode, InteractionSettings)>>,
    pub rules: &'a InteractionRules,
    pub tags: &'a Option<Vec<i32>>,
}

/// The fields of any [`Interaction`], to fill in.
#[derive(Debug)]
#[allow(missing_docs, reason = "the fields are the schema's")]
#[non_exhaustive]
pub struct InteractionCommonMut<'a> {
    pub wait_for_data_from: &'a mut WaitForDataFrom,
    pub effects: &'a mut Option<InteractionEffects>,
    pub horizontal_speed_multiplier: &'a mut f32,
    pub run_time: &'a mut f32,
    pub on_item_change_behavior: &'a mut InteractionItemChangeBehavior,
    pub settings: &'a mut Option<Vec<(GameMode, InteractionSettings)>>,
    pub rules: &'a mut InteractionRules,
    pub tags: &'a mut Option<Vec<i32>>,
}

macro_rules! accessors {
    (with_next_and_failed: $($linked:ident)*; others: $($other:ident)*) => {
        accessors!(@common $($linked)* $($other)*);

        impl Interaction {
            /// The indexes `next` and `failed`, if the record has both.
            pub fn next_and_failed(&self) -> Option<(i32, i32)> {
                match self {
                    $(Self::$linked(record) => Some((record.next, record.failed)),)*
                    _ => None,
                }
            }

            /// The same, to fill in.
            pub fn next_and_failed_mut(&mut self) -> Option<(&mut i32, &mut i32)> {
                match self {
                    $(Self::$linked(record) => Some((&mut record.next, &mut record.failed)),)*
                    _ => None,
                }
            }
        }
    };
    (@common $($variant:ident)*) => {
        impl Interaction {
            /// The fields that every kind of record has.
            pub fn common(&self) -> InteractionCommon<'_> {
                match self {
                    $(Self::$variant(record) => InteractionCommon {
                        wait_for_data_from: record.wait_for_data_from,
                        run_time: record.run_time,
                        on_item_change_behavior: record.on_item_change_behavior,
                        settings: &record.settings,
                        rules: &record.rules,
                        tags: &record.tags,
                    },)*
                }
            }

            /// The same, to fill in.
            pub fn common_mut(&mut self) -> InteractionCommonMut<'_> {
                match self {
                    $(Self::$variant(record) => InteractionCommonMut {
                        wait_for_data_from: &mut record.wait_for_data_from,
                        effects: &mut record.effects,
                        horizontal_speed_multiplier: &mut record.horizontal_speed_multiplier,
                        run_time: &mut record.run_time,
                        on_item_change_behavior: &mut record.on_item_change_behavior,
                        settings: &mut record.settings,
                        rules: &mut record.rules,
                        tags: &mut record.tags,
                    },)*
                }
            }
        }
    };
}

accessors! {
    with_next_and_failed:
        SimpleBlockInteraction SimpleInteraction PlaceBlockInteraction BreakBlockInteraction PickBlockInteraction
        UseBlockInteraction UseEntityInteraction BuilderToolInteraction ModifyInventoryInteraction ConditionInteraction
        StatsConditionInteraction BlockConditionInteraction ChangeBlockInteraction ChangeStateInteraction
        SelectInteraction DamageEntityInteraction RepeatInteraction EffectConditionInteraction ApplyForceInteraction
        ApplyEffectInteraction ClearEntityEffectInteraction ChangeStatInteraction MovementConditionInteraction
        ProjectileInteraction RemoveEntityInteraction ResetCooldownInteraction TriggerCooldownInteraction
        CooldownConditionInteraction ChainFlagInteraction IncrementCooldownInteraction CancelChainInteraction
        RunRootInteraction CameraInteraction SpawnDeployableFromRaycastInteraction ToggleGliderInteraction
        DurabilityConditionInteraction DragPlaceBlockInteraction ExtrudePlaceBlockInteraction
        SurfaceDrawPlaceBlockInteraction PlaceModeSelectInteraction DragEraseBlockInteraction
        GroundedConditionInteraction;
    others:
        ChargingInteraction WieldingInteraction ChainingInteraction ReplaceInteraction FirstClickInteraction
        ParallelInteraction ChangeActiveSlotInteraction SerialInteraction MemoriesConditionInteraction
}
