//! This crate's own float kernels, held to the same allowances as anyone's.

use super::provoke::{self, Draw};
use super::{Findings, Function, Refusal, Rows, Rules, State, Subject, audit};
use crate::array::{Float, Floats};
use crate::budget::Budget;
use crate::model::kernels::{Kernel, Number, log_cosh};
use crate::model::{Entry, Jastrow, Layer, Model, Mps, Power, Quantity, Rbm, Tensor};
use crate::number::Rational;
use crate::syntax::Program;
use num_complex::{Complex32, Complex64};

/// `log_cosh` promises a relative error, even where the problem is ill-conditioned. This is it, in roundings.
const LOG_COSH_ROUNDINGS: f64 = 16.0;
/// The second form cannot overflow.
const LOG_COSH: &str = "let f(z) = log(cosh(z)) if abs(re(z)) < 100 else \
    (z if re(z) > 0 else -z) - log(2) + log(1 + exp(-2*(z if re(z) > 0 else -z)))";
/// Beyond this real part the reference itself leaves the range of balls.
const LARGEST_ARGUMENT: f64 = 1e6;
/// The most configurations of each model.
const ROWS: usize = 192;

/// The name and the findings of each check. Each gets a new budget.
pub fn builtin(budget: &(dyn Fn() -> Budget + Sync)) -> Result<Vec<(String, Findings)>, Refusal> {
    let mut checks = Checks { budget, found: Vec::new() };
    checks.of_type::<f64>("float64", Float::Double, false)?;
    checks.of_type::<f32>("float32", Float::Single, false)?;
    checks.of_type::<Complex64>("complex128", Float::Double, true)?;
    checks.of_type::<Complex32>("complex64", Float::Single, true)?;
    Ok(checks.found)
}

struct Checks<'a> {
    budget: &'a dyn Fn() -> Budget,
    found: Vec<(String, Findings)>,
}

impl Checks<'_> {
    fn of_type<T: Number>(&mut self, kind: &str, float: Float, is_complex: bool) -> Result<(), Refusal> {
        let budget = self.budget;
        let mut check = |name: &str, subject: &Subject, rows: &Rows, values: Vec<T>, rules: Rules| {
            let (re, im) = values.into_iter().map(|value| (value.widen().re, value.widen().im)).unzip();
            let im = is_complex.then_some(im);
            let outputs = Floats { shape: vec![rows.count()], re, im, float: Some(float), ..Floats::default() };
            let rules = Rules { float: Some(float), ..rules };
            self.found.push((format!("{name}, {kind}"), audit(subject, rows, &outputs, rules, None, &budget())?));
            Ok::<_, Refusal>(())
        };
        let program = Program::from_source("log_cosh", LOG_COSH, &[]).map_err(|errors| errors.to_string())?;
        let subject = Subject::Function(Function::new(program.into(), "f").expect("defined above"));
        let points = if is_complex { provoke::complexes() } else { provoke::reals() };
        let points = points.into_iter().map(|z| T::narrow(z).widen());
        let rows = Rows::new(Vec::new(), points.filter(|z| z.norm() <= LARGEST_ARGUMENT).map(|z| vec![z]));
        let values = rows.entries().iter().map(|&z| log_cosh(T::narrow(z))).collect();
        let tolerance = Some((LOG_COSH_ROUNDINGS * float.unit_roundoff(), float.min_normal()));
        check("log_cosh", &subject, &rows, values, Rules { tolerance, modulo_two_pi: true, ..Rules::default() })?;

        for (name, model, quantity) in models(is_complex) {
            let (kernel, state) = (Kernel::new(&model, &budget())?, State::exact(model, quantity, &budget())?);
            let rows = provoke::configurations(&state, Vec::new);
            let rows = rows.select(&(0..rows.count()).step_by(rows.count().div_ceil(ROWS)).collect::<Vec<_>>());
            let spins: Vec<f64> = rows.entries().iter().map(|spin| spin.re).collect();
            let has_walker = matches!(state.model, Model::Rbm(_)) && quantity == Quantity::Log;
            let subject = Subject::State(state.into());
            let values =
                if quantity == Quantity::Log { kernel.log_amplitudes(&spins) } else { kernel.amplitudes(&spins) };
            check(name, &subject, &rows, values?, Rules::default())?;
            if has_walker {
                let values = walked(&kernel, &spins, rows.width())?;
                check(&format!("ratios of the {name}"), &subject, &rows, values, Rules::default())?;
            }
        }
        Ok(())
    }
}

