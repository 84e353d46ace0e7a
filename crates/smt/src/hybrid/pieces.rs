//! A network as a scorer for the phrase decoder, whose tokens are then the network's pieces.

use std::hash::BuildHasher;

use lichen_core::text::{Format, breakable, without_emphasis};
use lichen_core::{Cursor, Piece, Scorer, State, Word};
use lichen_nmt::{EncodedSentence, TranslationModel};
use rustc_hash::{FxBuildHasher, FxHashMap};

/// A translation that is this far behind, in the network's log probability, seldom catches up.
const MARGIN: f32 = 9.0;

/// What decides among some translations, beside the network.
#[derive(Clone, Copy)]
pub struct Race<'a> {
    /// Each one's score from its other features.
    pub others: &'a [f32],
    /// The network's.
    pub weight: f32,
    /// How many are wanted.
    pub winners: usize,
}

/// For one sentence. A prefix is worked out once, however many derivations lead to it.
pub struct Pieces<'a> {
    model: &'a TranslationModel,
    sentence: EncodedSentence,
    /// States merge when so many of their last pieces agree (Auli and Gao, 2014), or with 0 only when all do.
    context: usize,
}

impl<'a> Pieces<'a> {
    pub fn new(model: &'a TranslationModel, source: &str, format: Format, context: usize) -> Self {
        let mut sentence = model.codec.source(&plain(model, source), format);
        sentence.input.truncate(model.longest);
        Self { model, sentence, context }
    }

    /// For some text of a translation. `spaced` is whether a space, or the start, comes before it.
    pub fn tokens(&self, text: &str, spaced: bool) -> Vec<Word> {
        let codec = &self.model.codec;
        let sentence = &self.sentence;
        let tokens = codec.continuation(sentence, &plain(self.model, text), spaced).1;
        tokens.into_iter().map(|token| Word(codec.read_back(sentence, token).0)).collect()
    }

    fn whole(&self, translations: &[String]) -> Vec<Vec<Word>> {
        translations.iter().map(|text| [self.tokens(text, true), vec![self.end()]].concat()).collect()
    }

    /// A phrase cannot tell which of several like slots it has, so it gets the first that `prefix` lacks.
    fn in_turn(&self, prefix: &[Word], token: Word) -> Word {
        let spans = &self.sentence.spans;
        let form = |protected: usize, word: Word| spans[protected].stand_in.iter().position(|piece| piece.0 == word.0);
        let Some((first, spacing)) = (0..spans.len()).find_map(|protected| Some((protected, form(protected, token)?)))
        else {
            return token;
        };
        let is_unused = |protected: usize| prefix.iter().all(|&word| form(protected, word).is_none());
        let unused =
            (first..spans.len()).find(|&protected| spans[protected].text == spans[first].text && is_unused(protected));
        unused.map_or(token, |protected| Word(spans[protected].stand_in[spacing].0))
    }
}

/// Without the pairs of tags, which the network never sees.
fn plain(model: &TranslationModel, text: &str) -> String {
    if model.codec.is_tokenized { text.to_owned() } else { without_emphasis(&breakable(text)).0.trim().to_owned() }
}

