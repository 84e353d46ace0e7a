//! A lexicalised reordering model: where in a translation each source stem's words tend to go.
//!
//! It is how a gate learns that this team writes "Datei öffnen" for "Open file", and "Öffnen Sie die Datei." for "Open the
//! file.", even for a verb that the memory lacks.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::stem_links::Link;
use crate::stems::{Shape, Stem, hash};
use lichen_mapped::{Lists, Map};

/// The lowest confidence, out of 255, of a link that is counted.
const SURE: u8 = 100;
/// How many observations an estimate from a wider context is worth in a narrower one.
const BACKOFF: f32 = 2.0;

/// The sums, over the occurrences of a source piece in one context, of what became of it.
#[derive(Clone, Copy, Default, Serialize, Deserialize, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct Sums {
    count: f32,
    placement: [f32; 3],
}

impl Sums {
    fn add(&mut self, other: Self) {
        self.count += other.count;
        self.placement.iter_mut().zip(other.placement).for_each(|(sum, value)| *sum += value);
    }
}

/// Where a source piece's translation is expected.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    /// How much later it comes than the piece does in its source, as a share of the sentence.
    pub shift: f32,
    /// The probability that it comes right after that of the piece before.
    pub follows: f32,
    /// The probability that that of the next piece comes right after it.
    pub is_followed: f32,
}

/// The counts of one layer of a memory, by the hash of their context.
#[derive(Serialize, Deserialize)]
pub(crate) struct Reordering(Map<u64, Sums>);

impl Reordering {
    /// Counts aligned pairs of stems. `shapes` gives those of a pair's source.
    pub fn new(
        [sources, targets]: &[Lists<Stem>; 2],
        shapes: impl Fn(usize) -> Vec<Shape>,
        links: &Lists<Link>,
    ) -> Self {
        let mut all = FxHashMap::<u64, Sums>::default();
        for (number, (source, target)) in sources.iter().zip(targets.iter()).enumerate() {
            let mark = closing_mark(source, &shapes(number));
            let links = links.get(number);
            let mut spans = vec![None; source.len()];
            for (at, link) in links.iter().enumerate().filter(|(_, link)| link.confidence > SURE) {
                spans[usize::from(link.source)].get_or_insert([at; 2])[1] = at;
            }
            let source_of = |at: usize| links.get(at).map(|link| usize::from(link.source));
            for (position, span) in spans[..source.len() - 1].iter().enumerate() {
                let Some([first, last]) = *span else { continue };
                let placement = [
                    share(first, target.len()) - share(position, source.len()),
                    f32::from(first.checked_sub(1).and_then(source_of) == position.checked_sub(1)),
                    f32::from(source_of(last + 1) == Some(position + 1)),
                ];
                for context in contexts(source, mark, position) {
                    all.entry(context).or_default().add(Sums { count: 1.0, placement });
                }
            }
        }
        Self(Map::from_iter(all))
    }

    pub fn merged<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        Self(Map::merged(&Vec::from_iter(all.map(|one| &one.0)), |_, found| {
            let mut sums = Sums::default();
            found.iter().for_each(|one| sums.add(one.1));
            sums
        }))
    }

    /// The placement of each piece of a source, by the counts of all of a memory's layers.
    pub fn placements(layers: &[&Self], source: &[Stem], shapes: &[Shape]) -> Vec<Placement> {
        let mark = closing_mark(source, shapes);
        let narrowed = |wider: [f32; 3], context: u64| {
            let found = || layers.iter().filter_map(|layer| layer.0.get(context));
            let count = BACKOFF + found().map(|sums| sums.count).sum::<f32>();
            std::array::from_fn(|at| {
                (BACKOFF * wider[at] + found().map(|sums| sums.placement[at]).sum::<f32>()) / count
            })
        };
        let placement = |position| {
            let [shift, follows, is_followed] =
                contexts(source, mark, position).into_iter().fold([0.0, 0.5, 0.5], narrowed);
            Placement { shift, follows, is_followed }
        };
        (0..source.len()).map(placement).collect()
    }
}

/// A position as a share of a sentence whose `len` includes its end.
pub(crate) fn share(position: usize, len: usize) -> f32 {
    position as f32 / (len - 1).max(1) as f32
}

/// The mark that a source ends in, which tells a sentence from a label. With none, it is the stem of the end.
fn closing_mark(source: &[Stem], shapes: &[Shape]) -> Stem {
    let is_mark = |&last: &usize| !shapes[last].letter && !shapes[last].digit && shapes[last].characters == 1;
    source.len().checked_sub(2).filter(is_mark).map_or(Stem::default(), |last| source[last])
}

/// The contexts of a source piece, the widest first: its place, then with the next stem, its own stem, and that in its place.
fn contexts(source: &[Stem], mark: Stem, position: usize) -> [u64; 4] {
    let place = position.min(2) as u32;
    let next = source.get(position + 1).copied().unwrap_or_default();
    [
        hash(&[Stem(place), mark]),
        hash(&[Stem(3 + place), mark, next]),
        hash(&[Stem(6), source[position]]),
        hash(&[Stem(7 + place.min(1)), mark, source[position]]),
    ]
}
