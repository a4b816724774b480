//! What bots do in [`Scenario::Survive`](crate::Scenario::Survive): the starter pack's loop, over and over.

mod alone;
mod travel;

pub(crate) use alone::Settler;
use hylith_protocol::packets::*;
use hylith_voxel::BlockPos;

use crate::inventory::{HOTBAR, STORAGE};
use crate::{Click, Mirror};

/// The steps after which a bot gives up a chore and goes on to the next, of which there are 30 a second.
const PATIENCE: u32 = 30 * 90;
/// The steps that a bot waits for the server's answer to what it has done.
const ANSWER_STEPS: u32 = 12;
/// How far away a bot sees a creature to hunt.
const HUNTING_RANGE: f64 = 40.0;

const WORKBENCH: &str = "Bench_WorkBench";
const FURNACE: &str = "Bench_Furnace";
const PLANKS: &str = "Wood_Softwood_Planks";
const ORE: &str = "Ore_Iron_Stone";
const BAR: &str = "Ingredient_Bar_Iron";
const SEEDS: &str = "Plant_Seeds_Wheat";
const WHEAT: &str = "Plant_Crop_Wheat_Item";
const BREAD: &str = "Food_Bread";
const SWORD: &str = "Weapon_Sword_Iron";
const PICKAXE: &str = "Tool_Pickaxe_Crude";
const HOE: &str = "Tool_Hoe_Crude";

#[derive(Clone, Copy, Debug)]
enum Chore {
    /// Breaks blocks whose name has the first text, until it holds so many items whose id has the second.
    Gather(&'static str, &'static str, i32),
    /// Crafts until it holds so many of an item, in the pocket or at its workbench.
    Craft(&'static str, i32, Option<&'static str>),
    /// Puts a bench down, unless it has one.
    Place(&'static str),
    Sow,
    Smelt,
    Hunt,
    Harvest,
    Eat,
}

const CHORES: [Chore; 21] = [
    Chore::Gather("_Trunk", "_Trunk", 6),
    Chore::Craft(PLANKS, 24, None),
    Chore::Craft("Ingredient_Stick", 8, None),
    Chore::Craft(WORKBENCH, 1, None),
    Chore::Place(WORKBENCH),
    Chore::Craft(PICKAXE, 1, Some(WORKBENCH)),
    Chore::Craft(HOE, 1, Some(WORKBENCH)),
    Chore::Gather("Plant_Grass", "Plant_Grass", 1),
    Chore::Craft(SEEDS, 1, None),
    Chore::Sow,
    Chore::Gather("Rock_Stone", "Rock_Stone_Cobble", 6),
    Chore::Gather(ORE, ORE, 2),
    Chore::Craft(FURNACE, 1, Some(WORKBENCH)),
    Chore::Place(FURNACE),
    Chore::Smelt,
    Chore::Craft(SWORD, 1, Some(WORKBENCH)),
    Chore::Hunt,
    Chore::Harvest,
    Chore::Craft(BREAD, 1, None),
    Chore::Eat,
    Chore::Hunt,
];

/// A bot that plays a survival game, with the items of the starter pack.
#[derive(Default)]
pub struct Survivor {
    chore: usize,
    /// The steps spent on the chore.
    steps: u32,
    /// The steps until it acts again.
    pause: u32,
    /// The block that it is on its way to.
    goal: Option<BlockPos>,
    /// Where it has broken a block, and is to pick up the drop.
    drop: Option<BlockPos>,
    /// The network id of the creature that it hunts.
    prey: Option<i32>,
    /// It has attacked or eaten during the chore.
    has_acted: bool,
    /// How many it held of the item that it crafts, when it last asked for one.
    count_at_request: Option<i32>,
    benches: Vec<(&'static str, BlockPos)>,
    field: Option<BlockPos>,
    done: Vec<&'static str>,
    /// It gives up on a block that is not near, and does not set out to find one.
    stays: bool,
}

/// Whether a chore needs more steps.
#[derive(PartialEq)]
enum Progress {
    Going,
    Done,
    Impossible,
}

impl Survivor {
    fn staying() -> Self {
        Self { stays: true, ..Self::default() }
    }

