//! Sensors, and the filters with which they choose entities.

use std::sync::Arc;

use glam::DVec3;
use hylith_packs::expression::{Expression, Parameters};
use hylith_packs::{Diagnostic, Value};
use wildmatch::WildMatch;

use super::{Custom, Name, NodeId, Range, RootLink, StatePattern};
use crate::{Attitude, Attitudes, BlockSet, ControllerKind, ItemAttitude, LightRange, RoleSet, Window};

#[derive(Debug)]
pub struct Sensor {
    pub id: NodeId,
    pub once: bool,
    pub kind: SensorKind,
}

#[derive(Debug)]
pub enum SensorKind {
    /// `Any` and `Switch`. It also stands in for a sensor with a mistake, as `false`.
    Constant(bool),
    State(StatePattern),
    /// A `State` sensor for a component's own state. `copy` is a position in the tree's `local_states`.
    LocalState {
        copy: usize,
        state: Name,
    },
    And {
        sensors: Box<[Sensor]>,
        auto_unlock: Option<Name>,
    },
    Or {
        sensors: Box<[Sensor]>,
        auto_unlock: Option<Name>,
    },
    Not {
        sensor: Box<Sensor>,
        use_target_slot: Option<Name>,
        auto_unlock: Option<Name>,
    },
    Target {
        slot: Name,
        range: f64,
        auto_unlock: bool,
        filters: Box<[Filter]>,
    },
    /// `Player` and `Mob`.
    Nearby(Box<NearbySensor>),
    /// `Self`.
    Own(Box<[Filter]>),
    Count(Box<CountSensor>),
    Beacon {
        message: Name,
        range: f64,
        slot: Option<Name>,
        consume: bool,
    },
    /// `BlockChange` and `EntityEvent`. `listener` is a position in the tree's `listeners`.
    Event {
        listener: usize,
        search: SearchType,
        slot: Option<Name>,
    },
    Damage {
        kinds: DamageKinds,
        slot: Option<Name>,
    },
    InflictedDamage(DamageDealer),
    FlockCombatDamage {
        leader_only: bool,
    },
    Kill {
        slot: Option<Name>,
    },
    FlockLeader,
    Flag {
        flag: Name,
        set: bool,
    },
    Timer {
        timer: Name,
        state: Option<TimerState>,
        remaining: Range,
    },
    Alarm {
        alarm: Name,
        state: AlarmState,
        clear: bool,
    },
    Random {
        true_duration: Range,
        false_duration: Range,
    },
    Time(Box<Window>),
    Age(Range),
    Weather(Patterns),
    Light(Box<[LightRange]>),
    Leash {
        range: f64,
    },
    ReadPosition {
        slot: Name,
        use_marked_target: bool,
        range: Range,
    },
    AdjustPosition {
        sensor: Box<Sensor>,
        offset: Box<DVec3>,
    },
    Block(Box<BlockSensor>),
    BlockType {
        sensor: Box<Sensor>,
        blocks: Arc<BlockSet>,
    },
    SearchRay(Box<SearchRay>),
    CanPlaceBlock(Placement),
    DroppedItem(Box<ItemSensor>),
    Path(Box<PathSensor>),
    MotionController(Option<ControllerKind>),
    Nav {
        states: Box<[NavState]>,
        throttle_duration: f64,
        target_delta: f64,
    },
    /// An `Eval` of just `blocked`, which is nearly every one.
    Blocked,
    Eval(Box<Eval>),
    IsBackingAway,
    OnGround,
    InAir,
    InWater,
    IsBusy,
    Animation {
        slot: AnimationSlot,
        animation: Box<str>,
    },
    CombatActionEvaluator {
        target_in_range: bool,
        deviation: f64,
    },
    HasHostileTargetMemory,
    CanInteract {
        view_sector: f64,
        attitudes: Attitudes,
    },
    HasInteracted,
    InteractionContext(Box<str>),
    Custom(Box<Custom>),
}

