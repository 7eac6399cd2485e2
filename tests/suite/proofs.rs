//! The shipped proofs hold, their snapshots are current, and none of them would hold whatever it said.

use crate::support::{certensor, on_large_stack, root};
use certensor::budget::Budget;
use certensor::decide::{self, Verdict};
use certensor::syntax::{Program, Role};
use std::fs;

/// For each claim, a piece of its text and the same with one sign or constant changed.
const MUTATIONS: &[(&str, &str, &str)] = &[
    ("commutators", "i*S[c]", "-i*S[c]"),
    ("total_spin", "2*eye", "3*eye"),
    ("eq5", "+ pi*i*b", "- pi*i*b"),
    ("eq6", "+ pi*b[k]", "- pi*b[k]"),
    ("eq8_orthonormal", "else 0", "else 1"),
    ("eq_a1", "b - s", "b + s"),
    ("eq_a3", "pi/2", "pi/3"),
    ("eq9", "(a - b)", "(a + b)"),
    ("eq10", "- s[k]", "+ s[k]"),
    ("eq11", "c^N", "(-c)^N"),
    ("eq12", "cell(x)", "cell(-x)"),
    ("eq13", "c * T", "-c * T"),
    ("eq13_gauge", "/ c", "/ (2*c)"),
    ("ranks", "[1, 2, 1]", "[1, 1, 1]"),
    ("norm", "(-1/3)", "(1/3)"),
    ("energy_bound", "+ 2/3", "+ 1/3"),
    ("bond_energy", "-2/3", "2/3"),
    ("energy", "-2*N/3", "-2*N/5"),
    ("lemma_c1", "+ V2", "- V2"),
    ("lemma_c1_digits", "/ 2 within", "/ (2 + 1e-990) within"),
    ("eq21", "- asech", "+ asech"),
    ("eq_c10", "range(2, 11, 2)", "range(2, 11, 1)"),
    ("eq_c11", "s, 1)", "s, 2)"),
    ("eq_b4_rank", "<= 2", "<= 1"),
    ("eq_b4_rank_reached", "== 2", "== 3"),
    ("true_bound", "n_h1 + n_g1", "n_h1 + 0*n_g1"),
    ("true_bound_reached", "2^min", "3^min"),
    ("eq23", "== U", "== -U"),
    ("fig4_at_a_tenth", "0.999", "0.9991"),
    ("fig4_at_one", "0.9", "0.92"),
];

#[test]
fn the_proofs_are_as_stated_and_their_snapshots_current() {
    let run = certensor(root(), &["report", "proofs", "--out", "snapshots", "--check", "--timeout", "900"]);
    assert_eq!(run.code, Some(0), "{}", run.transcript);
    let count = |folder| fs::read_dir(root().join(folder)).unwrap().count();
    assert_eq!(count("snapshots"), count("proofs"), "a snapshot has outlived its file");
}

#[test]
fn each_claim_is_refuted_after_one_small_change() {
    let mut tried = 0;
    for file in fs::read_dir(root().join("proofs")).unwrap() {
        let path = file.unwrap().path();
        let (text, original) = (fs::read_to_string(&path).unwrap(), Program::load(&path, &[]).unwrap());
        for (at, claim) in original.statements().iter().enumerate().filter(|each| each.1.role == Role::Claim) {
            let (name, source) = (&claim.name, original.text(claim.span));
            let (_, old, new) = MUTATIONS.iter().find(|each| each.0 == name).unwrap_or_else(|| panic!("add {name}"));
            let changed = text.replace(source, &source.replacen(old, new, 1));
            assert_ne!(changed, text, "{name} does not contain `{old}`");
            let mutant = Program::from_source(&path, &changed, &[]).unwrap();
            let outcome = on_large_stack(|| decide::check(&mutant, &mutant.statements()[at], &Budget::generous()));
            assert!(matches!(outcome.verdict, Verdict::Refuted), "{name} with `{new}`: {outcome:?}");
            tried += 1;
        }
    }
    assert_eq!(tried, MUTATIONS.len());
}
