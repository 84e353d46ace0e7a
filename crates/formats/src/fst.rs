//! Automata for other tools: OpenFst's text format, and Graphviz's DOT.

use std::io::{self, Write};

/// The label of a failure arc, whose number is 0.
const EPSILON: &str = "<eps>";

/// Fields are parted by tabs and spaces, and a word must not pass for the empty label.
fn symbol(word: &str) -> String {
    if word.trim_start_matches('\\') == EPSILON { format!("\\{word}") } else { word.replace('\t', "␉") }
}

/// With no word it is a failure arc. The first line's state is the start.
pub fn write_arc(output: &mut impl Write, [from, to]: [u32; 2], word: Option<&str>, log_prob: f32) -> io::Result<()> {
    let label = word.map_or(EPSILON.to_owned(), symbol);
    writeln!(output, "{from}\t{to}\t{label}\t{label}\t{}", 0.0 - log_prob)
}

pub fn write_final(output: &mut impl Write, state: u32, log_prob: f32) -> io::Result<()> {
    writeln!(output, "{state}\t{}", 0.0 - log_prob)
}

pub fn write_symbols<'a>(output: &mut impl Write, words: impl Iterator<Item = &'a str>) -> io::Result<()> {
    let mut symbols = std::iter::once(EPSILON.to_owned()).chain(words.map(symbol)).enumerate();
    symbols.try_for_each(|(number, symbol)| writeln!(output, "{symbol}\t{number}"))
}

/// What is worth drawing of an automaton.
pub struct Sketch {
    pub states: Vec<Circle>,
    pub edges: Vec<Edge>,
    pub caption: String,
}

pub struct Circle {
    pub number: u32,
    /// Those that lead to it most often.
    pub words: Vec<String>,
    pub is_start: bool,
    pub is_final: bool,
}

/// All the arcs between two of a sketch's states, named for the commonest.
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub word: String,
    pub chance: f64,
}

impl Sketch {
    pub fn dot(&self) -> String {
        let quoted = |text: &str| text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
        let states = self.states.iter().map(|Circle { number, words, is_start, is_final }| {
            let lines: String = words.iter().map(|word| format!("\\n{}", quoted(word))).collect();
            let (rings, style) = (1 + u8::from(*is_final), if *is_start { "filled" } else { "solid" });
            format!("  {number} [label=\"{number}{lines}\", peripheries={rings}, style={style}];\n")
        });
        let edges = self.edges.iter().map(|Edge { from, to, word, chance }| {
            let [from, to] = [from, to].map(|&at| self.states[at].number);
            format!("  {from} -> {to} [label=\"{} {:.0}%\"];\n", quoted(word), 100.0 * chance)
        });
        format!("digraph {{\n  rankdir=LR;\n{}}}\n", states.chain(edges).collect::<String>())
    }
}
