//! One pass of the decoder's layers over some prefixes. Each prefix keeps only its last position's keys and values, and
//! finds the rest in its ancestors, so that nothing is copied when a beam branches.

use std::sync::Arc;

use lichen_core::{Arena, Piece, State};
use lichen_tensor::{Aligned, LANES, Matrix, Strided, StridedMut, TopK, attend_to_rows};

use super::encoder::Encoded;
use super::layers::ForwardPass;
use super::{Network, normalize_attention};
use crate::layers::rescore_top_k;

/// One prefix of a translation.
#[derive(Default)]
pub struct Node {
    pub sentence: Option<Arc<Encoded>>,
    /// The number of the node's sentence in the cursor, which keeps each sentence's rows together.
    pub serial: usize,
    /// The piece that the decoder reads here.
    pub piece: Piece,
    pub position: usize,
    pub predicted: bool,
    /// This position's part of the KV cache, `[layers, key and value]`.
    cache: Aligned,
    pub hidden: Aligned,
    pub log_total: f32,
    pub best: Vec<(Piece, f32)>,
    pub attention: Vec<f32>,
}

/// The prefixes that one cursor wants predicted.
pub struct Step {
    pub network: Network,
    pub nodes: Arena<Node>,
    /// Ancestors come before their descendants, and each sentence's rows are together.
    pub rows: Vec<State>,
    /// How many of the packed output layer's best logits are worked out again exactly.
    pub top_k: usize,
}

/// The buffers of a pass.
#[derive(Default)]
pub struct Workspace {
    pub pass: ForwardPass,
    slab: Matrix,
}

impl Workspace {
    /// Predicts the rows of some steps, whose networks have the same weights, in one pass.
    pub fn run(&mut self, steps: &mut [Step]) {
        let Network { config, decoder: stack, output, .. } = steps[0].network.clone();
        let pass = &mut self.pass;
        let inputs = Vec::from_iter(steps.iter_mut().flat_map(Step::prepare));
        pass.embed(&config, &stack, &inputs);
        for (number, layer) in stack.layers.iter().enumerate() {
            pass.begin_attention(&config, &layer.self_attention);
            placed(steps).for_each(|(first, step)| step.attend_to_ancestors(pass, first, number));
            pass.end_attention(&config, &layer.self_attention);
            if let Some(cross) = &layer.cross {
                pass.begin_attention(&config, cross);
                placed(steps).for_each(|(first, step)| step.attend_to_sources(pass, first, number));
                pass.end_attention(&config, cross);
            }
            pass.feed_forward(&config, &layer.feed_forward);
        }
        pass.finish(&stack);
        let mut top_k = Vec::from_iter(steps.iter().flat_map(|step| vec![TopK::new(step.top_k); step.rows.len()]));
        output.packed.apply_in_slabs(&pass.stream, &mut self.slab, &mut pass.scratch, |row, first, logits| {
            top_k[row].update(first, logits);
        });
        placed(steps).for_each(|(first, step)| step.keep_best(pass, first, &top_k));
    }
}

/// Each step, with the row of the pass at which its own begin.
fn placed(steps: &mut [Step]) -> impl Iterator<Item = (usize, &mut Step)> {
    steps.iter_mut().scan(0, |next, step| Some((std::mem::replace(next, *next + step.rows.len()), step)))
}

impl Step {
    /// Sizes each row's buffers, and returns its piece and position.
    fn prepare(&mut self) -> Vec<(Piece, usize)> {
        let Network { decoder: stack, source_prefix, .. } = &self.network;
        let prepare = |&row: &State| {
            let node = &mut self.nodes[row];
            node.cache.resize(stack.layers.len() * stack.heads.cache_width());
            node.attention.clear();
            node.attention.resize(node.sentence.as_ref().map_or(0, |source| source.len - source_prefix.len()), 0.0);
            (node.piece, node.position)
        };
        self.rows.iter().map(prepare).collect()
    }

    fn attend_to_ancestors(&mut self, pass: &mut ForwardPass, first: usize, layer: usize) {
        let stack = &self.network.decoder;
        let width = stack.heads.width();
        let kept = stack.heads.cache_width();
        let span = layer * kept..(layer + 1) * kept;
        for (row, &state) in (first..).zip(&self.rows) {
            stack.heads.store(&pass.projected.row(row)[width..3 * width], &mut self.nodes[state].cache[span.clone()]);
        }
        let mut ancestors = Vec::new();
        for (row, &state) in (first..).zip(&self.rows) {
            ancestors.clear();
            ancestors.extend(self.nodes.ancestry(state).map(|state| &self.nodes[state].cache[span.clone()]));
            let query = pass.projected.row(row);
            let out = pass.attended.row_mut(row);
            attend_to_rows(stack.heads, query, &ancestors, stack.bias.by_distance(), &mut pass.weights, out);
        }
    }

    fn attend_to_sources(&mut self, pass: &mut ForwardPass, mut first: usize, layer: usize) {
        let Self { network, nodes, rows, .. } = self;
        let heads = network.decoder.heads;
        let stride = pass.projected.stride();
        let row_step = pass.attended.stride();
        for rows in Vec::from_iter(rows.chunk_by(|&a, &b| nodes[a].serial == nodes[b].serial)) {
            let source = nodes[rows[0]].sentence.clone().expect("a live state");
            for head in 0..heads.count {
                let queries = Strided::rows(pass.projected.tail(first, head * heads.size), stride);
                let out = StridedMut { values: pass.attended.tail_mut(first, head * heads.size), row_step };
                source.keys[layer].attend(head, queries, rows.len(), out, &mut pass.weights, |_, _| ());
                if network.config.aligning_layers().contains(&layer) {
                    for (&row, weights) in rows.iter().zip(pass.weights.chunks(source.len.next_multiple_of(LANES))) {
                        let weights = &weights[network.source_prefix.len()..];
                        nodes[row].attention.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
                    }
                }
            }
            first += rows.len();
        }
    }

    fn keep_best(&mut self, pass: &ForwardPass, first: usize, top_k: &[TopK]) {
        let Network { config, output, .. } = &self.network;
        for (row, &state) in (first..).zip(&self.rows) {
            let node = &mut self.nodes[state];
            node.hidden.resize(config.width);
            node.hidden.copy_from_slice(&pass.stream.row(row)[..config.width]);
            let exact = |piece| output.exact_logit(&node.hidden, piece);
            node.log_total = rescore_top_k(&top_k[row], exact, &mut node.best);
            normalize_attention(&mut node.attention);
        }
    }
}
