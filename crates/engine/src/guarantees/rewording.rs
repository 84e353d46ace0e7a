//! Finds another draft for a reworded source that has got its old translation.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Searches;
use crate::message::{Alternative, Drafts};
use crate::overcopying::{Copied, Difference, Overcopying};
use crate::translator::Translator;
use crate::words::is_negation;
use crate::{Engine, Options};

/// When a draft repeats a stored translation, one that does not is sought among so many runners-up.
const LONG_LIST: usize = 12;
/// A guided runner-up that scores within this of the best is the match with the changed words mended. One further behind
/// tends to have a stray word of another match, so a search with less trust in the memory is tried first.
const CLOSE_RUNNER_UP: f32 = 0.4;

/// A sentence whose draft repeats a stored translation.
struct Misled {
    /// Its place among the sentences that were searched.
    place: usize,
    copied: Copied,
}

impl<T: Translator> Searches<'_, T> {
    /// Replaces each draft that repeats the translation of another source, and gives that source where none would do.
    pub(super) fn redo_overcopied(
        &self,
        translator: &T,
        wanted: &[usize],
        found: &mut [Drafts],
    ) -> Vec<Option<String>> {
        let Engine { memory, habits, readers, .. } = self.engine;
        let index = self.engine.recall();
        let check =
            Overcopying { memory, index, habits: *habits, source_reader: &readers[0], target_reader: &readers[1] };
        let copied = |place: usize, draft: &Alternative| {
            let [source, draft] = self.plain(translator, wanted[place], draft);
            check.copied(&source, &draft)
        };
        let first_check = |place: usize| Some(Misled { place, copied: copied(place, &found[place].alternatives[0])? });
        let mut misled: Vec<Misled> = (0..wanted.len()).into_par_iter().filter_map(first_check).collect();
        let search = |misled: &[Misled], translator: &T, options: Options| -> FxHashMap<usize, Drafts> {
            let drafts = self.run(translator, &Vec::from_iter(misled.iter().map(|one| wanted[one.place])), options);
            misled.iter().map(|one| one.place).zip(drafts).collect()
        };
        // Takes a search's valid drafts, from the best that `is_eligible` on, and says whether there was one.
        let mut adopt = |place: usize, drafts: &Drafts, is_eligible: &dyn Fn(&Alternative) -> bool| {
            let room = found[place].room() + 2 * self.parts[wanted[place]].text.len();
            let has_negation = |text: &str| text.split(|letter: char| !letter.is_alphabetic()).any(is_negation);
            let needs_negation =
                has_negation(&self.parts[wanted[place]].text) && has_negation(&found[place].alternatives[0].text);
            let sound = drafts.alternatives.iter().filter(|draft| !needs_negation || has_negation(&draft.text));
            let valid = sound.filter(|draft| draft.text.len() <= room && copied(place, draft).is_none());
            let alternatives: Vec<_> =
                valid.skip_while(|draft| !is_eligible(draft)).take(self.options.listed()).cloned().collect();
            let has_one = !alternatives.is_empty();
            if has_one {
                found[place] = Drafts { alternatives, lattice: drafts.lattice.clone() };
            }
            has_one
        };
        let within = |drafts: &Drafts, margin: f32| {
            let least = drafts.alternatives[0].score - margin;
            move |draft: &Alternative| draft.score >= least
        };
        let doubting: Vec<T> = std::iter::successors(translator.doubting(), Translator::doubting).collect();

        // "Fehler" is rightly the same in both numbers, so only a network that is given more say may change such a draft.
        let renumbered: Vec<_> = misled.extract_if(.., |one| one.copied.difference == Difference::Number).collect();
        for (place, drafts) in doubting.iter().take(1).flat_map(|first| search(&renumbered, first, self.options)) {
            adopt(place, &drafts, &within(&drafts, 0.0));
        }
        // A pretrained network that arrives at the same words by itself shows that the two sources are synonyms.
        let (alone, steered): (Vec<T>, Vec<T>) = doubting.into_iter().partition(Translator::is_independent);
        let opinions = alone.first().map(|network| search(&misled, network, self.options));
        if let Some(opinions) = &opinions {
            let differs = |one: &Misled| copied(one.place, &opinions[&one.place].alternatives[0]).is_none();
            misled.retain(|one| one.copied.difference == Difference::Meaning || differs(one));
        }
        let lists = search(&misled, translator, Options { n_best: LONG_LIST.max(self.options.n_best), ..self.options });
        if !steered.is_empty() {
            misled.retain(|one| !adopt(one.place, &lists[&one.place], &within(&lists[&one.place], CLOSE_RUNNER_UP)));
        }
        for doubting in &steered {
            let again = search(&misled, doubting, self.options);
            misled.retain(|one| !adopt(one.place, &again[&one.place], &within(&again[&one.place], 0.0)));
        }
        if let Some(opinions) = &opinions {
            misled.retain(|one| !adopt(one.place, &opinions[&one.place], &within(&opinions[&one.place], 0.0)));
        }
        misled.retain(|one| {
            let is_mended = |draft: &Alternative| {
                let [source, draft] = self.plain(translator, wanted[one.place], draft);
                check.is_mended(&one.copied, &source, &draft)
            };
            // For the sake of a "from", any other draft is likelier to be wrong than the stored one.
            let takes_any = !one.copied.gains_only_function_words();
            !(adopt(one.place, &lists[&one.place], &is_mended) || adopt(one.place, &lists[&one.place], &|_| takes_any))
        });
        let mut sources = vec![None; wanted.len()];
        for Misled { place, copied } in misled {
            sources[place] = Some(copied.source);
        }
        sources
    }
}
