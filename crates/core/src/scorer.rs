//! Models that give the next token's probability. All logarithms are natural.

use crate::Word;

/// A handle on a prefix of one sentence, in the arena of the cursor that made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct State(pub u32);

impl State {
    /// The state's place in its cursor's arena.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A read-only model, shared between threads. Whatever changes while scoring lives in a cursor.
pub trait Scorer: Sync {
    /// What the output is conditioned on. A language model ignores it.
    type Source: ?Sized;
    /// The unit of the output, such as a word or a subword piece.
    type Token: Copy + Eq;

    /// The token that ends a sentence.
    fn end(&self) -> Self::Token;

    /// The vector by which the model writes a token, in which tokens of like meaning are alike. Empty if it has none.
    fn embedding(&self, _token: Self::Token) -> Vec<f32> {
        Vec::new()
    }

    /// A cursor with no states yet. `width` is how many of each state's best tokens the caller will look at.
    fn cursor(&self, width: usize) -> Box<dyn Cursor<Self::Source, Self::Token> + '_>;
}

/// Scores the prefixes of any number of sentences at once. A state's scores never depend on its batch.
pub trait Cursor<Source: ?Sized, Token: Copy> {
    /// The state of each sentence's empty prefix.
    fn start(&mut self, sources: &[&Source]) -> Vec<State>;

    /// A state that stands for any prefix, for the future-cost estimate of a phrase. Few models have one.
    fn anywhere(&mut self) -> Option<State> {
        None
    }

    /// The prefix one token longer. The work may wait for `predict`, so a known sentence is scored in a single pass.
    fn advance(&mut self, state: State, token: Token) -> State;

    /// Runs the model on these states in one batch. The methods from `log_prob` to `merge_key` take only predicted
    /// states.
    fn predict(&mut self, states: &[State]);

    /// The log probability that `token` comes next.
    fn log_prob(&self, state: State, token: Token) -> f32;

    /// The log probability of each of `tokens`, which some models find faster together.
    fn log_probs(&self, state: State, tokens: &[Token]) -> Vec<f32> {
        tokens.iter().map(|&token| self.log_prob(state, token)).collect()
    }

    /// The likeliest next tokens, best first: at least the cursor's width, where there are so many.
    fn best(&self, state: State) -> &[(Token, f32)];

    /// What a search adds to the token's log probability, for merits that a probability cannot show.
    fn bonus(&self, _state: State, _token: Token) -> f32 {
        0.0
    }

    /// How much the model looks at each source token and then at the source's end. Empty if it has no attention.
    fn attention(&self, _state: State) -> &[f32] {
        &[]
    }

    /// Raises `coverage`, for each source token, to how surely the model means it by writing `token` next.
    fn cover(&self, _state: State, _token: Token, _coverage: &mut Vec<f32>) {}

    /// The token's log probability under the model alone, if this cursor steers one.
    fn unguided_log_prob(&self, _state: State, _token: Token) -> Option<f32> {
        None
    }

    /// Adds features that show how far the model can be trusted in this state. There are as many for every state.
    fn describe(&self, _state: State, _clues: &mut Vec<f32>) {}

    /// The key for hypothesis recombination. States with the same key score every continuation alike, so a search may
    /// keep only the best of them.
    fn merge_key(&self, state: State) -> u64 {
        state.0.into()
    }

    /// A hash of the rules that a prefix has yet to meet. Prefixes that differ in it must never share a state.
    fn pending_rules(&self, _state: State) -> u64 {
        0
    }

    /// Frees every state but those in `live`. The freed handles may be given out again.
    fn retain(&mut self, live: &[State]);

    /// For each state and token, the token's log probability and the state after it.
    fn extend(&mut self, steps: &[(State, Token)]) -> Vec<(f32, State)> {
        self.predict(&steps.iter().map(|step| step.0).collect::<Vec<_>>());
        steps.iter().map(|&(state, token)| (self.log_prob(state, token), self.advance(state, token))).collect()
    }

