//! Sums whose terms depend on their length, by Zeilberger's creative telescoping (Petkovšek, Wilf and Zeilberger, *A = B*).
//!
//! Polynomials `a[j]` in `n` are sought with which `sum(a[j]*F(n + j, k) for j)` is a difference `G(k + 1) - G(k)`. Summed
//! over `k` that is a recurrence for the error of the claim, which is then 0 by induction. For `F = binomial(n, k)`,
//! `F(n + 1, k) - 2*F(n, k)` is the difference of `-binomial(n, k - 1)`.

use super::induction;
use super::instances::{at_indices, instance};
use super::{Leaf, prove};
use crate::expression::{Relation, replaced};
use crate::factors::primitive;
use crate::proof::{by, by_signs, evaluation, have, once, step};
use crate::tactics::chain::{least_size, size_by_size};
use crate::tactics::prove_along;
use certensor_kernel::chain::Vector;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Form, Kind, Monomial, Signs};
use certensor_kernel::term::{Fold, Op, Range, Sort, Term, Var};
use certensor_kernel::{Goal, Rule, Step, work};
use std::collections::BTreeMap;

const MAX_ORDER: usize = 4;
/// How far past the least size the recurrence may start.
const DELAYS: [i64; 4] = [0, 1, 3, 6];
/// A distance from the ends of a range at which the terms have their generic form.
const FAR: i32 = 16;

/// A sum in a claim, with its factor there.
#[derive(Clone)]
struct Sum {
    range: Range,
    summand: Term,
}

/// The `a[j]`, and a `G` for each sum.
struct Recurrence {
    size: Var,
    coefficients: Vec<Term>,
    antidifferences: Vec<Term>,
}

fn shifted(term: Term, name: Var, by: usize) -> Term {
    term.substitute(&[(name, name.term() + Term::count(by))])
}

/// `sum(a[j]*term(n + j) for j)`.
fn applied(coefficients: &[Term], size: Var, term: Term) -> Term {
    Term::sum(coefficients.iter().enumerate().map(|(j, &a)| a * shifted(term, size, j)))
}

/// The outermost sums of a number, if it is linear in them.
fn sums(number: Term) -> Option<Vec<Sum>> {
    let found = std::cell::RefCell::new(Vec::new());
    let outline = replaced(number, &|part| {
        let (Fold::Sum, range, body) = Range::of(part).filter(|x| x.1.lengths.is_empty())? else { return None };
        let name = Var::fresh(Sort::Complex, 0);
        found.borrow_mut().push((name, range, body));
        Some(name.term())
    });
    let found = found.into_inner();
    let sum = |(name, range, body): &(Var, Range, Term)| {
        let factor =
            Context::empty().form(certensor_kernel::term::Derivative::new(*name, Vec::new()).slope(outline)).term();
        (!found.iter().any(|other| factor.mentions(other.0)))
            .then(|| Sum { range: range.clone(), summand: factor * *body })
    };
    found.iter().map(sum).collect::<Option<Vec<Sum>>>().filter(|sums| !sums.is_empty())
}

/// The first combination of some columns that is 0 and has one from the place `wanted` on, free of fractions.
fn dependence(context: Context, columns: Vec<Vector>, rows: usize, wanted: usize) -> Option<Vector> {
    let mut basis = Vec::<(usize, Vector)>::new();
    for (place, mut column) in columns.into_iter().enumerate() {
        column.insert(rows + place, 1.into());
        for (pivot, other) in &basis {
            let Some(own) = column.get(pivot).cloned() else { continue };
            column.values_mut().for_each(|entry| *entry = &*entry * &other[pivot]);
            for (&row, entry) in other {
                let old = column.remove(&row).unwrap_or(0.into());
                column.extend(Some((row, old - entry * &own)).filter(|entry| !entry.1.is_zero()));
            }
            column = primitive(context, column);
        }
        match column.range(..rows).min_by_key(|entry| entry.1.terms().len()) {
            Some((&pivot, _)) => basis.push((pivot, column)),
            None if place >= wanted => return Some(column.into_iter().map(|(row, x)| (row - rows, x)).collect()),
            None => {}
        }
    }
    None
}

