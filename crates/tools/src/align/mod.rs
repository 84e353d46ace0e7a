//! Word alignment as a tool by itself.

mod neural;
mod pretrained;
mod shards;
mod textbook;

use std::path::Path;

use lichen_core::{Error, Record, Reporter, Result, Unit, counted, read_file};
use lichen_formats::{for_each_joined_pair, for_each_pair};
use lichen_neural::{ModelFile, aligner};
pub use lichen_symbolic::align::{Corpus, Kind, Lexicon, LinkCounter, Links, Symmetrization};
use lichen_symbolic::align::{LONGEST_SENTENCE, WordAligner};
pub use lichen_symbolic::sharding::Sharding;

use self::neural::NeuralAligner;
pub use self::pretrained::add_priors;
pub use self::shards::{phrase_links, work_on_shard};
pub use self::textbook::Textbook;

/// A saved aligner of counts is this line, the model, any record as JSON, and a CRC-32 of those two.
const SIGNATURE: &str = "lichen aligner, format 1\n";

/// Reads a parallel corpus. With no `target`, each line of `source` is `source ||| target`.
pub fn read_corpus(source: &Path, target: Option<&Path>, reporter: &Reporter) -> Result<Corpus> {
    let mut corpus = Corpus::default();
    match target {
        Some(target) => for_each_pair(source, target, |source, target| corpus.push([&source, &target]))?,
        None => for_each_joined_pair(source, |source, target| corpus.push([source, target]))?,
    }
    if corpus.overlong > 0 {
        let pairs = counted(corpus.overlong, "pair");
        reporter.notice(format_args!("{pairs} with over {LONGEST_SENTENCE} words on a side will have no links"));
    }
    Ok(corpus)
}

/// A type of word aligner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// A statistical model, such as IBM Model 1 or the HMM.
    Counted(Kind),
    /// A recurrent network, trained on the default model's links.
    Recurrent,
    /// A network over windows of words, trained without links.
    Aggregation,
}

impl Default for Model {
    fn default() -> Self {
        Self::Counted(Kind::Joint)
    }
}

/// A trained word aligner of any type.
pub struct Aligner(Inner);

enum Inner {
    Counted(WordAligner),
    Neural(Box<NeuralAligner>),
}

/// Trains an aligner on a corpus. With `letters`, a statistical model reads words by so many of their first letters.
pub fn train(corpus: &Corpus, model: Model, letters: Option<usize>, seed: u64, reporter: &Reporter) -> Result<Aligner> {
    let counted = |kind| {
        let task = reporter.task_in(Unit::Share, "Training the aligner", 1000);
        WordAligner::train(corpus, kind, letters, seed, |done, rounds| task.set((1000 * done / rounds.max(1)) as u64))
    };
    let network = match model {
        Model::Counted(kind) => return Ok(Aligner(Inner::Counted(counted(kind)))),
        Model::Recurrent => {
            let teacher = counted(Kind::Joint);
            NeuralAligner::train(
                corpus,
                aligner::Kind::Recurrent,
                teacher.align(corpus, Symmetrization::Posterior),
                seed,
                reporter,
            )
        }
        Model::Aggregation => {
            NeuralAligner::train(corpus, aligner::Kind::Aggregation, std::iter::repeat(Links::new()), seed, reporter)
        }
    };
    Ok(Aligner(Inner::Neural(network?.into())))
}

/// Each pair's links by its [prior](add_priors) alone.
pub fn links_of_priors(corpus: &Corpus, way: Symmetrization) -> impl Iterator<Item = Links> {
    (0..corpus.pairs()).map(move |number| match textbook::is_whole(&corpus.pair(number)) {
        true => way.links(&pretrained::posteriors(corpus, number)),
        false => Links::new(),
    })
}

impl Aligner {
    /// Whether this is a network, which takes no prior.
    pub fn is_neural(&self) -> bool {
        matches!(self.0, Inner::Neural(_))
    }
    /// Each pair's links. A pair with an empty side has none.
    pub fn align<'a>(&'a self, corpus: &'a Corpus, way: Symmetrization) -> Box<dyn Iterator<Item = Links> + 'a> {
        match &self.0 {
            Inner::Counted(aligner) => Box::new(aligner.align(corpus, way)),
            Inner::Neural(aligner) => Box::new(aligner.align(corpus, way)),
        }
    }
}

/// The aligner as the contents of a file that [`load`] reads.
pub fn to_bytes(aligner: &Aligner) -> Vec<u8> {
    let mut body = match &aligner.0 {
        Inner::Counted(aligner) => postcard::to_stdvec(aligner).expect("plain data"),
        Inner::Neural(aligner) => return aligner.to_file().with_record().to_bytes(),
    };
    body.extend(Record::current().iter().flat_map(|record| serde_json::to_vec(record).expect("plain data")));
    [SIGNATURE.as_bytes(), &body, &crc32fast::hash(&body).to_le_bytes()].concat()
}

/// Reads an aligner that was saved from [`to_bytes`].
pub fn load(path: &Path) -> Result<Aligner> {
    let bytes = read_file(path)?;
    if ModelFile::has_signature(&bytes) {
        let aligner = ModelFile::read(&bytes).and_then(|file| NeuralAligner::from_file(&file));
        return aligner
            .map(|aligner| Aligner(Inner::Neural(aligner.into())))
            .map_err(|problem| Error::in_file(path, problem));
    }
    read_counted(path, &bytes).map(|found| Aligner(Inner::Counted(found.0)))
}

pub(crate) fn is_counted(bytes: &[u8]) -> bool {
    bytes.starts_with(b"lichen aligner")
}

pub(crate) fn read_counted(path: &Path, bytes: &[u8]) -> Result<(WordAligner, Option<Record>)> {
    let Some(rest) = bytes.strip_prefix(SIGNATURE.as_bytes()) else {
        let problem = match is_counted(bytes) {
            true => "this aligner has a later format than this Lichen reads; upgrade Lichen",
            false => "this is not an aligner; make one with `lichen align --save`",
        };
        return Err(Error::in_file(path, problem));
    };
    let whole = rest.split_last_chunk().filter(|(body, sum)| crc32fast::hash(body) == u32::from_le_bytes(**sum));
    let aligner = whole.and_then(|(body, _)| postcard::take_from_bytes(body).ok());
    aligner.map(|(aligner, record)| (aligner, serde_json::from_slice(record).ok())).ok_or_else(|| {
        Error::in_file(path, "this aligner is damaged or cut short; get a whole copy, or train it again")
    })
}

/// Lines of `source target p(target|source) p(source|target) count`, by source and then likeliest first.
pub fn lexicon_lines(lexicon: &Lexicon, corpus: &Corpus) -> String {
    let mut entries: Vec<_> = lexicon.entries().collect();
    entries.sort_unstable_by_key(|&(words, count)| (corpus.text(words[0]), u32::MAX - count, corpus.text(words[1])));
    let line = |(words, count): ([u32; 2], u32)| {
        let [forward, reverse] = lexicon.probabilities(words);
        format!("{} {} {forward:.7} {reverse:.7} {count}\n", corpus.text(words[0]), corpus.text(words[1]))
    };
    entries.into_iter().map(line).collect()
}
