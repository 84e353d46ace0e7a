//! Quality estimation and provenance: how far to trust a translation, and where each of its words comes from.
//!
//! Both are read back from the finished text, so one piece of code serves every method and costs a search nothing.

mod confidence;
mod evidence;
mod links;
mod unknown;

use lichen_core::checkpoint;
use lichen_core::text::Format;
use lichen_decoding::{ContextFit, Origin, Translation};
use lichen_memory::{Entry, ForcedDecoder, Glossary, Memory, Request, Word, is_content};
use serde::{Serialize, Serializer};

pub use self::confidence::ConfidenceInputs;
use self::evidence::{Evidence, MIN_DICE};
use self::unknown::UnknownWords;
use crate::statistics::sentence_chrf;

/// This many of the closest matches are listed if they are [`CLOSE`], besides any that a word comes from.
const CLOSEST: usize = 3;
/// The least similarity of a match that is worth naming.
const CLOSE: f32 = 0.3;

/// How far to trust a translation and each of its words, and which matches and terms they come from.
#[derive(Debug, Serialize)]
pub struct QualityEstimate {
    /// The chrF to expect against a translator's version, from 0 to 1.
    #[serde(serialize_with = "rounded")]
    pub confidence: f32,
    /// The words of the translation, in order.
    pub words: Vec<WordEstimate>,
    source_words: Vec<WordSpan>,
    /// The exact and fuzzy matches, closest first.
    matches: Vec<Match>,
    terms: Vec<FoundTerm>,
    /// What the confidences were computed from, if a search made the translation.
    #[serde(skip)]
    pub inputs: Option<ConfidenceInputs>,
}

/// A word and its place in its text.
#[derive(Debug, Serialize)]
pub struct WordSpan {
    text: String,
    /// The index of the word's first Unicode character.
    pub start: usize,
    /// The index of the Unicode character after the word.
    pub end: usize,
}

/// The confidence and the provenance of one word of a translation.
#[derive(Debug, Serialize)]
pub struct WordEstimate {
    /// The word and its place in the translation.
    #[serde(flatten)]
    pub span: WordSpan,
    /// The chance that a translator's version has the word.
    #[serde(serialize_with = "rounded")]
    pub confidence: f32,
    /// Where the word most likely comes from.
    pub origin: WordOrigin,
    /// The index in [`QualityEstimate::matches`] of a match that has the word.
    pair: Option<usize>,
    /// The indices of the source words that the word translates.
    links: Vec<usize>,
}

/// Where a word of a translation comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WordOrigin {
    /// A stored translation, or the phrases that were counted from the memory.
    Memory,
    /// The target of a term in the source.
    Glossary,
    /// The source, which has the same word or placeholder.
    Copy,
    /// The network, with no match to account for the word.
    Network,
}

/// A stored pair whose source resembles the one that was translated.
#[derive(Debug, Serialize)]
struct Match {
    source: String,
    target: String,
    /// The words that the two sources have in common and in order, as a share of both. Only an exact match has 1.
    #[serde(serialize_with = "rounded")]
    similarity: f32,
    /// The name of the file that the pair came from.
    origin: String,
    is_correction: bool,
}

/// A glossary term in the source, with its first target.
#[derive(Debug, Serialize)]
struct FoundTerm {
    source: String,
    target: String,
}

/// Estimates the quality of the translations that an engine has made.
pub struct Estimator<'a> {
    /// The engine's memory.
    pub memory: &'a Memory,
    /// The engine's terms.
    pub glossary: &'a Glossary,
}

