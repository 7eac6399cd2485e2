//! Finds the sites where no `operator` gives them: of local terms, and of Kronecker products.
//!
//! Local terms act on the sites that they name. More sites only repeat each eigenvalue and keep equal terms equal, so where the
//! sites are not numbers, any chain that the terms fit will do. Its length is a guess, since fitting is a need.

use super::axis::{Axis, Digits, Index, Part};
use super::local::Local;
use super::{Read, Reader, Unread, Value};
use crate::term::{Op, Sort, Term, Var};

/// What each name is taken to be, when sites are compared for a guess.
const LARGE: i32 = 1 << 20;
/// The most sites that are written out.
const MAX_SITES: usize = 1 << 12;

/// The size of each of `count` sites that have `states` states together.
fn root(states: usize, count: usize) -> Option<usize> {
    let size = (states as f64).powf(1.0 / count as f64).round() as usize;
    (size.checked_pow(count as u32) == Some(states)).then_some(size)
}

/// The sizes of sites that are numbers, with 1 for one that is not named. A matrix settles a site if it knows its others.
/// Where none does, each gives its open sites one size. That they all agree is left to the need that they fit.
fn sizes(matrices: &[(Vec<usize>, usize)]) -> Option<Vec<usize>> {
    let count = matrices.iter().flat_map(|matrix| &matrix.0).max().map_or(0, |last| last + 1);
    let mut sizes: Vec<Option<usize>> = (count <= MAX_SITES).then(|| vec![None; count])?;
    loop {
        crate::work::spend(matrices.len());
        let open = |(sites, side): &(Vec<usize>, usize)| {
            let known = sites.iter().filter_map(|&site| sizes[site]).fold(1, usize::saturating_mul);
            (Vec::from_iter(sites.iter().copied().filter(|&site| sizes[site].is_none())), side / known.max(1))
        };
        let mut open = Vec::from_iter(matrices.iter().map(open).filter(|matrix| !matrix.0.is_empty()));
        if open.is_empty() {
            return Some(sizes.into_iter().map(|size| size.unwrap_or(1)).collect());
        } else if open.iter().any(|matrix| matrix.0.len() == 1) {
            open.retain(|matrix| matrix.0.len() == 1);
        }
        for (sites, states) in open {
            let size = root(states, sites.len())?;
            sites.into_iter().try_for_each(|site| (*sizes[site].get_or_insert(size) == size).then_some(()))?;
        }
    }
}

impl Reader<'_> {
    /// A guess at the greatest value of a site, or at the least, without the names that run over finite domains.
    fn extreme_site(&self, site: Term, is_greatest: bool) -> Term {
        let top = |count: Term| if is_greatest { self.extreme_site(count, true) - 1 } else { Term::ZERO };
        let each = |terms: &[Term]| Vec::from_iter(terms.iter().map(|&term| self.extreme_site(term, is_greatest)));
        match site.node().parts() {
            (Op::Name(var), _) if let Some(&count) = self.counts.get(var) => top(count),
            (Op::Modulo, &[_, modulus]) => top(modulus),
            (Op::Mul, [sign, rest @ ..]) if sign.less(0) == Term::ONE => {
                *sign * self.extreme_site(Term::product(rest.to_vec()), !is_greatest)
            }
            (Op::Select | Op::If, [_, items @ ..]) => outermost(each(items), is_greatest),
            (op @ (Op::Add | Op::Mul | Op::Apply(_)), operands) => Term::new(op.clone(), each(operands)),
            _ => site,
        }
    }

    /// Local terms and numbers as matrices on common sites.
    pub(super) fn placed(&mut self, values: &[Value]) -> Read<Vec<Value>> {
        let locals = values.iter().map(Local::of).collect::<Read<Vec<Local>>>()?;
        let matrices = Vec::from_iter(locals.iter().flat_map(|local| local.matrices.iter()));
        let in_numbers = |(sites, side): &&(Vec<Term>, Term)| {
            let sites = sites.iter().map(|&site| self.settled(site).as_count()).collect::<Option<Vec<usize>>>();
            sites.zip(side.as_count().filter(|&side| side > 0))
        };
        let sites = match matrices.iter().map(in_numbers).collect::<Option<Vec<_>>>() {
            Some(matrices) => {
                let sizes = sizes(&matrices).ok_or(Unread::Meaningless)?;
                Axis(sizes.into_iter().map(|size| Part::plain(Term::count(size))).collect())
            }
            None => {
                let (first, side) = matrices.iter().find(|matrix| !matrix.0.is_empty()).ok_or(Unread::Meaningless)?;
                let radix = side.as_count().and_then(|side| root(side, first.len())).ok_or(Unread::Meaningless)?;
                let lasts = matrices.iter().flat_map(|matrix| &matrix.0).map(|&site| self.extreme_site(site, true));
                let (count, radix) = (
                    (outermost(lasts.collect(), true) + 1).apply(certensor_syntax::Function::Floor),
                    Term::count(radix),
                );
                self.need(Term::ZERO.less(radix))?;
                match self.count(count).map(|count| (count, count.as_count()))? {
                    (_, Some(count @ ..=MAX_SITES)) => Axis(vec![Part::plain(radix); count]),
                    (count, _) => Axis(vec![Part::family(vec![count], radix)]),
                }
            }
        };
        let (matrices, fits): (Vec<_>, Vec<_>) = locals.iter().map(|local| local.at(&sites)).unzip();
        self.need(Term::all(fits)).map(|()| matrices.into_iter().map(Value::Array).collect())
    }
}

