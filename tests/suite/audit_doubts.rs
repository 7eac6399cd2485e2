//! Audits that could mislead: by passing a wrong program, by failing a right one, or in what they report.

use crate::audit::{audited, model_file};
use crate::support::{folder, random};
use certensor::{
    Audit, Claims, Complex64, Engine, Findings, Float, Floats, Limits, Model, ModelOptions, Quantity, Status,
};
use proptest::prelude::*;
use serde_json::{Value, json};
use std::time::Duration;

const PASS: Status = Status::AsStated;
const FAIL: Status = Status::Opposite;

fn engine() -> Engine<'static> {
    Engine::new(Limits { timeout: Duration::from_secs(600), ..Limits::default() })
}

fn model(body: Value) -> Model {
    let files = folder(&[("m", &model_file(body))]);
    let options = ModelOptions { quantity: Some(Quantity::Amplitude), ..ModelOptions::default() };
    engine().read_model(files.path().join("m"), &options).unwrap()
}

fn function(body: &str) -> Audit {
    Audit::of_function(&Claims::text(format!("let f(x) = {body}")), "f").unwrap()
}

fn real_function(body: &str) -> Audit {
    with(function(body), |audit| audit.only_real = true)
}

fn with(mut audit: Audit, change: impl FnOnce(&mut Audit)) -> Audit {
    change(&mut audit);
    audit
}

fn table(entries: Vec<f64>, width: usize) -> Floats {
    Floats { shape: vec![entries.len() / width, width], ..entries.into() }
}

fn given(audit: &Audit, inputs: impl Into<Floats>, outputs: impl Into<Floats>) -> Findings {
    engine().audit_outputs(audit, inputs.into(), outputs.into()).unwrap()
}

/// A program of one row, which refuses complex inputs.
fn run(audit: &Audit, program: impl Fn(&[f64]) -> f64) -> Findings {
    let whole = |inputs: &Floats| match inputs.im {
        Some(_) => Err("they are complex".into()),
        None => Ok(Vec::from_iter(inputs.re.chunks(inputs.re.len() / inputs.shape[0]).map(&program)).into()),
    };
    engine().audit(audit, whole).unwrap()
}

fn json(findings: &Findings) -> Value {
    serde_json::from_str(&findings.to_json()).unwrap()
}

#[test]
fn rows_are_drawn_from_a_state_that_lives_in_few() {
    const SITES: usize = 30;
    // The bond counts the spins that are up.
    let counter = [[[1, 0, 0], [0, 1, 0], [0, 0, 1]], [[0, 1, 0], [0, 0, 1], [0, 0, 0]]];
    let open = json!({"kind": "mps", "sites": SITES, "values": [0, 1], "tensors": [counter], "left": [1, 0, 0], "right": [0, 0, 1]});
    let mut ring = json!({"kind": "mps", "values": [0, 1], "tensors": vec![counter; SITES]});
    ring["tensors"][0] = json!([[[0, 0, 0], [0, 0, 0], [1, 0, 0]], [[0, 0, 0], [0, 0, 0], [0, 1, 0]]]);
    let zeros = vec![0; SITES];
    let jastrow =
        json!({"kind": "jastrow", "values": [0, 1], "bias": zeros, "couplings": vec![&zeros; SITES], "total": 2});
    for body in [open, ring, jastrow] {
        let audit = Audit::of_model(&model(body));
        assert_eq!(run(&audit, |s| f64::from(s.iter().sum::<f64>() == 2.0)).status(), PASS);
        assert!(run(&audit, |_| 0.0).failed() > 50);
    }

    // Each hidden spin gives 2 if its site is up, and 0 if it is down. Every third site is inverted.
    let sign = |site: usize| if site.is_multiple_of(3) { -1.0 } else { 1.0 };
    let weight = |site, hidden| if site == hidden { format!("{}*pi*i/4", sign(site)) } else { "0".into() };
    let weights = Vec::from_iter((0..SITES).map(|site| Vec::from_iter((0..SITES).map(|hidden| weight(site, hidden)))));
    let layers =
        [json!({"values": [1, -1], "bias": zeros}), json!({"values": [1, -1], "bias": vec!["-pi*i/4"; SITES]})];
    let audit = Audit::of_model(&model(json!({"kind": "rbm", "layers": layers, "weights": [weights]})));
    assert_eq!(run(&audit, |s| (0..SITES).map(|site| 1.0 + sign(site) * s[site]).product()).status(), PASS);
    assert_eq!(run(&audit, |_| 0.0).failed(), 1);
}

