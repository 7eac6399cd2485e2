//! The walk over an expression: names, calls, logic and subscripts.

use super::array::{Cut, Place, counted};
use super::comprehension::Purpose;
use super::domain::Domain;
use super::{Array, Expanded, Expander, Need, Origin, Slot, Value, error, error_with_help};
use crate::budget::Stop;
use crate::number::Rational;
use crate::syntax::{Clause, Expr, ExprKind, Span, Subscript};
use crate::term::{Node, Relation, Term};

const MAX_CALLS: usize = 1 << 21;

impl<'p> Expander<'p> {
    pub(super) fn expand(&mut self, expr: &'p Expr) -> Expanded<Value> {
        let value = self.expand_lent(expr)?;
        self.firm(value, expr.span)
    }

    /// The value of an expression, which may be a [`Value::Lent`].
    pub(super) fn expand_lent(&mut self, expr: &'p Expr) -> Expanded<Value> {
        self.spend(1)?;
        self.budget.allow_stack(0)?;
        let span = expr.span;
        Ok(match &expr.kind {
            ExprKind::Number(value) => Value::Number(self.terms.number(Rational::from_rug(value))),
            ExprKind::Imaginary(value) => {
                let factor = self.terms.number(Rational::from_rug(value));
                Value::Number(self.terms.mul(&[factor, Term::I]))
            }
            ExprKind::Pi => Value::Number(Term::PI),
            ExprKind::Continuum(continuum) => Value::Domain(Domain::Continuum(*continuum).into()),
            ExprKind::Integers => Value::Domain(Domain::Integers.into()),
            ExprKind::Undefined(reason) => return error(span, reason.clone()),
            ExprKind::Derived(formula, arguments) => {
                let arguments = self.expand_all(arguments)?;
                self.body_at(formula.parameters, &formula.clauses, &formula.body, &arguments)?
            }
            ExprKind::Order(order) => self.order(expr, order)?,
            ExprKind::Exists(..) => return Err(Stop::Limit("`exists` has a verdict, but no value".into()).into()),
            ExprKind::Local(slot) => self.slots[*slot].value.clone(),
            ExprKind::Defined(index, arguments) => {
                let arguments = arguments.iter().map(|argument| self.expand_lent(argument)).collect::<Expanded<_>>()?;
                self.call(*index, arguments)?
            }
            ExprKind::Call(builtin, arguments) => self.builtin(*builtin, arguments, span)?,
            ExprKind::Reduce(reduction, what) => self.reduce_comprehension(*reduction, what)?,
            ExprKind::Operator(what) => self.operator(what, span)?,
            ExprKind::Diff(body, variable, order) => self.diff(body, variable, order.as_deref(), span)?,
            ExprKind::Einsum(subscripts, operands) => self.einsum(subscripts, operands, span)?,
            ExprKind::Load(file, key) => self.load(file, key.as_deref(), span)?,
            ExprKind::Negate(operand) => {
                let (value, is_empty) = self.expand_lent(operand)?.borrowed();
                self.scale(&value, Term::MINUS_ONE, operand.span)?.lent(is_empty)
            }
            ExprKind::Arithmetic(first, rest) => self.arithmetic(first, rest)?,
            ExprKind::Compare(first, rest) => self.chain(first, rest).map(|truth| self.watch(expr, truth))?,
            ExprKind::Within(parts) => self.within(parts, span).map(|truth| self.watch(expr, truth))?,
            ExprKind::Not(operand) => {
                let truth = self.truth(operand)?;
                Value::Truth(self.terms.not(truth))
            }
            ExprKind::And(operands) => Value::Truth(self.in_turn(operands.len(), |this, k| this.truth(&operands[k]))?),
            ExprKind::Or(operands) => {
                let none = self.in_turn(operands.len(), |this, k| {
                    let truth = this.truth(&operands[k])?;
                    Ok(this.terms.not(truth))
                })?;
                Value::Truth(self.terms.not(none))
            }
            ExprKind::Conditional(branches, otherwise) => self.conditional(branches, otherwise, span)?,
            ExprKind::Array(rows) => {
                let rows = self.expand_all(rows)?;
                self.array_of(&rows, span)?
            }
            ExprKind::ArrayOf(what) => self.array_comprehension(what, span)?,
            ExprKind::Set(elements) => {
                let elements = self.expand_all(elements)?;
                self.set(elements, span)?
            }
            ExprKind::SetOf(what) => {
                let pieces = self.pieces(&what.clauses, Purpose::Ordered, &mut |this| this.expand(&what.body))?;
                let elements = self.list(&pieces, span)?;
                self.set(elements, span)?
            }
            ExprKind::Index(array, subscripts) => self.index(array, subscripts)?,
        })
    }