/// The greatest or the least of some sites, where each name is large.
fn outermost(sites: Vec<Term>, is_greatest: bool) -> Term {
    let value = |site: &Term| {
        let large = site
            .free()
            .iter()
            .filter(|var| var.variable().arity == 0)
            .map(|&var| (var, LARGE.into()))
            .collect::<Vec<_>>();
        site.substitute(&large).as_number().map(|value| if is_greatest { value } else { -value })
    };
    sites.into_iter().max_by_key(value).unwrap_or(Term::ZERO)
}

/// Factors of a Kronecker product whose lengths are powers of one radix, as in `kron(eye(2^j), X, eye(2^(N - j - 1)))`.
/// Together they are one chain, whose length need not depend on `j`.
pub(super) struct Segments {
    radix: Term,
    /// How many sites each has. A length is an integer, so none is negative.
    counts: Vec<Term>,
}

impl Segments {
    /// Unless all lengths are numbers.
    pub fn of(axes: &[Axis]) -> Option<Segments> {
        let power = |axis: &Axis| match axis.length().node().parts() {
            (Op::Pow, &[base, count]) if count.sort() <= Sort::Integer => Some((base.as_count()?, count)),
            _ => None,
        };
        let radix = axes.iter().find_map(power).map(|power| power.0).filter(|&radix| radix > 1 && axes.len() > 1)?;
        let count = |axis: &Axis| match axis.count() {
            Some(length) => {
                length.checked_ilog(radix).filter(|&n| radix.pow(n) == length).map(|n| Term::count(n as usize))
            }
            None => power(axis).filter(|power| power.0 == radix && power.1.digits().is_empty()).map(|power| power.1),
        };
        Some(Segments { radix: Term::count(radix), counts: axes.iter().map(count).collect::<Option<_>>()? })
    }

    pub fn axis(&self) -> Axis {
        Axis(vec![Part::family(vec![crate::chain::collected_sum(Term::sum(self.counts.clone()))], self.radix)])
    }

    /// A position on the whole, as one on each.
    pub fn split(&self, index: &Index) -> Vec<Index> {
        let (whole, mut first) = (index.spelled(&self.axis()).0.remove(0), Term::ZERO);
        let segment = |&count: &Term| {
            let (start, site) = (first, Var::fresh(Sort::Integer, 0));
            first = first + count;
            Index(match count.as_count() {
                Some(count) => (0..count).map(|k| whole.at(&[start + Term::count(k)])).collect(),
                None => {
                    let part = Part::family(vec![count], self.radix);
                    vec![Digits { part, sites: vec![site], value: whole.at(&[start + site.term()]).value }]
                }
            })
        };
        self.counts.iter().map(segment).collect()
    }
}