#[test]
fn rows_that_zeros_would_pass_decide_nothing() {
    let pair =
        json!({"kind": "jastrow", "values": [0, 1], "bias": [-30, 0], "couplings": [[0, 0], [0, 0]], "total": 1});
    let audit = Audit::of_model(&model(pair));
    let status =
        |audit: &Audit, rows: &[f64], outputs: &[f64]| given(audit, table(rows.into(), 2), outputs.to_vec()).status();
    assert_eq!(status(&audit, &[0.0, 0.0, 1.0, 1.0], &[0.0, 0.0]), Status::Undecided);
    assert_eq!(status(&audit, &[0.0, 0.0, 1.0, 1.0], &[0.0, 1e-9]), FAIL);
    assert_eq!(status(&audit, &[0.0, 0.0, 0.0, 1.0], &[0.0, 1.0]), PASS);
    let loose = with(audit.clone(), |audit| audit.atol = Some(1e-8));
    assert_eq!(status(&loose, &[1.0, 0.0], &[0.0]), Status::Undecided);
    let free = with(audit, |audit| audit.up_to_constant = true);
    assert_eq!(status(&free, &[0.0, 1.0, 0.0, 1.0], &[7.0, 7.0]), Status::Undecided);
    assert_eq!(status(&free, &[0.0, 1.0, 1.0, 0.0], &[7.0, 7.0 * (-30f64).exp()]), PASS);

    assert_eq!(given(&function("exp(x)"), vec![-800.0], vec![0.0]).status(), Status::Undecided);
    assert_eq!(given(&function("max(x, 0)"), vec![-800.0], vec![0.0]).status(), PASS);
    assert_eq!(run(&real_function("1 if 5.1 < x < 5.2 else 0"), |_| 0.0).status(), Status::Undecided);
}

#[test]
fn a_narrow_type_passes_only_if_it_is_named() {
    let (inputs, audit) = (vec![0.3f64, 1.7, 2.9], function("exp(x)"));
    let outputs = Vec::from_iter(inputs.iter().map(|x| x.exp() as f32));
    assert_eq!(given(&audit, inputs.clone(), outputs.clone()).diagnoses(), ["single-precision"]);
    let named = with(audit.clone(), |audit| (audit.dtype, audit.only_real) = (Some(Float::Single), true));
    assert_eq!(given(&named, inputs.clone(), outputs.clone()).status(), PASS);
    assert_eq!(given(&named, inputs.clone(), Vec::from_iter(outputs.iter().map(|y| y * 1.00001))).status(), FAIL);
    let narrow = Vec::from_iter(inputs.iter().map(|&x| x as f32));
    assert_eq!(given(&audit, narrow.clone(), outputs.clone()).status(), PASS);
    let halves = Floats { float: Some(Float::Half), ..vec![1.349609375, 5.47265625, 18.171875].into() };
    assert_eq!(given(&audit, narrow, halves).diagnoses(), ["half-precision"]);

    // The inputs are those that the type holds, so a jump is on the same side for both.
    let floor = with(real_function("floor(x)"), |audit| audit.dtype = Some(Float::Single));
    assert_eq!(run(&floor, |x| (x[0] as f32).floor().into()).status(), PASS);
}

