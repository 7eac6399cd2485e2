//! Claims to verdicts.

use super::claims::{File, Task, proposal};
use super::workers::on_large_stack;
use super::{Claims, Engine, Error, Limits};
use crate::decide::{self, Certificates, Outcome, SIGNATURE};
use crate::report::html::notebook;
use crate::report::text::{self, Layout};
use crate::report::{Checked, Status, json};
use crate::syntax::{Errors, Role};
use std::path::Path;
use std::time::Duration;
use std::{fmt, io};

/// Names longer than this do not widen the column.
const WIDEST_NAME: usize = 32;

/// What became of a claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It is true in every case.
    Proved,
    /// It is false at the [witness](Claim::witness).
    Refuted,
    /// Neither was reached, for a [reason](Claim::reason).
    Undecided,
    /// It has no meaning, for a [reason](Claim::reason).
    Error,
}

/// A `claim` or `refute`, with its verdict and evidence. It prints as in `certensor check`.
#[derive(Clone)]
pub struct Claim {
    task: Task,
    outcome: Outcome,
    time: Duration,
}

/// The verdicts on one or more claims. It prints as `certensor check` does.
#[derive(Clone, Debug)]
#[must_use = "a claim that is not as stated is no error, so look at the status"]
pub struct Report {
    claims: Vec<Claim>,
}

/// How claims are decided.
pub(crate) enum Way {
    Check,
    Certify,
    Verify(Certificates),
}

impl Certificates {
    /// Reads what [`Self::save`] or `check --certify` wrote.
    pub fn load(path: impl AsRef<Path>) -> Result<Certificates, Error> {
        Ok(Certificates::read(path.as_ref(), &Limits::default().budget())?)
    }

    /// Writes them to a file, which replaces nothing but other certificates.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Error> {
        let path = path.as_ref();
        let written = match std::fs::read(path) {
            Ok(old) if !old.is_empty() && !old.starts_with(SIGNATURE.as_bytes()) => {
                Err(io::Error::other("it is not a file of certificates"))
            }
            _ => crate::array::write_whole(path, self.to_string()),
        };
        written.map_err(|error| Error::Input(format!("cannot write {}: {error}", path.display())))
    }
}

impl Engine<'_> {
    /// Decides each `claim` and `refute`. It fails if a file cannot be read, or if there is nothing to check.
    pub fn check(&self, claims: &Claims) -> Result<Report, Error> {
        self.report(claims, Way::Check)
    }

    /// [`Self::check`], with the certificates of the rechecked claims.
    pub fn certify(&self, claims: &Claims) -> Result<(Report, Certificates), Error> {
        let mut report = self.report(claims, Way::Certify)?;
        let certificates = report.claims.iter_mut().filter_map(|claim| claim.outcome.certificate.take()).collect();
        Ok((report, certificates))
    }

    /// Decides each `claim` and `refute` with the kernel alone. One that has no valid certificate is undecided.
    pub fn verify(&self, claims: &Claims, certificates: &Certificates) -> Result<Report, Error> {
        self.report(claims, Way::Verify(certificates.clone()))
    }

    fn report(&self, claims: &Claims, way: Way) -> Result<Report, Error> {
        let (files, unread) = claims.clone().within(self.limits).load()?;
        if let Some(errors) = unread.into_iter().min_by_key(Errors::is_limit) {
            return Err(errors.into());
        }
        let (tasks, is_strict, mut claims) = (claims.select(&files, true)?, claims.is_strict, Vec::new());
        self.decide(&tasks, way, is_strict, |at, Checked { outcome, time, .. }| {
            claims.push(Claim { task: tasks[at].clone(), outcome, time });
        })?;
        Ok(Report { claims })
    }

    /// Decides the claims in parallel, and delivers each with its index, in order.
    pub(crate) fn decide<'t>(
        &self,
        tasks: &'t [Task],
        way: Way,
        is_strict: bool,
        mut deliver: impl FnMut(usize, Checked<'t>),
    ) -> Result<(), Error> {
        let names: Vec<_> = tasks.iter().map(|task| task.statement().name.as_str()).collect();
        let queue = tasks.to_vec();
        let work = move |at: usize, budget: &_| {
            let (program, statement) = (&queue[at].program, queue[at].statement());
            let outcome = match &way {
                Way::Check => decide::check(program, statement, budget),
                Way::Certify => decide::certify(program, statement, budget),
                Way::Verify(certificates) => decide::verify(program, statement, certificates, budget),
            };
            let outcome = match (&way, statement.role) {
                (Way::Check | Way::Certify, Role::Claim) => decide::with_repairs(program, statement, outcome, budget),
                _ => outcome,
            };
            if is_strict { outcome.strictly() } else { outcome }
        };
        self.run(&names, work, |at, (outcome, time)| {
            let outcome = outcome.unwrap_or_else(|reason| decide::Verdict::Undecided(reason).into());
            deliver(at, Checked { program: &tasks[at].program, statement: tasks[at].statement(), outcome, time });
        })
    }
}

impl Claims {
    /// The claims that `only` and `shard` leave. Finding none is a mistake of its own only if every file was read.
    pub(crate) fn select(&self, files: &[File], all_read: bool) -> Result<Vec<Task>, Error> {
        let claims: Vec<_> =
            files.iter().flat_map(File::tasks).filter(|task| task.statement().role != Role::Show).collect();
        let names = || claims.iter().map(|task| task.statement().name.as_str());
        if let Some(name) = self.only.iter().find(|&name| all_read && !names().any(|known| known == name)) {
            return Err(Error::Input(format!("no claim is named `{name}`{}", proposal(name, names()))));
        }
        let (first, step) = self.shard.unwrap_or((1, 1));
        let named = claims.iter().filter(|task| self.only.is_empty() || self.only.contains(&task.statement().name));
        let selected: Vec<_> = named.skip(first - 1).step_by(step).cloned().collect();
        if selected.is_empty() && all_read {
            let cause = if claims.is_empty() { "there is no `claim` or `refute`" } else { "the shard holds no claim" };
            return Err(Error::Input(format!("nothing to check: {cause}")));
        }
        Ok(selected)
    }
}

