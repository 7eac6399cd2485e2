//! Domains: their elements, and whether a value is one of them.

use super::axis::{Axis, Binder, Index, Part, bind};
use super::{Array, Read, Reader, Unread, Value};
use crate::term::{Fold, Sort, Term, Var, tuples};
use certensor_syntax::Function::Floor;
use certensor_syntax::{Continuum, MatrixKind};
use std::rc::Rc;

/// What a `for` runs over.
pub enum Domain {
    /// Values in the order written.
    List(Vec<Value>),
    /// A first value, a step and a count.
    Range(Term, Term, Term),
    /// The rows of an array.
    Rows(Array),
    /// Arrays of so many elements.
    Power(Rc<Domain>, Term),
    /// `Real`, `Positive` or `Complex`.
    Continuum(Continuum),
    /// A closed interval.
    Interval(Term, Term),
    /// The integers from this one on.
    AtLeast(Term),
    /// All integers.
    Integers,
    /// The matrices of a kind, among all complex ones of their shape.
    Matrices(MatrixKind, Rc<Domain>),
}

conversion! { Value: |domain: Domain| Value::Domain(domain.into()) }

impl Value {
    pub(super) fn domain(&self) -> Read<Rc<Domain>> {
        match self {
            Value::Domain(domain) => Ok(domain.clone()),
            _ => Ok(Domain::Rows(self.array(..)?.clone()).into()),
        }
    }
}

impl Domain {
    /// The arrays of a shape.
    pub(super) fn arrays(base: Rc<Domain>, shape: &[Term]) -> Rc<Domain> {
        shape.iter().rfold(base, |inner, &length| Domain::Power(inner, length).into())
    }

    /// How the elements are counted, if there are finitely many.
    pub(super) fn axis(&self) -> Option<Axis> {
        Some(match self {
            Domain::List(values) => Axis::plain(Term::count(values.len())),
            Domain::Range(.., count) => Axis::plain(*count),
            Domain::Rows(array) => array.axes()[0].clone(),
            Domain::Power(base, count) => match count.as_count() {
                Some(count) => {
                    let parts = base.axis()?.0;
                    crate::work::spend(count.saturating_mul(1 + parts.len()));
                    Axis(vec![parts; count].concat())
                }
                None => {
                    let Part { lengths, radix, .. } = base.site_part()?;
                    Axis(vec![Part::family([vec![*count], lengths].concat(), radix)])
                }
            },
            Domain::Continuum(_)
            | Domain::Interval(..)
            | Domain::AtLeast(_)
            | Domain::Integers
            | Domain::Matrices(..) => return None,
        })
    }

    /// Its axis as one part, to be the digits of one site.
    fn site_part(&self) -> Option<Part> {
        self.axis().map(|axis| match &axis.0[..] {
            [only] if only.guard == Term::ONE => only.clone(),
            _ => Part::plain(axis.length()),
        })
    }
}

