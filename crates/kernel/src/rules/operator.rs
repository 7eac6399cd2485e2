//! Bounds on the lowest levels of an operator on a chain. Each leaves an identity, which an automaton can show.

use super::{Applied, BAD_HINT, Goal};
use crate::evaluate::{Context, Law};
use crate::number::Form;
use crate::read::Value;
use crate::term::{Binding, Fold, Op, Range, Sort, Term, Var};
use certensor_syntax::Function::{Conj, Floor, Re};
use std::collections::BTreeMap;

/// A square matrix whose rows and columns are the states of a chain.
pub struct Operator {
    operand: Term,
    /// The states of its rows, then those of its columns.
    pub states: [Range; 2],
    /// Its entry at those.
    pub entry: Term,
    /// How many values a site has.
    pub radix: usize,
}

impl Operator {
    fn of(operand: Term) -> Option<Operator> {
        let (Fold::Rows, rows, row) = Range::of(operand)? else { return None };
        let (Fold::Columns, columns, entry) = Range::of(row)? else { return None };
        let radix = rows.radix.as_count().filter(|&radix| radix > 0)?;
        let is_chain = rows.lengths.len() == 1 && rows.sizes() == columns.sizes() && operand.digits().is_empty();
        is_chain.then_some(Operator { operand, states: [rows, columns], entry, radix })
    }

    /// The name by which a hint refers to a state.
    pub fn state() -> Var {
        Var::named("state".to_owned(), Sort::Integer, 1)
    }

    /// How many sites it has.
    pub fn sites(&self) -> Term {
        self.states[0].lengths[0]
    }

    /// The least real part of an eigenvalue.
    pub fn energy(&self) -> Term {
        Term::new(Op::Eigenvalue, vec![self.operand, Term::ZERO]).apply(Re)
    }

    /// The distance from there to the next.
    pub fn gap(&self) -> Term {
        Term::new(Op::Gap, vec![self.operand])
    }

    /// Whether the row and the column agree at each site but some.
    fn agrees_but_at(&self, sites: &[Term]) -> Term {
        let site = Range::below(self.sites());
        let [s, t] = self.states.each_ref().map(|state| state.var.at(&[site.var.term()]));
        site.over(Fold::All, Term::all(sites.iter().map(|&named| !site.var.term().equals(named))).implies(s.equals(t)))
    }

    /// The entry of it less a multiple of the identity.
    pub fn less(&self, number: Term) -> Term {
        self.entry - number * self.agrees_but_at(&[])
    }

    /// An entry at other states.
    fn at(&self, entry: Term, states: [Var; 2]) -> Term {
        entry.bind(&[0, 1].map(|side| Binding::renaming(self.states[side].var, states[side])))
    }

    /// The entry of `x @ x - gap*x`, for `x` less `energy`.
    pub fn quadratic(&self, energy: Term, gap: Term) -> Term {
        let ([s, t], x) = (self.states.each_ref().map(|state| state.var), self.less(energy));
        let between = Range { var: s.renewed(), ..self.states[0].clone() };
        between.over(Fold::Sum, self.at(x, [s, between.var]) * self.at(x, [between.var, t])) - gap * x
    }

    fn everywhere(&self, truth: Term) -> Term {
        self.states[0].over(Fold::All, self.states[1].over(Fold::All, truth))
    }

    /// The entry of the sum of `w*outer(conj(v), v)`, for the rows `[w, v...]`, at the digits of some sites.
    fn window(&self, context: Context, sites: &[Term], rows: &[&[Term]]) -> Term {
        let mut cells = BTreeMap::<[usize; 2], Vec<Form>>::new();
        for row in rows {
            let filled = Vec::from_iter(row[1..].iter().enumerate().filter(|entry| *entry.1 != Term::ZERO));
            for &(a, &x) in &filled {
                let left = context.form(row[0] * x.apply(Conj));
                filled.iter().for_each(|&(b, &y)| cells.entry([a, b]).or_default().push(&left * &context.form(y)));
            }
        }
        let cells = cells.into_iter().map(|(at, forms)| (at, context.normal(&Form::sum(forms)).term()));
        self.selected(&cells.collect(), sites, [0, 0])
    }

    /// The cell whose row and column begin as `at` does and go on with the digits of some sites.
    fn selected(&self, cells: &BTreeMap<[usize; 2], Term>, sites: &[Term], at: [usize; 2]) -> Term {
        crate::work::spend(1);
        let Some((&site, rest)) = sites.split_first() else { return cells.get(&at).copied().unwrap_or(Term::ZERO) };
        let select = |side: usize, item: &dyn Fn(usize) -> Term| {
            let items = Vec::from_iter((0..self.radix).map(|digit| item(at[side] * self.radix + digit)));
            let is_zero = items.iter().all(|&x| x == Term::ZERO);
            if is_zero { Term::ZERO } else { self.states[side].var.at(&[site]).select(items) }
        };
        select(0, &|row| select(1, &|column| self.selected(cells, rest, [row, column])))
    }

