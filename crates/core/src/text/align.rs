//! Cuts a memory pair into the same units that translation works on.

use std::ops::Range;

use super::chars::columns;
use super::format::Format;
use super::layout::{Block, Layout};
use super::placeholder::placeholders;
use super::spacing::{single_spaced, unwrapped};
use super::span::Kind;

/// A unit that a message can be cut into, from coarse to fine.
#[derive(Clone, Copy)]
enum Unit {
    /// The text between blank lines.
    Section,
    /// What starts on a new line: a paragraph, or a row of help with its columns.
    Row,
    Block,
    Segment,
}

const UNITS: [Unit; 4] = [Unit::Section, Unit::Row, Unit::Block, Unit::Segment];

/// The pairs of segments in a message and its translation, each single-spaced.
///
/// Where the two sides are not cut alike, the pair is a larger unit: at worst, the whole. A blank side gives none.
pub fn aligned_segments(source: &str, target: &str) -> Vec<(String, String)> {
    let source = Side::of(source);
    let target = Side::of(target);
    let mut pairs = Vec::new();
    let whole = (0..source.openings.len(), 0..target.openings.len());
    if !whole.0.is_empty() && !whole.1.is_empty() {
        align(&source, &target, whole, &UNITS, &mut pairs);
    }
    pairs
}

type Spans = (Range<usize>, Range<usize>);

/// Cuts a pair of spans of segments at the coarsest of `units` that fits both, then cuts the parts more finely.
fn align(source: &Side, target: &Side, spans: Spans, units: &[Unit], pairs: &mut Vec<(String, String)>) {
    for (index, &unit) in units.iter().enumerate().filter(|_| spans.0.len() > 1 && spans.1.len() > 1) {
        let left = source.split(&spans.0, unit);
        let right = target.split(&spans.1, unit);
        if left.len() > 1 && left.len() == right.len() {
            let parts: Vec<Spans> = left.into_iter().zip(right).collect();
            if is_plausible(source, target, &parts) {
                return parts.into_iter().for_each(|part| align(source, target, part, &units[index + 1..], pairs));
            }
        }
    }
    pairs.push((source.text(spans.0), target.text(spans.1)));
}

/// Whether each part has the same number of directives on both sides, and about the same share of the length.
fn is_plausible(source: &Side, target: &Side, parts: &[Spans]) -> bool {
    // Short labels vary most, so a constant is added to both lengths.
    const SLACK: f64 = 12.0;
    const WORST_RATIO: f64 = 2.0;
    let sizes: Vec<_> = parts.iter().map(|(left, right)| (source.size(left), target.size(right))).collect();
    let scale = sizes.iter().map(|(left, _)| left.0).sum::<f64>() / sizes.iter().map(|(_, right)| right.0).sum::<f64>();
    sizes.iter().all(|(left, right)| {
        let ratio = (left.0 + SLACK) / (right.0 * scale + SLACK);
        left.1 == right.1 && (1.0 / WORST_RATIO..=WORST_RATIO).contains(&ratio)
    })
}

/// One side of a pair, cut into segments.
struct Side {
    layout: Layout,
    /// For each segment, the coarsest unit that starts with it.
    openings: Vec<Unit>,
}

impl Side {
    fn of(text: &str) -> Self {
        let layout = Layout::of(text);
        let mut openings = Vec::new();
        let mut end = 0;
        for Block { range, segments, starts_line, .. } in layout.blocks() {
            openings.push(match text[end..range.start].matches('\n').count() {
                2.. => Unit::Section,
                _ if *starts_line => Unit::Row,
                _ => Unit::Block,
            });
            openings.resize(segments.end, Unit::Segment);
            end = range.end;
        }
        Self { layout, openings }
    }

    fn split(&self, span: &Range<usize>, unit: Unit) -> Vec<Range<usize>> {
        let cuts = (span.start + 1..span.end).filter(|&index| self.openings[index] as u8 <= unit as u8);
        let bounds: Vec<usize> = [span.start].into_iter().chain(cuts).chain([span.end]).collect();
        bounds.windows(2).map(|pair| pair[0]..pair[1]).collect()
    }

    /// The width of a span, and how many directives it has.
    fn size(&self, span: &Range<usize>) -> (f64, usize) {
        let segments = &self.layout.segments()[span.clone()];
        let found = segments.iter().flat_map(|segment| placeholders(segment, Format::default()));
        let width: usize = segments.iter().map(|segment| 1 + columns(segment)).sum();
        (width as f64, found.filter(|span| matches!(span.kind, Kind::Text | Kind::Number)).count())
    }

    fn text(&self, span: Range<usize>) -> String {
        single_spaced(&unwrapped(self.layout.segments()[span].iter().map(String::as_str))).into_owned()
    }
}
