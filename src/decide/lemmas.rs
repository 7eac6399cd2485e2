//! `using`. The kernel takes a claim's lemmas as known, so its verdict stands only once each of them is proved.

use super::claim::{Extent, check_at};
use super::recheck::{PROVING_WORK, Request};
use super::{Outcome, Verdict};
use crate::syntax::{Comparison, Expr, ExprKind, Program, Statement};
use std::collections::BTreeSet;

/// The outcome of a statement, where `decide` gives that of any one statement as if its lemmas were true.
pub(super) fn with_lemmas(program: &Program, statement: &Statement, decide: impl Fn(&Statement) -> Outcome) -> Outcome {
    let (mut seen, mut pending) = (BTreeSet::new(), statement.lemmas.clone());
    let (mut trusted, mut certificates) = (Vec::new(), Vec::new());
    // A claim can name only earlier ones, so no lemma rests on itself.
    while let Some(lemma) = pending.pop() {
        if seen.insert(lemma) {
            let lemma = program.lemma(lemma);
            let outcome = decide(lemma);
            let failure = match &outcome.verdict {
                Verdict::Proved => None,
                Verdict::Refuted => Some("is refuted".to_owned()),
                Verdict::Undecided(reason) => Some(format!("is undecided: {reason}")),
                Verdict::Error(diagnostic) => Some(format!("has an error: {}", diagnostic.message())),
            };
            if let Some(failure) = failure {
                return Verdict::Undecided(format!("it uses `{}`, which {failure}", lemma.name)).into();
            }
            pending.extend(&lemma.lemmas);
            trusted.extend(outcome.trusts());
            certificates.push(outcome.certificate);
        }
    }
    let mut outcome = decide(statement);
    let certificates = certificates.into_iter().collect::<Option<Vec<_>>>();
    outcome.certificate = outcome.certificate.take().zip(certificates).map(|(own, lemmas)| own.with_lemmas(lemmas));
    if !trusted.is_empty() && outcome.verdict.reason().is_none() {
        outcome.trusted = Vec::from_iter(BTreeSet::from_iter(trusted.into_iter().chain(outcome.trusts())));
        outcome.is_rechecked = false;
    }
    outcome
}

/// The claim that a statement has a case.
pub(super) fn clauses_of(statement: &Statement) -> Statement {
    let pi = || Expr { kind: ExprKind::Pi, span: statement.body.span };
    let body = Expr { kind: ExprKind::Compare(pi().into(), vec![(Comparison::Equal, pi())]), ..pi() };
    Statement { body, ..statement.clone() }
}

/// The kernel's proof of a claim with lemmas and no unbounded name. The engine has no use for them.
pub(super) fn prove(request: Request) -> Option<Outcome> {
    let Request { program, statement, budget, .. } = request;
    let budget = (!statement.lemmas.is_empty()).then(|| budget.lasting(budget.remaining() / 2))?;
    let checked = Some(check_at(program, &clauses_of(statement), &[], Extent::Whole, &budget))
        .filter(|checked| checked.unbounded.is_empty())?;
    let guess = Outcome { example: checked.has_case.then_some(checked.outcome.example)?, ..Verdict::Proved.into() };
    let proof = Request { budget: &budget, ..request }.prove(guess, PROVING_WORK).ok()?;
    Some(Outcome { method: Some("lemmas"), ..proof })
}
