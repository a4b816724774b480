//! Reads the keys of a `Generic` or `Abstract` role.

use hylith_packs::form::{
    Form, Keys, at_least, boolean, choice, custom, list, non_empty_list, non_empty_string, object, reject, seconds,
    string,
};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use hylith_content::DropList;
use hylith_packs::{Diagnostic, Field, Value};

use super::motion;
use super::scope::Scope;
use crate::read::TreeSource;
use crate::read::context::{Context, ModelInfo};
use crate::{Attitude, Origin, Role, Unusable, limits};
use hylith_content::reading::AssetKind;
use hylith_content::reading::ReferenceStatus;

/// What the decoder of a role's keys needs to know.
pub(super) struct RoleContext<'a> {
    pub(super) scope: &'a Scope<'a>,
    pub(super) context: &'a Context,
    /// Tells whether a role file has an id.
    pub(super) has_role: &'a dyn Fn(&str) -> bool,
    /// A template is read only for its mistakes, and what it names need not exist.
    pub(super) is_template: bool,
    /// What the tree is compiled from. A template has none.
    pub(super) source: Option<&'a TreeSource>,
}

pub(super) fn body(keys: &mut Keys<'_>, role_context: &RoleContext<'_>) -> Option<Role> {
    let &RoleContext { scope, context, is_template, .. } = role_context;
    keys.allow_others();
    let model = non_empty_string().then(|field, id| if is_template { None } else { model_info(field, &id, context) });
    let model_info = keys.required("Appearance", scope.computed(model), "the model, which gives its size");
    let health =
        keys.required("MaxHealth", scope.computed(at_least(1.0, i32::MAX.into())), "its health when it is new");
    let name_key = keys.required("NameTranslationKey", scope.computed(string()), "the translation key of its name");
    let controllers = non_empty_list(object(|keys| motion::controller(keys, scope)));
    let controllers = keys.required("MotionControllerList", controllers, r#"how it moves, as in [{"Type": "Walk"}]"#);
    let mut read_flag = |key, default, meaning| keys.or(key, scope.computed(boolean()), default, meaning);
    let breathes_air = read_flag("BreathesInAir", true, "whether it can breathe air");
    let breathes_water = read_flag("BreathesInWater", false, "whether it can breathe water");
    let is_invulnerable = read_flag("Invulnerable", false, "whether nothing harms it");
    let flock_roles_are_random =
        read_flag("FlockSpawnTypesRandom", false, "whether `FlockSpawnTypes` are drawn at random");
    let can_lead = read_flag("FlockCanLead", false, "whether it takes over a flock that loses its leader");
    let mut time =
        |key, default, meaning| Duration::from_secs_f64(keys.or(key, scope.computed(seconds()), default, meaning));
    let despawn_time = time("DespawnAnimationTime", 0.8, "the seconds for which its `Despawn` animation plays");
    let spawn_lock_time = time("SpawnLockTime", 1.5, "the seconds for which a new one stands still");
    let death_time = time("DeathAnimationTime", 1.5, "the seconds for which it lies there dead");
    let drops =
        keys.optional("DropList", scope.computed(string()), "the drop list of what it leaves when it is killed");
    let flock_roles =
        keys.optional("FlockSpawnTypes", roles(role_context), "the roles of the others in a flock that it leads");
    keys.optional("FlockAllowedNPC", roles(role_context), "the roles that may join its flock");
    let first = keys.optional("InitialMotionController", scope.computed(string()), "the `Type` that it starts with");
    let player_attitude = keys.optional(
        "DefaultPlayerAttitude",
        scope.computed(attitude()),
        "how it regards players; `Hostile` by default",
    );

    let (model_info, mut controllers) = (model_info?, controllers?);
    let types = keys.at("MotionControllerList").value().and_then(Value::as_array).unwrap_or_default();
    let initial = types.iter().position(|own| own.get("Type").and_then(Value::as_str) == first.as_deref());
    if let Some(first) = first.filter(|first| initial.is_none() && !first.is_empty()) {
        let finding = Diagnostic::warning("unknown-value", format!("the role has no controller of the type `{first}`"));
        keys.at("InitialMotionController").report(finding.with_help("name a `Type` in `MotionControllerList`"));
    }
    controllers[..=initial.unwrap_or(0)].rotate_right(1);
    Some(Role {
        name: scope.role.to_owned(),
        index: 0,
        origin: Origin::default(),
        model: model_info.name.clone(),
        hitbox: model_info.hitbox,
        eye_height: model_info.eye_height,
        scale: model_info.scale,
        max_health: health? as f32,
        name_key: name_key?.into(),
        controllers: controllers.into_iter().flatten().collect(),
        breathes_air,
        breathes_water,
        is_invulnerable,
        flock_roles: flock_roles.unwrap_or_default(),
        flock_roles_are_random,
        can_lead,
        despawn_time: if model_info.animates_despawn { despawn_time } else { Duration::ZERO },
        spawn_lock_time,
        drops: drops.as_deref().filter(|id| !id.is_empty()).map(DropList::named),
        death_time,
        player_attitude: player_attitude.unwrap_or(Attitude::Hostile),
        source: role_context.source?.clone(),
        tree: OnceLock::new(),
    })
}

/// The game takes an attitude in any letter case.
fn attitude() -> impl Form<Value = Attitude> {
    let read = |field: Field<'_>| {
        let written = field.str()?;
        let known = Attitude::NAMED.iter().find(|(name, _)| name.eq_ignore_ascii_case(written));
        known.map(|&(_, attitude)| attitude).or_else(|| field.choice(Attitude::NAMED))
    };
    custom(read, || choice(Attitude::NAMED).schema())
}

