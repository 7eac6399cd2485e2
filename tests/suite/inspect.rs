//! `inspect`, against what the libraries that wrote the files computed.

use crate::support::{certensor, folder, root};
use serde_json::{Value, json};
use std::fs;

fn findings(folder: impl AsRef<std::path::Path>, arguments: &[&str]) -> Value {
    let run = certensor(folder, &[&["inspect", "--format", "json"], arguments].concat());
    assert_eq!(run.code, Some(0), "{}", run.transcript);
    serde_json::from_str(&run.stdout).unwrap()
}

#[test]
fn norms_agree_with_the_libraries() {
    let models = root().join("tests/models");
    // From NumPy, over each library's outputs at all 4,096 configurations.
    let cases = [
        ("netket3/rbm_f64_tfi.mpack", 2163.60565479124),
        ("other/sklearn_rbm.npz", 25303985.087425224),
        ("other/quimb_mps_lrp.npz", 0.9999349519526197),
    ];
    for (model, expected) in cases {
        let norm: f64 = findings(&models, &[model])["norm"]["re"]["mid"].as_str().unwrap().parse().unwrap();
        assert!((norm / expected - 1.0).abs() < 1e-10, "{model}: {norm} and {expected}");
    }
}

const AKLT: &str = r#"{"format": "certensor-model", "version": 1, "kind": "mps", "values": [-1, 0, 1], "sites": 4,
  "tensors": [[[[0, "sqrt(2/3)"], [0, 0]], [["-sqrt(1/3)", 0], [0, "sqrt(1/3)"]], [[0, 0], ["-sqrt(2/3)", 0]]]]}"#;

const DEEP: &str = r#"{"format": "certensor-model", "version": 1, "kind": "rbm",
  "layers": [{"values": [[0, 1], [0, 1, 2]], "bias": [0, 0]}, {"values": [0, 1], "bias": [0, 0]}, {"values": [0, 1], "bias": [0]}],
  "weights": [[["pi*i", 0], ["pi*i", 0]], [[0], ["log(2)"]]]}"#;

#[test]
fn exact_models_have_exact_findings_and_a_drawing() {
    let files = folder(&[("aklt.json", AKLT), ("deep.json", DEEP)]);
    let aklt = findings(&files, &["aklt.json"]);
    // The squared norm is 1 + 3 (-1/3)^4.
    assert_eq!([&aklt["ranks"], &aklt["norm"]["exact"]], [&json!([[1, 2, 1]]), &json!("2*sqrt(21)/9")]);

    // Three configurations have an even sum, and each the amplitude 2 * 5.
    let text = certensor(&files, &["inspect", "deep.json", "--svg", "deep.svg"]).stdout;
    for line in ["weights 1   2 x 2, 2 not 0, rank 1\n", "weights 2   2 x 1, 1 not 0, rank 1\n", "10*sqrt(3) = 17.3205"]
    {
        assert!(text.contains(line), "{text}");
    }
    let svg = fs::read_to_string(files.path().join("deep.svg")).unwrap();
    let edges: usize =
        svg.lines().filter(|line| line.contains("stroke-opacity")).map(|line| line.matches('L').count()).sum();
    assert_eq!(edges, 3, "{svg}");

    assert_eq!(certensor(&files, &["inspect", "deep.json", "--svg", "./deep.json"]).code, Some(2));
    assert_eq!(fs::read_to_string(files.path().join("deep.json")).unwrap(), DEEP);
}

#[test]
fn one_tensor_needs_no_length() {
    let files = folder(&[]);
    let entries = [1.0, 0.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0].map(Into::into);
    certensor::array::save(&files.path().join("a.npy"), &[2, 2, 2], &entries, true).unwrap();
    let found = findings(&files, &["a.npy", "--spins", "1/2,-0.5"]);
    assert_eq!([&found["ranks"], &found["norm"]["exact"]], [&json!([[2, 1]]), &json!("3")]);
    assert_eq!(found["visible"]["spins"], json!([{"count": 1, "values": ["1/2", "-1/2"]}]));
}

