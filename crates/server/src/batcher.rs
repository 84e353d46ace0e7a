//! Gathers the texts of different requests, so that the engine translates them together.

use std::cell::LazyCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex, PoisonError};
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

/// Batches under way at once. On all the threads, one batch would leave most of them waiting for its longest sentence.
const MOST_LANES: usize = 8;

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

/// The lanes take turns with it.
struct Queue {
    arriving: Receiver<Job>,
    jobs: Vec<Job>,
}

struct Lanes<F> {
    count: usize,
    queue: Mutex<Queue>,
    /// Jobs that some lane has taken.
    under_way: AtomicUsize,
    /// The jobs of the last batch that was answered, and how long their clients are waited for.
    returning: Mutex<(usize, Instant)>,
    translate: F,
}

/// Roughly the work of translating them, in bytes of text.
pub fn weight(texts: &[String], wish: &Wish) -> usize {
    texts.iter().map(|text| text.len() + 16).sum::<usize>() * wish.n_best.div_ceil(4).max(1)
}

impl Batcher {
    /// Its threads end when it is dropped.
    pub fn start(translate: impl Fn(&[&str], &Wish) -> Answer<Translated> + Send + Sync + 'static) -> Self {
        let (jobs, arriving) = channel();
        let count = rayon::current_num_threads().min(MOST_LANES);
        let queue = Queue { arriving, jobs: Vec::new() }.into();
        let returning = (0, Instant::now()).into();
        let lanes = Arc::new(Lanes { count, queue, under_way: 0.into(), returning, translate });
        for lanes in std::iter::repeat_n(lanes, count) {
            std::thread::spawn(move || lanes.run());
        }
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

impl<F: Fn(&[&str], &Wish) -> Answer<Translated> + Sync> Lanes<F> {
    fn run(&self) {
        let threads = rayon::current_num_threads() / self.count;
        let own = LazyCell::new(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok());
        while let Some((batch, has_company)) = self.next_batch() {
            let began = Instant::now();
            let work = || answers(&batch, &self.translate);
            // A request of many texts has every thread, as does a lone one.
            let is_shared = has_company && batch.iter().all(|job| job.texts.len() == 1);
            let answers = match is_shared.then(|| own.as_ref()).flatten() {
                Some(pool) => pool.install(work),
                None => work(),
            };
            self.under_way.fetch_sub(batch.len(), Relaxed);
            *self.returning.lock().unwrap_or_else(PoisonError::into_inner) =
                (batch.len(), Instant::now() + (began.elapsed() / WAIT_SHARE).min(LONGEST_WAIT));
            for (Job { reply, room, .. }, answer) in batch.into_iter().zip(answers) {
                drop(room);
                _ = reply.send(answer);
            }
        }
    }

    /// A lane's share of the jobs, and whether there are others.
    fn next_batch(&self) -> Option<(Vec<Job>, bool)> {
        let Queue { arriving, jobs } = &mut *self.queue.lock().unwrap_or_else(PoisonError::into_inner);
        jobs.retain(|job| !job.reply.is_closed());
        if jobs.is_empty() {
            jobs.push(arriving.recv().ok()?);
        }
        // Without a short wait, busy clients fall into ever smaller groups. A lone client never waits.
        let (expected, deadline) = *self.returning.lock().unwrap_or_else(PoisonError::into_inner);
        while jobs.len() < expected
            && jobs.iter().map(|job| job.room.num_permits()).sum::<usize>() < BATCH
            && let Ok(job) = arriving.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            jobs.push(job);
        }
        jobs.extend(arriving.try_iter().filter(|job| !job.reply.is_closed()));
        let all = jobs.len() + self.under_way.load(Relaxed);
        let wish = jobs[0].wish.clone();
        let mut total = 0;
        let joins = |job: &mut Job| {
            let fits = job.wish.is_same(&wish) && (total == 0 || total + job.room.num_permits() <= BATCH);
            total += if fits { job.room.num_permits() } else { 0 };
            fits
        };
        let batch: Vec<Job> = jobs.extract_if(.., joins).take(all.div_ceil(self.count)).collect();
        self.under_way.fetch_add(batch.len(), Relaxed);
        let has_company = batch.len() < all;
        Some((batch, has_company))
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
    let held = Mutex::new(held);
    let refusal = move |texts: usize| Failure::bad(format_args!("{:?}", (held.lock().unwrap().recv(), texts)));
    let batcher = Arc::new(Batcher::start(move |texts, _| Err(refusal(texts.len()))));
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
