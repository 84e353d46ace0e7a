//! The scorer that beam search runs on: a network held to the codec's rules and, given a guide, steered by a memory.

mod embeddings;
mod fusion;
mod terms;
mod unguided;

use std::hash::BuildHasher;
use std::rc::Rc;

use lichen_core::{Arena, Columns, Cursor, Piece, Scorer, State, checkpoint};

use rustc_hash::FxBuildHasher;

pub use self::fusion::Guide;
use self::fusion::{Fusion, GuideState, Workspace};
use crate::base::BaseScorer;
use crate::codec::{Codec, EncodedSentence, PrefixState, Token};

/// A pass of the network over this many rows takes little longer than one over a single row, so a lone narrow beam fills
/// it with the stretch of a match that seems to come next.
const CHEAP_ROWS: usize = 6;

/// A network whose outputs keep to the codec's rules, and which a guide may steer.
#[derive(Clone, Copy)]
pub struct ConstrainedScorer<'a> {
    pub network: &'a BaseScorer,
    pub codec: &'a Codec,
    pub guide: Option<&'a Guide<'a>>,
    /// The most pieces that the network can be given.
    pub longest: usize,
}

impl Scorer for ConstrainedScorer<'_> {
    type Source = EncodedSentence;
    type Token = Token;

    fn end(&self) -> Token {
        Token::Piece(self.network.end())
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<EncodedSentence, Token> + '_> {
        Box::new(ConstrainedCursor::new(*self, width))
    }
}

/// One prefix as the network and the rules see it.
#[derive(Clone, Copy)]
struct View<'v> {
    codec: &'v Codec,
    sentence: &'v EncodedSentence,
    prefix_state: &'v PrefixState,
    network: &'v dyn Cursor<[Piece], Piece>,
    state: State,
}

/// What all the prefixes of one sentence share.
struct Context<'a> {
    sentence: EncodedSentence,
    fusion: Option<Fusion<'a>>,
}

/// One prefix of a translation.
#[derive(Default)]
struct Node<'a> {
    /// The sentence, and the network's state for this prefix.
    origin: Option<(Rc<Context<'a>>, State)>,
    /// The prefix's last token, or `None` at the start.
    token: Option<Token>,
    predicted: bool,
    /// The number of pieces that the network has been given.
    length: usize,
    /// The pieces that are guessed to follow, each with the network's state after it.
    ahead: Vec<(Piece, State)>,
    prefix_state: PrefixState,
    guide_state: GuideState,
    /// The tokens that may come next, with their log probabilities, best first.
    candidates: Vec<(Token, f32)>,
    /// The reranker's bonus for each candidate.
    bonuses: Vec<(Token, f32)>,
}

impl<'a> Node<'a> {
    fn origin(&self) -> (Rc<Context<'a>>, State) {
        self.origin.clone().expect("a live state")
    }

    fn network_state(&self) -> State {
        self.origin().1
    }
}

/// What forced decoding finds for one token of a translation.
pub struct ForcedToken {
    /// The token's log probability under the network alone.
    pub network_log_prob: f32,
    /// The token's log probability after any guidance.
    pub guided_log_prob: f32,
    /// How much of the token comes from each source piece.
    pub origin: Vec<f32>,
}

pub struct ConstrainedCursor<'a> {
    scorer: ConstrainedScorer<'a>,
    network: Box<dyn Cursor<[Piece], Piece> + 'a>,
    nodes: Arena<Node<'a>>,
    workspace: Workspace,
}

impl<'a> ConstrainedCursor<'a> {
    pub fn new(scorer: ConstrainedScorer<'a>, width: usize) -> Self {
        Self { scorer, network: scorer.network.cursor(width), nodes: Arena::default(), workspace: Workspace::default() }
    }

