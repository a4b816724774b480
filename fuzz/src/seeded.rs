//! Every target on its seeds and on seeded mutations of them. It is one test, since the targets count allocations.

use std::panic::{self, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};

use fastrand::Rng;

/// A server goes on after a panic in one of its systems, so only a hook learns of that.
static HAS_PANICKED: AtomicBool = AtomicBool::new(false);

#[test]
fn the_properties_hold_for_seeds_and_their_mutations() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        HAS_PANICKED.store(true, Ordering::Relaxed);
        print(info);
    }));
    let count: usize = std::env::var("HYLITH_MUTATIONS").map_or(300, |count| count.parse().unwrap());
    for target in crate::TARGETS {
        let (name, seeds, mut rng) = (target.name, target.seeds(), Rng::with_seed(258));
        let sound = seeds.iter().filter(|seed| target.accepts(seed)).count();
        assert!(2 * sound > seeds.len(), "{name} takes only {sound} of its {} seeds", seeds.len());
        // Each input of `chains` boots a server.
        let count = if name == crate::CHAINS.name { count / 10 } else { count };
        let mut refused = 0;
        for number in 0..count {
            let mut input = rng.choice(&seeds).unwrap().clone();
            (0..rng.usize(1..4)).for_each(|_| mutate(&mut input, &mut rng));
            let accepted = catch_unwind(|| target.accepts(&input));
            refused += usize::from(!accepted.unwrap_or_else(|_| panic!("{name} fails on mutation {number}")));
        }
        assert!(!HAS_PANICKED.load(Ordering::Relaxed), "{name} has had a panic that the server contained");
        assert!(refused > 0, "{name} takes every mutation");
    }
}

fn mutate(input: &mut Vec<u8>, rng: &mut Rng) {
    if input.is_empty() {
        return;
    }
    let (at, from) = (rng.usize(..input.len()), rng.usize(..input.len()));
    let run = |start: usize, rng: &mut Rng| start..input.len().min(start + rng.usize(1..16));
    let (here, there) = (run(at, rng), run(from, rng));
    match rng.u8(..8) {
        0 => input.truncate(at),
        1 => drop(input.drain(here)),
        2 => drop(input.splice(at..at, input[there].to_vec())),
        3 => input[here].fill(0xff),
        4 => input[at] = rng.u8(..),
        5 => input[at] = input[from],
        _ => input[at] ^= 1 << rng.u8(..8),
    }
}