fn roles<'a>(role_context: &'a RoleContext<'_>) -> impl Form<Value = Vec<String>> + 'a {
    let role = string().then(|field, id| {
        if !role_context.is_template && !id.is_empty() {
            role_context.context.record_optional_reference(
                AssetKind::ROLE,
                field.value(),
                (role_context.has_role)(&id),
            );
        }
        Some(id)
    });
    role_context.scope.computed(list(role)).then(|_, ids| Some(ids.into_iter().filter(|id| !id.is_empty()).collect()))
}

fn model_info(field: Field<'_>, id: &str, context: &Context) -> Option<Arc<ModelInfo>> {
    let absent = |id: &str| {
        Diagnostic::error("missing-reference", format!("no pack has the model `{id}`"))
            .about_absent(AssetKind::MODEL.name, id)
            .with_help(context.missing_asset_help)
    };
    let finding = match context.models.get(id) {
        Ok(model_info) => {
            context.record_reference(AssetKind::MODEL, field.value(), ReferenceStatus::Found);
            return check_size(field, model_info);
        }
        Err(Unusable::NeedsMissingAsset { id: parent, .. }) => {
            let mut finding = absent(&parent);
            finding.code = "broken-reference";
            finding.message = format!("the model `{id}` builds on `{parent}`, which no pack has");
            finding
        }
        Err(Unusable::Broken(reason)) => {
            let finding = Diagnostic::error("broken-reference", format!("the model `{id}` is broken: {reason}"));
            finding.with_help("fix that mistake")
        }
        Err(_) => absent(id),
    };
    field.report(finding);
    None
}

fn check_size(field: Field<'_>, model_info: &Arc<ModelInfo>) -> Option<Arc<ModelInfo>> {
    let corner = model_info.hitbox.min.abs().max(model_info.hitbox.max.abs()).max_element();
    if corner.max(model_info.eye_height.abs()) * model_info.scale[1] > limits::NPC_REACH {
        let reason = format!("names a model that reaches beyond Hylith's limit of {} blocks", limits::NPC_REACH);
        return reject(field, "limit", &reason, "lower its `HitBox`, `EyeHeight` or `MaxScale`");
    }
    if model_info.scale[0] < limits::MIN_SCALE {
        let reason = format!("names a model whose scale is below Hylith's limit of {}", limits::MIN_SCALE);
        return reject(field, "limit", &reason, "raise its `MinScale`");
    }
    Some(Arc::clone(model_info))
}
