//! Long sums and products in a balanced tree.
//!
//! A running product of exact numbers takes quadratic time, and one of complex balls loses up to half a bit for each
//! factor. In a tree, operands are of like length, and a ball is turned only once for each level.

use smallvec::SmallVec;
use std::convert::Infallible;

/// Combines `items` without changing their order, unless there are none.
pub fn balanced<T>(items: impl IntoIterator<Item = T>, mut combine: impl FnMut(T, T) -> T) -> Option<T> {
    let Ok(result) = try_balanced(items, |left, right| Ok::<_, Infallible>(combine(left, right)));
    result
}

/// The same, stopping at the first failure.
pub fn try_balanced<T, E>(
    items: impl IntoIterator<Item = T>,
    mut combine: impl FnMut(T, T) -> Result<T, E>,
) -> Result<Option<T>, E> {
    // Partial results wait until they meet one of their own size, like the digits of a binary counter.
    let mut waiting = SmallVec::<[T; 8]>::new();
    for (place, mut item) in items.into_iter().enumerate() {
        for _ in 0..place.trailing_ones() {
            item = combine(waiting.pop().expect("one for each set bit"), item)?;
        }
        waiting.push(item);
    }
    let Some(last) = waiting.pop() else { return Ok(None) };
    waiting.into_iter().rev().try_fold(last, |right, left| combine(left, right)).map(Some)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tree_is_shallow_and_keeps_the_order() {
        let tree = |text: &str| balanced(text.chars().map(String::from), |left, right| format!("({left}{right})"));
        assert_eq!(tree(""), None);
        assert_eq!(tree("abcdefg").unwrap(), "(((ab)(cd))((ef)g))");
    }
}
