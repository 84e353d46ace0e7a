//! One tensor inside a mapped file, read as rows of `f32`.

use std::ops::Range;
use std::sync::Arc;

use half::{bf16, f16};
use memmap2::Mmap;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Number {
    F32,
    F16,
    Bf16,
}

impl Number {
    pub fn bytes(self) -> usize {
        if self == Self::F32 { 4 } else { 2 }
    }
}

/// Where a file says that a tensor is. Nothing in it is trusted until [`Tensor::new`] accepts it.
pub(super) struct Layout {
    pub number: Number,
    /// The file's bytes from the first element to the end of the data that the tensor may use.
    pub bytes: Range<usize>,
    pub shape: Vec<usize>,
    /// Each dimension's stride in elements, or `None` for row-major without gaps.
    pub strides: Option<Vec<usize>>,
}

/// A handle that keeps its file mapped. A row runs along the last dimension, so a vector has one row.
#[derive(Clone, Debug)]
pub struct Tensor {
    map: Arc<Mmap>,
    number: Number,
    shape: Arc<[usize]>,
    rows: usize,
    columns: usize,
    /// The first element's place and the two steps, all in bytes.
    start: usize,
    row_step: usize,
    column_step: usize,
}

impl Tensor {
    /// Checks a layout, and returns `None` if any element would lie outside `layout.bytes` or the file.
    pub(super) fn new(map: Arc<Mmap>, layout: Layout) -> Option<Self> {
        let Layout { number, bytes, shape, strides } = layout;
        let (&columns, outer) = shape.split_last().unwrap_or((&1, &[]));
        let rows = outer.iter().try_fold(1, |product: usize, &size| product.checked_mul(size))?;
        let (row_stride, column_stride) = match strides {
            Some(strides) => row_and_column_strides(&shape, &strides)?,
            None => (columns, 1),
        };
        let room = map.get(bytes.clone())?.len() / number.bytes();
        let count = rows.checked_mul(columns)?;
        if count > 0 {
            let last = (rows - 1).checked_mul(row_stride)?.checked_add((columns - 1).checked_mul(column_stride)?)?;
            if last >= room || count > room {
                return None;
            }
        }
        let row_step = if count > 0 { row_stride.checked_mul(number.bytes())? } else { 0 };
        let column_step = column_stride.checked_mul(number.bytes())?;
        Some(Self { map, number, shape: shape.into(), rows, columns, start: bytes.start, row_step, column_step })
    }

    /// The size of each dimension, outermost first.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The same matrix with its columns as rows.
    pub fn transposed(self) -> Self {
        let Self { rows: columns, columns: rows, row_step: column_step, column_step: row_step, .. } = self;
        Self { shape: [rows, columns].into(), rows, columns, row_step, column_step, ..self }
    }

    /// Converts row `index` into `out`, which must be as long as the last dimension.
    pub fn read_row(&self, index: usize, out: &mut [f32]) {
        assert_eq!(out.len(), self.columns, "a row of a tensor of shape {:?}", self.shape);
        let bytes = self.bytes(index..index + 1);
        let step = self.column_step;
        match self.number {
            Number::F32 => convert(bytes, step, out, f32::from_le_bytes),
            Number::F16 => convert(bytes, step, out, |number| f16::from_le_bytes(number).to_f32_const()),
            Number::Bf16 => convert(bytes, step, out, |number| bf16::from_le_bytes(number).to_f32()),
        }
    }

    /// Row `index`, straight from the file where that holds aligned `f32`, else converted into `scratch`.
    pub fn row<'a>(&'a self, index: usize, scratch: &'a mut Vec<f32>) -> &'a [f32] {
        if cfg!(target_endian = "little")
            && (self.number, self.column_step) == (Number::F32, size_of::<f32>())
            && let Ok(row) = bytemuck::try_cast_slice(self.bytes(index..index + 1))
        {
            return row;
        }
        scratch.resize(self.columns, 0.0);
        self.read_row(index, scratch);
        scratch
    }

    /// All the values as `f32`, row by row.
    pub fn to_vec(&self) -> Vec<f32> {
        let mut values = vec![0.0; self.rows * self.columns];
        for (index, row) in values.chunks_exact_mut(self.columns.max(1)).enumerate() {
            self.read_row(index, row);
        }
        values
    }

    /// Gives the tensor's pages back to the system. It can still be read: they are then mapped again.
    pub fn release(&self) {
        self.release_rows(0..self.rows);
    }

    /// Gives some rows' pages back to the system. Rows past the last are ignored.
    #[allow(unsafe_code)]
    pub fn release_rows(&self, rows: Range<usize>) {
        let span = self.span(rows.start..rows.end.min(self.rows));
        if !span.is_empty() {
            // Failure only leaves the pages resident.
            #[cfg(unix)]
            // SAFETY: the map is a read-only view of a file, so a dropped page comes back with the same bytes.
            let _ =
                unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, span.start, span.len()) };
        }
    }

    fn bytes(&self, rows: Range<usize>) -> &[u8] {
        assert!(rows.end <= self.rows, "rows {rows:?} of a tensor of shape {:?}", self.shape);
        &self.map[self.span(rows)]
    }

    fn span(&self, rows: Range<usize>) -> Range<usize> {
        if rows.is_empty() || self.columns == 0 {
            return 0..0;
        }
        let last = self.start + (rows.end - 1) * self.row_step + (self.columns - 1) * self.column_step;
        self.start + rows.start * self.row_step..last + self.number.bytes()
    }
}

/// The strides of rows and columns, or `None` if the rows are unevenly spaced. PyTorch saves views as they are, so a
/// matrix may be transposed.
fn row_and_column_strides(shape: &[usize], strides: &[usize]) -> Option<(usize, usize)> {
    if shape.len() != strides.len() {
        return None;
    }
    let mut dimensions = shape.iter().copied().zip(strides.iter().copied()).rev();
    // The stride of a dimension of size one is arbitrary.
    let column_stride = dimensions.next().filter(|&(size, _)| size > 1).map_or(1, |(_, stride)| stride);
    let outer: Vec<_> = dimensions.filter(|&(size, _)| size > 1).collect();
    let even = outer.windows(2).all(|pair| pair[0].0.checked_mul(pair[0].1) == Some(pair[1].1));
    (even && column_stride > 0).then(|| (outer.first().map_or(0, |&(_, stride)| stride), column_stride))
}

fn convert<const N: usize>(bytes: &[u8], step: usize, out: &mut [f32], read: impl Fn([u8; N]) -> f32) {
    let (numbers, _) = bytes.as_chunks::<N>();
    if step == N {
        // Apart from the general case, so that it vectorises.
        out.iter_mut().zip(numbers).for_each(|(value, &number)| *value = read(number));
    } else {
        out.iter_mut().zip(numbers.iter().step_by(step / N)).for_each(|(value, &number)| *value = read(number));
    }
}
