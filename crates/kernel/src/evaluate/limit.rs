//! Whether a term stays bounded as a name falls to 0, by its series.

use super::series::{Found, Scale, Series, Stuck, Truncation};
use super::{Context, contracted};
use crate::number::{Form, Signs};
use crate::term::{Fold, Op, Range, Sort, Square, Term, Var, characteristic, definition, tuples};
use certensor_syntax::Function::{Conj, Exp, Log, Re};
use rug::Rational;
use std::cmp::{Ordering, Reverse};

/// The highest power of the name that is kept.
const MAX_CAP: i64 = 100;

/// The name that falls to 0. No claim or hint can write it.
fn vanishing() -> Var {
    Var::named("$t".to_owned(), Sort::Real, 0)
}

impl Context {
    /// The terms without bound in the series of the operand of an [`Op::Bounded`], which holds just if each is 0. If an
    /// exponential outgrows all powers, it is the one term.
    pub fn unbounded_terms(self, bounded: Term) -> Result<Vec<(Option<Scale>, Form)>, Stuck> {
        let t = vanishing();
        if self.hypotheses().into_iter().chain([bounded]).any(|term| term.mentions(t)) {
            return Err(Stuck::NoRule);
        }
        let (x, context) = (bounded.opened_as(&[t])[0], self.adding(Term::ZERO.less(t.term())));
        // The normal form shows what cancels exactly, but is longer.
        Truncation { context, cap: 1 }.unbounded(x).or_else(|stuck| match stuck {
            Stuck::Open(_) => Err(stuck),
            _ => Truncation { context, cap: 1 }.unbounded(context.normal(&context.form(x)).term()),
        })
    }
}

impl Truncation {
    fn unbounded(self, x: Term) -> Found<Vec<(Option<Scale>, Form)>> {
        let series = self.series(x).and_then(|series| match self.sign(&Series::exact(series.growth.clone()))? {
            Ordering::Greater if self.leading(&series)?.is_some() => Ok(None),
            _ => self.plain(series).map(Some),
        });
        let lacking = match series {
            Ok(None) => return Ok(vec![(None, 1.into())]),
            Ok(Some(Series { error: Some(error), .. })) if error <= 0 => 1 - error.ceil().to_f64().max(-1e9) as i64,
            Ok(Some(Series { terms, .. })) => {
                let is_unbounded = |term: &(Scale, Form)| term.0 < (0.into(), Reverse(0));
                return Ok(terms.into_iter().filter(is_unbounded).map(|(scale, c)| (Some(scale), c)).collect());
            }
            Err(Stuck::Short) if self.cap < MAX_CAP / 4 => self.cap,
            Err(stuck) => return Err(stuck),
        };
        let cap = Some(self.cap + lacking).filter(|&cap| cap <= MAX_CAP).ok_or(Stuck::Short)?;
        Truncation { cap, ..self }.unbounded(x)
    }

    fn series(self, term: Term) -> Found<Series> {
        if let Some(known) = self.context.data().results.borrow().series.get(&(term, self.cap)) {
            return Ok(known.clone());
        }
        crate::work::spend(8);
        let series = self.computed(term)?;
        self.context.data().results.borrow_mut().series.insert((term, self.cap), series.clone());
        Ok(series)
    }

    fn each(self, terms: impl IntoIterator<Item = Term>) -> Found<Vec<Series>> {
        terms.into_iter().map(|term| self.series(term)).collect()
    }