#[test]
fn the_command_takes_a_type_real_numbers_and_settings() {
    let files = folder(&[
        ("f.claims", "let c = 1\nlet f(x) = c*log(x)"),
        ("x", "2\n-2\n"),
        ("y", "1.38629436491989061\nnan\n"),
    ]);
    let audit = |options: &str| {
        let line = format!("--with f.claims --function f --inputs x --outputs y --set c=2 {options}");
        audited(&files, &Vec::from_iter(line.split(' ')))
    };
    assert_eq!(["--real", "--dtype float32"].map(|options| audit(options).0), [1, 1]);
    let (code, found) = audit("--real --dtype float32");
    assert_eq!((code, &found["float"], &found["set"]), (0, &json!("float32"), &json!({"c": "2"})));
}

#[test]
fn a_value_that_is_not_real_is_tried() {
    assert_eq!(run(&function("log(x)"), |x| x[0].ln()).diagnoses(), ["real-only"]);
    assert_eq!(run(&real_function("log(x)"), |x| x[0].ln()).status(), PASS);
    assert_eq!(run(&real_function("log(x)"), |x| x[0].abs().ln()).failed(), 168);
    assert_eq!(run(&real_function("acos(x)"), |x| x[0].clamp(-1.0, 1.0).acos()).status(), FAIL);
    assert_eq!(given(&function("sqrt(x)"), vec![4.0, -4.0], vec![2.0, f64::NAN]).failed(), 1);
}

#[test]
fn a_cut_is_met_from_the_side_that_a_zero_names() {
    let status = |body, x: Complex64, y: Complex64| given(&function(body), vec![x], vec![y]).status();
    let root = |zero: f64, im: f64| status("sqrt(x)", Complex64::new(-4.0, zero), Complex64::new(0.0, im));
    assert_eq!([root(0.0, 2.0), root(0.0, -2.0), root(-0.0, 2.0), root(-0.0, -2.0)], [PASS, FAIL, PASS, PASS]);
    assert_eq!(status("asin(x)", 2.0.into(), Complex64::new(std::f64::consts::FRAC_PI_2, 2f64.acosh())), PASS);
}

#[test]
fn spins_are_tried_as_integers_too() {
    let audit = Audit::of_model(&model(json!({"kind": "jastrow", "values": [1, -1], "bias": [1], "couplings": [[0]]})));
    let program = |inputs: &Floats| {
        let exp = |s: &f64| if inputs.float.is_some() { s.exp() } else { (*s as f32).exp().into() };
        Ok(Vec::from_iter(inputs.re.iter().map(exp)).into())
    };
    let found = json(&engine().audit(&audit, program).unwrap());
    let failed = Vec::from_iter(found["batches"].as_array().unwrap().iter().map(|batch| &batch["failed"]));
    assert_eq!((&found["verdict"], &found["points"], failed), (&json!("fail"), &json!(2), vec![&json!(0), &json!(2)]));
}

type Matrix = Vec<Vec<f64>>;

fn times(a: &Matrix, b: &Matrix) -> Matrix {
    let entry = |row: &[f64], column: usize| row.iter().zip(b).map(|(a, b)| a * b[column]).sum();
    a.iter().map(|row| (0..b[0].len()).map(|column| entry(row, column)).collect()).collect()
}

