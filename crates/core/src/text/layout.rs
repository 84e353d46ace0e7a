//! Cuts a message into the segments to translate, and sets their translations in the same shape.

use std::ops::Range;

use super::chars::{column_after, is_blank, is_unspaced};
use super::dates;
use super::lines::Paragraph;
use super::sentences::sentences;
use super::spacing::{Wrapping, single_spaced, unwrapped};
use super::structure::paragraphs;
use super::tags::text_runs;

/// A message as segments (sentences, labels, the cells of a table) and the whitespace, bullets and tags around them.
#[derive(Clone, Debug)]
pub struct Layout {
    text: String,
    segments: Vec<String>,
    blocks: Vec<Block>,
    /// Whether the message is a date pattern, whose segments are the words that it quotes.
    is_date_pattern: bool,
}

/// A paragraph or a cell. Whatever lies between two blocks is copied.
#[derive(Clone, Debug)]
pub(super) struct Block {
    pub range: Range<usize>,
    pub segments: Range<usize>,
    pub starts_line: bool,
    column: usize,
    /// The spaces and tags before each segment, and after the last.
    gaps: Vec<String>,
    wrapping: Option<Wrapping>,
}

impl Layout {
    /// Cuts a message into its segments.
    pub fn of(text: &str) -> Self {
        let is_date_pattern = dates::literals(text).is_some();
        let mut layout = Self { text: text.to_owned(), segments: Vec::new(), blocks: Vec::new(), is_date_pattern };
        paragraphs(text).iter().for_each(|paragraph| layout.push(paragraph));
        layout
    }

    fn push(&mut self, Paragraph { cells, width }: &Paragraph) {
        let text = unwrapped(cells.iter().map(|cell| &self.text[cell.range.clone()]));
        let sentences = |text_run: Range<usize>| {
            sentences(&text[text_run.clone()])
                .into_iter()
                .map(move |range| text_run.start + range.start..text_run.start + range.end)
        };
        let sentences: Vec<_> = text_runs(&text).into_iter().flat_map(sentences).collect();
        let ends = [0].into_iter().chain(sentences.iter().map(|range| range.end));
        let gaps = ends.zip(sentences.iter().map(|range| range.start).chain([text.len()]));
        let first = self.segments.len();
        self.segments.extend(sentences.iter().map(|range| single_spaced(&text[range.clone()]).into_owned()));
        let wrapping = cells.get(1).map(|second| {
            let between = &self.text[cells[0].range.end..second.range.start];
            Wrapping { lines: cells.len(), width: *width, separator: between.to_owned() }
        });
        self.blocks.push(Block {
            range: cells[0].range.start..cells[cells.len() - 1].range.end,
            segments: first..self.segments.len(),
            starts_line: cells[0].starts_line,
            column: cells[0].columns.start,
            gaps: gaps.map(|(end, start)| text[end..start].to_owned()).collect(),
            wrapping,
        });
    }

    /// The segments to translate, each trimmed, on one line and single-spaced. A text that is blank, or all syntax, has
    /// none.
    pub fn segments(&self) -> &[String] {
        &self.segments
    }

    pub(super) fn blocks(&self) -> &[Block] {
        &self.blocks
    }

    /// The message with each segment replaced by its translation.
    ///
    /// A segment whose translation is missing or blank stays as it is, so the message keeps its edges.
    pub fn render(&self, translations: &[String]) -> String {
        let mut result = String::new();
        let mut copied = 0;
        let mut column = 0;
        for block in &self.blocks {
            let start = result.len();
            let before = &self.text[copied..block.range.start];
            if !block.starts_line && before.bytes().all(|byte| byte == b' ') {
                // A gap gives way to keep its column, but two spaces remain to show that it is one.
                result.extend(std::iter::repeat_n(' ', block.column.saturating_sub(column).max(2)));
            } else {
                result.push_str(before);
            }
            column = column_after(column, &result[start..]);
            let body = self.render_block(block, translations, column);
            column = column_after(column, &body);
            result.push_str(&body);
            copied = block.range.end;
        }
        result + &self.text[copied..]
    }

    fn render_block(&self, block: &Block, translations: &[String], column: usize) -> String {
        let mut text = String::new();
        let mut is_changed = false;
        for (position, index) in block.segments.clone().enumerate() {
            let translation = translations.get(index).map(|text| text.trim_matches(is_blank));
            let sentence = single_spaced(translation.filter(|text| !text.is_empty()).unwrap_or(&self.segments[index]));
            is_changed |= sentence != self.segments[index];
            text.push_str(match &*block.gaps[position] {
                gap if position == 0 || !gap.trim().is_empty() => gap,
                _ if text.ends_with(is_unspaced) => "",
                gap => {
                    if gap.ends_with("  ") {
                        "  "
                    } else {
                        " "
                    }
                }
            });
            let before = &self.text[..block.range.start];
            text.push_str(&if self.is_date_pattern { dates::as_literal(before, &sentence).into() } else { sentence });
        }
        text.push_str(&block.gaps[block.segments.len()]);
        match &block.wrapping {
            _ if !is_changed => self.text[block.range.clone()].to_owned(),
            Some(wrapping) => wrapping.apply(&text, column),
            None => text,
        }
    }
}
