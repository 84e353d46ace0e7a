//! Draws the phrases and rules that a translation is made of.

use lichen_core::text::columns;

use super::{GREEN, LETTER, picture, text};

const ROW: usize = 28;
const INDENT: usize = 30;
const CHIP: usize = 20;
const SPACE: usize = 4;
const COLOURS: [&str; 3] = ["#cfe6d6", "#f6dfb5", "#d3def5"];

/// A phrase or a rule. Those that fill a rule's gaps come after it, one level deeper.
pub struct RuleRow<'a> {
    /// How many rules this one lies inside.
    pub depth: usize,
    /// The number of the gap in its parent that the rule fills.
    pub fills: Option<usize>,
    /// The rule's source side and its target side.
    pub sides: [Vec<RulePart<'a>>; 2],
}

/// One symbol on a side of a rule.
pub enum RulePart<'a> {
    /// A terminal.
    Word(&'a str),
    /// A nonterminal, by the number that it has on both sides.
    Gap(usize),
}

impl RulePart<'_> {
    fn width(&self) -> usize {
        SPACE + if let Self::Word(word) = self { LETTER * columns(word) } else { CHIP }
    }

    /// Draws the symbol with its left edge at `x`, and its middle at `y`.
    fn draw(&self, x: usize, y: usize) -> String {
        let middle = [x as f64 + (self.width() - SPACE) as f64 / 2.0, y as f64 + 5.0];
        match *self {
            Self::Word(word) => text(middle, "middle", word),
            Self::Gap(number) => {
                let top = y - CHIP / 2;
                let colour = COLOURS[number % COLOURS.len()];
                let chip =
                    format!(r#"<rect x="{x}" y="{top}" width="{CHIP}" height="{CHIP}" rx="5" fill="{colour}"/>"#);
                chip + &text(middle, "middle", &number.to_string())
            }
        }
    }
}

/// Draws a derivation as an outline, with the sources on the left and their translations on the right.
pub fn derivation(rows: &[RuleRow]) -> String {
    let end =
        |row: &RuleRow, side: usize| INDENT * row.depth + row.sides[side].iter().map(RulePart::width).sum::<usize>();
    let widths = [0, 1].map(|side| rows.iter().map(|row| end(row, side)).max().unwrap_or(0));
    let lefts = [10, widths[0] + 60];
    let mut parts = Vec::new();
    let middle = |row: usize| 10 + ROW * row + ROW / 2;
    for (number, RuleRow { depth, fills, sides }) in rows.iter().enumerate() {
        let y = middle(number);
        parts.push(text([lefts[1] as f64 - 26.0, y as f64 + 5.0], "middle", "→"));
        for (side, left) in sides.iter().zip(lefts) {
            let mut x = left + INDENT * depth;
            if let Some((gap, parent)) = fills.zip(rows[..number].iter().rposition(|row| row.depth < *depth)) {
                let stem = x - INDENT + 8;
                let top = middle(parent) + 12;
                let colour = COLOURS[gap % COLOURS.len()];
                parts.push(format!(r#"<path d="M{stem} {top}V{y}H{}" fill="none" stroke="{GREEN}"/>"#, x - 4));
                let width = side.iter().map(RulePart::width).sum::<usize>() + SPACE;
                parts.push(format!(r#"<rect x="{}" y="{}" width="{width}" height="24" rx="5" fill="none" stroke="{colour}" stroke-width="2"/>"#, x - 4, y - 12));
            }
            for part in side {
                parts.push(part.draw(x, y));
                x += part.width();
            }
        }
    }
    picture([lefts[1] + widths[1] + 10, ROW * rows.len() + 20], &parts)
}
