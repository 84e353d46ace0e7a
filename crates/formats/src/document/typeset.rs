//! Formats in which a draft is laid out anew, as runs or as cues, and so cannot simply take its source's place.

use std::collections::HashMap;
use std::path::Path;

use lichen_core::{Language, Result};

use super::{Filter, PassageInfo, Plan};
use crate::archive::Archive;
use crate::codes::{self, Code, Fragment, Role};

/// Finds the names of the members of an archive that are to be translated.
pub(crate) type FindParts = fn(&mut Archive) -> Result<Vec<String>>;

/// A filter that writes the translated text itself. Its [`Filter::read`] is [`Drafts::collect`].
pub(crate) trait Typesetter: Filter {
    /// The document's text with its drafts. The same text must always ask for the same drafts, in the same order.
    fn typeset(&self, drafts: &mut Drafts) -> Result<String>;

    /// If the format's files are zip archives, how to find their parts. Each part is then typeset by itself.
    fn parts(&self) -> Option<FindParts> {
        None
    }
}

/// A stretch of a passage: its text, or an inline code with whatever the typesetter needs to write it again.
#[derive(Clone)]
pub(crate) enum Inline<C> {
    Text(String),
    Code(Role, C),
}

/// Hands a typesetter the draft of each passage that it finds.
pub(crate) struct Drafts<'a, 'b> {
    pub plan: &'b mut Plan<'a>,
    /// The drafts of the passages still to be found. There are none while the passages are only being collected.
    waiting: &'b [String],
}

impl<'a, 'b> Drafts<'a, 'b> {
    /// Adds a document's passages to its plan.
    pub fn collect(typesetter: &dyn Typesetter, plan: &'b mut Plan<'a>) -> Result<()> {
        typesetter.typeset(&mut Self { plan, waiting: &[] }).map(drop)
    }

    /// A document's text with the first of `drafts` for its passages, and how many those are. `plan` must be empty.
    pub(super) fn written(
        typesetter: &dyn Typesetter,
        plan: &'b mut Plan<'a>,
        drafts: &'b [String],
    ) -> Result<(String, usize)> {
        let mut own = Self { plan, waiting: drafts };
        Ok((typesetter.typeset(&mut own)?, own.plan.passages.len()))
    }

    /// The document's text.
    pub fn text(&self) -> &'a str {
        self.plan.text
    }

    /// The document's name in messages.
    pub fn path(&self) -> &'a Path {
        self.plan.path
    }

    /// The language of the drafts. `None` while the file is only being checked.
    pub fn language(&self) -> Option<&'a Language> {
        self.plan.languages.map(|languages| &languages.to)
    }

    /// The draft of the passage that starts at the byte `at`, or `None` if it is to stay as it is. The source's pairs
    /// of codes must nest, and those of the draft then do too.
    pub fn of<C: Clone>(&mut self, source: &[Inline<C>], at: usize) -> Result<Option<Vec<Inline<C>>>> {
        let fragment = |inline: &Inline<C>| match inline {
            Inline::Text(text) => Fragment::Text(text.clone()),
            Inline::Code(role, _) => Fragment::Code(Code { role: *role, ..Code::default() }),
        };
        let fragments: Vec<Fragment> = source.iter().map(fragment).collect();
        let (_, marks) = codes::marked(&fragments, codes::first_free(&fragments));
        self.plan.passage(fragments, PassageInfo { at, ..PassageInfo::default() })?;
        let passage = self.plan.passages.last().expect("one was just added");
        let Some(draft) = self.waiting.split_off_first().filter(|draft| **draft != passage.text) else {
            return Ok(None);
        };
        let by_mark: HashMap<_, _> = marks.into_iter().zip(source).collect();
        let mut drafted = Vec::new();
        for (text, code) in passage.split(draft) {
            let text = text.replace(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'), " ");
            drafted.extend((!text.is_empty()).then_some(Inline::Text(text)));
            drafted.extend(code.map(|(mark, _)| by_mark[&Some(mark)].clone()));
        }
        // Codes alone are no translation.
        let has_text = drafted.iter().any(|inline| matches!(inline, Inline::Text(text) if !text.trim().is_empty()));
        Ok(has_text.then_some(drafted))
    }
}
