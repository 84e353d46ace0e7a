//! Trains the models of [word order](crate::word_order) and of [word choice](crate::word_choice).

use lichen_mapped::{Array, Lists};
use lichen_symbolic::phrases::SuffixArrayTable;
use lichen_symbolic::word_classes;
use serde::{Deserialize, Serialize};

use crate::endings::ending;
use crate::linear::{Learner, Traits, Weights, hashed};
use crate::pairs::AlignedCorpus;
use crate::word_choice::{Choice, Context, NO_WORD};
use crate::word_order;

/// The number of classes of source words, besides the one for the rarest.
pub const SOURCE_CLASSES: usize = 40;
/// The most translations of a word that are told apart.
const MAX_CANDIDATES: usize = 10;
/// The most words of the memory, and of the background, that one pass of training reads.
const MAX_WORDS: usize = 300_000;

/// The two models, and what they know of each source word.
#[derive(Serialize, Deserialize)]
pub struct Discriminative {
    pub classes: Array<u8>,
    /// The hash of the ending of each word's usual translation.
    pub translations: Array<u32>,
    /// In the memory and in the background, each word's commonest translations, after their counts.
    pub candidates: [Lists<[u32; 2]>; 2],
    pub order: Weights,
    pub choice: Weights,
}

/// For each of so many words, its commonest translations in a table, after their counts.
fn candidates(table: Option<&SuffixArrayTable>, words: usize) -> Vec<Vec<(u32, u32)>> {
    let Some(SuffixArrayTable { lexicon, .. }) = table else { return Vec::new() };
    let mut all = vec![Vec::new(); words];
    lexicon.entries().for_each(|([source, target], count)| all[source as usize].push((count, target)));
    for (source, own) in (0..).zip(&mut all) {
        own.extend(Some((lexicon.unlinked_of(source)[0], NO_WORD)).filter(|unlinked| unlinked.0 > 0));
        own.sort_unstable_by(|a, b| b.cmp(a));
        own.truncate(MAX_CANDIDATES);
    }
    all
}

impl Discriminative {
    /// Trains on the `used` pairs, which are sorted. `tables` are the memory's and the background's.
    pub fn train(pairs: &AlignedCorpus, used: &[usize], tables: [Option<&SuffixArrayTable>; 2]) -> Self {
        let AlignedCorpus { corpus, links, numbers, .. } = pairs;
        let vocabulary = corpus.words.texts();
        let classes = word_classes(used.iter().map(|&pair| corpus.pair(pair)[0]), vocabulary.len(), SOURCE_CLASSES);
        let endings = Vec::from_iter(vocabulary.iter().map(|text| hashed(&ending(text))));
        let ending_of = |word: u32| endings.get(word as usize).copied().unwrap_or(0);
        let candidates = tables.map(|table| candidates(table, vocabulary.len()));
        let usual = |word: usize| {
            let own = candidates.iter().filter_map(|all| all.get(word)).flatten();
            own.map(|candidate| candidate.1).find(|&target| target != NO_WORD).map_or(0, ending_of)
        };
        let translations = Vec::from_iter((0..vocabulary.len()).map(usual));
        let sentence = |pair: usize| {
            let traits = |&word: &u32| {
                let at = word as usize;
                Traits { word, class: classes[at].into(), ending: endings[at], translation: translations[at] }
            };
            Vec::from_iter(corpus.pair(pair)[0].iter().map(traits))
        };

        // The memory comes last and twice, so that its habits prevail.
        let (own, background) = used.split_at(used.partition_point(|&pair| pair < numbers.len()));
        let mut random = fastrand::Rng::with_seed(0);
        let pass = |pairs: &[usize]| {
            let mut pairs = pairs.to_vec();
            let mut words = 0;
            random.shuffle(&mut pairs);
            pairs.retain(|&pair| {
                words += corpus.pair(pair)[0].len();
                words <= MAX_WORDS
            });
            pairs
        };
        let schedule = [background, own, own].map(pass).concat();
        let words = used.iter().map(|&pair| corpus.pair(pair)[0].len()).sum();
        let order = || {
            let mut learner = Learner::new(words);
            schedule.iter().for_each(|&pair| word_order::learn(&mut learner, &sentence(pair), links.get(pair)));
            learner.finish()
        };
        let choice = || {
            let mut learner = Learner::new(words);
            for &pair in &schedule {
                let is_of_background = pair >= numbers.len();
                let [source, target] = corpus.pair(pair);
                let sentence = sentence(pair);
                for (position, &word) in source.iter().enumerate() {
                    let own_links = links.get(pair).iter().filter(|link| link[0] as usize == position);
                    let mut right = Vec::from_iter(own_links.map(|link| target[link[1] as usize]));
                    right.extend(right.is_empty().then_some(NO_WORD));
                    let judged = |&(count, target): &(u32, u32)| {
                        (Choice::new(word, target, ending_of(target), is_of_background), count, right.contains(&target))
                    };
                    let all =
                        Vec::from_iter(candidates[usize::from(is_of_background)][word as usize].iter().map(judged));
                    if all.iter().any(|one| one.2) && all.iter().any(|one| !one.2) {
                        Context::of(&sentence, position).learn(&mut learner, &all);
                    }
                }
            }
            learner.finish()
        };
        let (order, choice) = rayon::join(order, choice);
        let candidates = candidates.map(|all| all.into_iter().map(|own| own.into_iter().map(Into::into)).collect());
        Self { classes: classes.into(), translations: translations.into(), candidates, order, choice }
    }
}
