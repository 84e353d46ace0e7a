//! A memory as aligned sentences of words.

use lichen_core::text::{Format, Spacing, is_unspaced};
use lichen_core::{Error, LanguagePair, Profile, Reporter, Result, counted, words};
use lichen_memory::{SentencePair, TrainingJob};
use lichen_symbolic::align::{Corpus, Links};
use lichen_symbolic::phrases::{MAX_PAIR_WORDS, MAX_PAIRS};
use lichen_tools::align::phrase_links;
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

/// The usable pairs of a memory and then of its background, split into words, truecased and word-aligned.
pub struct AlignedCorpus {
    pub corpus: Corpus,
    pub links: Vec<Links>,
    /// The position of each of the memory's pairs among those that were given. The rest are the background's.
    pub numbers: Vec<usize>,
    /// The spacing and capitals that the pairs showed, or `None` for tokenized text.
    pub orthography: Option<Orthography>,
    pub truecaser: Truecaser,
    /// The profile of the source language.
    pub source_profile: &'static Profile,
}

/// A pair that has been split into a table's words.
pub struct Split {
    /// The source's words and the target's, with spaces between.
    pub sides: [String; 2],
    /// The links between the two sides' protected spans.
    pub links: Links,
}

impl AlignedCorpus {
    /// Aligns the job's pairs together with its background, so that each improves the other's links.
    pub fn align(job: TrainingJob, options: &PhraseOptions) -> Result<Self> {
        let TrainingJob { languages, texts, background, is_tokenized, seed, reporter, .. } = job;
        if texts.len().max(background.len()) > MAX_PAIRS {
            return Err(Error::new(format_args!(
                "a phrase-based engine takes at most {MAX_PAIRS} pairs; give it fewer"
            )));
        }

        let mut orthography = (!is_tokenized).then(|| orthography(texts, background, languages));
        let split_all = |texts: &[SentencePair]| -> Vec<_> {
            texts.par_iter().map(|pair| split(orthography, &pair.source, &pair.target)).collect()
        };
        let splits = [texts, background].map(split_all);
        let numbers = usable_pairs(&splits[0], reporter);
        let of_background = usable_pairs(&splits[1], Reporter::silent());
        let mut corpus = Corpus::default();
        let mut truecaser = Truecaser::new(languages.to.profile());
        let kept = || {
            let each = [&numbers, &of_background].into_iter().zip(&splits);
            each.flat_map(|(numbers, splits)| numbers.iter().filter_map(|&number| splits[number].as_ref()))
        };
        for Split { sides, .. } in kept().filter(|_| !is_tokenized) {
            (0..2).for_each(|side| truecaser.count(side, &words(&sides[side]).collect::<Vec<_>>()));
        }
        for Split { sides, .. } in kept() {
            let recased = (!is_tokenized).then(|| truecaser.recase(sides.each_ref().map(|side| words(side).collect())));
            corpus.push(recased.as_ref().unwrap_or(sides).each_ref().map(String::as_str));
            // Whether a draft has a capital is for the memory alone to say.
            if corpus.pairs() == numbers.len() {
                orthography.iter_mut().for_each(|orthography| orthography.capitals = truecaser.capitals());
            }
        }
        let span_links = kept().map(|split| split.links.clone()).collect();
        drop(splits);

        let links = with_span_links(
            &corpus,
            phrase_links(&corpus, options.aligner, options.sharding.as_ref(), seed, reporter)?,
            span_links,
            is_tokenized,
        );
        Ok(Self { corpus, links, numbers, orthography, truecaser, source_profile: languages.from.profile() })
    }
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
pub fn with_span_links(
    corpus: &Corpus,
    found: impl IntoIterator<Item = Links>,
    span_links: Vec<Links>,
    is_tokenized: bool,
) -> Vec<Links> {
    let spans: Vec<bool> = corpus.words.texts().iter().map(|word| !is_tokenized && is_protected(word)).collect();
    let mended = |((number, mut links), known): ((usize, Links), Links)| {
        links.retain(|link| (0..2).all(|side| !spans[corpus.pair(number)[side][link[side] as usize] as usize]));
        links.extend(known);
        links
    };
    found.into_iter().enumerate().zip(span_links).map(mended).collect()
}

/// Splits a pair into words, or returns `None` if it is far too long to be worth splitting.
pub fn split(orthography: Option<Orthography>, source: &str, target: &str) -> Option<Split> {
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
pub fn usable_pairs(splits: &[Option<Split>], reporter: &Reporter) -> Vec<usize> {
    let length = |split: &Option<Split>| {
        split.as_ref().map_or([usize::MAX; 2], |split| split.sides.each_ref().map(|side| words(side).count()))
    };
    let lengths: Vec<[usize; 2]> = splits.par_iter().map(length).collect();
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
