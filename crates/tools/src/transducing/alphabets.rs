//! Text as a transducer's symbols, and back.

use std::path::Path;

use lichen_core::{Error, Result, Word, WordList};
use lichen_formats::string_pairs;
use lichen_symbolic::transducer::{LONGEST, Strings};
use serde::{Deserialize, Serialize};

use crate::text::normalized;

/// The symbols of a transducer's input and output.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Alphabets {
    /// For each side, whether spaces part the symbols. If not, each character is one.
    pub spaced: [bool; 2],
    pub symbols: [WordList; 2],
}

#[derive(Default)]
pub struct Input {
    /// The input symbols. Any unknown one has the number after the last.
    pub symbols: Vec<Word>,
    /// Each input symbol as an output symbol. Those that the output lacks are numbered on from its last, as `foreign`
    /// lists them.
    pub copies: Vec<Word>,
    pub foreign: WordList,
    pub unknown: Vec<String>,
}

pub type Split = [Vec<String>; 2];

/// The error for an input or an output that has more symbols than a transducer takes.
#[derive(Debug, thiserror::Error)]
#[error("this {0} has over {LONGEST} symbols; cut it into words")]
pub struct TooLong(&'static str);

impl Alphabets {
    /// Cuts one side's text into symbols.
    pub fn split(&self, side: usize, text: &str) -> std::result::Result<Vec<String>, TooLong> {
        let text = normalized(text.trim());
        let symbols: Vec<String> = match self.spaced[side] {
            true => text.split_whitespace().take(LONGEST + 1).map(str::to_owned).collect(),
            false => text.chars().take(LONGEST + 1).map(String::from).collect(),
        };
        if symbols.len() > LONGEST {
            return Err(TooLong(["input", "output"][side]));
        }
        Ok(symbols)
    }

    pub fn read_pairs(&self, path: &Path) -> Result<Vec<Split>> {
        let split = |(line, [input, output]): (usize, [String; 2])| {
            let both = self.split(0, &input).and_then(|input| Ok([input, self.split(1, &output)?]));
            both.map_err(|problem| Error::at_line(path, line, problem))
        };
        string_pairs::read(path)?.into_iter().map(split).collect()
    }

    pub fn add(&mut self, pair: &Split) -> Strings {
        [0, 1].map(|side| pair[side].iter().map(|symbol| self.symbols[side].add(symbol)).collect())
    }

    pub fn read(&self, text: &str) -> std::result::Result<Input, TooLong> {
        self.split(0, text).map(|symbols| self.input(&symbols))
    }

    /// Numbers an input's symbols. One that is known only in its other case is read as that.
    pub fn input(&self, symbols: &[String]) -> Input {
        let [inputs, outputs] = &self.symbols;
        let mut input = Input::default();
        for symbol in symbols {
            let recased = || inputs.find(&symbol.to_lowercase()).or_else(|| inputs.find(&symbol.to_uppercase()));
            let known = inputs.find(symbol).or_else(recased);
            input.unknown.extend(known.is_none().then(|| symbol.clone()));
            input.symbols.push(known.unwrap_or(Word(inputs.texts().len() as u32)));
            let foreign = || Word(outputs.texts().len() as u32 + input.foreign.add(symbol).0);
            input.copies.push(outputs.find(symbol).unwrap_or_else(foreign));
        }
        input
    }

    pub fn texts<'a>(&'a self, input: &'a Input, output: &'a [Word]) -> impl Iterator<Item = &'a str> {
        let own = self.symbols[1].texts();
        output.iter().map(|symbol| {
            &**own.get(symbol.index()).unwrap_or_else(|| &input.foreign.texts()[symbol.index() - own.len()])
        })
    }

    pub fn write(&self, input: &Input, output: &[Word]) -> String {
        Vec::from_iter(self.texts(input, output)).join(if self.spaced[1] { " " } else { "" })
    }
}