impl Reader<'_> {
    /// `range` of one, two or three numbers, which need to be fractions.
    pub(super) fn range(&mut self, arguments: &[Value]) -> Read<Value> {
        let mut numbers = Vec::new();
        for argument in arguments {
            let number = self.size(argument.number()?)?;
            self.need(number.as_number().map_or_else(|| number.is_integer(), |_| Term::ONE))?;
            numbers.push(number);
        }
        let (start, end, step) = match numbers[..] {
            [end] => (Term::ZERO, end, Term::ONE),
            [start, end] => (start, end, Term::ONE),
            _ => (numbers[0], numbers[1], numbers[2]),
        };
        self.need(!step.equals(0))?;
        let count = self.length_of(-((start - end) / step).apply(Floor))?;
        // The same count, in the form that the claim gives it.
        let is_whole = |bound: Term| bound.as_number().is_none_or(|bound| bound.is_integer());
        let is_plain = step == Term::ONE && is_whole(start) && is_whole(end) && !count.is_number();
        Ok(Domain::Range(start, step, if is_plain { end - start } else { count }).into())
    }

    /// A domain of `values`, which need to differ.
    pub(super) fn set(&mut self, values: Vec<Value>) -> Read<Value> {
        for (place, value) in values.iter().enumerate() {
            for other in &values[..place] {
                let are_equal = self.equality(value, other)?;
                self.need(!are_equal)?;
            }
        }
        let is_element = |value: &Value| !matches!(value, Value::Domain(_) | Value::Local(_));
        values.iter().all(is_element).then(|| Domain::List(values).into()).ok_or(Unread::Meaningless)
    }

    /// The element of a finite domain at a position.
    pub(super) fn element(&mut self, domain: &Domain, index: &Index) -> Read<Value> {
        match domain {
            Domain::List(values) => match index.position() {
                place if let Some(place) = place.as_count() => values.get(place).cloned().ok_or(Unread::Meaningless),
                place => self.merged(place, values, move |items| place.select(items)),
            },
            Domain::Range(start, step, _) => Ok(Value::Number(*start + *step * index.position())),
            Domain::Rows(array) => Ok(array.row(index.clone()).into()),
            Domain::Power(base, count) if let Some(count) = count.as_count() => {
                let sites = index.split(&vec![base.axis().ok_or(Unread::Meaningless)?; count]);
                let elements = sites.iter().map(|site| self.element(base, site)).collect::<Read<Vec<_>>>()?;
                self.stacked(&elements)
            }
            Domain::Power(base, count) => {
                let (index, site) =
                    (index.spelled(&domain.axis().ok_or(Unread::Meaningless)?), Binder::new(Part::plain(*count)));
                let (element, needs) =
                    self.apart(|this| this.element(base, &Index(vec![index.0[0].at(&[site.var.term()])])))?;
                self.need(bind(Fold::All, std::slice::from_ref(&site), needs))?;
                let array = Array::over(vec![site], element.tensor()?);
                self.need(array.knows_its_rows()).map(|()| array.into())
            }
            _ => Err(Unread::Meaningless),
        }
    }

    /// A value made of free names that runs over all of an infinite domain, and over more.
    pub(super) fn generic(&mut self, domain: &Domain, name: &str) -> Read<Value> {
        let (mut base, mut lengths) = (domain, Vec::new());
        while let Domain::Power(inner, _) | Domain::Matrices(_, inner) = base {
            if let Domain::Power(_, count) = *base {
                lengths.push(count);
            }
            base = inner;
        }
        let sort = match base {
            Domain::Continuum(Continuum::Complex) => Sort::Complex,
            Domain::AtLeast(_) | Domain::Integers => Sort::Integer,
            _ => Sort::Real,
        };
        // The slot comes last in the name, so that no two numbers which are bound together share one.
        let slot = self.slots.len();
        let named = |at: &[usize], arity| {
            Var::named(format!("{name}{}_s{slot}", String::from_iter(at.iter().map(|k| format!("__{k}")))), sort, arity)
        };
        self.signed.extend(matches!(domain, Domain::Integers).then(|| named(&[], 0)));
        Ok(match lengths.iter().map(|length| length.as_count()).collect::<Option<Vec<usize>>>() {
            Some(shape) => Array::listed(&shape, tuples(shape.clone()).map(|at| named(&at, 0).term()).collect()).into(),
            None => Array::of_lengths(named(&[], lengths.len()), lengths).into(),
        })
    }

    /// Whether a value is an element of a domain.
    pub(super) fn contains(&mut self, domain: &Domain, value: &Value) -> Read<Term> {
        let is_real = || value.number().map(|x| (x, x.is_real()));
        Ok(match domain {
            Domain::Continuum(Continuum::Complex) => value.number().map(|_| Term::ONE)?,
            Domain::Continuum(Continuum::Real) => is_real()?.1,
            Domain::Continuum(Continuum::Positive) => {
                is_real().map(|(x, real)| Term::all([real, Term::ZERO.less(x)]))?
            }
            Domain::Interval(a, b) => is_real().map(|(x, real)| Term::all([real, a.at_most(x), x.at_most(*b)]))?,
            Domain::AtLeast(start) => value.number().map(|x| Term::all([x.is_integer(), start.at_most(x)]))?,
            Domain::Integers => value.number()?.is_integer(),
            // The condition is defined for every matrix of the shape, whatever its reading needs.
            Domain::Matrices(kind, all) => {
                let fits = self.contains(all, value)?;
                let condition = kind.condition();
                let (is_of_kind, _) =
                    self.apart(|this| this.applied(&condition.clauses, &condition.body, vec![value.clone()]))?;
                Term::all([fits, is_of_kind.truth()?])
            }
            Domain::Range(start, step, count) => ((value.number()? - *start) / *step).is_index(*count),
            Domain::Power(base, count) => {
                let array = value.array(..)?;
                self.need(Term::all([array.lengths()[0].equals(*count), array.knows_its_rows()]))?;
                self.for_each(&array.axes()[0], |this, index| this.contains(base, &array.row(index).into()))?
            }
            Domain::List(_) | Domain::Rows(_) => {
                !self.for_each(&domain.axis().expect("it is finite"), |this, index| {
                    let element = this.element(domain, &index)?;
                    // An element of another kind or shape is another element, even if `==` would take it.
                    let is_array = |value: &Value| matches!(value, Value::Array(_));
                    if is_array(&element) != is_array(value) || matches!(value, Value::Local(_)) {
                        return Ok(Term::ONE);
                    }
                    Ok(this
                        .apart(|this| this.equality(&element, value))
                        .map_or(Term::ONE, |(same, fits)| !Term::all([fits, same])))
                })?
            }
        })
    }

    /// Whether a truth holds at each position of an axis.
    fn for_each(&mut self, axis: &Axis, mut truth: impl FnMut(&mut Self, Index) -> Read<Term>) -> Read<Term> {
        if let Some(positions) = axis.positions() {
            return positions.map(|index| truth(self, index)).collect::<Read<Vec<Term>>>().map(Term::all);
        }
        let (binders, index) = axis.generic();
        let (each, needs) = self.apart(|this| truth(this, index))?;
        self.need(bind(Fold::All, &binders, needs)).map(|()| bind(Fold::All, &binders, each))
    }

    /// The values that `count` names take from one element.
    pub(super) fn unpacked(&mut self, element: Value, count: usize) -> Read<Vec<Value>> {
        if count == 1 {
            return Ok(vec![element]);
        }
        let (array, length) = (element.array(..)?, Term::count(count));
        self.need(array.lengths()[0].equals(length))?;
        Ok((0..count).map(|k| array.row(Index::plain(Term::count(k), length)).into()).collect())
    }
}
