//! Phrase and reordering tables as text. They hold probabilities; callers see natural logarithms.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use lichen_core::Result;

use crate::lines::for_each_line;

/// What Moses makes of the logarithm of zero.
const LOWEST: f32 = -100.0;

/// A row of a phrase table or of a reordering table.
#[derive(Default)]
pub struct Row<'a> {
    /// The words of the source phrase.
    pub source: Vec<&'a str>,
    /// The words of the target phrase, if the table has them.
    pub target: Vec<&'a str>,
    /// The natural logarithms of the row's probabilities.
    pub scores: Vec<f32>,
    /// The word links inside the pair, each a source and a target position from 0.
    pub links: Vec<[u8; 2]>,
}

/// Calls `visit` with each row of a phrase table. A row is `source ||| target ||| scores`, and then perhaps links and
/// fields that no decoder needs.
pub fn read_phrases(path: &Path, scores: usize, visit: impl FnMut(Row)) -> Result<()> {
    read(path, Layout { has_target: true, scores, has_links: true }, visit)
}

/// Calls `visit` with each row of a reordering table, which must have that many `scores`.
pub fn read_reordering(path: &Path, has_targets: bool, scores: usize, visit: impl FnMut(Row)) -> Result<()> {
    read(path, Layout { has_target: has_targets, scores, has_links: false }, visit)
}

/// The fields that each row of a table has.
#[derive(Clone, Copy)]
struct Layout {
    has_target: bool,
    scores: usize,
    has_links: bool,
}

/// What is wrong with a row of a table.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("this row has too few \"|||\" fields; write source ||| target ||| scores")]
    Fields,
    #[error("{0:?} is not a probability; correct it")]
    Probability(String),
    #[error("this row has {found} scores, and moses.ini says {expected}; make them agree")]
    Scores { found: usize, expected: usize },
    #[error("a source phrase has from 1 to 255 words, and a target up to 255; take this row out")]
    Length,
    #[error("{0:?} is not a link between these phrases; write one as 0-1")]
    Link(String),
}

fn read(path: &Path, layout: Layout, mut visit: impl FnMut(Row)) -> Result<()> {
    for_each_line(path, |line| if line.trim().is_empty() { Ok(()) } else { parse(line, layout).map(&mut visit) })
}

fn parse(line: &str, layout: Layout) -> std::result::Result<Row<'_>, Problem> {
    let mut fields = line.split("|||").map(|field| field.split([' ', '\t']).filter(|word| !word.is_empty()));
    let mut next = || fields.next().ok_or(Problem::Fields);
    let mut row = Row { source: next()?.collect(), ..Row::default() };
    if layout.has_target {
        row.target.extend(next()?);
    }
    for text in next()? {
        let probability = text.parse::<f64>().ok().filter(|probability| (0.0..f64::INFINITY).contains(probability));
        let probability = probability.ok_or_else(|| Problem::Probability(text.into()))?;
        row.scores.push((probability.ln() as f32).max(LOWEST));
    }
    if row.scores.len() != layout.scores {
        return Err(Problem::Scores { found: row.scores.len(), expected: layout.scores });
    }
    if row.source.is_empty() || row.source.len().max(row.target.len()) > 255 {
        return Err(Problem::Length);
    }
    for text in next().into_iter().flatten().filter(|_| layout.has_links) {
        let link = text.split_once('-').and_then(|(i, j)| Some([i.parse::<u8>().ok()?, j.parse().ok()?]));
        let link = link.filter(|&[i, j]| usize::from(i) < row.source.len() && usize::from(j) < row.target.len());
        row.links.push(link.ok_or_else(|| Problem::Link(text.into()))?);
    }
    Ok(row)
}

/// Appends a row of a phrase table to `output`, with its line end.
pub fn write_row(output: &mut String, row: &Row) {
    let [source, target] = [&row.source, &row.target].map(|words| escaped(&words.join(" ")).into_owned());
    let _ = write!(output, "{source} ||| {target} |||");
    for score in &row.scores {
        let _ = write!(output, " {:.5e}", f64::from(*score).exp());
    }
    output.push_str(" |||");
    for [source, target] in &row.links {
        let _ = write!(output, " {source}-{target}");
    }
    output.push('\n');
}

/// A text with the characters that Moses takes for syntax written as its own tokeniser writes them.
pub fn escaped(text: &str) -> Cow<'_, str> {
    const SYNTAX: [char; 4] = ['|', '[', ']', '\t'];
    let write = |c: char| if SYNTAX.contains(&c) { format!("&#{};", u32::from(c)) } else { c.into() };
    if text.contains(SYNTAX) { text.chars().map(write).collect() } else { text.into() }
}
