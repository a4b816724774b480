//! The keys of the interactions that hurt and that guard.

use hylith_packs::form::{Form, Keys};
use hylith_protocol::packets as p;

use super::NO_INDEX;
use super::sent::Reader;
use crate::plain_keys::PlainKeys;
use crate::{Attack, Knockback, ToolSpec};

/// The largest radius of an explosion, in blocks. Its work grows with the cube of this.
const MAX_EXPLOSION_RADIUS: f64 = 16.0;

/// What a `DamageEntity` does.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DamageSpec {
    /// The usual hit.
    pub main: DamageVariant,
    /// The hit for each of the record's `angled_damage`, in that order.
    pub angled: Vec<DamageVariant>,
    /// The hit for each part of a body, such as `Head`.
    pub targeted: Vec<(String, DamageVariant)>,
}

/// One kind of hit of a [`DamageSpec`].
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DamageVariant {
    /// The amounts and the knock-back.
    pub attack: Attack,
    /// `Light`, `Charged` or `Signature`, which armour may enhance.
    pub class: Option<String>,
    /// The share of the damage that each earlier victim of the same swing takes off.
    pub sequential_step: f32,
    /// The least share that is left then.
    pub sequential_minimum: f32,
    /// What is seen and heard.
    pub effects: DamageEffects,
}

/// What accompanies a hit, apart from its knock-back.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct DamageEffects {
    /// The sound for everyone near.
    pub world_sound: Option<String>,
    /// The sound for the victim.
    pub player_sound: Option<String>,
    /// The particle systems at the hit.
    pub particles: Vec<String>,
    /// The factor on the stamina that blocking it costs, if it is not 1.
    pub stamina_drain: Option<f32>,
}

/// How a `Wielding` protects.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Guard {
    /// What applies to hits from any side.
    pub all_round: GuardModifiers,
    /// The middle of an arc and how far it reaches to either side, in radians, and what applies within it.
    pub angled: Option<(f32, f32, GuardModifiers)>,
    /// The damage that costs one point of stamina, if blocking costs any.
    pub stamina_cost: Option<f32>,
    /// Whether `stamina_cost` is a fraction of the full health.
    pub cost_is_share_of_health: bool,
    /// What accompanies a blocked hit.
    pub effects: DamageEffects,
    /// The root that a blocked hit starts.
    pub blocked_root: i32,
}

/// The factors of a [`Guard`], by cause of damage.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct GuardModifiers {
    /// On the damage.
    pub damage: Vec<(String, f32)>,
    /// On the knock-back.
    pub knockback: Vec<(String, f32)>,
}

/// The `Config` of an `Explode`, or a projectile's `ExplosionConfig`.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Explosion {
    /// The damage to an entity at the centre.
    pub entity_damage: f32,
    /// How far entities are hurt. It is 0 if none are.
    pub entity_radius: f64,
    /// The power by which the damage fades.
    pub entity_falloff: f64,
    /// How far blocks are damaged. It is 0 if none are.
    pub block_radius: f64,
    /// The power by which that fades.
    pub block_falloff: f64,
    /// The chance that a broken block drops anything.
    pub block_drop_chance: f64,
    /// What it does to each gather type. Without it, it does what a bare hand does.
    pub tool: Option<Vec<ToolSpec>>,
    /// How it pushes.
    pub knockback: Option<Knockback>,
}

/// The record of a `DamageEntity`, without its `Next` and `Failed`.
pub(super) fn record(reader: &mut Reader<'_, '_, '_>) -> p::DamageEntityInteraction {
    let mut angled_damage = Vec::new();
    for (position, mut keys) in reader.keys.objects("AngledDamage").into_iter().enumerate() {
        angled_damage.push(p::AngledDamage {
            angle: keys.number("Angle", 0.0).to_radians(),
            angle_distance: keys.number("AngleDistance", 0.0).to_radians(),
            damage_effects: None,
            next: reader.linker.interaction(reader.owner, &format!("AngledDamage_{position}_Next"), keys.at("Next")),
        });
    }
    let mut members = reader.keys.members("TargetedDamage");
    members.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
    let mut targeted_damage = Vec::new();
    for (index, (name, field)) in (0..).zip(members) {
        let next = reader.linker.interaction(reader.owner, &format!("TargetedDamage_{name}_Next"), field.get("Next"));
        targeted_damage.push((name.to_owned(), p::TargetedDamage { index, damage_effects: None, next }));
    }
    let mut stats_on_hit = Vec::new();
    for mut keys in reader.keys.objects("EntityStatsOnHit") {
        let multipliers = keys.given("MultipliersPerEntitiesHit");
        let multipliers = multipliers.map(|list| list.items().filter_map(|factor| factor.f32()).collect());
        stats_on_hit.push(p::EntityStatOnHit {
            entity_stat_index: reader.stat(&keys.text("EntityStatId").unwrap_or_default(), keys.at("EntityStatId")),
            amount: keys.float("Amount", 0.0),
            multipliers_per_entities_hit: multipliers.unwrap_or_else(|| vec![1.0, 0.6, 0.4, 0.2, 0.1]),
            multiplier_per_extra_entity_hit: keys.float("MultiplierPerExtraEntityHit", 0.05),
        });
    }
    p::DamageEntityInteraction {
        next: NO_INDEX,
        failed: NO_INDEX,
        blocked: reader.link("Blocked"),
        angled_damage: Some(angled_damage),
        targeted_damage,
        entity_stats_on_hit: Some(stats_on_hit),
        ..Default::default()
    }
}