impl Recurrence {
    /// Gosper's ansatz: each `G` is a polynomial in `k` times each kind of term that the combination has.
    fn find(context: Context, sums: &[Sum], size: Var, order: usize) -> Option<Recurrence> {
        let coefficients = Vec::from_iter((0..=order).map(|_| Var::fresh(Sort::Complex, 0)));
        let (mut unknowns, mut antidifferences, mut errors) = (Vec::new(), Vec::new(), Vec::new());
        for Sum { range, summand } in sums {
            let k = range.var;
            let inner = context
                .within(Term::all([Term::from(FAR).less(k.term()), (k.term() + FAR).less(range.radix)]), *summand);
            let is_kind = |atom: Atom| {
                !matches!(atom.data().kind, Kind::Name(..)) && [k, size].iter().any(|&x| atom.term().mentions(x))
            };
            let combination = applied(&Vec::from_iter(coefficients.iter().map(|a| a.term())), size, *summand);
            let ((numerator, scale), index) =
                (inner.fraction(&inner.form(combination)), inner.form(k.term()).atoms()[0]);
            let mut degrees = BTreeMap::<Monomial, i64>::new();
            for (monomial, _) in numerator.terms() {
                let degree = degrees.entry(monomial.filtered(is_kind)).or_default();
                *degree = (monomial.exponent(index).to_integer() + 1).max(*degree);
            }
            let scale = scale.terms()[0].0.filtered(is_kind).term();
            let parts = degrees
                .into_iter()
                .flat_map(|(kind, most)| (0..=most).map(move |n| kind.term() * k.term().pow(Term::integer(n))));
            let mut unknown = || (unknowns.push(Var::fresh(Sort::Complex, 0)), unknowns[unknowns.len() - 1].term()).1;
            let antidifference = Term::sum(Vec::from_iter(parts.map(|part| part * unknown()))) * scale;
            let error = inner.fraction(&inner.form(combination - shifted(antidifference, k, 1) + antidifference)).0;
            errors.push(Vec::from_iter(error.terms().iter().map(|(monomial, c)| {
                let key = monomial.filtered(|atom| atom == index || is_kind(atom));
                (key.clone(), monomial.zip(&key, |p, q| p - q), c.clone())
            })));
            antidifferences.push(antidifference);
        }
        let (wanted, mut rows) = (unknowns.len(), BTreeMap::new());
        unknowns.extend(&coefficients);
        let atoms = Vec::from_iter(unknowns.iter().map(|x| context.form(x.term()).atoms()[0]));
        let mut columns = vec![Vector::new(); atoms.len()];
        for (sum, (key, rest, c)) in
            errors.into_iter().enumerate().flat_map(|(k, x)| x.into_iter().map(move |term| (k, term)))
        {
            let (count, place) = (rows.len(), atoms.iter().position(|&atom| rest.exponent(atom) == 1.into())?);
            let entry = columns[place].entry(*rows.entry((sum, key)).or_insert(count)).or_insert(0.into());
            *entry = entry.clone() + rest.filtered(|atom| atom != atoms[place]).form().scaled(&c);
        }
        let solution = dependence(context, columns, rows.len(), wanted)?;
        let unit = solution.last_key_value()?.1.terms()[0].1.clone().recip();
        let solution = Vector::from_iter(solution.into_iter().map(|(place, x)| (place, x.scaled(&unit))));
        let values = Vec::from_iter(
            unknowns.iter().enumerate().map(|(k, &x)| (x, solution.get(&k).map_or(Term::ZERO, Form::term))),
        );
        let mut coefficients = Vec::from_iter(values[wanted..].iter().map(|x| x.1));
        while coefficients.pop_if(|a| *a == Term::ZERO).is_some() {}
        Some(Recurrence {
            size,
            coefficients,
            antidifferences: antidifferences.iter().map(|g| g.substitute(&values)).collect(),
        })
    }