#[derive(Debug)]
pub struct NearbySensor {
    pub gets_players: bool,
    pub gets_npcs: bool,
    pub exclude_own_type: bool,
    /// `MinRange` and `Range`.
    pub range: Range,
    pub use_projected_distance: bool,
    /// It is there if the sensor has `LockOnTarget`, `OnlyLockedTarget` or `AutoUnlockTarget`.
    pub locked_slot: Option<Name>,
    pub lock_on_target: bool,
    pub only_locked_target: bool,
    pub auto_unlock: bool,
    pub ignored_slot: Option<Name>,
    /// The `Prioritiser`'s attitudes, the preferred one first. With none, any attitude will do.
    pub priorities: Vec<Attitude>,
    /// Whether it has the collector `CombatTargets`.
    pub collects_targets: bool,
    pub filters: Box<[Filter]>,
}

#[derive(Debug)]
pub struct CountSensor {
    pub count: Range,
    pub range: Range,
    pub groups: GroupTest,
}

/// `IncludeGroups` and `ExcludeGroups`.
#[derive(Debug)]
pub struct GroupTest {
    pub include: Option<RoleSet>,
    pub exclude: Option<RoleSet>,
}

/// A mailbox for one kind of event.
#[derive(Debug)]
pub struct Listener {
    pub source: EventSource,
    pub event: EventType,
    pub range: f64,
}

