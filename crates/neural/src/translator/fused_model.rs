//! Any network with counts inside it, as a Scorer (Eq. 177-180).
//!
//! A phrase that is chosen is written to its end, so a prefix may lie within several. A state keeps the probability of each,
//! and of being free to choose again.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use lichen_core::{Arena, Candidate, Counts, Cursor, FusionMethod, Piece, Scorer, State};
use lichen_tensor::autodiff::Weights;
use lichen_tensor::dot;
use rustc_hash::FxHashMap;

use super::fusion_layer::FusionLayer;
use crate::{ModelFile, ModelFileError, log_softmax};

type Network = dyn Scorer<Source = [Piece], Token = Piece> + Send;

/// A translation network whose probabilities are biased by, or mixed with, those of counts.
pub struct FusedModel {
    network: Arc<Network>,
    counts: Box<dyn Counts>,
    fusion_layer: FusionLayer,
    weights: Weights,
}

impl FusedModel {
    /// Joins a network and its counts by the fusion layer that was trained with them.
    pub fn new(
        network: Arc<Network>,
        counts: Box<dyn Counts>,
        fusion_layer: &ModelFile,
    ) -> Result<Self, ModelFileError> {
        FusionLayer::from_file(fusion_layer).map(|(fusion_layer, weights)| Self {
            network,
            counts,
            fusion_layer,
            weights,
        })
    }
}

impl Scorer for FusedModel {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.network.end()
    }

    fn embedding(&self, piece: Piece) -> Vec<f32> {
        self.network.embedding(piece)
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(FusedCursor { model: self, network: self.network.cursor(width), width, nodes: Arena::default() })
    }
}

/// What the counts propose for one sentence.
struct TranslationOptions<'a> {
    /// The candidates, each with its alternative's number, which is 0 for the bias, and the number of its first piece.
    candidates: Vec<(Candidate<'a>, usize, usize)>,
    firsts: FxHashMap<Piece, usize>,
}

#[derive(Default)]
struct Node<'a> {
    /// The sentence's translation options, and the network's state.
    origin: Option<(Rc<TranslationOptions<'a>>, State)>,
    prefix: Vec<Piece>,
    /// The probability of being free and choosing each of the network and the alternatives. Empty until it is predicted.
    shares: Vec<f32>,
    /// What is left of each phrase under way, with its probability.
    pending_phrases: Vec<(&'a [Piece], f32)>,
    /// For each first piece: what the bias multiplies it by, and what the other methods add.
    firsts: Vec<[f32; 2]>,
    /// The sum of the network's probabilities after the bias.
    total: f32,
    attention: Vec<f32>,
    best: OnceCell<Vec<(Piece, f32)>>,
}

struct FusedCursor<'a> {
    model: &'a FusedModel,
    network: Box<dyn Cursor<[Piece], Piece> + 'a>,
    width: usize,
    nodes: Arena<Node<'a>>,
}

impl<'a> Node<'a> {
    fn origin(&self) -> (&TranslationOptions<'a>, State) {
        self.origin.as_ref().map(|origin| (&*origin.0, origin.1)).expect("a live state")
    }

    fn probability_of(&self, candidate: &Candidate, choice: usize) -> f32 {
        self.shares[choice] * self.attention[candidate.position] * candidate.probability
    }
}

