//! Offers each missing term at every step, and the more strongly the more the network attends to its source.

use super::View;
use crate::codec::Token;

/// The weights of the network's log probability of a term's first piece, and of the log of its attention to the source
/// term.
const NETWORK_WEIGHT: f32 = 0.6;
const ATTENTION_WEIGHT: f32 = 1.5;
/// Attention is spread, so this much of it counts as all.
const FULL_ATTENTION: f32 = 0.5;
/// What it costs to write something else while all of the attention is on a term, and to end without one. Were the end
/// forbidden, a prefix that had passed the term's place would run on with nonsense.
const PASSING_COST: f32 = 3.0;
const ENDING_COST: f32 = 4.0;

/// Adds the offered terms to a prefix's candidates, and makes the other candidates pay for passing them over.
pub(super) fn offer(view: View, candidates: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, prefix_state, network, state } = view;
    let others = candidates.len();
    let mut most = 0.0f32;
    for (token, term) in prefix_state.offers(sentence) {
        let attention: f32 = network.attention(state).get(term.source.clone()).unwrap_or_default().iter().sum();
        let log_prob = network.log_prob(state, codec.read_back(sentence, token));
        let log_attention = (attention / FULL_ATTENTION).clamp(1e-3, 1.0).ln();
        candidates.push((token, NETWORK_WEIGHT * log_prob + ATTENTION_WEIGHT * log_attention));
        most = most.max(attention);
    }
    if candidates.len() > others {
        for (token, score) in &mut candidates[..others] {
            let is_end = *token == Token::Piece(codec.tokenizer.end());
            *score -= PASSING_COST * most + if is_end { ENDING_COST } else { 0.0 };
        }
    }
}
