//! Lets one thread at a time work on a key.

use std::{collections::HashSet, hash::Hash};

use parking_lot::{Condvar, Mutex};

#[derive(Default)]
pub struct Claims<K> {
    held: Mutex<HashSet<K>>,
    released: Condvar,
}

pub struct Claim<'a, K: Eq + Hash> {
    claims: &'a Claims<K>,
    key: K,
}

impl<K: Clone + Eq + Hash> Claims<K> {
    /// Waits while another thread holds the key.
    pub fn claim(&self, key: K) -> Claim<'_, K> {
        self.released.wait_while(&mut self.held.lock(), |held| !held.insert(key.clone()));
        Claim { claims: self, key }
    }
}

impl<K: Eq + Hash> Drop for Claim<'_, K> {
    fn drop(&mut self) {
        self.claims.held.lock().remove(&self.key);
        self.claims.released.notify_all();
    }
}
