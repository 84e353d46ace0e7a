//! Finds the best tags. Where a tag depends on those before it, all of a batch's sentences are searched in step.

use lichen_core::Word;
use lichen_tensor::autodiff::{Segments, Tape, Tensor, Weights};
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::Tagger;
use super::train::LONGEST;
use crate::Token;
use crate::layers::{argmax, log_softmax_rows};
use crate::training::batches;

const BATCH: usize = 1500;

#[derive(Clone, Copy)]
struct Hypothesis {
    sentence: usize,
    score: f32,
    /// The last tag, and the one before it.
    earlier: [u32; 2],
    /// The index of the hypothesis that this one extends, in the step before.
    parent: usize,
}

impl Tagger {
    /// Each sentence's best tags, by beam search. A window tagger keeps one hypothesis for each last two tags, so with
    /// no limit to the `beam` this is Viterbi's search.
    pub fn tag(&self, sentences: &[&[Token]], beam: usize) -> Vec<Vec<&str>> {
        self.tag_with(&self.weights, sentences, beam)
    }

    /// Whether a tag depends on at most the two before it, so that Viterbi's search applies.
    pub fn is_searched_exactly(&self) -> bool {
        self.network.history.as_ref().is_none_or(|history| history.recurrent.is_none())
    }

    pub(super) fn tag_with(&self, weights: &Weights, sentences: &[&[Token]], beam: usize) -> Vec<Vec<&str>> {
        let parts: Vec<&[Token]> = sentences.iter().flat_map(|words| words.chunks(LONGEST)).collect();
        let batches = batches(&parts, BATCH * 8 / beam.clamp(8, 1000), |words| words.len());
        let tags: Vec<Word> =
            batches.into_par_iter().flat_map_iter(|batch| self.decode(weights, batch, beam)).collect();
        let mut tags = tags.into_iter().map(|tag| &*self.description.tags.texts()[tag.index()]);
        sentences.iter().map(|words| tags.by_ref().take(words.len()).collect()).collect()
    }

    fn decode(&self, weights: &Weights, batch: &[&[Token]], beam: usize) -> Vec<Word> {
        let mut tape = Tape::inference(weights);
        let sentences = batch.iter().map(|words| words.len()).collect::<Segments>();
        let words: Vec<&Token> = batch.iter().copied().flatten().collect();
        let context = self.network.forward(&mut tape, &self.description, &words, &sentences, &[], 0.0);
        if self.network.history.is_some() {
            return self.search(weights, &tape[context], &sentences, beam);
        }
        let logits = self.network.logits(&mut tape, context, &[], &sentences, None).0;
        tape[logits].rows().map(|row| Word(argmax(row) as u32)).collect()
    }

    fn search(&self, weights: &Weights, context: &Tensor, sentences: &Segments, beam: usize) -> Vec<Word> {
        let earlier = [self.description.tags.texts().len() as u32; 2];
        let first = (0..sentences.count()).map(|sentence| Hypothesis { sentence, score: 0.0, earlier, parent: 0 });
        let mut steps: Vec<Vec<_>> = vec![first.collect()];
        let mut states: Option<Tensor> = None;
        for position in 0..sentences.ranges().map(|rows| rows.len()).max().unwrap_or(0) {
            let live =
                steps[position].iter().enumerate().filter(|one| position < sentences.range(one.1.sentence).len());
            let live: Vec<_> = live.collect();
            let mut tape = Tape::inference(weights);
            let mut gather = |table: &Tensor, row: &dyn Fn(&Hypothesis) -> usize| {
                let values: Vec<f32> = live.iter().flat_map(|one| table.row(row(one.1))).copied().collect();
                tape.constant(Tensor::new(&values, table.width()))
            };
            let rows = gather(context, &|one| sentences.range(one.sentence).start + position);
            let from = states.as_ref().map(|states| gather(states, &|one| one.parent));
            let earlier: Vec<_> = live.iter().map(|one| one.1.earlier).collect();
            let (logits, after) =
                self.network.logits(&mut tape, rows, &earlier, &Segments::uniform(live.len(), 1), from);
            states = after.map(|after| {
                let mut all = Tensor::zeros([steps[position].len(), tape[after].width()]);
                live.iter().zip(tape[after].rows()).for_each(|(one, row)| all.row_mut(one.0).copy_from_slice(row));
                all
            });
            let log_probs = log_softmax_rows(&mut tape, logits);
            let mut next = Vec::new();
            for (&(parent, one), row) in live.iter().zip(log_probs.rows()) {
                let longer = |(tag, log_prob): (u32, &f32)| Hypothesis {
                    score: one.score + log_prob,
                    earlier: [tag, one.earlier[0]],
                    parent,
                    ..*one
                };
                next.extend((0..).zip(row).map(longer));
            }
            steps.push(
                next.chunk_by_mut(|a, b| a.sentence == b.sentence)
                    .flat_map(|candidates| self.prune(candidates, beam))
                    .collect(),
            );
        }
        let mut tags = vec![Word::default(); sentences.total()];
        for (sentence, rows) in sentences.ranges().enumerate() {
            let mut at = steps[rows.len()].partition_point(|one| one.sentence < sentence);
            for (position, row) in rows.enumerate().rev() {
                let Hypothesis { earlier, parent, .. } = steps[position + 1][at];
                tags[row] = Word(earlier[0]);
                at = parent;
            }
        }
        tags
    }

    /// The best `beam` hypotheses of a sentence after recombination, best first.
    fn prune(&self, candidates: &mut [Hypothesis], beam: usize) -> Vec<Hypothesis> {
        let mut seen = FxHashSet::default();
        candidates.sort_unstable_by(|a, b| b.score.total_cmp(&a.score));
        candidates
            .iter()
            .filter(|one| !self.is_searched_exactly() || seen.insert(one.earlier))
            .take(beam)
            .copied()
            .collect()
    }
}
