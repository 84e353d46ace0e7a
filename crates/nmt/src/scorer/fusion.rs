//! Joins the priors to the network: gathers candidates from all of them, and lets the gate score their columns.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;

use lichen_core::{Columns, Piece, Prior, Step};
use lichen_neural::gate::{Activations, Gate};
use lichen_neural::log_softmax;
use lichen_symbolic::{Coverage, Query, Stems, Tables};

use super::embeddings::Embeddings;
use super::{ConstrainedScorer, View};
use crate::codec::{EncodedSentence, Token};

/// The most tokens of protected spans at one step, which bounds the cost of a sentence full of placeholders.
const MAX_SPAN_CANDIDATES: usize = 8;

/// The gate's weight grows as a sentence's familiarity goes from this to [`HIGH_FAMILIARITY`]. On another kind of text,
/// the memory's wording is more often wrong than the network's.
const LOW_FAMILIARITY: f32 = 0.6;
const HIGH_FAMILIARITY: f32 = 0.8;
const MIN_TRUST: f32 = 0.1;
const REDUCED_TRUST: f32 = 0.3;

/// As the share of the attention that is on words which the memory has goes from the first of these to the second, the
/// background's say falls to nothing.
const UNKNOWN_WORD: f32 = 0.2;
const KNOWN_WORD: f32 = 0.6;

/// As the attention on words that an earlier draft has lost rises towards the first of these, the gates' weights fall to
/// the second share of what they were. The memory keeps its say everywhere but where it led the network past a word.
const LOST_WORD: f32 = 0.3;
const LOST_WORD_TRUST: f32 = 0.4;

/// A stored gate, and the same with its inputs in the order of the priors' columns, which the first step reveals.
struct OrderedGate<'a>(&'a Gate, OnceLock<Gate>);

impl OrderedGate<'_> {
    fn for_columns(&self, columns: &Columns) -> &Gate {
        self.1.get_or_init(|| self.0.with_inputs(columns.names()))
    }
}

/// A memory's tables and a gate, with bounds on the gate's weight against the network.
pub struct Guide<'a> {
    tables: &'a Tables,
    stems: &'a Stems,
    gate: OrderedGate<'a>,
    /// The gate that reads the background's evidence too, and takes over at words that the memory lacks.
    background_gate: Option<OrderedGate<'a>>,
    min_trust: f32,
    max_trust: f32,
}

impl<'a> Guide<'a> {
    pub fn new(tables: &'a Tables, stems: &'a Stems, gate: &'a Gate) -> Self {
        let gate = OrderedGate(gate, OnceLock::new());
        Self { tables, stems, gate, background_gate: None, min_trust: MIN_TRUST, max_trust: 1.0 }
    }

    /// Adds the gate for the tables' background, if they have one.
    pub fn with_background_gate(self, gate: &'a Gate) -> Self {
        Self { background_gate: Some(OrderedGate(gate, OnceLock::new())), ..self }
    }

    /// A gate's weight against the network alone.
    fn trust(&self, familiarity: f32) -> f32 {
        ((familiarity - LOW_FAMILIARITY) / (HIGH_FAMILIARITY - LOW_FAMILIARITY)).clamp(self.min_trust, self.max_trust)
    }

    /// Gives the gate its full weight even on unfamiliar sentences, as its training requires.
    pub fn fully_trusted(self) -> Self {
        Self { min_trust: 1.0, ..self }
    }

    /// Caps the gate's weight, for a sentence on which it has misled the network.
    pub fn less_trusted(self) -> Self {
        Self { max_trust: REDUCED_TRUST, ..self }
    }

    /// A gate that only follows the network, from which others are trained.
    pub fn untrained_gate() -> Gate {
        Gate::from_feature("network.log", 5.0)
    }
}

/// What the priors and the gate need to know of one hypothesis.
#[derive(Clone, Default)]
pub(super) struct GuideState {
    prefix: Vec<Piece>,
    /// How much of the last piece came from each source piece.
    pub focus: Vec<f32>,
    /// How much of each source piece is still to be translated, from one down to zero.
    uncovered: Vec<f32>,
    /// The priors' states, one after another.
    states: Vec<f32>,
    /// The network's negative log probability of the last piece, capped and scaled.
    last_surprise: f32,
    /// The exponential moving average of `last_surprise`.
    mean_surprise: f32,
}

