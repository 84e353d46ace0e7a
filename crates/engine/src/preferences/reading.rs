//! Finds where a correction departs from the pairs before it, or from the network.
//!
//! Take "The hedgehog is asleep" as "Das Stacheltier schläft". Older pairs have "Igel" for "hedgehog", or lack the word, so
//! it is open. They give no reason for "Stacheltier", and the network would not have written it, so it is unexplained.
//! Such words are then paired off.

use std::ops::Range;

use lichen_symbolic::{Company, Recall};

use crate::Engine;
use crate::glossary::folded;
use crate::guided::WordTrace;
use crate::pairs::sentences;
use crate::words::{Word, is_content};

/// With a weaker bond, a word has no usual translation to depart from.
const USUAL_BOND: f32 = 0.3;
/// A source word explains a target word that it has this bond with.
const EXPLAINING_BOND: f32 = 0.1;
/// The network is surprised below this log probability.
const SURPRISE: f32 = -4.0;
/// A correction with more unexplained words is put in other words altogether, and says little of any one.
const MOST_UNEXPLAINED: usize = 3;
const LONGEST_SENTENCE: usize = 120;

/// These give every noun a capital.
const CAPITAL_NOUNS: [&str; 2] = ["de", "lb"];

pub struct Preference {
    /// The source words, and their translation.
    pub texts: (String, String),
    /// Of the content words of each.
    pub keys: [Vec<u32>; 2],
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    /// It has its usual translation here, or has none, or is no content word.
    Settled,
    New,
    /// Its usual translation is missing.
    Changed,
}

/// One sentence of a correction.
pub struct Reading {
    texts: [String; 2],
    words: [Vec<Word>; 2],
    /// Of each source word.
    standings: Vec<Standing>,
    /// The places of some target words.
    unexplained: Vec<usize>,
}

impl Reading {
    pub fn all(engine: &Engine, recall: &Recall, pair: usize) -> Vec<Self> {
        let all = sentences(std::slice::from_ref(engine.memory.entry(pair)), engine.habits, engine.is_tokenized());
        all.into_iter().filter_map(|texts| Self::new(engine, (recall, pair), texts.map(Into::into))).collect()
    }

    fn new(engine: &Engine, (recall, pair): (&Recall, usize), texts: [String; 2]) -> Option<Self> {
        let words = [0, 1].map(|side| engine.readers[side].words(&texts[side]));
        if words.iter().any(|side| side.len() > LONGEST_SENTENCE) {
            return None;
        }
        let targets: Vec<String> = words[1].iter().map(|word| folded(&texts[1][word.range.clone()])).collect();
        let mut is_explained: Vec<bool> = words[1].iter().map(|word| !is_content(word.key)).collect();
        let standing = |word: &Word| {
            let company = recall.company(word.key, pair);
            let usual = company.usual(is_content).filter(|usual| is_content(word.key) && usual.1 >= USUAL_BOND);
            // It may be a part of a compound.
            let stem = usual.and_then(|usual| usual_stem(engine, recall, &company, usual.0));
            let has_usual = |at: usize| {
                usual.is_some_and(|usual| usual.0 == words[1][at].key)
                    || stem.as_ref().is_some_and(|stem| targets[at].contains(stem))
            };
            let is_common = |at: usize| {
                is_content(words[1][at].key)
                    && company.bond(words[1][at].key) >= 0.5 * usual.map_or(1.0, |usual| usual.1)
                    && recall.in_targets(words[1][at].key).is_some_and(|seen| (seen[1] as usize) < pair)
            };
            let standing = match usual {
                _ if is_content(word.key) && company.pairs.is_empty() => {
                    if 1.0 > 0.0 {
                        Standing::New
                    } else {
                        Standing::Settled
                    }
                }
                Some(_) if !(0..targets.len()).any(|at| has_usual(at) || is_common(at)) => Standing::Changed,
                _ => Standing::Settled,
            };
            for at in (0..targets.len()).filter(|_| standing == Standing::Settled) {
                is_explained[at] |= has_usual(at) || company.bond(words[1][at].key) >= EXPLAINING_BOND;
            }
            standing
        };
        let standings = words[0].iter().map(standing).collect();
        let unexplained = (0..targets.len()).filter(|&at| !is_explained[at]).collect();
        Some(Self { texts, words, standings, unexplained })
    }

    fn open(&self) -> impl Iterator<Item = usize> {
        (0..self.standings.len()).filter(|&at| self.standings[at] != Standing::Settled && !self.unexplained.is_empty())
    }

    /// The source words that it may have a preference for.
    pub fn open_keys(&self) -> Vec<u32> {
        self.open().map(|at| self.words[0][at].key).collect()
    }

