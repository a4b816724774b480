//! Reads an interaction into the record that clients are sent.

use hylith_packs::form::Keys;
use hylith_packs::{Diagnostic, Field};
use hylith_protocol::packets::WaitForDataFrom::{self, Client, Server};
use hylith_protocol::packets::{self as p, InteractionTarget, ValueType};

use super::linker::{self, Linker, Owner};
use super::owners::roots_by_type;
use super::{Action, Interaction, NO_INDEX, action, damage, selector, shared_keys, types};
use crate::plain_keys::{PlainKeys, WireEnum};

/// Neither side waits for the other: both decide alike.
const BOTH: WaitForDataFrom = WaitForDataFrom::None;
/// How far away other players are shown an interaction, unless it says.
const DEFAULT_VIEW_DISTANCE: f32 = 96.0;

/// One interaction's keys, with the means to follow its links.
pub(super) struct Reader<'a, 'b, 'c> {
    pub(super) keys: Keys<'a>,
    pub(super) linker: &'b mut Linker<'c>,
    pub(super) owner: Owner<'b>,
}

pub(super) fn decode(linker: &mut Linker<'_>, owner: Owner<'_>, field: Field<'_>) -> Interaction {
    let mut reader = Reader { keys: Keys::open(field), linker, owner };
    let Some(type_name) = reader.keys.text("Type") else {
        field.has_other_keys();
        // A missing parent has been reported and explains this, as does a `Type` that is no string.
        if !reader.keys.at("Parent").is_present() && !reader.keys.at("Type").is_present() {
            let finding = Diagnostic::error("missing-key", "an interaction needs a `Type` or a `Parent`");
            reader.keys.at("Type").report(finding.with_help(r#"add one, such as "Type": "Simple""#));
        }
        return missing(owner.id);
    };
    types::check(&reader.keys, &type_name);
    let own_record = reader.own_record(&type_name);
    let needs_handler = own_record.is_none();
    let (mut sent, waits_for) = own_record.unwrap_or_else(|| reader.plain_record(&type_name));
    shared_keys::set_defaults(&mut sent, waits_for);
    shared_keys::read_common(&mut sent, &mut reader.keys, reader.linker.referred.tags);
    if let Some((next, failed)) = sent.next_and_failed_mut() {
        (*next, *failed) = (reader.link("Next"), reader.link("Failed"));
    }
    let action = action::decode(&mut reader, &type_name, needs_handler);
    let view_distance = reader.keys.float("ViewDistance", DEFAULT_VIEW_DISTANCE);
    Interaction { id: owner.id.to_owned(), type_name, sent, action, needs_handler, is_missing: false, view_distance }
}

/// What stands in for an interaction that is linked to and that no pack has: a `Simple` that does nothing.
pub(super) fn missing(id: &str) -> Interaction {
    let mut sent = p::SimpleInteraction::default().into();
    shared_keys::set_defaults(&mut sent, BOTH);
    Interaction { id: id.to_owned(), is_missing: true, ..without_asset(sent) }
}

/// An interaction of which only the record is known.
pub(super) fn without_asset(sent: p::Interaction) -> Interaction {
    Interaction {
        id: String::new(),
        type_name: "Simple".to_owned(),
        sent,
        action: Action::None,
        needs_handler: false,
        is_missing: false,
        view_distance: DEFAULT_VIEW_DISTANCE,
    }
}

/// Makes a record of the fields that are given, and the defaults.
macro_rules! record {
    ($name:ident, $waits_for:expr $(, $field:ident: $value:expr)* $(,)?) => {{
        let mut record = Box::<p::$name>::default();
        $(record.$field = $value;)*
        Some((p::Interaction::$name(std::mem::take(&mut record)), $waits_for))
    }};
}

/// A record, and the side that decides its outcome.
type Record = (p::Interaction, WaitForDataFrom);

impl Reader<'_, '_, '_> {
    /// The record of a type that clients know.
    fn own_record(&mut self, type_name: &str) -> Option<Record> {
        self.control_record(type_name)
            .or_else(|| self.input_record(type_name))
            .or_else(|| self.condition_record(type_name))
            .or_else(|| self.entity_record(type_name))
            .or_else(|| self.block_record(type_name))
    }

    /// The record of a type that only the server knows.
    fn plain_record(&mut self, type_name: &str) -> Record {
        let block = |keys: &mut Keys<'_>| {
            let use_latest_target = keys.flag("UseLatestTarget", false);
            p::SimpleBlockInteraction { use_latest_target, ..Default::default() }.into()
        };
        match type_name {
            "HarvestCrop"
            | "Bed"
            | "Seating"
            | "PlaceFluid"
            | "SpawnNPC"
            | "UseWateringCan"
            | "Door"
            | "OpenContainer"
            | "OpenBenchPage"
            | "OpenProcessingBench"
            | "AddItem"
            | "SpawnMinecart" => (block(&mut self.keys), Client),
            "FertilizeSoil" | "ChangeFarmingStage" | "CanBreakRespawnPoint" => (block(&mut self.keys), Server),
            "LaunchProjectile"
            | "OpenCustomUI"
            | "Interrupt"
            | "Explode"
            | "DestroyBlock"
            | "SendMessage"
            | "CameraShake"
            | "ChangeStatWithModifier" => (p::SimpleInteraction::default().into(), BOTH),
            // A client cannot know whether any other type fails, a plugin's among them, so it is told to wait.
            _ => (p::SimpleInteraction::default().into(), Server),
        }
    }

    /// The types that decide what runs next, and those of cooldowns.
    fn control_record(&mut self, type_name: &str) -> Option<Record> {
        match type_name {
            "Simple" => record!(SimpleInteraction, BOTH),
            "Serial" => record!(SerialInteraction, BOTH, serial_interactions: self.links("Interactions")),
            "Parallel" => record!(ParallelInteraction, BOTH, next: self.roots("Interactions")),
            "Replace" => {
                record!(ReplaceInteraction, BOTH, default_value: self.root("DefaultValue"), variable: self.keys.text("Var"))
            }
            "Repeat" => record!(
                RepeatInteraction,
                BOTH,
                fork_interactions: self.root("ForkInteractions"),
                repeat: self.keys.whole("Repeat", 1),
            ),
            "RunRootInteraction" => record!(RunRootInteraction, BOTH, root_interaction: self.root("RootInteraction")),
            "ChangeActiveSlot" => {
                record!(ChangeActiveSlotInteraction, BOTH, target_slot: self.keys.whole("TargetSlot", NO_INDEX))
            }
            "ChainFlag" => record!(ChainFlagInteraction, BOTH, chain_id: self.name("ChainId"), flag: self.name("Flag")),
            "CancelChain" => record!(CancelChainInteraction, BOTH, chain_id: self.name("ChainId")),
            "TriggerCooldown" => {
                record!(TriggerCooldownInteraction, BOTH, cooldown: shared_keys::cooldown(&mut self.keys))
            }
            "ResetCooldown" => record!(ResetCooldownInteraction, BOTH, cooldown: shared_keys::cooldown(&mut self.keys)),
            "IncrementCooldown" => record!(
                IncrementCooldownInteraction,
                BOTH,
                cooldown_id: self.keys.text("Id"),
                cooldown_increment_time: self.keys.float("Time", 0.0),
                cooldown_increment_charge: self.keys.whole("Charge", 0),
                cooldown_increment_charge_time: self.keys.float("ChargeTime", 0.0),
                cooldown_increment_interrupt: self.keys.flag("InterruptRecharge", false),
            ),
            _ => None,
        }
    }

    /// The types that follow what the player presses.
    fn input_record(&mut self, type_name: &str) -> Option<Record> {
        match type_name {
            "Chaining" => record!(
                ChainingInteraction,
                Client,
                chain_id: self.keys.text("ChainId"),
                chaining_allowance: self.keys.seconds("ChainingAllowance"),
                chaining_next: self.links("Next"),
                flags: Some(self.named_links("Flags")),
            ),
            "Charging" => record!(
                ChargingInteraction,
                Client,
                charged_next: Some(self.timed_links()),
                failed: self.link("Failed"),
                forks: Some(roots_by_type(self.linker, self.owner, &mut self.keys, "Forks").by_type),
                allow_indefinite_hold: self.keys.flag("AllowIndefiniteHold", false),
                display_progress: self.keys.flag("DisplayProgress", true),
                cancel_on_other_click: self.keys.flag("CancelOnOtherClick", true),
                fail_on_damage: self.keys.flag("FailOnDamage", false),
                mouse_sensitivity_adjustment_target: self.keys.float("MouseSensitivityAdjustmentTarget", 1.0),
                mouse_sensitivity_adjustment_duration: self.keys.float("MouseSensitivityAdjustmentDuration", 1.0),
            ),
            "Wielding" => {
                let (next, guard) = (self.link("Next"), damage::guard(self));
                let angled_wielding = guard.angled.as_ref().map(|(angle, distance, modifiers)| p::AngledWielding {
                    angle_rad: *angle,
                    angle_distance_rad: *distance,
                    has_modifiers: !modifiers.damage.is_empty(),
                });
                record!(
                    WieldingInteraction,
                    Client,
                    charged_next: Some(if next == NO_INDEX { Vec::new() } else { vec![(0.0, next)] }),
                    failed: self.link("Failed"),
                    forks: Some(roots_by_type(self.linker, self.owner, &mut self.keys, "Forks").by_type),
                    allow_indefinite_hold: true,
                    cancel_on_other_click: self.keys.flag("CancelOnOtherClick", true),
                    fail_on_damage: self.keys.flag("FailOnDamage", false),
                    mouse_sensitivity_adjustment_target: 1.0,
                    mouse_sensitivity_adjustment_duration: 1.0,
                    has_modifiers: !guard.all_round.damage.is_empty(),
                    angled_wielding: angled_wielding,
                )
            }
            "FirstClick" => record!(FirstClickInteraction, Client, click: self.link("Click"), held: self.link("Held")),
            "MovementCondition" => record!(
                MovementConditionInteraction,
                Client,
                forward: self.link("Forward"),
                back: self.link("Back"),
                left: self.link("Left"),
                right: self.link("Right"),
                forward_left: self.link("ForwardLeft"),
                forward_right: self.link("ForwardRight"),
                back_left: self.link("BackLeft"),
                back_right: self.link("BackRight"),
            ),
            "ApplyForce" => self.apply_force(),
            "BuilderTool" => record!(BuilderToolInteraction, Client),
            "Camera" => record!(CameraInteraction, Client),
            "ToggleGlider" => record!(ToggleGliderInteraction, BOTH),
            _ => None,
        }
    }

    fn condition_record(&mut self, type_name: &str) -> Option<Record> {
        match type_name {
            "Condition" => record!(
                ConditionInteraction,
                BOTH,
                required_game_mode: self.keys.member("RequiredGameMode"),
                jumping: self.keys.optional_flag("Jumping"),
                swimming: self.keys.optional_flag("Swimming"),
                crouching: self.keys.optional_flag("Crouching"),
                running: self.keys.optional_flag("Running"),
                flying: self.keys.optional_flag("Flying"),
                gliding: self.keys.optional_flag("Gliding"),
            ),
            "StatsCondition" => record!(
                StatsConditionInteraction,
                BOTH,
                costs: Some(self.stat_amounts("Costs")),
                less_than: self.keys.flag("LessThan", false),
                lenient: self.keys.flag("Lenient", false),
                value_type: self.value_type(),
            ),
            "EffectCondition" => {
                let mut effects = Vec::new();
                for (position, link) in self.keys.items("EntityEffectIds").into_iter().enumerate() {
                    effects.push(self.linker.effect(self.owner, &format!("EntityEffectIds_{position}"), link));
                }
                record!(
                    EffectConditionInteraction,
                    BOTH,
                    entity_effects: effects,
                    r#match: self.keys.member("Match").unwrap_or(p::Match::All),
                    entity_target: self.entity(),
                )
            }
            "CooldownCondition" => record!(CooldownConditionInteraction, BOTH, cooldown_id: self.name("Id")),
            "DurabilityCondition" => record!(
                DurabilityConditionInteraction,
                BOTH,
                threshold: self.keys.float("Threshold", 0.0),
                value_type: self.value_type(),
                operator: self.keys.member("Operator").unwrap_or(p::ComparisonOperator::LessOrEqual),
            ),
            "GroundedCondition" => {
                record!(GroundedConditionInteraction, BOTH, tolerance: self.keys.float("Tolerance", 0.0))
            }
            "MemoriesCondition" => {
                let mut levels: Vec<_> = self.timed_links().into_iter().map(|(at, next)| (at as i32, next)).collect();
                levels.dedup_by_key(|(level, _)| *level);
                record!(MemoriesConditionInteraction, Server, memories_next: levels, failed: self.link("Failed"))
            }
            _ => None,
        }
    }

    /// The types that act on an entity.
    fn entity_record(&mut self, type_name: &str) -> Option<Record> {
        match type_name {
            "Selector" => record!(
                SelectInteraction,
                Client,
                selector: selector::decode(self.keys.object("Selector")),
                ignore_owner: self.keys.flag("IgnoreOwner", true),
                hit_entity: self.root("HitEntity"),
                hit_entity_rules: Some(self.hit_entity_rules()),
                fail_on: self.keys.member("FailOn").unwrap_or_default(),
            ),
            "DamageEntity" => Some((damage::record(self).into(), BOTH)),
            "ApplyEffect" => {
                record!(ApplyEffectInteraction, BOTH, effect_id: self.effect("EffectId"), entity_target: self.entity())
            }
            "ClearEntityEffect" => record!(
                ClearEntityEffectInteraction,
                BOTH,
                effect_id: self.effect("EntityEffectId"),
                entity_target: self.entity(),
            ),
            "ChangeStat" => record!(
                ChangeStatInteraction,
                BOTH,
                entity_target: self.entity(),
                value_type: self.value_type(),
                stat_modifiers: Some(self.stat_amounts("StatModifiers")),
                change_stat_behaviour: self.keys.member("Behaviour").unwrap_or_default(),
            ),
            "ModifyInventory" => record!(
                ModifyInventoryInteraction,
                Server,
                required_game_mode: self.keys.member("RequiredGameMode"),
                item_to_remove: self.stack("ItemToRemove"),
                adjust_held_item_quantity: self.keys.whole("AdjustHeldItemQuantity", 0),
                item_to_add: self.stack("ItemToAdd"),
                broken_item: self.keys.text("BrokenItem"),
                adjust_held_item_durability: self.keys.number("AdjustHeldItemDurability", 0.0),
            ),
            "Projectile" => record!(ProjectileInteraction, Client, config_id: self.keys.text("Config")),
            "RemoveEntity" => record!(RemoveEntityInteraction, BOTH, entity_target: self.entity()),
            "UseEntity" => record!(UseEntityInteraction, Client),
            _ => None,
        }
    }

    /// The types that act on a block.
    fn block_record(&mut self, type_name: &str) -> Option<Record> {
        let latest = self.keys.flag("UseLatestTarget", false);
        macro_rules! drag {
            ($name:ident) => {
                record!(
                    $name,
                    Client,
                    fork_interactions: self.root("ForkInteractions"),
                    max_blocks_per_tick: self.keys.whole("MaxBlocksPerTick", 4),
                    max_blocks_per_gesture: self.keys.whole("MaxBlocksPerGesture", 512),
                )
            };
        }
        match type_name {
            "UseBlock" => record!(UseBlockInteraction, Client, use_latest_target: latest),
            "PickBlock" => record!(PickBlockInteraction, Client, use_latest_target: latest),
            "BreakBlock" => record!(
                BreakBlockInteraction,
                Client,
                use_latest_target: latest,
                harvest: self.keys.flag("Harvest", false),
                soft_only: self.keys.flag("SoftOnly", false),
            ),
            "PlaceBlock" => record!(
                PlaceBlockInteraction,
                Client,
                block_id: self.keys.given("BlockTypeToPlace").map_or(-1, |name| self.block_to_place(name)),
                remove_item_in_hand: self.keys.flag("RemoveItemInHand", true),
            ),
            "BlockCondition" => {
                record!(BlockConditionInteraction, Client, use_latest_target: latest, matchers: Some(self.matchers()))
            }
            "ChangeBlock" => record!(
                ChangeBlockInteraction,
                Client,
                use_latest_target: latest,
                block_changes: Some(self.block_changes()),
                require_not_broken: self.keys.flag("RequireNotBroken", false),
            ),
            "ChangeState" => {
                let changes = self.keys.members("Changes").into_iter();
                let changes = changes.filter_map(|(from, to)| Some((from.to_owned(), to.str()?.to_owned())));
                record!(ChangeStateInteraction, Client, use_latest_target: latest, state_changes: Some(changes.collect()))
            }
            "PlaceModeSelect" => record!(
                PlaceModeSelectInteraction,
                BOTH,
                default_interactions: self.link("DefaultInteractions"),
                replace_interactions: self.link("ReplaceInteractions"),
                retype_interactions: self.link("RetypeInteractions"),
                extrude_interactions: self.link("ExtrudeInteractions"),
                surface_draw_interactions: self.link("SurfaceDrawInteractions"),
                fast_place_interactions: self.link("FastPlaceInteractions"),
            ),
            "DragPlaceBlock" => drag!(DragPlaceBlockInteraction),
            "DragEraseBlock" => drag!(DragEraseBlockInteraction),
            "ExtrudePlaceBlock" => drag!(ExtrudePlaceBlockInteraction),
            "SurfaceDrawPlaceBlock" => drag!(SurfaceDrawPlaceBlockInteraction),
            _ => None,
        }
    }

    fn apply_force(&mut self) -> Option<Record> {
        let force = |keys: &mut Keys<'_>| p::AppliedForce {
            direction: keys.vector("Direction").unwrap_or(glam::DVec3::Y).normalize_or_zero().as_vec3().into(),
            adjust_vertical: keys.flag("AdjustVertical", false),
            force: keys.float("Force", 1.0),
        };
        let mut forces: Vec<_> = self.keys.objects("Forces").iter_mut().map(force).collect();
        if forces.is_empty() {
            forces.push(force(&mut self.keys));
        }
        let next = self.link("Next");
        let [ground_next, collision_next] = ["GroundNext", "CollisionNext"].map(|key| match self.link(key) {
            NO_INDEX => next,
            own => own,
        });
        let vertical_clamp = self.keys.range("VerticalClamp").map(|ends| {
            let [inclusive_min, inclusive_max] = ends.map(|degrees| degrees.to_radians() as f32);
            p::FloatRange { inclusive_min, inclusive_max }
        });
        record!(
            ApplyForceInteraction,
            Client,
            velocity_config: damage::velocity_config(&mut self.keys),
            change_velocity_type: self.keys.member("ChangeVelocityType").unwrap_or(p::ChangeVelocityType::Set),
            forces: forces,
            duration: self.keys.seconds("Duration"),
            vertical_clamp: vertical_clamp,
            wait_for_ground: self.keys.flag("WaitForGround", true),
            wait_for_collision: self.keys.flag("WaitForCollision", false),
            ground_check_delay: self.keys.float("GroundCheckDelay", 0.1),
            collision_check_delay: self.keys.seconds("CollisionCheckDelay"),
            ground_next: ground_next,
            collision_next: collision_next,
            raycast_distance: self.keys.float("RaycastDistance", 1.5),
            raycast_height_offset: self.keys.float("RaycastHeightOffset", 0.0),
        )
    }

    fn hit_entity_rules(&mut self) -> Vec<p::HitEntity> {
        let mut rules = Vec::new();
        for (position, mut rule) in self.keys.objects("HitEntityRules").into_iter().enumerate() {
            let matcher = |keys: &mut Keys<'_>| p::EntityMatcher {
                r#type: match keys.text("Type").as_deref() {
                    Some("Vulnerable") => p::EntityMatcherType::VulnerableMatcher,
                    Some("Player") => p::EntityMatcherType::Player,
                    _ => p::EntityMatcherType::Server,
                },
                invert: keys.flag("Invert", false),
            };
            let next = self.linker.root(self.owner, &format!("HitEntityRules_{position}_Next"), rule.at("Next"));
            rules.push(p::HitEntity { next, matchers: rule.objects("Matchers").iter_mut().map(matcher).collect() });
        }
        rules
    }

    fn matchers(&mut self) -> Vec<p::BlockMatcher> {
        let mut matchers = Vec::new();
        for mut keys in self.keys.objects("Matchers") {
            let block = keys.object("Block").map(|mut block| p::BlockIdMatcher {
                id: block.text("Id"),
                state: block.text("State"),
                tag_index: block.text("Tag").map_or(NO_INDEX, |tag| self.linker.referred.tags.of_tag(&tag)),
            });
            let face = keys.member("Face").unwrap_or_default();
            matchers.push(p::BlockMatcher { block, face, static_face: keys.flag("StaticFace", false) });
        }
        matchers
    }

    /// A change from a block that no pack has is left out without a finding, since such lists are shared between packs.
    fn block_changes(&mut self) -> Vec<(i32, i32)> {
        let mut changes = Vec::new();
        for (from, to) in self.keys.members("Changes") {
            if let Some(from) = self.linker.referred.blocks.index(from)
                && let Some(to) = self.block(to)
            {
                changes.push((from as i32, to));
            }
        }
        without_repeated_keys(changes)
    }

    /// A block that no pack has becomes `Unknown`, which cannot be placed.
    fn block_to_place(&self, name: Field<'_>) -> i32 {
        self.block(name).unwrap_or(hylith_voxel::BlockId::UNKNOWN.0 as i32)
    }

    fn block(&self, field: Field<'_>) -> Option<i32> {
        field.links_to("block");
        let name = field.str()?;
        let index = self.linker.referred.blocks.index(name);
        if index.is_none() {
            field.report(linker::missing("block", name));
        }
        index.map(|index| index as i32)
    }

    fn stack(&mut self, key: &'static str) -> Option<p::ItemWithAllMetadata> {
        let mut keys = self.keys.object(key)?;
        let metadata = keys.given("Metadata").and_then(Field::value).map(|json| json.to_json().to_string());
        let quantity = keys.count("Quantity", 1, 1, i32::MAX);
        let item_id = keys.text("Id")?;
        Some(p::ItemWithAllMetadata { item_id, quantity, metadata, ..Default::default() })
    }

    /// The index of a stat, which is that of `Unknown` if no pack has it.
    pub(super) fn stat(&self, name: &str, place: Field<'_>) -> i32 {
        place.links_to("stat");
        let index = self.linker.referred.stats.index(name);
        if index.is_none() {
            place.report(linker::missing("stat", name));
        }
        index.unwrap_or(0) as i32
    }

    fn stat_amounts(&mut self, key: &'static str) -> Vec<(i32, f32)> {
        let mut amounts = Vec::new();
        for (name, amount) in self.keys.amounts(key) {
            let map = self.keys.at(key);
            let entry = map.entries().find(|(written, _)| *written == name);
            let place = entry.and_then(|(_, entry)| entry.key_field()).unwrap_or(map);
            amounts.push((self.stat(&name, place), amount));
        }
        without_repeated_keys(amounts)
    }

    fn value_type(&mut self) -> ValueType {
        self.keys.member("ValueType").unwrap_or(ValueType::Absolute)
    }

    pub(super) fn entity(&mut self) -> InteractionTarget {
        self.keys.given("Entity").and_then(InteractionTarget::read).unwrap_or(InteractionTarget::User)
    }

    pub(super) fn name(&mut self, key: &'static str) -> String {
        self.keys.text(key).unwrap_or_default()
    }

    fn effect(&mut self, key: &'static str) -> i32 {
        self.linker.effect(self.owner, key, self.keys.at(key))
    }

    pub(super) fn link(&mut self, key: &'static str) -> i32 {
        self.linker.interaction(self.owner, key, self.keys.at(key))
    }

    pub(super) fn root(&mut self, key: &'static str) -> i32 {
        self.linker.root(self.owner, key, self.keys.at(key))
    }

    fn links(&mut self, key: &'static str) -> Vec<i32> {
        let links = self.keys.items(key).into_iter().zip(0..);
        let indexes = links.map(|(link, at)| self.linker.interaction(self.owner, &format!("{key}_{at}"), link));
        indexes.filter(|&index| index != NO_INDEX).collect()
    }

    fn roots(&mut self, key: &'static str) -> Vec<i32> {
        let links = self.keys.items(key).into_iter().zip(0..);
        let indexes = links.map(|(link, at)| self.linker.root(self.owner, &format!("{key}_{at}"), link));
        indexes.filter(|&index| index != NO_INDEX).collect()
    }

    fn named_links(&mut self, key: &'static str) -> Vec<(String, i32)> {
        let mut links = Vec::new();
        for (name, link) in self.keys.members(key) {
            links.push((name.to_owned(), self.linker.interaction(self.owner, &format!("{key}_{name}"), link)));
        }
        links
    }

    /// The links of a `Next` whose keys are numbers, in rising order.
    fn timed_links(&mut self) -> Vec<(f32, i32)> {
        let mut links = Vec::new();
        for (name, index) in self.named_links("Next") {
            match name.parse::<f32>() {
                Ok(seconds) if seconds.is_finite() => links.push((seconds, index)),
                _ => {
                    let finding = Diagnostic::error("wrong-type", format!("`{name}` in `Next` is not a number"));
                    self.keys.at("Next").report(finding.with_help(r#"write seconds as keys, such as "0.5""#));
                }
            }
        }
        links.sort_by(|a, b| a.0.total_cmp(&b.0));
        links.dedup_by(|a, b| a.0 == b.0);
        links
    }
}

/// Two names can stand for one index, and a map on the wire must not repeat a key.
fn without_repeated_keys<T>(mut entries: Vec<(i32, T)>) -> Vec<(i32, T)> {
    entries.sort_by_key(|entry| entry.0);
    entries.dedup_by_key(|entry| entry.0);
    entries
}