    pub(super) fn expand_all(&mut self, exprs: &'p [Expr]) -> Expanded<Vec<Value>> {
        exprs.iter().map(|expr| self.expand(expr)).collect()
    }

    pub(super) fn number(&mut self, expr: &'p Expr) -> Expanded<Term> {
        self.expand(expr)?.number(expr.span)
    }

    fn truth(&mut self, expr: &'p Expr) -> Expanded<Term> {
        self.expand(expr)?.truth(expr.span)
    }

    /// A truth that decides what else is evaluated, so that it pays to settle it now.
    pub(super) fn condition(&mut self, expr: &'p Expr) -> Expanded<Term> {
        let truth = self.truth(expr)?;
        self.settled(truth)
    }

    /// The conjunction of `count` truths, each evaluated only where those before it hold.
    pub(super) fn in_turn(
        &mut self,
        count: usize,
        mut truth: impl FnMut(&mut Self, usize) -> Expanded<Term>,
    ) -> Expanded<Term> {
        let (mut truths, mut guard) = (Vec::new(), Term::ONE);
        for place in 0..count {
            let next = self.under(guard, |this| truth(this, place))?.unwrap_or(Term::ZERO);
            truths.push(next);
            guard = self.terms.and(&[guard, next]);
        }
        Ok(self.terms.and(&truths))
    }

    fn conditional(&mut self, branches: &'p [(Expr, Expr)], otherwise: &'p Expr, span: Span) -> Expanded<Value> {
        let Some(((condition, value), rest)) = branches.split_first() else { return self.expand_lent(otherwise) };
        let holds = self.condition(condition)?;
        let fails = self.terms.not(holds);
        let first = self.under(holds, |this| this.expand_lent(value))?;
        match (first, self.under(fails, |this| this.conditional(rest, otherwise, span))?) {
            (Some(a), Some(b)) if a == b => Ok(a),
            (Some(a), Some(b)) => self.merge(holds, &[a, b], span, |terms, both| terms.choose(holds, both[0], both[1])),
            (Some(only), None) | (None, Some(only)) => Ok(only),
            (None, None) => {
                let last = self.requirements.last().expect("a branch has failed");
                Err(super::Halt::Error(last.diagnostic.clone()))
            }
        }
    }

    pub(super) fn call(&mut self, index: usize, arguments: Vec<Value>) -> Expanded<Value> {
        if let Some((_, value)) = self.varied.iter().rfind(|(varied, _)| *varied == index) {
            return Ok(value.clone());
        }
        let key = (index, arguments);
        if let Some((value, required)) = self.calls.get(&key).cloned() {
            self.keep(required);
            return Ok(value);
        }
        if self.calls.len() > MAX_CALLS {
            return Err(Stop::Limit("its definitions are used with more than 2^21 different arguments".into()).into());
        }
        let definition = &self.program.definitions()[index];
        let (steps, is_plain) = (self.steps, key.1.is_empty());
        let result = self.apart(|this| {
            if is_plain {
                this.repeats = 1;
            }
            this.body_at(&definition.parameters, &definition.clauses, &definition.body, &key.1)
        });
        // A plain value is worked out once, however often a loop uses it.
        if is_plain {
            self.steps = steps;
        }
        let (value, required) = result?;
        self.keep(required);
        self.calls.insert(key, (value.clone(), required));
        Ok(value)
    }