    /// The kinds of chore that it has finished at least once: `gather`, `craft`, `place`, `sow`, `smelt`, `hunt`,
    /// `harvest` and `eat`.
    pub fn done(&self) -> &[&'static str] {
        &self.done
    }

    /// Does a thirtieth of a second's work.
    pub fn step(&mut self, bot: &mut Mirror) {
        self.steps += 1;
        self.pause = self.pause.saturating_sub(1);
        if self.pause > 0 || bot.is_clicking() {
            return;
        }
        let (name, progress) = match CHORES[self.chore] {
            Chore::Gather(block, item, count) => ("gather", self.gather(bot, block, item, count)),
            Chore::Craft(item, count, bench) => ("craft", self.craft(bot, item, count, bench)),
            Chore::Place(bench) => ("place", self.place(bot, bench)),
            Chore::Sow => ("sow", self.sow(bot)),
            Chore::Smelt => ("smelt", self.smelt(bot)),
            Chore::Hunt => ("hunt", self.hunt(bot)),
            Chore::Harvest => ("harvest", self.harvest(bot)),
            Chore::Eat => ("eat", self.eat(bot)),
        };
        if progress == Progress::Done && !self.done.contains(&name) {
            self.done.push(name);
        }
        // A bench that it cannot get to is given up, so that it makes another.
        match CHORES[self.chore] {
            _ if self.steps <= PATIENCE || bot.window().is_some() => {}
            Chore::Smelt => self.benches.retain(|&(kind, _)| kind != FURNACE),
            Chore::Craft(_, _, Some(bench)) => self.benches.retain(|&(kind, _)| kind != bench),
            _ => {}
        }
        if progress != Progress::Going || self.steps > PATIENCE {
            if let Some((id, _)) = bot.window() {
                bot.send(CloseWindow { id });
            }
            (self.chore, self.steps, self.pause) = ((self.chore + 1) % CHORES.len(), 0, ANSWER_STEPS);
            (self.goal, self.drop, self.prey, self.has_acted, self.count_at_request) = Default::default();
        }
    }

    fn wait(&mut self) -> Progress {
        self.pause = ANSWER_STEPS;
        Progress::Going
    }

    /// Tells whether an item is in hand, and otherwise takes a step towards that.
    fn hold(&mut self, bot: &mut Mirror, item: &str) -> bool {
        match bot.slot_of(item) {
            Some((HOTBAR, slot)) if slot == bot.inventory.active_slot(HOTBAR) => return true,
            Some((HOTBAR, slot)) => bot.select_slot(slot),
            Some(from) => bot.move_stack(from, (HOTBAR, bot.inventory.active_slot(HOTBAR))),
            None => {}
        }
        self.wait();
        false
    }

    /// Takes a step towards a block, with the pickaxe in hand if it has one, and tells whether it is there.
    fn go_to(&mut self, bot: &mut Mirror, goal: BlockPos, distance: i32) -> bool {
        match travel::next_move(bot, goal, distance) {
            travel::Move::Arrived => return true,
            travel::Move::Walk(position) => bot.move_to(position),
            travel::Move::Dig(cell) => self.dig(bot, cell),
        }
        false
    }

    fn dig(&mut self, bot: &mut Mirror, cell: BlockPos) {
        let is_soft = bot.block(cell).is_some_and(|name| name.starts_with("Wood_") || name.starts_with("Plant_"));
        let tool = if is_soft { "Ingredient_Stick" } else { PICKAXE };
        if bot.count(tool) == 0 || self.hold(bot, tool) {
            bot.hit_block(cell);
            self.pause = 6;
        }
    }