#[derive(Default)]
pub(super) struct Workspace {
    pub columns: Columns,
    activations: Activations,
}

/// A prior, and where its state lies in [`GuideState::states`].
type PlacedPrior<'a> = (Box<dyn Prior + 'a>, Range<usize>);

/// The guide's evidence about one sentence.
pub(super) struct Fusion<'a> {
    guide: &'a Guide<'a>,
    priors: RefCell<Vec<PlacedPrior<'a>>>,
    start: GuideState,
    /// The gate's weight against the network alone.
    trust: f32,
    coverage: Option<Coverage>,
    embeddings: RefCell<Embeddings<'a>>,
}

impl<'a> Fusion<'a> {
    pub fn new(guide: &'a Guide<'a>, scorer: ConstrainedScorer<'a>, sentence: &EncodedSentence) -> Self {
        let evidence = guide.tables.evidence(
            guide.stems,
            Query { pieces: &sentence.pieces, copy: &sentence.copy, related: &sentence.related },
        );
        let len = sentence.pieces.len();
        let mut start = GuideState { focus: vec![0.0; len], uncovered: vec![1.0; len], ..GuideState::default() };
        let with_range = |prior: Box<dyn Prior + 'a>| {
            let first = start.states.len();
            start.states.extend(prior.start());
            (prior, first..start.states.len())
        };
        let priors = RefCell::new(evidence.priors.into_iter().map(with_range).collect());
        let embeddings = Embeddings::new(scorer.network, scorer.codec, sentence).into();
        Self {
            guide,
            priors,
            embeddings,
            start,
            trust: guide.trust(evidence.familiarity),
            coverage: evidence.background,
        }
    }

    /// The gates that have a say at a step, each with its weight. The network has what is left of one.
    fn gates(&self, attention: &[f32]) -> impl Iterator<Item = (&OrderedGate<'a>, f32)> {
        let background = self.guide.background_gate.as_ref().zip(self.coverage.as_ref());
        let share = background.map_or(0.0, |(_, Coverage { is_known, .. })| {
            let on =
                |wanted| is_known.iter().zip(attention).filter(|one| *one.0 == Some(wanted)).map(|one| one.1).sum();
            let [known, unknown]: [f32; 2] = [true, false].map(on);
            ((KNOWN_WORD - known / (known + unknown).max(1e-9)) / (KNOWN_WORD - UNKNOWN_WORD)).clamp(0.0, 1.0)
        });
        let background = background.map(|(gate, coverage)| (gate, share * self.guide.trust(coverage.familiarity)));
        [(&self.guide.gate, (1.0 - share) * self.trust)].into_iter().chain(background).filter(|gate| gate.1 > 0.0)
    }

    pub fn start(&self) -> GuideState {
        self.start.clone()
    }

    /// The tokens that a close match is sure will follow `token`, if that comes next.
    pub fn stretch_after(&self, sentence: &EncodedSentence, before: &GuideState, token: Token) -> Vec<Token> {
        let priors = self.priors.borrow();
        let of_prior = |(prior, range): &PlacedPrior| {
            Some(prior.stretch_after(&before.states[range.clone()], sentence.piece(token)))
                .filter(|all| !all.is_empty())
        };
        let as_token = |(piece, position): (Piece, usize)| match piece.as_placeholder() {
            Some((_, spaced)) => {
                let index = sentence.spans.iter().position(|span| span.position == position)?;
                Some(Token::Protected { index, spaced })
            }
            None => Some(Token::Piece(piece)),
        };
        priors.iter().find_map(of_prior).into_iter().flatten().map_while(as_token).collect()
    }

    /// Sets `after` to the state that follows `before` and `token`. `attention` and `log_prob` are the network's, from
    /// the step at which `token` was chosen.
    pub fn advance(
        &self,
        sentence: &EncodedSentence,
        before: &GuideState,
        attention: &[f32],
        log_prob: f32,
        token: Token,
        after: &mut GuideState,
    ) {
        let piece = sentence.piece(token);
        after.prefix.clone_from(&before.prefix);
        after.prefix.push(piece);
        after.last_surprise = (-log_prob).clamp(0.0, 15.0) / 8.0;
        after.mean_surprise = 0.7 * before.mean_surprise + 0.3 * after.last_surprise;
        after.states.clone_from(&before.states);
        let mut links = vec![0.0; attention.len()];
        for (prior, range) in self.priors.borrow().iter() {
            prior.advance(&mut after.states[range.clone()], piece, &mut links);
        }
        let weight = |i: usize| match token {
            Token::Protected { index, .. } => f32::from(i == sentence.spans[index].position),
            Token::Piece(_) => {
                (attention[i] + 0.02) * (links[i] + 3e-3) * (0.3 + before.uncovered[i].max(before.focus[i]))
            }
        };
        after.focus.splice(.., (0..links.len()).map(weight));
        let total: f32 = after.focus.iter().sum();
        after.focus.iter_mut().for_each(|weight| *weight /= total);
        // A piece that no prior can account for may be a mere function word, so it covers less.
        let left = |i: usize| (before.uncovered[i] - after.focus[i] * (0.5 + 2.0 * links[i]).min(1.1)).max(0.0);
        after.uncovered.splice(.., (0..links.len()).map(left));
    }

    /// Fills `candidates` with the next tokens and their guided log probabilities, and returns the reranker's bonus for
    /// each.
    pub fn score_candidates(
        &self,
        view: View,
        guide_state: &GuideState,
        workspace: &mut Workspace,
        candidates: &mut Vec<(Token, f32)>,
    ) -> Vec<(Token, f32)> {
        let GuideState { prefix, focus, uncovered, states, .. } = guide_state;
        let step = Step { prefix, attention: view.network.attention(view.state), focus, uncovered };
        let mut priors = self.priors.borrow_mut();
        let mut proposed = Vec::new();
        priors.iter_mut().for_each(|(prior, range)| prior.propose(&states[range.clone()], step, &mut proposed));
        let favoured = proposed.first().copied();
        gather(view, proposed, candidates);

        let pieces: Vec<Piece> = candidates.iter().map(|candidate| view.sentence.piece(candidate.0)).collect();
        let columns = &mut workspace.columns;
        columns.reset(pieces.len());
        describe_network(view, self.guide.stems, candidates, columns);
        columns.add_shared("network.last_surprise", guide_state.last_surprise);
        columns.add_shared("network.surprise", guide_state.mean_surprise);
        describe_protected(view, step, candidates, columns);
        self.embeddings.borrow_mut().describe(view, step, &pieces, favoured, columns);
        priors.iter_mut().for_each(|(prior, range)| prior.describe(&states[range.clone()], step, &pieces, columns));

        let end = pieces.iter().position(|&piece| piece == view.codec.tokenizer.end());
        let on_lost: f32 = view.sentence.lost.iter().map(|&at| step.attention[at]).sum();
        let kept = (1.0 - on_lost / LOST_WORD).max(LOST_WORD_TRUST);
        let gates = || self.gates(step.attention).map(|(gate, weight)| (gate, kept * weight));
        let network_weight = 1.0 - gates().map(|gate| gate.1).sum::<f32>();
        let mut scores = Vec::from_iter(candidates.iter().map(|candidate| network_weight * candidate.1));
        let mut bonuses = Vec::from_iter(candidates.iter().map(|candidate| (candidate.0, 0.0)));
        for (gate, weight) in gates() {
            let gate = gate.for_columns(columns);
            let own = gate.score(columns, &mut workspace.activations);
            scores.iter_mut().zip(own).for_each(|(score, own)| *score += weight * own);
            bonuses.iter_mut().zip(gate.rerank(columns, end)).for_each(|(bonus, own)| bonus.1 += weight * own);
        }
        log_softmax(&mut scores);
        candidates.iter_mut().zip(scores).for_each(|(candidate, score)| candidate.1 = score);
        bonuses
    }
}

