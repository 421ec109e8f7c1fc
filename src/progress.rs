//! Progress on standard error: a bar on a terminal, a log line now and then elsewhere.

use std::{
    io::{self, Read},
    sync::LazyLock,
    time::{Duration, Instant},
};

use indicatif::{HumanDuration, MultiProgress, ProgressBar, ProgressFinish, ProgressStyle};
use parking_lot::Mutex;

const LOG_INTERVAL: Duration = Duration::from_secs(10);

static BARS: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

/// Prints without tearing a bar that is on the screen.
pub fn above_bars<T>(print: impl FnOnce() -> T) -> T {
    BARS.suspend(print)
}

pub struct Progress {
    bar: ProgressBar,
    last_logged: Mutex<Instant>,
}

impl Progress {
    pub fn items(activity: &'static str, total: usize) -> Self {
        Self::new(activity, total as u64, "{msg} {wide_bar} {pos}/{len}, {eta} left")
    }

    pub fn bytes(activity: &'static str, total: u64) -> Self {
        Self::new(activity, total, "{msg} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left")
    }

    fn new(activity: &'static str, total: u64, template: &str) -> Self {
        let style = ProgressStyle::with_template(template).expect("the template is valid");
        let bar = ProgressBar::new(total)
            .with_style(style)
            .with_message(activity)
            .with_finish(ProgressFinish::AndClear);
        Self { bar: BARS.add(bar), last_logged: Mutex::new(Instant::now()) }
    }

    pub fn set(&self, done: u64) {
        self.bar.set_position(done);
    }

    pub fn advance(&self, steps: u64) {
        self.bar.inc(steps);
        let mut last_logged = self.last_logged.lock();
        if self.bar.is_hidden() && last_logged.elapsed() >= LOG_INTERVAL {
            *last_logged = Instant::now();
            let percent = 100 * self.bar.position() / self.bar.length().unwrap_or(1).max(1);
            tracing::info!("{}: {percent}%, {} left", self.bar.message(), HumanDuration(self.bar.eta()));
        }
    }

    pub fn reading(&self, source: impl Read) -> impl Read {
        Counting { source, progress: self }
    }
}

struct Counting<'a, R> {
    source: R,
    progress: &'a Progress,
}

impl<R: Read> Read for Counting<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.source.read(buffer).inspect(|count| self.progress.advance(*count as u64))
    }
}
