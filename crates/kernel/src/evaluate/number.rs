//! The value of a number.

use super::binders::{fold_of, is_matrix};
use super::{Context, Evaluation, Key, Law, contracted};
use crate::number::{Atom, Ball, Form, Kind, Signs, all_atoms};
use crate::term::{Fold, Op, Sort, Term, definition};
use certensor_syntax::Function;
use rug::{Integer, Rational};

/// Where enclosures are wanted, a cyclotomic number with more terms than this becomes one.
const MAX_EXACT_TERMS: usize = 8;

/// A number, exactly or enclosed.
#[derive(Clone, Debug)]
pub enum Number {
    /// Its normal form.
    Exact(Form),
    /// An enclosure.
    Enclosed(Ball),
}

impl Number {
    pub(super) fn as_rational(&self) -> Option<Rational> {
        if let Number::Exact(form) = self { form.as_rational() } else { None }
    }

    /// An enclosure, at the precision at which it was worked out.
    pub fn ball(&self, context: Context, bits: u32) -> Ball {
        match self {
            Number::Exact(form) => context.enclosure(form, bits),
            Number::Enclosed(ball) => ball.clone(),
        }
    }
}

impl Evaluation {
    /// The normal form, where no enclosures are wanted.
    pub(super) fn form(&mut self, term: Term) -> Form {
        let bits = self.bits.take();
        let Number::Exact(form) = self.number(term) else { unreachable!("nothing is enclosed") };
        self.bits = bits;
        form
    }

    pub(super) fn number(&mut self, term: Term) -> Number {
        self.remembered(
            term,
            |results| &mut results.numbers,
            |this, key| {
                key.and_then(|key| this.inherited(key)).unwrap_or_else(|| match (this.compute(term), this.bits) {
                    (Number::Exact(form), Some(bits)) if !is_short(&form, bits) => {
                        Number::Enclosed(this.context.enclosure(&form, bits))
                    }
                    (Number::Enclosed(ball), _) if term.sort() <= Sort::Real => Number::Enclosed(ball.re.into()),
                    (number, _) => number,
                })
            },
        )
    }

    /// A result under fewer hypotheses, which is always right, if more of them could not improve it.
    fn inherited(&self, key: Key) -> Option<Number> {
        let (mut ancestors, mut since) =
            (std::iter::successors(self.data.parent, |step| step.0.data().parent), Vec::new());
        let (data, known) = ancestors.find_map(|(context, hypothesis)| {
            since.push(hypothesis);
            let known = context.data().results.borrow().numbers.get(&key).cloned()?;
            Some((context.data(), known))
        })?;
        let has_same_equations = data.facts.borrow().rewritings() == self.data.facts.borrow().rewritings();
        let is_final = |atom: Atom| match &atom.data().kind {
            Kind::Name(_, indices) if indices.is_empty() => true,
            Kind::Turn | Kind::Pi => true,
            _ => atom.data().is_entire && has_same_equations,
        };
        match &known {
            Number::Exact(form) if form.atoms().into_iter().all(is_final) => true,
            // An equation between sums seldom bears on the inside of another.
            Number::Exact(form) if !key.0.node().op.bound().is_empty() && since.into_iter().all(relates_sums) => {
                let inside =
                    all_atoms(&Vec::from_iter(form.atoms().iter().flat_map(|x| x.data().kind.operands().to_vec())));
                let is_used =
                    |equation: &Form| equation.terms()[0].0.powers().iter().all(|power| inside.contains(&power.0));
                !self.data.facts.borrow().equations[data.facts.borrow().equations.len()..].iter().any(is_used)
            }
            Number::Exact(_) => false,
            Number::Enclosed(_) => key.0.free().len() == key.0.digits().len() && has_same_equations,
        }
        .then_some(known)
    }

    fn ball(&self, number: &Number) -> Ball {
        number.ball(self.context, self.bits.expect("something is enclosed"))
    }

    /// `exactly` if all the numbers are exact, and else `enclosed`.
    fn operate(
        &self,
        numbers: &[Number],
        exactly: impl FnOnce(Vec<Form>) -> Form,
        enclosed: impl FnOnce(Vec<Ball>) -> Ball,
    ) -> Number {
        let form = |number: &Number| if let Number::Exact(form) = number { Some(form.clone()) } else { None };
        match numbers.iter().map(form).collect() {
            Some(forms) => Number::Exact(exactly(forms)),
            None => Number::Enclosed(enclosed(numbers.iter().map(|number| self.ball(number)).collect())),
        }
    }