#[test]
fn an_mps_passes_in_any_order_of_contraction() {
    // Diagonal matrices, turned at each bond by a reflection. Both ends pick an entry that is small if the spin is up, so a
    // block from the middle is far greater than the amplitude.
    const SITES: usize = 8;
    const BOND: usize = 5;
    let mut random = random(1);
    let mut real = || f64::from(random.next_u32()) / 2e9 - 1.0;
    let square = |entry: &mut dyn FnMut(usize, usize) -> f64| -> Matrix {
        (0..BOND).map(|a| (0..BOND).map(|b| entry(a, b)).collect()).collect()
    };
    let mut reflection = || {
        let v = [(); BOND].map(|()| real());
        square(&mut |a, b| f64::from(a == b) - 2.0 * v[a] * v[b] / v.iter().map(|x| x * x).sum::<f64>())
    };
    let mut gauges = Vec::from_iter((0..=SITES).map(|_| reflection()));
    gauges[0] = vec![Vec::from_iter((0..BOND).map(|a| f64::from(a == 0)))];
    gauges[SITES] = Vec::from_iter((0..BOND).map(|a| vec![f64::from(a == 0)]));
    let mut matrix = |site: usize, up: usize| {
        times(
            &times(
                &gauges[site],
                &square(&mut |a, b| {
                    f64::from(a == b) * (1.0 + real() / 4.0) * if a == 0 && up == 1 { 1e-3 } else { 1.0 }
                }),
            ),
            &gauges[site + 1],
        )
    };
    let tensors = Vec::from_iter((0..SITES).map(|site| [0, 1].map(|up| matrix(site, up))));
    let audit = Audit::of_model(&model(json!({"kind": "mps", "values": [0, 1], "tensors": tensors})));
    let rows = Vec::from_iter((0..SITES << SITES).map(|place| ((place / SITES) >> (place % SITES) & 1) as f64));
    let mut contract = |row: &[f64]| {
        let mut blocks = Vec::from_iter(row.iter().zip(&tensors).map(|(&up, tensor)| tensor[up as usize].clone()));
        while blocks.len() > 1 {
            let bond = random.next_u32() as usize % (blocks.len() - 1);
            let right = blocks.remove(bond + 1);
            blocks[bond] = times(&blocks[bond], &right);
        }
        blocks[0][0][0]
    };
    let outputs = Vec::from_iter(rows.chunks(SITES).map(&mut contract));
    let found = given(&audit, table(rows.clone(), SITES), outputs.clone());
    assert_eq!(found.status(), PASS, "{found}");
    let found = given(&audit, table(rows, SITES), Vec::from_iter(outputs.iter().map(|y| y * (1.0 + 1e-9))));
    assert!(found.failed() > SITES && !found.diagnoses().contains(&"single-precision"), "{found}");
}

/// As C's `%.{digits}g`, but for the form of the exponent.
fn general(x: f64, digits: usize) -> String {
    format!("{x:.*e}", digits - 1).parse::<f64>().unwrap().to_string()
}

#[test]
fn text_is_allowed_half_of_its_last_unit() {
    type Format = fn(f64) -> String;
    type Slip = fn(f64) -> f64;
    let xs = Vec::from_iter((0..12).map(|k| f64::from(k) * 21.0 / 11.0 - 12.01));
    let audit = |input: Format, output: Format, slip: Slip| {
        let x = String::from_iter(xs.iter().map(|&x| input(x) + "\n"));
        let y = String::from_iter(xs.iter().map(|&x| output(slip(x.exp())) + "\n"));
        let files = folder(&[("f.claims", "let f(x) = exp(x)"), ("x", &x), ("y", &y)]);
        let words = ["audit", "--with", "f.claims", "--function", "f", "--inputs", "x", "--outputs", "y"];
        crate::support::certensor(&files, &words)
    };
    let [whole, fixed, short]: [Format; 3] = [|x| format!("{x:.17e}"), |x| format!("{x:.6}"), |x| general(x, 6)];
    let cases: [(Format, Format, Slip); 7] = [
        (whole, fixed, |y| y + 1.1e-6),
        (whole, |y| format!("{y:.2}"), |y| y + 0.011),
        (whole, short, |y| y * 1.000011),
        (whole, |y| format!("{y:.3e}"), |y| y * 1.0011),
        (short, short, |y| y * 1.0002),
        (fixed, fixed, |y| y * 1.000002),
        (fixed, short, |y| y * 1.00002),
    ];
    for (input, output, slip) in cases {
        let [right, wrong] = [audit(input, output, |y| y), audit(input, output, slip)];
        assert_eq!([right.code, wrong.code], [Some(0), Some(1)], "{}{}", right.transcript, wrong.transcript);
    }
    let doubtful = audit(short, whole, |y| y);
    assert!(doubtful.code == Some(2) && doubtful.stderr.contains("printed to 6 digits"), "{}", doubtful.transcript);
    assert_eq!(audit(short, whole, |y| y * 1.001).code, Some(1));

    // Short numbers are exact.
    for (x, y) in [("0.52\n2.5\n", "0.5\n2.5\n"), ("5.4e-17\n", "5e-17\n")] {
        let files = folder(&[("f.claims", "let f(x) = x"), ("x", x), ("y", y)]);
        assert_eq!(audited(&files, &["--with", "f.claims", "--function", "f", "--inputs", "x", "--outputs", "y"]).0, 1);
    }
}

