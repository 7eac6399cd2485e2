//! The normal form of a sum or a product whose size is a term.
//!
//! The body is worked out at a generic index. What does not depend on the index comes out, a Kronecker delta picks its one
//! term, and hidden spins are summed by the distributive law. Inner binders join the outer one in a [`Nest`], which is an
//! atom. For example, `sum(exp(sum(t[k]*h[k] for k in range(M))) for h in range(2)^M)` is
//! `prod(exp(t[k]) + 1 for k in range(M))`. Each step is an identity of finite sums, and holds for an empty range too.

use super::Context;
use super::binders::fold_of;
use crate::number::{Atom, Exponent, Form, Kind, Monomial, Signs, all_atoms};
use crate::term::{Binding, Fold, Nest, Op, Range, Sort, Term, Var};
use certensor_syntax::Function::{Exp, Floor};
use std::collections::BTreeMap;

/// The most terms that are written out at a joint. Four times as many are taken off a binder of the size `n + c`.
const MAX_PEELED: i32 = 3;

/// The powers that have a name in them, and the others.
fn parted(monomial: &Monomial, var: Var) -> [Monomial; 2] {
    [true, false].map(|wanted| monomial.filtered(|atom| atom.term().mentions(var) == wanted))
}

/// The binders that an atom of this kind begins with.
fn nest_in(atom: Atom, fold: Fold) -> Option<Nest> {
    let Kind::Opaque(term) = atom.data().kind else { return None };
    (fold_of(term) == Some(fold)).then(|| Nest::of(fold, term))
}

impl Context {
    /// The normal form of an [`Op::Over`] that is a sum or a product, and has no free digit.
    pub(super) fn folded(self, term: Term) -> Form {
        let (fold, range, body) =
            Range::named(term, |like| self.generic(like, &|var| term.mentions(var))).expect("it is a binder");
        if let Some(form) = self.with_defects(term) {
            return form;
        }
        let range = range.resized(|size| self.size(size));
        let resized = range.over(fold, body);
        if range.sizes().iter().all(|size| size.is_number()) && resized.node().op != Op::Over(fold, range.var) {
            return self.form(resized);
        }
        if let Some(peeled) = self.peeled(fold, &range, body) {
            return self.form(peeled);
        }
        let inner = self.within(range.condition(), body);
        let body = if range.lengths.is_empty() { inner.widened(&range, body) } else { body };
        match fold {
            _ if inner.is_absurd() => self.form(Term::combined(fold, [])),
            Fold::Sum => {
                let mut groups = BTreeMap::<Monomial, Vec<_>>::new();
                for (monomial, coefficient) in inner.form(body).terms() {
                    let [varying, fixed] = parted(monomial, range.var);
                    groups.entry(varying).or_default().push((fixed, coefficient.clone()));
                }
                let part = |(varying, fixed)| Form::new(fixed) * self.sum(inner, &range, &varying);
                Form::sum(groups.into_iter().map(part))
            }
            _ => self.product(inner, &range, body),
        }
    }

    /// A product over a lattice in which single sites are changed is left as it is. Its normal form would be too long.
    fn with_defects(self, term: Term) -> Option<Form> {
        let Nest { ranges, body } = Some(self.opened(Fold::Product, term)).filter(|nest| nest.ranges.len() > 1)?;
        let is_defect = |part: Term| {
            let mut marks = part.subterms();
            marks.retain(|x| x.node().op == Op::Equal && x.entries().is_empty());
            let fixes = |range: &Range| {
                marks.iter().any(|x| ranges.iter().all(|other| x.mentions(other.var) == (other == range)))
            };
            ranges.iter().all(fixes)
        };
        let is_choice = |x: &Term| matches!(x.node().parts(), (Op::If, [_, _, usual]) if !usual.is_number());
        body.subterms().into_iter().filter(is_choice).any(is_defect).then_some(())?;
        let over = |&body: &Term| self.form(Nest { ranges: ranges.clone(), body }.closed(Fold::Product));
        match body.node().parts() {
            (Op::Mul, factors) => Some(Form::product(factors.iter().map(over))),
            (Op::Apply(Exp), _) => None,
            _ => Some(Atom::new(Kind::Opaque(term.canonical())).into()),
        }
    }

    /// A size as an integer, and as a number or a single term if it is seen to be one.
    fn size(self, size: Term) -> Term {
        let form = self.form(size.ceiling());
        let plain = if form.terms().len() == 1 && form.is_integer() { form.term() } else { size.ceiling() };
        self.normal(&form).as_rational().map_or(plain, Term::from)
    }

