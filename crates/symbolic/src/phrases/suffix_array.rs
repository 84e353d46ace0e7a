//! Aligned pairs, from which a sentence's phrases are extracted and scored when it comes (Callison-Burch et al., 2005).

mod rules;
mod segments;

use std::ops::Range;
use std::sync::Arc;

use lichen_core::{Orientation, Orientations, TranslationOption, Word};
use serde::{Deserialize, Serialize};

pub(crate) use self::segments::AlignedPairs;
use self::segments::LinkedPair;
use super::LONGEST_PHRASE;
use super::cache::ExtractionCache;
use super::extraction::PairAlignment;
use super::similar::similar;
use super::suffixes::{CorpusPosition, SuffixArray, SuffixRange};
use crate::align::{Lexicon, LinkCounter};
use lichen_mapped::Lists;

/// The most occurrences of a phrase that are read.
const SAMPLE: usize = 500;
/// The most translations that are kept from that sample.
const MOST_TRANSLATIONS: usize = 40;

/// What is taken off each count, since a phrase pair that was seen once is often an accident.
const DISCOUNT: f32 = 0.5;

/// What is added to the total weight of the fuzzy matches, so that distant ones count for little.
const FUZZY_SMOOTHING: f32 = 0.1;
const FUZZY_SHARE: usize = SuffixArrayTable::FEATURES.len() - 2;

/// A phrase table that holds an aligned corpus under suffix arrays, and extracts phrase pairs on demand.
#[derive(Serialize, Deserialize)]
pub struct SuffixArrayTable {
    sides: [Arc<SuffixArray>; 2],
    links: Lists<[u8; 2]>,
    /// The counts of the corpus's links, from which lexical weights are computed.
    pub lexicon: Arc<Lexicon>,
    /// The probability of each orientation, over all phrases.
    usual: Orientations,
    #[serde(skip)]
    cache: ExtractionCache<(CorpusPosition, usize), Translations>,
    #[serde(skip)]
    rule_cache: rules::RuleCache,
    /// The layer of the pairs before this one's, which has no older layer itself.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

/// The options that were extracted for one source phrase.
struct Translations {
    totals: Totals,
    options: Vec<TranslationOption>,
}

/// How often a source phrase occurs, and how many of those occurrences were read.
#[derive(Clone, Copy)]
struct Totals {
    occurrences: f32,
    sampled: f32,
    /// The probability of each orientation, over all of the phrase's translations.
    usual: Orientations,
}

/// A sentence, with the occurrences of its phrases and the pairs that are most like it.
struct Found<'a> {
    sentence: &'a [Word],
    runs: Vec<(Range<usize>, SuffixRange<'a>)>,
    matches: Vec<(usize, f32)>,
}

/// One occurrence of a phrase pair in the corpus.
struct Instance<'a> {
    words: &'a [Word],
    occurrence: CorpusPosition,
    target_start: usize,
    orientations: [Orientation; 2],
}

impl SuffixArrayTable {
    /// How many of the first features are log probabilities. They are those of a Moses table, in its order.
    pub const PROBABILITY_FEATURES: usize = 4;
    /// The position of `log p(target | source)` among the features.
    pub const DIRECT: usize = 2;
    /// The names of a translation option's features, in their order.
    pub const FEATURES: [&str; 9] = [
        "InversePhrase",
        "InverseLexical",
        "Phrase",
        "Lexical",
        "Rarity",
        "UnlinkedSource",
        "UnlinkedTarget",
        "FuzzyShare",
        "FuzzySimilarity",
    ];

