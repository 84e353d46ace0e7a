//! A network as a scorer for the phrase decoder, whose tokens are then the network's pieces.

use std::hash::BuildHasher;

use lichen_core::text::{Format, breakable, without_emphasis};
use lichen_core::{Cursor, Piece, Scorer, State, Word};
use lichen_nmt::{EncodedSentence, TranslationModel};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A translation that is this far behind, in the network's log probability, seldom catches up.
const MARGIN: f32 = 9.0;

/// What is needed to drop translations from a list before the network has scored them whole.
pub struct Pruning<'a> {
    /// Each translation's score from its other features.
    pub others: &'a [f32],
    /// The weight of the network's feature.
    pub weight: f32,
    /// The number of translations that must survive.
    pub n_best: usize,
}

/// The translation with some `number` in a list, as far as it has been scored.
struct Partial {
    number: usize,
    state: State,
    log_prob: f32,
}

/// A network that scores translations of one sentence. A prefix is computed once, however many derivations lead to it.
pub struct PieceScorer<'a> {
    model: &'a TranslationModel,
    sentence: EncodedSentence,
    /// States merge when this many of their last pieces agree (Auli and Gao, 2014). With 0, all must agree.
    context: usize,
}

impl<'a> PieceScorer<'a> {
    pub fn new(model: &'a TranslationModel, source: &str, format: Format, context: usize) -> Self {
        let mut sentence = model.codec.source(&plain(model, source), format);
        sentence.input.truncate(model.longest);
        Self { model, sentence, context }
    }

    /// The pieces of a part of a translation. `spaced` is whether a space, or the start, comes before it.
    pub fn tokens(&self, text: &str, spaced: bool) -> Vec<Word> {
        let codec = &self.model.codec;
        let sentence = &self.sentence;
        let tokens = codec.continuation(sentence, &plain(self.model, text), spaced);
        tokens.into_iter().map(|token| Word(codec.read_back(sentence, token).0)).collect()
    }

    /// The pieces of each complete translation, with the end piece.
    fn whole(&self, translations: &[String]) -> Vec<Vec<Word>> {
        translations.iter().map(|text| [self.tokens(text, true), vec![self.end()]].concat()).collect()
    }

    /// Maps a stand-in to that of the first identical protected span that `prefix` lacks, since a phrase cannot tell
    /// which of two `%s` it has. Any other token stays as it is.
    fn next_stand_in(&self, prefix: &[Word], token: Word) -> Word {
        let spans = &self.sentence.spans;
        let form = |index: usize, word: Word| spans[index].stand_in.iter().position(|piece| piece.0 == word.0);
        let Some((first, spacing)) = (0..spans.len()).find_map(|index| Some((index, form(index, token)?))) else {
            return token;
        };
        let is_unused = |index: usize| prefix.iter().all(|&word| form(index, word).is_none());
        let unused = (first..spans.len()).find(|&index| spans[index].text == spans[first].text && is_unused(index));
        unused.map_or(token, |index| Word(spans[index].stand_in[spacing].0))
    }
}

/// A text without its pairs of tags, which the network never sees.
fn plain(model: &TranslationModel, text: &str) -> String {
    if model.codec.is_tokenized { text.to_owned() } else { without_emphasis(&breakable(text)).0.trim().to_owned() }
}

/// The network's log probability of each translation (Eq. 173), computed in one batch.
pub fn log_probs(model: &TranslationModel, source: &str, format: Format, translations: &[String]) -> Vec<f32> {
    let pieces = PieceScorer::new(model, source, format, 0);
    let mut cursor = pieces.cursor(1);
    let start = cursor.start(&[&[]])[0];
    let tokens = pieces.whole(translations);
    let states: Vec<_> = tokens.iter().map(|tokens| cursor.follow(start, tokens)).collect();
    cursor.predict(&states.concat());
    let total = |(states, tokens): (&Vec<State>, Vec<Word>)| {
        states.iter().zip(tokens).map(|(&state, token)| cursor.log_prob(state, token)).sum()
    };
    states.iter().zip(tokens).map(total).collect()
}

