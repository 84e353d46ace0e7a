//! What a translator should know before confirming a text.

use std::ops::Range;

use lichen_core::text::{Kind, placeholders, same_directives, unnumbered};
use serde::Serialize;

use super::Segment;
use crate::Engine;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Problem {
    pub message: String,
    /// Whether the file would be invalid with it. Any other is the translator's to overrule.
    pub is_fatal: bool,
    /// A placeholder that would mend it.
    pub missing: Option<String>,
}

impl Problem {
    fn new(message: impl Into<String>, is_fatal: bool) -> Self {
        Self { message: message.into(), is_fatal, missing: None }
    }
}

impl Segment {
    /// Where the source has directives, tags and options, in Unicode characters.
    pub fn placeholders(&self) -> Vec<Range<usize>> {
        let mut done = 0;
        let mut count = 0;
        let mut place = |at: usize| {
            count += self.source[std::mem::replace(&mut done, at)..at].chars().count();
            count
        };
        self.kept_in(&self.source).map(|range| place(range.start)..place(range.end)).collect()
    }

    /// Names and escapes are left out, since translators have good reasons to change them.
    fn kept_in<'a>(&self, text: &'a str) -> impl Iterator<Item = Range<usize>> + use<'a> {
        let found = placeholders(text, self.format).into_iter().filter(|one| match one.kind {
            Kind::Name => false,
            Kind::Symbol => text[one.range.clone()].starts_with('<'),
            _ => true,
        });
        found.map(|one| one.range)
    }

    /// The placeholders that a translation lacks, and those that it has too many of.
    fn differences<'a>(&'a self, text: &'a str) -> [Vec<&'a str>; 2] {
        let [mut missing, mut extra] =
            [&self.source, text].map(|text| Vec::from_iter(self.kept_in(text).map(|range| &text[range])));
        missing.retain(|one| {
            let same = extra.iter().position(|other| unnumbered(one) == unnumbered(other));
            same.map(|at| extra.remove(at)).is_none()
        });
        [missing, extra]
    }

    fn problems(&self, text: &str) -> Vec<Problem> {
        let breaks_format = !same_directives(&self.source, text, self.format, self.is_lone_number);
        let breaks_codes = self.passage.as_ref().is_some_and(|passage| !passage.fits(text));
        let is_directive = |spelling: &str| spelling.starts_with(self.format.reserved());
        let is_code = |spelling: &str| spelling.starts_with('<');
        // The format itself says what may change in a directive, such as its width.
        let [missing, extra] = self
            .differences(text)
            .map(|all| Vec::from_iter(all.into_iter().filter(|one| breaks_format || !is_directive(one))));
        let is_fatal = |one: &str| is_directive(one) || breaks_codes && is_code(one);
        let lacking = |one: &&str| Problem {
            missing: Some((*one).to_owned()),
            ..Problem::new(format!("{one} is missing"), is_fatal(one))
        };
        let added = |one: &&str| Problem::new(format!("{one} is one more than the source has"), is_fatal(one));
        let mut all = Vec::from_iter(missing.iter().map(lacking).chain(extra.iter().map(added)));
        if (breaks_format || breaks_codes) && all.iter().all(|problem| !problem.is_fatal) {
            let message = match breaks_codes {
                true => "the tags are not paired or ordered as in the source",
                false if self.format.allows_numbering() => {
                    "the placeholders differ from the source's; to reorder them write %2$s, and for a percent sign %%"
                }
                false => "the placeholders differ from the source's in their order or in a stray character",
            };
            all.push(Problem::new(message, true));
        }
        let newlines = |text: &str| (text.starts_with('\n'), text.ends_with('\n'));
        if self.is_gettext && newlines(text) != newlines(&self.source) {
            all.push(Problem::new("a line break at the start or the end differs from the source", true));
        }
        all
    }
}

impl Engine {
    /// With placeholders and tags first, and then terms.
    pub fn check(&self, segment: &Segment, text: &str) -> Vec<Problem> {
        if text.trim().is_empty() {
            return vec![Problem::new("the translation is empty", true)];
        }
        let notes = self.notes([&segment.source, text], segment.format);
        segment.problems(text).into_iter().chain(notes.into_iter().map(|note| Problem::new(note, false))).collect()
    }
}

#[test]
fn only_what_gettext_would_reject_is_fatal() {
    // The format, a source and a translation; and each problem's missing placeholder and whether it is fatal.
    for (name, source, text, expected) in [
        ("c", "%-10s has %d", "%2$d in %1$-12s", &[][..]),
        ("c", "%s has %d", "%s hat eine", &[(Some("%d"), true)]),
        ("c", "%s has %d", "%d in %s", &[(None, true)]),
        ("c", "%s", "%s %s", &[(None, true)]),
        ("c", "done\n", "fertig", &[(None, true)]),
        ("c", "<b>%s</b> with --all", "<b>%s mit --all", &[(Some("</b>"), false)]),
        ("python-brace", "{user} left", "{nutzer} ging", &[(Some("{user}"), true), (None, true)]),
        ("none", "{user} left", "Jemand ging", &[(Some("{user}"), false)]),
    ] {
        let format = lichen_core::text::Format::from_po_flags(&[format!("{name}-format")]);
        let problems = Segment { source: source.into(), format, is_gettext: true, ..Segment::default() }.problems(text);
        let found = Vec::from_iter(problems.iter().map(|one| (one.missing.as_deref(), one.is_fatal)));
        assert_eq!(found, expected, "{text}");
    }
}
