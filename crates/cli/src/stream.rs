//! Cuts a stream of lines into chunks of bounded size, without ever waiting for a line that has not come.

use std::sync::{Arc, Condvar, Mutex};

use lichen_core::Result;
use lichen_formats::Lines;

/// The most lines in a chunk, which are enough to keep the threads busy.
const MOST_LINES: usize = 4096;
const MOST_BYTES: usize = 256 << 10;

#[derive(Default)]
struct Waiting {
    lines: Vec<String>,
    bytes: usize,
    end: Option<Result<()>>,
}

/// An iterator that reads lines ahead on a thread of its own. Each item is whatever has arrived, so a line that is
/// typed is answered at once.
pub struct Chunks(Arc<(Mutex<Waiting>, Condvar)>);

const POISONED: &str = "neither thread panics";

impl Chunks {
    pub fn new(lines: Lines) -> Self {
        Self::scaled(lines, 1)
    }

    /// Chunks of up to `times` the usual size.
    pub fn scaled(mut lines: Lines, times: usize) -> Self {
        let shared = Arc::new((Mutex::new(Waiting::default()), Condvar::new()));
        let chunks = Self(shared.clone());
        std::thread::spawn(move || {
            let (waiting, changed) = &*shared;
            let is_full = |waiting: &mut Waiting| {
                waiting.lines.len() >= times * MOST_LINES || waiting.bytes >= times * MOST_BYTES
            };
            let end = lines.try_for_each(|line| {
                let line = line?;
                let mut waiting = changed.wait_while(waiting.lock().expect(POISONED), is_full).expect(POISONED);
                waiting.bytes += line.len();
                waiting.lines.push(line);
                // A notice costs a system call, and the other thread waits only for a first line.
                if waiting.lines.len() == 1 {
                    changed.notify_one();
                }
                Ok(())
            });
            waiting.lock().expect(POISONED).end = Some(end);
            changed.notify_one();
        });
        chunks
    }
}

impl Iterator for Chunks {
    type Item = Result<Vec<String>>;

    fn next(&mut self) -> Option<Self::Item> {
        let (waiting, changed) = &*self.0;
        let is_idle = |waiting: &mut Waiting| waiting.lines.is_empty() && waiting.end.is_none();
        let mut waiting = changed.wait_while(waiting.lock().expect(POISONED), is_idle).expect(POISONED);
        if waiting.lines.is_empty() {
            return waiting.end.replace(Ok(()))?.err().map(Err);
        }
        changed.notify_one();
        waiting.bytes = 0;
        Some(Ok(std::mem::take(&mut waiting.lines)))
    }
}
