//! Finds where a correction departs from the pairs before it, or from the network.
//!
//! Take "The hedgehog is asleep" as "Das Stacheltier schläft". Older pairs have "Igel" for "hedgehog", or lack the
//! word, so it is a candidate. They give no reason for "Stacheltier", and the network would not have written it, so it
//! is unexplained. Candidates and unexplained words are then paired off.

use std::ops::Range;

use lichen_core::text::unaccented;
use lichen_decoding::morphology::folded;
use lichen_symbolic::Cooccurrence;

use crate::memory::Memory;
use crate::pairs::SentencePair;
use crate::words::{ForcedDecoder, ForcedWord, Word, WordPair, is_content};

/// A word has a usual translation if their Dice score is at least this.
const USUAL_DICE: f32 = 0.3;
/// A source word explains a target word if their Dice score is at least this, and they co-occur above chance.
const EXPLAINING_DICE: f32 = 0.1;
/// Two words co-occur above chance if they meet this many times as often as chance would have it.
const ABOVE_CHANCE: f32 = 1.5;
/// A word that has its usual translation in this share of its pairs is a term, and to change it is no accident.
const TERM_SHARE: f32 = 0.8;
/// A correction is a plain swap of terms if no more than this many words change.
const MAX_SWAPPED: usize = 2;
/// A translation whose Dice score is this share of the usual one's is no departure.
const RIVAL: f32 = 0.5;
/// The network is surprised below this log probability.
const SURPRISE: f32 = -4.0;
/// A correction with more unexplained words is put in other words altogether, and says little of any one.
const MAX_UNEXPLAINED: usize = 3;
const MAX_SENTENCE_WORDS: usize = 120;

/// The translation that one correction shows for some source words.
pub struct Preference {
    /// The source words, and their translation.
    pub texts: (String, String),
    /// The keys of the content words of the source, and of the translation.
    pub keys: [Vec<u32>; 2],
    /// Whether the preference holds only in sentences like its correction. A word that the memory has in other senses
    /// may be mere paraphrase.
    pub is_local: bool,
}

/// How a correction translates a source word, compared with the older pairs.
#[derive(Clone, Copy, PartialEq)]
enum Usage {
    /// The word has its usual translation here, or has none, or is no content word.
    Usual,
    /// No older pair has the word.
    New,
    /// The word's usual translation is missing. A term has that one nearly always.
    Changed { is_term: bool },
}

/// One sentence of a correction, compared with the older pairs.
pub struct Analysis<'a> {
    pair: WordPair<'a>,
    /// How each source word is translated.
    usages: Vec<Usage>,
    /// The indices of the target words that no source word with its usual translation accounts for.
    unexplained: Vec<usize>,
    /// For each target word, whether an older pair has it.
    is_known: Vec<bool>,
}

impl<'a> Analysis<'a> {
    /// Analyses the `sentences` of the correction that has the number `pair`.
    pub fn all(memory: &Memory, pair: usize, sentences: &'a [SentencePair]) -> impl Iterator<Item = Self> {
        sentences.iter().filter_map(move |one| Self::new(memory, pair, memory.words(&one.source, &one.target)))
    }

