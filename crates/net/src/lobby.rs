//! The places of the connections that are between the handshake and play.

use std::collections::{BTreeMap, HashMap};
use std::net::{IpAddr, Ipv6Addr};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::task::AbortHandle;

/// A limited number of places. Any origin may take all that are free, but cannot keep them from others.
#[derive(Clone)]
pub(crate) struct Lobby(Arc<Mutex<State>>);

/// One connection's place, which is free again when this is dropped.
pub(crate) struct Place {
    lobby: Lobby,
    origin: IpAddr,
    number: u64,
}

struct State {
    free: usize,
    last_number: u64,
    /// The tasks of each origin, oldest first. One has no handle while it is being spawned.
    taken: HashMap<IpAddr, BTreeMap<u64, Option<AbortHandle>>>,
}

impl Lobby {
    pub(crate) fn new(places: usize) -> Self {
        Self(Arc::new(Mutex::new(State { free: places, last_number: 0, taken: HashMap::new() })))
    }

    pub(crate) fn free(&self) -> usize {
        self.0.lock().free
    }

    /// Hands a place to `spawn`. If none is free, the oldest task of the origin that has most is ended for it;
    /// and if that would be no fairer, `spawn` is dropped.
    pub(crate) fn enter(&self, address: IpAddr, spawn: impl FnOnce(Place) -> AbortHandle) {
        let (origin, mut state) = (origin(address), self.0.lock());
        let mut ousted = None;
        if state.free == 0 {
            let Some((hoarder, oldest)) = state.hoarder(origin) else { return };
            ousted = state.release(hoarder, oldest);
        }
        (state.free, state.last_number) = (state.free - 1, state.last_number + 1);
        let number = state.last_number;
        state.taken.entry(origin).or_default().insert(number, None);
        // Both of these may drop a place.
        drop(state);
        ousted.iter().for_each(AbortHandle::abort);
        let task = spawn(Place { lobby: self.clone(), origin, number });
        if let Some(handle) = self.0.lock().taken.get_mut(&origin).and_then(|tasks| tasks.get_mut(&number)) {
            *handle = Some(task);
        }
    }
}

impl State {
    /// The origin with most places and its oldest, if it would not have fewer than `newcomer` after losing that.
    fn hoarder(&self, newcomer: IpAddr) -> Option<(IpAddr, u64)> {
        let own = self.taken.get(&newcomer).map_or(0, BTreeMap::len);
        let (&origin, tasks) = self.taken.iter().max_by_key(|(_, tasks)| tasks.len())?;
        Some((origin, *tasks.keys().next()?)).filter(|_| tasks.len() > own + 1)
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

impl Drop for Place {
    fn drop(&mut self) {
        let _task = self.lobby.0.lock().release(self.origin, self.number);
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
        let (lobby, mut tasks) = (Lobby::new(4), Vec::new());
        let mut enter = |address: &str| {
            let (address, before) = (address.parse().unwrap(), tasks.len());
            lobby.enter(address, |place| {
                tasks.push(tokio::spawn(async move { (place, std::future::pending::<()>().await) }));
                tasks[before].abort_handle()
            });
            tasks.len() > before
        };
        let one_network = ["2001:db8::1", "2001:db8::2", "2001:db8::3", "2001:db8::4", "2001:db8::5"];
        assert_eq!(one_network.map(&mut enter), [true, true, true, true, false]);
        assert_eq!(["192.0.2.1"; 3].map(&mut enter), [true, true, false]);
        for ousted in tasks.drain(..2) {
            assert!(ousted.await.is_err_and(|error| error.is_cancelled()));
        }
        assert_eq!(lobby.free(), 0);
        for task in tasks {
            assert!(!task.is_finished());
            task.abort();
            _ = task.await;
        }
        assert_eq!((lobby.free(), lobby.0.lock().taken.len()), (4, 0));
    }
}
