//! A memory as aligned sentences of words.

use lichen_core::text::{Format, Spacing};
use lichen_core::{Error, Reporter, Result, counted, words};
use lichen_memory::TrainingJob;
use lichen_symbolic::align::{Corpus, Links};
use lichen_symbolic::phrases::{LONGEST_PAIR, MOST_PAIRS};
use lichen_tools::align::phrase_links;
use rayon::prelude::*;

use super::casing::Usage;
use super::text::{Writing, is_protected};
use crate::options::PhraseOptions;

/// A side may be so many times as long as the other leads one to expect, and a few words more.
const LOPSIDED: f32 = 3.0;
const SLACK: f32 = 6.0;

pub struct Pairs {
    pub corpus: Corpus,
    pub links: Vec<Links>,
    /// The position of each pair among those that were given.
    pub numbers: Vec<usize>,
    /// With what the pairs showed of capitals.
    pub writing: Option<Writing>,
    pub usage: Usage,
}

/// Each side's words with spaces between, and the links between its slots.
type Split = ([String; 2], Links);

impl Pairs {
    pub fn align(
        TrainingJob { texts, is_tokenized: tokenized, seed, reporter, .. }: TrainingJob,
        options: &PhraseOptions,
    ) -> Result<Self> {
        if texts.len() > MOST_PAIRS {
            return Err(Error::new(format_args!(
                "a phrase-based engine takes at most {MOST_PAIRS} pairs; give it fewer"
            )));
        }

        let spacing =
            |side: usize| Spacing::of(texts.iter().step_by(texts.len() / 2000 + 1).map(|pair| pair[side].as_ref()));
        let mut writing = (!tokenized).then(|| Writing { spacings: [0, 1].map(spacing), ..Writing::default() });
        let splits: Vec<Option<Split>> =
            texts.par_iter().map(|pair| split(writing, pair.each_ref().map(AsRef::as_ref))).collect();
        let numbers = fit_to_learn_from(&splits, reporter);
        let mut corpus = Corpus::default();
        let mut usage = Usage::default();
        let kept = || numbers.iter().filter_map(|&number| splits[number].as_ref());
        for (pair, _) in kept().filter(|_| !tokenized) {
            (0..2).for_each(|side| usage.count(side, &words(&pair[side]).collect::<Vec<_>>()));
        }
        for (pair, _) in kept() {
            let recased = (!tokenized).then(|| usage.recase(pair.each_ref().map(|side| words(side).collect())));
            corpus.push(recased.as_ref().unwrap_or(pair).each_ref().map(String::as_str));
        }
        writing.iter_mut().for_each(|writing| writing.capitals = usage.capitals());
        let protected_links: Vec<Links> = kept().map(|split| split.1.clone()).collect();
        drop(splits);

        let links = with_protected(
            &corpus,
            phrase_links(&corpus, options.aligner, options.sharding.as_ref(), seed, reporter)?,
            protected_links,
            tokenized,
        );
        Ok(Self { corpus, links, numbers, writing, usage })
    }
}

/// A slot is linked to itself on the other side, and to nothing else.
pub fn with_protected(
    corpus: &Corpus,
    found: impl IntoIterator<Item = Links>,
    protected_links: Vec<Links>,
    tokenized: bool,
) -> Vec<Links> {
    let spans: Vec<bool> = corpus.words.texts().iter().map(|word| !tokenized && is_protected(word)).collect();
    let mended = |((number, mut links), known): ((usize, Links), Links)| {
        links.retain(|link| (0..2).all(|side| !spans[corpus.pair(number)[side][link[side] as usize] as usize]));
        links.extend(known);
        links
    };
    found.into_iter().enumerate().zip(protected_links).map(mended).collect()
}

/// `None` for what is far too long to be worth splitting.
pub fn split(writing: Option<Writing>, [source, target]: [&str; 2]) -> Option<Split> {
    if source.len().max(target.len()) > 30 * LONGEST_PAIR {
        return None;
    }
    let Some(writing) = writing else { return Some(([source, target].map(str::to_owned), Links::new())) };
    let source = writing.read(source, Format::default());
    let (target, links) = writing.read_target(&source, target);
    Some(([source.words.join(" "), target.join(" ")], links))
}

/// The positions of the pairs that are neither empty, overlong nor badly mismatched.
pub fn fit_to_learn_from(splits: &[Option<Split>], reporter: &Reporter) -> Vec<usize> {
    let length = |split: &Option<Split>| {
        split.as_ref().map_or([usize::MAX; 2], |split| split.0.each_ref().map(|side| words(side).count()))
    };
    let lengths: Vec<[usize; 2]> = splits.par_iter().map(length).collect();
    let fitting = lengths.iter().filter(|pair| pair[0].max(pair[1]) <= LONGEST_PAIR);
    let [sources, targets] = fitting.fold([1, 1], |sums, pair| [sums[0] + pair[0], sums[1] + pair[1]]);
    let ratio = targets as f32 / sources as f32;
    let mut skipped = [0; 3];
    let mut is_fit = |[source, target]: [usize; 2]| {
        let expected = source as f32 * ratio;
        let found = target as f32;
        let is_lopsided = expected.max(found) > LOPSIDED * expected.min(found) + SLACK;
        let fault =
            [source.min(target) == 0, source.max(target) > LONGEST_PAIR, is_lopsided].iter().position(|&has| has);
        fault.inspect(|&fault| skipped[fault] += 1).is_none()
    };
    let numbers: Vec<usize> = (0..lengths.len()).filter(|&number| is_fit(lengths[number])).collect();
    if numbers.len() < lengths.len() {
        let [empty, overlong, lopsided] = skipped;
        reporter.notice(format_args!(
            "Set aside {}: {empty} empty, {overlong} of over {LONGEST_PAIR} words, {lopsided} badly mismatched in length",
            counted(lengths.len() - numbers.len(), "pair")
        ));
    }
    numbers
}
