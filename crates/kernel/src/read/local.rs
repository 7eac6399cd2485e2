//! Local terms and `operator`.
//!
//! A local term is a matrix on any sites that it fits. The sites are an axis: a digit for each, or one family of digits.

use super::axis::{Axis, Binder, Digits, Index, Part, bind};
use super::domain::Domain;
use super::{Array, Read, Reader, Unread, Value};
use crate::evaluate::Context;
use crate::term::{Fold, Term};
use certensor_syntax::Function::{Conj, Floor};
use certensor_syntax::{Clause, Comprehension};
use std::rc::Rc;

/// Its matrix on some sites, and the truth that it fits them. The first of them is named by the term.
type Placed = dyn Fn(&Axis, Term) -> (Array, Term);

/// A sum of products of matrices on sites.
#[derive(Clone)]
pub struct Local {
    placed: Rc<Placed>,
    /// The sites and the side of each matrix that may occur in it.
    pub(super) matrices: Rc<[(Vec<Term>, Term)]>,
    /// The truth that one does. An empty sum is a number.
    pub(super) occurs: Term,
    /// Whether a plain number went into it.
    has_number: bool,
}

impl Drop for Local {
    fn drop(&mut self) {
        crate::work::free(std::mem::replace(&mut self.placed, Rc::new(|_, _| unreachable!("it has been freed"))));
    }
}

/// How many sites there are.
fn site_count(sites: &Axis) -> Term {
    match &sites.0[..] {
        [Part { lengths, .. }] if !lengths.is_empty() => lengths[0],
        parts => Term::count(parts.len()),
    }
}

/// The digit of a state, in the spelling of the sites, at one of them.
fn at_site(state: &Index, site: Term) -> Digits {
    match &state.0[..] {
        [family] if !family.sites.is_empty() => family.at(&[site]),
        each if let Some(digit) = site.as_count().and_then(|site| each.get(site)) => digit.clone(),
        each => {
            let radix = site.select(each.iter().map(|digit| digit.part.radix));
            Digits {
                part: Part::plain(radix),
                sites: Vec::new(),
                value: site.select(each.iter().map(|digit| digit.value)),
            }
        }
    }
}

/// That a term fits at each value of some binders. The sites are a guess, and must not have kept one of those names.
fn fits_each(binders: &[Binder], sites: &Axis, first: Term, fits: Term) -> Term {
    let moves = |binder: &Binder| first.mentions(binder.var) || site_count(sites).mentions(binder.var);
    if binders.iter().any(moves) { Term::ZERO } else { bind(Fold::All, binders, fits) }
}

impl Local {
    fn made_of(parts: &[Local], occurs: Term, placed: impl Fn(&Axis, Term) -> (Array, Term) + 'static) -> Local {
        let mut seen = rustc_hash::FxHashSet::default();
        let matrices: Rc<[_]> =
            parts.iter().flat_map(|part| part.matrices.iter()).filter(|&x| seen.insert(x)).cloned().collect();
        crate::work::spend(matrices.len() / 4);
        Local { placed: Rc::new(placed), matrices, occurs, has_number: parts.iter().any(|part| part.has_number) }
    }

    /// A truth that holds wherever it is a plain number, which has no `@` and no `dagger`.
    pub(super) fn is_number(&self) -> Term {
        Term::all([self.has_number.into(), !self.occurs])
    }

    /// Its matrix on some sites, and the truth that it fits them.
    pub(super) fn at(&self, sites: &Axis) -> (Array, Term) {
        (self.placed)(sites, Term::ZERO)
    }

    /// A local term, or a number as a multiple of the identity.
    pub(super) fn of(value: &Value) -> Read<Local> {
        if let Value::Local(local) = value {
            return Ok(local.clone());
        }
        let scale = value.number()?;
        let mut local = Local::made_of(&[], Term::ZERO, move |sites, _| {
            let spelling = sites.clone();
            let entry = move |at: &[Index]| at[0].spelled(&spelling).equals(&at[1].spelled(&spelling)) * scale;
            (Array::new(vec![sites.clone(); 2], entry), Term::ONE)
        });
        local.has_number = matches!(value, Value::Number(_));
        Ok(local)
    }

