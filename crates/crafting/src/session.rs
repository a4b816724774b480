//! A player who has the pocket's window or a bench's open, and what they ask for there.

use std::sync::Arc;

use bevy_ecs::prelude::*;
use hylith_content::{BenchCategory, Content, Recipe};
use hylith_ecs::{Raised, Stored};
use hylith_interactions::Step;
use hylith_items::{
    Container, SlotRule, Stack, Window, WindowClosed, accept_window, close_window, give, open_window, window_of,
};
use hylith_play::{actor, feedback};
use hylith_protocol::packets::{BenchType, ClientOpenWindow, SendWindowAction, WindowAction, WindowType};
use hylith_server::Server;
use hylith_world::{MadeByGame, Tick};
use serde_json::json;

use crate::bench::{PlacedBench, asset_at};
use crate::book::{POCKET, RecipeBook, memories_level, requirement};
use crate::escrow::{self, Escrow};
use crate::materials::{self, POCKETS, Source};
use crate::queue::{self, Task};
use crate::{Processor, knowledge, processing, saved, screen};

/// How many slots' worth of its output one request may ask for.
const MAX_STACKS_PER_REQUEST: i32 = 45;
/// How many options a structural bench shows.
pub(crate) const OPTION_SLOTS: usize = 64;

/// On a player who has a bench's window open. It is taken out while it is worked on.
#[derive(Component)]
pub(crate) struct BenchSession {
    pub(crate) player: Entity,
    pub(crate) placed: PlacedBench,
    pub(crate) task: Option<Task>,
    /// The option that is selected at a structural bench.
    pub(crate) selected: usize,
    /// The positions of the category and of the item category that are chosen at a diagram bench.
    pub(crate) category: (usize, usize),
    /// The chests near the bench, as they were when they were last looked for.
    pub(crate) chests: Vec<Entity>,
    /// The window's contents must be worked out again.
    pub(crate) is_stale: bool,
}

pub(crate) fn open_bench(world: &mut World, step: &mut Step<'_>) -> bool {
    let (player, Some((pos, _))) = (step.context.owner, step.block(world)) else { return false };
    if actor::link(world, player).is_none() || actor::refuse_visitor(world, player, "use benches") {
        return false;
    }
    if Stored::is_unread(world, player, escrow::ID) {
        actor::tell_error(
            world,
            player,
            "What you left on a bench cannot be read by this server, so you cannot use one.",
        );
        return false;
    }
    close_window(world, player);
    let Some(placed) = PlacedBench::at(world, pos) else { return false };
    let (kind, holder) = match placed.asset.kind {
        BenchType::Crafting => (WindowType::BasicCrafting, None),
        BenchType::Processing => (WindowType::Processing, Some(placed.entity)),
        BenchType::DiagramCrafting => (WindowType::DiagramCrafting, Some(player)),
        BenchType::StructuralCrafting => (WindowType::StructuralCrafting, Some(player)),
    };
    if kind == WindowType::Processing {
        if MadeByGame::lacks_its_assets(world) {
            actor::tell_error(
                world,
                player,
                "In this world, that bench needs the game's assets, which the server lacks.",
            );
            return false;
        }
        let mut bench = world.entity_mut(placed.entity);
        if !bench.contains::<Container>() {
            bench.insert((Processor::new(saved::PROCESSOR), Container::new(0)));
        } else if !bench.contains::<Processor>() {
            return false;
        }
        processing::work(world, &placed);
    }
    feedback::play_sound_to(world, placed.asset.sounds.open.as_deref(), player);
    let chests = materials::nearby_chests(world, step.content, player, pos);
    let place = BenchSession { player, placed, task: None, selected: 0, category: (0, 0), chests, is_stale: false };
    place.set_up_slots(world, step.content);
    let mut window = Window::new(kind, "");
    (window.container, window.block) = (holder, Some(pos));
    screen::fill(world, step.content, &place, &mut window);
    open_window(world, player, window);
    world.entity_mut(player).insert(place);
    true
}

pub(crate) fn on_open_pocket(world: &mut World, player: Entity, asked: &ClientOpenWindow) {
    if asked.r#type == WindowType::PocketCrafting && actor::can_act(world, player) {
        let level = memories_level(&world.resource::<Server>().content(), world);
        let name = "client.inventory.fieldcraft.title";
        let data = json!({"type": 0, "id": POCKET, "name": name, "categories": [], "worldMemoriesLevel": level});
        accept_window(world, player, Window::new(WindowType::PocketCrafting, data.to_string()));
    }
}