    /// The entry of a matrix, and a truth under which that is Hermitian and has no negative eigenvalue.
    ///
    /// The hints are a weight and two counts, and then any windows, each as its sites and its rows; and so on. The matrix
    /// is the sum, over `i0` and `i1` below the counts, of the weight times the windows times the identity on the other
    /// sites. Each factor is positive, whichever digits it reads, and so is their product entry by entry (Schur).
    fn positive(&self, context: Context, mut hints: &[Value]) -> Option<[Term; 2]> {
        let (mut addends, mut conditions) = (Vec::new(), Vec::new());
        let indices = [(); 2].map(|()| Var::fresh(Sort::Integer, 0));
        let renaming = Vec::from_iter(Law::sites(2).into_iter().zip(indices.map(Var::term)));
        let own = |term: Term| term.digits().is_empty().then(|| term.substitute(&renaming));
        while let [weight, first, second, rest @ ..] = hints {
            let (weight, counts) = (own(weight.closed_term()?)?, [first.closed_term()?, second.closed_term()?]);
            let (mut factors, mut weights, mut named) = (vec![weight], vec![weight], Vec::new());
            hints = rest;
            while let [Value::Array(sites), Value::Array(rows), rest @ ..] = hints {
                let [sites, entries] =
                    [sites, rows].map(|x| x.entries()?.into_iter().map(own).collect::<Option<Vec<_>>>());
                let (sites, entries) = (Vec::from_iter(sites?.into_iter().map(|site| site.apply(Floor))), entries?);
                let rows = Vec::from_iter(entries.chunks(self.radix.checked_pow(sites.len() as u32)?.checked_add(1)?));
                factors.push(self.window(context, &sites, &rows));
                weights.extend(rows.iter().map(|row| row[0]));
                named.extend(sites);
                hints = rest;
            }
            let ranges = [0, 1].map(|k| Range { var: indices[k], radix: counts[k], lengths: Vec::new() });
            let over = |fold, body| ranges.iter().rfold(body, |body, range| range.over(fold, body));
            let is_weight = |weight: Term| Term::all([weight.is_real(), Term::ZERO.at_most(weight)]);
            addends.push(over(Fold::Sum, self.agrees_but_at(&named) * Term::product(factors)));
            conditions.push(over(Fold::All, Term::all(weights.into_iter().map(is_weight))));
        }
        hints.is_empty().then(|| [Term::sum(addends), Term::all(conditions)])
    }
}

impl Goal {
    /// The operators whose eigenvalues or gaps its claim has.
    pub fn operators(self) -> Vec<Operator> {
        let is_level = |term: &Term| matches!(term.node().op, Op::Eigenvalue | Op::Gap);
        let levels = self.claim.subterms().into_iter().filter(is_level);
        levels.filter_map(|level| Operator::of(level.node().operands[0])).collect()
    }

    /// The operator that the first hint names, the two numbers after it, and the other hints.
    fn operator(self, hints: &[Value]) -> Option<(Operator, [Term; 2], &[Value])> {
        let [place, first, second, rest @ ..] = hints else { return None };
        let operator = self.operators().into_iter().nth(place.closed_term()?.as_count()?)?;
        Some((operator, [first.closed_term()?, second.closed_term()?], rest))
    }

    /// The hints are an operator `H`, numbers `e` and `g`, and a [positive](Operator::positive) matrix.
    ///
    /// If `g` is 0, that matrix is `H - e`, so no eigenvalue lies below `e`. Otherwise it is `(H - e) @ (H - e - g)`, so
    /// each eigenvalue above `e` is at least `e + g`. There is such a one if `H` is Hermitian, is not `e`, and has that energy.
    pub(super) fn by_windows(self, hints: &[Value]) -> Applied {
        let (operator, [energy, gap], hints) = self.operator(hints).ok_or(BAD_HINT)?;
        let [positive, is_positive] = operator.positive(self.context, hints).ok_or(BAD_HINT)?;
        let is_positive =
            |entry: Term| [is_positive, operator.everywhere(entry.equals(positive))].map(|x| self.showing(x));
        if gap == Term::ZERO {
            let [weights, identity] = is_positive(operator.less(energy));
            return Ok(vec![weights, identity, self.assuming(energy.at_most(operator.energy()))]);
        }
        let [s, t] = operator.states.each_ref().map(|state| state.var);
        let others = Term::all([
            gap.is_real(),
            operator.everywhere(operator.entry.equals(operator.at(operator.entry, [t, s]).apply(Conj))),
            !operator.everywhere(operator.less(energy).equals(0)),
            operator.energy().equals(energy),
        ]);
        let last = [self.showing(others), self.assuming(gap.at_most(operator.gap()))];
        Ok([is_positive(operator.quadratic(energy, gap)), last].concat())
    }

    /// The hints are an operator, a number, and the amplitude of a `state`. An eigenvalue is not below the lowest.
    pub(super) fn by_eigenvector(self, hints: &[Value]) -> Applied {
        let Some((operator, [value, amplitude], [])) = self.operator(hints) else { return Err(BAD_HINT) };
        let [rows, columns] = &operator.states;
        let at = |state: &Range| amplitude.bind(&[Binding::renaming(Operator::state(), state.var)]);
        let image = columns.over(Fold::Sum, operator.entry * at(columns));
        Ok(vec![
            self.showing(rows.over(Fold::All, image.equals(value * at(rows)))),
            self.showing(!rows.over(Fold::All, at(rows).equals(0))),
            self.assuming(operator.energy().at_most(value)),
        ])
    }
}