    /// A proof that the recurrence holds of the error, at the size that the goal has as the name `n`.
    fn holds(&self, goal: Goal, sums: &[(Sum, Term)], n: Term, mut telescoped: Vec<Term>) -> Option<Step> {
        let Some(((Sum { range, summand }, antidifference), others)) = sums.split_first() else {
            let whole = goal.claim().node().operands[0];
            let rest = goal.context().form(whole - Term::sum(telescoped.clone())).term();
            let parts = Term::sum(telescoped.iter().chain([&rest]).map(|&part| part * 2));
            return have(goal, rest.equals(0), prove, |goal| have(goal, parts.equals(0), by_signs, evaluation));
        };
        let at = |term: Term| term.substitute(&[(self.size, n)]);
        let (ends, end) = (Range::below(at(range.radix) + 1), at(range.radix));
        let error = |m: Term| {
            let [first, last] = [Term::ZERO, m].map(|k| at(*antidifference).substitute(&[(range.var, k)]));
            range.resized(|_| m).over(Fold::Sum, at(applied(&self.coefficients, self.size, *summand))) - last + first
        };
        telescoped.push(error(end));
        let by_induction = |goal: Goal| {
            let lemma = induction::lemma(&ends, error(ends.var.term()).equals(0));
            let last = |goal: Goal| instance(goal, goal.context().laws().len() - 1, &[end], evaluation);
            have(goal, lemma.0, |goal| each_step(goal, &|m| error(m + 1) - error(m), &error), last)
        };
        have(goal, error(end).equals(0), by_induction, |goal| self.holds(goal, others, n, telescoped.clone()))
    }

    /// A proof of the claim from a size on, where the last coefficient is not 0.
    fn proof(&self, goal: Goal, sums: &[Sum], error: Term, start: i64) -> Option<Step> {
        let (size, order, start) = (self.size, self.coefficients.len() - 1, Term::integer(start));
        let at = |term: Term, n: Term| term.substitute(&[(size, n)]);
        let (sizes, steps) = (Range::below(size.term() + 1), Range::below(size.term() - start + 1));
        let recurrence = |n: Term| at(applied(&self.coefficients, size, error), n);
        let law =
            sizes.over(Fold::All, start.at_most(sizes.var.term()).implies(recurrence(sizes.var.term()).equals(0)));
        let sums = Vec::from_iter(sums.iter().cloned().zip(self.antidifferences.iter().copied()));
        let at_size = |goal: Goal, names: &[Var]| match goal.claim().node().op {
            Op::If => by(goal, Rule::Split, Vec::new(), |_, goal| self.holds(goal, &sums, names[0].term(), Vec::new())),
            _ => self.holds(goal, &sums, names[0].term(), Vec::new()),
        };
        let place = goal.context().laws().len();
        let last_of = |goal: Goal, n: Term| {
            let terms = Vec::from_iter((0..=order).map(|j| at(self.coefficients[j] * shifted(error, size, j), n) * 2));
            let known = recurrence(n) * 2 + Term::sum(terms[..order].iter().map(|&term| -term));
            let last = |goal| have(goal, terms[order].equals(0), evaluation, evaluation);
            let nonzero = |goal| have(goal, known.equals(0), by_signs, last);
            instance(goal, place, &[n], |goal| have(goal, !at(self.coefficients[order], n).equals(0), prove, nonzero))
        };
        if order == 0 {
            return have(
                goal,
                law,
                |goal| at_indices(goal, 1, Vec::new(), &at_size),
                |goal| last_of(goal, size.term()),
            );
        }
        let window = Term::all((0..order).map(|j| at(error, start + steps.var.term() + Term::count(j)).equals(0)));
        let onward =
            |goal: Goal, names: &[Var]| {
                let n = start + names[0].term();
                by(goal, Rule::Split, Vec::new(), |_, goal| match order {
                    1 => last_of(goal, n),
                    _ => by(goal, Rule::Split, Vec::new(), |j, goal| {
                        if j + 1 < order { evaluation(goal) } else { last_of(goal, n) }
                    }),
                })
            };
        let by_induction = |goal| {
            by(goal, Rule::Induction, Vec::new(), |k, goal| {
                if k == 0 { prove_along(goal) } else { at_indices(goal, 1, Vec::new(), &onward) }
            })
        };
        let last = |goal: Goal| instance(goal, place + 1, &[size.term() - start], evaluation);
        have(
            goal,
            law,
            |goal| at_indices(goal, 1, Vec::new(), &at_size),
            |goal| have(goal, steps.over(Fold::All, window), by_induction, last),
        )
    }
}

