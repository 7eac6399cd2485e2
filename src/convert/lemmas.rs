//! The small claims of a construction, each of which the engine proves once for all the numbers that it is used at.

use super::{Refusal, require};
use crate::budget::Budget;
use crate::entry::{Entry, holds};
use crate::syntax::{Builder, Clauses, Continuum, Expr, ExprKind};
use rustc_hash::FxHashSet;
use std::sync::Mutex;

/// Gives the tree of an entry.
pub(super) type Spell<'a> = &'a dyn Fn(&Entry) -> Expr;

pub(super) struct Lemmas<'a> {
    pub budget: &'a Budget,
    proved: Mutex<FxHashSet<(Clauses, Expr)>>,
}

impl<'a> Lemmas<'a> {
    pub fn new(budget: &'a Budget) -> Self {
        Lemmas { budget, proved: Mutex::default() }
    }

    /// Proves a claim about entries that were made of the `given` ones and of nothing else that is long. `what` names it.
    ///
    /// The parts that stand for the given entries become complex parameters. A claim that is proved holds wherever it
    /// is defined, and so at the given values: each number of a model is seen to be defined when it is read back.
    pub fn prove(
        &self,
        what: &str,
        given: &[&Entry],
        claim: impl FnOnce(&mut Clauses, Spell) -> Expr,
    ) -> Result<(), Refusal> {
        self.budget.poll()?;
        let (mut clauses, mut parameters) = (Clauses::default(), Vec::new());
        for entry in given {
            entry.tree(&mut |part| {
                parameters.push((part.clone(), clauses.each("x", ExprKind::Continuum(Continuum::Complex).into())));
                Expr::from(0)
            });
        }
        let truth = claim(&mut clauses, &|entry| entry.tree(&mut |part| generalised(part, &parameters)));
        let (lemma, proved) = ((clauses, truth), || self.proved.lock().expect("nothing panics while it is held"));
        if !proved().contains(&lemma) {
            let (clauses, truth) = lemma.clone();
            require(holds(&Builder::default().finish(), clauses, truth, self.budget)?, what)?;
            proved().insert(lemma);
        }
        Ok(())
    }
}

fn generalised(part: &Entry, parameters: &[(Entry, Expr)]) -> Expr {
    match parameters.iter().find(|parameter| parameter.0 == *part) {
        Some((_, name)) => name.clone(),
        None => part.opened(&mut |inner| generalised(inner, parameters)),
    }
}
