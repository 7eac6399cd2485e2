//! Vectors of fractions of which a combination with no negative weight is 0, by the simplex method with Bland's rule.

use certensor_kernel::work;
use rug::Rational;
use std::collections::{BTreeMap, BTreeSet};

/// The entries that are not 0, by their places.
pub(crate) type Row = BTreeMap<usize, Rational>;

/// Subtracts the multiple of `other`, whose entry at the pivot is 1, that clears that place.
pub(crate) fn clear(row: &mut Row, pivot: usize, other: &Row) {
    let Some(factor) = row.get(&pivot).cloned() else { return };
    work::spend(other.len());
    other.iter().for_each(|(&k, c)| *row.entry(k).or_default() -= factor.clone() * c);
    row.retain(|_, c| *c != 0);
}

/// Weights that each row takes to 0, none of them negative, and one of those at the `wanted` places positive.
pub(crate) fn ray(mut rows: Vec<Row>, wanted: impl Iterator<Item = usize>) -> Option<Row> {
    let mut gain = Row::from_iter(wanted.map(|place| (place, 1.into())));
    // A row with entries of one sign leaves no weight for any of them.
    loop {
        work::spend(rows.iter().map(Row::len).sum::<usize>() / 4);
        let is_one_sided = |row: &mut Row| row.values().all(|c| *c > 0) || row.values().all(|c| *c < 0);
        let idle = BTreeSet::from_iter(rows.extract_if(.., is_one_sided).flat_map(Row::into_keys));
        if idle.is_empty() {
            break;
        }
        rows.iter_mut().chain([&mut gain]).for_each(|row| row.retain(|place, _| !idle.contains(place)));
    }
    gain.first_key_value()?;
    rows.sort_by_key(|row| std::cmp::Reverse(row.len()));
    // Each row by the weight that it alone has. All weights 0 is a solution, so any basis is feasible.
    let mut basis = BTreeMap::<usize, Row>::new();
    let enter = |basis: &mut BTreeMap<usize, Row>, gain: &mut Row, mut row: Row, pivot: usize| {
        let leading = row[&pivot].clone();
        row.values_mut().for_each(|c| *c /= &leading);
        basis.values_mut().chain([gain]).for_each(|other| clear(other, pivot, &row));
        basis.insert(pivot, row);
    };
    while let Some(mut row) = rows.pop() {
        basis.iter().for_each(|(&pivot, other)| clear(&mut row, pivot, other));
        if let Some(&pivot) = row.keys().next() {
            enter(&mut basis, &mut gain, row, pivot);
        }
    }
    loop {
        let (&entering, _) = gain.iter().find(|entry| *entry.1 > 0)?;
        let Some((&leaving, _)) = basis.iter().find(|(_, row)| row.get(&entering).is_some_and(|c| *c > 0)) else {
            let others = basis.iter().filter_map(|(&pivot, row)| Some((pivot, -row.get(&entering)?.clone())));
            return Some(others.chain([(entering, 1.into())]).collect());
        };
        let row = basis.remove(&leaving)?;
        enter(&mut basis, &mut gain, row, entering);
    }
}
