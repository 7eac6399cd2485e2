//! `certensor convert`, checked by evaluating the files that it writes.

mod plain;

use crate::support::{Run, certensor, root};
use fastrand::Rng;
use num_complex::Complex64;
use plain::{File, list};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

/// A model, and what became of it.
struct Conversion {
    folder: TempDir,
    run: Run,
}

fn model(kind: &str, mut fields: Value) -> Value {
    (fields["format"], fields["version"], fields["kind"]) = ("certensor-model".into(), 1.into(), kind.into());
    fields
}

fn example(name: &str) -> Value {
    serde_json::from_slice(&fs::read(root().join("examples/models").join(name)).unwrap()).unwrap()
}

/// Nested lists of complex numbers, of which about this share is 0.
fn random(rng: &mut Rng, shape: &[usize], zeros: f64) -> Value {
    match shape {
        [] if rng.f64() < zeros => 0.into(),
        [] => json!([2.0 * rng.f64() - 1.0, 2.0 * rng.f64() - 1.0]),
        [size, rest @ ..] => (0..*size).map(|_| random(rng, rest, zeros)).collect(),
    }
}

fn attempt(source: &str, options: &str) -> Conversion {
    let folder = crate::support::folder(&[("in.json", source)]);
    let line = format!("convert in.json --out out.json {options}");
    Conversion { run: certensor(&folder, &line.split(' ').collect::<Vec<_>>()), folder }
}

#[track_caller]
fn convert(source: &Value, options: &str) -> Conversion {
    let conversion = attempt(&source.to_string(), options);
    assert_eq!(conversion.run.code, Some(0), "{}", conversion.run.transcript);
    conversion
}

/// Every configuration of spins with these values.
fn configurations(values: &[f64], sites: usize) -> Vec<Vec<f64>> {
    let longer = |rows: Vec<Vec<f64>>, _| {
        rows.iter().flat_map(|row| values.iter().map(|v| [&row[..], &[*v]].concat())).collect()
    };
    (0..sites).fold(vec![Vec::new()], longer)
}

impl Conversion {
    fn file(&self, name: &str) -> File {
        File::read(&self.folder.path().join(name))
    }

    fn result(&self) -> File {
        self.file("out.json")
    }

    fn amplitudes(&self, rows: &[Vec<f64>]) -> [Vec<Complex64>; 2] {
        [self.file("in.json"), self.result()].map(|file| rows.iter().map(|s| file.amplitude(s)).collect())
    }

    #[track_caller]
    fn assert_equal(&self, rows: &[Vec<f64>]) {
        let [source, result] = self.amplitudes(rows);
        let size = source.iter().map(|z| z.norm()).fold(0.0, f64::max);
        assert!(size > 0.0);
        for ((s, a), b) in rows.iter().zip(source).zip(result) {
            assert!((a - b).norm() <= 1e-10 * size, "{s:?}: {a} became {b}\n{}", self.run.transcript);
        }
    }

    /// The number that follows some words of the output.
    fn figure(&self, before: &str, after: &str) -> f64 {
        let line = self.run.stdout.lines().find(|line| line.contains(before) && line.contains(after)).unwrap();
        line.split_once(before).unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    }

    /// The engine's value of the result, by way of its claims.
    fn by_claims(&self, s: &[f64]) -> Complex64 {
        assert_eq!(
            certensor(&self.folder, &["convert", "out.json", "--to", "claims", "--out", "out.claims"]).code,
            Some(0)
        );
        let run = certensor(
            &self.folder,
            &["eval", &format!("amplitude({s:?})"), "--with", "out.claims", "--format", "json"],
        );
        let value: Value = serde_json::from_str(&run.stdout).expect(&run.transcript);
        let part = |name: &str| value["value"][name]["mid"].as_str().unwrap().parse().unwrap();
        Complex64::new(part("re"), part("im"))
    }
}

fn bits(count: usize) -> usize {
    count.next_power_of_two().ilog2() as usize
}

#[test]
fn random_rings_with_zeros_become_exact_machines() {
    let mut rng = Rng::with_seed(1);
    for (d, bond) in [2, 3].into_iter().flat_map(|d| (2..=5).map(move |bond| (d, bond))) {
        let values: Vec<f64> = (0..d as u32).map(f64::from).collect();
        let tensors = random(&mut rng, &[3, d, bond, bond], 0.25);
        let conversion = convert(&model("mps", json!({"values": values, "tensors": tensors})), "--to rbm");
        conversion.assert_equal(&configurations(&values, 3)[..8]);
        let [visible, first, second] = conversion.result().layers()[..] else { panic!("two hidden layers") };
        let tied = if d > 2 { bits(d) } else { 0 };
        assert_eq!((visible, second), (3, 3 * (bits(bond) + tied)));
        assert!(first <= 3 * (2 << (bits(d) + 2 * bits(bond))), "{first}");
        let s = [values[d - 1], 0.0, 1.0];
        assert!((conversion.by_claims(&s) - conversion.file("in.json").amplitude(&s)).norm() < 1e-12);
    }
}

