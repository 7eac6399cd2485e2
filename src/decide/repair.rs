//! What to change in a false claim: one sign, or one literal, in its text or in a definition that it uses.
//!
//! A literal's new value is a neighbour of the old one, or the root of the mismatch at the counterexample, which is taken to
//! be a ratio of linear functions. That covers a coefficient, a divisor and a summand alike.

use super::{Outcome, Verdict, pinned, recheck, search};
use crate::budget::Budget;
use crate::number::{Ball, Rational};
use crate::spectrum::fraction_in;
use crate::syntax::{Clause, Expr, ExprKind, Operator, Program, Span, Statement};
use std::collections::BTreeSet;
use std::time::Duration;

/// How long changes are sought, and how long the whole claim is tried with one.
const TIME: Duration = Duration::from_secs(2);
const TRIAL_TIME: Duration = Duration::from_millis(400);
const MAX_REPAIRS: usize = 2;
/// The most characters of the text that is quoted around a change.
const LONGEST_QUOTE: usize = 60;
const PRECISION: u32 = 128;

/// A subexpression: the definition that it is in, if any, and the way to it from the top.
#[derive(Clone)]
struct Site {
    definition: Option<usize>,
    path: Vec<usize>,
    expr: Expr,
    /// The text around it, and whether that is a list.
    parent: (Span, bool),
}

struct Repairs<'p> {
    program: &'p Program,
    statement: &'p Statement,
    witness: &'p [(String, String)],
    budget: Budget,
}

/// The outcome, with a hint of the changes that make a refuted claim hold at the cases tried.
pub fn with_repairs(program: &Program, statement: &Statement, mut outcome: Outcome, budget: &Budget) -> Outcome {
    if !matches!(outcome.verdict, Verdict::Refuted) || matches!(statement.body.kind, ExprKind::Exists(..)) {
        return outcome;
    }
    let budget = budget.lasting(budget.remaining().min(TIME));
    let repairs = Repairs { program, statement, witness: &outcome.witness, budget };
    let mut found: Vec<(Span, String)> = Vec::new();
    for site in repairs.sites().iter().take_while(|_| repairs.budget.poll().is_ok()) {
        // A change within one that serves is most often the same change in other words.
        if found.iter().all(|(span, _)| !span.contains(site.expr.span)) {
            let is_new = |words: &String| found.iter().all(|earlier| earlier.1 != *words);
            found.extend(repairs.repair(site).filter(is_new).map(|words| (site.expr.span, words)));
        }
        if found.len() == MAX_REPAIRS {
            break;
        }
    }
    if !found.is_empty() {
        let changes = Vec::from_iter(found.into_iter().map(|change| change.1));
        outcome.add_hint(format!("it holds at the cases tried with {}", changes.join(", or with ")));
    }
    outcome
}

/// The expressions that may change: a body, and its `where` clauses.
fn tops<'e>(clauses: &'e mut [Clause], body: &'e mut Expr) -> Vec<&'e mut Expr> {
    let named =
        clauses.iter_mut().filter_map(|clause| if let Clause::Where(_, expr) = clause { Some(expr) } else { None });
    [body].into_iter().chain(named).collect()
}

/// Adds the sites in an expression, the last first, since a slip is more often on the right.
fn gather(site: Site, sites: &mut Vec<Site>) {
    let (mut expr, mut children) = (site.expr.clone(), Vec::new());
    let parent = (expr.span, matches!(expr.kind, ExprKind::Array(_)));
    expr.for_each_child(|child| {
        let path = [&site.path[..], &[children.len()]].concat();
        children.push(Site { path, expr: child.clone(), parent, ..site });
    });
    // The name in a `diff` is no number.
    children.retain(|child| !matches!(&expr.kind, ExprKind::Diff(_, name, _) if name.span == child.expr.span));
    sites.push(site);
    children.into_iter().rev().for_each(|child| gather(child, sites));
}

fn replace(expr: &mut Expr, path: &[usize], kind: &ExprKind) {
    let Some((&place, rest)) = path.split_first() else { return expr.kind = kind.clone() };
    let mut places = 0..;
    expr.for_each_child(|child| {
        if places.next() == Some(place) {
            replace(child, rest, kind);
        }
    });
}

/// Multiplies the sides of an equation by pi, since an equation of two fractions is read as a mere truth.
fn keep_sides(truth: &mut Expr) {
    match truth.kind {
        ExprKind::And(_) => truth.for_each_child(keep_sides),
        ExprKind::Compare(..) => truth.for_each_child(|side| {
            let pi = Expr { kind: ExprKind::Pi, span: side.span };
            side.kind = ExprKind::Arithmetic(pi.into(), vec![(Operator::Multiply, side.clone())]);
        }),
        _ => {}
    }
}

