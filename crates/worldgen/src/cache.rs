//! A bounded cache that the workers of one generator share.

use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;

/// Remembers values that are pure functions of their keys, up to a total weight. Values should be cheap to clone.
///
/// It keeps two generations. New and reused entries go into the young one, and when that holds half the capacity the
/// old one is dropped. So what was used lately stays, and a hit costs one lookup under a short lock.
#[derive(Debug)]
pub struct SharedCache<K, V> {
    capacity: usize,
    generations: Mutex<Generations<K, V>>,
}

#[derive(Debug)]
struct Generations<K, V> {
    young: FxHashMap<K, (V, usize)>,
    young_weight: usize,
    old: FxHashMap<K, (V, usize)>,
}

impl<K: Hash + Eq, V: Clone> SharedCache<K, V> {
    /// Makes an empty cache. `capacity` is in the unit of the weights, such as bytes.
    pub fn new(capacity: usize) -> Self {
        let generations = Generations { young: FxHashMap::default(), young_weight: 0, old: FxHashMap::default() };
        Self { capacity, generations: Mutex::new(generations) }
    }

    /// The value for a key. If there is none, `make` gives it with its weight.
    ///
    /// No lock is held while `make` runs, so it may use the cache itself, and two threads may both make one value.
    pub fn get_or_insert_with(&self, key: K, make: impl FnOnce() -> (V, usize)) -> V {
        if let Some(value) = self.get(&key) {
            return value;
        }
        let (value, weight) = make();
        self.insert(key, value.clone(), weight);
        value
    }

    /// The value for a key, if it is still there.
    pub fn get(&self, key: &K) -> Option<V> {
        let (key, (value, weight)) = {
            let mut generations = self.lock();
            if let Some((value, _)) = generations.young.get(key) {
                return Some(value.clone());
            }
            generations.old.remove_entry(key)?
        };
        self.insert(key, value.clone(), weight);
        Some(value)
    }

    /// Remembers a value. A weight of 0 counts as 1.
    pub fn insert(&self, key: K, value: V, weight: usize) {
        let weight = weight.max(1);
        let mut generations = self.lock();
        let mut dropped = None;
        if generations.young_weight + weight > self.capacity / 2 {
            let young = std::mem::take(&mut generations.young);
            dropped = Some(std::mem::replace(&mut generations.old, young));
            generations.young_weight = 0;
        }
        generations.young_weight += weight;
        generations.young.insert(key, (value, weight));
        // Freeing a generation takes a while, and the other workers need not wait for that.
        drop(generations);
        drop(dropped);
    }

    fn lock(&self) -> MutexGuard<'_, Generations<K, V>> {
        self.generations.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_in_use_stays_and_the_rest_is_dropped() {
        let cache = SharedCache::new(100);
        for key in 0..1000 {
            assert_eq!(cache.get_or_insert_with(key, || (key, 10)), key);
            assert_eq!(cache.get_or_insert_with(0, || (-1, 10)), 0);
            let generations = cache.lock();
            assert!(generations.young.len() + generations.old.len() <= 10);
        }
        assert_eq!(cache.get_or_insert_with(1, || (-1, 10)), -1);
    }
}
