//! Where the two languages' scripts differ, spells out a word that the memory lacks, as the memory spells its names and loans.

use std::ops::RangeInclusive;
use std::sync::Arc;

use lichen_core::text::columns;
use lichen_core::{Reporter, Result, TranslationOption, Word, WordList, counted};
use lichen_decoding::morphology::capitalized;
use lichen_neural::ModelFile;
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::phrases::SuffixArrayTable;
use lichen_symbolic::transducer::mine;
use lichen_tools::transducing::{Search, Transducer};
use rustc_hash::{FxHashMap, FxHashSet};
use unicode_script::{Script, UnicodeScript};

use super::PhraseSystem;
use super::casing::Initial;
use super::pairs::Pairs;
use super::text::{Source, Spelled, plain_text};

const ROLE: &str = "names";

/// In letters. Shorter words are mostly abbreviations.
const LENGTHS: RangeInclusive<usize> = 3..=32;
/// The most words on either side of a loan.
const MOST_PARTS: usize = 4;
/// The sentence pairs and the pairs of words that are looked at, at most, and the transliterations that are needed.
const SAMPLE: usize = 200_000;
const MOST_CANDIDATES: usize = 10_000;
const FEWEST_NAMES: usize = 50;
const ORDER: usize = 5;

/// How many spellings of a word are looked at, and how many of them the decoder gets.
const LIST: usize = 30;
const OFFERED: usize = 3;
/// The cost of each further word that the segmenter cuts a spelling into. It knows the usual spelling of many a loan.
const PART_COST: f32 = 2.0;

/// It has no transducer while the memory has too few names.
pub struct Names(Option<Transducer>);

fn is_letter(character: char) -> bool {
    character.is_alphabetic() || !character.is_control() && columns(character.encode_utf8(&mut [0; 4])) == 0
}

/// The one script that a word's letters are in, but for those that scripts share.
fn script_of(text: &str) -> Option<Script> {
    let mut scripts =
        text.chars().map(|letter| letter.script()).filter(|one| !matches!(one, Script::Common | Script::Inherited));
    scripts.next().filter(|&first| scripts.all(|other| other == first) && text.chars().all(is_letter))
}

