//! Actions.

use std::sync::Arc;

use glam::DVec3;
use hylith_content::DropList;
use hylith_protocol::packets::InteractionType;

use super::{ActionList, AnimationSlot, Custom, Name, NodeId, Patterns, Range, RootLink, State, Variables};
use crate::{Attitude, RoleSet};

#[derive(Debug)]
pub struct Action {
    pub id: NodeId,
    pub once: bool,
    pub kind: ActionKind,
}

#[derive(Debug)]
pub enum ActionKind {
    /// It also stands in for an action with a mistake.
    Nothing,
    Log(String),
    /// `State` and `ParentState`.
    State {
        state: State,
        clear_state: bool,
        clear_body_motion: bool,
        clear_head_motion: bool,
    },
    /// A `State` action for a component's own state. `copy` is a position in the tree's `local_states`.
    LocalState {
        copy: usize,
        state: Name,
    },
    /// The names of the instructions, or `None` for all.
    ResetInstructions(Option<Arc<[String]>>),
    ToggleStateEvaluator(bool),
    Timeout {
        delay: Range,
        delay_after: bool,
        action: Option<Box<Action>>,
    },
    Sequence(ActionList),
    /// Each action with its weight.
    Random(Vec<(f64, Action)>),

    SetFlag {
        flag: Name,
        value: bool,
    },
    TimerStart {
        timer: Name,
        start: Range,
        restart: Range,
        rate: f64,
        repeating: bool,
    },
    TimerRestart(Name),
    TimerStop(Name),
    TimerPause(Name),
    TimerContinue(Name),
    TimerModify {
        timer: Name,
        set_value: f64,
        add_value: f64,
        max_value: f64,
        rate: f64,
    },
    /// The duration is in game seconds.
    SetAlarm {
        alarm: Name,
        duration: Range,
    },
    SetMarkedTarget(Name),
    LockOnInteractionTarget(Name),
    ReleaseTarget(Name),
    StorePosition(Name),
    SetLeashPosition {
        to_target: bool,
    },
    OverrideAttitude {
        attitude: Attitude,
        duration: f64,
    },
    AddToHostileTargetMemory,
    /// The ids of the block sets, or none for all.
    ResetBlockSensors(Vec<String>),
    /// The names of the rays, or none for all.
    ResetSearchRays(Vec<String>),

    Beacon {
        message: Message,
        groups: RoleSet,
        range: f64,
        send_count: Option<usize>,
    },
    FlockBeacon {
        message: Message,
        send_to_self: bool,
        send_to_leader_only: bool,
    },
    Notify {
        message: Message,
        use_target_slot: Option<Name>,
    },
    JoinFlock {
        force: bool,
    },
    LeaveFlock,
    FlockState(String),
    FlockTarget {
        slot: String,
        clear: bool,
    },

    Attack(Box<Attack>),
    CombatAbility,

    PlayAnimation {
        slot: AnimationSlot,
        animation: Option<Arc<str>>,
    },
    SpawnParticles(Box<Particles>),
    PlaySound(String),
    Crouch(bool),
    DisplayName(String),
    Appearance(String),
    ModelAttachment {
        slot: String,
        attachment: String,
    },
    SetInteractable {
        interactable: bool,
        hint: Option<Arc<str>>,
    },
    Mount(DVec3),

    Inventory(Box<InventoryAction>),
    PickUpItem(Box<PickUp>),
    DropItem(Box<Throw>),
    SetStat {
        stat: String,
        value: f64,
        add: bool,
    },
    ApplyEntityEffect {
        effect: String,
        use_target: bool,
    },
    SetBlockToPlace(Arc<str>),
    PlaceBlock,

    OverrideAltitude(Range),
    IgnoreForAvoidance(Name),
    RecomputePath,
    ResetPath,
    /// Each waypoint's turn and its distance from the one before.
    MakePath(Vec<[f64; 2]>),

    Spawn(Arc<Spawn>),
    TriggerSpawnBeacon {
        beacon: String,
        range: f64,
        slot: Option<Name>,
    },
    TriggerSpawners {
        marker: Option<String>,
        range: f64,
        count: Option<usize>,
    },
    Role(Arc<RoleChange>),
    Despawn {
        force: bool,
    },
    DelayDespawn(f64),
    Remove {
        use_target: bool,
    },
    Die,
    Custom(Box<Custom>),
}

/// What a `Beacon`, a `FlockBeacon` or a `Notify` sends.
#[derive(Debug)]
pub struct Message {
    pub name: Box<str>,
    /// The slot whose entity it carries. With none, it carries the sender.
    pub send_target_slot: Option<Name>,
    /// It is infinite for a message that lasts until it is taken.
    pub expiration_time: f64,
}

#[derive(Debug)]
pub struct Attack {
    /// With none, it is the held item's.
    pub root: Option<RootLink>,
    pub attack_type: InteractionType,
    pub pause: Range,
    pub aiming_time: Range,
    pub melee_cone_angle: f64,
    pub charge_for: f64,
    pub charge_distance: f64,
    pub line_of_sight: bool,
    pub avoid_friendly_fire: bool,
    pub damage_friendlies: bool,
    pub skip_aiming: bool,
    pub ballistic_mode: BallisticMode,
    /// With none, they are the role's.
    pub variables: Option<Variables>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BallisticMode {
    Short,
    Long,
    Alternate,
    Random,
}

#[derive(Debug, Default)]
pub struct Particles {
    pub system: String,
    pub range: f64,
    pub offset: DVec3,
    pub target_node: Option<String>,
    pub is_detached: bool,
    pub scale: f64,
}

#[derive(Debug)]
pub struct InventoryAction {
    pub operation: InventoryOperation,
    pub item: Option<String>,
    pub count: i32,
    /// A negative one selects no slot.
    pub slot: i32,
    pub use_target: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InventoryOperation {
    Add,
    Remove,
    Equip,
    ClearHeldItem,
    RemoveHeldItem,
    SetHotbar,
    SetOffHand,
    EquipHotbar,
    EquipOffHand,
}

#[derive(Debug)]
pub struct PickUp {
    pub range: f64,
    pub delay: Range,
    pub storage: StorageTarget,
    pub hoover: bool,
    pub items: Patterns,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StorageTarget {
    Hotbar,
    Inventory,
    Destroy,
}

#[derive(Debug)]
pub struct Throw {
    pub item: Option<String>,
    pub drop_list: Option<DropList>,
    pub delay: Range,
    pub throw_speed: f64,
    pub distance: Range,
    pub drop_sector: Range,
    pub pitch_high: bool,
}

#[derive(Debug)]
pub struct Spawn {
    pub role: String,
    pub count: Range,
    pub distance: Range,
    pub delay: Range,
    pub direction: f64,
    pub angle: f64,
    pub fan_out: bool,
    pub join_flock: bool,
    pub launch_at_target: bool,
    pub state: Option<String>,
    pub sub_state: Option<String>,
}

#[derive(Debug)]
pub struct RoleChange {
    pub role: String,
    pub change_appearance: bool,
    pub state: Option<String>,
}
