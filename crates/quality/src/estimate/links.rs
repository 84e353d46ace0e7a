//! Which source word each word of a translation comes from.

use lichen_memory::{Entry, ForcedDecoder, ForcedWord, Memory, Word, is_content};

use super::evidence::Evidence;

/// The least weight, made of attention, Dice score and nearness, that makes a link.
const MIN_LINK_WEIGHT: f32 = 0.02;

/// The forced decoding of a target word, and the index in the whole source of each word that it attends to.
pub type Forced = Option<(ForcedWord, Vec<Option<usize>>)>;

/// Force-decodes a translation a sentence at a time, and gives the result for each target word.
pub fn force_decode(memory: &Memory, network: Option<&dyn ForcedDecoder>, evidence: &Evidence) -> Vec<Forced> {
    let mut all = vec![None; evidence.words[1].len()];
    let Some(network) = network else { return all };
    let [source, target] = evidence.texts.map(str::to_owned);
    let mut done = [0; 2];
    for sentence in &memory.sentences(&[Entry { source, target, ..Entry::default() }]) {
        let pair = memory.words(&sentence.source, &sentence.target);
        let mut of_side = |side: usize| places(&pair.words[side], &evidence.words[side], &mut done[side]);
        let sources = of_side(0);
        for (word, place) in network.force_decode(&pair).into_iter().flatten().zip(of_side(1)) {
            if let Some(place) = place {
                all[place] = Some((word, sources.clone()));
            }
        }
    }
    all
}

/// Where a sentence's words are among those of its whole text, which also has tags, from `done` on.
fn places(words: &[Word], whole: &[Word], done: &mut usize) -> Vec<Option<usize>> {
    let place = |word: &Word| {
        *done += whole[*done..].iter().take(16).position(|other| other.key == word.key)? + 1;
        Some(*done - 1)
    };
    words.iter().map(place).collect()
}

/// For each target word, the source word that it most likely translates.
pub fn links(evidence: &Evidence, forced: &[Forced]) -> Vec<Option<usize>> {
    let [sources, targets] = &evidence.words;
    // A target word with no Dice score to go by is linked to a source word that has no other partner.
    let freedom =
        |source: usize| 1.0 - evidence.near(0, source).map(|target| evidence.dice(source, target)).fold(0.0, f32::max);
    let freedoms: Vec<f32> = (0..sources.len()).map(freedom).collect();
    let weight = |source: usize, target: usize| {
        let distance =
            ((source as f32 + 0.5) / sources.len() as f32 - (target as f32 + 0.5) / targets.len() as f32).abs();
        let dice = evidence.dice(source, target);
        let is_alike = is_content(sources[source].key) == is_content(targets[target].key);
        let dice = if is_alike { dice } else { 0.3 * dice };
        let chance = if is_alike { 0.05 * freedoms[source] } else { 0.0 };
        let attended = forced[target].iter().flat_map(|(word, places)| places.iter().zip(&word.attention));
        let attention = attended.filter(|share| *share.0 == Some(source)).map(|share| share.1).sum::<f32>();
        match evidence.is_same(source, target) {
            true => 3.0 - distance + attention,
            false if targets[target].is_placeholder || sources[source].is_placeholder => 0.0,
            false => (dice + chance) * (-2.0 * distance).exp() + attention * (0.3 + dice),
        }
    };
    let link = |target: usize| {
        let best =
            evidence.near(1, target).map(|source| (source, weight(source, target))).max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|best| best.1 >= MIN_LINK_WEIGHT).map(|best| best.0)
    };
    (0..targets.len()).map(link).collect()
}
