//! Exact lowest eigenvalues and their eigenvectors: guessed from enclosures or from the claim, and then proved.
//!
//! If a block has at most m eigenvalues up to E, counted with repeats, and `H - E` has a null space of m dimensions or
//! more, then its lowest eigenvalue is E, provided that m is not 0; and if m is 0 its eigenvalues are all above E.

use super::eigenvalue::Problem;
use crate::budget::{Stop, within_limits};
use crate::evaluate::{Evaluator, Numbers, Scalar};
use crate::linalg::{self, Field, Matrix};
use crate::number::{Cyclotomic, Function, Rational, Ring, Semiring};
use crate::spectrum::{Block, fraction_in};
use crate::term::{Node, Relation, Sparse, Term};
use std::rc::Rc;

/// The most classes of a block whose rank is found, whose null vector is, and whose entries may be symbols then.
const MAX_RANKED: usize = 1 << 12;
const MAX_SOLVED: usize = 1 << 8;
const MAX_IN_SYMBOLS: usize = 16;
/// The most rows of a matrix whose energy is written as a formula.
const MAX_PAIRED: usize = 1 << 8;
/// The most rows of a matrix whose characteristic polynomial is found in symbols.
const MAX_EXPANDED: usize = 16;

/// A lowest eigenvalue.
pub(in crate::evaluate) struct Level {
    pub energy: Scalar,
    /// The entry of each class in an eigenvector of the last block that has one.
    pub vector: Option<Vec<Scalar>>,
}

/// Each class on which a class draws, with its factor.
pub(in crate::evaluate) fn row_of(
    block: &Block,
    class: usize,
    values: &[Scalar],
    numbers: &Numbers,
) -> Vec<(usize, Scalar)> {
    let signed = |value: &Scalar, is_negated| if is_negated { numbers.neg(value) } else { value.clone() };
    block.sector.terms(class).map(|(other, value, is_negated)| (other, signed(&values[value], is_negated))).collect()
}

