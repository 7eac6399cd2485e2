//! A term to its value: tables of small terms, contraction of large sums, and comparison with three outcomes.
//!
//! The contract of every result: wherever the term is defined, and at every value of the parameters that are left
//! free, an exact result equals it and a ball holds it.

mod matrices;
mod scalars;
mod search;
mod spectra;
mod sums;
mod tables;

pub use matrices::dense::Similarity;
pub use scalars::numbers::{Effort, Numbers};
pub use scalars::scalar::Scalar;
pub use search::counterexample::{Assignment, Search};

use crate::algebra::Exact;
use crate::budget::{Budget, Stop, within_limits};
use crate::number::{Cyclotomic, Function, Rational, Semiring};
use crate::term::{MatrixFunction, Node, Sparse, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use tables::table::{Scope, Table};

/// The most entries that are tabulated in one piece.
const MAX_PIECE: u128 = 1 << 16;
/// The words of long exact numbers that are worked on where enclosures would do: some milliseconds.
const PATIENCE: u64 = 1 << 16;

/// The fraction that a constant equals, if a moderate effort shows it.
pub fn settle(terms: &mut Terms, term: Term, budget: &Budget) -> Result<Option<Rational>, Stop> {
    for effort in &Effort::LADDER[..5] {
        let mut evaluator = Evaluator::new(terms, *effort, budget);
        let value = evaluator.value(term)?;
        match evaluator.simplest(value)? {
            Scalar::Rational(value) => return Ok(Some(value)),
            Scalar::Cyclotomic(_) | Scalar::PiTimes(_) => break,
            _ => {}
        }
    }
    Ok(None)
}

/// What is known while some variables keep their values.
#[derive(Default)]
struct Layer {
    tables: FxHashMap<Term, Rc<Table>>,
    /// The entries of a function of a matrix, at each assignment of its variables.
    functions: FxHashMap<(MatrixFunction, Term), Rc<[Vec<Scalar>]>>,
    fractions: FxHashMap<Term, Option<Rc<tables::fractions::Fractions>>>,
    /// How terms of each width were taken apart while this was the last layer.
    splits: FxHashMap<(Term, u128), sums::lowering::Split>,
    entries: u128,
}

/// Evaluates terms at one effort, and remembers their values.
pub struct Evaluator<'a> {
    /// The terms, to which lowering adds.
    pub terms: &'a mut Terms,
    /// The arithmetic.
    pub numbers: Numbers<'a>,
    /// The plans of the larger contractions.
    pub explanation: Vec<String>,
    /// Whether a sum was contracted.
    pub has_contracted: bool,
    /// Whether a long range was taken as an interval.
    pub has_relaxed: bool,
    has_point: bool,
    /// Whether a sum over the states of an operator is under way.
    has_vectors: bool,
    /// Each fixed variable's layer and value. A term's table lives in the last layer that fixes one of its variables.
    fixed: FxHashMap<Var, (usize, usize)>,
    layers: Vec<Layer>,
    /// The exponential of a constant times a fraction.
    exponentials: FxHashMap<(Term, Rational), Scalar>,
    /// The entries of sparse matrices, those of the vectors that come from them, and the guesses at their energies.
    lists: FxHashMap<Term, Rc<[Scalar]>>,
    /// The answers of [`Evaluator::is_total`].
    total: FxHashMap<Term, bool>,
    /// Products that were tried as wave functions in vain.
    unswept: FxHashSet<Term>,
    /// Where wave functions are in their tables, and whether each comparison has one with a table.
    views: FxHashMap<Term, Option<Rc<tables::waves::Wave>>>,
    tabulated: FxHashMap<Term, bool>,
    polls: u32,
    /// The good bits that are wanted of a long sum.
    aim: u32,
}

