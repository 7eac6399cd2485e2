//! The walk over an expression: names, calls, logic, operators and subscripts.

use super::axis::{Axis, Index};
use super::domain::Domain;
use super::local::Local;
use super::{Argument, Array, Read, Reader, Unread, Value};
use crate::term::{Term, has_power};
use certensor_syntax::Function::{Abs, Floor};
use certensor_syntax::{Clause, Comparison, Expr, ExprKind, Operator, Subscript};

impl<'p> Reader<'p> {
    pub(super) fn read(&mut self, expr: &'p Expr) -> Read<Value> {
        let value = self.value_of(expr);
        self.log.iter_mut().for_each(|log| log.note(expr.span, &value));
        value
    }

    fn value_of(&mut self, expr: &'p Expr) -> Read<Value> {
        crate::work::spend(1);
        Ok(match &expr.kind {
            ExprKind::Number(value) => Value::Number(value.clone().into()),
            ExprKind::Imaginary(value) => Value::Number(Term::i() * value.clone()),
            ExprKind::Pi => Value::Number(Term::pi()),
            ExprKind::Continuum(continuum) => Domain::Continuum(*continuum).into(),
            ExprKind::Integers => Domain::Integers.into(),
            ExprKind::Undefined(_) | ExprKind::Exists(..) => return Err(Unread::Meaningless),
            ExprKind::Order(order) => Value::Truth(self.order(order)?),
            // This formula runs over all the eigenvalues, which no rule for a chain could follow.
            ExprKind::Derived(formula, arguments) if formula.name == "gap" => {
                match self.read(&arguments[0]).and_then(|operator| self.on_own_sites(&operator))? {
                    matrix if matrix.array(2..=2)?.axes()[0].is_chain() => Value::Number(self.gap(&matrix)?),
                    matrix => self.applied(&formula.clauses, &formula.body, vec![matrix])?,
                }
            }
            ExprKind::Derived(formula, arguments) => {
                self.read_all(arguments).and_then(|values| self.applied(&formula.clauses, &formula.body, values))?
            }
            ExprKind::Local(slot) => self.slots[*slot].0.clone(),
            ExprKind::Defined(index, operands) => self.read_all(operands).and_then(|x| self.call(*index, x))?,
            ExprKind::Call(builtin, operands) => self.read_all(operands).and_then(|x| self.builtin(*builtin, &x))?,
            ExprKind::Reduce(reduction, what) => self.reduce_comprehension(*reduction, what)?,
            ExprKind::Operator(what) => self.operator(what)?,
            ExprKind::Diff(body, name, order) => self.diff(body, name, order.as_deref())?,
            ExprKind::Einsum(letters, operands) => self.read_all(operands).and_then(|x| self.einsum(letters, &x))?,
            ExprKind::Load(file, key) => {
                (self.load)(expr.span, file, key.as_deref()).ok_or(Unread::Meaningless)?.into()
            }
            ExprKind::Negate(operand) => scaled(&self.read(operand)?, (-1).into())?,
            ExprKind::Arithmetic(first, rest) => self.arithmetic(first, rest)?,
            ExprKind::Compare(first, rest) => {
                let mut left = (self.read(first)?, &**first);
                Value::Truth(self.in_turn(rest, |this, (comparison, operand)| {
                    let right = (this.read(operand)?, operand);
                    let [a, b] = with_zeros([std::mem::replace(&mut left, right.clone()), right]);
                    this.compare(*comparison, &a, &b)
                })?)
            }
            ExprKind::Within(parts) => {
                let [a, b] = with_zeros([(self.read(&parts[0])?, &parts[0]), (self.read(&parts[1])?, &parts[1])]);
                let tolerance = self.read(&parts[2])?.number()?;
                self.need(Term::all([tolerance.is_real(), Term::ZERO.at_most(tolerance)]))?;
                Value::Truth(self.entrywise([&a, &b], move |a, b| (a - b).apply(Abs).at_most(tolerance))?)
            }
            ExprKind::Not(operand) => Value::Truth(!self.read(operand)?.truth()?),
            ExprKind::And(operands) => Value::Truth(self.in_turn(operands, |this, x| this.read(x)?.truth())?),
            ExprKind::Or(operands) => Value::Truth(!self.in_turn(operands, |this, x| Ok(!this.read(x)?.truth()?))?),
            ExprKind::Conditional(branches, otherwise) => self.conditional(branches, otherwise)?,
            ExprKind::Array(rows) => self.read_all(rows).and_then(|rows| self.stacked(&rows))?,
            ExprKind::ArrayOf(what) => self.array_comprehension(what)?,
            ExprKind::Set(elements) => self.read_all(elements).and_then(|elements| self.set(elements))?,
            ExprKind::SetOf(what) => self.listed(what).and_then(|elements| self.set(elements))?,
            ExprKind::Index(array, subscripts) => self.read(array).and_then(|array| self.index(&array, subscripts))?,
        })
    }

