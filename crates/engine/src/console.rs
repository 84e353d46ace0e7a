//! Notices and progress, on standard error.

use std::fmt::Display;
use std::io::Write;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use lichen_core::text::visible;

use crate::progress;

#[derive(Clone, Copy, Debug)]
pub struct Console {
    pub quiet: bool,
}

impl Console {
    pub fn notice(self, message: impl Display) {
        progress::note(&message);
        if !self.quiet {
            // A closed standard error is no reason to stop the work.
            let _ = writeln!(std::io::stderr(), "{}", visible(&message.to_string()));
        }
    }

    /// Shows only on a terminal, and clears itself when dropped.
    pub(crate) fn bar(self, task: &'static str, steps: usize) -> ProgressBar {
        self.styled_bar("{msg} {wide_bar} {pos}/{len}, {eta} left", steps).with_message(task)
    }

    /// For steps that mean nothing to the user.
    pub(crate) fn share_bar(self, steps: usize) -> ProgressBar {
        self.styled_bar("{msg} {wide_bar} {percent}%, {eta} left", steps)
    }

    fn styled_bar(self, template: &str, steps: usize) -> ProgressBar {
        if self.quiet {
            return progress::hidden_bar(steps);
        }
        let style = ProgressStyle::with_template(template).expect("a valid template");
        ProgressBar::new(steps as u64).with_style(style).with_finish(ProgressFinish::AndClear)
    }
}
