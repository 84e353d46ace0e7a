//! How strange it is, by all the other pairs, that a word's counterpart is not on the other side of its pair.
//!
//! In each pair, every word takes as its *partner* the word of the other side with which it has the highest Dice score. If
//! "file" has had "Datei" in 99 other pairs of 100, a pair without that word is 4.6 nats strange. A word that has had many
//! partners once each will have more, which is Good and Turing's estimate, so little is strange for it.

use std::hash::BuildHasher;
use std::ops::Range;

use lichen_core::is_negation;
use lichen_core::text::is_unspaced;
use lichen_memory::{Meaning, Memory, Word, WordReader, is_content};
use rayon::prelude::*;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

/// The most words of a text that are read, which bounds the work for a pair.
const MAX_WORDS: usize = 120;
/// The least surprise, in nats, of a word that is named in a finding.
const NOTABLE: f32 = 1.0;

/// One side of a pair.
pub struct Tokens {
    /// Each word's bytes, and whether it is a negation.
    pub words: Vec<(Range<usize>, bool)>,
    /// Each word's key.
    pub keys: Vec<u32>,
    /// The distinct keys, with those of the parts of any compound, sorted.
    parts: Vec<u32>,
    /// The numbers, placeholders and names from code, which a translation keeps as they are.
    pub literals: Vec<String>,
    pub negations: usize,
}

/// How one word fits its pair.
pub struct Surprise {
    /// How much stranger the other side is for this word than in the word's other pairs.
    pub nats: f32,
    pub is_content: bool,
    pub is_negation: bool,
    /// Whether no other pair has the word.
    pub is_unseen: bool,
}

/// What one word's partners have been.
#[derive(Default)]
struct Partners {
    counts: FxHashMap<u32, u32>,
    total: u32,
    /// The number of partners that it has had just once.
    singletons: u32,
    /// The sum of its pairs' surprises.
    surprise: f32,
}

/// The partners of all the words of some pairs. Side 0 is the source.
pub struct Counts<'a> {
    texts: &'a [[String; 2]],
    tokens: Vec<[Tokens; 2]>,
    /// For each pair and side, the partner of each of its `parts`.
    chosen: Vec<[Vec<u32>; 2]>,
    partners: [FxHashMap<u32, Partners>; 2],
    /// For each side, a pair and a word of it that has each key.
    spellings: [FxHashMap<u32, (usize, usize)>; 2],
}

impl Tokens {
    fn new(reader: &WordReader, text: &str) -> Self {
        let mut words = reader.words(text);
        // Without spaces a word cannot be told from its neighbours, so each two characters stand in for one.
        words.retain(|word| !text[word.range.clone()].contains(is_unspaced));
        let unspaced = text
            .char_indices()
            .zip(text.chars().skip(1))
            .filter(|&((_, one), next)| [one, next].into_iter().all(is_in_word));
        words.extend(unspaced.map(|((at, one), next)| {
            let range = at..at + one.len_utf8() + next.len_utf8();
            Word { key: FxBuildHasher.hash_one([one, next]) as u32 | 1, range, is_placeholder: false }
        }));
        words.sort_by_key(|word| word.range.start);
        words.truncate(MAX_WORDS);
        // "non-empty" is one word in many languages.
        let is_prefix = |word: &Meaning| text[word.range.end..].starts_with('-');
        let negations = reader.meanings(text).into_iter().filter(|word| is_negation(&word.text) && !is_prefix(word));
        let negations = Vec::from_iter(negations.map(|word| word.range));
        let is_literal = |written: &&str| {
            written.contains(|one: char| one.is_ascii_digit() || "%{_".contains(one)) && !written.contains('$')
                || written.len() > 2 && written.bytes().all(|byte| byte.is_ascii_uppercase())
        };
        Self {
            keys: words.iter().map(|word| word.key).collect(),
            parts: Vec::new(),
            literals: words
                .iter()
                .map(|word| &text[word.range.clone()])
                .filter(is_literal)
                .map(str::to_owned)
                .collect(),
            negations: negations.len()
                + words
                    .iter()
                    .filter(|word| reader.profile.weak_negations.contains(&text[word.range.clone()].to_lowercase()))
                    .count(),
            words: words.into_iter().map(|word| (word.range.clone(), negations.contains(&word.range))).collect(),
        }
    }
}

