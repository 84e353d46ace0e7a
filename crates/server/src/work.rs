//! Where blocking work runs, and how much of it may wait.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use lichen_core::{Cancellation, catch_abort};
use tokio::sync::{Semaphore, oneshot};

use crate::failure::{Answer, Failure};

const QUICK_JOBS: usize = 256;
const SLOW_JOBS: usize = 32;
const SLOW_JOBS_AT_ONCE: usize = 2;

/// The limits on blocking jobs that are running or waiting.
pub struct Work {
    quick: Arc<Semaphore>,
    slow: Arc<Semaphore>,
    running: Arc<Semaphore>,
}

/// Cancels a job when its request's handler is dropped, which happens when the client disconnects.
struct CancelOnDrop(Cancellation);

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        self.0.cancel();
    }
}

impl Default for Work {
    fn default() -> Self {
        let places = |most| Semaphore::new(most).into();
        Self { quick: places(QUICK_JOBS), slow: places(SLOW_JOBS), running: places(SLOW_JOBS_AT_ONCE) }
    }
}

impl Work {
    /// Runs a job that takes a moment. It shares the batches' threads.
    pub async fn quick<T: Send + 'static>(&self, job: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
        let place = self.quick.clone().try_acquire_owned().map_err(|_| Failure::busy())?;
        tokio::task::spawn_blocking(move || (catch_panic(job), place).0).await.map_err(|_| Failure::bug())?
    }

    /// Runs a long job, such as translating a file. The job gets threads of its own, so that no batch waits for it, and
    /// it stops if its client disconnects.
    pub async fn slow<T: Send + 'static>(&self, job: impl FnOnce() -> Answer<T> + Send + 'static) -> Answer<T> {
        let waiting = CancelOnDrop(Cancellation::default());
        let cancellation = waiting.0.clone();
        let cancellable = move || {
            rayon::broadcast(|_| cancellation.bind_to_this_thread());
            job()
        };
        self.uncancellable(cancellable).await
    }

    /// Runs a build, a change to an engine, or a job whose client does not wait. Once begun, the job is finished even
    /// if its client disconnects.
    pub async fn uncancellable<T: Send + 'static>(
        &self,
        job: impl FnOnce() -> Answer<T> + Send + 'static,
    ) -> Answer<T> {
        let place = self.slow.clone().try_acquire_owned().map_err(|_| Failure::busy())?;
        let turn = self.running.clone().acquire_owned().await.map_err(|_| Failure::bug())?;
        let (reply, answer) = oneshot::channel();
        let run = move || _ = reply.send((in_own_pool(rayon::current_num_threads(), job), place, turn).0);
        std::thread::Builder::new().spawn(run).map_err(|_| Failure::busy())?;
        answer.await.map_err(|_| Failure::bug())?
    }
}

/// Runs a job in a thread pool of its own. A search holds every thread of its pool until it is done, so a long one must
/// not run in the global pool.
pub fn in_own_pool<T: Send>(threads: usize, job: impl FnOnce() -> Answer<T> + Send) -> Answer<T> {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|_| Failure::busy())?;
    catch_panic(|| pool.install(job))
}

pub fn catch_panic<T>(job: impl FnOnce() -> Answer<T>) -> Answer<T> {
    catch_unwind(AssertUnwindSafe(|| catch_abort(|| Ok(job()))?)).unwrap_or_else(|_| Err(Failure::bug()))
}
