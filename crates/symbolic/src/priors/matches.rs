//! The fuzzy matches' view: every piece of their translations is a witness for being the next piece of ours.

use std::ops::Range;

use lichen_core::{Columns, Piece, Prior, Step, dot};
use rustc_hash::FxHashMap;

use super::witnesses::{Witness, witnesses};
use crate::fuzzy::Found;
use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

/// Ways of weighing witnesses: by the suffix that they share with the prefix, by where an edit of the whole match
/// stands, as part of a phrase that is due, and as the start of one.
const VIEWS: usize = 4;
const SHARES: [&str; VIEWS] = ["match.suffix", "match.edit", "match.phrase", "match.opening"];
const LOG_SHARES: [&str; VIEWS] = ["match.log_suffix", "match.log_edit", "match.log_phrase", "match.log_opening"];
const TOTALS: [&str; VIEWS] = ["match.suffix_total", "match.edit_total", "match.phrase_total", "match.opening_total"];

const PROPOSALS: usize = 14;
const LONGEST_RUN: f32 = 6.0;

struct Match {
    witnesses: Range<usize>,
    similarity: f32,
    /// For each piece of our sentence, one if the match lacks it.
    novel: Vec<f32>,
}

/// All that the witnesses of one piece say at one step.
#[derive(Clone, Copy, Default)]
struct Tally {
    weights: [f32; VIEWS],
    longest_run: f32,
    /// Its strongest witness, with that one's match and strength.
    best: (usize, usize, f32),
}

/// The state holds, for each witness, how many pieces before it end the prefix (its run) and how well an edit of its
/// match into the prefix would stop at it (its track); and for each match, how well it has foretold the last pieces.
pub struct Matches<'a> {
    stems: &'a Stems,
    matches: Vec<Match>,
    witnesses: Vec<Witness>,
    /// For each witness, its piece's tally and the part of its weights that never changes.
    fixed: Vec<(usize, [f32; VIEWS])>,
    tally_of: FxHashMap<Piece, usize>,
    /// The last stays empty, for pieces that no match has.
    tallies: Vec<Tally>,
    totals: [f32; VIEWS],
    known: [f32; 3],
    /// For each match, at this step, the attention on what it lacks.
    novel_attention: Vec<f32>,
    /// The match that an edit follows best.
    leader: usize,
    /// The pieces with a fair share of the weights, and that share, best first.
    ranked: Vec<(f32, Piece)>,
}

impl<'a> Matches<'a> {
    pub fn new(tables: &Tables, stems: &'a Stems, ours: (&[Stem], &[Shape]), found: &Found) -> Self {
        let mut matches = Vec::new();
        let mut all = Vec::new();
        let mut fixed = Vec::new();
        let mut tally_of = FxHashMap::default();
        for &(pair, similarity) in &found.matches {
            let first = all.len();
            let [sharp, soft] = [9.0, 2.5].map(|rate| (rate * (similarity - 1.0)).exp());
            let (witnesses, novel) = witnesses(tables, stems, ours, pair);
            for witness in witnesses {
                let next = tally_of.len();
                let [before, after] = witness.context.map(f32::from);
                let phrase = soft
                    * (0.02 + witness.support)
                    * (1.0 + before)
                    * (1.0 + after)
                    * if witness.whole_word { 1.0 } else { 0.2 };
                let weights =
                    [sharp, sharp * (0.05 + witness.support), phrase, phrase * if witness.opens { 1.0 } else { 0.1 }];
                fixed.push((*tally_of.entry(witness.piece).or_insert(next), weights));
                all.push(witness);
            }
            matches.push(Match { witnesses: first..all.len(), similarity, novel });
        }
        let tallies = vec![Tally::default(); tally_of.len() + 1];
        Self {
            stems,
            matches,
            witnesses: all,
            fixed,
            tally_of,
            tallies,
            totals: [0.0; VIEWS],
            known: found.known,
            novel_attention: Vec::new(),
            leader: 0,
            ranked: Vec::new(),
        }
    }

