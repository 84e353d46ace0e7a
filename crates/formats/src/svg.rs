//! Draws a word alignment.

use std::fmt::Write;

use lichen_core::text::columns;

const CELL: usize = 22;
/// Of a terminal column of text, in pixels, with room to spare.
const LETTER: usize = 9;

/// A grid with the source down its side, the target along its top, and a square for each link.
pub fn alignment([source, target]: [&[&str]; 2], links: &[[u32; 2]]) -> String {
    let [left, top] =
        [source, target].map(|words| 20 + LETTER * words.iter().map(|word| columns(word)).max().unwrap_or(0));
    let (right, bottom) = (left + CELL * target.len(), top + CELL * source.len());
    let (width, height) = (right + 10, bottom + 10);
    let mut parts = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="14">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.to_owned(),
    ];
    for [i, j] in links.iter().map(|link| link.map(|position| position as usize)) {
        let (x, y, title) = (left + CELL * j, top + CELL * i, escaped(&format!("{} – {}", source[i], target[j])));
        parts.push(format!(
            r##"<rect x="{x}" y="{y}" width="{CELL}" height="{CELL}" fill="#3d6b4f"><title>{title}</title></rect>"##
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
    parts.join("\n") + "\n</svg>\n"
}

/// XML has no way to write most control characters.
fn escaped(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
