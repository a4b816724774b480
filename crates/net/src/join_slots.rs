//! Limits how many connections may be between the handshake and play.
//!
//! One address may use all the free slots, as many players behind one router do. But once none is free, a newcomer
//! takes a slot from the address that has most, so that nobody can lock others out by leaving connections half open.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::AbortHandle;

/// A fixed number of slots, shared fairly between origins.
#[derive(Clone)]
pub(crate) struct JoinSlots(Arc<Mutex<State>>);

/// One connection's slot, which is free again when this is dropped.
pub(crate) struct JoinSlot {
    join_slots: JoinSlots,
    origin: IpAddr,
    number: u64,
}

struct State {
    free: usize,
    last_number: u64,
    /// The tasks of each origin, oldest first. One has no handle while it is being spawned.
    taken: HashMap<IpAddr, BTreeMap<u64, Option<AbortHandle>>>,
}

impl JoinSlots {
    pub(crate) fn new(slots: usize) -> Self {
        Self(Arc::new(Mutex::new(State { free: slots, last_number: 0, taken: HashMap::new() })))
    }

    pub(crate) fn free(&self) -> usize {
        self.0.lock().free
    }

    /// Hands a slot to `spawn`. If none is free, the oldest task of the origin with most slots is aborted for it. If
    /// that would be no fairer, `spawn` is dropped without being called.
    pub(crate) fn enter(&self, address: IpAddr, spawn: impl FnOnce(JoinSlot) -> AbortHandle) {
        let (origin, mut state) = (origin(address), self.0.lock());
        let mut evicted = None;
        if state.free == 0 {
            let Some((largest_holder, oldest)) = state.largest_holder(origin) else { return };
            evicted = state.release(largest_holder, oldest);
        }
        (state.free, state.last_number) = (state.free - 1, state.last_number + 1);
        let number = state.last_number;
        state.taken.entry(origin).or_default().insert(number, None);
        // Aborting and spawning may each drop a slot, which takes this lock.
        drop(state);
        if let Some(task) = evicted {
            task.abort();
        }
        let task = spawn(JoinSlot { join_slots: self.clone(), origin, number });
        if let Some(handle) = self.0.lock().taken.get_mut(&origin).and_then(|tasks| tasks.get_mut(&number)) {
            *handle = Some(task);
        }
    }
}

impl State {
    /// The origin with most slots and its oldest slot, if it would not have fewer than `newcomer` after losing that.
    fn largest_holder(&self, newcomer: IpAddr) -> Option<(IpAddr, u64)> {
        let own = self.taken.get(&newcomer).map_or(0, BTreeMap::len);
        let (&origin, tasks) = self.taken.iter().max_by_key(|(_, tasks)| tasks.len())?;
        if tasks.len() > own + 1 { Some((origin, *tasks.keys().next()?)) } else { None }
    }

    fn release(&mut self, origin: IpAddr, number: u64) -> Option<AbortHandle> {
        let tasks = self.taken.get_mut(&origin)?;
        let task = tasks.remove(&number)?;
        if tasks.is_empty() {
            self.taken.remove(&origin);
        }
        self.free += 1;
        task
    }
}

impl Drop for JoinSlot {
    fn drop(&mut self) {
        let _task = self.join_slots.0.lock().release(self.origin, self.number);
    }
}

/// An IPv4 address, or the 64-bit network of an IPv6 address, since one machine may have all of that.
pub(crate) fn origin(address: IpAddr) -> IpAddr {
    match address.to_canonical() {
        IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
        address => address,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_full_lobby_is_shared_out_evenly() {
        let (join_slots, mut tasks) = (JoinSlots::new(4), Vec::new());
        let mut enter = |address: &str| {
            let (address, before) = (address.parse().unwrap(), tasks.len());
            join_slots.enter(address, |slot| {
                tasks.push(tokio::spawn(async move { (slot, std::future::pending::<()>().await) }));
                tasks[before].abort_handle()
            });
            tasks.len() > before
        };
        let one_network = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8::4", "2001:db8::5"];
        assert_eq!(one_network.map(&mut enter), [true, true, true, true, false]);
        assert_eq!(["192.0.2.1"; 3].map(&mut enter), [true, true, false]);
        for evicted in tasks.drain(..2) {
            assert!(evicted.await.is_err_and(|error| error.is_cancelled()));
        }
        assert_eq!(join_slots.free(), 0);
        for task in tasks {
            assert!(!task.is_finished());
            task.abort();
            _ = task.await;
        }
        assert_eq!((join_slots.free(), join_slots.0.lock().taken.len()), (4, 0));
    }
}
