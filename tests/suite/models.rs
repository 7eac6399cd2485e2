//! Files that other libraries wrote, against the values that those libraries computed.

use crate::support::{Run, certensor, folder, root};
use certensor::array::{self, Float};
use certensor::budget::Budget;
use certensor::model::{self, Loaded, Options, Quantity, kernels::Kernel};
use num_complex::Complex64;
use std::path::{Path, PathBuf};

fn read(path: &Path, group: Option<PathBuf>) -> Result<Loaded, String> {
    model::read(path, &Options { group, ..Options::default() }, &Budget::generous()).map_err(|error| error.to_string())
}

fn floats(path: &Path) -> array::Floats {
    array::read_floats(path, &Budget::generous()).unwrap()
}

/// Our kernel gives `outputs` as the quantity that the file implies.
#[track_caller]
fn assert_agrees(loaded: &Loaded, spins: &[f64], outputs: impl ExactSizeIterator<Item = Complex64>) {
    let logs: Vec<Complex64> = Kernel::new(&loaded.model, &Budget::generous()).unwrap().log_amplitudes(spins).unwrap();
    assert_eq!(logs.len(), outputs.len());
    let allowance = if loaded.conventions.float == Some(Float::Single) { 1e-5 } else { 1e-10 };
    for (ours, theirs) in logs.into_iter().zip(outputs) {
        let theirs = match loaded.conventions.quantity {
            Quantity::Log => theirs,
            Quantity::Amplitude => theirs.ln(),
            Quantity::FreeEnergy => -theirs,
        };
        assert!(((ours - theirs).exp() - 1.0).norm() < allowance, "{}: {ours} against {theirs}", loaded.conventions);
    }
}

/// The folder's arrays of configurations and values have every `step`th row.
fn check_folder(folder: &Path, step: usize) {
    let (all, balanced, tfi) =
        ("netket3/states_L12.npy", "netket3/states_L12_sz0.npy", "netket3/rbm_f64_tfi_logpsi.npy");
    let cases = [
        ("netket3/rbm_f64_tfi.mpack", all, tfi),
        ("netket3/rbm_f64_tfi_mcstate.mpack", all, tfi),
        ("netket3/rbm_f64_tfi_params_only.mpack", all, tfi),
        ("netket3/rbm_f64_tfi.nk", all, tfi),
        ("netket3/rbm_f64_tfi_deflate.npz", all, tfi),
        ("other/rbm_f64_tfi_hidden_by_visible.safetensors", all, tfi),
        ("netket3/rbm_f32_tfi.mpack", all, "netket3/rbm_f32_tfi_logpsi.npy"),
        ("netket3/rbmsymm_f64_tfi.mpack", all, "netket3/rbmsymm_f64_tfi_logpsi.npy"),
        ("netket3/rbm_c128_heis.mpack", balanced, "netket3/rbm_c128_heis_logpsi.npy"),
        ("netket3/rbmmodphase_heis.mpack", balanced, "netket3/rbmmodphase_heis_logpsi.npy"),
        ("other/sklearn_rbm.npz", "other/sklearn_states01.npy", "other/sklearn_free_energy.npy"),
    ];
    for (weights, inputs, outputs) in cases {
        let group = weights.contains("symm").then(|| folder.join("netket3/symm_L12_translations.npy"));
        let loaded = read(&folder.join(weights), group).unwrap();
        assert_agrees(&loaded, &floats(&folder.join(inputs)).re, floats(&folder.join(outputs)).entries());
    }
    let bits = |sites, row: usize| (0..sites).rev().map(move |site: u32| (row >> site & 1) as f64);
    let rows: Vec<f64> = (0..4096).step_by(step).flat_map(|row| bits(12, row)).collect();
    let quimb = read(&folder.join("other/quimb_mps_lrp.npz"), None).unwrap();
    assert_agrees(&quimb, &rows, floats(&folder.join("other/quimb_mps_dense.npy")).entries());

    // Three singlets have 8 amplitudes of equal modulus.
    let tenpy = read(&folder.join("other/tenpy_singlets_B.npz"), None).unwrap();
    let rows: Vec<f64> = (0..64).flat_map(|row| bits(6, row)).collect();
    let amplitudes: Vec<f64> = Kernel::new(&tenpy.model, &Budget::generous()).unwrap().amplitudes(&rows).unwrap();
    assert_eq!(amplitudes.iter().filter(|x| (8.0 * *x * *x - 1.0).abs() < 1e-14).count(), 8);
}

