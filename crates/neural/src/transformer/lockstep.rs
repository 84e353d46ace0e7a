//! Lets searches on several threads take their steps together. A step of a few rows spends most of its time reading the
//! weights, and steps that are taken together read them once.

use std::cell::RefCell;
use std::sync::mpsc::{Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use super::step::{Step, Workspace};

/// How long a step waits for a search that is busy with something else.
const PATIENCE: Duration = Duration::from_millis(10);

thread_local! {
    static CURRENT: RefCell<Option<Lockstep>> = const { RefCell::new(None) };
}

/// A group of threads whose pretrained networks decode in step. Each gets the results that it would get alone.
#[derive(Clone, Default)]
pub struct Lockstep(Arc<Mutex<Group>>);

#[derive(Default)]
struct Group {
    decoders: usize,
    waiting: Vec<(Step, Sender<Step>)>,
}

impl Lockstep {
    /// Makes the calling thread a member, for as long as it lives.
    pub fn bind_to_this_thread(&self) {
        CURRENT.set(Some(self.clone()));
    }

    /// Counts a new decoder among those that are waited for, if this thread is in a group.
    pub(super) fn join() -> Option<Self> {
        CURRENT.with_borrow(Clone::clone).inspect(|own| own.group().decoders += 1)
    }

    pub(super) fn leave(&self, workspace: &mut Workspace) {
        let mut group = self.group();
        group.decoders -= 1;
        if group.waiting.len() >= group.decoders && !std::thread::panicking() {
            run_waiting(group, workspace);
        }
    }

    /// Returns a step when it has been run, which the last decoder to arrive does for all.
    pub(super) fn run(&self, step: Step, workspace: &mut Workspace) -> Step {
        let (reply, answer) = channel();
        let mut group = self.group();
        group.waiting.push((step, reply));
        if group.waiting.len() < group.decoders {
            drop(group);
            if let Ok(step) = answer.recv_timeout(PATIENCE) {
                return step;
            }
            group = self.group();
        }
        run_waiting(group, workspace);
        answer.recv().expect("the thread that runs a step does not panic")
    }

    fn group(&self) -> MutexGuard<'_, Group> {
        self.0.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
    }
}

fn run_waiting(mut group: MutexGuard<Group>, workspace: &mut Workspace) {
    let mut waiting = std::mem::take(&mut group.waiting);
    drop(group);
    while let Some(weights) = waiting.first().map(|first| first.0.network.decoder.clone()) {
        let alike = waiting.extract_if(.., |one| Arc::ptr_eq(&one.0.network.decoder, &weights));
        let (mut steps, replies): (Vec<_>, Vec<_>) = alike.unzip();
        workspace.run(&mut steps);
        replies.into_iter().zip(steps).for_each(|(reply, step)| _ = reply.send(step));
    }
}
