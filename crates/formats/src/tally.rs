//! Counts of what was left out, by reason.

use std::fmt::{self, Display};

/// Counts by reason. It is displayed as `2 fuzzy, 1 obsolete`, in the order in which the reasons first came.
#[derive(Clone, Debug, Default)]
pub struct Tally(Vec<(&'static str, usize)>);

impl Tally {
    /// Adds `count` under `reason`, which is the words that follow the number.
    pub fn add(&mut self, count: usize, reason: &'static str) {
        match self.0.iter_mut().find(|known| known.0 == reason) {
            Some(known) => known.1 += count,
            None => self.0.extend((count > 0).then_some((reason, count))),
        }
    }

    /// Adds each of another tally's counts.
    pub(crate) fn add_all(&mut self, other: &Self) {
        other.0.iter().for_each(|&(reason, count)| self.add(count, reason));
    }

    /// The counts as the end of a sentence, such as `; skipped 2 fuzzy`. It is empty if nothing was counted.
    pub fn clause(&self, verb: &str) -> String {
        if self.0.is_empty() { String::new() } else { format!("; {verb} {self}") }
    }
}

impl Display for Tally {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counts: Vec<_> = self.0.iter().map(|(reason, count)| format!("{count} {reason}")).collect();
        formatter.write_str(&counts.join(", "))
    }
}
