//! What deciding a claim yields.

use crate::syntax::Diagnostic;

/// The four verdicts.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// True as stated.
    Proved,
    /// False at the witness.
    Refuted,
    /// Neither was reached, for this reason.
    Undecided(String),
    /// The claim has no meaning.
    Error(Diagnostic),
}

impl Verdict {
    /// Why it is no verdict of truth.
    pub fn reason(&self) -> Option<&str> {
        match self {
            Verdict::Proved | Verdict::Refuted => None,
            Verdict::Undecided(reason) => Some(reason),
            Verdict::Error(diagnostic) => Some(diagnostic.message()),
        }
    }
}

/// A verdict and the evidence for it.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The verdict.
    pub verdict: Verdict,
    /// How it was reached, in a word or two; `None` where there is no verdict of truth.
    pub method: Option<&'static str>,
    /// The case that is false or undefined: each name of the claim's `for` clauses, and its value as source text.
    pub witness: Vec<(String, String)>,
    /// The two sides of the comparison that fails at the witness.
    pub sides: Option<[String; 2]>,
    /// A cheap repair that holds: "the left side is -1 times the right".
    pub hint: Option<String>,
    /// What else a reader is owed: "except where x - 1 = 0", "c = 6", "the sides agree to 1,200 digits".
    pub notes: Vec<String>,
    /// The steps taken and the plans of the largest contractions.
    pub explanation: Vec<String>,
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        let (witness, notes, explanation) = Default::default();
        Outcome { verdict, method: None, witness, sides: None, hint: None, notes, explanation }
    }
}

impl From<super::Failure> for Verdict {
    fn from(failure: super::Failure) -> Self {
        match failure {
            super::Failure::Error(diagnostic) => Verdict::Error(diagnostic),
            super::Failure::Undecided(reason) => Verdict::Undecided(reason),
        }
    }
}