/// Fills `candidates` with the allowed tokens that the priors or the network propose, each with the network's log
/// probability.
fn gather(view: View, mut proposed: Vec<Piece>, candidates: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, prefix_state, network, state } = view;
    let own = network
        .best(state)
        .iter()
        .map(|best| best.0)
        .filter(|&piece| !sentence.is_stand_in(piece) && !codec.is_stray_ampersand(sentence, piece));
    // The unknown piece would only take from the chance of the memory's letter.
    let has_letter = proposed.iter().any(|&piece| codec.is_missing_letter(piece));
    proposed.extend(own.map(|piece| if has_letter { piece } else { codec.output_piece(piece) }));
    proposed.push(codec.tokenizer.end());
    proposed.sort_unstable();
    proposed.dedup();
    let pieces = proposed.into_iter().filter(|&piece| prefix_state.allows(codec, sentence, piece)).map(Token::Piece);
    let scored = |token| (token, network.log_prob(state, codec.read_back(sentence, token)).max(-25.0));
    candidates.extend(pieces.chain(prefix_state.spans(sentence).take(MAX_SPAN_CANDIDATES)).map(scored));
    if candidates.is_empty() {
        candidates.push(scored(view.fallback()));
    }
}

fn describe_network(view: View, stems: &Stems, candidates: &[(Token, f32)], columns: &mut Columns) {
    let best = view.network.best(view.state);
    let end = view.codec.tokenizer.end();
    let rank = |log_prob: f32| best.iter().take(8).filter(|other| other.1 > log_prob).count();
    columns.add("network.log", candidates.iter().map(|candidate| candidate.1 / 5.0 + 2.0));
    columns.add("network.probability", candidates.iter().map(|candidate| candidate.1.exp()));
    columns.add("network.rank", candidates.iter().map(|candidate| 1.0 / (1 + rank(candidate.1)) as f32));
    let variant = |token| {
        let piece = view.codec.read_back(view.sentence, token);
        best.iter().take(6).find(|other| other.0 != piece && stems.are_variants(other.0, piece))
    };
    columns.add(
        "network.variant",
        candidates.iter().map(|candidate| variant(candidate.0).map_or(0.0, |other| (other.1 / 3.0).exp())),
    );
    columns.add(
        "network.gap",
        candidates.iter().map(|candidate| ((candidate.1 - best.first().map_or(0.0, |best| best.1)) / 2.0).exp()),
    );
    columns.add_shared("network.entropy", best.iter().take(8).map(|one| -one.1 * one.1.exp()).sum());
    columns.add_shared("network.confidence", best.first().map_or(0.0, |best| best.1.exp()));
    columns.add_shared("network.ending", view.network.log_prob(view.state, end).exp());
    columns.add_flag("piece.end", candidates.iter().map(|candidate| candidate.0 == Token::Piece(end)));
    let stands_in = |token| matches!(token, Token::Piece(piece) if view.sentence.is_stand_in(piece));
    columns.add_flag("piece.stand_in", candidates.iter().map(|candidate| stands_in(candidate.0)));
}

