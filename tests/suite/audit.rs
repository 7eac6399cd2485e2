//! Audits of given outputs: correct programs pass, and each planted fault is named.

use crate::support::{certensor, folder, on_large_stack, program};
use certensor::array::{Float, Floats};
use certensor::audit::{self, Findings, Function, Rules, State, Subject, Verdict};
use certensor::budget::Budget;
use certensor::model::{Entry, Layer, Model, Quantity, Rbm};
use num_complex::Complex64;
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use serde_json::{Value, json};
use std::f64::consts::LN_2;
use std::path::Path;

/// A machine on spins of ±1 with no factor 2, as a program holds it.
#[derive(Clone)]
struct Machine {
    a: Vec<Complex64>,
    b: Vec<Complex64>,
    w: Vec<Complex64>,
}

fn log_cosh(z: Complex64) -> Complex64 {
    let z = z * z.re.signum();
    z + (1.0 + (-2.0 * z).exp()).ln() - LN_2
}

fn floats(shape: &[usize], entries: &[Complex64]) -> Floats {
    let (re, im) = entries.iter().map(|z| (z.re, z.im)).unzip();
    Floats { shape: shape.to_vec(), re, im: Some(im), float: Some(Float::Double), ..Floats::default() }
}

fn findings(subject: &Subject, inputs: &Floats, outputs: &[Complex64], rules: Rules) -> Findings {
    let outputs = floats(&[outputs.len()], outputs);
    let rows = subject.rows(inputs, Some(&outputs), &Budget::generous()).unwrap();
    on_large_stack(|| audit::audit(subject, &rows, &outputs, rules, None, &Budget::generous())).unwrap()
}

fn names(findings: &Findings) -> Vec<&str> {
    assert_eq!(findings.verdict(), Verdict::Fail);
    findings.diagnoses.iter().map(|diagnosis| diagnosis.name).collect()
}

impl Machine {
    fn random(sites: usize, hidden: usize, re: f64, im: f64) -> Self {
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[7; 32]);
        let mut part = |scale: f64| scale * (f64::from(random.next_u32()) / 2_147_483_647.5 - 1.0);
        let mut some = |count| (0..count).map(|_| Complex64::new(part(re), part(im))).collect();
        Machine { a: some(sites), b: some(hidden), w: some(sites * hidden) }
    }

    /// Thirty configurations, or all there are.
    fn rows(&self) -> Vec<Vec<f64>> {
        let row = |k: usize| (0..self.a.len()).map(|site| 1.0 - 2.0 * ((k * 37) >> site & 1) as f64).collect();
        (0..30.min(1 << self.a.len())).map(row).collect()
    }

    /// The visible term, then `term` of each field.
    fn terms(&self, s: &[f64], term: impl Fn(Complex64) -> Complex64) -> Vec<Complex64> {
        let field = |j: usize| (0..s.len()).fold(self.b[j], |sum, i| sum + s[i] * self.w[i * self.b.len() + j]);
        let visible = self.a.iter().zip(s).map(|(a, s)| a * s).sum();
        [visible].into_iter().chain((0..self.b.len()).map(|j| term(field(j)))).collect()
    }

    fn outputs(&self, see: impl Fn(&[f64]) -> Vec<f64>, term: impl Fn(Complex64) -> Complex64) -> Vec<Complex64> {
        self.rows().iter().map(|row| self.terms(&see(row), &term).iter().sum()).collect()
    }

    fn correct(&self) -> Vec<Complex64> {
        self.outputs(<[f64]>::to_vec, log_cosh)
    }

    fn audit_as(&self, quantity: Quantity, outputs: &[Complex64], rules: Rules) -> Findings {
        let entries = |list: &[Complex64]| list.iter().map(|&z| Entry::from_float(z).unwrap()).collect();
        let layers = [&self.a, &self.b].map(|bias| Layer::uniform(&[1.into(), (-1).into()], entries(bias))).into();
        let factor = certensor::number::Rational::new(1, 2).pow(self.b.len() as u64).unwrap().into();
        let model = Model::Rbm(Rbm { layers, weights: vec![entries(&self.w).into()], factor });
        let subject = Subject::State(State::exact(model, quantity, &Budget::generous()).unwrap().into());
        let spins: Vec<Complex64> = self.rows().concat().into_iter().map(Complex64::from).collect();
        findings(&subject, &floats(&[outputs.len(), self.a.len()], &spins), outputs, rules)
    }

    fn audit(&self, outputs: &[Complex64]) -> Findings {
        self.audit_as(Quantity::Log, outputs, Rules::default())
    }
}

fn mapped(values: &[Complex64], change: impl Fn(Complex64) -> Complex64) -> Vec<Complex64> {
    values.iter().copied().map(change).collect()
}