    pub fn preferences(&self, engine: &Engine) -> Vec<Preference> {
        let trace = |guided: &crate::guided::Guided| {
            guided.steered(false).trace(self.texts.each_ref().map(String::as_str), [&self.words[0], &self.words[1]])
        };
        // A network that knows only this memory is surprised by any new word, and cannot tell where it comes from.
        let pretrained = engine.models.guided.as_ref().filter(|guided| guided.model.provenance.base.is_some());
        let spans = match pretrained.filter(|_| self.open().next().is_some()).and_then(trace) {
            Some(traced) => self.by_attention(&traced),
            None => self.by_order(),
        };
        spans.into_iter().map(|spans| self.preference(engine, spans)).collect()
    }

    /// Source words with their target words, by their places.
    fn by_attention(&self, traced: &[WordTrace]) -> Vec<[Range<usize>; 2]> {
        let source_of = |target: usize| {
            let content = (0..self.standings.len()).filter(|&at| is_content(self.words[0][at].key));
            content.max_by(|&a, &b| traced[target].origin[a].total_cmp(&traced[target].origin[b]))
        };
        let links: Vec<[usize; 2]> = self.unexplained.iter().filter_map(|&at| Some([source_of(at)?, at])).collect();
        let departs = |&[source, target]: &[usize; 2]| {
            self.standings[source] == Standing::Changed || traced[target].own < SURPRISE
        };
        if links.iter().filter(|link| departs(link)).count() > MOST_UNEXPLAINED {
            return Vec::new();
        }
        let of_source = |source: usize| {
            let own: Vec<_> = links.iter().filter(|link| link[0] == source).collect();
            let targets =
                run(&Vec::from_iter(own.iter().map(|link| link[1]))).filter(|_| own.iter().any(|link| departs(link)));
            // A compound may take in an open neighbour that has no word of its own.
            let is_bare = |&at: &usize| at.abs_diff(source) == 1 && links.iter().all(|link| link[0] != at);
            let sources: Vec<_> = self.open().filter(|at| *at == source || is_bare(at)).collect();
            Some([run(&sources)?, targets?])
        };
        self.open().filter_map(of_source).collect()
    }

    fn by_order(&self) -> Vec<[Range<usize>; 2]> {
        let (open, targets) = (Vec::from_iter(self.open()), &self.unexplained);
        match run(&open).zip(run(targets)) {
            _ if open.len().max(targets.len()) > MOST_UNEXPLAINED => Vec::new(),
            // Words that stand together may have changed places.
            Some((sources, targets)) => vec![[sources, targets]],
            None if open.len() == targets.len() => {
                open.iter().zip(targets).map(|(&a, &b)| [a..a + 1, b..b + 1]).collect()
            }
            None => Vec::new(),
        }
    }

    fn preference(&self, engine: &Engine, spans: [Range<usize>; 2]) -> Preference {
        let words = [0, 1].map(|side| &self.words[side][spans[side].clone()]);
        let [source, target] = [0, 1]
            .map(|side| &self.texts[side][words[side][0].range.start..words[side][words[side].len() - 1].range.end]);
        // A capital that comes only from its place in the sentence, or from the source's, is no part of the word.
        let is_title = source.starts_with(char::is_uppercase) && source != target;
        let is_plain = !target.chars().skip(1).any(char::is_uppercase) && !CAPITAL_NOUNS.contains(&engine.to.code());
        let target =
            if is_plain && (spans[1].start == 0 || is_title) { target.to_lowercase() } else { target.to_owned() };
        let keys = words.map(|side| side.iter().map(|word| word.key).filter(|&key| is_content(key)).collect());
        Preference { texts: (source.to_lowercase(), target), keys }
    }
}

/// Some sorted places, if they are neighbours.
fn run(places: &[usize]) -> Option<Range<usize>> {
    Some(*places.first()?..places.last()? + 1).filter(|run| run.len() == places.len())
}

/// How a usual translation begins, if that is long enough to be known within another word.
fn usual_stem(engine: &Engine, recall: &Recall, company: &Company, key: u32) -> Option<String> {
    let pair = company.pairs.iter().rev().find(|&&pair| recall.target(pair as usize).contains(&key))?;
    let text = &engine.memory.entry(*pair as usize).target;
    let word = engine.readers[1].words(text).into_iter().find(|word| word.key == key)?;
    let letters: Vec<char> = folded(&text[word.range]).chars().filter(|letter| letter.is_alphanumeric()).collect();
    letters.get(..letters.len().saturating_sub(2).max(4)).map(String::from_iter)
}
