//! Long sums and products in a balanced tree.
//!
//! A running product of exact numbers takes quadratic time, and one of complex balls loses up to half a bit for each
//! factor. In a tree, operands are of like length, and a ball is turned only once for each level.

use smallvec::SmallVec;
use std::convert::Infallible;
use std::num::NonZeroU64;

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
    let mut tree = Balanced::default();
    items.into_iter().try_for_each(|item| tree.push(item, &mut combine))?;
    tree.finish(combine)
}

/// The product of so many copies of `base`, by repeated squaring.
pub fn try_power<T: Clone, E>(
    base: T,
    exponent: NonZeroU64,
    mut times: impl FnMut(&T, &T) -> Result<T, E>,
) -> Result<T, E> {
    (0..exponent.ilog2()).rev().try_fold(base.clone(), |power, bit| {
        let square = times(&power, &power)?;
        if exponent.get() >> bit & 1 == 1 { times(&square, &base) } else { Ok(square) }
    })
}

/// Partial results that wait until they meet one of their own size, like the digits of a binary counter.
pub struct Balanced<T> {
    waiting: SmallVec<[T; 8]>,
    count: u64,
}

impl<T> Default for Balanced<T> {
    fn default() -> Self {
        Balanced { waiting: SmallVec::new(), count: 0 }
    }
}

impl<T> Balanced<T> {
    /// Takes the next item.
    pub fn push<E>(&mut self, mut item: T, mut combine: impl FnMut(T, T) -> Result<T, E>) -> Result<(), E> {
        for _ in 0..self.count.trailing_ones() {
            item = combine(self.waiting.pop().expect("one for each set bit"), item)?;
        }
        self.waiting.push(item);
        self.count += 1;
        Ok(())
    }

    /// All the items combined, unless there were none.
    pub fn finish<E>(mut self, mut combine: impl FnMut(T, T) -> Result<T, E>) -> Result<Option<T>, E> {
        let Some(last) = self.waiting.pop() else { return Ok(None) };
        self.waiting.into_iter().rev().try_fold(last, |right, left| combine(left, right)).map(Some)
    }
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
