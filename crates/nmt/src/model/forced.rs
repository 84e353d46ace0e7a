//! Forced decoding: what a network makes of a translation that it is given.

use lichen_formats::svg;
use lichen_neural::tokenizer::Side;
use lichen_neural::translator::Example;
use serde::Serialize;

use super::TranslationModel;

/// A lighter cell of attention would not show in a picture.
const FAINTEST: f32 = 0.02;

/// A network's probabilities and attention along a known translation.
#[derive(Serialize)]
pub struct Forced {
    /// The source's pieces, and its end.
    pub source: Vec<String>,
    /// The translation's pieces, and its end.
    pub target: Vec<String>,
    /// The natural log probability of each of those.
    pub log_probs: Vec<f32>,
    /// For each of those, how much the network looked at each source piece.
    pub attention: Vec<Vec<f32>>,
}

impl TranslationModel {
    /// Follows a known translation, or returns `None` if the pair is too long.
    pub fn force(&self, source: &str, translation: &str) -> Option<Forced> {
        (source.len().max(translation.len()) <= 100 * self.longest).then_some(())?;
        let Example { source, target } = self.training_example(source, translation);
        (source.len().max(target.len()) <= self.longest).then_some(())?;
        let mut cursor = self.fused.cursor(1);
        let start = cursor.start(&[&source])[0];
        let states = cursor.follow(start, &target);
        cursor.predict(&states);
        let tokenizer = &self.codec.tokenizer;
        let text = |side, piece| {
            tokenizer.text(side, piece).unwrap_or(if piece == tokenizer.end() { "(end)" } else { "?" }).to_owned()
        };
        Some(Forced {
            source: source.iter().chain([&self.fused.end()]).map(|&piece| text(Side::Source, piece)).collect(),
            target: target.iter().map(|&piece| text(Side::Target, piece)).collect(),
            log_probs: states.iter().zip(&target).map(|(&state, &piece)| cursor.log_prob(state, piece)).collect(),
            attention: states.iter().map(|&state| cursor.attention(state).into()).collect(),
        })
    }
}

impl Forced {
    /// The attention as SVG.
    pub fn draw(&self) -> String {
        let cells = (0..)
            .zip(&self.attention)
            .flat_map(|(column, weights)| (0..).zip(weights).map(move |(row, &weight)| ([row, column], weight)));
        let [source, target] = [&self.source, &self.target]
            .map(|pieces| Vec::from_iter(pieces.iter().map(|piece| piece.trim_start_matches('▁'))));
        svg::shaded(&source, &target, &Vec::from_iter(cells.filter(|cell| cell.1 > FAINTEST)))
    }
}