impl<'a> Evaluator<'a> {
    /// An evaluator that knows nothing yet.
    pub fn new(terms: &'a mut Terms, effort: Effort, budget: &'a Budget) -> Self {
        let (explanation, fixed, exponentials) = Default::default();
        let (numbers, layers) = (Numbers::new(effort, budget), vec![Layer::default()]);
        Evaluator {
            terms,
            numbers,
            explanation,
            has_contracted: false,
            has_relaxed: false,
            has_point: false,
            has_vectors: false,
            fixed,
            layers,
            exponentials,
            lists: FxHashMap::default(),
            total: FxHashMap::default(),
            unswept: FxHashSet::default(),
            views: FxHashMap::default(),
            tabulated: FxHashMap::default(),
            polls: 0,
            aim: effort.precision - 28,
        }
    }

    /// Says how many good bits are wanted, so that a long sum may use narrower numbers than the rest.
    pub fn aim_at(&mut self, bits: u32) {
        self.aim = bits;
    }

    /// Says that enclosures of `roots` will probably do, so that exact arithmetic is given up once it has proved dear.
    /// Ranks and spectra need their exact entries.
    pub fn prefer_speed(&mut self, roots: &[Term]) {
        let is_exact = |&term: &Term| match self.terms.node(term) {
            Node::Sparse(form, _) => matches!(form, Sparse::Energy | Sparse::Ground | Sparse::IsSimple),
            node => matches!(node, Node::Rank(_) | Node::Similar(..)),
        };
        if !self.terms.subterms(roots, |_| true).iter().any(is_exact) {
            self.numbers.patience = PATIENCE;
        }
    }

    /// Gives a parameter a value, before anything is evaluated.
    pub fn assign(&mut self, parameter: Term, value: Scalar) {
        self.has_point |= self.terms.has_parameters(parameter);
        self.layers[0].tables.insert(parameter, Rc::new(Table::constant(value)));
    }

    /// The value of a term whose variables are all fixed.
    pub fn value(&mut self, term: Term) -> Result<Scalar, Stop> {
        let table = self.table(term)?;
        assert!(table.scope.is_empty(), "a variable has no value");
        Ok(table.values[0].clone())
    }

    /// The same number in its plainest form.
    pub fn simplest(&self, value: Scalar) -> Result<Scalar, Stop> {
        let Scalar::Exact(exact) = &value else { return Ok(value) };
        Ok(within_limits(self.numbers.algebra.simplify(exact))?.map_or(value, Scalar::from))
    }

    /// The values of `term` at each assignment of `variables`, which include its free ones, in row-major order.
    pub fn tabulate(&mut self, term: Term, variables: &[Var]) -> Result<Vec<Scalar>, Stop> {
        let count = self.terms.count(variables);
        self.allow(count)?;
        let Some((&first, rest)) = variables.split_first().filter(|_| count > MAX_PIECE && variables.len() > 1) else {
            return Ok(self.table(term)?.spread(variables, self.terms).cloned().collect());
        };
        let mut values = Vec::with_capacity(count as usize);
        for value in 0..self.terms.size(first) {
            values.extend(self.with(&[first], &[value], |this| this.tabulate(term, rest))?);
        }
        Ok(values)
    }

    /// Runs `work` with more variables fixed.
    pub fn with<T>(&mut self, variables: &[Var], values: &[usize], work: impl FnOnce(&mut Self) -> T) -> T {
        let layer = self.layers.len();
        self.layers.push(Layer::default());
        self.fixed.extend(variables.iter().zip(values).map(|(&variable, &value)| (variable, (layer, value))));
        let result = work(self);
        variables.iter().for_each(|variable| _ = self.fixed.remove(variable));
        self.layers.pop();
        result
    }

