//! Aligned pairs, from which a sentence's phrases are extracted and scored when it comes (Callison-Burch et al., 2005).

mod rules;

use std::ops::Range;
use std::sync::Arc;

use lichen_core::{Choice, Orientation, Orientations, Word};
use serde::{Deserialize, Serialize};

use super::LONGEST_PHRASE;
use super::extraction::Linked;
use super::kept::Kept;
use super::similar::similar;
use super::suffixes::{Indexed, Place, Run};
use crate::align::Lexicon;
use crate::lists::Lists;

/// The most places of a phrase that are read, and the most translations that are kept of it.
const SAMPLE: usize = 500;
const MOST_TRANSLATIONS: usize = 40;

/// Taken off each count, since a pair that was seen once is often an accident.
const DISCOUNT: f32 = 0.5;

/// Counts against every translation in the closest pairs, so that distant ones have little say.
const FUZZY_DOUBT: f32 = 0.1;
const FUZZY_SHARE: usize = SuffixArrayTable::FEATURES.len() - 2;

#[derive(Serialize, Deserialize)]
pub struct SuffixArrayTable {
    sides: [Arc<Indexed>; 2],
    links: Lists<[u8; 2]>,
    pub lexicon: Arc<Lexicon>,
    /// The chance of each orientation, over all phrases.
    usual: Orientations,
    #[serde(skip)]
    kept: Kept<(Place, usize), Translations>,
    #[serde(skip)]
    kept_rules: rules::KeptRules,
    /// The pairs before its own. They have none before theirs.
    #[serde(skip)]
    older: Option<Arc<Self>>,
}

/// One source phrase's.
struct Translations {
    totals: Totals,
    choices: Vec<Choice>,
}

#[derive(Clone, Copy)]
struct Totals {
    places: f32,
    sampled: f32,
    /// The chance of each orientation, over all of the phrase's translations.
    usual: Orientations,
}

/// A sentence, with the places of its phrases and the pairs that are most like it.
struct Found<'a> {
    sentence: &'a [Word],
    runs: Vec<(Range<usize>, Run<'a>)>,
    matches: Vec<(usize, f32)>,
}

/// A phrase pair, where it was seen.
struct Sighting<'a> {
    words: &'a [Word],
    place: Place,
    target_start: usize,
    orientations: [Orientation; 2],
}

impl SuffixArrayTable {
    /// So many of the first features are log probabilities: those of a Moses table, in its order.
    pub const CHANCES: usize = 4;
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

