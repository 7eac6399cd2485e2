//! Certificates as a file holds them: JSON, with the steps of each in preorder, so that reading one does not recurse.

use crate::array::{LoadError, read_with, text};
use crate::budget::Budget;
use crate::syntax::{Program, Statement};
use certensor_kernel::{Hint, Step};
use serde::{Deserialize, Serialize};
use std::fmt;
use std::path::Path;

/// How a file of certificates begins.
pub const SIGNATURE: &str = "{\"format\": \"certensor-certificates\", ";
const VERSION: u32 = 1;
/// The most steps that stand on one another. Freeing a tree recurses.
const MAX_DEPTH: usize = 10_000;

/// The proof of one verdict, as steps that the kernel can follow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Certificate {
    /// The last part of the path of the claim's file.
    pub file: String,
    /// The claim's name.
    pub claim: String,
    /// Each step, and after it those that close its goals.
    pub steps: Vec<Line>,
    /// Those of the claims that it uses. In a file they stand beside it.
    #[serde(skip)]
    pub lemmas: Vec<Certificate>,
}

/// One step.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Line {
    /// The name of its rule.
    pub rule: String,
    /// Expressions of the claim language.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub hints: Vec<String>,
    /// How many steps follow from it.
    #[serde(default)]
    pub then: usize,
}

/// Proofs that [`Engine::verify`](crate::Engine::verify) can check with the kernel alone. It prints as their file.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Certificates(Vec<Certificate>);

fn file_name(program: &Program, statement: &Statement) -> String {
    program.path(statement.span).file_name().unwrap_or_default().to_string_lossy().into_owned()
}

impl Certificate {
    pub(super) fn new(program: &Program, statement: &Statement, root: &Step) -> Option<Certificate> {
        let (mut steps, mut pending) = (Vec::new(), vec![root]);
        while let Some(step) = pending.pop() {
            let hints = step.hints.iter().map(certensor_search::as_text).collect::<Option<_>>()?;
            steps.push(Line { rule: step.rule.to_string(), hints, then: step.then.len() });
            pending.extend(step.then.iter().rev());
        }
        Some(Certificate {
            file: file_name(program, statement),
            claim: statement.name.clone(),
            steps,
            lemmas: Vec::new(),
        })
    }

    pub(super) fn with_lemmas(self, lemmas: Vec<Certificate>) -> Certificate {
        Certificate { lemmas, ..self }
    }

    /// Its steps as a tree, if they make one.
    pub(super) fn tree(&self) -> Option<Step> {
        let mut subtrees: Vec<(Step, usize)> = Vec::new();
        for line in self.steps.iter().rev() {
            let (then, depths): (Vec<_>, Vec<_>) =
                subtrees.drain(subtrees.len().checked_sub(line.then)?..).rev().unzip();
            let depth = Some(depths.into_iter().max().unwrap_or(0) + 1).filter(|&depth| depth <= MAX_DEPTH)?;
            let hints = line.hints.iter().cloned().map(Hint::Text).collect();
            subtrees.push((Step { rule: certensor_search::rule_named(&line.rule)?, hints, then }, depth));
        }
        subtrees.pop().filter(|_| subtrees.is_empty()).map(|root| root.0)
    }
}

impl Certificates {
    pub(crate) fn read(path: &Path, budget: &Budget) -> Result<Certificates, LoadError> {
        #[derive(Deserialize)]
        struct Head {
            format: String,
            version: u32,
        }
        #[derive(Deserialize)]
        struct Body {
            certificates: Vec<Certificate>,
        }
        read_with(path, budget, |bytes| {
            // A step takes more room in memory than in the file.
            budget.allow(8 * bytes.len() as u128)?;
            let text = text(bytes)?;
            let unreadable = |error| format!("it is not a file that `check --certify` wrote: {error}");
            match serde_json::from_str(&text).map_err(unreadable)? {
                Head { format, .. } if format != "certensor-certificates" => Err("it holds no certificates".into()),
                Head { version: VERSION, .. } => {
                    Ok(Certificates(serde_json::from_str::<Body>(&text).map_err(unreadable)?.certificates))
                }
                Head { version, .. } => {
                    Err(format!("it has version {version}, and this release reads {VERSION}").into())
                }
            }
        })
    }

    /// Those that bear a claim's file name and name. Files in different folders may share both.
    pub(super) fn of<'a>(
        &'a self,
        program: &Program,
        statement: &'a Statement,
    ) -> impl Iterator<Item = &'a Certificate> {
        let file = file_name(program, statement);
        self.0.iter().filter(move |certificate| certificate.claim == statement.name && certificate.file == file)
    }
}

impl FromIterator<Certificate> for Certificates {
    fn from_iter<I: IntoIterator<Item = Certificate>>(certificates: I) -> Self {
        let mut all = Vec::new();
        for mut certificate in certificates {
            let lemmas = std::mem::take(&mut certificate.lemmas);
            all.extend(Vec::from_iter(lemmas.into_iter().filter(|lemma| !all.contains(lemma))));
            all.push(certificate);
        }
        Certificates(all)
    }
}

impl fmt::Display for Certificates {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let lines =
            self.0.iter().map(|certificate| serde_json::to_string(certificate).map(|line| format!("\n {line}")));
        let lines = lines.collect::<Result<Vec<_>, _>>().or(Err(fmt::Error))?;
        writeln!(f, "{SIGNATURE}\"version\": {VERSION}, \"certificates\": [{}]}}", lines.join(","))
    }
}
