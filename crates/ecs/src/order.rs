//! Sorts systems by their phases and weighted dependencies.
//!
//! This is a topological sort in which weights choose among the systems that are ready, so that a system can ask to run
//! close to another one, or far from it. The crate's README has the exact rule.

use std::cmp::Reverse;
use std::collections::HashMap;

use crate::spec::Body;
use crate::{Label, SystemSpec};

/// Systems that cannot be put in order.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum OrderError {
    /// Two systems have one name.
    #[error("two systems are named {0}; rename one")]
    DuplicateName(Label),
    /// A dependency names no system.
    #[error("the system {system} is ordered against {target}, which is not registered")]
    MissingTarget {
        /// The system that has the dependency.
        system: Label,
        /// The name that was not found.
        target: Label,
    },
    /// No system has the name that was to be removed.
    #[error("there is no system {0}")]
    NotRegistered(String),
    /// A dependency contradicts the phases.
    #[error("the system {first} must run before {second}, but is in a later phase")]
    AgainstPhases {
        /// The system that must come first.
        first: Label,
        /// The system that must come second.
        second: Label,
    },
    /// Each of these systems must run before the next, and the last before the first.
    #[error("these systems each wait for the one before, in a circle: {}", .0.join(", "))]
    Cycle(Vec<Label>),
}

struct Edge {
    /// `None` is the start of the tick.
    from: Option<usize>,
    to: usize,
    weight: i64,
}

/// The positions of `systems`, in running order.
pub(crate) fn sort(systems: &[&SystemSpec]) -> Result<Vec<usize>, OrderError> {
    let edges = edges(systems)?;
    let keys: Vec<_> = (0..systems.len()).map(|system| (systems[system].phase, priority_key(&edges, system))).collect();
    let (mut order, mut done) = (Vec::new(), vec![false; systems.len()]);
    let unfinished_dependency = |done: &[bool], system| {
        edges.iter().filter(|e| e.to == system).find_map(|e| e.from.filter(|&from| !done[from]))
    };
    while let Some(waiting) = done.iter().position(|done| !done) {
        let ready =
            (0..systems.len()).filter(|&system| !done[system] && unfinished_dependency(&done, system).is_none());
        let Some(next) = ready.min_by_key(|&system| keys[system]) else {
            // Every system that is left waits for another, so following those leads into a cycle.
            let path = std::iter::successors(Some(waiting), |&system| unfinished_dependency(&done, system));
            let mut cycle: Vec<_> = path.skip(systems.len()).take(systems.len() + 1).collect();
            cycle.truncate(1 + cycle[1..].iter().take_while(|&&system| system != cycle[0]).count());
            return Err(OrderError::Cycle(cycle.iter().rev().map(|&system| systems[system].name.clone()).collect()));
        };
        done[next] = true;
        order.push(next);
    }
    Ok(order)
}

fn edges(systems: &[&SystemSpec]) -> Result<Vec<Edge>, OrderError> {
    let mut by_name = HashMap::new();
    for (index, system) in systems.iter().enumerate() {
        if by_name.insert(&system.name, index).is_some() {
            return Err(OrderError::DuplicateName(system.name.clone()));
        }
    }
    let is_group = |index: usize| matches!(systems[index].body, Body::Group);
    let mut edges = Vec::new();
    for (index, system) in systems.iter().enumerate() {
        let find = |target: &Label| match by_name.get(target) {
            Some(&index) => Ok(index),
            None => Err(OrderError::MissingTarget { system: system.name.clone(), target: target.clone() }),
        };
        let group = system.group.as_ref().map(find).transpose()?.map(|group| systems[group]);
        edges.extend(system.from_start.or(group.and_then(|group| group.from_start)).map(|priority| Edge {
            from: None,
            to: index,
            weight: priority.0.into(),
        }));
        for dependency in system.dependencies.iter().chain(group.iter().flat_map(|group| &group.dependencies)) {
            let (target, weight) = (find(&dependency.target)?, i64::from(dependency.priority.0));
            let is_target = |&other: &usize| {
                if is_group(target) {
                    other != index && systems[other].group.as_ref() == Some(&dependency.target)
                } else {
                    other == target
                }
            };
            // A group's own dependencies become edges through each of its members.
            if is_group(index) {
                continue;
            }
            for other in (0..systems.len()).filter(is_target) {
                let (from, to, weight) =
                    if dependency.after { (other, index, weight) } else { (index, other, -weight) };
                if systems[from].phase > systems[to].phase {
                    return Err(OrderError::AgainstPhases {
                        first: systems[from].name.clone(),
                        second: systems[to].name.clone(),
                    });
                }
                edges.push(Edge { from: Some(from), to, weight });
            }
        }
    }
    Ok(edges)
}