    /// Two sizes, neither of them a number, of which one is written as the sum.
    fn halves(self, size: Term) -> Option<[Term; 2]> {
        let first = match size.node().parts() {
            (Op::Add, terms) => *terms.iter().find(|term| !term.is_number())?,
            (Op::Mul, &[times, each]) if times.as_count().is_some_and(|times| times <= MAX_PEELED as usize) => {
                self.before(size).is_none().then_some(each)?
            }
            _ => return None,
        };
        let halves = [first, self.form(size - first).term().apply(Floor)];
        halves.iter().all(|&half| !half.is_number() && self.signs_of(half).within(Signs::NONNEGATIVE)).then_some(halves)
    }

    /// A binder over `m*n` integers, whose body takes its index modulo `n` as a Kronecker product does, as two.
    fn in_rows(self, fold: Fold, range: &Range, body: Term) -> Option<Term> {
        let size = Some(self.form(range.radix)).filter(|_| matches!(range.radix.node().op, Op::Mul | Op::Pow))?;
        body.subterms().into_iter().find_map(|part| {
            let (k, n) = match part.node().parts() {
                (Op::Modulo, &[k, n]) => (k, n),
                (Op::Apply(Floor), &[x]) if x.node().op == Op::Mul => {
                    let inverse = x.node().operands.iter().map(|x| x.node()).find(|x| x.op == Op::Pow)?;
                    (x * inverse.operands[0], inverse.operands[0])
                }
                _ => return None,
            };
            let is_closed = part.digits().is_empty() && part.free().iter().all(|&var| body.mentions(var));
            let width = (is_closed && k.mentions(range.var) && !n.mentions(range.var)).then(|| self.form(n))?;
            let sides = [size.quotient(&width)?, width];
            let is_size = |x: &Form| x.is_integer() && *x != 1.into() && self.signs(x).within(Signs::NONNEGATIVE);
            (sides.iter().all(is_size) && self.are_alike(k, range.var.term())).then_some(())?;
            let [row, column] = sides.map(|x| Range::below(x.term().apply(Floor)));
            let body = body.substitute(&[(range.var, row.var.term() * column.radix + column.var.term())]);
            Some(column.over(fold, row.over(fold, body)))
        })
    }

    /// `n - 1`, if `n` is written with a small constant added and is above 0.
    pub(super) fn before(self, size: Term) -> Option<Term> {
        let form = self.form(size);
        let constant = form.filtered(|monomial| monomial.powers().is_empty()).as_rational()?;
        ((1..=4 * MAX_PEELED).any(|c| constant == c) && self.signs(&form) == Signs::POSITIVE).then(|| size - 1)
    }

    /// A binder over `n + 1` integers as one over `n` and the last, and one over `m + n` as two. A family of `n + 1` rows
    /// is one of `n` and the last row.
    fn peeled(self, fold: Fold, range: &Range, body: Term) -> Option<Term> {
        let Some((&length, row)) = range.lengths.split_first() else {
            if let Some(both) = self.in_rows(fold, range, body) {
                return Some(both);
            }
            if let Some([first, second]) = self.halves(range.radix) {
                // The terms that reach across the joint of two lists are written out.
                let is_bound = |x: &Term| x.node().op == Op::Less && x.free().iter().all(|&var| body.mentions(var));
                let bounds =
                    Vec::from_iter(body.subterms().into_iter().filter(|x| is_bound(x) && x.digits().is_empty()));
                let is_clear = |&reach: &i32| {
                    let inner = self.adding(range.resized(|_| first - reach).condition());
                    self.signs_of(first - reach).within(Signs::NONNEGATIVE)
                        && bounds.iter().all(|&bound| inner.residue(bound, None).is_number())
                };
                let reach = (0..=MAX_PEELED).find(is_clear).unwrap_or(0);
                let at = |place: Term| body.substitute(&[(range.var, place)]);
                let parts = [(first - reach, body), (second, at(range.var.term() + first))];
                let parts = parts.map(|(size, body)| range.resized(|_| size).over(fold, body));
                return Some(Term::combined(fold, parts.into_iter().chain((1..=reach).map(|back| at(first - back)))));
            }
            let last = self.before(range.radix)?;
            let parts = [range.resized(|_| last).over(fold, body), body.substitute(&[(range.var, last)])];
            return Some(Term::combined(fold, parts));
        };
        let sites = Vec::from_iter(range.sites().iter().map(|site| site.var));
        if range.lengths.contains(&Term::ZERO) {
            return Some(body.bind(&[Binding { var: range.var, sites, value: Term::ZERO }]));
        }
        let last = self.before(length)?;
        let head = Range { var: range.var.renewed(), radix: range.radix, lengths: [&[last], row].concat() };
        let tail = Range { var: Var::fresh(Sort::Integer, row.len()), radix: range.radix, lengths: row.to_vec() };
        let at = Vec::from_iter(sites.iter().map(|site| site.term()));
        let value = at[0].equals(last).choose(tail.var.at(&at[1..]), head.var.at(&at));
        Some(tail.over(fold, head.over(fold, body.bind(&[Binding { var: range.var, sites, value }]))))
    }