impl Evaluator<'_> {
    /// The energy in symbols, if no row meets more than one other: the least of `(a + d - sqrt((a - d)^2 + 4 |b|^2))/2`.
    pub(in crate::evaluate) fn energy_of_pairs(&mut self, matrix: Term) -> Result<Option<Scalar>, Stop> {
        let (pattern, values, _) = self.terms.sparse_parts(matrix);
        let others = |row: usize| pattern.row(row).iter().filter(move |cell| cell.column as usize != row);
        let is_paired =
            |row| others(row).count() <= 1 && others(row).all(|cell| pattern.find(cell.column as usize, row).is_some());
        if self.numbers.effort.terms == 0 || pattern.side() > MAX_PAIRED || !(0..pattern.side()).all(is_paired) {
            return Ok(None);
        }
        let (terms, mut depths) = (&mut *self.terms, Vec::new());
        let diagonal = |row| pattern.find(row, row).map_or(Term::ZERO, |value| values[value]);
        for row in 0..pattern.side() {
            let a = terms.apply(Function::Re, diagonal(row));
            let lowest = match others(row).next() {
                None => a,
                Some(cell) if (cell.column as usize) < row => continue,
                Some(cell) => {
                    let (half, d) = (terms.fraction(1, 2), terms.apply(Function::Re, diagonal(cell.column as usize)));
                    let [mean, split] = [terms.add(&[a, d]), terms.sub(a, d)].map(|sum| terms.mul(&[half, sum]));
                    let squares = [terms.square(split), terms.norm(values[cell.value as usize])];
                    let square = terms.add(&squares);
                    let root = terms.apply(Function::Sqrt, square);
                    terms.sub(mean, root)
                }
            };
            depths.push(terms.neg(lowest));
        }
        let deepest = terms.max(&depths);
        let energy = terms.neg(deepest);
        self.value(energy).map(Some)
    }

    /// The energy for all values of the parameters, if it is a value that the claim names.
    ///
    /// For a real E the roots of `det(x + H - E)` are real: E less each eigenvalue. If no coefficient is negative, no
    /// root is positive; if the constant one is 0, one root is 0. Then E is the lowest eigenvalue.
    pub(in crate::evaluate) fn energy_by_coefficients(&mut self, matrix: Term) -> Result<Option<Scalar>, Stop> {
        let pattern = self.terms.sparse_parts(matrix).0;
        if self.numbers.effort.terms == 0 || !self.is_free(matrix) || pattern.side() > MAX_EXPANDED {
            return Ok(None);
        }
        let values = self.list(matrix)?;
        for energy in self.named_energies(matrix)?.iter().cloned() {
            let numbers = &self.numbers;
            let entry = |j, k| pattern.find(j, k).map_or(Scalar::ZERO, |value| numbers.neg(&values[value]));
            let mut shifted = Matrix::from_fn(pattern.side(), pattern.side(), entry);
            for j in 0..pattern.side() {
                shifted[(j, j)] = numbers.add(&shifted[(j, j)], &energy)?;
            }
            let coefficients = linalg::characteristic_polynomial(numbers, &shifted, numbers.budget)?;
            let mut holds = numbers.is_zero(&coefficients[0])? == Some(true)
                && numbers.is_zero(&numbers.apply(Function::Im, &energy)?)? == Some(true);
            for coefficient in &coefficients[1..] {
                holds = holds && numbers.compare(Relation::LessOrEqual, &Scalar::ZERO, coefficient)? == Some(true);
            }
            if holds {
                return Ok(Some(energy));
            }
        }
        Ok(None)
    }

    /// The lowest level, if its energy is a short fraction, a value that the claim names, or that of the vector `like`.
    pub(in crate::evaluate) fn exact_level(
        &mut self,
        problem: &Problem,
        like: Option<&[Scalar]>,
        wants_vector: bool,
    ) -> Result<Option<Level>, Stop> {
        if problem.values.iter().any(|value| matches!(value, Scalar::Ball(_))) || self.is_free(problem.matrix) {
            return Ok(None);
        }
        let ball = problem.spectrum.energy();
        let mut candidates = Vec::new();
        if let Some(vector) = like
            && let Some(row) = vector.iter().position(|entry| self.numbers.ball(entry).excludes_zero())
        {
            let image =
                self.row_times(self.terms.sparse_parts(problem.matrix).0.row(row), problem.values, vector, 1)?;
            candidates.push(self.simplest(self.numbers.mul(&image, &self.numbers.inv(&vector[row])?)?)?);
        }
        candidates.extend(fraction_in(&ball).map(Scalar::from));
        candidates.extend(self.named_energies(problem.matrix)?.iter().cloned());
        let is_possible =
            |energy: &Scalar| !matches!(energy, Scalar::Ball(_)) && self.numbers.ball(energy).re().overlaps(&ball);
        // An exact form must not take the time that enclosures need.
        let budget = self.numbers.budget.lasting(self.numbers.budget.remaining() / 3);
        let numbers = Numbers::new(self.numbers.effort, &budget);
        for energy in candidates.into_iter().filter(is_possible).take(3) {
            if let Ok(Some(level)) = confirmed(problem, energy, wants_vector, &numbers) {
                return Ok(Some(level));
            }
        }
        self.numbers.budget.poll().map(|()| None)
    }

    /// Whether the term has parameters that stand for all their values.
    fn is_free(&self, term: Term) -> bool {
        self.terms.has_parameters(term) && !self.has_point
    }

    /// The values of the energy that would make the sides of a comparison in the claim equal, were they linear in it.
    fn named_energies(&mut self, matrix: Term) -> Result<Rc<[Scalar]>, Stop> {
        let energy = self.terms.sparse(Sparse::Energy, &[matrix]);
        if let Some(known) = self.lists.get(&energy) {
            return Ok(known.clone());
        }
        let (mut roots, mut found) = (Vec::new(), Vec::new());
        for term in self.terms.subterms(&self.terms.wanted, |term| term > energy) {
            if let Node::Compare(_, a, b) = *self.terms.node(term)
                && self.terms.free(term).is_empty()
                && roots.len() < 8
            {
                // The middle of a `within` is tried in place of its ends.
                let difference = match *self.terms.node(a) {
                    Node::Apply(Function::Abs, distance) => distance,
                    _ => self.terms.sub(a, b),
                };
                let [at_zero, at_one] = [Term::ZERO, Term::ONE].map(|x| self.terms.replace(difference, &[(energy, x)]));
                let is_spectral = |&part: &Term| matches!(self.terms.node(part), Node::Sparse(..));
                if at_zero != at_one && !self.terms.subterms(&[at_zero, at_one], |_| true).iter().any(is_spectral) {
                    let fall = self.terms.sub(at_zero, at_one);
                    let fall = match self.value(fall)? {
                        Scalar::Rational(fall) => self.terms.number(fall),
                        _ => fall,
                    };
                    let root = self.terms.div(at_zero, fall);
                    // A formula in the parameters may stand for the energy only if it has a value wherever that has.
                    if self.terms.is_constant(root) || self.terms.is_defined_with(root, Term::ONE, matrix) {
                        roots.push(root);
                    }
                }
            }
        }
        for root in roots {
            let value = self.value(root)?;
            found.push(self.simplest(value)?);
        }
        Ok(self.lists.entry(energy).or_insert(found.into()).clone())
    }
}

