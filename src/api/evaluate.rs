//! Expressions to values.

use super::workers::on_large_stack;
use super::{Claims, Engine, Error, Limits};
use crate::array::Floats;
use crate::audit::{Hamiltonian, Purpose, Refusal};
use crate::budget::Budget;
use crate::decide::{self, Demand, Number, Precision, Shown, Tensor};
use crate::model::Values;
use crate::number::{Ball, Rational, RealBall};
use crate::report::html::notebook;
use crate::report::{json, text};
use crate::syntax::{Diagnostic, Expr, ExprKind, Program, Role, Statement};
use num_complex::Complex64;
use num_rational::BigRational;
use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The most digits that may be asked for.
pub(crate) const MAX_DIGITS: u32 = 1_000_000;
const DEFAULT_DIGITS: u32 = 15;
const LONGEST_LEGIBLE: usize = 40;

/// An expression that has been read, with the definitions that it may use.
#[derive(Clone)]
pub struct Expression(Arc<(Program, Expr)>);

/// A truth, a number or an array of numbers. It prints as in `certensor eval`.
#[derive(Clone)]
pub struct Value {
    shown: Shown,
    digits: u32,
    settings: Arc<json::Settings>,
}

/// A rectangle of the complex plane that is proved to hold a number.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Enclosure {
    /// Bounds on the real part.
    pub re: RangeInclusive<BigRational>,
    /// Bounds on the imaginary part.
    pub im: RangeInclusive<BigRational>,
}

impl Claims {
    /// Reads an expression that sees these definitions. Being the caller's own, it may `load` any file.
    pub fn expression(&self, text: &str) -> Result<Expression, Error> {
        let mut program = self.program()?;
        let expr = on_large_stack(|| program.parse_argument(text))??;
        Ok(Expression(Arc::new((program, expr))))
    }
}

impl Expression {
    pub(crate) fn program(&self) -> &Program {
        &self.0.0
    }

    /// As it was written.
    pub(super) fn text(&self) -> &str {
        self.0.0.text(self.0.1.span)
    }

    /// Its value as a Hamiltonian, on the sites of a model if there is one.
    pub(super) fn hamiltonian(
        &self,
        sites: Option<&[Values]>,
        purpose: Purpose,
        budget: &Budget,
    ) -> Result<Hamiltonian, Error> {
        Hamiltonian::new(&self.0.0, &self.0.1, sites, purpose, budget).map_err(|refusal| match refusal {
            Refusal::Function(diagnostic) => self.0.0.errors(diagnostic).into(),
            Refusal::Stop(stop) if sites.is_some() => Error::Undecided(format!(
                "{stop}; local terms with no `operator` around them serve for any number of sites"
            )),
            other => other.into(),
        })
    }
}

impl Engine<'_> {
    /// The value, enclosed to 15 digits, and exact too where an exact form is found.
    pub fn evaluate(&self, expression: &Expression) -> Result<Value, Error> {
        self.value(expression, Demand { exact: true, precision: Precision::Enclosed(DEFAULT_DIGITS) }, DEFAULT_DIGITS)
    }

    /// The value with a radius of at most `10^-digits` of its modulus. No time is spent on an exact form.
    pub fn enclose(&self, expression: &Expression, digits: u32) -> Result<Value, Error> {
        if !(1..=MAX_DIGITS).contains(&digits) {
            return Err(Error::Input(format!("the digits must be from 1 to {MAX_DIGITS}")));
        }
        self.value(expression, Demand { exact: false, precision: Precision::Enclosed(digits) }, digits)
    }

    /// The nearest double to each part of each entry.
    pub fn doubles(&self, expression: &Expression) -> Result<Floats, Error> {
        let value = self.value(expression, Demand { exact: false, precision: Precision::Doubles }, DEFAULT_DIGITS)?;
        if value.truth().is_some() {
            let (program, expr) = &*expression.0;
            return Err(program.errors(Diagnostic::new(expr.span, "a truth has no nearest double")).into());
        }
        value.doubles().ok_or_else(|| Error::Undecided("the nearest double was not settled".into()))
    }

    /// The closed form of an expression in names that run over domains, each given as in `x in Real`.
    pub fn formula(&self, claims: &Claims, expression: &str, domains: &[String]) -> Result<String, Error> {
        let clauses = String::from_iter(domains.iter().map(|domain| format!("\n  for {domain}")));
        let Expression(shared) = claims.expression(&format!("[{expression}{clauses}]"))?;
        self.run_one("evaluating", move |budget| {
            let (program, Expr { kind: ExprKind::ArrayOf(each), span }) = &*shared else {
                return Err(Error::Input("a closed form needs one expression, and a name to run over a domain".into()));
            };
            let (clauses, body, name, description) =
                (each.clauses.clone(), each.body.clone(), String::new(), String::new());
            let statement =
                Statement { role: Role::Show, name, description, span: *span, clauses, lemmas: Vec::new(), body };
            decide::formula(program, &statement, budget).map_err(|failure| Error::of(failure, program))
        })
    }

    fn value(&self, expression: &Expression, demand: Demand, digits: u32) -> Result<Value, Error> {
        let shared = expression.0.clone();
        self.run_one("evaluating", move |budget| {
            let (program, expr) = &*shared;
            let shown = decide::value(program, expr, demand, budget).map_err(|failure| Error::of(failure, program))?;
            Ok(Value { shown, digits, settings: json::settings([program]).into() })
        })
    }
}