    fn new(memory: &Memory, pair: usize, WordPair { texts, words }: WordPair<'a>) -> Option<Self> {
        let index = memory.index();
        if words.iter().any(|side| side.len() > MAX_SENTENCE_WORDS) {
            return None;
        }
        let (keys, plain): (Vec<u32>, Vec<String>) =
            words[1].iter().map(|word| (word.key, letters(&texts[1][word.range.clone()]))).unzip();
        let is_known: Vec<bool> = keys
            .iter()
            .map(|&key| index.target_frequency(key).is_some_and(|[_, first]| (first as usize) < pair))
            .collect();
        let mut is_explained: Vec<bool> = keys.iter().map(|&key| !is_content(key)).collect();
        let mut keeps_a_word = false;
        let usage = |word: &Word| {
            let cooccurrence = index.cooccurrence(word.key, pair);
            let usual =
                cooccurrence.best_translation(is_content).filter(|usual| is_content(word.key) && usual.1 >= USUAL_DICE);
            let stem = usual.and_then(|usual| usual_stem(memory, &cooccurrence, usual.0));
            // In another form or in a compound, or else the word itself, as the name of something.
            let is_usual = |at: usize| {
                usual.is_some_and(|usual| {
                    usual.0 == keys[at] || is_content(keys[at]) && cooccurrence.dice(keys[at]) >= RIVAL * usual.1
                }) || stem.as_ref().is_some_and(|stem| plain[at].contains(stem))
                    || !cooccurrence.pairs.is_empty() && plain[at] == letters(&texts[0][word.range.clone()])
            };
            let usage = match usual {
                _ if is_content(word.key) && cooccurrence.pairs.is_empty() => Usage::New,
                Some((usual, _)) if !(0..keys.len()).any(is_usual) => {
                    Usage::Changed { is_term: cooccurrence.share(usual) >= TERM_SHARE }
                }
                _ => Usage::Usual,
            };
            keeps_a_word |= is_content(word.key) && (0..keys.len()).any(is_usual);
            let explains = |key: u32| {
                let by_chance = index.target_frequency(key).unwrap_or_default()[0] as f32 / (pair + 1) as f32;
                cooccurrence.dice(key) >= EXPLAINING_DICE && cooccurrence.share(key) >= ABOVE_CHANCE * by_chance
            };
            for at in (0..keys.len()).filter(|_| usage == Usage::Usual) {
                is_explained[at] |= is_usual(at) || explains(keys[at]);
            }
            usage
        };
        let usages: Vec<_> = words[0].iter().map(usage).collect();
        let unexplained: Vec<_> = (0..keys.len()).filter(|&at| !is_explained[at]).collect();
        // If no word is what it usually is, and two known words on a side have nothing on the other, this is the translation
        // of something else.
        let changed = usages.iter().filter(|usage| matches!(usage, Usage::Changed { .. })).count();
        let strays = unexplained.iter().filter(|&&at| is_known[at]).count();
        let is_misaligned = !keeps_a_word && changed.max(strays) >= 2 && unexplained.len() >= 2;
        (!is_misaligned).then_some(Self { pair: WordPair { texts, words }, usages, unexplained, is_known })
    }

    /// The indices of the source words that are new or changed, if any target word is unexplained.
    fn candidates(&self) -> impl Iterator<Item = usize> {
        (0..self.usages.len()).filter(|&at| self.usages[at] != Usage::Usual && !self.unexplained.is_empty())
    }

    /// The keys of the source words that the sentence may have a preference for.
    pub fn candidate_keys(&self) -> Vec<u32> {
        self.candidates().map(|at| self.pair.words[0][at].key).collect()
    }

    pub fn preferences(&self, memory: &Memory, network: Option<&dyn ForcedDecoder>) -> Vec<Preference> {
        let network = network.filter(|_| self.candidates().next().is_some());
        let spans = match network.and_then(|network| network.force_decode(&self.pair)) {
            Some(forced) => self.by_attention(&forced),
            None => self.by_order(),
        };
        spans.into_iter().map(|[sources, targets]| self.preference(memory, sources, targets)).collect()
    }

