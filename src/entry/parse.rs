//! Text to an entry.

use super::enclose::evaluate;
use super::{Entry, Form};
use crate::budget::Budget;
use crate::number::{Function, Rational, RealBall};
use crate::syntax::{Builtin, Expr, ExprKind, Operator, Program};
use num_complex::Complex;
use rug::Complete;

/// The most operations that may nest, through all definitions. Walks over a formula recurse.
const MAX_DEPTH: u32 = 4000;
/// The precisions at which a value is tried until it is seen to be defined.
const TRIALS: [u32; 3] = [164, 1024, 8192];
/// A longer text is searched for a fraction only if it may be 0.
const MAX_SIMPLIFIED: usize = 120;
/// Fractions are folded, so a few definitions could square one again and again.
const MAX_FOLDED_BITS: u64 = Rational::MAX_BITS;

impl Entry {
    /// The number that an expression stands for. It must be defined. It recurses, so call it on a large stack.
    pub fn parse(text: &str, budget: &Budget) -> Result<Self, String> {
        Entry::parse_with(text, &[], budget)
    }

    /// The same for an expression that may use `d0`, `d1`, ... for the `definitions`.
    pub fn parse_with(text: &str, definitions: &[Entry], budget: &Budget) -> Result<Self, String> {
        let entry = Entry::parse_definition(text, definitions, budget)?;
        if entry.fraction().is_some() || names(text).next().is_some() {
            return Ok(entry);
        }
        let is_long = text.len() > MAX_SIMPLIFIED && entry.ball(TRIALS[0], budget)?.excludes_zero();
        if is_long || is_analytic(&entry) && !is_near_a_plain_fraction(&entry, budget)? {
            return Ok(entry);
        }
        let part = |name| evaluate("", &format!("{name}({text})"), true, 1, budget).ok()?.exact?.as_rational();
        Ok(part("im").and_then(|im| Some(Entry::Fraction(Complex { re: part("re")?, im }))).unwrap_or(entry))
    }

    /// As [`Entry::parse_with`], but with no search for a fraction that it equals.
    pub fn parse_definition(text: &str, definitions: &[Entry], budget: &Budget) -> Result<Self, String> {
        // The text is pasted into claims, where these would mean something else.
        if text.contains(['#', '"']) || text.contains("where") || text.contains("load") {
            return Err(format!(
                "{text:?} has a comment, a string, `where` or `load`, which a model's number cannot have"
            ));
        }
        let mut used: Vec<usize> = names(text).collect();
        used.sort_unstable();
        used.dedup();
        if let Some(missing) = used.last().filter(|&&last| last >= definitions.len()) {
            return Err(format!("{text:?} uses d{missing}, which is not defined before it"));
        }
        let lets: String = used.iter().map(|k| format!("let d{k} = 0\n")).collect();
        let mut program = Program::from_source("model", &lets, &[]).map_err(|errors| errors.message().to_owned())?;
        let expr = program.parse_expression(text);
        let expr = expr.map_err(|errors| format!("{text:?} is not a number: {}", errors.message()))?;
        let reader = Reader { definitions: used.iter().map(|&k| &definitions[k]).collect(), budget };
        match reader.entry(&expr) {
            Ok(Entry::Expression(formula)) if formula.depth() > MAX_DEPTH => {
                Err(format!("{text:?} nests over {MAX_DEPTH} operations"))
            }
            Ok(entry) if !used.is_empty() || is_tight(&entry, budget)? => Ok(entry),
            Err(reason) if !used.is_empty() => Err(format!("{text:?} {reason}")),
            _ => evaluate("", text, false, 1, budget).map(|_| Form::Text(text.trim().into()).into()),
        }
    }
}

/// The number of each name like `d12` in a text.
fn names(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter_map(|word| word.strip_prefix('d')?.parse().ok())
}

/// Whether it has pi, a function or a root in it, and so is a fraction only by a coincidence such as `cos(pi/3)`.
fn is_analytic(entry: &Entry) -> bool {
    entry.form().is_some_and(|form| match form {
        Form::Pi | Form::Apply(..) => true,
        Form::Power(_, exponent) if exponent.fraction().is_some_and(|z| !z.re.is_integer()) => true,
        _ => form.operands().any(is_analytic),
    })
}

