//! Any network with counts inside it, as a Scorer (Eq. 177-180).
//!
//! A phrase that is chosen is written to its end, so a prefix may lie within several. A state keeps the chance of each,
//! and of being free to choose again.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use lichen_core::{Arena, Counts, Cursor, Offer, Piece, Scorer, State, Way};
use lichen_tensor::autodiff::Weights;
use lichen_tensor::dot;
use rustc_hash::FxHashMap;

use super::fusion_layer::FusionLayer;
use crate::ModelFile;
use crate::gate::log_softmax;

type Network = dyn Scorer<Source = [Piece], Token = Piece> + Send;

pub struct Joined {
    network: Arc<Network>,
    counts: Box<dyn Counts>,
    fusion_layer: FusionLayer,
    weights: Weights,
}

impl Joined {
    pub fn new(network: Arc<Network>, counts: Box<dyn Counts>, fusion_layer: &ModelFile) -> Result<Self, String> {
        FusionLayer::from_file(fusion_layer).map(|(fusion_layer, weights)| Self {
            network,
            counts,
            fusion_layer,
            weights,
        })
    }
}

impl Scorer for Joined {
    type Source = [Piece];
    type Token = Piece;

    fn end(&self) -> Piece {
        self.network.end()
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Piece], Piece> + '_> {
        Box::new(JoinedCursor { model: self, network: self.network.cursor(width), width, nodes: Arena::default() })
    }
}

/// One sentence's offers.
struct TranslationOptions<'a> {
    /// Each with its alternative's number, which is 0 for the bias, and the number of its first piece.
    offers: Vec<(Offer<'a>, usize, usize)>,
    firsts: FxHashMap<Piece, usize>,
}

#[derive(Default)]
struct Node<'a> {
    /// The sentence's menu, and the network's state.
    origin: Option<(Rc<TranslationOptions<'a>>, State)>,
    prefix: Vec<Piece>,
    /// The chance of being free and choosing each of the network and the alternatives. Empty until it is predicted.
    shares: Vec<f32>,
    /// What is left of each phrase under way, with its chance.
    under_way: Vec<(&'a [Piece], f32)>,
    /// For each first piece: what the bias multiplies it by, and what the offers add.
    firsts: Vec<[f32; 2]>,
    /// Of the network's probabilities after the bias.
    total: f32,
    attention: Vec<f32>,
    best: OnceCell<Vec<(Piece, f32)>>,
}

struct JoinedCursor<'a> {
    model: &'a Joined,
    network: Box<dyn Cursor<[Piece], Piece> + 'a>,
    width: usize,
    nodes: Arena<Node<'a>>,
}

impl<'a> Node<'a> {
    fn origin(&self) -> (&TranslationOptions<'a>, State) {
        self.origin.as_ref().map(|origin| (&*origin.0, origin.1)).expect("a live state")
    }

    fn chance_of(&self, offer: &Offer, choice: usize) -> f32 {
        self.shares[choice] * self.attention[offer.position] * offer.chance
    }
}

