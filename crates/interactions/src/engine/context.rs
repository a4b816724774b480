//! Who and what a chain is about.

use std::sync::Arc;

use bevy_ecs::change_detection::Tick;
use bevy_ecs::prelude::*;
use glam::DVec3;
use hylith_content::{Content, ItemType, NO_INDEX};
use hylith_items::{Inventory, Section, Stack};
use hylith_protocol::packets::{BlockPosition, InteractionChainData, InteractionTarget, InteractionType};
use hylith_voxel::BlockPos;
use hylith_world::{EntityUuid, NetworkId};

use crate::projectile::Predicted;

/// What a chain acts with and on. Each fork has a copy of its own.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Context {
    /// The type of the chain, such as `Primary`.
    pub kind: InteractionType,
    /// The entity whose chain it is.
    pub owner: Entity,
    /// The entity that acts: the owner, or their projectile.
    pub user: Entity,
    /// The entity that is acted on.
    pub target: Option<Entity>,
    /// The cell that is acted on, which may be a filler of a large block.
    pub block: Option<BlockPos>,
    /// Where something was hit.
    pub hit_location: Option<DVec3>,
    /// Which part of the target was hit, such as `Head`.
    pub hit_detail: Option<String>,
    /// The hotbar slot to change to.
    pub(crate) target_slot: Option<i32>,
    pub(crate) held: Option<Held>,
    pub(crate) variables: Variables,
    /// Where a hit comes from, and its yaw, if that is not where the user stands now.
    pub(crate) source: Option<(DVec3, f32)>,
    pub(crate) victim: Option<Victim>,
    /// For how many seconds an NPC holds a charge.
    pub(crate) charge_seconds: f32,
    /// The chain has been in a root with a type that nothing handles, so it must not use anything up.
    pub(crate) lacks_a_type: bool,
}

/// The slot whose item a chain runs for.
#[derive(Clone, Debug)]
pub(crate) struct Held {
    pub(crate) section: Section,
    pub(crate) slot: u16,
    /// The id of the item that the chain expects there.
    pub(crate) item: Option<Arc<str>>,
    /// The change tick of the inventory in which it was last found. While that stays, there is no need to look again.
    found_in: Option<Tick>,
}

/// Where `Replace` finds its roots.
#[derive(Clone, Debug)]
pub(crate) enum Variables {
    None,
    /// In the `InteractionVars` of the item with this id.
    OfItem(Arc<str>),
    Given(Arc<[(String, i32)]>),
}

/// The target of a selector's fork, as the attacker saw it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Victim {
    pub(crate) position: DVec3,
    pub(crate) yaw: f32,
    /// How many others the same step has hit before.
    pub(crate) number: usize,
}

impl Context {
    pub(super) fn new(kind: InteractionType, owner: Entity, held: Option<Held>) -> Self {
        Self {
            kind,
            owner,
            user: owner,
            target: None,
            block: None,
            hit_location: None,
            hit_detail: None,
            target_slot: None,
            variables: held.as_ref().and_then(|held| held.item.clone()).map_or(Variables::None, Variables::OfItem),
            held,
            source: None,
            victim: None,
            charge_seconds: 0.0,
            lacks_a_type: false,
        }
    }

    /// The context of a chain that an entity starts with what it holds now.
    pub(crate) fn for_owner(world: &World, content: &Content, kind: InteractionType, owner: Entity) -> Self {
        let held = world.get::<Inventory>(owner).and_then(|inventory| Held::choose(inventory, content, kind));
        Self::new(kind, owner, held)
    }

    /// The entity that an asset's `Entity` key means.
    pub fn entity(&self, which: InteractionTarget) -> Option<Entity> {
        match which {
            InteractionTarget::User => Some(self.user),
            InteractionTarget::Owner => Some(self.owner),
            InteractionTarget::Target => self.target,
        }
    }

