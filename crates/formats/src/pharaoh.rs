//! Word links as `0-0 1-2 2?1`: a source and a target position from 0, with `?` or `p` for a merely possible link.

use std::fmt::Write;
use std::path::Path;

use lichen_core::metrics::GoldLink;
use lichen_core::{Error, Result};

use crate::Lines;

/// Reads each line's links, sorted and listed once. The path `-` is standard input.
pub fn read(path: &Path) -> Result<Vec<Vec<GoldLink>>> {
    let parse = |text: &str| {
        let (source, target) = text.split_once(['-', '?', 'p', 'P'])?;
        Some(([source.parse().ok()?, target.parse().ok()?], text.contains('-')))
    };
    let of_line = |(line, number): (Result<String>, usize)| {
        let wrong =
            |text: &str| Error::at_line(path, number, format_args!("{text:?} is not a link; write one as 0-1 or 0?1"));
        let mut links = line?
            .split_whitespace()
            .map(|text| parse(text).ok_or_else(|| wrong(text)))
            .collect::<Result<Vec<GoldLink>>>()?;
        links.sort_unstable_by_key(|&(link, sure)| (link, !sure));
        links.dedup_by_key(|link| link.0);
        Ok(links)
    };
    Lines::open_or_stdin(path)?.zip(1..).map(of_line).collect()
}

/// One sentence pair's links as a line of text, with its line end.
pub fn line(links: &[[u32; 2]]) -> String {
    let mut line = String::with_capacity(6 * links.len());
    for [source, target] in links {
        let _ = write!(line, "{source}-{target} ");
    }
    line.pop();
    line + "\n"
}
