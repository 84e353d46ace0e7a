//! Quality estimation and provenance: how far to trust a translation, and where each of its words comes from.
//!
//! Both are read back from the finished text, so one piece of code serves every method and costs a search nothing.

mod confidence;
mod evidence;
mod links;

use lichen_core::checkpoint;
use lichen_core::text::Format;
use lichen_decoding::{Origin, Translation};
use lichen_memory::{Entry, ForcedDecoder, Glossary, Memory, Request, Word, is_content};
use serde::{Serialize, Serializer};

pub use self::confidence::ConfidenceInputs;
use self::evidence::{Evidence, LEAST_DICE};

/// So many of the closest matches are given if they are this close, besides any that a word comes from.
const CLOSEST: usize = 3;
const CLOSE: f32 = 0.3;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct QualityEstimate {
    /// The chrF to expect against a translator's version, from 0 to 1.
    #[serde(serialize_with = "rounded")]
    pub confidence: f32,
    pub words: Vec<WordEstimate>,
    pub source_words: Vec<WordSpan>,
    /// Closest first.
    pub matches: Vec<Match>,
    pub terms: Vec<FoundTerm>,
    /// What the confidences were computed from, if a search made the translation.
    #[serde(skip)]
    pub inputs: Option<ConfidenceInputs>,
}

/// Places count Unicode characters.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WordSpan {
    pub text: String,
    pub start: usize,
    pub end: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct WordEstimate {
    #[serde(flatten)]
    pub span: WordSpan,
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
pub enum WordOrigin {
    Memory,
    Glossary,
    Copy,
    Network,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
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

/// Estimates the quality of the translations that an engine has made.
pub struct Estimator<'a> {
    /// The engine's memory.
    pub memory: &'a Memory,
    /// The engine's terms.
    pub glossary: &'a Glossary,
}

impl Estimator<'_> {
    /// The whole estimate for the best alternative. `network` is the one that had a part in the translation, if any did.
    pub fn explain(
        &self,
        source: &str,
        translation: &Translation,
        network: Option<&dyn ForcedDecoder>,
    ) -> QualityEstimate {
        checkpoint();
        let evidence = Evidence::new(self.memory, source, translation.text());
        let given = confidence::of_given(translation);
        let mut inputs = ConfidenceInputs::of(&evidence, translation);
        let whole = given.unwrap_or_else(|| inputs.confidence(translation));
        let forced = links::force_decode(self.memory, network, &evidence);
        let terms = self.glossary.find(source, Format::default());
        let links = links::links(&evidence, &forced);
        let estimate = |(at, span): (usize, WordSpan)| {
            let of_term = evidence.term_words(&terms, at);
            let witness = self.witness(&evidence, at, links[at], evidence.bigrams[at] || evidence.bigrams[at + 1]);
            let origin = match translation.origin {
                Origin::Memory | Origin::Adapted => WordOrigin::Memory,
                _ if !of_term.is_empty() => WordOrigin::Glossary,
                _ if evidence.is_copied(at) || evidence.words[1][at].is_placeholder => WordOrigin::Copy,
                Origin::Neural => WordOrigin::Network,
                Origin::Guided if witness.is_none() => WordOrigin::Network,
                _ => WordOrigin::Memory,
            };
            let confidence =
                given.unwrap_or_else(|| inputs.add_word(&evidence, forced[at].as_ref().map(|word| &word.0), whole));
            let pair = witness.filter(|_| origin == WordOrigin::Memory && given.is_none());
            let links = if of_term.is_empty() { links[at].into_iter().collect() } else { of_term };
            WordEstimate { span, confidence, origin, pair, links }
        };
        let mut words: Vec<_> = spans(&evidence, 1).into_iter().enumerate().map(estimate).collect();
        let matches = self.shown_matches(&evidence, translation.origin, &mut words);
        let terms = terms
            .into_iter()
            .filter_map(|term| Some(FoundTerm { source: term.source, target: term.targets.first()?.clone() }));
        QualityEstimate {
            confidence: whole,
            words,
            source_words: spans(&evidence, 0),
            matches,
            terms: terms.collect(),
            inputs: given.is_none().then_some(inputs),
        }
    }

    /// A draft's confidence, and a line for its reviewer. No network runs for this.
    pub fn summarize(&self, source: &str, translation: &Translation) -> (f32, String) {
        let (confidence, matched) = match (confidence::of_given(translation), translation.origin) {
            (Some(confidence), Origin::Memory) => (confidence, "exact match".to_owned()),
            (Some(confidence), Origin::Adapted) => (confidence, "adapted match".to_owned()),
            (Some(confidence), Origin::Glossary) => (confidence, "term".to_owned()),
            (Some(confidence), _) => (confidence, "copied".to_owned()),
            (None, _) => {
                let evidence = Evidence::new(self.memory, source, translation.text());
                let similarity = Some(inexact(evidence.similarity())).filter(|&one| one >= CLOSE);
                let matched = similarity.map_or("no match".to_owned(), |one| format!("{:.0}% match", 100.0 * one));
                (ConfidenceInputs::of(&evidence, translation).confidence(translation), matched)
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
    fn shown_matches(&self, evidence: &Evidence, method: Origin, words: &mut [WordEstimate]) -> Vec<Match> {
        let mut ranked = self.memory.ranked(Request::new(evidence.texts[0])).into_iter();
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
            .filter(|&at| Some(at) == link || is_content(key) && evidence.dice([at, target]) >= LEAST_DICE);
        let sources: Vec<usize> = sources.collect();
        evidence.matches.iter().position(|&(pair, similarity)| {
            let shares_source =
                sources.iter().any(|&at| evidence.cooccurrence(at).pairs.binary_search(&(pair as u32)).is_ok());
            self.memory.index().target(pair).contains(&key) && (shares_source || is_joined && similarity >= CLOSE)
        })
    }
}

fn spans(evidence: &Evidence, side: usize) -> Vec<WordSpan> {
    let text = evidence.texts[side];
    let mut done = 0;
    let mut end = 0;
    let span = |Word { range, .. }: &Word| {
        let start = end + text[std::mem::replace(&mut done, range.end)..range.start].chars().count();
        end = start + text[range.clone()].chars().count();
        WordSpan { text: text[range.clone()].to_owned(), start, end }
    };
    evidence.words[side].iter().map(span).collect()
}
