//! Expansion with the length of a chain left open, so that the form of a claim can be read for every length at once.
//!
//! The length, each loop over sites and each chain of spins get a *marker*: a variable that is never given a value.
//! The terms made here are only looked at. Whatever needs a marker's value fails, and the survey with it.

use super::comprehension::Piece;
use super::domain::Domain;
use super::{Array, Cases, Expanded, Expander, Halt, Need, Value};
use crate::budget::Stop;
use crate::number::Rational;
use crate::syntax::{Span, Statement, Subscript};
use crate::term::{Fold, Link, Node, Term, Terms, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// What a marker stands for.
#[derive(Clone, Debug)]
pub enum Marker {
    /// The length, less this.
    Length(Rational),
    /// A site, counted from 0 and below this term.
    Site(Term),
    /// A whole chain.
    Chain {
        /// How many values each of its elements takes.
        states: usize,
        /// How many elements it has.
        length: Term,
    },
}

/// The markers of a survey.
#[derive(Default)]
pub(super) struct Survey {
    markers: FxHashMap<Var, Marker>,
    /// Whether some part was not expanded as it is at a fixed length.
    pub has_gaps: bool,
}

/// A statement with its length left open.
pub struct Surveyed {
    /// Its cases.
    pub cases: Cases,
    /// What their markers stand for.
    pub markers: FxHashMap<Var, Marker>,
}

/// A list whose length has a marker.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequence {
    site: Var,
    element: Value,
    pub(super) length: Term,
    /// Whether it is a range, which is a domain and no array.
    is_range: bool,
}

impl Domain {
    /// Whether it is an array at a fixed length. No set has domains for its elements.
    pub(super) fn is_open_array(&self) -> bool {
        match self {
            Domain::Sequence(sequence) => !sequence.is_range,
            Domain::List(rows) => matches!(rows.first(), Some(Value::Domain(_))),
            _ => false,
        }
    }
}

const UNSUPPORTED: &str = "it is not built of sums and products along chains";

pub(super) fn unsupported<T>() -> Expanded<T> {
    Err(Stop::Limit(UNSUPPORTED.into()).into())
}