    fn gather(&mut self, bot: &mut Mirror, block: &str, item: &str, count: i32) -> Progress {
        let stacks = bot.items().iter().filter(|((section, _), stack)| *section < 0 && stack.item_id.contains(item));
        if stacks.map(|(_, stack)| stack.quantity).sum::<i32>() >= count {
            return Progress::Done;
        }
        if let Some(drop) = self.drop {
            if self.go_to(bot, drop, 0) {
                (self.drop, self.pause) = (None, 30);
            }
            return Progress::Going;
        }
        let is_wanted = |name: &str| name.contains(block) && !name.contains("Brick");
        let Some(goal) = self.goal.or_else(|| travel::nearest(bot, is_wanted)) else { return self.roam(bot) };
        self.goal = Some(goal);
        if !bot.block(goal).is_some_and(is_wanted) {
            (self.goal, self.drop) = (None, Some(goal));
        } else if self.go_to(bot, goal, 1) {
            self.dig(bot, travel::first_in_the_way(bot, goal));
        }
        Progress::Going
    }

    /// Sets out for new land, in a direction of its own.
    fn roam(&mut self, bot: &Mirror) -> Progress {
        if self.stays {
            return Progress::Impossible;
        }
        let angle = f64::from(bot.profile().uuid.as_bytes()[0]);
        let ahead = bot.position().unwrap_or_default() + glam::DVec3::X.rotate_y(angle) * 24.0;
        let cell = BlockPos::containing(ahead);
        let height = bot.column(cell.chunk()).and_then(|column| column.height(cell.x, cell.z));
        self.drop = height.map(|y| BlockPos { y: y + 1, ..cell });
        self.wait()
    }

    /// Tells whether a bench's window is open, and otherwise takes a step towards that.
    fn open(&mut self, bot: &mut Mirror, bench: BlockPos) -> bool {
        if bot.window().is_none() && self.go_to(bot, bench, 2) {
            match travel::first_in_the_way(bot, bench) {
                cell if cell == bench => bot.use_block(bench),
                cell => self.dig(bot, cell),
            }
            self.wait();
        }
        bot.window().is_some()
    }

    /// Where its bench of a kind stands, if it still does.
    fn bench(&self, bot: &Mirror, kind: &str) -> Option<BlockPos> {
        let stands = |pos| bot.block(pos).is_none_or(|name| name.contains(kind));
        self.benches.iter().find(|&&(own, pos)| own == kind && stands(pos)).map(|&(_, pos)| pos)
    }

