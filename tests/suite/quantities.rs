//! Derivatives, energies, entropies, matrices and samples, against the engine's own values of each model's claims.

use crate::audit::{audited, model_file};
use crate::support::{command_line, folder, random};
use certensor::{
    Audit, Claims, Complex64, Conversion, Enclosure, Engine, Floats, Matrix, Model, ModelOptions, Of, Questions,
    Status, Target,
};
use proptest::prelude::*;
use serde_json::{Value, json};

const PASS: Status = Status::AsStated;
const FAIL: Status = Status::Opposite;

fn model(body: &Value) -> Model {
    Engine::default().parse_model(model_file(body.clone()).as_bytes(), &ModelOptions::default()).unwrap()
}

/// The text of a parameter, by its place among all. No other number of a model has this form.
fn p(place: usize) -> String {
    format!("{}/101", 10 + place * 37 % 89)
}

/// Nested lists of the parameters from one on.
fn block(first: usize, shape: &[usize]) -> Value {
    let Some((&length, rest)) = shape.split_first() else { return p(first).into() };
    (0..length).map(|at| block(first + at * rest.iter().product::<usize>(), rest)).collect()
}

/// Each kind of model on three sites of two values, with the number of its parameters and its first value.
fn kinds() -> Vec<(Value, usize, [i32; 2])> {
    let layer = |values: &[i32], first, count| json!({"values": values, "bias": block(first, &[count])});
    let rbm =
        |w, a, b| json!({"layers": [layer(&[1, -1], a, 3), layer(&[1, -1], b, 1)], "weights": [block(w, &[3, 1])]});
    let with = |mut body: Value, key: &str, value: Value| {
        body[key] = value;
        body
    };
    let deep = [layer(&[1, -1], 10, 3), layer(&[0, 1], 13, 2), layer(&[-1, 0, 1], 15, 2)];
    let bits = json!({"layers": [layer(&[0, 1], 6, 6), layer(&[1, -1], 12, 1)], "weights": [block(0, &[6, 1])]});
    let vertices = [
        json!({"outputs": ["x", "y"], "inputs": ["bond"], "tensor": block(0, &[2, 2, 2])}),
        json!({"outputs": ["bond", "z"], "tensor": block(8, &[2, 2])}),
    ];
    let powers = [with(rbm(0, 6, 12), "exponent", json!("1/2")), with(rbm(3, 9, 13), "exponent", json!("i"))];
    vec![
        (with(rbm(0, 3, 6), "kind", json!("rbm")), 7, [1, -1]),
        (json!({"kind": "rbm", "layers": deep, "weights": [block(0, &[3, 2]), block(6, &[2, 2])]}), 17, [1, -1]),
        (json!({"kind": "powers", "powers": powers}), 14, [1, -1]),
        (json!({"kind": "one-hot", "values": [0, 1], "classes": 2, "machine": bits}), 13, [0, 1]),
        (
            json!({"kind": "jastrow", "values": [1, -1], "bias": block(9, &[3]), "couplings": block(0, &[3, 3])}),
            12,
            [1, -1],
        ),
        (
            json!({"kind": "mps", "sites": 3, "values": [1, -1], "tensors": [block(0, &[2, 2, 2])], "factor": "i"}),
            8,
            [1, -1],
        ),
        (
            json!({"kind": "mps", "values": [0, 1], "tensors": block(0, &[3, 2, 2, 2]), "left": block(24, &[2]), "right": block(26, &[2])}),
            28,
            [0, 1],
        ),
        (json!({"kind": "network", "outputs": ["x", "y", "z"], "vertices": vertices}), 12, [0, 1]),
    ]
}

fn doubles(text: &str, expression: &str) -> Floats {
    Engine::default().doubles(&Claims::text(text).expression(expression).unwrap()).unwrap()
}

fn nudged(array: &Floats, at: usize, by: f64) -> Floats {
    let mut array = array.clone();
    array.re[at] += by;
    array
}