impl<'a> Counts<'a> {
    pub fn new(memory: &Memory, texts: &'a [[String; 2]]) -> Self {
        let readers = [&*memory.source_reader, &*memory.target_reader];
        let mut tokens: Vec<_> =
            texts.par_iter().map(|pair| [0, 1].map(|side| Tokens::new(readers[side], &pair[side]))).collect();
        let spellings = [0, 1].map(|side| {
            let of_pair = |(pair, both): (usize, &[Tokens; 2])| {
                Vec::from_iter(both[side].keys.iter().zip(0..).map(|(&key, at)| (key, (pair, at))))
            };
            FxHashMap::from_iter(tokens.iter().enumerate().flat_map(of_pair))
        });
        for side in 0..2 {
            // The parts of a compound count only if some text has them as words.
            let all = tokens
                .iter()
                .zip(texts)
                .flat_map(|(both, pair)| both[side].words.iter().map(|word| &pair[side][word.0.clone()]));
            let parts = |word| {
                (
                    word,
                    Vec::from_iter(
                        readers[side].part_keys(word).into_iter().filter(|key| spellings[side].contains_key(key)),
                    ),
                )
            };
            let parts: FxHashMap<&str, Vec<u32>> =
                Vec::from_iter(FxHashSet::from_iter(all)).into_par_iter().map(parts).collect();
            for (both, pair) in tokens.iter_mut().zip(texts) {
                let own = &mut both[side];
                own.parts = own
                    .words
                    .iter()
                    .flat_map(|word| &parts[&pair[side][word.0.clone()]])
                    .chain(&own.keys)
                    .copied()
                    .collect();
                own.parts.sort_unstable();
                own.parts.dedup();
            }
        }
        let chosen = choose_partners(&tokens);
        let mut partners = [0, 1].map(|_| FxHashMap::<u32, Partners>::default());
        for (both, chosen) in tokens.iter().zip(&chosen) {
            for side in 0..2 {
                for (&key, &partner) in both[side].parts.iter().zip(&chosen[side]) {
                    let own = partners[side].entry(key).or_default();
                    let count = own.counts.entry(partner).or_default();
                    *count += 1;
                    own.total += 1;
                    own.singletons = own.singletons + u32::from(*count == 1) - u32::from(*count == 2);
                }
            }
        }
        let mut counts = Self { texts, tokens, chosen, partners, spellings };
        for (pair, side) in (0..texts.len()).flat_map(|pair| [(pair, 0), (pair, 1)]) {
            for at in 0..counts.chosen[pair][side].len() {
                let surprise = counts.surprise(pair, side, at);
                counts.partners[side].entry(counts.tokens[pair][side].parts[at]).or_default().surprise += surprise;
            }
        }
        counts
    }

    pub fn tokens(&self, pair: usize) -> &[Tokens; 2] {
        &self.tokens[pair]
    }

    /// The negative log probability, by the other pairs, that one of a side's `parts` finds no better partner than it has here.
    fn surprise(&self, pair: usize, side: usize, at: usize) -> f32 {
        let Partners { counts, total, singletons, .. } = &self.partners[side][&self.tokens[pair][side].parts[at]];
        let own = counts[&self.chosen[pair][side][at]];
        let found: u32 = self.tokens[pair][1 - side].parts.iter().filter_map(|other| counts.get(other)).sum();
        let singletons = singletons + u32::from(own == 2) - u32::from(own == 1);
        let others = (total - 1) as f32;
        -(((found - 1) as f32 + 0.5 * singletons as f32 + 0.5) / (others + 0.5)).min(1.0).ln()
    }

