//! A transducer in OpenFst's text format, as `fstprint` writes it.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use lichen_core::{Error, Graph, Result, Transition, Word, WordList};

use super::{EPSILON, unescaped};
use crate::lines::for_each_line;

/// What is wrong with a line of a transducer or of a symbol table.
#[derive(Debug, thiserror::Error)]
enum Problem {
    #[error("this line is not a symbol and its number; give an OpenFst symbol table")]
    Symbol,
    #[error("\"{0:.40}\" is no weight; give a number such as 0.5, with a full stop")]
    Weight(String),
    #[error(
        "\"{0:.40}\" is no state's number; give the text that fstprint writes, with state, state, input, output and \
         weight"
    )]
    State(String),
    #[error(
        "this line has {0} fields; give an arc two states, two labels and perhaps a weight, as fstprint does without \
         --acceptor"
    )]
    Fields(usize),
}

/// Calls `visit` with the fields of each line that has any.
fn for_each_row(path: &Path, mut visit: impl FnMut(&[&str]) -> std::result::Result<(), Problem>) -> Result<()> {
    for_each_line(path, |line| {
        let fields: Vec<&str> = line.split([' ', '\t']).filter(|field| !field.is_empty()).collect();
        if fields.is_empty() { Ok(()) } else { visit(&fields) }
    })
}

/// Reads a symbol table: each symbol with its number.
fn read_table(path: &Path) -> Result<Vec<(String, u64)>> {
    let mut table = Vec::new();
    for_each_row(path, |fields| {
        let entry = if let [name, number] = fields {
            number.parse().ok().map(|number| ((*name).to_owned(), number))
        } else {
            None
        };
        table.push(entry.ok_or(Problem::Symbol)?);
        Ok(())
    })?;
    Ok(table)
}

/// The score of a weight, which is a cost. `None` for the weight of what cannot happen.
fn score(weight: Option<&&str>) -> std::result::Result<Option<f32>, Problem> {
    match weight.map_or(Ok(0.0), |text| text.parse::<f32>()) {
        Ok(f32::INFINITY) => Ok(None),
        Ok(cost) if cost.abs() < 1e30 => Ok(Some(-cost)),
        _ => Err(Problem::Weight(weight.copied().unwrap_or_default().into())),
    }
}

/// Reads a transducer, the symbols that it reads and those that it writes. With `tables` of those symbols, its labels
/// may be numbers.
pub fn read(path: &Path, tables: Option<[&Path; 2]>) -> Result<(Graph, [WordList; 2])> {
    let mut graph = Graph::default();
    let mut labels = <[WordList; 2]>::default();
    let mut states = HashMap::new();
    let mut state = |field: &str| {
        let number: u64 = field.parse().map_err(|_| Problem::State(field.into()))?;
        let fresh = states.len() as u32;
        Ok::<_, Problem>(*states.entry(number).or_insert(fresh))
    };
    for_each_row(path, |fields| {
        let from = state(fields[0])?;
        match fields {
            [_] | [_, _] => graph.finals.extend(score(fields.get(1))?.map(|score| (from, score))),
            [_, to, read, written] | [_, to, read, written, _] => {
                let to = state(to)?;
                let symbols = [Some(labels[0].add(read)), Some(labels[1].add(written))];
                graph.transitions.extend(score(fields.get(4))?.map(|score| Transition { from, to, symbols, score }));
            }
            _ => return Err(Problem::Fields(fields.len())),
        }
        Ok(())
    })?;
    graph.states = states.len() as u32;
    if graph.finals.is_empty() {
        return Err(Error::in_file(path, "it has no final state, so it accepts nothing; get a whole copy"));
    }
    if tables.is_none() && labels.iter().flat_map(WordList::texts).all(|label| label.parse::<u64>().is_ok()) {
        return Err(Error::in_file(path, "its labels are all numbers; name their symbol table with --symbols"));
    }
    let mut symbols = <[WordList; 2]>::default();
    for side in 0..2 {
        let names = names(labels[side].texts(), tables.map(|tables| tables[side]))?;
        let ids: Vec<Option<Word>> = names.iter().map(|name| Some(symbols[side].add(name.as_ref()?))).collect();
        graph
            .transitions
            .iter_mut()
            .for_each(|one| one.symbols[side] = one.symbols[side].and_then(|label| ids[label.index()]));
    }
    Ok((graph, symbols))
}

/// Each label's symbol, or `None` for the empty one. Labels are numbers only if they cannot all be the table's names.
fn names(labels: &[Box<str>], table: Option<&Path>) -> Result<Vec<Option<String>>> {
    let Some(path) = table else {
        return Ok(labels
            .iter()
            .map(|label| (![EPSILON, "<epsilon>"].contains(&&**label)).then(|| unescaped(label)))
            .collect());
    };
    let table = read_table(path)?;
    let known: HashSet<&str> = table.iter().map(|entry| &*entry.0).collect();
    let are_names =
        labels.iter().all(|label| known.contains(&**label)) || labels.iter().any(|label| label.parse::<u64>().is_err());
    let entries: HashMap<String, _> =
        table.iter().map(|entry| (if are_names { entry.0.clone() } else { entry.1.to_string() }, entry)).collect();
    let name = |label: &str| {
        let missing = || {
            Error::in_file(path, format_args!("it lacks the label \"{label:.40}\"; give the transducer's own table"))
        };
        entries.get(label).map(|(name, number)| (*number != 0).then(|| unescaped(name))).ok_or_else(missing)
    };
    labels.iter().map(|label| name(label)).collect()
}
