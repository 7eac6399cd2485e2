//! Text to an entry, by the language's parser.

use super::formula::Usage;
use super::{Entry, Formula};
use crate::budget::{Budget, within_limits};
use crate::decide::{self, Demand, Failure, Precision, Shown};
use crate::number::{Ball, Function, Rational, RealBall};
use crate::syntax::{Builder, Builtin, Expr, ExprKind, Operator, Program, Span};
use num_complex::Complex;
use rug::Complete;

/// The most operations that may nest, through all definitions. Walks over a formula recurse.
const MAX_DEPTH: u32 = 4000;
/// The precisions at which a value is tried until it is seen to be defined.
const TRIALS: [u32; 3] = [164, 1024, 8192];
/// A longer text is searched for a fraction only if it may be 0.
const MAX_SIMPLIFIED: usize = 120;

/// The operations that a tree has, from few to many.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Class {
    /// `+ - * /` of fractions.
    Fraction,
    /// Also powers, and definitions that are not fractions.
    Powers,
    /// Also pi, functions and roots. It is a fraction only by a coincidence such as `cos(pi/3)`.
    Analytic,
    /// Anything else, such as a sum over a range.
    Other,
}

impl Entry {
    /// The number that an expression stands for. It must be defined. It recurses, so call it on a large stack.
    pub fn parse(text: &str, budget: &Budget) -> Result<Self, String> {
        Entry::parse_with(text, &[], budget)
    }

    /// The same for an expression that may use `d0`, `d1`, ... for the `definitions`.
    pub fn parse_with(text: &str, definitions: &[Entry], budget: &Budget) -> Result<Self, String> {
        let (entry, class) = read(text, definitions, budget)?;
        let ball = |prec| entry.ball(prec, budget).map_err(|stop| format!("{text:?} could not be evaluated: {stop}"));
        let rough = ball(TRIALS[0])?;
        let is_left = entry.fraction().is_some()
            || names(text).next().is_some() && !rough.is_exact_zero()
            || text.len() > MAX_SIMPLIFIED && rough.excludes_zero()
            || class == Class::Analytic
                && !ball(TRIALS[1]).map(|z| is_near_a_fraction(z.re()) && is_near_a_fraction(z.im()))?;
        Ok(if is_left { entry } else { entry.folded(budget) })
    }

    /// As [`Entry::parse_with`], but with no search for a fraction that it equals.
    pub fn parse_definition(text: &str, definitions: &[Entry], budget: &Budget) -> Result<Self, String> {
        Ok(read(text, definitions, budget)?.0)
    }

    /// The fraction that it equals, if the engine finds one.
    pub fn folded(self, budget: &Budget) -> Self {
        let part = |function| self.apply(function).cyclotomic(budget)?.as_rational();
        part(Function::Im).and_then(|im| Some(Entry::Fraction(Complex { re: part(Function::Re)?, im }))).unwrap_or(self)
    }
}

fn read(text: &str, definitions: &[Entry], budget: &Budget) -> Result<(Entry, Class), String> {
    // A number stands alone, and reads no file.
    if text.contains(['#', '"']) || text.contains("where") || text.contains("load") {
        return Err(format!("{text:?} has a comment, a string, `where` or `load`, which a model's number cannot have"));
    }
    let (mut builder, mut used) = (Builder::default(), Vec::new());
    for k in names(text) {
        used.push(definitions.get(k).ok_or_else(|| format!("{text:?} uses d{k}, which is not defined before it"))?);
        builder.define(format!("d{k}"), 0.into());
    }
    let mut program = builder.finish();
    let written =
        program.parse_expression(text).map_err(|errors| format!("{text:?} is not a number: {}", errors.message()))?;
    let (mut tree, mut parts) = (written.clone(), Vec::new());
    let class = adopt(&mut tree, &used, &mut parts);
    let formula = |usage| Entry::Expression(Formula::new(tree.clone(), parts.clone(), usage));
    let entry = match tree.kind {
        _ if class == Class::Other && !parts.is_empty() => {
            return Err(format!(
                "{text:?} uses a definition, so it may have only + - * / ^ and functions of one number"
            ));
        }
        ExprKind::Local(_) => return Ok((parts.swap_remove(0), class)),
        _ if class == Class::Other => formula(Usage::Part),
        _ => formula(as_multiple(&tree, &parts).unwrap_or(Usage::Plain)),
    };
    if entry.depth() > MAX_DEPTH {
        return Err(format!("{text:?} nests over {MAX_DEPTH} operations"));
    }
    // With no definition to blame, the engine has other ways than balls, and says why it fails.
    let mut is_enclosed = false;
    for &prec in &TRIALS[..if parts.is_empty() { 1 } else { TRIALS.len() }] {
        let ball = within_limits(entry.ball(prec, budget))
            .map_err(|stop| format!("{text:?} could not be evaluated: {stop}"))?;
        let is_tight = |ball: &Ball| ball.accuracy_bits() > 64 || ball.log2_upper() < -64;
        is_enclosed = ball.is_some_and(|ball| ball.is_finite() && (!parts.is_empty() || is_tight(&ball)));
        if is_enclosed {
            break;
        }
    }
    let entry = match is_enclosed {
        true => entry,
        false if parts.is_empty() => check(text, &program, &written, budget).map(|()| formula(Usage::Delicate))?,
        false => return Err(format!("{text:?} is undefined, or too near a pole to tell")),
    };
    Ok((if class == Class::Fraction { entry.folded(budget) } else { entry }, class))
}

