//! The evidence of the fuzzy matches: every token of their translations votes for being the next piece of ours.

use std::ops::Range;

use lichen_core::{Columns, Piece, Prior, Step, dot};
use rustc_hash::FxHashMap;

use super::match_tokens::{MatchToken, match_tokens};
use crate::fuzzy::Found;
use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

/// The number of ways to weigh a token's vote: by the suffix that it shares with the prefix, by where an edit of the
/// whole match stands, as part of a phrase that is due, and as the start of one.
const VIEWS: usize = 4;
const SHARES: [&str; VIEWS] = ["match.suffix", "match.edit", "match.phrase", "match.opening"];
const LOG_SHARES: [&str; VIEWS] = ["match.log_suffix", "match.log_edit", "match.log_phrase", "match.log_opening"];
const TOTALS: [&str; VIEWS] = ["match.suffix_total", "match.edit_total", "match.phrase_total", "match.opening_total"];

const PROPOSALS: usize = 14;
const LONGEST_RUN: f32 = 6.0;

/// A stretch is sure if its match is this similar and well followed, for as long as its tokens have this support.
const SURE_MATCH: f32 = 0.4;
const SURE_SUPPORT: f32 = 0.6;

struct Match {
    match_tokens: Range<usize>,
    similarity: f32,
    /// For each piece of our sentence, one if the match lacks it.
    novel: Vec<f32>,
}

/// The votes of all match tokens for one piece at one step.
#[derive(Clone, Copy, Default)]
struct Votes {
    weights: [f32; VIEWS],
    longest_run: f32,
    /// The strongest token's index, its match's index, and its strength.
    best: (usize, usize, f32),
}

/// The evidence of the fuzzy matches. The state holds, for each token, how many pieces before it end the prefix (its
/// run) and how well an edit of its match into the prefix would stop at it (its track); and for each match, how well it
/// has predicted the last pieces (its fit).
pub struct MatchPrior<'a> {
    stems: &'a Stems,
    matches: Vec<Match>,
    match_tokens: Vec<MatchToken>,
    /// For each token, the index of its piece's votes and the part of its weights that never changes.
    fixed: Vec<(usize, [f32; VIEWS])>,
    votes_of: FxHashMap<Piece, usize>,
    /// The votes for each distinct piece. The last entry stays empty, for pieces that no match has.
    all_votes: Vec<Votes>,
    totals: [f32; VIEWS],
    known: [f32; 3],
    /// For each match, at this step, the attention on what it lacks.
    novel_attention: Vec<f32>,
    /// The match that an edit follows best.
    leader: usize,
    /// The pieces with a fair share of the weights, and that share, best first.
    ranked: Vec<(f32, Piece)>,
}

impl<'a> MatchPrior<'a> {
    pub fn new(tables: &Tables, stems: &'a Stems, ours: &[Stem], shapes: &[Shape], found: &Found) -> Self {
        let mut matches = Vec::new();
        let mut all = Vec::new();
        let mut fixed = Vec::new();
        let mut votes_of = FxHashMap::default();
        for &(pair, similarity) in &found.matches {
            let first = all.len();
            let sharp = (9.0 * (similarity - 1.0)).exp();
            let soft = (2.5 * (similarity - 1.0)).exp();
            let (match_tokens, novel) = match_tokens(tables, stems, ours, shapes, pair);
            for token in match_tokens {
                let next = votes_of.len();
                let [before, after] = token.context.map(f32::from);
                let phrase = soft
                    * (0.02 + token.support)
                    * (1.0 + before)
                    * (1.0 + after)
                    * if token.whole_word { 1.0 } else { 0.2 };
                let weights =
                    [sharp, sharp * (0.05 + token.support), phrase, phrase * if token.opens { 1.0 } else { 0.1 }];
                fixed.push((*votes_of.entry(token.piece).or_insert(next), weights));
                all.push(token);
            }
            matches.push(Match { match_tokens: first..all.len(), similarity, novel });
        }
        let all_votes = vec![Votes::default(); votes_of.len() + 1];
        Self {
            stems,
            matches,
            match_tokens: all,
            fixed,
            votes_of,
            all_votes,
            totals: [0.0; VIEWS],
            known: found.known,
            novel_attention: Vec::new(),
            leader: 0,
            ranked: Vec::new(),
        }
    }

    fn split<'s>(&self, state: &'s [f32]) -> [&'s [f32]; 3] {
        let (runs, rest) = state.split_at(self.match_tokens.len());
        let (tracks, fits) = rest.split_at(self.match_tokens.len());
        [runs, tracks, fits]
    }

    /// Lets the track skip pieces, cheaply where our sentence lacks their source. Scales its peak to one, and returns
    /// what the peak was.
    fn spread(match_tokens: &[MatchToken], tracks: &mut [f32]) -> f32 {
        let peak = tracks.iter().copied().fold(1e-3, f32::max);
        let mut carried = 0.0f32;
        for (token, track) in match_tokens.iter().zip(tracks) {
            *track = carried.max(*track / peak).max(0.02);
            carried = *track * (0.9 - 0.6 * token.support);
        }
        peak
    }
}

