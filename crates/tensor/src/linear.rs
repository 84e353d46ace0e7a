//! A dense layer with its weights packed once.

use bytemuck::{Pod, Zeroable};
use memmap2::{Mmap, MmapMut};
use rayon::prelude::*;

use crate::int8::{self, Group, Prefetch, Range, Sums, TILE_ROWS};
use crate::lanes::prefetch_all;
use crate::matrix::PANEL;
use crate::sparse::Sparse;
use crate::spread::{is_spread, keep_awake};
use crate::tiling::{Kernel, Tiling};
use crate::{Aligned, Matrix, Strided, matmul};

/// The number type in which a pretrained network's weights are multiplied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Precision {
    /// Weights and activations quantised to eight bits, with a scale for each row.
    #[default]
    Int8,
    /// Unquantised 32-bit floats.
    F32,
}

/// How a layer's result is written to its output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Epilogue {
    /// Overwrites the output.
    Store,
    /// Overwrites the output with the ReLU of the result.
    StoreRelu,
    /// Adds to the output, as a residual connection does.
    Add,
}

/// Buffers that `Linear` reuses from call to call.
#[derive(Default)]
pub struct Scratch {
    /// The quantised rows.
    bytes: Aligned,
    ranges: Vec<Range>,
    products: Aligned,
    /// The integer sums of each panel and row.
    sums: Aligned,
    sparse: Sparse,
    pub(crate) is_sparse: bool,
}

/// What turns one panel's sums into outputs.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Columns {
    scales: [f32; PANEL],
    weight_sums: [i32; PANEL],
    biases: [f32; PANEL],
}

/// A dense layer for inference, `y = W x + b`.
pub struct Linear {
    precision: Precision,
    /// Each panel's weights, as `Group`s for int8 or `[inputs][PANEL]` for f32, and then each panel's `Columns`.
    packed: Mmap,
    inputs: usize,
    outputs: usize,
}

impl Linear {
    /// Packs a layer. `read(output, weights)` writes one output's weights over zeros, and returns its bias.
    pub fn new(
        outputs: usize,
        inputs: usize,
        precision: Precision,
        mut read: impl FnMut(usize, &mut [f32]) -> f32,
    ) -> Self {
        let depth = inputs.next_multiple_of(PANEL);
        let sizes = sizes(outputs, inputs, precision);
        let mut packed = huge_pages(sizes[0] + sizes[1]);
        let (weights, columns) = packed.split_at_mut(sizes[0]);
        let columns: &mut [Columns] = bytemuck::cast_slice_mut(columns);
        let mut row = Aligned::zeros(depth);
        let mut bytes = vec![0; depth];
        for output in 0..outputs {
            let panel = output / PANEL;
            let column = output % PANEL;
            let columns = &mut columns[panel];
            row.fill(0.0);
            columns.biases[column] = read(output, &mut row[..inputs]);
            if precision == Precision::F32 {
                let packed: &mut [[f32; PANEL]] = bytemuck::cast_slice_mut(weights);
                packed[panel * depth..].iter_mut().zip(&*row).for_each(|(line, weight)| line[column] = *weight);
            } else {
                (columns.scales[column], columns.weight_sums[column]) = int8::quantize_weights(&row, &mut bytes);
                let packed: &mut [Group] = bytemuck::cast_slice_mut(weights);
                for (group, four) in packed[panel * depth / 4..].iter_mut().zip(bytemuck::cast_slice(&bytes)) {
                    group[column] = *four;
                }
            }
        }
        Self { precision, packed: packed.make_read_only().expect("its own map"), inputs: depth, outputs }
    }

    /// The packed weights, which suit only this [`Isa`](crate::Isa) and byte order.
    pub fn bytes(&self) -> &[u8] {
        &self.packed
    }

    /// Restores a layer from its [`Self::bytes`], or returns `None` if their number does not fit the shape.
    pub fn from_bytes(outputs: usize, inputs: usize, precision: Precision, packed: Mmap) -> Option<Self> {
        let fits = packed.len() == sizes(outputs, inputs, precision).iter().sum::<usize>();
        fits.then(|| Self { precision, packed, inputs: inputs.next_multiple_of(PANEL), outputs })
    }

    fn panels(&self) -> usize {
        self.outputs.div_ceil(PANEL)
    }

