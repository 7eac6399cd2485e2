//! A whole claim: the goals that make it proved or refuted, and the walk over a certificate.

use crate::evaluate::{Context, Law};
use crate::read::{Instance, Loader, Log, Reader, Reading, Value};
use crate::term::{Fold, Op, Sort, Term};
use crate::{Goal, Hint, Rejection, Rule, Step};
use certensor_syntax::{Clause, Expr, ExprKind, Lemma, Program, Span, Statement};
use rustc_hash::FxHashMap;
use std::cell::OnceCell;

/// A `claim` or `refute` of a program.
pub struct Claim<'p> {
    program: &'p Program,
    statement: &'p Statement,
    /// How many of its clauses come before the first `for`, if it begins with `exists`.
    existential: Option<usize>,
    /// The values that their names take.
    chosen: Vec<Option<Value>>,
    lemmas: &'p [Lemma],
    load: Loader<'p>,
    reading: OnceCell<Option<Reading>>,
    context: OnceCell<Context>,
}

/// A verdict that the kernel has established, given that the claims after `using` are true. Only [`Claim::verify`] makes one.
#[derive(Clone, Copy, Debug)]
pub struct Theorem {
    is_proved: bool,
}

impl Theorem {
    /// Whether the claim is proved. Otherwise it is refuted.
    pub fn is_proved(self) -> bool {
        self.is_proved
    }
}

const UNREAD: &str = "the kernel cannot read the claim";

impl<'p> Claim<'p> {
    /// A statement of the program, whose arrays `load` reads.
    pub fn new(program: &'p Program, statement: &'p Statement, load: Loader<'p>) -> Self {
        let (lemmas, reading, context) = (&statement.lemmas[..], OnceCell::new(), OnceCell::new());
        let (statement, existential) = match &statement.body.kind {
            ExprKind::Exists(count, whole) => (&**whole, Some(*count)),
            _ => (statement, None),
        };
        Claim { program, statement, existential, chosen: Vec::new(), lemmas, load, reading, context }
    }

    /// How many of its names are those of `exists`, if it has that.
    pub fn chosen_names(&self) -> Option<usize> {
        self.existential.map(|count| self.names_before(count).len())
    }

