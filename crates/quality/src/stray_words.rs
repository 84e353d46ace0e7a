//! Catches over-copying of one word: a draft has a fuzzy match's word, though the sentence lacks its source word.
//!
//! With "Add a pancake" stored as "Palatschinke hinzufügen", "Add a fox" may get "Palatschinke" too. Counts cannot align
//! words that they have seen once, as is usual in a correction. A pretrained network can.

use lichen_memory::{ForcedDecoder, Memory, WordPair, is_content};

/// Counts can align a source word that more pairs than this have.
const RARE: usize = 3;
/// A pair is suspected only if it is among this many of the closest matches.
const CLOSEST: usize = 3;
/// The least similarity of a pair that is suspected.
const CLOSE: f32 = 0.4;
/// A word is not stray if, apart from the match, it has this Dice score with a word of the sentence.
const OWN_DICE: f32 = 0.2;
/// The network would not have written a word whose log probability is below this.
const MIN_LOG_PROB: f32 = -6.0;

/// Tests drafts for words that come from a fuzzy match alone, and that the network would not have written.
#[derive(Clone, Copy)]
pub struct StrayWords<'a> {
    /// The pairs from which a word may have strayed.
    pub memory: &'a Memory,
    /// The network that aligns a pair and scores a draft.
    pub network: &'a dyn ForcedDecoder,
    /// Whether the memory is known to have misled this sentence. If not, only a correction's translations of rare
    /// source words are suspected, since a wider search mends no more drafts than it spoils.
    pub is_misled: bool,
}

impl StrayWords<'_> {
    /// Whether `draft` has a stray word.
    pub fn are_in(&self, source: &str, draft: &str) -> bool {
        if !self.is_misled && self.memory.first_correction().is_none() {
            return false;
        }
        let ours = self.memory.words(source, draft);
        let matches = self.memory.index().matches(&self.memory.source_reader.keys(source)).into_iter().take(CLOSEST);
        let close = matches.filter(|&(pair, similarity)| {
            similarity >= CLOSE && (self.is_misled || self.memory.entry(pair).is_correction())
        });
        let suspects = Vec::from_iter(close.flat_map(|(pair, _)| self.suspects(pair, &ours)));
        !suspects.is_empty()
            && (self.network.force_decode(&ours))
                .is_some_and(|forced| suspects.iter().any(|&at| forced[at].network_log_prob < MIN_LOG_PROB))
    }

    /// The places of the draft's words that, in the match numbered `pair`, translate something that the sentence lacks.
    fn suspects(&self, pair: usize, ours: &WordPair) -> Vec<usize> {
        let Self { memory, network, is_misled } = *self;
        let index = memory.index();
        let draft = &ours.words[1];
        let source = Vec::from_iter(ours.words[0].iter().map(|word| word.key));
        let is_absent = |key: &u32| is_content(*key) && !source.contains(key);
        let is_suspect = |key: &u32| is_absent(key) && (is_misled || index.pairs_with(*key).len() <= RARE);
        let matched = memory.source_reader.keys(&memory.entry(pair).source);

        let own: Vec<_> =
            source.iter().filter(|&&key| is_content(key)).map(|&key| index.cooccurrence(key, pair)).collect();
        // In a small memory two words are soon together by chance, so a score is weighed against those within the match.
        let rivals: Vec<_> = matched.into_iter().filter(is_absent).map(|key| index.cooccurrence(key, pair)).collect();
        let is_borrowed = |key: u32| {
            let needed = rivals.iter().map(|one| one.dice(key) / 2.0).fold(OWN_DICE, f32::max);
            is_absent(&key) && index.target(pair).contains(&key) && own.iter().all(|one| one.dice(key) < needed)
        };
        let mut places: Vec<usize> = (0..draft.len()).filter(|&at| is_borrowed(draft[at].key)).collect();
        let mut foreign = Vec::new();
        for sentence in memory.sentences(std::slice::from_ref(memory.entry(pair))).iter().filter(|_| !places.is_empty())
        {
            let stored = memory.words(&sentence.source, &sentence.target);
            let [sources, targets] = &stored.words;
            for (forced, target) in network.force_decode(&stored).iter().flatten().zip(targets) {
                foreign.extend(forced.source(sources).filter(|&at| is_suspect(&sources[at].key)).map(|_| target.key));
            }
        }
        places.retain(|&at| foreign.contains(&draft[at].key));
        places
    }
}