impl<'a> FusedCursor<'a> {
    fn add(&mut self, parent: Option<State>, origin: (Rc<TranslationOptions<'a>>, State), prefix: Vec<Piece>) -> State {
        let state = self.nodes.add(parent);
        self.nodes[state] = Node { origin: Some(origin), prefix, ..Node::default() };
        state
    }

    fn probability(&self, node: &Node, piece: Piece) -> f32 {
        let (translation_options, state) = node.origin();
        let [boost, added] = translation_options.firsts.get(&piece).map_or([1.0, 0.0], |&first| node.firsts[first]);
        let mut probability = node.shares[0] * self.network.log_prob(state, piece).exp() * boost / node.total + added;
        if self.model.fusion_layer.methods.last() == Some(&FusionMethod::Ngram) {
            probability +=
                node.shares[node.shares.len() - 1] * self.model.counts.ngram_probability(&node.prefix, piece, None);
        }
        probability
            + node.pending_phrases.iter().filter(|(rest, _)| rest[0] == piece).map(|phrase| phrase.1).sum::<f32>()
            + 1e-35
    }

    /// The phrases that go on past `piece`, with their probabilities given that it was written.
    fn pending_phrases_after(&self, parent: &Node<'a>, piece: Piece) -> Vec<(&'a [Piece], f32)> {
        let begun = parent
            .origin()
            .0
            .candidates
            .iter()
            .filter(|(candidate, choice, _)| *choice > 0 && candidate.pieces[0] == piece);
        let all = begun.map(|(candidate, choice, _)| (candidate.pieces, parent.probability_of(candidate, *choice)));
        let going =
            all.chain(parent.pending_phrases.iter().copied()).filter(|(rest, _)| rest.len() > 1 && rest[0] == piece);
        let total = self.probability(parent, piece);
        going.map(|(rest, probability)| (&rest[1..], probability / total)).collect()
    }

    fn evaluate(&self, node: &mut Node<'a>) {
        let FusedModel { fusion_layer, weights, counts, .. } = self.model;
        let mut inputs = Vec::new();
        let (translation_options, state) = node.origin.clone().expect("a live state");
        self.network.describe(state, &mut inputs);
        inputs.extend(fusion_layer.context(&**counts, &node.prefix, None).0);
        let rows = weights[fusion_layer.gating.weight].rows().zip(&*weights[fusion_layer.gating.bias]);
        node.shares = rows.map(|(row, bias)| dot(row, &inputs) + bias).collect();
        log_softmax(&mut node.shares);
        let free = (1.0 - node.pending_phrases.iter().map(|phrase| phrase.1).sum::<f32>()).max(1e-7);
        node.shares.iter_mut().for_each(|share| *share = free * share.exp());
        node.attention = self.network.attention(state).into();
        node.firsts = vec![[1.0, 0.0]; translation_options.firsts.len()];
        for &(candidate, choice, first) in &translation_options.candidates {
            match choice {
                0 => {
                    node.firsts[first][0] +=
                        node.attention[candidate.position] * candidate.probability / counts.epsilon(candidate.pieces[0])
                }
                _ => node.firsts[first][1] += node.probability_of(&candidate, choice),
            }
        }
        let boosted = translation_options
            .firsts
            .iter()
            .map(|(&piece, &first)| (piece, node.firsts[first][0] - 1.0))
            .filter(|one| one.1 > 0.0);
        node.total = 1.0 + boosted.map(|(piece, more)| more * self.network.log_prob(state, piece).exp()).sum::<f32>();
    }
}

impl Cursor<[Piece], Piece> for FusedCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        let FusedModel { fusion_layer, counts, .. } = self.model;
        let starts = self.network.start(sources);
        let begin = |(source, start): (&&[Piece], State)| {
            let mut translation_options = TranslationOptions { candidates: Vec::new(), firsts: FxHashMap::default() };
            for (choice, &method) in
                (usize::from(fusion_layer.methods[0] != FusionMethod::Bias)..).zip(&fusion_layer.methods)
            {
                for candidate in counts.candidates(method, source, None) {
                    let count = translation_options.firsts.len();
                    translation_options.candidates.push((
                        candidate,
                        choice,
                        *translation_options.firsts.entry(candidate.pieces[0]).or_insert(count),
                    ));
                }
            }
            self.add(None, (Rc::new(translation_options), start), Vec::new())
        };
        sources.iter().zip(starts).map(begin).collect()
    }

    fn advance(&mut self, state: State, piece: Piece) -> State {
        let (translation_options, before) = self.nodes[state].origin.clone().expect("a live state");
        let after = self.network.advance(before, piece);
        let prefix = [&self.nodes[state].prefix[..], &[piece]].concat();
        self.add(Some(state), (translation_options, after), prefix)
    }

    fn predict(&mut self, states: &[State]) {
        let waiting = self.nodes.waves(states, |node| node.shares.is_empty()).concat();
        self.network.predict(&waiting.iter().map(|&state| self.nodes[state].origin().1).collect::<Vec<_>>());
        for state in waiting {
            let mut node = std::mem::take(&mut self.nodes[state]);
            if let Some((parent, &piece)) = self.nodes.parent(state).zip(node.prefix.last()) {
                node.pending_phrases = self.pending_phrases_after(&self.nodes[parent], piece);
            }
            self.evaluate(&mut node);
            self.nodes[state] = node;
            self.nodes.detach(state);
        }
    }

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        self.probability(&self.nodes[state], piece).ln().min(0.0)
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        let node = &self.nodes[state];
        node.best.get_or_init(|| {
            let (translation_options, inner) = node.origin();
            let FusedModel { fusion_layer, counts, .. } = self.model;
            let mut pieces = fusion_layer.context(&**counts, &node.prefix, None).1;
            let is_favoured = |[boost, added]: [f32; 2]| boost > 1.1 || added > 1e-5;
            pieces.extend(
                translation_options
                    .firsts
                    .iter()
                    .filter(|(_, first)| is_favoured(node.firsts[**first]))
                    .map(|one| one.0),
            );
            pieces.extend(node.pending_phrases.iter().map(|(rest, _)| rest[0]));
            pieces.extend(self.network.best(inner).iter().map(|best| best.0));
            pieces.sort_unstable();
            pieces.dedup();
            let mut best: Vec<_> = pieces.into_iter().map(|piece| (piece, self.log_prob(state, piece))).collect();
            best.sort_by(|a, b| b.1.total_cmp(&a.1));
            best.truncate(2 * self.width + 4);
            best
        })
    }

    fn attention(&self, state: State) -> &[f32] {
        &self.nodes[state].attention
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |node| node.origin = None);
        self.network.retain(&live.iter().map(|&state| self.nodes[state].origin().1).collect::<Vec<_>>());
    }
}
