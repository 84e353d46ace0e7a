//! Joins the priors to the network: gathers candidates from all of them, and lets the gate score their columns.

use std::cell::RefCell;
use std::ops::Range;
use std::sync::OnceLock;

use lichen_core::{Columns, Piece, Prior, Step};
use lichen_neural::gate::{Activations, Gate};
use lichen_neural::log_softmax;
use lichen_symbolic::{Query, Stems, Tables};

use super::View;
use crate::codec::{EncodedSentence, Token};

/// Slot tokens offered at a step, which bounds the cost of a sentence full of placeholders.
const MOST_PROTECTED: usize = 8;

/// The gate's say grows as a sentence's familiarity goes from the first of these to the second. On another kind of text
/// the memory's wording is more often wrong than the network's.
const STRANGE: f32 = 0.6;
const FAMILIAR: f32 = 0.8;
const LEAST_TRUST: f32 = 0.1;
const DOUBTED: f32 = 0.3;

pub struct Guide<'a> {
    tables: &'a Tables,
    stems: &'a Stems,
    stored: &'a Gate,
    /// The stored gate, arranged for today's columns once they have been seen.
    gate: OnceLock<Gate>,
    /// The least and the most.
    trust: [f32; 2],
}

impl<'a> Guide<'a> {
    pub fn new(tables: &'a Tables, stems: &'a Stems, gate: &'a Gate) -> Self {
        Self { tables, stems, stored: gate, gate: OnceLock::new(), trust: [LEAST_TRUST, 1.0] }
    }

    /// The gate has its say even on unfamiliar sentences, as it must while it is taught.
    pub fn fully_trusted(self) -> Self {
        Self { trust: [1.0; 2], ..self }
    }

    /// The gate has little say, for a sentence on which it has misled the network.
    pub fn less_trusted(self) -> Self {
        Self { trust: [LEAST_TRUST, DOUBTED], ..self }
    }

    /// A gate that only follows the network, from which others are trained.
    pub fn untrained_gate() -> Gate {
        Gate::from_feature("network.log", 5.0)
    }
}

/// What one hypothesis has done.
#[derive(Clone, Default)]
pub(super) struct Trail {
    prefix: Vec<Piece>,
    pub focus: Vec<f32>,
    uncovered: Vec<f32>,
    /// The priors' states, one after another.
    states: Vec<f32>,
    /// What the network made of the last piece, and a fading mean of what it made of all of them.
    surprise: [f32; 2],
}

#[derive(Default)]
pub(super) struct Workspace {
    pub columns: Columns,
    activations: Activations,
}

/// A prior, and where its state lies in a trail's.
type Placed<'a> = (Box<dyn Prior + 'a>, Range<usize>);

/// The guide's evidence about one sentence.
pub(super) struct Fusion<'a> {
    guide: &'a Guide<'a>,
    priors: RefCell<Vec<Placed<'a>>>,
    start: Trail,
    /// The gate's weight against the network alone.
    trust: f32,
}

