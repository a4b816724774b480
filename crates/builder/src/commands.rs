//! The commands that work on the selection, the clipboard and the history.

use bevy_ecs::prelude::*;
use glam::IVec3;
use hylith_play::place_of;
use hylith_server::{Call, Command, CommandError, Sender, ServerScope};
use hylith_voxel::{BlockPos, Cell, Orientation, Region};
use hylith_world::{Chunks, Transform};

use crate::clipboard::{self, Shift};
use crate::edit::{self, Area};
use crate::history::{self, HistoryMode, MAX_ENTRIES};
use crate::mask::Mask;
use crate::pattern::Pattern;
use crate::queue::{self, Outcome, Request};
use crate::requester::{Message, Requester};

pub(crate) type Answer = Result<(), CommandError>;
type Handler = fn(&mut World, &Call) -> Answer;

const DIRECTIONS: [(&str, IVec3); 6] = [
    ("north", IVec3::NEG_Z),
    ("south", IVec3::Z),
    ("east", IVec3::X),
    ("west", IVec3::NEG_X),
    ("up", IVec3::Y),
    ("down", IVec3::NEG_Y),
];

pub(crate) fn add(server: &mut ServerScope<'_>) {
    let commands: [(&str, &str, Handler); 14] = [
        ("pos1 [X Y Z]", "Sets the selection's first corner.", |world, call| corner(world, call, 0)),
        ("pos2 [X Y Z]", "Sets the selection's second corner.", |world, call| corner(world, call, 1)),
        ("set PATTERN", "Fills the selection.", set),
        ("replace MASK PATTERN", "Replaces some blocks in the selection.", replace),
        ("walls PATTERN", "Fills the selection's four sides.", walls),
        ("move [DISTANCE] [north|south|east|west|up|down]", "Moves the selection with all that is in it.", shift),
        ("stack [COUNT] [north|south|east|west|up|down]", "Lays copies of the selection side by side.", stack),
        ("copy", "Copies the selection to the clipboard.", |world, call| copy(world, call, false)),
        ("cut", "Takes the selection to the clipboard.", |world, call| copy(world, call, true)),
        ("paste [X Y Z] [noair]", "Pastes the clipboard.", paste),
        ("rotate DEGREES [x|y|z]", "Turns the clipboard.", rotate),
        ("flip [x|y|z]", "Mirrors the clipboard.", flip),
        ("undo [COUNT]", "Undoes your latest edits.", |world, call| step(world, call, HistoryMode::Undo)),
        ("redo [COUNT]", "Redoes what you undid.", |world, call| step(world, call, HistoryMode::Redo)),
    ];
    for (usage, about, handler) in commands {
        server.add_command(Command::new(usage, about, handler));
    }
    for word in ["PATTERN", "MASK"] {
        server.add_argument(word, |server| {
            let content = server.content();
            content.block_names().chain(content.fluid_names()).map(Into::into).collect()
        });
    }
}

impl From<Message> for CommandError {
    fn from(note: Message) -> Self {
        Self::Failed(note.text)
    }
}

pub(crate) fn start(
    world: &mut World,
    call: &Call,
    first: impl FnOnce(&mut World, &mut Request) -> Outcome + Send + Sync + 'static,
) -> Answer {
    let requester = Requester::sender(world, call);
    queue::submit(world, requester, first);
    Ok(())
}

/// Starts an edit of the selection, and answers with `verb` and the number of changed blocks.
fn on_selection(
    world: &mut World,
    call: &Call,
    verb: &'static str,
    edit: impl FnOnce(&mut World, &mut Request, Region) -> Outcome + Send + Sync + 'static,
) -> Answer {
    start(world, call, move |world, request| {
        let region = request.session(|session| session.selection())?;
        edit(world, request, region)?;
        request.report(verb);
        Ok(())
    })
}

fn cell(world: &World, call: &Call, words: &[&str]) -> Result<IVec3, CommandError> {
    Ok(BlockPos::containing(place_of(world, call, words)?.position).into())
}

fn pattern(world: &World, text: &str) -> Result<Pattern, CommandError> {
    if text.is_empty() {
        Err(CommandError::Usage)
    } else {
        Ok(Pattern::parse(text, &world.resource::<Chunks>().content())?)
    }
}

fn corner(world: &mut World, call: &Call, corner: usize) -> Answer {
    let pos = cell(world, call, &call.words())?;
    start(world, call, move |_, request| clipboard::set_corner(request, corner, pos))
}

fn set(world: &mut World, call: &Call) -> Answer {
    let pattern = pattern(world, call.text())?;
    on_selection(world, call, "Set", move |world, request, region| edit::fill(world, request, region, pattern))
}

fn replace(world: &mut World, call: &Call) -> Answer {
    let (from, to) = call.word_and_rest()?;
    let (pattern, mut mask) = (pattern(world, to.ok_or(CommandError::Usage)?)?, Mask::default());
    mask.add("", from, &world.resource::<Chunks>().content())?;
    on_selection(world, call, "Replaced", move |world, request, region| {
        let area = Area { cost_per_cell: 1 + mask.cost_per_cell(), ..Area::of(request, region)? };
        pattern.check_size(area.cells)?;
        edit::paint(
            world,
            request,
            area,
            move |pos, before, rng| if mask.allows(pos, before) { pattern.pick(rng) } else { Cell::KEEP },
        )
    })
}

