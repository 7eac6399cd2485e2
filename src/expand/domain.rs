//! Domains, and the element that some digits pick.

use super::array::{Cut, Place};
use super::{Array, Expanded, Expander, Need, Value, error, error_with_help};
use crate::algebra::{Bound, Region};
use crate::budget::Stop;
use crate::number::Rational;
use crate::syntax::{Continuum, MatrixKind, Span};
use crate::term::{Node, Relation, Term, Terms};
use std::rc::Rc;

/// The most numbers in one element of a power of a domain.
const MAX_DIGITS: usize = 1 << 20;

/// What a `for` runs over.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Domain {
    /// Values in the order written.
    List(Vec<Value>),
    /// A first value, a step and a count.
    Range(Rational, Rational, usize),
    /// The first axis of an array.
    Rows(Array),
    /// Arrays of so many elements.
    Power(Rc<Domain>, usize),
    /// `Real`, `Positive` or `Complex`.
    Continuum(Continuum),
    /// A closed real interval.
    Interval(Term, Term),
    /// The integers from this one on.
    AtLeast(Rational),
    /// All integers.
    Integers,
    /// The matrices of a kind and a shape.
    Matrices(MatrixKind, [usize; 2]),
}

impl Domain {
    /// Whether it has finitely many elements.
    pub(super) fn is_finite(&self) -> bool {
        match self {
            Domain::Power(base, _) => base.is_finite(),
            _ => !matches!(
                self,
                Domain::Continuum(_)
                    | Domain::Interval(..)
                    | Domain::AtLeast(_)
                    | Domain::Integers
                    | Domain::Matrices(..)
            ),
        }
    }

    /// How many values each digit of an element takes, slowest first. An infinite domain has no digits.
    pub(super) fn radices(&self, terms: &Terms) -> Vec<usize> {
        match self {
            Domain::List(values) => vec![values.len()],
            Domain::Range(.., count) => vec![*count],
            Domain::Rows(array) => match array.spelling(0) {
                Some(variables) => variables.iter().map(|&variable| terms.size(variable)).collect(),
                None => vec![array.shape()[0]],
            },
            Domain::Power(base, count) => base.radices(terms).repeat(*count),
            Domain::Continuum(_)
            | Domain::Interval(..)
            | Domain::AtLeast(_)
            | Domain::Integers
            | Domain::Matrices(..) => Vec::new(),
        }
    }

    fn numbers_in_element(&self) -> usize {
        if let Domain::Power(base, count) = self { base.numbers_in_element().saturating_mul(*count) } else { 1 }
    }
}

