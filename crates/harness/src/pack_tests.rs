//! Runs a pack's own Luau tests, each case on a new server.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use glam::DVec3;
use hylith_protocol::packets::ServerMessage;
use hylith_script::ScriptPlugin;
use hylith_script::testing::{self, Step, TestCase};
use hylith_server::ScriptUsages;
use hylith_voxel::BlockPos;
use hylith_world::{TICK, Transform};
use serde_json::{Value, json};

use crate::{Harness, HarnessBuilder, PlayerId};

/// What `server.time` gives when a case begins: noon on 1 January 2030, UTC.
const START_TIME: Duration = Duration::from_secs(1_893_499_200);
/// The most requests and ticks of waiting in one case.
const MAX_STEPS: usize = 100_000;
/// `test.advance` takes at most this many ticks. To pass a longer time, it makes them longer.
const MAX_ADVANCE_TICKS: u32 = 600;
/// The most seconds that one `test.advance` passes: a year.
const MAX_ADVANCE_SECONDS: f64 = 31_536_000.0;
/// The ticks after a player's action. Half a second lets the server answer, and keeps the rate limits from being hit.
const ANSWER_TICKS: usize = 15;
/// The id by which packets name the hotbar.
const HOTBAR: i32 = -1;

/// How one case has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct CaseResult {
    /// Its file, below `Scripts`.
    pub file: String,
    /// Its name. It is empty if the file failed outside any case.
    pub name: String,
    /// Why it failed, if it did.
    pub failure: Option<String>,
}

/// The server and the players of one case.
struct Run {
    /// It is taken out only while it restarts.
    harness: Option<Harness>,
    players: HashMap<String, PlayerId>,
    /// The nanoseconds that have passed.
    clock: Arc<AtomicU64>,
}

/// Runs the cases in the `*.test.luau` files of the pack with this id, and calls `report` after each. `builder` must
/// give a server that has the pack.
///
/// A case also fails if any pack's scripts have raised an error meanwhile.
///
/// # Errors
///
/// Why the server does not boot.
pub fn run_pack_tests(
    builder: &dyn Fn() -> HarnessBuilder,
    pack: &str,
    report: &mut dyn FnMut(CaseResult),
) -> Result<(), String> {
    for file in testing::files(Run::start(builder)?.harness().server(), pack) {
        let mut result =
            |name: &str, failure| report(CaseResult { file: format!("{file}.luau"), name: name.into(), failure });
        for index in 0.. {
            let mut run = Run::start(builder)?;
            let mut case = match TestCase::start(run.harness().world(), pack, &file, index) {
                Ok(case) if !case.names().is_empty() => case,
                other => {
                    result("", Some(other.err().unwrap_or_else(|| "the file has no test.case".into())));
                    break;
                }
            };
            let outcome = hylith_ecs::contain(|| run.finish(&mut case)).flatten();
            result(case.names().get(index).map_or("", String::as_str), outcome.err());
            if index + 1 >= case.names().len() {
                break;
            }
        }
    }
    Ok(())
}

impl Run {
    fn start(builder: &dyn Fn() -> HarnessBuilder) -> Result<Self, String> {
        let clock = Arc::new(AtomicU64::new(0));
        let passed = clock.clone();
        let scripts =
            ScriptPlugin::with_clock(move || START_TIME + Duration::from_nanos(passed.load(Ordering::Relaxed)));
        let harness = builder().flat().plugin(scripts).try_start().map_err(|error| error.to_string())?;
        let mut run = Self { harness: Some(harness), players: HashMap::new(), clock };
        run.tick(1);
        Ok(run)
    }

    fn harness(&mut self) -> &mut Harness {
        self.harness.as_mut().expect("the server has restarted")
    }

    fn finish(&mut self, case: &mut TestCase) -> Result<(), String> {
        for _ in 0..MAX_STEPS {
            match case.step() {
                Step::Request { name, .. } if name == "finish" => return self.script_error().map_or(Ok(()), Err),
                Step::Request { name, args } => {
                    let answer = self.perform(&name, &args);
                    case.answer(self.harness().world(), answer);
                }
                Step::Waiting => {
                    self.tick(1);
                    case.tick(self.harness().world());
                }
                Step::Failed(error) => {
                    let earlier = self.script_error().map(|cause| format!("\nBefore that, {cause}"));
                    return Err(error + &earlier.unwrap_or_default());
                }
            }
        }
        Err(format!("the case did not end within {MAX_STEPS} steps"))
    }

