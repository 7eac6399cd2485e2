//! A proved bound on the coefficients of a contraction's numerators.
//!
//! The *house* of a number is the largest modulus of its conjugates. The house of a sum or a product is at most the sum
//! or the product of the houses, so a bound follows the steps of the plan.
//!
//! A number x in the field of order n and degree d is the sum over all k below n of `t(k) z^k`, where z is the field's
//! root and `t(k)` is the trace of `x z^-k`, over n. So `|t(k)|` is at most d/n times the house. Reducing to the basis
//! at most doubles the coefficients at each prime p of n, and d/n is the product of (p - 1)/p. Hence no coefficient
//! exceeds the house times the product of 2(p - 1)/p.

use super::bound::Bound;
use super::coefficient::{Coefficient, Term};
use super::table::{Numerators, Table};
use super::vectors::Vectors;
use crate::budget::{Budget, Stop};
use crate::network::driver::Remainder;
use crate::network::shape::{Layout, Shape};

/// Bounds on the houses of a table's numerators, and `None` for those that are 0.
///
/// The sum of the moduli of the coefficients is one. Taken of `x * conj(x)` it bounds the square of the house, and that
/// is exact for roots of unity and square roots, however many terms they have.
fn houses(vectors: &Vectors, table: &Table) -> Vec<Option<Bound>> {
    const MOST_TERMS: usize = 256;
    let (mut sum, mut square) = (vectors.words.borrow_mut(), Vec::new());
    let mut house = |terms: &[Term<i64>]| {
        if terms.len() == 1 || terms.len() > MOST_TERMS || 2 * i64::length_bits(terms) >= i64::BITS {
            return i64::length(terms);
        }
        for (j, x) in terms {
            terms.iter().for_each(|(k, y)| *sum.at(vectors.field.order + *j as usize - *k as usize) += x * y);
        }
        square.clear();
        sum.drain(|term| square.push(term));
        i64::length(terms).min(i64::length(&square).sqrt())
    };
    match &table.numerators {
        Numerators::Words(entries) => entries.iter().map(|terms| (!terms.is_empty()).then(|| house(terms))).collect(),
        Numerators::Long(entries) => {
            entries.iter().map(|terms| (!terms.is_empty()).then(|| Coefficient::length(terms))).collect()
        }
    }
}

/// Every coefficient of the contraction of the numerators has modulus below 2 to this power.
pub(super) fn height(
    vectors: &Vectors,
    rest: &Remainder<Table>,
    sizes: &[usize],
    budget: &Budget,
) -> Result<u64, Stop> {
    let one = Bound::above(0.0, 0);
    let houses = rest.tables.iter().map(|table| budget.poll().map(|()| houses(vectors, table)));
    let houses: Vec<_> = houses.collect::<Result<_, _>>()?;
    // For each node, a bound on the houses of all its entries.
    let mut bounds: Vec<Bound> = houses.iter().map(|all| all.iter().flatten().copied().fold(one, Bound::max)).collect();
    for (_, step) in rest.plan.steps() {
        let kept = |variable: usize| step.scope.contains(&(variable as u32));
        // The largest sum of houses that one operand gives to an entry, times the largest house of the other.
        let through = |node: usize, other: Option<usize>| {
            let (own, others) = (rest.plan.scope(node), other.map_or(&[][..], |other| rest.plan.scope(other)));
            let mut repeats: Vec<_> = others.iter().filter(|variable| !own.contains(variable)).collect();
            let sum = if let Some(houses) = houses.get(node) {
                let layout = Layout::row_major(rest.scopes[node].iter().copied(), sizes);
                let (shape, _) = Shape::new(&layout, &Layout::default(), kept, sizes);
                let sum = |entry| shape.products(entry).filter_map(|(place, _)| houses[place]).reduce(Bound::plus);
                (0..shape.entries()).filter_map(sum).fold(one, Bound::max)
            } else {
                repeats.extend(own);
                bounds[node]
            };
            let repeats = repeats.into_iter().map(|&variable| variable as usize).filter(|&variable| !kept(variable));
            let repeats = repeats.map(|variable| Bound::above(sizes[variable] as f64, 0));
            repeats.chain(other.map(|other| bounds[other])).fold(sum, Bound::times)
        };
        let by_left = through(step.left, step.right);
        bounds.push(step.right.map_or(by_left, |right| by_left.min(through(right, Some(step.left)))));
    }
    let growth = vectors.field.primes().map(|prime| Bound::above(2.0 * (prime - 1) as f64 / prime as f64, 0));
    Ok(growth.fold(bounds[bounds.len() - 1], Bound::times).bits())
}

/// A prime has 47 bits, so a contraction shows a height that is too low only once in many cases.
#[cfg(test)]
mod tests {
    use super::super::{Method, contract_by, integral_tables};
    use super::*;
    use crate::network::meter::Meter;
    use crate::network::tests::Random;
    use crate::network::{Graph, Plan};
    use crate::number::cyclotomic::tests::{mul, read, root};
    use crate::number::{Cyclotomic, Rational};

    /// By how many bits the height of a network of integers exceeds its longest coefficient.
    #[track_caller]
    fn spare_bits(graph: &Graph, numbers: &[Vec<Cyclotomic>]) -> u64 {
        let (budget, numbers) = (&Budget::generous(), &graph.borrow_tables(numbers));
        let plan = &Plan::search(graph, budget).unwrap();
        let (field, tables) = integral_tables(Method::Vectors, plan, numbers, budget).unwrap().unwrap();
        let (vectors, meter) = (&Vectors::new(&field), &Meter::new(budget, 1.0));
        let rest = Remainder::new(vectors, plan, graph, tables, |_, _, _, _| false, meter).unwrap();
        let result = contract_by(Method::Entrywise, graph, plan, numbers, budget).unwrap();
        let longest = result.iter().flat_map(Cyclotomic::coefficients).map(|value| value.numer().bits()).max();
        let height = height(vectors, &rest, &graph.sizes, budget).unwrap();
        height.checked_sub(longest.unwrap_or(0)).expect("the height is a bound")
    }

    #[test]
    fn the_height_holds_for_any_network_and_is_attained_by_constant_tables() {
        for mut random in Random::cases(300) {
            let graph = random.graph(6);
            if graph.scopes.is_empty() || graph.unused_sizes().next().is_some() {
                continue;
            }
            let entry = |random: &mut Random| {
                let scale = Rational::from(2).pow(random.pick(&[0, 0, 3, 70])).unwrap();
                Cyclotomic::from(&scale * &(1 + random.below(99) as i64).into())
            };
            let mut tables = random.tables(&graph, entry);
            spare_bits(&graph, &tables);
            tables.iter_mut().for_each(|table| *table = vec![table[0].clone(); table.len()]);
            assert_eq!(spare_bits(&graph, &tables), 0, "{graph:?}");
        }
    }

    #[test]
    fn a_coefficient_may_exceed_the_house() {
        let graph = Graph { sizes: vec![], scopes: vec![vec![]; 2], open: vec![] };
        for (surd, order) in [("i*sqrt(3)", 3), ("sqrt(5)", 5), ("i*sqrt(15)", 15), ("sqrt(2)", 8), ("1 + i", 4)] {
            let surd = read(surd);
            for (power, scale) in itertools::iproduct!(0..order, (32..64).step_by(3)) {
                let tables = [mul(&surd, &root(power, order)), Rational::from(scale).into()].map(|entry| vec![entry]);
                assert!(spare_bits(&graph, &tables) <= 4, "{tables:?}");
            }
        }
    }
}
