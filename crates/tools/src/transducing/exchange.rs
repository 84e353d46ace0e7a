//! Transducers to and from OpenFst's text format.

use std::collections::BTreeSet;
use std::io::{BufWriter, Write};
use std::path::Path;

use lichen_core::{Error, Graph, Reporter, Result, counted};
use lichen_formats::{Output, fst};
use lichen_symbolic::transducer::General;

use super::alphabets::Alphabets;
use super::{Machine, Transducer};
use crate::text::normalized;
use crate::training::{create_model, save_model};

/// Converts a transducer in OpenFst's text format to a `model` file. `tables` are the symbol tables of the input and
/// the output, and `spaced` says for each whether spaces part its symbols.
pub fn import(
    path: &Path,
    tables: Option<[&Path; 2]>,
    spaced: [bool; 2],
    model: &Path,
    reporter: &Reporter,
) -> Result<()> {
    let output = create_model(model)?;
    let (graph, symbols) = fst::read(path, tables)?;
    // Inputs are composed before they are looked up.
    let symbols =
        symbols.map(|side| Vec::from_iter(side.texts().iter().map(|symbol| normalized(symbol).into())).into());
    let alphabets = Alphabets { spaced, symbols };
    let is_long = |symbol: &&str| !spaced[0] && symbol.chars().count() > 1;
    if let Some(long) = alphabets.symbols[0].texts().iter().map(|symbol| &**symbol).find(is_long) {
        let remedy = "add --spaced input, or if it is the empty label, give its table with --symbols";
        return Err(Error::in_file(
            path,
            format_args!("it reads \"{long:.40}\", which is not one character; {remedy}"),
        ));
    }
    let size = format!("{} and {}", counted(graph.states as usize, "state"), counted(graph.transitions.len(), "arc"));
    let general = General::new(graph).ok_or_else(|| {
        Error::in_file(
            path,
            "its arcs that read nothing have both a loop and a negative weight; push the weights with fstpush",
        )
    })?;
    reporter.notice(format_args!("Read {size}"));
    save_model(output, Transducer::new(alphabets, Machine::Imported(general)).to_file())
}

impl Transducer {
    /// Writes the transducer, or else the acceptor of its outputs for `input`, with a table of symbols beside it.
    pub fn export(&self, path: &Path, input: Option<&str>, reporter: &Reporter) -> Result<()> {
        let mut output = Output::create(Some(path))?;
        let mut table = Output::create(Some(&path.with_added_extension("syms")))?;
        let mut texts = self.alphabets.symbols.each_ref().map(|side| side.texts().to_vec());
        let graph = match (input, &self.machine) {
            (Some(text), _) => {
                let input = self.alphabets.read(text).map_err(Error::new)?;
                if input.symbols.is_empty() {
                    return Err(Error::new("--input is blank; give it a string, or leave it out"));
                }
                texts[1].extend_from_slice(input.foreign.texts());
                texts[0] = texts[1].clone();
                self.trellis(&input).graph()
            }
            (None, Machine::Joint(joint)) => joint.graph(),
            (None, Machine::Imported(general)) => Graph::from(general.clone()),
        };
        if input.is_none() && self.network.is_some() {
            reporter.notice(
                "The network's weights depend on the input, so only the n-grams were written. --input gives both",
            );
        }
        let write = |output: &mut Output| {
            let mut buffered = BufWriter::with_capacity(1 << 16, output);
            fst::write_graph(&mut buffered, &graph, [&texts[0], &texts[1]]).and_then(|()| buffered.flush())
        };
        write(&mut output).map_err(|cause| output.error(cause))?;
        let symbols: BTreeSet<&str> = texts.iter().flatten().map(|symbol| &**symbol).collect();
        fst::write_symbols(&mut table, symbols.into_iter()).map_err(|cause| table.error(cause))?;
        output.finish().and_then(|()| table.finish())
    }
}