#[test]
fn a_fixed_total_is_named_and_limits_the_norm() {
    let model = json!({"format": "certensor-model", "version": 1, "kind": "jastrow", "values": [1, -1], "total": 0,
        "bias": [0, 0], "couplings": [[0, "log(2)"], [0, 0]]});
    let found = findings(folder(&[("pair.json", &model.to_string())]), &["pair.json"]);
    assert_eq!([&found["total"], &found["norm"]["exact"]], ["0", "sqrt(2)/2"]);
}

#[test]
fn a_long_machine_has_a_norm_only_if_its_weights_are_local() {
    let machine = |reach: usize| {
        let weight = |row: usize, column: usize| if row.abs_diff(column) <= reach { 0.125 } else { 0.0 };
        let weights: Vec<Vec<f64>> = (0..70).map(|row| (0..70).map(|column| weight(row, column)).collect()).collect();
        let layer = json!({"values": [1, -1], "bias": vec![0; 70]});
        json!({"format": "certensor-model", "version": 1, "kind": "rbm", "layers": [layer, layer], "weights": [weights]})
    };
    let files = folder(&[("local.json", &machine(1).to_string()), ("dense.json", &machine(70).to_string())]);
    assert!(findings(&files, &["local.json"])["norm"].is_object());
    let dense = findings(&files, &["dense.json"]);
    assert!(dense["norm"].is_null() && dense["reason"].as_str().unwrap().contains("1.2e21 configurations"), "{dense}");
    assert_eq!(dense["hidden"][0]["weights"]["rank"], 1);
}

/// The exit code of a command, and the most memory of its own that it was seen to hold.
#[cfg(target_os = "linux")]
fn peak_memory(folder: &std::path::Path, line: &str) -> (Option<i32>, u64) {
    let mut command = std::process::Command::new(env!("CARGO_BIN_EXE_certensor"));
    let quiet = std::process::Stdio::null;
    let mut child = command.args(line.split(' ')).current_dir(folder).stdout(quiet()).stderr(quiet()).spawn().unwrap();
    let mut peak = 0;
    while child.try_wait().unwrap().is_none() {
        let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
        peak = peak.max(kilobytes.map_or(0, |count| 1024 * count.parse::<u64>().unwrap()));
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
    (child.wait().unwrap().code(), peak)
}

#[test]
#[cfg(target_os = "linux")]
fn inspecting_and_converting_keep_to_their_memory() {
    let matrix = |rows: usize, columns: usize, seed: usize| {
        let entry = |at: usize| ((seed + at) as f64).sin();
        Vec::from_iter((0..rows).map(|row| Vec::from_iter((0..columns).map(|column| entry(row * columns + column)))))
    };
    let file = |mut fields: serde_json::Value| {
        (fields["format"], fields["version"], fields["values"]) = ("certensor-model".into(), 1.into(), [1, -1].into());
        fields.to_string()
    };
    let bond = |site: usize| if site.is_multiple_of(60) { 1 } else { 28 };
    let tensors = (0..60).map(|site| [0, 1].map(|spin| matrix(bond(site), bond(site + 1), 2000 * site + 1000 * spin)));
    let chain = file(serde_json::json!({"kind": "mps", "tensors": Vec::from_iter(tensors)}));
    let jastrow = file(serde_json::json!({"kind": "jastrow", "bias": vec![0; 100], "couplings": matrix(100, 100, 0)}));
    let folder = crate::support::folder(&[("chain.json", &chain), ("jastrow.json", &jastrow)]);
    for line in ["inspect chain.json --memory 20MB", "convert jastrow.json --to rbm --out o.json --memory 50MB"] {
        let (code, peak) = peak_memory(folder.path(), line);
        assert!(code == Some(3) && (1..85_000_000).contains(&peak), "{line}: exit {code:?} with {peak} bytes");
    }
}
