//! The rows as a union of rectangles, so that work on half of the variables is shared by many rows.

use super::Rows;
use crate::budget::{Budget, Stop};
use std::collections::BTreeMap;
use std::ops::Range;

/// Counting stops distinguishing partial sums beyond this many.
const MAX_COUNTED_SUMS: usize = 1 << 14;

/// Every row is, in exactly one rectangle, an outer row joined with an inner row.
pub struct Grid {
    /// The variables before this one are outer.
    pub split: usize,
    pub rectangles: Vec<Rectangle>,
}

pub struct Rectangle {
    pub outer: RowList,
    pub inner: RowList,
}

/// Rows with a byte for every variable, which is 0 for those of the other half. So the place of a joined row in a
/// table is the sum of the places of its halves.
#[derive(Default)]
pub struct RowList {
    bytes: Vec<u8>,
    count: usize,
}

impl RowList {
    /// Every configuration of the variables of `scope`, the first slowest.
    pub fn all(scope: &[usize], sizes: &[usize]) -> Self {
        let (mut list, mut row) = (RowList::default(), vec![0; sizes.len()]);
        for _ in 0..super::volume(scope, sizes) {
            list.push(&row);
            for &v in scope.iter().rev() {
                row[v] = ((usize::from(row[v]) + 1) % sizes[v]) as u8;
                if row[v] != 0 {
                    break;
                }
            }
        }
        list
    }

    fn push(&mut self, row: &[u8]) {
        self.bytes.extend_from_slice(row);
        self.count += 1;
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn rows(&self, range: Range<usize>) -> impl Iterator<Item = &[u8]> + Clone {
        let width = self.bytes.len() / self.count.max(1);
        range.map(move |index| &self.bytes[index * width..][..width])
    }
}

/// `0..count` in consecutive ranges of `length`, the last perhaps shorter.
pub fn pieces(count: usize, length: usize) -> impl Iterator<Item = Range<usize>> + Clone {
    (0..count).step_by(length).map(move |start| start..count.min(start + length))
}

impl Grid {
    /// The rows in which the `pinned` variable, if there is one, takes its first value. Listed rows cannot be pinned.
    pub fn new(sizes: &[usize], rows: &Rows, pinned: Option<usize>, budget: &Budget) -> Result<Self, Stop> {
        let (mut weights, total) = match rows {
            Rows::Listed(bytes) => {
                let inner = RowList { bytes: bytes.clone(), count: bytes.len() / sizes.len().max(1) };
                return Ok(Grid { split: 0, rectangles: vec![Rectangle { outer: RowList::all(&[], sizes), inner }] });
            }
            Rows::All => (sizes.iter().map(|&size| vec![0; size]).collect(), 0),
            Rows::Constrained { weights, total } => (weights.clone(), i128::from(*total)),
        };
        if let Some(v) = pinned {
            weights[v].truncate(1);
        }
        let split = rows.split(sizes);
        if sizes.contains(&0) {
            return Ok(Grid { split, rectangles: Vec::new() });
        }
        let mut inners = half(&weights, split..sizes.len(), total, budget)?;
        let rectangles = half(&weights, 0..split, total, budget)?
            .into_iter()
            .filter_map(|(sum, outer)| Some(Rectangle { outer, inner: inners.remove(&(total - sum))? }));
        Ok(Grid { split, rectangles: rectangles.collect() })
    }