#[test]
fn chains_of_every_form_become_exact_machines_and_come_back() {
    let mut rng = Rng::with_seed(2);
    let (left, right) = (random(&mut rng, &[3], 0.0), random(&mut rng, &[3], 0.0));
    let open = [[2, 1, 2], [2, 2, 3], [2, 3, 1]].map(|shape| random(&mut rng, &shape, 0.2));
    let cases = [
        json!({"values": [1, -1], "tensors": open, "factor": "2/3*i"}),
        json!({"values": [0.5, -0.5], "sites": 3, "tensors": random(&mut rng, &[1, 2, 3, 3], 0.2), "left": left, "right": right}),
        json!({"values": [4, -2, 0.25, 1, 3], "tensors": random(&mut rng, &[3, 5, 1, 1], 0.2)}),
        json!({"values": [7], "sites": 3, "tensors": random(&mut rng, &[1, 1, 2, 2], 0.0)}),
        json!({"values": [0, 1], "sites": 3, "tensors": [[[[1, 0], [0, 0]], [[0, 0], [0, 1]]]]}),
        json!({"values": [0, 1], "sites": 3, "tensors": [[[[1, 1], [1, -1]], [["i", 1], [-1, 1]]]]}),
        json!({"values": [0, 1], "sites": 3, "tensors": [[[[1, 2], [3, 6]], [["sqrt(2)", "sqrt(8)"], [-5, -10]]]]}),
        json!({"values": [0, 1], "sites": 3, "tensors": [[[[1]], [[1]]]]}),
    ];
    for fields in cases {
        let values: Vec<f64> = list(&fields["values"]).iter().map(|value| value.as_f64().unwrap()).collect();
        let conversion = convert(&model("mps", fields), "--to rbm");
        conversion.assert_equal(&configurations(&values, 3));
        convert(&conversion.result().json, "--to mps").assert_equal(&configurations(&values, 3));
    }
    let nothing = convert(&model("mps", json!({"values": [0, 1, 2], "tensors": [[[[0]], [[0]], [[0]]]]})), "--to rbm");
    assert_eq!(nothing.by_claims(&[2.0]), Complex64::ZERO);
    let one = convert(
        &model("mps", json!({"values": [0, 1], "tensors": [[[[1, 2], [3, 4]], [[1, 5], [6, -1]]]]})),
        "--to rbm",
    );
    assert!((one.result().amplitude(&[0.0]) - 5.0).norm() + one.result().amplitude(&[1.0]).norm() < 1e-13);
}

#[test]
fn the_aklt_state_goes_both_ways() {
    let rows = configurations(&[1.0, 0.0, -1.0], 4);
    let mut ring = example("aklt.json");
    ring["sites"] = 4.into();
    let (machine, chain) = (convert(&ring, "--to rbm"), convert(&example("aklt_rbm.json"), "--to mps"));
    machine.assert_equal(&rows);
    assert!(machine.result().layers()[1] <= 4 * 48);
    assert_eq!(machine.by_claims(&[1.0, 1.0, 0.0, 0.0]), Complex64::ZERO);
    assert!(chain.run.stdout.contains("bonds of size 2 (x4)") && chain.run.stdout.contains("[1, 2, 1] (x4)"));
    let (paper, eq11) = (machine.file("in.json"), chain.result());
    assert!(rows.iter().all(|s| (paper.amplitude(s) - eq11.amplitude(s)).norm() < 1e-12));
}

