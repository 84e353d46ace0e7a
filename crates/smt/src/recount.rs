//! Counts a stored system again, after pairs have been learned or forgotten. Its weights and its models of monolingual text
//! are kept.

use lichen_core::{Reporter, Result};
use lichen_mapped::ListSpool;
use lichen_memory::{SentencePair, TrainingJob};
use lichen_store::{ModelPart, Snapshot};
use lichen_symbolic::align::Corpus;
use lichen_symbolic::phrases::SuffixArrayTable;

use crate::casing::Truecaser;
use crate::hybrid::Hybrid;
use crate::options::PhraseOptions;
use crate::pairs::{AlignedCorpus, check_size};
use crate::system::{PhraseSystem, Settings};
use crate::transliterator::Transliterator;

impl PhraseSystem {
    /// The new files of a stored system that is aligned and counted afresh, from `texts`.
    pub fn recounted(snapshot: &Snapshot, texts: &[SentencePair], reporter: &Reporter) -> Result<Vec<ModelPart>> {
        let info = &snapshot.manifest.info;
        let languages = info.languages();
        let others_pairs = snapshot.memory_of(Vec::new())?;
        let background = &others_pairs.background_sentences();
        let job = TrainingJob { background, ..TrainingJob::new(&languages, info.tokenized, texts, reporter) };
        let mut pairs = AlignedCorpus::align(job, &PhraseOptions::default())?;
        if pairs.corpus.pairs() == 0 {
            // A language model needs some text.
            let terms = [snapshot.glossary()?.pairs(), vec![SentencePair::new(".", ".")]].concat();
            pairs = AlignedCorpus::align(TrainingJob { texts: &terms, ..job }, &PhraseOptions::default())?;
        }
        Self::open(snapshot)?.replaced(snapshot, &pairs)
    }

    /// The new files of a stored system that gets some more pairs. Its own keep their words and links.
    pub fn extended(snapshot: &Snapshot, texts: &[SentencePair]) -> Result<Vec<ModelPart>> {
        let old = Self::open(snapshot)?;
        let (added, added_links) = old.aligned(texts);
        let mut sides = <[ListSpool<u32>; 2]>::default();
        let mut links = ListSpool::default();
        let mut push = |(pair, own): ([&[u32]; 2], Vec<[u32; 2]>)| {
            sides.iter_mut().zip(pair).for_each(|(side, words)| _ = side.push(words));
            links.push(&own);
        };
        let mut tables = old.tables().map(SuffixArrayTable::pairs);
        let own = tables.next().expect("an imported system is never counted again");
        let numbers = Vec::from_iter(0..own.len() + added.pairs());
        check_size(numbers.len())?;
        let more = (0..added.pairs()).map(|pair| (added.pair(pair), added_links.get(pair).to_vec()));
        own.chain(more).chain(tables.flatten()).for_each(&mut push);
        snapshot.mapped_files().release();
        let pairs = AlignedCorpus {
            corpus: Corpus::of(added.words, sides.map(ListSpool::finish)),
            links: links.finish(),
            numbers,
            orthography: old.settings.writing,
            truecaser: Truecaser::new(snapshot.manifest.info.languages().to.profile()),
            source_profile: old.source_profile,
            sharding: None,
        };
        old.replaced(snapshot, &pairs)
    }

    /// The files of a system like this stored one, but counted from `pairs`.
    fn replaced(self, snapshot: &Snapshot, pairs: &AlignedCorpus) -> Result<Vec<ModelPart>> {
        let settings = Settings { writing: pairs.orthography, ..self.settings.clone() };
        let (others, old_words, transliterates) =
            (self.other_models(), self.words.clone(), self.transliterator.is_some());
        drop(self);
        let mut new = Self::counted(settings, pairs, &[], others)?;
        new.transliterator = transliterates.then(|| Transliterator::mine_again(pairs)).transpose()?;
        let mut parts = new.parts();
        parts.extend(Hybrid::renumbered(snapshot, |word| new.words.find(old_words.texts().get(word.index())?))?);
        Ok(parts)
    }
}