#[test]
fn log_derivatives_are_those_that_diff_gives() {
    let engine = Engine::default();
    for (body, count, [up, down]) in kinds() {
        let (model, row) = (model(&body), [down, up, down]);
        let slope = |place: usize| {
            let text = format!("let x = {}\n{}", p(place), model.to_claims().replace(&p(place), "x"));
            doubles(&text, &format!("diff(amplitude({row:?}), x)/amplitude({row:?})")).get(0)
        };
        let outputs = Floats { shape: vec![1, count], ..Vec::from_iter((0..count).map(slope)).into() };
        let audit = Audit::of_quantity(&model, Of::LogDerivatives, None).unwrap();
        let findings =
            |outputs: Floats| engine.audit_outputs(&audit, row.map(f64::from).to_vec().into(), outputs).unwrap();
        assert_eq!(findings(outputs.clone()).status(), PASS, "{body}: {}", findings(outputs.clone()));
        for at in [0, count / 2, count - 1] {
            assert_eq!(findings(nudged(&outputs, at, 1e-12)).status(), FAIL, "{body} {at}");
        }
    }
}

/// Complex, with a long bond, three sites in one term and a constant.
const TERMS: &str = "import \"std/spin\"
let terms = on(kron(X, Y), [2, 0]) + sqrt(2)*on(Z, 1) - on(kron(kron(Z, X), Z), [0, 1, 2])/3 + on(X, 0) @ on(X, 1) + 1/2\n";

fn holds(enclosure: &Enclosure, text: &str, expression: &str) -> bool {
    let truth = Engine::default()
        .enclose(&Claims::text(text).expression(expression).unwrap(), 40)
        .unwrap()
        .enclosure()
        .unwrap();
    let width = enclosure.re.end() - enclosure.re.start();
    enclosure.re.contains(truth.re.start()) && width < certensor::BigRational::from_float(1e-11).unwrap()
}

#[test]
fn energies_are_those_of_the_dense_state() {
    let engine = Engine::default();
    for (body, _, [up, down]) in kinds() {
        let model = model(&body);
        let text = format!(
            "{TERMS}{}\nlet D = {{{up}, {down}}}\nlet H = operator(terms for s in D^3)\nlet v = [amplitude(s) for s in D^3]
             let mean(M) = re(conj(v) @ M @ v/(conj(v) @ v))
             let turned = operator(dagger(flip) @ terms @ flip for s in {{{down}, {up}}}^3) where flip = prod(on(X, j) for j in range(3))",
            model.to_claims()
        );
        let claims = Claims::text(&text);
        let rows = doubles(&text, "[s for s in D^3]");
        // The same Hamiltonian as local terms, as an operator, as a matrix, and on values in the other order.
        for name in ["terms", "H", "H + 0*H", "turned"] {
            let hamiltonian = claims.expression(name).unwrap();
            let found = engine
                .inspect(&model, &Questions { hamiltonian: Some(hamiltonian.clone()), ..Questions::default() })
                .unwrap();
            assert!(holds(&found.energy().unwrap(), &text, "mean(H)"), "{body} {name}: {found}");
            assert!(holds(&found.variance().unwrap(), &text, "mean(H @ H) - mean(H)^2"), "{body} {name}: {found}");
            let audit = Audit::of_quantity(&model, Of::LocalEnergy, Some(&hamiltonian)).unwrap();
            let local = doubles(&text, "[(H @ v)[k]/v[k] for k in range(8)]");
            let status = |outputs| engine.audit_outputs(&audit, rows.clone(), outputs).unwrap().status();
            assert_eq!(status(local.clone()), PASS, "{body} {name}");
            assert!(name != "terms" || status(nudged(&local, 5, 1e-10)) == FAIL, "{body}");
        }
        let audit = Audit::of_quantity(&model, Of::Energy, Some(&claims.expression("terms").unwrap())).unwrap();
        let energy = doubles(&text, "mean(H)");
        let status = |outputs| engine.audit_array(&audit, outputs).unwrap().status();
        assert_eq!([status(energy.clone()), status(nudged(&energy, 0, 1e-10))], [PASS, FAIL], "{body}");
    }
}

#[test]
fn entropies_are_those_of_the_reduced_state() {
    let tensors = json!([[[[1, "i/2"], [0, "1/3"]], [["-1/2", 2], ["sqrt(2)", [0, 1]]]]]);
    let ring = json!({"kind": "mps", "sites": 4, "values": [1, -1], "tensors": tensors});
    let (mut open, mut sector) = (ring.clone(), ring.clone());
    (open["left"], open["right"], sector["sector"]) = (json!([1, "i"]), json!([2, -1]), json!(0));
    for body in [ring, open, sector] {
        let model = model(&body);
        let text = model.to_claims()
            + "\nlet v = [amplitude(s) for s in {1, -1}^4]\nlet rho = outer(v, conj(v))/(conj(v) @ v)";
        let found = Engine::default().inspect(&model, &Questions { entropies: true, ..Questions::default() }).unwrap();
        let entropies = found.entropies().unwrap();
        assert_eq!(entropies.len(), 3);
        for (entropy, reduced) in entropies.iter().zip(["[2, 8], [0]", "[4, 4], [0]", "[8, 2], [1]"]) {
            assert!(
                holds(entropy, &text, &format!("entropy(partial_trace(rho, {reduced}))")),
                "{body} {reduced}: {found}"
            );
        }
    }
}

