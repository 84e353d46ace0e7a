//! One layer of a memory: some entries, and all that is worked out from them.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use lichen_mapped::{Array, Lists, Map, release_spilled};
use lichen_symbolic::{MemoryIndex, Misaligned};
use serde::{Deserialize, Serialize};

use crate::conventions::Conventions;
use crate::entry::{Entry, key};
use crate::genders::Genders;
use crate::pages::{PAGE, Pages};

/// The version of a [`StoredLayer`]. It goes up whenever its layout changes, or the way that any of it is worked out.
const VERSION: u32 = 1;
/// The most entries that a new layer of counted pairs keeps in memory.
pub const MAX_HELD: usize = if cfg!(test) { 40 } else { 100_000 };
/// The entries that are in memory at a time during a pass over them.
const BATCH: usize = 1024 * PAGE;
/// The most entries that [`Layer::newest`] gives.
pub const MAX_CONSULTED: usize = 20_000;

#[derive(Default)]
pub struct Layer {
    /// The entries, unless they are in `pages`.
    pub held: Vec<Entry>,
    pages: Option<Pages>,
    pub len: usize,
    /// The entries' positions, by the checksum of their source's [`key`].
    exact: Map<u32, u32>,
    pub first_correction: Option<usize>,
    /// The index of this layer and the one before it, and this layer's misaligned pairs.
    pub index: OnceLock<(Arc<MemoryIndex>, Vec<Misaligned>)>,
    /// The conventions of this layer and the one before it.
    pub conventions: OnceLock<Conventions>,
    /// How many of this layer's translations show each form of address.
    pub formality: OnceLock<[usize; 2]>,
    /// The genders that this layer's translations show.
    pub genders: OnceLock<Genders>,
    /// The sentences that models are counted from, each source before its translation.
    pub sentences: OnceLock<Lists<u8>>,
}

/// A layer of counted pairs as two files.
pub struct LayerFiles {
    /// The entries, one on each line.
    pub text: Array<u8>,
    /// The parts of the file that has everything else.
    pub index: Vec<Array<u8>>,
}

/// What is stored beside a layer's text.
#[derive(Serialize, Deserialize)]
struct StoredLayer {
    len: usize,
    page_starts: Array<u64>,
    exact: Map<u32, u32>,
    first_correction: Option<usize>,
    index: (Arc<MemoryIndex>, Vec<Misaligned>),
    conventions: Conventions,
    formality: [usize; 2],
    genders: Genders,
}

fn checksum(key: &str) -> u32 {
    crc32fast::hash(key.as_bytes())
}

impl Layer {
    /// A layer that keeps its entries in memory.
    pub fn holding(held: Vec<Entry>) -> Self {
        let exact = held.iter().map(|entry| checksum(&key(&entry.source))).zip(0..).collect();
        let first_correction = held.iter().position(Entry::is_correction);
        Self { len: held.len(), held, exact, first_correction, ..Self::default() }
    }

    /// A layer whose entries go to disk if there are many.
    pub fn new(entries: impl IntoIterator<Item = Entry>) -> Self {
        let mut entries = entries.into_iter();
        let held = Vec::from_iter(entries.by_ref().take(MAX_HELD + 1));
        if held.len() <= MAX_HELD {
            return Self::holding(held);
        }
        let (mut checksums, mut first_correction) = (Vec::new(), None);
        let pages = Pages::of(held.into_iter().chain(entries).inspect(|entry| {
            first_correction = first_correction.or(entry.is_correction().then_some(checksums.len()));
            checksums.push(checksum(&key(&entry.source)));
        }));
        let (len, exact) = (checksums.len(), checksums.into_iter().zip(0..).collect());
        Self { pages: Some(pages), len, exact, first_correction, ..Self::default() }
    }

    /// Opens the files of a layer, or returns `None` if another version of Lichen made the index.
    pub fn open(text: Array<u8>, index: &Array<u8>) -> Option<Self> {
        lichen_mapped::read::<u32>(index).ok().filter(|&version| version == VERSION)?;
        let (_, stored): (u32, StoredLayer) = lichen_mapped::read(index).ok()?;
        let StoredLayer { len, page_starts, exact, first_correction, index, conventions, formality, genders } = stored;
        Some(Self {
            pages: Some(Pages::new(text, page_starts)),
            len,
            exact,
            first_correction,
            index: index.into(),
            conventions: conventions.into(),
            formality: formality.into(),
            genders: genders.into(),
            ..Self::default()
        })
    }

    /// The layer's files, given all that is worked out from its entries.
    pub fn files(
        &self,
        index: (Arc<MemoryIndex>, Vec<Misaligned>),
        conventions: Conventions,
        formality: [usize; 2],
        genders: Genders,
    ) -> LayerFiles {
        let written = self.pages.is_none().then(|| Pages::of(&self.held));
        let pages = self.pages.as_ref().or(written.as_ref()).expect("one or the other");
        let (text, page_starts) = (pages.text.clone(), pages.starts.clone());
        let Self { len, first_correction, .. } = *self;
        let stored = StoredLayer {
            len,
            page_starts,
            exact: self.exact.clone(),
            first_correction,
            index,
            conventions,
            formality,
            genders,
        };
        LayerFiles { text, index: lichen_mapped::write(&(VERSION, stored)) }
    }

    pub fn get(&self, number: usize) -> &Entry {
        self.pages.as_ref().map_or_else(|| &self.held[number], |pages| pages.get(number))
    }

    /// All the entries in batches, none of which stays in memory for being read so.
    pub fn batches(&self) -> impl Iterator<Item = Cow<'_, [Entry]>> {
        (0..self.len).step_by(BATCH).map(|first| match &self.pages {
            Some(pages) => {
                release_spilled();
                pages.parse(first / PAGE, BATCH / PAGE).into()
            }
            None => self.held[first..self.len.min(first + BATCH)].into(),
        })
    }

    pub fn newest(&self) -> impl Iterator<Item = &Entry> {
        (0..self.len).rev().take(MAX_CONSULTED).map(|number| self.get(number))
    }

    /// The numbers of the entries whose source has this [`key`], oldest first.
    pub fn with_key(&self, wanted: &str) -> impl Iterator<Item = usize> {
        let numbers = self.exact.all(checksum(wanted)).map(|number| number as usize);
        numbers.filter(move |&number| key(&self.get(number).source) == wanted && !wanted.is_empty())
    }
}

#[test]
fn a_layer_on_disk_has_the_same_entries_as_one_in_memory() {
    let entry = |number: usize| Entry {
        source: format!("line\n{}", number % 50),
        learned: (number % 60 == 59).then_some(crate::Rank::Correction),
        ..Entry::default()
    };
    for len in [MAX_HELD + 1, 8 * PAGE, 8 * PAGE + 1] {
        let [held, paged] = [Layer::holding((0..len).map(entry).collect()), Layer::new((0..len).map(entry))];
        assert!(paged.held.is_empty() && (paged.len, paged.first_correction) == (len, held.first_correction));
        assert!(paged.batches().eq(held.batches()) && paged.newest().eq(held.newest()));
        let found = Vec::from_iter(paged.with_key(&key("line\n7")));
        assert_eq!(found, Vec::from_iter((7..len).step_by(50)));
    }
}