pub(crate) fn on_action(world: &mut World, player: Entity, asked: &SendWindowAction) {
    let Some((_, window)) = window_of(world, player).filter(|&(id, _)| id == asked.id) else { return };
    let content = world.resource::<Server>().content();
    match &asked.action {
        _ if !actor::can_act(world, player) => {}
        WindowAction::CraftRecipeAction(craft) if window.kind == WindowType::PocketCrafting => {
            let recipe = craft.recipe_id.as_deref().and_then(|id| content.recipe(id));
            if let Some(recipe) = recipe.filter(|recipe| may_make(world, player, recipe, POCKET, 1))
                && make_at_once(world, &content, player, &POCKETS, recipe, craft.quantity)
            {
                feedback::play_sound_to(world, Some("SFX_Player_Craft_Item_Inventory"), player);
            }
        }
        action => with_session(world, player, |world, place| place.act(world, &content, action)),
    }
}

pub(crate) fn on_window_closed(world: &mut World, closed: &mut Raised<WindowClosed>) {
    let Some(mut place) = world.get_entity_mut(closed.player).ok().and_then(|mut player| player.take::<BenchSession>())
    else {
        return;
    };
    queue::cancel(world, &mut place);
    escrow::give_back(world, place.player);
    feedback::play_sound_to(world, place.placed.asset.sounds.close.as_deref(), place.player);
}

pub(crate) fn run(world: &mut World, players: &mut QueryState<Entity, With<BenchSession>>) {
    let (content, seconds) = (world.resource::<Server>().content(), world.resource::<Tick>().elapsed.as_secs_f32());
    for player in players.iter(world).collect::<Vec<_>>() {
        with_session(world, player, |world, place| {
            if place.placed.asset.kind == BenchType::Processing {
                processing::work(world, &place.placed);
            }
            queue::advance(world, &content, place, seconds);
            screen::renew(world, &content, place);
        });
    }
}

/// The window is closed instead if its bench is gone.
fn with_session(world: &mut World, player: Entity, work: impl FnOnce(&mut World, &mut BenchSession)) {
    let Some(BenchSession { placed, .. }) = world.get(player) else { return };
    let asset = asset_at(world, placed.pos).filter(|now| (now.kind, &now.id) == (placed.asset.kind, &placed.asset.id));
    let (Some(asset), Ok(_)) = (asset, world.get_entity(placed.entity)) else {
        return close_window(world, player);
    };
    let Some(mut place) = world.entity_mut(player).take::<BenchSession>() else { return };
    place.placed.asset = asset;
    work(world, &mut place);
    if let Ok(mut player) = world.get_entity_mut(player) {
        player.insert(place);
    }
}

/// Whether a recipe is one of a crafting bench's, and the player knows it if they must.
fn may_make(world: &World, player: Entity, recipe: &Recipe, bench: &str, tier: i32) -> bool {
    requirement(recipe, BenchType::Crafting, bench, tier).is_some()
        && (!recipe.needs_knowledge || knowledge::knows(world, player, recipe))
}

/// Cuts a request down to what would fill an inventory.
fn allowed_units(content: &Content, recipe: &Recipe, asked: i32) -> i32 {
    let most = |output: &hylith_content::Product| {
        content
            .item(&output.item)
            .map_or(1, |item| item.max_stack.saturating_mul(MAX_STACKS_PER_REQUEST) / output.quantity)
    };
    asked.min(recipe.outputs.iter().map(most).min().unwrap_or(1).max(1))
}

fn make_at_once(
    world: &mut World,
    content: &Content,
    player: Entity,
    sources: &[Source],
    recipe: &Recipe,
    asked: i32,
) -> bool {
    let units = allowed_units(content, recipe, asked);
    if units <= 0 {
        return false;
    }
    let is_paid = materials::take(world, content, player, sources, &recipe.inputs, units).is_some();
    if is_paid {
        give(world, player, materials::products(content, &recipe.outputs, units));
    } else {
        queue::tell_missing(world, content, player, recipe);
    }
    is_paid
}