#[test]
fn a_long_chain_has_its_exact_energy_and_its_distance_from_canonical_form() {
    let aklt = std::fs::read_to_string(crate::support::root().join("examples/models/aklt.json")).unwrap();
    let mut open: Value = serde_json::from_str(&aklt).unwrap();
    (open["sites"], open["left"], open["right"]) = (json!(200), json!([1, 0]), json!([1, 1]));
    let claims =
        Claims::text("import \"std/chains\"\nlet H = operator(on_chain(aklt_bond, 200) for s in {1, 0, -1}^200)");
    let questions = Questions { hamiltonian: Some(claims.expression("H").unwrap()), ..Questions::default() };
    let found = Engine::default().inspect(&model(&open), &questions).unwrap();
    assert!(holds(&found.energy().unwrap(), "", "-2/3*199") && holds(&found.variance().unwrap(), "", "0"), "{found}");
    assert!((found.entropies().unwrap()[99].middle().re - 2f64.ln()).abs() < 1e-12, "{found}");

    // Site 1 holds the norm, and the last tensor is not quite an isometry.
    let tensors = json!([[[[1, 0]], [[0, 1]]], [[[1, 2], [3, 4]], [[5, 6], [7, 8]]], [[[1], [0]], [[0], ["11/10"]]]]);
    let mixed = model(&json!({"kind": "mps", "values": [0, 1], "tensors": tensors}));
    let found = Engine::default().inspect(&mixed, &Questions { entropies: true, ..Questions::default() }).unwrap();
    assert!(
        holds(&found.canonical_distance().unwrap(), "", "0.21") && found.to_json().contains("\"centre\": 1"),
        "{found}"
    );
}

#[test]
fn a_matrix_is_held_to_its_formula_entry_by_entry() {
    let engine = Engine::default();
    let text = format!(
        "{TERMS}let hops = operator(create(0) @ annihilate(2) + create(2) @ annihilate(0) + on(Z, 1)/10 for s in {{0, 1}}^4 if sum(s) == 2)"
    );
    for (name, dense) in [
        ("terms", "operator(terms for s in {0, 1}^3)"),
        ("hops", "hops"),
        ("hops @ hops", "hops @ hops"),
        ("kron(X, Y)", "kron(X, Y)"),
    ] {
        let (audit, matrix) =
            (Audit::of_hamiltonian(&Claims::text(&text).expression(name).unwrap()), doubles(&text, dense));
        assert_eq!(engine.audit_array(&audit, matrix.clone()).unwrap().status(), PASS, "{name}");
        for at in 0..matrix.re.len() {
            let found = engine.audit_array(&audit, nudged(&matrix, at, 1e-13)).unwrap();
            let entry = format!("[{}, {}]", at / matrix.shape[0], at % matrix.shape[0]);
            assert!(
                found.failed() == 1 && found.to_string().contains(&entry) && found.diagnoses().is_empty(),
                "{found}"
            );
        }
    }
    // Values at one position add up.
    let audit = Audit::of_hamiltonian(&Claims::text(&text).expression("on(X, 0)").unwrap());
    let status = |last: f64| {
        let matrix = Matrix::sparse([2, 2], &[1, 0, 1], &[0, 1, 0], &vec![0.25, 1.0, last].into()).unwrap();
        engine.audit_matrix(&audit, matrix).unwrap().status()
    };
    assert_eq!([0.75, 1.0, f64::NAN].map(status), [PASS, FAIL, FAIL]);
}

