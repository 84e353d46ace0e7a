//! The lexicon's view: which source pieces a candidate could translate, and whether they are due (Eq. 177-179).

use lichen_core::{Columns, Piece, Prior, Step, dot};
use rustc_hash::FxHashMap;

use super::magnitude;
use crate::Stems;
use crate::lexicon::Lexicon;
use crate::stems::Stem;

const PROPOSALS: usize = 5;

/// The evidence of the lexicon. The state holds, for each source piece, the probability that nothing in the prefix
/// accounts for it.
pub struct LexiconPrior<'a> {
    lexicon: &'a Lexicon,
    stems: &'a Stems,
    source: Vec<Stem>,
    /// Where each target stem's rows begin in `table`. Stems that translate nothing here share the zeros at 0.
    rows: FxHashMap<Stem, usize>,
    /// For each target stem, `forward` and then `backward` for each source piece.
    table: Vec<f32>,
    /// For each source piece, how often the memory has it, on a log scale.
    counts: Vec<f32>,
    /// For each source piece, how surely something in a translation accounts for it.
    weights: Vec<f32>,
}

#[derive(Default)]
struct Row {
    attended: [f32; 2],
    due: [f32; 2],
    best: [f32; 2],
    mutual: f32,
    unexplained: f32,
    same: f32,
    next: f32,
    frontier: f32,
    expected: f32,
    written: f32,
    count: u32,
}

impl<'a> LexiconPrior<'a> {
    pub fn new(lexicon: &'a Lexicon, stems: &'a Stems, source: &[Stem]) -> Self {
        let len = source.len();
        let mut rows = FxHashMap::default();
        let mut table = vec![0.0; 2 * len];
        let mut weights = vec![0.0; len];
        for (position, &stem) in source.iter().enumerate() {
            for translation in lexicon.translations(stem) {
                let row = *rows.entry(translation.target).or_insert_with(|| {
                    table.resize(table.len() + 2 * len, 0.0);
                    table.len() - 2 * len
                });
                table[row + position] = translation.forward;
                table[row + len + position] = translation.backward;
                weights[position] += translation.forward * translation.backward;
            }
        }
        weights.iter_mut().for_each(|weight: &mut f32| *weight = weight.min(1.0));
        weights[len - 1] = 0.0;
        let counts = source.iter().map(|&stem| magnitude(lexicon.occurrences(stem)[0])).collect();
        Self { lexicon, stems, source: source.to_vec(), rows, table, counts, weights }
    }

    fn row(&self, stem: Stem) -> (&[f32], &[f32]) {
        let first = self.rows.get(&stem).copied().unwrap_or(0);
        self.table[first..first + 2 * self.source.len()].split_at(self.source.len())
    }

    fn measure(&self, stem: Stem, unexplained: &[f32], step: Step, frontier: usize) -> Row {
        let mut row = Row { count: self.lexicon.occurrences(stem)[1], ..Row::default() };
        let (forward, backward) = self.row(stem);
        for (i, (&f, &b)) in forward.iter().zip(backward).enumerate().filter(|(_, (f, b))| **f + **b > 0.0) {
            for (side, probability) in [f, b].into_iter().enumerate() {
                row.attended[side] += probability * step.attention[i];
                row.due[side] = row.due[side].max(probability * step.uncovered[i]);
                row.best[side] = row.best[side].max(probability);
            }
            row.mutual = row.mutual.max(f * b * step.uncovered[i].max(step.focus[i]));
            row.unexplained = row.unexplained.max(b * unexplained[i]);
            row.same += f * step.focus[i];
            row.next += f * i.checked_sub(1).map_or(f32::from(step.prefix.is_empty()), |before| step.focus[before]);
            row.expected += f;
        }
        row.frontier = forward[frontier];
        row
    }
}