/// What decides among systems that are ready, of which the lowest runs first: the weight of the heaviest incoming edge,
/// and then that edge's position in the order of declaration.
fn priority_key(edges: &[Edge], system: usize) -> (i64, usize) {
    let incoming = edges.iter().enumerate().filter(|(_, edge)| edge.to == system);
    let weights = incoming.map(|(position, edge)| (edge.weight, position));
    if let Some(heaviest) = weights.max_by_key(|&(weight, position)| (weight, Reverse(position))) {
        return heaviest;
    }
    // Nothing precedes this system, so it takes the mean of its outgoing edges, and loses ties to declared edges.
    let outgoing: Vec<_> = edges.iter().filter(|edge| edge.from == Some(system)).map(|edge| edge.weight).collect();
    (outgoing.iter().sum::<i64>() / outgoing.len().max(1) as i64, edges.len() + system)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{OrderPriority, Phase};

    fn system(name: &'static str) -> SystemSpec {
        SystemSpec::new(name, Phase::Simulate, || {})
    }

    fn order<const N: usize>(systems: [SystemSpec; N]) -> Result<String, String> {
        let order = sort(&systems.each_ref()).map_err(|error| error.to_string())?;
        Ok(order.iter().map(|&index| &*systems[index].name).filter(|name| name.len() == 1).collect())
    }

    #[test]
    fn priorities_pull_systems_together_or_apart() {
        let [a, b, c] = ["A", "B", "C"].map(|name| move || system(name));
        assert_eq!(order([a(), b(), c()]).unwrap(), "ABC");
        assert_eq!(order([a(), b(), c().after("A")]).unwrap(), "ACB");
        assert_eq!(order([a(), b(), c().after_with("A", OrderPriority::FURTHEST)]).unwrap(), "BAC");
        assert_eq!(order([a().before_with("C", OrderPriority::CLOSEST), b(), c()]).unwrap(), "BAC");
        assert_eq!(order([a(), b().after("A"), c().after_with("A", OrderPriority::CLOSE)]).unwrap(), "ACB");
    }

    #[test]
    fn all_five_priorities_keep_their_distance() {
        let after = |name, priority| system(name).after_with("T", priority);
        let (far, near) =
            ([OrderPriority::FURTHEST, OrderPriority::FURTHER], [OrderPriority::CLOSE, OrderPriority::CLOSEST]);
        let systems = [
            after("5", far[0]),
            after("4", far[1]),
            after("3", OrderPriority::NORMAL),
            after("2", near[0]),
            after("1", near[1]),
            system("T"),
        ];
        assert_eq!(order(systems).unwrap(), "T12345");
        assert_eq!(order([system("Z").last(), system("M"), system("A").first()]).unwrap(), "AMZ");
    }

    #[test]
    fn a_group_stands_for_its_members() {
        let member = |name| system(name).in_group("group");
        let group = SystemSpec::group("group").after("P");
        assert_eq!(order([system("Z").after("group"), member("A"), member("B"), group, system("P")]).unwrap(), "PABZ");
        assert!(order([member("A")]).unwrap_err().contains("against group, which is not registered"));
    }

    #[test]
    fn phases_come_before_priorities() {
        let send = SystemSpec::new("S", Phase::Send, || {}).after_with("R", OrderPriority::CLOSEST);
        assert_eq!(order([send, system("A"), SystemSpec::new("R", Phase::Receive, || {})]).unwrap(), "RAS");
    }

    #[test]
    fn errors_name_the_systems() {
        let error =
            order([system("D").after("C"), system("A").after("C"), system("B").after("A"), system("C").after("B")]);
        assert_eq!(error.unwrap_err(), "these systems each wait for the one before, in a circle: A, B, C");
        assert!(order([system("A").after("A")]).unwrap_err().ends_with("circle: A"));
        let error = order([system("A").before("Z")]).unwrap_err();
        assert_eq!(error, "the system A is ordered against Z, which is not registered");
        let error = order([system("A").after("S"), SystemSpec::new("S", Phase::Send, || {})]).unwrap_err();
        assert_eq!(error, "the system S must run before A, but is in a later phase");
        assert_eq!(order([system("A"), system("A")]).unwrap_err(), "two systems are named A; rename one");
    }
}