impl Value {
    /// The truth, if it is one.
    pub fn truth(&self) -> Option<bool> {
        if let Shown::Truth(truth) = self.shown { Some(truth) } else { None }
    }

    /// The length of each axis. A number or a truth has none.
    pub fn shape(&self) -> &[usize] {
        self.tensor().map_or(&[], |tensor| &tensor.shape)
    }

    /// The entry or row at an index of the first axis.
    pub fn get(&self, index: usize) -> Option<Value> {
        let Tensor { shape, axes, entries } = self.tensor()?;
        let size = entries.len() / shape.first().filter(|&&length| index < length)?;
        let (shape, axes, entries) =
            (shape[1..].to_vec(), axes[1..].to_vec(), entries[index * size..][..size].to_vec());
        Some(Value {
            shown: Shown::Numbers(Tensor { shape, axes, entries }),
            digits: self.digits,
            settings: self.settings.clone(),
        })
    }

    /// Source text for exactly this value, if every entry has an exact form.
    pub fn exact(&self) -> Option<String> {
        let Some(Tensor { shape, entries, .. }) = self.tensor() else { return Some(self.truth()?.to_string()) };
        let texts = entries.iter().map(|number| Some(number.exact.as_ref()?.to_string())).collect::<Option<Vec<_>>>();
        Some(crate::array::nested(shape, &texts?))
    }

    /// The number, if it is one that is known to be a fraction.
    pub fn fraction(&self) -> Option<BigRational> {
        match self.number()? {
            Number { exact: Some(exact), .. } => exact.as_rational().as_ref().map(Rational::to_big),
            Number { ball, .. } => {
                ball.re().bounds().filter(|_| ball.is_exact() && ball.is_real()).map(|ends| ends.0.to_big())
            }
        }
    }

    /// Bounds on the number, if it is one.
    pub fn enclosure(&self) -> Option<Enclosure> {
        Enclosure::of(&self.number()?.ball)
    }

    /// The nearest doubles, if what is known settles them. [`Engine::doubles`] works on until it does.
    pub fn doubles(&self) -> Option<Floats> {
        let Tensor { shape, entries, .. } = self.tensor()?;
        let nearest = |Number { ball, .. }: &Number| Some(Complex64::new(ball.re().to_f64()?, ball.im().to_f64()?));
        Some(Floats::narrowest(shape.clone(), &entries.iter().map(nearest).collect::<Option<Vec<_>>>()?))
    }

    /// What `certensor eval --format json` prints.
    pub fn to_json(&self) -> String {
        json::value(&self.shown, self.digits, &self.settings)
    }

    /// The value typeset for a notebook, unless its enclosure leaves the rounded digits open.
    pub fn to_html(&self) -> Option<String> {
        let digits = self.digits.saturating_sub(2).max(1);
        on_large_stack(|| notebook::value(&self.shown, digits, &Limits::default().budget()).ok()).ok()?
    }

    /// The digits of a number whose exact form is printed, and is too long to tell its size.
    pub(crate) fn digits_of_long_form(&self) -> Option<String> {
        let (text, ball) = (self.to_string(), &self.number()?.ball);
        let digits = ball.decimal(self.digits).to_string();
        (text.len() > LONGEST_LEGIBLE && text != digits && text.parse::<num_bigint::BigInt>().is_err())
            .then_some(digits)
    }

    fn tensor(&self) -> Option<&Tensor> {
        if let Shown::Numbers(tensor) = &self.shown { Some(tensor) } else { None }
    }

    fn number(&self) -> Option<&Number> {
        self.tensor().filter(|tensor| tensor.shape.is_empty()).map(|tensor| &tensor.entries[0])
    }
}

impl Enclosure {
    pub(super) fn of(ball: &Ball) -> Option<Self> {
        let part = |part: &RealBall| part.bounds().map(|(low, high)| low.to_big()..=high.to_big());
        Some(Enclosure { re: part(ball.re())?, im: part(ball.im())? })
    }

    /// The doubles nearest to its centre.
    pub fn middle(&self) -> Complex64 {
        let part = |bounds: &RangeInclusive<BigRational>| {
            Rational::from((bounds.start() + bounds.end()) / BigRational::from_integer(2.into())).to_f64()
        };
        Complex64::new(part(&self.re), part(&self.im))
    }
}

impl fmt::Display for Enclosure {
    /// A decimal enclosure of the rectangle.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let part = |bounds: &RangeInclusive<BigRational>| {
            let [low, high] =
                [bounds.start(), bounds.end()].map(|end| Rational::from_big(end.numer().clone(), end.denom().clone()));
            RealBall::from_bounds(&low, &high, 128)
        };
        Ball::new(part(&self.re), part(&self.im)).decimal(20).fmt(f)
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(text::value(&self.shown, self.digits).trim_end())
    }
}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
