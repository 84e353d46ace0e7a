//! Takes a message apart into sentences that can be translated, and puts their translations together.

use std::borrow::Cow;

use lichen_core::text::{
    Format, Italics, Layout, Mnemonic, Mnemonics, aligned_segments, breakable, composed, halves, is_strftime, numbered,
    placeholders, restored_rst, spliced, unnumbered, with_no_break_spaces, without_emphasis,
};

use crate::agreement::{self, Count};
use crate::cancellation::checkpoint;
use crate::initials::Initials;
use crate::memory::Entry;
use crate::phrase::{Derivation, Lattice};
use crate::translator::Translator;

/// A project's habits, as its memory shows them.
#[derive(Clone, Copy, Default)]
pub struct Habits {
    mnemonics: Mnemonics,
    initials: Initials,
    italics: Italics,
    /// Whether its translations write `%2$s`, which shows that its printf can.
    numbers_arguments: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Alternative {
    pub text: String,
    /// A network's mean log probability of a piece, or a phrase model's score. Zero for what is stored or copied.
    pub score: f32,
    /// A phrase model's. [`crate::Engine::named_features`] names them.
    pub features: Vec<f32>,
    /// With hierarchical rules, one for each sentence that the phrase decoder searched.
    pub derivations: Vec<Derivation>,
}

/// What a search found for one part, best first.
#[derive(Clone)]
pub struct Drafts {
    pub alternatives: Vec<Alternative>,
    pub lattice: Option<Lattice>,
}

/// A sentence, or a part of one that was too long.
pub struct Part<Sentence> {
    pub text: String,
    pub sentence: Sentence,
    pub has_words: bool,
    /// In a plural form, the placeholder that it must agree with.
    pub count: Option<Count>,
    segment: usize,
    spaced: bool,
}

pub struct Message<Sentence> {
    pub parts: Vec<Part<Sentence>>,
    /// `None` for text that is taken just as it is.
    layout: Option<Layout>,
    mnemonic: Option<Mnemonic>,
    habits: Habits,
    format: Format,
    /// Whether the arguments were numbered here, to let the translation reorder them.
    numbered: bool,
}

impl Alternative {
    pub(crate) fn new(text: impl Into<String>, score: f32) -> Self {
        Self { text: text.into(), score, features: Vec::new(), derivations: Vec::new() }
    }
}

impl Drafts {
    /// Goes back to the `first`, if being pressed has made the search write far more.
    pub fn unless_it_runs_on(&mut self, first: Self) {
        if self.alternatives[0].text.len() > first.room() {
            *self = first;
        }
    }

    /// In bytes. Another translation of the same text that is longer than this has run on.
    pub fn room(&self) -> usize {
        self.alternatives[0].text.len() * 4 / 3 + 30
    }
}

impl<Sentence> Part<Sentence> {
    pub fn read_as(&self, sentence: Sentence) -> Self {
        Self { text: self.text.clone(), sentence, ..*self }
    }
}

impl Habits {
    pub fn of<'a>(mut entries: impl Iterator<Item = &'a Entry> + Clone) -> Self {
        let numbers = |entry: &Entry| entry.target.contains("%2$") && !entry.source.contains("%2$");
        let pairs = entries.clone().map(|entry| (entry.source.as_str(), entry.target.as_str()));
        let italics = Italics::learn(pairs.clone());
        let mnemonics = Mnemonics::learn(pairs.clone());
        let initials = Initials::learn(pairs);
        Self { mnemonics, initials, italics, numbers_arguments: entries.any(numbers) }
    }

    /// A pair without its accelerators.
    pub fn unmarked(&self, source: &str, target: &str) -> [String; 2] {
        let [source, target] = [source, target].map(|text| composed(text, Format::default()));
        let (source, mnemonic) = self.mnemonics.strip(&source);
        let target = &*target;
        let target = mnemonic.map_or(Cow::Borrowed(target), |mnemonic| self.mnemonics.strip_target(target, &mnemonic));
        [source, target].map(Cow::into_owned)
    }

    /// A stored translation as pairs of segments, in the form that messages are translated in.
    pub fn segments(&self, source: &str, target: &str) -> Vec<(String, String)> {
        let [source, target] =
            self.unmarked(source, target).map(|text| self.with_numbers(&text, Format::default()).unwrap_or(text));
        let plain = |text: String| without_emphasis(&text).0.trim_end_matches(' ').to_owned();
        let italics = self.italics.within(&source);
        aligned_segments(&breakable(&source), &target)
            .into_iter()
            .map(|(source, target)| italics.prepared_pair(&source, &target).map(plain).into())
            .collect()
    }

    fn with_numbers(&self, text: &str, format: Format) -> Option<String> {
        let allowed = format.allows_numbering() || self.numbers_arguments && format == Format::default();
        let arguments = arguments(text, format);
        let can_number = |directive: &str| !directive.contains('$') && numbered(directive, 1).contains('$');
        let sequential = arguments.iter().all(|(range, _)| can_number(&text[range.clone()]));
        (allowed && sequential && arguments.len() > 1 && !is_strftime(text))
            .then(|| rewrite(text, &arguments, numbered))
    }
}