    fn computed(self, term: Term) -> Found<Series> {
        let (t, context) = (vanishing(), self.context);
        let is_real = |x: Term| x.sort() <= Sort::Real || context.signs_of(x).within(Signs::REAL);
        match term.node().parts() {
            _ if !term.mentions(t) => Ok(Series::constant(context.form(term))),
            _ if term.sort() == Sort::Truth => Ok(Series::constant(i32::from(self.eventually(term)?).into())),
            (Op::Name(_), []) => Ok(Series::term(1.into(), 1, 0)),
            (Op::Add, terms) => self.sum(self.each(terms.to_vec())?),
            (Op::Mul, factors) => {
                Ok(self.each(factors.to_vec())?.into_iter().reduce(|a, b| self.product(&a, &b)).unwrap_or_default())
            }
            (Op::Pow, &[x, y]) => match context.form(y).as_rational() {
                Some(y) => self.pow(&self.series(x)?, &y, y.is_integer() || is_real(x)),
                None if self.eventually(x.equals(0))? => Err(Stuck::NoRule),
                None => self.series((y * x.apply(Log)).apply(Exp)),
            },
            (Op::Apply(Exp), &[x]) => self.exp(self.series(x)?),
            (Op::Apply(Log), &[x]) => self.log(&self.series(x)?, is_real(x)),
            (Op::Apply(Conj), &[x]) => Ok(self.series(x)?.map(|c| context.conj(c))),
            (&Op::Apply(function), &[x]) => self.series(definition(function, x).ok_or(Stuck::NoRule)?),
            // A condition on indices stays in the coefficients.
            (Op::If, &[index, a, b]) if index.is_sized() && !index.mentions(t) && index.free().iter().all(is_index) => {
                self.series(index * a + !index * b)
            }
            (Op::If, &[condition, a, b]) => self.series(if self.eventually(condition)? { a } else { b }),
            (Op::Select, [place, items @ ..]) => {
                let chosen = |(k, &item)| place.equals(Term::count(k)).choose(item, Term::ZERO);
                self.series(Term::sum(items.iter().enumerate().map(chosen)))
            }
            (Op::Fold(Fold::Sum, _), _) if contracted(term) != term => self.series(contracted(term)),
            (Op::Fold(Fold::Sum | Fold::Product, _), _) => self.series(term.written_out()),
            (Op::Over(Fold::Sum, _), _) => {
                let (_, range, body) = Range::of(term).ok_or(Stuck::NoRule)?;
                let each = self.within(&range, |inner| inner.plain(inner.series(body)?))?;
                Ok(each.map(|c| context.form(range.over(Fold::Sum, c.term()))))
            }
            (Op::Exponential, &[matrix, row, column]) => self.exponential(matrix, [row, column]),
            (Op::Eigenvalue, &[matrix, place]) => self.eigenvalue(matrix, place),
            _ => Err(Stuck::NoRule),
        }
    }

    /// `work` at a generic value of a binder. There are finitely many, so what holds near the limit for each holds for all.
    fn within<T>(self, range: &Range, work: impl FnOnce(Truncation) -> Found<T>) -> Found<T> {
        if range.sizes().iter().any(|size| size.mentions(vanishing())) {
            return Err(Stuck::NoRule);
        }
        work(Truncation { context: self.context.adding(range.condition()), ..self }).map_err(|stuck| match stuck {
            Stuck::Open(truth) if truth.mentions(range.var) => Stuck::NoRule,
            other => other,
        })
    }

    /// The value that a truth keeps near the limit.
    fn eventually(self, truth: Term) -> Found<bool> {
        let compared = match truth.node().parts() {
            _ if !truth.mentions(vanishing()) => return self.decide(truth),
            (Op::Not, &[opposite]) => return Ok(!self.eventually(opposite)?),
            (Op::And | Op::Pole, parts) => {
                return parts.iter().try_fold(true, |all, &x| Ok(all && self.eventually(x)?));
            }
            (Op::If, &[test, a, b]) => return self.eventually(if self.eventually(test)? { a } else { b }),
            (Op::Fold(Fold::All, _), _) => return self.eventually(truth.written_out()),
            (Op::Equal, &[a, b]) => self.series(a - b).and_then(|x| Ok(self.leading(&x)?.is_none())),
            (Op::Less, &[a, b]) => self.series((b - a).apply(Re)).and_then(|x| Ok(self.sign(&x)?.is_gt())),
            _ if let Some((Fold::All, range, body)) = Range::of(truth) => {
                self.within(&range, |inner| inner.eventually(body)?.then_some(true).ok_or(Stuck::NoRule))
            }
            _ => Err(Stuck::NoRule),
        };
        // No series shows an identity, and it may ask for cases that a plain sign makes needless.
        compared.or_else(|stuck| self.decide(truth).or(Err(stuck)))
    }

    /// The least valuation of the entries, unless all are 0.
    fn valuation(self, matrix: &Square) -> Found<Option<Rational>> {
        let of = |inner: Truncation, entry: Term| Ok(inner.plain(inner.series(entry)?)?.valuation());
        let Some(rows) = matrix.rows() else {
            let [j, k] = [(); 2].map(|()| Range::below(matrix.side));
            let entry = matrix.at(j.var.term(), k.var.term());
            return self.within(&j, |inner| inner.within(&k, |inner| of(inner, entry)));
        };
        let each = rows.concat().into_iter().map(|entry| of(self, entry)).collect::<Found<Vec<_>>>()?;
        Ok(each.into_iter().flatten().min())
    }

