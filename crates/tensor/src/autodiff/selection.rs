//! Operations that move values about.

use std::ops::Range;

use super::backend::{Terms, Window};
use super::list::List;
use super::{Segments, Tape, Tensor, Var};

/// Stands for a row of zeros.
pub const NO_ROW: u32 = u32::MAX;

impl Tape<'_> {
    /// These rows of `table`, such as words' embeddings.
    pub fn rows(&mut self, table: Var, ids: Vec<u32>) -> Var {
        let count = ids.len();
        let pairs = (0..).zip(ids).map(<[u32; 2]>::from);
        self.sums_of_rows(table, count, pairs.filter(|pair| pair[1] != NO_ROW).collect(), None)
    }

    /// For each bag of `members`, the sum of its rows of `table`, each times its factor.
    pub fn bags(&mut self, table: Var, members: impl Iterator<Item = (u32, f32)>, bags: &Segments) -> Var {
        let terms = bags.owners().into_iter().zip(members).map(|(bag, (id, factor))| ([bag, id], factor));
        let (pairs, factors): (Vec<_>, Vec<_>) = terms.filter(|term| term.0[1] != NO_ROW).unzip();
        self.sums_of_rows(table, bags.count(), pairs.into_iter().collect(), Some(Tensor::new(&factors, 1)))
    }

    fn sums_of_rows(&mut self, table: Var, count: usize, pairs: List<[u32; 2]>, factors: Option<Tensor>) -> Var {
        let width = self[table].width();
        let mut y = Tensor::zeros([count, width]);
        self.backend.scatter(&mut y, &self[table], Terms { pairs: &pairs, side: 0, factors: factors.as_ref(), width });
        self.record(y, move |tape, dy, slopes| {
            let Some(slope) = slopes.sum_in_rows(table, pairs.iter().map(|pair| pair[1])) else { return };
            tape.backend.scatter(slope, dy, Terms { pairs: &pairs, side: 1, factors: factors.as_ref(), width });
        })
    }

    /// The cells of `x` at these places, counted row by row, in rows of `width`.
    pub fn cells(&mut self, x: Var, places: Vec<usize>, width: usize) -> Var {
        let mut y = Tensor::zeros([places.len() / width, width]);
        let pairs = numbered(places);
        self.backend.scatter(&mut y, &self[x], of_cells(&pairs, 0));
        self.record(y, move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.scatter(dx, dy, of_cells(&pairs, 1)));
        })
    }

    /// `x`, with each of `values` added at its place.
    pub fn add_at(&mut self, x: Var, places: Vec<usize>, values: Var) -> Var {
        let mut y = self[x].clone();
        let pairs = numbered(places);
        self.backend.scatter(&mut y, &self[values], of_cells(&pairs, 1));
        self.record(y, move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.add(dx, dy, 1.0));
            slopes.sum(values).into_iter().for_each(|slope| tape.backend.scatter(slope, dy, of_cells(&pairs, 0)));
        })
    }

    /// Every cell of each part in turn, as one column.
    pub fn chain(&mut self, parts: &[Var]) -> Var {
        let bounds: Segments = parts.iter().map(|&part| self[part].len()).collect();
        self.join(parts, [bounds.total(), 1], (1, bounds))
    }

    /// Each column's highest value in each segment of rows. No segment is empty.
    pub fn max_pool(&mut self, x: Var, segments: &Segments) -> Var {
        let values = &self[x];
        let width = self[x].width();
        let mut places = Vec::with_capacity(segments.count() * width);
        for rows in segments.ranges() {
            let first = places.len();
            places.extend(rows.start * width..(rows.start + 1) * width);
            for row in rows.skip(1) {
                for (best, place) in places[first..].iter_mut().zip(row * width..) {
                    *best = if values[place] > values[*best] { place } else { *best };
                }
            }
        }
        self.cells(x, places, width)
    }

    pub fn columns(&mut self, x: Var, columns: Range<usize>) -> Var {
        if columns.len() == self[x].width() {
            return x;
        }
        let shape = [self[x].height(), columns.len()];
        let own = Window { start: 0, step: shape[1] };
        let within = Window { start: columns.start, step: self[x].width() };
        let mut y = self.backend.stale(shape);
        self.backend.move_block((&mut y, own), (&self[x], within), shape, false);
        self.record(y, move |tape, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| tape.backend.move_block((dx, within), (dy, own), shape, true));
        })
    }

    /// Side by side.
    pub fn concat(&mut self, parts: &[Var]) -> Var {
        if let [only] = parts {
            return *only;
        }
        let rows = self[parts[0]].height();
        let bounds = parts.iter().map(|&part| self[part].width()).collect::<Segments>();
        self.join(parts, [rows, bounds.total()], (rows, bounds))
    }

    /// Each part is taken as so many rows, and has its segment of the columns.
    fn join(&mut self, parts: &[Var], shape: [usize; 2], (rows, bounds): (usize, Segments)) -> Var {
        let block = |(&part, columns): (&Var, Range<usize>)| {
            let within = Window { start: columns.start, step: bounds.total() };
            (part, Window { start: 0, step: columns.len() }, within, [rows, columns.len()])
        };
        let mut y = self.backend.stale(shape);
        let blocks = Vec::from_iter(parts.iter().zip(bounds.ranges()).map(block));
        for &(part, own, within, shape) in &blocks {
            assert_eq!(self[part].len(), shape[0] * shape[1]);
            self.backend.move_block((&mut y, within), (&self[part], own), shape, false);
        }
        self.record(y, move |tape, dy, slopes| {
            for (part, own, within, shape) in blocks {
                let Some(slope) = slopes.sum(part) else { continue };
                tape.backend.move_block((slope, own), (dy, within), shape, true);
            }
        })
    }
}

fn numbered(places: Vec<usize>) -> List<[u32; 2]> {
    (0..).zip(places).map(|(number, place)| [number, place.try_into().expect("under 2^32 cells")]).collect()
}

fn of_cells(pairs: &List<[u32; 2]>, side: usize) -> Terms<'_> {
    Terms { pairs, side, factors: None, width: 1 }
}
