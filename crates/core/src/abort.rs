//! Ends a job with an error from deep inside it.
//!
//! Any look-up in a mapped file may find damage. The job unwinds from there, so that no look-up has to return a `Result`.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, Result};

/// Unwinds to the nearest [`catch_abort`], with no panic message.
#[cold]
pub fn abort(error: Error) -> ! {
    resume_unwind(Box::new(error))
}

/// Runs a job, and returns the error of any [`abort`] in it. Each front end runs all its work in this.
pub fn catch_abort<T>(job: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(job))
        .unwrap_or_else(|payload| Err(*payload.downcast().unwrap_or_else(|other| resume_unwind(other))))
}