/// The scores of [`log_probs`], computed a piece at a time, with `None` for a translation that falls too far behind.
pub fn pruned_log_probs(
    model: &TranslationModel,
    source: &str,
    format: Format,
    translations: &[String],
    pruning: Pruning,
) -> Vec<Option<f32>> {
    if pruning.n_best >= translations.len() || pruning.weight <= 0.0 {
        return log_probs(model, source, format, translations).into_iter().map(Some).collect();
    }
    let pieces = PieceScorer::new(model, source, format, 0);
    let mut cursor = pieces.cursor(1);
    let tokens = pieces.whole(translations);
    let start = cursor.start(&[&[]])[0];
    // What is still to come is reckoned at the first one's pace, or else the longest would seem the best.
    let states = cursor.follow(start, &tokens[0]);
    cursor.predict(&states);
    let total: f32 = states.iter().zip(&tokens[0]).map(|(&state, &token)| cursor.log_prob(state, token)).sum();
    let per_piece = total / states.len() as f32;
    let mut live = Vec::from_iter((0..tokens.len()).map(|number| Partial { number, state: start, log_prob: 0.0 }));
    for at in 0..tokens.iter().map(Vec::len).max().unwrap_or(0) {
        let unfinished: Vec<_> = live.iter_mut().filter(|partial| at < tokens[partial.number].len()).collect();
        let steps: Vec<_> = unfinished.iter().map(|partial| (partial.state, tokens[partial.number][at])).collect();
        for (partial, (log_prob, next)) in unfinished.into_iter().zip(cursor.extend(&steps)) {
            partial.state = next;
            partial.log_prob += log_prob;
        }
        let estimate = |&Partial { number, log_prob, .. }: &Partial| {
            pruning.others[number] / pruning.weight
                + log_prob
                + per_piece * tokens[number].len().saturating_sub(at + 1) as f32
        };
        live.sort_by(|a, b| estimate(b).total_cmp(&estimate(a)));
        let floor = estimate(&live[pruning.n_best - 1]) - MARGIN;
        live.truncate(pruning.n_best.max(live.partition_point(|partial| estimate(partial) >= floor)));
    }
    let mut found = vec![None; tokens.len()];
    live.into_iter().for_each(|Partial { number, log_prob, .. }| found[number] = Some(log_prob));
    found
}

impl Scorer for PieceScorer<'_> {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        Word(self.model.fused.end().0)
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        Box::new(PieceCursor {
            pieces: self,
            network: self.model.fused.cursor(width),
            prefixes: Vec::new(),
            children: FxHashMap::default(),
        })
    }
}

/// The start of a translation, and the network's state after it.
struct Prefix {
    state: State,
    tokens: Vec<Word>,
}

struct PieceCursor<'a> {
    pieces: &'a PieceScorer<'a>,
    network: Box<dyn Cursor<[Piece], Piece> + 'a>,
    /// The prefix of each of this cursor's states. The first is empty.
    prefixes: Vec<Prefix>,
    children: FxHashMap<(State, Word), State>,
}

impl Cursor<[Word], Word> for PieceCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        if self.prefixes.is_empty() {
            self.prefixes
                .push(Prefix { state: self.network.start(&[&self.pieces.sentence.input])[0], tokens: Vec::new() });
        }
        vec![State(0); sources.len()]
    }

    /// Past the network's longest output, the state stays as it is.
    fn advance(&mut self, state: State, token: Word) -> State {
        if self.prefixes[state.index()].tokens.len() >= self.pieces.model.longest {
            return state;
        }
        let token = self.pieces.next_stand_in(&self.prefixes[state.index()].tokens, token);
        *self.children.entry((state, token)).or_insert_with(|| {
            let before = &self.prefixes[state.index()];
            self.prefixes.push(Prefix {
                state: self.network.advance(before.state, Piece(token.0)),
                tokens: [&before.tokens, &[token][..]].concat(),
            });
            State(self.prefixes.len() as u32 - 1)
        })
    }

    fn predict(&mut self, states: &[State]) {
        self.network.predict(&states.iter().map(|state| self.prefixes[state.index()].state).collect::<Vec<_>>());
    }

    fn log_prob(&self, state: State, token: Word) -> f32 {
        let Prefix { state, tokens } = &self.prefixes[state.index()];
        self.network.log_prob(*state, Piece(self.pieces.next_stand_in(tokens, token).0))
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn merge_key(&self, state: State) -> u64 {
        let prefix = &self.prefixes[state.index()].tokens;
        let context = self.pieces.context;
        FxBuildHasher.hash_one(&prefix[if context == 0 { 0 } else { prefix.len().saturating_sub(context) }..])
    }

    fn retain(&mut self, live: &[State]) {
        if live.is_empty() {
            self.prefixes.clear();
            self.children.clear();
            self.network.retain(&[]);
        }
    }
}
