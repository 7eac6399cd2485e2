//! Entries and spins in the trees that are handed to the engine, or printed.

use super::formula::{SHORT, Usage};
use super::{Entry, Values};
use crate::budget::{Budget, Stop};
use crate::decide::{self, Demand, Failure, Number, Shown, Verdict};
use crate::syntax::{Builder, Builtin, Clauses, Expr, ExprKind, Program};
use rustc_hash::{FxHashMap, FxHashSet};

/// Definitions that begin with `d0`, `d1`, ... for the parts of some entries.
pub struct Script {
    /// The definitions so far.
    pub builder: Builder,
    indices: FxHashMap<Entry, usize>,
}

impl Script {
    /// Defines each part of these entries, and each long entry that is repeated.
    pub fn new<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Self {
        let (mut script, mut seen) =
            (Script { builder: Builder::default(), indices: FxHashMap::default() }, FxHashSet::default());
        for entry in entries {
            let Entry::Expression(formula) = entry else { continue };
            formula.0.parts.iter().for_each(|part| script.name(part));
            if matches!(formula.0.usage, Usage::Part | Usage::Delicate)
                || formula.0.length > SHORT && !seen.insert(formula)
            {
                script.name(entry);
            }
        }
        script
    }

    fn name(&mut self, entry: &Entry) {
        if self.indices.contains_key(entry) {
            return;
        }
        let tree = entry.opened(&mut |part| {
            self.name(part);
            Expr::defined(self.indices[part], [])
        });
        let index = self.builder.function(format!("d{}", self.indices.len()), &[], tree);
        self.indices.insert(entry.clone(), index);
    }

    /// The tree of a fraction, or of an entry that it was made with.
    pub fn tree(&self, entry: &Entry) -> Expr {
        let named = |entry: &Entry| Some(Expr::defined(*self.indices.get(entry)?, []));
        let own = entry.fraction().map_or_else(|| named(entry), |_| None);
        own.unwrap_or_else(|| entry.opened(&mut |part| named(part).expect("each part is defined")))
    }

    /// Defines an array of such entries, and returns its name.
    pub fn array<'a>(&mut self, name: &str, shape: &[usize], entries: impl IntoIterator<Item = &'a Entry>) -> Expr {
        let array = Expr::array(shape, &mut entries.into_iter().map(|entry| self.tree(entry)));
        self.builder.define(name, array)
    }
}

/// Adds a clause for each run of spins with the same values, and returns the name and the length of each run.
fn runs(clauses: &mut Clauses, stem: &str, spins: &[Values]) -> Vec<(Expr, usize)> {
    let runs: Vec<&[Values]> = spins.chunk_by(|a, b| a == b).collect();
    let run = |(at, run): (usize, &&[Values])| {
        let name = if runs.len() == 1 { stem.to_owned() } else { format!("{stem}_{at}") };
        let set = Expr::from(ExprKind::Set(run[0].iter().map(Expr::from).collect()));
        (clauses.each(&name, set.pow(run.len())), run.len())
    };
    runs.iter().enumerate().map(run).collect()
}

/// Adds clauses that run over every configuration of some spins, and returns the array of them.
pub fn configuration(clauses: &mut Clauses, stem: &str, spins: &[Values]) -> Expr {
    let mut runs: Vec<Expr> = runs(clauses, stem, spins).into_iter().map(|run| run.0).collect();
    if runs.len() == 1 { runs.swap_remove(0) } else { Expr::call(Builtin::Concat, runs) }
}

/// The same, but it returns each spin.
pub fn spins(clauses: &mut Clauses, stem: &str, spins: &[Values]) -> Vec<Expr> {
    let each = |(name, count): (Expr, usize)| (0..count).map(move |at| name.clone().at([at.into()]));
    runs(clauses, stem, spins).into_iter().flat_map(each).collect()
}

/// Whether the engine proves a claim or refutes it. It recurses, so call it on a thread with a large stack.
pub fn holds(program: &Program, clauses: Clauses, truth: Expr, budget: &Budget) -> Result<bool, Stop> {
    match decide::check(program, &clauses.claim(truth), budget).verdict {
        Verdict::Proved => Ok(true),
        Verdict::Refuted => Ok(false),
        other => Err(Stop::Limit(other.reason().expect("it is no verdict of truth").into())),
    }
}

/// The engine's value of a number. It recurses too.
pub fn number(program: &Program, expr: &Expr, demand: Demand, budget: &Budget) -> Result<Number, Stop> {
    match decide::value(program, expr, demand, budget).map_err(undecided)? {
        Shown::Numbers(mut tensor) if tensor.shape.is_empty() => Ok(tensor.entries.swap_remove(0)),
        _ => Err(Stop::Limit("it is an array or a truth".into())),
    }
}

/// A tree that was built has no text to point at, so only the reason is left.
pub fn undecided(failure: Failure) -> Stop {
    match failure {
        Failure::Error(diagnostic) => Stop::Limit(diagnostic.message().into()),
        Failure::Undecided(reason) => Stop::Limit(reason),
    }
}