    /// Each pair has from 1 to `LONGEST_PAIR` words on each side. Their counts add to those of `older`, which is shared.
    pub fn new<'a>(pairs: impl Iterator<Item = ([&'a [u32]; 2], &'a [[u32; 2]])>, older: Option<Arc<Self>>) -> Self {
        let mut sides = <[Lists<Word>; 2]>::default();
        let mut links = Lists::default();
        let mut lexicon = Lexicon::after(older.as_ref().map(|older| older.lexicon.clone()));
        for (pair, own) in pairs {
            sides.iter_mut().zip(pair).for_each(|(side, words)| side.push(words.iter().copied().map(Word)));
            links.push(own.iter().map(|link| link.map(|position| position as u8)));
            lexicon.add(pair, own);
        }
        let before = |side: usize| older.as_ref().map(|older| older.sides[side].clone());
        let sides = [0, 1].map(|side| Arc::new(Indexed::new(std::mem::take(&mut sides[side]), before(side))));
        let count = sides[0].len();
        let usual = [[0.25; 4]; 2];
        let (kept, kept_rules) = Default::default();
        let mut suffix_array = Self { sides, links, lexicon: lexicon.into(), usual, kept, kept_rules, older };
        let sample = (0..count).step_by(count / 2000 + 1);
        let places = sample.flat_map(|pair| (0..suffix_array.pair(pair)[0].len()).map(move |at| Place::new(pair, at)));
        let sightings: Vec<_> = places.flat_map(|place| suffix_array.sightings(place, 1)).collect();
        suffix_array.usual = orientation_chances(sightings.iter().map(|one| one.orientations), usual);
        suffix_array
    }

    /// How often a word is in the sources.
    pub fn count(&self, word: Word) -> usize {
        self.counts(word)[0]
    }

    /// In the sources, and in the targets.
    pub fn counts(&self, word: Word) -> [usize; 2] {
        self.sides.each_ref().map(|side| side.of_word(word).len())
    }

    /// What is known of a choice that is not from here.
    pub fn usual_orientations(&self) -> Orientations {
        self.usual.map(|way| way.map(f32::ln))
    }

    /// Commonest first.
    pub fn translations_of(&self, word: Word) -> Vec<Choice> {
        self.translations(self.sides[0].of_word(word), 1).choices.clone()
    }

    /// The words that a source word is most often linked to, whether or not they make a phrase pair with it.
    pub fn linked_words(&self, word: Word) -> Vec<Word> {
        let mut all = Vec::new();
        for place in sampled(self.sides[0].of_word(word), SAMPLE) {
            let own = self.links(place).iter().filter(|link| usize::from(link[0]) == place.position());
            all.extend(own.map(|link| self.pair(place.sentence())[1][usize::from(link[1])]));
        }
        all.sort_unstable();
        let mut runs: Vec<_> = all.chunk_by(Word::eq).collect();
        runs.sort_by_key(|run| usize::MAX - run.len());
        runs.into_iter().take(3).map(|run| run[0]).collect()
    }

    /// The translations of each of a sentence's phrases. Those in similar pairs have the fuzzy features.
    pub fn choices(&self, sentence: &[Word]) -> Vec<Choice> {
        self.choices_of(&self.look_up(sentence))
    }

    fn look_up<'a>(&'a self, sentence: &'a [Word]) -> Found<'a> {
        let sources = &self.sides[0];
        let mut runs = Vec::new();
        for start in 0..sentence.len() {
            let mut places = sources.of_word(sentence[start]);
            let mut end = start + 1;
            while !places.is_empty() {
                runs.push((start..end, places));
                let next = sentence.get(end).filter(|_| end - start < LONGEST_PHRASE);
                places = next.map_or(Run::default(), |&word| sources.narrowed(places, end - start, word));
                end = end + 1;
            }
        }
        let matches = similar(sources, sentence, runs.iter().filter(|run| run.0.len() <= 3).map(|run| run.1));
        Found { sentence, runs, matches }
    }

    fn choices_of(&self, Found { sentence, runs, matches }: &Found) -> Vec<Choice> {
        let mut all = Vec::new();
        for (span, places) in runs.iter().cloned() {
            let translations = self.translations(places, span.len());
            let first = all.len();
            all.extend(translations.choices.iter().map(|choice| Choice { span: span.clone(), ..choice.clone() }));
            self.add_fuzzy((sentence, span), matches, translations.totals, (&mut all, first));
        }
        all
    }

    /// Each source phrase with its translations, in groups that can be made apart.
    pub fn groups(&self) -> Range<u32> {
        self.sides[0].vocabulary()
    }

    pub fn group(&self, number: u32) -> impl Iterator<Item = (&[Word], Vec<Choice>)> {
        let runs = self.sides[0].phrases_from(Word(number), LONGEST_PHRASE).into_iter();
        runs.map(|(places, len)| (self.sides[0].words(places.get(0), len), self.extract(places, len).choices))
    }

    /// `all[first..]` are the span's choices so far.
    fn add_fuzzy(
        &self,
        (sentence, span): (&[Word], Range<usize>),
        matches: &[(usize, f32)],
        totals: Totals,
        (all, first): (&mut Vec<Choice>, usize),
    ) {
        let len = span.len();
        let mut total = FUZZY_DOUBT;
        for &(pair, similarity) in matches {
            let windows = self.pair(pair)[0].windows(len).enumerate();
            let nearest =
                windows.filter(|one| *one.1 == sentence[span.clone()]).min_by_key(|one| one.0.abs_diff(span.start));
            let Some((position, _)) = nearest else { continue };
            total += say(similarity);
            for sighting in self.sightings(Place::new(pair, position), len) {
                let known = (first..all.len()).find(|&at| all[at].words == sighting.words);
                let at = known.unwrap_or_else(|| {
                    all.push(Choice { span: span.clone(), ..self.score(&[sighting], len, totals) });
                    all.len() - 1
                });
                vote(&mut all[at], len, similarity);
            }
        }
        all[first..].iter_mut().for_each(|choice| choice.features[FUZZY_SHARE] *= len as f32 / total);
    }

    fn pair(&self, number: usize) -> [&[Word]; 2] {
        self.sides.each_ref().map(|side| side.sentence(number))
    }

    fn links(&self, place: Place) -> &[[u8; 2]] {
        Lists::get_after(self.older.as_ref().map(|older| &older.links), &self.links, place.sentence())
    }

    fn sightings(&self, place: Place, len: usize) -> impl Iterator<Item = Sighting<'_>> {
        let pair = self.pair(place.sentence());
        let span = place.position()..place.position() + len;
        let linked = Linked::new(self.links(place), pair.map(<[Word]>::len));
        let found = linked.tight(&span).map(|tight| {
            let orientations = linked.orientations(&span, &tight);
            let sighting = move |targets: Range<usize>| Sighting {
                target_start: targets.start,
                words: &pair[1][targets],
                place,
                orientations,
            };
            linked.loosened(tight).map(sighting)
        });
        found.into_iter().flatten()
    }

    fn translations(&self, places: Run, len: usize) -> Arc<Translations> {
        self.kept.get(places.len(), || (places.get(0), len), || self.extract(places, len))
    }

    fn extract(&self, places: Run, len: usize) -> Translations {
        let mut sightings: Vec<_> = sampled(places, SAMPLE).flat_map(|place| self.sightings(place, len)).collect();
        let usual = orientation_chances(sightings.iter().map(|one| one.orientations), self.usual);
        let totals = Totals { places: places.len() as f32, sampled: places.len().min(SAMPLE) as f32, usual };
        sightings.sort_unstable_by_key(|one| (one.words, one.place));
        let mut groups: Vec<_> = sightings.chunk_by(|a, b| a.words == b.words).collect();
        groups.sort_by_key(|group| (usize::MAX - group.len(), group[0].words.len().abs_diff(len)));
        let choices = groups.into_iter().take(MOST_TRANSLATIONS).map(|group| self.score(group, len, totals));
        Translations { totals, choices: choices.collect() }
    }

    /// `sightings` are those of one phrase pair. Its links are the commonest among the newest few.
    fn score(&self, sightings: &[Sighting], len: usize, totals: Totals) -> Choice {
        let source = self.sides[0].words(sightings[0].place, len);
        let words = sightings[0].words;
        let links_of = |sighting: &Sighting| -> Vec<[u8; 2]> {
            let [i, j] = [sighting.place.position(), sighting.target_start].map(|start| start as u8);
            let inside = self.links(sighting.place).iter().filter(|link| (i..i + len as u8).contains(&link[0]));
            inside.map(|link| [link[0] - i, link[1] - j]).collect()
        };
        let mut seen: Vec<_> = sightings.iter().rev().take(5).map(links_of).collect();
        let commonest = (0..seen.len()).max_by_key(|&at| seen.iter().filter(|&other| *other == seen[at]).count());
        let links = seen.swap_remove(commonest.unwrap_or(0));

        let counts = [sightings.len(), self.sides[1].find(words).len()].map(|count| count as f32);
        let features = self.features(([source, words], &links), counts, totals);
        let orientations =
            orientation_chances(sightings.iter().map(|one| one.orientations), totals.usual).map(|way| way.map(f32::ln));
        Choice { span: 0..len, words: words.to_vec(), links, features: features.into(), orientations }
    }

    /// Of a pair that has `count` of its source's sample, and whose target has so many places.
    fn features(
        &self,
        (pair, links): ([&[Word]; 2], &[[u8; 2]]),
        [count, of_target]: [f32; 2],
        totals: Totals,
    ) -> [f32; Self::FEATURES.len()] {
        let kept = count - DISCOUNT;
        let scale = totals.places / totals.sampled;
        let inverse = (kept * scale / of_target).min(1.0);
        let [(inverse_lexical, loose_source), (lexical, loose_target)] = self.lexical_weights(pair, links);
        [
            inverse.ln(),
            inverse_lexical,
            (kept / totals.sampled).ln(),
            lexical,
            -(count * scale).recip(),
            -loose_source,
            -loose_target,
            0.0,
            0.0,
        ]
    }

    /// For each side: the log chance of its words given the other's (Koehn et al., 2003), and how many have no link.
    fn lexical_weights(&self, pair: [&[Word]; 2], links: &[[u8; 2]]) -> [(f32, f32); 2] {
        let chances = |link: &[u8; 2]| self.lexicon.chances([0, 1].map(|side| pair[side][usize::from(link[side])].0));
        let chances: Vec<[f32; 2]> = links.iter().map(chances).collect();
        [0, 1].map(|side| {
            (0..).zip(pair[side]).fold((0.0, 0.0), |(total, unlinked), (position, word)| {
                let own = links.iter().zip(&chances).filter(|(link, _)| link[side] == position);
                match own.fold((0.0, 0.0), |(sum, count), (_, chances)| (sum + chances[1 - side], count + 1.0)) {
                    (_, 0.0) => (total + self.lexicon.unlinked_share(side, word.0).ln(), unlinked + 1.0),
                    (sum, count) => (total + f32::ln(sum / count), unlinked),
                }
            })
        })
    }
}

/// That of one of the closest pairs.
fn say(similarity: f32) -> f32 {
    similarity.powi(4)
}

/// Records that one of the closest pairs translates `len` words so.
fn vote(Choice { features, .. }: &mut Choice, len: usize, similarity: f32) {
    features[FUZZY_SHARE] += say(similarity);
    features[FUZZY_SHARE + 1] = features[FUZZY_SHARE + 1].max(len as f32 * similarity * similarity);
}

/// Evenly spaced, so that the sample has each following context in its share.
fn sampled(places: Run, most: usize) -> impl Iterator<Item = Place> {
    let count = places.len().min(most);
    (0..count).map(move |index| places.get(index * places.len() / count))
}

/// Smoothed towards those of a wider group (Cherry, 2013).
fn orientation_chances(seen: impl ExactSizeIterator<Item = [Orientation; 2]>, wider: Orientations) -> Orientations {
    let prior = 3.0;
    let total = seen.len() as f32;
    let mut counts = wider.map(|way| way.map(|chance| prior * chance));
    for orientations in seen {
        counts.iter_mut().zip(orientations).for_each(|(way, orientation)| way[orientation as usize] += 1.0);
    }
    counts.map(|way| way.map(|count| count / (total + prior)))
}