/// Eq. 173, in one batch.
pub(super) fn log_probs(model: &TranslationModel, source: &str, format: Format, translations: &[String]) -> Vec<f32> {
    let pieces = Pieces::new(model, source, format, 0);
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

/// The same a piece at a time, with `None` for a translation that falls too far behind on the way.
pub(super) fn race(
    model: &TranslationModel,
    source: &str,
    format: Format,
    translations: &[String],
    race: Race,
) -> Vec<Option<f32>> {
    if race.winners >= translations.len() || race.weight <= 0.0 {
        return log_probs(model, source, format, translations).into_iter().map(Some).collect();
    }
    let pieces = Pieces::new(model, source, format, 0);
    let mut cursor = pieces.cursor(1);
    let tokens = pieces.whole(translations);
    let start = cursor.start(&[&[]])[0];
    // What is still to come is reckoned at the first one's pace, or else the longest would seem the best.
    let states = cursor.follow(start, &tokens[0]);
    cursor.predict(&states);
    let total: f32 = states.iter().zip(&tokens[0]).map(|(&state, &token)| cursor.log_prob(state, token)).sum();
    let pace = total / states.len() as f32;
    let mut runners = Vec::from_iter((0..tokens.len()).map(|number| (number, start, 0.0)));
    for at in 0..tokens.iter().map(Vec::len).max().unwrap_or(0) {
        let going: Vec<_> = runners.iter_mut().filter(|runner| at < tokens[runner.0].len()).collect();
        let steps: Vec<_> = going.iter().map(|runner| (runner.1, tokens[runner.0][at])).collect();
        for (runner, (log_prob, next)) in going.into_iter().zip(cursor.extend(&steps)) {
            runner.1 = next;
            runner.2 += log_prob;
        }
        let standing = |&(number, _, log_prob): &(usize, State, f32)| {
            race.others[number] / race.weight + log_prob + pace * tokens[number].len().saturating_sub(at + 1) as f32
        };
        runners.sort_by(|a, b| standing(b).total_cmp(&standing(a)));
        let floor = standing(&runners[race.winners - 1]) - MARGIN;
        runners.truncate(race.winners.max(runners.partition_point(|runner| standing(runner) >= floor)));
    }
    let mut found = vec![None; tokens.len()];
    runners.into_iter().for_each(|(number, _, log_prob)| found[number] = Some(log_prob));
    found
}

impl Scorer for Pieces<'_> {
    type Source = [Word];
    type Token = Word;

    fn end(&self) -> Word {
        Word(self.model.joined.end().0)
    }

    fn cursor(&self, width: usize) -> Box<dyn Cursor<[Word], Word> + '_> {
        let (prefixes, children) = Default::default();
        Box::new(PiecesCursor { pieces: self, network: self.model.joined.cursor(width), prefixes, children })
    }
}

struct PiecesCursor<'a> {
    pieces: &'a Pieces<'a>,
    network: Box<dyn Cursor<[Piece], Piece> + 'a>,
    /// The first is the empty one.
    prefixes: Vec<(State, Vec<Word>)>,
    children: FxHashMap<(State, Word), State>,
}

impl Cursor<[Word], Word> for PiecesCursor<'_> {
    fn start(&mut self, sources: &[&[Word]]) -> Vec<State> {
        if self.prefixes.is_empty() {
            self.prefixes.push((self.network.start(&[&self.pieces.sentence.input])[0], Vec::new()));
        }
        vec![State(0); sources.len()]
    }

    /// Past the network's longest output, the state stays as it is.
    fn advance(&mut self, state: State, token: Word) -> State {
        if self.prefixes[state.index()].1.len() >= self.pieces.model.longest {
            return state;
        }
        let token = self.pieces.in_turn(&self.prefixes[state.index()].1, token);
        *self.children.entry((state, token)).or_insert_with(|| {
            let (before, prefix) = &self.prefixes[state.index()];
            self.prefixes.push((self.network.advance(*before, Piece(token.0)), [prefix, &[token][..]].concat()));
            State(self.prefixes.len() as u32 - 1)
        })
    }

    fn predict(&mut self, states: &[State]) {
        self.network.predict(&states.iter().map(|state| self.prefixes[state.index()].0).collect::<Vec<_>>());
    }

    fn log_prob(&self, state: State, token: Word) -> f32 {
        let (state, prefix) = &self.prefixes[state.index()];
        self.network.log_prob(*state, Piece(self.pieces.in_turn(prefix, token).0))
    }

    fn best(&self, _: State) -> &[(Word, f32)] {
        &[]
    }

    fn merge_key(&self, state: State) -> u64 {
        let prefix = &self.prefixes[state.index()].1;
        let context = self.pieces.context;
        FxBuildHasher.hash_one(&prefix[if context == 0 { 0 } else { prefix.len().saturating_sub(context) }..])
    }

    fn retain(&mut self, live: &[State]) {
        if live.is_empty() {
            (self.prefixes, self.children) = Default::default();
            self.network.retain(&[]);
        }
    }
}
