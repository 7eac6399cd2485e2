//! Input past the limits, in a small address space: a reason and the other claims' verdicts, never a crash.
#![cfg(target_os = "linux")]

use crate::support::{command_line, folder};
use serde_json::Value;
use std::io::Write;
use std::path::Path;
use std::process::Command;

/// The verdict on `claim a`, which stands between two true claims.
#[track_caller]
fn verdict_in(folder: &Path, text: &str, timeout: &str) -> String {
    std::fs::write(folder.join("a.claims"), format!("claim before: 1 == 1\n{text}\nclaim after: 2 == 2")).unwrap();
    let script = r#"ulimit -v 800000 && exec "$0" check a.claims --format json --timeout "$1""#;
    let mut command = Command::new("sh");
    let run =
        command.args(["-c", script, env!("CARGO_BIN_EXE_certensor"), timeout]).current_dir(folder).output().unwrap();
    let context = format!("{:.200}\n{:.500}", text, String::from_utf8_lossy(&run.stderr));
    assert!(matches!(run.status.code(), Some(0..=3)) && !context.contains("panicked"), "{context}");
    let report: Value = serde_json::from_slice(&run.stdout).unwrap();
    match &report["claims"].as_array().unwrap()[..] {
        [] => "unread".to_owned(),
        [before, claim, after] if before["verdict"] == "proved" && after["verdict"] == "proved" => {
            claim["verdict"].as_str().unwrap().to_owned()
        }
        claims => panic!("{claims:?}\n{context}"),
    }
}

#[track_caller]
fn verdict(text: &str, timeout: &str) -> String {
    verdict_in(folder(&[]).path(), text, timeout)
}

/// Definitions `x0` to `x{count}`, each `step` with the one before for `@`.
fn definitions(parameters: &str, first: &str, step: &str, count: usize) -> String {
    let later = (0..count).map(|k| format!("let x{}{parameters} = {}\n", k + 1, step.replace('@', &format!("x{k}"))));
    format!("let x0{parameters} = {first}\n{}", later.collect::<String>())
}

#[test]
fn huge_false_claims_are_not_proved() {
    for truth in [
        "9^9^9^9 == 1",
        "factorial(10^9) == 1",
        "det(eye(10^6)) == 0",
        "inv(2*eye(4000)) == eye(4000)",
        "sin(10^10^8) == 1/2",
        "exp(2*pi*i/10^12) == 1",
        "sum(1/k for k in range(1, 10^8)) == 1",
        "sum(1 for s in ({0, 1}^1000)^1000) == 1",
        "sum([2^(10^7 + k) for k in range(10^5)]) == 1",
        "sum(exp(sum(s[a]*s[b]/(a + b) for a in range(200) for b in range(a))) for s in {-1, 1}^200) == 1",
    ] {
        let verdict = verdict(&format!("claim a: {truth}"), "1");
        assert!(verdict == "undecided" || verdict == "refuted", "{truth}: {verdict}");
    }
}

#[test]
fn definitions_that_double_end_at_a_limit() {
    for (parameters, first, step, truth) in [
        ("", "[1]", "concat(@, @)", "sum(x60) == 2^60"),
        ("", "eye(2)", "kron(@, @)", "trace(x60) > 0"),
        ("(y)", "y + 1", "@(@(y))", "x60(0) == 2^60"),
        ("(y)", "cos(y)", "@(@(y))", "x60(0) < 1"),
    ] {
        let text = format!("{}claim a: {truth}", definitions(parameters, first, step, 60));
        assert_eq!(verdict(&text, "1000"), "undecided", "{step}");
    }
    assert_eq!(verdict(&format!("{}claim a: x60 == 2^60", definitions("", "1", "@ + @", 60)), "60"), "proved");
}

#[test]
fn depth_never_overflows_the_stack() {
    assert_eq!(verdict(&format!("claim a: {}1{} == 1", "(".repeat(100_000), ")".repeat(100_000)), "60"), "unread");
    for (count, expected) in [(2000, "proved"), (90_000, "undecided")] {
        assert_eq!(
            verdict(&format!("{}claim a: x{count} < 1", definitions("", "1", "cos(@)/2", count)), "60"),
            expected
        );
    }
}

#[test]
fn threads_start_whatever_the_allocator_has_reserved() {
    for megabytes in (1000..1400).step_by(20) {
        let script = format!("ulimit -v {megabytes}000 && exec \"$0\" eval '1 + 1'");
        let run = Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_certensor")]).output().unwrap();
        assert_eq!(run.stdout, b"2\n", "{megabytes}: {}", String::from_utf8_lossy(&run.stderr));
    }
}

#[test]
fn long_files_are_ordinary() {
    let terms: Vec<_> = (1..=100_000u64).map(|k| format!("1/{}", k * (k + 1))).collect();
    assert_eq!(verdict(&format!("claim a: {} == 100000/100001", terms.join(" + ")), "60"), "proved");
    let claims: String = (0..10_000).map(|k| format!("claim c{k}: ({k} + 1)^2 == {}\n", k * k + 2 * k + 1)).collect();
    let run = crate::support::certensor(folder(&[("a.claims", &claims)]), &["check", "a.claims"]);
    assert_eq!((run.code, run.stdout.matches("proved (exact, rechecked)").count()), (Some(0), 10_000));
}