impl<'a> JoinedCursor<'a> {
    fn add(&mut self, parent: Option<State>, origin: (Rc<TranslationOptions<'a>>, State), prefix: Vec<Piece>) -> State {
        let state = self.nodes.add(parent);
        self.nodes[state] = Node { origin: Some(origin), prefix, ..Node::default() };
        state
    }

    fn chance(&self, node: &Node, piece: Piece) -> f32 {
        let (translation_options, state) = node.origin();
        let [boost, offered] = translation_options.firsts.get(&piece).map_or([1.0, 0.0], |&first| node.firsts[first]);
        let mut chance = node.shares[0] * self.network.log_prob(state, piece).exp() * boost / node.total + offered;
        if self.model.fusion_layer.ways.last() == Some(&Way::Ngram) {
            chance += node.shares[node.shares.len() - 1] * self.model.counts.fluency(&node.prefix, piece, None);
        }
        chance + node.under_way.iter().filter(|(rest, _)| rest[0] == piece).map(|phrase| phrase.1).sum::<f32>() + 1e-35
    }

    /// The phrases that go on past `piece`, with their chances given that it was written.
    fn under_way_after(&self, parent: &Node<'a>, piece: Piece) -> Vec<(&'a [Piece], f32)> {
        let begun =
            parent.origin().0.offers.iter().filter(|(offer, choice, _)| *choice > 0 && offer.pieces[0] == piece);
        let all = begun.map(|(offer, choice, _)| (offer.pieces, parent.chance_of(offer, *choice)));
        let going = all.chain(parent.under_way.iter().copied()).filter(|(rest, _)| rest.len() > 1 && rest[0] == piece);
        let total = self.chance(parent, piece);
        going.map(|(rest, chance)| (&rest[1..], chance / total)).collect()
    }

    fn work_out(&self, node: &mut Node<'a>) {
        let Joined { fusion_layer, weights, counts, .. } = self.model;
        let mut inputs = Vec::new();
        let (translation_options, state) = node.origin.clone().expect("a live state");
        self.network.describe(state, &mut inputs);
        inputs.extend(fusion_layer.context(&**counts, &node.prefix, None).0);
        let rows = weights[fusion_layer.chooser.weight].rows().zip(&*weights[fusion_layer.chooser.bias]);
        node.shares = rows.map(|(row, bias)| dot(row, &inputs) + bias).collect();
        log_softmax(&mut node.shares);
        let free = (1.0 - node.under_way.iter().map(|phrase| phrase.1).sum::<f32>()).max(1e-7);
        node.shares.iter_mut().for_each(|share| *share = free * share.exp());
        node.attention = self.network.attention(state).into();
        node.firsts = vec![[1.0, 0.0]; translation_options.firsts.len()];
        for &(offer, choice, first) in &translation_options.offers {
            match choice {
                0 => {
                    node.firsts[first][0] +=
                        node.attention[offer.position] * offer.chance / counts.epsilon(offer.pieces[0])
                }
                _ => node.firsts[first][1] += node.chance_of(&offer, choice),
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

impl Cursor<[Piece], Piece> for JoinedCursor<'_> {
    fn start(&mut self, sources: &[&[Piece]]) -> Vec<State> {
        let Joined { fusion_layer, counts, .. } = self.model;
        let starts = self.network.start(sources);
        let begin = |(source, start): (&&[Piece], State)| {
            let mut translation_options = TranslationOptions { offers: Vec::new(), firsts: FxHashMap::default() };
            for (choice, &way) in (usize::from(fusion_layer.ways[0] != Way::Bias)..).zip(&fusion_layer.ways) {
                for offer in counts.offers(way, source, None) {
                    let count = translation_options.firsts.len();
                    translation_options.offers.push((
                        offer,
                        choice,
                        *translation_options.firsts.entry(offer.pieces[0]).or_insert(count),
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
                node.under_way = self.under_way_after(&self.nodes[parent], piece);
            }
            self.work_out(&mut node);
            self.nodes[state] = node;
            self.nodes.detach(state);
        }
    }

    fn log_prob(&self, state: State, piece: Piece) -> f32 {
        self.chance(&self.nodes[state], piece).ln().min(0.0)
    }

    fn best(&self, state: State) -> &[(Piece, f32)] {
        let node = &self.nodes[state];
        node.best.get_or_init(|| {
            let (translation_options, inner) = node.origin();
            let Joined { fusion_layer, counts, .. } = self.model;
            let mut pieces = fusion_layer.context(&**counts, &node.prefix, None).1;
            let is_favoured = |[boost, offered]: [f32; 2]| boost > 1.1 || offered > 1e-5;
            pieces.extend(
                translation_options
                    .firsts
                    .iter()
                    .filter(|(_, first)| is_favoured(node.firsts[**first]))
                    .map(|one| one.0),
            );
            pieces.extend(node.under_way.iter().map(|(rest, _)| rest[0]));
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