    fn sum(&self, numbers: &[Number]) -> Number {
        self.operate(numbers, Form::sum, |balls| balls.into_iter().reduce(|a, b| a.add(&b)).expect("one is enclosed"))
    }

    /// `None` stands for a list in which some factor is 0.
    fn product(&self, factors: Option<Vec<Number>>) -> Number {
        let enclosed = |balls: Vec<Ball>| balls.into_iter().reduce(|a, b| a.mul(&b)).expect("one is enclosed");
        factors.map_or(Number::Exact(0.into()), |factors| self.operate(&factors, Form::product, enclosed))
    }

    fn factor(&mut self, term: Term) -> Option<Number> {
        Some(self.number(term)).filter(|number| !matches!(number, Number::Exact(form) if form.is_zero()))
    }

    fn compute(&mut self, term: Term) -> Number {
        let (node, context) = (term.node(), self.context);
        match node.parts() {
            (Op::Number(value), _) => Number::Exact(value.clone().into()),
            (Op::I, _) => Number::Exact(Form::i()),
            (Op::Pi, _) => Number::Exact(Atom::new(Kind::Pi).into()),
            (Op::Name(digit), _) if digit.radix().is_some() => {
                Number::Exact(Rational::from(self.digits[digit].0).into())
            }
            _ if term.sort() == Sort::Truth => match self.truth(term) {
                truth @ (Term::ZERO | Term::ONE) => self.number(truth),
                open if open.is_sized() => Number::Exact(self.indicator(open)),
                open => opaque(open),
            },
            (Op::Name(var), indices) => {
                let indices = indices.iter().map(|&index| context.normal(&self.form(index))).collect();
                Number::Exact(Atom::new(Kind::Name(*var, indices)).into())
            }
            (Op::Add, terms) => {
                let numbers: Vec<Number> = terms.iter().map(|&term| self.number(term)).collect();
                self.sum(&numbers)
            }
            (Op::Mul, factors) => {
                let factors = factors.iter().map(|&factor| self.factor(factor)).collect();
                self.product(factors)
            }
            (Op::Pow, &[base, exponent]) => self.power(base, exponent),
            (&Op::Apply(function), &[x]) => self.apply(function, x),
            (Op::Modulo, &[a, b]) => self.number(a - b * (a / b).apply(Function::Floor)),
            (op @ (Op::Factorial | Op::Binomial), operands) => {
                Number::Exact(counted(context, op, operands.iter().map(|&x| context.normal(&self.form(x))).collect()))
            }
            (Op::Select, [place, items @ ..]) if let Some(item) = self.selected(*place, items) => self.number(item),
            (Op::If, &[condition, a, b]) => match (self.truth(condition), self.bits) {
                (Term::ONE, _) => self.number(a),
                (Term::ZERO, _) => self.number(b),
                (open, None) if open.is_sized() => Number::Exact(self.chosen(condition, a, b)),
                (_, None) => opaque(self.closed(term)),
                (_, Some(_)) => {
                    let [a, b] = [a, b].map(|branch| self.number(branch));
                    Number::Enclosed(self.ball(&a).hull(&self.ball(&b)))
                }
            },
            (Op::Fold(Fold::Sum, _), _) if contracted(term) != term => self.number(contracted(term)),
            (Op::Fold(Fold::Sum, digits), &[body]) => {
                let numbers = self.each(digits, |this| Some(this.number(body))).expect("it is never cut short");
                match self.sum(&numbers) {
                    // Here the denominators of a gadget cancel, before it is multiplied by others.
                    Number::Exact(form) => Number::Exact(context.cancelled(&form)),
                    enclosed => enclosed,
                }
            }
            (Op::Fold(Fold::Product, digits), &[body]) => {
                let factors = self.each(digits, |this| this.factor(body));
                self.product(factors)
            }
            (Op::Rank, &[matrix]) if let Some(rank) = self.rank(matrix) => Number::Exact(Rational::from(rank).into()),
            _ if self.closed(term) != term => self.number(self.closed(term)),
            (Op::Select, [place, items @ ..]) if place.is_sized() => Number::Exact(self.picked(*place, items)),
            (Op::Over(Fold::Sum | Fold::Product, _), _) => Number::Exact(context.folded(term)),
            _ if let Some(spelled) = context.spelled(term) => {
                context.value_of(spelled).map_or_else(|| opaque(spelled), |value| self.number(value))
            }
            (Op::Chain(_), _) => Number::Exact(context.chained(term)),
            (op, &[matrix, ..]) if *op != Op::Rank && is_matrix(matrix) && !is_matrix(term) && term.is_sized() => {
                Number::Exact(context.function_of_matrix(term))
            }
            _ => opaque(term),
        }
    }

