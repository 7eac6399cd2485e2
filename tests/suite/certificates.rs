//! `--strict`, `--certify` and `verify`, in the command and the library, and the witnesses that snapshots keep.

use crate::support::{command_line, folder};
use certensor::{Certificates, Claims, Engine, Status, Verdict};
use serde_json::{Value, json};
use std::fs;
use tempfile::TempDir;

const RECHECKED: &str = "\
claim double for x in Complex: cosh(2*x) == 2*cosh(x)^2 - 1
refute squares for k in range(3): k^2 == k
claim removable for x in Real: (x^2 - 1)/(x - 1) == x + 1
claim machin: 4*atan(1/5) - atan(1/239) == pi/4
";
/// Its rank is too much work for the kernel's plain arithmetic.
const TRUSTED: &str = "claim large: rank([[(j*k) % 7 for k in range(300)] for j in range(300)]) == 4\n";

/// A folder with these claims in `a.claims`, and their certificates in `a.json`.
fn certified(claims: &str) -> TempDir {
    let folder = folder(&[("a.claims", claims)]);
    command_line(&folder, "check a.claims --certify a.json").ends(0, "wrote a.json");
    folder
}

fn verdicts(folder: &TempDir, line: &str) -> Vec<Value> {
    let run = command_line(folder, &format!("{line} --format json"));
    serde_json::from_str::<Value>(&run.stdout).expect(&run.transcript)["claims"].as_array().unwrap().clone()
}

#[test]
fn a_verdict_says_what_it_rests_on() {
    let folder = folder(&[("a.claims", &format!("{RECHECKED}{TRUSTED}"))]);
    let grounds = |line| Vec::from_iter(verdicts(&folder, line).iter().map(|c| json!([c["rechecked"], c["trusts"]])));
    assert_eq!(grounds("check a.claims"), [vec![json!([true, []]); 4], vec![json!([false, ["exact"]])]].concat());
    command_line(&folder, "check a.claims --only large --explain").ends(0, "(trusts exact)").ends(0, "not rechecked");
    command_line(&folder, "check a.claims --strict").ends(3, "4 as stated, 1 undecided").ends(3, "see --strict");
    command_line(&folder, "check a.claims --only machin --explain").ends(0, "proof:   use the fact `exp_is_one`");
    command_line(&folder, "report a.claims --html a.html").ends(0, "wrote");
    let page = fs::read_to_string(folder.path().join("a.html")).unwrap();
    assert!(
        ["symbolic, rechecked", "trusts exact", "<code>exp_is_one</code>"].iter().all(|words| page.contains(words))
    );
}

#[test]
fn verify_decides_the_claims_that_were_certified() {
    let folder = certified(&format!("{RECHECKED}{TRUSTED}"));
    let found = verdicts(&folder, "verify a.claims --certificates a.json");
    let column = |key| Value::from_iter(found.iter().map(|claim| claim[key].clone()));
    assert_eq!(column("verdict"), json!(["proved", "refuted", "proved", "proved", "undecided"]));
    assert_eq!(column("rechecked"), json!([true, true, true, true, false]));
    assert_eq!((&found[1]["witness"], &found[2]["notes"]), (&json!({"k": "2"}), &json!(["except where x - 1 = 0"])));
    command_line(&folder, "verify a.claims --certificates a.json").ends(3, "there is no certificate for it");
    command_line(&folder, "verify a.claims --certificates a.json --only double").ends(0, "1 as stated");
    let first = fs::read(folder.path().join("a.json")).unwrap();
    command_line(&folder, "check a.claims --certify a.json --jobs 1").ends(0, "wrote a.json");
    assert_eq!(first, fs::read(folder.path().join("a.json")).unwrap());
}

#[test]
fn a_certificate_outlives_a_harmless_edit_and_no_other() {
    let folder = certified(RECHECKED);
    for (old, new, code) in [
        ("2*cosh(x)^2 - 1", "cosh(x)^2 + sinh(x)^2 # the same", 0),
        ("refute squares", "claim squares", 1),
        ("^2 - 1\n", "^2 + 1\n", 3),
        ("range(3)", "range(2)", 3),
        ("k^2 == k", "k^2 == k + 0/(k - 1)", 3),
        ("/(x - 1) ==", "/(x - 1) + 0/floor(x) ==", 3),
        ("239", "240", 3),
    ] {
        fs::write(folder.path().join("a.claims"), RECHECKED.replacen(old, new, 1)).unwrap();
        command_line(&folder, "verify a.claims --certificates a.json").ends(code, "4 claims");
    }
}

#[test]
fn files_of_one_name_each_find_their_own_certificates() {
    let folder = folder(&[("a/x.claims", "claim c: 1 < 2"), ("b/x.claims", "refute c for k in {7}: k < 2")]);
    command_line(&folder, "check a b --certify all.json").ends(0, "2 as stated");
    command_line(folder.path().join("b"), "verify . ../a --certificates ../all.json").ends(0, "2 as stated");
}

