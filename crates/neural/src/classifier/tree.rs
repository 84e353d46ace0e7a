//! A shift-reduce Tree-LSTM, which chooses a binary tree over each text as it reads it (Yogatama et al., 2016).

use std::collections::BTreeMap;
use std::ops::Range;

use lichen_tensor::autodiff::Nonlinearity::{Relu, Sigmoid, Tanh};
use lichen_tensor::autodiff::{NO_ROW, Tape, Tensor, Var};
use serde::{Deserialize, Serialize};

use crate::layers::{Builder, Dense};

/// Hidden units of the policy.
const POLICY: usize = 32;

/// How a Tree-LSTM's tree is chosen.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Branching {
    /// By a shift-reduce policy that is trained with REINFORCE.
    Learned,
    /// Always `((a b) c)`.
    Left,
    /// Always `(a (b c))`.
    Right,
}

/// A node's first word, and the one after its last.
pub type Span = [usize; 2];

/// A Tree-LSTM with its parser. A node's state is its output and then its memory, as in an LSTM.
pub(super) struct TreeEncoder {
    pub branching: Branching,
    hidden: usize,
    /// The layer from a word to its output gate and its memory.
    leaf: Dense,
    /// The layer from two children's outputs to the gates input, forget left, forget right and output, and the
    /// candidate.
    node: Dense,
    /// The layers from the outputs of the stack's top two and of the next word, to the logits of shifting and reducing.
    policy: Option<[Dense; 2]>,
}

pub(super) struct Forest {
    /// The output of each tree's root, `[texts, hidden]`.
    pub roots: Var,
    /// The negative log probability of each tree, `[texts, 1]`.
    pub nll: Var,
    /// Each tree's inner nodes, children first.
    pub trees: Vec<Vec<Span>>,
}

/// Where a state is: in the leaves, which are step 0, or among the nodes that a later step made.
#[derive(Clone, Copy)]
struct Place {
    step: usize,
    row: u32,
}

struct Parser {
    /// The text's rows among the leaves.
    words: Range<usize>,
    shifted: usize,
    /// Each subtree, with its first word.
    stack: Vec<(Place, usize)>,
    spans: Vec<Span>,
    /// The indices of this parser's actions among the batch's.
    choices: Vec<u32>,
}

impl Parser {
    fn next_word(&self) -> Option<u32> {
        (self.shifted < self.words.len()).then_some((self.words.start + self.shifted) as u32)
    }

    fn shift(&mut self) {
        let Some(row) = self.next_word() else { return };
        self.stack.push((Place { step: 0, row }, self.shifted));
        self.shifted += 1;
    }

    /// The words that a reduction would cover.
    fn span(&self) -> Span {
        [self.stack[self.stack.len() - 2].1, self.shifted]
    }

    fn reduce(&mut self, parent: Place) {
        let span = self.span();
        self.stack.splice(self.stack.len() - 2.., [(parent, span[0])]);
        self.spans.push(span);
    }

    /// Shifts while there is no other action, and returns whether any action is left.
    fn is_open(&mut self) -> bool {
        while self.stack.len() < 2 && self.next_word().is_some() {
            self.shift();
        }
        self.stack.len() >= 2
    }
}

/// Whether to reduce: sampled in training, and otherwise the likelier action.
pub(super) fn by_policy(tape: &mut Tape, _: usize, _: Span, probability: f32) -> bool {
    tape.random().map_or(0.5, |random| random.f32()) < probability
}

/// The state at each place, a row for each. Values on a tape never change, so each step's states stay where they were
/// made.
fn gather(tape: &mut Tape, steps: &[Var], places: &[Place]) -> Var {
    let mut rows = BTreeMap::new();
    for (at, place) in places.iter().enumerate() {
        rows.entry(place.step).or_insert_with(|| vec![NO_ROW; places.len()])[at] = place.row;
    }
    let parts: Vec<Var> = rows.into_iter().map(|(step, rows)| tape.gather_rows(steps[step], rows)).collect();
    parts.into_iter().reduce(|sum, part| tape.add(sum, part)).expect("a place")
}

impl TreeEncoder {
    pub fn new(builder: &mut Builder, branching: Branching, inputs: usize, hidden: usize) -> Self {
        let leaf = builder.dense("tree.leaf", inputs, 2 * hidden);
        let node = builder.dense("tree.node", 2 * hidden, 5 * hidden);
        // Forget gates start open, or a word deep in the tree would not reach the root.
        builder.weights[node.bias][hidden..3 * hidden].fill(1.0);
        let policy = (branching == Branching::Learned).then(|| {
            [builder.dense("tree.policy.hidden", 3 * hidden, POLICY), builder.dense("tree.policy.output", POLICY, 2)]
        });
        Self { branching, hidden, leaf, node, policy }
    }