    fn read_all(&mut self, exprs: &'p [Expr]) -> Read<Vec<Value>> {
        exprs.iter().map(|expr| self.read(expr)).collect()
    }

    /// A truth that decides what else is read.
    pub(super) fn condition(&mut self, expr: &'p Expr) -> Read<Term> {
        self.read(expr)?.truth().map(|truth| self.settled(truth))
    }

    /// A conjunction, each of whose parts is read only where those before it hold.
    fn in_turn<T>(&mut self, parts: &'p [T], mut truth: impl FnMut(&mut Self, &'p T) -> Read<Term>) -> Read<Term> {
        let mut truths = Vec::new();
        for part in parts {
            let next = self.under(Term::all(truths.iter().copied()), |this| truth(this, part))?;
            truths.push(next.unwrap_or(Term::ZERO));
        }
        Ok(Term::all(truths))
    }

    fn conditional(&mut self, branches: &'p [(Expr, Expr)], otherwise: &'p Expr) -> Read<Value> {
        let Some(((condition, value), rest)) = branches.split_first() else { return self.read(otherwise) };
        let holds = self.condition(condition)?;
        let taken = self.under(holds, |this| this.read(value))?;
        match [taken, self.under(!holds, |this| this.conditional(rest, otherwise))?] {
            [Some(a), Some(b)] => self.merged(holds, &[a, b], move |both| holds.choose(both[0], both[1])),
            [a, b] => a.or(b).ok_or(Unread::Meaningless),
        }
    }

    fn call(&mut self, index: usize, arguments: Vec<Value>) -> Read<Value> {
        if let Some((_, value)) = self.varied.iter().rfind(|varied| varied.0 == index) {
            return Ok(value.clone());
        }
        let identify = |argument: &Value| match argument {
            Value::Number(term) => Some(Argument::Number(*term)),
            Value::Array(array) => Some(Argument::Array(array.address())),
            _ => None,
        };
        let key = arguments.iter().map(identify).collect::<Option<Vec<_>>>().map(|arguments| (index, arguments));
        if let Some((value, needs, _)) = key.as_ref().and_then(|key| self.calls.get(key)) {
            let value = value.clone();
            return self.need(*needs).map(|()| value);
        }
        let definition = &self.program.definitions()[index];
        let (value, needs) =
            self.apart(|this| this.applied(&definition.clauses, &definition.body, arguments.clone()))?;
        self.calls.extend(key.map(|key| (key, (value.clone(), needs, arguments))));
        self.need(needs).map(|()| value)
    }

    /// The body of a function, which sees only its arguments and its `where` clauses.
    pub(super) fn applied(&mut self, clauses: &'p [Clause], body: &'p Expr, arguments: Vec<Value>) -> Read<Value> {
        let outer = std::mem::replace(&mut self.slots, arguments.into_iter().map(|value| (value, None)).collect());
        let result = self.wheres(clauses).and_then(|()| self.read(body));
        self.slots = outer;
        result
    }

    pub(super) fn wheres(&mut self, clauses: &'p [Clause]) -> Read<()> {
        clauses.iter().try_for_each(|clause| {
            let Clause::Where(_, expr) = clause else { return Err(Unread::Meaningless) };
            self.read(expr).map(|value| self.slots.push((value, Some(expr))))
        })
    }

    fn compare(&mut self, comparison: Comparison, a: &Value, b: &Value) -> Read<Term> {
        match comparison {
            Comparison::Equal => self.equality(a, b),
            Comparison::NotEqual => Ok(!self.equality(a, b)?),
            Comparison::Less => Ok(self.real(a)?.less(self.real(b)?)),
            Comparison::LessOrEqual => Ok(self.real(a)?.at_most(self.real(b)?)),
            Comparison::Greater => self.compare(Comparison::Less, b, a),
            Comparison::GreaterOrEqual => self.compare(Comparison::LessOrEqual, b, a),
        }
    }

    /// A number that needs to be real.
    pub(super) fn real(&mut self, value: &Value) -> Read<Term> {
        let number = value.number()?;
        self.need(number.is_real()).map(|()| number)
    }

    /// `base^exponent`, of numbers.
    pub(super) fn power(&mut self, base: Term, exponent: Term) -> Read<Term> {
        self.need(has_power(base, exponent)).map(|()| base.pow(exponent))
    }

    fn arithmetic(&mut self, first: &'p Expr, rest: &'p [(Operator, Expr)]) -> Read<Value> {
        let (mut left, mut has_shape) = self.operand(first, rest.first().map(|next| next.0))?;
        // A long sum is built once, so that it is not deep.
        if let [(Operator::Add | Operator::Subtract, _), ..] = rest {
            let mut addends = vec![left];
            for (operator, operand) in rest {
                let right = self.read(operand)?;
                addends.push(if *operator == Operator::Add { right } else { scaled(&right, (-1).into())? });
            }
            return self.sum(&addends);
        }
        for (operator, operand) in rest {
            let (right, has_own) = self.operand(operand, Some(*operator))?;
            // An empty product takes the shape of the array that it multiplies.
            let shapes = [std::mem::replace(&mut has_shape, Term::ONE), has_own];
            self.need(if left.array(..).and(right.array(..)).is_ok() { Term::any(shapes) } else { Term::all(shapes) })?;
            left = self.binary(*operator, &left, &right)?;
        }
        Ok(left)
    }

    pub(super) fn sum(&mut self, addends: &[Value]) -> Read<Value> {
        if let Ok(numbers) = addends.iter().map(Value::number).collect::<Read<Vec<Term>>>() {
            let is_empty = addends.iter().all(|addend| matches!(addend, Value::Empty(_)));
            return Ok(if is_empty { Value::Empty } else { Value::Number }(Term::sum(numbers)));
        }
        if addends.iter().any(|addend| matches!(addend, Value::Local(_))) {
            return Ok(Value::Local(Local::zip(addends.iter().map(Local::of).collect::<Read<_>>()?, Term::sum)));
        }
        Ok(Array::zip(self.aligned(addends)?, Term::sum).into())
    }

    fn binary(&mut self, operator: Operator, a: &Value, b: &Value) -> Read<Value> {
        use Operator::*;
        Ok(match (operator, a, b) {
            (Multiply, Value::Array(_) | Value::Local(_), _) | (Multiply, Value::Empty(_), Value::Number(_)) => {
                scaled(a, b.number()?)?
            }
            (Multiply, ..) => scaled(b, a.number()?)?,
            (Divide, ..) => scaled(a, self.power(b.number()?, (-1).into())?)?,
            (FloorDivide | Modulo, ..) => {
                let (a, b) = (self.real(a)?, self.real(b)?);
                let quotient = a * self.power(b, (-1).into())?;
                Value::Number(if operator == Modulo { a.modulo(b) } else { quotient.apply(Floor) })
            }
            (MatrixProduct, ..) => self.matrix_product(a, b)?,
            (Power | StarPower, Value::Domain(base), _) => {
                let shape = super::builtin::lengths(b)?.into_iter().map(|length| self.count(length));
                Value::Domain(Domain::arrays(base.clone(), &shape.collect::<Read<Vec<_>>>()?))
            }
            (Power, Value::Array(_) | Value::Local(_), _) => self.matrix_power(a, b.number()?)?,
            (Power | StarPower, Value::Empty(scale), _) => Value::Empty(self.power(*scale, b.number()?)?),
            (Power | StarPower, ..) => Value::Number(self.power(a.number()?, b.number()?)?),
            (Add | Subtract, ..) => unreachable!("sums are built apart"),
        })
    }

    /// `[a, b, ...]`.
    pub(super) fn stacked(&mut self, rows: &[Value]) -> Read<Value> {
        Ok(Value::Array(Array::stack(self.aligned(rows)?)))
    }

    /// A position that needs to be on an axis.
    pub(super) fn position(&mut self, position: &Value, axis: &Axis) -> Read<Index> {
        let position = self.settled(position.number()?);
        self.need(position.is_index(axis.length())).map(|()| Index::plain(position, axis.length()))
    }

    fn index(&mut self, array: &Value, subscripts: &'p [Subscript]) -> Read<Value> {
        /// What becomes of an axis.
        enum Cut {
            Fixed(Index),
            Whole,
            From(Term),
        }
        let whole = array.array(subscripts.len()..)?.clone();
        let (mut cuts, mut axes) = (Vec::new(), Vec::new());
        for (place, axis) in whole.axes().iter().enumerate() {
            cuts.push(match subscripts.get(place) {
                Some(Subscript::At(expr)) => Cut::Fixed(self.read(expr).and_then(|at| self.position(&at, axis))?),
                None | Some(Subscript::Slice(None, None)) => {
                    axes.push(axis.clone());
                    Cut::Whole
                }
                Some(Subscript::Slice(start, end)) => {
                    let mut ends = [Term::ZERO, axis.length()];
                    for (end, expr) in ends.iter_mut().zip([start, end]).filter_map(|x| Some((x.0, x.1.as_ref()?))) {
                        *end = self.read(expr)?.number().and_then(|end| self.count(end))?;
                        self.need(end.at_most(axis.length()))?;
                    }
                    axes.push(Axis::plain(self.length_of(ends[1] - ends[0])?));
                    Cut::From(ends[0])
                }
            });
        }
        let section = Array::new(axes, move |at| {
            let mut kept = at.iter();
            let mut next = || kept.next().expect("the axis is kept");
            let index = |(cut, axis): (&Cut, &Axis)| match cut {
                Cut::Fixed(index) => index.clone(),
                Cut::Whole => next().clone(),
                Cut::From(start) => Index::plain(*start + next().position(), axis.length()),
            };
            whole.entry(&Vec::from_iter(cuts.iter().zip(whole.axes()).map(index)))
        });
        Ok(section.into())
    }

    /// The length of a run from one integer to another, which is empty if they are in the wrong order. With names in
    /// it, they need to be in the right order.
    pub(super) fn length_of(&mut self, difference: Term) -> Read<Term> {
        match Term::ZERO.at_most(difference) {
            Term::ZERO => Ok(Term::ZERO),
            in_order => self.need(in_order).map(|()| difference),
        }
    }
}

/// The sides of a comparison, where a literal 0 beside an array is the zero of that shape.
fn with_zeros(sides: [(Value, &Expr); 2]) -> [Value; 2] {
    let has_array = sides.iter().any(|side| matches!(side.0, Value::Array(_)));
    sides.map(|(value, expr)| if has_array && expr.is_zero() { Value::Empty(Term::ZERO) } else { value })
}

/// A value times a number.
pub(super) fn scaled(value: &Value, factor: Term) -> Read<Value> {
    match value {
        Value::Local(local) => Ok(Value::Local(Local::zip(vec![local.clone()], move |entries| factor * entries[0]))),
        _ => value.map(move |entry| entry * factor),
    }
}