    /// An entry of a product of matrices. That of none is the identity, and one of `m + n` or `n + 1` is a product of two.
    pub(super) fn chained(self, term: Term) -> Form {
        let (vars, operands) = term.opened();
        let [k, a, b] = vars.try_into().expect("it is a chain");
        let [entry, length, side, row, column] = operands.try_into().expect("it is a chain");
        let (length, bond) = (self.size(length), Range::below(self.size(side)));
        let chain = |length, column| Term::new(Op::Chain([k, a, b]), vec![entry, length, bond.radix, row, column]);
        let are_integers = row.sort().max(column.sort()) <= Sort::Integer;
        if are_integers && length == Term::ZERO {
            self.form(Term::all([row.equals(column), bond.has(row)]))
        } else if are_integers && let Some([first, second]) = self.halves(length) {
            let later = vec![entry.substitute(&[(k, k.term() + first)]), second, bond.radix, bond.var.term(), column];
            self.form(bond.over(Fold::Sum, chain(first, bond.var.term()) * Term::new(Op::Chain([k, a, b]), later)))
        } else if are_integers && let Some(last) = self.before(length) {
            let factor = entry.substitute(&[(k, last), (a, bond.var.term()), (b, column)]);
            self.form(bond.has(column) * bond.over(Fold::Sum, chain(last, bond.var.term()) * factor))
        } else {
            self.function_of_matrix(chain(length, column))
        }
    }

    /// The atom of a chain or of a function of a matrix, unless its sizes turn out to be numbers.
    pub(super) fn function_of_matrix(self, term: Term) -> Form {
        let tidied = self.tidied(term);
        let is_same = std::mem::discriminant(&tidied.node().op) == std::mem::discriminant(&term.node().op);
        if is_same { self.atom(tidied) } else { self.form(tidied) }
    }

    /// The body of a binder, in which each triangular range is as long as the binder's own, and has a guard. If it shrinks
    /// as the outer index grows, it is the upper part of that range, as `range(j + 1, N)` is.
    fn widened(self, outer: &Range, body: Term) -> Term {
        crate::work::spend(1);
        let node = body.node();
        let is_varying = |part: Term| fold_of(part).is_some() && part.node().operands[1].mentions(outer.var);
        match node.parts() {
            _ if !body.subterms().into_iter().any(is_varying) => body,
            (Op::Add | Op::Mul | Op::If | Op::Apply(Exp), operands) => {
                Term::new(node.op.clone(), operands.iter().map(|&x| self.widened(outer, x)).collect())
            }
            (Op::Over(Fold::Sum | Fold::Product, _), _) => {
                let (fold, range, inside) = Range::of(body).expect("it is a binder");
                let (inside, size) = (self.widened(outer, inside), range.radix);
                let is_triangular =
                    range.lengths.is_empty() && size.mentions(outer.var) && size.sort() <= Sort::Integer;
                if !is_triangular || self.residue(size.at_most(outer.radix), None) != Term::ONE {
                    return range.over(fold, inside);
                }
                let k = range.var.term();
                let shrinks =
                    self.signs_of(size.substitute(&[(outer.var, outer.var.term() + 1)]) - size) == Signs::NEGATIVE;
                let guard = if shrinks { (outer.radix - size - 1).less(k) } else { k.less(size) };
                let inside = if shrinks { inside.substitute(&[(range.var, k + size - outer.radix)]) } else { inside };
                range.resized(|_| outer.radix).over(fold, guard.choose(inside, Term::combined(fold, [])))
            }
            _ => body,
        }
    }