    fn craft(&mut self, bot: &mut Mirror, item: &'static str, count: i32, bench: Option<&str>) -> Progress {
        if bot.count(item) >= count || self.bench(bot, item).is_some() {
            return Progress::Done;
        }
        match bench.map(|kind| self.bench(bot, kind)) {
            Some(None) => return Progress::Impossible,
            Some(Some(pos)) if !self.open(bot, pos) => return Progress::Going,
            None if bot.window().is_none() => bot.send(ClientOpenWindow { r#type: WindowType::PocketCrafting }),
            _ if bot.window().is_some_and(|(_, data)| data.contains("queueSize")) => {}
            // The request before this one has made nothing, so the inputs have run out.
            _ if self.count_at_request == Some(bot.count(item)) => return Progress::Impossible,
            _ => {
                self.count_at_request = Some(bot.count(item));
                bot.craft(&format!("{item}_Recipe_Generated_0"), 1);
            }
        }
        self.wait()
    }

    fn place(&mut self, bot: &mut Mirror, bench: &'static str) -> Progress {
        if self.bench(bot, bench).is_some() {
            return Progress::Done;
        }
        let (Some(ground), 1..) = (travel::free_ground(bot, |_| true), bot.count(bench)) else {
            return Progress::Impossible;
        };
        if self.hold(bot, bench) {
            let pos = BlockPos { y: ground.y + 1, ..ground };
            bot.place_block(pos, BlockRotation::default());
            self.benches.retain(|(kind, _)| *kind != bench);
            self.benches.push((bench, pos));
        }
        self.wait()
    }

    fn sow(&mut self, bot: &mut Mirror) -> Progress {
        if self.field.is_some_and(|crop| bot.block(crop).is_some_and(|name| name.contains("Crop_Wheat"))) {
            return Progress::Done;
        }
        let is_soil = |name: &str| name.starts_with("Soil_Grass") || name.starts_with("Soil_Dirt");
        self.goal = self.goal.or_else(|| travel::free_ground(bot, is_soil));
        let (Some(soil), 1.., 1..) = (self.goal, bot.count(HOE), bot.count(SEEDS)) else { return Progress::Impossible };
        let is_tilled = bot.block(soil).is_some_and(|name| name.contains("Tilled"));
        if self.hold(bot, if is_tilled { SEEDS } else { HOE }) {
            bot.click(Click::new(InteractionType::Secondary).on_block(soil));
            self.field = Some(BlockPos { y: soil.y + 1, ..soil });
        }
        self.wait()
    }

    /// The furnace's slots are fuel, input and output.
    fn smelt(&mut self, bot: &mut Mirror) -> Progress {
        if bot.count(BAR) >= 2 {
            return Progress::Done;
        }
        let Some(furnace) = self.bench(bot, FURNACE) else { return Progress::Impossible };
        let (true, Some((id, data))) = (self.open(bot, furnace), bot.window()) else { return Progress::Going };
        let is_burning = data.contains(r#""active":true"#);
        let [fuel, input, output] = [0, 1, 2].map(|slot| bot.items().contains_key(&(id, slot)));
        match (bot.slot_of(PLANKS), bot.slot_of(ORE)) {
            _ if output => bot.move_stack((id, 2), bot.slot_of(BAR).unwrap_or((STORAGE, 35))),
            (_, Some(ore)) if !input => bot.move_stack(ore, (id, 1)),
            (Some(planks), _) if !fuel => bot.move_stack(planks, (id, 0)),
            _ if is_burning => {}
            _ if fuel && input => bot.send(SendWindowAction { id, action: SetActiveAction { state: true }.into() }),
            _ => return Progress::Impossible,
        }
        self.wait()
    }

    fn hunt(&mut self, bot: &mut Mirror) -> Progress {
        let own = bot.position().unwrap_or_default();
        let in_range =
            bot.entities().iter().filter(|(_, seen)| seen.is_creature() && seen.position.distance(own) < HUNTING_RANGE);
        let nearest = in_range.min_by(|a, b| a.1.position.distance(own).total_cmp(&b.1.position.distance(own)));
        let Some(id) = self.prey.or(nearest.map(|(&id, _)| id)) else { return Progress::Impossible };
        let Some(prey) = bot.entities().get(&id).filter(|seen| seen.is_creature()).map(|seen| seen.position) else {
            return if self.has_acted { Progress::Done } else { Progress::Impossible };
        };
        self.prey = Some(id);
        if prey.distance(own) > 3.0 {
            self.go_to(bot, BlockPos::containing(prey), 1);
        } else if bot.count(SWORD) == 0 || self.hold(bot, SWORD) {
            bot.attack(id);
            self.has_acted = true;
        }
        Progress::Going
    }

    fn harvest(&mut self, bot: &mut Mirror) -> Progress {
        if bot.count(WHEAT) > 0 {
            return Progress::Done;
        }
        let Some(crop) = self.field else { return Progress::Impossible };
        if !self.go_to(bot, crop, 2) {
            return Progress::Going;
        }
        match (bot.block(crop), travel::first_in_the_way(bot, crop)) {
            (Some(name), _) if !name.contains("Crop_Wheat") => return Progress::Impossible,
            (_, cell) if cell != crop => self.dig(bot, cell),
            (Some(name), _) if name.ends_with("StageFinal") => bot.use_block(crop),
            _ => {}
        }
        self.wait()
    }

    fn eat(&mut self, bot: &mut Mirror) -> Progress {
        if bot.count(BREAD) == 0 {
            return if self.has_acted { Progress::Done } else { Progress::Impossible };
        }
        if self.hold(bot, BREAD) {
            bot.click(Click::new(InteractionType::Secondary).held_for(3.0));
            self.has_acted = true;
        }
        self.wait()
    }
}
