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
fn the_line_that_reproduces_a_failure_fails() {
    let jastrow = json!({"kind": "jastrow", "values": [1, -1], "bias": [0, 0], "couplings": [[0, 0], [0, 0]]});
    let files = folder(&[("m", &model_file(jastrow)), ("f.claims", "let f(x) = 1")]);
    // It prints $3 for each row, or 7 if the header of the inputs matches $2.
    let program = r#"header=$(head -n 1 "$1" | tail -c +11); value=$3; echo "$header" | grep -Eq "$2" && value=7
        yes "$value+0j" | head -n "$(echo "$header" | sed 's/.*(\([0-9]*\).*/\1/')""#;
    std::fs::write(files.path().join("program"), program).unwrap();
    let (model, function) = (["--model", "m", "--quantity", "log"], ["--with", "f.claims", "--function", "f"]);
    let cases = [
        (function, "c16 1", "--at 0 --input-dtype complex128"),
        (model, "i1 0", "--at '1,1' --input-dtype int8"),
        (model, "'\\(4,' 0", "{outputs}'"),
    ];
    for (subject, fault, ending) in cases {
        let command = format!("sh program {{inputs}} {fault} > {{outputs}}");
        let (code, found) = audited(&files, &[&subject[..], &["--run", &command]].concat());
        let line = found["reproduce"].as_str().unwrap();
        assert!(code == 1 && line.replace('"', "'").ends_with(ending), "{found}");
        let words = shlex::split(line).unwrap();
        assert_eq!(certensor(&files, &words[1..].iter().map(String::as_str).collect::<Vec<_>>()).code, Some(1));
    }
    let command = "sh program {inputs} c16 1 > {outputs}";
    for (at, code) in [("2", 0), ("2+0j", 1)] {
        assert_eq!(audited(&files, &[&function[..], &["--run", command, "--at", at]].concat()).0, code);
    }
}

#[test]
fn a_later_run_that_is_stopped_leaves_the_earlier_rows_decided() {
    let files =
        folder(&[("m", &model_file(json!({"kind": "jastrow", "values": [1, -1], "bias": [0], "couplings": [[0]]})))]);
    for (value, code) in [(0, 3), (1, 1)] {
        let command = format!("if grep -q i1 {{inputs}}; then sleep 1000; fi; yes {value} | head -n 2 > {{outputs}}");
        let found = audited(&files, &["--model", "m", "--quantity", "log", "--timeout", "2", "--run", &command]);
        assert_eq!((found.0, &found.1["undecided"], &found.1["failed"]), (code, &json!(2), &json!(2 * value)));
    }
}

/// Runs a command whose processes all hold one pipe open, does something to certensor once they have started, and returns
/// when the pipe has closed and the temporary folder is gone.
#[cfg(target_os = "linux")]
fn outlive(command: &str, timeout: &str, signal: Option<rustix::process::Signal>) {
    use std::io::Read;
    let files = folder(&[("f.claims", "let f(x) = x"), ("temporary/kept", "")]);
    let [pipe, temporary] = ["alive", "temporary"].map(|name| files.path().join(name));
    rustix::fs::mkfifoat(rustix::fs::CWD, &pipe, rustix::fs::Mode::RWXU).unwrap();
    let strays = "(sleep 600 &); (env -i sleep 600 &); (trap '' TERM; setsid sleep 600 &); timeout 600 sleep 600 &";
    let command = format!("exec 3> alive; {strays} echo >&3; {command} # {{inputs}} {{outputs}}");
    let mut audit = std::process::Command::new(env!("CARGO_BIN_EXE_certensor"));
    audit.args([
        "audit",
        "--with",
        "f.claims",
        "--function",
        "f",
        "--at",
        "1",
        "--timeout",
        timeout,
        "--run",
        &command,
    ]);
    audit.current_dir(&files).env("TMPDIR", &temporary);
    let mut audit = audit.stdout(std::process::Stdio::null()).stderr(std::process::Stdio::null()).spawn().unwrap();
    let mut alive = std::fs::File::open(pipe).unwrap();
    alive.read_exact(&mut [0]).unwrap();
    if let Some(signal) = signal {
        rustix::process::kill_process(rustix::process::Pid::from_child(&audit), signal).unwrap();
    }
    let (closed, closing) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let unread = alive.read(&mut [0]).unwrap();
        while std::fs::read_dir(&temporary).unwrap().count() > 1 {
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
        closed.send(unread)
    });
    assert_eq!(closing.recv_timeout(std::time::Duration::from_secs(120)), Ok(0), "{command}");
    audit.wait().unwrap();
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_that_a_command_started_outlives_it() {
    use rustix::process::Signal;
    outlive("echo 1 > {outputs}", "600", None);
    outlive("exit 1", "600", None);
    outlive("sleep 600", "2", None);
    for signal in [Signal::TERM, Signal::KILL] {
        outlive("sleep 600", "600", Some(signal));
    }
}

#[test]
fn only_the_end_of_a_commands_messages_is_kept() {
    let files = folder(&[("f.claims", "let f(x) = x")]);
    // The limit on the size of a file is far below that of the messages.
    let command = "ulimit -f 100; yes | head -c 10000000 && echo last words; false {inputs} {outputs}";
    let run = certensor(&files, &["audit", "--with", "f.claims", "--function", "f", "--at", "1", "--run", command]);
    assert!(run.stderr.len() < 2000 && run.stderr.trim_end().ends_with("last words"), "{}", run.transcript);
}

#[test]
fn our_own_kernels_pass() {
    let (code, found) = audited(".", &["--builtin", "--timeout", "600"]);
    assert!(code == 0 && found["checks"].as_array().unwrap().len() > 50, "{found}");
}