    /// The state before each of `tokens`, not yet predicted.
    fn follow(&mut self, start: State, tokens: &[Token]) -> Vec<State> {
        let mut states = vec![start];
        for (position, &token) in tokens[..tokens.len().saturating_sub(1)].iter().enumerate() {
            states.push(self.advance(states[position], token));
        }
        states.truncate(tokens.len());
        states
    }
}

/// Follows known outputs in step, and shows `visit` the predicted state before each token, with the index of the case
/// and the token's position. Memory does not grow with the outputs' length.
pub fn force_decode<Source: ?Sized, Token: Copy>(
    cursor: &mut dyn Cursor<Source, Token>,
    cases: &[(&Source, &[Token])],
    mut visit: impl FnMut(&dyn Cursor<Source, Token>, State, usize, usize),
) {
    let mut states = cursor.start(&cases.iter().map(|case| case.0).collect::<Vec<_>>());
    let mut going = Vec::from_iter(0..cases.len());
    for at in 0..cases.iter().map(|case| case.1.len()).max().unwrap_or(0) {
        going.retain(|&case| at < cases[case].1.len());
        let live: Vec<State> = going.iter().map(|&case| states[case]).collect();
        cursor.retain(&live);
        cursor.predict(&live);
        for &case in &going {
            visit(cursor, states[case], case, at);
            states[case] = cursor.advance(states[case], cases[case].1[at]);
        }
    }
    cursor.retain(&[]);
}

/// The best `width` words, given every word's log probability.
pub fn likeliest(log_probs: impl IntoIterator<Item = f32>, width: usize) -> Box<[(Word, f32)]> {
    let mut all: Vec<_> = (0..).map(Word).zip(log_probs).collect();
    all.sort_by(|a, b| b.1.total_cmp(&a.1));
    all[..width.min(all.len())].into()
}

/// Where a cursor keeps its states: a forest of prefixes whose nodes are reused, buffers and all.
pub struct Arena<Node> {
    nodes: Vec<Node>,
    parents: Vec<Option<State>>,
    used: Vec<bool>,
    free: Vec<State>,
}

impl<Node> Default for Arena<Node> {
    fn default() -> Self {
        Self { nodes: Vec::new(), parents: Vec::new(), used: Vec::new(), free: Vec::new() }
    }
}

impl<Node: Default> Arena<Node> {
    /// Allocates a state. Its node may hold whatever the node's last user left in it.
    pub fn add(&mut self, parent: Option<State>) -> State {
        let state = self.free.pop().unwrap_or_else(|| {
            self.nodes.push(Node::default());
            self.parents.push(None);
            self.used.push(false);
            State(self.nodes.len() as u32 - 1)
        });
        self.parents[state.index()] = parent;
        self.used[state.index()] = true;
        state
    }

    /// The state that this one extends, or `None` for a root or a detached state.
    pub fn parent(&self, state: State) -> Option<State> {
        self.parents[state.index()]
    }

    /// Cuts a state off from its ancestors, so that it no longer keeps them alive.
    pub fn detach(&mut self, state: State) {
        self.parents[state.index()] = None;
    }

    /// The state, its parent, and so on.
    pub fn ancestry(&self, state: State) -> impl Iterator<Item = State> {
        std::iter::successors(Some(state), |&state| self.parent(state))
    }

    /// The waiting states among `states` and their ancestors, in the order that they can be worked out: those with no
    /// parent, then those whose parent is not waiting, then their children, and so on.
    pub fn waves(&self, states: &[State], is_waiting: impl Fn(&Node) -> bool) -> Vec<Vec<State>> {
        let mut waves = Vec::<Vec<State>>::new();
        let mut numbers = rustc_hash::FxHashMap::default();
        for &state in states {
            let is_new = |one: &State| is_waiting(&self[*one]) && !numbers.contains_key(one);
            for one in self.ancestry(state).take_while(is_new).collect::<Vec<_>>().into_iter().rev() {
                let wave = self.parent(one).map_or(0, |parent| numbers.get(&parent).map_or(1, |wave| wave + 1));
                numbers.insert(one, wave);
                waves.resize(waves.len().max(wave + 1), Vec::new());
                waves[wave].push(one);
            }
        }
        waves
    }

    /// Keeps `live` and their ancestors, and hands each other node to `release` once.
    pub fn retain(&mut self, live: &[State], mut release: impl FnMut(&mut Node)) {
        let mut kept = vec![false; self.nodes.len()];
        for &state in live {
            for state in self.ancestry(state) {
                if std::mem::replace(&mut kept[state.index()], true) {
                    break;
                }
            }
        }
        for (index, node) in self.nodes.iter_mut().enumerate() {
            if self.used[index] && !kept[index] {
                release(node);
                self.free.push(State(index as u32));
            }
        }
        self.used = kept;
    }
}

impl<Node> std::ops::Index<State> for Arena<Node> {
    type Output = Node;

    fn index(&self, state: State) -> &Node {
        &self.nodes[state.index()]
    }
}

impl<Node> std::ops::IndexMut<State> for Arena<Node> {
    fn index_mut(&mut self, state: State) -> &mut Node {
        &mut self.nodes[state.index()]
    }
}
