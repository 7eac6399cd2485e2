//! Floating-point values against certified ones.

use super::claims::proposal;
use super::{Claims, Engine, Error, Expression, Model};
use crate::array::{Float, Floats, Matrix, read_floats, read_matrix, reconcile};
use crate::audit::{self, Derived, Exploration, Function, InputType, Of, Purpose, Refusal, Rules, Run, State, Subject};
use crate::budget::Budget;
use crate::number::Rational;
use crate::report::audit::Audited;
use crate::report::html::{audit_page, notebook};
use crate::report::json::settings;
use crate::report::{Status, junit};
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
    /// The most configurations that a slow program is given.
    pub(crate) most_rows: Option<usize>,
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
    Quantity(Model, Of, Option<Expression>),
    Hamiltonian(Expression),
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

    /// An audit of what a variational code computes from a model. The energies and their gradient need a Hamiltonian: a sum of
    /// local terms, an operator or a matrix.
    pub fn of_quantity(model: &Model, of: Of, hamiltonian: Option<&Expression>) -> Result<Self, Error> {
        match (of.needs_hamiltonian(), hamiltonian) {
            (true, None) => Err(Error::Input(format!("--of {of} needs a --hamiltonian"))),
            (false, Some(_)) => Err(Error::Input(format!("--of {of} takes no --hamiltonian"))),
            _ => Ok(Audit::new(Target::Quantity(model.clone(), of, hamiltonian.cloned()))),
        }
    }

    /// An audit of the matrix of a Hamiltonian, for [`Engine::audit_matrix`].
    pub fn of_hamiltonian(hamiltonian: &Expression) -> Self {
        Audit::new(Target::Hamiltonian(hamiltonian.clone()))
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
            most_rows: None,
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

    fn state(&self, model: &Model, budget: &Budget) -> Result<State, Refusal> {
        let mut state = State::new(model.loaded().clone(), budget)?;
        state.sector = self.sector.clone().or(state.sector);
        Ok(state)
    }

    fn subject(&self, budget: &Budget) -> Result<Subject, Error> {
        Ok(match &self.target {
            Target::Model(model) => Subject::State(self.state(model, budget)?.into()),
            Target::Function(_, function, _) => Subject::Function(function.clone()),
            Target::Hamiltonian(_) => {
                return Err(Error::Input("a Hamiltonian is audited from its matrix alone".into()));
            }
            Target::Quantity(_, Of::Samples, _) => {
                return Err(Error::Input("samples are audited from their array alone".into()));
            }
            Target::Quantity(model, of, hamiltonian) => {
                let (loaded, purpose) =
                    (model.loaded(), if of.is_full_sum() { Purpose::Moments } else { Purpose::Rows });
                let hamiltonian =
                    hamiltonian.as_ref().map(|own| own.hamiltonian(Some(loaded.model.visible()), purpose, budget));
                let parameters = || Ok(loaded.parameters(budget)?);
                Subject::Derived(
                    Derived::new(*of, self.state(model, budget)?, hamiltonian.transpose()?, parameters, budget)?.into(),
                )
            }
        })
    }

    /// The findings of a comparison, with what was audited.
    fn report(&self, found: Result<(audit::Findings, Exploration), Refusal>) -> Result<Findings, Error> {
        let (title, program) = match &self.target {
            Target::Model(model) => (model.to_string(), None),
            Target::Quantity(model, of, hamiltonian) => {
                let operator = hamiltonian.as_ref().map(|own| format!(" of {}", own.text())).unwrap_or_default();
                (format!("{of}{operator} in {model}"), hamiltonian.as_ref().map(Expression::program))
            }
            Target::Hamiltonian(hamiltonian) => {
                (format!("the matrix of {}", hamiltonian.text()), Some(hamiltonian.program()))
            }
            Target::Function(name, _, program) => (format!("the function {name}"), Some(&**program)),
        };
        let (findings, exploration) = found.map_err(|refusal| match (refusal, program) {
            (Refusal::Function(diagnostic), Some(program)) => program.errors(diagnostic).into(),
            (refusal, _) => Error::from(refusal),
        })?;
        Ok(Findings(Audited { title, findings, exploration, settings: settings(program), reproduce: None }))
    }

    /// Audits given outputs. A full sum has no inputs.
    fn compare(&self, mut inputs: Floats, mut outputs: Floats, budget: &dyn Fn() -> Budget) -> Result<Findings, Error> {
        let subject = self.subject(&budget())?;
        if !subject.gives_arrays(&inputs, &outputs, &budget()) {
            let width = match &self.target {
                Target::Model(model) | Target::Quantity(model, ..) => Some(model.sites()),
                _ => Some(self.parameters()).filter(|&arity| arity > 1),
            };
            (inputs, outputs) = reconcile(inputs, outputs, width).map_err(Error::Input)?;
        }
        let rows = subject.rows(&inputs, Some(&outputs), &budget())?;
        drop(inputs);
        let found = audit::audit(&subject, &rows, &outputs, self.rules()?, self.row, &budget());
        self.report(found.map(|findings| (findings, Exploration::default())))
    }

    /// Fails on an option that only rows of outputs have a use for.
    fn refuse_options(&self, what: &str, takes_tolerance: bool) -> Result<(), Error> {
        let has_tolerance = self.rtol.or(self.atol).is_some() || self.dtype.is_some();
        match self.up_to_constant || self.row.is_some() || has_tolerance && !takes_tolerance {
            true if takes_tolerance => Err(Error::Input(format!("--up-to-constant and --row do not apply to {what}"))),
            true => Err(Error::Input(format!("no tolerance, type, constant or row applies to {what}"))),
            false => Ok(()),
        }
    }

    fn explore(&self, program: audit::Program, budget: &(dyn Fn() -> Budget + Sync)) -> Result<Findings, Error> {
        let (at, length) = (self.at.clone(), self.length.map(usize::from));
        let run = Run { program, at, length, input_type: self.input_dtype, most_rows: self.most_rows, budget };
        self.report(audit::run(&self.subject(&budget())?, &run, self.rules()?))
    }
}