/// The width of the column that holds these claims' names.
pub(crate) fn name_width<'a>(tasks: impl IntoIterator<Item = &'a Task>) -> usize {
    tasks.into_iter().map(|task| task.statement().name.chars().count()).max().unwrap_or(0).min(WIDEST_NAME)
}

impl Claim {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.task.statement().name
    }

    /// The file that states it.
    pub fn file(&self) -> &Path {
        self.task.program.path(self.task.statement().span)
    }

    /// Its first line, counted from 1.
    pub fn line(&self) -> usize {
        self.task.program.line(self.task.statement().span)
    }

    /// The verdict on its body. A `refute` is as stated when this is [`Verdict::Refuted`].
    pub fn verdict(&self) -> Verdict {
        match self.outcome.verdict {
            decide::Verdict::Proved => Verdict::Proved,
            decide::Verdict::Refuted => Verdict::Refuted,
            decide::Verdict::Undecided(_) => Verdict::Undecided,
            decide::Verdict::Error(_) => Verdict::Error,
        }
    }

    /// How the verdict compares with what the file says.
    pub fn status(&self) -> Status {
        self.checked().status()
    }

    /// How the verdict was reached, in a word or two.
    pub fn method(&self) -> Option<&str> {
        self.outcome.method
    }

    /// Whether the kernel alone has established the verdict.
    pub fn is_rechecked(&self) -> bool {
        self.outcome.is_rechecked
    }

    /// The methods that the verdict rests on, if it is not rechecked.
    pub fn trusts(&self) -> Vec<&str> {
        self.outcome.trusts()
    }

    /// The kernel's steps, in a few lines.
    pub fn proof(&self) -> &[String] {
        &self.outcome.proof
    }

    /// The case that is false or undefined: each name of the `for` clauses, and its value as source text.
    pub fn witness(&self) -> &[(String, String)] {
        &self.outcome.witness
    }

    /// The two sides of the comparison that fails at the witness.
    pub fn sides(&self) -> Option<&[String; 2]> {
        self.outcome.sides.as_ref()
    }

    /// The entries in which they differ, if they are arrays.
    pub fn differences(&self) -> Option<&decide::Differences> {
        self.outcome.differences.as_ref()
    }

    /// A cheap repair that holds there, such as a constant factor.
    pub fn hint(&self) -> Option<&str> {
        self.outcome.hint.as_deref()
    }

    /// What qualifies the verdict, such as poles that were left out.
    pub fn notes(&self) -> &[String] {
        &self.outcome.notes
    }

    /// For an undecided claim with unbounded names, the sizes at which it was proved, such as `N = 1 to 9`.
    pub fn proved_for(&self) -> Option<&str> {
        self.outcome.proved_for.as_deref()
    }

    /// Why it is undecided or in error.
    pub fn reason(&self) -> Option<&str> {
        self.outcome.verdict.reason()
    }

    /// How long deciding it took.
    pub fn time(&self) -> Duration {
        self.time
    }

    /// The claim typeset for a notebook, with its verdict and evidence.
    pub fn to_html(&self) -> Result<String, Error> {
        typeset(std::slice::from_ref(self))
    }

    pub(crate) fn checked(&self) -> Checked<'_> {
        let Claim { task, outcome, time } = self;
        Checked { program: &task.program, statement: task.statement(), outcome: outcome.clone(), time: *time }
    }

    fn text(&self, layout: Layout) -> String {
        let lines = layout.claim(&self.checked());
        match &self.outcome.verdict {
            decide::Verdict::Error(diagnostic) => lines + &self.task.program.render(diagnostic) + "\n",
            _ => lines,
        }
    }
}

fn typeset(claims: &[Claim]) -> Result<String, Error> {
    Ok(on_large_stack(|| {
        notebook::claims(&Vec::from_iter(claims.iter().map(Claim::checked)), &Limits::default().budget())
    })??)
}

fn plain(claims: &[Claim]) -> Layout {
    Layout { name_width: name_width(claims.iter().map(|claim| &claim.task)), colour: false, explain: false }
}

impl fmt::Display for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text(plain(std::slice::from_ref(self))).trim())
    }
}

impl fmt::Debug for Claim {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Report {
    /// The claims, in the order of their files.
    pub fn claims(&self) -> &[Claim] {
        &self.claims
    }

    /// The gravest status of any claim.
    pub fn status(&self) -> Status {
        self.claims.iter().map(Claim::status).max().unwrap_or(Status::Error)
    }

    /// What `certensor check --format json` prints.
    pub fn to_json(&self) -> String {
        json::claims(&self.checked(), &[], false)
    }

    /// The claims typeset for a notebook, with their verdicts and evidence.
    pub fn to_html(&self) -> Result<String, Error> {
        typeset(&self.claims)
    }

    pub(crate) fn checked(&self) -> Vec<Checked<'_>> {
        self.claims.iter().map(Claim::checked).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = plain(&self.claims);
        for file in self.claims.chunk_by(|a, b| a.file() == b.file()) {
            f.write_str(&layout.heading(&file[0].checked()))?;
            file.iter().try_for_each(|claim| f.write_str(&claim.text(layout)))?;
        }
        f.write_str(text::summary(&self.checked(), 0).trim_end())
    }
}