    /// Taylor's series at a matrix that tends to 0. Its terms from `A^m` on are bounded by a multiple of `norm(A)^m`.
    fn exponential(self, matrix: Term, [row, column]: [Term; 2]) -> Found<Series> {
        let matrix = Square::of(matrix).ok_or(Stuck::NoRule)?;
        let valuation = self.valuation(&matrix)?.unwrap_or(self.cap.into());
        if valuation <= 0 || !self.decide(Term::all([row, column].map(|k| k.is_index(matrix.side))))? {
            return Err(Stuck::NoRule);
        }
        // The row of the term `A^m/m!`, at a generic column.
        let (k, mut parts) = (Range::below(matrix.side).var, Vec::new());
        let mut entry = row.equals(k.term());
        while valuation.clone() * (parts.len() as u32) < self.cap {
            parts.push(self.series(entry.substitute(&[(k, column)]))?);
            let bond = Range::below(matrix.side);
            let step = entry.substitute(&[(k, bond.var.term())]) * matrix.at(bond.var.term(), k.term());
            entry = bond.over(Fold::Sum, step) / Term::count(parts.len());
        }
        let rest = Series::rest(Some(valuation * parts.len() as u32));
        self.sum(parts.into_iter().chain([rest]))
    }

    /// Perturbation theory, by the chord method on the characteristic polynomial `p` of `A/t^v`.
    ///
    /// If that matrix has a limit, in which the real part of the eigenvalue differs from those of its neighbours, then
    /// it keeps its place nearby. It is a simple root, so a guess with the same limit is off by a multiple of `p` there.
    fn eigenvalue(self, matrix: Term, place: Term) -> Found<Series> {
        let matrix = Square::of(matrix).ok_or(Stuck::NoRule)?;
        let (rows, place) = matrix.rows().zip(place.as_count()).filter(|x| x.1 < x.0.len()).ok_or(Stuck::NoRule)?;
        let Some(valuation) = self.valuation(&matrix)? else { return Ok(Series::default()) };
        let scale = vanishing().term().pow(-valuation.clone());
        let rows = Vec::from_iter(rows.iter().map(|row| Vec::from_iter(row.iter().map(|&entry| entry * scale))));
        let limits = rows.iter().map(|row| row.iter().map(|&entry| self.limit(entry)).collect());
        let limits: Vec<Vec<Term>> = limits.collect::<Found<_>>()?;
        let level = |k: usize| Term::new(Op::Eigenvalue, vec![Square::operand(&limits), Term::count(k)]);
        let neighbours = (place.max(1)..rows.len().min(place + 2)).map(|k| level(k - 1).less(level(k)));
        if !self.decide(Term::all(neighbours))? {
            return Err(if limits.concat().iter().all(|&x| x == Term::ZERO) { Stuck::Short } else { Stuck::NoRule });
        }
        let others = tuples(vec![rows.len()]).filter(|k| k[0] != place).map(|k| level(place) - level(k[0]));
        let step = self.context.inverse(&-self.context.form(Term::product(others)));
        let coefficients = self.each(characteristic(&rows).0)?;
        let mut guess = Series::constant(self.context.form(level(place)));
        loop {
            let horner = |value: Series, c: &Series| self.sum([self.product(&value, &guess), c.clone()]);
            let residual = coefficients.iter().try_fold(Series::default(), horner).and_then(|x| self.plain(x))?;
            if residual.valuation().is_some_and(|q| q <= 0) {
                return Err(if residual.terms.is_empty() { Stuck::Short } else { Stuck::NoRule });
            } else if residual.terms.is_empty() {
                return Ok(self.product(&self.sum([guess, residual])?, &Series::term(1.into(), valuation, 0)));
            }
            guess = Series::exact(self.sum([guess, Series::exact(residual.terms).map(|c| c * &step)])?.terms);
        }
    }

    /// The value that a term tends to.
    fn limit(self, term: Term) -> Found<Term> {
        let mut series = self.plain(self.series(term)?)?;
        let constant = series.terms.remove(&(0.into(), Reverse(0))).map_or(Term::ZERO, |c| c.term());
        match series.valuation() {
            Some(q) if q <= 0 => Err(if series.terms.is_empty() { Stuck::Short } else { Stuck::NoRule }),
            _ => Ok(constant),
        }
    }
}

fn is_index(var: &Var) -> bool {
    var.variable().sort <= Sort::Integer
}
