//! Floating-point values against certified ones.

use super::claims::proposal;
use super::{Claims, Engine, Error, Model};
use crate::array::{Float, Floats, read_floats, reconcile};
use crate::audit::{self, Exploration, Function, InputType, Refusal, Rules, Run, State, Subject};
use crate::budget::Budget;
use crate::number::Rational;
use crate::report::Status;
use crate::report::audit::Audited;
use crate::report::json::settings;
use crate::syntax::{Program, printable};
use num_complex::Complex64;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

/// What outputs are meant to be values of, and how they are compared. The fields are the command's options.
#[derive(Clone)]
pub struct Audit {
    target: Target,
    /// The sum of a model's spins, where the program knows it and the weights do not.
    pub(crate) sector: Option<Rational>,
    /// Whether one overall factor is ignored.
    pub up_to_constant: bool,
    /// Whether a function's imaginary part counts only modulo 2 pi, as suits a logarithm.
    pub modulo_two_pi: bool,
    /// With `atol`, replaces the allowance by `atol + rtol |value|`.
    pub rtol: Option<f64>,
    /// See `rtol`.
    pub atol: Option<f64>,
    /// Of given outputs, the one row to report on.
    pub row: Option<usize>,
    /// For a program, the one input to try.
    pub at: Option<Vec<Complex64>>,
    /// For a program, the length of a function's argument, if that is an array.
    pub length: Option<NonZeroUsize>,
    /// Whether a function's program works in real numbers: it is given no others, and may return NaN where the value is
    /// not real.
    pub only_real: bool,
    /// The float type whose rounding is allowed. By default it is that of the weights, or of a function's inputs.
    pub dtype: Option<Float>,
    /// For a program, the one type of inputs to try.
    pub input_dtype: Option<InputType>,
}

#[derive(Clone)]
enum Target {
    Model(Model),
    Function(String, Function, Arc<Program>),
}

/// The outcome of an audit. It prints as `certensor audit` does.
#[must_use = "a failed audit is no error, so look at the status"]
pub struct Findings(pub(crate) Audited);

impl Audit {
    /// An audit of the quantity that the model's library returns, which is most often the log-amplitude.
    pub fn of_model(model: &Model) -> Self {
        Audit::new(Target::Model(model.clone()))
    }

    /// An audit of a definition with parameters. Each takes a column of the inputs; a lone one may be an array.
    pub fn of_function(claims: &Claims, name: &str) -> Result<Self, Error> {
        let program = Arc::new(claims.program()?);
        let function = Function::new(program.clone(), name).ok_or_else(|| {
            let functions = program.definitions().iter().filter(|definition| !definition.parameters.is_empty());
            let proposal = proposal(name, functions.map(|definition| definition.name.as_str()));
            Error::Input(format!("the file has no `let {name}(...)` with parameters{proposal}"))
        })?;
        Ok(Audit::new(Target::Function(name.to_owned(), function.for_doubles(), program)))
    }

    fn new(target: Target) -> Self {
        let (up_to_constant, modulo_two_pi, rtol, atol, row, at, length, only_real, dtype, input_dtype) =
            Default::default();
        Audit {
            target,
            sector: None,
            up_to_constant,
            modulo_two_pi,
            rtol,
            atol,
            row,
            at,
            length,
            only_real,
            dtype,
            input_dtype,
        }
    }

    /// How many parameters the function has. A model has one.
    pub fn parameters(&self) -> usize {
        if let Target::Function(_, function, _) = &self.target { function.arity() } else { 1 }
    }

    fn rules(&self) -> Result<Rules, Refusal> {
        let Audit { up_to_constant, modulo_two_pi, rtol, atol, dtype, only_real, .. } = *self;
        if !rtol.iter().chain(&atol).all(|tolerance| tolerance.is_finite() && *tolerance >= 0.0) {
            return Err("a tolerance must be finite and not negative".to_owned().into());
        }
        if self.at.iter().flatten().any(|entry| !entry.is_finite()) {
            return Err("the input to try is infinite or NaN".to_owned().into());
        }
        let tolerance = rtol.or(atol).map(|_| (rtol.unwrap_or(0.0), atol.unwrap_or(0.0)));
        Ok(Rules { up_to_constant, modulo_two_pi, tolerance, float: dtype, only_real })
    }

