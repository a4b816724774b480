//! One bot of a load run, once it has joined. It runs on the thread that runs QUIC, which costs half as much as a task.

use std::time::{Duration, Instant};

use hylith_protocol::packets::*;
use hylith_protocol::{Packet, PacketInfo};
use hylith_quic::{Handler, Streams};
use hylith_voxel::ChunkPos;
use quinn_proto::StreamEvent;
use tokio::sync::oneshot;

use crate::build::Builder;
use crate::client::protocol;
use crate::exchange::Exchange;
use crate::fight::Fighter;
use crate::scenario::Walker;
use crate::stats::BotStats;
use crate::survive::Settler;
use crate::{BotError, LoadOptions, Mirror, Scenario, Survivor};

/// Bots move as often as the game does.
const STEP: Duration = Duration::from_nanos(1_000_000_000 / 30);
/// What no bot acts on, and so is not worth decoding.
const ONLY_FOR_SHOW: [&PacketInfo; 3] = [PlayInteractionFor::INFO, UpdateWorldMap::INFO, KillFeedMessage::INFO];
/// What a fighter can do without, since it walks on the heightmap.
const CELLS: [&PacketInfo; 3] = [SetChunk::INFO, SetFluids::INFO, SetChunkEnvironments::INFO];

pub(crate) struct Player {
    pub(crate) exchange: Exchange,
    pub(crate) stats: BotStats,
    walker: Walker,
    work: Work,
    next_step: Instant,
    /// It is taken when the bot fails, after which the bot does nothing.
    report_failure: Option<oneshot::Sender<BotError>>,
}

/// What a bot does apart from walking.
enum Work {
    None,
    Build(Builder),
    Survive(Survivor),
    SurviveAlone(Settler),
    Fight(Fighter),
}

impl Player {
    /// Bot number `index`, and what tells of its failure.
    pub(crate) fn new(exchange: Exchange, options: &LoadOptions, index: usize) -> (Self, oneshot::Receiver<BotError>) {
        let mirror = &exchange.mirror;
        let work = match options.scenario {
            Scenario::Build => Work::Build(Builder::new(index, mirror)),
            Scenario::Survive => Work::Survive(Survivor::default()),
            Scenario::SurviveAlone => Work::SurviveAlone(Settler::new(index, options.count, mirror)),
            Scenario::Fight => Work::Fight(Fighter::default()),
            Scenario::Spread | Scenario::Crowd | Scenario::Explore => Work::None,
        };
        let (stats, walker) = (BotStats::new(mirror), Walker::start(options.scenario, index, mirror));
        // The players of a real server do not all step in the same instant.
        let next_step = Instant::now() + STEP.mul_f64(fastrand::f64());
        let (report_failure, failure) = oneshot::channel();
        (Self { exchange, stats, walker, work, next_step, report_failure: Some(report_failure) }, failure)
    }

    fn play(&mut self, streams: &mut Streams, now: Instant) -> Result<Instant, BotError> {
        self.exchange.read(streams);
        while let Some(frame) = self.exchange.next_frame()? {
            if frame.info() == NetworkTick::INFO {
                self.stats.count_tick(&frame.decode_as().map_err(protocol)?, now);
            } else if self.wants(frame.info()) {
                self.stats.count(&self.exchange.decode_and_receive(&frame)?);
            }
        }
        if now >= self.next_step {
            // Steps that it has missed are left out.
            self.next_step += STEP * ((now - self.next_step).div_duration_f64(STEP) as u32 + 1);
            self.step()?;
        }
        let next_frame = self.exchange.prepare_output(now)?;
        self.exchange.write(streams);
        Ok(next_frame.map_or(self.next_step, |next_frame| next_frame.min(self.next_step)))
    }

    fn wants(&self, packet: &PacketInfo) -> bool {
        let is_fighter = matches!(self.work, Work::Fight(_));
        self.exchange.mirror.wants(packet)
            && !ONLY_FOR_SHOW.contains(&packet)
            && !(is_fighter && CELLS.contains(&packet))
    }

    fn step(&mut self) -> Result<(), BotError> {
        let mirror = &mut self.exchange.mirror;
        if self.work.step(mirror)
            && let Some(position) = self.walker.step(mirror, STEP.as_secs_f64())
        {
            self.stats.count_step(mirror.column(ChunkPos::containing(position)).is_some());
            self.exchange.step_to(position)?;
        }
        Ok(())
    }
}

impl Handler for Player {
    fn owns(&self, _: &StreamEvent) -> bool {
        true
    }

    fn run(&mut self, streams: &mut Streams, now: Instant) -> Option<Instant> {
        self.report_failure.as_ref()?;
        self.play(streams, now).map_err(|error| self.report_failure.take().map(|report| report.send(error))).ok()
    }
}

impl Work {
    /// Does a step's work, and tells whether the bot is free to walk.
    fn step(&mut self, bot: &mut Mirror) -> bool {
        match self {
            Self::None => return true,
            Self::Build(builder) => return builder.step(bot),
            Self::Fight(fighter) => return fighter.step(bot),
            Self::Survive(survivor) => survivor.step(bot),
            Self::SurviveAlone(settler) => settler.step(bot),
        }
        false
    }
}
