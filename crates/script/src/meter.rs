//! Measures the time that a script takes, and tells when it has had too much.
//!
//! The wall clock is cheap to read, but it also runs while the operating system has given the core to another
//! program, and a pack must not be stopped for that. The thread's CPU clock is fair, but costs a system call. So only
//! the first [`WALL_TIME`] of a budget is measured by the wall clock, and the rest by the CPU clock.
//!
//! When one pack's call causes an event that another pack handles, the first pack's meter pauses meanwhile.

use std::cell::Cell;
use std::time::{Duration, Instant};

/// How much of a budget, beyond its allowance, is measured by the wall clock.
const WALL_TIME: Duration = Duration::from_millis(5);
/// Luau interrupts at each call and each turn of a loop. The clock is read at one in so many interrupts.
const INTERRUPTS_PER_READING: u8 = 16;

thread_local! {
    /// The meter of the innermost script that is running on this thread.
    static RUNNING: Cell<Option<Meter>> = const { Cell::new(None) };
    static INTERRUPTS_LEFT: Cell<u8> = const { Cell::new(0) };
}

/// A pack's time in the current tick.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Budget {
    pub(crate) spent: Duration,
    /// What the calls from the server have added to the limit.
    pub(crate) allowance: Duration,
    pub(crate) limit: Duration,
}

#[derive(Clone, Copy)]
struct Meter {
    budget: Budget,
    since: Reading,
}

#[derive(Clone, Copy)]
enum Reading {
    Wall(Instant),
    Cpu(Duration),
}

/// Puts the outer meter back, also when the call panics.
struct Paused(Option<Budget>);

impl Budget {
    pub(crate) fn new(limit: Duration) -> Self {
        Self { limit, ..Self::default() }
    }

    pub(crate) fn is_overdrawn(&self) -> bool {
        self.spent > self.allowance + self.limit
    }
}

/// Runs `call` on a budget, and gives the time that it took.
pub(crate) fn measure(budget: Budget, call: &mut dyn FnMut()) -> Duration {
    let _outer = Paused(RUNNING.replace(Some(Meter::start(budget))).map(Meter::stop));
    INTERRUPTS_LEFT.set(INTERRUPTS_PER_READING);
    call();
    RUNNING.take().map_or(Duration::ZERO, |meter| meter.stop().spent - budget.spent)
}

/// Whether the running script must end. Once it must, this says so at every interrupt, so that `pcall` is no way out.
pub(crate) fn is_out_of_time() -> bool {
    if let Some(left) = INTERRUPTS_LEFT.get().checked_sub(1) {
        INTERRUPTS_LEFT.set(left);
        return false;
    }
    let Some(budget) = RUNNING.get().map(Meter::stop) else { return false };
    RUNNING.set(Some(Meter::start(budget)));
    if !budget.is_overdrawn() {
        INTERRUPTS_LEFT.set(INTERRUPTS_PER_READING);
    }
    budget.is_overdrawn()
}

/// Has the next interrupt read the clock, after a call into the server that may have taken long.
pub(crate) fn read_soon() {
    INTERRUPTS_LEFT.set(INTERRUPTS_LEFT.get() / 2);
}

impl Meter {
    fn start(budget: Budget) -> Self {
        let is_early = budget.spent < budget.allowance + WALL_TIME;
        Self { budget, since: if is_early { Reading::Wall(Instant::now()) } else { Reading::Cpu(cpu_time()) } }
    }

    fn stop(self) -> Budget {
        let Budget { spent, allowance, .. } = self.budget;
        let spent = match self.since {
            Reading::Wall(since) => (spent + since.elapsed()).min(allowance + WALL_TIME),
            Reading::Cpu(since) => spent + cpu_time().saturating_sub(since),
        };
        Budget { spent, ..self.budget }
    }
}

impl Drop for Paused {
    fn drop(&mut self) {
        RUNNING.set(self.0.map(Meter::start));
        INTERRUPTS_LEFT.set(0);
    }
}

fn cpu_time() -> Duration {
    cpu_time::ThreadTime::now().as_duration()
}