#[test]
fn a_sampler_fails_only_if_its_distribution_is_wrong() {
    const SITES: usize = 4;
    let couplings =
        Vec::from_iter((0..SITES).map(|j| Vec::from_iter((0..SITES).map(|k| if k == j + 1 { 0.25 } else { 0.0 }))));
    let chain = model(&json!({"kind": "jastrow", "values": [1, -1], "bias": vec![0; SITES], "couplings": couplings}));
    let audit = Audit::of_quantity(&chain, Of::Samples, None).unwrap();
    // Each sample is drawn anew with some chance, and otherwise repeats the last.
    let draw = |seed: u64, count: usize, coupling: f64, renewal: f64| {
        let (mut random, mut row, mut all) = (random(seed), [1.0; SITES], Vec::new());
        let mut chance = |chance: f64| f64::from(random.next_u32()) / 2f64.powi(32) < chance;
        for sample in 0..count {
            for site in 0..if sample == 0 || chance(renewal) { SITES } else { 0 } {
                let is_alike = chance(if site == 0 { 0.5 } else { 1.0 / (1.0 + (-4.0 * coupling).exp()) });
                row[site] = row[site.saturating_sub(1)] * if is_alike { 1.0 } else { -1.0 };
            }
            all.extend(row);
        }
        Engine::default().audit_array(&audit, Floats { shape: vec![count, SITES], ..all.into() }).unwrap()
    };
    for seed in crate::support::seeds(20) {
        assert_eq!([1.0, 0.03].map(|renewal| draw(seed, 8000, 0.25, renewal).status()), [PASS; 2], "{seed}");
    }
    let wrong = draw(0, 100_000, 0.27, 1.0);
    assert!(
        wrong.status() == FAIL
            && wrong.to_string().contains("no proof")
            && wrong.to_json().contains("false_alarm_rate"),
        "{wrong}"
    );
    assert_eq!([draw(0, 100, 0.25, 1.0), draw(0, 8000, 0.25, 0.001)].map(|few| few.status()), [Status::Undecided; 2]);
}

#[test]
fn a_function_may_give_an_array() {
    let claims = Claims::text(
        "let softmax(x) = [exp(y) for y in x]/sum(exp(y) for y in x)\nlet turn(t) = [[cos(t), -sin(t)], [sin(t), cos(t)]]",
    );
    let mut audit = Audit::of_function(&claims, "softmax").unwrap();
    (audit.length, audit.only_real) = (Some(2.try_into().unwrap()), true);
    let run = |shift: fn(&[f64]) -> f64| {
        let row =
            |x: &[f64]| [0, 1].map(|k| (x[k] - shift(x)).exp() / ((x[0] - shift(x)).exp() + (x[1] - shift(x)).exp()));
        Engine::default()
            .audit(&audit, |x| Ok(Floats { re: x.re.chunks(2).flat_map(row).collect(), ..x.clone() }))
            .unwrap()
    };
    let stable = run(|x| x[0].max(x[1]));
    assert_eq!((stable.status(), run(|_| 0.0).diagnoses()), (PASS, vec!["overflow"]), "{stable}");

    let (audit, angles) = (Audit::of_function(&claims, "turn").unwrap(), vec![0.3f64, 1.0, 2.5]);
    let findings = |last: f64| {
        let entries = Vec::from_iter(angles.iter().flat_map(|t| [t.cos(), -t.sin(), t.sin(), last * t.cos()]));
        Engine::default()
            .audit_outputs(&audit, angles.clone().into(), Floats { shape: vec![3, 2, 2], ..entries.into() })
            .unwrap()
    };
    assert_eq!([1.0, 1.0 + 1e-13].map(|last| findings(last).status()), [PASS, FAIL]);
    assert_eq!(findings(-1.0).places(), ["entries fail only at [1, 1]"]);
}

