//! The decoder as a cursor. Each prefix keeps only its last position's keys and values, and finds the rest in its
//! ancestors, so that nothing is copied when a beam branches.

use std::rc::Rc;

use lichen_core::{Arena, Cursor, Piece, State};
use lichen_tensor::{Aligned, LANES, Matrix, Strided, StridedMut, TopK, attend_to_rows};

use super::encoder::{Encoded, encode};
use super::layers::ForwardPass;
use super::{Network, normalize_attention};
use crate::layers::rescore_top_k;

/// Rows in a pass. More would push the activations out of the cache.
const ROWS: usize = 256;

#[derive(Default)]
struct Node {
    sentence: Option<Rc<Encoded>>,
    /// The number of the node's sentence in the cursor, which keeps each sentence's rows together.
    serial: usize,
    /// The piece that the decoder reads here.
    piece: Piece,
    position: usize,
    predicted: bool,
    /// This position's part of the KV cache, `[layers, key and value]`.
    cache: Aligned,
    hidden: Aligned,
    log_total: f32,
    best: Vec<(Piece, f32)>,
    attention: Vec<f32>,
}

pub struct Decoder<'a> {
    network: &'a Network,
    nodes: Arena<Node>,
    pass: ForwardPass,
    slab: Matrix,
    /// How many of the packed output layer's best logits are worked out again exactly.
    top_k: usize,
    sentences: usize,
}

impl<'a> Decoder<'a> {
    pub fn new(network: &'a Network, width: usize) -> Self {
        Self {
            network,
            nodes: Arena::default(),
            pass: ForwardPass::default(),
            slab: Matrix::default(),
            top_k: 2 * width + 4,
            sentences: 0,
        }
    }

    fn add(
        &mut self,
        parent: Option<State>,
        piece: Piece,
        position: usize,
        sentence: Option<Rc<Encoded>>,
        serial: usize,
    ) -> State {
        assert!(position < self.network.config.positions, "callers stop outputs at `longest`");
        let state = self.nodes.add(parent);
        let node = &mut self.nodes[state];
        node.sentence = sentence;
        node.serial = serial;
        node.piece = piece;
        node.position = position;
        node.predicted = false;
        state
    }

    /// Predicts `rows`, which has ancestors before their descendants, and each sentence's rows together.
    fn run(&mut self, rows: &[State]) {
        let network = self.network;
        let stack = &self.network.decoder;
        let inputs: Vec<_> = rows.iter().map(|&row| (self.nodes[row].piece, self.nodes[row].position)).collect();
        self.pass.embed(&network.config, stack, &inputs);
        for &row in rows {
            let node = &mut self.nodes[row];
            node.cache.resize(stack.layers.len() * stack.heads.cache_width());
            node.attention.clear();
            node.attention
                .resize(node.sentence.as_ref().map_or(0, |source| source.len - network.source_prefix.len()), 0.0);
        }
        for (number, layer) in stack.layers.iter().enumerate() {
            self.pass.begin_attention(&network.config, &layer.self_attention);
            self.attend_to_ancestors(rows, number);
            self.pass.end_attention(&network.config, &layer.self_attention);
            if let Some(cross) = &layer.cross {
                self.pass.begin_attention(&network.config, cross);
                self.attend_to_sources(rows, number);
                self.pass.end_attention(&network.config, cross);
            }
            self.pass.feed_forward(&network.config, &layer.feed_forward);
        }
        self.pass.finish(stack);
        self.choose_best(rows);
    }

    fn attend_to_ancestors(&mut self, rows: &[State], layer: usize) {
        let stack = &self.network.decoder;
        let pass = &mut self.pass;
        let width = stack.heads.width();
        let kept = stack.heads.cache_width();
        let span = layer * kept..(layer + 1) * kept;
        for (row, &state) in rows.iter().enumerate() {
            stack.heads.store(&pass.projected.row(row)[width..3 * width], &mut self.nodes[state].cache[span.clone()]);
        }
        let mut ancestors = Vec::new();
        for (row, &state) in rows.iter().enumerate() {
            ancestors.clear();
            ancestors.extend(self.nodes.ancestry(state).map(|state| &self.nodes[state].cache[span.clone()]));
            let query = pass.projected.row(row);
            let out = pass.attended.row_mut(row);
            attend_to_rows(stack.heads, query, &ancestors, stack.bias.by_distance(), &mut pass.weights, out);
        }
    }