/// Whether its enclosure holds a fraction whose denominator divides 100!. The search for an exact form costs a thousand
/// enclosures, and an entry that is not searched only stays a formula.
fn is_near_a_plain_fraction(entry: &Entry, budget: &Budget) -> Result<bool, String> {
    let (ball, scale) =
        (entry.ball(TRIALS[1], budget)?, Rational::from_rug(&rug::Integer::factorial(100).complete().into()));
    let holds_one = |part: &RealBall| part.bounds().is_none_or(|(low, high)| (&high * &scale).floor() >= &low * &scale);
    Ok(holds_one(ball.re()) && holds_one(ball.im()))
}

/// Whether arithmetic on balls encloses it well, which it may not on a branch cut.
fn is_tight(entry: &Entry, budget: &Budget) -> Result<bool, String> {
    let ball = entry.ball(TRIALS[0], budget)?;
    Ok(ball.is_finite() && (ball.accuracy_bits() > 64 || ball.log2_upper() < -64))
}

struct Reader<'a> {
    definitions: Vec<&'a Entry>,
    budget: &'a Budget,
}

impl Reader<'_> {
    /// The error completes a sentence about the text.
    fn entry(&self, expr: &Expr) -> Result<Entry, String> {
        Ok(match &expr.kind {
            ExprKind::Number(value) => Rational::from_rug(value).into(),
            ExprKind::Imaginary(value) => Entry::I.times(&Rational::from_rug(value)),
            ExprKind::Pi => Form::Pi.into(),
            ExprKind::Defined(index, _) => self.definitions[*index].clone(),
            ExprKind::Negate(inner) => self.entry(inner)?.negated(),
            ExprKind::Call(Builtin::Scalar(function), arguments) => {
                self.defined(self.entry(&arguments[0])?.apply(*function))?
            }
            ExprKind::Call(Builtin::Asech, arguments) => {
                self.defined(self.defined(self.entry(&arguments[0])?.inverse())?.apply(Function::Acosh))?
            }
            ExprKind::Arithmetic(first, rest) => self.arithmetic(first, rest)?,
            _ => return Err(NOT_ARITHMETIC.into()),
        })
    }

    fn arithmetic(&self, first: &Expr, rest: &[(Operator, Expr)]) -> Result<Entry, String> {
        let mut operands = vec![self.entry(first)?];
        for (operator, operand) in rest {
            let operand = self.entry(operand)?;
            operands.push(match operator {
                Operator::Add | Operator::Multiply | Operator::Power | Operator::StarPower => operand,
                Operator::Subtract => operand.negated(),
                Operator::Divide => self.defined(operand.inverse())?,
                _ => return Err(NOT_ARITHMETIC.into()),
            });
        }
        let folded = |operand: &Entry| match (operand.fraction(), operand.form()) {
            (Some(z), _) | (_, Some(Form::Multiple(z, _))) => z.re.bits() + z.im.bits(),
            _ => 0,
        };
        if operands.iter().map(folded).sum::<u64>() > MAX_FOLDED_BITS {
            return Err(format!("has fractions of over {MAX_FOLDED_BITS} bits"));
        }
        match (rest.first().map(|step| step.0), &operands[..]) {
            (Some(Operator::Power | Operator::StarPower), [base, exponent]) => self.defined(base.power(exponent)),
            (Some(Operator::Add | Operator::Subtract), _) => Ok(Entry::sum(operands)),
            (Some(Operator::Multiply | Operator::Divide), _) => Ok(Entry::product(operands)),
            _ => Err(NOT_ARITHMETIC.into()),
        }
    }

    /// An operation whose enclosure is finite is defined throughout its operands' enclosures.
    fn defined(&self, entry: Entry) -> Result<Entry, String> {
        for prec in TRIALS {
            if entry.ball(prec, self.budget).map_err(|reason| format!("could not be evaluated: {reason}"))?.is_finite()
            {
                return Ok(entry);
            }
        }
        Err("is undefined, or too near a pole to tell".into())
    }
}

const NOT_ARITHMETIC: &str = "uses a definition, so it may have only + - * / ^ and functions of one number";
