//! The network's own candidates, within the rules. The probability of a forbidden piece is not shared out among the
//! others, so it counts against a prefix.

use super::View;
use crate::codec::Token;

/// The cost, in log probability, of writing a protected span where the network wanted to end.
const LATE_SPAN_PENALTY: f32 = 2.0;

pub(super) fn score_candidates(view: View, candidates: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, prefix_state, network, state } = view;
    for &(piece, log_prob) in network.best(state) {
        let written = codec.output_piece(piece);
        let candidate = match prefix_state.spans(sentence).find(|&token| codec.read_back(sentence, token) == piece) {
            Some(token) => Some((token, log_prob)),
            None if sentence.is_stand_in(piece) || codec.is_stray_ampersand(sentence, piece) => None,
            None if prefix_state.allows(codec, sentence, written) => Some((Token::Piece(written), log_prob)),
            None if piece == codec.tokenizer.end() => {
                prefix_state.spans(sentence).next().map(|token| (token, log_prob - LATE_SPAN_PENALTY))
            }
            None => None,
        };
        if let Some((token, log_prob)) = candidate {
            match candidates.iter_mut().find(|candidate| candidate.0 == token) {
                Some(candidate) => candidate.1 = candidate.1.max(log_prob),
                None => candidates.push((token, log_prob)),
            }
        }
    }
    if candidates.is_empty() {
        let token = view.fallback();
        candidates.push((token, network.log_prob(state, codec.read_back(sentence, token))));
    }
}

impl View<'_> {
    /// The token to write when no candidate is allowed: the next protected span, or else the end.
    pub(super) fn fallback(&self) -> Token {
        self.prefix_state.spans(self.sentence).next().unwrap_or(Token::Piece(self.codec.tokenizer.end()))
    }
}