#[test]
fn saved_models_give_their_libraries_values() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/models");
    check_folder(&folder, 101);
    let file = |name| folder.join("netket3").join(name);
    let jastrow = read(&file("jastrow.mpack"), None).unwrap();
    assert_agrees(&jastrow, &floats(&file("states_L12.npy")).re, floats(&file("jastrow_logpsi.npy")).entries());
    assert!(read(&file("rbmsymm_f64_tfi.mpack"), Some(file("states_L12.npy"))).unwrap_err().contains("permutation"));
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn published_models_give_their_certified_values() {
    let folder = PathBuf::from(std::env::var_os("CERTENSOR_SHARED").unwrap()).join("files");
    check_folder(&folder, 1);
    for line in std::fs::read_to_string(folder.join("truth/carleo_troyer_logpsi.txt")).unwrap().lines().skip(1) {
        let [file, configuration, re, im] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let loaded = read(&folder.join("carleo_troyer").join(file), None).unwrap();
        let sites = loaded.model.visible().len();
        let is_down = |site| configuration == "neel" && site % 2 == 1 || configuration == "wall" && site >= sites / 2;
        let spins: Vec<f64> = (0..sites).map(|site| if is_down(site) { -1.0 } else { 1.0 }).collect();
        assert_agrees(&loaded, &spins, [Complex64::new(re.parse().unwrap(), im.parse().unwrap())].into_iter());
    }
    let netket2 = |name| read(&folder.join("netket2").join(name), None);
    assert_eq!(netket2("rbmspin_8x8_json.wf").unwrap().model.visible().len(), 8);
    assert!(netket2("ffnn_json.wf").unwrap_err().contains("FFNN"));
    assert!(netket2("flat420_npy.wf").unwrap_err().contains("one array of shape [420]"));
}

/// `inspect` or `convert` on a file of `tests/models/states`, which NetKet 3.23 wrote.
fn on_state(folder: &Path, command: &str, name: &str, options: &str) -> Run {
    let path = root().join("tests/models/states").join(name);
    let words = [command, path.to_str().unwrap()].into_iter().chain(options.split_whitespace());
    certensor(folder, &Vec::from_iter(words))
}

/// NetKet's configurations, its log-amplitudes, and their norm.
fn truth(name: &str) -> (Vec<f64>, Vec<Complex64>, f64) {
    let path = root().join("tests/models/states").join(name).with_extension("npz");
    let load = |key| array::load(&path, Some(key), &Budget::generous()).unwrap().1.into_iter();
    let logs = Vec::from_iter(load("y").map(|z| Complex64::new(z.re.to_f64(), z.im.to_f64())));
    let norm = logs.iter().map(|log| log.exp().norm_sqr()).sum::<f64>().sqrt();
    (load("x").map(|z| z.re.to_f64()).collect(), logs, norm)
}

#[track_caller]
fn assert_norm(run: &Run, norm: f64) {
    let found: serde_json::Value = serde_json::from_str(&run.stdout).expect(&run.transcript);
    let found: f64 = found["norm"]["re"]["mid"].as_str().unwrap().parse().unwrap();
    assert!((found / norm - 1.0).abs() < 1e-10, "{norm}: {}", run.transcript);
}