#[test]
fn each_planted_convention_is_named_alone() {
    let machine = Machine::random(7, 7, 0.5, 0.5);
    let (Machine { a, b, w }, correct) = (machine.clone(), machine.correct());
    assert_eq!(machine.audit(&correct).verdict(), Verdict::Pass);
    let transposed = (0..49).map(|place| w[place % 7 * 7 + place / 7]).collect();
    let seeing = |spin: fn(f64) -> f64| machine.outputs(|row| row.iter().copied().map(spin).collect(), log_cosh);
    let single = |z: Complex64| Complex64::new((z.re as f32).into(), (z.im as f32).into());
    let planted = [
        ("transposed-weights", Machine { w: transposed, ..machine.clone() }.correct()),
        ("reversed-rows", correct.iter().rev().copied().collect()),
        ("reversed-sites", machine.outputs(|row| row.iter().rev().copied().collect(), log_cosh)),
        ("flipped-spins", seeing(|s| -s)),
        ("zero-one-spins", seeing(|s| (s + 1.0) / 2.0)),
        ("swapped-biases", Machine { a: b, b: a, w }.correct()),
        ("missing-bias", Machine { a: vec![Complex64::ZERO; 7], ..machine.clone() }.correct()),
        ("missing-bias", Machine { b: vec![Complex64::ZERO; 7], ..machine.clone() }.correct()),
        ("conjugated", mapped(&correct, |z| z.conj())),
        ("constant-offset", mapped(&correct, |z| z + 7.0 * LN_2)),
        ("single-precision", machine.outputs(<[f64]>::to_vec, |z| single(log_cosh(single(z))))),
    ];
    for (name, outputs) in planted {
        assert_eq!(names(&machine.audit(&outputs)), [name]);
    }
    let twice = mapped(&seeing(|s| -s), |z| z + 1.0);
    assert_eq!(names(&machine.audit(&twice)), ["flipped-spins", "constant-offset"]);
}

#[test]
fn overflow_and_a_cut_off_are_named_with_their_hidden_spin() {
    let machine = Machine::random(7, 9, 300.0, 0.0);
    let found = machine.audit(&machine.outputs(<[f64]>::to_vec, |z| z.re.cosh().ln().into()));
    assert_eq!(names(&found), ["overflow"]);
    assert!(found.worst.unwrap().hidden.unwrap().field.re.abs() > 710.0);

    let machine = Machine::random(7, 9, 7.0, 0.0);
    let cut = |z: Complex64| if z.re.abs() > 12.0 { (z.re.abs() - LN_2).into() } else { log_cosh(z) };
    let found = machine.audit(&machine.outputs(<[f64]>::to_vec, cut));
    assert_eq!(names(&found), ["cut-off"]);
    assert!((12.0..13.0).contains(&found.worst.unwrap().hidden.unwrap().field.re.abs()));
}

#[test]
fn a_fault_that_nothing_explains_gets_no_diagnosis() {
    let machine = Machine::random(7, 7, 0.5, 0.5);
    for wrong in [1e-12, 1e-7, f64::NAN, f64::INFINITY] {
        let mut outputs = machine.correct();
        outputs[17] += wrong;
        let found = machine.audit(&outputs);
        assert_eq!((names(&found).len(), found.count(Verdict::Fail), found.worst.unwrap().row), (0, 1, 17));
    }
    // One row that a conjugate does not mend.
    let mut outputs = mapped(&machine.correct(), |z| z.conj());
    outputs[1] += 1e-3;
    assert!(names(&machine.audit(&outputs)).is_empty());
}

#[test]
fn no_order_of_summation_raises_an_alarm() {
    for (hidden, scale, alike) in
        [(160, 1e-5, 160), (160, 0.3, 0), (5000, 1e-3, 5000), (5000, 0.7, 5000), (5000, 90.0, 4990)]
    {
        let mut machine = Machine::random(5, hidden, scale, 0.0);
        // Equal terms round alike, and a few large ones before them make that worse.
        for line in machine.w.chunks_mut(hidden).chain([&mut machine.b[..]]) {
            let small = line[0] / scale.max(1.0) / if alike < hidden { 1000.0 } else { 1.0 };
            line[..alike].fill(small);
        }
        let sum = |(row, s): (usize, &Vec<f64>)| {
            let shift = if row % 4 == 3 { LN_2 } else { 0.0 };
            let mut terms = machine.terms(s, |z| log_cosh(z) + shift);
            match row % 4 {
                1 => terms.sort_by(|a, b| a.norm().total_cmp(&b.norm())),
                2 => terms.sort_by(|a, b| b.norm().total_cmp(&a.norm())),
                _ => {}
            }
            terms.iter().sum::<Complex64>() - shift * hidden as f64
        };
        let outputs: Vec<_> = machine.rows().iter().enumerate().map(sum).collect();
        assert_eq!(machine.audit(&outputs).count(Verdict::Pass), 30, "{hidden} {scale}");
    }
}

