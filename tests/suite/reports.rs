//! The page, and what holds of every format.

use crate::support::{Run, certensor, command_line, folder};
use quick_xml::events::Event;
#[cfg(unix)]
use rustix::pty;
use std::fs;
use std::io::{BufRead, BufReader};
use std::process::Command;

const PAPER: &str = "\
# The preface.

let pm = {-1, 1}
# A hidden spin.
let unit(s, w) = sum(exp(w*h*(s[0] + s[1])) for h in pm)
claim closed_form for w in Real for s in pm^2: unit(s, w) == 2*cosh(w*sum(s))
refute constant for s in pm^2: unit(s, 1) == 2
show matrix: [[sqrt(2)*(a + 2*b) for b in pm] for a in pm]
show grid for n in {1, 2} for x in range(5): n*x
show swept: sum(abs(sum(exp(s @ [[sin(j + 2*k)/5 for k in range(6)] for j in range(12)] @ h) for h in pm^6))^2 for s in pm^12)
";

/// The names of the elements, and all the text and attributes. It panics unless the XML is well formed.
fn parsed(xml: &str) -> (Vec<String>, String) {
    let (mut reader, mut names, mut text) = (quick_xml::Reader::from_str(xml), Vec::new(), String::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) | Event::Empty(tag) => {
                names.push(String::from_utf8_lossy(tag.name().as_ref()).into_owned());
                text.extend(tag.attributes().map(|each| String::from_utf8_lossy(&each.unwrap().value).into_owned()));
            }
            Event::Text(part) => text += &part.decode().unwrap(),
            Event::GeneralRef(name) => text += &format!("&{};", name.decode().unwrap()),
            Event::Eof => return (names, quick_xml::escape::unescape(&text).unwrap().into_owned()),
            _ => {}
        }
    }
}

fn body(page: &str) -> &str {
    &page[page.find("<body>").unwrap()..page.rfind("</html>").unwrap()]
}

#[test]
fn the_page_has_formulas_a_network_a_matrix_and_a_plot() {
    let files = folder(&[("proofs/paper.claims", PAPER)]);
    assert_eq!(certensor(&files, &["report", "--html", "out/page.html"]).code, Some(0));
    let page = fs::read_to_string(files.path().join("out/page.html")).unwrap();
    let text = parsed(body(&page)).1;
    for words in
        ["The preface.", "A hidden spin.", "1 claim proved", "1 refuted, as expected", "Witness", "The sum in unit"]
    {
        assert!(text.contains(words), "{words}");
    }
    assert!(page.contains("<mtable class=\"matrix\">") && text.contains("Rows: a = −1, 1."));
    // The values run from 0 to 8 up 300 points, and x from 0 to 4 across 440.
    assert!(page.contains("M0.0 300.0L110.0 262.5L220.0 225.0L330.0 187.5L440.0 150.0\"") && text.contains("n = 2"));
    assert!(!["src=", "href=\"http", "url(", "@import"].iter().any(|fetch| page.contains(fetch)));
}

#[test]
fn reports_have_the_same_bytes_on_every_run_and_thread_count() {
    let files = folder(&[("proofs/paper.claims", PAPER)]);
    let [first, again, many] = [("a", "1"), ("b", "1"), ("c", "7")].map(|(out, jobs)| {
        let run = certensor(&files, &["report", "--out", out, "--html", &format!("{out}/page.html"), "--jobs", jobs]);
        assert_eq!(run.code, Some(0), "{}", run.transcript);
        ["paper.md", "page.html"].map(|name| fs::read(files.path().join(out).join(name)).unwrap())
    });
    assert!(first == again && first == many);
}

#[test]
fn no_page_is_written_unless_all_is_settled_and_nothing_is_lost() {
    let files = folder(&[("good.claims", "claim one: 1 == 1"), ("bad.claims", "claim none: 1/0 == 1")]);
    assert_eq!(certensor(&files, &["report", ".", "--html", "page.html"]).code, Some(2));
    assert_eq!(
        certensor(&files, &["report", "good.claims", "--out", ".", "--check", "--html", "page.html"]).code,
        Some(1)
    );
    assert_eq!(certensor(&files, &["report", "good.claims", "--html", "bad.claims"]).code, Some(2));
    assert_eq!(fs::read_dir(&files).unwrap().count(), 2);
    assert!(fs::read_to_string(files.path().join("bad.claims")).unwrap().starts_with("claim"));
}

