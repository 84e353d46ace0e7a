//! Bounds how much a paragraph may grow when it is written again, with its formatting repeated around each item.

use std::path::Path;

use lichen_core::{Error, Result};

use super::item::Formatting;
use crate::xml::Element;

/// The most times its own size that a paragraph may grow to, beyond [`SMALL`] bytes.
const MAX_GROWTH: usize = 32;
const SMALL: usize = 64 << 10;

/// What a paragraph would take if each of its items so far had the longest formatting.
pub(super) struct Growth<'a> {
    path: &'a Path,
    line: usize,
    most_bytes: usize,
    items: usize,
    longest_formatting: usize,
}

impl<'a> Growth<'a> {
    /// `path` names the paragraph's part in errors.
    pub fn of(paragraph: &Element, path: &'a Path) -> Self {
        let most_bytes = SMALL + MAX_GROWTH * paragraph.span.len();
        Self { path, line: paragraph.line, most_bytes, items: 0, longest_formatting: 0 }
    }

    /// Counts items that are about to be made with `formatting`.
    pub fn add(&mut self, items: usize, formatting: &Formatting) -> Result<()> {
        self.items += items;
        self.longest_formatting = self.longest_formatting.max(formatting.opening.len() + formatting.look.len());
        if self.items.saturating_mul(self.longest_formatting) > self.most_bytes {
            let problem = format_args!("a paragraph's formatting would make it over {MAX_GROWTH} times as large");
            return Err(Error::at_line(self.path, self.line, format_args!("{problem}; clear its formatting")));
        }
        Ok(())
    }
}