    pub fn count(&self) -> f64 {
        self.rectangles.iter().map(|rectangle| rectangle.outer.len() as f64 * rectangle.inner.len() as f64).sum()
    }
}

/// The configurations of `variables` by the sum of their weights, without those that leave `total` out of reach.
fn half(
    weights: &[Vec<i64>],
    variables: Range<usize>,
    total: i128,
    budget: &Budget,
) -> Result<BTreeMap<i128, RowList>, Stop> {
    let extremes = |values: &Vec<i64>| [values.iter().min(), values.iter().max()].map(|w| w.map_or(0, |&w| w.into()));
    let mut rest = weights.iter().map(extremes).fold([0i128; 2], |[a, b], [c, d]| [a + c, b + d]);
    let mut classes = BTreeMap::from([(0, RowList { bytes: vec![0; weights.len()], count: 1 })]);
    for v in variables {
        let [least, greatest] = extremes(&weights[v]);
        rest = [rest[0] - least, rest[1] - greatest];
        // Both halves, the lists being replaced, and the slack of growing vectors.
        let bytes: usize = classes.values().map(|list| list.bytes.len() + 64).sum();
        budget.allow(4 * bytes as u128 * weights[v].len() as u128)?;
        let mut longer = BTreeMap::<i128, RowList>::new();
        for (sum, list) in &classes {
            for (value, &weight) in weights[v].iter().enumerate() {
                budget.poll()?;
                let sum = sum + i128::from(weight);
                if (rest[0]..=rest[1]).contains(&(total - sum)) {
                    let class = longer.entry(sum).or_default();
                    let start = class.bytes.len();
                    class.bytes.extend_from_slice(&list.bytes);
                    class.bytes[start + v..].iter_mut().step_by(weights.len()).for_each(|byte| *byte = value as u8);
                    class.count += list.count;
                }
            }
        }
        classes = longer;
    }
    Ok(classes)
}

impl Rows {
    /// The first inner variable. The inner half, which fills the lanes, gets at least half of the configurations.
    pub(super) fn split(&self, sizes: &[usize]) -> usize {
        if matches!(self, Rows::Listed(_)) {
            return 0;
        }
        let bits = |sizes: &[usize]| sizes.iter().map(|&size| u64::from(size.max(1).pow(3).ilog2())).sum::<u64>();
        let all = bits(sizes);
        (0..sizes.len()).collect::<Vec<_>>().partition_point(|&v| 2 * bits(&sizes[..=v]) <= all)
    }

    /// How many there are, or a guess if the weights have very many sums.
    pub(super) fn count(&self, sizes: &[usize]) -> f64 {
        let all = sizes.iter().map(|&size| size as f64).fold(1.0, |all, size| f64::min(all * size, f64::MAX));
        match self {
            Rows::All => all,
            Rows::Listed(bytes) => (bytes.len() / sizes.len().max(1)) as f64,
            Rows::Constrained { weights, total } => {
                let mut counts = BTreeMap::from([(0i128, 1.0)]);
                for values in weights {
                    if counts.len() > MAX_COUNTED_SUMS {
                        return all / MAX_COUNTED_SUMS as f64;
                    }
                    for (sum, count) in std::mem::take(&mut counts) {
                        values.iter().for_each(|&w| *counts.entry(sum + i128::from(w)).or_default() += count);
                    }
                }
                counts.get(&i128::from(*total)).copied().unwrap_or(0.0)
            }
        }
    }
}

/// The outer and inner rows of one job.
pub struct Tile {
    pub outer: Range<usize>,
    pub inner: Range<usize>,
}

impl Rectangle {
    /// Maps tiles of at most `[outer, inner]` rows in parallel and consumes the results in a fixed order, so that
    /// rounding does not depend on the threads.
    pub fn for_tiles<T: Send>(
        &self,
        [outer, inner]: [usize; 2],
        job: impl Fn(&Tile) -> Result<T, Stop> + Sync,
        mut consume: impl FnMut(&Tile, T),
    ) -> Result<(), Stop> {
        use rayon::prelude::*;
        let mut tiles = pieces(self.outer.len(), outer)
            .flat_map(|outer| pieces(self.inner.len(), inner).map(move |inner| Tile { outer: outer.clone(), inner }))
            .peekable();
        while tiles.peek().is_some() {
            let batch: Vec<Tile> = tiles.by_ref().take(1024).collect();
            let results: Vec<T> = batch.par_iter().with_max_len(1).map(&job).collect::<Result<_, _>>()?;
            batch.iter().zip(results).for_each(|(tile, result)| consume(tile, result));
        }
        Ok(())
    }
}

impl Tile {
    pub fn count(&self) -> f64 {
        self.outer.len() as f64 * self.inner.len() as f64
    }
}