    /// If it begins with `exists`, the claim in which those names take the first of these values.
    pub fn choosing(&self, values: &[Hint]) -> Option<Claim<'p>> {
        let values = values.get(..self.chosen_names()?)?;
        // Only a text is sure to have none of the names that come later.
        let value = |hint: &Hint| hint.value(&[]).filter(|_| matches!(hint, Hint::Text(_))).map(Some);
        let chosen = values.iter().map(value).collect::<Option<_>>()?;
        Some(Claim { existential: None, chosen, reading: OnceCell::new(), context: self.context.clone(), ..*self })
    }

    /// That all it evaluates has a value, and that its body holds wherever all has. It has no `exists`.
    pub fn truths(&self) -> Option<[Term; 2]> {
        let read = || Reader::new(self.program, self.load).statement(self.statement, &self.chosen).ok();
        let reading = self.existential.is_none().then(|| self.reading.get_or_init(read))?;
        reading.as_ref().map(|reading| [reading.defined, reading.holds])
    }

    /// What its proof may take as known: that the body of each lemma holds in each case in which all has a value.
    pub fn context(&self) -> Context {
        let read = |&lemma| Reader::new(self.program, self.load).statement(self.program.lemma(lemma), &[]).ok();
        let laws = self.lemmas.iter().filter_map(read).flat_map(|x| Law::of(x.holds, &x.holds.free()));
        *self.context.get_or_init(|| Context::knowing(laws.collect()))
    }

    /// Its expressions from the innermost on, for a message: a truth about each, or none if it was not read.
    pub fn parts(&self) -> impl Iterator<Item = (Span, Option<Term>)> + use<> {
        let mut reader = Reader::new(self.program, self.load);
        reader.log = Some(Log::default());
        let _ = reader.statement(self.statement, &self.chosen);
        reader.log.unwrap_or_default().closed()
    }

    /// The names of its `exists` and `for` clauses.
    pub fn names(&self) -> Vec<&'p str> {
        self.names_before(self.statement.clauses.len())
    }

    fn names_before(&self, clause: usize) -> Vec<&'p str> {
        self.statement.clauses[..clause].iter().flat_map(Clause::names).map(String::as_str).collect()
    }

    /// At a value for each name: whether that is a case, whether all has a value there, and its body.
    pub fn at(&self, values: &[Hint]) -> Option<[Term; 3]> {
        let values: Vec<Value> = values.iter().map(|hint| hint.value(&[])).collect::<Option<_>>()?;
        let Instance { is_case, defined, body } =
            Reader::new(self.program, self.load).instance(self.statement, &values).ok()?;
        Some([is_case, defined, body])
    }

    /// The goals of the first step of a certificate. Its hints begin with a value for each name.
    ///
    /// - `counterexample`: the values are a case in which all is defined and the body is false.
    /// - `theorem`: they are a case in which all is defined; all is defined in every case; and the body holds in each.
    ///   Any further hints are numbers whose zeros fill no region. All need then be defined only where none of them is 0,
    ///   as long as nothing but a pole is ever undefined. That is the last goal. The names of `exists` keep their values.
    /// - `never`: for all values of those names, the rest is false at one of some cases. The hints list the cases, each as a
    ///   value or `_` for each name of the `for` clauses.
    pub fn goals(&self, rule: Rule, hints: &[Hint]) -> Result<Vec<Goal>, Rejection> {
        let rejected = |reason| Rejection(Some(rule), reason);
        if let (Rule::Never, Some(count)) = (rule, self.existential) {
            return self.never(count, hints).ok_or(rejected(UNREAD));
        }
        let (values, others) = hints.split_at_checked(self.names().len()).ok_or(rejected("a name has no value"))?;
        // Where all is shown to be defined in every case, the clauses alone need to be read at this one.
        let (statement, truth) = (self.statement, Expr { kind: ExprKind::And(Vec::new()), span: self.statement.span });
        let clauses =
            (rule == Rule::Theorem && others.is_empty()).then(|| Statement { body: truth, ..statement.clone() });
        let case = Claim::new(self.program, clauses.as_ref().unwrap_or(statement), self.load).at(values);
        let [is_case, is_defined, body] = case.ok_or(rejected(UNREAD))?;
        let with = |truth| Term::all([is_defined, is_defined.implies(truth)]);
        let truths = match rule {
            Rule::Counterexample if others.is_empty() && self.existential.is_none() => {
                vec![with(Term::all([is_case, !body]))]
            }
            Rule::Theorem => {
                let [defined, holds] =
                    self.choosing(values).as_ref().unwrap_or(self).truths().ok_or(rejected(UNREAD))?;
                let cover = |hint: &Hint| hint.value(&defined.free())?.number().ok().filter(|&x| vanishes_rarely(x));
                let covers: Option<Vec<Term>> = others.iter().map(cover).collect();
                let covers = covers.ok_or(rejected("a set of poles is not seen to be thin"))?;
                let off_poles = Term::all(covers.iter().map(|cover| !cover.equals(0)));
                let only_poles = (!covers.is_empty()).then(|| but_for_poles(defined, &mut FxHashMap::default()));
                [with(is_case), off_poles.implies(defined), holds].into_iter().chain(only_poles).collect()
            }
            _ => return Err(rejected("no certificate begins so")),
        };
        let goal = |truth| Goal::new(self.context(), truth).ok_or(rejected("a value has a digit in it"));
        truths.into_iter().map(goal).collect()
    }

    fn never(&self, count: usize, hints: &[Hint]) -> Option<Vec<Goal>> {
        let values = Vec::from_iter(hints.iter().map(|hint| hint.value(&[])));
        let choices = match self.names().len() - self.names_before(count).len() {
            0 => vec![&[][..]],
            names => values.chunks(names).collect(),
        };
        let reading = Reader::new(self.program, self.load).never(self.statement, count, &choices).ok()?;
        [reading.defined, reading.holds].map(|truth| Goal::new(Context::empty(), truth)).into_iter().collect()
    }

    /// The verdict that a certificate establishes.
    pub fn verify(&self, certificate: &Step) -> Result<Theorem, Rejection> {
        let mut pending = paired(self.goals(certificate.rule, &certificate.hints)?, certificate)?;
        while let Some((goal, step)) = pending.pop() {
            pending.extend(paired(goal.apply(step.rule, &step.hints)?, step)?);
        }
        Ok(Theorem { is_proved: certificate.rule == Rule::Theorem })
    }
}

