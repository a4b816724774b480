//! One chain or fork on the client's side: its place in its root, and what it reports.

use hylith_protocol::packets::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::compile::Operation;
use super::predict::{Outcome, Prediction};
use super::{Chains, Click, NO_INDEX};
use crate::Mirror;

/// The most steps that a chain runs before it gives up.
const MAX_STEPS: usize = 4096;
/// How deep forks may nest. A pack may have a root that forks itself without end.
const MAX_FORK_DEPTH: usize = 16;
/// The most forks that one chain makes, with those of its forks.
pub(super) const MAX_FORKS: usize = 1024;

/// For each fork on the way from a chain to one of its forks: the step that made it, and its number among that step's.
pub(super) type Path = Vec<(i32, i32)>;

pub(super) struct Chain {
    /// What every update of it has in common.
    template: SyncInteractionChain,
    pub(super) path: Path,
    /// For each part of the path that a selector has made, the network id of its victim. The server numbers those anew.
    victims: Vec<Option<i32>>,
    pub(super) click: Click,
    /// The item whose variables it uses.
    pub(super) item: Option<String>,
    place: Place,
    /// Each step that has ended.
    history: Vec<Done>,
    pub(super) state: InteractionState,
    /// The moment from which the present step counts its time.
    began_at: f64,
    /// The present step's record, once it has run.
    record: Option<InteractionSyncData>,
    /// The present step was predicted wrongly, and now takes the server's outcome.
    follows_server: bool,
}

#[derive(Clone)]
struct Place {
    root: i32,
    counter: i32,
    /// The root and the counter of each step that has entered another root.
    entered_from: Vec<(i32, i32)>,
}

struct Done {
    place: Place,
    /// Whether it has failed, if the way on depends on that.
    has_failed: Option<bool>,
    is_selector: bool,
}

/// What the server has said about a chain and its forks.
#[derive(Default)]
pub(super) struct Heard {
    records: FxHashMap<(Path, i32), InteractionSyncData>,
    /// The path of each fork, and the network id of its target.
    forks: Vec<(Path, i32)>,
    /// The paths of those that it has ended or cancelled. The chain's own is empty.
    pub(super) ended: FxHashSet<Path>,
}

pub(super) fn path_of(id: Option<&ForkedChainId>) -> Path {
    std::iter::successors(id, |id| id.forked_id.as_deref()).map(|id| (id.entry_index, id.sub_index)).collect()
}

impl Heard {
    /// Whether the server has ended the chain, and every fork that it has announced.
    pub(super) fn is_over(&self) -> bool {
        self.ended.contains(&Path::new()) && self.forks.iter().all(|(path, _)| self.ended.contains(path))
    }

    pub(super) fn add(&mut self, update: &SyncInteractionChain) {
        let path = path_of(update.forked_id.as_ref());
        if update.state != InteractionState::NotFinished {
            self.ended.insert(path.clone());
        }
        for (step, record) in records_of(update) {
            self.records.insert((path.clone(), step), record.clone());
        }
        for fork in update.new_forks.iter().flatten() {
            self.forks.push((path_of(fork.forked_id.as_ref()), fork.data.as_ref().map_or(-1, |data| data.entity_id)));
        }
    }
}

fn records_of(update: &SyncInteractionChain) -> impl Iterator<Item = (i32, &InteractionSyncData)> {
    let numbered = (update.operation_base_index..).zip(update.interaction_data.iter().flatten());
    numbered.filter_map(|(step, record)| Some((step, record.as_ref()?)))
}

impl Chain {
    pub(super) fn new(template: SyncInteractionChain, root: i32, click: Click, item: Option<String>, now: f64) -> Self {
        let path = path_of(template.forked_id.as_ref());
        Self {
            victims: vec![None; path.len()],
            path,
            template,
            click,
            item,
            place: Place { root, counter: 0, entered_from: Vec::new() },
            history: Vec::new(),
            state: InteractionState::NotFinished,
            began_at: now,
            record: None,
            follows_server: false,
        }
    }

    pub(super) fn was_selector(&self, step: i32) -> bool {
        self.history.get(step as usize).is_some_and(|done| done.is_selector)
    }

