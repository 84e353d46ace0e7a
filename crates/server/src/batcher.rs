//! Gathers the texts of different requests, so that an engine translates them together. One set of threads serves all the
//! engines, and the batches of engines with one base share the network's passes.

use std::cell::LazyCell;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use lichen_engine::{Engine, Lockstep, Translation};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};

use crate::failure::{Answer, Failure};
use crate::locked;
use crate::options::RequestOptions;
use crate::work::{catch_panic, in_own_pool};

/// The most work in a batch, as [`weight`] counts it. It is small enough that the next batch is soon under way.
pub const BATCH: usize = 8 << 10;
/// The most work that may wait for one engine before requests are refused.
const WAITING: usize = 16 * BATCH;

/// Clients that have just been answered are waited for, for one part in this many of their batch's time, and for no
/// more than [`LONGEST_WAIT`].
const WAIT_SHARE: u32 = 8;
const LONGEST_WAIT: Duration = Duration::from_millis(20);

/// The most batches under way at once. A single batch on all the threads would leave most of them waiting for its
/// longest sentence.
const MOST_WORKERS: usize = 8;
/// The most engines whose batches one worker decodes in step.
const MOST_IN_STEP: usize = 16;

/// The answer to one request's texts.
pub struct Translated {
    /// The engine as it was when it made the translations.
    pub engine: Arc<Engine>,
    pub translations: Vec<Translation>,
}

/// How one engine translates a batch.
type Translate = Arc<dyn Fn(&[&str], &RequestOptions) -> Answer<Translated> + Send + Sync>;

struct Job {
    translate: Translate,
    texts: Vec<String>,
    options: RequestOptions,
    reply: oneshot::Sender<Answer<Translated>>,
    room: OwnedSemaphorePermit,
}

/// The threads that translate in batches. They end when this and all its batchers are dropped.
#[derive(Clone)]
pub struct Executor(Sender<Job>);

/// One engine's way into the [`Executor`], with its own limit on what may wait.
pub struct Batcher {
    executor: Executor,
    translate: Translate,
    room: Arc<Semaphore>,
}

/// The jobs that are waiting. The workers take turns at picking a batch from them.
struct Queue {
    arriving: Receiver<Job>,
    jobs: Vec<Job>,
}

struct Workers {
    count: usize,
    queue: Mutex<Queue>,
    /// The number of jobs that the workers have taken and not yet answered.
    under_way: AtomicUsize,
    /// The number of jobs in the last batch that was answered, and until when their clients are waited for.
    returning: Mutex<(usize, Instant)>,
}

/// A rough measure of the work of translating some texts, in bytes of text.
pub fn weight(texts: &[String], options: &RequestOptions) -> usize {
    texts.iter().map(|text| text.len() + 16).sum::<usize>() * options.n_best.div_ceil(4).max(1)
}

impl Executor {
    pub fn start() -> Self {
        let (jobs, arriving) = channel();
        let count = rayon::current_num_threads().min(MOST_WORKERS);
        let queue = Queue { arriving, jobs: Vec::new() }.into();
        let returning = (0, Instant::now()).into();
        let workers = Arc::new(Workers { count, queue, under_way: 0.into(), returning });
        for workers in std::iter::repeat_n(workers, count) {
            std::thread::spawn(move || workers.run());
        }
        Self(jobs)
    }

    pub fn batcher(
        &self,
        translate: impl Fn(&[&str], &RequestOptions) -> Answer<Translated> + Send + Sync + 'static,
    ) -> Batcher {
        Batcher { executor: self.clone(), translate: Arc::new(translate), room: Semaphore::new(WAITING).into() }
    }
}

impl Batcher {
    pub async fn translate(&self, texts: Vec<String>, options: RequestOptions) -> Answer<Translated> {
        let wanted = weight(&texts, &options).clamp(1, WAITING) as u32;
        let room = self.room.clone().try_acquire_many_owned(wanted).map_err(|_| Failure::busy())?;
        let (reply, answer) = oneshot::channel();
        self.executor
            .0
            .send(Job { translate: self.translate.clone(), texts, options, reply, room })
            .map_err(|_| Failure::bug())?;
        answer.await.map_err(|_| Failure::bug())?
    }
}

impl Workers {
    fn run(&self) {
        let threads = rayon::current_num_threads() / self.count;
        let own = LazyCell::new(|| rayon::ThreadPoolBuilder::new().num_threads(threads).build().ok());
        while let Some((mut batches, has_others)) = self.next_batches() {
            let (began, count) = (Instant::now(), batches.iter().map(Vec::len).sum());
            let finish = |batch: Vec<Job>, answers: Vec<Answer<Translated>>| {
                self.under_way.fetch_sub(batch.len(), Relaxed);
                *locked(&self.returning) = (count, Instant::now() + (began.elapsed() / WAIT_SHARE).min(LONGEST_WAIT));
                for (Job { reply, room, .. }, answer) in batch.into_iter().zip(answers) {
                    drop(room);
                    _ = reply.send(answer);
                }
            };
            if batches.len() > 1 {
                in_step(batches, &finish);
                continue;
            }
            let batch = batches.remove(0);
            let work = || answers(&batch);
            // A request of many texts has every thread, as does a lone one.
            let is_shared = has_others && batch.iter().all(Job::is_single);
            let answers = match is_shared.then(|| own.as_ref()).flatten() {
                Some(pool) => pool.install(work),
                None => work(),
            };
            finish(batch, answers);
        }
    }

