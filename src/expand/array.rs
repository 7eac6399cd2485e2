//! Arrays of terms: listed entry by entry, or one term with index variables.

use super::domain::Domain;
use super::{Expanded, Expander};
use crate::budget::Stop;
use crate::term::{Node, Term, Terms, Var};
use std::cell::OnceCell;
use std::hash::{Hash, Hasher};
use std::rc::Rc;

/// The most entries that an array is listed with.
const MAX_LISTED: usize = 1 << 24;

/// A loaded array with more entries than this is packed.
const MAX_UNPACKED: usize = 1 << 9;
/// What a loop is charged for reading one entry of a large array that is best computed whole.
const WHOLE_STEPS: u64 = 64;

/// The variables that spell each axis of an array, slowest first.
pub type Axes = Vec<Vec<Var>>;

/// The name and the domain of the clause that made an axis.
pub type Label = Option<(String, Rc<Domain>)>;

/// A rectangular array.
#[derive(Clone, Debug)]
pub struct Array(Rc<Data>);

#[derive(Clone, Debug)]
struct Data {
    /// Saturating: an axis over `D^n` can be longer than any number here.
    shape: Vec<usize>,
    /// Its variables belong to the array. They are renamed at each use.
    formula: Option<(Axes, Term)>,
    /// Row-major. Set from the start unless there is a formula.
    entries: OnceCell<Rc<[Term]>>,
    labels: Vec<Label>,
}

impl PartialEq for Array {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Array {}

impl Hash for Array {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}

impl Array {
    fn identity(&self) -> impl Eq + Hash {
        (self.shape(), &self.0.formula, self.listed())
    }

    pub(super) fn new<E: Into<Rc<[Term]>>>(shape: Vec<usize>, entries: E) -> Self {
        Array(Rc::new(Data { shape, formula: None, entries: OnceCell::from(entries.into()), labels: Vec::new() }))
    }

    /// An array with no axes.
    pub fn scalar(term: Term) -> Self {
        Array::new(Vec::new(), [term])
    }

    /// The array of `entry` at each value of the variables of `axes`, which nothing else may use.
    pub(super) fn from_formula(terms: &Terms, axes: Axes, entry: Term) -> Self {
        let shape = axes.iter().map(|axis| usize::try_from(terms.count(axis)).unwrap_or(usize::MAX)).collect();
        if axes.iter().all(Vec::is_empty) {
            return Array::new(shape, [entry]);
        }
        Array(Rc::new(Data { shape, formula: Some((axes, entry)), entries: OnceCell::new(), labels: Vec::new() }))
    }

    pub(super) fn with_labels(mut self, labels: Vec<Label>) -> Self {
        if labels.iter().any(Option::is_some) {
            Rc::make_mut(&mut self.0).labels = labels;
        }
        self
    }

    /// The labels of the first axes.
    pub fn labels(&self) -> &[Label] {
        &self.0.labels
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.0.shape
    }

    /// The number of entries, saturating.
    pub fn size(&self) -> usize {
        size(self.shape())
    }

    /// The entries, unless it is given by a formula.
    pub(super) fn listed(&self) -> Option<&Rc<[Term]>> {
        self.0.entries.get().filter(|_| self.0.formula.is_none())
    }

    /// The variables of an axis, if it is given by a formula.
    pub(super) fn spelling(&self, axis: usize) -> Option<&[Var]> {
        self.0.formula.as_ref().map(|(axes, _)| &axes[axis][..])
    }

    pub(super) fn as_scalar(&self) -> Option<Term> {
        self.listed().filter(|_| self.shape().is_empty()).map(|entries| entries[0])
    }

    /// Two saturated lengths may differ, so a caller must have its side [`counted`].
    pub(super) fn is_square(&self) -> bool {
        matches!(self.shape(), [rows, columns] if rows == columns)
    }

    /// Whether an axis of this array is as long as one of another.
    pub(super) fn axis_fits(&self, axis: usize, other: &Array, other_axis: usize, terms: &Terms) -> bool {
        let length = |variables: Option<&[Var]>| -> Option<num_bigint::BigUint> {
            variables.map(|variables| variables.iter().map(|&variable| terms.size(variable)).product())
        };
        self.shape()[axis] == other.shape()[other_axis]
            && (self.shape()[axis] < usize::MAX || length(self.spelling(axis)) == length(other.spelling(other_axis)))
    }

