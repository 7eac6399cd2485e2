//! `proofs/README.md` lists every claim, with a verdict that fits it, and every equation of the RBM paper.

use crate::support::{claims_files, root};
use certensor::syntax::{Program, Role};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

/// One row of the index. A link is a claim's name and its file.
struct Row {
    statement: String,
    verdict: String,
    proved: Vec<(String, String)>,
    refuted: Vec<(String, String)>,
    remark: String,
}

fn rows() -> Vec<Row> {
    let link = |text: &str| {
        let parts = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(')')?.split_once("]("));
        parts.map(|(name, file)| (name.to_owned(), file.to_owned())).unwrap_or_else(|| panic!("`{text}` is no link"))
    };
    let links = |cell: &str| cell.split_terminator(", ").map(link).collect();
    let row = |line: &str| match line.split('|').map(str::trim).collect::<Vec<_>>()[..] {
        ["", "Statement" | "---", ..] | ["", _, _, ""] => None,
        ["", statement, verdict, proved, refuted, remark, ""] => Some(Row {
            statement: statement.to_owned(),
            verdict: verdict.to_owned(),
            proved: links(proved),
            refuted: links(refuted),
            remark: remark.to_owned(),
        }),
        _ => panic!("this row has not five cells: {line}"),
    };
    let text = fs::read_to_string(root().join("proofs/README.md")).unwrap();
    text.lines().filter(|line| line.starts_with('|')).filter_map(row).collect()
}

/// Each `claim` and `refute` as the index links to it, with its role and whether it records an erratum.
fn statements() -> BTreeMap<(String, String), (Role, bool)> {
    let mut found = BTreeMap::new();
    for (folder, prefix) in [("proofs", ""), ("proofs-long", "../proofs-long/")] {
        for path in claims_files(folder) {
            let file = format!("{prefix}{}", path.file_name().unwrap().display());
            for statement in Program::load(&path, &[]).unwrap().statements().iter().filter(|s| s.role != Role::Show) {
                let is_erratum = statement.description.starts_with("Erratum");
                found.insert((statement.name.clone(), file.clone()), (statement.role, is_erratum));
            }
        }
    }
    found
}

#[test]
fn the_index_and_the_files_name_the_same_claims() {
    let mut listed = BTreeSet::new();
    for row in rows() {
        listed.extend(row.proved.into_iter().map(|link| (link, true)));
        listed.extend(row.refuted.into_iter().map(|link| (link, false)));
    }
    let stated: BTreeSet<_> = statements().into_iter().map(|(link, (role, _))| (link, role == Role::Claim)).collect();
    let [unlisted, unstated] = [&stated - &listed, &listed - &stated];
    assert!(unlisted.is_empty(), "proofs/README.md lacks these, or has them in the other column: {unlisted:?}");
    assert!(unstated.is_empty(), "proofs/README.md names claims that are not in those files: {unstated:?}");
}

#[test]
fn each_verdict_fits_its_claims() {
    let statements = statements();
    for row in rows() {
        let has_erratum = row.refuted.iter().any(|link| statements.get(link).is_some_and(|found| found.1));
        let (proves, refutes) = (!row.proved.is_empty(), !row.refuted.is_empty());
        let fits = match row.verdict.as_str() {
            "holds" => proves && !refutes,
            "holds with a proviso" => proves && !has_erratum,
            "corrected" => proves && has_erratum,
            "definition" => !refutes,
            "not checked" => !proves && !refutes,
            other => panic!("{}: `{other}` is no verdict", row.statement),
        };
        assert!(fits, "{}: its claims do not fit the verdict `{}`", row.statement, row.verdict);
        assert!(!row.remark.is_empty(), "{}: the last column is empty", row.statement);
    }
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn each_equation_and_theorem_of_the_paper_has_one_row() {
    const KINDS: [&str; 5] = ["Lemma", "Theorem", "Corollary", "Property", "Definition"];
    let shared = std::path::PathBuf::from(std::env::var_os("CERTENSOR_SHARED").unwrap());
    let paper = fs::read_to_string(shared.join("papers/rbm.txt")).unwrap();
    let heading = |line: &str| {
        // A number stands after its formula, or alone where the equation is a diagram.
        let number = line.rsplit("$$ ").next()?.trim().strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        let title = line.strip_suffix('.').filter(|title| {
            title.split_once(' ').is_some_and(|(kind, number)| KINDS.contains(&kind) && !number.contains(' '))
        });
        number.map(|number| format!("Eq. {number}")).or(title.map(str::to_owned))
    };
    let mut printed: Vec<String> = paper.lines().filter_map(heading).collect();
    let mut listed = Vec::new();
    for row in rows() {
        let mut is_equation = false;
        for item in row.statement.split(", ") {
            if KINDS.iter().any(|kind| item.starts_with(kind)) {
                listed.push(item.to_owned());
            } else if is_equation || item.starts_with("Eq. ") {
                is_equation = true;
                listed.push(format!("Eq. {}", item.trim_start_matches("Eq. ")));
            }
        }
    }
    printed.sort();
    listed.sort();
    assert!(printed.len() > 100, "the paper's numbers were not found");
    assert_eq!(listed, printed);
}
