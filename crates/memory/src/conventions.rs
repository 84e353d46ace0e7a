//! A project's conventions, as its memory shows them: accelerators, italics and numbered arguments.

use std::borrow::Cow;

use lichen_core::text::{
    Format, Italics, Mnemonics, aligned_segments, breakable, composed, is_strftime, numbered, placeholders, spliced,
    unnumbered, without_emphasis,
};

use crate::entry::Entry;

/// The conventions of a project. They are counts that add up, so learning a pair takes the same time in any memory.
#[derive(Clone, Copy, Default, serde::Serialize, serde::Deserialize)]
pub struct Conventions {
    /// How the project marks a keyboard accelerator.
    pub mnemonics: Mnemonics,

    /// Whether the project translates a word in italics.
    pub italics: Italics,
    /// Whether any translation writes `%2$s`, which shows that the project's printf accepts it.
    numbers_arguments: bool,
}

impl Conventions {
    /// Adds the evidence of more pairs.
    pub(crate) fn learn(self, entries: &[Entry]) -> Self {
        let numbers = |entry: &Entry| entry.target.contains("%2$") && !entry.source.contains("%2$");
        let pairs = entries.iter().map(|entry| (entry.source.as_str(), entry.target.as_str()));
        Self {
            mnemonics: self.mnemonics.learn(pairs.clone()),
            italics: self.italics.learn(pairs),

            numbers_arguments: self.numbers_arguments || entries.iter().any(numbers),
        }
    }

    /// A source and its translation, in that order, without their accelerators.
    pub fn unmarked(&self, source: &str, target: &str) -> [String; 2] {
        let source = composed(source, Format::default());
        let target = composed(target, Format::default());
        let (source, mnemonic) = self.mnemonics.strip(&source);
        let target = &*target;
        let target = mnemonic.map_or(Cow::Borrowed(target), |mnemonic| self.mnemonics.strip_target(target, &mnemonic));
        [source, target].map(Cow::into_owned)
    }

    /// A stored translation as pairs of segments, in the form that messages are translated in.
    pub fn segments(&self, source: &str, target: &str) -> Vec<(String, String)> {
        let [source, target] =
            self.unmarked(source, target).map(|text| self.with_positions(&text, Format::default()).unwrap_or(text));
        let plain = |text: String| without_emphasis(&text).0.trim_end_matches(' ').to_owned();
        let italics = self.italics.within(&source);
        aligned_segments(&breakable(&source), &target)
            .into_iter()
            .map(|(source, target)| italics.prepared_pair(&source, &target).map(plain).into())
            .collect()
    }

    /// The text with `%1$s` and `%2$d` for `%s` and `%d`, so that a translation may reorder them, if the project can
    /// use that.
    pub fn with_positions(&self, text: &str, format: Format) -> Option<String> {
        let allowed = format.allows_numbering() || self.numbers_arguments && format == Format::default();
        let positional = positional(text, format);
        let can_number = |directive: &str| !directive.contains('$') && numbered(directive, 1).contains('$');
        let sequential = positional.iter().all(|(range, _)| can_number(&text[range.clone()]));
        (allowed && sequential && positional.len() > 1 && !is_strftime(text))
            .then(|| rewrite(text, &positional, numbered))
    }
}

/// Undoes [`Conventions::with_positions`], unless the translation has reordered its arguments.
pub fn without_positions(text: String, format: Format) -> String {
    let found = positional(&text, format);
    match found.is_sorted_by_key(|(_, argument)| *argument) {
        true => rewrite(&text, &found, |directive, _| unnumbered(directive).into_owned()),
        false => text,
    }
}

/// The bytes of a directive, and the number of the argument that it prints.
type Argument = (std::ops::Range<usize>, usize);

fn positional(text: &str, format: Format) -> Vec<Argument> {
    placeholders(text, format).into_iter().filter_map(|found| Some((found.range, found.argument?))).collect()
}

fn rewrite(text: &str, positional: &[Argument], change: impl Fn(&str, usize) -> String) -> String {
    spliced(text, positional.iter().map(|(range, argument)| (range.clone(), change(&text[range.clone()], *argument))))
}