pub(super) fn spec(keys: &mut Keys<'_>) -> DamageSpec {
    let run_time = keys.seconds("RunTime");
    let main = variant(keys, &DamageVariant::default(), run_time);
    let angled = keys.objects("AngledDamage").iter_mut().map(|keys| variant(keys, &main, run_time)).collect();
    let mut targeted = Vec::new();
    for (name, field) in keys.members("TargetedDamage") {
        targeted.push((name.to_owned(), variant(&mut Keys::open(field), &main, run_time)));
    }
    DamageSpec { main, angled, targeted }
}

/// Each of `DamageCalculator` and `DamageEffects` that is given replaces that part of `base`.
fn variant(keys: &mut Keys<'_>, base: &DamageVariant, run_time: f32) -> DamageVariant {
    let mut variant = base.clone();
    if let Some(mut calculator) = keys.object("DamageCalculator") {
        let factor = if calculator.text("Type").as_deref() == Some("Dps") { run_time } else { 1.0 };
        variant.attack.damage = calculator.amounts("BaseDamage");
        for (_, amount) in &mut variant.attack.damage {
            *amount = amount.max(0.0) * factor;
        }
        variant.attack.spread = calculator.float("RandomPercentageModifier", 0.0).clamp(0.0, 1.0);
        variant.class = calculator.text("Class");
        variant.sequential_step = calculator.float("SequentialModifierStep", 0.0).max(0.0);
        variant.sequential_minimum = calculator.float("SequentialModifierMinimum", 0.0).max(0.0);
    }
    if let Some(mut keys) = keys.object("DamageEffects") {
        variant.attack.knockback = knockback(&mut keys);
        variant.effects = effects(&mut keys);
    }
    variant
}

fn effects(keys: &mut Keys<'_>) -> DamageEffects {
    DamageEffects {
        world_sound: keys.text("WorldSoundEventId"),
        player_sound: keys.text("PlayerSoundEventId"),
        particles: keys.objects("WorldParticles").iter_mut().filter_map(|keys| keys.text("SystemId")).take(8).collect(),
        stamina_drain: keys.optional_number("StaminaDrainMultiplier").map(|factor| factor.max(0.0) as f32),
    }
}

fn knockback(keys: &mut Keys<'_>) -> Option<Knockback> {
    Knockback::form().read(keys.given("Knockback")?)
}

pub(super) fn guard(reader: &mut Reader<'_, '_, '_>) -> Guard {
    let blocked_root = reader.root("BlockedInteractions");
    let keys = &mut reader.keys;
    let modifiers = |keys: &mut Keys<'_>| GuardModifiers {
        damage: keys.amounts("DamageModifiers"),
        knockback: keys.amounts("KnockbackModifiers"),
    };
    let angled = keys.object("AngledWielding").map(|mut keys| {
        (keys.float("Angle", 0.0).to_radians(), keys.float("AngleDistance", 0.0).to_radians(), modifiers(&mut keys))
    });
    let mut cost = keys.object("StaminaCost");
    Guard {
        all_round: modifiers(keys),
        angled,
        stamina_cost: cost.as_mut().map(|cost| cost.float("Value", 0.04)).filter(|&value| value > 0.0),
        cost_is_share_of_health: cost.and_then(|mut cost| cost.text("CostType")).as_deref() != Some("Damage"),
        effects: effects(&mut Keys::open(keys.at("BlockedEffects"))),
        blocked_root,
    }
}

pub(super) fn explosion(keys: &mut Keys<'_>) -> Explosion {
    let mut radius = |switch, key, default| {
        if keys.flag(switch, true) { keys.number(key, default).clamp(0.0, MAX_EXPLOSION_RADIUS) } else { 0.0 }
    };
    let entity_radius = radius("DamageEntities", "EntityDamageRadius", 5.0);
    let block_radius = radius("DamageBlocks", "BlockDamageRadius", 3.0);
    let specs = |mut tool: Keys<'_>| tool.objects("Specs").iter_mut().map(|spec| ToolSpec::decode(spec, "")).collect();
    Explosion {
        entity_damage: keys.float("EntityDamage", 50.0).max(0.0),
        entity_radius,
        entity_falloff: keys.number("EntityDamageFalloff", 1.0).max(0.0),
        block_radius,
        block_falloff: keys.number("BlockDamageFalloff", 1.0).max(0.0),
        block_drop_chance: keys.number("BlockDropChance", 1.0),
        tool: keys.object("ItemTool").map(specs),
        knockback: knockback(keys),
    }
}

/// How a client lets a push fade, if the asset says.
pub(crate) fn velocity_config(keys: &mut Keys<'_>) -> Option<p::VelocityConfig> {
    let mut keys = keys.object("VelocityConfig")?;
    Some(p::VelocityConfig {
        ground_resistance: keys.float("GroundResistance", 0.82),
        ground_resistance_max: keys.float("GroundResistanceMax", 0.0),
        air_resistance: keys.float("AirResistance", 0.96),
        air_resistance_max: keys.float("AirResistanceMax", 0.0),
        threshold: keys.float("Threshold", 1.0),
        style: keys.member("Style").unwrap_or_default(),
    })
}