#[test]
fn arrays_read_back_within_their_bound() {
    let engine = Engine::default();
    let bits = json!({"kind": "rbm", "layers": [{"values": [2, 0], "bias": block(0, &[3])}, {"values": [0, 1], "bias": ["i/3", "1/7"]}],
                      "weights": [block(3, &[3, 2])], "sector": 2});
    let sources =
        kinds().into_iter().map(|kind| kind.0).filter(|body| body["kind"] == "mps" || body["kind"] == "jastrow");
    for body in sources.chain([bits]) {
        let (source, to) = (model(&body), (body["kind"] == "jastrow").then_some(Target::Rbm));
        let converted = engine.convert(&source, Conversion { to, as_arrays: true, ..Conversion::default() }).unwrap();
        let copy = engine.parse_model(converted.bytes(), &ModelOptions::default()).unwrap();
        assert_eq!(copy.to_string().contains("add up to 2"), body["sector"] == 2, "{copy}");
        let values = &body.get("values").unwrap_or(&body["layers"][0]["values"]).to_string();
        let all = |model: &Model| {
            let every = Claims::text(model.to_claims())
                .expression(&format!("[amplitude(s) for s in {{{}}}^3]", values.trim_matches(['[', ']'])));
            let found = engine.enclose(&every.unwrap(), 30).unwrap();
            Vec::from_iter((0..8).map(|at| found.get(at).unwrap().enclosure().unwrap()))
        };
        let moved = all(&source).into_iter().zip(all(&copy)).map(|(old, new)| {
            let gap = [old.re.start() - new.re.start(), old.im.start() - new.im.start()].map(|x| x.clone()..=x);
            (Enclosure { re: gap[0].clone(), im: gap[1].clone() }.middle(), old.middle())
        });
        let (gaps, sizes): (Vec<Complex64>, Vec<Complex64>) = moved.unzip();
        let note = converted.notes().last().unwrap();
        let bound: f64 = note.split("at most ").nth(1).unwrap().split(' ').next().unwrap().parse().unwrap();
        let norm = |list: &[Complex64]| list.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        // The sum of the moduli of a machine's terms is at least its amplitude, and here not much more.
        let change = if note.contains("2-norm") { norm(&gaps) } else { norm(&gaps) / norm(&sizes) };
        assert!(0.0 < change && change <= bound && bound < 1e-13, "{body}: {change} {note}");
    }
}

#[test]
fn the_command_audits_and_reports_each_quantity() {
    let jastrow =
        model_file(json!({"kind": "jastrow", "values": [1, -1], "bias": [0, 0], "couplings": [[0, 0], [0, 0]]}));
    let claims =
        "import \"std/spin\"\nlet H = on(X, 0) + on(kron(Z, Z), [0, 1])\nlet up = on(Sp(1/2), 0)\nlet far = on(X, 2)";
    let files = folder(&[
        ("m", &jastrow),
        ("h", claims),
        ("x", "1 1\n1 -1\n"),
        ("e", "2\n0\n"),
        ("one", "1\n"),
        ("two", "2\n"),
        ("matrix", "1 0 1 0\n0 -1 0 1\n1 0 -1 0\n0 1 0 1\n"),
    ]);
    for options in [
        "--model m --of local-energy --with h --hamiltonian H --inputs x --outputs e",
        "--model m --of energy --with h --hamiltonian H --outputs one",
        "--model m --of variance --with h --hamiltonian H --outputs one",
        "--with h --hamiltonian H --outputs matrix",
    ] {
        assert_eq!(audited(&files, &Vec::from_iter(options.split(' '))).0, 0, "{options}");
    }
    for (line, cause) in [
        ("audit --model m --of local-energy --inputs x --outputs e", "needs a --hamiltonian"),
        ("audit --model m --with h --hamiltonian H --inputs x --outputs e", "say with --of"),
        ("audit --model m --of log-derivatives --inputs x --outputs e", "outputs of the shape [6]"),
        ("audit --model m --of energy --with h --hamiltonian H --run 'true {inputs} {outputs}'", "no inputs to choose"),
        ("audit --model m --outputs e", "need their --inputs"),
        ("audit --with h --hamiltonian far --outputs matrix", "the formula has 8 states"),
        ("inspect m --with h --hamiltonian up", "not Hermitian"),
        ("inspect m --with h --hamiltonian far", "there is no site 2"),
        ("inspect m --with h --hamiltonian H --sector 0", "leads out of the state's sector"),
        ("inspect m --with h --hamiltonian H/0", "division by zero"),
        ("inspect m --entropies", "needs an MPS"),
    ] {
        command_line(&files, line).ends(2, cause);
    }
    command_line(&files, "audit --model m --of ratios --inputs x --outputs two").ends(1, "scaled-output");
    let line = "audit --with h --hamiltonian '(2*H if 1 < 2 else H)' --outputs matrix --html page.html --format junit";
    for _ in ["new", "replaced"] {
        command_line(&files, line)
            .ends(1, "<failure message=\"fail: of 4 rows")
            .ends(1, "1 &lt; 2")
            .ends(1, "scaled-term");
    }
    let page = std::fs::read_to_string(files.path().join("page.html")).unwrap();
    assert!(page.contains("1 &lt; 2") && !page.contains("1 < 2") && page.contains("error against allowance"), "{page}");
}
