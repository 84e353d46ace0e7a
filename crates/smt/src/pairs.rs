//! A memory as aligned sentences of words.

use lichen_core::text::{Format, Spacing, is_unspaced};
use lichen_core::{Error, LanguagePair, Profile, Reporter, Result, WordList, counted, words};
use lichen_mapped::{ListSpool, Lists, release_spilled};
use lichen_memory::{SentencePair, TrainingJob};
use lichen_symbolic::align::{Corpus, Links};
use lichen_symbolic::phrases::{MAX_PAIR_WORDS, MAX_PAIRS};
use lichen_tools::align::{Sharding, phrase_links};
use rayon::prelude::*;

use crate::casing::Truecaser;
use crate::options::PhraseOptions;
use crate::text::{Orthography, is_protected};
use crate::typography::Typography;

/// A side may be this many times as long as the other leads one to expect, and [`LENGTH_SLACK`] words more.
const MAX_LENGTH_RATIO: f32 = 3.0;
const LENGTH_SLACK: f32 = 6.0;

/// The most pairs that spacing and typography are judged from.
const SAMPLE: usize = 2000;

/// The pairs that are split at a time.
const BATCH: usize = 1 << 14;

/// The usable pairs of a memory and then of its background, split into words, truecased and word-aligned.
pub struct AlignedCorpus {
    pub corpus: Corpus,
    pub links: Lists<[u32; 2]>,
    /// The position of each of the memory's pairs among those that were given. The rest are the background's.
    pub numbers: Vec<usize>,
    /// The spacing and capitals that the pairs showed, or `None` for tokenized text.
    pub orthography: Option<Orthography>,
    pub truecaser: Truecaser,
    /// The profile of the source language.
    pub source_profile: &'static Profile,
    /// The workers that aligned the pairs, which index them too.
    pub sharding: Option<Sharding>,
}

/// A pair that has been split into a table's words.
#[derive(Default)]
struct Split {
    /// The source's words and the target's, with spaces between.
    sides: [String; 2],
    /// The links between the two sides' protected spans.
    links: Links,
}

/// Many pairs that have been split, which wait on disk if they are large.
pub struct Splits {
    sides: Lists<u8>,
    links: Lists<[u32; 2]>,
    /// The positions of the pairs that are fit to learn from.
    numbers: Vec<usize>,
}

impl Splits {
    pub fn new(orthography: Option<Orthography>, texts: &[SentencePair], reporter: &Reporter) -> Self {
        let mut sides = ListSpool::default();
        let mut links = ListSpool::default();
        let mut lengths = Vec::new();
        for batch in texts.chunks(BATCH) {
            let splits: Vec<_> = batch.par_iter().map(|pair| split(orthography, &pair.source, &pair.target)).collect();
            for split in splits {
                let length = |split: &Split| split.sides.each_ref().map(|side| words(side).count());
                lengths.push(split.as_ref().map_or([usize::MAX; 2], length));
                let split = split.unwrap_or_default();
                split.sides.iter().for_each(|side| _ = sides.push(side.as_bytes()));
                links.push(&split.links);
            }
            release_spilled();
        }
        Self { sides: sides.finish(), links: links.finish(), numbers: usable_pairs(&lengths, reporter) }
    }

    /// Each usable pair's two sides, and the links between their protected spans.
    pub fn usable(&self) -> impl Iterator<Item = ([&str; 2], &[[u32; 2]])> {
        let text = |at: usize| str::from_utf8(self.sides.get(at)).expect("it was a string");
        self.numbers.iter().map(move |&number| ([2 * number, 2 * number + 1].map(text), self.links.get(number)))
    }
}

impl AlignedCorpus {
    /// Aligns the job's pairs together with its background, so that each improves the other's links.
    pub fn align(job: TrainingJob, options: &PhraseOptions) -> Result<Self> {
        let TrainingJob { languages, texts, background, is_tokenized, seed, sharding, reporter, .. } = job;
        check_size(texts.len().max(background.len()))?;

        let mut orthography = (!is_tokenized).then(|| orthography(texts, background, languages));
        let splits =
            [Splits::new(orthography, texts, reporter), Splits::new(orthography, background, Reporter::silent())];
        let numbers = splits[0].numbers.clone();
        let mut vocabulary = WordList::default();
        let mut ids = <[ListSpool<u32>; 2]>::default();
        let mut truecaser = Truecaser::new(languages.to.profile());
        let kept = || splits.iter().flat_map(Splits::usable);
        for (sides, _) in kept().filter(|_| !is_tokenized) {
            (0..2).for_each(|side| truecaser.count(side, &words(sides[side]).collect::<Vec<_>>()));
        }
        release_spilled();
        for ((sides, _), count) in kept().zip(1..) {
            let recased = (!is_tokenized).then(|| truecaser.recase(sides.map(|side| words(side).collect())));
            let sides = recased.as_ref().map_or(sides, |recased| recased.each_ref().map(String::as_str));
            for (ids, side) in ids.iter_mut().zip(sides) {
                ids.push(&Vec::from_iter(words(side).map(|word| vocabulary.add(word).0)));
            }
            // Whether a draft has a capital is for the memory alone to say.
            if count == numbers.len() {
                orthography.iter_mut().for_each(|orthography| orthography.capitals = truecaser.capitals());
            }
        }
        release_spilled();

        let corpus = Corpus::of(vocabulary, ids.map(ListSpool::finish));
        let found = phrase_links(&corpus, options.aligner, sharding, seed, reporter)?;
        let links = with_span_links(&corpus, found.iter(), kept().map(|one| one.1), is_tokenized);
        let source_profile = languages.from.profile();
        Ok(Self { corpus, links, numbers, orthography, truecaser, source_profile, sharding: sharding.cloned() })
    }
}