    fn split<'s>(&self, state: &'s [f32]) -> [&'s [f32]; 3] {
        let (runs, rest) = state.split_at(self.witnesses.len());
        let (tracks, fits) = rest.split_at(self.witnesses.len());
        [runs, tracks, fits]
    }

    /// Lets the track skip pieces, cheaply where our sentence lacks their source. Scales its peak to one, and returns
    /// what the peak was.
    fn spread(witnesses: &[Witness], tracks: &mut [f32]) -> f32 {
        let peak = tracks.iter().copied().fold(1e-3, f32::max);
        let mut carried = 0.0f32;
        for (witness, track) in witnesses.iter().zip(tracks) {
            *track = carried.max(*track / peak).max(0.02);
            carried = *track * (0.9 - 0.6 * witness.support);
        }
        peak
    }
}

impl Prior for Matches<'_> {
    fn start(&self) -> Vec<f32> {
        let count = self.witnesses.len();
        let mut state = vec![0.0; 2 * count];
        for Match { witnesses, .. } in &self.matches {
            state[witnesses.start] = 1.0;
            state[count + witnesses.start] = 1.0;
            Self::spread(&self.witnesses[witnesses.clone()], &mut state[count..][witnesses.clone()]);
        }
        state.resize(2 * count + self.matches.len(), 1.0);
        state
    }

    fn advance(&self, state: &mut [f32], piece: Piece, links: &mut [f32]) {
        let stem = self.stems.target(piece).0;
        let (runs, rest) = state.split_at_mut(self.witnesses.len());
        let (tracks, fits) = rest.split_at_mut(self.witnesses.len());
        for (Match { witnesses: span, similarity, .. }, fit) in self.matches.iter().zip(fits) {
            let witnesses = &self.witnesses[span.clone()];
            let tracks = &mut tracks[span.clone()];
            let mut next_run = 0.0;
            let mut next_track = 0.0f32;
            for ((witness, run), track) in witnesses.iter().zip(&mut runs[span.clone()]).zip(&mut *tracks) {
                let old_run = *run;
                let old_track = *track;
                *run = next_run;
                *track = next_track.max(0.35 * old_track);
                if witness.stem == stem {
                    next_run = (old_run + 1.0).min(LONGEST_RUN);
                    next_track = old_track;
                    links[witness.pointer] += 0.3 * similarity * old_track * witness.support;
                } else {
                    next_run = 0.0;
                    next_track = old_track * (0.5 - 0.3 * witness.support);
                }
            }
            *fit = fit.powf(0.75) * Self::spread(witnesses, tracks);
        }
    }

    fn propose(&mut self, state: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        let [runs, tracks, fits] = self.split(state);
        let due = |i: usize| {
            let attention = step.attention[i];
            let uncovered = step.uncovered[i];
            [(attention + 0.05) * (uncovered.max(step.focus[i]) + 0.1), (attention + 0.01) * (uncovered + 0.03)]
        };
        let due: Vec<[f32; 2]> = (0..step.attention.len()).map(due).collect();
        self.tallies.fill(Tally::default());
        self.totals = [1e-9; VIEWS];
        self.novel_attention.splice(.., self.matches.iter().map(|found| dot(&found.novel, step.attention)));
        let lead = |number: &usize| fits[*number] * self.matches[*number].similarity.powi(6);
        self.leader = (0..self.matches.len()).max_by(|a, b| lead(a).total_cmp(&lead(b))).unwrap_or(0);
        for (number, (found, fit)) in self.matches.iter().zip(fits).enumerate() {
            let fit = fit * (1.1 - self.novel_attention[number]);
            for index in found.witnesses.clone() {
                let (tally, fixed) = self.fixed[index];
                let [due, opening] = due[self.witnesses[index].pointer];
                let suffix = (0.1 + runs[index]).powi(2);
                let track = tracks[index];
                let varying = [suffix, fit * track * track * track, suffix * due, opening];
                let tally = &mut self.tallies[tally];
                let weights: [f32; VIEWS] = std::array::from_fn(|view| fixed[view] * varying[view]);
                for (view, weight) in weights.into_iter().enumerate() {
                    tally.weights[view] += weight;
                    self.totals[view] += weight;
                }
                tally.longest_run = tally.longest_run.max(runs[index]);
                let strength = 30.0 * weights[1] + weights[2] + 0.1 * weights[3];
                if strength > tally.best.2 {
                    tally.best = (index, number, strength);
                }
            }
        }
        let share = |tally: &Tally| (0..VIEWS).map(|view| tally.weights[view] / self.totals[view]).sum::<f32>();
        let ranked = self.tallies.iter().map(|tally| (share(tally), tally.best.0)).filter(|entry| entry.0 > 0.004);
        self.ranked.splice(.., ranked.map(|(share, index)| (share, self.witnesses[index].piece)));
        self.ranked.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        self.ranked.truncate(PROPOSALS);
        candidates.extend(self.ranked.iter().map(|entry| entry.1));
        if let Some(&(_, best)) = self.ranked.first() {
            self.stems.add_variants(self.stems.target(best).0, candidates);
        }
    }

    fn describe(&mut self, state: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let [runs, tracks, fits] = self.split(state);
        let tally = |piece| self.tallies[self.tally_of.get(piece).copied().unwrap_or(self.tallies.len() - 1)];
        let rows: Vec<Tally> = candidates.iter().map(tally).collect();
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
        let mut of_best = |name, value: &dyn Fn(&Witness, usize, usize) -> f32| {
            let best = |&Tally { best: (index, number, strength), .. }| match strength > 0.0 {
                true => value(&self.witnesses[index], index, number),
                false => 0.0,
            };
            columns.add(name, rows.iter().map(best));
        };
        of_best("witness.similarity", &|_, _, number| self.matches[number].similarity);
        of_best("witness.fit", &|_, _, number| fits[number].sqrt());
        of_best("witness.run", &|_, index, _| (runs[index] / LONGEST_RUN).sqrt());
        of_best("witness.track", &|_, index, _| tracks[index]);
        of_best("witness.support", &|witness, _, _| witness.support);
        of_best("witness.next_support", &|_, index, _| self.witnesses.get(index + 1).map_or(1.0, |next| next.support));
        of_best("witness.before", &|witness, _, _| (f32::from(witness.context[0]) / 4.0).sqrt());
        of_best("witness.after", &|witness, _, _| (f32::from(witness.context[1]) / 4.0).sqrt());
        of_best("witness.whole_word", &|witness, _, _| f32::from(witness.whole_word));
        of_best("witness.opens", &|witness, _, _| f32::from(witness.opens));
        of_best("witness.attention", &|witness, _, _| step.attention[witness.pointer].sqrt());
        of_best("witness.uncovered", &|witness, _, _| step.uncovered[witness.pointer]);
        of_best("witness.focus", &|witness, _, _| step.focus[witness.pointer]);
        of_best("witness.novel_attention", &|_, _, number| self.novel_attention[number]);
        of_best("witness.novel_left", &|_, _, number| {
            dot(&self.matches[number].novel, step.uncovered).min(4.0).sqrt() / 2.0
        });
        of_best("witness.novel_passed", &|witness, _, number| {
            let before = self.matches[number].novel[..witness.pointer].iter().zip(step.uncovered).rev();
            before.take_while(|(novel, _)| **novel > 0.0).map(|(_, left)| left).sum::<f32>().min(4.0).sqrt() / 2.0
        });
        of_best("witness.passed", &|witness, _, _| {
            step.uncovered[..witness.pointer].iter().sum::<f32>().min(9.0).sqrt() / 3.0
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
