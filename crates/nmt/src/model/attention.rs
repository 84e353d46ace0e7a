//! A picture of a network's attention.

use lichen_formats::svg;
use lichen_neural::tokenizer::Side;
use lichen_neural::translator::Example;

use super::TranslationModel;

impl TranslationModel {
    /// Draws the attention along a known translation as SVG, or returns `None` if the pair is too long.
    pub fn draw_attention(&self, source: &str, translation: &str) -> Option<String> {
        let Example { source, target } = self.training_example(source, translation);
        (source.len().max(target.len()) <= self.longest).then_some(())?;
        let mut cursor = self.fused.cursor(1);
        let start = cursor.start(&[&source])[0];
        let states = cursor.follow(start, &target);
        cursor.predict(&states);
        let cells = (0..).zip(&states).flat_map(|(column, &state)| {
            (0..).zip(cursor.attention(state)).map(move |(row, &weight)| ([row, column], weight))
        });
        let tokenizer = &self.codec.tokenizer;
        let source = [&source[..], &[self.fused.end()]].concat();
        let text = |side, piece| {
            tokenizer
                .text(side, piece)
                .unwrap_or(if piece == tokenizer.end() { "(end)" } else { "?" })
                .trim_start_matches('▁')
        };
        let [source, target] = [(Side::Source, &source), (Side::Target, &target)]
            .map(|(side, all)| all.iter().map(|&piece| text(side, piece)).collect::<Vec<_>>());
        Some(svg::shaded(&source, &target, &cells.filter(|cell| cell.1 > 0.02).collect::<Vec<_>>()))
    }
}