    fn examine(
        &self,
        budget: &Budget,
        compare: impl FnOnce(&Subject, Rules) -> Result<(audit::Findings, Exploration), Refusal>,
    ) -> Result<Findings, Error> {
        let examine = || {
            let (title, subject, settings) = match &self.target {
                Target::Model(model) => {
                    let mut state = State::new(model.loaded().clone(), budget)?;
                    state.sector = self.sector.clone().or(state.sector);
                    (model.to_string(), Subject::State(state.into()), settings([]))
                }
                Target::Function(name, function, program) => {
                    (format!("the function {name}"), Subject::Function(function.clone()), settings([&**program]))
                }
            };
            let (findings, exploration) = compare(&subject, self.rules()?)?;
            Ok(Findings(Audited { title, findings, exploration, settings, reproduce: None }))
        };
        examine().map_err(|refusal| match (refusal, &self.target) {
            (Refusal::Function(diagnostic), Target::Function(.., program)) => program.errors(diagnostic).into(),
            (refusal, _) => refusal.into(),
        })
    }

    fn explore(&self, program: audit::Program, budget: &(dyn Fn() -> Budget + Sync)) -> Result<Findings, Error> {
        let (at, length) = (self.at.clone(), self.length.map(usize::from));
        let run = Run { program, at, length, input_type: self.input_dtype, budget };
        self.examine(&budget(), |subject, rules| audit::run(subject, &run, rules))
    }
}

impl Engine<'_> {
    /// The array in a `.npy` file, an `.npz` file of one array, or a text file with a row on each line.
    pub fn read_array(&self, path: impl AsRef<Path>) -> Result<Floats, Error> {
        let path = path.as_ref().to_owned();
        self.run_one("reading an array", move |budget| Ok(read_floats(&path, budget)?))
    }

    /// Runs `program` on inputs that provoke faults, and shrinks a failure. The program gets one input in each row, and
    /// returns one value for each. It is called a few times, on this thread, and its own time is not limited.
    ///
    /// A function is given real numbers and then complex ones. A model is given its spins as doubles and then, if they fit
    /// `i8`, with no [`Floats::float`]. The program may refuse all but one kind with an error.
    pub fn audit(
        &self,
        audit: &Audit,
        mut program: impl FnMut(&Floats) -> Result<Floats, String>,
    ) -> Result<Findings, Error> {
        let audit = audit.clone();
        let answer = |inputs: Floats| program(&inputs).and_then(|outputs| outputs.check().map(|()| outputs));
        self.converse("auditing", answer, move |caller| {
            let program = |inputs, _: &Budget| Ok(caller.ask(inputs)??);
            audit.explore(&program, &|| caller.budget())
        })
    }

    /// The same for a line for `sh`, which reads a `.npy` file at `{inputs}` and writes one to `{outputs}`.
    pub fn audit_command(&self, audit: &Audit, command: &str) -> Result<Findings, Error> {
        let (audit, command) = (audit.clone(), command.to_owned());
        self.converse(
            "auditing",
            |()| (),
            move |caller| {
                audit.explore(&|inputs, budget| audit::outputs(&command, &inputs, budget), &|| caller.budget())
            },
        )
    }

    /// Audits values that were computed already: entry k of `outputs` is for row k of `inputs`.
    pub fn audit_outputs(&self, audit: &Audit, inputs: Floats, outputs: Floats) -> Result<Findings, Error> {
        inputs.check().and(outputs.check()).map_err(Error::Input)?;
        let width = match &audit.target {
            Target::Model(model) => Some(model.loaded().model.visible().len()),
            Target::Function(_, function, _) => Some(function.arity()).filter(|&arity| arity > 1),
        };
        let (inputs, outputs) = reconcile(inputs, outputs, width).map_err(Error::Input)?;
        let audit = audit.clone();
        self.converse(
            "auditing",
            |()| (),
            move |caller| {
                audit.examine(&caller.budget(), |subject, rules| {
                    let rows = subject.rows(&inputs, Some(&outputs))?;
                    Ok((
                        audit::audit(subject, &rows, &outputs, rules, audit.row, &caller.budget())?,
                        Exploration::default(),
                    ))
                })
            },
        )
    }
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Stop(stop) => stop.into(),
            other => Error::Input(other.to_string()),
        }
    }
}

impl Findings {
    /// [`Status::AsStated`] for a pass and [`Status::Opposite`] for a failure. An audit that had to skip every row is
    /// [`Status::Error`].
    pub fn status(&self) -> Status {
        self.0.findings.verdict().into()
    }

    /// How many rows were tried.
    pub fn points(&self) -> usize {
        self.0.findings.points.len()
    }

    /// How many are proved to be outside their allowance.
    pub fn failed(&self) -> usize {
        self.0.findings.count(audit::Verdict::Fail)
    }

    /// The causes of the failures, such as `transposed-weights`.
    pub fn diagnoses(&self) -> Vec<&'static str> {
        self.0.findings.diagnoses.iter().map(|diagnosis| diagnosis.name).collect()
    }

    /// What `certensor audit --format json` prints.
    pub fn to_json(&self) -> String {
        self.0.json()
    }
}

impl fmt::Display for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&printable(self.0.text().trim_end()))
    }
}

impl fmt::Debug for Findings {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