    /// Pairs runs of candidates with runs of unexplained words, by the network's attention.
    fn by_attention(&self, forced: &[ForcedWord]) -> Vec<[Range<usize>; 2]> {
        let links: Vec<[usize; 2]> =
            self.unexplained.iter().filter_map(|&at| Some([forced[at].source(&self.pair.words[0])?, at])).collect();
        let departs = |&[source, target]: &[usize; 2]| {
            matches!(self.usages[source], Usage::Changed { .. }) || forced[target].network_log_prob < SURPRISE
        };
        if links.iter().filter(|link| departs(link)).count() > MAX_UNEXPLAINED {
            return Vec::new();
        }
        let of_source = |source: usize| {
            let own: Vec<_> = links.iter().filter(|link| link[0] == source).collect();
            let targets =
                run(&Vec::from_iter(own.iter().map(|link| link[1]))).filter(|_| own.iter().any(|link| departs(link)));
            // A compound may take in a neighbouring candidate that has no word of its own.
            let is_bare = |&at: &usize| at.abs_diff(source) == 1 && links.iter().all(|link| link[0] != at);
            let sources: Vec<_> = self.candidates().filter(|at| *at == source || is_bare(at)).collect();
            Some([run(&sources)?, targets?])
        };
        self.candidates().filter_map(of_source).collect()
    }

    /// Pairs runs of candidates with runs of unexplained words, by their order alone.
    fn by_order(&self) -> Vec<[Range<usize>; 2]> {
        let candidates = Vec::from_iter(self.candidates());
        let targets = &self.unexplained;
        match run(&candidates).zip(run(targets)) {
            _ if candidates.len().max(targets.len()) > MAX_UNEXPLAINED => Vec::new(),
            // Words that stand together may have changed places.
            Some((sources, targets)) => vec![[sources, targets]],
            None if candidates.len() == targets.len() => {
                candidates.iter().zip(targets).map(|(&a, &b)| [a..a + 1, b..b + 1]).collect()
            }
            None => Vec::new(),
        }
    }

    fn preference(&self, memory: &Memory, sources: Range<usize>, targets: Range<usize>) -> Preference {
        let source_words = &self.pair.words[0][sources.clone()];
        let target_words = &self.pair.words[1][targets.clone()];
        let bytes = |words: &[Word]| words[0].range.start..words[words.len() - 1].range.end;
        let source = &self.pair.texts[0][bytes(source_words)];
        let target = &self.pair.texts[1][bytes(target_words)];
        // A capital that comes only from its place in the sentence, or from the source's, is no part of the word.
        let is_title = source.starts_with(char::is_uppercase) && source != target;
        let is_plain =
            !target.chars().skip(1).any(char::is_uppercase) && !memory.target_reader.profile.capitalizes_nouns;
        let target =
            if is_plain && (targets.start == 0 || is_title) { target.to_lowercase() } else { target.to_owned() };
        let keys = [source_words, target_words]
            .map(|side| side.iter().map(|word| word.key).filter(|&key| is_content(key)).collect());
        let is_term = [Usage::New, Usage::Changed { is_term: true }].contains(&self.usages[sources.start]);
        let is_plain_swap =
            is_term && self.unexplained.len() <= MAX_SWAPPED && self.candidates().count() <= MAX_SWAPPED;
        let is_local = !is_plain_swap && self.is_known[targets].iter().all(|&is_known| is_known);
        Preference { texts: (source.to_lowercase(), target), keys, is_local }
    }
}

/// Some sorted indices as a range, if they are consecutive.
fn run(places: &[usize]) -> Option<Range<usize>> {
    Some(*places.first()?..places.last()? + 1).filter(|run| run.len() == places.len())
}

/// How a usual translation begins, if that is long enough to be known within another word.
fn usual_stem(memory: &Memory, cooccurrence: &Cooccurrence, key: u32) -> Option<String> {
    let pair = cooccurrence.pairs.iter().rev().find(|&&pair| memory.index().target(pair as usize).contains(&key))?;
    let text = &memory.entry(*pair as usize).target;
    let word = memory.target_reader.words(text).into_iter().find(|word| word.key == key)?;
    let letters: Vec<char> = letters(&text[word.range]).chars().collect();
    letters.get(..letters.len().saturating_sub(3).clamp(4, 6)).map(String::from_iter)
}

/// A word in lower case, with no accents or marks.
fn letters(word: &str) -> String {
    unaccented(&folded(word)).filter(|letter| letter.is_alphanumeric()).collect()
}