/// An induction which shows that a number is 0 at each index, given its change from one to the next.
fn each_step(goal: Goal, change: &dyn Fn(Term) -> Term, number: &dyn Fn(Term) -> Term) -> Option<Step> {
    let onward = |goal: Goal, names: &[Var]| {
        let (m, context) = (names[0].term(), goal.context());
        let change = context.form(change(m)).term();
        let sum = (change * 2 + number(m) * 2).equals(0);
        have(goal, change.equals(0), prove, |goal| {
            evaluation(goal)
                .or_else(|| by(goal, Rule::Split, Vec::new(), |_, goal| have(goal, sum, by_signs, evaluation)))
        })
    };
    by(
        goal,
        Rule::Induction,
        Vec::new(),
        |k, goal| if k == 0 { prove(goal) } else { at_indices(goal, 1, Vec::new(), &onward) },
    )
}

pub(super) fn by_recurrence(leaf: &Leaf) -> Option<Step> {
    let (goal, context, &(error, _, Relation::Zero)) = (leaf.goal, leaf.goal.context(), leaf.comparison.as_ref()?)
    else {
        return None;
    };
    let has_factorial = error.subterms().iter().any(|part| matches!(part.node().op, Op::Factorial | Op::Binomial));
    let sums = (has_factorial && error.free().iter().all(|name| name.variable().arity == 0)).then(|| sums(error))??;
    // A power is an exponential only where its base is not 0.
    let is_open =
        |x: &Term| x.free().iter().all(|&name| error.mentions(name)) && Signs::ZERO.within(context.signs_of(*x));
    let powers =
        error.subterms().into_iter().filter(|part| part.node().op == Op::Pow && !part.node().operands[1].is_number());
    if let Some(base) =
        powers.map(|power| power.node().operands[0]).find(|x| is_open(x) && context.signs_of(*x) != Signs::ZERO)
    {
        return step(goal, Rule::Cases, [base.equals(0)]);
    }
    let is_size = |name: &&Var| name.variable().sort == Sort::Integer;
    let mut sizes = Vec::from_iter(error.free().iter().filter(is_size).copied());
    sizes.sort_by_key(|&size| !sums.iter().any(|sum| sum.range.radix.mentions(size)));
    let by_size = |size: Var| {
        let (least, generic) =
            (least_size(goal, size)?, context.within(Term::from(4 * FAR).less(size.term()), Term::ONE));
        let recurrence = (1..=MAX_ORDER).find_map(|order| Recurrence::find(generic, &sums, size, order))?;
        let leading = *recurrence.coefficients.last()?;
        DELAYS.into_iter().map(|delay| least.max(0) + delay).find_map(|start| {
            let vanishes =
                |n: i64| crate::expression::is_zero(context, leading.substitute(&[(size, Term::integer(n))]));
            (!(start..start + i64::from(FAR)).any(vanishes)).then_some(())?;
            let each = |place, goal| {
                if place == 0 { recurrence.proof(goal, &sums, error, start) } else { size_by_size(goal, size, least) }
            };
            work::attempt(work::left() / 4 * 3, || {
                by(goal, Rule::Cases, vec![Term::integer(start).at_most(size.term()).into()], each)
            })?
        })
    };
    once("telescoping", || sizes.into_iter().find_map(|size| work::attempt(work::left() / 8 * 7, || by_size(size))?))
}
