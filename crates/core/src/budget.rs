//! The time that a build may take.

use std::time::{Duration, Instant};

/// After a network's training, the steps that follow get this share of the whole, up to so many seconds.
const AFTERWARDS: (f32, f32) = (0.16, 200.0);

#[derive(Clone, Copy)]
pub struct Budget {
    pub began: Instant,
    pub minutes: Option<f32>,
}

/// When a step should stop, if there is a limit.
#[derive(Clone, Copy, Default)]
pub struct Deadline(Option<Instant>);

impl Budget {
    fn span(self, seconds: impl Fn(f32) -> f32) -> Option<Duration> {
        self.minutes.map(|minutes| Duration::from_secs_f32(seconds(60.0 * minutes).min(1e9)))
    }

    /// When this share of the whole has gone.
    pub fn by(self, share: f32) -> Deadline {
        Deadline(self.span(|seconds| share * seconds).map(|span| self.began + span))
    }

    /// The minutes from the beginning to the end of the training, and the deadline of what follows if it ended now.
    /// `weight` is that work's size, against that of a full hybrid.
    pub fn around_training(self, weight: f32) -> (Option<f32>, impl Fn() -> Deadline) {
        let kept = self.span(|seconds| weight * (AFTERWARDS.0 * seconds).min(AFTERWARDS.1));
        let minutes = self.minutes.zip(kept).map(|(minutes, kept)| minutes - kept.as_secs_f32() / 60.0);
        (minutes, move || Deadline(kept.map(|kept| Instant::now() + kept).max(self.by(0.97).0)))
    }
}

impl Deadline {
    /// When this share of what is left has gone.
    pub fn part(self, share: f32) -> Self {
        let now = Instant::now();
        Self(self.0.map(|end| now + end.saturating_duration_since(now).mul_f32(share)))
    }

    pub fn minutes(self) -> Option<f32> {
        self.0.map(|end| end.saturating_duration_since(Instant::now()).as_secs_f32() / 60.0)
    }

    /// The items for as long as another would be done with in time, at the pace of the last. The first always comes.
    pub fn pace<I: Iterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        let mut last: Option<Instant> = None;
        items.take_while(move |_| {
            let now = Instant::now();
            last.replace(now).zip(self.0).is_none_or(|(last, end)| now + (now - last) <= end)
        })
    }
}
