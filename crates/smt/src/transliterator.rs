//! Where the two languages' scripts differ, mines the memory's names and loanwords and trains a transliterator on them.

use std::ops::RangeInclusive;
use std::sync::Arc;

use lichen_core::text::columns;
use lichen_core::{Reporter, Result, WordList, counted};
use lichen_neural::ModelFile;
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::transducer::mine;
use lichen_tools::transducing::Transducer;
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_script::{Script, UnicodeScript};

use crate::pairs::AlignedCorpus;
use crate::text::plain_text;

const ROLE: &str = "names";

/// The lengths, in letters, of the words that are transliterated. Shorter words are mostly abbreviations.
pub const LENGTHS: RangeInclusive<usize> = 3..=32;
/// The most words on either side of a loan.
const MAX_PARTS: usize = 4;
/// The most sentence pairs that are mined.
const SAMPLE: usize = 200_000;
/// The most pairs of words that are tested for being transliterations.
const MAX_CANDIDATES: usize = 10_000;
/// The fewest transliterations that a transducer is trained on.
const MIN_TRANSLITERATIONS: usize = 50;
const ORDER: usize = 5;

/// A transducer from source spellings to target ones, or none while the memory has too few transliterations.
pub struct Transliterator(pub Option<Transducer>);

pub fn is_letter(character: char) -> bool {
    character.is_alphabetic() || !character.is_control() && columns(character.encode_utf8(&mut [0; 4])) == 0
}

/// The one script that a word's letters are in, but for those that scripts share.
fn script_of(text: &str) -> Option<Script> {
    let mut scripts =
        text.chars().map(|letter| letter.script()).filter(|one| !matches!(one, Script::Common | Script::Inherited));
    scripts.next().filter(|&first| scripts.all(|other| other == first) && text.chars().all(is_letter))
}

/// The targets' scripts that the sources all but lack, if those are a good part of their words.
fn own_scripts(AlignedCorpus { corpus, .. }: &AlignedCorpus, texts: &[String]) -> Option<FxHashSet<Script>> {
    let scripts = Vec::from_iter(texts.iter().map(|text| script_of(text)));
    let mut counts = FxHashMap::<_, [usize; 2]>::default();
    for pair in (0..corpus.pairs()).step_by(corpus.pairs() / SAMPLE + 1) {
        for (side, words) in corpus.pair(pair).into_iter().enumerate() {
            words
                .iter()
                .filter_map(|&word| scripts[word as usize])
                .for_each(|script| counts.entry(script).or_default()[side] += 1);
        }
    }
    let total: usize = counts.values().map(|count| count[1]).sum();
    counts.retain(|_, [sources, targets]| 20 * *sources < *targets);
    (3 * counts.values().map(|count| count[1]).sum::<usize>() > total).then(|| counts.into_keys().collect())
}

/// The linked stretches of a few words that may be transliterations. Each side is run together, since a loan of two
/// words is often written as one. Forms of one word would vouch for each other, so a target is paired only with its
/// commonest source.
fn candidates(
    pairs: &AlignedCorpus,
    without: &[usize],
    texts: &[String],
    scripts: &FxHashSet<Script>,
) -> Vec<[String; 2]> {
    let AlignedCorpus { corpus, links, .. } = pairs;
    let mut counts = FxHashMap::<_, usize>::default();
    let sample = (0..corpus.pairs()).step_by(corpus.pairs() / SAMPLE + 1);
    for pair in sample.filter(|pair| without.binary_search(pair).is_err()) {
        let linked = |side: usize, others: &RangeInclusive<usize>| {
            let own = links.get(pair).iter().filter(|link| others.contains(&(link[1 - side] as usize)));
            let positions = own.map(|link| link[side] as usize);
            Some(positions.clone().min()?..=positions.max()?).filter(|span| span.end() - span.start() < MAX_PARTS)
        };
        let stretch = |first: usize| {
            let targets = linked(1, &(first..=first))?;
            let spans = [linked(0, &targets).filter(|sources| *sources.start() == first)?, targets];
            let words =
                |side: usize| corpus.pair(pair)[side][spans[side].clone()].iter().map(|&word| &*texts[word as usize]);
            let [source, target]: [String; 2] = [0, 1].map(|side| words(side).collect());
            let fits =
                LENGTHS.contains(&source.chars().count()) && (2..=*LENGTHS.end()).contains(&target.chars().count());
            (fits && !scripts.contains(&script_of(&source)?) && scripts.contains(&script_of(&target)?))
                .then_some([source, target])
        };
        (0..corpus.pair(pair)[0].len()).filter_map(stretch).for_each(|found| *counts.entry(found).or_default() += 1);
    }
    let mut ranked = Vec::from_iter(counts);
    ranked.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let mut targets = FxHashSet::default();
    ranked
        .into_iter()
        .map(|entry| entry.0)
        .filter(|pair| targets.insert(pair[1].clone()))
        .take(MAX_CANDIDATES)
        .collect()
}

