//! Which source word each word of a translation comes from.

use super::evidence::Evidence;
use crate::guided::WordTrace;
use crate::memory::Entry;
use crate::pairs::sentences;
use crate::words::{Word, is_content};
use crate::{Engine, Origin};

/// Of attention, and of bond and nearness: the least that makes a link.
const LEAST_LINK: f32 = 0.02;

/// What a network makes of a target word.
#[derive(Clone)]
pub struct Trace {
    /// To the network, and after any guide has had its say.
    pub log_probs: [f32; 2],
    /// Some source words' places, and how much of it comes from each.
    shares: Vec<(usize, f32)>,
}

impl Engine {
    /// For each target word, if a network had a part in it.
    pub(super) fn traces(&self, evidence: &Evidence, origin: Origin) -> Vec<Option<Trace>> {
        let mut all = vec![None; evidence.words[1].len()];
        let Some(guided) = self.models.guided.as_ref().filter(|_| !origin.is_given() && origin != Origin::Phrase)
        else {
            return all;
        };
        let steered = guided.steered(origin != Origin::Neural && !self.memory.is_empty());
        let [source, target] = evidence.texts.map(str::to_owned);
        let entry = [Entry { source, target, ..Entry::default() }];
        let mut done = [0; 2];
        for texts in sentences(&entry, self.habits, self.is_tokenized()) {
            let words = [0, 1].map(|side| self.readers[side].words(&texts[side]));
            let places = [0, 1].map(|side| places(&words[side], &evidence.words[side], &mut done[side]));
            let traced = steered.trace([&texts[0], &texts[1]], [&words[0], &words[1]]).unwrap_or_default();
            for (WordTrace { own, steered, origin }, place) in traced.into_iter().zip(&places[1]) {
                let shares = places[0].iter().zip(origin).filter_map(|(place, share)| Some(((*place)?, share)));
                place.iter().for_each(|&place| {
                    all[place] = Some(Trace { log_probs: [own, steered], shares: shares.clone().collect() })
                });
            }
        }
        all
    }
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
pub fn links(evidence: &Evidence, traces: &[Option<Trace>]) -> Vec<Option<usize>> {
    let [sources, targets] = &evidence.words;
    // A word that the memory has no bond for goes with a source word that has no other.
    let freedom = |source: usize| {
        1.0 - evidence.near(0, source).map(|target| evidence.bond([source, target])).fold(0.0, f32::max)
    };
    let freedoms: Vec<f32> = (0..sources.len()).map(freedom).collect();
    let weight = |source: usize, target: usize| {
        let distance =
            ((source as f32 + 0.5) / sources.len() as f32 - (target as f32 + 0.5) / targets.len() as f32).abs();
        let bond = evidence.bond([source, target]);
        let is_alike = is_content(sources[source].key) == is_content(targets[target].key);
        let [bond, chance] = if is_alike { [bond, 0.05 * freedoms[source]] } else { [0.3 * bond, 0.0] };
        let attention = traces[target]
            .iter()
            .flat_map(|trace| &trace.shares)
            .find(|share| share.0 == source)
            .map_or(0.0, |share| share.1);
        match evidence.is_same([source, target]) {
            true => 3.0 - distance + attention,
            false if targets[target].is_placeholder || sources[source].is_placeholder => 0.0,
            false => (bond + chance) * (-2.0 * distance).exp() + attention * (0.3 + bond),
        }
    };
    let link = |target: usize| {
        let best =
            evidence.near(1, target).map(|source| (source, weight(source, target))).max_by(|a, b| a.1.total_cmp(&b.1));
        best.filter(|best| best.1 >= LEAST_LINK).map(|best| best.0)
    };
    (0..targets.len()).map(link).collect()
}
