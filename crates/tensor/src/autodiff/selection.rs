//! Operations that move values about.

use std::ops::Range;

use super::backend::{ScatterIndex, Window};
use super::list::IndexList;
use super::{NO_ROW, Segments, Tape, Tensor, Var};

impl Tape<'_> {
    /// The rows of `table` with these numbers, as in an embedding lookup. [`NO_ROW`] gives zeros.
    pub fn gather_rows(&mut self, table: Var, ids: Vec<u32>) -> Var {
        let count = ids.len();
        let pairs = (0..).zip(ids).map(<[u32; 2]>::from);
        self.sums_of_rows(table, count, pairs.filter(|pair| pair[1] != NO_ROW).collect(), None)
    }

    /// For each bag of `members`, the weighted sum of its rows of `table`, `[bags, width]`. A member is a row's number
    /// and its weight.
    pub fn embedding_bag(&mut self, table: Var, members: impl Iterator<Item = (u32, f32)>, bags: &Segments) -> Var {
        let terms = bags.segment_ids().into_iter().zip(members).map(|(bag, (id, factor))| ([bag, id], factor));
        let (pairs, factors): (Vec<_>, Vec<_>) = terms.filter(|term| term.0[1] != NO_ROW).unzip();
        self.sums_of_rows(table, bags.count(), pairs.into_iter().collect(), Some(Tensor::new(&factors, 1)))
    }

    fn sums_of_rows(&mut self, table: Var, count: usize, pairs: IndexList<[u32; 2]>, factors: Option<Tensor>) -> Var {
        let width = self[table].width();
        let mut y = Tensor::zeros([count, width]);
        self.backend.scatter(
            &mut y,
            &self[table],
            ScatterIndex { pairs: &pairs, side: 0, factors: factors.as_ref(), width },
        );
        self.record(y, move |tape, dy, grads| {
            let Some(grad) = grads.sparse_grad_mut(table, pairs.iter().map(|pair| pair[1])) else { return };
            tape.backend.scatter(grad, dy, ScatterIndex { pairs: &pairs, side: 1, factors: factors.as_ref(), width });
        })
    }

    /// The values at these indices of the flattened `x`, in rows of `width`.
    pub fn take(&mut self, x: Var, places: Vec<usize>, width: usize) -> Var {
        let mut y = Tensor::zeros([places.len() / width, width]);
        let pairs = numbered(places);
        self.backend.scatter(&mut y, &self[x], of_cells(&pairs, 0));
        self.record(y, move |tape, dy, grads| {
            grads.grad_mut(x).into_iter().for_each(|dx| tape.backend.scatter(dx, dy, of_cells(&pairs, 1)));
        })
    }

    /// `x`, with each of `values` added at its index in the flattened `x`.
    pub fn add_at(&mut self, x: Var, places: Vec<usize>, values: Var) -> Var {
        let mut y = self[x].clone();
        let pairs = numbered(places);
        self.backend.scatter(&mut y, &self[values], of_cells(&pairs, 1));
        self.record(y, move |tape, dy, grads| {
            grads.grad_mut(x).into_iter().for_each(|dx| tape.backend.add(dx, dy, 1.0));
            grads.grad_mut(values).into_iter().for_each(|grad| tape.backend.scatter(grad, dy, of_cells(&pairs, 0)));
        })
    }

    /// Every value of each part in turn, as one column.
    pub fn flatten(&mut self, parts: &[Var]) -> Var {
        let bounds: Segments = parts.iter().map(|&part| self[part].len()).collect();
        self.join(parts, [bounds.total(), 1], 1, bounds)
    }

    /// Each column's highest value in each segment of rows, `[segments, width]`. No segment is empty.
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
        self.take(x, places, width)
    }

    /// A range of the columns of `x`.
    pub fn columns(&mut self, x: Var, columns: Range<usize>) -> Var {
        if columns.len() == self[x].width() {
            return x;
        }
        let shape = [self[x].height(), columns.len()];
        let own = Window { start: 0, step: shape[1] };
        let within = Window { start: columns.start, step: self[x].width() };
        let mut y = self.backend.uninitialized(shape);
        self.backend.move_block(&mut y, own, &self[x], within, shape, false);
        self.record(y, move |tape, dy, grads| {
            grads.grad_mut(x).into_iter().for_each(|dx| tape.backend.move_block(dx, within, dy, own, shape, true));
        })
    }

    /// Joins tensors of the same height side by side.
    pub fn concat(&mut self, parts: &[Var]) -> Var {
        if let [only] = parts {
            return *only;
        }
        let rows = self[parts[0]].height();
        let bounds = parts.iter().map(|&part| self[part].width()).collect::<Segments>();
        self.join(parts, [rows, bounds.total()], rows, bounds)
    }

    /// Copies each part, read as `rows` rows, into its segment of the columns, and gives the result `shape`.
    fn join(&mut self, parts: &[Var], shape: [usize; 2], rows: usize, bounds: Segments) -> Var {
        let block = |(&part, columns): (&Var, Range<usize>)| {
            let within = Window { start: columns.start, step: bounds.total() };
            (part, Window { start: 0, step: columns.len() }, within, [rows, columns.len()])
        };
        let mut y = self.backend.uninitialized(shape);
        let blocks = Vec::from_iter(parts.iter().zip(bounds.ranges()).map(block));
        for &(part, own, within, shape) in &blocks {
            assert_eq!(self[part].len(), shape[0] * shape[1]);
            self.backend.move_block(&mut y, within, &self[part], own, shape, false);
        }
        self.record(y, move |tape, dy, grads| {
            for (part, own, within, shape) in blocks {
                let Some(grad) = grads.grad_mut(part) else { continue };
                tape.backend.move_block(grad, own, dy, within, shape, true);
            }
        })
    }
}

fn numbered(places: Vec<usize>) -> IndexList<[u32; 2]> {
    (0..).zip(places).map(|(number, place)| [number, place.try_into().expect("under 2^32 cells")]).collect()
}

fn of_cells(pairs: &IndexList<[u32; 2]>, side: usize) -> ScatterIndex<'_> {
    ScatterIndex { pairs, side, factors: None, width: 1 }
}