#[test]
fn quantities_branches_constants_and_tolerances_are_honoured() {
    let machine = Machine::random(6, 11, 1.0, 3.0);
    let (logs, plain) = (machine.correct(), Rules::default());
    let free = Rules { up_to_constant: true, ..plain };
    let within = |relative, absolute| Rules { tolerance: Some((relative, absolute)), ..plain };
    let scaled = mapped(&logs, |z| z.exp() * Complex64::new(1e-9, -3e-9));
    let mut spoilt = scaled.clone();
    spoilt[4] *= 1.0 + 1e-9;
    let cases = [
        (Quantity::Log, mapped(&logs, |z| z.exp().ln()), plain, Verdict::Pass),
        (Quantity::Log, mapped(&logs, |z| z + Complex64::I * std::f64::consts::PI), plain, Verdict::Fail),
        (Quantity::FreeEnergy, mapped(&logs, |z| -z), plain, Verdict::Pass),
        (Quantity::Amplitude, mapped(&logs, Complex64::exp), plain, Verdict::Pass),
        (Quantity::Amplitude, scaled.clone(), plain, Verdict::Fail),
        (Quantity::Amplitude, scaled, free, Verdict::Pass),
        (Quantity::Amplitude, spoilt, free, Verdict::Fail),
        (Quantity::Log, mapped(&logs, |z| z + 1e-6), within(0.0, 1.01e-6), Verdict::Pass),
        (Quantity::Log, mapped(&logs, |z| z + 1e-6), within(0.0, 0.99e-6), Verdict::Fail),
        (Quantity::Log, mapped(&logs, |z| z * 1.001), within(1.01e-3, 0.0), Verdict::Pass),
    ];
    for (case, (quantity, outputs, rules, verdict)) in cases.into_iter().enumerate() {
        assert_eq!(machine.audit_as(quantity, &outputs, rules).verdict(), verdict, "case {case}");
    }
}

fn audit_function(body: &str, inputs: &[f64], compute: impl Fn(f64) -> f64) -> Findings {
    let subject = Subject::Function(Function::new(program(&format!("let f(x) = {body}")).into(), "f").unwrap());
    let outputs: Vec<Complex64> = inputs.iter().map(|&x| compute(x).into()).collect();
    let inputs: Vec<Complex64> = inputs.iter().map(Complex64::from).collect();
    findings(&subject, &floats(&[inputs.len()], &inputs), &outputs, Rules::default())
}

#[test]
fn a_function_is_held_to_backward_stability() {
    let verdict = |body, inputs: &[f64], compute: fn(f64) -> f64| audit_function(body, inputs, compute).verdict();
    assert_eq!(verdict("sin(pi*x)", &[0.3, 1e6 + 0.1, 3.0], |x| (std::f64::consts::PI * x).sin()), Verdict::Pass);
    assert_eq!(verdict("exp(x) - 1", &[1e-9], f64::exp_m1), Verdict::Pass);
    assert_eq!(verdict("exp(x) - 1", &[1e-9], |x| x.exp() - 1.0), Verdict::Fail);
    assert_eq!(verdict("floor(x)", &[3.0], |_| 2.0), Verdict::Fail);
    assert_eq!(verdict("exp(x)", &[1.0, 800.0, -800.0], f64::exp), Verdict::Pass);
    assert_eq!(verdict("exp(x)", &[800.0], |_| f64::MAX), Verdict::Fail);
    assert_eq!(audit_function("1/x", &[0.0, 3.0], f64::recip).count(Verdict::Skipped), 1);
    assert_eq!(verdict("log(cosh(x))", &[1e300], |x| x), Verdict::Pass);
    assert_eq!(verdict("log(exp(x) - x)", &[1e300], |x| x), Verdict::Undecided);

    let inputs = [1.0, 11.5, 12.5, 711.0];
    assert_eq!(names(&audit_function("log(cosh(x))", &inputs, |x| x.cosh().ln())), ["overflow"]);
    let cut = |x: f64| if x > 12.0 { x - LN_2 } else { x.cosh().ln() };
    assert_eq!(names(&audit_function("log(cosh(x))", &inputs, cut)), ["cut-off"]);
}

