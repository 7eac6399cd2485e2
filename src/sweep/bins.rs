//! Choosing which tables to premultiply.

use super::volume;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// The most configurations of a chunk of variables.
const MAX_CHUNK: usize = 32;

pub type Scope = SmallVec<[usize; 10]>;

/// The most entries of a premultiplied table that `count` rows repay.
pub fn merged_limit(count: f64) -> usize {
    ((count / 8.0) as usize).min(1024)
}

/// Factors that are to be premultiplied, or tables that share a key.
pub struct Bin<T> {
    /// Sorted.
    pub scope: Scope,
    pub items: Vec<T>,
}

/// Puts items whose scopes touch the same chunks in one bin, for as long as it has at most `limit` configurations.
pub fn pack<T>(
    items: impl Iterator<Item = (Scope, T)>,
    chunks: &[usize],
    sizes: &[usize],
    limit: usize,
) -> Vec<Bin<T>> {
    let sorted = |mut scope: Scope| {
        scope.sort_unstable();
        scope.dedup();
        scope
    };
    let mut shelves = BTreeMap::<Scope, Vec<Bin<T>>>::new();
    for (scope, item) in items {
        let shelf = shelves.entry(sorted(scope.iter().map(|&v| chunks[v]).collect())).or_default();
        let joined = shelf.last().map(|bin| sorted(bin.scope.iter().chain(&scope).copied().collect()));
        match (shelf.last_mut(), joined.filter(|joined| volume(joined, sizes) <= limit)) {
            (Some(bin), Some(joined)) => {
                bin.scope = joined;
                bin.items.push(item);
            }
            _ => shelf.push(Bin { scope: sorted(scope), items: vec![item] }),
        }
    }
    shelves.into_values().flatten().collect()
}

/// For each variable, the first of its chunk: a run of variables that has few configurations and does not cross `split`.
pub fn chunks(sizes: &[usize], split: usize, limit: usize) -> Vec<usize> {
    let (mut first, mut volume) = (0, 1);
    let chunk = |(v, &size): (usize, &usize)| {
        volume *= size;
        if v == split || volume > limit.min(MAX_CHUNK) {
            (first, volume) = (v, size);
        }
        first
    };
    sizes.iter().enumerate().map(chunk).collect()
}
