//! Alignment in shards, each by a model of its own, which bounds its memory and lets other processes share the work.

use std::fmt;
use std::fmt::Debug;
use std::ops::Range;
use std::sync::Arc;

use lichen_core::{Error, Reporter, Result, counted};
use lichen_mapped::{ListSpool, Lists};
use serde::{Deserialize, Serialize};

use super::{Corpus, Kind, Links, Model, Symmetrization, train};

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

/// Has [`align_shard`] called on each shard, anywhere, and returns the answers in the same order. A shard is made only when
/// it is asked for, so they need never be in memory together.
pub type Workers = dyn Fn(&mut dyn Iterator<Item = Vec<u8>>) -> Result<Vec<Vec<u8>>> + Send + Sync;

/// How the alignment of a corpus is spread over workers.
#[derive(Clone)]
pub struct Sharding {
    /// The number of parts to cut the corpus into.
    pub shards: usize,
    /// The function that has the parts aligned.
    pub workers: Arc<Workers>,
}

#[derive(Serialize, Deserialize)]
struct Shard {
    /// The driver's version. It is the first field in every release, so that a worker of another can refuse the shard.
    version: String,
    model: usize,
    letters: Option<usize>,
    seed: u64,
    /// The shard's own pairs, and then those that it borrows to learn from.
    pairs: Vec<[String; 2]>,
    own: usize,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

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
        let shard = Shard { version: VERSION.into(), model, letters, seed, pairs, own: own.len() };
        postcard::to_stdvec(&shard).expect("plain data")
    };
    reporter.notice(format_args!("Aligning {} in {}", counted(corpus.pairs(), "pair"), counted(count, "shard")));
    let mut links = ListSpool::default();
    let mut add = |own: Vec<Links>| own.iter().for_each(|pair| _ = links.push(pair));
    if let Some(Sharding { workers, .. }) = sharding {
        for answer in workers(&mut (0..count).map(shard))? {
            add(postcard::from_bytes(&answer).map_err(|_| mismatch())?);
        }
    } else {
        let task = reporter.task("Aligning the shards", count);
        for number in 0..count {
            add(links_of(&shard(number))?);
            task.advance(1);
        }
    }
    let links = links.finish();
    if links.len() == corpus.pairs() { Ok(links) } else { Err(mismatch()) }
}

/// A worker's whole task. The same shard always has the same answer, so one that is lost can be done again.
pub fn align_shard(shard: &[u8]) -> Result<Vec<u8>> {
    Ok(postcard::to_stdvec(&links_of(shard)?).expect("plain data"))
}

fn links_of(shard: &[u8]) -> Result<Vec<Links>> {
    let shard = postcard::from_bytes::<Shard>(shard).ok().filter(|shard| shard.version == VERSION);
    let Shard { model, letters, seed, pairs, own, .. } = shard.ok_or_else(mismatch)?;
    let mut corpus = Corpus::default();
    pairs.into_iter().for_each(|[source, target]| corpus.push([&source, &target]));
    let aligner = train(&corpus, MODELS[model], letters, seed, Reporter::silent())?;
    Ok(aligner.align(&corpus, Symmetrization::GrowDiagFinalAnd).take(own).collect())
}

fn mismatch() -> Error {
    Error::internal(format_args!(
        "a worker's Lichen differs from the driver's; install version {VERSION} on every node"
    ))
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

impl Debug for Sharding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} shards", self.shards)
    }
}

#[test]
fn a_shard_borrows_for_its_rare_words_alone() {
    let mut corpus = Corpus::default();
    let lines = ["a a a a a", "a rare", "a a", "other", "other a", "a rare", "rare", "rare"];
    lines.into_iter().for_each(|line| corpus.push([line, "x x x x x"]));
    assert_eq!(borrowed(&corpus, 0..2), [5, 6]);
    assert_eq!(borrowed(&corpus, 0..3), [5, 6, 7]);
}
