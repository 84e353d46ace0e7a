//! Why a translation is as it is. It is read back afterwards, so this holds for every method and costs a search nothing.

mod confidence;
mod evidence;

use lichen_core::text::Format;
use serde::Serialize;

pub use self::confidence::RUNNERS_UP;
use self::confidence::WordEvidence;
use self::evidence::Evidence;
use crate::guided::WordTrace;
use crate::memory::Entry;
use crate::pairs::sentences;
use crate::words::{Word, is_content};
use crate::{Engine, Origin, Translation};

/// So many of the closest matches are given if they are this close, besides any that a word comes from.
const CLOSEST: usize = 3;
const CLOSE: f32 = 0.3;
/// Two words with a weaker bond come together by chance.
const LEAST_BOND: f32 = 0.1;
/// Of attention, and of bond and nearness: the least that makes a link.
const LEAST_LINK: f32 = 0.02;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reasons {
    /// The chrF to expect against a translator's version, from 0 to 1.
    pub confidence: f32,
    pub words: Vec<WordReason>,
    pub source_words: Vec<Span>,
    /// Closest first.
    pub matches: Vec<Match>,
    pub terms: Vec<FoundTerm>,
}

/// Places count Unicode characters.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Span {
    pub text: String,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct WordReason {
    #[serde(flatten)]
    pub span: Span,
    /// The chance that a translator's version has it.
    pub confidence: f32,
    pub origin: WordOrigin,
    /// The place among the matches of one that has it.
    pub pair: Option<usize>,
    /// Places among the source's words.
    pub links: Vec<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum WordOrigin {
    Memory,
    Glossary,
    Copy,
    Network,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Match {
    pub source: String,
    pub target: String,
    /// The words that the two sources have in common and in order, as a share of both. Only an exact match has 1.
    pub similarity: f32,
    /// The name of its file.
    pub origin: String,
    pub is_correction: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct FoundTerm {
    pub source: String,
    pub target: String,
}

impl Match {
    fn of(entry: &Entry, similarity: f32) -> Self {
        let Entry { source, target, origin, .. } = entry.clone();
        Self { source, target, similarity, origin, is_correction: entry.is_correction() }
    }
}

/// The same words may differ in their endings or marks.
fn inexact(similarity: f32) -> f32 {
    similarity.min(0.99)
}

impl Engine {
    /// For the best alternative of a translation that it made.
    pub fn explain(&self, source: &str, translation: &Translation) -> Reasons {
        let evidence = Evidence::new(self, [source, &translation.alternatives[0].text]);
        let given = confidence::of_given(translation);
        let whole = given.unwrap_or_else(|| confidence::of_text(&evidence, translation));
        let (traces, joints) = (self.traces(&evidence, translation.origin), evidence.joints());
        let terms = self.models.glossary.find(source, Format::default());
        let (mut matches, mut cited) = (self.first_matches(&evidence, translation), Vec::new());
        let mut words = Vec::new();
        for ((at, word), span) in evidence.words[1].iter().enumerate().zip(spans(&evidence, 1)) {
            let (near, trace) = (evidence.near(1, at), traces[at].as_ref());
            let link = link(&evidence, at, trace.map(|trace| &trace.1[..]));
            let is_copied = near.clone().any(|source| evidence.is_same([source, at]));
            let mut bytes = evidence.words[0][near.clone()].iter().map(|word| &word.range);
            let (first, last) =
                (bytes.clone().next().map_or(0, |one| one.start), bytes.next_back().map_or(0, |one| one.end));
            let mut in_reach = terms[terms.partition_point(|term| term.range.end <= first)..]
                .iter()
                .take_while(|term| term.range.start < last);
            let witness = self.witness(&evidence, at, link, joints[at] || joints[at + 1]);
            let origin = match translation.origin {
                Origin::Memory => WordOrigin::Memory,
                _ if in_reach.any(|term| term.has_word(&span.text)) => WordOrigin::Glossary,
                _ if is_copied || word.is_placeholder => WordOrigin::Copy,
                Origin::Neural => WordOrigin::Network,
                Origin::Guided if witness.is_none() => WordOrigin::Network,
                _ => WordOrigin::Memory,
            };
            cited.push(witness.filter(|_| origin == WordOrigin::Memory && given.is_none()));
            let (log_probs, support, joints) =
                (trace.map(|trace| trace.0), evidence.support(at), [joints[at], joints[at + 1]]);
            let own = WordEvidence { log_probs, support, joints, is_copied, is_content: is_content(word.key) };
            let confidence = given.unwrap_or_else(|| confidence::of_word(own, translation.origin, whole));
            let pair = (translation.origin == Origin::Memory && !matches.is_empty()).then_some(0);
            words.push(WordReason { span, confidence, origin, pair, links: link.into_iter().collect() });
        }
        for (rank, &(pair, similarity)) in evidence.matches.iter().enumerate() {
            let found = Match::of(self.memory.entry(pair), inexact(similarity));
            let is_new = matches.iter().all(|other| (&other.source, &other.target) != (&found.source, &found.target));
            if cited.contains(&Some(rank)) || is_new && matches.len() < CLOSEST && similarity >= CLOSE {
                words
                    .iter_mut()
                    .zip(&cited)
                    .filter(|one| *one.1 == Some(rank))
                    .for_each(|one| one.0.pair = Some(matches.len()));
                matches.push(found);
            }
        }
        let terms = terms.iter().filter_map(|term| {
            Some(FoundTerm { source: source[term.range.clone()].into(), target: term.targets.first()?.clone() })
        });
        Reasons { confidence: whole, words, source_words: spans(&evidence, 0), matches, terms: terms.collect() }
    }

    /// A draft's confidence, and a line for its reviewer. No network runs for this.
    pub(crate) fn assess(&self, source: &str, translation: &Translation) -> (f32, String) {
        let (confidence, matched) = match (confidence::of_given(translation), translation.origin) {
            (Some(confidence), Origin::Memory) => (confidence, "exact match".to_owned()),
            (Some(confidence), _) => (confidence, "copied".to_owned()),
            (None, _) => {
                let evidence = Evidence::new(self, [source, &translation.alternatives[0].text]);
                let similarity = Some(inexact(evidence.similarity())).filter(|&one| one >= CLOSE);
                let matched = similarity.map_or("no match".to_owned(), |one| format!("{:.0}% match", 100.0 * one));
                (confidence::of_text(&evidence, translation), matched)
            }
        };
        let caution = if translation.notes.is_empty() { "" } else { ", goes against the glossary" };
        (confidence, format!("Lichen: {matched}, confidence {:.0}%{caution}", 100.0 * confidence))
    }

    /// For an exact match, the pair that it is.
    fn first_matches(&self, evidence: &Evidence, translation: &Translation) -> Vec<Match> {
        let ranked = self.memory.ranked(crate::memory::Request { text: evidence.texts[0], ..Default::default() });
        let same = ranked.into_iter().find(|entry| entry.target.trim() == evidence.texts[1].trim());
        Vec::from_iter(same.filter(|_| translation.origin == Origin::Memory).map(|entry| Match::of(entry, 1.0)))
    }

    /// The rank of the closest match that has a target word for the same reason. `is_joined` is whether any has it beside
    /// the same neighbour.
    fn witness(&self, evidence: &Evidence, target: usize, link: Option<usize>, is_joined: bool) -> Option<usize> {
        let key = evidence.words[1][target].key;
        let sources = evidence
            .near(1, target)
            .filter(|&at| Some(at) == link || is_content(key) && evidence.bond([at, target]) >= LEAST_BOND);
        let sources: Vec<usize> = sources.collect();
        evidence.matches.iter().position(|&(pair, similarity)| {
            let shares_source =
                sources.iter().any(|&at| evidence.company(at).pairs.binary_search(&(pair as u32)).is_ok());
            self.recall().target(pair).contains(&key) && (shares_source || is_joined && similarity >= CLOSE)
        })
    }

    /// For each target word that a network has read: its two log probabilities, and its share of some source words.
    fn traces(&self, evidence: &Evidence, origin: Origin) -> Vec<Option<Trace>> {
        let mut all = vec![None; evidence.words[1].len()];
        let Some(guided) = self.models.guided.as_ref().filter(|_| !origin.is_given() && origin != Origin::Phrase)
        else {
            return all;
        };
        let steered = guided.steered(origin != Origin::Neural && !self.memory.is_empty());
        let [source, target] = evidence.texts.map(str::to_owned);
        let (entry, mut done) = ([Entry { source, target, ..Entry::default() }], [0; 2]);
        for texts in sentences(&entry, self.habits, self.is_tokenized()) {
            let words = [0, 1].map(|side| self.readers[side].words(&texts[side]));
            let places = [0, 1].map(|side| places(&words[side], &evidence.words[side], &mut done[side]));
            let traced = steered.trace([&texts[0], &texts[1]], [&words[0], &words[1]]).unwrap_or_default();
            for (WordTrace { own, steered, origin }, place) in traced.into_iter().zip(&places[1]) {
                let shares = places[0].iter().zip(origin).filter_map(|(place, share)| Some(((*place)?, share)));
                place.iter().for_each(|&place| all[place] = Some(([own, steered], shares.clone().collect())));
            }
        }
        all
    }
}

type Trace = ([f32; 2], Vec<(usize, f32)>);

/// Where a sentence's words are among those of its whole text, which also has tags, from `done` on.
fn places(words: &[Word], whole: &[Word], done: &mut usize) -> Vec<Option<usize>> {
    let place = |word: &Word| {
        *done += whole[*done..].iter().take(16).position(|other| other.key == word.key)? + 1;
        Some(*done - 1)
    };
    words.iter().map(place).collect()
}

/// The source word that a target word most likely translates.
fn link(evidence: &Evidence, target: usize, shares: Option<&[(usize, f32)]>) -> Option<usize> {
    let ([sources, targets], word) = (&evidence.words, &evidence.words[1][target]);
    let weight = |source: usize| {
        let distance =
            ((source as f32 + 0.5) / sources.len() as f32 - (target as f32 + 0.5) / targets.len() as f32).abs();
        let is_alike = is_content(sources[source].key) == is_content(word.key);
        let bond = evidence.bond([source, target]) * if is_alike { 1.0 } else { 0.3 };
        let attention =
            shares.and_then(|shares| shares.iter().find(|share| share.0 == source)).map_or(0.0, |share| share.1);
        match evidence.is_same([source, target]) {
            true => 3.0 - distance + attention,
            false if word.is_placeholder || sources[source].is_placeholder => 0.0,
            false => (bond + if is_alike { 0.03 } else { 0.0 }) * (-2.0 * distance).exp() + attention * (0.3 + bond),
        }
    };
    let best = evidence.near(1, target).map(|source| (source, weight(source))).max_by(|a, b| a.1.total_cmp(&b.1));
    best.filter(|best| best.1 >= LEAST_LINK).map(|best| best.0)
}

fn spans(evidence: &Evidence, side: usize) -> Vec<Span> {
    let (text, mut done, mut end) = (evidence.texts[side], 0, 0);
    let span = |Word { range, .. }: &Word| {
        let start = end + text[std::mem::replace(&mut done, range.end)..range.start].chars().count();
        end = start + text[range.clone()].chars().count();
        Span { text: text[range.clone()].to_owned(), start, end }
    };
    evidence.words[side].iter().map(span).collect()
}
