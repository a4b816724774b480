//! Slows down the guessing of the server's password.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use crate::join_slots::origin;

/// The wait after an origin's first wrong password. Each further one doubles it.
const FIRST_DELAY: Duration = Duration::from_millis(250);
/// The longest wait. It is below the default `PasswordTimeout`, so that the right password still gets in.
const MAX_DELAY: Duration = Duration::from_secs(30);
/// How long after its last wait an origin's wrong passwords are forgotten.
const FORGET_AFTER: Duration = Duration::from_secs(15 * 60);
/// How many origins are remembered. The one whose wait ended first makes room for another.
const MAX_ORIGINS: usize = 16_384;

/// Makes an origin wait after each wrong password, over all of its connections.
///
/// The wait comes before the next attempt is checked, and not before a refusal is sent. Otherwise a guesser would take
/// a late answer for a refusal, and go on with a new connection.
#[derive(Default)]
pub(crate) struct PasswordThrottle(Mutex<HashMap<IpAddr, Penalty>>);

#[derive(Clone, Copy)]
struct Penalty {
    delay: Duration,
    next_attempt: Instant,
}

impl PasswordThrottle {
    /// Waits until `address` may try, and runs `check`. `is_right` tells from its result whether the password was right.
    pub(crate) async fn attempt<T>(&self, address: IpAddr, check: impl FnOnce() -> T, is_right: fn(&T) -> bool) -> T {
        let origin = origin(address);
        loop {
            let next_attempt = {
                // The check runs under the lock, so that connections which wait together get one attempt between them.
                let (mut penalties, now) = (self.0.lock(), Instant::now());
                match penalties.get(&origin) {
                    Some(penalty) if now < penalty.next_attempt => penalty.next_attempt,
                    _ => {
                        let outcome = check();
                        if !is_right(&outcome) {
                            add_penalty(&mut penalties, origin, now);
                        }
                        return outcome;
                    }
                }
            };
            sleep_until(next_attempt).await;
        }
    }
}

fn add_penalty(penalties: &mut HashMap<IpAddr, Penalty>, origin: IpAddr, now: Instant) {
    let delay = match penalties.remove(&origin) {
        Some(earlier) if now < earlier.next_attempt + FORGET_AFTER => (earlier.delay * 2).min(MAX_DELAY),
        _ => FIRST_DELAY,
    };
    if penalties.len() >= MAX_ORIGINS
        && let Some((&oldest, _)) = penalties.iter().min_by_key(|(_, penalty)| penalty.next_attempt)
    {
        penalties.remove(&oldest);
    }
    penalties.insert(origin, Penalty { delay, next_attempt: now + delay });
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How many milliseconds an attempt has to wait.
    async fn wait(throttle: &PasswordThrottle, address: &str, is_right: bool) -> u128 {
        let started = Instant::now();
        throttle.attempt(address.parse().unwrap(), || is_right, |is_right| *is_right).await;
        started.elapsed().as_millis()
    }

    #[tokio::test(start_paused = true)]
    async fn each_wrong_password_doubles_the_wait_of_its_origin_only() {
        let (throttle, mut waits) = (PasswordThrottle::default(), Vec::new());
        for host in 0..10 {
            waits.push(wait(&throttle, &format!("2001:db8::{host}"), false).await);
        }
        assert_eq!(waits, [0, 250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
        assert_eq!(wait(&throttle, "192.0.2.1", true).await, 0);
        assert_eq!(wait(&throttle, "2001:db8::1", true).await, 30_000, "the right password must not show by its speed");
        assert_eq!(wait(&throttle, "2001:db8::1", true).await, 0);
        tokio::time::advance(FORGET_AFTER).await;
        assert_eq!([wait(&throttle, "2001:db8::1", false).await, wait(&throttle, "2001:db8::1", true).await], [0, 250]);
    }

    #[tokio::test(start_paused = true)]
    async fn connections_that_guess_at_once_take_turns() {
        let throttle = PasswordThrottle::default();
        let guess = || wait(&throttle, "192.0.2.1", false);
        let mut waits = <[_; 4]>::from(tokio::join!(guess(), guess(), guess(), guess()));
        waits.sort_unstable();
        assert_eq!(waits, [0, 250, 750, 1750]);
    }
}
