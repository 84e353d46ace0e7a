//! The syntax of `moses.ini`: named sections of lines, and the paths in them.

use std::path::{Path, PathBuf};

use lichen_core::{Error, Result};

use crate::Lines;

/// A line's text, and its number.
pub type Line = (String, usize);

pub struct Section {
    pub name: Line,
    pub lines: Vec<Line>,
}

pub fn read(path: &Path) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    for (line, number) in Lines::open(path)?.zip(1..) {
        let line = line?;
        let text = line.split('#').next().unwrap_or_default().trim();
        match (text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')), sections.last_mut()) {
            (Some(name), _) => sections.push(Section { name: (name.trim().into(), number), lines: Vec::new() }),
            _ if text.is_empty() => {}
            (None, Some(section)) => section.lines.push((text.into(), number)),
            (None, None) => {
                return Err(Error::at_line(
                    path,
                    number,
                    "this line is in no [section]; give a moses.ini, with # before any title",
                ));
            }
        }
    }
    Ok(sections)
}

/// Finds a file that `ini` names. Systems get moved and gzipped, so it is sought from the ini's folder, from the
/// current one, and then by ever fewer of its last parts from the ini's folder.
pub fn locate(ini: &Path, written: &str) -> Option<PathBuf> {
    let folder = ini.parent().unwrap_or(ini);
    let variable = written.strip_prefix("${").and_then(|rest| rest.split_once('}'));
    let expanded = variable.and_then(|(name, rest)| Some(std::env::var(name).ok()? + rest));
    let whole = expanded.as_deref().unwrap_or(written);
    let tails = whole.match_indices('/').map(|(at, _)| folder.join(whole[at..].trim_start_matches('/')));
    let places = [folder.join(whole), whole.into()].into_iter().chain(tails);
    places.flat_map(|path| [path.clone(), path.with_added_extension("gz")]).find(|path| path.is_file())
}
