//! Arrays, as functions from positions to terms. An entry is asked for only at positions that the array has.

use super::axis::{Axis, Binder, Index, bind};
use crate::term::{Fold, Op, Sort, Term, Var};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::rc::Rc;

/// The most entries that are written out where they could stay digits: for a fold, and for a given value.
const MAX_FOLDED: usize = 1 << 7;
const MAX_LISTED: usize = 1 << 16;

/// An array. With no axes it is a number.
#[derive(Clone)]
pub struct Array(Rc<Data>);

type Entry = dyn Fn(&[Index]) -> Term;

struct Data {
    axes: Vec<Axis>,
    entry: Box<Entry>,
    /// The entries that were asked for. A position alone would be no key: the radix that it is spelled in may be the
    /// array's own only under some guard.
    known: RefCell<FxHashMap<Vec<Index>, Term>>,
    /// For an operator, its states.
    basis: Option<Array>,
}

impl Drop for Data {
    fn drop(&mut self) {
        crate::work::free(std::mem::replace(&mut self.entry, Box::new(|_| Term::ZERO)));
    }
}

impl Array {
    pub(super) fn new(axes: Vec<Axis>, entry: impl Fn(&[Index]) -> Term + 'static) -> Array {
        Array(Rc::new(Data { axes, entry: Box::new(entry), known: RefCell::default(), basis: None }))
    }

    pub(super) fn scalar(term: Term) -> Array {
        Array::new(Vec::new(), move |_| term)
    }

    /// The array of this shape with these entries, the last index changing fastest.
    pub fn listed(shape: &[usize], entries: Vec<Term>) -> Array {
        let axes = shape.iter().map(|&length| Axis::plain(Term::count(length))).collect();
        Array::new(axes, move |at| match Index::joined(at).position() {
            place if let Some(place) = place.as_count() => entries.get(place).copied().unwrap_or(Term::ZERO),
            place => place.select(entries.iter().copied()),
        })
    }

    /// The array whose rows are `rows`, which have one shape.
    pub(super) fn stack(rows: Vec<Array>) -> Array {
        let inner = rows.iter().map(|row| row.axes().to_vec()).reduce(|a, b| finer(&a, &b)).unwrap_or_default();
        Array::new([vec![Axis::plain(Term::count(rows.len()))], inner].concat(), move |at| match at[0].position() {
            place if let Some(k) = place.as_count() => rows.get(k).map_or(Term::ZERO, |row| row.entry(&at[1..])),
            place => place.select(rows.iter().map(|row| row.entry(&at[1..]))),
        })
    }

    /// The array whose row is `row`, at each value of the binders. Its shape does not depend on them.
    pub(super) fn over(binders: Vec<Binder>, row: Array) -> Array {
        let first = Axis(binders.iter().map(|binder| binder.part.clone()).collect());
        Array::new([&[first], row.axes()].concat(), move |at| row.entry(&at[1..]).bind(&at[0].bindings(&binders)))
    }

    /// The entries of a name. Where no lengths are given they are unknown.
    pub(crate) fn family(var: Var, axes: Option<Vec<Axis>>) -> Array {
        let unknown = || (0..var.variable().arity).map(|_| Axis::plain(Var::fresh(Sort::Integer, 0).term())).collect();
        Array::new(axes.unwrap_or_else(unknown), move |at| var.at(&integers(at)))
    }

    /// The entries of a name, up to some lengths.
    pub(crate) fn of_lengths(var: Var, lengths: Vec<Term>) -> Array {
        Array::family(var, Some(lengths.into_iter().map(Axis::plain).collect()))
    }

    /// A multiple of the identity.
    pub(super) fn identity(axis: Axis, scale: Term) -> Array {
        Array::new(vec![axis.clone(), axis], move |at| at[0].equals(&at[1]).choose(scale, Term::ZERO))
    }

    pub(super) fn with_basis(self, basis: Array) -> Array {
        let axes = self.axes().to_vec();
        let entry = Box::new(move |at: &[Index]| self.entry(at));
        Array(Rc::new(Data { axes, entry, known: RefCell::default(), basis: Some(basis) }))
    }

    pub(super) fn basis(&self) -> Option<Array> {
        self.0.basis.clone()
    }

    pub(super) fn axes(&self) -> &[Axis] {
        &self.0.axes
    }

    pub(super) fn lengths(&self) -> Vec<Term> {
        self.axes().iter().map(Axis::length).collect()
    }

    /// Whether a list of its rows would have its shape. An empty one does not know theirs.
    pub(super) fn knows_its_rows(&self) -> Term {
        if self.axes().len() > 1 { Term::ZERO.less(self.axes()[0].length()) } else { Term::ONE }
    }

    /// What tells it from every other array that is alive.
    pub(super) fn address(&self) -> usize {
        Rc::as_ptr(&self.0).addr()
    }

