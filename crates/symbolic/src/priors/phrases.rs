//! Whether the phrase that a candidate would go on with translates something in this sentence, by the whole memory.

use lichen_core::{Columns, Piece, Prior, Step};
use rustc_hash::FxHashMap;

use crate::inverse_phrases::{PHRASE_LENGTHS, Source};
use crate::stems::Stem;
use crate::{Stems, Tables};

const NAMES: [[&str; 5]; PHRASE_LENGTHS.len()] = [
    ["two.count", "two.here", "two.elsewhere", "two.due", "two.forward"],
    ["three.count", "three.here", "three.elsewhere", "three.due", "three.forward"],
];

pub struct PhrasePrior<'a> {
    tables: &'a Tables,
    stems: &'a Stems,
    source: Vec<Stem>,
    /// For each source stem: how often the memory has it, and how much it is due at this step.
    ours: FxHashMap<Stem, (f32, f32)>,
}

#[derive(Default)]
struct Row {
    count: f32,
    /// The share of the phrase's occurrences that came from our source's stems.
    here: f32,
    /// The share that came from the likeliest stem that our source lacks.
    elsewhere: f32,
    /// `here`, with each stem weighed by how much it is due to be translated.
    due: f32,
    /// The share of a due stem's occurrences that gave the phrase.
    forward: f32,
}

impl<'a> PhrasePrior<'a> {
    pub fn new(tables: &'a Tables, stems: &'a Stems, source: &[Stem]) -> Self {
        let ours = source.iter().map(|&stem| (stem, (tables.lexicon.occurrences(stem)[0] as f32 + 0.5, 0.0))).collect();
        Self { tables, stems, source: source.to_vec(), ours }
    }

    fn measure(&self, prefix: &[Stem], piece: Piece, len: usize) -> Row {
        let (count, sources) = self.tables.inverse_phrases.of(prefix, self.stems.target(piece).0, len);
        let mut row = Row { count: count as f32, ..Row::default() };
        for &Source(stem, count) in sources {
            let share = count as f32 / (row.count + 0.3);
            match self.ours.get(&stem) {
                Some(&(occurrences, due)) => {
                    row.here += share;
                    row.due += share * due;
                    row.forward = row.forward.max(due * (count as f32 / occurrences).min(1.0));
                }
                None => row.elsewhere = row.elsewhere.max(share),
            }
        }
        row
    }
}

impl Prior for PhrasePrior<'_> {
    fn describe(&mut self, _: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        self.ours.values_mut().for_each(|entry| entry.1 = 0.0);
        for (i, stem) in self.source.iter().enumerate() {
            let due = step.uncovered[i].max(step.focus[i]) * (0.5 + 2.0 * step.attention[i]).min(1.0);
            self.ours.entry(*stem).and_modify(|entry| entry.1 = entry.1.max(due));
        }
        let recent = &step.prefix[step.prefix.len().saturating_sub(PHRASE_LENGTHS[PHRASE_LENGTHS.len() - 1])..];
        let recent: Vec<Stem> = recent.iter().map(|&piece| self.stems.target(piece).0).collect();
        for (len, [count, here, elsewhere, due, forward]) in PHRASE_LENGTHS.into_iter().zip(NAMES) {
            let rows: Vec<Row> = candidates.iter().map(|&piece| self.measure(&recent, piece, len)).collect();
            columns.add_log(count, rows.iter().map(|row| row.count * 1e-4));
            columns.add(here, rows.iter().map(|row| row.here));
            columns.add(elsewhere, rows.iter().map(|row| row.elsewhere));
            columns.add(due, rows.iter().map(|row| row.due));
            columns.add_log(forward, rows.iter().map(|row| 0.1 * row.forward));
        }
    }
}