impl Repairs<'_> {
    /// Those of the claim, and then those of the user's own definitions that it uses.
    fn sites(&self) -> Vec<Site> {
        let (mut sites, mut pending, mut seen) = (Vec::new(), vec![None], BTreeSet::new());
        while let Some(definition) = pending.pop().filter(|_| self.budget.poll().is_ok()) {
            let (mut clauses, mut body) = match definition.map(|index: usize| &self.program.definitions()[index]) {
                Some(own) => (own.clauses.clone(), own.body.clone()),
                None => (self.statement.clauses.clone(), self.statement.body.clone()),
            };
            let start = sites.len();
            for (place, top) in tops(&mut clauses, &mut body).into_iter().enumerate() {
                gather(
                    Site { definition, path: vec![place], expr: top.clone(), parent: (top.span, false) },
                    &mut sites,
                );
            }
            for site in &sites[start..] {
                let ExprKind::Defined(index, _) = site.expr.kind else { continue };
                pending.extend((!self.program.is_standard(index) && seen.insert(index)).then_some(Some(index)));
            }
        }
        sites
    }

    fn changed(&self, site: &Site, kind: &ExprKind) -> (Program, Statement) {
        let (mut program, mut statement) = (self.program.clone(), self.statement.clone());
        let (clauses, body) = match site.definition.map(|index| program.definition_mut(index)) {
            Some(own) => (&mut own.clauses, &mut own.body),
            None => (&mut statement.clauses, &mut statement.body),
        };
        replace(tops(clauses, body).swap_remove(site.path[0]), &site.path[1..], kind);
        (program, statement)
    }

    /// The first change at a site that serves, in words.
    fn repair(&self, site: &Site) -> Option<String> {
        let serves = |(kind, _): &(ExprKind, String)| {
            let (program, statement) = self.changed(site, kind);
            let Some(clauses) = pinned::clauses(&statement.clauses, self.witness) else { return false };
            let brief = || self.budget.lasting(self.budget.remaining().min(TRIAL_TIME));
            let verdict = |statement: &Statement| search(&program, statement, &brief()).verdict;
            matches!(verdict(&Statement { clauses, ..statement.clone() }), Verdict::Proved)
                && matches!(verdict(&statement), Verdict::Proved | Verdict::Undecided(_))
                && self.budget.poll().is_ok()
        };
        self.changes(site).into_iter().find(serves).map(|change| change.1)
    }

    fn changes(&self, site: &Site) -> Vec<(ExprKind, String)> {
        let place = |span: Span| {
            let text = Vec::from_iter(self.program.text(span).split_whitespace()).join(" ");
            let end = text.char_indices().nth(LONGEST_QUOTE).map(|found| found.0);
            let text = end.map_or(text.clone(), |end| format!("{} ...", &text[..end]));
            let name = site.definition.map(|index| format!(" of `{}`", self.program.definitions()[index].name));
            format!("`{text}` (line {}{})", self.program.line(span), name.unwrap_or_default())
        };
        let (own, around) = (site.expr.span, site.parent.0);
        let negated = |span| (ExprKind::Negate(site.expr.clone().into()), format!("a minus before {}", place(span)));
        match &site.expr.kind {
            ExprKind::Number(old) => {
                let old = Rational::from_rug(old);
                let [one, two] = [1, 2].map(Rational::from);
                let near = [&old + &one, &old - &one, &old * &two, &old * &Rational::new(1, 2), -&old];
                let is_change = |new: &Rational| *new != old && (site.parent.1 || !new.is_zero());
                let values = self.root(site, &old).into_iter().chain(near).filter(is_change);
                let within = if own == around { String::new() } else { format!("the {} in ", self.program.text(own)) };
                let words = |new: &Rational| format!("{new} for {within}{}", place(around));
                values.map(|new| (ExprKind::Number(new.to_rug()), words(&new))).collect()
            }
            ExprKind::Negate(operand) => vec![(operand.kind.clone(), format!("no minus in {}", place(own)))],
            ExprKind::Arithmetic(first, rest) => {
                let flipped = |at: usize| {
                    let (mut rest, (operator, operand)) = (rest.clone(), &rest[at]);
                    let (new, sign) = match operator {
                        Operator::Add => (Operator::Subtract, "- for the +"),
                        Operator::Subtract => (Operator::Add, "+ for the -"),
                        _ => return None,
                    };
                    rest[at].0 = new;
                    Some((ExprKind::Arithmetic(first.clone(), rest), format!("{sign} before {}", place(operand.span))))
                };
                (0..rest.len()).rev().filter_map(flipped).chain([negated(own)]).collect()
            }
            ExprKind::Imaginary(_) | ExprKind::Local(_) => {
                let (kind, _) = negated(own);
                vec![(kind, format!("a minus before the `{}` in {}", self.program.text(own), place(around)))]
            }
            _ => Vec::new(),
        }
    }

    /// The short fraction at which the mismatch would vanish, from its values at three points.
    fn root(&self, site: &Site, old: &Rational) -> Option<Rational> {
        let at = |step: i64| {
            let (program, mut statement) =
                self.changed(site, &ExprKind::Number((old + &Rational::from(step)).to_rug()));
            keep_sides(&mut statement.body);
            recheck::mismatch(&program, &statement, self.witness, &self.budget)
        };
        // If f is (a*x + b)/(c*x + 1), with the values p, q and r at 0, 1 and 2, its root is 2*u/(u + v), where
        // u is p*(q - r) and v is r*(q - p).
        let [p, q, r] = [at(0)?, at(1)?, at(2)?];
        let product = |a: &Ball, b: &Ball| a.mul(b, PRECISION);
        let (u, v) = (product(&p, &q.sub(&r, PRECISION)), product(&r, &q.sub(&p, PRECISION)));
        let step = u.add(&u, PRECISION).div(&u.add(&v, PRECISION), PRECISION);
        fraction_in(step.re()).map(|step| old + &step).filter(|root| root.bits() <= 32)
    }
}
