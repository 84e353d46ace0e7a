//! Translated files that wait in memory for their clients, within limits of number, size and time.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use subtle::ConstantTimeEq;

use crate::failure::Failure;
use crate::upload::Upload;
use crate::{locked, random_id};

const KEPT_FOR: Duration = Duration::from_secs(30 * 60);
const KEPT_BYTES: usize = 256 << 20;
const KEPT_FILES: usize = 1000;

/// How far the translation of a file has come.
#[derive(Clone)]
pub enum Stage {
    Queued,
    Translating,
    Done(Upload),
    Failed(Failure),
}

/// What a client needs to get at its file.
#[derive(Clone)]
pub struct Ticket {
    pub id: String,
    /// DeepL's `document_key`. It is empty for a file whose id alone is its secret.
    pub key: String,
}

struct Download {
    ticket: Ticket,
    stage: Stage,
}

/// The files, in the order of their last changes.
#[derive(Default)]
pub struct Downloads(Mutex<VecDeque<Download>>);

impl Download {
    fn is_finished(&self) -> bool {
        matches!(self.stage, Stage::Done(_) | Stage::Failed(_))
    }

    fn bytes(&self) -> usize {
        match &self.stage {
            Stage::Done(file) => file.bytes.len(),
            Stage::Failed(failure) => failure.message.len(),
            Stage::Queued | Stage::Translating => 0,
        }
    }
}

impl Ticket {
    /// A new ticket that nobody can guess.
    pub fn with_key() -> Self {
        let digits = || random_id().replace('-', "").to_ascii_uppercase();
        Self { id: digits(), key: digits() + &digits() }
    }

    /// The ticket of a file that has no key.
    pub fn of_id(id: String) -> Self {
        Self { id, key: String::new() }
    }
}

impl Downloads {
    /// Records a file's stage. Finished files make room for it, the oldest first. One that is still being translated
    /// never does, and the queue of long jobs bounds their number.
    pub fn set(&self, ticket: &Ticket, stage: Stage) {
        let mut all = locked(&self.0);
        all.retain(|other| other.ticket.id != ticket.id);
        let new = Download { ticket: ticket.clone(), stage };
        while (all.len() >= KEPT_FILES || all.iter().chain([&new]).map(Download::bytes).sum::<usize>() > KEPT_BYTES)
            && let Some(oldest) = all.iter().position(Download::is_finished)
        {
            all.remove(oldest);
        }
        all.push_back(new);
    }

    /// Records a file's last stage, and forgets the file after a while.
    pub fn finish(self: &Arc<Self>, ticket: Ticket, stage: Stage) {
        self.set(&ticket, stage);
        let own = self.clone();
        tokio::spawn(async move {
            tokio::time::sleep(KEPT_FOR).await;
            own.remove(&ticket);
        });
    }

    /// The stage of the file that has this id and this key.
    pub fn get(&self, ticket: &Ticket) -> Option<Stage> {
        let all = locked(&self.0);
        let found = all.iter().find(|download| download.ticket.id == ticket.id)?;
        bool::from(found.ticket.key.as_bytes().ct_eq(ticket.key.as_bytes())).then(|| found.stage.clone())
    }

    pub fn remove(&self, ticket: &Ticket) {
        locked(&self.0).retain(|download| download.ticket.id != ticket.id);
    }
}

#[test]
fn the_oldest_finished_files_make_room_and_unfinished_ones_stay() {
    let downloads = Downloads::default();
    let done = |bytes: &axum::body::Bytes| Stage::Done(Upload::new("a.txt", bytes.clone()));
    let waiting = Ticket::with_key();
    downloads.set(&waiting, Stage::Queued);
    let tickets = Vec::from_iter((0..KEPT_FILES).map(|_| Ticket::with_key()));
    tickets.iter().for_each(|ticket| downloads.set(ticket, done(&"a".into())));
    assert!(downloads.get(&tickets[0]).is_none() && downloads.get(&tickets[1]).is_some());

    let third = vec![0; KEPT_BYTES / 3 + 1].into();
    tickets[..3].iter().for_each(|ticket| downloads.set(ticket, done(&third)));
    assert_eq!(Vec::from_iter(tickets[..4].iter().map(|one| downloads.get(one).is_some())), [false, true, true, false]);
    assert!(downloads.get(&waiting).is_some() && downloads.get(&Ticket::of_id(waiting.id)).is_none());
}