#[test]
fn a_state_has_its_sites_sector_and_group() {
    let cases = [
        ("symm.nk", ""),
        ("cylinder.nk", ""),
        ("axis.nk", ""),
        ("honeycomb.nk", "add up to 2"),
        ("hashable.nk", r#"float64; left out: "n_discard_per_chain", "n_samples", "sampler_state", "energy""#),
        ("spin1_sz.nk", "spins in {-2, 0, 2}, in the sector where they add up to 2"),
        ("fock.nk", "spins in {0, 1, 2}"),
        ("fock_n.nk", "add up to 2"),
        ("fermions.nk", "Jastrow state: log-amplitudes, spins in {0, 1}, in the sector"),
        ("sumconstraint.nk", "add up to 2"),
        ("modphase_sz.nk", "add up to 0"),
        ("mps_open.nk", "MPSOpen: log-amplitudes, spins in {2, 0, -2}"),
        ("mps_periodic.nk", "MPSPeriodic: log-amplitudes, spins in {1, -1}, in the sector"),
        ("one_hot.nk", "RBMMultiVal"),
        ("frozen.mpack", "assumed: the activation log cosh, these values of the spins, no fixed total"),
        ("symm_group.mpack", "RBMSymm"),
    ];
    for (name, said) in cases {
        let (loaded, (spins, logs, norm)) =
            (read(&root().join("tests/models/states").join(name), None).unwrap(), truth(name));
        assert!(loaded.conventions.to_string().contains(said), "{name}: {}", loaded.conventions);
        assert_eq!(loaded.conventions.assumed.is_empty(), name.ends_with(".nk"), "{name}");
        assert_agrees(&loaded, &spins, logs.into_iter());
        assert_norm(&on_state(root(), "inspect", name, "--format json"), norm);
    }
}

#[test]
fn a_sector_survives_each_conversion() {
    let folder = folder(&[]);
    for name in ["sumconstraint.nk", "fermions.nk"] {
        for to in ["rbm", "mps"] {
            let run = on_state(folder.path(), "convert", name, &format!("--to {to} --out {name}.{to}"));
            assert_eq!(run.code, Some(0), "{}", run.transcript);
            assert_norm(&certensor(&folder, &["inspect", &format!("{name}.{to}"), "--format", "json"]), truth(name).2);
        }
    }
    on_state(folder.path(), "convert", "sumconstraint.nk", "--to claims --out m.claims");
    let zeros = "amplitude([1, 1, 1, 1]) == 0 and amplitude([1, 1, 1, -1]) > 0";
    assert_eq!(certensor(&folder, &["eval", zeros, "--with", "m.claims"]).stdout, "true\n");
    assert!(
        on_state(folder.path(), "convert", "fermions.nk", "--to mps --cell 2 --out o").stderr.contains("in a sector")
    );
}

#[test]
#[cfg(unix)]
fn an_audit_draws_its_rows_from_the_sector() {
    let (folder, model) = (folder(&[]), root().join("tests/models/states/sumconstraint.nk"));
    certensor(&folder, &["audit", "--model", model.to_str().unwrap(), "--run", "cp {inputs} seen.npy # {outputs}"]);
    let sums = Vec::from_iter(floats(&folder.path().join("seen.npy")).re.chunks(4).map(|row| row.iter().sum::<f64>()));
    assert_eq!(sums, [2.0; 4]);
}

#[test]
fn other_models_are_refused_with_the_cause() {
    let cases = [
        ("applied.mpack", r#"beside its `params` it has "operator/leaves/0""#),
        ("multival.mpack", "an RBMMultiVal"),
        ("gcnn.mpack", "a GCNN"),
        ("mlp0.mpack", "is not NetKet's RBM"),
        ("mixed.mpack", "several sets of parameters"),
        ("spin1.mpack", "give their values with --spins"),
        ("strides.nk", "--group"),
        ("fermions_spin.nk", "a constraint other than one fixed total"),
        ("two.nk", r#"several states, ["a", "b"]"#),
    ];
    for (name, cause) in cases {
        let run = on_state(root(), "inspect", name, "");
        assert!(run.code == Some(2) && run.stderr.contains(cause), "{}", run.transcript);
    }
    assert_norm(&on_state(root(), "inspect", "spin1.mpack", "--spins 2,0,-2 --format json"), truth("spin1").2);
    assert!(on_state(root(), "inspect", "fock_n.nk", "--spins 1,-1").stderr.contains("does not apply to the values"));
}

#[test]
fn what_was_assumed_or_left_out_is_said_with_each_result() {
    let folder = folder(&[("x.txt", "1 1\n1 -1"), ("y.txt", "0.5\n0.25")]);
    let model = root().join("tests/models/states/step.mpack");
    let runs = [
        on_state(folder.path(), "inspect", "step.mpack", ""),
        on_state(folder.path(), "convert", "step.mpack", "--to mps --out o.json"),
        certensor(&folder, &["audit", "--model", model.to_str().unwrap(), "--inputs", "x.txt", "--outputs", "y.txt"]),
    ];
    let said = r#"assumed: the activation log cosh, these values of the spins, no fixed total; left out: "step""#;
    runs.iter().for_each(|run| assert!(run.stdout.contains(said), "{}", run.transcript));
}
