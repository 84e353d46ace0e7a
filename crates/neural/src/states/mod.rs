//! Merges a recurrent model's hidden vectors into a few discrete states.

mod clusters;
mod markov;
mod signs;

use lichen_core::Word;
use lichen_tensor::autodiff::{Segments, Tensor};
use rayon::prelude::*;

use self::clusters::Clusters;
use self::markov::Chain;
use self::signs::Signs;
use crate::lm::NeuralModel;
use crate::training::batches;

/// Vectors that the states are fitted to, for each state and at the least. The whole text is then labelled.
const SAMPLE: [usize; 2] = [60, 10_000];

/// A state with fewer vectors than this would lack arcs by chance, so its vectors go to the nearest other.
const FEWEST_VECTORS: usize = 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Merging {
    Quantize,
    Cluster,
    Hmm,
}

/// The state, below `most`, before each word of each sentence. Each sentence has its end.
pub fn label(model: &NeuralModel, sentences: &[&[Word]], merging: Merging, most: usize, seed: u64) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut shuffled = sentences.to_vec();
    random.shuffle(&mut shuffled);
    let sample = batches(&shuffled, (SAMPLE[0] * most).max(SAMPLE[1]), |words| words.len())[0];
    let read =
        |batch: &[&[Word]]| (model.trajectories(batch), batch.iter().map(|words| words.len()).collect::<Segments>());
    let (vectors, bounds) = read(sample);
    let label_all = |label: &(dyn Fn(&Tensor, &Segments) -> Vec<u32> + Sync)| {
        let batches = batches(sentences, 2000, |words| words.len()).into_par_iter().map(read);
        batches.flat_map_iter(|(vectors, bounds)| label(&vectors, &bounds)).collect()
    };
    match merging {
        Merging::Quantize => {
            let signs = Signs::fit(&vectors, &sample.concat(), most);
            label_all(&|vectors, _| vectors.rows().map(|vector| signs.label(vector)).collect())
        }
        Merging::Cluster => {
            let clusters = Clusters::fit(&vectors, most, &mut random);
            label_all(&|vectors, _| clusters.label(vectors))
        }
        Merging::Hmm => {
            let chain = Chain::fit(Clusters::fit(&vectors, most, &mut random), &vectors, &bounds);
            label_all(&|vectors, bounds| chain.label(vectors, bounds))
        }
    }
}