#[test]
fn the_papers_route_has_its_counts_and_keeps_its_bound() {
    let mut rng = Rng::with_seed(3);
    for d in [2, 3] {
        let (values, tensor) = ((0..d as u32).map(f64::from).collect::<Vec<_>>(), random(&mut rng, &[d, 2, 2], 0.25));
        let entries = || list(&tensor).iter().flat_map(list).flat_map(list);
        let count =
            |part: usize, sign: f64| entries().filter(|z| z[part].as_f64().is_some_and(|x| x * sign > 0.0)).count();
        let (n, k) =
            (bits(d) + 2, [count(0, 1.0), count(0, -1.0), count(1, 1.0), count(1, -1.0)].into_iter().max().unwrap());
        let source = model("mps", json!({"values": values, "sites": 2, "tensors": [tensor]}));
        let conversion = convert(&source, "--to rbm --method paper --epsilon 1e-2");
        // Corollary D.9.1, then the spin that ties three values to two bits.
        let first = 36 * k * n * n + 6 * n * n + 36 * k * k * n + 54 * k * n + 8 * n + 6 * k * k + 8 * k + 1;
        let second = 6 * n * k + n + 2 * k + 2 + 1;
        assert_eq!(conversion.result().layers(), [2, 2 * (first + d - 2), 2 * (second + 2 * (d - 2))]);
        let [source, result] = conversion.amplitudes(&configurations(&values, 2));
        let error = source.iter().zip(&result).map(|(a, b)| (a - b).norm_sqr()).sum::<f64>().sqrt();
        let bound = conversion.figure("at most", "amplitude");
        assert!(error <= bound && bound <= 1e-2 && error > bound / 100.0, "{error} against {bound}");
        assert!((conversion.by_claims(&[0.0, 1.0]) - source[1]).norm() <= bound);
    }
    let conversion = convert(&example("aklt.json"), "--to rbm --method paper-real --epsilon 1e-40 --sites 2");
    assert_eq!(conversion.result().layers(), [2, 2 * (6 * 4 * 2 + 4 + 2 + 1), 2 * (2 + 1 + 1 + 2)]);
    assert!((conversion.by_claims(&[0.0, 0.0]) - 2.0 / 3.0).norm() < 1e-14);
}

/// Eq. B.8 on three cells, with so many spins s, h1, g1, h2 and g2 in each.
fn appendix_b(rng: &mut Rng, [s, h1, g1, h2, g2]: [usize; 5], is_ring: bool) -> Value {
    let mut matrix = |rows: usize, inner: usize, columns: usize| {
        let (own, next) = (random(rng, &[rows, columns], 0.0), random(rng, &[rows, columns], 0.0));
        let entry = |j: usize, k: usize| match (j / rows + 3 - k / columns) % 3 {
            0 => own[j % rows][k % columns].clone(),
            1 if k % columns >= inner && (is_ring || j >= rows) => next[j % rows][k % columns].clone(),
            _ => 0.into(),
        };
        (0..3 * rows).map(|j| (0..3 * columns).map(|k| entry(j, k)).collect::<Value>()).collect::<Value>()
    };
    let weights = [matrix(s, h1, h1 + g1), matrix(h1 + g1, h2, h2 + g2)];
    let layers = [s, h1 + g1, h2 + g2].map(|count| json!({"values": [0, 1], "bias": random(rng, &[3 * count], 0.0)}));
    model("rbm", json!({"layers": layers, "weights": weights}))
}

#[test]
fn short_ranged_machines_become_chains_with_the_corrected_ranks() {
    let mut rng = Rng::with_seed(4);
    for sizes @ [s, h1, g1, _, g2] in [[1, 1, 1, 1, 1], [1, 1, 1, 1, 2], [2, 1, 1, 0, 3], [1, 2, 2, 2, 1]] {
        let ring = appendix_b(&mut rng, sizes, true);
        let (bond, rank) = (1 << (g1 + g2), 1 << g2.min(h1 + g1));
        let output = convert(&ring, &format!("--to mps --cell {s}")).run.stdout;
        assert!(output.contains(&format!("a ring of 3 sites, with bonds of size {bond} (x3)")), "{output}");
        assert!(output.contains(&format!("matrices: {:?} (x3)", vec![rank; 1 << s])), "{output}");
        convert(&ring, "--to mps").assert_equal(&configurations(&[0.0, 1.0], 3 * s)[..8]);
    }
    let open = convert(&appendix_b(&mut rng, [1; 5], false), "--to mps");
    open.assert_equal(&configurations(&[0.0, 1.0], 3));
    assert!(open.run.stdout.contains("an open chain"), "{}", open.run.stdout);
}

#[test]
fn machines_of_any_depth_and_reach_become_chains() {
    let mut rng = Rng::with_seed(5);
    for (counts, zeros) in [(&[4, 9][..], 0.0), (&[4, 5, 4, 3, 2], 0.6), (&[4, 3, 3], 0.9), (&[4, 3, 2], 0.0)] {
        let layer = |(k, &count): (usize, &usize)| json!({"values": if k == 2 { json!([-1, 0, 2]) } else { json!([1, -1]) }, "bias": random(&mut rng, &[count], 0.2)});
        let layers: Value = counts.iter().enumerate().map(layer).collect();
        let weights: Value = counts.windows(2).map(|shape| random(&mut rng, shape, zeros)).collect();
        let conversion = convert(&model("rbm", json!({"layers": layers, "weights": weights, "factor": 3})), "--to mps");
        conversion.assert_equal(&configurations(&[1.0, -1.0], 4));
    }
}

