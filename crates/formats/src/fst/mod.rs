//! Automata for other tools: OpenFst's text format, and Graphviz's DOT.

mod reading;

use std::io::{self, Write};

use lichen_core::{Graph, Word};

pub use self::reading::read;

/// The label of a failure arc, whose number is 0.
const EPSILON: &str = "<eps>";
/// The character that stands for a space in a symbol, since spaces part the symbols.
pub const SPACE: &str = "␠";

/// A word as a symbol. Fields are parted by tabs and spaces, and a word must not pass for the empty label.
fn symbol(word: &str) -> String {
    if word.trim_start_matches('\\') == EPSILON {
        format!("\\{word}")
    } else {
        word.replace('\t', "␉").replace(' ', SPACE)
    }
}

fn unescaped(symbol: &str) -> String {
    let word = symbol.strip_prefix('\\').filter(|rest| rest.trim_start_matches('\\') == EPSILON);
    word.unwrap_or(symbol).replace('␉', "\t").replace(SPACE, " ")
}

/// Writes an arc that reads and writes `word`, or a failure arc if there is none. The state that a file's first line
/// leaves is its start.
pub fn write_arc(output: &mut impl Write, from: u32, to: u32, word: Option<&str>, log_prob: f32) -> io::Result<()> {
    write_transition(output, from, to, [word; 2], log_prob)
}

fn write_transition(
    output: &mut impl Write,
    from: u32,
    to: u32,
    words: [Option<&str>; 2],
    score: f32,
) -> io::Result<()> {
    let [read, written] = words.map(|word| word.map_or(EPSILON.to_owned(), symbol));
    writeln!(output, "{from}\t{to}\t{read}\t{written}\t{}", 0.0 - score)
}

/// Writes a whole transducer. `texts` are the symbols that it reads, and those that it writes.
pub fn write_graph(output: &mut impl Write, graph: &Graph, texts: [&[Box<str>]; 2]) -> io::Result<()> {
    // The first line names the start, so a start with no transition has the line of an end that cannot be taken.
    if graph.transitions.first().is_none_or(|first| first.from != 0) {
        writeln!(output, "0\tInfinity")?;
    }
    for one in &graph.transitions {
        let words = [0, 1].map(|side| one.symbols[side].map(|symbol: Word| &*texts[side][symbol.index()]));
        write_transition(output, one.from, one.to, words, one.score)?;
    }
    graph.finals.iter().try_for_each(|&(state, score)| write_final(output, state, score))
}

/// Writes the line that makes `state` final, with the log probability of ending there.
pub fn write_final(output: &mut impl Write, state: u32, log_prob: f32) -> io::Result<()> {
    writeln!(output, "{state}\t{}", 0.0 - log_prob)
}

/// Writes a symbol table, in which the empty label is 0 and the words are numbered from 1.
pub fn write_symbols<'a>(output: &mut impl Write, words: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let mut symbols = std::iter::once(EPSILON.to_owned()).chain(words.map(symbol)).enumerate();
    symbols.try_for_each(|(number, symbol)| writeln!(output, "{symbol}\t{number}"))
}

/// The part of an automaton that is worth drawing.
pub struct StateDiagram {
    /// The states to draw.
    pub states: Vec<StateNode>,
    /// The arcs between those states.
    pub edges: Vec<Edge>,
    /// A line to put under the picture.
    pub caption: String,
}

/// A state in a [`StateDiagram`].
pub struct StateNode {
    /// The state's number in the automaton.
    pub number: u32,
    /// The words that lead to the state most often.
    pub words: Vec<String>,
    /// Whether sentences begin in the state.
    pub is_start: bool,
    /// Whether the state is drawn as one in which sentences end.
    pub is_final: bool,
}

/// All the arcs between two of a sketch's states, named for the commonest.
pub struct Edge {
    /// The place of the state that the arcs leave, among the diagram's states.
    pub from: usize,
    /// The place of the state that they enter.
    pub to: usize,
    /// The word of the commonest arc.
    pub word: String,
    /// The probability of taking one of the arcs, from 0 to 1.
    pub probability: f64,
}

impl StateDiagram {
    /// The diagram in Graphviz's DOT language.
    pub fn dot(&self) -> String {
        let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let states = self.states.iter().map(|StateNode { number, words, is_start, is_final }| {
            let lines: String = words.iter().map(|word| format!("\\n{}", quoted(word))).collect();
            let rings = 1 + u8::from(*is_final);
            let style = if *is_start { "filled" } else { "solid" };
            format!("  {number} [label=\"{number}{lines}\", peripheries={rings}, style={style}];\n")
        });
        let edges = self.edges.iter().map(|Edge { from, to, word, probability }| {
            let [from, to] = [from, to].map(|&at| self.states[at].number);
            format!("  {from} -> {to} [label=\"{} {:.0}%\"];\n", quoted(word), 100.0 * probability)
        });
        format!("digraph {{\n  rankdir=LR;\n{}}}\n", states.chain(edges).collect::<String>())
    }
}