    /// Indexes pairs of word ids with their links. Each has from 1 to `MAX_PAIR_WORDS` words on each side. Their counts
    /// add to those of `older`, which is shared.
    pub fn new<'a>(pairs: impl Iterator<Item = LinkedPair<'a>>, older: Option<Arc<Self>>) -> Self {
        Self::of_pairs(pairs.collect(), older)
    }

    pub(crate) fn of_pairs(AlignedPairs { mut sides, links }: AlignedPairs, older: Option<Arc<Self>>) -> Self {
        let mut lexicon = LinkCounter::default();
        for (number, own) in links.iter().enumerate() {
            let pair = sides.each_ref().map(|side| bytemuck::cast_slice(side.get(number)));
            lexicon.add(pair, &Vec::from_iter(own.iter().map(|link| link.map(u32::from))));
        }
        let before = |side: usize| older.as_ref().map(|older| older.sides[side].clone());
        let sides = [0, 1].map(|side| SuffixArray::new(std::mem::take(&mut sides[side]), before(side)));
        Self::of(sides, links, lexicon.finish(older.as_ref().map(|older| older.lexicon.clone())), older)
    }

    fn of(sides: [SuffixArray; 2], links: Lists<[u8; 2]>, lexicon: Lexicon, older: Option<Arc<Self>>) -> Self {
        let count = sides[0].len();
        let usual = [[0.25; 4]; 2];

        let mut suffix_array = Self {
            sides: sides.map(Arc::new),
            links,
            lexicon: lexicon.into(),
            usual,
            cache: ExtractionCache::default(),
            rule_cache: ExtractionCache::default(),
            older,
        };
        let sample = (0..count).step_by(count / 2000 + 1);
        let occurrences =
            sample.flat_map(|pair| (0..suffix_array.pair(pair)[0].len()).map(move |at| CorpusPosition::new(pair, at)));
        let instances: Vec<_> = occurrences.flat_map(|occurrence| suffix_array.instances(occurrence, 1)).collect();
        suffix_array.usual = orientation_probabilities(instances.iter().map(|one| one.orientations), usual);
        suffix_array
    }

    /// The pairs and links that this layer was [made](Self::new) from.
    pub fn pairs(&self) -> impl ExactSizeIterator<Item = ([&[u32]; 2], Vec<[u32; 2]>)> {
        let first = self.sides[0].len() - self.links.len();
        self.links.iter().enumerate().map(move |(number, links)| {
            let words = self.pair(first + number).map(bytemuck::cast_slice);
            (words, links.iter().map(|link| link.map(u32::from)).collect())
        })
    }

    /// How often a word is in the sources.
    pub fn count(&self, word: Word) -> usize {
        self.counts(word)[0]
    }

    /// How often a word is in the sources, and in the targets.
    pub fn counts(&self, word: Word) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.of_word(word).len())
    }

    /// The reordering scores over all phrases, for an option that does not come from this table.
    pub fn usual_orientations(&self) -> Orientations {
        self.usual.map(|direction| direction.map(f32::ln))
    }

    /// How often a phrase is in the sources.
    pub fn occurrences(&self, phrase: &[Word]) -> usize {
        self.sides[0].find(phrase).len()
    }

    /// The translation options of one source phrase, commonest first.
    pub fn translations_of(&self, phrase: &[Word]) -> Vec<TranslationOption> {
        self.translations(self.sides[0].find(phrase), phrase.len()).options.clone()
    }

    /// The words that a source word is most often linked to, whether or not they make a phrase pair with it.
    pub fn linked_words(&self, word: Word) -> Vec<Word> {
        let mut all = Vec::new();
        for occurrence in sampled(self.sides[0].of_word(word), SAMPLE) {
            let own = self.links(occurrence).iter().filter(|link| usize::from(link[0]) == occurrence.position());
            all.extend(own.map(|link| self.pair(occurrence.sentence())[1][usize::from(link[1])]));
        }
        all.sort_unstable();
        let mut runs: Vec<_> = all.chunk_by(Word::eq).collect();
        runs.sort_by_key(|run| usize::MAX - run.len());
        runs.into_iter().take(3).map(|run| run[0]).collect()
    }

    /// The translations of each of a sentence's phrases. Those in similar pairs have the fuzzy features.
    pub fn options(&self, sentence: &[Word]) -> Vec<TranslationOption> {
        self.options_of(&self.look_up(sentence))
    }

    fn look_up<'a>(&'a self, sentence: &'a [Word]) -> Found<'a> {
        let sources = &self.sides[0];
        let mut runs = Vec::new();
        for start in 0..sentence.len() {
            let mut occurrences = sources.of_word(sentence[start]);
            let mut end = start + 1;
            while !occurrences.is_empty() {
                runs.push((start..end, occurrences));
                let next = sentence.get(end).filter(|_| end - start < LONGEST_PHRASE);
                occurrences =
                    next.map_or(SuffixRange::default(), |&word| sources.narrowed(occurrences, end - start, word));
                end += 1;
            }
        }
        let matches = similar(sources, sentence, runs.iter().filter(|run| run.0.len() <= 3).map(|run| run.1));
        Found { sentence, runs, matches }
    }

    fn options_of(&self, found: &Found) -> Vec<TranslationOption> {
        let mut all = Vec::new();
        for (span, occurrences) in found.runs.iter().cloned() {
            let translations = self.translations(occurrences, span.len());
            let first = all.len();
            all.extend(
                translations.options.iter().map(|option| TranslationOption { span: span.clone(), ..option.clone() }),
            );
            self.add_fuzzy(found, span, translations.totals, &mut all, first);
        }
        all
    }

    /// The numbers that [`Self::group`] takes, one for each word that may begin a source phrase.
    pub fn groups(&self) -> Range<u32> {
        self.sides[0].vocabulary()
    }

    /// Each source phrase that begins with one word, with its translations. Groups can be extracted in parallel.
    pub fn group(&self, number: u32) -> impl Iterator<Item = (&[Word], Vec<TranslationOption>)> {
        let runs = self.sides[0].phrases_from(Word(number), LONGEST_PHRASE).into_iter();
        runs.map(|(occurrences, len)| {
            (self.sides[0].words(occurrences.get(0), len), self.extract(occurrences, len).options)
        })
    }

    /// Gives a span's options their fuzzy features, and adds those that only the closest pairs have. `all[first..]` are
    /// the span's options so far.
    fn add_fuzzy(
        &self,
        Found { sentence, matches, .. }: &Found,
        span: Range<usize>,
        totals: Totals,
        all: &mut Vec<TranslationOption>,
        first: usize,
    ) {
        let len = span.len();
        let mut total = FUZZY_SMOOTHING;
        for &(pair, similarity) in matches {
            let windows = self.pair(pair)[0].windows(len).enumerate();
            let nearest =
                windows.filter(|one| *one.1 == sentence[span.clone()]).min_by_key(|one| one.0.abs_diff(span.start));
            let Some((position, _)) = nearest else { continue };
            total += match_weight(similarity);
            for instance in self.instances(CorpusPosition::new(pair, position), len) {
                let known = (first..all.len()).find(|&at| all[at].words == instance.words);
                let at = known.unwrap_or_else(|| {
                    all.push(TranslationOption { span: span.clone(), ..self.score(&[instance], len, totals) });
                    all.len() - 1
                });
                vote(&mut all[at], len, similarity);
            }
        }
        all[first..].iter_mut().for_each(|option| option.features[FUZZY_SHARE] *= len as f32 / total);
    }

    fn pair(&self, number: usize) -> [&[Word]; 2] {
        self.sides.each_ref().map(|side| side.sentence(number))
    }

    fn links(&self, occurrence: CorpusPosition) -> &[[u8; 2]] {
        Lists::get_after(self.older.as_ref().map(|older| &older.links), &self.links, occurrence.sentence())
    }

    fn instances(&self, occurrence: CorpusPosition, len: usize) -> impl Iterator<Item = Instance<'_>> {
        let pair = self.pair(occurrence.sentence());
        let span = occurrence.position()..occurrence.position() + len;
        let linked = PairAlignment::new(self.links(occurrence), pair.map(<[Word]>::len));
        let found = linked.tight(&span).map(|tight| {
            let orientations = linked.orientations(&span, &tight);
            let instance = move |targets: Range<usize>| Instance {
                target_start: targets.start,
                words: &pair[1][targets],
                occurrence,
                orientations,
            };
            linked.loosened(tight).map(instance)
        });
        found.into_iter().flatten()
    }

    fn translations(&self, occurrences: SuffixRange, len: usize) -> Arc<Translations> {
        self.cache.get(occurrences.len(), || (occurrences.get(0), len), || self.extract(occurrences, len))
    }

    fn extract(&self, occurrences: SuffixRange, len: usize) -> Translations {
        let mut instances: Vec<_> =
            sampled(occurrences, SAMPLE).flat_map(|occurrence| self.instances(occurrence, len)).collect();
        let usual = orientation_probabilities(instances.iter().map(|one| one.orientations), self.usual);
        let totals =
            Totals { occurrences: occurrences.len() as f32, sampled: occurrences.len().min(SAMPLE) as f32, usual };
        instances.sort_unstable_by_key(|one| (one.words, one.occurrence));
        let mut groups: Vec<_> = instances.chunk_by(|a, b| a.words == b.words).collect();
        groups.sort_by_key(|group| (usize::MAX - group.len(), group[0].words.len().abs_diff(len)));
        let options = groups.into_iter().take(MOST_TRANSLATIONS).map(|group| self.score(group, len, totals));
        Translations { totals, options: options.collect() }
    }

    /// Scores one phrase pair from its instances. Its links are the commonest among the newest few.
    fn score(&self, instances: &[Instance], len: usize, totals: Totals) -> TranslationOption {
        let source = self.sides[0].words(instances[0].occurrence, len);
        let words = instances[0].words;
        let links_of = |instance: &Instance| -> Vec<[u8; 2]> {
            let i = instance.occurrence.position() as u8;
            let j = instance.target_start as u8;
            let inside = self.links(instance.occurrence).iter().filter(|link| (i..i + len as u8).contains(&link[0]));
            inside.map(|link| [link[0] - i, link[1] - j]).collect()
        };
        let mut seen: Vec<_> = instances.iter().rev().take(5).map(links_of).collect();
        let commonest = (0..seen.len()).max_by_key(|&at| seen.iter().filter(|&other| *other == seen[at]).count());
        let links = seen.swap_remove(commonest.unwrap_or(0));

        let of_target = self.sides[1].find(words).len() as f32;
        let features = self.features([source, words], &links, instances.len() as f32, of_target, totals);
        let orientations = orientation_probabilities(instances.iter().map(|one| one.orientations), totals.usual)
            .map(|direction| direction.map(f32::ln));
        TranslationOption { span: 0..len, words: words.to_vec(), links, features: features.into(), orientations }
    }

    /// The features of a phrase pair that has `count` of its source's sample, and whose target occurs `of_target`
    /// times.
    fn features(
        &self,
        pair: [&[Word]; 2],
        links: &[[u8; 2]],
        count: f32,
        of_target: f32,
        totals: Totals,
    ) -> [f32; Self::FEATURES.len()] {
        let discounted = count - DISCOUNT;
        let scale = totals.occurrences / totals.sampled;
        let inverse = (discounted * scale / of_target).min(1.0);
        let [(inverse_lexical, loose_source), (lexical, loose_target)] = self.lexical_weights(pair, links);
        [
            inverse.ln(),
            inverse_lexical,
            (discounted / totals.sampled).ln(),
            lexical,
            -(count * scale).recip(),
            -loose_source,
            -loose_target,
            0.0,
            0.0,
        ]
    }

    /// For each side: the log probability of its words given the other's (Koehn et al., 2003), and how many have no
    /// link.
    fn lexical_weights(&self, pair: [&[Word]; 2], links: &[[u8; 2]]) -> [(f32, f32); 2] {
        let probabilities =
            |link: &[u8; 2]| self.lexicon.probabilities([0, 1].map(|side| pair[side][usize::from(link[side])].0));
        let probabilities: Vec<[f32; 2]> = links.iter().map(probabilities).collect();
        [0, 1].map(|side| {
            (0..).zip(pair[side]).fold((0.0, 0.0), |(total, unlinked), (position, word)| {
                let own = links.iter().zip(&probabilities).filter(|(link, _)| link[side] == position);
                match own
                    .fold((0.0, 0.0), |(sum, count), (_, probabilities)| (sum + probabilities[1 - side], count + 1.0))
                {
                    (_, 0.0) => (total + self.lexicon.unlinked_share(side, word.0).ln(), unlinked + 1.0),
                    (sum, count) => (total + f32::ln(sum / count), unlinked),
                }
            })
        })
    }
}