    /// The item at a place, if that is known.
    pub(super) fn selected(&mut self, place: Term, items: &[Term]) -> Option<Term> {
        let place = self.context.normal(&self.form(place)).as_rational()?;
        let place = place.numer().to_usize().filter(|_| place.is_integer());
        Some(place.and_then(|place| items.get(place).copied()).unwrap_or(Term::ZERO))
    }

    fn power(&mut self, base: Term, exponent: Term) -> Number {
        let (node, y) = (base.node(), self.number(exponent));
        let whole = y.as_rational().filter(Rational::is_integer).and_then(|n| n.numer().to_i32());
        match (node.parts(), whole) {
            ((Op::Apply(Function::Abs), &[x]), Some(n)) if n % 2 == 0 => {
                return self.number((x * x.apply(Function::Conj)).pow(n / 2));
            }
            // A denominator keeps its factors.
            ((Op::Mul, factors), Some(n @ ..0)) => return self.number(Term::product(factors.iter().map(|x| x.pow(n)))),
            ((Op::Mul, factors), None) if exponent.sort() <= Sort::Integer => {
                return self.number(Term::product(factors.iter().map(|x| x.pow(exponent))));
            }
            ((Op::Pow, &[x, k]), None) if exponent.sort().max(k.sort()) <= Sort::Integer => {
                return self.number(x.pow(k * exponent));
            }
            ((Op::Apply(Function::Exp), &[x]), None) if exponent.sort() <= Sort::Integer => {
                return self.number((x * exponent).apply(Function::Exp));
            }
            ((Op::Pow, &[x, k]), Some(n @ ..0)) if k.as_count().is_some() => return self.number(x.pow(k * n)),
            _ => {}
        }
        let (x, context) = (self.number(base), self.context);
        // A denominator cancels only if its form is known not to be 0, which its parts may show.
        if let (Number::Exact(form), Some(..0), None) = (&x, whole, self.bits) {
            context.record(form, self.signs(base));
        }
        let is_long = |x: &Form| {
            self.bits.is_some() && x.bits().saturating_mul(whole.unwrap_or(1).unsigned_abs() as usize) > 1 << 14
        };
        match (&x, &y, whole) {
            (Number::Exact(x), _, Some(n)) if !is_long(x) => {
                Number::Exact(if n < 0 { context.inverse(x) } else { x.clone() }.pow(n.unsigned_abs().into()))
            }
            (Number::Exact(_), Number::Exact(y), None) => Number::Exact(context.power(self.polar(base), y)),
            _ => Number::Enclosed(match y.as_rational() {
                Some(q) => self.ball(&x).pow_rational(&q),
                None => self.ball(&x).pow(&self.ball(&y)),
            }),
        }
    }

    /// As [`Context::polar`], with the positive factors of a product taken out before it is multiplied out.
    fn polar(&mut self, term: Term) -> (Form, Form) {
        let (node, context) = (term.node(), self.context);
        let bits = self.bits.take();
        let mut is_positive = |term: Term| self.signs(term) == Signs::POSITIVE;
        let result = match node.parts() {
            (Op::Mul, factors)
                if let (outer, inner) = factors.iter().partition::<Vec<Term>, _>(|&&x| is_positive(x))
                    && !outer.is_empty() =>
            {
                let (logarithm, rest) = self.polar(Term::product(inner));
                (Form::sum(outer.iter().map(|x| self.form(x.apply(Function::Log))).chain([logarithm])), rest)
            }
            (Op::Pow, &[x, y]) if is_positive(x) && self.signs(y).within(Signs::REAL) => {
                (self.form(y * x.apply(Function::Log)), 1.into())
            }
            _ => {
                let (form, signs) = (self.form(term), self.signs(term));
                context.record(&form, signs);
                context.polar(&form)
            }
        };
        self.bits = bits;
        result
    }