impl Engine<'_> {
    /// The array in a `.npy` file, an `.npz` file of one array, or a text file with a row on each line.
    pub fn read_array(&self, path: impl AsRef<Path>) -> Result<Floats, Error> {
        let path = path.as_ref().to_owned();
        self.run_one("reading an array", move |budget| Ok(read_floats(&path, budget)?))
    }

    /// The square matrix in such a file, or in one that `scipy.sparse.save_npz` wrote.
    pub fn read_matrix(&self, path: impl AsRef<Path>) -> Result<Matrix, Error> {
        let path = path.as_ref().to_owned();
        self.run_one("reading a matrix", move |budget| Ok(read_matrix(&path, budget)?))
    }

    /// Runs `program` on inputs that provoke faults, and shrinks a failure. The program gets one input in each row, and
    /// returns a value or an array for each. It is called a few times, on this thread, and its own time is not limited.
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
        let audit = audit.clone();
        self.converse("auditing", |()| (), move |caller| audit.compare(inputs, outputs, &|| caller.budget()))
    }

    /// Audits an array that has no inputs: a full sum, a sampler's configurations, or the matrix of a Hamiltonian.
    pub fn audit_array(&self, audit: &Audit, array: Floats) -> Result<Findings, Error> {
        array.check().map_err(Error::Input)?;
        if let Target::Hamiltonian(_) = audit.target {
            return self.audit_matrix(
                audit,
                Matrix::dense(&array).map_err(|reason| Error::Input(format!("cannot read the matrix: {reason}")))?,
            );
        }
        let audit = audit.clone();
        let work = move |budget: &dyn Fn() -> Budget| match &audit.target {
            Target::Quantity(model, Of::Samples, _) => {
                audit.refuse_options("samples", false)?;
                let found = audit::audit_samples(&audit.state(model, &budget())?, &array, &budget());
                audit.report(found.map(|findings| (findings, Exploration::default())))
            }
            Target::Quantity(_, of, _) if of.is_full_sum() => audit.compare(Floats::default(), array, budget),
            _ => Err(Error::Input("these outputs need their --inputs".into())),
        };
        self.converse("auditing", |()| (), move |caller| work(&|| caller.budget()))
    }

    /// Audits every entry of the matrix that a library built for [`Audit::of_hamiltonian`].
    pub fn audit_matrix(&self, audit: &Audit, matrix: Matrix) -> Result<Findings, Error> {
        let audit = audit.clone();
        let work = move |budget: &dyn Fn() -> Budget| {
            let Target::Hamiltonian(formula) = &audit.target else {
                return Err(Error::Input("a matrix is audited against a Hamiltonian".into()));
            };
            audit.refuse_options("a matrix", true)?;
            let hamiltonian = formula.hamiltonian(None, Purpose::Matrix, &budget())?;
            let found = audit::audit_matrix(&hamiltonian, &matrix, audit.rules()?, &budget());
            audit.report(found.map(|findings| (findings, Exploration::default())))
        };
        self.converse("auditing", |()| (), move |caller| work(&|| caller.budget()))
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

    /// Where the failures lie, as sentences.
    pub fn places(&self) -> &[String] {
        &self.0.findings.places
    }

    /// What `certensor audit --format json` prints.
    pub fn to_json(&self) -> String {
        self.0.json()
    }

    /// What `certensor audit --format junit` prints.
    pub fn to_junit(&self) -> String {
        junit::audits(std::slice::from_ref(&self.0))
    }

    /// The page that `certensor audit --html` writes.
    pub fn to_page(&self) -> String {
        audit_page(std::slice::from_ref(&self.0))
    }

    /// The same as a piece of a notebook.
    pub fn to_html(&self) -> String {
        notebook::audit(&self.0)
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
