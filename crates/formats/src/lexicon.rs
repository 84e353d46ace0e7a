//! A table of translation probabilities, with `source target p(target|source)` on each line.

use std::path::Path;

use lichen_core::{Error, Result};

use crate::Lines;

/// The source of the words that translate nothing.
pub const NULL_WORD: &str = "<null>";

/// One line of a table.
pub fn line(source: &str, target: &str, probability: f64) -> String {
    format!("{source} {target} {probability:e}\n")
}

/// Shows `visit` each source word, target word and probability. Further columns and the null word are passed over.
pub fn read(path: &Path, mut visit: impl FnMut(&str, &str, f32)) -> Result<()> {
    let mut is_empty = true;
    for (number, line) in (1..).zip(Lines::open(path)?) {
        let line = line?;
        let probability = |text: &str| text.parse().ok().filter(|value| (0.0..=1.0).contains(value));
        match Vec::from_iter(line.split([' ', '\t']).filter(|field| !field.is_empty()))[..] {
            [] | [NULL_WORD, ..] => {}
            [source, target, third, ..] if let Some(probability) = probability(third) => {
                is_empty = false;
                visit(source, target, probability);
            }
            _ => {
                let remedy =
                    "give a source word, a target word and a probability from 0 to 1, with spaces or tabs between";
                return Err(Error::at_line(path, number, format_args!("this is no line of a lexicon; {remedy}")));
            }
        }
    }
    if is_empty {
        Err(Error::in_file(path, "it has no words; write one with `lichen align --lexicon`"))
    } else {
        Ok(())
    }
}