impl BenchSession {
    fn act(&mut self, world: &mut World, content: &Content, action: &WindowAction) {
        self.is_stale = true;
        match (self.placed.asset.kind, action) {
            (_, WindowAction::TierUpgradeAction(_)) => queue::start_upgrade(world, content, self),
            (_, WindowAction::CancelCraftingAction(_)) => queue::cancel(world, self),
            (BenchType::Crafting, WindowAction::CraftRecipeAction(craft)) => {
                let recipe = craft.recipe_id.as_deref().and_then(|id| content.recipe(id));
                let tier = self.placed.tier(world);
                if let Some(recipe) =
                    recipe.filter(|recipe| may_make(world, self.player, recipe, &self.placed.asset.id, tier))
                {
                    self.order(world, content, recipe, craft.quantity);
                }
            }
            (BenchType::StructuralCrafting, WindowAction::CraftRecipeAction(craft)) => {
                if let Some(recipe) = self.options(world, content).get(self.selected) {
                    self.order(world, content, recipe, craft.quantity);
                }
            }
            (BenchType::StructuralCrafting, WindowAction::SelectSlotAction(select)) => {
                self.selected = select.slot.clamp(0, OPTION_SLOTS as i32 - 1) as usize;
            }
            (BenchType::StructuralCrafting, WindowAction::ChangeBlockAction(change)) => {
                self.cycle_input(world, content, change.down)
            }
            (BenchType::DiagramCrafting, WindowAction::CraftItemAction(_)) => {
                if let Some(recipe) = self.drawn_recipe(world, content) {
                    self.order(world, content, &recipe, 1);
                }
            }
            (BenchType::DiagramCrafting, WindowAction::UpdateCategoryAction(update)) => {
                let categories = &self.placed.asset.categories;
                let chosen = categories.iter().position(|own| own.id == update.category).and_then(|outer| {
                    Some((outer, categories[outer].children.iter().position(|own| own.id == update.item_category)?))
                });
                if let Some(chosen) = chosen {
                    queue::cancel(world, self);
                    self.category = chosen;
                    self.set_up_slots(world, content);
                }
            }
            (BenchType::Processing, WindowAction::SetActiveAction(set)) => {
                let mut bench = world.entity_mut(self.placed.entity);
                if let Ok((mut own, slots)) = bench.get_components_mut::<(&mut Processor, &Container)>() {
                    own.is_active = set.state && (own.has_fuel_item(slots) || own.fuel_seconds > 0.0);
                }
            }
            _ => {}
        }
    }

    /// Makes some units at once if the recipe takes no time, and otherwise queues them.
    fn order(&mut self, world: &mut World, content: &Content, recipe: &Recipe, asked: i32) {
        if recipe.seconds > 0.0 || self.task.is_some() || self.placed.asset.kind == BenchType::DiagramCrafting {
            return queue::add(world, self, recipe, allowed_units(content, recipe, asked));
        }
        let sources = self.sources(world, content);
        if make_at_once(world, content, self.player, &sources, recipe, asked) {
            self.placed.show(world, "CraftCompletedInstant");
            self.placed.play(world, &self.placed.asset.sounds.completed);
        }
    }

    /// Where the inputs of a recipe come from.
    pub(crate) fn sources(&mut self, world: &mut World, content: &Content) -> Vec<Source> {
        match self.placed.asset.kind {
            BenchType::Crafting => self.pockets_and_chests(world, content),
            _ => vec![Source::Holder(self.player)],
        }
    }

    pub(crate) fn pockets_and_chests(&mut self, world: &mut World, content: &Content) -> Vec<Source> {
        (self.chests, self.is_stale) = (materials::nearby_chests(world, content, self.player, self.placed.pos), true);
        POCKETS.into_iter().chain(self.chests.iter().copied().map(Source::Holder)).collect()
    }

    /// Gives back what lies in the slots of a structural or a diagram bench, and makes the slots anew.
    fn set_up_slots(&self, world: &mut World, content: &Content) {
        escrow::give_back(world, self.player);
        let count = match (self.placed.asset.kind, self.item_category()) {
            (BenchType::StructuralCrafting, _) => 1,
            (BenchType::DiagramCrafting, Some((_, own))) => 1 + own.slots + u16::from(own.has_special_slot),
            (BenchType::DiagramCrafting, None) => 1,
            _ => 0,
        };
        world.entity_mut(self.player).insert(Escrow::default());
        if count > 0 {
            let usable = RecipeBook::get(world).ingredients_at(content, &self.placed.asset, self.placed.tier(world));
            let mut slots = Container::new(count);
            slots.set_slot_rules(vec![SlotRule::Only(usable); count.into()]);
            world.entity_mut(self.player).insert(slots);
        }
    }

