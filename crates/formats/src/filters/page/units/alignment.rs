//! The probabilities of a monotone alignment of two sequences, by the forward-backward algorithm.
//!
//! The steps, or beads, are those of Gale and Church (1993). A run of beads that have only one side costs little more
//! than its first, since a translation that lacks a block often lacks the next.

use std::ops::Range;

/// The most pairs of places that are compared. Longer sequences are aligned within a band around the diagonal.
pub(super) const MAX_CELLS: usize = 1 << 20;
/// How far the band reaches beyond the difference between the two lengths.
const SLACK: usize = 40;
/// The log probability that a bead with one side is followed by another with that side.
const RUN_CONTINUES: f64 = -1.0;
/// The least probability of a link that is reported.
const LEAST_LINK: f64 = 0.02;

/// How many items one step takes from each sequence.
#[derive(Clone, Copy)]
struct Bead {
    sources: usize,
    targets: usize,
}

const BEADS: [Bead; 7] = [
    Bead { sources: 1, targets: 1 },
    Bead { sources: 1, targets: 0 },
    Bead { sources: 0, targets: 1 },
    Bead { sources: 2, targets: 1 },
    Bead { sources: 1, targets: 2 },
    Bead { sources: 3, targets: 1 },
    Bead { sources: 1, targets: 3 },
];

/// A log score for each [state](Bead::state) that a cell can be reached in.
type States = [f64; 3];

/// A source and a target that may translate each other one to one.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub source: usize,
    pub target: usize,
    pub probability: f64,
}

pub(super) struct Alignment {
    pub links: Vec<Link>,
    /// For each source, the probability that no target translates it.
    pub lone_sources: Vec<f64>,
    /// For each target, the probability that it translates no source.
    pub lone_targets: Vec<f64>,
}

impl Bead {
    /// 0 for a bead with both sides, 1 for one with only a source, and 2 for one with only a target.
    fn state(self) -> usize {
        usize::from(self.targets == 0) + 2 * usize::from(self.sources == 0)
    }

    fn score_after(self, state: usize, score: f64) -> f64 {
        if state != 0 && state == self.state() { score.max(RUN_CONTINUES) } else { score }
    }
}

/// The cells that are visited: for each number of sources, a range of numbers of targets.
struct Band {
    rows: Vec<Range<usize>>,
    starts: Vec<usize>,
    cells: usize,
}

impl Band {
    fn new(sources: usize, targets: usize) -> Self {
        let slope = targets / sources.max(1) + 1;
        let reach = (sources.abs_diff(targets) + SLACK).min(MAX_CELLS / (sources + 1) / 2).max(slope);
        let mut band = Self { rows: Vec::new(), starts: Vec::new(), cells: 0 };
        for row in 0..=sources {
            let middle = row * targets / sources.max(1);
            let columns = middle.saturating_sub(reach)..targets.min(middle + reach) + 1;
            band.starts.push(band.cells);
            band.cells += columns.len();
            band.rows.push(columns);
        }
        band
    }

    fn cell(&self, row: usize, column: usize) -> Option<usize> {
        let columns = self.rows.get(row)?;
        (columns.start <= column && column < columns.end).then(|| self.starts[row] + column - columns.start)
    }
}

/// Aligns `sources` items with `targets` others. `score` gives the log score of a bead by the places of its two sides,
/// which may be minus infinity unless a side is empty.
pub(super) fn align(sources: usize, targets: usize, score: impl Fn(Range<usize>, Range<usize>) -> f64) -> Alignment {
    let band = Band::new(sources, targets);
    let mut forward: Vec<States> = vec![[f64::NEG_INFINITY; 3]; band.cells];
    let mut scores = vec![[f32::NEG_INFINITY; BEADS.len()]; band.cells];
    forward[0][0] = 0.0;
    for (row, columns) in band.rows.iter().enumerate() {
        for (column, cell) in columns.clone().zip(band.starts[row]..) {
            for (bead, stored) in BEADS.iter().zip(&mut scores[cell]) {
                let Some(next) = band.cell(row + bead.sources, column + bead.targets) else { continue };
                *stored = score(row..row + bead.sources, column..column + bead.targets) as f32;
                for state in (0..3).filter(|_| stored.is_finite()) {
                    let reached = forward[cell][state] + bead.score_after(state, f64::from(*stored));
                    add(&mut forward[next][bead.state()], reached);
                }
            }
        }
    }

    let mut total = f64::NEG_INFINITY;
    forward[band.cells - 1].iter().for_each(|&ending| add(&mut total, ending));
    let mut backward: Vec<States> = vec![[f64::NEG_INFINITY; 3]; band.cells];
    backward[band.cells - 1] = [0.0; 3];
    let mut alignment =
        Alignment { links: Vec::new(), lone_sources: vec![0.0; sources], lone_targets: vec![0.0; targets] };
    for (row, columns) in band.rows.iter().enumerate().rev() {
        for column in columns.clone().rev() {
            let cell = band.starts[row] + column - columns.start;
            for (bead, &score) in BEADS.iter().zip(&scores[cell]).filter(|(_, score)| score.is_finite()) {
                let Some(next) = band.cell(row + bead.sources, column + bead.targets) else { continue };
                let mut probability = 0.0;
                for state in 0..3 {
                    let rest = bead.score_after(state, f64::from(score)) + backward[next][bead.state()];
                    add(&mut backward[cell][state], rest);
                    probability += (forward[cell][state] + rest - total).exp();
                }
                match bead {
                    Bead { targets: 0, .. } => alignment.lone_sources[row] += probability,
                    Bead { sources: 0, .. } => alignment.lone_targets[column] += probability,
                    Bead { sources: 1, targets: 1 } if probability >= LEAST_LINK => {
                        alignment.links.push(Link { source: row, target: column, probability });
                    }
                    _ => {}
                }
            }
        }
    }
    alignment.links.reverse();
    alignment
}

/// Adds one probability to another, both as logarithms.
fn add(sum: &mut f64, term: f64) {
    const NEGLIGIBLE: f64 = 20.0;
    if term > *sum + NEGLIGIBLE {
        *sum = term;
    } else if term > *sum - NEGLIGIBLE {
        *sum += (term - *sum).exp().ln_1p();
    }
}
