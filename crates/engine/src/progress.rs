//! What a quiet console would have shown, for a caller that has no terminal.

use std::cell::RefCell;
use std::fmt::Display;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indicatif::{ProgressBar, ProgressDrawTarget, WeakProgressBar};
use serde::Serialize;

thread_local! {
    /// A console is copied everywhere and holds nothing, so a watcher goes with the job's thread.
    static WATCHER: RefCell<Option<Progress>> = const { RefCell::new(None) };
}

/// A copy watches the same job.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Seen>>);

#[derive(Default)]
struct Seen {
    notices: Vec<String>,
    bar: Option<WeakProgressBar>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Step {
    pub name: String,
    pub done: u64,
    pub total: u64,
}

impl Progress {
    /// Runs a job whose console is quiet, and records what it reports on this thread.
    pub fn watch<T>(&self, job: impl FnOnce() -> T) -> T {
        let outer = WATCHER.replace(Some(self.clone()));
        let result = job();
        WATCHER.set(outer);
        result
    }

    /// Oldest first.
    pub fn notices(&self) -> Vec<String> {
        self.seen().notices.clone()
    }

    /// `None` between the steps that can be counted.
    pub fn step(&self) -> Option<Step> {
        let bar = self.seen().bar.as_ref()?.upgrade().filter(|bar| !bar.is_finished())?;
        Some(Step { name: bar.message(), done: bar.position(), total: bar.length()? })
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub(crate) fn note(notice: &dyn Display) {
    WATCHER.with_borrow(|watcher| watcher.iter().for_each(|one| one.seen().notices.push(notice.to_string())));
}

pub(crate) fn hidden_bar(steps: usize) -> ProgressBar {
    let bar = ProgressBar::with_draw_target(Some(steps as u64), ProgressDrawTarget::hidden());
    WATCHER.with_borrow(|watcher| watcher.iter().for_each(|one| one.seen().bar = Some(bar.downgrade())));
    bar
}

#[test]
fn a_watcher_sees_its_own_job_alone() {
    let progress = Progress::default();
    let console = crate::Console { quiet: true };
    progress.watch(|| {
        console.notice("Read 3 pairs");
        let bar = console.bar("Tuning", 5);
        bar.inc(2);
        assert_eq!(progress.step(), Some(Step { name: "Tuning".into(), done: 2, total: 5 }));
    });
    console.notice("Something else");
    assert_eq!((progress.notices(), progress.step()), (vec!["Read 3 pairs".to_owned()], None));
}