fn describe_protected(view: View, step: Step, candidates: &[(Token, f32)], columns: &mut Columns) {
    let spans = &view.sentence.spans;
    let pending: Vec<usize> = view.prefix_state.pending().collect();
    let mut add_column = |name, value: &dyn Fn(usize, usize) -> f32| {
        let value = |candidate: &(Token, f32)| match candidate.0 {
            Token::Protected { index, .. } => value(index, spans[index].position),
            Token::Piece(_) => 0.0,
        };
        columns.add(name, candidates.iter().map(value));
    };
    let passed = |index: usize| pending.iter().take_while(move |&&earlier| earlier < index);
    add_column("slot.is", &|_, _| 1.0);
    add_column("slot.out_of_order", &|index, _| passed(index).count().min(2) as f32);
    add_column("slot.before_its_like", &|index, _| {
        f32::from(passed(index).any(|&earlier| spans[earlier].class == spans[index].class))
    });
    add_column("slot.attention", &|_, position| step.attention[position].sqrt());
    add_column("slot.after_focus", &|_, position| {
        position.checked_sub(1).map_or(f32::from(step.prefix.is_empty()), |before| step.focus[before])
    });
    columns.add_shared("slot.pending", (pending.len() as f32).ln_1p());
    columns.add_shared("slot.attended", pending.iter().map(|&index| step.attention[spans[index].position]).sum());
}