/// The candidates that are more likely transliterations than not, one for each source.
fn transliterations(candidates: &[[String; 2]]) -> Vec<[&str; 2]> {
    let mut letters = WordList::default();
    let mut numbered =
        |text: &String| text.chars().map(|letter| letters.add(letter.encode_utf8(&mut [0; 4]))).collect();
    let posteriors = mine(&Vec::from_iter(candidates.iter().map(|pair| pair.each_ref().map(&mut numbered))));
    // A source's rarer targets are mostly compounds, whose other part was not linked.
    let mut sources = FxHashSet::default();
    let found =
        candidates.iter().zip(posteriors).filter(|&([source, _], posterior)| posterior > 0.5 && sources.insert(source));
    found.map(|one| one.0.each_ref().map(String::as_str)).collect()
}

impl Transliterator {
    /// Trains a transliterator, or returns `None` unless the scripts differ. The pairs of `without`, which is sorted,
    /// are left out.
    pub fn mine(pairs: &AlignedCorpus, without: &[usize], reporter: &Reporter) -> Result<Option<Arc<Self>>> {
        let bare = |word: &str| plain_text(std::iter::once(word)).to_lowercase();
        let texts: Vec<String> = pairs.corpus.words.texts().iter().map(|word| bare(word)).collect();
        let Some(scripts) = pairs.orthography.and_then(|_| own_scripts(pairs, &texts)) else { return Ok(None) };
        // A language with several scripts, as Japanese is, spells by sound in just one.
        let mut candidates = candidates(pairs, without, &texts, &scripts);
        let script = |pair: &[String; 2]| script_of(&pair[1]);
        candidates.sort_by_cached_key(|pair| script(pair).map(Script::short_name));
        let mined = candidates
            .chunk_by(|a, b| script(a) == script(b))
            .map(transliterations)
            .max_by_key(Vec::len)
            .unwrap_or_default();
        if mined.len() < MIN_TRANSLITERATIONS {
            return Ok(Some(Self(None).into()));
        }
        reporter.notice(format_args!("Found {}, to spell unseen words by", counted(mined.len(), "transliteration")));
        Ok(Some(Self(Transducer::of_words(&mined, ORDER)?).into()))
    }

    /// The transliterator of a system that is counted again. There always is one, if only an empty one, so that the old
    /// one is replaced.
    pub fn mine_again(pairs: &AlignedCorpus) -> Result<Arc<Self>> {
        Ok(Self::mine(pairs, &[], Reporter::silent())?.unwrap_or_else(|| Self(None).into()))
    }

    pub fn part(&self) -> ModelPart {
        ModelPart::new(ROLE, "names.safetensors", self.0.as_ref().map_or(Vec::new(), |one| one.to_file().to_bytes()))
    }

    pub fn open(parts: &Snapshot) -> Result<Option<Arc<Self>>> {
        let Some(bytes) = parts.has(ROLE).then(|| parts.load(ROLE)).transpose()? else { return Ok(None) };
        let read = (!bytes.is_empty()).then(|| Transducer::from_file(&ModelFile::read(&bytes)?));
        Ok(Some(Self(read.transpose().map_err(|cause| parts.damaged(cause))?).into()))
    }
}
