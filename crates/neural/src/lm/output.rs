//! From a vector to the next word's probability.

use lichen_core::Word;
use lichen_tensor::autodiff::{Segments, Tape, Tensor, Var};

use super::tree::Tree;
use super::{OutputLayer, Shape};
use crate::layers::Builder;

const ARITY: usize = 64;
const SAMPLES: usize = 1024;

pub(super) struct Output {
    /// A row for each node of the tree. The words' rows are their embeddings.
    pub table: Var,
    pub bias: Var,
    /// The hierarchy of softmaxes. A plain softmax has one group.
    pub tree: Tree,
}

impl Output {
    pub fn new(builder: &mut Builder, shape: Shape, counts: &[u64]) -> Self {
        let tree = Tree::new(counts, if shape.output == OutputLayer::Hierarchical { ARITY } else { counts.len() });
        let table = builder.table("embeddings", [tree.counts.len(), shape.embedding], 0.05);
        // It begins as the unigram model. A bias is kept near zero, or weight decay would be for ever undoing it.
        let mut biases: Vec<f32> = tree.counts.iter().map(|&count| (count as f32 + 1e-3).ln()).collect();
        for group in &tree.groups {
            let mean = group.iter().map(|&node| biases[node as usize]).sum::<f32>() / group.len() as f32;
            group.iter().for_each(|&node| biases[node as usize] -= mean);
        }
        Self { table, bias: builder.weights.add("output.bias", Tensor::new(&biases, 1)), tree }
    }

    pub fn is_flat(&self) -> bool {
        self.tree.groups.len() == 1
    }

    /// Terms that add up to minus the words' log probability.
    pub fn loss(&self, tape: &mut Tape, vectors: Var, words: &[Word]) -> Var {
        if self.is_flat() {
            let logits = tape.affine(vectors, self.table, self.bias);
            return tape.cross_entropy(logits, &words.iter().map(|word| word.0).collect::<Vec<_>>());
        }
        let choices = (0..).zip(words).flat_map(|(row, word)| self.tree.path(word.0).map(move |place| (row, place)));
        let mut pairs = Vec::new();
        let mut sizes = Vec::new();
        let mut answers = Vec::new();
        for (row, [group, answer]) in choices {
            let group = &self.tree.groups[group as usize];
            pairs.extend(group.iter().map(|&node| [row, node]));
            sizes.push(group.len());
            answers.push(answer);
        }
        let biases = tape.gather_rows(self.bias, pairs.iter().map(|pair| pair[1]).collect());
        let products = tape.dots(vectors, self.table, pairs);
        let logits = tape.add(products, biases);
        tape.segment_cross_entropy(logits, &sizes.into_iter().collect::<Segments>(), &answers)
    }

    /// A softmax over the batch's own words and some drawn ones, each corrected by its chance of being among them
    /// (Jean et al., 2015), so that the logits tend to those of the full softmax.
    pub fn sampled_loss(&self, tape: &mut Tape, vectors: Var, words: &[Word], noise: &Noise) -> Var {
        let mut candidates: Vec<u32> = words.iter().map(|word| word.0).collect();
        if let Some(random) = tape.random() {
            candidates.extend((0..SAMPLES).map(|_| noise.draw(random)));
        }
        candidates.sort_unstable();
        candidates.dedup();
        let answers: Vec<u32> =
            words.iter().map(|word| candidates.partition_point(|&candidate| candidate < word.0) as u32).collect();
        let probabilities: Vec<f32> =
            candidates.iter().map(|&word| noise.log_chance(word as usize, words.len())).collect();
        let probabilities = tape.constant(Tensor::new(&probabilities, 1));
        let biases = tape.gather_rows(self.bias, candidates.clone());
        let table = tape.gather_rows(self.table, candidates);
        let biases = tape.subtract(biases, probabilities);
        let logits = tape.affine(vectors, table, biases);
        tape.cross_entropy(logits, &answers)
    }
}

/// The sampled softmax's proposal: words by the square root of their counts, as the common ones are in the batch
/// anyway.
pub(super) struct Noise {
    /// Each word's share of the text, and of the draws.
    shares: Vec<[f64; 2]>,
    /// The running sum of the shares of the draws.
    sums: Vec<f64>,
}

impl Noise {
    pub fn new(counts: &[u64]) -> Self {
        let weights = counts.iter().map(|&count| [count as f64, (count as f64 + 0.5).sqrt()]);
        let totals = weights.clone().fold([0.0; 2], |sum, one| [sum[0] + one[0], sum[1] + one[1]]);
        let shares: Vec<_> = weights.map(|one| [one[0] / totals[0], one[1] / totals[1]]).collect();
        let sums = shares.iter().scan(0.0, |sum, share| {
            *sum += share[1];
            Some(*sum)
        });
        Self { sums: sums.collect(), shares }
    }

    fn draw(&self, random: &mut fastrand::Rng) -> u32 {
        let drawn = random.f64();
        self.sums.partition_point(|&sum| sum <= drawn).min(self.sums.len() - 1) as u32
    }

    fn log_chance(&self, word: usize, batch: usize) -> f32 {
        let [text, noise] = self.shares[word];
        (1.0 - (1.0 - text).powi(batch as i32) * (1.0 - noise).powi(SAMPLES as i32)).ln() as f32
    }
}
