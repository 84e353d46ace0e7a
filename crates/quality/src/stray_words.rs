//! Catches a draft that has kept a close match's word, though that word's source is not in the sentence.
//!
//! Counts cannot align a pair whose words they have seen once, as is usual in a correction or a small memory. A pretrained
//! network can.

use lichen_memory::{ForcedDecoder, Memory, Word, is_content};

/// In a larger memory only corrections are suspected, since the check takes two runs of the network.
const SMALL_MEMORY: usize = 1000;
/// In a larger memory, counts do align a word that more pairs have.
const RARE: usize = 3;
const CLOSEST: usize = 3;
const CLOSE: f32 = 0.4;
/// With this bond to a word of the sentence, apart from the match, a word has its own reason to be there.
const OWN_DICE: f32 = 0.2;
/// The network would not have written a word whose log probability is below this.
const UNTHINKABLE: f32 = -6.0;

/// Stray words.
pub struct StrayWords<'a> {
    pub memory: &'a Memory,
    pub network: &'a dyn ForcedDecoder,
}
impl StrayWords<'_> {
    pub fn are_in(&self, source: &str, draft: &str) -> bool {
        let memory = self.memory;
        let both = memory.words(source, draft);
        let words = &both.words;
        let keys: Vec<u32> = words[0].iter().map(|word| word.key).collect();
        let mut suspects = Vec::new();
        for (pair, similarity) in self.memory.index().matches(&keys).into_iter().take(CLOSEST) {
            if similarity >= CLOSE && (memory.len() < SMALL_MEMORY || memory.entry(pair).is_correction()) {
                suspects.extend(self.suspects(pair, &keys, &words[1]));
            }
        }
        let trace = || self.network.force_decode(&both);
        !suspects.is_empty() && trace().is_some_and(|traced| suspects.iter().any(|&at| traced[at].own < UNTHINKABLE))
    }

    /// The places of the draft's words that, in a match, translate something that the sentence lacks.
    fn suspects(&self, pair: usize, source: &[u32], draft: &[Word]) -> Vec<usize> {
        let memory = self.memory;
        let cooccurrences: Vec<_> = source
            .iter()
            .filter(|&&key| is_content(key))
            .map(|&key| self.memory.index().cooccurrence(key, pair))
            .collect();
        // In a small memory two words are soon together by chance, so a bond is weighed against those within the match.
        let matched = memory.source_reader.words(&memory.entry(pair).source);
        let absent = matched.iter().map(|word| word.key).filter(|key| is_content(*key) && !source.contains(key));
        let rivals: Vec<_> = absent.map(|key| self.memory.index().cooccurrence(key, pair)).collect();
        let is_borrowed = |key: u32| {
            let needed = rivals.iter().map(|one| one.dice(key) / 2.0).fold(OWN_DICE, f32::max);
            is_content(key)
                && self.memory.index().target(pair).contains(&key)
                && !source.contains(&key)
                && cooccurrences.iter().all(|one| one.dice(key) < needed)
        };
        let mut places: Vec<usize> = (0..draft.len()).filter(|&at| is_borrowed(draft[at].key)).collect();
        let mut foreign = Vec::new();
        for texts in memory.sentences(std::slice::from_ref(memory.entry(pair))).iter().filter(|_| !places.is_empty()) {
            let both = memory.words(&texts[0], &texts[1]);
            let words = &both.words;
            let traced = self.network.force_decode(&both).unwrap_or_default();
            let is_foreign = |at: &usize| {
                traced[*at].source(&words[0]).is_some_and(|origin| {
                    let key = words[0][origin].key;
                    !source.contains(&key)
                        && (memory.len() < SMALL_MEMORY || self.memory.index().pairs_with(key).len() <= RARE)
                })
            };
            foreign.extend((0..traced.len()).filter(is_foreign).map(|at| words[1][at].key));
        }
        places.retain(|&at| foreign.contains(&draft[at].key));
        places
    }
}
