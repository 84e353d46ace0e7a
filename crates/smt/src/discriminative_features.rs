//! The features that the models of word order and of word choice give a sentence's options.

use lichen_core::{TranslationOption, Word};
use lichen_search::phrase::WordOrder;
use rustc_hash::FxHashMap;

use crate::discriminative::SOURCE_CLASSES;
use crate::endings::ending;
use crate::features::Extra;
use crate::linear::{Traits, hashed};
use crate::system::PhraseSystem;
use crate::text::Source;
use crate::word_choice::{Choice, Context, NO_WORD};
use crate::word_order;

impl PhraseSystem {
    /// Gives each option its features for word choice and for the order within it. Returns the costs of the order
    /// between options, which only the search can know.
    pub(crate) fn add_discriminative(
        &self,
        source: &Source,
        sentence: &[Word],
        options: &mut [TranslationOption],
    ) -> Option<WordOrder> {
        let model = self.discriminative.as_ref()?;
        let traits = |(&word, text): (&Word, &String)| Traits {
            // Every word that training has not seen is the same to the models.
            word: word.0.min(model.classes.len() as u32),
            class: model.classes.get(word.index()).map_or(SOURCE_CLASSES as u32, u32::from),
            ending: hashed(&ending(self.text(word).unwrap_or(text))),
            translation: model.translations.get(word.index()).unwrap_or(0),
        };
        let traits = Vec::from_iter(sentence.iter().zip(&source.words).map(traits));
        let linked = Vec::from_iter(sentence.iter().map(|&word| 1.0 - self.unlinked_share(word, 1.0)));
        let costs = word_order::costs(&model.order, &traits, &linked);

        let candidates = |origin: usize, at: usize| {
            let (all, word) = (&model.candidates[origin], sentence[at].index());
            if word < all.len() { all.get(word) } else { &[] }
        };
        let contexts = Vec::from_iter((0..sentence.len()).map(|at| Context::of(&traits, at)));
        let score = |at: usize, target: u32| {
            let ending = if target == NO_WORD {
                0
            } else {
                hashed(&ending(self.target_text(source, Word(target)).unwrap_or_default()))
            };
            contexts[at]
                .score(&model.choice, Choice::new(traits[at].word, target, ending, candidates(0, at).is_empty()))
        };
        let log_mean_odds = |at: usize| {
            let own = candidates(usize::from(candidates(0, at).is_empty()), at).iter();
            let odds: f32 = own.clone().map(|&[count, target]| count as f32 * score(at, target).exp()).sum();
            ((odds + 0.5) / (own.map(|candidate| candidate[0] as f32).sum::<f32>() + 0.5)).ln()
        };
        let means = Vec::from_iter((0..sentence.len()).map(log_mean_odds));

        let mut scores = FxHashMap::default();
        for TranslationOption { span, words, links, features, .. } in options {
            let places = word_order::places(links.iter().map(|link| link.map(usize::from)), span.len());
            for (at, place) in span.clone().zip(&places) {
                let later = span.clone().zip(&places).filter(|(_, other)| place.is_some() && place < *other);
                features[self.extra(Extra::InnerOrder)] -= later.map(|(other, _)| costs[at][other]).sum::<f32>();
                let own_links = links.iter().filter(|link| span.start + usize::from(link[0]) == at);
                let targets =
                    own_links.map(|link| words[usize::from(link[1])].0).chain(place.is_none().then_some(NO_WORD));
                let count = targets.clone().count() as f32;
                let sum: f32 =
                    targets.map(|target| *scores.entry((at, target)).or_insert_with(|| score(at, target))).sum();
                features[self.extra(Extra::WordChoice)] += sum / count - means[at];
            }
        }
        (!self.settings.hierarchical).then(|| WordOrder::new(&costs, Extra::WordOrder.places_from_end()))
    }
}
