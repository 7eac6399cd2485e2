//! Audits that run a command. The programs are in `awk`, which every machine has.

use crate::audit::{audited, model_file};
use crate::support::{certensor, folder};
use serde_json::json;
use std::path::Path;

/// The doubles of a `.npy` file with a short header, `$1` on each line.
const DOUBLES: &str = "od -A n -v -j \"$((10 + $(od -A n -j 8 -N 2 -t u2 \"$2\")))\" -t f8 \"$2\" | xargs -n \"$1\"\n";

/// The Carleo-Troyer formula for the real parts of a `.wf` file, with a threshold.
const CLASSIC: &str = r#"
NR == FNR { gsub(/\(|,.*/, ""); v[NR] = $0 + 0; next }
{
    n = v[1]; m = v[2]; sum = 0
    for (i = 1; i <= n; i++) s[i] = $i + 0
    for (i = 1; i <= n; i++) sum += v[2 + i] * s[i]
    for (j = 1; j <= m; j++) {
        x = v[2 + n + j]
        for (i = 1; i <= n; i++) x += s[i] * v[2 + n + i * m + j]
        if (x < 0) x = -x
        sum += x - log(2) + (x > limit ? 0 : log(1 + exp(-2 * x)))
    }
    printf "%.18e\n", sum
}"#;

fn audit_classic(weights: &str, sites: usize, limit: u32) -> (i32, serde_json::Value) {
    let files = folder(&[("w", weights), ("doubles", DOUBLES), ("classic", CLASSIC)]);
    let command = format!("sh doubles {sites} {{inputs}} | awk -v limit={limit} -f classic w - > {{outputs}}");
    let found = audited(&files, &["--model", "w", "--timeout", "600", "--run", &command]);
    if let Some(line) = found.1["reproduce"].as_str() {
        let words = shlex::split(line).unwrap();
        assert_eq!(certensor(&files, &words[1..].iter().map(String::as_str).collect::<Vec<_>>()).code, Some(1));
    }
    found
}

#[test]
fn a_cut_off_that_random_rows_miss_is_found_and_shrunk() {
    // Only rows that nearly match the signs of the weights have a field above 12.
    let weights: String = (0..40).map(|site| format!("({},0)\n", if site % 3 == 0 { -0.35 } else { 0.34 })).collect();
    let weights = format!("40\n1\n{}{weights}", "(0,0)\n".repeat(41));
    assert_eq!(audit_classic(&weights, 40, 100).0, 0);
    let (code, found) = audit_classic(&weights, 40, 12);
    assert_eq!((code, &found["diagnosis"]), (1, &json!(["cut-off"])), "{found}");
    let down = |row: &str| found[row]["input"].as_str().unwrap().matches('-').count();
    assert!(down("shrunk") < down("worst"), "{found}");
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn the_cut_off_of_2017_is_found_unaided() {
    let shared = std::env::var_os("CERTENSOR_SHARED").unwrap();
    let weights =
        std::fs::read_to_string(Path::new(&shared).join("files/carleo_troyer/Heisenberg1d_80_1_1.wf")).unwrap();
    assert_eq!(audit_classic(&weights, 80, 100).0, 0);
    let (_, found) = audit_classic(&weights, 80, 12);
    assert!(
        found["diagnosis"] == json!(["cut-off"]) && found["details"][0].as_str().unwrap().ends_with(" 12"),
        "{found}"
    );
}

#[test]
fn a_function_meets_tiny_arguments() {
    let files = folder(&[("f.claims", "let f(x) = sinh(x)\nlet g(x) = log(x)\n"), ("doubles", DOUBLES)]);
    let run = |function, formula| {
        let command = format!("sh doubles 1 {{inputs}} | awk '{{ printf \"%.18e\\n\", {formula} }}' > {{outputs}}");
        audited(&files, &["--with", "f.claims", "--function", function, "--real", "--run", &command])
    };
    assert_eq!(run("g", "log($1)").0, 0);
    let (code, found) = run("f", "(exp($1) - exp(-$1))/2");
    assert!(code == 1 && found["failed"].as_u64().unwrap() > 10, "{found}");
}

#[test]
fn a_command_that_misbehaves_is_named_for_it() {
    let model =
        model_file(json!({"kind": "jastrow", "values": [1, -1], "bias": [0, 0], "couplings": [[0, 1], [0, 0]]}));
    let files = folder(&[("m", &model)]);
    let commands = [
        ("echo broken >&2; exit 7; : {inputs} {outputs}", "broken"),
        (": {inputs} {outputs}", "wrote nothing"),
        ("echo 1 2 3 > {outputs}; : {inputs}", "wrong shape"),
        ("sleep 1000; : {inputs} {outputs}", "did not finish"),
        ("true", "has no {inputs}"),
    ];
    for (command, cause) in commands {
        let timeout = if command.starts_with("sleep") { "1" } else { "60" };
        let run = certensor(&files, &["audit", "--model", "m", "--timeout", timeout, "--run", command]);
        assert!(run.code == Some(2) && run.stderr.contains(cause), "{}", run.transcript);
    }
}

#[test]
fn our_own_kernels_pass() {
    let (code, found) = audited(".", &["--builtin", "--timeout", "600"]);
    assert!(code == 0 && found["checks"].as_array().unwrap().len() > 50, "{found}");
}
