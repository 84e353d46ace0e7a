//! From two directions' posteriors to one set of links.

use super::Posteriors;

/// Source and target positions, from 0, sorted.
pub type Links = Vec<[u32; 2]>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Symmetrization {
    /// The links whose two posteriors have a geometric mean above a half.
    Posterior,
    /// Each target word has at most one link.
    Forward,
    Reverse,
    Intersection,
    Union,
    /// The heuristics of Koehn et al. (2005).
    GrowDiag,
    GrowDiagFinal,
    GrowDiagFinalAnd,
}

impl Symmetrization {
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
        let mut grown = Grown { links: Links::new(), linked: size.map(|len| vec![false; len]) };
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

struct Grown {
    links: Links,
    linked: [Vec<bool>; 2],
}

impl Grown {
    fn add(&mut self, link: [u32; 2]) {
        self.links.push(link);
        (0..2).for_each(|side| self.linked[side][link[side] as usize] = true);
    }

    fn free_ends(&self, link: [u32; 2]) -> usize {
        (0..2).filter(|&side| !self.linked[side][link[side] as usize]).count()
    }
}
