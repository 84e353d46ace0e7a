//! Beam search over many sentences at once. New sentences join the batch as others finish.

use lichen_core::{Cursor, Scorer, State};

/// The longest run of tokens that counts as a loop when it comes three times over.
const MAX_PERIOD: usize = 16;
/// The fewest tokens in a loop, so that one token must come six times.
const SHORTEST_LOOP: usize = 6;

/// The settings of a batched beam search.
#[derive(Clone, Copy)]
pub struct Beam {
    /// The most hypotheses for one sentence. The beam narrows by one for each that ends.
    pub width: usize,
    /// The pruning threshold: a hypothesis whose log probability is this far below the best one's is dropped.
    pub margin: f32,
    /// Two hypotheses that end alike share the better one's state from then on, so the scorer runs once for both. The worse
    /// stays as a runner-up, but can no longer overtake. Their common last tokens and the nats between them must add up to
    /// this.
    pub recombine: f32,
    /// The power of an output's length by which its log probability is divided. With 1, the score is the mean.
    pub length_penalty: f32,
    /// The most sentences in a batch.
    pub sentences: usize,
    /// The most source tokens in a batch, which bounds the memory. A longer sentence runs alone.
    pub tokens: usize,
}

/// One sentence to search for.
pub struct Job<'a, Source: ?Sized> {
    /// The caller's number for the sentence, which comes back with its hypotheses.
    pub id: usize,
    /// What the scorer conditions the output on.
    pub source: &'a Source,
    /// The source's length in tokens.
    pub size: usize,
    /// The most tokens in an output.
    pub limit: usize,
    /// Whether the output may fall into a loop. A weak network does, and a mean over its tokens rewards it.
    pub may_loop: bool,
}

/// A finished output of the search.
#[derive(Clone, Debug, PartialEq)]
pub struct Hypothesis<Token> {
    /// The output, without its end token.
    pub tokens: Vec<Token>,
    /// The sum, over the tokens and the end, of the log probability and the bonus, after the length penalty.
    pub score: f32,
    /// How surely the output [covers](Cursor::cover) each source token. It is empty if the scorer does not say.
    pub coverage: Vec<f32>,
    /// The sum of the [unguided log probabilities](Cursor::unguided_log_prob) of the tokens and the end, if the search found each one.
    pub unguided: Option<f32>,
}

struct Live<Token> {
    state: State,
    tokens: Vec<Token>,
    log_prob: f32,
    coverage: Vec<f32>,
    unguided: Option<f32>,
    /// The [pending rules](Cursor::pending_rules) before the last token.
    rules: u64,
}

struct Sentence<Token> {
    id: usize,
    size: usize,
    limit: usize,
    may_loop: bool,
    live: Vec<Live<Token>>,
    ended: Vec<Hypothesis<Token>>,
}

impl Beam {
    /// Searches every job, and calls `done` with its id and its hypotheses, best first, as each finishes.
    pub fn search<'a, S: Scorer<Source: 'a> + ?Sized>(
        &self,
        scorer: &S,
        mut jobs: impl Iterator<Item = Job<'a, S::Source>>,
        mut done: impl FnMut(usize, Vec<Hypothesis<S::Token>>),
    ) {
        // A greedy search needs a second choice, for when its first would close a loop.
        let mut cursor = scorer.cursor(self.width.max(2));
        let mut batch: Vec<Sentence<S::Token>> = Vec::new();
        loop {
            let joining = self.refill(&batch, &mut jobs);
            let starts = cursor.start(&joining.iter().map(|job| job.source).collect::<Vec<_>>());
            batch.extend(joining.into_iter().zip(starts).map(|(Job { id, size, limit, may_loop, .. }, state)| {
                let (tokens, coverage) = Default::default();
                let live = vec![Live { state, tokens, log_prob: 0.0, coverage, unguided: Some(0.0), rules: 0 }];
                Sentence { id, size, limit, may_loop, live, ended: Vec::new() }
            }));
            if batch.is_empty() {
                return;
            }
            cursor.predict(&states(&batch));
            for sentence in &mut batch {
                self.step(sentence, &mut *cursor, scorer.end());
            }
            for mut sentence in batch.extract_if(.., |sentence| sentence.live.is_empty()) {
                sentence.ended.sort_by(|a, b| b.score.total_cmp(&a.score));
                done(sentence.id, sentence.ended);
            }
            cursor.retain(&states(&batch));
        }
    }

