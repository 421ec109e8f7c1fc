//! Keeps large decodes from running at the same time.

use parking_lot::{Condvar, Mutex};

pub struct MemoryBudget {
    total: u64,
    free: Mutex<u64>,
    released: Condvar,
}

pub struct Reservation<'a> {
    budget: &'a MemoryBudget,
    bytes: u64,
}

impl MemoryBudget {
    pub fn new(total: u64) -> Self {
        Self { total, free: Mutex::new(total), released: Condvar::new() }
    }

    /// Waits for room. A job larger than the whole budget runs alone.
    pub(super) fn reserve(&self, bytes: u64) -> Reservation<'_> {
        let bytes = bytes.min(self.total);
        let mut free = self.free.lock();
        self.released.wait_while(&mut free, |free| *free < bytes);
        *free -= bytes;
        Reservation { budget: self, bytes }
    }
}

impl Drop for Reservation<'_> {
    fn drop(&mut self) {
        *self.budget.free.lock() += self.bytes;
        self.budget.released.notify_all();
    }
}
