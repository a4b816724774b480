//! The values of an interaction's `Type`, for a checker.

use hylith_packs::Diagnostic;
use hylith_packs::form::Keys;
use serde_json::json;

/// The types whose keys Hylith reads.
const READ: &str = "Simple Serial Parallel Replace Repeat RunRootInteraction ChangeActiveSlot ChainFlag CancelChain \
    TriggerCooldown ResetCooldown IncrementCooldown Chaining Charging Wielding FirstClick MovementCondition ApplyForce \
    BuilderTool ToggleGlider Condition StatsCondition EffectCondition CooldownCondition DurabilityCondition \
    GroundedCondition MemoriesCondition Selector DamageEntity ApplyEffect ClearEntityEffect ChangeStat ModifyInventory \
    Projectile RemoveEntity UseEntity UseBlock PickBlock BreakBlock PlaceBlock BlockCondition ChangeBlock ChangeState \
    PlaceModeSelect DragPlaceBlock DragEraseBlock ExtrudePlaceBlock SurfaceDrawPlaceBlock HarvestCrop Bed Seating \
    PlaceFluid SpawnNPC UseWateringCan Door OpenContainer OpenProcessingBench AddItem SpawnMinecart FertilizeSoil \
    ChangeFarmingStage CanBreakRespawnPoint LaunchProjectile OpenCustomUI Interrupt Explode DestroyBlock SendMessage \
    ChangeStatWithModifier StatsConditionWithModifier EquipItem CheckUniqueItemUsage IncreaseBackpackCapacity \
    RefillContainer LearnRecipe UseNPC ContextualUseNPC Mount";

/// Further types that the game is known to have. Their keys are not known.
const OTHERS: &str = "Camera CameraShake OpenBenchPage OpenPage CarryBlock CarryPlaceBlock CycleBlockGroup \
    UseCaptureCrate UseCoop LaunchPad Portal PortalReturn TeleportConfigInstance Teleporter AugmentCondition \
    ExitInstance GameFlagCondition HubPortal MarkAbilityBenchIntroSeen PlacementCountCondition RevealMapMarkersInView \
    RunOnBlockTypes SetGameFlag SetMemoriesCapacity TeleportInstance SpawnDeployableFromRaycast SpawnPrefab \
    SpawnDeployableAtHitLocation OpenItemStackContainer TriggerSpawnMarkers";

/// Tells a checker whether the keys of an interaction of this type are known, and reports a type that the game is not
/// known to have. A server says nothing, since any of its plugins may run such a type.
pub(super) fn check(keys: &Keys<'_>, type_name: &str) {
    let all = || READ.split_whitespace().chain(OTHERS.split_whitespace());
    let field = keys.at("Type");
    field.describe(|| json!({"examples": all().collect::<Vec<_>>()}));
    if !keys.field().is_checked() || READ.split_whitespace().any(|name| name == type_name) {
        return;
    }
    keys.field().has_other_keys();
    if !all().any(|name| name == type_name) {
        let finding = Diagnostic::warning("unknown-type", format!("`{type_name}` is not a known type of interaction"));
        let help = "correct it, unless it is of a plugin or of a newer game";
        field.report(finding.with_help(help).with_suggestion(type_name, all()));
    }
}