#[test]
fn lengths_that_no_word_holds_are_never_computed_with() {
    for (truth, expected) in [
        ("sum(v(70)[:]) == 2^70 and len(v(63)) == 2^63", "proved"),
        ("sum(v(70)[1:]) == 2^64 - 2", "undecided"),
        ("sum(v(63)[1:]) == 2^63 - 1", "proved"),
        ("trace(diag(v(70))) == 2^70", "proved"),
        ("len(reshape(v(70), [-1, 2])) == 2^69", "proved"),
        ("len(reshape(v(70), [-1, 2])) == 2^63", "undecided"),
        ("v(70) @ v(71) == 2^70", "error"),
    ] {
        assert_eq!(
            verdict(&format!("let v(n) = [1 for s in {{0, 1}}^n]\nclaim a: {truth}"), "60"),
            expected,
            "{truth}"
        );
    }
}

#[test]
fn files_that_lie_about_their_size_or_kind_are_refused() {
    let folder = folder(&[("secret.txt", "hunter2")]);
    let header = b"{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,), }\n";
    std::fs::write(folder.path().join("a.npy"), [b"\x93NUMPY\x01\0", &[header.len() as u8, 0][..], header].concat())
        .unwrap();

    let mut archive = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    archive.start_file("a.npy", zip::write::SimpleFileOptions::default().large_file(true)).unwrap();
    archive.write_all(&[0; 54_321]).unwrap();
    let mut bytes = archive.finish().unwrap().into_inner();
    while let Some(at) = bytes.windows(8).position(|size| size == 54_321u64.to_le_bytes()) {
        bytes[at..at + 8].copy_from_slice(&100_000_000_000u64.to_le_bytes());
    }
    std::fs::write(folder.path().join("a.npz"), bytes).unwrap();
    std::os::unix::fs::symlink("secret.txt", folder.path().join("link.claims")).unwrap();

    for text in [
        "claim a: load(\"a.npy\") == [1]",
        "claim a: load(\"a.npz\") == [1]",
        "claim a: load(\"secret.txt\") == [1]",
        "claim a: load(\"/dev/zero\") == [1]",
        "import \"secret.txt\"",
        "import \"link.claims\"",
    ] {
        let refusal = if text.contains("load") { "error" } else { "unread" };
        assert_eq!(verdict_in(folder.path(), text, "60"), if text.contains("npz") { "undecided" } else { refusal });
        let run = crate::support::certensor(folder.path(), &["check", "."]);
        assert!(!run.transcript.contains("hunter2"), "{}", run.transcript);
    }
}

#[test]
fn reading_keeps_within_the_memory() {
    let sum = |terms: usize| format!("claim a: 0{} > 0", "+1".repeat(terms));
    assert_eq!(verdict(&sum(1 << 23), "60"), "unread");
    let files = folder(&[("a.claims", &sum(100_000)), ("b.claims", "claim b: true")]);
    for line in ["check .", "report . --out saved", "eval 1 --with a.claims"] {
        command_line(&files, &format!("{line} --memory 10MB")).ends(3, "a.claims: reading takes over 1.0e7 bytes");
    }
    command_line(&files, "check . --memory 10MB").ends(3, "1 as stated; 1 file could not be read");
    let engine = certensor::Engine::new(certensor::Limits { memory: Some(10_000_000), ..Default::default() });
    assert!(matches!(engine.check(&certensor::Claims::path(files.path())), Err(certensor::Error::Undecided(_))));
}

#[test]
fn many_files_hold_their_library_once() {
    let files =
        folder(&[("lib.claims", &(0..1000).map(|k| format!("let a{k}(x) = {k}*x + x^2\n")).collect::<String>())]);
    for k in 0..1000 {
        let text = format!("import \"lib.claims\"\nclaim c: a{k}(1) == {k} + 1");
        std::fs::write(files.path().join(format!("f{k}.claims")), text).unwrap();
    }
    command_line(&files, "check . --memory 10MB").ends(0, "1000 claims: 1000 as stated");
}

/// The process is shown a made-up tree of control groups, as SLURM's are, in a mount namespace of its own.
#[test]
fn the_default_memory_is_half_of_the_least_limit_of_nested_control_groups() {
    let files = folder(&[("a.claims", &format!("let a = 0{}", "+1".repeat(500_000))), ("cgroup", "0::/job/step\n")]);
    let write = |name: &str, text: &str| std::fs::write(files.path().join(name), text).unwrap();
    std::fs::create_dir_all(files.path().join("job/step")).unwrap();
    for (group, limit) in [(".", "max"), ("job", "200000000"), ("job/step", "max")] {
        for (name, text) in [("max", limit), ("current", "1"), ("stat", "anon 1")] {
            write(&format!("{group}/memory.{name}"), text);
        }
    }
    write("mountinfo", &format!("1 1 0:1 / {} rw - cgroup2 cgroup2 rw\n", files.path().display()));
    let script = "for name in cgroup mountinfo; do mount --bind $name /proc/$$/$name || exit; done; echo mounted; \
        exec \"$0\" eval 1 --with a.claims";
    let mut command = Command::new("unshare");
    command.args(["--map-root-user", "--mount", "sh", "-c", script, env!("CARGO_BIN_EXE_certensor")]);
    match command.current_dir(&files).output() {
        Ok(run) if run.stdout.starts_with(b"mounted") => {
            assert!(String::from_utf8_lossy(&run.stderr).contains("over 1.0e8 bytes"), "{run:?}");
        }
        other => eprintln!("not tried, since this system gives no mount namespace: {other:?}"),
    }
}
