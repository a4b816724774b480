//! Reads entity filters.

use hylith_packs::Field;
use wildmatch::WildMatch;

use super::keys::{ANY_NUMBER, FROM_ZERO, Or, Required, items};
use super::part::{Decoded, Part, Reader};
use super::schema;
use crate::tree::*;
use crate::{Attitude, kinds};

pub(super) const READER: Reader<FilterKind> = Reader {
    class: Class::Filter,
    types: &[
        "Altitude",
        "And",
        "Attitude",
        "Combat",
        "EntityEffect",
        "Flock",
        "HeightDifference",
        "InsideBlock",
        "Inventory",
        "IsDead",
        "IsExecutingInteraction",
        "ItemInHand",
        "LineOfSight",
        "MovementState",
        "NPCGroup",
        "Not",
        "Or",
        "SpotsMe",
        "StandingOnBlock",
        "Stat",
        "ViewSector",
    ],
    unsupported_types: &[],
    decode,
    custom: FilterKind::Custom,
    broken: || FilterKind::Constant(false),
};

pub(super) const MOVEMENT_STATES: &[(&str, MovementState)] = &[
    ("Any", MovementState::Any),
    ("Idle", MovementState::Idle),
    ("Walking", MovementState::Walking),
    ("Running", MovementState::Running),
    ("Sprinting", MovementState::Sprinting),
    ("Crouching", MovementState::Crouching),
    ("Jumping", MovementState::Jumping),
    ("Falling", MovementState::Falling),
    ("Flying", MovementState::Flying),
    ("Climbing", MovementState::Climbing),
];

impl Part<'_> {
    /// A sensor's `Filters`. None has side effects, so the costly test of sight is moved to the end.
    pub(super) fn filters(&mut self) -> Box<[Filter]> {
        let mut filters = self.filter_list();
        super::lints::duplicate_filters(self, &filters);
        filters.sort_by_key(|filter| matches!(filter.kind, FilterKind::LineOfSight | FilterKind::SpotsMe { .. }));
        filters
    }

    fn filter_list(&mut self) -> Box<[Filter]> {
        let Some(list) = self.ask("Filters", &|| schema::list_of("Filter")) else { return Box::default() };
        items(list).filter_map(|field| self.filter_at(field)).collect()
    }

    fn filter_at(&mut self, field: Field<'_>) -> Option<Filter> {
        self.typed(field, &READER).map(|typed| Filter { id: typed.id, kind: typed.kind })
    }
}

