//! Series in a real `t` that falls to 0, with a bound on what they leave out.
//!
//! A series stands for a function `exp(g)*(s + r)`. Here `s` is a sum of terms `c*t^q*log(t)^k`, and `g` a sum of such terms
//! that are real and outgrow `log(t)`. The rest `r` is 0 near the limit, or else below `t^q` for each `q` below the error.
//! So the first term of `s` that is not 0 outweighs all after it, and `exp(g)` outweighs all powers of `t`, or they it.

use super::Context;
use crate::number::{Form, Signs};
use crate::term::Term;
use certensor_syntax::Function::{Log, Re};
use rug::Rational;
use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

/// The exponents of `t` and of `log(t)`, in the order of falling size.
pub type Scale = (Rational, Reverse<u32>);

type Terms = BTreeMap<Scale, Form>;

/// Why there is no series.
#[derive(Clone, Copy, Debug)]
pub enum Stuck {
    /// Its form depends on this truth, which the hypotheses do not settle.
    Open(Term),
    /// More terms are needed.
    Short,
    /// The function may have none.
    NoRule,
}

pub(super) type Found<T> = Result<T, Stuck>;

#[derive(Clone, Default)]
pub(super) struct Series {
    pub growth: Terms,
    /// Each is below the error.
    pub terms: Terms,
    pub error: Option<Rational>,
}

fn least(bounds: impl IntoIterator<Item = Option<Rational>>) -> Option<Rational> {
    bounds.into_iter().flatten().min()
}

impl Series {
    /// `c*t^q*log(t)^k`.
    pub fn term(c: Form, q: impl Into<Rational>, k: u32) -> Series {
        Series::exact(Terms::from_iter((!c.is_zero()).then(|| ((q.into(), Reverse(k)), c))))
    }

    pub fn constant(c: Form) -> Series {
        Series::term(c, 0, 0)
    }

    pub fn exact(terms: Terms) -> Series {
        Series { terms, ..Series::default() }
    }

    /// Nothing but a rest.
    pub fn rest(error: Option<Rational>) -> Series {
        Series { error, ..Series::default() }
    }

    /// An error that `s + r` has as a whole, unless it is 0.
    pub fn valuation(&self) -> Option<Rational> {
        self.terms.keys().next().map(|scale| scale.0.clone()).or(self.error.clone())
    }

    /// With a linear map applied to each coefficient of `s`.
    pub fn map(&self, linear: impl Fn(&Form) -> Form) -> Series {
        Series { terms: self.terms.iter().map(|(scale, c)| (scale.clone(), linear(c))).collect(), ..self.clone() }
    }
}

/// The arithmetic of series under some hypotheses, in which the terms from `t^cap` on join the rest.
#[derive(Clone, Copy)]
pub(super) struct Truncation {
    pub context: Context,
    pub cap: i64,
}

impl Truncation {
    pub fn decide(self, truth: Term) -> Found<bool> {
        let open = self.context.residue(truth, None);
        open.as_count().map(|value| value == 1).ok_or(Stuck::Open(open))
    }

    fn collected(self, terms: impl IntoIterator<Item = (Scale, Form)>, error: Option<Rational>) -> Series {
        let mut groups = BTreeMap::<Scale, Vec<Form>>::new();
        terms.into_iter().for_each(|(scale, c)| groups.entry(scale).or_default().push(c));
        groups.retain(|scale, _| error.as_ref().is_none_or(|error| scale.0 < *error));
        let sums = groups.into_iter().map(|(scale, parts)| (scale, self.context.normal(&Form::sum(parts))));
        let (terms, late): (Terms, Terms) = sums.filter(|term| !term.1.is_zero()).partition(|term| term.0.0 < self.cap);
        Series { terms, ..Series::rest(Series::exact(late).valuation().or(error)) }
    }

    /// `a + factor*b`, for two exponents `g`. They have no term that a cap would cut.
    fn combined(self, a: &Terms, b: &Terms, factor: &Rational) -> Terms {
        let scaled = b.iter().map(|(scale, c)| (scale.clone(), c.scaled(factor)));
        self.collected(a.clone().into_iter().chain(scaled), None).terms
    }

    /// The first term that is not 0. There is none if the function is 0.
    pub fn leading(self, x: &Series) -> Found<Option<(Scale, Form)>> {
        for (scale, c) in &x.terms {
            if !self.decide(c.term().equals(0))? {
                return Ok(Some((scale.clone(), c.clone())));
            }
        }
        x.error.as_ref().map_or(Ok(None), |_| Err(Stuck::Short))
    }

    /// The sign of a real function. `log(t)` is negative.
    pub fn sign(self, x: &Series) -> Found<Ordering> {
        let Some(((_, Reverse(k)), c)) = self.leading(x)? else { return Ok(Ordering::Equal) };
        let is_positive = self.decide(Term::ZERO.less(c.term().apply(Re)))? == (k % 2 == 0);
        Ok(if is_positive { Ordering::Greater } else { Ordering::Less })
    }

    /// Beside the greatest `exp(g)`, a part with a lesser one is below every power of `t`.
    pub fn sum(self, parts: impl IntoIterator<Item = Series>) -> Found<Series> {
        let (mut kept, mut outweighed) = (Vec::<Series>::new(), None);
        for part in parts.into_iter().filter(|part| part.valuation().is_some()) {
            let excess = kept.first().map(|top| self.combined(&part.growth, &top.growth, &(-1).into()));
            match self.sign(&Series::exact(excess.unwrap_or_default()))? {
                Ordering::Equal => kept.push(part),
                Ordering::Greater => (kept, outweighed) = (vec![part], Some(self.cap.into())),
                Ordering::Less => outweighed = Some(self.cap.into()),
            }
        }
        let error = least(kept.iter().map(|part| part.error.clone()).chain([outweighed]));
        let growth = kept.first().map(|top| top.growth.clone()).unwrap_or_default();
        Ok(Series { growth, ..self.collected(kept.into_iter().flat_map(|part| part.terms), error) })
    }

