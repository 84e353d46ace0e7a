//! Alignment error rate (Och and Ney, 2003).

/// A link of a reference alignment: its source and target position, and whether it is sure rather than only possible.
pub type GoldLink = ([u32; 2], bool);

/// The counts behind alignment error rate, which add up over a corpus.
#[derive(Clone, Copy, Debug, Default)]
pub struct LinkCounts {
    found: usize,
    sure: usize,
    found_sure: usize,
    /// The links found that are possible in the reference, where sure links are possible too.
    found_possible: usize,
}

impl LinkCounts {
    /// Counts one pair's links against its reference. Each of the two lists is sorted, and has a link only once.
    pub fn add(&mut self, found: impl Iterator<Item = [u32; 2]>, gold: &[GoldLink]) {
        self.sure += gold.iter().filter(|link| link.1).count();
        for link in found {
            let known = gold.binary_search_by_key(&link, |gold| gold.0).ok();
            self.found += 1;
            self.found_possible += usize::from(known.is_some());
            self.found_sure += usize::from(known.is_some_and(|index| gold[index].1));
        }
    }

    /// The error rate, the precision and the recall, in per cent.
    pub fn rates(&self) -> [f64; 3] {
        let share = |part: usize, whole: usize| if whole == 0 { 100.0 } else { 100.0 * part as f64 / whole as f64 };
        let right = share(self.found_sure + self.found_possible, self.found + self.sure);
        [100.0 - right, share(self.found_possible, self.found), share(self.found_sure, self.sure)]
    }
}