    /// How each word of each side fits a pair.
    pub fn surprises(&self, pair: usize) -> [Vec<Surprise>; 2] {
        [0, 1].map(|side| {
            let Tokens { words, keys, parts, .. } = &self.tokens[pair][side];
            let other = self.texts[pair][1 - side].to_lowercase();
            let of_word = |(&key, (range, is_negation)): (&u32, &(Range<usize>, bool))| {
                let found = parts
                    .binary_search(&key)
                    .ok()
                    .zip(self.partners[side].get(&key))
                    .filter(|_| !self.chosen[pair][side].is_empty());
                let nats = found.map_or(0.0, |(at, word)| {
                    let own = self.surprise(pair, side, at);
                    own - (word.surprise - own) / word.total as f32
                });
                // A word that is on both sides is a name, or one that the team has chosen to leave.
                let is_copied =
                    range.len() > 3 && other.contains(&self.texts[pair][side][range.clone()].to_lowercase());
                Surprise {
                    nats: if is_copied { nats.min(0.0) } else { nats },
                    is_content: is_content(key),
                    is_negation: *is_negation,
                    is_unseen: found.is_none_or(|(_, word)| word.total == 1),
                }
            };
            keys.iter().zip(words).map(of_word).collect()
        })
    }

    /// The strangest content word or negation of a side, if it is strange at all, and the partner that it has most often.
    pub fn strangest(&self, pair: usize, side: usize, surprises: &[Surprise]) -> Option<(String, Option<String>)> {
        let notable = (0..surprises.len())
            .filter(|&at| surprises[at].nats >= NOTABLE && (surprises[at].is_content || surprises[at].is_negation));
        let at = notable.max_by(|&a, &b| surprises[a].nats.total_cmp(&surprises[b].nats))?;
        let spelled = |side: usize, (pair, at): (usize, usize)| {
            self.texts[pair][side][self.tokens[pair][side].words[at].0.clone()].to_owned()
        };
        let usual = self.partners[side]
            .get(&self.tokens[pair][side].keys[at])?
            .counts
            .iter()
            .max_by_key(|&(key, count)| (count, key))?
            .0;
        let is_absent = |_: &_| !self.tokens[pair][1 - side].parts.contains(usual);
        Some((
            spelled(side, (pair, at)),
            self.spellings[1 - side].get(usual).filter(is_absent).map(|&place| spelled(1 - side, place)),
        ))
    }
}

fn is_in_word(character: char) -> bool {
    is_unspaced(character) && character.is_alphabetic()
}

/// For each pair and side, the partner of each of its `parts`. There are none if the other side has no words.
fn choose_partners(tokens: &[[Tokens; 2]]) -> Vec<[Vec<u32>; 2]> {
    let mut alone = [0, 1].map(|_| FxHashMap::<u32, u32>::default());
    let mut together = FxHashMap::<[u32; 2], u32>::default();
    for both in tokens {
        (0..2).for_each(|side| both[side].parts.iter().for_each(|&key| *alone[side].entry(key).or_default() += 1));
        for &source in &both[0].parts {
            both[1].parts.iter().for_each(|&target| *together.entry([source, target]).or_default() += 1);
        }
    }
    // The pair itself is left out, or two rare words would be partners just for meeting in it.
    let dice = |keys: [u32; 2]| (together[&keys] as f32 - 0.9) / (alone[0][&keys[0]] + alone[1][&keys[1]]) as f32;
    let of_side = |both: &[Tokens; 2], side: usize| {
        let partner = |&key: &u32| {
            let score = |other: u32| dice(if side == 0 { [key, other] } else { [other, key] });
            both[1 - side]
                .parts
                .iter()
                .map(|&other| (other, score(other)))
                .max_by(|a, b| a.1.total_cmp(&b.1))
                .map(|best| best.0)
        };
        both[side].parts.iter().filter_map(partner).collect()
    };
    tokens.par_iter().map(|both| [of_side(both, 0), of_side(both, 1)]).collect()
}
