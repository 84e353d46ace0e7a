//! Phrase and reordering tables as text. They hold probabilities; callers see natural logarithms.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::Path;

use lichen_core::{Error, Result};

use crate::Lines;

/// What Moses makes of the logarithm of zero.
const LOWEST: f32 = -100.0;

#[derive(Default)]
pub struct Row<'a> {
    pub source: Vec<&'a str>,
    pub target: Vec<&'a str>,
    pub scores: Vec<f32>,
    pub links: Vec<[u8; 2]>,
}

/// Rows are `source ||| target ||| scores`, and then perhaps links and fields that no decoder needs.
pub fn read_phrases(path: &Path, scores: usize, visit: impl FnMut(Row)) -> Result<()> {
    read(path, (true, scores), true, visit)
}

pub fn read_reordering(path: &Path, has_targets: bool, scores: usize, visit: impl FnMut(Row)) -> Result<()> {
    read(path, (has_targets, scores), false, visit)
}

fn read(path: &Path, shape: (bool, usize), has_links: bool, mut visit: impl FnMut(Row)) -> Result<()> {
    for (line, number) in Lines::open(path)?.zip(1..) {
        let line = line?;
        if !line.trim().is_empty() {
            visit(parse(&line, shape, has_links).map_err(|problem| Error::at_line(path, number, problem))?);
        }
    }
    Ok(())
}

fn parse(line: &str, (has_target, count): (bool, usize), has_links: bool) -> std::result::Result<Row<'_>, String> {
    let mut fields = line.split("|||").map(|field| field.split([' ', '\t']).filter(|word| !word.is_empty()));
    let mut next = || fields.next().ok_or("this row has too few \"|||\" fields; write source ||| target ||| scores");
    let mut row = Row { source: next()?.collect(), ..Row::default() };
    if has_target {
        row.target.extend(next()?);
    }
    for text in next()? {
        let chance = text.parse::<f64>().ok().filter(|chance| (0.0..f64::INFINITY).contains(chance));
        let chance = chance.ok_or_else(|| format!("{text:?} is not a probability; correct it"))?;
        row.scores.push((chance.ln() as f32).max(LOWEST));
    }
    if row.scores.len() != count {
        return Err(format!("this row has {} scores, and moses.ini says {count}; make them agree", row.scores.len()));
    }
    if row.source.is_empty() || row.source.len().max(row.target.len()) > 255 {
        return Err("a source phrase has from 1 to 255 words, and a target up to 255; take this row out".into());
    }
    for text in next().into_iter().flatten().filter(|_| has_links) {
        let link = text.split_once('-').and_then(|(i, j)| Some([i.parse::<u8>().ok()?, j.parse().ok()?]));
        let link = link.filter(|&[i, j]| usize::from(i) < row.source.len() && usize::from(j) < row.target.len());
        row.links.push(link.ok_or_else(|| format!("{text:?} is not a link between these phrases; write one as 0-1"))?);
    }
    Ok(row)
}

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

/// With the characters that Moses takes for syntax written as its own tokeniser writes them.
pub fn escaped(text: &str) -> Cow<'_, str> {
    const SYNTAX: [char; 4] = ['|', '[', ']', '\t'];
    let write = |c: char| if SYNTAX.contains(&c) { format!("&#{};", u32::from(c)) } else { c.into() };
    if text.contains(SYNTAX) { text.chars().map(write).collect() } else { text.into() }
}
