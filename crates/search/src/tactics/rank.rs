//! An upper bound on a rank, from the least set of digits that separates the rows from the columns.

use super::{Leaf, prove};
use crate::proof::{by, once, step};
use certensor_kernel::term::{Term, radices};
use certensor_kernel::{Hint, Matrix, Rule, Step};

/// The cut is a minimum cut (Ford and Fulkerson). A digit is an edge whose capacity is the logarithm of its radix, and
/// digits that share a factor are joined by edges without a limit.
fn least_cut(matrix: &Matrix) -> Vec<usize> {
    let digits = &matrix.network.digits;
    let (source, sink) = (2 * digits.len(), 2 * digits.len() + 1);
    let mut room = vec![vec![0.0; sink + 1]; sink + 1];
    for (k, radix) in radices(digits).into_iter().enumerate() {
        room[2 * k][2 * k + 1] = (radix as f64).ln();
    }
    (0..matrix.rows).for_each(|k| room[source][2 * k] = f64::INFINITY);
    (matrix.rows..matrix.rows + matrix.columns).for_each(|k| room[2 * k + 1][sink] = f64::INFINITY);
    for &factor in &matrix.network.factors {
        let scope = Vec::from_iter((0..digits.len()).filter(|&k| factor.mentions(digits[k])));
        scope
            .iter()
            .for_each(|&j| scope.iter().filter(|&&k| k != j).for_each(|&k| room[2 * j + 1][2 * k] = f64::INFINITY));
    }
    loop {
        let (mut before, mut pending) = (vec![None; sink + 1], std::collections::VecDeque::from([source]));
        while let Some(node) = pending.pop_front() {
            certensor_kernel::work::spend(1 + sink / 64);
            for next in (0..=sink).filter(|&next| next != source && room[node][next] > 1e-9) {
                if before[next].is_none() {
                    before[next] = Some(node);
                    pending.push_back(next);
                }
            }
        }
        let path = Vec::from_iter(std::iter::successors(before[sink].map(|from| (from, sink)), |edge| {
            Some((before[edge.0]?, edge.0))
        }));
        let Some(flow) = path.iter().map(|&(from, to)| room[from][to]).reduce(f64::min) else {
            return (0..digits.len()).filter(|k| before[2 * k].is_some() && before[2 * k + 1].is_none()).collect();
        };
        for (from, to) in path {
            room[from][to] -= flow;
            room[to][from] += flow;
        }
    }
}

pub(super) fn by_separator(leaf: &Leaf) -> Option<Step> {
    let context = leaf.goal.context();
    leaf.goal.ranks().into_iter().enumerate().find_map(|(place, rank)| {
        let matrix = Matrix::of(rank)?;
        let cut = least_cut(&matrix);
        let bound = Term::product(cut.iter().map(|&k| Term::count(radices(&matrix.network.digits)[k])));
        (context.residue(rank.at_most(bound), None) != Term::ONE).then_some(())?;
        let hints = [place].into_iter().chain(cut).map(|count| Hint::from(Term::count(count))).collect();
        by(leaf.goal, Rule::Separator, hints, |_, goal| prove(goal))
    })
}

/// The rank that a matrix of polynomials has at most points.
pub(super) fn by_minors(leaf: &Leaf) -> Option<Step> {
    let is_open = |rank: &(usize, Term)| {
        !rank.1.free().is_empty() && leaf.goal.context().bounds(&leaf.goal.context().form(rank.1)).len() < 2
    };
    let (place, _) = leaf.goal.ranks().into_iter().enumerate().find(is_open)?;
    once("minors", || step(leaf.goal, Rule::Minors, [Term::count(place)]))
}