#[test]
fn jastrow_states_become_exact_machines() {
    let mut rng = Rng::with_seed(6);
    for (values, total) in [(vec![1.0, -1.0], None), (vec![0.0, 1.0], Some(3)), (vec![2.0, 0.0, -2.0], Some(0))] {
        let mut fields =
            json!({"values": values, "bias": random(&mut rng, &[3], 0.0), "couplings": random(&mut rng, &[3, 3], 0.2)});
        (fields["couplings"][0][1], fields["couplings"][1][0]) = ("1 + i*pi".into(), 0.into());
        total.into_iter().for_each(|total| fields["total"] = total.into());
        for to in ["--to rbm", "--to mps"] {
            convert(&model("jastrow", fields.clone()), to).assert_equal(&configurations(&values, 3));
        }
    }
    let cft = convert(&example("cft.json"), "--to rbm");
    cft.assert_equal(&configurations(&[1.0, -1.0], 12).into_iter().step_by(37).collect::<Vec<_>>());
    // Opposite sites do not couple.
    assert_eq!(cft.result().layers(), [12, 12 * 11 / 2 - 6 + 1]);
}

#[test]
fn the_cumulant_machine_has_its_stated_fidelity() {
    let cft = convert(&example("cft.json"), "--to rbm --method cumulant");
    assert_eq!(cft.result().layers(), [12, 13]);
    assert!((cft.figure("per site is", "") - 0.999887357236).abs() < 1e-9, "{}", cft.run.stdout);
    let mut rng = Rng::with_seed(7);
    for part in ["", "*(1 + i)"] {
        let mut row = |_| {
            (0..5).map(|_| format!("{}/4000{part} + {}/4000", rng.i32(-99..99), rng.i32(-99..99))).collect::<Value>()
        };
        let fields = json!({"values": [1, -1], "bias": [0.5, 0, 0, 0, "i"], "couplings": (0..5).map(&mut row).collect::<Value>()});
        let conversion = convert(&model("jastrow", fields), "--to rbm --method cumulant");
        let [a, b] = conversion.amplitudes(&configurations(&[1.0, -1.0], 5));
        let inner =
            |a: &[Complex64], b: &[Complex64]| a.iter().zip(b).map(|(a, b)| a.conj() * b).sum::<Complex64>().norm();
        let overlap = inner(&a, &b) / (inner(&a, &a) * inner(&b, &b)).sqrt();
        assert!((conversion.figure("overlap", "") - overlap).abs() < 1e-9 && overlap > 0.9999, "{overlap}");
    }
}