    /// The body of a function, which sees only its arguments and its `where` clauses.
    pub(super) fn body_at(
        &mut self,
        parameters: &'p [String],
        clauses: &'p [Clause],
        body: &'p Expr,
        arguments: &[Value],
    ) -> Expanded<Value> {
        let slot = |(name, value): (&'p String, &Value)| Slot { name, value: value.clone(), origin: Origin::Argument };
        let outer = std::mem::replace(&mut self.slots, parameters.iter().zip(arguments).map(slot).collect());
        let named = clauses.iter().try_for_each(|clause| {
            let Clause::Where(name, expr) = clause else { return Ok(()) };
            self.expand_lent(expr).map(|value| self.slots.push(Slot { name, value, origin: Origin::Where(expr) }))
        });
        let result = named.and_then(|()| self.expand_lent(body));
        self.slots = outer;
        result
    }

    fn index(&mut self, array: &'p Expr, subscripts: &'p [Subscript]) -> Expanded<Value> {
        let value = self.expand(array)?;
        if let Value::Domain(_) = value {
            return error_with_help(array.span, "a domain has no subscripts", "make an array: `[x for x in domain]`");
        }
        let whole = value.array(array.span)?;
        if subscripts.len() > whole.shape().len() {
            return error(array.span, format!("{} subscripts are too many for {}", subscripts.len(), value.describe()));
        }
        let mut cuts = Vec::new();
        for (subscript, &length) in subscripts.iter().zip(whole.shape()) {
            cuts.push(match subscript {
                Subscript::At(expr) => {
                    let position = self.number(expr)?;
                    let position = self.checked_index(position, length, expr.span)?;
                    self.prefer_unrolled(whole, &[position])?;
                    Cut::Fixed(Place::At(position))
                }
                Subscript::Slice(None, None) => Cut::Range(0, length),
                Subscript::Slice(start, end) => {
                    let length = counted(length)?;
                    let start = start.as_ref().map_or(Ok(0), |expr| self.slice_end(expr, length))?;
                    let end = end.as_ref().map_or(Ok(length), |expr| self.slice_end(expr, length))?;
                    Cut::Range(start, end.saturating_sub(start))
                }
            });
        }
        Ok(Value::from_array(self.section(whole, &cuts)?))
    }

    fn slice_end(&mut self, expr: &'p Expr, length: usize) -> Expanded<usize> {
        let term = self.number(expr)?;
        match self.count(term, expr.span, "the end of a slice")? {
            end if end > length => error(expr.span, format!("the slice reaches {end}, and the length is {length}")),
            end => Ok(end),
        }
    }

    /// `position`, which is required to be an index into an axis of this length.
    pub(super) fn checked_index(&mut self, position: Term, length: usize, span: Span) -> Expanded<Term> {
        let position = self.settled(position)?;
        counted(length)?;
        match self.terms.node(position) {
            Node::Number(known) if known.to_usize().is_some_and(|known| known < length) => return Ok(position),
            Node::Number(known) if !known.is_integer() => {
                return error(span, format!("the index {known} is not whole"));
            }
            Node::Number(known) => {
                let message = format!("the index {known} is outside an axis of length {length}");
                let help = if *known < Rational::ZERO {
                    "to wrap around, write `index % length`"
                } else {
                    "indices start at 0"
                };
                return error_with_help(span, message, help);
            }
            Node::Variable(variable) if self.terms.size(*variable) <= length => return Ok(position),
            _ if length == 0 => return error(span, "an empty array has no entry"),
            _ => {}
        }
        let length = self.terms.natural(length);
        let is_index = self.is_index(position, length);
        self.require(Need::Meaningful, is_index, span, "this index is outside the array, or is not whole")?;
        Ok(position)
    }

    /// Whether `position` is a whole number from 0 up and below `length`.
    pub(super) fn is_index(&mut self, position: Term, length: Term) -> Term {
        let conditions = [
            self.terms.is_integer(position),
            self.terms.compare(Relation::LessOrEqual, Term::ZERO, position),
            self.terms.compare(Relation::Less, position, length),
        ];
        self.terms.and(&conditions)
    }

    fn load(&mut self, file: &str, key: Option<&str>, span: Span) -> Expanded<Value> {
        let path = self.program.locate(span, file).map_err(super::Halt::Error)?;
        if let Some(packed) = crate::array::load_floats(&path, key, self.budget).and_then(|floats| self.packed(floats))
        {
            return self.spend(1).map(|()| Value::Array(packed));
        }
        let loaded = crate::array::load(&path, key, self.budget);
        let (shape, numbers) = loaded.or_else(|unread| match unread.stop() {
            Some(stop) => Err(stop.clone().into()),
            None => error(span, unread.to_string()),
        })?;
        self.allow_entries(numbers.len())?;
        let entry = |number: num_complex::Complex<Rational>| {
            self.spend(1)?;
            Ok(self.terms.complex(number.re, number.im))
        };
        Ok(Value::from_array(Array::new(shape, numbers.into_iter().map(entry).collect::<Expanded<Vec<_>>>()?)))
    }
}