    /// Whether `path` is this fork's path by the server's numbers. Each update is compared with up to [`MAX_FORKS`]
    /// forks, so the parts that both sides number alike are compared first, which needs no allocation.
    pub(super) fn has_servers_path(&self, path: &Path, heard: &Heard) -> bool {
        let mut parts = self.path.iter().zip(&self.victims).zip(path);
        self.path.len() == path.len()
            && parts.all(|((own, victim), servers)| victim.is_some() || own == servers)
            && self.servers_path(heard).as_ref() == Some(path)
    }

    /// Its path by the server's numbers, once those are known.
    fn servers_path(&self, heard: &Heard) -> Option<Path> {
        let mut path = Path::new();
        for (&(step, number), victim) in self.path.iter().zip(&self.victims) {
            let is_same = |(other, target): &&(Path, i32)| {
                Some(target) == victim.as_ref()
                    && other.split_last().is_some_and(|(last, before)| last.0 == step && before == path)
            };
            let part = if victim.is_some() { *heard.forks.iter().find(is_same)?.0.last()? } else { (step, number) };
            path.push(part);
        }
        Some(path)
    }

    /// Goes back to the first step that the server has decided otherwise, and tells whether there is one.
    pub(super) fn go_back_if_wrong(&mut self, update: &SyncInteractionChain, now: f64) -> bool {
        let is_wrong = |(step, record): &(i32, &InteractionSyncData)| {
            let predicted = self.history.get(*step as usize).and_then(|done| done.has_failed);
            record.state != InteractionState::NotFinished
                && predicted.is_some_and(|has_failed| has_failed != (record.state == InteractionState::Failed))
        };
        let Some((step, _)) = records_of(update).find(is_wrong) else { return false };
        if let Some(done) = self.history.drain(step as usize..).next() {
            self.place = done.place;
        }
        (self.state, self.record, self.began_at, self.follows_server) =
            (InteractionState::NotFinished, None, now, true);
        true
    }

    /// Runs steps until one has to wait, queues an update if there is news, and gives the new forks. `others` are the
    /// other forks of the same chain.
    pub(super) fn tick(
        &mut self,
        chains: &mut Chains,
        mirror: &mut Mirror,
        (heard, others): (&Heard, &[Chain]),
        updates: &mut Vec<SyncInteractionChain>,
    ) -> Vec<Chain> {
        let (first_step, servers_path) = (self.history.len() as i32, self.servers_path(heard));
        let (mut records, mut forks, mut last_state) = (Vec::new(), Vec::new(), InteractionState::Finished);
        while self.state == InteractionState::NotFinished {
            let (operations, step) = (chains.known.operations(self.place.root), self.history.len() as i32);
            let next = if self.history.len() < MAX_STEPS { operations.get(self.place.counter as usize) } else { None };
            let Some(operation) = next else {
                match self.place.entered_from.pop() {
                    Some((root, counter)) => (self.place.root, self.place.counter) = (root, counter + 1),
                    None => self.state = last_state,
                }
                continue;
            };
            let before = self.record.take();
            let mut record = before.clone().unwrap_or_else(|| fresh_record(&self.place));
            let (index, labels) = match operation {
                Operation::Run(index, labels) => (*index, labels),
                Operation::Jump(target) => {
                    records.push(Some(InteractionSyncData { state: InteractionState::Finished, ..record }));
                    self.history.push(Done { place: self.place.clone(), has_failed: None, is_selector: false });
                    (self.place.counter, last_state) = (*target, InteractionState::Finished);
                    continue;
                }
            };
            let interaction = chains.known.interactions[&index].clone();
            let latest_fork = [&self.path[..], &[(step, record.total_forks - 1)]].concat();
            let mut prediction = Prediction {
                servers: servers_path.clone().and_then(|path| heard.records.get(&(path, step))),
                latest_fork: others
                    .iter()
                    .chain(&forks)
                    .find(|other| other.path == latest_fork)
                    .map(|other| other.state),
                time: (chains.now - self.began_at) as f32,
                is_first_run: before.is_none(),
                follows_server: self.follows_server,
                forks: Vec::new(),
                record: &mut record,
                chain: self,
                chains,
                mirror,
            };
            let outcome = prediction.run(index, &interaction);
            for (root, click, victim) in prediction.forks {
                if self.path.len() >= MAX_FORK_DEPTH || others.len() + forks.len() >= MAX_FORKS {
                    self.state = InteractionState::Failed;
                    break;
                }
                forks.push(self.fork(&mut record, root, click, victim));
            }
            record.state = match outcome {
                Outcome::Running => InteractionState::NotFinished,
                Outcome::Failed => InteractionState::Failed,
                _ => InteractionState::Finished,
            };
            last_state = record.state;
            records.push(Some(record.clone()).filter(|record| Some(record) != before.as_ref()));
            if outcome == Outcome::Running {
                self.record = Some(record);
                break;
            }
            self.end_step(&interaction, labels, outcome, chains.now);
        }
        if records.iter().any(Option::is_some) || self.template.initial || self.state != InteractionState::NotFinished {
            let announce = |fork: &Chain| SyncInteractionChain { initial: true, ..fork.template.clone() };
            updates.push(SyncInteractionChain {
                operation_base_index: first_step,
                interaction_data: Some(records),
                new_forks: (!forks.is_empty()).then(|| forks.iter().map(announce).collect()),
                state: self.state,
                ..self.template.clone()
            });
            self.template.initial = false;
        }
        forks
    }