impl<'a> Fusion<'a> {
    pub fn new(guide: &'a Guide<'a>, sentence: &EncodedSentence) -> Self {
        let evidence = guide.tables.evidence(guide.stems, Query { pieces: &sentence.pieces, copy: &sentence.copy });
        let len = sentence.pieces.len();
        let mut start = Trail { focus: vec![0.0; len], uncovered: vec![1.0; len], ..Trail::default() };
        let with_span = |prior: Box<dyn Prior + 'a>| {
            let first = start.states.len();
            start.states.extend(prior.start());
            (prior, first..start.states.len())
        };
        let priors = RefCell::new(evidence.priors.into_iter().map(with_span).collect());
        let trust = ((evidence.familiarity - STRANGE) / (FAMILIAR - STRANGE)).clamp(guide.trust[0], guide.trust[1]);
        Self { guide, priors, start, trust }
    }

    pub fn start(&self) -> Trail {
        self.start.clone()
    }

    /// `attention` and `log_prob` are the network's, from the step at which `token` was chosen.
    pub fn advance(
        &self,
        sentence: &EncodedSentence,
        (before, attention, log_prob): (&Trail, &[f32], f32),
        token: Token,
        after: &mut Trail,
    ) {
        let piece = sentence.piece(token);
        after.prefix.clone_from(&before.prefix);
        after.prefix.push(piece);
        let surprise = (-log_prob).clamp(0.0, 15.0) / 8.0;
        after.surprise = [surprise, 0.7 * before.surprise[1] + 0.3 * surprise];
        after.states.clone_from(&before.states);
        let mut links = vec![0.0; attention.len()];
        for (prior, span) in self.priors.borrow().iter() {
            prior.advance(&mut after.states[span.clone()], piece, &mut links);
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

    /// Fills `choices`, and returns the critic's bonus for each.
    pub fn choose(
        &self,
        view: View,
        trail: &Trail,
        workspace: &mut Workspace,
        choices: &mut Vec<(Token, f32)>,
    ) -> Vec<(Token, f32)> {
        let Trail { prefix, focus, uncovered, states, surprise } = trail;
        let step = Step { prefix, attention: view.network.attention(view.state), focus, uncovered };
        let mut priors = self.priors.borrow_mut();
        let mut proposed = Vec::new();
        priors.iter_mut().for_each(|(prior, span)| prior.propose(&states[span.clone()], step, &mut proposed));
        gather(view, proposed, choices);

        let pieces: Vec<Piece> = choices.iter().map(|choice| view.sentence.piece(choice.0)).collect();
        let columns = &mut workspace.columns;
        columns.reset(pieces.len());
        describe_network(view, self.guide.stems, choices, columns);
        columns.add_shared("network.last_surprise", surprise[0]);
        columns.add_shared("network.surprise", surprise[1]);
        describe_protected(view, step, choices, columns);
        priors.iter_mut().for_each(|(prior, span)| prior.describe(&states[span.clone()], step, &pieces, columns));

        let gate = self.guide.gate.get_or_init(|| self.guide.stored.with_inputs(columns.names()));
        let mut scores = gate.score(columns, &mut workspace.activations).to_vec();
        scores
            .iter_mut()
            .zip(&*choices)
            .for_each(|(score, choice)| *score = self.trust * *score + (1.0 - self.trust) * choice.1);
        log_softmax(&mut scores);
        choices.iter_mut().zip(scores).for_each(|(choice, score)| choice.1 = score);
        let end = pieces.iter().position(|&piece| piece == view.codec.tokenizer.end());
        choices.iter().zip(gate.rerank(columns, end)).map(|(choice, bonus)| (choice.0, self.trust * bonus)).collect()
    }
}

/// The allowed candidates, each with the network's log probability.
fn gather(view: View, mut proposed: Vec<Piece>, choices: &mut Vec<(Token, f32)>) {
    let View { codec, sentence, progress, network, state } = view;
    let own = network
        .best(state)
        .iter()
        .map(|best| best.0)
        .filter(|&piece| !sentence.is_stand_in(piece) && !codec.is_stray(sentence, piece));
    // A hole would only take from the chance of the memory's letter.
    let has_letter = proposed.iter().any(|&piece| codec.is_lacking(piece));
    proposed.extend(own.map(|piece| if has_letter { piece } else { codec.writing(piece) }));
    proposed.push(codec.tokenizer.end());
    proposed.sort_unstable();
    proposed.dedup();
    let pieces = proposed.into_iter().filter(|&piece| progress.allows(codec, sentence, piece)).map(Token::Piece);
    choices.extend(pieces.chain(progress.spans(sentence).take(MOST_PROTECTED)).map(|token| (token, 0.0)));
    if choices.is_empty() {
        choices.push((view.last_resort(), 0.0));
    }
    choices
        .iter_mut()
        .for_each(|choice| choice.1 = network.log_prob(state, codec.read_back(sentence, choice.0)).max(-25.0));
}

fn describe_network(view: View, stems: &Stems, choices: &[(Token, f32)], columns: &mut Columns) {
    let best = view.network.best(view.state);
    let end = view.codec.tokenizer.end();
    let rank = |log_prob: f32| best.iter().take(8).filter(|other| other.1 > log_prob).count();
    columns.add("network.log", choices.iter().map(|choice| choice.1 / 5.0 + 2.0));
    columns.add("network.probability", choices.iter().map(|choice| choice.1.exp()));
    columns.add("network.rank", choices.iter().map(|choice| 1.0 / (1 + rank(choice.1)) as f32));
    let variant = |token| {
        let piece = view.codec.read_back(view.sentence, token);
        best.iter().take(6).find(|other| other.0 != piece && stems.are_variants(other.0, piece))
    };
    columns.add(
        "network.variant",
        choices.iter().map(|choice| variant(choice.0).map_or(0.0, |other| (other.1 / 3.0).exp())),
    );
    columns.add_shared("network.confidence", best.first().map_or(0.0, |best| best.1.exp()));
    columns.add_shared("network.ending", view.network.log_prob(view.state, end).exp());
    columns.add_flag("piece.end", choices.iter().map(|choice| choice.0 == Token::Piece(end)));
    let stands_in = |token| matches!(token, Token::Piece(piece) if view.sentence.is_stand_in(piece));
    columns.add_flag("piece.stand_in", choices.iter().map(|choice| stands_in(choice.0)));
}

fn describe_protected(view: View, step: Step, choices: &[(Token, f32)], columns: &mut Columns) {
    let spans = &view.sentence.spans;
    let pending: Vec<usize> = view.progress.pending().collect();
    let mut of_protected = |name, value: &dyn Fn(usize, usize) -> f32| {
        let value = |choice: &(Token, f32)| match choice.0 {
            Token::Protected { index, .. } => value(index, spans[index].position),
            Token::Piece(_) => 0.0,
        };
        columns.add(name, choices.iter().map(value));
    };
    let passed = |index: usize| pending.iter().take_while(move |&&earlier| earlier < index);
    of_protected("slot.is", &|_, _| 1.0);
    of_protected("slot.out_of_order", &|index, _| passed(index).count().min(2) as f32);
    of_protected("slot.before_its_like", &|index, _| {
        f32::from(passed(index).any(|&earlier| spans[earlier].class == spans[index].class))
    });
    of_protected("slot.attention", &|_, position| step.attention[position].sqrt());
    of_protected("slot.after_focus", &|_, position| {
        position.checked_sub(1).map_or(f32::from(step.prefix.is_empty()), |before| step.focus[before])
    });
    columns.add_shared("slot.pending", (pending.len() as f32).ln_1p());
    columns.add_shared("slot.attended", pending.iter().map(|&index| step.attention[spans[index].position]).sum());
}