/// The weight of a fuzzy match's vote.
fn match_weight(similarity: f32) -> f32 {
    similarity.powi(4)
}

/// Records that one of the closest pairs translates `len` words by this option.
fn vote(TranslationOption { features, .. }: &mut TranslationOption, len: usize, similarity: f32) {
    features[FUZZY_SHARE] += match_weight(similarity);
    features[FUZZY_SHARE + 1] = features[FUZZY_SHARE + 1].max(len as f32 * similarity * similarity);
}

/// At most `most` occurrences, evenly spaced, so that the sample has each following context in its share.
fn sampled(occurrences: SuffixRange, most: usize) -> impl Iterator<Item = CorpusPosition> {
    let count = occurrences.len().min(most);
    (0..count).map(move |index| occurrences.get(index * occurrences.len() / count))
}

/// The relative frequencies of some orientations, smoothed towards those of a wider group (Cherry, 2013).
fn orientation_probabilities(
    seen: impl ExactSizeIterator<Item = [Orientation; 2]>,
    wider: Orientations,
) -> Orientations {
    let prior = 3.0;
    let total = seen.len() as f32;
    let mut counts = wider.map(|direction| direction.map(|probability| prior * probability));
    for orientations in seen {
        counts.iter_mut().zip(orientations).for_each(|(direction, orientation)| direction[orientation as usize] += 1.0);
    }
    counts.map(|direction| direction.map(|count| count / (total + prior)))
}