#[test]
fn a_damaged_file_of_certificates_gets_a_reason() {
    let folder = certified(RECHECKED);
    let file = fs::read_to_string(folder.path().join("a.json")).unwrap();
    let with_steps = |steps: Vec<Value>| {
        let certificate = json!({"file": "a.claims", "claim": "squares", "steps": steps});
        json!({"format": "certensor-certificates", "version": 1, "certificates": [certificate]}).to_string()
    };
    let (step, last) = (json!({"rule": "evaluate", "then": 1}), json!({"rule": "evaluate"}));
    let at = |value: &str| vec![json!({"rule": "counterexample", "hints": [value], "then": 1}), last.clone()];
    for (text, code, words) in [
        (file[..file.len() / 2].to_owned(), 2, "not a file that `check --certify` wrote"),
        (file.replace("\"version\": 1", "\"version\": 9"), 2, "it has version 9"),
        (file.replace("certensor-certificates", "certensor-model"), 2, "it holds no certificates"),
        (file.replace("counterexample", "oracle"), 3, "its certificate is damaged"),
        (with_steps(Vec::new()), 3, "its certificate is damaged"),
        (with_steps(vec![json!({"rule": "split", "then": u64::MAX})]), 3, "its certificate is damaged"),
        (with_steps([vec![step; 20_000], vec![last.clone()]].concat()), 3, "its certificate is damaged"),
        (with_steps(at("1")), 3, "a goal is left"),
        (with_steps(at(&"(".repeat(100_000))), 3, "its certificate fails"),
        (with_steps(at("load(\"a.json\")")), 3, "its certificate fails"),
        (with_steps(at("2 # \u{1b}[2J")), 0, "refuted at k = 2"),
    ] {
        fs::write(folder.path().join("b.json"), text).unwrap();
        let run = command_line(&folder, "verify a.claims --certificates b.json --only squares").ends(code, words);
        assert!(!run.transcript.contains('\u{1b}'));
    }
    command_line(&folder, "verify a.claims --certificates none.json").ends(2, "none.json");
    command_line(&folder, "check a.claims --certify a.claims").ends(2, "not a file of certificates");
}

#[test]
fn the_library_certifies_and_verifies() {
    let (engine, claims) = (Engine::default(), Claims::text(format!("{RECHECKED}{TRUSTED}")));
    let (report, certificates) = engine.certify(&claims).unwrap();
    assert_eq!(report.status(), Status::AsStated);
    let [.., machin, large] = report.claims() else { unreachable!() };
    assert!(machin.is_rechecked() && machin.trusts().is_empty() && !machin.proof().is_empty());
    assert!(!large.is_rechecked() && large.trusts() == ["exact"] && large.proof().is_empty());

    let folder = folder(&[("notes.json", "mine")]);
    assert!(certificates.save(folder.path().join("notes.json")).is_err());
    certificates.save(folder.path().join("a.json")).unwrap();
    let loaded = Certificates::load(folder.path().join("a.json")).unwrap();
    assert_eq!(loaded, certificates);
    for report in [engine.verify(&claims, &loaded), engine.check(&claims.strict())] {
        use Verdict::*;
        let verdicts = Vec::from_iter(report.unwrap().claims().iter().map(|claim| claim.verdict()));
        assert_eq!(verdicts, [Proved, Refuted, Proved, Proved, Undecided]);
    }
}

#[test]
fn a_snapshot_keeps_its_witness_for_as_long_as_that_refutes() {
    let folder = folder(&[("a.claims", "refute small for k in range(5) for kk in {0, 1}^2: k^2 == k + sum(kk)")]);
    command_line(&folder, "report a.claims --out .").ends(0, "wrote");
    let (path, found) = (folder.path().join("a.md"), "k = 0, kk = [0, 1]");
    let snapshot = fs::read_to_string(&path).unwrap();
    assert!(snapshot.contains(found), "{snapshot}");
    for (witness, stands) in [
        ("k = 4, kk = [1, 1]", true),
        ("k = 2, kk = [1, 1]", false),
        ("k = 5, kk = [1, 1]", false),
        ("kk = [1, 1]", false),
        ("k = 4, kk = [1,", false),
    ] {
        let saved = snapshot.replace(found, witness);
        fs::write(&path, &saved).unwrap();
        assert_eq!(
            command_line(&folder, "report a.claims --out . --check").code,
            Some(i32::from(!stands)),
            "{witness}"
        );
        command_line(&folder, "report a.claims --out .").ends(0, "");
        assert_eq!(&fs::read_to_string(&path).unwrap(), if stands { &saved } else { &snapshot });
    }
}
