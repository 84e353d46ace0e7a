//! The longest common subsequence.

pub fn longest<T: PartialEq>(a: &[T], b: &[T]) -> usize {
    let mut row = vec![0u16; b.len()];
    for x in a {
        let mut diagonal = 0;
        let mut left = 0;
        for (cell, y) in row.iter_mut().zip(b) {
            left = if x == y { diagonal + 1 } else { left.max(*cell) };
            diagonal = std::mem::replace(cell, left);
        }
    }
    row.last().map_or(0, |&len| len.into())
}
