//! Near twins that differ in one word, from which a gate learns not to follow a close match past a change of meaning.

use std::ops::Range;

use lichen_core::text::{single_spaced, spliced};
use lichen_memory::{Memory, SentencePair};

/// The least Dice score of two words that are edited together.
const MIN_DICE: f32 = 0.45;
/// The fewest words of a source whose twin is still a close match.
const MIN_WORDS: usize = 4;

/// A pair to translate, and the twin of it that the memory is to hold.
pub type Twins = [SentencePair<'static>; 2];

/// A pair in which one word is known to translate another.
struct Linked<'a> {
    texts: [&'a str; 2],
    words: [Range<usize>; 2],
}

impl<'a> Linked<'a> {
    fn new(memory: &Memory, pair: &'a SentencePair, random: &mut fastrand::Rng) -> Option<Self> {
        let found = memory.words(&pair.source, &pair.target);
        let [sources, targets] = &found.words;
        let link = |source: &lichen_memory::Word| {
            let cooccurrence = memory.index().cooccurrence(source.key, usize::MAX);
            let mut fitting = targets.iter().filter(|target| cooccurrence.dice(target.key) >= MIN_DICE);
            let target = fitting.next().filter(|_| fitting.next().is_none())?;
            let is_alone = sources.iter().filter(|other| other.key == source.key).count() == 1;
            (is_alone && !source.is_placeholder && !target.is_placeholder)
                .then(|| [source.range.clone(), target.range.clone()])
        };
        let links = Vec::from_iter(sources.iter().filter(|_| sources.len() >= MIN_WORDS).filter_map(link));
        Some(Self { texts: found.texts, words: random.choice(links)? })
    }

    fn word(&self, side: usize) -> &'a str {
        &self.texts[side][self.words[side].clone()]
    }

    /// Two translations with the same ending and case are most likely the same part of speech.
    fn kind(&self) -> (bool, Vec<char>) {
        (self.word(1).starts_with(char::is_uppercase), self.word(1).chars().rev().take(2).collect())
    }

    fn with(&self, words: [&str; 2]) -> SentencePair<'static> {
        let edited = |side: usize| spliced(self.texts[side], [(self.words[side].clone(), words[side].to_owned())]);
        let [source, target] = [0, 1].map(|side| single_spaced(edited(side).trim()).into_owned());
        SentencePair::new(source, target)
    }
}

/// Twins for up to `most` of a memory's pairs. In turn, the stored twin has another word, lacks a word, and has one more.
pub fn twins(memory: &Memory, pairs: &[SentencePair], most: usize, random: &mut fastrand::Rng) -> Vec<Twins> {
    let mut chosen = random.choose_multiple(pairs, most);
    random.shuffle(&mut chosen);
    let linked = Vec::from_iter(chosen.into_iter().filter_map(|pair| Linked::new(memory, pair, random)));
    let edited = |(number, one): (usize, &Linked)| {
        let whole = one.with([one.word(0), one.word(1)]);
        let mut others =
            linked[number..].iter().filter(|other| other.word(0) != one.word(0) && other.kind() == one.kind());
        match number % 4 {
            0 | 1 => others.next().map(|other| [whole, one.with([other.word(0), other.word(1)])]),
            2 => Some([whole, one.with(["", ""])]),
            _ => Some([one.with(["", ""]), whole]),
        }
    };
    linked.iter().enumerate().filter_map(edited).collect()
}

#[test]
fn twins_differ_in_one_word_and_in_its_translation() {
    let words = [("red", "rote"), ("old", "alte"), ("last", "letzte"), ("wide", "breite")];
    let frames = [("open a {} file", "eine {} Datei öffnen"), ("you see one {} door", "du siehst 1 {} Tür")];
    let entry = |(word, frame): (&(&str, &str), &(&str, &str))| lichen_memory::Entry {
        source: frame.0.replace("{}", word.0),
        target: frame.1.replace("{}", word.1),
        ..Default::default()
    };
    let entries = words.iter().flat_map(|word| frames.iter().map(move |frame| (word, frame))).map(entry);
    let languages = lichen_core::LanguagePair { from: "en".parse().unwrap(), to: "de".parse().unwrap() };
    let memory = Memory::new(&languages, false, entries);
    let found = twins(&memory, &memory.counted_sentences(), 8, &mut fastrand::Rng::with_seed(1));
    assert!(found.len() >= 4);
    for [one, other] in &found {
        assert_ne!(one.source, other.source);
        for (pair, (source, target)) in [one, other].into_iter().flat_map(|pair| words.map(|word| (pair, word))) {
            assert_eq!(pair.source.contains(source), pair.target.contains(target), "{}", pair.source);
        }
    }
}
