//! Offers each missing term at every step, and the more strongly the more the network looks at its source.

use super::View;
use crate::codec::Token;

/// The weights of the network's log probability of a term's first piece, and of the log of its attention to the source term.
const OWN_WEIGHT: f32 = 0.6;
const ATTENTION_WEIGHT: f32 = 1.5;
/// Attention is spread, so this much of it counts as all.
const FULL_ATTENTION: f32 = 0.5;
/// What it costs to write something else while all of the attention is on a term, and to end without one. Were the end
/// forbidden, a prefix that had passed the term's place would run on with nonsense.
const PASSING: f32 = 3.0;
const ENDING: f32 = 4.0;

pub(super) fn offer(view: View, choices: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, progress, network, state } = view;
    let others = choices.len();
    let mut most = 0.0f32;
    for (token, term) in progress.terms(sentence) {
        let attention: f32 = network.attention(state).get(term.pieces.clone()).unwrap_or_default().iter().sum();
        let own = network.log_prob(state, codec.read_back(sentence, token));
        choices.push((token, OWN_WEIGHT * own + ATTENTION_WEIGHT * (attention / FULL_ATTENTION).clamp(1e-3, 1.0).ln()));
        most = most.max(attention);
    }
    if choices.len() > others {
        for (token, score) in &mut choices[..others] {
            *score -= PASSING * most + if *token == Token::Piece(codec.tokenizer.end()) { ENDING } else { 0.0 };
        }
    }
}
