//! Draws a binary tree.

use lichen_core::text::columns;

use super::{GREEN, LETTER, picture, text};
use crate::Tree;

const MARGIN: usize = 10;
/// The height from a node to its parent, unless the tree would be taller than `TALLEST`.
const RISE: usize = 20;
const TALLEST: usize = 600;

/// Draws a tree's words in a row, with each node as a bridge between its children.
pub fn tree(tree: &Tree) -> String {
    let mut right = MARGIN;
    let middle = |word: &String| {
        let width = LETTER * (columns(word) + 2);
        right += width;
        right - width / 2
    };
    let middles: Vec<usize> = tree.words().iter().map(middle).collect();
    // At a subtree's first and last word, the place and the level of its top.
    let mut tops: Vec<[usize; 2]> = middles.iter().map(|&x| [x, 0]).collect();
    let join = |&[start, end]: &[usize; 2]| {
        let left = tops[start];
        let right = tops[end - 1];
        let top = [(left[0] + right[0]) / 2, left[1].max(right[1]) + 1];
        tops[start] = top;
        tops[end - 1] = top;
        (left, right, top[1])
    };
    let bridges: Vec<_> = tree.spans().iter().map(join).collect();
    let levels = bridges.last().map_or(0, |root| root.2);
    let rise = (TALLEST / levels.max(1)).clamp(3, RISE);
    let y = |level: usize| MARGIN + rise * (levels - level);
    let path: String = bridges
        .iter()
        .map(|&(left, right, level)| format!("M{} {}V{}H{}V{}", left[0], y(left[1]), y(level), right[0], y(right[1])))
        .collect();
    let mut parts = vec![format!(r#"<path d="{path}" fill="none" stroke="{GREEN}" stroke-width="1.5"/>"#)];
    let label = |(word, &x): (&String, &usize)| text([x as f64, (y(0) + 17) as f64], "middle", word);
    parts.extend(tree.words().iter().zip(&middles).map(label));
    picture([right + MARGIN, y(0) + 22 + MARGIN], &parts)
}