fn walls(world: &mut World, call: &Call) -> Answer {
    let pattern = pattern(world, call.text())?;
    on_selection(world, call, "Set", move |world, request, region| {
        let (min, max) = (region.min(), region.max());
        let sides =
            [(min, max.with_x(min.x)), (min, max.with_z(min.z)), (min.with_x(max.x), max), (min.with_z(max.z), max)];
        let sides = sides.map(|(a, b)| Region::new(a, b));
        let area = Area::of_all(request, sides)?;
        pattern.check_size(area.cells)?;
        edit::paint(world, request, area, move |pos, _, rng| {
            if sides.iter().any(|side| side.contains(pos)) { pattern.pick(rng) } else { Cell::KEEP }
        })
    })
}

/// The axis along which the sender looks.
fn facing(world: &World, call: &Call) -> Result<IVec3, CommandError> {
    let own = if let &Sender::Player { entity, .. } = call.sender() { world.get::<Transform>(entity) } else { None };
    let look =
        own.ok_or_else(|| CommandError::Failed("The console faces nowhere, so it must say which way.".into()))?.look;
    Ok(crate::tools::nearest_axis(hylith_world::forward(look)))
}

/// Reads `[NUMBER] [DIRECTION]`, in either order.
fn count_and_direction(world: &World, call: &Call) -> Result<(i32, IVec3), CommandError> {
    let (mut count, mut direction) = (None, None);
    for word in call.words() {
        let named = DIRECTIONS.iter().find(|(name, _)| name.eq_ignore_ascii_case(word));
        match (named, word.parse()) {
            (Some(&(_, named)), _) if direction.is_none() => direction = Some(named),
            (_, Ok(number)) if count.is_none() => count = Some(number),
            _ => return Err(CommandError::Usage),
        }
    }
    let direction = match direction {
        Some(direction) => direction,
        None => facing(world, call)?,
    };
    Ok((count.unwrap_or(1), direction))
}

fn shift(world: &mut World, call: &Call) -> Answer {
    let (distance, direction) = count_and_direction(world, call)?;
    let offset = direction.saturating_mul(IVec3::splat(distance));
    let how = Shift { orientation: Orientation::NONE, offset, cuts: true, with_air: true, selects: true };
    on_selection(world, call, "Moved it, which changed", move |world, request, region| {
        clipboard::shift(world, request, region, how)
    })
}

fn stack(world: &mut World, call: &Call) -> Answer {
    let (copies, direction) = count_and_direction(world, call)?;
    on_selection(world, call, "Stacked", move |_, request, region| clipboard::stack(request, region, direction, copies))
}

fn copy(world: &mut World, call: &Call, cuts: bool) -> Answer {
    let [] = call.args()?;
    start(world, call, move |world, request| clipboard::copy(world, request, cuts))
}

fn paste(world: &mut World, call: &Call) -> Answer {
    let mut words = call.words();
    let with_air = words.pop_if(|word| word.eq_ignore_ascii_case("noair")).is_none();
    let at = cell(world, call, &words)?;
    start(world, call, move |world, request| clipboard::paste(world, request, at, with_air))
}

fn axis(word: &str) -> Result<usize, CommandError> {
    ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(word)).ok_or(CommandError::Usage)
}

fn rotate(world: &mut World, call: &Call) -> Answer {
    let (degrees, axis) = match call.words()[..] {
        [degrees] => (degrees, 1),
        [degrees, name] => (degrees, axis(name)?),
        _ => return Err(CommandError::Usage),
    };
    let by = clipboard::quarter_turns(axis, degrees.parse().map_err(|_| CommandError::Usage)?)?;
    turn(world, call, by, "Turned")
}

fn flip(world: &mut World, call: &Call) -> Answer {
    let axis = match call.words()[..] {
        [] => facing(world, call)?.abs().max_position(),
        [name] => axis(name)?,
        _ => return Err(CommandError::Usage),
    };
    turn(world, call, Orientation::mirror([0, 1, 2].map(|other| other == axis)), "Mirrored")
}

fn turn(world: &mut World, call: &Call, by: Orientation, verb: &'static str) -> Answer {
    start(world, call, move |world, request| {
        clipboard::turn(world, request, Some(by))?;
        request.requester.confirm(format!("{verb} the clipboard."));
        Ok(())
    })
}

fn step(world: &mut World, call: &Call, history_mode: HistoryMode) -> Answer {
    let count = if call.text().is_empty() { Some(1) } else { call.text().parse().ok() };
    let count = count.filter(|count| (1..=MAX_ENTRIES).contains(count));
    let count =
        count.ok_or_else(|| CommandError::Failed(format!("COUNT is a whole number from 1 to {MAX_ENTRIES}.")))?;
    start(world, call, move |world, request| history::step(world, request, history_mode, count))
}