impl Expander<'_> {
    pub(super) fn domain(&mut self, value: &Value, span: Span) -> Expanded<Rc<Domain>> {
        match value {
            Value::Domain(domain) => Ok(domain.clone()),
            Value::Array(array) => Ok(Rc::new(Domain::Rows(array.clone()))),
            Value::Truth(_) => error(span, "expected a domain, found a truth"),
            _ => error_with_help(span, "expected a domain, found a number", "write `range(n)` for 0 to n - 1"),
        }
    }

    pub(super) fn finite_domain(&mut self, value: &Value, span: Span) -> Expanded<Rc<Domain>> {
        let domain = self.domain(value, span)?;
        if !domain.is_finite() {
            return error(span, "an infinite domain can be used only in a claim's own clauses");
        }
        Ok(domain)
    }

    pub(super) fn domain_power(&mut self, base: &Rc<Domain>, exponent: Term, span: Span) -> Expanded<Value> {
        let power = Domain::Power(base.clone(), self.count(exponent, span, "the power of a domain")?);
        if power.numbers_in_element() > MAX_DIGITS {
            return Err(Stop::Limit("an element of a domain would hold more than 2^20 numbers".into()).into());
        }
        Ok(Value::Domain(power.into()))
    }

    pub(super) fn range(&mut self, arguments: &[(Term, Span)]) -> Expanded<Value> {
        let mut values = Vec::new();
        for &(term, span) in arguments {
            values.push(self.rational(term, span, "an argument of `range`")?);
        }
        let (start, end, step) = match &values[..] {
            [end] => (&Rational::ZERO, end, &Rational::ONE),
            [start, end] => (start, end, &Rational::ONE),
            _ => (&values[0], &values[1], &values[2]),
        };
        if step.is_zero() {
            return error(arguments[2].1, "the step of a range cannot be 0");
        }
        let count = (-&(&(start - end) / step).floor()).max(Rational::ZERO);
        let count = count.to_usize().ok_or_else(|| Stop::Limit("a range has more than 2^63 elements".into()))?;
        Ok(Value::Domain(Domain::Range(start.clone(), step.clone(), count).into()))
    }

    /// A domain of `values`, which must differ.
    pub(super) fn set(&mut self, values: Vec<Value>, span: Span) -> Expanded<Value> {
        const REPEATED: &str = "a value is repeated in this domain";
        #[allow(clippy::mutable_key_type, reason = "an array's hash leaves out the entries that it lists later")]
        let mut seen = rustc_hash::FxHashSet::default();
        if !values.iter().all(|value| seen.insert(value.clone())) {
            return error(span, REPEATED);
        }
        let is_fraction = |term: &Term| self.terms.as_number(*term).is_some();
        let is_plain = |value: &Value| match value {
            Value::Number(term) | Value::Truth(term) => is_fraction(term),
            Value::Array(array) => array.listed().is_some_and(|entries| entries.iter().all(is_fraction)),
            Value::Empty(_) | Value::Lent(..) | Value::Domain(_) | Value::Local(_) => false,
        };
        let plain: Vec<bool> = values.iter().map(is_plain).collect();
        for (place, value) in values.iter().enumerate().filter(|(place, _)| !plain[*place]) {
            if matches!(value, Value::Local(_)) {
                return error(span, "the elements of a domain cannot be local terms");
            }
            if matches!(value, Value::Domain(_)) {
                return error(span, "the elements of a domain cannot be domains");
            }
            for other in (0..values.len()).filter(|&other| other < place || plain[other]) {
                if let Some(equal) = self.equality(value, &values[other], span)? {
                    let differ = self.terms.not(equal);
                    self.require(Need::Meaningful, differ, span, REPEATED)?;
                }
            }
        }
        Ok(Value::Domain(Domain::List(values).into()))
    }

    /// The element that the next of `digits` pick. A continuous domain gives new parameters, named after `name`.
    pub(super) fn element(
        &mut self,
        domain: &Domain,
        digits: &mut std::slice::Iter<Term>,
        name: &str,
        span: Span,
    ) -> Expanded<Value> {
        let mut digit = || *digits.next().expect("there is a digit for each radix");
        self.spend(1)?;
        Ok(match domain {
            Domain::List(values) => {
                let digit = digit();
                match self.terms.as_number(digit).and_then(Rational::to_usize) {
                    Some(position) => values[position].clone(),
                    None => {
                        let element =
                            self.merge(digit, values, span, |terms, items| terms.select(digit, items.into()))?;
                        self.firm(element, span)?
                    }
                }
            }
            Domain::Range(start, step, _) => {
                let stride = [self.terms.number(step.clone()), digit()];
                let parts = [self.terms.number(start.clone()), self.terms.mul(&stride)];
                Value::Number(self.terms.add(&parts))
            }
            Domain::Rows(array) => {
                let radices = domain.radices(&self.terms);
                let digits: Vec<Term> = radices.iter().map(|_| digit()).collect();
                let place = self.place(&digits, &radices);
                self.prefer_unrolled(array, &digits)?;
                let row = self.section(array, &[Cut::Fixed(place)])?;
                Value::from_array(self.listed_if_state(row)?)
            }
            Domain::Power(base, count) => {
                let mut elements = Vec::with_capacity(*count);
                for place in 0..*count {
                    let name = if base.is_finite() { String::new() } else { format!("{name}[{place}]") };
                    elements.push(self.element(base, digits, &name, span)?);
                }
                self.array_of(&elements, span)?
            }
            Domain::Continuum(continuum) => {
                let above_zero = Bound { value: Rational::ZERO, strict: true };
                let region = match continuum {
                    Continuum::Real => Region::Real { lower: None, upper: None },
                    Continuum::Positive => Region::Real { lower: Some(above_zero), upper: None },
                    Continuum::Complex => Region::Complex,
                };
                Value::Number(self.terms.fresh_parameter(name.to_owned(), region))
            }
            Domain::Interval(lower, upper) => Value::Number(self.point_of_interval(*lower, *upper, name)),
            Domain::Matrices(kind, shape) => self.matrix_of_kind(*kind, *shape, name, span)?,
            // 0, 1, -1, 2, -2 and so on.
            Domain::Integers => {
                let offset = self.unbounded.offset(span, name).to_i64().expect("it counts trials");
                Value::Number(self.terms.fraction(if offset % 2 == 1 { offset + 1 } else { -offset }, 2))
            }
            Domain::AtLeast(start) => {
                let offset = self.unbounded.offset(span, name);
                Value::Number(self.terms.number(start + &offset))
            }
        })
    }

    fn place(&mut self, digits: &[Term], radices: &[usize]) -> Place {
        let as_variable = |digit: &Term| if let Node::Variable(v) = self.terms.node(*digit) { Some(*v) } else { None };
        if let Some(variables) = digits.iter().map(as_variable).collect() {
            return Place::Spelled(variables);
        }
        Place::At(digits.iter().zip(radices).fold(Term::ZERO, |position, (&digit, &radix)| {
            let radix = self.terms.natural(radix);
            let shifted = self.terms.mul(&[position, radix]);
            self.terms.add(&[shifted, digit])
        }))
    }

    /// An interval with other ends than two fractions is the image of the unit interval.
    fn point_of_interval(&mut self, lower: Term, upper: Term, name: &str) -> Term {
        let closed = |a: &Rational, b: &Rational| {
            let [lower, upper] = [a, b].map(|end| Some(Bound { value: end.clone(), strict: false }));
            Region::Real { lower, upper }
        };
        if let (Some(a), Some(b)) = (self.terms.as_number(lower), self.terms.as_number(upper))
            && a < b
        {
            return self.terms.fresh_parameter(name.to_owned(), closed(a, b));
        }
        let share = self.terms.fresh_parameter(format!("share({name})"), closed(&Rational::ZERO, &Rational::ONE));
        let width = self.terms.sub(upper, lower);
        let offset = self.terms.mul(&[width, share]);
        self.terms.add(&[lower, offset])
    }

    /// Whether an infinite domain has an element.
    pub(super) fn is_inhabited(&mut self, domain: &Domain) -> Term {
        match domain {
            Domain::Interval(lower, upper) => self.terms.compare(Relation::LessOrEqual, *lower, *upper),
            Domain::Power(base, count) if *count > 0 => self.is_inhabited(base),
            Domain::Matrices(_, [rows, columns]) if rows < columns => Term::ZERO,
            _ => Term::ONE,
        }
    }

    /// The elements of a finite domain, in order.
    pub fn elements(&mut self, domain: &Domain, span: Span) -> Expanded<Vec<Value>> {
        let radices = domain.radices(&self.terms);
        self.allow_entries(super::array::size(&radices))?;
        let element = |offset| {
            let position = crate::array::position(offset, &radices);
            let digits: Vec<Term> = position.into_iter().map(|digit| self.terms.natural(digit)).collect();
            self.element(domain, &mut digits.iter(), "", span)
        };
        (0..super::array::size(&radices)).map(element).collect()
    }
}