fn decode(part: &mut Part<'_>, name: &str, _: NodeId) -> Decoded<FilterKind> {
    Decoded::Part(match name {
        "And" | "Or" => {
            part.require("Filters");
            match part.filter_list() {
                filters if filters.is_empty() => return Decoded::Disabled,
                filters if name == "And" => FilterKind::And(filters),
                filters => FilterKind::Or(filters),
            }
        }
        "Not" => {
            part.require("Filter");
            match part.ask("Filter", &|| schema::reference_to("Filter")).and_then(|field| part.filter_at(field)) {
                Some(filter) => FilterKind::Not(Box::new(filter)),
                None => return Decoded::Disabled,
            }
        }
        "LineOfSight" => FilterKind::LineOfSight,
        "ViewSector" => FilterKind::ViewSector(part.sector("ViewSector")),
        "SpotsMe" => {
            let tests = [("View_Sector", ViewTest::Sector), ("View_Cone", ViewTest::Cone), ("None", ViewTest::None)];
            FilterKind::SpotsMe {
                view_angle: part.angle("ViewAngle", 90.0),
                test: part.choice("ViewTest", &tests, Or(ViewTest::Sector)),
                line_of_sight: part.flag("TestLineOfSight", true),
            }
        }
        "Attitude" => {
            part.require("Attitudes");
            FilterKind::Attitude(part.choices("Attitudes", Attitude::NAMED).into_iter().collect())
        }
        "NPCGroup" => {
            if !part.has("IncludeGroups") && !part.has("ExcludeGroups") {
                part.refuse(
                    "Type",
                    "missing-key",
                    "the filter names no group",
                    "add `IncludeGroups` or `ExcludeGroups`",
                );
            }
            FilterKind::NpcGroup(Box::new(part.group_test()))
        }
        "Flock" => flock(part),
        "MovementState" => FilterKind::MovementState(part.choice("State", MOVEMENT_STATES, Required)),
        "HeightDifference" => FilterKind::HeightDifference {
            range: part.range("HeightDifference", Or(ANY_NUMBER), ANY_NUMBER),
            use_eye_position: part.flag("UseEyePosition", true),
        },
        "Altitude" => FilterKind::Altitude(part.range("AltitudeRange", Required, FROM_ZERO)),
        "StandingOnBlock" => FilterKind::StandingOnBlock(part.block_set("BlockSet")),
        "InsideBlock" => FilterKind::InsideBlock(part.block_set("BlockSet")),
        "ItemInHand" => {
            part.require("Items");
            let hands = [("Both", (true, true)), ("Main", (true, false)), ("OffHand", (false, true))];
            let (main_hand, off_hand) = part.choice("Hand", &hands, Or((true, true)));
            FilterKind::ItemInHand { items: part.patterns("Items"), main_hand, off_hand }
        }
        "Inventory" => {
            let items = part.patterns("Items");
            FilterKind::Inventory(Box::new(InventoryFilter {
                items: if part.has("Items") { items } else { Patterns([WildMatch::new("*")].into()) },
                count: part.span("CountRange", [1.0, f64::INFINITY]),
                free_slots: part.span("FreeSlotRange", FROM_ZERO),
            }))
        }
        "Stat" => {
            let parts = [("Value", StatPart::Value), ("Min", StatPart::Min), ("Max", StatPart::Max)];
            let stats = [("Stat", "StatTarget"), ("RelativeTo", "RelativeToTarget")]
                .map(|(stat, which)| (part.required_asset(stat, kinds::STAT), part.choice(which, &parts, Required)));
            FilterKind::Stat(Box::new(StatFilter { stats, range: part.range("ValueRange", Required, ANY_NUMBER) }))
        }
        "Combat" => combat(part),
        "EntityEffect" => FilterKind::EntityEffect(part.required_asset("EffectId", kinds::EFFECT).into()),
        "IsDead" => FilterKind::IsDead,
        "IsExecutingInteraction" => FilterKind::IsExecutingInteraction,
        _ => return Decoded::Unknown,
    })
}

fn flock(part: &mut Part<'_>) -> FilterKind {
    use FlockStatus::*;
    let statuses =
        [("Any", Any), ("Member", Member), ("NotMember", NotMember), ("Leader", Leader), ("Follower", Follower)];
    FilterKind::Flock {
        status: part.choice("FlockStatus", &statuses, Or(Any)),
        player_status: part.choice("FlockPlayerStatus", &statuses[..3], Or(Any)),
        size: part.optional_span("Size"),
        check_can_join: part.flag("CheckCanJoin", false),
    }
}

fn combat(part: &mut Part<'_>) -> FilterKind {
    let modes = [
        ("Attacking", CombatMode::Attacking),
        ("Melee", CombatMode::Melee),
        ("Ranged", CombatMode::Ranged),
        ("Blocking", CombatMode::Blocking),
        ("Charging", CombatMode::Charging),
        ("Sequence", CombatMode::Sequence),
        ("Any", CombatMode::Any),
        ("None", CombatMode::None),
    ];
    FilterKind::Combat(Box::new(CombatFilter {
        mode: part.choice("Mode", &modes, Or(CombatMode::Attacking)),
        sequence: part.root("Sequence"),
        time_elapsed: part.span("TimeElapsedRange", FROM_ZERO),
    }))
}
