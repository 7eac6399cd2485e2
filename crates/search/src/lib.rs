//! The search for certificates. It steers the kernel's rules, and is not trusted: it can only fail to find a proof.

mod cost;
mod existence;
mod expression;
mod factors;
mod gram;
mod lattice;
mod mismatch;
mod obstacle;
mod poles;
mod print;
mod proof;
mod sample;
mod simplex;
mod space;
mod spectra;
mod summary;
mod tactics;

pub use existence::solutions;
pub use mismatch::{leading_term, mismatch};
pub use obstacle::{Obstacle, obstacle};
pub use print::{as_text, readable, rule_named};
pub use spectra::{MAX_SIDE, Unfolded, unfolded};
pub use summary::summary;
pub use tactics::{prove, prove_along, suspect_case, suspect_on_line};

use certensor_kernel::evaluate::Context;
use certensor_kernel::term::Term;
use certensor_kernel::{Claim, Hint, Rejection, Rule, Step, work};
use obstacle::Finding;
use std::fmt;

/// The units of work that go to a look which only serves a message.
const GLANCE: u64 = 1 << 16;

/// A verdict to be certified.
#[derive(Clone, Debug)]
pub struct Lead {
    /// Whether the claim is thought to be true.
    pub is_proved: bool,
    /// A value for each of its names, as source text: a case, which is a counterexample if it is thought to be false.
    /// Against a claim with `exists`, they are the hints of the rule `never`.
    pub case: Vec<String>,
    /// Whether poles may be left out.
    pub has_poles: bool,
}

/// Why no certificate was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Miss {
    /// The kernel finds the opposite of the lead.
    Contradicted,
    /// It cannot read the claim, or the case.
    Unread,
    /// It does not accept a step that the search gave it.
    Rejected(Rejection),
    /// It would take more work than is allowed.
    TooDear,
    /// No tactic closed some goal.
    Open,
    /// A part of it seems to be false at some size, though not at the case.
    FailsLate,
}

impl fmt::Display for Miss {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Miss::Contradicted => f.write_str("the kernel finds the opposite"),
            Miss::Unread => f.write_str("the kernel has no rule for something in it"),
            Miss::Rejected(rejection) => write!(f, "the kernel rejects it: {rejection}"),
            Miss::TooDear => f.write_str("it is too much work for the kernel's plain arithmetic"),
            Miss::FailsLate => f.write_str("it seems to fail at a greater size"),
            Miss::Open => f.write_str("no proof in the kernel's rules was found"),
        }
    }
}

/// A certificate for the lead's verdict. Call it inside a session of the kernel.
pub fn certify(claim: &Claim, lead: &Lead) -> Result<Step, Miss> {
    let mut hints: Vec<Hint> = lead.case.iter().cloned().map(Hint::Text).collect();
    let rule = match (lead.is_proved, claim.chosen_names().is_some()) {
        (true, _) => Rule::Theorem,
        (false, false) => Rule::Counterexample,
        (false, true) => Rule::Never,
    };
    let chosen = claim.choosing(&hints).filter(|_| lead.is_proved);
    let claim = chosen.as_ref().unwrap_or(claim);
    if lead.is_proved {
        let [defined, holds] = claim.truths().ok_or(Miss::Unread)?;
        if !cost::is_affordable(holds) && !cost::is_affordable(cost::as_squares(holds)) {
            return Err(Miss::TooDear);
        }
        hints.extend(lead.has_poles.then(|| poles::covers(defined)).into_iter().flatten().map(Hint::from));
    }
    let goals = claim.goals(rule, &hints).or(Err(Miss::Unread))?;
    obstacle::note(Finding::Nothing);
    match goals.iter().map(|&goal| tactics::prove_along(goal)).collect() {
        Some(then) => Ok(Step { rule, hints, then }),
        None if rule != Rule::Never && is_contradicted(claim, lead, &hints[..lead.case.len()]) => {
            Err(Miss::Contradicted)
        }
        None if obstacle::last() == Finding::FailsLate => Err(Miss::FailsLate),
        None => Err(Miss::Open),
    }
}

/// Whether a little evaluation shows a truth to be false.
fn is_false(truth: Term) -> bool {
    let residue = |bits| work::attempt(GLANCE, || Context::empty().residue(truth, bits));
    [Some(64), None].into_iter().any(|bits| residue(bits) == Some(Term::ZERO))
}

/// Whether a little evaluation finds a case that has no value, which outranks a counterexample.
pub fn is_undefined(claim: &Claim) -> bool {
    work::attempt(GLANCE, || claim.truths()).flatten().is_some_and(|[defined, _]| is_false(defined))
}

/// Whether evaluation alone shows a proved claim to be false, at its case or at a few others, or a counterexample to be none.
fn is_contradicted(claim: &Claim, lead: &Lead, case: &[Hint]) -> bool {
    let Some([is_case, defined, body]) = claim.at(case) else { return false };
    is_false(defined.implies(Term::all([is_case, if lead.is_proved { body } else { !body }])))
        || lead.is_proved && claim.truths().is_some_and(|[_, holds]| is_false(holds) || sample::finds_false(holds))
}