    /// An integer, free of the index, that the index must be if this atom is a delta and is 1.
    fn pinned(self, range: &Range, delta: Atom) -> Option<Term> {
        let (Kind::Call(Op::Equal, sides), []) = (&delta.data().kind, &range.lengths[..]) else { return None };
        let (k, x) = (range.var.term(), sides[1].clone() - sides[0].clone());
        let linear = Monomial::power(Atom::new(Kind::Name(range.var, Vec::new())), Exponent::ONE);
        let slope = x.terms().iter().find(|term| term.0 == linear)?.1.clone();
        let rest = x.filtered(|monomial| !monomial.term().mentions(range.var));
        let guess = (-rest.term() / slope).apply(Floor);
        if rest.terms().len() + 1 == x.terms().len() {
            return Some(guess);
        }
        let (guess, context) = (guess.modulo(range.radix), self.within(delta.term(), Term::ONE));
        (context.residue(k.equals(guess), None) == Term::ONE).then_some(guess)
    }

    /// The places that the deltas in a form pin the index to, each with what the form is at all other places.
    fn marked(self, range: &Range, form: &Form) -> impl Iterator<Item = (Term, Term)> {
        let term = form.term();
        let places = all_atoms([form]).into_iter().filter_map(move |atom| self.pinned(range, atom).zip(Some(atom)));
        places.filter_map(move |(place, delta)| {
            let elsewhere = self.adding(!delta.term()).form(term);
            (!all_atoms([&elsewhere]).contains(&delta)).then(|| (place, elsewhere.term()))
        })
    }

    /// The sum of a monomial, each of whose atoms has the index. `inner` is the context at a generic index.
    fn sum(self, inner: Context, range: &Range, monomial: &Monomial) -> Form {
        if monomial.powers().is_empty() {
            return self.form(range.count());
        }
        if let Some(place) = monomial.powers().iter().find_map(|power| inner.pinned(range, power.0)) {
            return self.form(range.has(place).choose(monomial.term().substitute(&[(range.var, place)]), Term::ZERO));
        }
        if let Some((place, elsewhere)) = inner.marked(range, &monomial.form()).next() {
            let change = (monomial.term() - elsewhere).substitute(&[(range.var, place)]);
            return self.form(range.over(Fold::Sum, elsewhere) + range.has(place).choose(change, Term::ZERO));
        }
        // A product of sums is a sum of products, with a fresh name for each.
        let (mut ranges, mut factors) = (Vec::new(), Vec::new());
        for &(atom, q) in monomial.powers() {
            match nest_in(atom, Fold::Sum).filter(|nest| is_apart(nest, range)) {
                Some(_) => (0..q.to_integer()).filter_map(|_| nest_in(atom, Fold::Sum)).for_each(|nest| {
                    ranges.extend(nest.ranges);
                    factors.push(nest.body);
                }),
                None => factors.push(atom.power_term(q)),
            }
        }
        let (integers, families): (Vec<Range>, Vec<Range>) = ranges.into_iter().partition(|x| x.lengths.is_empty());
        let inside = Nest { ranges: families, body: Term::product(factors) }.closed(Fold::Sum);
        let is_family = !range.lengths.is_empty();
        if is_family && !integers.is_empty() {
            // A family is summed first, since the distributive law may then apply.
            self.form(Nest { ranges: integers, body: range.over(Fold::Sum, inside) }.closed(Fold::Sum))
        } else if is_family && let Some(product) = inner.distributed(range, monomial) {
            self.form(product)
        } else {
            self.atom(range.over(Fold::Sum, Nest { ranges: integers, body: inside }.closed(Fold::Sum)))
        }
    }

