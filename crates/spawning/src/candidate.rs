//! The tests that a span must pass for one entry of a rule: ground, fit, and light.

use std::sync::Arc;

use fastrand::Rng;
use hylith_npc_assets::{LightRange, MotionController, MovementMode, Origin, Role, SpawnEntry, Table, Unusable};
use hylith_physics::BoundingBox;

use crate::audit::Audit;
use crate::position::{ScaledRole, Spot, supports_mode};
use crate::span::{BlockStack, Span};
use crate::view::{SpawnView, draw};
use crate::{Rejection, SpawnTestResult};

/// A role for which a position is sought, with its rule's requirements.
pub(crate) struct Candidate<'a> {
    pub(crate) scaled_role: ScaledRole<'a>,
    /// A marker has no entry, and so no filters and no modes.
    entry: Option<(&'a SpawnEntry, &'a Origin)>,
    pub(crate) light: &'a [LightRange],
    modes: Vec<(MovementMode, f64)>,
}

/// The role with this id, if it can be spawned.
pub(crate) fn usable_role<'a>(audit: &mut Audit, roles: &'a Table<Role>, id: &str) -> Option<&'a Arc<Role>> {
    let role = roles.get(id);
    let actual = || role.as_ref().map_or_else(|why| format!("{id}: {why}"), |role| role.name.clone());
    audit.check("Role", role.is_ok(), || ("one that can be spawned", actual()));
    audit.mark_missing_asset(|| match &role {
        Err(Unusable::NeedsMissingAsset { kind, id }) => Some((*kind, id.as_str())),
        Err(Unusable::Missing) => Some(("role", id)),
        _ => None,
    });
    role.ok()
}

/// Whether a rule names a block set that no loaded pack has, and that therefore counts as empty.
pub(crate) fn lacks_block_set(origin: &Origin) -> bool {
    origin.missing_references.iter().any(|(kind, _)| *kind == "block set")
}

/// The role of an entry that can ever spawn.
pub(crate) fn usable_entry<'a>(audit: &mut Audit, roles: &'a Table<Role>, entry: &SpawnEntry) -> Option<&'a Arc<Role>> {
    let role = usable_role(audit, roles, &entry.role);
    let has_weight = audit.check("Weight", entry.weight > 0.0, || ("above 0", entry.weight));
    let modes = modes(role?, entry);
    let has_mode = audit.check("MovementModes", !modes.is_empty(), || {
        let names: Vec<_> = modes.iter().map(|(mode, _)| format!("{mode:?}")).collect();
        ("one in which the role moves and breathes", if names.is_empty() { "none".into() } else { names.join(", ") })
    });
    if has_weight && has_mode { role } else { None }
}

fn modes(role: &Role, entry: &SpawnEntry) -> Vec<(MovementMode, f64)> {
    let own = [MovementMode::Walk, MovementMode::Dive, MovementMode::Fly].map(|mode| (mode, 1.0));
    let is_possible = |&(mode, weight): &(MovementMode, f64)| {
        let is_submerged = matches!(mode, MovementMode::Dive | MovementMode::UnderwaterWalk);
        let breathes = if is_submerged { role.breathes_water } else { role.breathes_air };
        weight > 0.0
            && role.controllers.iter().any(|controller| supports_mode(controller, mode))
            && (breathes || !entry.is_safe)
    };
    (if entry.modes.is_empty() { &own[..] } else { &entry.modes }).iter().copied().filter(is_possible).collect()
}

impl<'a> Candidate<'a> {
    pub(crate) fn for_marker(scaled_role: ScaledRole<'a>) -> Self {
        Self { scaled_role, entry: None, light: &[], modes: Vec::new() }
    }

    pub(crate) fn new(
        scaled_role: ScaledRole<'a>,
        entry: &'a SpawnEntry,
        origin: &'a Origin,
        light: &'a [LightRange],
    ) -> Self {
        Self { scaled_role, entry: Some((entry, origin)), light, modes: modes(scaled_role.role, entry) }
    }

    pub(crate) fn draw_mode(&self, rng: &mut Rng) -> Option<MovementMode> {
        draw(rng, self.modes.iter().map(|&(_, weight)| weight)).map(|index| self.modes[index].0)
    }

    /// Tests the span that is nearest to `y`. A randomly drawn movement mode is tried first, then the others. Only the
    /// first mode that fits is recorded, or else the drawn one.
    pub(crate) fn try_near(
        &self,
        audit: &mut Audit,
        view: &SpawnView<'_>,
        stack: &BlockStack<'_>,
        y: i32,
        rng: &mut Rng,
    ) -> Result<Spot, Rejection> {
        let cells = self.scaled_role.headroom();
        let span = stack.nearest_span(y, cells);
        audit.check("Headroom", span.is_some(), || {
            let actual = span.map(|span| format!("{} from y {}", span.top - span.bottom + 1, span.bottom));
            (format!("{cells} free cells over ground"), actual.unwrap_or("no such run in this environment".into()))
        });
        let (span, drawn) = (span.ok_or(Rejection::NoSpan)?, self.draw_mode(rng));
        let mut modes = std::iter::once(drawn).chain(self.modes.iter().map(|&(mode, _)| Some(mode)));
        let fits = |mode: &Option<MovementMode>| {
            self.modes.len() < 2 || self.scaled_role.test(view, stack, &span, *mode).is_ok()
        };
        self.try_span(audit, view, stack, &span, modes.find(fits).unwrap_or(drawn))
    }