impl<'p> Expander<'p> {
    /// The form of a statement with one `at_least`, or why it has none.
    pub fn survey(&mut self, statement: &'p Statement) -> Result<Surveyed, &'static str> {
        self.survey = Some(Survey::default());
        match (self.cases(statement, &[]), self.survey.take()) {
            _ if self.unbounded_names().len() > 1 => Err("it has several unbounded names"),
            (Ok(cases), Some(Survey { markers, has_gaps: false })) => Ok(Surveyed { cases, markers }),
            _ => Err(UNSUPPORTED),
        }
    }

    fn mark(&mut self, digit: Term, marker: Marker) -> Expanded<()> {
        let (&Node::Variable(variable), Some(survey)) = (self.terms.node(digit), &mut self.survey) else {
            return unsupported();
        };
        survey.markers.insert(variable, marker);
        Ok(())
    }

    /// Records the length of a range, a chain or a product, so that it is checked to grow even if nothing runs along it.
    pub(super) fn open_extent(&mut self, length: Term) -> Expanded<()> {
        // A marker's length is out of the reach of substitution, so no variable may be left in it.
        if let Some(&variable) = self.terms.free(length).iter().find(|&&v| self.terms.size(v) != Terms::MARKER) {
            return Err(Halt::NeedsValue(variable));
        }
        let position = self.fresh_marker().1;
        self.mark(position, Marker::Site(length))
    }

    fn fresh_marker(&mut self) -> (Var, Term) {
        let variable = self.terms.fresh(Terms::MARKER);
        (variable, self.terms.variable(variable))
    }

    pub(super) fn open_length(&mut self, start: &Rational) -> Expanded<Value> {
        let parts = [self.terms.number(start.clone()), self.fresh_marker().1];
        self.mark(parts[1], Marker::Length(start.clone()))?;
        Ok(Value::Number(self.terms.add(&parts)))
    }

    fn sequence(&mut self, site: Var, element: Value, length: Term) -> Expanded<Value> {
        if matches!(element, Value::Domain(_)) {
            return unsupported();
        }
        Ok(Value::Domain(Domain::Sequence(Sequence { site, element, length, is_range: false }).into()))
    }

    pub(super) fn open_range(&mut self, arguments: &[(Term, Span)]) -> Expanded<Value> {
        let (start, end, step) = match *arguments {
            [(end, _)] => (Term::ZERO, end, Term::ONE),
            [(start, _), (end, _)] => (start, end, Term::ONE),
            _ => (arguments[0].0, arguments[1].0, arguments[2].0),
        };
        if self.rational(step, arguments[0].1, "a step")?.is_zero() {
            return unsupported();
        }
        // Its ends must be fractions, and the length shows only that their difference is one.
        let is_arithmetic = |part: &Term| {
            let node = self.terms.node(*part);
            matches!(node, Node::Add(_) | Node::Mul(_) | Node::Number(_) | Node::Select(..))
        };
        let parts = self.terms.subterms(&[start], |part| !self.terms.facts(part).integer);
        if !parts.iter().all(is_arithmetic) {
            return unsupported();
        }
        let (site, position) = self.fresh_marker();
        let terms = &mut self.terms;
        let (offset, span) = (terms.mul(&[step, position]), terms.sub(start, end));
        let (element, fewer) = (terms.add(&[start, offset]), terms.floor_div(span, step));
        let length = terms.neg(fewer);
        self.open_extent(length)?;
        let range = Sequence { site, element: Value::Number(element), length, is_range: true };
        Ok(Value::Domain(Domain::Sequence(range).into()))
    }

    /// The sequence that a value is, unless it is a range.
    pub(super) fn as_open_array(value: &Value) -> Option<&Sequence> {
        Self::as_sequence(value).filter(|sequence| !sequence.is_range)
    }

    /// `base^length`, for a length that has a marker.
    pub(super) fn open_words(&mut self, base: &Rc<Domain>, length: Term, span: Span) -> Expanded<Value> {
        self.open_extent(length)?;
        let is_whole = self.terms.is_integer(length);
        self.require(Need::Meaningful, is_whole, span, "the power of a domain must be a whole number")?;
        Ok(Value::Domain(Domain::Words(base.clone(), length).into()))
    }

    /// The chain that a marker picks from a power of `base`.
    pub(super) fn open_word(&mut self, base: &Domain, length: Term, chain: Term, span: Span) -> Expanded<Value> {
        let radices = base.radices(&self.terms);
        let states = super::array::size(&radices);
        if !base.is_finite() || states == 0 || states == usize::MAX {
            return unsupported();
        }
        self.mark(chain, Marker::Chain { states, length })?;
        let (site, position) = self.fresh_marker();
        let digit =
            |(place, &radix)| self.terms.build(Node::Chain(Link::Digit { place, radix }, [chain, position].into()));
        let digits: Vec<Term> = radices.iter().enumerate().map(digit).collect();
        let element = self.element(base, &mut digits.iter(), "", span)?;
        self.sequence(site, element, length)
    }

    /// The element of a sequence at the site of a loop over it.
    pub(super) fn open_element(&mut self, sequence: &Sequence, site: Term) -> Expanded<Value> {
        self.mark(site, Marker::Site(sequence.length))?;
        self.substituted(&sequence.element, &[(sequence.site, site)])
    }

    /// One subscript of a sequence, or of a list of them.
    pub(super) fn open_subscript(&mut self, list: &Domain, subscript: &'p Subscript, is_last: bool) -> Expanded<Value> {
        match (list, subscript) {
            _ if !list.is_open_array() => unsupported(),
            (Domain::Sequence(sequence), Subscript::At(index)) => {
                let position = self.number(index)?;
                self.require_site(sequence, position, index.span)?;
                self.substituted(&sequence.element, &[(sequence.site, position)])
            }
            (Domain::Sequence(sequence), Subscript::Slice(start, end)) if is_last => {
                let mut ends = [Term::ZERO, sequence.length];
                for (place, expr) in [start, end].into_iter().enumerate().filter_map(|(k, e)| Some((k, e.as_ref()?))) {
                    ends[place] = self.number(expr)?;
                    let longer = Sequence { length: self.terms.add(&[sequence.length, Term::ONE]), ..sequence.clone() };
                    self.require_site(&longer, ends[place], expr.span)?;
                }
                let ((site, position), length) = (self.fresh_marker(), self.terms.sub(ends[1], ends[0]));
                self.open_extent(length)?;
                let shifted = self.terms.add(&[ends[0], position]);
                let element = self.substituted(&sequence.element, &[(sequence.site, shifted)])?;
                self.sequence(site, element, length)
            }
            (Domain::List(rows), Subscript::At(index)) => {
                let position = self.number(index)?;
                rows.get(self.count(position, index.span, "an index")?).cloned().map_or_else(unsupported, Ok)
            }
            _ => unsupported(),
        }
    }

    /// `put(sequence, index, new)`.
    pub(super) fn open_put(&mut self, sequence: &Sequence, index: Term, new: &Value, span: Span) -> Expanded<Value> {
        self.require_site(sequence, index, span)?;
        let (site, position) = self.fresh_marker();
        let old = self.substituted(&sequence.element, &[(sequence.site, position)])?;
        let is_here = self.terms.equal(position, index);
        let element =
            self.merge(is_here, &[new.clone(), old], span, |terms, both| terms.choose(is_here, both[0], both[1]))?;
        let element = self.firm(element, span)?;
        self.sequence(site, element, sequence.length)
    }

    /// An array whose rows are sequences, all of one length and shape.
    pub(super) fn open_rows(&mut self, rows: &[Value]) -> Expanded<Value> {
        let form =
            |row: &Value| Self::as_open_array(row).map(|sequence| (sequence.length, sequence.element.describe()));
        if rows.iter().all(|row| form(row) == form(&rows[0])) {
            Ok(Value::Domain(Domain::List(rows.to_vec()).into()))
        } else {
            unsupported()
        }
    }

    fn require_site(&mut self, sequence: &Sequence, index: Term, span: Span) -> Expanded<()> {
        let terms = &self.terms;
        let wraps = matches!(terms.node(index), Node::Chain(Link::Wrap, parts) if parts[1] == sequence.length);
        if !(wraps && terms.facts(index).integer) {
            let is_index = self.is_index(index, sequence.length);
            self.require(Need::Meaningful, is_index, span, "this index is outside the chain")?;
        }
        Ok(())
    }

    /// `a @ b`.
    pub(super) fn open_dot(&mut self, a: &Sequence, b: &Sequence, span: Span) -> Expanded<Value> {
        if a.length != b.length {
            return unsupported();
        }
        let (site, position) = self.fresh_marker();
        let factors = [self.open_element(a, position)?.number(span)?, self.open_element(b, position)?.number(span)?];
        let product = self.terms.mul(&factors);
        Ok(Value::Number(self.terms.fold(Fold::Sum, &[site], product)))
    }

    /// The site and the cases at it, if the pieces are one loop over sites.
    pub(super) fn as_site_loop<'a>(&self, pieces: &'a [Piece<Value>]) -> Option<(Var, Term, &'a [Piece<Value>])> {
        let [Piece::Over(variables, inside)] = pieces else { return None };
        match (&variables[..], self.survey.as_ref()?.markers.get(variables.first()?)?) {
            (&[site], Marker::Site(length)) => Some((site, *length, inside)),
            _ => None,
        }
    }

