//! Catches over-copying of one word: a draft has a correction's word, though the sentence lacks its source word.
//!
//! After "Add a pancake" is corrected to "Palatschinke hinzufügen", "Add a fox" may get "Palatschinke" too. Counts
//! cannot align words that they have seen once, as is usual in a correction. A pretrained network can.

use lichen_memory::{ForcedDecoder, Memory, WordPair, is_content};

/// Counts can align a source word that more pairs than this have.
const RARE: usize = 3;
/// A correction is suspected only if it is among this many of the closest matches.
const CLOSEST: usize = 3;
/// The least similarity of a correction that is suspected.
const CLOSE: f32 = 0.4;
/// A word is not stray if, apart from the correction, it has this Dice score with a word of the sentence.
const OWN_DICE: f32 = 0.2;
/// The network would not have written a word whose log probability is below this.
const MIN_LOG_PROB: f32 = -6.0;

/// Whether a draft has a word that comes from a similar correction alone, and that `network` would not have written.
pub fn has_stray_word(memory: &Memory, network: &dyn ForcedDecoder, source: &str, draft: &str) -> bool {
    if memory.first_correction().is_none() {
        return false;
    }
    let ours = memory.words(source, draft);
    let matches = memory.index().matches(&memory.source_reader.keys(source)).into_iter().take(CLOSEST);
    let corrections = matches.filter(|&(pair, similarity)| similarity >= CLOSE && memory.entry(pair).is_correction());
    let suspects = Vec::from_iter(corrections.flat_map(|(pair, _)| suspects(memory, network, pair, &ours)));
    !suspects.is_empty()
        && network
            .force_decode(&ours)
            .is_some_and(|forced| suspects.iter().any(|&at| forced[at].network_log_prob < MIN_LOG_PROB))
}

/// The places of the draft's words that, in the correction numbered `pair`, translate something that the sentence
/// lacks.
fn suspects(memory: &Memory, network: &dyn ForcedDecoder, pair: usize, ours: &WordPair) -> Vec<usize> {
    let index = memory.index();
    let draft = &ours.words[1];
    let source = Vec::from_iter(ours.words[0].iter().map(|word| word.key));
    let is_absent = |key: &u32| is_content(*key) && !source.contains(key);
    let own: Vec<_> = source.iter().filter(|&&key| is_content(key)).map(|&key| index.cooccurrence(key, pair)).collect();
    // In a small memory two words are soon together by chance, so a score is weighed against those within the
    // correction.
    let absent = memory.source_reader.keys(&memory.entry(pair).source).into_iter().filter(is_absent);
    let rivals: Vec<_> = absent.map(|key| index.cooccurrence(key, pair)).collect();
    let is_borrowed = |key: u32| {
        let needed = rivals.iter().map(|one| one.dice(key) / 2.0).fold(OWN_DICE, f32::max);
        is_absent(&key) && index.target(pair).contains(&key) && own.iter().all(|one| one.dice(key) < needed)
    };
    let mut places: Vec<usize> = (0..draft.len()).filter(|&at| is_borrowed(draft[at].key)).collect();
    let mut foreign = Vec::new();
    for sentence in memory.sentences(std::slice::from_ref(memory.entry(pair))).iter().filter(|_| !places.is_empty()) {
        let stored = memory.words(&sentence.source, &sentence.target);
        let [sources, targets] = &stored.words;
        for (forced, target) in network.force_decode(&stored).iter().flatten().zip(targets) {
            let origin = forced.source(sources).map(|at| sources[at].key);
            foreign.extend(
                origin.filter(|key| is_absent(key) && index.pairs_with(*key).len() <= RARE).map(|_| target.key),
            );
        }
    }
    places.retain(|&at| foreign.contains(&draft[at].key));
    places
}