    /// Light comes last, since it is the only test that makes a worker compute something.
    pub(crate) fn try_span(
        &self,
        audit: &mut Audit,
        view: &SpawnView<'_>,
        stack: &BlockStack<'_>,
        span: &Span,
        mode: Option<MovementMode>,
    ) -> Result<Spot, Rejection> {
        if !self.accepts_ground(audit, stack, span) {
            return Err(Rejection::InvalidSpawnBlock);
        }
        let tested = self.scaled_role.test(view, stack, span, mode);
        audit.check("Position", tested.is_ok(), || (self.requirement(mode), describe(&tested, span)));
        let spot = tested.map_err(|failure| match failure {
            SpawnTestResult::NoPosition => Rejection::NoPosition,
            SpawnTestResult::InvalidPosition if self.reaches_unloaded_chunk(view, stack) => Rejection::NotLoaded,
            SpawnTestResult::InvalidPosition => Rejection::InvalidPosition,
            SpawnTestResult::NotBreathable => Rejection::NotBreathable,
            SpawnTestResult::IntersectsEntity => Rejection::IntersectsEntity,
            _ => Rejection::Other,
        })?;
        if !self.light.is_empty() {
            view.check_light(audit, self.light, &[view.light(stack.at(span.ground))])?;
        }
        Ok(spot)
    }

    fn accepts_ground(&self, audit: &mut Audit, stack: &BlockStack<'_>, span: &Span) -> bool {
        let Some((entry, origin)) = self.entry else { return true };
        let mut holds = true;
        if let Some(set) = &entry.block_set {
            let ground = stack.column.block_id(stack.at(span.ground));
            let kind = stack.content.block(ground);
            holds &= audit.check("SpawnBlockSet", set.contains(ground), || (&set.name, &kind.name));
            audit.mark_missing_asset(|| {
                match origin.missing_references.iter().find(|(_, id)| id.eq_ignore_ascii_case(&set.name)) {
                    Some((kind, id)) => Some((*kind, id.as_str())),
                    None => kind.is_placeholder.then_some(("block", kind.name.as_str())),
                }
            });
        }
        if let Some((tag, water)) = entry.fluid_tag.as_ref().zip(span.water) {
            let fluid = stack.content.fluid(stack.column.fluid(stack.at(water)).id);
            holds &= audit.check("SpawnFluidTag", fluid.tags.contains(tag), || (tag, &fluid.name));
            audit.mark_missing_asset(|| fluid.is_placeholder.then_some(("fluid", fluid.name.as_str())));
        }
        holds
    }

    fn reaches_unloaded_chunk(&self, view: &SpawnView<'_>, stack: &BlockStack<'_>) -> bool {
        let ((min, max), middle) = (self.scaled_role.bounds(), stack.at(0).center());
        view.land.obstacle(BoundingBox { min, max }.at(middle)) == Some(f64::INFINITY)
    }

    fn requirement(&self, mode: Option<MovementMode>) -> &'static str {
        match (mode, self.scaled_role.role.controllers.first()) {
            (Some(MovementMode::Walk), _) => "room on dry ground",
            (Some(MovementMode::Wade), _) => "room in shallow water",
            (Some(MovementMode::UnderwaterWalk), _) => "room on the ground under water",
            (Some(MovementMode::Dive), _) | (None, Some(MotionController::Dive(_))) => "room to swim",
            (Some(_), _) | (None, Some(MotionController::Fly(_))) => "room to fly",
            (None, _) => "room on the ground",
        }
    }
}

fn describe(tested: &Result<Spot, SpawnTestResult>, span: &Span) -> String {
    let place = span.water.map_or("dry ground".into(), |water| format!("fluid {} deep", water - span.ground));
    match tested {
        Ok(spot) => format!("it fits at y {:.1}", spot.position.y),
        Err(SpawnTestResult::NoPosition) => place,
        Err(SpawnTestResult::InvalidPosition) => "its box overlaps a block, or something that it avoids".into(),
        Err(SpawnTestResult::NotBreathable) => format!("{place}, where it cannot breathe"),
        Err(SpawnTestResult::IntersectsEntity) => "a player or an NPC stands there".into(),
        Err(_) => "the role has no Walk, Fly or Dive controller for this".into(),
    }
}
