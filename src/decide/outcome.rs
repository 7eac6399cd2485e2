//! What deciding a claim yields.

use super::{Certificate, Differences};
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
    /// For a proof, one case that meets the clauses, in the same form. Against a claim with `exists`, the cases that no
    /// values fit.
    pub example: Vec<(String, String)>,
    /// The two sides of the comparison that fails at the witness.
    pub sides: Option<[String; 2]>,
    /// Their digits, if they are long exact numbers.
    pub digits: Option<[String; 2]>,
    /// Where they differ, if they are arrays.
    pub differences: Option<Differences>,
    /// A cheap repair that holds: "the left side is -1 times the right".
    pub hint: Option<String>,
    /// What else a reader is owed: "except where x - 1 = 0", "c = 6", "the sides agree to 1,200 digits".
    pub notes: Vec<String>,
    /// For an undecided claim with unbounded names, the sizes at which it was proved: "N = 1 to 9".
    pub proved_for: Option<String>,
    /// The steps taken and the plans of the largest contractions.
    pub explanation: Vec<String>,
    /// Whether the kernel alone has established the verdict.
    pub is_rechecked: bool,
    /// If one of its lemmas is not, the methods that it and they rest on.
    pub trusted: Vec<&'static str>,
    /// The kernel's steps, for a reader.
    pub proof: Vec<String>,
    /// And for the kernel, if they were asked for.
    pub certificate: Option<Certificate>,
    /// The work that the kernel would need at least, where the engine can tell.
    pub(super) least_work: u64,
}

/// A case as text, such as `x = 1, y = 2`.
pub(crate) fn bindings(pairs: &[(String, String)]) -> String {
    Vec::from_iter(pairs.iter().map(|(name, value)| format!("{name} = {value}"))).join(", ")
}

/// How the note on a pole begins.
const EXCEPTION: &str = "except where ";

impl Outcome {
    /// What a verdict rests on beside the kernel.
    pub fn trusts(&self) -> Vec<&'static str> {
        let own = self.method.filter(|_| !self.is_rechecked && self.verdict.reason().is_none());
        if self.trusted.is_empty() { Vec::from_iter(own) } else { self.trusted.clone() }
    }

    /// Undecided, unless the verdict rests on the kernel alone.
    pub fn strictly(self) -> Outcome {
        match self.trusts().first() {
            Some(method) => {
                let reason = format!("the verdict by `{method}` is not rechecked (see --strict)");
                Outcome { explanation: self.explanation, ..Verdict::Undecided(reason).into() }
            }
            None => self,
        }
    }

    /// With a note for each expression whose zeros are left out.
    pub(super) fn except_at(mut self, zeros: impl IntoIterator<Item = String>) -> Outcome {
        self.notes.extend(zeros.into_iter().map(|zero| format!("{EXCEPTION}{zero} = 0")));
        self
    }

    pub(super) fn add_hint(&mut self, hint: String) {
        self.hint = Some(self.hint.take().map_or(hint.clone(), |earlier| format!("{earlier}; {hint}")));
    }

    pub(super) fn has_poles(&self) -> bool {
        self.notes.iter().any(|note| note.starts_with(EXCEPTION))
    }
}

impl From<Verdict> for Outcome {
    fn from(verdict: Verdict) -> Self {
        let (method, witness, example, sides, hint, notes, proved_for, explanation, is_rechecked, proof, certificate) =
            Default::default();
        Outcome {
            verdict,
            method,
            witness,
            example,
            sides,
            digits: None,
            least_work: 0,
            differences: None,
            hint,
            notes,
            proved_for,
            explanation,
            is_rechecked,
            trusted: Vec::new(),
            proof,
            certificate,
        }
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
