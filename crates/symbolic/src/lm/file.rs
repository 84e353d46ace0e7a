//! The model file: a signature, a JSON header, the words, two packed arrays for each level, and a CRC-32.

use std::io::{self, BufReader, BufWriter, Read, Seek, Write};

use lichen_core::Vocabulary;
use lichen_mapped::{Array, Bytes};
use serde::{Deserialize, Serialize};
use tempfile::SpooledTempFile;

use super::HIGHEST_ORDER;
use super::packed::{Coding, Field, Packer, Widths, bytes_for, width_for};
use crate::lm::ModelError;

const SIGNATURE: &[u8] = b"lichen n-gram model\n";
const FORMAT: u64 = 1;
/// No signature and header take more bytes.
const MAX_HEADER: usize = 16 << 10;

/// Whether a file that begins with `start` is one of Lichen's own n-gram models.
pub fn is_model(start: &[u8]) -> bool {
    start.starts_with(SIGNATURE)
}

#[derive(Serialize, Deserialize)]
struct Header {
    format: u64,
    /// The length of the words, each of which ends in a line feed.
    vocabulary_bytes: usize,
    /// For each level, its contexts and its successors.
    levels: Vec<[Shape; 2]>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    record: Option<lichen_core::Record>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Shape {
    len: u32,
    widths: Widths,
    coding: Coding,
}

/// Contexts or successors of one level. A last record, beyond `len`, marks where the lists of the one before it end.
#[derive(Clone, Copy)]
pub struct Table {
    pub len: u32,
    pub word: Field,
    /// A context's log backoff, or a successor's log probability.
    value: Field,
    coding: Coding,
    /// Where a context's children begin in the next level, and its successors in this one.
    pub children: Field,
    pub successors: Field,
}

impl Table {
    #[inline]
    pub fn value(&self, file: Bytes, record: u32) -> f32 {
        self.coding.decode(self.value.get(file, record))
    }

    /// Whether `starts` parts `total` items among this table's records, in order and with none left over.
    fn divides(&self, file: Bytes, starts: Field, total: u32) -> bool {
        let start = |record| starts.get(file, record);
        start(0) == 0 && start(self.len) == total && (0..self.len + 1).map(start).is_sorted()
    }
}

/// Whether every word and record that the tables refer to exists. Queries rely on that, and a checksum cannot show it.
fn is_sound(file: Bytes, levels: &[[Table; 2]], words: usize) -> bool {
    let has_words = |table: &Table| (0..table.len).all(|record| (table.word.get(file, record) as usize) < words);
    let has_lists = |(length, [contexts, followers]): (usize, &[Table; 2])| {
        let children = levels.get(length + 1).map_or(0, |longer| longer[0].len);
        contexts.divides(file, contexts.children, children)
            && contexts.divides(file, contexts.successors, followers.len)
    };
    levels.first().is_some_and(|[empty, singles]| empty.len == 1 && singles.len as usize == words)
        && levels.as_flattened().iter().all(has_words)
        && levels.iter().enumerate().all(has_lists)
}

/// How the model in a file was made, if that was recorded.
pub fn record_of(file: &[u8]) -> Option<lichen_core::Record> {
    Header::deserialize(&mut serde_json::Deserializer::from_slice(file.strip_prefix(SIGNATURE)?)).ok()?.record
}

/// Reads a model's vocabulary, and each level's two tables.
pub fn read(file: &Array<u8>, is_trusted: bool) -> Result<(Vocabulary, Vec<[Table; 2]>), ModelError> {
    let damaged = || ModelError::Damaged;
    let end = file.len().checked_sub(size_of::<u32>()).ok_or_else(damaged)?;
    let is_whole = || is_trusted || crc32fast::hash(&file[0..end]).to_le_bytes() == file[end..file.len()];
    let start = file[0..end.min(MAX_HEADER)].get(SIGNATURE.len()..).ok_or_else(damaged)?;
    let mut values = serde_json::Deserializer::from_slice(start).into_iter();
    let header: serde_json::Value = values.next().and_then(Result::ok).ok_or_else(damaged)?;
    if let Some(found) = header["format"].as_u64().filter(|&found| found > FORMAT) {
        return Err(ModelError::NewerFormat { found, known: FORMAT });
    }
    let header = Header::deserialize(header).ok().filter(|_| is_whole());
    // Records of no width would let a small file hold any number of them.
    let is_packed = |shape: &Shape| shape.widths[0] > 0 && shape.widths.iter().all(|&width| width <= u32::BITS);
    let fits =
        |header: &Header| header.levels.len() <= HIGHEST_ORDER && header.levels.as_flattened().iter().all(is_packed);
    let header = header.filter(fits).ok_or_else(damaged)?;
    let mut at = SIGNATURE.len() + values.byte_offset();
    let words = (header.vocabulary_bytes <= end - at)
        .then(|| str::from_utf8(&file[at..at + header.vocabulary_bytes]).ok())
        .flatten();
    // Lichen 0.1.0 could write a word with a line break in it, and so more lines than the model has words.
    let count = header.levels.first().map_or(0, |[_, unigrams]| unigrams.len as usize);
    let vocabulary =
        words.and_then(|words| Vocabulary::of(words.split_terminator('\n').take(count).map(Box::from).collect()));
    let vocabulary = vocabulary.ok_or_else(damaged)?;
    at += header.vocabulary_bytes;
    let mut table = |Shape { len, widths, coding }| {
        let [word, value, children, successors] = Field::all(at, widths);
        at += bytes_for(len as usize + 1, widths);
        Table { len, word, value, coding, children, successors }
    };
    let levels: Vec<_> = header.levels.into_iter().map(|shapes| shapes.map(&mut table)).collect();
    if at != end || !is_trusted && !is_sound(file.bytes(), &levels, vocabulary.texts().len()) {
        return Err(damaged());
    }
    Ok((vocabulary, levels))
}

/// A context: its word, its log backoff's bits, and its numbers of children and successors. A successor has the first
/// two.
pub type Record = [u32; 4];

/// Writes a model file. Records wait here, in the model's order, until their numbers and ranges are known and they can
/// be packed.
pub struct Writer {
    pub record: Option<lichen_core::Record>,
    levels: Vec<[Spool; 2]>,
}

struct Spool {
    spool: BufWriter<SpooledTempFile>,
    /// How many of a record's fields are in use.
    fields: usize,
    len: u32,
    range: [f32; 2],
}

impl Spool {
    fn push(&mut self, record: Record) -> io::Result<()> {
        let value = f32::from_bits(record[1]);
        self.len += 1;
        self.range = [self.range[0].min(value), self.range[1].max(value)];
        self.spool.write_all(bytemuck::cast_slice(&record[..self.fields]))
    }