    /// Computes `y[rows, outputs]` from `x[rows, inputs]`.
    pub fn apply(&self, x: &Matrix, y: &mut Matrix, epilogue: Epilogue, scratch: &mut Scratch) {
        if epilogue != Epilogue::Add {
            y.reshape(x.rows(), self.outputs);
        }
        self.prepare(x, scratch);
        self.multiply(x, 0..self.panels(), y, epilogue, scratch);
    }

    /// Computes an output layer that is too wide for the cache, handing `visit` a slab of one row's columns at a time, after
    /// the row's number and the first column's. Columns past the last output hold minus infinity.
    pub fn apply_in_slabs(
        &self,
        x: &Matrix,
        slab: &mut Matrix,
        scratch: &mut Scratch,
        mut visit: impl FnMut(usize, usize, &[f32]),
    ) {
        const SLAB_PANELS: usize = 7;
        // What threads share is computed in one go, and visited in the same slabs, so that sums round alike.
        let at_once = if is_spread() && x.rows() <= TILE_ROWS { 36 * SLAB_PANELS } else { SLAB_PANELS };
        self.prepare(x, scratch);
        for first in (0..self.panels()).step_by(at_once) {
            let panels = first..(first + at_once).min(self.panels());
            slab.reshape(x.rows(), panels.len() * PANEL);
            self.multiply(x, panels, slab, Epilogue::Store, scratch);
            let real = self.outputs - first * PANEL;
            if real < slab.stride() {
                (0..x.rows()).for_each(|row| slab.row_mut(row)[real..].fill(f32::NEG_INFINITY));
            }
            for row in 0..x.rows() {
                let parts = slab.row(row).chunks(SLAB_PANELS * PANEL);
                parts.zip((first..).step_by(SLAB_PANELS)).for_each(|(part, panel)| visit(row, panel * PANEL, part));
            }
        }
    }

    fn prepare(&self, x: &Matrix, scratch: &mut Scratch) {
        assert_eq!(x.stride(), self.inputs);
        if self.precision == Precision::Int8 {
            let tiling = Tiling::new(x.rows());
            scratch.bytes.resize(tiling.padded_rows() * self.inputs / size_of::<f32>());
            let bytes: &mut [u8] = &mut bytemuck::cast_slice_mut(&mut scratch.bytes)[..x.rows() * self.inputs];
            scratch.ranges.clear();
            let rows = bytes.chunks_mut(self.inputs).enumerate();
            scratch.ranges.extend(rows.map(|(row, bytes)| int8::quantize_activations(x.row(row), bytes)));
            scratch.is_sparse = tiling.gains_from_zeros()
                && scratch.ranges.iter().all(|range| range.zero == 0)
                && scratch.sparse.gather(bytes, self.inputs);
        }
    }

    fn multiply(
        &self,
        x: &Matrix,
        panels: std::ops::Range<usize>,
        y: &mut Matrix,
        epilogue: Epilogue,
        scratch: &mut Scratch,
    ) {
        let stride = y.stride();
        let rows = x.rows();
        let (packed, columns) = self.packed.split_at(sizes(self.outputs, self.inputs, self.precision)[0]);
        let columns = &bytemuck::cast_slice::<_, Columns>(columns)[panels.clone()];
        if self.precision == Precision::F32 {
            for (place, (panel, columns)) in panels.zip(columns).enumerate() {
                let weights = &bytemuck::cast_slice(packed)[panel * self.inputs * PANEL..];
                scratch.products.resize(rows * PANEL);
                let a = Strided::rows(x.tail(0, 0), x.stride());
                let b = Strided::rows(weights, PANEL);
                matmul(a, b, &mut scratch.products, PANEL, [rows, self.inputs, PANEL]);
                finish_floats(scratch.products.as_chunks().0, columns, epilogue, y.tail_mut(0, place * PANEL), stride);
            }
            return;
        }
        let groups: &[Group] = bytemuck::cast_slice(packed);
        let mut sums = std::mem::take(&mut scratch.sums);
        let tiling = Tiling::new(rows);
        let padded = tiling.padded_rows();
        let mut finish = |place: usize, first: usize, sums: &[Sums]| {
            let y = y.tail_mut(first, place * PANEL);
            finish_integers(sums, &scratch.ranges[first..], &columns[place], epilogue, y, stride);
        };
        if is_spread() && rows > 0 {
            keep_awake();
            sums.resize(panels.len() * padded * PANEL);
            let sums: &mut [Sums] = bytemuck::cast_slice_mut(&mut sums);
            let each = sums.par_chunks_mut(padded).zip(panels.clone());
            each.with_min_len(panels.len() / rayon::current_num_threads()).for_each(|(sums, panel)| {
                let kernel = tiling.kernel();
                for tile in 0..tiling.count() {
                    self.sum_tile(&kernel, groups, panel, tile, scratch, &mut sums[tiling.rows(tile)]);
                }
            });
            sums.chunks(padded).enumerate().for_each(|(place, sums)| finish(place, 0, sums));
        } else {
            let kernel = tiling.kernel();
            sums.resize(padded * PANEL);
            let sums: &mut [Sums] = bytemuck::cast_slice_mut(&mut sums);
            for (place, panel) in panels.enumerate() {
                for tile in 0..tiling.count() {
                    let own = tiling.rows(tile);
                    self.sum_tile(&kernel, groups, panel, tile, scratch, &mut sums[..own.len()]);
                    finish(place, own.start, &sums[..own.len()]);
                }
            }
        }
        scratch.sums = sums;
    }