    /// A square matrix on some distinct sites, the first of them slowest, and the identity on the others.
    pub(super) fn on(matrix: Array, named: Vec<Term>) -> Local {
        let matrices = [(named.clone(), matrix.lengths()[0])].into();
        let placed = move |sites: &Axis, first: Term| {
            let named = Vec::from_iter(named.iter().map(|&site| if site == first { Term::ZERO } else { site - first }));
            let whole = Vec::from_iter(named.iter().map(|site| site.apply(Floor)));
            let restricted = {
                let whole = whole.clone();
                move |state: &Index| Index(whole.iter().map(|&site| at_site(state, site)).collect())
            };
            let size = Term::product(restricted(&sites.generic().1).0.iter().map(|digit| digit.part.radix));
            let are_sites = named.iter().map(|site| site.is_index(site_count(sites)));
            let fits = Term::all(are_sites.chain([size.equals(matrix.lengths()[0])]));
            let (matrix, spelling) = (matrix.clone(), sites.clone());
            let entry = move |at: &[Index]| {
                let [row, column] = [0, 1].map(|side| at[side].spelled(&spelling));
                let agree = Axis::plain(site_count(&spelling)).fold(Fold::All, |site| {
                    let site = site.position();
                    let is_other = Term::all(whole.iter().map(|&named| !site.equals(named)));
                    is_other.implies(at_site(&row, site).value.equals(at_site(&column, site).value))
                });
                if agree == Term::ZERO { agree } else { agree * matrix.entry(&[restricted(&row), restricted(&column)]) }
            };
            (Array::new(vec![sites.clone(); 2], entry), fits)
        };
        Local { placed: Rc::new(placed), matrices, occurs: Term::ONE, has_number: false }
    }

    /// Combines the entries of several.
    pub(super) fn zip(locals: Vec<Local>, combine: impl Fn(Vec<Term>) -> Term + 'static) -> Local {
        let (combine, occurs) = (Rc::new(combine), Term::any(locals.iter().map(|local| local.occurs)));
        Local::made_of(&locals.clone(), occurs, move |sites, first| {
            let (matrices, fits): (Vec<Array>, Vec<Term>) =
                locals.iter().map(|local| (local.placed)(sites, first)).unzip();
            let combine = combine.clone();
            (Array::zip(matrices, move |entries| combine(entries)), Term::all(fits))
        })
    }

    /// The one of several that `choose` picks. The others need not fit.
    pub(super) fn chosen(locals: Vec<Local>, choose: impl Fn(Vec<Term>) -> Term + 'static) -> Local {
        let (occurs, choose) = (choose(locals.iter().map(|local| local.occurs).collect()), Rc::new(choose));
        let mut local = Local::made_of(&locals.clone(), occurs, move |sites, first| {
            let (matrices, fits) = locals.iter().map(|local| (local.placed)(sites, first)).unzip();
            let each = choose.clone();
            (Array::zip(matrices, move |entries| each(entries)), choose(fits))
        });
        local.blur();
        local
    }

    /// Notes that not each of its matrices need occur, by one that has no sites and no size.
    fn blur(&mut self) {
        self.matrices = self.matrices.iter().cloned().chain([(Vec::new(), Term::ZERO)]).collect();
    }

    /// Its sum over the values of some binders.
    pub(super) fn summed(&self, binders: Vec<Binder>) -> Local {
        let (this, occurs) = (self.clone(), !bind(Fold::All, &binders, !self.occurs));
        let mut local = Local::made_of(std::slice::from_ref(self), occurs, move |sites, first| {
            let ((matrix, fits), each) = ((this.placed)(sites, first), binders.clone());
            (matrix.map(move |entry| bind(Fold::Sum, &each, entry)), fits_each(&binders, sites, first, fits))
        });
        local.blur();
        local
    }

    /// Its product over the values of a binder. Each factor must lie on one site, and those at equal distances, so that
    /// the product is a Kronecker product.
    pub(super) fn string(&self, binder: Binder) -> Read<Local> {
        let site = *self.matrices.iter().find_map(|matrix| matrix.0.first()).ok_or(Unread::Meaningless)?;
        let [start, second] = [0, 1].map(|k| site.substitute(&[(binder.var, k.into())]));
        if !(second - start).digits().is_empty() {
            return Err(Unread::Open(start));
        }
        let step = Context::empty().form(second - start).as_rational().filter(|step| *step != 0);
        let step = Term::from(step.ok_or(Unread::Meaningless)?);
        let (this, occurs) = (self.clone(), !bind(Fold::All, std::slice::from_ref(&binder), !self.occurs));
        let mut local = Local::made_of(std::slice::from_ref(self), occurs, move |sites, first| {
            let (radix, count) = (sites.0.first().map_or(Term::ONE, |part| part.radix), site_count(sites));
            let (factor, fits) = (this.placed)(&Axis::plain(radix), site);
            let is_placed = [fits, site.equals(start + step * binder.var.term()), (site - first).is_index(count)];
            let are_alike = sites.0.iter().map(|part| part.radix.equals(radix));
            let fits = fits_each(std::slice::from_ref(&binder), sites, first, Term::all(is_placed));
            let fits = Term::all(are_alike.chain([fits]));
            let (spelling, binder) = (sites.clone(), binder.clone());
            let entry = move |at: &[Index]| {
                Axis::plain(count).fold(Fold::Product, |site| {
                    let ends = [0, 1].map(|side| Index(vec![at_site(&at[side].spelled(&spelling), site.position())]));
                    let k = (site.position() + first - start) / step;
                    let within = factor.entry(&ends).substitute(&[(binder.var, k.apply(Floor))]);
                    k.is_index(binder.part.radix).choose(within, ends[0].position().equals(ends[1].position()))
                })
            };
            (Array::new(vec![sites.clone(); 2], entry), fits)
        });
        local.blur();
        Ok(local)
    }

