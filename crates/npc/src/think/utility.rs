//! Scores the options of the evaluators, and runs the state evaluator.

use hylith_npc_assets::tree::{Choice, Condition, Fact, Measure, StatPart};
use hylith_world::GameClock;

use super::Thinker;
use crate::geometry::{draw, draw_weighted};
use crate::spatial::Creature;

/// What conditions may ask about beside the NPC.
#[derive(Clone, Copy)]
pub(super) struct Situation {
    pub(super) target: Option<Creature>,
    /// When the option was last used.
    pub(super) last_used: Option<f64>,
}

/// The product of some scores. Each is first raised a little, so that many conditions do not count against an option.
fn combine(scores: impl ExactSizeIterator<Item = f64>) -> f64 {
    let compensation = 1.0 - 1.0 / scores.len().max(1) as f64;
    scores.map(|score| score + score * (1.0 - score) * compensation).product()
}

/// With a predictability of 1 the best option wins. Below that, one of those that come near it is drawn by its utility.
pub(super) fn choose<T: Copy>(rng: &mut fastrand::Rng, options: &[(f64, T)], predictability: f64) -> Option<T> {
    let best = options.iter().copied().reduce(|best, own| if own.0 > best.0 { own } else { best })?;
    if predictability >= 1.0 {
        return (best.0 > 0.0).then_some(best.1);
    }
    draw_weighted(rng, options.iter().copied().filter(|&(utility, _)| utility >= predictability * best.0))
}

impl Thinker<'_> {
    pub(super) fn score_all(&mut self, conditions: &[Condition], situation: Situation) -> f64 {
        combine(conditions.iter().map(|condition| self.score(condition, situation).unwrap_or(0.0)))
    }

    pub(super) fn utility<T>(&mut self, option: &Choice<T>, situation: Situation, minimum: f64) -> f64 {
        match self.score_all(&option.conditions, situation) {
            product if product < minimum => 0.0,
            product => product * option.weight_coefficient,
        }
    }

    /// It gives `None` for a condition that needs a target, if there is none.
    fn score(&mut self, condition: &Condition, situation: Situation) -> Option<f64> {
        Some(match *condition {
            Condition::Curved(ref measure, ref curve) => curve.score(self.measure(measure, situation)?),
            Condition::Boolean { ref fact, true_value, false_value } => {
                if self.holds(fact, situation.target)? {
                    true_value
                } else {
                    false_value
                }
            }
            Condition::Randomiser(range) => draw(self.rng, range),
        })
    }

    fn measure(&self, measure: &Measure, Situation { target, last_used }: Situation) -> Option<f64> {
        let combat = self.memory.combat.as_deref();
        Some(match *measure {
            Measure::TimeSinceLastUsed => last_used.map_or(f64::MAX, |time| self.memory.now - time),
            Measure::TargetDistance => self.distance_to(target?.position),
            Measure::Stat { ref stat, of_target, is_share } => {
                let entity = if of_target { target?.entity } else { self.entity };
                let [value, min, max] =
                    [StatPart::Value, StatPart::Min, StatPart::Max].map(|part| self.stat(entity, stat, part));
                if is_share { (value? - min?) / (max? - min?) } else { value? }
            }
            Measure::NearbyCount { range, ref group } => {
                self.count_within([0.0, range], |role, asker| group.has(role, asker)) as f64
            }
            Measure::TimeOfDay => self.world.resource::<GameClock>().second_of_day() / 3600.0,
            Measure::RecentSustainedDamage => combat?.recent_damage,
            Measure::TotalSustainedDamage => combat?.total_damage,
            Measure::KnownTargetCount { hostile, friendly } => combat?.count_known(hostile, friendly) as f64,
        })
    }

    fn holds(&mut self, fact: &Fact, target: Option<Creature>) -> Option<bool> {
        Some(match *fact {
            Fact::HasTarget(slot) => self.target_in(slot).is_some(),
            Fact::IsInState(state) => state.matches(self.memory.state),
            Fact::LineOfSight => self.can_see(target?),
            Fact::TargetMovementState(state) => self.is_in_movement_state(target?, state),
            Fact::HasEffect { ref effect, of_target } => {
                self.has_effect(if of_target { target?.entity } else { self.entity }, effect)
            }
        })
    }

    pub(super) fn is_state_evaluator_on(&self) -> bool {
        self.tree.state_evaluator.is_some()
            && self.memory.extras.as_ref().is_none_or(|extras| !extras.is_state_evaluator_off)
    }

    pub(super) fn evaluate_state(&mut self) {
        let Some(evaluator) = &self.tree.state_evaluator else { return };
        let next = self.memory.extras().next_state_evaluation;
        if !self.is_state_evaluator_on() || self.memory.transition.is_some() || !self.memory.has_reached(next) {
            return;
        }
        let situation = Situation { target: None, last_used: None };
        let options = evaluator
            .options
            .iter()
            .map(|option| (self.utility(option, situation, evaluator.minimum_utility), option.outcome));
        let (options, mut pause) = (options.collect::<Vec<_>>(), evaluator.execution_frequency);
        if let Some(state) = choose(self.rng, &options, 1.0).filter(|&state| state != self.memory.state) {
            self.memory.set_state(self.tree, state, true);
            pause = evaluator.state_change_cooldown;
            self.wake();
        }
        self.memory.extras().next_state_evaluation = self.memory.now + pause;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_are_compensated_and_an_unpredictable_npc_draws_among_the_best() {
        let product = combine([0.5, 0.8].into_iter());
        assert!((product - 0.55).abs() < 1e-12);
        let mut rng = fastrand::Rng::with_seed(1);
        let mut share_of_best = |predictability| {
            let picks = (0..20_000).filter_map(|_| choose(&mut rng, &[(0.5, 0.0), (product, 1.0)], predictability));
            picks.sum::<f64>() / 20_000.0
        };
        assert!((share_of_best(0.9) - 0.524).abs() < 0.01);
        assert_eq!(share_of_best(0.95), 1.0);
    }
}