    /// Scores and aligns each token of a given translation.
    pub fn force_decode(&mut self, sentence: &EncodedSentence, tokens: &[Token]) -> Vec<ForcedToken> {
        let start = self.start(&[sentence])[0];
        let states = self.follow(start, &[tokens, &[self.scorer.end()]].concat());
        self.predict(&states);
        let forced = |(step, &token): (&[State], &Token)| {
            let network_log_prob = self
                .network
                .log_prob(self.nodes[step[0]].network_state(), self.scorer.codec.read_back(sentence, token));
            match self.scorer.guide {
                Some(_) => ForcedToken {
                    network_log_prob,
                    guided_log_prob: self.log_prob(step[0], token),
                    origin: self.nodes[step[1]].guide_state.focus.clone(),
                },
                None => ForcedToken {
                    network_log_prob,
                    guided_log_prob: network_log_prob,
                    origin: self.attention(step[0]).to_vec(),
                },
            }
        };
        let all = states.windows(2).zip(tokens).map(forced).collect();
        self.retain(&[]);
        all
    }

    /// Gives the network the sure stretch of a match after a state, unless it has been through this state already. The search
    /// finds what it would without the guess.
    fn guess_ahead(&mut self, state: State) -> Vec<State> {
        let Node { token, ahead, length, .. } = &self.nodes[state];
        let (context, mut last) = self.nodes[state].origin();
        let (Some(fusion), Some(parent), Some(token), []) =
            (&context.fusion, self.nodes.parent(state), token, &ahead[..])
        else {
            return Vec::new();
        };

        let stretch = fusion.stretch_after(&context.sentence, &self.nodes[parent].guide_state, *token);
        let room = (CHEAP_ROWS - 1).min(self.scorer.longest.saturating_sub(length + 1));
        for token in stretch.into_iter().take(room) {
            let piece = self.scorer.codec.read_back(&context.sentence, token);
            last = self.network.advance(last, piece);
            self.nodes[state].ahead.push((piece, last));
        }
        self.nodes[state].ahead.iter().map(|guess| guess.1).collect()
    }

    /// Predicts `states`, and shows `observe` each one's candidates in the order of the rows that the gate scored. The
    /// gate's training uses this, so that it sees just what decoding does.
    pub fn predict_observed(&mut self, states: &[State], mut observe: impl FnMut(State, &[(Token, f32)], &Columns)) {
        let mut waiting = Vec::new();
        for &state in states {
            let first = waiting.len();
            waiting.extend(self.nodes.ancestry(state).take_while(|&state| !self.nodes[state].predicted));
            waiting[first..].reverse();
            waiting[first..].iter().for_each(|&state| self.nodes[state].predicted = true);
        }
        let mut rows = Vec::from_iter(waiting.iter().map(|&state| self.nodes[state].network_state()));
        if let [only] = waiting[..] {
            rows.extend(self.guess_ahead(only));
        }
        self.network.predict(&rows);
        for state in waiting {
            let mut node = std::mem::take(&mut self.nodes[state]);
            let (context, network_state) = node.origin();
            let codec = self.scorer.codec;
            let sentence = &context.sentence;
            if let Some((parent, token)) = self.nodes.parent(state).zip(node.token) {
                let parent = &self.nodes[parent];
                node.prefix_state = parent.prefix_state.after(codec, sentence, token);
                if let Some(fusion) = &context.fusion {
                    let before = parent.network_state();
                    let read = codec.read_back(sentence, token);
                    fusion.advance(
                        sentence,
                        &parent.guide_state,
                        self.network.attention(before),
                        self.network.log_prob(before, read),
                        token,
                        &mut node.guide_state,
                    );
                }
                self.nodes.detach(state);
            }
            let view = View {
                codec,
                sentence,
                prefix_state: &node.prefix_state,
                network: &*self.network,
                state: network_state,
            };
            node.candidates.clear();
            match &context.fusion {
                Some(fusion) => {
                    node.bonuses =
                        fusion.score_candidates(view, &node.guide_state, &mut self.workspace, &mut node.candidates)
                }
                None => unguided::score_candidates(view, &mut node.candidates),
            }
            observe(state, &node.candidates, &self.workspace.columns);
            terms::offer(view, &mut node.candidates);

            node.candidates.sort_by(|a, b| b.1.total_cmp(&a.1));
            self.nodes[state] = node;
        }
    }
}

