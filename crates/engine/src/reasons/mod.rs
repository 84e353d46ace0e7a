//! Why a translation is as it is. It is read back afterwards, so this holds for every method and costs a search nothing.

mod confidence;
mod evidence;
mod links;

use lichen_core::text::Format;
use serde::{Serialize, Serializer};

pub use self::confidence::RUNNERS_UP;
use self::confidence::WordEvidence;
use self::evidence::Evidence;
use crate::cancellation::checkpoint;
use crate::memory::{Entry, Request};
use crate::words::{Word, is_content};
use crate::{Engine, Origin, Translation};

/// So many of the closest matches are given if they are this close, besides any that a word comes from.
const CLOSEST: usize = 3;
const CLOSE: f32 = 0.3;
/// Two words with a weaker bond come together by chance.
const LEAST_BOND: f32 = 0.1;

#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Reasons {
    /// The chrF to expect against a translator's version, from 0 to 1.
    #[serde(serialize_with = "rounded")]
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
    #[serde(serialize_with = "rounded")]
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
    #[serde(serialize_with = "rounded")]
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

fn rounded<S: Serializer>(share: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((f64::from(*share) * 1000.0).round() / 1000.0)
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
        checkpoint();
        let evidence = Evidence::new(self, [source, &translation.alternatives[0].text]);
        let given = confidence::of_given(translation);
        let method = translation.origin;
        let whole = given.unwrap_or_else(|| confidence::of_text(&evidence, translation));
        let traces = self.traces(&evidence, method);
        let joints = evidence.joints();
        let terms = self.models.glossary.find(source, Format::default());
        let links = links::links(&evidence, &traces);
        let reason = |(at, span): (usize, Span)| {
            let is_copied = evidence.is_copied(at);
            let of_term = evidence.term_words(&terms, at);
            let witness = self.witness(&evidence, at, links[at], joints[at] || joints[at + 1]);
            let origin = match method {
                Origin::Memory | Origin::Adapted => WordOrigin::Memory,
                _ if !of_term.is_empty() => WordOrigin::Glossary,
                _ if is_copied || evidence.words[1][at].is_placeholder => WordOrigin::Copy,
                Origin::Neural => WordOrigin::Network,
                Origin::Guided if witness.is_none() => WordOrigin::Network,
                _ => WordOrigin::Memory,
            };
            let own = WordEvidence {
                log_probs: traces[at].as_ref().map(|trace| trace.log_probs),
                support: evidence.support(at),
                joints: [joints[at], joints[at + 1]],
                is_copied,
                is_content: is_content(evidence.words[1][at].key),
            };
            let confidence = given.unwrap_or_else(|| confidence::of_word(own, method, whole));
            let pair = witness.filter(|_| origin == WordOrigin::Memory && given.is_none());
            let links = if of_term.is_empty() { links[at].into_iter().collect() } else { of_term };
            WordReason { span, confidence, origin, pair, links }
        };
        let mut words: Vec<_> = spans(&evidence, 1).into_iter().enumerate().map(reason).collect();
        let matches = self.shown_matches(&evidence, method, &mut words);
        let terms = terms.iter().filter_map(|term| {
            Some(FoundTerm { source: source[term.range.clone()].into(), target: term.targets.first()?.clone() })
        });
        Reasons { confidence: whole, words, source_words: spans(&evidence, 0), matches, terms: terms.collect() }
    }

    /// A draft's confidence, and a line for its reviewer. No network runs for this.
    pub(crate) fn assess(&self, source: &str, translation: &Translation) -> (f32, String) {
        let (confidence, matched) = match (confidence::of_given(translation), translation.origin) {
            (Some(confidence), Origin::Memory) => (confidence, "exact match".to_owned()),
            (Some(confidence), Origin::Adapted) => (confidence, "adapted match".to_owned()),
            (Some(confidence), Origin::Glossary) => (confidence, "term".to_owned()),
            (Some(confidence), _) => (confidence, "copied".to_owned()),
            (None, _) => {
                let evidence = Evidence::new(self, [source, &translation.alternatives[0].text]);
                let similarity = Some(inexact(evidence.similarity())).filter(|&one| one >= CLOSE);
                let matched = similarity.map_or("no match".to_owned(), |one| format!("{:.0}% match", 100.0 * one));
                (confidence::of_text(&evidence, translation), matched)
            }
        };
        let caution = match translation.notes.is_empty() {
            true => "",
            false if translation.is_overcopied => ", repeats the translation of another text",
            false => ", goes against the glossary",
        };
        (confidence, format!("Lichen: {matched}, confidence {:.0}%{caution}", 100.0 * confidence))
    }

    /// Each word's `pair` goes from a place among the evidence's matches to one among these.
    fn shown_matches(&self, evidence: &Evidence, method: Origin, words: &mut [WordReason]) -> Vec<Match> {
        let mut ranked = self.memory.ranked(Request { text: evidence.texts[0], ..Request::default() }).into_iter();
        let exact = ranked.find(|entry| method == Origin::Memory && entry.target.trim() == evidence.texts[1].trim());
        let mut shown = Vec::from_iter(exact.map(|entry| Match::of(entry, 1.0)));
        let mut places = Vec::new();
        for (rank, &(pair, similarity)) in evidence.matches.iter().enumerate() {
            let found = Match::of(self.memory.entry(pair), inexact(similarity));
            let same = shown.iter().position(|other| (&other.source, &other.target) == (&found.source, &found.target));
            places.push(same.unwrap_or(shown.len()));
            let is_wanted =
                shown.len() < CLOSEST && similarity >= CLOSE || words.iter().any(|word| word.pair == Some(rank));
            shown.extend((same.is_none() && is_wanted).then_some(found));
        }
        words.iter_mut().for_each(|word| word.pair = word.pair.map(|rank| places[rank]).or(exact.map(|_| 0)));
        shown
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
}

fn spans(evidence: &Evidence, side: usize) -> Vec<Span> {
    let text = evidence.texts[side];
    let mut done = 0;
    let mut end = 0;
    let span = |Word { range, .. }: &Word| {
        let start = end + text[std::mem::replace(&mut done, range.end)..range.start].chars().count();
        end = start + text[range.clone()].chars().count();
        Span { text: text[range.clone()].to_owned(), start, end }
    };
    evidence.words[side].iter().map(span).collect()
}