    /// The distributive law: `sum(prod(f(x, h[x]) for x) for h)` is `prod(sum(f(x, v) for v) for x)`.
    ///
    /// Each factor must be a product, perhaps of one term, or the exponential of a sum, whose body has one entry of the
    /// family. That entry must be at a site `x`, and the body then belongs to `f(x, v)`.
    fn distributed(self, family: &Range, monomial: &Monomial) -> Option<Term> {
        let (sites, value) = (family.sites(), Range::below(family.radix));
        let constant =
            Binding { var: family.var, sites: sites.iter().map(|site| site.var).collect(), value: value.var.term() };
        let at_site = |fold: Fold, Nest { ranges, body }: Nest| {
            let is_own = |part: &Term| part.node().op == Op::Name(family.var);
            let [entry] = Vec::from_iter(body.subterms().into_iter().filter(is_own))[..] else { return None };
            // The binders inside an atom have names that are never free.
            entry.free().iter().all(|&var| body.mentions(var)).then_some(())?;
            let (mut nest, at) = (Nest { ranges, body }, entry.node().operands.clone());
            let is_site = Term::all(sites.iter().zip(&at).map(|(site, &k)| site.has(k)));
            (is_apart(&nest, family) && self.within(nest.condition(), entry).residue(is_site, None) == Term::ONE)
                .then_some(())?;
            let is_here = Term::all(sites.iter().zip(&at).map(|(site, &k)| site.var.term().equals(k)));
            nest.body = is_here.choose(body.bind(std::slice::from_ref(&constant)), Term::combined(fold, []));
            Some(nest.closed(fold))
        };
        let factor = |&(atom, q): &(Atom, Exponent)| {
            if let Kind::Exp(x) = &atom.data().kind
                && let [(exponent, coefficient)] = x.terms()
                && let [varying, fixed] = parted(exponent, family.var)
                && let &[(sum, times)] = varying.powers()
                && times == Exponent::ONE
                && let Some(nest) = nest_in(sum, Fold::Sum)
            {
                let scale = fixed.term() * (coefficient.clone() * rug::Rational::from(q.into_raw()));
                return Some((scale * at_site(Fold::Sum, nest)?).apply(Exp));
            }
            match nest_in(atom, Fold::Product) {
                Some(nest) => Some(at_site(Fold::Product, nest)?.pow(Term::integer(q.to_integer()))),
                None => at_site(Fold::Product, Nest { ranges: Vec::new(), body: atom.power_term(q) }),
            }
        };
        let factors: Vec<Term> = monomial.powers().iter().map(factor).collect::<Option<_>>()?;
        Some(Nest { body: value.over(Fold::Sum, Term::product(factors)), ranges: sites }.closed(Fold::Product))
    }

    /// A product is taken factor by factor. Since `1/0` is 0, inverses come out of it whatever they are.
    fn product(self, inner: Context, range: &Range, body: Term) -> Form {
        let over = |body| range.over(Fold::Product, body);
        match body.node().parts() {
            (Op::Mul, factors) => return Form::product(factors.iter().map(|&x| self.product(inner, range, x))),
            (Op::Apply(Exp), &[x]) => return self.form(range.over(Fold::Sum, x).apply(Exp)),
            (Op::Pow, &[x, n]) if n.as_integer().is_some() => return self.form(over(x).pow(n)),
            _ => {}
        }
        let form = inner.cancelled(&inner.form(body));
        if form.is_zero() {
            return self.form(range.count().equals(0));
        }
        // The factor at a marked place comes out. The other factors are all that the rest of the body would give, divided
        // by its own at that place, if that is not 0.
        for (place, elsewhere) in inner.marked(range, &form) {
            let [here, missing] = [form.term(), elsewhere].map(|factor| factor.substitute(&[(range.var, place)]));
            let there = self.within(range.has(place), here);
            let (here, others) = match there.signs_of(missing).within(Signs::NONZERO) {
                true => (here / missing, elsewhere),
                false if there.signs_of(here - 1).within(Signs::ZERO) => continue,
                false => (here, range.var.term().equals(place).choose(Term::ONE, elsewhere)),
            };
            return self.form(range.has(place).choose(here, Term::ONE) * over(others));
        }
        let whole = |body: Term| match body.mentions(range.var) {
            true => self.atom(over(body)),
            false => self.form(body.pow(range.count())),
        };
        let of_power = |&(atom, q): &(Atom, Exponent)| match &atom.data().kind {
            Kind::Exp(x) => self.exp(&self.form(range.over(Fold::Sum, x.term() * rug::Rational::from(q.into_raw())))),
            Kind::Inverse(x) => self.form(over(x.term()).pow(Term::integer(-q.to_integer()))),
            Kind::Root(..) => whole(atom.power_term(q)),
            _ => whole(atom.term()).pow(q.to_integer() as u64),
        };
        let (content, primitive) = form.without_content();
        let (leading, monic) = primitive.monic();
        Form::product(content.powers().iter().map(of_power).chain([leading, monic].map(|part| whole(part.term()))))
    }
}

/// Whether the sizes of a nest are free of another binder's name.
fn is_apart(nest: &Nest, outer: &Range) -> bool {
    !nest.ranges.iter().flat_map(Range::sizes).any(|size| size.mentions(outer.var))
}