/// Each goal that a step leaves, with the step that is to close it.
fn paired(goals: Vec<Goal>, step: &Step) -> Result<Vec<(Goal, &Step)>, Rejection> {
    match &step.then[..] {
        [for_all] => Ok(goals.into_iter().map(|goal| (goal, for_all)).collect()),
        each if each.len() == goals.len() || goals.is_empty() => Ok(goals.into_iter().zip(each).collect()),
        _ => Err(Rejection(Some(step.rule), "a goal is left")),
    }
}

/// Whether the zeros of a number are shown to have no interior.
///
/// Sums, products, conjugates and exponentials of real and complex names are real-analytic on a connected space. Such a
/// function that is not 0 at one point is 0 on no open set.
fn vanishes_rarely(number: Term) -> bool {
    let (context, names) = (Context::empty(), number.free());
    let is_continuous = |var: &crate::term::Var| var.variable().sort >= Sort::Real && var.variable().arity == 0;
    let is_nonzero_at = |trial: i32| {
        let value = |k: i32, sort| {
            Term::from((k + trial).pow(2) + 2) / (k + 3)
                + if sort == Sort::Complex { Term::i() / (k + trial) } else { Term::ZERO }
        };
        let point = Vec::from_iter(names.iter().zip(1..).map(|(&var, k)| (var, value(k, var.variable().sort))));
        context.residue(number.substitute(&point).equals(0), None) == Term::ZERO
    };
    // An atom that is entire for all values of the names is the number's own, since no hypothesis has made it.
    names.iter().all(is_continuous)
        && context.form(number).atoms().iter().all(|atom| atom.data().is_entire)
        && (0..4).any(is_nonzero_at)
}

/// The truth that the first need to fail, if any does, is a pole. Under an equation a pole may be all that is left of the
/// domain, so there it counts as any other need.
fn but_for_poles(needs: Term, known: &mut FxHashMap<Term, Term>) -> Term {
    if let Some(&relaxed) = known.get(&needs) {
        return relaxed;
    }
    crate::work::spend(1);
    let node = needs.node();
    let relaxed = match node.parts() {
        (Op::Pole, _) => Term::ONE,
        (Op::And, each) => {
            each.iter().rfold(Term::ONE, |later, &need| Term::all([but_for_poles(need, known), need.implies(later)]))
        }
        (Op::If, &[guard, inner, Term::ONE]) if !demands_equation(guard, true) => {
            guard.implies(but_for_poles(inner, known))
        }
        (Op::Fold(Fold::All, _) | Op::Over(Fold::All, _), [inner, sizes @ ..]) => {
            Term::new(node.op.clone(), [&[but_for_poles(*inner, known)], sizes].concat())
        }
        _ => needs,
    };
    *known.entry(needs).or_insert(relaxed)
}

/// Whether a truth may have the value `wanted` thanks to an equation between continuous names, other than an identity.
fn demands_equation(truth: Term, wanted: bool) -> bool {
    crate::work::spend(1);
    let everywhere = || Context::empty().residue(Term::fold(Fold::All, &truth.digits(), truth), None) == Term::ONE;
    truth.free().iter().any(|var| var.variable().sort >= Sort::Real)
        && match truth.node().parts() {
            (Op::Not, &[opposite]) => demands_equation(opposite, !wanted),
            (Op::And, parts) => parts.iter().any(|&part| demands_equation(part, wanted)),
            (Op::Fold(..) | Op::Over(..), [body, ..]) => demands_equation(*body, wanted),
            (Op::If, &[condition, a, b]) => [(condition, true), (condition, false), (a, wanted), (b, wanted)]
                .into_iter()
                .any(|(part, wanted)| demands_equation(part, wanted)),
            (Op::Equal, _) => wanted && !everywhere(),
            (Op::Less, _) => false,
            _ => true,
        }
}
