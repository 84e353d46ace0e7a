//! Takes a message apart into sentences that a network can translate, and puts their translations together.

use std::borrow::Cow;

use lichen_core::text::{
    Emphasis, Format, Layout, Mnemonic, Mnemonics, aligned_segments, breakable, composed, halves, numbered,
    placeholders, unnumbered, with_no_break_spaces, without_emphasis,
};

use crate::codec::{Codec, Sentence};
use crate::emphasis::Enclosure;
use crate::memory::Entry;

/// A project's habits, as its memory shows them.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    mnemonics: Mnemonics,
    /// Whether its translations write `%2$s`, which shows that its printf can.
    numbers_arguments: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    pub text: String,
    /// The mean log probability of a piece. Zero for what is stored or copied.
    pub score: f32,
}

/// A sentence, or a part of one that was too long.
pub struct Part {
    pub text: String,
    pub sentence: Sentence,
    pub enclosures: Vec<Enclosure>,
    segment: usize,
    spaced: bool,
}

pub struct Message {
    pub parts: Vec<Part>,
    layout: Layout,
    mnemonic: Option<Mnemonic>,
    habits: Habits,
    format: Format,
    /// Whether the arguments were numbered here, to let the translation reorder them.
    numbered: bool,
}

impl Habits {
    pub fn of(entries: &[Entry]) -> Self {
        let numbers = |entry: &Entry| entry.target.contains("%2$") && !entry.source.contains("%2$");
        let pairs = entries.iter().map(|entry| (entry.source.as_str(), entry.target.as_str()));
        Self { mnemonics: Mnemonics::learn(pairs), numbers_arguments: entries.iter().any(numbers) }
    }

    /// A stored translation as pairs of segments, in the form that messages are translated in.
    pub fn segments(&self, source: &str, target: &str) -> Vec<(String, String)> {
        let [source, target] = [source, target].map(|text| composed(text, Format::default()));
        let ((source, mnemonic), target) = (self.mnemonics.strip(&source), &*target);
        let target = mnemonic.map_or(Cow::Borrowed(target), |mnemonic| self.mnemonics.strip_target(target, &mnemonic));
        let [source, target] =
            [source, target].map(|text| self.with_numbers(&text, Format::default()).map_or(text, Cow::Owned));
        let plain = |text: String| without_emphasis(&text).0.trim_end_matches(' ').to_owned();
        aligned_segments(&breakable(&source), &target)
            .into_iter()
            .map(|(source, target)| (plain(source), plain(target)))
            .collect()
    }

    fn with_numbers(&self, text: &str, format: Format) -> Option<String> {
        let allowed = format.allows_numbering() || self.numbers_arguments && format == Format::default();
        let arguments = arguments(text, format);
        let can_number = |directive: &str| !directive.contains('$') && numbered(directive, 1).contains('$');
        let sequential = arguments.iter().all(|(range, _)| can_number(&text[range.clone()]));
        (allowed && sequential && arguments.len() > 1).then(|| rewrite(text, &arguments, numbered))
    }
}

impl Message {
    pub fn new(text: &str, format: Format, habits: Habits, codec: &Codec, longest: usize) -> Self {
        let text = composed(text, format);
        let (text, mnemonic) = habits.mnemonics.strip(&text);
        let with_numbers = habits.with_numbers(&text, format);
        let layout = Layout::of(with_numbers.as_deref().unwrap_or(&text));
        let mut parts = Vec::new();
        for (segment, text) in layout.segments().iter().enumerate() {
            let mut waiting = vec![(text.as_str(), false)];
            while let Some((text, spaced)) = waiting.pop() {
                // No piece has twenty bytes on average, so longer text is split without being encoded first.
                let encoded = (text.len() <= 20 * longest).then(|| encode(text, format, codec));
                let encoded = encoded.filter(|(sentence, _)| sentence.input.len() <= longest);
                match encoded.is_none().then(|| halves(text)).flatten() {
                    Some((first, second)) => {
                        waiting.extend([(second, first.len() + second.len() < text.len()), (first, spaced)])
                    }
                    None => {
                        let (sentence, enclosures) = encoded.unwrap_or_default();
                        parts.push(Part { text: text.to_owned(), sentence, enclosures, segment, spaced });
                    }
                }
            }
        }
        Self { parts, layout, mnemonic, habits, format, numbered: with_numbers.is_some() }
    }

    /// The best `count` distinct wholes, given each part's alternatives, best first.
    pub fn assemble(&self, translations: &[Vec<Alternative>], count: usize) -> Vec<Alternative> {
        // Runners-up differ from the best in one part, which keeps the work linear in the message.
        let loss = |(part, rank): (usize, usize)| translations[part][0].score - translations[part][rank].score;
        let mut changes: Vec<_> =
            (0..).zip(translations).flat_map(|(part, all)| (1..all.len()).map(move |rank| (part, rank))).collect();
        changes.sort_by(|&a, &b| loss(a).total_cmp(&loss(b)));
        let mut wholes: Vec<Alternative> = Vec::new();
        for (changed, rank) in std::iter::once((0, 0)).chain(changes) {
            let chosen =
                translations.iter().enumerate().map(|(part, all)| &all[if part == changed { rank } else { 0 }]);
            let whole = self.render(&chosen.collect::<Vec<_>>());
            if wholes.iter().all(|other| other.text != whole.text) {
                wholes.push(whole);
            }
            if wholes.len() == count {
                break;
            }
        }
        wholes
    }

    fn render(&self, chosen: &[&Alternative]) -> Alternative {
        let mut segments = vec![String::new(); self.layout.segments().len()];
        for (part, alternative) in self.parts.iter().zip(chosen) {
            let text = with_no_break_spaces(&part.text, alternative.text.clone());
            segments[part.segment].extend([if part.spaced { " " } else { "" }, &text]);
        }
        let mut text = self.layout.render(&segments);
        let arguments = if self.numbered { arguments(&text, self.format) } else { Vec::new() };
        if self.numbered && arguments.is_sorted_by_key(|(_, argument)| *argument) {
            text = rewrite(&text, &arguments, |directive, _| unnumbered(directive).into_owned());
        }
        if let Some(mnemonic) = &self.mnemonic {
            text = self.habits.mnemonics.restore(&text, mnemonic);
        }
        Alternative { text, score: chosen.iter().map(|part| part.score).sum::<f32>() / chosen.len().max(1) as f32 }
    }
}

fn encode(text: &str, format: Format, codec: &Codec) -> (Sentence, Vec<Enclosure>) {
    let (text, emphases) = without_emphasis(&breakable(text));
    let source = |end: usize| codec.source(text[..end].trim_end_matches(' '), format);
    let sentence = source(text.len());
    let before = |end: usize| source(end).input.len().min(sentence.input.len());
    let enclosure = |Emphasis { tags, range }| {
        let first = before(range.start);
        Enclosure { tags, pieces: first..before(range.end).max(first) }
    };
    let enclosures = emphases.into_iter().map(enclosure).collect();
    (sentence, enclosures)
}

type Argument = (std::ops::Range<usize>, usize);

fn arguments(text: &str, format: Format) -> Vec<Argument> {
    placeholders(text, format).into_iter().filter_map(|found| Some((found.range, found.argument?))).collect()
}

fn rewrite(text: &str, arguments: &[Argument], change: impl Fn(&str, usize) -> String) -> String {
    let (mut result, mut done) = (String::new(), 0);
    for (range, argument) in arguments {
        result.extend([&text[done..range.start], &change(&text[range.clone()], *argument)]);
        done = range.end;
    }
    result + &text[done..]
}