#[test]
fn a_row_that_passes_shows_its_whole_allowance() {
    let (audit, rows) = (function("sum(x)"), table(vec![100.0, -99.0, 1.0, 1.0, 2.0, 3.0], 3));
    let allowance = |findings: &Findings| json(findings)["worst"]["allowance"].as_f64().unwrap() / f64::EPSILON / 4.0;
    assert!((allowance(&given(&audit, rows.clone(), vec![2.0, 6.0])) - 202.0).abs() < 1e-9);
    // The other row fails, which is not this one's fault.
    let alone = given(&with(audit, |audit| audit.row = Some(1)), rows, vec![f64::INFINITY, 6.0]);
    assert!((allowance(&alone) - 12.0).abs() < 1e-9 && alone.status() == PASS && alone.diagnoses().is_empty());
}

#[test]
fn overflow_is_named_beside_other_faults_and_only_where_it_occurs() {
    let diagnoses = |body, inputs: &[f64], program: fn(f64) -> f64| {
        let found = given(&function(body), inputs.to_vec(), Vec::from_iter(inputs.iter().copied().map(program)));
        assert_eq!(found.status(), FAIL);
        found.diagnoses()
    };
    assert_eq!(diagnoses("log(cosh(x))", &[1e-9, 1.0, 1000.0], |x| x.cosh().ln()), ["overflow"]);
    assert_eq!(diagnoses("log(exp(x) - 1)", &[1e-20, 1.0, 710.0], |x| (x.exp() - 1.0).ln()), ["overflow"]);
    assert_eq!(diagnoses("log(cosh(100*x))", &[1e-9, 8.0], |x| (100.0 * x).cosh().ln()), ["overflow"]);
    assert_eq!(diagnoses("abs(x)", &[1e-200, 8.0], |x| (x * x).sqrt()), ["overflow"]);
    assert!(diagnoses("log(1 - tanh(x))", &[1.0, 25.0], |x| (1.0 - x.tanh()).ln()).is_empty());
    assert!(diagnoses("tanh(x)", &[1.0, 2.0, 1000.0], |_| f64::NAN).is_empty());
    assert!(diagnoses("tanh(x)", &[1.0, 2.0, 1000.0], |_| 0.0).is_empty());
}

#[test]
fn a_failure_at_a_real_input_does_not_hide_the_complex_ones() {
    let program = |inputs: &Floats| {
        Ok(Vec::from_iter(inputs.entries().map(|z| if z == 1e-300.into() { 0.0.into() } else { z.conj() })).into())
    };
    let found = engine().audit(&function("x"), program).unwrap();
    let batches = &json(&found)["batches"];
    assert!(batches[0]["failed"] == 1 && batches[1]["failed"].as_u64().unwrap() > 1000, "{found}");
    assert!(found.diagnoses().contains(&"conjugated"), "{found}");
}

#[test]
fn rows_that_were_decided_outlast_a_time_out() {
    // No budget suffices for the last row.
    let audit = function("x if x < 100 else sum(sin(k*k) for k in range(10^12))");
    let engine = Engine::new(Limits { timeout: Duration::from_secs(8), ..Limits::default() });
    let found = json(&engine.audit_outputs(&audit, vec![1.0, 2.0, 200.0].into(), vec![1.0, 2.5, 0.0].into()).unwrap());
    assert_eq!([&found["verdict"], &found["failed"], &found["undecided"]], [&json!("fail"), &json!(1), &json!(1)]);
}
