//! Turns the records of a root into a flat list of operations, as the game's client does.

use hylith_protocol::packets::Interaction;
use rustc_hash::FxHashMap;

/// A root that compiles to more operations than this is taken to have none.
const MAX_OPERATIONS: usize = 4096;
/// The same for links within links.
const MAX_DEPTH: usize = 128;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Operation {
    /// The index of an interaction, and the place of each of its labels.
    Run(i32, Vec<i32>),
    Jump(i32),
}

/// What follows an interaction's own operation.
#[derive(Clone, Copy)]
enum Part {
    Label,
    /// A label at the same place as the first.
    LabelAsFirst,
    Link(i32),
    /// A jump to the nearest `End`, or else to the end of all parts.
    Jump,
    End,
}

pub(super) fn compile(records: &FxHashMap<i32, Interaction>, root: &[i32]) -> Vec<Operation> {
    let mut operations = Vec::new();
    let is_within_limits = root.iter().all(|&index| expand(records, index, 0, &mut operations).is_some());
    if is_within_limits { operations } else { Vec::new() }
}

fn expand(records: &FxHashMap<i32, Interaction>, index: i32, depth: usize, out: &mut Vec<Operation>) -> Option<()> {
    let Some(record) = records.get(&index) else { return Some(()) };
    if depth > MAX_DEPTH || out.len() > MAX_OPERATIONS {
        return None;
    }
    if let Interaction::SerialInteraction(serial) = record {
        return serial.serial_interactions.iter().try_for_each(|&link| expand(records, link, depth + 1, out));
    }
    let (own, mut labels, mut jumps) = (out.len(), Vec::new(), Vec::new());
    out.push(Operation::Jump(0));
    for part in parts(record).into_iter().chain([Part::End]) {
        let here = out.len() as i32;
        match part {
            Part::Label => labels.push(here),
            Part::LabelAsFirst => labels.push(labels[0]),
            Part::Link(link) => expand(records, link, depth + 1, out)?,
            Part::Jump => {
                jumps.push(out.len());
                out.push(Operation::Jump(0));
            }
            Part::End => {
                for jump in jumps.drain(..) {
                    out[jump] = Operation::Jump(here);
                }
            }
        }
    }
    out[own] = Operation::Run(index, labels);
    Some(())
}

fn parts(record: &Interaction) -> Vec<Part> {
    use Part::*;
    let is_given = |link: i32| link != super::NO_INDEX;
    let or = |link: i32, default: i32| if is_given(link) { link } else { default };
    let branches = |links: Vec<i32>| links.into_iter().flat_map(|link| [Label, Link(link), Jump]).collect::<Vec<_>>();
    let plain = |next, failed| match (is_given(next), is_given(failed)) {
        (false, false) => Vec::new(),
        (true, false) => vec![Link(next), Label],
        (_, true) => vec![Link(next), Jump, Label, Link(failed)],
    };
    let by_threshold = |mut links: Vec<(f32, i32)>, failed| {
        links.sort_by(|a, b| a.0.total_cmp(&b.0));
        [vec![Jump], branches(links.into_iter().map(|(_, link)| link).collect()), vec![Label, Link(failed)]].concat()
    };
    let by_name = |mut links: Vec<(&String, i32)>| {
        links.sort_by(|a, b| a.0.encode_utf16().cmp(b.0.encode_utf16()));
        links.into_iter().map(|(_, link)| link).collect::<Vec<_>>()
    };
    match record {
        Interaction::FirstClickInteraction(it) => plain(it.click, it.held),
        Interaction::ChainingInteraction(it) => {
            let flags = by_name(it.flags.iter().flatten().map(|(name, link)| (name, *link)).collect());
            branches([it.chaining_next.clone(), flags].concat())
        }
        Interaction::ChargingInteraction(it) => by_threshold(it.charged_next.clone().unwrap_or_default(), it.failed),
        Interaction::WieldingInteraction(it) => by_threshold(it.charged_next.clone().unwrap_or_default(), it.failed),
        Interaction::MemoriesConditionInteraction(it) => {
            by_threshold(it.memories_next.iter().map(|&(level, link)| (level as f32, link)).collect(), it.failed)
        }
        Interaction::DamageEntityInteraction(it) => {
            let angled = it.angled_damage.iter().flatten().map(|angle| angle.next);
            let targeted = by_name(it.targeted_damage.iter().map(|(name, part)| (name, part.next)).collect());
            let special = angled.chain(targeted).map(|link| or(link, it.next));
            branches([it.failed, it.next, it.blocked].into_iter().chain(special).collect())
        }
        Interaction::ApplyForceInteraction(it) => {
            branches(vec![it.next, or(it.ground_next, it.next), or(it.collision_next, it.next)])
        }
        Interaction::MovementConditionInteraction(it) => branches(vec![
            it.failed,
            it.forward,
            it.back,
            it.left,
            it.right,
            it.forward_left,
            it.forward_right,
            it.back_left,
            it.back_right,
        ]),
        Interaction::PlaceModeSelectInteraction(it) => {
            let modes = [
                it.replace_interactions,
                it.retype_interactions,
                it.extrude_interactions,
                it.surface_draw_interactions,
                it.fast_place_interactions,
            ];
            let modes = modes.map(|link| if is_given(link) { branches(vec![link]) } else { vec![LabelAsFirst] });
            [branches(vec![it.default_interactions]), modes.concat(), vec![End, Link(it.next)]].concat()
        }
        _ => record.next_and_failed().map(|(next, failed)| plain(next, failed)).unwrap_or_default(),
    }
}