    fn script_error(&mut self) -> Option<String> {
        // The worlds report once a second.
        self.tick(hylith_world::TICKS_PER_SECOND as usize);
        let usages = self.harness().server().shared::<ScriptUsages>()?.all();
        usages.into_iter().find_map(|usage| {
            Some(format!("a script of {} failed: {}", usage.pack, usage.last_error.or(usage.stopped)?))
        })
    }

    fn tick(&mut self, count: usize) {
        for _ in 0..count {
            self.tick_for(TICK);
        }
    }

    fn tick_for(&mut self, elapsed: Duration) {
        self.clock.fetch_add(elapsed.as_nanos() as u64, Ordering::Relaxed);
        self.harness().tick_for(elapsed);
    }

    fn perform(&mut self, request: &str, args: &Value) -> Result<Value, String> {
        match request {
            "console" => {
                let replies = self.harness().console(text(&args["line"])?);
                self.tick(ANSWER_TICKS);
                return Ok(replies.into_iter().map(|reply| reply.text).collect::<Vec<_>>().join("\n").into());
            }
            "advance" => {
                let seconds = args["seconds"].as_f64().ok_or("expected a number of seconds")?;
                let time = Duration::from_secs_f64(seconds.clamp(0.0, MAX_ADVANCE_SECONDS));
                let ticks = (time.div_duration_f64(TICK).ceil() as u32).clamp(1, MAX_ADVANCE_TICKS);
                for _ in 0..ticks {
                    self.tick_for(time / ticks);
                }
            }
            "restart" => {
                if let Some(error) = self.script_error() {
                    return Err(error);
                }
                self.players.clear();
                self.harness = self.harness.take().map(Harness::restart);
                self.tick(1);
            }
            "isStopping" => return Ok(self.harness().server().is_stopping().into()),
            "join" => {
                let name = text(&args["player"])?;
                let player = self.harness().join(name);
                self.players.insert(name.into(), player);
            }
            action => {
                let name = text(&args["player"])?;
                let player = *self.players.get(name).ok_or_else(|| format!("{name} has to join again"))?;
                return self.act(player, action, &args["with"]);
            }
        }
        Ok(Value::Null)
    }

    fn act(&mut self, id: PlayerId, action: &str, with: &Value) -> Result<Value, String> {
        let player = &mut self.harness()[id];
        match action {
            "heard" => return Ok(self.take_lines(id)),
            "position" => {
                let DVec3 { x, y, z } = player.position().ok_or("the player has not been placed")?;
                return Ok(json!({"x": x, "y": y, "z": z}));
            }
            "say" => {
                player.forget();
                player.say(text(with)?);
            }
            "moveTo" => player.move_to(position(with)?),
            "hold" => match player.slot_of(text(with)?) {
                Some((HOTBAR, slot)) => player.select_slot(slot),
                _ => return Err(format!("{with} is not in their hotbar")),
            },
            "hit" => player.hit_block(BlockPos::containing(position(with)?)),
            "place" => player.place_block(BlockPos::containing(position(with)?), Default::default()),
            "use" => player.use_block(BlockPos::containing(position(with)?)),
            "store" => match (player.slot_of(text(with)?), player.window().map(|(id, _)| id)) {
                (Some(slot), Some(window)) => player.move_stack(slot, (window, 0)),
                _ => return Err(format!("they have no {with}, or nothing open")),
            },
            "craft" => player.craft(text(with)?, 1),
            _ => return Err(format!("there is no action {action:?}")),
        }
        self.harness().tick_until(|harness| !harness[id].is_clicking());
        self.tick(ANSWER_TICKS);
        Ok(if action == "say" { self.take_lines(id) } else { Value::Null })
    }

    /// The chat lines that a player has been sent since this was last called, as one text.
    fn take_lines(&mut self, id: PlayerId) -> Value {
        let player = &mut self.harness()[id];
        let mut lines: Vec<_> = player.messages().rev().take(player.received::<ServerMessage>().len()).collect();
        lines.reverse();
        let text = lines.join("\n");
        player.forget();
        text.into()
    }
}

fn text(value: &Value) -> Result<&str, String> {
    value.as_str().ok_or_else(|| format!("expected a string, got {value}"))
}

fn position(value: &Value) -> Result<DVec3, String> {
    match ["x", "y", "z"].map(|axis| value[axis].as_f64()) {
        [Some(x), Some(y), Some(z)] if Transform::is_possible(DVec3::new(x, y, z)) => Ok(DVec3::new(x, y, z)),
        _ => Err(format!("expected a position with x, y and z, got {value}")),
    }
}
