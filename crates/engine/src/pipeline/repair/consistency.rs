//! Gives a new word one translation throughout a job.

use std::collections::BTreeMap;

use lichen_core::text::without_emphasis;
use lichen_decoding::{Constraint, Drafts, Enforcement, Sentence};
use lichen_memory::ForcedDecoder;
use lichen_quality::{Departure, Drafted, inconsistencies, validate};
use rayon::prelude::*;

use super::overcopying::overcopied;
use super::{Case, MAX_SEARCHES, Remedy};
use crate::pipeline::Pipeline;

/// The most nats by which the network may find a draft less likely for having the job's usual word. Beyond that, the word
/// has as a rule another sense in this sentence, or is another part of speech. A word that has only won a tie may cost
/// nothing.
const MAX_LOSS: f32 = 4.0;

/// Searches once more for each sentence whose draft departs from the usual translation of a word that the memory lacks.
pub fn harmonize(pipeline: &Pipeline, network: &dyn ForcedDecoder, cases: &mut [Case]) {
    let job = Vec::from_iter(cases.iter().map(|case| {
        let best = &case.drafts.alternatives[0];
        Drafted {
            source: &case.source,
            format: case.sentence.format,
            draft: without_emphasis(&best.text).0,
            score: best.score,
        }
    }));
    let mut wanted = BTreeMap::<usize, (Sentence, f32)>::new();
    for Departure { at, term, is_agreed } in inconsistencies(pipeline.memory, &job) {
        let overlaps = |other: &Constraint| {
            !other.kind.is_markup() && other.range.start < term.range.end && term.range.start < other.range.end
        };
        if cases[at].searches < MAX_SEARCHES && !cases[at].sentence.constraints.iter().any(overlaps) {
            let (Sentence { constraints, .. }, max_loss) =
                wanted.entry(at).or_insert_with(|| (cases[at].sentence.clone(), MAX_LOSS));
            *max_loss *= f32::from(is_agreed);
            constraints.push(Constraint { enforcement: Enforcement::Offered, ..term });
            constraints.sort_by_key(|one| (!one.kind.is_markup()).then_some(one.range.start));
        }
    }
    let found =
        pipeline.decode(&Vec::from_iter(wanted.values().map(|one| &one.0)), Remedy::Enforce.options(pipeline.options));
    let chosen = cases.iter_mut().enumerate().filter_map(|(at, case)| Some((case, wanted.get(&at)?)));
    let chosen = Vec::from_iter(chosen.zip(found));
    chosen.into_par_iter().for_each(|((case, (sentence, max_loss)), drafts)| {
        case.review_consistent(pipeline, network, sentence, *max_loss, drafts)
    });
}

impl Case {
    /// Takes a draft that has the job's usual words, which are among the constraints of `sentence`, if it is as sound.
    fn review_consistent(
        &mut self,
        pipeline: &Pipeline,
        network: &dyn ForcedDecoder,
        sentence: &Sentence,
        max_loss: f32,
        mut drafts: Drafts,
    ) {
        drafts.alternatives.retain(|draft| validate(sentence, &draft.text).is_empty());
        let Some(new) = drafts.alternatives.first() else { return };
        let [old, plain] = [&self.drafts.alternatives[0], new].map(|draft| without_emphasis(&draft.text).0);
        // The search's own scores cannot be compared, since an offered word costs it nothing.
        let loss = network
            .log_probs(&[[&self.source, &old], [&self.source, &plain]])
            .map_or(f32::MAX, |both| both[0] - both[1]);
        tracing::debug!(target: "lichen_text", source = self.source, old, new = plain, loss, "harmonizing");
        if loss > max_loss || overcopied(pipeline.memory, &self.source, &plain).is_some() {
            return;
        }
        let verdict = pipeline.judge(&self.sentence, &self.source, new);
        if verdict.is_clean() {
            (self.drafts, self.verdict, self.copied) = (drafts, verdict, None);
        }
    }
}