/// The exit code and the JSON of an audit.
pub fn audited(folder: impl AsRef<Path>, arguments: &[&str]) -> (i32, Value) {
    let run = certensor(folder, &[&["audit", "--format", "json"], arguments].concat());
    (run.code.unwrap(), serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{}", run.transcript)))
}

pub fn model_file(mut body: Value) -> String {
    (body["format"], body["version"]) = (json!("certensor-model"), json!(1));
    body.to_string()
}

#[test]
fn every_kind_of_model_passes_and_fails_from_text_files() {
    let layer = |count| json!({"values": [1, -1], "bias": vec![0; count]});
    let (cosh, quarter) = (f64::cosh, "i*pi/4");
    let deep = |field: f64| 4.0 * cosh(field) * cosh(0.25);
    let models = [
        (
            json!({"kind": "rbm", "layers": [layer(2), layer(1), layer(1)], "weights": [[[1], [0.5]], [[0.25]]]}),
            [deep(1.5), deep(0.5)],
        ),
        (json!({"kind": "rbm", "layers": [layer(2), layer(1)], "weights": [[[quarter], [quarter]]]}), [1.2e-16, 2.0]),
        (
            json!({"kind": "jastrow", "values": [1, -1], "bias": [0.5, 0], "couplings": [[0, 1], [0, 0]]}),
            [1.5f64.exp(), (-0.5f64).exp()],
        ),
        (
            json!({"kind": "mps", "sites": 2, "values": [1, -1], "tensors": [[[[1, 2], [3, 4]], [[0, "1/3"], ["-1/2", 0]]]]}),
            [29.0, 0.0],
        ),
        (
            json!({"kind": "mps", "values": [1, -1], "left": [1, 2], "right": [3], "factor": "1/2",
                   "tensors": [[[[1, 0, 2], [3, 4, 0]], [[9, 9, 9], [9, 9, 9]]], [[[1], [-1], [2]], [[0], [1], [-3]]]]}),
            [4.5, 3.0],
        ),
    ];
    for (model, amplitudes) in models {
        for (quantity, form) in [("amplitude", (|x| x) as fn(f64) -> f64), ("log", f64::ln)] {
            for (offsets, code) in [([0.0, 0.0], 0), ([1e-11, 0.0], 1), ([0.0, 1e-11], 1)] {
                let outputs = [0, 1].map(|row| format!("{:.18e}\n", form(amplitudes[row] + offsets[row]))).concat();
                let files = folder(&[("m", &model_file(model.clone())), ("x", "1 1\n1 -1\n"), ("y", &outputs)]);
                let found =
                    audited(&files, &["--model", "m", "--inputs", "x", "--outputs", "y", "--quantity", quantity]);
                assert_eq!(found.0, code, "{model} {quantity} {offsets:?} {}", found.1);
            }
        }
    }
}

#[test]
fn a_report_reproduces_itself_and_mismatched_files_are_refused() {
    let model =
        model_file(json!({"kind": "jastrow", "values": [1, -1], "bias": [0.5, 0], "couplings": [[0, 1], [0, 0]]}));
    let files = folder(&[
        ("m", &model),
        ("x", "1 1\n1 -1\n"),
        ("y z", "1.5\n7\n"),
        ("bits", "0 1\n1 1\n"),
        ("three", "1\n2\n3\n"),
    ]);
    let run = |inputs, outputs| certensor(&files, &["audit", "--model", "m", "--inputs", inputs, "--outputs", outputs]);
    let report = run("x", "y z").stdout;
    assert!(report.contains("a sample, 2 of 4") && report.contains("certified  -0.5"), "{report}");
    let line = shlex::split(report.split_once("reproduce").unwrap().1).unwrap();
    let again = certensor(&files, &line[1..].iter().map(String::as_str).collect::<Vec<_>>());
    assert!(again.code == Some(1) && again.stdout.contains("of 1 row, 1 outside"), "{}", again.transcript);
    for (inputs, outputs, cause) in
        [("bits", "y z", "--spins"), ("x", "three", "need 2 outputs"), ("three", "y z", "2 visible")]
    {
        let refused = run(inputs, outputs);
        assert!(refused.code == Some(2) && refused.stderr.contains(cause), "{}", refused.transcript);
    }
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn the_outputs_of_netket_and_scikit_learn_pass() {
    let files = Path::new(&std::env::var_os("CERTENSOR_SHARED").unwrap()).join("files");
    for name in ["rbm_c128_heis", "rbm_f32_tfi", "rbm_f64_tfi", "rbmmodphase_heis", "rbmsymm_f64_tfi"] {
        let inputs = if name.ends_with("heis") { "states_L12_sz0.npy" } else { "states_L12.npy" };
        let group = if name.contains("symm") { "--group symm_L12_translations.npy" } else { "" };
        let line = format!("--model {name}.mpack --inputs {inputs} --outputs {name}_logpsi.npy {group}");
        assert_eq!(audited(files.join("netket3"), &line.split_whitespace().collect::<Vec<_>>()).0, 0, "{name}");
    }
    let line = "--model sklearn_rbm.npz --inputs sklearn_states01.npy --outputs sklearn_free_energy.npy";
    assert_eq!(audited(files.join("other"), &line.split(' ').collect::<Vec<_>>()).0, 0);
}