impl Estimator<'_> {
    /// The whole estimate for the best alternative. `network` is the one that had a part in the translation, if any
    /// did.
    pub fn explain(
        &self,
        source: &str,
        translation: &Translation,
        network: Option<&dyn ForcedDecoder>,
    ) -> QualityEstimate {
        checkpoint();
        let evidence = Evidence::new(self.memory, source, translation.text());
        let given = confidence::of_given(translation);
        let mut inputs = ConfidenceInputs::of(self.memory, &evidence, translation);
        let whole = given.unwrap_or_else(|| inputs.confidence(translation));
        let unknown = UnknownWords::of(self.memory, self.glossary, &evidence, translation.origin);
        let forced = links::force_decode(self.memory, network, &evidence);
        let terms = self.glossary.find(source, Format::default());
        let links = links::links(&evidence, &forced);
        let estimate = |(at, span): (usize, WordSpan)| {
            let of_term = evidence.term_words(&terms, at);
            let supporting_match =
                self.supporting_match(&evidence, at, links[at], evidence.bigrams[at] || evidence.bigrams[at + 1]);
            let origin = match translation.origin {
                Origin::Memory | Origin::Adapted => WordOrigin::Memory,
                _ if !of_term.is_empty() => WordOrigin::Glossary,
                _ if evidence.is_copied(at) || evidence.words[1][at].is_placeholder => WordOrigin::Copy,
                Origin::Neural => WordOrigin::Network,
                Origin::Guided if supporting_match.is_none() => WordOrigin::Network,
                _ => WordOrigin::Memory,
            };
            let confidence =
                given.unwrap_or_else(|| inputs.add_word(&evidence, forced[at].as_ref().map(|word| &word.0), whole));
            let is_unknown = links[at].is_some_and(|source| unknown.places.contains(&source));
            let confidence = if is_unknown { confidence.min(confidence::UNKNOWN_WORD) } else { confidence };
            let pair = supporting_match.filter(|_| origin == WordOrigin::Memory && given.is_none());
            let links = if of_term.is_empty() { links[at].into_iter().collect() } else { of_term };
            WordEstimate { span, confidence, origin, pair, links }
        };
        let mut words: Vec<_> = spans(&evidence, 1).into_iter().enumerate().map(estimate).collect();
        let matches = self.shown_matches(&evidence, translation.origin, &mut words);
        let terms = terms
            .into_iter()
            .filter_map(|term| Some(FoundTerm { source: term.source, target: term.targets.first()?.clone() }));
        QualityEstimate {
            confidence: confidence::with_unknown_words(whole, &unknown),
            words,
            source_words: spans(&evidence, 0),
            matches,
            terms: terms.collect(),
            inputs: given.is_none().then_some(inputs),
        }
    }

    /// A draft's confidence, and a line for its reviewer. No network runs for this.
    pub fn summarize(&self, source: &str, translation: &Translation) -> (f32, String) {
        let (confidence, matched) = match confidence::of_given(translation) {
            Some(confidence) => {
                let matched = match translation.origin {
                    Origin::Memory if translation.context_fit != ContextFit::Same => "exact match from another context",
                    Origin::Memory => "exact match",
                    Origin::Adapted => "adapted match",
                    Origin::Glossary => "term",
                    _ => "copied",
                };
                (confidence, matched.to_owned())
            }
            None => {
                let evidence = Evidence::new(self.memory, source, translation.text());
                let similarity = Some(inexact(evidence.similarity())).filter(|&one| one >= CLOSE);
                let unknown = UnknownWords::of(self.memory, self.glossary, &evidence, translation.origin);
                let matched = match similarity {
                    _ if !unknown.places.is_empty() => "has an unknown word".to_owned(),
                    Some(similarity) => format!("{:.0}% match", 100.0 * similarity),
                    None => "no match".to_owned(),
                };
                let fitted = ConfidenceInputs::of(self.memory, &evidence, translation).confidence(translation);
                (confidence::with_unknown_words(fitted, &unknown), matched)
            }
        };
        // A note may quote the user's text, and must stay on one line of a PO file's comment.
        let on_one_line = |note: &String| note.replace(|one: char| one.is_control(), " ");
        let caution = translation.notes.first().map_or(String::new(), |note| format!(", {}", on_one_line(note)));
        let order = if translation.is_instructive { ", review first" } else { "" };
        (confidence, format!("Lichen: {matched}, confidence {:.0}%{order}{caution}", 100.0 * confidence))
    }

    /// The [correction](Memory::confidence_offset) to confidence that some guided drafts of stored pairs call for. The
    /// memory must lack those pairs.
    pub fn offset(&self, drafts: &[(&Entry, &Translation)]) -> f32 {
        let fitted = drafts.iter().filter(|(_, draft)| draft.origin == Origin::Guided && !draft.is_faulty);
        let outcome = |(entry, draft): &(&Entry, &Translation)| {
            [self.summarize(&entry.source, draft).0, sentence_chrf(draft.text(), &entry.target) as f32 / 100.0]
        };
        confidence::offset(&Vec::from_iter(fitted.map(outcome)))
    }

    /// Whether phrases made a draft, and could not translate one of its source's ordinary words.
    pub fn has_unknown_word(&self, source: &str, translation: &Translation) -> bool {
        if !unknown::is_of_phrases(translation.origin) {
            return false;
        }
        let evidence = Evidence::new(self.memory, source, translation.text());
        !UnknownWords::of(self.memory, self.glossary, &evidence, translation.origin).places.is_empty()
    }

    /// The matches to list. Each word's `pair` is renumbered from the evidence's matches to these.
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

    /// The rank of the closest match that has a target word and either one of its source words or, if any match has the
    /// word beside the same neighbour, a [`CLOSE`] source.
    fn supporting_match(
        &self,
        evidence: &Evidence,
        target: usize,
        link: Option<usize>,
        is_joined: bool,
    ) -> Option<usize> {
        let key = evidence.words[1][target].key;
        let sources = evidence
            .near(1, target)
            .filter(|&at| Some(at) == link || is_content(key) && evidence.dice(at, target) >= MIN_DICE);
        let sources: Vec<usize> = sources.collect();
        evidence.matches.iter().position(|&(pair, similarity)| {
            let shares_source = sources.iter().any(|&at| evidence.cooccurrence(at).pairs.contains(&(pair as u32)));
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

impl Match {
    fn of(entry: &Entry, similarity: f32) -> Self {
        let Entry { source, target, origin, .. } = entry.clone();
        Self { source, target, similarity, origin, is_correction: entry.is_correction() }
    }
}

/// Keeps a fuzzy match's similarity below 1, since the same words may differ in their endings or marks.
fn inexact(similarity: f32) -> f32 {
    similarity.min(0.99)
}

fn rounded<S: Serializer>(share: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64((f64::from(*share) * 1000.0).round() / 1000.0)
}