    /// Runs `work` with no variable fixed.
    fn unfixed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let fixed = std::mem::take(&mut self.fixed);
        let result = work(self);
        self.fixed = fixed;
        result
    }

    /// The free variables of a term that are not fixed.
    fn open_variables(&self, term: Term) -> impl Iterator<Item = Var> {
        self.terms
            .free(term)
            .iter()
            .copied()
            .filter(|variable| self.fixed.is_empty() || !self.fixed.contains_key(variable))
    }

    fn scope(&self, term: Term) -> Scope {
        self.open_variables(term).collect()
    }

    /// Whether the term has parameters whose balls would be their whole regions.
    fn is_unknowable(&self, term: Term) -> bool {
        self.numbers.effort.terms == 0 && !self.has_point && self.terms.has_parameters(term)
    }

    /// Whether a term may leave its guard, and be added up over cases that the claim skips. `false` says nothing.
    ///
    /// Without symbols it may: what has no value is then some number or ball, which the guard's 0 removes. A symbolic
    /// form without a value would make the whole result one that says nothing there.
    fn is_total(&mut self, term: Term) -> Result<bool, Stop> {
        if self.numbers.effort.terms == 0 {
            return Ok(true);
        }
        if let Some(&known) = self.total.get(&term) {
            return Ok(known);
        }
        let has_value = self.terms.has_value(term);
        // The answer is kept, so it must not depend on which variables are fixed.
        let variables = self.terms.free(has_value).clone();
        let fresh = self.terms.fresh_like(&variables);
        let has_value = self.terms.rename(has_value, &variables, &fresh);
        let is_total = matches!(within_limits(self.search(Term::ONE, has_value))?, Some(Search::None));
        self.total.insert(term, is_total);
        Ok(is_total)
    }

    /// The number of entries in a term's table.
    fn width(&self, term: Term) -> u128 {
        self.open_variables(term)
            .take(128)
            .fold(1, |count, variable| count.saturating_mul(self.terms.size(variable) as u128))
    }

    fn layer_of(&self, term: Term) -> usize {
        if self.fixed.is_empty() {
            return 0;
        }
        self.terms.free(term).iter().filter_map(|variable| self.fixed.get(variable)).map(|at| at.0).max().unwrap_or(0)
    }

    /// Fails unless so many more entries fit.
    fn allow(&self, entries: u128) -> Result<(), Stop> {
        let held: u128 = self.layers.iter().map(|layer| layer.entries).sum();
        let each = 96 + u128::from(self.numbers.effort.precision) / 4;
        self.numbers.budget.allow(entries.saturating_add(held).saturating_mul(each))?;
        if entries > u128::from(u32::MAX) { Err(Stop::Limit("a table has over 2^32 entries".into())) } else { Ok(()) }
    }

    /// The table may leave out variables on which the value turns out not to depend.
    fn table(&mut self, term: Term) -> Result<Rc<Table>, Stop> {
        let layer = self.layer_of(term);
        if let Some(table) = self.layers[layer].tables.get(&term) {
            return Ok(table.clone());
        }
        let width = self.width(term);
        self.polls += 1;
        if self.polls >= 32 || width > 64 {
            self.polls = 0;
            self.numbers.budget.poll()?;
            self.allow(width)?;
        }
        let table = match (width > 16).then(|| self.fractions(term)).flatten() {
            Some(fractions) => fractions.to_table(),
            None if let Some(table) = self.wave_function(term, width)? => table,
            None => self.compute(term)?,
        };
        if layer + 1 == self.layers.len()
            && self.terms.is_used_once(term)
            && (table.values.len() > 256 || !self.terms.has_binders(term))
        {
            return Ok(Rc::new(table));
        }
        self.layers[layer].entries += table.values.len() as u128;
        Ok(self.layers[layer].tables.entry(term).or_insert(Rc::new(table)).clone())
    }

    fn zip<const N: usize>(
        &mut self,
        operands: [Term; N],
        combine: impl Fn(&Numbers<'a>, [&Scalar; N]) -> Result<Scalar, Stop>,
    ) -> Result<Table, Stop> {
        let mut tables = smallvec::SmallVec::<[Rc<Table>; 3]>::new();
        for operand in operands {
            tables.push(self.table(operand)?);
        }
        let tables = std::array::from_fn(|place| &*tables[place]);
        Table::zip(tables, self.terms, self.numbers.budget, |values| combine(&self.numbers, values))
    }

    fn compute(&mut self, term: Term) -> Result<Table, Stop> {
        Ok(match self.terms.node(term).clone() {
            Node::Number(value) => Table::constant(value.into()),
            Node::I => Table::constant(Cyclotomic::i().into()),
            Node::Pi => Table::constant(Scalar::PiTimes(Cyclotomic::one())),
            Node::Parameter(id) => Table::constant(match self.numbers.effort {
                Effort { terms: 0, precision } => self.terms.parameter(id).region.hull(precision).into(),
                _ => Exact::parameter(self.terms.parameter(id)).into(),
            }),
            Node::Variable(variable) => {
                let number = |value: usize| Scalar::Rational((value as i64).into());
                match self.fixed.get(&variable) {
                    Some(&(_, value)) => Table::constant(number(value)),
                    None => Table {
                        scope: [variable][..].into(),
                        values: (0..self.terms.size(variable)).map(number).collect(),
                    },
                }
            }
            Node::Select(index, items) => self.select(index, &items)?,
            Node::Packed(array, indices) => self.packed(array, &indices)?,
            Node::Add(items) if let Some(total) = self.joined_sums(term, &items)? => Table::constant(total),
            Node::Add(items) => self.combine(&items, Numbers::add)?,
            Node::Mul(items) => self.combine(&items, Numbers::mul)?,
            Node::Max(items) => self.combine(&items, Numbers::max)?,
            Node::And(items) => self.conjunction(&items)?,
            Node::Pow(base, exponent) => match self.as_norm_power(base, exponent) {
                Some((inner, half)) => {
                    self.zip([inner], |numbers, [x]| numbers.pow(&numbers.norm(x)?, &Scalar::Rational(half.into())))?
                }
                None => self.zip([base, exponent], |numbers, [base, exponent]| numbers.pow(base, exponent))?,
            },
            Node::Apply(Function::Exp, argument) => self.exponential(argument)?,
            Node::Apply(Function::Log, argument) => self.logarithm(argument)?,
            Node::Apply(function, argument) => self.zip([argument], |numbers, [x]| numbers.apply(function, x))?,
            Node::Factorial(n) => self.zip([n], |numbers, [n]| numbers.factorial(n))?,
            Node::Binomial(n, k) => self.zip([n, k], |numbers, [n, k]| numbers.binomial(n, k))?,
            Node::Compare(relation, a, b) if let Some(truths) = self.compared_in_columns(term, relation, [a, b])? => {
                Table { scope: self.scope(term), values: truths.into() }
            }
            Node::Compare(relation, a, b) => {
                self.zip([a, b], |numbers, [a, b]| numbers.compare(relation, a, b).map(Scalar::from_truth))?
            }
            Node::Not(a) => self.zip([a], |_, [a]| Ok(Scalar::from_truth(a.truth().map(|holds| !holds))))?,
            Node::If(condition, a, b) => self.conditional(condition, a, b)?,
            Node::Require(_, truth) => Table::clone(&*self.table(truth)?),
            Node::Fold(fold, variables, body) => self.fold(term, fold, &variables, body)?,
            Node::Rank(matrix) => self.rank(matrix)?,
            Node::Determinant(matrix) => self.determinant(matrix)?,
            Node::Of(function, matrix, position) => self.function_entry(function, matrix, position)?,
            Node::Similar(a, b) => self.similar(a, b, self.scope(term))?,
            Node::Sparse(form, parts) => self.sparse(form, &parts)?,
            Node::Matrix(..) => unreachable!("it has no value"),
        })
    }

    /// `x` and `n` if the power is `|x|^(2n)`.
    fn as_norm_power(&self, base: Term, exponent: Term) -> Option<(Term, i64)> {
        let Node::Apply(Function::Abs, inner) = *self.terms.node(base) else { return None };
        self.terms.as_number(exponent)?.to_i64().filter(|n| n % 2 == 0).map(|n| (inner, n / 2))
    }

    /// A sum, product or maximum. Operands over the same variables meet first, so that few steps are wide.
    fn combine(
        &mut self,
        items: &[Term],
        combine: fn(&Numbers<'a>, &Scalar, &Scalar) -> Result<Scalar, Stop>,
    ) -> Result<Table, Stop> {
        if let [a, b] = *items {
            return self.zip([a, b], |numbers, [a, b]| combine(numbers, a, b));
        }
        let mut tables = items.iter().map(|&item| self.table(item)).collect::<Result<Vec<_>, _>>()?;
        tables.sort_by(|a, b| a.scope.iter().rev().cmp(b.scope.iter().rev()));
        let mut total: Option<Table> = None;
        for group in tables.chunk_by(|a, b| a.scope == b.scope) {
            let entry =
                |place| self.numbers.balanced(group.iter().map(|table| Scalar::clone(&table.values[place])), combine);
            let values =
                (0..group[0].values.len()).filter_map(|place| entry(place).transpose()).collect::<Result<_, _>>()?;
            let part = Table { scope: group[0].scope.clone(), values };
            total = Some(match total {
                None => part,
                Some(total) => {
                    Table::zip([&total, &part], self.terms, self.numbers.budget, |[a, b]| combine(&self.numbers, a, b))?
                }
            });
        }
        Ok(total.expect("there are operands"))
    }

    fn conjunction(&mut self, items: &[Term]) -> Result<Table, Stop> {
        let mut total = Table::constant(Scalar::ONE);
        for &item in items {
            if total.values.iter().all(|value| value.truth() == Some(false)) {
                break;
            }
            let next = self.table(item)?;
            total = Table::zip([&total, &next], self.terms, self.numbers.budget, |[a, b]| self.numbers.and(a, b))?;
        }
        Ok(total)
    }

    fn conditional(&mut self, condition: Term, a: Term, b: Term) -> Result<Table, Stop> {
        let conditions = self.table(condition)?;
        for (truth, branch) in [(true, a), (false, b)] {
            if conditions.values.iter().all(|value| value.truth() == Some(truth)) {
                return Ok(Table::clone(&*self.table(branch)?));
            }
        }
        let (a, b) = (self.table(a)?, self.table(b)?);
        Table::zip([&conditions, &a, &b], self.terms, self.numbers.budget, |[condition, a, b]| {
            self.numbers.choose(condition, a, b)
        })
    }

    fn select(&mut self, index: Term, items: &[Term]) -> Result<Table, Stop> {
        let indices = self.table(index)?;
        let mut chosen = FxHashMap::default();
        let mut scope = indices.scope.clone();
        for value in &indices.values {
            let Some(value) = value.as_rational() else { return Ok(Table::constant(Scalar::unknown())) };
            let item = value.to_usize().and_then(|position| items.get(position).copied()).unwrap_or(Term::ZERO);
            if let std::collections::hash_map::Entry::Vacant(vacant) = chosen.entry(item) {
                scope.extend(vacant.insert(self.table(item)?).scope.iter().copied());
            }
        }
        scope.sort_unstable();
        scope.dedup();
        let mut places = FxHashMap::default();
        let entry = |(entry, index): (usize, &Scalar)| {
            let position = index.as_rational().and_then(Rational::to_usize);
            let table: &Table = &chosen[position.and_then(|position| items.get(position)).unwrap_or(&Term::ZERO)];
            if table.scope.is_empty() {
                return table.values[0].clone();
            }
            let places =
                places.entry(&table.scope).or_insert_with(|| tables::table::places(&table.scope, &scope, self.terms));
            table.values[places[entry] as usize].clone()
        };
        let values = indices.spread(&scope, self.terms).enumerate().map(entry).collect();
        Ok(Table { scope, values })
    }
}
