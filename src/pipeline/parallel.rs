//! Runs blocking work on a list, and reports in the list's order.

use std::{
    collections::BTreeMap,
    sync::{
        atomic::{AtomicUsize, Ordering},
        mpsc,
    },
};

/// Uses threads of its own: the work waits for the network, which needs the rayon pool.
/// Stops early when `report` fails.
pub fn for_each_in_order<'a, T: Sync, R: Send, E>(
    items: &'a [T],
    threads: usize,
    work: impl Fn(&T) -> R + Sync,
    mut report: impl FnMut(&'a T, R) -> Result<(), E>,
) -> Result<(), E> {
    let next = AtomicUsize::new(0);
    std::thread::scope(|scope| {
        let (finished, results) = mpsc::sync_channel(1024);
        for _ in 0..threads.min(items.len()) {
            let (finished, next, work) = (finished.clone(), &next, &work);
            scope.spawn(move || {
                loop {
                    let index = next.fetch_add(1, Ordering::Relaxed);
                    if items.get(index).is_none_or(|item| finished.send((index, work(item))).is_err()) {
                        break;
                    }
                }
            });
        }
        drop(finished);
        let (mut early, mut due) = (BTreeMap::new(), 0);
        for (index, result) in results {
            early.insert(index, result);
            while let Some(result) = early.remove(&due) {
                report(&items[due], result)?;
                due += 1;
            }
        }
        Ok(())
    })
}
