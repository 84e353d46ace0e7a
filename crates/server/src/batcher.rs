//! Gathers the texts of different requests, so that the engine translates them together.

use std::sync::Arc;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::time::{Duration, Instant};

use lichen_engine::{Engine, Translation};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::engines::Wish;
use crate::failure::{Answer, Failure};
use crate::work::caught;

/// These count [`weight`]. A batch is small enough that the next one is soon under way.
pub const BATCH: usize = 8 << 10;
const WAITING: usize = 16 * BATCH;

/// Clients that have just been answered are waited for, for this share of a batch's time and no more than the longest.
const WAIT_SHARE: u32 = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(20);

pub struct Translated {
    /// As it was when it made them.
    pub engine: Arc<Engine>,
    pub translations: Vec<Translation>,
}

struct Job {
    texts: Vec<String>,
    wish: Wish,
    reply: oneshot::Sender<Answer<Translated>>,
    room: OwnedSemaphorePermit,
}

pub struct Batcher {
    jobs: Sender<Job>,
    room: Arc<Semaphore>,
}

/// Roughly the work of translating them, in bytes of text.
pub fn weight(texts: &[String], wish: &Wish) -> usize {
    texts.iter().map(|text| text.len() + 16).sum::<usize>() * wish.n_best.div_ceil(4).max(1)
}

impl Batcher {
    /// Its thread ends when it is dropped.
    pub fn start(translate: impl Fn(&[&str], &Wish) -> Answer<Translated> + Send + 'static) -> Self {
        let (jobs, waiting) = channel();
        std::thread::spawn(move || run(&waiting, &translate));
        Self { jobs, room: Semaphore::new(WAITING).into() }
    }

    pub async fn translate(&self, texts: Vec<String>, wish: Wish) -> Answer<Translated> {
        let wanted = weight(&texts, &wish).clamp(1, WAITING) as u32;
        let room = self.room.clone().try_acquire_many_owned(wanted).map_err(|_| Failure::busy())?;
        let (reply, answer) = oneshot::channel();
        self.jobs.send(Job { texts, wish, reply, room }).map_err(|_| Failure::bug())?;
        answer.await.map_err(|_| Failure::bug())?
    }
}

/// Without a short wait, busy clients fall into two groups that take turns. A lone client never waits.
fn run(waiting: &Receiver<Job>, translate: &impl Fn(&[&str], &Wish) -> Answer<Translated>) {
    let (mut jobs, mut expected, mut deadline) = (Vec::<Job>::new(), 1, Instant::now());
    loop {
        if jobs.is_empty() {
            let Ok(job) = waiting.recv() else { return };
            jobs.push(job);
        }
        let is_short = |jobs: &[Job]| {
            jobs.len() < expected && jobs.iter().map(|job| job.room.num_permits()).sum::<usize>() < BATCH
        };
        while is_short(&jobs)
            && let Ok(job) = waiting.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            jobs.push(job);
        }
        jobs.extend(waiting.try_iter());
        jobs.retain(|job| !job.reply.is_closed());
        let Some(wish) = jobs.first().map(|job| job.wish.clone()) else { continue };
        let (mut total, began) = (0, Instant::now());
        let joins = |job: &mut Job| {
            let fits = job.wish.is_same(&wish) && (total == 0 || total + job.room.num_permits() <= BATCH);
            total += if fits { job.room.num_permits() } else { 0 };
            fits
        };
        let batch: Vec<Job> = jobs.extract_if(.., joins).collect();
        let answers = answers(&batch, translate);
        // Before any is answered, so that no client counts twice.
        jobs.extend(waiting.try_iter());
        expected = jobs.len() + batch.len();
        deadline = Instant::now() + (began.elapsed() / WAIT_SHARE).min(LONGEST_WAIT);
        for (Job { reply, room, .. }, answer) in batch.into_iter().zip(answers) {
            drop(room);
            _ = reply.send(answer);
        }
    }
}

fn answers(batch: &[Job], translate: &impl Fn(&[&str], &Wish) -> Answer<Translated>) -> Vec<Answer<Translated>> {
    let texts: Vec<&str> = batch.iter().flat_map(|job| &job.texts).map(String::as_str).collect();
    match caught(|| translate(&texts, &batch[0].wish)) {
        Ok(Translated { engine, translations }) => {
            let mut rest = translations.into_iter();
            let share = |job: &Job| {
                Ok(Translated { engine: engine.clone(), translations: rest.by_ref().take(job.texts.len()).collect() })
            };
            batch.iter().map(share).collect()
        }
        Err(failure) if batch.len() == 1 => vec![Err(failure)],
        // One client's text must not fail another's.
        Err(_) => batch.chunks(1).flat_map(|alone| answers(alone, translate)).collect(),
    }
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_has_room_again_afterwards() {
    let (release, held) = channel::<()>();
    let batcher =
        Arc::new(Batcher::start(move |texts, _| Err(Failure::bad(format_args!("{:?}", (held.recv(), texts.len()))))));
    let send = || {
        let batcher = batcher.clone();
        tokio::spawn(
            async move { batcher.translate(vec!["a".repeat(BATCH - 16)], Wish::default()).await.err().unwrap() },
        )
    };
    let waiting: Vec<_> = (0..WAITING / BATCH).map(|_| send()).collect();
    assert_eq!(send().await.unwrap().status, 429);
    drop(release);
    for job in waiting {
        assert_eq!(job.await.unwrap().message, "(Err(RecvError), 1)");
    }
    assert_eq!(send().await.unwrap().status, 400);
}
