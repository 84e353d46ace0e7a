//! From two directions' posteriors to one set of links.

use super::Posteriors;

/// A word alignment, as sorted pairs of a source and a target position, from 0.
pub type Links = Vec<[u32; 2]>;

/// How the alignments of the two directions are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "clap", derive(clap::ValueEnum))]
pub enum Symmetrization {
    /// The links whose two posteriors have a geometric mean above a half.
    Posterior,
    /// The forward direction alone, so each target word has at most one link.
    Forward,
    /// The reverse direction alone, so each source word has at most one link.
    Reverse,
    /// The links that both directions have.
    Intersection,
    /// The links that either direction has.
    Union,
    /// The intersection, grown by neighbouring links of the union that reach an unlinked word (Koehn et al., 2005).
    GrowDiag,
    /// The grown intersection, and then any link of the union that still has an unlinked word.
    GrowDiagFinal,
    /// The grown intersection, and then any link of the union whose two words are both still unlinked.
    GrowDiagFinalAnd,
}

impl Symmetrization {
    /// One pair's links, from the posteriors of the forward and the reverse direction.
    pub fn links(self, [forward, reverse]: &[Posteriors; 2]) -> Links {
        if self == Self::Posterior {
            let sources = reverse.nulls.len();
            let mut links = Links::new();
            for (i, row) in reverse.rows().enumerate() {
                let is_likely = |&j: &usize| (row[j] * forward.grid[j * sources + i]).sqrt() > 0.5;
                links.extend((0..row.len()).filter(is_likely).map(|j| [i as u32, j as u32]));
            }
            return links;
        }
        let size = [reverse.nulls.len(), forward.nulls.len()];
        let forward = (0..).zip(forward.best()).filter_map(|(j, i)| Some([i? as u32, j])).collect();
        self.combine(size, [forward, (0..).zip(reverse.best()).filter_map(|(i, j)| Some([i, j? as u32])).collect()])
    }

    pub(super) fn combine(self, size: [usize; 2], mut directions: [Links; 2]) -> Links {
        directions.iter_mut().for_each(|links| links.sort_unstable());
        let mut union = directions.concat();
        union.sort_unstable();
        let both: Links = union.windows(2).filter(|pair| pair[0] == pair[1]).map(|pair| pair[0]).collect();
        union.dedup();
        let mut grown = GrowingAlignment { links: Links::new(), linked: size.map(|len| vec![false; len]) };
        both.iter().for_each(|&link| grown.add(link));
        let [forward, reverse] = directions;
        let least_free = match self {
            Self::Forward => return forward,
            Self::Reverse => return reverse,
            Self::Intersection | Self::Posterior => return both,
            Self::Union => return union,
            Self::GrowDiag => 3,
            Self::GrowDiagFinal => 1,
            Self::GrowDiagFinalAnd => 2,
        };
        // Each link, old or new, has its neighbours tried once: those beside it, and then those at its corners.
        let mut next = 0;
        while let Some(&[i, j]) = grown.links.get(next) {
            for [down, right] in [[-1, 0], [0, -1], [1, 0], [0, 1], [-1, -1], [-1, 1], [1, -1], [1, 1]] {
                let link = [i.wrapping_add_signed(down), j.wrapping_add_signed(right)];
                if union.binary_search(&link).is_ok() && grown.free_ends(link) > 0 {
                    grown.add(link);
                }
            }
            next += 1;
        }
        for link in forward.into_iter().chain(reverse) {
            if grown.free_ends(link) >= least_free {
                grown.add(link);
            }
        }
        grown.links.sort_unstable();
        grown.links
    }
}

struct GrowingAlignment {
    links: Links,
    linked: [Vec<bool>; 2],
}

impl GrowingAlignment {
    fn add(&mut self, link: [u32; 2]) {
        self.links.push(link);
        (0..2).for_each(|side| self.linked[side][link[side] as usize] = true);
    }

    fn free_ends(&self, link: [u32; 2]) -> usize {
        (0..2).filter(|&side| !self.linked[side][link[side] as usize]).count()
    }
}
