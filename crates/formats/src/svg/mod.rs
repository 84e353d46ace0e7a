//! Pictures in SVG: alignments, derivations, trees, automata and plots.

mod alignment;
mod curve;
mod derivation;
mod scatter;
mod states;
mod tree;

pub use alignment::{alignment, shaded};
pub use curve::{Series, curves};
pub use derivation::{RulePart, RuleRow, derivation};
pub use scatter::scatter;
pub use states::states;
pub use tree::tree;

/// The width of a terminal column of text, in pixels, with room to spare.
const LETTER: usize = 9;
const GREEN: &str = "#3d6b4f";

fn picture([width, height]: [usize; 2], parts: &[String]) -> String {
    let size = format!(r#"width="{width}" height="{height}" viewBox="0 0 {width} {height}""#);
    let head = format!(r#"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="14">"#);
    format!("{head}\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n", parts.join("\n"))
}

/// A `<text>` element at a point. `anchor` is `start`, `middle` or `end`.
fn text([x, y]: [f64; 2], anchor: &str, content: &str) -> String {
    format!(r#"<text x="{x:.1}" y="{y:.1}" text-anchor="{anchor}">{}</text>"#, escaped(content))
}

/// Escapes text for an element's content. Most control characters become U+FFFD, since XML has no way to write them.
pub fn escaped(text: &str) -> String {
    let text = text.replace(|c: char| c.is_control() && c != '\t' || matches!(c, '\u{fffe}' | '\u{ffff}'), "\u{fffd}");
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