/// The level, if `energy` is shown to be the lowest eigenvalue.
fn confirmed(problem: &Problem, energy: Scalar, wants_vector: bool, numbers: &Numbers) -> Result<Option<Level>, Stop> {
    let (ball, mut found) = (numbers.ball(&energy).into_owned(), None);
    for block in problem.spectrum.blocks() {
        match block.most_up_to(ball.re(), problem.entries, numbers.budget)? {
            Some(0) => {}
            Some(count) if let Some(span) = rational_span(problem, block, &energy, count, numbers)? => {
                found = Some(span.into_iter().next());
            }
            Some(count) if let Some(vector) = eliminated(problem, block, &energy, count, wants_vector, numbers)? => {
                found = Some(vector);
            }
            _ => return Ok(None),
        }
    }
    Ok(found.map(|vector| Level { energy, vector }))
}

/// Eigenvectors of fractions that span `count` dimensions.
fn rational_span(
    problem: &Problem,
    block: &Block,
    energy: &Scalar,
    count: usize,
    numbers: &Numbers,
) -> Result<Option<Vec<Vec<Scalar>>>, Stop> {
    let Some(span) = block.rational_span(count, numbers.budget)? else { return Ok(None) };
    let entry = |[re, im]: [Rational; 2]| Scalar::from(Cyclotomic::i().scale(&im).add(&re.into()));
    let span: Vec<Vec<Scalar>> = span.into_iter().map(|vector| vector.into_iter().map(entry).collect()).collect();
    for class in 0..block.sector.sizes.len() {
        numbers.budget.poll()?;
        let row = row_of(block, class, problem.values, numbers);
        for vector in &span {
            let add = |sum, (other, value): &(usize, Scalar)| numbers.sub(&sum, &numbers.mul(value, &vector[*other])?);
            if numbers.is_zero(&row.iter().try_fold(numbers.mul(energy, &vector[class])?, add)?)? != Some(true) {
                return Ok(None);
            }
        }
    }
    Ok(Some(span))
}

/// `Some` if elimination shows `count` eigenvectors, with one of them if that is wanted.
fn eliminated(
    problem: &Problem,
    block: &Block,
    energy: &Scalar,
    count: usize,
    wants_vector: bool,
    numbers: &Numbers,
) -> Result<Option<Option<Vec<Scalar>>>, Stop> {
    let (side, budget) = (block.sector.sizes.len(), numbers.budget);
    let is_cyclotomic = problem.values.iter().chain([energy]).all(|value| value.as_cyclotomic().is_some());
    let most = if wants_vector { MAX_SOLVED } else { MAX_RANKED };
    if side > if is_cyclotomic { most } else { MAX_IN_SYMBOLS } {
        return Ok(None);
    }
    budget.allow((2 * side * side * size_of::<Scalar>()) as u128)?;
    let mut matrix = Matrix::from_fn(side, side, |j, k| if j == k { numbers.neg(energy) } else { Scalar::ZERO });
    for class in 0..side {
        budget.poll()?;
        for (other, value) in row_of(block, class, problem.values, numbers) {
            matrix[(class, other)] = numbers.add(&matrix[(class, other)], &value)?;
        }
    }
    if wants_vector {
        let vectors = linalg::null_space(numbers, &matrix, budget)?.filter(|vectors| vectors.len() >= count);
        return Ok(vectors.map(|vectors| vectors.into_iter().next()));
    }
    let exact =
        crate::evaluate::matrices::dense::as_cyclotomic(&matrix).map(|exact| linalg::cyclotomic_rank(&exact, budget));
    let rank = match exact.map(within_limits).transpose()?.flatten() {
        Some(rank) => rank,
        None => linalg::rank_bounds(numbers, &matrix, budget)?.1,
    };
    Ok((side - rank >= count).then_some(None))
}
