//! The network's own choices, within the rules. What the rules forbid is not shared out, so it counts against a prefix.

use super::View;
use crate::codec::Token;

/// What it costs to write a slot where the network wanted to end.
const LATE_PROTECTED: f32 = 2.0;

pub(super) fn choose(view: View, choices: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, progress, network, state } = view;
    for &(piece, log_prob) in network.best(state) {
        let written = codec.writing(piece);
        let choice = match progress.spans(sentence).find(|&protected| codec.read_back(sentence, protected) == piece) {
            Some(protected) => Some((protected, log_prob)),
            None if sentence.is_stand_in(piece) || codec.is_stray(sentence, piece) => None,
            None if progress.allows(codec, sentence, written) => Some((Token::Piece(written), log_prob)),
            None if piece == codec.tokenizer.end() => {
                progress.spans(sentence).next().map(|protected| (protected, log_prob - LATE_PROTECTED))
            }
            None => None,
        };
        if let Some((token, log_prob)) = choice {
            match choices.iter_mut().find(|choice| choice.0 == token) {
                Some(choice) => choice.1 = choice.1.max(log_prob),
                None => choices.push((token, log_prob)),
            }
        }
    }
    if choices.is_empty() {
        let token = view.last_resort();
        choices.push((token, network.log_prob(state, codec.read_back(sentence, token))));
    }
}

impl View<'_> {
    /// What is written when nothing that was proposed is allowed.
    pub(super) fn last_resort(&self) -> Token {
        self.progress.spans(self.sentence).next().unwrap_or(Token::Piece(self.codec.tokenizer.end()))
    }
}
