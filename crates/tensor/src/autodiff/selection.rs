//! Operations that move values about.

use std::ops::Range;

use super::{Segments, Tape, Tensor, Var, cpu};

/// Stands for a row of zeros.
pub const NO_ROW: u32 = u32::MAX;

impl Tape<'_> {
    /// These rows of `table`, such as words' embeddings.
    pub fn rows(&mut self, table: Var, ids: Vec<u32>) -> Var {
        let bags = Segments::even(ids.len(), 1);
        self.bags(table, ids.into_iter().map(|id| (id, 1.0)), &bags)
    }

    /// For each bag of `members`, the sum of its rows of `table`, each times its factor.
    pub fn bags(&mut self, table: Var, members: impl Iterator<Item = (u32, f32)>, bags: &Segments) -> Var {
        let mut y = Tensor::zeros([bags.count(), self[table].width()]);
        let terms = bags.owners().into_iter().zip(members).map(|(bag, (id, factor))| (bag, id, factor));
        let terms: Vec<_> = terms.filter(|term| term.1 != NO_ROW).collect();
        cpu::scatter(&mut y, &self[table], terms.iter().copied());
        self.record(y, move |_, dy, slopes| {
            if let Some(slope) = slopes.sum_in_rows(table, terms.iter().map(|term| term.1)) {
                cpu::scatter(slope, dy, terms.iter().map(|&(bag, id, factor)| (id, bag, factor)));
            }
        })
    }

    /// The cells of `x` at these places, counted row by row, in rows of `width`.
    pub fn cells(&mut self, x: Var, places: Vec<usize>, width: usize) -> Var {
        let y = Tensor::new(&places.iter().map(|&place| self[x][place]).collect::<Vec<_>>(), width);
        self.record(y, move |_, dy, slopes| {
            if let Some(dx) = slopes.sum(x) {
                places.iter().zip(&**dy).for_each(|(&place, slope)| dx[place] += slope);
            }
        })
    }

    /// `x`, with each of `values` added at its place.
    pub fn add_at(&mut self, x: Var, places: Vec<usize>, values: Var) -> Var {
        let mut y = self[x].clone();
        places.iter().zip(&*self[values]).for_each(|(&place, value)| y[place] += value);
        self.record(y, move |_, dy, slopes| {
            slopes.sum(x).into_iter().for_each(|dx| cpu::add(dx, dy, 1.0));
            if let Some(slope) = slopes.sum(values) {
                slope.iter_mut().zip(places).for_each(|(slope, place)| *slope += dy[place]);
            }
        })
    }

    /// Every cell of each part in turn, as one column.
    pub fn chain(&mut self, parts: &[Var]) -> Var {
        let y = Tensor::new(&parts.iter().map(|&part| &self[part][..]).collect::<Vec<_>>().concat(), 1);
        let (parts, bounds): (_, Segments) = (parts.to_vec(), parts.iter().map(|&part| self[part].len()).collect());
        self.record(y, move |_, dy, slopes| {
            for (part, cells) in parts.into_iter().zip(bounds.ranges()) {
                slopes.sum(part).into_iter().for_each(|slope| cpu::add(slope, &dy[cells.clone()], 1.0));
            }
        })
    }

    /// Each column's highest value in each segment of rows. No segment is empty.
    pub fn max_pool(&mut self, x: Var, segments: &Segments) -> Var {
        let (values, width) = (&self[x], self[x].width());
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
        let mut y = Tensor::stale([self[x].height(), columns.len()]);
        y.rows_mut().zip(self[x].rows()).for_each(|(to, from)| to.copy_from_slice(&from[columns.clone()]));
        self.record(y, move |_, dy, slopes| {
            let rows = slopes.sum(x).into_iter().flat_map(Tensor::rows_mut).zip(dy.rows());
            rows.for_each(|(to, from)| cpu::add(&mut to[columns.clone()], from, 1.0));
        })
    }

    /// Side by side.
    pub fn concat(&mut self, parts: &[Var]) -> Var {
        let bounds: Segments = parts.iter().map(|&part| self[part].width()).collect();
        let mut y = Tensor::stale([self[parts[0]].height(), bounds.total()]);
        for (&part, columns) in parts.iter().zip(bounds.ranges()) {
            assert_eq!(self[part].height(), y.height());
            y.rows_mut().zip(self[part].rows()).for_each(|(to, from)| to[columns.clone()].copy_from_slice(from));
        }
        let parts = parts.to_vec();
        self.record(y, move |_, dy, slopes| {
            for (part, columns) in parts.into_iter().zip(bounds.ranges()) {
                let rows = slopes.sum(part).into_iter().flat_map(Tensor::rows_mut).zip(dy.rows());
                rows.for_each(|(to, from)| cpu::add(to, &from[columns.clone()], 1.0));
            }
        })
    }
}