/// The targets' scripts that the sources all but lack, if those are a good part of their words.
fn own_scripts(Pairs { corpus, .. }: &Pairs, texts: &[String]) -> Option<FxHashSet<Script>> {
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

/// Linked stretches of a few words, each side run together, since a loan of two words is often written as one. Forms of one
/// word would vouch for each other, so a target is paired only with its commonest source.
fn candidates(pairs: &Pairs, without: &[usize], texts: &[String], scripts: &FxHashSet<Script>) -> Vec<[String; 2]> {
    let Pairs { corpus, links, .. } = pairs;
    let mut counts = FxHashMap::<_, usize>::default();
    let sample = (0..corpus.pairs()).step_by(corpus.pairs() / SAMPLE + 1);
    for pair in sample.filter(|pair| without.binary_search(pair).is_err()) {
        let linked = |side: usize, others: &RangeInclusive<usize>| {
            let own = links[pair].iter().filter(|link| others.contains(&(link[1 - side] as usize)));
            let positions = own.map(|link| link[side] as usize);
            Some(positions.clone().min()?..=positions.max()?).filter(|span| span.end() - span.start() < MOST_PARTS)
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
        .take(MOST_CANDIDATES)
        .collect()
}

fn transliterations(candidates: &[[String; 2]]) -> Vec<[&str; 2]> {
    let mut letters = WordList::default();
    let mut numbered =
        |text: &String| text.chars().map(|letter| letters.add(letter.encode_utf8(&mut [0; 4]))).collect();
    let beliefs = mine(&Vec::from_iter(candidates.iter().map(|pair| pair.each_ref().map(&mut numbered))));
    // A source's rarer targets are mostly compounds, whose other part was not linked.
    let mut sources = FxHashSet::default();
    let found = candidates.iter().zip(beliefs).filter(|&([source, _], belief)| belief > 0.5 && sources.insert(source));
    found.map(|one| one.0.each_ref().map(String::as_str)).collect()
}

impl Names {
    /// `None` unless the scripts differ. The pairs of `without`, which is sorted, are left out.
    pub fn mine(pairs: &Pairs, without: &[usize], reporter: &Reporter) -> Result<Option<Arc<Self>>> {
        let bare = |word: &str| plain_text(std::iter::once(word)).to_lowercase();
        let texts: Vec<String> = pairs.corpus.words.texts().iter().map(|word| bare(word)).collect();
        let Some(scripts) = pairs.writing.and_then(|_| own_scripts(pairs, &texts)) else { return Ok(None) };
        // A language with several scripts, as Japanese is, spells by sound in just one.
        let mut candidates = candidates(pairs, without, &texts, &scripts);
        let script = |pair: &[String; 2]| script_of(&pair[1]);
        candidates.sort_by_cached_key(|pair| script(pair).map(Script::short_name));
        let names = candidates
            .chunk_by(|a, b| script(a) == script(b))
            .map(transliterations)
            .max_by_key(Vec::len)
            .unwrap_or_default();
        if names.len() < FEWEST_NAMES {
            return Ok(Some(Self(None).into()));
        }
        reporter.notice(format_args!("Found {}, to spell unseen words by", counted(names.len(), "transliteration")));
        Ok(Some(Self(Transducer::of_words(&names, ORDER)?).into()))
    }

    /// For a system that is counted again. Its old names must go, even if no new ones come.
    pub fn mine_again(pairs: &Pairs) -> Result<Arc<Self>> {
        Ok(Self::mine(pairs, &[], Reporter::silent())?.unwrap_or_else(|| Self(None).into()))
    }

    pub fn part(&self) -> ModelPart<'static> {
        ModelPart::new(ROLE, "names.safetensors", self.0.as_ref().map_or(Vec::new(), |one| one.to_file().to_bytes()))
    }

    pub fn open(parts: &Snapshot) -> Result<Option<Arc<Self>>> {
        let Some(bytes) = parts.has(ROLE).then(|| parts.load(ROLE)).transpose()? else { return Ok(None) };
        let read = (!bytes.is_empty()).then(|| Transducer::from_file(&ModelFile::read(&bytes)?));
        Ok(Some(Self(read.transpose().map_err(|cause| parts.damaged(cause))?).into()))
    }
}

impl PhraseSystem {
    /// Their words are numbered past the sentence's and its terms', where the system lacks them.
    pub(super) fn name_choices(&self, source: &Source, sentence: &[Word]) -> Vec<TranslationOption> {
        let spell =
            || (0..sentence.len()).flat_map(|position| self.spellings(source, position, sentence[position])).collect();
        let mut next = self.first_name(source);
        let choice = |Spelled { position, words, log_prob }: &Spelled| {
            let numbered =
                words.iter().zip(next..).map(|(text, own)| self.words.find(text).unwrap_or(Word(own as u32)));
            let span = *position..position + 1;
            let links = (0..words.len() as u8).map(|at| [0, at]).collect();
            let mut choice = TranslationOption { span, words: numbered.collect(), links, ..self.bare_choice(Word(0)) };
            choice.features[..SuffixArrayTable::PROBABILITY_FEATURES].fill(*log_prob);
            next += words.len();
            choice
        };
        source.names.get_or_init(spell).iter().map(choice).collect()
    }

    fn first_name(&self, source: &Source) -> usize {
        self.words.texts().len() + source.words.len() + source.terms.iter().flat_map(|term| &term.2).flatten().count()
    }

    pub(super) fn name_word<'a>(&self, source: &'a Source, word: Word) -> Option<&'a str> {
        let at = word.index().checked_sub(self.first_name(source))?;
        source.names.get()?.iter().flat_map(|name| &name.words).nth(at).map(String::as_str)
    }

    fn spellings(&self, source: &Source, position: usize, word: Word) -> Vec<Spelled> {
        let text = &source.texts[position];
        let transducer = self.names.as_ref().and_then(|names| names.0.as_ref());
        // A capital inside a word marks an abbreviation or an identifier.
        let is_plain = LENGTHS.contains(&text.chars().count())
            && text.chars().all(is_letter)
            && !text.chars().skip(1).any(char::is_uppercase);
        let is_unseen = || self.count(self.text(word).unwrap_or(text)) + self.count(&text.to_lowercase()) == 0;
        let is_word =
            !super::text::is_protected(&source.words[position]) && source.terms.iter().all(|term| term.0 != position);
        let usable = transducer.zip(self.settings.writing).filter(|_| is_plain && is_word && is_unseen());
        let Some((transducer, writing)) = usable else { return Vec::new() };
        let found =
            transducer.transduce(&[text.to_lowercase()], Search::for_best(LIST)).ok().and_then(|mut all| all.pop());
        let outputs = found.filter(|found| found.unknown.is_empty()).unwrap_or_default().outputs.into_iter();
        let is_own = |output: &lichen_tools::transducing::Output| {
            !output.text.is_empty() && !output.text.contains(|one| text.contains(one))
        };
        let spelled = |output: lichen_tools::transducing::Output| {
            let is_name = Initial::of(text) == Initial::Upper && position > 0;
            let words =
                writing.target_words(&if is_name { capitalized(&output.text) } else { output.text.as_str().into() });
            Spelled { position, log_prob: output.score - PART_COST * words.len() as f32, words }
        };
        let mut all: Vec<Spelled> = outputs.filter(is_own).map(spelled).collect();
        all.sort_by(|a, b| b.log_prob.total_cmp(&a.log_prob));
        let best = all.first().map_or(0.0, |best| best.log_prob);
        let total = best + all.iter().map(|one| (one.log_prob - best).exp()).sum::<f32>().ln();
        all.truncate(OFFERED);
        all.iter_mut().for_each(|one| one.log_prob -= total);
        all
    }
}