impl<Sentence: Default> Message<Sentence> {
    pub fn new(text: &str, format: Format, habits: Habits, translator: &impl Translator<Sentence = Sentence>) -> Self {
        let mut message = Self { parts: Vec::new(), layout: None, mnemonic: None, habits, format, numbered: false };
        if !translator.takes_raw_text() {
            message.add_parts(text, 0, translator);
            return message;
        }
        let text = composed(text, format);
        let (text, mnemonic) = habits.mnemonics.strip(&text);
        let with_numbers = habits.with_numbers(&text, format);
        let layout = Layout::of(with_numbers.as_deref().unwrap_or(&text));
        let italics = habits.italics.within(&text);
        for (segment, text) in layout.segments().iter().enumerate() {
            message.add_parts(&italics.prepared(text), segment, translator);
        }
        Self { layout: Some(layout), mnemonic, numbered: with_numbers.is_some(), ..message }
    }

    fn add_parts(&mut self, text: &str, segment: usize, translator: &impl Translator<Sentence = Sentence>) {
        let mut waiting = vec![(text, false)];
        while let Some((text, spaced)) = waiting.pop() {
            checkpoint();
            let read = translator.read(text, self.format);
            match read.is_none().then(|| halves(text)).flatten() {
                Some((first, second)) => {
                    waiting.extend([(second, first.len() + second.len() < text.len()), (first, spaced)])
                }
                None => {
                    let (sentence, has_words) = read.unwrap_or_default();
                    self.parts.push(Part { text: text.to_owned(), sentence, has_words, count: None, segment, spaced });
                }
            }
        }
    }

    /// Hands the message's count to the part that has it.
    pub fn set_count(&mut self, mut count: Count, translator: &impl Translator<Sentence = Sentence>) {
        for part in &mut self.parts {
            let own = agreement::arguments(&part.text, self.format).len();
            if count.argument < own {
                part.count = Some(count);
                return translator.set_count(&mut part.sentence, &part.text, self.format, count);
            }
            count.argument -= own;
        }
    }

    /// The best `count` distinct wholes, given each part's alternatives, best first.
    pub fn assemble(&self, translations: &[Vec<Alternative>], count: usize) -> Vec<Alternative> {
        // Runners-up differ from the best in one part, which keeps the work linear in the message.
        let loss = |(part, rank): (usize, usize)| translations[part][0].score - translations[part][rank].score;
        let mut changes: Vec<_> =
            (0..).zip(translations).flat_map(|(part, all)| (1..all.len()).map(move |rank| (part, rank))).collect();
        changes.retain(|&(part, rank)| translations[part][rank].text != translations[part][0].text);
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
        let mut segments = vec![String::new(); self.layout.as_ref().map_or(1, |layout| layout.segments().len())];
        for (number, (part, alternative)) in self.parts.iter().zip(chosen).enumerate() {
            let source = if self.layout.is_some() { &part.text } else { "" };
            let text = with_no_break_spaces(source, alternative.text.clone());
            let text = if number == 0 { self.habits.initials.follow(source, text) } else { text };
            segments[part.segment].extend([if part.spaced { " " } else { "" }, &text]);
        }
        let mut text = match &self.layout {
            Some(layout) => {
                let restored = layout.segments().iter().zip(segments).map(|(source, text)| restored_rst(source, text));
                layout.render(&Vec::from_iter(restored))
            }
            None => segments.concat(),
        };
        let arguments = if self.numbered { arguments(&text, self.format) } else { Vec::new() };
        if self.numbered && arguments.is_sorted_by_key(|(_, argument)| *argument) {
            text = rewrite(&text, &arguments, |directive, _| unnumbered(directive).into_owned());
        }
        if let Some(mnemonic) = &self.mnemonic {
            text = self.habits.mnemonics.restore(&text, mnemonic);
        }
        let mut features = vec![0.0; chosen.iter().map(|part| part.features.len()).max().unwrap_or(0)];
        chosen.iter().for_each(|part| features.iter_mut().zip(&part.features).for_each(|(sum, value)| *sum += value));
        // Features add up, and so does the score that is made of them. A mean stays a mean.
        let shares = if features.is_empty() { chosen.len().max(1) } else { 1 };
        let derivations = chosen.iter().flat_map(|part| part.derivations.clone()).collect();
        Alternative {
            text,
            score: chosen.iter().map(|part| part.score).sum::<f32>() / shares as f32,
            features,
            derivations,
        }
    }
}

type Argument = (std::ops::Range<usize>, usize);

fn arguments(text: &str, format: Format) -> Vec<Argument> {
    placeholders(text, format).into_iter().filter_map(|found| Some((found.range, found.argument?))).collect()
}

fn rewrite(text: &str, arguments: &[Argument], change: impl Fn(&str, usize) -> String) -> String {
    spliced(text, arguments.iter().map(|(range, argument)| (range.clone(), change(&text[range.clone()], *argument))))
}
