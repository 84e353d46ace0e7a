//! Whether the source piece that a candidate translates is due now, by where the memory's translations put it.

use lichen_core::{Columns, Piece, Prior, Step, dot};
use rustc_hash::FxHashMap;

use crate::reordering::{Placement, Reordering, share};
use crate::stems::{Shape, Stem};
use crate::{Stems, Tables};

/// The weight of the network's attention beside the lexicon's, by which it decides only for a piece that the lexicon lacks.
const ATTENTION_WEIGHT: f32 = 0.003;

/// The evidence of the reordering model.
pub struct OrderPrior<'a> {
    stems: &'a Stems,
    placements: Vec<Placement>,
    /// For each target stem, the source positions that it may translate, and how well.
    sources: FxHashMap<Stem, Vec<(usize, f32)>>,
}

impl<'a> OrderPrior<'a> {
    pub fn new(tables: &Tables, stems: &'a Stems, source: &[Stem], shapes: &[Shape]) -> Self {
        let mut sources = FxHashMap::<Stem, Vec<_>>::default();
        for (position, &stem) in source.iter().enumerate() {
            for found in tables.lexicon.translations(stem) {
                sources.entry(found.target).or_default().push((position, found.forward * (0.2 + found.backward)));
            }
        }
        Self { stems, placements: Reordering::placements(&tables.reorderings(), source, shapes), sources }
    }
}

impl Prior for OrderPrior<'_> {
    fn describe(&mut self, _: &[f32], step: Step, candidates: &[Piece], columns: &mut Columns) {
        let Step { prefix, attention, focus, uncovered } = step;
        let len = self.placements.len();
        let progress = 1.0 - uncovered[..len - 1].iter().sum::<f32>() / (len - 1).max(1) as f32;
        let of_each =
            |value: &dyn Fn(usize, Placement) -> f32| Vec::from_iter((0..len).map(|at| value(at, self.placements[at])));
        let delays = of_each(&|at, placement| 2.0 * (share(at, len) + placement.shift - progress));
        let shifts = of_each(&|_, placement| 2.0 * placement.shift);
        // For each source piece, how much of what comes before it is due and still untranslated.
        let skip = |sum: &mut f32, at: usize| {
            Some(std::mem::replace(sum, *sum + uncovered[at] * (0.3 - delays[at] / 2.0).max(0.0)).ln_1p())
        };
        let skipped = Vec::from_iter((0..len).scan(0.0, skip));
        let after_focus =
            of_each(&|at, _| at.checked_sub(1).map_or(f32::from(prefix.is_empty()), |before| focus[before]));

        let sources = |piece: &Piece| self.sources.get(&self.stems.target(*piece).0).map_or(&[][..], Vec::as_slice);
        let sources = Vec::from_iter(candidates.iter().map(sources));
        // Each column is a mean over the source pieces that the candidate may translate.
        let mut add_mean = |name, values: &[f32]| {
            let attended = [ATTENTION_WEIGHT * dot(attention, values), ATTENTION_WEIGHT];
            let add = |[sum, total]: [f32; 2], &(at, weight): &(usize, f32)| {
                let weight = weight * (uncovered[at].max(focus[at]) + 0.05);
                [sum + weight * values[at], total + weight]
            };
            columns.add(name, sources.iter().map(|own| own.iter().fold(attended, add)).map(|[sum, total]| sum / total));
        };
        add_mean("order.delay", &delays);
        add_mean("order.shift", &shifts);
        add_mean("order.monotone", &of_each(&|_, placement| placement.follows));
        add_mean("order.after_focus", &after_focus);
        add_mean("order.in_focus", focus);
        add_mean("order.skipped", &skipped);
        columns.add_shared("order.attended_delay", dot(attention, &delays));
        columns.add_shared("order.attended_shift", dot(attention, &shifts));
        columns.add_shared("order.focus_shift", dot(focus, &shifts));
        columns.add_shared("order.goes_on", dot(focus, &of_each(&|_, placement| placement.is_followed)));
        columns.add_shared("order.first_shift", shifts[0] * uncovered[0]);
        columns.add_shared("order.first_left", uncovered[0]);
    }
}