    pub(super) fn times(&self, other: &Local) -> Local {
        let both = [self.clone(), other.clone()];
        Local::made_of(&both.clone(), Term::any([self.occurs, other.occurs]), move |sites, first| {
            let [(a, a_fits), (b, b_fits)] = both.each_ref().map(|local| (local.placed)(sites, first));
            let between = sites.clone();
            let entry = move |at: &[Index]| {
                let (binders, state) = between.generic();
                bind(Fold::Sum, &binders, a.entry(&[at[0].clone(), state.clone()]) * b.entry(&[state, at[1].clone()]))
            };
            (Array::new(vec![sites.clone(); 2], entry), Term::all([a_fits, b_fits]))
        })
    }

    pub(super) fn adjoint(&self) -> Local {
        let this = self.clone();
        Local::made_of(std::slice::from_ref(self), self.occurs, move |sites, first| {
            let (matrix, fits) = (this.placed)(sites, first);
            (matrix.transposed().map(|entry| entry.apply(Conj)), fits)
        })
    }
}

impl<'p> Reader<'p> {
    /// `operator(terms for s in D^N if guard)`, with one `for`. The terms may not depend on the state, so they are read
    /// with a value for it that nothing accepts.
    pub(super) fn operator(&mut self, what: &'p Comprehension) -> Read<Value> {
        let [Clause::For(names, expr), guards @ ..] = &what.clauses[..] else { return Err(Unread::Meaningless) };
        let domain = self.read(expr)?.domain()?;
        let Domain::Power(base, count) = &*domain else { return Err(Unread::Meaningless) };
        let site = base.axis().filter(|axis| axis.0.len() == 1 && axis.0[0].lengths.is_empty());
        let (site, sites) = site.zip(domain.axis()).ok_or(Unread::Meaningless)?;
        self.need(Term::all([site.length(), *count].map(|size| Term::ZERO.less(size))))?;
        let (terms, needs) = self.apart(|this| {
            let unusable = Value::from(Domain::Continuum(certensor_syntax::Continuum::Real));
            this.slots.extend(names.iter().map(|_| (unusable.clone(), None)));
            Local::of(&this.read(&what.body)?)
        })?;
        let (matrix, fits) = terms.at(&sites);
        self.need(Term::all([needs, fits]))?;
        let (binders, state) = sites.generic();
        let element = self.element(&domain, &state)?;
        let states = Array::over(binders.clone(), element.uniform(&binders)?);
        let (allowed, needs) = self.apart(|this| {
            let values = this.unpacked(element, names.len())?;
            this.slots.extend(values.into_iter().map(|value| (value, None)));
            let guard = |guard: &'p Clause| {
                if let Clause::If(truth) = guard { this.condition(truth) } else { Err(Unread::Meaningless) }
            };
            guards.iter().map(guard).collect::<Read<Vec<Term>>>().map(Term::all)
        })?;
        self.need(bind(Fold::All, &binders, needs))?;
        if allowed == Term::ONE {
            return Ok(matrix.with_basis(states).into());
        }
        if let [all] = &binders[..]
            && let Some(some) = all.restricted(allowed)
        {
            // The terms may not lead out of the basis.
            let (columns, column) = Axis(vec![some.part.clone()]).generic();
            let whole = |state: &Index| Index(vec![state.0[0].at(&[])]);
            let basis = Array::over(vec![some], states.row(state.clone()));
            let is_closed = bind(Fold::All, &columns, matrix.entry(&[state, whole(&column)]).equals(0));
            self.need(Term::all([basis.knows_its_rows(), bind(Fold::All, &binders, (!allowed).implies(is_closed))]))?;
            let axis = basis.axes()[0].clone();
            let entry = move |at: &[Index]| matrix.entry(&[0, 1].map(|side| whole(&at[side].spelled(&axis))));
            return Ok(Array::new(vec![basis.axes()[0].clone(); 2], entry).with_basis(basis).into());
        }
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for state in sites.positions().ok_or(Unread::Meaningless)? {
            let state = state.spelled(&sites);
            match self.settled(allowed.bind(&state.bindings(&binders))) {
                Term::ONE => inside.push(state),
                Term::ZERO => outside.push(state),
                open => return Err(Unread::Open(open)),
            }
        }
        let block = |rows: &[Index]| {
            Vec::from_iter(
                rows.iter().flat_map(|row| inside.iter().map(|column| matrix.entry(&[row.clone(), column.clone()]))),
            )
        };
        // The terms may not lead out of the basis.
        self.need(Term::all(
            block(&outside).into_iter().map(|entry| entry.equals(0)).chain([(!inside.is_empty()).into()]),
        ))?;
        let basis = Array::stack(inside.iter().map(|state| states.row(state.clone())).collect());
        Ok(Array::listed(&[inside.len(); 2], block(&inside)).with_basis(basis).into())
    }
}
