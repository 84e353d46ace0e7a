//! The counts that a network is trained together with.

use std::path::{Path, PathBuf};

use lichen_core::{Counts, Piece, Result};
use lichen_formats::lexicon;
use lichen_neural::tokenizer::{Side, Tokenizer};
use lichen_neural::{Files, translator};
use lichen_symbolic::{Pair, PieceCounts, PlainLexicon};

use super::NetworkOptions;
use crate::model::{COUNTS_FILE, LEXICON_FILE};

/// The ε of Arthur et al. (2016).
const PLAIN_EPSILON: f32 = 1e-3;

/// Where the lexicon of equation 178 comes from, for a network that is trained on the equations as they are written.
#[derive(Clone, Debug, PartialEq)]
pub enum LexiconSource {
    /// IBM Model 1, trained on the network's own pieces.
    Model1,
    /// A table of words.
    File(PathBuf),
}

/// The counts that `options` ask for, of the training pairs, and the file that holds them.
pub(super) fn count(
    tokenizer: &Tokenizer,
    train: &[translator::Example],
    options: &NetworkOptions,
) -> Result<(Option<Box<dyn Counts>>, Files)> {
    if options.counts.is_empty() {
        return Ok((None, Files::new()));
    }
    let end = tokenizer.end();
    let pairs = train.iter().map(|one| Pair { source: [&one.source[..], &[end]].concat(), target: one.target.clone() });
    let epsilon = options.epsilon.unwrap_or(PLAIN_EPSILON);
    let lexicon = match &options.lexicon {
        Some(LexiconSource::Model1) => PlainLexicon::of_model1(&Vec::from_iter(pairs), epsilon, end),
        Some(LexiconSource::File(path)) => PlainLexicon::new(read_lexicon(path, tokenizer)?, epsilon, end),
        None => {
            let spellings = (0..tokenizer.size(Side::Source)).map(|id| spelling(tokenizer, Piece(id as u32))).collect();
            let mut counts =
                PieceCounts::new(pairs.collect(), &options.counts, spellings, tokenizer.size(Side::Target), end);
            options.epsilon.into_iter().for_each(|epsilon| counts.set_epsilon(epsilon));
            let files = vec![(COUNTS_FILE, postcard::to_stdvec(&counts).expect("plain data"))];
            return Ok((Some(Box::new(counts)), files));
        }
    };
    let files = vec![(LEXICON_FILE, postcard::to_stdvec(&lexicon).expect("plain data"))];
    Ok((Some(Box::new(lexicon)), files))
}

/// A table of words as weights of pieces. Two words' probability is shared evenly among the pairs of their pieces.
fn read_lexicon(path: &Path, tokenizer: &Tokenizer) -> Result<Vec<([Piece; 2], f32)>> {
    let mut weights = Vec::new();
    lexicon::read(path, |source, target, probability| {
        let [sources, targets] = [(Side::Source, source), (Side::Target, target)].map(|(side, word)| {
            let mut pieces = Vec::new();
            tokenizer.encode_word(side, word, true, &mut pieces);
            pieces
        });
        let share = probability / (sources.len() * targets.len()) as f32;
        weights.extend(sources.iter().flat_map(|&source| targets.iter().map(move |&target| ([source, target], share))));
    })?;
    Ok(weights)
}

/// A source piece as the target side would write it.
fn spelling(tokenizer: &Tokenizer, piece: Piece) -> Vec<Piece> {
    let mut pieces = Vec::new();
    match tokenizer.text(Side::Source, piece) {
        Some(text) if let Some(same) = tokenizer.piece(Side::Target, text) => pieces.push(same),
        Some(text) => {
            tokenizer.encode_word(Side::Target, text.trim_start_matches('▁'), text.starts_with('▁'), &mut pieces)
        }
        None => {}
    }
    if pieces.is_empty() { vec![if piece == tokenizer.end() { piece } else { tokenizer.unknown() }] } else { pieces }
}