    pub(super) fn has_shape_of(&self, other: &Array, terms: &Terms) -> bool {
        let rank = self.shape().len();
        rank == other.shape().len() && (0..rank).all(|axis| self.axis_fits(axis, other, axis, terms))
    }

    /// Whether its entries depend on a variable of an enclosing clause.
    pub(super) fn has_variables(&self, terms: &Terms) -> bool {
        match &self.0.formula {
            Some((axes, entry)) => terms.free(*entry).iter().any(|v| !axes.iter().any(|axis| axis.contains(v))),
            None => self.listed().is_some_and(|entries| entries.iter().any(|&entry| !terms.free(entry).is_empty())),
        }
    }
}

pub(super) fn size(shape: &[usize]) -> usize {
    shape.iter().fold(1, |size, &length| size.saturating_mul(length))
}

/// A length or a size, unless it has saturated. Only then may it be computed with.
pub(super) fn counted(length: usize) -> Expanded<usize> {
    if length > i64::MAX as usize {
        return Err(Stop::Limit("an array of 2^63 entries or more cannot be indexed, cut or reshaped".into()).into());
    }
    Ok(length)
}

/// Where an axis is read.
#[derive(Clone, Debug)]
pub(super) enum Place {
    /// At the position that these variables spell.
    Spelled(Vec<Var>),
    /// At this position.
    At(Term),
}

impl Expander<'_> {
    /// Fails unless so many entries can be listed.
    pub(super) fn allow_entries(&mut self, count: usize) -> Expanded<()> {
        if count > MAX_LISTED {
            return Err(Stop::Limit("an array would have to list more than 2^24 entries".into()).into());
        }
        self.spend(count)
    }

    /// A large array of finite doubles, as one term.
    pub(super) fn packed(&mut self, floats: crate::array::Floats) -> Option<Array> {
        let shape = Some(floats.shape.clone()).filter(|shape| size(shape) > MAX_UNPACKED)?;
        let array = self.terms.pack(floats)?;
        let axes: Axes = shape.iter().map(|&length| self.fresh_run(length)).collect();
        let indices = axes.iter().map(|axis| self.terms.position(axis)).collect();
        let entry = self.terms.packed_entry(array, indices);
        Some(Array::from_formula(&self.terms, axes, entry))
    }

    /// The entries in row-major order.
    pub fn entries(&mut self, array: &Array) -> Expanded<Rc<[Term]>> {
        if let Some(entries) = array.0.entries.get() {
            return Ok(entries.clone());
        }
        self.allow_entries(array.size())?;
        let (axes, entry) = array.0.formula.as_ref().expect("an array has entries or a formula");
        let mut entries = vec![*entry];
        for variable in axes.concat() {
            let mut next = Vec::new();
            for entry in entries {
                for value in 0..self.terms.size(variable) {
                    let value = self.terms.natural(value);
                    next.push(self.terms.substitute(entry, &[(variable, value)]));
                    self.spend(64)?;
                }
            }
            entries = next;
        }
        Ok(array.0.entries.get_or_init(|| entries.into()).clone())
    }

    /// Fresh variables that run along an axis, which is not empty.
    pub(super) fn fresh_axis(&mut self, array: &Array, axis: usize) -> Vec<Var> {
        match array.spelling(axis) {
            Some(variables) => self.terms.fresh_like(variables),
            None => self.fresh_run(array.shape()[axis]),
        }
    }

    pub(super) fn fresh_run(&mut self, length: usize) -> Vec<Var> {
        (length > 1).then(|| self.terms.fresh(length)).into_iter().collect()
    }

    /// Fresh variables for each axis of an array that has entries, and the entry there.
    pub fn open(&mut self, array: &Array) -> (Axes, Term) {
        let axes: Axes = (0..array.shape().len()).map(|axis| self.fresh_axis(array, axis)).collect();
        let entry = self.entry_along(array, &axes);
        (axes, entry)
    }

    pub(super) fn entry_along(&mut self, array: &Array, axes: &[Vec<Var>]) -> Term {
        let places: Vec<Place> = axes.iter().cloned().map(Place::Spelled).collect();
        self.entry(array, &places)
    }

    fn position(&mut self, place: &Place) -> Term {
        match place {
            Place::Spelled(variables) => self.terms.position(variables),
            Place::At(position) => *position,
        }
    }

