//! Logging to standard error.

use std::io::{self, Write};

use tracing_subscriber::fmt::format::Writer;

use crate::progress;

pub fn start() {
    let log = tracing_subscriber::fmt().with_target(false).with_writer(|| AboveBars);
    // The journal adds its own time.
    if std::env::var_os("JOURNAL_STREAM").is_some() {
        log.without_time().init()
    } else {
        log.with_timer(local_time as fn(&mut Writer<'_>) -> _).init()
    }
}

fn local_time(line: &mut Writer<'_>) -> std::fmt::Result {
    write!(line, "{}", jiff::Zoned::now().strftime("%F %T"))
}

struct AboveBars;

impl Write for AboveBars {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        // A closed log must not stop the dating.
        progress::above_bars(|| io::stderr().write_all(line)).ok();
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