/// Each log-amplitude as the one before it plus the logarithm of their ratio.
fn walked<T: Number>(kernel: &Kernel, spins: &[f64], sites: usize) -> Result<Vec<T>, String> {
    let mut walker = kernel.walker(&spins[spins.len() - sites..])?;
    let step = |row: &[f64]| {
        let changes: Vec<_> =
            row.iter().copied().enumerate().filter(|&(site, to)| walker.spins()[site] != to).collect();
        let log = kernel.log_amplitudes::<Complex64>(walker.spins())?[0] + walker.log_ratio::<Complex64>(&changes)?;
        walker.accept(&changes)?;
        Ok(T::narrow(log))
    };
    spins.chunks(sites).map(step).collect()
}

fn models(is_complex: bool) -> Vec<(&'static str, Model, Quantity)> {
    let mut weights = Weights { draw: Draw::default(), is_complex, is_positive: false };
    let [signs, bits, triple]: [&[i64]; 3] = [&[1, -1], &[0, 1], &[-1, 0, 1]];
    let mut models = vec![
        ("untrained RBM", Model::Rbm(weights.rbm([20, 41], signs, 0.01)), Quantity::Log),
        ("trained RBM", Model::Rbm(weights.rbm([20, 41], signs, 1.0)), Quantity::Log),
        ("saturated RBM", Model::Rbm(weights.rbm([20, 41], signs, 300.0)), Quantity::Log),
        ("wide RBM", Model::Rbm(weights.rbm([5, 2500], signs, 0.5)), Quantity::Log),
        ("RBM of bits", Model::Rbm(weights.rbm([9, 13], bits, 20.0)), Quantity::Log),
        ("RBM of three values", Model::Rbm(weights.rbm([6, 9], triple, 1.0)), Quantity::Log),
        ("RBM amplitudes", Model::Rbm(weights.rbm([7, 9], signs, 0.5)), Quantity::Amplitude),
        ("MPS amplitudes", weights.mps(7, 3, 1.0), Quantity::Amplitude),
    ];
    let (spins, couplings) = (weights.layer(7, signs, 1.0), weights.entries(49, 1.0));
    models.push((
        "Jastrow state",
        Model::Jastrow(Jastrow { spins, couplings, total: None, factor: Entry::ONE }),
        Quantity::Log,
    ));
    // A real type has no logarithm of a negative amplitude.
    weights.is_positive = !is_complex;
    models.push(("MPS beyond the range of doubles", weights.mps(30, 2, 1e15), Quantity::Log));
    if is_complex {
        (weights.is_complex, weights.is_positive) = (false, false);
        let exponents = [Complex64::ONE, Complex64::I].into_iter().flat_map(Entry::from_float);
        let powers = exponents.map(|exponent| Power { rbm: weights.rbm([7, 9], signs, 1.0), exponent }).collect();
        models.push(("modulus and phase", Model::Powers(powers), Quantity::Log));
    }
    models
}

struct Weights {
    draw: Draw,
    is_complex: bool,
    is_positive: bool,
}

impl Weights {
    fn entries(&mut self, count: usize, scale: f64) -> Vec<Entry> {
        let mut entry = || {
            let (re, im) = (self.draw.real(), if self.is_complex { self.draw.real() } else { 0.0 });
            Entry::from_float(scale * Complex64::new(if self.is_positive { re.abs() } else { re }, im))
        };
        (0..count).filter_map(|_| entry()).collect()
    }

    fn layer(&mut self, count: usize, values: &[i64], scale: f64) -> Layer {
        Layer::uniform(&values.iter().map(|&value| value.into()).collect::<Vec<Rational>>(), self.entries(count, scale))
    }

    fn rbm(&mut self, sizes: [usize; 2], values: &[i64], scale: f64) -> Rbm {
        let layers = sizes.map(|count| self.layer(count, values, scale)).into();
        Rbm { layers, weights: vec![self.entries(sizes[0] * sizes[1], scale).into()], factor: Entry::ONE }
    }

    fn mps(&mut self, sites: usize, bond: usize, scale: f64) -> Model {
        let tensor = |_| Tensor { shape: [2, bond, bond], entries: self.entries(2 * bond * bond, scale) };
        let (values, tensors) = (vec![vec![0.into(), 1.into()]; sites], (0..sites).map(tensor).collect());
        Model::Mps(Mps { values, tensors, ends: None, factor: Entry::ONE })
    }
}