    /// A tree over each text, which is some rows of `words`, and at least one. All the texts take a step together.
    ///
    /// Where a policy may take either action, `reduces` is given the text, the node that it would make, and its chance.
    pub fn parse(
        &self,
        tape: &mut Tape,
        words: Var,
        texts: impl Iterator<Item = Range<usize>>,
        mut reduces: impl FnMut(&mut Tape, usize, Span, f32) -> bool,
    ) -> Forest {
        let start = |words| Parser { words, shifted: 0, stack: Vec::new(), spans: Vec::new(), choices: Vec::new() };
        let mut parsers: Vec<Parser> = texts.map(start).collect();
        let mut open = Vec::from_iter(0..parsers.len());
        let mut steps = vec![self.leaves(tape, words)];
        let mut nll = Vec::new();
        let mut numbers = 0..;
        loop {
            open.retain(|&text| parsers[text].is_open());
            if open.is_empty() {
                break;
            }
            let free: Vec<usize> = open.iter().copied().filter(|&text| parsers[text].next_word().is_some()).collect();
            let mut actions = vec![u32::from(self.branching == Branching::Left); free.len()];
            if let Some(logits) = self.action_logits(tape, &steps, free.iter().map(|&text| &parsers[text])) {
                for (row, &text) in free.iter().enumerate() {
                    let [shift, reduce] = [0, 1].map(|action| tape[logits].row(row)[action]);
                    let probability = (1.0 + (shift - reduce).exp()).recip();
                    actions[row] = reduces(tape, text, parsers[text].span(), probability).into();
                    parsers[text].choices.extend(numbers.next());
                }
                nll.push(tape.cross_entropy(logits, &actions));
            }
            let (shifting, reducing): (Vec<usize>, Vec<usize>) =
                open.iter().partition(|text| free.binary_search(text).is_ok_and(|row| actions[row] == 0));
            shifting.into_iter().for_each(|text| parsers[text].shift());
            if !reducing.is_empty() {
                let children = top_two(tape, &steps, reducing.iter().map(|&text| &parsers[text]));
                (0..).zip(reducing).for_each(|(row, text)| parsers[text].reduce(Place { step: steps.len(), row }));
                steps.push(self.parents(tape, children));
            }
        }
        let roots = gather(tape, &steps, &parsers.iter().map(|parser| parser.stack[0].0).collect::<Vec<_>>());
        Forest {
            roots: tape.columns(roots, 0..self.hidden),
            nll: totals(tape, &nll, &parsers),
            trees: parsers.into_iter().map(|parser| parser.spans).collect(),
        }
    }

    fn part(&self, tape: &mut Tape, x: Var, number: usize) -> Var {
        tape.columns(x, number * self.hidden..(number + 1) * self.hidden)
    }

    fn leaves(&self, tape: &mut Tape, words: Var) -> Var {
        let x = self.leaf.apply(tape, words);
        let [gate, memory] = [0, 1].map(|number| self.part(tape, x, number));
        state(tape, gate, memory)
    }

    /// The binary cell of Tai et al. (2015).
    fn parents(&self, tape: &mut Tape, children: [Var; 2]) -> Var {
        let outputs = children.map(|child| self.part(tape, child, 0));
        let x = tape.concat(&outputs); // [nodes, 2 × hidden]
        let x = self.node.apply(tape, x); // [nodes, 5 × hidden]
        let [input, left, right, output, candidate] = [0, 1, 2, 3, 4].map(|number| self.part(tape, x, number));
        let candidate = tape.activate(candidate, Tanh);
        let memories = children.map(|child| self.part(tape, child, 1));
        let terms = [(input, candidate), (left, memories[0]), (right, memories[1])];
        let [new, left, right] = terms.map(|(gate, value)| gated(tape, gate, value));
        let kept = tape.add(left, right);
        let memory = tape.add(new, kept);
        state(tape, output, memory)
    }

    /// The logits of shifting and reducing, `[parsers, 2]`, or `None` if there is no policy or no parser.
    fn action_logits<'a>(
        &self,
        tape: &mut Tape,
        steps: &[Var],
        parsers: impl ExactSizeIterator<Item = &'a Parser> + Clone,
    ) -> Option<Var> {
        let [hidden, output] = self.policy.as_ref().filter(|_| parsers.len() > 0)?;
        let next = tape.gather_rows(steps[0], parsers.clone().filter_map(Parser::next_word).collect());
        let [left, right] = top_two(tape, steps, parsers);
        let outputs = [left, right, next].map(|state| self.part(tape, state, 0));
        let x = tape.concat(&outputs); // [parsers, 3 × hidden]
        let x = hidden.apply(tape, x);
        let x = tape.activate(x, Relu);
        Some(output.apply(tape, x))
    }
}

fn top_two<'a>(tape: &mut Tape, steps: &[Var], parsers: impl Iterator<Item = &'a Parser> + Clone) -> [Var; 2] {
    [2, 1].map(|depth| {
        let places: Vec<Place> = parsers.clone().map(|parser| parser.stack[parser.stack.len() - depth].0).collect();
        gather(tape, steps, &places)
    })
}

fn gated(tape: &mut Tape, gate: Var, value: Var) -> Var {
    let gate = tape.activate(gate, Sigmoid);
    tape.multiply(gate, value)
}

fn state(tape: &mut Tape, output_gate: Var, memory: Var) -> Var {
    let squashed = tape.activate(memory, Tanh);
    let output = gated(tape, output_gate, squashed);
    tape.concat(&[output, memory])
}

/// Sums the negative log probabilities of each parser's actions, `[parsers, 1]`.
fn totals(tape: &mut Tape, nll: &[Var], parsers: &[Parser]) -> Var {
    if nll.is_empty() {
        return tape.constant(Tensor::zeros([parsers.len(), 1]));
    }
    let all = tape.flatten(nll);
    let own = parsers.iter().map(|parser| &parser.choices);
    tape.embedding_bag(all, own.clone().flatten().map(|&choice| (choice, 1.0)), &own.map(Vec::len).collect())
}