    pub(super) fn entry(&self, at: &[Index]) -> Term {
        crate::work::spend(1);
        let known = self.0.known.borrow().get(at).copied();
        known.unwrap_or_else(|| {
            let entry = (self.0.entry)(at);
            *self.0.known.borrow_mut().entry(at.to_vec()).or_insert(entry)
        })
    }

    /// Its entries, the last index changing fastest, if its lengths are numbers.
    pub fn entries(&self) -> Option<Vec<Term>> {
        let (counts, lengths) = (self.shape()?, self.lengths());
        let at = |places: Vec<usize>| {
            Vec::from_iter(places.into_iter().zip(&lengths).map(|(k, &n)| Index::plain(Term::count(k), n)))
        };
        Some(crate::term::tuples(counts).map(|places| self.entry(&at(places))).collect())
    }

    /// The same with each entry read once, so that it is one function of the position, however that is spelled.
    pub(super) fn settled(&self) -> Array {
        let is_short = |shape: &[usize]| shape.iter().copied().fold(1, usize::saturating_mul) <= MAX_LISTED;
        if let Some(shape) = self.shape().filter(|shape| is_short(shape) && self.axes().iter().all(Axis::is_plain)) {
            return Array::listed(&shape, self.entries().unwrap_or_default());
        }
        let (binders, index): (Vec<_>, Vec<_>) = self.axes().iter().map(Axis::generic).unzip();
        binders.into_iter().rfold(Array::scalar(self.entry(&index)), |row, binders| Array::over(binders, row))
    }

    /// Its lengths, if they are numbers.
    pub fn shape(&self) -> Option<Vec<usize>> {
        self.axes().iter().map(Axis::count).collect()
    }

    pub(super) fn row(&self, index: Index) -> Array {
        let whole = self.clone();
        Array::new(self.axes()[1..].to_vec(), move |at| whole.entry(&[std::slice::from_ref(&index), at].concat()))
    }

    pub(super) fn map(&self, change: impl Fn(Term) -> Term + 'static) -> Array {
        Array::zip(vec![self.clone()], move |entries| change(entries[0]))
    }

    /// Combines the entries of arrays that have one shape.
    pub(super) fn zip(arrays: Vec<Array>, combine: impl Fn(Vec<Term>) -> Term + 'static) -> Array {
        let axes = arrays.iter().map(|array| array.axes().to_vec()).reduce(|a, b| finer(&a, &b)).unwrap_or_default();
        Array::new(axes, move |at| combine(arrays.iter().map(|array| array.entry(at)).collect()))
    }

    /// With its axes reversed.
    pub(super) fn transposed(&self) -> Array {
        let (whole, axes) = (self.clone(), self.axes().iter().rev().cloned().collect());
        Array::new(axes, move |at| whole.entry(&Vec::from_iter(at.iter().rev().cloned())))
    }

    /// All its entries combined.
    pub(super) fn fold(&self, fold: Fold) -> Term {
        let count = Term::product(self.lengths()).as_count();
        match self.axes().first() {
            Some(axis) if axis.0.len() > 1 && count.is_some_and(|count| count > MAX_FOLDED) => {
                let (binders, index): (Vec<_>, Vec<_>) = self.axes().iter().map(Axis::generic).unzip();
                bind(fold, &binders.concat(), self.entry(&index))
            }
            Some(axis) => axis.fold(fold, |index| self.row(index).fold(fold)),
            None => self.entry(&[]),
        }
    }

    /// The rank of a matrix.
    pub(super) fn rank(&self) -> Term {
        Term::new(Op::Rank, vec![self.operand()])
    }

    /// A matrix as the operand of a rank and its like.
    pub(super) fn operand(&self) -> Term {
        // Each side stands under one binder, or its inner ones would be taken for a part of the entry.
        let generic = |axis: &Axis| match axis.generic() {
            (binders, index) if binders.iter().all(|binder| binder.var.radix().is_some()) => (binders, index),
            _ => Axis::plain(axis.length()).generic(),
        };
        let [(rows, j), (columns, k)] = [0, 1].map(|axis| generic(&self.axes()[axis]));
        // A binder of no digits still marks where the columns begin.
        let over = |fold, binders: &[Binder], body| match binders {
            [] => Term::fold(fold, &[], body),
            _ => super::axis::bind(fold, binders, body),
        };
        over(Fold::Rows, &rows, over(Fold::Columns, &columns, self.entry(&[j, k])))
    }
}

fn finer(a: &[Axis], b: &[Axis]) -> Vec<Axis> {
    a.iter().zip(b).map(|(a, b)| a.finer(b)).collect()
}

/// Positions, as the indices of a name.
pub(super) fn integers(at: &[Index]) -> Vec<Term> {
    at.iter().map(|index| index.position().apply(certensor_syntax::Function::Floor)).collect()
}