    fn item_category(&self) -> Option<(&BenchCategory, &BenchCategory)> {
        let outer = self.placed.asset.categories.get(self.category.0)?;
        Some((outer, outer.children.get(self.category.1)?))
    }

    /// What a structural bench can make of its input: those in header categories first, then by category, then by id.
    pub(crate) fn options(&self, world: &World, content: &Content) -> Vec<Arc<Recipe>> {
        let input = world.get::<Container>(self.player).and_then(|slots| content.item(&slots.get(0)?.id));
        let (Some(input), book, bench) = (input, RecipeBook::get(world), &self.placed.asset) else { return Vec::new() };
        let takes_input = |recipe: &Recipe| matches!(&recipe.inputs[..], [only] if only.kind.worth(input).is_some());
        let mut options: Vec<_> =
            book.at(bench, self.placed.tier(world)).filter(|(recipe, _)| takes_input(recipe)).collect();
        options.sort_by_key(|(recipe, own)| {
            let is_in = |id: &String| own.categories.iter().flatten().any(|own| own == id);
            (
                !self.is_in_header(recipe),
                bench.categories.iter().position(|category| is_in(&category.id)).unwrap_or(usize::MAX),
            )
        });
        options.into_iter().map(|(recipe, _)| recipe.clone()).take(OPTION_SLOTS).collect()
    }

    pub(crate) fn is_in_header(&self, recipe: &Recipe) -> bool {
        let bench = &self.placed.asset;
        let own = requirement(recipe, bench.kind, &bench.id, i32::MAX).and_then(|own| own.categories.as_ref());
        own.into_iter().flatten().any(|category| bench.header_categories.contains(category))
    }

    /// Turns a structural bench's input into its neighbour in its block group.
    fn cycle_input(&self, world: &mut World, content: &Content, is_backwards: bool) {
        if !self.placed.asset.allows_group_cycling {
            return;
        }
        let Some(mut slots) = world.get_mut::<Container>(self.player) else {
            return;
        };
        let changed = slots.get(0).and_then(|input| {
            let group = content.block_group_of(&input.id)?;
            let step = if is_backwards { group.len() - 1 } else { 1 };
            let next = content.item(&group[(group.iter().position(|id| *id == input.id)? + step) % group.len()])?;
            (input.quantity <= next.max_stack).then(|| Stack::new(next, input.quantity))
        });
        if changed.is_some() {
            slots.replace(0, changed);
        }
    }

    /// The recipes of a diagram bench's chosen category that agree with every slot which is filled.
    pub(crate) fn drawn_candidates(&self, world: &World, content: &Content) -> Vec<Arc<Recipe>> {
        let (Some((outer, inner)), Some(slots)) = (self.item_category(), world.get::<Container>(self.player)) else {
            return Vec::new();
        };
        let (name, book) = (format!("{}.{}", outer.id, inner.id), RecipeBook::get(world));
        let agrees = |recipe: &Recipe, slot: u16, stack: &Stack| match (
            recipe.inputs.get(usize::from(slot)),
            content.item(&stack.id),
        ) {
            (Some(input), Some(item)) => input.kind.worth(item).is_some(),
            _ => false,
        };
        let candidates = book.at(&self.placed.asset, self.placed.tier(world)).filter(|(recipe, own)| {
            own.categories.iter().flatten().any(|category| *category == name)
                && (!recipe.needs_knowledge || knowledge::knows(world, self.player, recipe))
                && slots.iter().all(|(slot, stack)| agrees(recipe, slot, stack))
        });
        candidates.map(|(recipe, _)| recipe.clone()).collect()
    }

    /// The one recipe for which a diagram bench's slots are filled.
    pub(crate) fn drawn_recipe(&self, world: &World, content: &Content) -> Option<Arc<Recipe>> {
        let filled = world.get::<Container>(self.player)?.iter().count();
        let mut complete = self.drawn_candidates(world, content);
        complete.retain(|recipe| recipe.inputs.len() == filled);
        if complete.len() == 1 { complete.pop() } else { None }
    }
}