    /// `[body for k in sites]`.
    pub(super) fn open_list(&mut self, site: Var, length: Term, inside: &[Piece<Value>]) -> Expanded<Value> {
        let [Piece::One(element)] = inside else { return unsupported() };
        self.sequence(site, element.clone(), length)
    }

    /// The ordered product of `matrix` over the sites.
    pub(super) fn open_product(&mut self, site: Var, matrix: &Array) -> Expanded<Value> {
        let entries = self.entries(matrix)?;
        let tuple = self.terms.build(Node::Chain(Link::Tuple, entries));
        let each = self.terms.fold(Fold::Product, &[site], tuple);
        self.transfer(Link::Product(matrix.shape()[0]), [each].into(), matrix)
    }

    pub(super) fn open_power(&mut self, matrix: &Array, exponent: Term, span: Span) -> Expanded<Value> {
        self.open_extent(exponent)?;
        let entries = self.entries(matrix)?;
        let tuple = self.terms.build(Node::Chain(Link::Tuple, entries));
        let is_whole = self.terms.is_integer(exponent);
        self.require(Need::Meaningful, is_whole, span, "the power of a matrix must be an integer")?;
        self.transfer(Link::Power(matrix.shape()[0]), [tuple, exponent].into(), matrix)
    }

    fn transfer(&mut self, link: Link, operands: Rc<[Term]>, matrix: &Array) -> Expanded<Value> {
        if !matrix.is_square() || super::array::counted(matrix.size()).is_err() {
            return unsupported();
        }
        let whole = self.terms.build(Node::Chain(link, operands));
        let entry = |place| self.terms.build(Node::Chain(Link::Entry(place), [whole].into()));
        Ok(Value::Array(Array::new(matrix.shape().to_vec(), (0..matrix.size()).map(entry).collect::<Vec<_>>())))
    }
}