    /// Multiplies one tile of the prepared rows with one panel.
    #[inline]
    fn sum_tile(
        &self,
        kernel: &Kernel,
        groups: &[Group],
        panel: usize,
        tile: usize,
        scratch: &Scratch,
        sums: &mut [Sums],
    ) {
        let count = scratch.ranges.len();
        let (rows, tiles) = (kernel.tiling.rows(tile), kernel.tiling.count());
        let depth = self.inputs / 4;
        let (weights, upcoming) = groups[panel * depth..].split_at(depth);
        if !scratch.is_sparse {
            let rows = &bytemuck::cast_slice(&scratch.bytes)[rows.start * self.inputs..rows.end * self.inputs];
            return kernel.multiply(rows, weights, Prefetch::share(upcoming, depth, tile, tiles), sums);
        }
        for (row, sums) in rows.zip(sums) {
            // A few rows need too little of the next panel for fetching all of it to pay.
            let share = row * depth / count..(row + 1) * depth / count;
            prefetch_all(upcoming.get(share).filter(|_| tiles > 1).unwrap_or_default());
            *sums = scratch.sparse.product(row, weights);
        }
    }
}

/// The bytes that a layer's weights take, and the bytes of its `Columns`.
fn sizes(outputs: usize, inputs: usize, precision: Precision) -> [usize; 2] {
    let panel = PANEL * inputs.next_multiple_of(PANEL) * if precision == Precision::F32 { 4 } else { 1 };
    [panel, size_of::<Columns>()].map(|bytes| bytes * outputs.div_ceil(PANEL))
}

/// Memory in huge pages. Decoding streams every weight at every step, and with small pages it waits on address
/// translation.
fn huge_pages(bytes: usize) -> MmapMut {
    let map = MmapMut::map_anon(bytes).expect("memory for the weights");
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    map
}

#[inline(always)]
fn finish_row(values: [f32; PANEL], epilogue: Epilogue, y: &mut [f32]) {
    let outputs = y[..PANEL].iter_mut().zip(values);
    match epilogue {
        Epilogue::Store => outputs.for_each(|(y, value)| *y = value),
        Epilogue::StoreRelu => outputs.for_each(|(y, value)| *y = if value > 0.0 { value } else { 0.0 }),
        Epilogue::Add => outputs.for_each(|(y, value)| *y += value),
    }
}

kernel! {
    fn finish_floats<V>(products: &[[f32; PANEL]], columns: &Columns, epilogue: Epilogue, y: &mut [f32], stride: usize) {
        for (row, mut values) in products.iter().copied().enumerate() {
            for (value, bias) in values.iter_mut().zip(&columns.biases) {
                *value += bias;
            }
            finish_row(values, epilogue, &mut y[row * stride..]);
        }
    }
}

kernel! {
    fn finish_integers<V>(sums: &[Sums], ranges: &[Range], columns: &Columns, epilogue: Epilogue, y: &mut [f32], stride: usize) {
        for (row, (sums, range)) in sums.iter().zip(ranges).enumerate() {
            let mut values = [0.0; PANEL];
            for (i, value) in values.iter_mut().enumerate() {
                let centred = sums[i].wrapping_sub(range.zero.wrapping_mul(columns.weight_sums[i]));
                *value = centred as f32 * (range.scale * columns.scales[i]) + columns.biases[i];
            }
            finish_row(values, epilogue, &mut y[row * stride..]);
        }
    }
}
