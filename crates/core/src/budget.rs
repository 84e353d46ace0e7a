//! The time that a build may take.

use std::time::{Duration, Instant};

/// The share of the budget that is reserved for the steps after a network's training, and its limit in seconds.
const RESERVED_SHARE: f32 = 0.16;
const MAX_RESERVED_SECONDS: f32 = 200.0;

/// The wall-clock time that a build may take, from which its steps get their deadlines.
#[derive(Clone, Copy)]
pub struct Budget {
    /// When the build started.
    pub began: Instant,
    /// The time allowed for the whole build, or `None` for no limit.
    pub minutes: Option<f32>,
}

/// When a step should stop, if there is a limit.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

impl Budget {
    fn span(self, seconds: impl Fn(f32) -> f32) -> Option<Duration> {
        self.minutes.map(|minutes| Duration::from_secs_f32(seconds(60.0 * minutes).min(1e9)))
    }

    /// The deadline by which `share` of the whole budget has gone.
    pub fn by(self, share: f32) -> Deadline {
        Deadline(self.span(|seconds| share * seconds).map(|span| self.began + span))
    }

    /// Divides the budget at the end of a network's training. Returns the minutes from the build's start to that end,
    /// and a function that gives the later steps their deadline when they begin. `weight` is the size of those steps,
    /// where a full hybrid's is one.
    pub fn around_training(self, weight: f32) -> (Option<f32>, impl Fn() -> Deadline) {
        let reserved = self.span(|seconds| weight * (RESERVED_SHARE * seconds).min(MAX_RESERVED_SECONDS));
        let minutes = self.minutes.zip(reserved).map(|(minutes, reserved)| minutes - reserved.as_secs_f32() / 60.0);
        (minutes, move || Deadline(reserved.map(|reserved| Instant::now() + reserved).max(self.by(0.97).0)))
    }
}

impl Deadline {
    /// An earlier deadline, by which `share` of the time that is left has gone.
    pub fn part(self, share: f32) -> Self {
        let now = Instant::now();
        Self(self.0.map(|end| now + end.saturating_duration_since(now).mul_f32(share)))
    }

    /// The minutes that are left, or `None` if there is no limit.
    pub fn minutes(self) -> Option<f32> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()).as_secs_f32() / 60.0)
    }

    /// Yields items for as long as another would be finished in time, at the pace of the last. The first item is always
    /// yielded.
    pub fn pace<I: Iterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        let mut last: Option<Instant> = None;
        items.take_while(move |_| {
            let now = Instant::now();
            last.replace(now).zip(self.0).is_none_or(|(last, end)| now + (now - last) <= end)
        })
    }
}