/// `-x` or `q*x` as a multiple, so that its coefficient folds with others.
fn as_multiple(tree: &Expr, parts: &[Entry]) -> Option<Usage> {
    let (re, inner) = match &tree.kind {
        ExprKind::Negate(inner) => ((-1).into(), &**inner),
        ExprKind::Arithmetic(first, run) => match (&first.kind, &run[..]) {
            (ExprKind::Number(value), [(Operator::Multiply, inner)]) => (Rational::from_rug(value), inner),
            _ => return None,
        },
        _ => return None,
    };
    let inner = match (&inner.kind, parts) {
        (ExprKind::Local(_), [Entry::Expression(part)]) => part.clone(),
        (ExprKind::Local(_), _) => return None,
        _ => Formula::new(inner.clone(), parts.to_vec(), Usage::Plain),
    };
    Some(Usage::Multiple(Complex { re, im: Rational::ZERO }.into(), inner))
}

/// Fails unless the engine finds that an expression is a number.
fn check(text: &str, program: &Program, expr: &Expr, budget: &Budget) -> Result<(), String> {
    match decide::value(program, expr, Demand { exact: false, precision: Precision::Enclosed(1) }, budget) {
        Ok(Shown::Numbers(tensor)) if tensor.shape.is_empty() => Ok(()),
        Ok(_) => Err(format!("{text:?} is not a number: it is an array or a truth")),
        Err(Failure::Error(diagnostic)) => Err(format!("{text:?} is not a number: {}", diagnostic.message())),
        Err(Failure::Undecided(reason)) => Err(format!("{text:?} could not be evaluated: {reason}")),
    }
}

/// Makes a parsed tree that of a formula: it has no place, its definitions are its parts, and a signed fraction is one
/// number. So a formula that is printed and read keeps its tree.
fn adopt(tree: &mut Expr, definitions: &[&Entry], parts: &mut Vec<Entry>) -> Class {
    let mut inner = Class::Fraction;
    tree.for_each_child(|child| inner = inner.max(adopt(child, definitions, parts)));
    tree.span = Span::default();
    let class = |(operator, operand): &(Operator, Expr)| match (operator, &operand.kind) {
        (Operator::Add | Operator::Subtract | Operator::Multiply | Operator::Divide, _) => Class::Fraction,
        (Operator::Power | Operator::StarPower, ExprKind::Number(power)) if !power.is_integer() => Class::Analytic,
        (Operator::Power | Operator::StarPower, _) => Class::Powers,
        _ => Class::Other,
    };
    let own = match &tree.kind {
        ExprKind::Number(_) | ExprKind::Imaginary(_) | ExprKind::Negate(_) => Class::Fraction,
        ExprKind::Defined(index, _) => definitions[*index].fraction().map_or(Class::Powers, |_| Class::Fraction),
        ExprKind::Arithmetic(_, run) => run.iter().map(class).fold(Class::Fraction, Class::max),
        ExprKind::Pi | ExprKind::Call(Builtin::Scalar(_) | Builtin::Asech, _) => Class::Analytic,
        _ => Class::Other,
    };
    match &mut tree.kind {
        ExprKind::Defined(index, _) => {
            parts.push(definitions[*index].clone());
            *tree = Expr::local(parts.len() - 1);
        }
        ExprKind::Imaginary(size) if *size != 1 => {
            *tree = Expr::from(ExprKind::Number(size.clone())) * ExprKind::Imaginary(1.into()).into()
        }
        ExprKind::Negate(operand) if let ExprKind::Number(value) = &operand.kind => {
            tree.kind = ExprKind::Number(-value.clone())
        }
        ExprKind::Arithmetic(first, run) => {
            while let ExprKind::Number(value) = &mut first.kind
                && let [(Operator::Divide, Expr { kind: ExprKind::Number(divisor), .. }), ..] = &run[..]
                && !divisor.is_zero()
                && value.denom().significant_bits() < Rational::MAX_BITS as u32
            {
                *value /= divisor;
                run.remove(0);
            }
            if run.is_empty() {
                *tree = Expr::clone(first);
            }
        }
        _ => {}
    }
    inner.max(own)
}

/// The number of each name like `d12` in a text.
fn names(text: &str) -> impl Iterator<Item = usize> {
    text.split(|c: char| !c.is_alphanumeric() && c != '_').filter_map(|word| word.strip_prefix('d')?.parse().ok())
}

/// Whether it holds a fraction whose denominator divides 100!. The search for an exact form costs a thousand
/// enclosures, and an entry that is not searched only stays a formula.
fn is_near_a_fraction(part: &RealBall) -> bool {
    let scale = Rational::from_rug(&rug::Integer::factorial(100).complete().into());
    part.bounds().is_none_or(|(low, high)| (&high * &scale).floor() >= &low * &scale)
}