#[derive(Debug)]
pub enum EventSource {
    Blocks(Arc<BlockSet>),
    Entities { group: RoleSet, flock_only: bool },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EventType {
    Damage,
    /// A block's `Destruction`, or an entity's `Death`.
    Destruction,
    Interaction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SearchType {
    PlayerOnly,
    PlayerFirst,
    NpcFirst,
    NpcOnly,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct DamageKinds {
    pub combat: bool,
    pub friendly: bool,
    pub drowning: bool,
    pub environment: bool,
    pub other: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DamageDealer {
    Own,
    Flock,
    FlockLeader,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimerState {
    Running,
    Paused,
    #[default]
    Stopped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AlarmState {
    Unset,
    Set,
    Passed,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum NavState {
    Progressing,
    #[default]
    AtGoal,
    Blocked,
    Aborted,
    Defer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AnimationSlot {
    Status,
    Action,
    Face,
}

#[derive(Debug)]
pub struct BlockSensor {
    pub blocks: Arc<BlockSet>,
    pub range: f64,
    pub max_height: f64,
    pub random: bool,
    pub reserve: bool,
}

#[derive(Debug)]
pub struct SearchRay {
    pub name: Arc<str>,
    /// Downwards from level.
    pub angle: f64,
    pub range: f64,
    pub blocks: Arc<BlockSet>,
}

/// Where a block would go.
#[derive(Clone, Copy, Debug)]
pub struct Placement {
    /// The `Direction`, as a turn from the body's yaw.
    pub turn: f64,
    /// Whether it is at the level of the ground, and not of the body.
    pub is_underfoot: bool,
}

#[derive(Debug)]
pub struct ItemSensor {
    pub range: f64,
    pub view_sector: f64,
    pub line_of_sight: bool,
    pub items: Patterns,
    pub attitudes: Vec<ItemAttitude>,
}

#[derive(Debug)]
pub struct PathSensor {
    pub path_type: PathType,
    pub name: Option<String>,
    pub range: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathType {
    Prefab,
    World,
    Transient,
}

#[derive(Debug)]
pub struct Eval {
    /// The expression as it is written.
    pub text: Value,
    pub(crate) expression: Expression,
    /// The parameters of its file that it may name.
    pub(crate) parameters: Vec<(String, Value)>,
}

/// What the expression of an [`Eval`] can name.
struct EvalScope<'a> {
    parameters: &'a [(String, Value)],
    health: Option<Value>,
    blocked: Value,
}

/// Names in which `*` and `?` are wild. Letter case does not count.
#[derive(Debug, Default)]
pub struct Patterns(pub(crate) Box<[WildMatch]>);

#[derive(Debug)]
pub struct Filter {
    pub id: NodeId,
    pub kind: FilterKind,
}

#[derive(Debug)]
pub enum FilterKind {
    /// It stands in for a filter with a mistake, as `false`.
    Constant(bool),
    And(Box<[Filter]>),
    Or(Box<[Filter]>),
    Not(Box<Filter>),
    LineOfSight,
    ViewSector(f64),
    SpotsMe {
        view_angle: f64,
        test: ViewTest,
        line_of_sight: bool,
    },
    Attitude(Attitudes),
    NpcGroup(Box<GroupTest>),
    Flock {
        status: FlockStatus,
        player_status: FlockStatus,
        size: Option<Range>,
        check_can_join: bool,
    },
    MovementState(MovementState),
    HeightDifference {
        range: Range,
        use_eye_position: bool,
    },
    Altitude(Range),
    StandingOnBlock(Arc<BlockSet>),
    InsideBlock(Arc<BlockSet>),
    ItemInHand {
        items: Patterns,
        main_hand: bool,
        off_hand: bool,
    },
    Inventory(Box<InventoryFilter>),
    Stat(Box<StatFilter>),
    Combat(Box<CombatFilter>),
    EntityEffect(Box<str>),
    IsDead,
    IsExecutingInteraction,
    Custom(Box<Custom>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ViewTest {
    None,
    Sector,
    Cone,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FlockStatus {
    Any,
    Leader,
    Follower,
    Member,
    NotMember,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MovementState {
    Any,
    Idle,
    Walking,
    Running,
    Sprinting,
    Crouching,
    Jumping,
    Falling,
    Flying,
    Climbing,
}

#[derive(Debug)]
pub struct InventoryFilter {
    pub items: Patterns,
    pub count: Range,
    pub free_slots: Range,
}

/// The first stat's number, divided by the second's, must be in the range.
#[derive(Debug)]
pub struct StatFilter {
    pub stats: [(String, StatPart); 2],
    pub range: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StatPart {
    Value,
    Min,
    Max,
}

#[derive(Debug)]
pub struct CombatFilter {
    pub mode: CombatMode,
    pub sequence: Option<RootLink>,
    pub time_elapsed: Range,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CombatMode {
    Attacking,
    Melee,
    Ranged,
    Blocking,
    Charging,
    Sequence,
    Any,
    None,
}

impl GroupTest {
    /// Whether an entity passes. See [`RoleSet::has`] for the arguments.
    pub fn admits(&self, role: Option<u32>, asker: u32) -> bool {
        self.include.as_ref().is_none_or(|set| set.has(role, asker))
            && !self.exclude.as_ref().is_some_and(|set| set.has(role, asker))
    }
}

impl Eval {
    /// Evaluates it for an NPC. `health` is a share from 0 to 1.
    pub fn holds(&self, health: f64, is_blocked: bool) -> Result<bool, Box<Diagnostic>> {
        let span = self.text.span();
        let (health, blocked) = (Value::from_f64(span.clone(), health), Value::from_bool(span.clone(), is_blocked));
        let result = self.expression.evaluate(&EvalScope { parameters: &self.parameters, health, blocked }, "")?;
        result.as_bool().ok_or_else(|| {
            let finding = Diagnostic::error("wrong-type", "the expression must give true or false").at(span);
            finding.with_help("compare it with something, as in `health < 0.5`").into()
        })
    }
}

impl Parameters for EvalScope<'_> {
    fn value(&self, name: &str) -> Option<&Value> {
        match name {
            "health" => self.health.as_ref(),
            "blocked" => Some(&self.blocked),
            _ => self.parameters.iter().find(|(own, _)| own == name).map(|(_, value)| value),
        }
    }

    fn names(&self) -> impl Iterator<Item = &str> {
        ["health", "blocked"].into_iter()
    }
}

impl Patterns {
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| pattern.matches(name))
    }
}

impl std::fmt::Display for Patterns {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&Vec::from_iter(self.0.iter().map(WildMatch::pattern)).join(" or "))
    }
}
