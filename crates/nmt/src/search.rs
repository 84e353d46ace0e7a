//! Beam search over many sentences, on every thread.

use std::sync::atomic::{AtomicUsize, Ordering};

use lichen_core::{Piece, Task, checkpoint};
use lichen_decoding::Options;
use lichen_neural::Device;
use lichen_search::{Beam, Hypothesis, Job};

use crate::codec::{EncodedSentence, Token};
use crate::model::TranslationModel;
use crate::scorer::{ConstrainedScorer, Guide};

const DEFAULT_BEAM: usize = 4;

/// A hypothesis this far below the best, in log probability, all but never wins, and dropping it saves time.
const MARGIN: f32 = 5.0;
/// The gate is surer than a network alone, so where it is sure the beam narrows to one.
const GUIDED_MARGIN: f32 = 2.5;
/// See [`Beam::recombine`].
const RECOMBINE: f32 = 3.0;

/// The number of source pieces in a thread's batch, at a beam of four, past which it takes no more sentences.
const BATCH_PIECES: usize = 900;
const BATCH_SENTENCES: usize = 48;
/// The factor by which a GPU's batches are larger than a CPU's.
const GPU_BATCHES: usize = 16;

impl TranslationModel {
    /// The scorer of the fused network, with or without a guide.
    pub(crate) fn scorer<'a>(&'a self, guide: Option<&'a Guide>) -> ConstrainedScorer<'a> {
        ConstrainedScorer { network: &*self.fused, codec: &self.codec, guide, longest: self.longest }
    }

    /// Finds each sentence's hypotheses, best first. The threads take from one queue, longest first, so they finish
    /// together.
    pub(crate) fn search(
        &self,
        scorer: ConstrainedScorer,
        sentences: &[&EncodedSentence],
        options: Options,
        task: &Task,
    ) -> Vec<Vec<Hypothesis<Token>>> {
        let width = options.beam.unwrap_or(DEFAULT_BEAM).max(options.n_best).max(1);
        // In pieces and not sentences, since the first thread takes the longest ones.
        let share = sentences.iter().map(|one| one.input.len()).sum::<usize>().div_ceil(rayon::current_num_threads());
        let room = if Device::current() == Device::Cpu { 1 } else { GPU_BATCHES };
        let batch = if options.batch == 0 { room * BATCH_SENTENCES } else { options.batch };
        let margin = if scorer.guide.is_some() && self.provenance.base.is_some() { GUIDED_MARGIN } else { MARGIN };
        let beam = Beam {
            width,
            margin: if options.n_best > 1 { f32::INFINITY } else { margin },
            recombine: if options.n_best > 1 { f32::INFINITY } else { RECOMBINE },
            length_penalty: options.length_penalty,
            sentences: batch,
            tokens: (room * BATCH_PIECES * 4 / width.max(4)).min(share).max(1),
        };
        let mut order: Vec<usize> = (0..sentences.len()).collect();
        order.sort_by_key(|&id| usize::MAX - sentences[id].input.len());
        let next = AtomicUsize::new(0);
        let job = || {
            checkpoint();
            let id = *order.get(next.fetch_add(1, Ordering::Relaxed))?;
            let source = sentences[id];
            let size = source.input.len();
            let limit = (3 * size + 12).min(self.longest - source.extra_pieces() - source.forced_prefix.len());
            Some(Job { id, source, size, limit, may_loop: has_repeat(&source.pieces) })
        };
        let work = || {
            let mut done = Vec::new();
            beam.search(&scorer, std::iter::from_fn(job), |id, hypotheses| {
                done.push((id, hypotheses));
                task.advance(1);
            });
            done
        };
        let mut done: Vec<_> = match sentences.len() {
            1 => lichen_tensor::spread(work),
            _ => rayon::broadcast(|_| work()).into_iter().flatten().collect(),
        };
        done.sort_by_key(|entry| entry.0);
        done.into_iter().map(|entry| entry.1).collect()
    }
}

/// Whether some pieces come twice running. The two languages are cut differently, so less counts here than as a loop.
fn has_repeat(pieces: &[Piece]) -> bool {
    (1..=pieces.len() / 2).any(|turn| pieces.windows(2 * turn).any(|both| both[..turn] == both[turn..]))
}