/// Refuses more pairs than one table can number.
pub fn check_size(pairs: usize) -> Result<()> {
    let refusal = || Error::new(format_args!("a phrase-based engine takes at most {MAX_PAIRS} pairs; give it fewer"));
    if pairs > MAX_PAIRS { Err(refusal()) } else { Ok(()) }
}

/// The spacing and the typography of some pairs, with the usual rule for capitals.
fn orthography(memory: &[SentencePair], background: &[SentencePair], languages: &LanguagePair) -> Orthography {
    let samples = [memory, background].map(|pairs| Vec::from_iter(pairs.iter().step_by(pairs.len() / SAMPLE + 1)));
    let spacing = |side: usize| Spacing::of(samples.iter().flatten().map(|pair| [&*pair.source, &pair.target][side]));
    let capitals = Truecaser::new(languages.to.profile()).capitals();
    let plain = Orthography { spacings: [0, 1].map(spacing), capitals, folds_case: true, typography: None };
    let has_characters = samples.iter().flatten().any(|pair| pair.target.contains(is_unspaced));
    let typography = (plain.spacings[1] == Spacing::Unspaced && has_characters).then(|| {
        let target = |pair: &&SentencePair| {
            Some(words(&split(Some(plain), &pair.source, &pair.target)?.sides[1]).map(str::to_owned).collect())
        };
        let [memory, background] = samples.each_ref().map(|pairs| Vec::from_iter(pairs.iter().filter_map(target)));
        Typography::of(&memory, &background, languages.to.profile())
    });
    Orthography { typography, ..plain }
}

/// Corrects an aligner's links, so that a protected span is linked to itself on the other side and to nothing else.
pub fn with_span_links<'a>(
    corpus: &Corpus,
    found: impl Iterator<Item = &'a [[u32; 2]]>,
    span_links: impl Iterator<Item = &'a [[u32; 2]]>,
    is_tokenized: bool,
) -> Lists<[u32; 2]> {
    let spans: Vec<bool> = corpus.words.texts().iter().map(|word| !is_tokenized && is_protected(word)).collect();
    let mended = found.zip(span_links).enumerate().map(|(number, (links, known))| {
        let is_of_words =
            |link: &&[u32; 2]| (0..2).all(|side| !spans[corpus.pair(number)[side][link[side] as usize] as usize]);
        Vec::from_iter(links.iter().filter(is_of_words).chain(known).copied())
    });
    Lists::spooled(mended)
}

/// Splits a pair into words, or returns `None` if it is far too long to be worth splitting.
fn split(orthography: Option<Orthography>, source: &str, target: &str) -> Option<Split> {
    if source.len().max(target.len()) > 30 * MAX_PAIR_WORDS {
        return None;
    }
    let Some(orthography) = orthography else {
        return Some(Split { sides: [source, target].map(str::to_owned), links: Links::new() });
    };
    let source = orthography.read(source, Format::default(), &[]);
    let (target, links) = orthography.read_target(&source, target);
    Some(Split { sides: [source.words.join(" "), target.join(" ")], links })
}

/// The positions of the pairs that are neither empty, overlong nor badly mismatched.
fn usable_pairs(lengths: &[[usize; 2]], reporter: &Reporter) -> Vec<usize> {
    let fitting = lengths.iter().filter(|pair| pair[0].max(pair[1]) <= MAX_PAIR_WORDS);
    let [sources, targets] = fitting.fold([1, 1], |sums, pair| [sums[0] + pair[0], sums[1] + pair[1]]);
    let ratio = targets as f32 / sources as f32;
    let mut skipped = [0; 3];
    let mut is_fit = |[source, target]: [usize; 2]| {
        let expected = source as f32 * ratio;
        let found = target as f32;
        let is_lopsided = expected.max(found) > MAX_LENGTH_RATIO * expected.min(found) + LENGTH_SLACK;
        let fault =
            [source.min(target) == 0, source.max(target) > MAX_PAIR_WORDS, is_lopsided].iter().position(|&has| has);
        fault.inspect(|&fault| skipped[fault] += 1).is_none()
    };
    let numbers: Vec<usize> = (0..lengths.len()).filter(|&number| is_fit(lengths[number])).collect();
    if numbers.len() < lengths.len() {
        let [empty, overlong, lopsided] = skipped;
        reporter.notice(format_args!(
            "Set aside {}: {empty} empty, {overlong} of over {MAX_PAIR_WORDS} words, {lopsided} badly mismatched in length",
            counted(lengths.len() - numbers.len(), "pair")
        ));
    }
    numbers
}