    pub fn product(self, a: &Series, b: &Series) -> Series {
        let crossed = |x: &Series, y: &Series| Some(x.valuation()? + y.error.clone()?);
        let (mut error, mut terms) = (least([crossed(a, b), crossed(b, a)]), Vec::new());
        for (((p, j), x), ((q, k), y)) in a.terms.iter().flat_map(|a| b.terms.iter().map(move |b| (a, b))) {
            match p.clone() + q {
                sum if sum >= self.cap || error.as_ref().is_some_and(|e| sum >= *e) => {
                    error = least([error, Some(sum)])
                }
                sum => terms.push(((sum, Reverse(j.0.saturating_add(k.0))), x * y)),
            }
        }
        Series { growth: self.combined(&a.growth, &b.growth, &1.into()), ..self.collected(terms, error) }
    }

    /// The same function with no `exp(g)`, which therefore must not grow.
    pub fn plain(self, x: Series) -> Found<Series> {
        match x.valuation().map(|_| self.sign(&Series::exact(x.growth.clone()))).transpose()? {
            Some(Ordering::Greater) => Err(Stuck::NoRule),
            Some(Ordering::Less) => Ok(Series::rest(Some(self.cap.into()))),
            _ => Ok(Series { growth: Terms::new(), ..x }),
        }
    }

    /// A convergent power series at a `u` that tends to 0. Its terms from `u^m` on are bounded by a multiple of `u^m`.
    fn taylor(self, u: &Series, mut coefficient: impl FnMut(u32) -> Rational) -> Found<Series> {
        let (mut parts, mut power) = (Vec::new(), Series::constant(1.into()));
        while !power.terms.is_empty() {
            let factor = coefficient(parts.len() as u32);
            parts.push(power.map(|c| c.scaled(&factor)));
            power = self.product(&power, u);
        }
        self.sum(parts.into_iter().chain([power]))
    }

    pub fn exp(self, x: Series) -> Found<Series> {
        let Series { terms: mut growth, error, .. } = self.plain(x)?;
        let [of_log, constant] = [1, 0].map(|k| growth.remove(&(0.into(), Reverse(k))).unwrap_or(0.into()));
        let u = Series { terms: growth.split_off(&(0.into(), Reverse(0))), ..Series::rest(error) };
        if u.valuation().is_some_and(|q| q <= 0) {
            return Err(Stuck::Short);
        }
        let are_real = growth.values().all(|c| self.context.signs(c).within(Signs::REAL));
        let q = of_log.as_rational().filter(|_| are_real).ok_or(Stuck::NoRule)?;
        let near_one = self.taylor(&u, |m| Rational::from((1, rug::Integer::from(rug::Integer::factorial(m)))))?;
        Ok(self.product(&Series { growth, ..Series::term(self.context.exp(&constant), q, 0) }, &near_one))
    }

    /// `q`, `c` and `u` such that the function is `exp(g)*t^q*c*(1 + u)` and `u` tends to 0, unless it is 0.
    ///
    /// Logarithms and powers then split over those factors, if `c` is off the negative axis or `u` is real.
    fn factored(self, x: &Series, may_cross_cut: bool) -> Found<Option<(Rational, Term, Series)>> {
        let Some((scale, c)) = self.leading(x)? else { return Ok(None) };
        if scale.1.0 > 0 || may_cross_cut && self.decide(Term::all([c.term().is_real(), c.term().less(0)]))? {
            return Err(Stuck::NoRule);
        }
        let later = x.terms.clone().into_iter().filter(|term| term.0 > scale).collect();
        let divisor = Series::term(self.context.inverse(&c), -scale.0.clone(), 0);
        Ok(Some((scale.0, c.term(), self.product(&Series { terms: later, ..Series::rest(x.error.clone()) }, &divisor))))
    }

    pub fn log(self, x: &Series, is_real: bool) -> Found<Series> {
        let Some((q, c, u)) = self.factored(x, !is_real)? else { return Ok(Series::default()) };
        let mercator = |m: u32| Rational::from((if m % 2 == 1 { 1 } else { -i32::from(m > 0) }, m.max(1)));
        let of_leading = [Series::term(q.into(), 0, 1), Series::constant(self.context.form(c.apply(Log)))];
        self.sum(of_leading.into_iter().chain([Series::exact(x.growth.clone()), self.taylor(&u, mercator)?]))
    }

    /// `x^y`, by Newton's binomial series.
    pub fn pow(self, x: &Series, y: &Rational, is_real: bool) -> Found<Series> {
        let growth = self.combined(&Terms::new(), &x.growth, y);
        match y.numer().to_u32().filter(|_| y.is_integer()) {
            Some(0) => return Ok(Series::constant(1.into())),
            Some(n) if n % 2 == 1 => return Ok(self.product(x, &self.pow(x, &(n - 1).into(), is_real)?)),
            Some(n) => return self.pow(&self.product(x, x), &(n / 2).into(), is_real),
            None if x.terms.is_empty() && *y > 0 => {
                return Ok(Series { growth, ..Series::rest(x.error.clone().map(|error| error * y)) });
            }
            None => {}
        }
        let Some((q, c, u)) = self.factored(x, !is_real && !y.is_integer())? else { return Ok(Series::default()) };
        let binomial = |m| (0..m).map(|k| (y.clone() - k) / (k + 1)).product();
        let leading = Series { growth, ..Series::term(self.context.form(c.pow(y.clone())), q * y, 0) };
        Ok(self.product(&leading, &self.taylor(&u, binomial)?))
    }
}
