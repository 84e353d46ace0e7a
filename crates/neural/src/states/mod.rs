//! Merges a recurrent model's hidden vectors into a few discrete states.

mod hmm;
mod kmeans;
mod quantizer;

use lichen_core::Word;
use lichen_tensor::autodiff::{Segments, Tensor};
use rayon::prelude::*;

use self::hmm::GaussianHmm;
use self::kmeans::KMeans;
use self::quantizer::BinaryQuantizer;
use crate::lm::NeuralModel;
use crate::training::batches;

/// The vectors to fit each state to. The whole text is then labelled.
const SAMPLE_PER_STATE: usize = 60;
const MIN_SAMPLE: usize = 10_000;

/// The fewest vectors in a state. A smaller one would lack arcs by chance, so its vectors go to the nearest other.
const MIN_VECTORS: usize = 10;

/// How hidden vectors become discrete states.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Discretization {
    /// By one bit for each of the most informative units.
    Quantize,
    /// By k-means.
    Cluster,
    /// By a Gaussian hidden Markov model that starts from the k-means clusters.
    Hmm,
}

/// The state, below `most`, before each word of each sentence. Each sentence has its end.
pub fn label(
    model: &NeuralModel,
    sentences: &[&[Word]],
    discretization: Discretization,
    most: usize,
    seed: u64,
) -> Vec<u32> {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut shuffled = sentences.to_vec();
    random.shuffle(&mut shuffled);
    let sample = batches(&shuffled, (SAMPLE_PER_STATE * most).max(MIN_SAMPLE), |words| words.len())[0];
    let read =
        |batch: &[&[Word]]| (model.hidden_states(batch), batch.iter().map(|words| words.len()).collect::<Segments>());
    let (vectors, bounds) = read(sample);
    let label_all = |label: &(dyn Fn(&Tensor, &Segments) -> Vec<u32> + Sync)| {
        let batches = batches(sentences, 2000, |words| words.len()).into_par_iter().map(read);
        batches.flat_map_iter(|(vectors, bounds)| label(&vectors, &bounds)).collect()
    };
    match discretization {
        Discretization::Quantize => {
            let quantizer = BinaryQuantizer::fit(&vectors, &sample.concat(), most);
            label_all(&|vectors, _| vectors.rows().map(|vector| quantizer.label(vector)).collect())
        }
        Discretization::Cluster => {
            let clusters = KMeans::fit(&vectors, most, &mut random);
            label_all(&|vectors, _| clusters.label(vectors))
        }
        Discretization::Hmm => {
            let chain = GaussianHmm::fit(KMeans::fit(&vectors, most, &mut random), &vectors, &bounds);
            label_all(&|vectors, bounds| chain.label(vectors, bounds))
        }
    }
}
