//! The thread that owns the network, and batches views across photos.

use std::{
    collections::VecDeque,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc,
    },
    thread::JoinHandle,
};

use anyhow::{Result, anyhow};
use parking_lot::{Condvar, Mutex};

use crate::model::VisionTower;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Priority {
    /// Someone is waiting for the answer.
    Urgent,
    Backlog,
}

struct Job {
    pixels: Vec<u8>,
    reply: mpsc::SyncSender<Result<Vec<f32>, String>>,
}

#[derive(Default)]
struct Queue {
    /// Urgent views, then the tiles of photos that were begun, then the rest.
    lanes: [VecDeque<Job>; 3],
    closed: bool,
}

#[derive(Default)]
struct Shared {
    queue: Mutex<Queue>,
    filled: Condvar,
    views_run: AtomicU64,
}

/// Callers block until their views are done, so the queue never holds more than one photo each.
pub struct Batcher {
    shared: Arc<Shared>,
    thread: Option<JoinHandle<()>>,
}

impl Batcher {
    pub fn start(tower: VisionTower) -> Self {
        let shared = Arc::<Shared>::default();
        let for_thread = shared.clone();
        Self { shared, thread: Some(std::thread::spawn(move || run(&tower, &for_thread))) }
    }

    /// `started` lets a photo's tiles pass other photos' frames, so that results come steadily.
    pub fn embed(&self, views: Vec<Vec<u8>>, priority: Priority, started: bool) -> Result<Vec<Vec<f32>>> {
        let mut replies = Vec::new();
        let mut queue = self.shared.queue.lock();
        let lane = &mut queue.lanes[if priority == Priority::Urgent {
            0
        } else if started {
            1
        } else {
            2
        }];
        for pixels in views {
            let (reply, answer) = mpsc::sync_channel(1);
            lane.push_back(Job { pixels, reply });
            replies.push(answer);
        }
        drop(queue);
        self.shared.filled.notify_one();
        replies
            .into_iter()
            .map(|answer| answer.recv()?.map_err(|cause| anyhow!("the model failed: {cause}")))
            .collect()
    }

    pub fn views_run(&self) -> u64 {
        self.shared.views_run.load(Ordering::Relaxed)
    }
}

impl Drop for Batcher {
    fn drop(&mut self) {
        self.shared.queue.lock().closed = true;
        self.shared.filled.notify_one();
        // A GPU context must be released before the process exits.
        self.thread.take().map(JoinHandle::join);
    }
}

impl Shared {
    fn next_batch(&self, limit: usize) -> Option<Vec<Job>> {
        let mut queue = self.queue.lock();
        self.filled
            .wait_while(&mut queue, |queue| queue.lanes.iter().all(VecDeque::is_empty) && !queue.closed);
        let next = || queue.lanes.iter_mut().find_map(VecDeque::pop_front);
        Some(std::iter::from_fn(next).take(limit).collect::<Vec<_>>()).filter(|batch| !batch.is_empty())
    }
}

fn run(tower: &VisionTower, shared: &Shared) {
    let mut limit = tower.batch_views();
    while let Some(mut jobs) = shared.next_batch(limit) {
        while !jobs.is_empty() {
            let views: Vec<&[u8]> = jobs.iter().take(limit).map(|job| job.pixels.as_slice()).collect();
            let count = views.len();
            let embedded = catch_unwind(AssertUnwindSafe(|| tower.embed(&views)))
                .unwrap_or_else(|_| Err(anyhow!("it panicked")));
            let answers = match embedded {
                Ok(embeddings) => embeddings.into_iter().map(Ok).collect(),
                // On a GPU the likely cause is memory.
                Err(error) if count > 1 => {
                    limit = count / 2;
                    tracing::warn!("a batch of {count} views failed, so batches now hold {limit}: {error:#}");
                    continue;
                }
                Err(error) => vec![Err(format!("{error:#}"))],
            };
            shared.views_run.fetch_add(count as u64, Ordering::Relaxed);
            for (job, answer) in jobs.drain(..count).zip(answers) {
                // The caller is gone only if another of its views has failed.
                job.reply.send(answer).ok();
            }
        }
    }
}