    /// The entry at one place for each axis.
    pub(super) fn entry(&mut self, array: &Array, places: &[Place]) -> Term {
        let Some((axes, entry)) = &array.0.formula else {
            let positions: Vec<Term> = places.iter().map(|place| self.position(place)).collect();
            return self.pick(array.shape(), array.listed().expect("there is no formula"), &positions);
        };
        let mut values = Vec::new();
        for (axis, place) in axes.iter().zip(places) {
            let sizes = |terms: &Terms, variables: &[Var]| variables.iter().map(|&v| terms.size(v)).collect::<Vec<_>>();
            let own = sizes(&self.terms, axis);
            let digits = match place {
                Place::Spelled(given) if sizes(&self.terms, given) == own => {
                    given.iter().map(|&variable| self.terms.variable(variable)).collect()
                }
                _ => {
                    let position = self.position(place);
                    self.digits(position, &own)
                }
            };
            values.extend(axis.iter().copied().zip(digits));
        }
        if self.terms.has_packed(*entry) || self.terms.has_binders(*entry) && array.size() > 8 * MAX_UNPACKED {
            self.steps = self.steps.saturating_add(WHOLE_STEPS);
        }
        // Copying a long formula counts towards the length of a loop.
        let (bytes, entry) = (self.terms.bytes(), self.terms.substitute(*entry, &values));
        self.steps = self.steps.saturating_add(((self.terms.bytes() - bytes) >> 10) as u64);
        entry
    }

    /// The digits of `position` in a mixed radix, slowest first.
    pub(super) fn digits(&mut self, mut position: Term, radices: &[usize]) -> Vec<Term> {
        let mut digits = vec![position; radices.len()];
        for (place, &radix) in radices.iter().enumerate().skip(1).rev() {
            let radix = self.terms.natural(radix);
            digits[place] = self.terms.modulo(position, radix);
            position = self.terms.floor_div(position, radix);
            digits[0] = position;
        }
        digits
    }

    /// One entry of a listed array. Known positions narrow the list, so that the term has only the variables it needs.
    fn pick(&mut self, shape: &[usize], entries: &[Term], positions: &[Term]) -> Term {
        let Some((&position, rest)) = positions.split_first() else { return entries[0] };
        let mut rows = entries.chunks(size(&shape[1..]).max(1));
        if let Node::Number(known) = self.terms.node(position) {
            let row = known.to_usize().and_then(|known| rows.nth(known));
            return row.map_or(Term::ZERO, |row| self.pick(&shape[1..], row, rest));
        }
        let items = rows.map(|row| self.pick(&shape[1..], row, rest)).collect();
        self.terms.select(position, items)
    }

    /// The listed array of `entry` at each index.
    pub(super) fn tabulate(
        &mut self,
        shape: Vec<usize>,
        mut entry: impl FnMut(&mut Self, &[usize]) -> Term,
    ) -> Expanded<Array> {
        self.allow_entries(size(&shape))?;
        let mut entries = Vec::with_capacity(size(&shape));
        for offset in 0..size(&shape) {
            entries.push(entry(self, &crate::array::position(offset, &shape)));
            self.spend(1)?;
        }
        Ok(Array::new(shape, entries))
    }

    /// `change` of each entry.
    pub(super) fn map(&mut self, array: &Array, mut change: impl FnMut(&mut Terms, Term) -> Term) -> Expanded<Array> {
        self.zip(std::slice::from_ref(array), |terms, entries| change(terms, entries[0]))
    }

    /// `combine` of the corresponding entries of arrays of one shape.
    pub(super) fn zip(
        &mut self,
        arrays: &[Array],
        mut combine: impl FnMut(&mut Terms, &[Term]) -> Term,
    ) -> Expanded<Array> {
        if let Some(model) = arrays.iter().find(|array| array.listed().is_none()) {
            let axes: Axes = (0..model.shape().len()).map(|axis| self.fresh_axis(model, axis)).collect();
            let entries: Vec<Term> = arrays.iter().map(|array| self.entry_along(array, &axes)).collect();
            let entry = combine(&mut self.terms, &entries);
            return Ok(Array::from_formula(&self.terms, axes, entry));
        }
        let lists: Vec<&Rc<[Term]>> = arrays.iter().filter_map(Array::listed).collect();
        let mut entries = Vec::with_capacity(lists[0].len());
        let mut column = Vec::new();
        for offset in 0..lists[0].len() {
            self.spend(lists.len())?;
            column.clear();
            column.extend(lists.iter().map(|list| list[offset]));
            entries.push(combine(&mut self.terms, &column));
        }
        Ok(Array::new(arrays[0].shape().to_vec(), entries))
    }