    /// The stack that the chain runs for.
    pub fn held_stack<'a>(&self, world: &'a World) -> Option<&'a Stack> {
        let held = self.held.as_ref()?;
        let stack = world.get::<Inventory>(self.owner)?[held.section].get(held.slot)?;
        (held.item.as_deref() == Some(&stack.id)).then_some(stack)
    }

    /// The section and the slot of that stack.
    pub fn held_slot(&self) -> Option<(Section, u16)> {
        self.held.as_ref().map(|held| (held.section, held.slot))
    }

    /// The type of that stack.
    pub fn held_item<'a>(&self, content: &'a Content) -> Option<&'a ItemType> {
        content.item(self.held.as_ref()?.item.as_deref()?)
    }

    /// Takes note of what the held slot has now, so that a step's own change to it does not cancel the chain.
    pub fn follow_held(&mut self, world: &World) {
        if let (Some(held), Some(inventory)) = (&mut self.held, world.get::<Inventory>(self.owner)) {
            *held = Held::at(inventory, held.section, held.slot);
        }
    }

    /// Whether the owner has put away the item that the chain runs for. Only the chains of an item care.
    pub(super) fn has_item_changed(&mut self, world: &World) -> bool {
        use InteractionType::*;
        let is_of_item = !matches!(
            self.kind,
            Collision | CollisionEnter | CollisionLeave | EntityStatEffect | Death | Pickup | Wielding
        );
        if !is_of_item || self.user != self.owner {
            return false;
        }
        let Some(held) = &mut self.held else { return false };
        let Some(inventory) = world.get_entity(self.owner).ok().and_then(|owner| owner.get_ref::<Inventory>()) else {
            return false;
        };
        let changed_at = inventory.last_changed();
        if held.found_in == Some(changed_at) {
            return false;
        }
        let is_active = held.section == Section::Armor || inventory.active_slot(held.section) == Some(held.slot);
        let is_there = inventory[held.section].get(held.slot).map(|stack| &*stack.id) == held.item.as_deref();
        let is_held = is_active && is_there;
        // The current change tick is not remembered: a second change within it would have the same tick, and be missed.
        held.found_in = if is_held && changed_at != world.read_change_tick() { Some(changed_at) } else { None };
        !is_held
    }

    pub(crate) fn variable(&self, content: &Content, name: &str) -> Option<i32> {
        match &self.variables {
            Variables::None => None,
            Variables::OfItem(item) => content.item(item)?.variable(name),
            Variables::Given(given) => given.iter().find(|(own, _)| own == name).map(|&(_, root)| root),
        }
    }

    pub(super) fn equip_slot(&self) -> i32 {
        self.held.as_ref().map_or(0, |held| held.slot.into())
    }

    /// Its form for the client.
    pub(super) fn data(&self, world: &World) -> InteractionChainData {
        let proxy = match world.get::<Predicted>(self.user) {
            Some(predicted) => Some(predicted.0),
            None if self.user == self.owner => None,
            None => world.get::<EntityUuid>(self.user).map(|uuid| uuid.0),
        };
        InteractionChainData {
            entity_id: self.target.and_then(|target| world.get::<NetworkId>(target)).map_or(-1, |id| id.get()),
            proxy_id: proxy.unwrap_or_default(),
            hit_location: self.hit_location.map(|location| location.as_vec3().into()),
            hit_detail: self.hit_detail.clone(),
            block_position: self.block.map(|BlockPos { x, y, z }| BlockPosition { x, y, z }),
            target_slot: self.target_slot.unwrap_or(NO_INDEX),
            hit_normal: None,
        }
    }
}

impl Held {
    pub(crate) fn at(inventory: &Inventory, section: Section, slot: u16) -> Self {
        Self { section, slot, item: inventory[section].get(slot).map(|stack| stack.id.as_str().into()), found_in: None }
    }

    /// The slot whose item acts for a type of chain.
    fn choose(inventory: &Inventory, content: &Content, kind: InteractionType) -> Option<Self> {
        use InteractionType::*;
        let active = |section| Some(Self::at(inventory, section, inventory.active_slot(section)?));
        if kind == HeldOffhand {
            return active(Section::Utility);
        }
        if !matches!(kind, Primary | Secondary | Pick | Ability1 | Ability2 | Ability3 | Ability4) {
            return active(Section::Hotbar);
        }
        if let Some(tool) = active(Section::Tools) {
            return Some(tool);
        }
        let (main, off) = (active(Section::Hotbar), active(Section::Utility));
        let item = |held: &Option<Self>| content.item(held.as_ref()?.item.as_deref()?);
        let uses_off_hand = match (item(&main), item(&off)) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(main), Some(off)) => {
                let priority = |item: &ItemType, hand: usize| {
                    item.priorities.iter().find(|(own, _)| *own == kind).map_or(0, |(_, by_hand)| by_hand[hand])
                };
                match priority(off, 1).cmp(&priority(main, 0)) {
                    std::cmp::Ordering::Greater => true,
                    std::cmp::Ordering::Equal => kind == Secondary && main.is_utility_compatible,
                    std::cmp::Ordering::Less => {
                        matches!(kind, Primary | Secondary) && main.interactions.get(kind).is_none()
                    }
                }
            }
        };
        if uses_off_hand { off } else { main }
    }
}