#[cfg(unix)]
#[test]
fn names_and_descriptions_stay_text_in_every_format() {
    const WORDS: &str = "<script>]]>|`&\"::error ##[error]";
    let name = format!("::error {WORDS}\n::error x\r.claims");
    let claims = format!("# {WORDS}\n# ::error y\nclaim wrong: 1 == # {WORDS}\n  2\nshow shown: 1 # {WORDS}\n  + 1");
    let files = folder(&[(&name, &claims), (&format!("broken/{name}"), &format!("claim broken: {WORDS}"))]);
    let broken = format!("broken/{name}");
    let commands = |log: &str| log.split(['\n', '\r']).filter(|line| line.trim_start().starts_with("::")).count();
    let check = |format| {
        let run = certensor(&files, &["check", &name, &broken, "--format", format]);
        assert_eq!((run.code, commands(&run.stderr)), (Some(2), 0), "{}", run.transcript);
        run.stdout
    };

    let text = check("text");
    assert!(text.contains("<script>]]>|") && commands(&text) == 0 && !text.contains("##["), "{text}");
    let json: serde_json::Value = serde_json::from_str(&check("json")).unwrap();
    assert_eq!([&json["claims"][0]["file"], &json["errors"][0]["file"]], [&name, &broken]);
    let (elements, text) = parsed(&check("junit"));
    assert!(text.contains(WORDS) && !elements.contains(&"script".into()), "{text}");
    let annotations = check("github");
    assert_eq!((commands(&annotations), annotations.lines().count()), (2, 3), "{annotations}");
    assert!(annotations.lines().take(2).all(|line| line.split("::").nth(1).unwrap().contains(",title=")));

    let run = certensor(&files, &["report", &name, "--out", "saved", "--check"]);
    assert_eq!((run.code, commands(&run.stdout), commands(&run.stderr)), (Some(1), 0, 0), "{}", run.transcript);
    certensor(&files, &["report", &name, "--out", "saved", "--html", "page.html", "--title", WORDS]);
    let page = fs::read_to_string(files.path().join("page.html")).unwrap();
    assert!(parsed(body(&page)).1.matches(WORDS).count() >= 6 && !page.contains("<script") && !page.contains("]]>"));
    let snapshot = fs::read_to_string(files.path().join("saved").join(&name).with_extension("md")).unwrap();
    let prose: String = snapshot.split("\n```\n").step_by(2).collect();
    assert_eq!(prose.matches("\\<script\\>\\]\\]\\>\\|\\`\\&").count(), 2, "{snapshot}");
    assert!(!prose.contains("<script>") && commands(&snapshot) == 0, "{snapshot}");
}

#[test]
fn every_format_tells_the_poles_that_a_proof_leaves_out() {
    let files = folder(&[("a.claims", "claim a for x in Real: x/x == 1\nclaim plain: 1 == 1")]);
    for format in ["text", "json", "junit", "github"] {
        let run = command_line(&files, &format!("check . --format {format}")).ends(0, "except where x = 0");
        assert!(run.stdout.matches("::").count() <= 2, "{}", run.transcript);
    }
}

#[test]
fn scripts_are_told_what_was_set() {
    let files = folder(&[("a.claims", "import \"n.claims\"\nclaim big: N > 5"), ("n.claims", "let N = 3")]);
    for line in ["check a.claims", "eval N --with a.claims"] {
        let set = |options: &str| {
            let run = command_line(&files, &format!("{line} --format json {options}"));
            serde_json::from_str::<serde_json::Value>(&run.stdout).unwrap()["set"].to_string()
        };
        assert_eq!([set("--set N=1 --set 'N = 2^3'"), set("")], [r#"{"N":"2^3"}"#, "null"]);
    }
    command_line(&files, "check a.claims --format junit --set N=8").ends(0, r#"<property name="set N" value="8"/>"#);
}

#[cfg(unix)]
#[test]
fn nothing_from_a_file_steers_a_terminal_or_a_runner() {
    const WORDS: &str = "::error::\x1b[2J\u{9b}2J\u{202e}##[error]";
    let model = serde_json::json!({
        "format": "certensor-model", "version": 1, "kind": "isometric", "unit": "words", "symbols": [WORDS, "b"],
        "outputs": ["s"], "vertices": [{"name": WORDS, "outputs": ["s"], "tensor": [1, 0]}],
    });
    let (name, claim) = (format!("{WORDS}.claims"), format!("claim a: load(\"{WORDS}\") == # {WORDS}\n 1"));
    let files = folder(&[(&name, &claim), ("b.claims", &format!("claim b: {WORDS}")), ("m.json", &model.to_string())]);
    let is_safe = |text: &str| {
        let has_command = text.contains("##[") || text.lines().any(|line| line.trim_start().starts_with("::error::"));
        text.contains("2J") && !text.contains(['\x1b', '\u{9b}', '\u{202e}']) && !has_command
    };
    let checks = ["text", "json", "junit", "github"].map(|format| format!("check . --format {format}"));
    let others =
        ["inspect m.json", "inspect m.json --format json", "report . --out saved", &format!("check '--{WORDS}'")];
    for line in checks.iter().map(String::as_str).chain(others) {
        let Run { stdout, stderr, .. } = command_line(&files, line);
        assert!(is_safe(&(stdout.clone() + &stderr)), "{line:?}: {stdout:?} {stderr:?}");
    }
    let json: serde_json::Value = serde_json::from_str(&command_line(&files, &checks[1]).stdout).unwrap();
    assert_eq!(json["claims"][0]["file"], format!("./{name}"));
    let error = certensor::Engine::default().read_model(WORDS, &Default::default()).unwrap_err().to_string();
    assert!(error.contains("\\u{1b}[2J\\u{9b}"), "{error:?}");

    // Samples are data: a program gets them as they are, and only a terminal gets escapes.
    assert_eq!(command_line(&files, "sample m.json --count 1").stdout, format!("{WORDS}\n"));
    let screen = pty::openpt(pty::OpenptFlags::RDWR | pty::OpenptFlags::NOCTTY).unwrap();
    pty::grantpt(&screen).and_then(|()| pty::unlockpt(&screen)).unwrap();
    let path = pty::ptsname(&screen, []).unwrap().into_string().unwrap();
    let terminal = fs::OpenOptions::new().write(true).open(path).unwrap();
    let mut sample = Command::new(env!("CARGO_BIN_EXE_certensor"));
    sample.args(["sample", "m.json", "--count", "1", "--seed", "1"]).current_dir(&files).stdout(terminal);
    assert!(sample.status().unwrap().success());
    let shown = BufReader::new(fs::File::from(screen)).lines().next().unwrap().unwrap();
    assert!(is_safe(&shown), "{shown:?}");
}