    /// The array with some axes fixed and the others cut to `start..start + length`.
    pub(super) fn section(&mut self, array: &Array, cuts: &[Cut]) -> Expanded<Array> {
        let whole = array.shape()[cuts.len()..].iter().map(|&length| Cut::Range(0, length));
        let cuts: Vec<Cut> = cuts.iter().cloned().chain(whole).collect();
        let shape: Vec<usize> = cuts.iter().filter_map(Cut::length).collect();
        if array.listed().is_some() || size(&shape) == 0 {
            return self.tabulate(shape, |this, index| {
                let mut index = index.iter();
                let place = |cut: &Cut| match cut {
                    Cut::Fixed(place) => place.clone(),
                    Cut::Range(start, _) => Place::At(this.terms.natural(start + index.next().expect("one each"))),
                };
                let places: Vec<Place> = cuts.iter().map(place).collect();
                this.entry(array, &places)
            });
        }
        let (mut axes, mut places) = (Axes::new(), Vec::new());
        for (axis, cut) in cuts.into_iter().enumerate() {
            places.push(match cut {
                Cut::Fixed(place) => place,
                Cut::Range(_, length) if length == array.shape()[axis] => {
                    axes.push(self.fresh_axis(array, axis));
                    Place::Spelled(axes[axes.len() - 1].clone())
                }
                Cut::Range(start, length) => {
                    axes.push(self.fresh_run(length));
                    let parts = [self.terms.natural(start), self.terms.position(&axes[axes.len() - 1])];
                    Place::At(self.terms.add(&parts))
                }
            });
        }
        let entry = self.entry(array, &places);
        let section = Array::from_formula(&self.terms, axes, entry);
        // A row of stored integers is likely one of spins, and listed it shows which of them meet.
        let is_stored = matches!(self.terms.node(entry), Node::Packed(..)) && self.terms.facts(entry).integer;
        if is_stored && matches!(shape[..], [..=MAX_UNPACKED]) {
            return Ok(Array::new(shape, self.entries(&section)?));
        }
        Ok(section)
    }

    /// Arrays of one shape as the rows of one more axis.
    pub(super) fn stack(&mut self, rows: &[Array]) -> Expanded<Array> {
        let Some(first) = rows.first() else { return Ok(Array::new(vec![0], [])) };
        let stacked = if rows.iter().all(|row| row.listed().is_some()) {
            self.allow_entries(rows.len().saturating_mul(first.size()))?;
            let entries: Vec<Term> =
                rows.iter().filter_map(Array::listed).flat_map(|row| row.iter().copied()).collect();
            Array::new([&[rows.len()], first.shape()].concat(), entries)
        } else {
            let run = self.fresh_run(rows.len());
            let position = self.terms.position(&run);
            let row = self.zip(rows, |terms, entries| terms.select(position, entries.into()))?;
            self.along(run, &row)
        };
        Ok(stacked.with_labels([&[None], first.labels()].concat()))
    }

    /// The array whose row at each value of `variables` is `row`, which has entries.
    pub(super) fn along(&mut self, variables: Vec<Var>, row: &Array) -> Array {
        let (axes, entry) = self.open(row);
        Array::from_formula(&self.terms, [vec![variables], axes].concat(), entry)
    }

    /// `fold` of all the entries.
    pub(super) fn fold_entries(&mut self, fold: crate::term::Fold, array: &Array) -> Term {
        match array.listed() {
            Some(entries) => self.combine(fold, entries),
            None => {
                let (axes, entry) = self.open(array);
                self.terms.fold(fold, &axes.concat(), entry)
            }
        }
    }
}

/// What becomes of one axis.
#[derive(Clone, Debug)]
pub(super) enum Cut {
    Fixed(Place),
    /// A start and a length.
    Range(usize, usize),
}

impl Cut {
    fn length(&self) -> Option<usize> {
        if let Cut::Range(_, length) = self { Some(*length) } else { None }
    }
}