    fn apply(&mut self, function: Function, x: Term) -> Number {
        let (operand, context) = (self.number(x), self.context);
        let by_definition = |this: &mut Self| this.number(definition(function, x).expect("it has one"));
        let form = match &operand {
            Number::Exact(form) => form,
            Number::Enclosed(ball) => {
                return ball.apply(function).map_or_else(|| by_definition(self), Number::Enclosed);
            }
        };
        Number::Exact(match function {
            Function::Exp => context.exp(form),
            Function::Conj => context.conj(form),
            Function::Floor => context.floor(&self.form(x.apply(Function::Re))),
            Function::Log if self.signs(x).within(Signs::NONZERO) => context.log(self.polar(x)),
            Function::Log => context.log((0.into(), form.clone())),
            Function::Abs => match self.signs(x) {
                signs if signs.within(Signs::NONNEGATIVE) => form.clone(),
                signs if signs.within(Signs::NONPOSITIVE) => -form.clone(),
                _ if x.node().op == Op::Mul => {
                    return self.number(Term::product(x.node().operands.iter().map(|factor| factor.apply(function))));
                }
                _ => return by_definition(self),
            },
            // A real function keeps its enclosure real, and its definition need not.
            _ => match by_definition(self) {
                Number::Enclosed(ball) => return Number::Enclosed(self.ball(&operand).apply(function).unwrap_or(ball)),
                exact => return exact,
            },
        })
    }
}

/// Whether a hypothesis has only equations, each of them under a binder or with one in it.
fn relates_sums(hypothesis: Term) -> bool {
    match hypothesis.node().parts() {
        (Op::And, parts) => parts.iter().copied().all(relates_sums),
        (Op::Over(Fold::All, _), _) => Law::of(hypothesis, &[]).iter().all(|law| law.body.node().op == Op::Equal),
        (Op::Equal, _) => hypothesis.subterms().into_iter().any(|part| fold_of(part).is_some()),
        _ => false,
    }
}

fn is_short(form: &Form, bits: u32) -> bool {
    let is_plain = |atom: Atom| atom == Atom::TURN || atom.data().kind == Kind::Pi;
    form.terms().len() <= MAX_EXACT_TERMS
        && form.bits() <= 4 * bits as usize + 1024
        && form.atoms().into_iter().all(is_plain)
}

fn opaque(term: Term) -> Number {
    Number::Exact(Atom::new(Kind::Opaque(term.canonical())).into())
}

/// A factorial or a binomial coefficient.
fn counted(context: Context, op: &Op, operands: Vec<Form>) -> Form {
    let Some(values) = operands.iter().map(Form::as_rational).collect::<Option<Vec<Rational>>>() else {
        let factorial = |x: Form| counted(context, &Op::Factorial, vec![x]);
        return match &operands[..] {
            [n, k] => [k.clone(), n.clone() - k.clone()]
                .into_iter()
                .fold(factorial(n.clone()), |all, x| all * context.inverse(&factorial(x))),
            [n] if context.signs(n) == Signs::NEGATIVE => 0.into(),
            [n] if n.terms().iter().all(|term| term.1 > 0) && n.is_integer() && context.before(n.term()).is_some() => {
                n * &factorial(n.clone() - 1.into())
            }
            _ => Atom::new(Kind::Call(Op::Factorial, operands)).into(),
        };
    };
    let (n, k) = (&values[0], &values[values.len() - 1]);
    if !n.is_integer() || !k.is_integer() || *k < 0 || k > n {
        return 0.into();
    }
    let fewer = if *op == Op::Factorial { n.clone() } else { k.clone().min(Rational::from(n - k)) };
    let fewer = fewer.numer().to_u32().unwrap_or_else(|| crate::work::give_up());
    crate::work::spend(fewer as usize * (1 + n.numer().significant_bits() as usize / 8));
    let count =
        if *op == Op::Factorial { Integer::from(Integer::factorial(fewer)) } else { n.numer().clone().binomial(fewer) };
    Rational::from(count).into()
}