    /// Takes the jobs that join the batch. It waits until a fifth of the batch is free, because an encoder is faster on
    /// several sentences than on one.
    fn refill<'a, Source: ?Sized, Token>(
        &self,
        batch: &[Sentence<Token>],
        jobs: &mut impl Iterator<Item = Job<'a, Source>>,
    ) -> Vec<Job<'a, Source>> {
        let mut tokens: usize = batch.iter().map(|sentence| sentence.size).sum();
        let mut joining = Vec::new();
        if 5 * batch.len() <= 4 * self.sentences && 5 * tokens <= 4 * self.tokens {
            while batch.len() + joining.len() < self.sentences && tokens < self.tokens {
                let Some(job) = jobs.next() else { break };
                tokens += job.size;
                joining.push(job);
            }
        }
        joining
    }

    fn step<Source: ?Sized, Token: Copy + Eq>(
        &self,
        sentence: &mut Sentence<Token>,
        cursor: &mut dyn Cursor<Source, Token>,
        end: Token,
    ) {
        let live = std::mem::take(&mut sentence.live);
        let room = self.width - sentence.ended.len();
        let length = live[0].tokens.len() + 1;
        let divisor = (length as f32).powf(self.length_penalty);
        let mut options: Vec<(f32, &Live<Token>, Token)> = Vec::new();
        for parent in &live {
            let is_allowed = |choice: &&(Token, f32)| sentence.may_loop || !closes_loop(&parent.tokens, choice.0);
            let best = cursor.best(parent.state).iter().filter(is_allowed).take(self.width);
            options.extend(best.map(|&(token, log_prob)| {
                (parent.log_prob + log_prob + cursor.bonus(parent.state, token), parent, token)
            }));
        }
        options.sort_by(|a, b| b.0.total_cmp(&a.0));
        let best_ended = sentence.ended.iter().map(|ended| ended.score * divisor).fold(f32::MIN, f32::max);
        let floor = options.first().map_or(0.0, |best| best.0.max(best_ended)) - self.margin;
        for (log_prob, parent, token) in options.into_iter().take(room).take_while(|option| option.0 >= floor) {
            let (mut tokens, mut coverage) = (parent.tokens.clone(), parent.coverage.clone());
            let unguided =
                parent.unguided.and_then(|before| Some(before + cursor.unguided_log_prob(parent.state, token)?));
            if token == end {
                sentence.ended.push(Hypothesis { tokens, score: log_prob / divisor, coverage, unguided });
            } else {
                cursor.cover(parent.state, token, &mut coverage);
                tokens.push(token);
                let rules = cursor.pending_rules(parent.state);
                let ends_alike = |other: &&Live<Token>| {
                    let shared = other.tokens.iter().rev().zip(tokens.iter().rev()).take_while(|(a, b)| a == b).count();
                    other.rules == rules && shared > 0 && shared as f32 + other.log_prob - log_prob >= self.recombine
                };
                let (state, unguided) = match sentence.live.iter().find(ends_alike) {
                    Some(better) => (better.state, None),
                    None => (cursor.advance(parent.state, token), unguided),
                };
                sentence.live.push(Live { state, tokens, log_prob, coverage, unguided, rules });
            }
        }
        if length > sentence.limit || sentence.live.is_empty() {
            sentence.live.clear();
            if sentence.ended.is_empty() {
                // Nothing ended in time: better the best beginnings than no answer.
                let cut = |Live { tokens, log_prob, coverage, .. }| Hypothesis {
                    tokens,
                    score: log_prob / divisor,
                    coverage,
                    unguided: None,
                };
                sentence.ended.extend(live.into_iter().map(cut));
            }
        }
    }
}

fn closes_loop<Token: Copy + Eq>(tokens: &[Token], next: Token) -> bool {
    let back = |steps: usize| if steps == 0 { next } else { tokens[tokens.len() - steps] };
    (1..=MAX_PERIOD).any(|period| {
        let span = SHORTEST_LOOP.max(3 * period);
        span <= tokens.len() + 1 && (period..span).all(|steps| back(steps) == back(steps - period))
    })
}

fn states<Token>(batch: &[Sentence<Token>]) -> Vec<State> {
    batch.iter().flat_map(|sentence| &sentence.live).map(|live| live.state).collect()
}

#[test]
fn a_loop_is_three_turns_and_six_tokens() {
    let closes = |text: &str| closes_loop(&text.as_bytes()[..text.len() - 1], text.as_bytes()[text.len() - 1]);
    assert!(["aaaaaa", "xababab", "abcabcabc"].into_iter().all(closes));
    assert!(!["a", "xaaaaa", "xxabab", "xbcabcabc", "abababx"].into_iter().any(closes));
}
