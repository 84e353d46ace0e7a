//! Cuts a corpus into runs of sentences.

use std::ops::Range;

/// The fewest runs of about equal size, of which none is much over `most`. There is always at least one.
pub(crate) fn even(sizes: impl ExactSizeIterator<Item = usize> + Clone, most: usize) -> Vec<Range<usize>> {
    let (len, total) = (sizes.len(), sizes.clone().sum::<usize>());
    let each = total.div_ceil(total / most + 1);
    let mut starts = vec![0];
    let mut before = 0;
    for (number, size) in sizes.enumerate() {
        if size > 0 && before >= starts.len() * each {
            starts.push(number);
        }
        before += size;
    }
    starts.push(len);
    starts.windows(2).map(|two| two[0]..two[1]).collect()
}

#[test]
fn runs_are_even_in_size_and_not_in_their_number_of_sentences() {
    assert_eq!(even([9, 1, 2, 2, 2, 2, 2].into_iter(), 12), [0..2, 2..7]);
    assert_eq!([even([3, 3, 0].into_iter(), 7), even([].into_iter(), 7)].concat(), [0..3, 0..0]);
}