    fn end_step(&mut self, interaction: &Interaction, labels: &[i32], outcome: Outcome, now: f64) {
        let is_refusable = matches!(interaction, Interaction::PlaceBlockInteraction(_));
        let has_branch = !is_refusable && !labels.is_empty() || matches!(outcome, Outcome::Enter(_));
        let has_failed = has_branch.then_some(outcome == Outcome::Failed);
        let is_selector = matches!(interaction, Interaction::SelectInteraction(_));
        self.history.push(Done { place: self.place.clone(), has_failed, is_selector });
        // The next step counts from when this one was due to end, unless this one had to wait for longer.
        let due = self.began_at + f64::from(interaction.common().run_time);
        (self.began_at, self.follows_server) = (if (0.0..0.05).contains(&(now - due)) { due } else { now }, false);

        let label = match (outcome, interaction) {
            (Outcome::Enter(root), _) => {
                self.place.entered_from.push((self.place.root, self.place.counter));
                (self.place.root, self.place.counter) = (root, 0);
                return;
            }
            (Outcome::Label(label), _) => labels.get(label),
            (
                Outcome::Failed,
                Interaction::ChargingInteraction(_)
                | Interaction::WieldingInteraction(_)
                | Interaction::MemoriesConditionInteraction(_),
            ) => labels.last(),
            (Outcome::Failed, _) if !is_refusable => labels.first(),
            _ => None,
        };
        self.place.counter = label.copied().unwrap_or(self.place.counter + 1);
    }

    /// A selector's forks have negative numbers, since the client cannot know the server's.
    fn fork(&self, record: &mut InteractionSyncData, root: i32, click: Click, victim: Option<i32>) -> Self {
        let number = if victim.is_some() { -1 - record.total_forks } else { record.total_forks };
        record.total_forks += 1;
        let path = self.path.iter().copied().chain([(self.history.len() as i32, number)]);
        let forked_id = path.rev().fold(None, |inner, (entry_index, sub_index)| {
            Some(ForkedChainId { entry_index, sub_index, forked_id: inner.map(Box::new) })
        });
        let (data, interaction_type) = (Some(super::chain_data(&click)), click.kind);
        let template =
            SyncInteractionChain { initial: false, forked_id, data, interaction_type, ..self.template.clone() };
        let victims = self.victims.iter().copied().chain([victim]).collect();
        Self { victims, ..Self::new(template, root, click, self.item.clone(), self.began_at) }
    }
}

fn fresh_record(place: &Place) -> InteractionSyncData {
    InteractionSyncData {
        state: InteractionState::NotFinished,
        root_interaction: place.root,
        operation_counter: place.counter,
        entered_root_interaction: NO_INDEX,
        placed_block_id: NO_INDEX,
        charge_value: -1.0,
        chaining_index: -1,
        flag_index: -1,
        ..Default::default()
    }
}