    fn attend_to_sources(&mut self, rows: &[State], layer: usize) {
        let network = self.network;
        let heads = self.network.decoder.heads;
        let pass = &mut self.pass;
        let stride = pass.projected.stride();
        let row_step = pass.attended.stride();
        let mut first = 0;
        while first < rows.len() {
            let serial = self.nodes[rows[first]].serial;
            let count = rows[first..].iter().take_while(|&&row| self.nodes[row].serial == serial).count();
            let source = self.nodes[rows[first]].sentence.clone().expect("a live state");
            for head in 0..heads.count {
                let queries = Strided::rows(pass.projected.tail(first, head * heads.size), stride);
                let out = StridedMut { values: pass.attended.tail_mut(first, head * heads.size), row_step };
                source.keys[layer].attend(head, queries, count, out, &mut pass.weights, |_, _| ());
                if network.config.aligning_layers().contains(&layer) {
                    for (&row, weights) in
                        rows[first..].iter().zip(pass.weights.chunks(source.len.next_multiple_of(LANES)))
                    {
                        let weights = &weights[network.source_prefix.len()..];
                        self.nodes[row].attention.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
                    }
                }
            }
            first += count;
        }
    }

    fn choose_best(&mut self, rows: &[State]) {
        let output = &self.network.output;
        let pass = &mut self.pass;
        let mut top_k = vec![TopK::new(self.top_k); rows.len()];
        output.packed.apply_in_slabs(&pass.stream, &mut self.slab, &mut pass.scratch, |row, first, logits| {
            top_k[row].update(first, logits);
        });
        for (row, (&state, top_k)) in rows.iter().zip(top_k).enumerate() {
            let node = &mut self.nodes[state];
            node.hidden.resize(self.network.config.width);
            node.hidden.copy_from_slice(&pass.stream.row(row)[..self.network.config.width]);
            node.log_total = rescore_top_k(&top_k, |piece| output.exact_logit(&node.hidden, piece), &mut node.best);
            normalize_attention(&mut node.attention);
        }
    }

    /// Every logit of a predicted state, exactly.
    pub fn logits(&self, state: State) -> Vec<f32> {
        let output = &self.network.output;
        (0..output.biases.len() as u32)
            .map(|index| output.exact_logit(&self.nodes[state].hidden, Piece(index)))
            .collect()
    }
}

impl Cursor<[Piece], Piece> for Decoder<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        let network = self.network;
        let encoded = encode(network, &mut self.pass, sources);
        let begin = |encoded| {
            self.sentences += 1;
            let root = self.add(None, network.config.start, 0, Some(Rc::new(encoded)), self.sentences);
            network.target_prefix.iter().fold(root, |state, &piece| self.advance(state, piece))
        };
        encoded.into_iter().map(begin).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        let parent = &self.nodes[state];
        self.add(Some(state), piece, parent.position + 1, parent.sentence.clone(), parent.serial)
    }

    fn predict(&mut self, states: &[State]) {
        let mut rows = Vec::new();
        for &state in states {
            let mut next = Some(state);
            while let Some(state) = next.filter(|&state| !self.nodes[state].predicted) {
                self.nodes[state].predicted = true;
                rows.push(state);
                next = self.nodes.parent(state);
            }
        }
        rows.sort_by_key(|&row| (self.nodes[row].serial, self.nodes[row].position));
        let even = rows.len().div_ceil(rows.len().div_ceil(ROWS).max(1)).max(1);
        rows.chunks(even).for_each(|rows| self.run(rows));
    }

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        let node = &self.nodes[state];
        self.network.output.exact_logit(&node.hidden, piece) - node.log_total
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        &self.nodes[state].best
    }

    fn attention(&self, state: State) -> &[f32] {
        &self.nodes[state].attention
    }

    fn describe(&self, state: State, features: &mut Vec<f32>) {
        features.extend(&*self.nodes[state].hidden);
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |node| node.sentence = None);
    }
}