impl Prior for MatchPrior<'_> {
    fn start(&self) -> Vec<f32> {
        let count = self.match_tokens.len();
        let mut state = vec![0.0; 2 * count];
        for Match { match_tokens, .. } in &self.matches {
            state[match_tokens.start] = 1.0;
            state[count + match_tokens.start] = 1.0;
            Self::spread(&self.match_tokens[match_tokens.clone()], &mut state[count..][match_tokens.clone()]);
        }
        state.resize(2 * count + self.matches.len(), 1.0);
        state
    }

    fn advance(&self, state: &mut [f32], piece: Piece, links: &mut [f32]) {
        let stem = self.stems.target(piece).0;
        let (runs, rest) = state.split_at_mut(self.match_tokens.len());
        let (tracks, fits) = rest.split_at_mut(self.match_tokens.len());
        for (Match { match_tokens: span, similarity, .. }, fit) in self.matches.iter().zip(fits) {
            let match_tokens = &self.match_tokens[span.clone()];
            let tracks = &mut tracks[span.clone()];
            let mut next_run = 0.0;
            let mut next_track = 0.0f32;
            for ((token, run), track) in match_tokens.iter().zip(&mut runs[span.clone()]).zip(&mut *tracks) {
                let old_run = *run;
                let old_track = *track;
                *run = next_run;
                *track = next_track.max(0.35 * old_track);
                if token.stem == stem {
                    next_run = (old_run + 1.0).min(LONGEST_RUN);
                    next_track = old_track;
                    links[token.pointer] += 0.3 * similarity * old_track * token.support;
                } else {
                    next_run = 0.0;
                    next_track = old_track * (0.5 - 0.3 * token.support);
                }
            }
            *fit = fit.powf(0.75) * Self::spread(match_tokens, tracks);
        }
    }

    fn stretch_after(&self, state: &[f32], piece: Piece) -> Vec<(Piece, usize)> {
        let [_, tracks, fits] = self.split(state);
        let places = self.matches.iter().zip(fits).flat_map(|(found, fit)| {
            let same = found.match_tokens.clone().filter(|&at| self.match_tokens[at].piece == piece);
            same.map(move |at| (found.similarity * fit.sqrt() * tracks[at], at + 1..found.match_tokens.end))
        });
        let best = places.filter(|place| place.0 >= SURE_MATCH).max_by(|a, b| a.0.total_cmp(&b.0));
        let tokens = self.match_tokens[best.map_or(0..0, |best| best.1)].iter();
        tokens.take_while(|token| token.support >= SURE_SUPPORT).map(|token| (token.piece, token.pointer)).collect()
    }

    fn propose(&mut self, state: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        let [runs, tracks, fits] = self.split(state);
        let due = |i: usize| {
            let attention = step.attention[i];
            let uncovered = step.uncovered[i];
            [(attention + 0.05) * (uncovered.max(step.focus[i]) + 0.1), (attention + 0.01) * (uncovered + 0.03)]
        };
        let due: Vec<[f32; 2]> = (0..step.attention.len()).map(due).collect();
        self.all_votes.fill(Votes::default());
        self.totals = [1e-9; VIEWS];
        self.novel_attention.splice(.., self.matches.iter().map(|found| dot(&found.novel, step.attention)));
        let lead = |number: &usize| fits[*number] * self.matches[*number].similarity.powi(6);
        self.leader = (0..self.matches.len()).max_by(|a, b| lead(a).total_cmp(&lead(b))).unwrap_or(0);
        for (number, (found, fit)) in self.matches.iter().zip(fits).enumerate() {
            let fit = fit * (1.1 - self.novel_attention[number]);
            for index in found.match_tokens.clone() {
                let (votes, fixed) = self.fixed[index];
                let [due, opening] = due[self.match_tokens[index].pointer];
                let suffix = (0.1 + runs[index]).powi(2);
                let track = tracks[index];
                let varying = [suffix, fit * track * track * track, suffix * due, opening];
                let votes = &mut self.all_votes[votes];
                let weights: [f32; VIEWS] = std::array::from_fn(|view| fixed[view] * varying[view]);
                for (view, weight) in weights.into_iter().enumerate() {
                    votes.weights[view] += weight;
                    self.totals[view] += weight;
                }
                votes.longest_run = votes.longest_run.max(runs[index]);
                let strength = 30.0 * weights[1] + weights[2] + 0.1 * weights[3];
                if strength > votes.best.2 {
                    votes.best = (index, number, strength);
                }
            }
        }
        let share = |votes: &Votes| (0..VIEWS).map(|view| votes.weights[view] / self.totals[view]).sum::<f32>();
        let ranked = self.all_votes.iter().map(|votes| (share(votes), votes.best.0)).filter(|entry| entry.0 > 0.004);
        self.ranked.splice(.., ranked.map(|(share, index)| (share, self.match_tokens[index].piece)));
        self.ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.ranked.truncate(PROPOSALS);
        candidates.extend(self.ranked.iter().map(|entry| entry.1));
        if let Some(&(_, best)) = self.ranked.first() {
            self.stems.add_variants(self.stems.target(best).0, candidates);
        }
    }

    fn describe(&mut self, state: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let [runs, tracks, fits] = self.split(state);
        let votes = |piece| self.all_votes[self.votes_of.get(piece).copied().unwrap_or(self.all_votes.len() - 1)];
        let rows: Vec<Votes> = candidates.iter().map(votes).collect();
        for view in 0..VIEWS {
            let shares = || rows.iter().map(|row| row.weights[view] / self.totals[view]);
            columns.add(SHARES[view], shares());
            columns.add_log(LOG_SHARES[view], shares());
            columns.add_shared(TOTALS[view], self.totals[view].ln() / 5.0);
        }
        let variants = |&piece: &Piece| {
            let others = self.ranked.iter().filter(|entry| entry.1 != piece && self.stems.are_variants(entry.1, piece));
            others.map(|entry| entry.0).sum::<f32>() / VIEWS as f32
        };
        columns.add("match.variants", candidates.iter().map(|piece| variants(piece).sqrt()));
        columns.add("match.longest_run", rows.iter().map(|row| row.longest_run / LONGEST_RUN));
        let mut of_best = |name, value: &dyn Fn(&MatchToken, usize, usize) -> f32| {
            let best = |&Votes { best: (index, number, strength), .. }| match strength > 0.0 {
                true => value(&self.match_tokens[index], index, number),
                false => 0.0,
            };
            columns.add(name, rows.iter().map(best));
        };
        of_best("witness.similarity", &|_, _, number| self.matches[number].similarity);
        of_best("witness.fit", &|_, _, number| fits[number].sqrt());
        of_best("witness.run", &|_, index, _| (runs[index] / LONGEST_RUN).sqrt());
        of_best("witness.track", &|_, index, _| tracks[index]);
        of_best("witness.support", &|token, _, _| token.support);
        of_best("witness.next_support", &|_, index, _| {
            self.match_tokens.get(index + 1).map_or(1.0, |next| next.support)
        });
        of_best("witness.before", &|token, _, _| (f32::from(token.context[0]) / 4.0).sqrt());
        of_best("witness.after", &|token, _, _| (f32::from(token.context[1]) / 4.0).sqrt());
        of_best("witness.whole_word", &|token, _, _| f32::from(token.whole_word));
        of_best("witness.opens", &|token, _, _| f32::from(token.opens));
        of_best("witness.attention", &|token, _, _| step.attention[token.pointer].sqrt());
        of_best("witness.uncovered", &|token, _, _| step.uncovered[token.pointer]);
        of_best("witness.focus", &|token, _, _| step.focus[token.pointer]);
        of_best("witness.novel_attention", &|_, _, number| self.novel_attention[number]);
        of_best("witness.novel_left", &|_, _, number| {
            dot(&self.matches[number].novel, step.uncovered).min(4.0).sqrt() / 2.0
        });
        of_best("witness.novel_passed", &|token, _, number| {
            let before = self.matches[number].novel[..token.pointer].iter().zip(step.uncovered).rev();
            before.take_while(|(novel, _)| **novel > 0.0).map(|(_, left)| left).sum::<f32>().min(4.0).sqrt() / 2.0
        });
        of_best("witness.passed", &|token, _, _| {
            step.uncovered[..token.pointer].iter().sum::<f32>().min(9.0).sqrt() / 3.0
        });
        of_best("witness.leads", &|_, _, number| f32::from(number == self.leader));
        let novel = self.matches.get(self.leader).map_or(&[][..], |leader| &leader.novel);
        columns.add_shared("leader.novel_attention", dot(novel, step.attention));
        columns.add_shared("leader.novel_left", dot(novel, step.uncovered).min(9.0).sqrt() / 2.0);
        columns.add_shared("leader.novel_focus", dot(novel, step.focus));
        columns.add_shared("match.agreement", self.ranked.first().map_or(0.0, |best| best.0 / VIEWS as f32));
        columns.add_shared("match.similarity", self.matches.first().map_or(0.0, |closest| closest.similarity));
        columns.add_shared("match.any_run", runs.iter().copied().fold(0.0, f32::max) / LONGEST_RUN);
        for (name, known) in
            ["match.known_pieces", "match.known_twos", "match.known_threes"].into_iter().zip(self.known)
        {
            columns.add_shared(name, known);
        }
    }
}
