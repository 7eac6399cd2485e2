use super::*;
use crate::array::Float;
use crate::budget::Budget;
use crate::decide::{self, Demand, Precision, Shown, Verdict};
use crate::number::Ball;
use crate::syntax::Program;
use std::io::{Cursor, Write};

/// The engine's amplitude for each row.
pub(super) fn certified(model: &Model, spins: &[f64]) -> Vec<Ball> {
    let mut program = Program::from_source("model.claims", &model.to_claims(), &[]).unwrap();
    let amplitude = |row: &[f64]| {
        let expr = program.parse_expression(&format!("amplitude({row:?})")).unwrap();
        let demand = Demand { exact: false, precision: Precision::Enclosed(25) };
        let Shown::Numbers(value) = decide::value(&program, &expr, demand, &Budget::generous()).unwrap() else {
            panic!()
        };
        value.entries[0].ball.clone()
    };
    spins.chunks(model.visible().len()).map(amplitude).collect()
}

fn parse(bytes: impl AsRef<[u8]>, options: &Options) -> Result<Loaded, String> {
    formats::parse(bytes.as_ref(), options, &Budget::generous()).map_err(|reason| reason.to_string())
}

fn json(fields: &str) -> String {
    format!(r#"{{"format": "certensor-model", "version": 1, {fields}}}"#)
}

pub(super) fn from_json(fields: &str) -> Result<Model, String> {
    parse(json(fields), &Options::default()).map(|loaded| loaded.model)
}

fn zip(members: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// An array whose entries count up from 1.
fn npy(shape: &[usize]) -> Vec<u8> {
    let file = tempfile::NamedTempFile::new().unwrap();
    let entries: Vec<_> = (1..=shape.iter().product()).map(|k: usize| (k as f64).into()).collect();
    crate::array::save(file.path(), shape, &entries, true).unwrap();
    std::fs::read(&file).unwrap()
}

fn npz(arrays: &[(&str, &[usize])]) -> Vec<u8> {
    zip(arrays.iter().map(|(name, shape)| (format!("{name}.npy"), npy(shape))))
}

/// The engine proves that the amplitude at `spins` is `value`, and the model survives its JSON file.
#[track_caller]
fn assert_amplitude(model: &Model, spins: &str, value: &str) {
    let text = format!("{}claim c: amplitude({spins}) == {value}", model.to_claims());
    let program = Program::from_source("model.claims", &text, &[]).unwrap();
    let verdict = decide::check(&program, &program.statements()[0], &Budget::generous()).verdict;
    assert!(matches!(verdict, Verdict::Proved), "{verdict:?}: {text}");
    assert_eq!(parse(model.to_json(), &Options::default()).unwrap().model, *model);
}

#[test]
fn a_deep_machine_with_mixed_spins_is_summed_exactly() {
    let model = from_json(
        r#""kind": "rbm", "factor": "1/sqrt(2)",
        "layers": [{"values": ["-1/2", 0.5], "bias": ["i*pi"]},
                   {"values": [[-1, 0, 1], [0, 1], [0, 1]], "bias": [0, "0.1", [0.25, -1]]},
                   {"values": [1, -1], "bias": ["log(2)"]}],
        "weights": [[["2*pi*i/3", 0, "1/3 - i"]], [[1], [0], [2]]]"#,
    );
    let exponent = "pi*i*x/3 + y/10 + (1/4 - i + 1/6 - i/2)*z + g*(log(2) + x + 2*z)";
    let sum =
        format!("i/sqrt(2) * sum(exp({exponent}) for x in {{-1, 0, 1}} for y, z in {{0, 1}}^2 for g in {{1, -1}})");
    assert_amplitude(&model.unwrap(), "[1/2]", &sum);
}

#[test]
fn chains_and_jastrow_states_have_their_amplitudes() {
    let ring = r#""kind": "mps", "sites": 3, "values": [1, -1], "tensors": [[[[1, 2], [3, 4]], [[0, 1], ["i", 0]]]]"#;
    assert_amplitude(&from_json(ring).unwrap(), "[1, 1, -1]", "15 + 10*i");
    assert_amplitude(&from_json(&format!(r#"{ring}, "left": [1, 0], "right": [0, 2]"#)).unwrap(), "[1, 1, -1]", "14");
    let jastrow =
        r#""kind": "jastrow", "values": [1, -1], "bias": [1, 0], "couplings": [[5, 2], [0, 0]], "factor": -2"#;
    assert_amplitude(&from_json(jastrow).unwrap(), "[1, -1]", "-2*exp(4)");
}

#[test]
fn an_integer_of_any_length_is_exact() {
    let fields = r#""kind": "jastrow", "values": [0], "bias": ["1 - 100000000000000000000000/10^23"], "couplings": [[0.100000000000000000000000]], "factor": [1e23, -100000000000000000000001]"#;
    assert_amplitude(&from_json(fields).unwrap(), "[0]", "99999999999999991611392 - (10^23 + 1)*i");
}

#[test]
fn no_stored_array_is_left_out_or_misread() {
    let archive = zip([("kernel.npy".into(), npy(&[1, 1])), ("bias".into(), npy(&[1]))]);
    assert_amplitude(&parse(archive, &Options::default()).unwrap().model, "[1]", "cosh(2)");
    for (kind, data, value) in [
        ("U8", &[200][..], "200"),
        ("I8", &[200], "-56"),
        ("BOOL", &[1], "1"),
        ("BF16", &[0xC0, 0x3F], "3/2"),
        ("F16", &[0xC0, 0x3F], "31/16"),
        ("C64", &[0, 0, 0x80, 0x3F, 0, 0, 0, 0x40], "1 + 2*i"),
    ] {
        let header =
            format!(r#"{{"weight": {{"dtype": "{kind}", "shape": [1, 1], "data_offsets": [0, {}]}}}}"#, data.len());
        let file = [&(header.len() as u64).to_le_bytes(), header.as_bytes(), data].concat();
        assert_amplitude(&parse(file, &Options::default()).unwrap().model, "[1]", &format!("cosh({value})"));
    }
}

#[test]
fn the_classic_formats_hold_a_product_of_cosines_of_doubles() {
    let value = "exp(-i/2) * cosh(3602879701896397/2^55 + 1 - 3) * cosh(2 - 4)";
    let netket2 = r#"{"Name": "RbmSpin", "Nvisible": 2, "a": [[0, 0], [0, 0.5]], "b": [[0.1, 0], [0, 0]],
        "W": [[[1, 0], [2, 0]], [[3, 0], [4, 0]]]}"#;
    for text in [
        "2\n2\n(0,0)\n(0,5e-1)\n(0.1,0)\n(0,0)\n(1,0)\n(2,0)\n(3,0)\n(4,0)\n",
        "\u{FEFF}2 2\r\n0 (0, .5) .1 0 1 2 3 4",
        netket2,
    ] {
        let loaded = parse(text, &Options::default()).unwrap();
        assert_amplitude(&loaded.model, "[1, -1]", value);
        assert_eq!(loaded.conventions.float, Some(Float::Double));
        let summed = parse(text, &Options { hidden_sum: Some(true), ..Options::default() }).unwrap();
        assert_amplitude(&summed.model, "[1, -1]", &format!("4*{value}"));
    }
}

#[test]
fn names_and_shapes_settle_the_conventions() {
    let check = |arrays: &[(&str, &[usize])], options: Options, described: &str, spins, value| {
        let loaded = parse(npz(arrays), &options).unwrap();
        assert!(loaded.conventions.to_string().contains(described), "{}", loaded.conventions);
        assert_amplitude(&loaded.model, spins, value);
    };
    let none = Options::default;
    let transposed = Options { layout: Some(Layout::HiddenVisible), ..none() };
    let all = ".npz RBM: log-amplitudes, spins in {1, -1}, no factor 2 for each hidden spin, weights stored visible-hidden, \
        float64; assumed: the activation log cosh, these values of the spins, no fixed total; left out: \"step\"";
    check(&[("W", &[2, 2]), ("a", &[2]), ("b", &[2]), ("step", &[])], none(), all, "[1, -1]", "exp(-1)*cosh(1)");
    check(&[("M", &[2, 2])], transposed.clone(), "hidden-visible", "[1, -1]", "cosh(1)^2");
    check(&[("W", &[1, 2]), ("b", &[2]), ("c", &[1])], none(), "hidden-visible", "[1, 1]", "exp(3)*cosh(4)");
    check(&[("arr_0", &[2]), ("arr_1", &[1]), ("arr_2", &[1, 2])], transposed, "RBM", "[1, 1]", "exp(3)*cosh(4)");
    let cucumber: [(_, &[usize]); 3] = [("weights", &[1, 2]), ("visible_bias", &[2]), ("hidden_bias", &[1])];
    check(&cucumber, none(), "QuCumber state: log-amplitudes, spins in {0, 1}", "[0, 1]", "sqrt(exp(2)*(1 + exp(3)))");
    check(&cucumber, Options { spins: Some(vec![1.into(), (-1).into()]), ..none() }, "RBM", "[1, 1]", "exp(3)*cosh(4)");
    let complex: [(_, &[usize]); 4] = [
        ("rbm_am.weights", &[1, 2]),
        ("rbm_am.hidden_bias", &[1]),
        ("rbm_ph.weights", &[1, 2]),
        ("rbm_ph.hidden_bias", &[1]),
    ];
    check(&complex, none(), "QuCumber", "[0, 1]", "(1 + exp(3))^(1/2) * (1 + exp(3))^(i/2)");
    let quimb = Options { axes: Some("lrp".into()), ..none() };
    check(
        &[("A0", &[2, 2]), ("A1", &[2, 1, 2]), ("A2", &[1, 2]), ("exponent", &[])],
        quimb,
        "MPS: amplitudes",
        "[0, 1, 1]",
        "280",
    );
    check(
        &[("arr_0", &[3, 2]), ("arr_1", &[3, 2])],
        Options { axes: Some("lrp".into()), ..none() },
        "MPS",
        "[0, 1]",
        "44",
    );
    check(&[("arr_0", &[2, 3]), ("arr_1", &[3, 2])], none(), "tensor axes lpr", "[0, 1]", "28");
    check(&[("A", &[2, 1, 1])], Options { sites: Some(3), ..none() }, "tensor axes plr", "[1, 1, 0]", "4");
}

#[test]
fn scales_are_used_and_bookkeeping_is_named() {
    let with = |extra: &[(&str, Vec<u8>)], arrays: &[(&str, &[usize])]| {
        let arrays = arrays.iter().map(|(name, shape)| (format!("{name}.npy"), npy(shape)));
        let file = zip(arrays.chain(extra.iter().map(|(name, bytes)| (name.to_string(), bytes.clone()))));
        parse(file, &Options { sites: Some(1), ..Options::default() }).unwrap()
    };
    let three = |shape: &[usize]| {
        let mut bytes = npy(shape);
        bytes.splice(bytes.len() - 8.., 3f64.to_le_bytes());
        bytes
    };
    let machine = with(&[("factor.npy", three(&[1]))], &[("weight", &[1, 1])]);
    assert_amplitude(&machine.model, "[1]", "3*cosh(1)");
    let chain = with(&[("factor.npy", three(&[])), ("exponent.npy", three(&[]))], &[("A", &[2, 1, 1])]);
    assert_amplitude(&chain.model, "[1]", "6000");
    assert_eq!(
        chain.conventions.assumed[1..],
        ["10^\"exponent\"", "\"factor\""].map(|name| format!("{name} as a factor of the amplitudes"))
    );

    let checkpoint = with(
        &[("notes.txt", b"first run".into()), ("date.npy", b"no numbers".into())],
        &[
            ("state/params/params/Dense/kernel", &[1, 2]),
            ("state/opt_state/0/mu/params/Dense/kernel", &[1, 2]),
            ("state/step", &[]),
            ("energies", &[5]),
            ("J", &[]),
        ],
    );
    assert_amplitude(&checkpoint.model, "[1]", "cosh(1)*cosh(2)");
    assert_eq!(
        checkpoint.conventions.left_out,
        ["J", "date", "energies", "state/opt_state", "state/step", "notes.txt"]
    );
    let guessed = with(&[], &[("weight", &[2, 1]), ("mu", &[2])]);
    assert_amplitude(&guessed.model, "[1]", "cosh(2)*cosh(4)");
    assert_eq!(guessed.conventions.assumed[1], "\"mu\" as the hidden bias");
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let jastrow = |bias| {
        json(&format!(r#""kind": "jastrow", "values": [0, 1], "bias": [{bias}], "couplings": [[0]]"#)).into_bytes()
    };
    // A flax array of one half-precision number.
    let one = *b"\xC7\x10\x01\x93\x92\x01\x01\xA7float16\xC4\x02\x00\x3C";
    let package = |activation: &str| {
        let object = format!(
            r#"{{"_target_": "netket.MCState", "model": {{"_target_": "netket.RBM", "activation": {activation}}}}}"#
        );
        zip([("state.msgpack".into(), Vec::new()), ("object.json".into(), object.into_bytes())])
    };
    let cases = [
        (Vec::new(), "it is empty"),
        (b"\x80\x04\x95".to_vec(), "numpy.savez"),
        (b"\x89HDF\r\n".to_vec(), "HDF5"),
        (b"\x01\x00\x02".to_vec(), "neither text"),
        (b"1 2 (0,0) (0,0)".to_vec(), "need 5 values, and it has 2"),
        (b"1 1 0 0\n(0.5,0.".to_vec(), "on line 2"),
        (b"1 1 0 0 nan".to_vec(), "infinite or NaN"),
        (br#"{"Name": "FFNN"}"#.to_vec(), "only \"RbmSpin\""),
        (br#"{"Name": "RbmSpin", "Nhidden": 2, "W": [[[0, 0]]]}"#.to_vec(), "is not a matrix"),
        (br#"{"format": "certensor-model", "version": 2}"#.to_vec(), "its version is 2"),
        (json(r#""kind": "rbm", "factors": 2"#).into_bytes(), "the key \"factors\""),
        (json(r#""kind": "mps", "values": [0], "tensors": [[[[1, 2]]]]"#).into_bytes(), "has sizes 2 and 1"),
        (json(r#""kind": "mps", "values": [0, 0], "tensors": [[[[1]], [[1]]]]"#).into_bytes(), "a repeated one"),
        (json(r#""kind": "mps", "values": [0], "sites": 2, "tensors": []"#).into_bytes(), "2 sites have 0 tensors"),
        (json(r#""kind": "powers", "powers": []"#).into_bytes(), "no machine"),
        (jastrow("0, 0"), "the shape [1, 1], not [2, 2]"),
        (jastrow("\"1/0\""), "is not a number"),
        (jastrow("\"1) + (2\""), "is not a number"),
        (jastrow("\"pi # half a turn\""), "has a comment"),
        (jastrow("\"load('a.npy')\""), "`load`"),
        (jastrow("1e999"), "out of range"),
        (b"\x82\xA1W".iter().chain(&one).chain(b"\xA1W").chain(&one).copied().collect(), "two arrays named \"W\""),
        (package(r#"{"_target_": "functools.partial"}"#), "not log_cosh"),
        (npz(&[("W", &[2, 2]), ("v_bias", &[2]), ("h_bias", &[2])]), "give --layout"),
        (npz(&[("W", &[2, 3]), ("a", &[2]), ("b", &[4])]), "hidden bias has 4 entries"),
        (npz(&[("W", &[2, 3]), ("a", &[2]), ("b", &[3]), ("sigma", &[2])]), "\"sigma\" [2]"),
        (npz(&[("Dense_0/kernel", &[2, 3]), ("Dense_1/kernel", &[3, 1])]), "machines of RBMModPhase"),
        (npz(&[("kernel", &[1, 1, 4])]), "--group"),
        (npz(&[("weight", &[2, 3]), ("scale", &[2])]), "\"scale\" [2]"),
        (npz(&[("weight", &[2, 3]), ("beta", &[])]), "its number \"beta\" may be part of the state"),
        (npz(&[("weight", &[2, 3]), ("energy_scale", &[])]), "its number \"energy_scale\""),
        (npz(&[("weight", &[2, 3]), ("norm", &[])]), "its number \"norm\" has no known role"),
        (npz(&[("Dense_0/kernel", &[2, 2]), ("Dense_1/kernel", &[2, 2]), ("factor", &[])]), "has no known role"),
        (npz(&[("params/Dense/kernel", &[2, 3]), ("params/step", &[])]), "its number \"params/step\""),
        (npz(&[("params/Dense/kernel", &[2, 3]), ("batch_stats/mean", &[3])]), "beside its `params`"),
        (npz(&[("params/module/Dense/kernel", &[2, 3])]), "is not NetKet's RBM"),
        (npz(&[("a/params/W", &[2, 3]), ("b/params/a", &[2])]), "several sets"),
        (br#"{"Name": "RbmSpin", "W": [[1]], "factor": 2}"#.to_vec(), "the key \"factor\""),
        (npz(&[("arr_0", &[2, 2]), ("arr_1", &[2, 2, 2]), ("arr_2", &[2, 2])]), "quimb has lpr after DMRG2"),
        (npz(&[("A", &[2, 2, 2])]), "--sites"),
        (npz(&[("A0", &[2, 2, 2]), ("A1", &[2, 2, 2])]), "choose with --axes"),
        (npz(&[("A0", &[2, 3, 4]), ("A1", &[5, 6, 7])]), "do not match"),
        (npz(&[("A0", &[2, 2, 2]), ("A2", &[2, 2, 2])]), "consecutive sites"),
    ];
    for (bytes, cause) in cases {
        let reason = parse(bytes, &Options::default()).unwrap_err();
        assert!(reason.contains(cause), "{cause}: {reason}");
    }
    let misplaced = Options { layout: Some(Layout::VisibleHidden), ..Options::default() };
    assert!(parse(jastrow("0"), &misplaced).unwrap_err().contains("--layout does not apply"));
}

#[test]
fn a_cut_file_is_an_error_and_a_changed_byte_never_panics() {
    for name in [
        "netket3/rbm_f32_tfi.mpack",
        "netket3/rbm_f64_tfi_deflate.npz",
        "other/rbm_f64_tfi_hidden_by_visible.safetensors",
    ] {
        let mut bytes = std::fs::read(format!("{}/tests/models/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        assert!(parse(&bytes, &Options::default()).is_ok());
        for at in 0..bytes.len() {
            assert!(parse(&bytes[..at], &Options::default()).is_err(), "{name} cut at {at}");
            bytes[at] ^= 0x11;
            assert!(parse(&bytes, &Options::default()).map_or(true, |loaded| loaded.model.check().is_ok()));
            bytes[at] ^= 0x11;
        }
    }
}
