//! Alignment in shards, each by a model of its own, which bounds its memory and lets other processes share the work.

use std::ops::Range;

use lichen_core::{Reporter, Result, counted};
use lichen_mapped::{ListSpool, Lists, release_spilled};
use lichen_symbolic::sharding::{Sharding, Work};
use lichen_symbolic::worker;
use serde::{Deserialize, Serialize};

use super::{Corpus, Kind, Model, Symmetrization, train};

/// How often a shard should see each of its words. It borrows other pairs until it does.
const ENOUGH: u32 = 5;

/// The most words of a shard's own, on both sides together. Its aligner then takes about 500 MB.
const MAX_WORDS: usize = 6_000_000;
/// The letters by which the shards of a larger corpus read their words. With so much text, one model does as well as several.
const LETTERS: usize = 6;

/// The models, in the order by which a shard names its own.
const MODELS: [Model; 7] = {
    use Kind::*;
    use Model::*;
    [Counted(Joint), Counted(Ibm1), Counted(Ibm2), Counted(Hmm), Counted(Fertility), Recurrent, Aggregation]
};

#[derive(Serialize, Deserialize)]
struct Shard {
    model: usize,
    letters: Option<usize>,
    seed: u64,
    /// The shard's own pairs, and then those that it borrows to learn from.
    pairs: Vec<[String; 2]>,
    own: usize,
}

/// Each pair's links, as phrases are extracted from them.
pub fn phrase_links(
    corpus: &Corpus,
    model: Model,
    sharding: Option<&Sharding>,
    seed: u64,
    reporter: &Reporter,
) -> Result<Lists<[u32; 2]>> {
    let fewest = corpus.size().div_ceil(MAX_WORDS);
    if sharding.is_none() && fewest <= 1 {
        let aligner = train(corpus, model, None, seed, reporter)?;
        return Ok(Lists::spooled(aligner.align(corpus, Symmetrization::GrowDiagFinalAnd)));
    }
    // Neighbours stay together, as a document's rare words recur within it.
    let count = corpus.pairs().min(sharding.map_or(0, |sharding| sharding.shards)).max(fewest);
    let letters = (fewest > 1).then_some(LETTERS);
    let model = MODELS.iter().position(|&one| one == model).expect("listed");
    let shard = |number: usize| {
        let own = number * corpus.pairs() / count..(number + 1) * corpus.pairs() / count;
        let text = |side: &[u32]| side.iter().map(|&word| corpus.text(word)).collect::<Vec<_>>().join(" ");
        let pairs = own.clone().chain(borrowed(corpus, own.clone())).map(|pair| corpus.pair(pair).map(text)).collect();
        release_spilled();
        Shard { model, letters, seed, pairs, own: own.len() }
    };
    reporter.notice(format_args!("Aligning {} in {}", counted(corpus.pairs(), "pair"), counted(count, "shard")));
    if let Some(sharding) = sharding {
        return Ok(Lists::concatenated(sharding.run(Work::Alignment, (0..count).map(shard))?.iter()));
    }
    let mut links = ListSpool::default();
    let task = reporter.task("Aligning the shards", count);
    for number in 0..count {
        links_of(shard(number))?.iter().for_each(|pair| _ = links.push(pair));
        task.advance(1);
    }
    Ok(links.finish())
}

/// A worker's answer to a shard of any kind.
pub fn work_on_shard(shard: &[u8]) -> Result<Vec<u8>> {
    worker::answer(shard, links_of)
}

fn links_of(Shard { model, letters, seed, pairs, own }: Shard) -> Result<Lists<[u32; 2]>> {
    let mut corpus = Corpus::default();
    pairs.into_iter().for_each(|[source, target]| corpus.push([&source, &target]));
    let aligner = train(&corpus, MODELS[model], letters, seed, Reporter::silent())?;
    Ok(aligner.align(&corpus, Symmetrization::GrowDiagFinalAnd).take(own).collect())
}

/// Other pairs that have the shard's rare words, which are what a smaller corpus aligns worse. The rarest are served
/// first, and a shard at most doubles.
fn borrowed(corpus: &Corpus, own: Range<usize>) -> Vec<usize> {
    let words = |pair: usize| {
        (0..).zip(corpus.pair(pair)).flat_map(|(side, all)| all.iter().map(move |&word| 2 * word as usize + side))
    };
    let mut seen = vec![0; 2 * corpus.words.texts().len()];
    let mut taken = Vec::new();
    own.clone().flat_map(words).for_each(|word| seen[word] += 1);
    let mut others: Vec<usize> = (own.end..corpus.pairs()).chain(0..own.start).collect();
    for enough in 2..=ENOUGH {
        others.retain(|&pair| {
            let is_wanted = taken.len() < own.len() && words(pair).any(|word| (1..enough).contains(&seen[word]));
            if is_wanted {
                words(pair).for_each(|word| seen[word] += u32::from(seen[word] > 0));
                taken.push(pair);
            }
            !is_wanted
        });
    }
    taken
}

#[test]
fn a_shard_borrows_for_its_rare_words_alone() {
    let mut corpus = Corpus::default();
    let lines = ["a a a a a", "a rare", "a a", "other", "other a", "a rare", "rare", "rare"];
    lines.into_iter().for_each(|line| corpus.push([line, "x x x x x"]));
    assert_eq!(borrowed(&corpus, 0..2), [5, 6]);
    assert_eq!(borrowed(&corpus, 0..3), [5, 6, 7]);
}