#[test]
fn a_refusal_names_its_cause_and_writes_nothing() {
    let (aklt, cft) = (example("aklt.json").to_string(), example("cft.json").to_string());
    let dense =
        json!({"layers": vec![json!({"values": [1, -1], "bias": vec![0; 60]}); 2], "weights": [vec![vec![1; 60]; 60]]});
    for (source, options, code, cause) in [
        (aklt.replace("\"version\":1", "\"version\":2"), "--to rbm", 2, "its version is 2"),
        (aklt.replace("[[0,0],", "[[0],"), "--to rbm", 2, "differ in length"),
        (aklt.replace("[1,0,-1]", "[1,0]"), "--to rbm", 2, "2 values and 3 matrices"),
        (aklt.replace("-sqrt(2/3)", "log(0)"), "--to rbm", 2, "is not a number"),
        (aklt.clone(), "--to rbm --method cumulant", 2, "of a Jastrow state"),
        (aklt.clone(), "--to rbm --epsilon 0.1", 2, "goes with --method paper"),
        (aklt.clone(), "--to rbm --method paper --epsilon 0", 2, "positive"),
        (aklt.replace("-sqrt(2/3)", "i"), "--to rbm --method paper-real", 2, "real tensors"),
        (aklt.clone(), "--to rbm --method paper --memory 1MB", 3, "memory"),
        (cft.replace("\"total\":0", "\"total\":1"), "--to rbm", 2, "no configuration"),
        (model("rbm", dense).to_string(), "--to mps", 3, "reach too far"),
    ] {
        let Conversion { folder, run } = attempt(&source, options);
        assert!(run.code == Some(code) && run.stderr.contains(cause), "{}", run.transcript);
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
    let folder = crate::support::folder(&[("aklt.json", &aklt)]);
    certensor(&folder, &["convert", "aklt.json", "--to", "mps", "--out", "old.json"]);
    let kept = fs::read_to_string(folder.path().join("old.json")).unwrap();
    certensor::array::save(&folder.path().join("nan.npy"), &[2, 1, 1], &[1.0.into(), f64::NAN.into()], true).unwrap();
    for (model, out, cause) in [
        ("nan.npy", "old.json", "NaN"),
        ("aklt.json", "aklt.json", "itself"),
        ("aklt.json", "no/such.json", "cannot write"),
    ] {
        let run = certensor(&folder, &["convert", model, "--sites", "2", "--to", "rbm", "--out", out]);
        assert!(run.code == Some(2) && run.stderr.contains(cause), "{}", run.transcript);
    }
    assert_eq!(
        ["old.json", "aklt.json"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap()),
        [kept, aklt]
    );
}

#[test]
fn networks_become_chains_and_machines_with_the_same_amplitudes() {
    let mut rng = Rng::with_seed(9);
    let mut vertex = |outputs: &[&str], inputs: &[&str], shape: &[usize]| json!({"outputs": outputs, "inputs": inputs, "tensor": random(&mut rng, shape, 0.1)});
    let chain =
        [vertex(&["x", "a"], &[], &[2, 3]), vertex(&["y", "b"], &["a"], &[2, 2, 3]), vertex(&["z"], &["b"], &[2, 2])];
    // The edge z passes through a site, and a cycle and a closed part add traces.
    let tangle = [
        vertex(&["a", "b"], &["c"], &[3, 2, 2]),
        vertex(&["z", "x"], &["a"], &[2, 2, 3]),
        vertex(&["y", "c"], &["b"], &[2, 2, 2]),
        vertex(&["t"], &["t"], &[2, 2]),
    ];
    for (vertices, to) in [(&chain[..], "mps"), (&chain, "rbm"), (&tangle, "mps")] {
        let source = model("network", json!({"outputs": ["x", "y", "z"], "vertices": vertices}));
        let conversion = convert(&source, &format!("--to {to}"));
        let (result, rows) = (conversion.result(), configurations(&[0.0, 1.0], 3));
        let amplitudes: Vec<_> = rows.iter().map(|s| result.amplitude(s)).collect();
        fs::write(conversion.folder.path().join("out.json"), source.to_string()).unwrap();
        for (s, amplitude) in rows.iter().zip(&amplitudes) {
            assert!((conversion.by_claims(s) - amplitude).norm() < 1e-10, "{s:?}: {}", conversion.run.transcript);
        }
        assert!(amplitudes.iter().any(|z| z.norm() > 1e-3));
    }
}

#[test]
fn an_amplitude_is_enclosed_where_its_exact_form_would_take_too_long() {
    let tensors = random(&mut Rng::with_seed(10), &[1, 2, 2, 2], 0.0);
    let conversion = convert(&model("mps", json!({"values": [0, 1], "sites": 3, "tensors": tensors})), "--to rbm");
    certensor(&conversion.folder, &["convert", "out.json", "--to", "claims", "--out", "out.claims"]);
    let run =
        certensor(&conversion.folder, &["eval", "amplitude([1, 0, 1])", "--with", "out.claims", "--timeout", "5"]);
    assert_eq!(run.code, Some(0), "{}", run.transcript);
}

#[test]
fn arrays_are_read_as_stacks_and_a_wrong_order_of_axes_is_named() {
    let folder = crate::support::folder(&[]);
    let run = |shape: &[usize], options: &str| {
        let entries: Vec<_> = (1..=shape.iter().product()).map(|k: usize| (k as f64).into()).collect();
        certensor::array::save(&folder.path().join("a.npy"), shape, &entries, true).unwrap();
        certensor(&folder, &format!("convert a.npy --to mps {options}").split(' ').collect::<Vec<_>>())
    };
    assert!(run(&[3, 2, 1, 1], "--out out.npy").stderr.contains("NumPy does not load"));
    assert!((File::read(&folder.path().join("out.npy")).amplitude(&[1.0, 0.0, 1.0]) - 36.0).norm() < 1e-12);
    assert!(run(&[3, 2, 3], "--sites 4 --out out.json").stderr.contains("give --axes lpr"));
    assert_eq!(run(&[3, 2, 3], "--sites 4 --out out.json --axes lpr").code, Some(0));
}