impl Cursor<EncodedSentence, Token> for ConstrainedCursor<'_> {
    fn start(&mut self, sentences: &[&EncodedSentence]) -> Vec<State> {
        let starts = self.network.start(&sentences.iter().map(|sentence| &sentence.input[..]).collect::<Vec<_>>());
        let begin = |(&sentence, start): (&&EncodedSentence, State)| {
            let fusion = self.scorer.guide.map(|guide| Fusion::new(guide, self.scorer, sentence));
            let guide_state = fusion.as_ref().map(Fusion::start).unwrap_or_default();
            let prefix_state = PrefixState::start(sentence);
            let origin = Some((Rc::new(Context { sentence: sentence.clone(), fusion }), start));
            let state = self.nodes.add(None);
            self.nodes[state] = Node { origin, prefix_state, guide_state, ..Node::default() };
            state
        };
        let starts: Vec<State> = sentences.iter().zip(starts).map(begin).collect();
        let forced_prefix = |(sentence, start): (&&EncodedSentence, State)| {
            sentence.forced_prefix.iter().fold(start, |state, &token| self.advance(state, token))
        };
        sentences.iter().zip(starts).map(forced_prefix).collect()
    }

    fn advance(&mut self, parent: State, token: Token) -> State {
        let (context, before) = self.nodes[parent].origin();
        let (piece, rest) = (self.scorer.codec.read_back(&context.sentence, token), context.sentence.rest(token));
        let (after, ahead) = match self.nodes[parent].ahead.split_first() {
            Some((&(guessed, after), ahead)) if guessed == piece && rest.is_empty() => (after, ahead.to_vec()),
            _ => (self.network.advance(before, piece), Vec::new()),
        };
        let after = rest.iter().fold(after, |state, &piece| self.network.advance(state, piece));
        let length = self.nodes[parent].length + 1 + rest.len();
        let state = self.nodes.add(Some(parent));
        let node = &mut self.nodes[state];
        (node.ahead, node.length) = (ahead, length);
        node.origin = Some((context, after));
        node.token = Some(token);
        node.predicted = false;
        state
    }

    fn predict(&mut self, states: &[State]) {
        checkpoint();
        self.predict_observed(states, |_, _, _| ());
    }

    fn log_prob(&self, state: State, token: Token) -> f32 {
        self.best(state)
            .iter()
            .find(|candidate| candidate.0 == token)
            .map_or(f32::NEG_INFINITY, |candidate| candidate.1)
    }

    fn best(&self, state: State) -> &[(Token, f32)] {
        &self.nodes[state].candidates
    }

    fn bonus(&self, state: State, token: Token) -> f32 {
        self.nodes[state].bonuses.iter().find(|bonus| bonus.0 == token).map_or(0.0, |bonus| bonus.1)
    }

    fn attention(&self, state: State) -> &[f32] {
        self.network.attention(self.nodes[state].network_state())
    }

    fn cover(&self, state: State, token: Token, coverage: &mut Vec<f32>) {
        let (context, state) = self.nodes[state].origin();
        let piece = self.scorer.codec.read_back(&context.sentence, token);
        // A piece that the memory has chosen against the network may not mean what the network was looking at.
        let sureness = self.network.log_prob(state, piece).exp().sqrt();
        let attention = self.network.attention(state);
        coverage.resize(attention.len(), 0.0);
        coverage.iter_mut().zip(attention).for_each(|(covered, weight)| *covered = covered.max(sureness * weight));
    }

    fn unguided_log_prob(&self, state: State, token: Token) -> Option<f32> {
        let (context, state) = self.nodes[state].origin();
        let is_one_piece = context.sentence.rest(token).is_empty();
        is_one_piece.then(|| self.network.log_prob(state, self.scorer.codec.read_back(&context.sentence, token)))
    }

    fn pending_rules(&self, state: State) -> u64 {
        FxBuildHasher.hash_one(Vec::from_iter(self.nodes[state].prefix_state.pending()))
    }

    fn retain(&mut self, live: &[State]) {
        self.nodes.retain(live, |node| node.origin = None);
        // A state that is yet to be predicted needs its parent's, which a guess that has been run does not keep alive.
        let own = |state: State| {
            let node = &self.nodes[state];
            node.ahead.iter().map(|guess| guess.1).chain([node.network_state()])
        };
        self.network.retain(&Vec::from_iter(live.iter().flat_map(|&state| self.nodes.ancestry(state)).flat_map(own)));
    }
}