    fn pack(self, shape: Shape, output: &mut dyn Write) -> io::Result<()> {
        let mut spool = self.spool.into_inner()?;
        spool.rewind()?;
        let mut spool = BufReader::with_capacity(1 << 16, spool);
        let mut packer = Packer::new(output, shape.widths);
        let mut record: Record = [0; 4];
        let mut starts = [0; 2];
        for _ in 0..self.len {
            spool.read_exact(bytemuck::cast_slice_mut(&mut record[..self.fields]))?;
            packer.push([record[0], shape.coding.encode(f32::from_bits(record[1])), starts[0], starts[1]])?;
            starts = [starts[0] + record[2], starts[1] + record[3]];
        }
        packer.push([0, 0, starts[0], starts[1]])?;
        packer.finish()
    }
}

impl Writer {
    /// A writer whose records wait on disk past about `memory` bytes.
    pub fn new(order: usize, memory: usize) -> Self {
        let records = |fields| {
            let spool = BufWriter::with_capacity(1 << 16, SpooledTempFile::new(memory / (2 * order)));
            Spool { spool, fields, len: 0, range: [0.0; 2] }
        };
        Self { record: None, levels: (0..order).map(|_| [records(4), records(2)]).collect() }
    }

    pub fn context(
        &mut self,
        length: usize,
        word: u32,
        log_backoff: f32,
        children: usize,
        successors: usize,
    ) -> io::Result<()> {
        self.levels[length][0].push([word, log_backoff.to_bits(), children as u32, successors as u32])
    }

    pub fn successor(&mut self, length: usize, word: u32, log_prob: f32) -> io::Result<()> {
        self.levels[length][1].push([word, log_prob.to_bits(), 0, 0])
    }

    /// Adds the empty context, to which all of level 0's successors and level 1's contexts belong. Single words are
    /// never quantised to `bits`. Returns the number of n-grams of each order.
    pub fn finish(mut self, words: &Vocabulary, bits: Option<u32>, output: &mut dyn Write) -> io::Result<Vec<usize>> {
        self.levels.retain(|level| level[0].len > 0 || level[1].len > 0);
        let mut sizes: Vec<[u32; 2]> = self.levels.iter().map(|level| [level[0].len, level[1].len]).collect();
        sizes.push([0; 2]);
        self.context(0, 0, 0.0, sizes[1][0] as usize, sizes[0][1] as usize)?;
        let shape = |length: usize, records: &Spool, children: u32, successors: u32| {
            let coding = Coding::covering(records.range, bits.filter(|_| length > 0));
            let widths =
                [width_for(words.texts().len() as u32), coding.width(), width_for(children), width_for(successors)];
            Shape { len: records.len, widths, coding }
        };
        let shapes = |(length, [contexts, successors]): (usize, &[Spool; 2])| {
            [shape(length, contexts, sizes[length + 1][0], sizes[length][1]), shape(length, successors, 0, 0)]
        };
        let vocabulary: String = words.texts().iter().flat_map(|text| [text, "\n"]).collect();
        let levels = self.levels.iter().enumerate().map(shapes).collect();
        let header = Header { format: FORMAT, vocabulary_bytes: vocabulary.len(), levels, record: self.record };

        let mut output = Checksummed(output, crc32fast::Hasher::new());
        output.write_all(&[SIGNATURE, &serde_json::to_vec(&header)?, vocabulary.as_bytes()].concat())?;
        for (records, &shape) in self.levels.into_iter().flatten().zip(header.levels.as_flattened()) {
            records.pack(shape, &mut output)?;
        }
        output.0.write_all(&output.1.finalize().to_le_bytes())?;
        Ok(header.levels.iter().map(|level| level[1].len as usize).collect())
    }
}

struct Checksummed<'a>(&'a mut dyn Write, crc32fast::Hasher);

impl Write for Checksummed<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes).inspect(|&written| self.1.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