    /// Takes one worker's share of the jobs, as a batch for each engine, and says whether other jobs are waiting or under way.
    fn next_batches(&self) -> Option<(Vec<Vec<Job>>, bool)> {
        let Queue { arriving, jobs } = &mut *locked(&self.queue);
        jobs.retain(|job| !job.reply.is_closed());
        if jobs.is_empty() {
            jobs.push(arriving.recv().ok()?);
        }
        // Without a short wait, busy clients fall into ever smaller groups. A lone client never waits.
        let (expected, deadline) = *locked(&self.returning);
        while jobs.len() < expected
            && jobs.iter().map(|job| job.room.num_permits()).sum::<usize>() < BATCH
            && let Ok(job) = arriving.recv_timeout(deadline.saturating_duration_since(Instant::now()))
        {
            jobs.push(job);
        }
        jobs.extend(arriving.try_iter().filter(|job| !job.reply.is_closed()));
        let all = jobs.len() + self.under_way.load(Relaxed);
        let batches = take_batches(jobs, all.div_ceil(self.count));
        let taken = batches.iter().map(Vec::len).sum();
        self.under_way.fetch_add(taken, Relaxed);
        Some((batches, taken < all))
    }
}

impl Job {
    fn is_single(&self) -> bool {
        self.texts.len() == 1
    }

    fn goes_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.translate, &other.translate) && self.options.is_same(&other.options)
    }
}

/// Takes up to `most` jobs, the oldest first. Only single texts make batches for several engines, since more texts fill
/// the network's passes by themselves.
fn take_batches(jobs: &mut Vec<Job>, mut most: usize) -> Vec<Vec<Job>> {
    let (mut batches, mut total) = (Vec::<Vec<Job>>::new(), 0);
    while most > 0 && batches.len() < MOST_IN_STEP && batches.iter().flatten().all(Job::is_single) {
        let is_first = batches.is_empty();
        let mut fits = |job: &Job| {
            let fits = total == 0 || job.room.num_permits() + total <= BATCH && (is_first || job.is_single());
            total += if fits { job.room.num_permits() } else { 0 };
            fits
        };
        let Some(first) = jobs.extract_if(.., |job| fits(job)).next() else { break };
        let others = Vec::from_iter(jobs.extract_if(.., |job| job.goes_with(&first) && fits(job)).take(most - 1));
        most -= 1 + others.len();
        batches.push([first].into_iter().chain(others).collect());
    }
    batches
}

/// Translates each batch on a thread of its own, with the networks in step, and finishes each as soon as it is done.
fn in_step(batches: Vec<Vec<Job>>, finish: &(impl Fn(Vec<Job>, Vec<Answer<Translated>>) + Sync)) {
    let lockstep = &Lockstep::default();
    std::thread::scope(|scope| {
        for batch in batches {
            scope.spawn(move || {
                let work = || {
                    lockstep.bind_to_this_thread();
                    Ok(answers(&batch))
                };
                let refusals = |_| batch.iter().map(|_| Err(Failure::busy())).collect();
                let answers = in_own_pool(1, work).unwrap_or_else(refusals);
                finish(batch, answers);
            });
        }
    });
}

fn answers(batch: &[Job]) -> Vec<Answer<Translated>> {
    let texts: Vec<&str> = batch.iter().flat_map(|job| &job.texts).map(String::as_str).collect();
    match catch_panic(|| (batch[0].translate)(&texts, &batch[0].options)) {
        Ok(Translated { engine, translations }) => {
            let mut rest = translations.into_iter();
            let share = |job: &Job| {
                Ok(Translated { engine: engine.clone(), translations: rest.by_ref().take(job.texts.len()).collect() })
            };
            batch.iter().map(share).collect()
        }
        Err(failure) if batch.len() == 1 => vec![Err(failure)],
        // One client's text must not fail another's.
        Err(_) => batch.chunks(1).flat_map(answers).collect(),
    }
}

#[tokio::test]
async fn a_full_queue_refuses_at_once_and_has_room_again_afterwards() {
    let (release, held) = channel::<()>();
    let held = Mutex::new(held);
    let refusal = move |texts: usize| Failure::bad(format_args!("{:?}", (held.lock().unwrap().recv(), texts)));
    let batcher = Arc::new(Executor::start().batcher(move |texts, _| Err(refusal(texts.len()))));
    let send = || {
        let batcher = batcher.clone();
        tokio::spawn(async move {
            batcher.translate(vec!["a".repeat(BATCH - 16)], RequestOptions::default()).await.err().unwrap()
        })
    };
    let waiting: Vec<_> = (0..WAITING / BATCH).map(|_| send()).collect();
    assert_eq!(send().await.unwrap().status, 429);
    drop(release);
    for job in waiting {
        assert_eq!(job.await.unwrap().message, "(Err(RecvError), 1)");
    }
    assert_eq!(send().await.unwrap().status, 400);
}
