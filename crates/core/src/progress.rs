//! Notices and progress as events, which the command line, Python and the server each show in their own way.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// Something that a long job has to tell its user.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// A line about what was done, such as "Read 12 pairs from de.po". It may quote the user's text.
    Notice(&'a str),
    /// A line that the user must see even after asking for quiet.
    Warning(&'a str),
    /// A task has begun or advanced.
    Progress(&'a str, Progress),
    /// The task that was under way has ended.
    Finished,
}

/// How far a task has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Progress {
    /// The amount of work that is done.
    pub done: u64,
    /// The amount of work in all, as far as it is known yet.
    pub total: u64,
    /// What the two amounts count.
    pub unit: Unit,
}

/// What a task's progress is counted in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    /// Sentences, rounds or other things that a user would count.
    Items,
    /// The bytes of a download.
    Bytes,
    /// Steps that mean nothing to a user, of which only the share is worth showing.
    Share,
}

type Listener = dyn Fn(Event) + Send + Sync;

/// Passes a job's events to whoever started the job. A clone has the same listener.
#[derive(Clone)]
pub struct Reporter(Option<Arc<Listener>>);

/// A piece of work whose progress can be counted from any thread. Dropping it reports [`Event::Finished`].
pub struct Task<'a> {
    /// What is being done, such as "Tuning".
    pub name: String,
    reporter: &'a Reporter,
    unit: Unit,
    done: AtomicU64,
    total: AtomicU64,
}

impl Reporter {
    /// A reporter that calls `listener` with each event, on whichever thread the event happens.
    pub fn new(listener: impl Fn(Event) + Send + Sync + 'static) -> Self {
        Self(Some(Arc::new(listener)))
    }

    /// A reporter that nobody listens to.
    pub fn silent() -> &'static Self {
        &Self(None)
    }

    /// Reports an [`Event::Notice`].
    pub fn notice(&self, message: impl Display) {
        self.send(Event::Notice(&message.to_string()));
    }

    /// Reports an [`Event::Warning`].
    pub fn warn(&self, message: impl Display) {
        self.send(Event::Warning(&message.to_string()));
    }

    /// Begins a task of `total` items.
    pub fn task(&self, name: impl Display, total: usize) -> Task<'_> {
        self.task_in(Unit::Items, name, total as u64)
    }

    /// Begins a task that is counted in another unit than items.
    pub fn task_in(&self, unit: Unit, name: impl Display, total: u64) -> Task<'_> {
        let task = Task { name: name.to_string(), reporter: self, unit, done: 0.into(), total: total.into() };
        task.advance(0);
        task
    }

    fn send(&self, event: Event) {
        self.0.iter().for_each(|listener| listener(event));
    }
}

impl Task<'_> {
    /// Records that `amount` more of the work is done.
    pub fn advance(&self, amount: usize) {
        let done = self.done.fetch_add(amount as u64, Relaxed) + amount as u64;
        let progress = Progress { done, total: self.total.load(Relaxed), unit: self.unit };
        self.reporter.send(Event::Progress(&self.name, progress));
    }

    /// Records that `amount` more work has turned up.
    pub fn extend(&self, amount: usize) {
        self.total.fetch_add(amount as u64, Relaxed);
    }

    /// Records how much is done in all.
    pub fn set(&self, done: u64) {
        self.done.store(done, Relaxed);
        self.advance(0);
    }
}

impl Drop for Task<'_> {
    fn drop(&mut self) {
        self.reporter.send(Event::Finished);
    }
}

#[test]
fn a_listener_hears_a_task_from_its_start_to_its_end() {
    let (sender, heard) = std::sync::mpsc::channel();
    let reporter = Reporter::new(move |event| {
        let line = match event {
            Event::Progress(name, Progress { done, total, .. }) => format!("{name} {done}/{total}"),
            other => format!("{other:?}"),
        };
        sender.send(line).unwrap();
    });
    let task = reporter.task("Tuning", 5);
    task.extend(1);
    task.advance(2);
    drop(task);
    assert_eq!(Vec::from_iter(heard.try_iter()), ["Tuning 0/5", "Tuning 2/6", "Finished"]);
}
