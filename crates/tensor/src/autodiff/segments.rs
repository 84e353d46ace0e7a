//! A batch with no padding: sentences lie one after another, and are told apart by their bounds.

use std::ops::Range;
use std::sync::Arc;

use super::list::IndexList;

/// A row number that stands for a row of zeros.
pub const NO_ROW: u32 = u32::MAX;

/// The bounds of consecutive ranges of rows, such as a batch's sentences. It is collected from their lengths.
#[derive(Clone)]
pub struct Segments(pub(super) Arc<IndexList<usize>>);

impl Segments {
    /// `count` segments of `len` rows each.
    pub fn uniform(count: usize, len: usize) -> Self {
        std::iter::repeat_n(len, count).collect()
    }

    /// The number of segments.
    pub fn count(&self) -> usize {
        self.0.len() - 1
    }

    /// The number of rows in all the segments.
    pub fn total(&self) -> usize {
        self.0[self.count()]
    }

    /// The rows of one segment.
    pub fn range(&self, segment: usize) -> Range<usize> {
        self.0[segment]..self.0[segment + 1]
    }

    /// The rows of each segment in turn.
    pub fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        self.0.windows(2).map(|two| two[0]..two[1])
    }

    /// The number of each row's segment.
    pub fn segment_ids(&self) -> Vec<u32> {
        (0..).zip(self.ranges()).flat_map(|(segment, range)| range.map(move |_| segment)).collect()
    }

    /// For each row, the row `shift` away from it, or [`NO_ROW`] if that is outside its segment.
    pub fn neighbours(&self, shift: isize) -> impl Iterator<Item = u32> {
        self.ranges().flat_map(move |rows| {
            rows.clone().map(move |row| {
                row.checked_add_signed(shift).filter(|row| rows.contains(row)).map_or(NO_ROW, |row| row as u32)
            })
        })
    }

    /// Splits rows of `width` values into one slice for each segment.
    pub(super) fn split<'a>(&self, mut values: &'a mut [f32], width: usize) -> Vec<&'a mut [f32]> {
        self.ranges().map(|range| values.split_off_mut(..range.len() * width).expect("a value for each row")).collect()
    }
}

impl FromIterator<usize> for Segments {
    fn from_iter<I: IntoIterator<Item = usize>>(lengths: I) -> Self {
        let ends = lengths.into_iter().scan(0, |end, len| {
            *end += len;
            Some(*end)
        });
        Self(Arc::new(std::iter::once(0).chain(ends).collect()))
    }
}
