//! Draws a word alignment.

use std::fmt::Write;

use lichen_core::text::columns;

use super::{GREEN, LETTER, escaped, picture};

const CELL: usize = 22;

/// Draws a grid with the source's words down its side, the target's along its top, and a square for each link.
pub fn alignment(source: &[&str], target: &[&str], links: &[[u32; 2]]) -> String {
    shaded(source, target, &links.iter().map(|&link| (link, 1.0)).collect::<Vec<_>>())
}

/// Draws the grid of [`alignment`], with each square shaded by a weight from 0 to 1.
pub fn shaded(source: &[&str], target: &[&str], links: &[([u32; 2], f32)]) -> String {
    let [left, top] =
        [source, target].map(|words| 20 + LETTER * words.iter().map(|word| columns(word)).max().unwrap_or(0));
    let right = left + CELL * target.len();
    let bottom = top + CELL * source.len();
    let mut parts = Vec::new();
    for ([i, j], weight) in links.iter().map(|(link, weight)| (link.map(|position| position as usize), weight)) {
        let x = left + CELL * j;
        let y = top + CELL * i;
        let title = escaped(&format!("{} – {}", source[i], target[j]));
        parts.push(format!(
            r##"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="{GREEN}" fill-opacity="{weight:.2}"><title>{title}</title></rect>"##
        ));
    }
    let mut rules = String::new();
    (top..=bottom).step_by(CELL).for_each(|y| write!(rules, "M{left} {y}H{right}").unwrap_or_default());
    (left..=right).step_by(CELL).for_each(|x| write!(rules, "M{x} {top}V{bottom}").unwrap_or_default());
    parts.push(format!(r##"<path d="{rules}" stroke="#ccc"/>"##));
    for (word, y) in source.iter().zip((top + 16..).step_by(CELL)) {
        parts.push(format!(r#"<text x="{}" y="{y}" text-anchor="end">{}</text>"#, left - 6, escaped(word)));
    }
    for (word, x) in target.iter().zip((left + 16..).step_by(CELL)) {
        parts.push(format!(r#"<text transform="translate({x} {}) rotate(-90)">{}</text>"#, top - 6, escaped(word)));
    }
    picture([right + 10, bottom + 10], &parts)
}