impl Prior for LexiconPrior<'_> {
    fn start(&self) -> Vec<f32> {
        vec![1.0; self.source.len()]
    }

    fn advance(&self, unexplained: &mut [f32], piece: Piece, links: &mut [f32]) {
        let stem = self.stems.target(piece).0;
        let (forward, backward) = self.row(stem);
        for (i, link) in links.iter_mut().enumerate() {
            *link += forward[i] * (0.5 + backward[i]);
            unexplained[i] *= if self.source[i] == stem { 0.0 } else { (1.0 - 2.0 * backward[i]).max(0.0) };
        }
    }

    fn propose(&mut self, _: &[f32], step: Step, candidates: &mut Vec<Piece>) {
        let mut likely: Vec<(f32, Stem)> = Vec::new();
        for (i, &stem) in self.source.iter().enumerate() {
            let due = step.attention[i] + 0.1 * step.uncovered[i];
            likely.extend(
                self.lexicon.translations(stem).iter().take(4).map(|found| (due * found.forward, found.target)),
            );
        }
        likely.retain(|entry| entry.0 > 0.005);
        likely.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        likely.iter().take(PROPOSALS).for_each(|entry| self.stems.add_variants(entry.1, candidates));
    }

    fn describe(&mut self, unexplained: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let written: Vec<Stem> = step.prefix.iter().map(|&piece| self.stems.target(piece).0).collect();
        let frontier = step.uncovered.iter().position(|&left| left > 0.5).unwrap_or(self.source.len() - 1);
        let measure = |&piece: &Piece| {
            let stem = self.stems.target(piece).0;
            let written = written.iter().filter(|&&earlier| earlier == stem).count() as f32;
            Row { written, ..self.measure(stem, unexplained, step, frontier) }
        };
        let rows: Vec<Row> = candidates.iter().map(measure).collect();
        columns.add_log("lexicon.forward_attended", rows.iter().map(|row| row.attended[0]));
        columns.add_log("lexicon.backward_attended", rows.iter().map(|row| row.attended[1]));
        columns.add("lexicon.attended", rows.iter().map(|row| row.attended[0]));
        columns.add_log("lexicon.forward_due", rows.iter().map(|row| row.due[0]));
        columns.add_log("lexicon.backward_due", rows.iter().map(|row| row.due[1]));
        columns.add_log("lexicon.forward_best", rows.iter().map(|row| row.best[0]));
        columns.add_log("lexicon.backward_best", rows.iter().map(|row| row.best[1]));
        columns.add("lexicon.mutual", rows.iter().map(|row| row.mutual.sqrt()));
        columns.add("lexicon.explains", rows.iter().map(|row| row.unexplained));
        columns.add_log("lexicon.same_source", rows.iter().map(|row| row.same));
        columns.add_log("lexicon.next_source", rows.iter().map(|row| row.next));
        columns.add_log("lexicon.frontier", rows.iter().map(|row| row.frontier));
        columns.add("lexicon.owed", rows.iter().map(|row| (row.expected - row.written).clamp(-1.5, 1.5)));
        columns.add("lexicon.written", rows.iter().map(|row| row.written.min(3.0) / 2.0));
        columns.add_log("lexicon.target_count", rows.iter().map(|row| row.count as f32 * 1e-4));
        let missing = || unexplained.iter().zip(&self.weights).map(|(left, weight)| left * weight);
        columns.add_shared("lexicon.missing", missing().sum::<f32>().ln_1p());
        columns.add_shared("lexicon.most_missing", missing().fold(0.0, f32::max));
        columns.add_shared("lexicon.attended_missing", missing().zip(step.attention).map(|(a, b)| a * b).sum());
        columns.add_shared("lexicon.attended_count", dot(step.attention, &self.counts));
        let unseen = self.counts.iter().map(|&count| f32::from(count == 0.0));
        columns.add_shared("lexicon.attended_unseen", unseen.clone().zip(step.attention).map(|(a, b)| a * b).sum());
        columns.add_shared("lexicon.unseen_left", unseen.zip(step.uncovered).map(|(a, b)| a * b).sum::<f32>().ln_1p());
    }
}
