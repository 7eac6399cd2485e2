//! Files that other libraries wrote, against the values that those libraries computed.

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
