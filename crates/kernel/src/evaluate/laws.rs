//! Hypotheses that hold for all values of some names, and the contexts under binders.

use super::binders::fold_of;
use super::{Context, Data};
use crate::term::{Binding, Fold, Nest, Op, Range, Sort, Term, Var};
use std::cell::RefCell;

/// That for all values of some names, `body` holds if `condition` does.
#[derive(Clone, Debug)]
pub struct Law {
    /// Fresh names. A family that comes with lengths is 0 beyond them.
    pub vars: Vec<(Var, Vec<Term>)>,
    /// Their ranges, and any guards.
    pub condition: Term,
    /// No conjunction.
    pub body: Term,
}

impl Law {
    /// The laws of a truth that holds for all values of `names`.
    pub(crate) fn of(truth: Term, names: &[Var]) -> Vec<Law> {
        let vars = Vec::from_iter(names.iter().map(|name| (name.renewed(), Vec::new())));
        let renamings = Vec::from_iter(names.iter().zip(&vars).map(|(&old, new)| Binding::renaming(old, new.0)));
        Law { vars, condition: Term::ONE, body: truth.bind(&renamings) }.parts()
    }

    fn parts(self) -> Vec<Law> {
        crate::work::spend(1);
        let under = |guard: Term, body: Term, range: Option<Range>| {
            let vars = self.vars.iter().cloned().chain(range.map(|range| (range.var, range.lengths))).collect();
            Law { vars, condition: Term::all([self.condition, guard]), body }.parts()
        };
        match self.body.node().parts() {
            (Op::And | Op::Pole, parts) => parts.iter().flat_map(|&part| under(Term::ONE, part, None)).collect(),
            (Op::If, &[guard, body, Term::ONE]) => under(guard, body, None),
            (Op::Over(Fold::All, _), _) => {
                let (_, range, body) = Range::of(self.body).expect("it is a binder");
                under(range.condition(), body, Some(range))
            }
            (Op::Fold(Fold::All, digits), &[body]) => {
                let range = Range::below(Term::count(crate::term::radices(digits)[0]));
                let body = Term::fold(Fold::All, &digits[1..], body).substitute(&[(digits[0], range.var.term())]);
                under(range.condition(), body, Some(range))
            }
            _ => vec![self],
        }
    }

    /// The names by which the value of a family refers to its indices.
    pub fn sites(count: usize) -> Vec<Var> {
        (0..count).map(|k| Var::named(format!("i{k}"), Sort::Integer, 0)).collect()
    }

    /// Its condition and its body at a value for each name, if they fit.
    pub fn at(&self, values: &[Term]) -> Option<[Term; 2]> {
        (values.len() == self.vars.len()).then_some(())?;
        let (mut masks, mut bindings) = (Vec::new(), Vec::new());
        for (&(var, ref lengths), &value) in self.vars.iter().zip(values) {
            (value.sort() <= var.variable().sort).then_some(())?;
            bindings.push(Binding { var, sites: Law::sites(var.variable().arity), value });
            if !lengths.is_empty() {
                let sites = Vec::from_iter(lengths.iter().copied().map(Range::below));
                let entry = var.at(&Vec::from_iter(sites.iter().map(|site| site.var.term())));
                let value = Term::all(sites.iter().map(Range::condition)).choose(entry, Term::ZERO);
                masks.push(Binding { var, sites: sites.iter().map(|site| site.var).collect(), value });
            }
        }
        // A length may have an earlier family in it, so the last is masked first.
        let masked = |truth: Term| masks.chunks(1).rfold(truth, Term::bind);
        Some([self.condition, self.body].map(|truth| masked(truth).bind(&bindings)))
    }

    /// Values at which it speaks of an entry of a family. Any values would be sound.
    fn values_for(&self, entry: Term) -> Option<Vec<Term>> {
        let node = entry.node();
        let patterns = self.body.mentions(*node.op.name()?).then(|| self.body.subterms())?;
        // An equation that gives the entry as a sum is of more use in the other direction.
        let has_sum = self.body.node().op == Op::Equal && patterns.iter().any(|&part| fold_of(part).is_some());
        let is_summed = |part: &Term| !part.free().iter().all(|&var| self.body.mentions(var));
        let patterns = patterns.into_iter().filter(|part| !has_sum || is_summed(part)).map(Term::node);
        patterns.filter(|pattern| pattern.op == node.op).find_map(|pattern| {
            let place = |var: Var| pattern.operands.iter().position(|k| k.node().parts() == (&Op::Name(var), &[]));
            self.vars.iter().map(|var| Some(node.operands[place(var.0)?])).collect()
        })
    }
}

impl Context {
    /// No hypothesis but some laws, which have no free names.
    pub(crate) fn knowing(laws: Vec<Law>) -> Context {
        let empty = Context::empty();
        let context = if laws.is_empty() { empty } else { Context::add(Data::default()) };
        context.data().facts.borrow_mut().laws.extend(laws);
        context
    }

    /// Without its hypotheses, but with the laws that it began with.
    pub fn origin(self) -> Context {
        self.data().parent.map_or(self, |parent| parent.0.origin())
    }

    /// What it knows for all values of some names.
    pub fn laws(self) -> Vec<Law> {
        self.data().facts.borrow().laws.clone()
    }

    /// The condition and the body of each law at each entry in a term, for the innermost entries first.
    pub fn instances(self, term: Term) -> Vec<[Term; 2]> {
        let (laws, mut found) = (self.laws(), Vec::new());
        let is_entry = |part: &Term| matches!(part.node().parts(), (Op::Name(_), [_, ..]));
        let mut entries = if laws.is_empty() { Vec::new() } else { term.subterms() };
        entries.retain(is_entry);
        // A term is made after its operands.
        entries.sort();
        let is_closed = |value: &Term| value.digits().is_empty() && value.free().iter().all(|&var| term.mentions(var));
        for (entry, law) in entries.into_iter().flat_map(|entry| laws.iter().map(move |law| (entry, law))) {
            let instance = law.values_for(entry).filter(|values| values.iter().all(is_closed)).and_then(|x| law.at(&x));
            found.extend(instance.filter(|instance| !found.contains(instance)));
        }
        found
    }

    /// A name of some kind that is not taken, and of which it assumes nothing. The same few serve for all binders, so that
    /// what is worked out under one is found again under the next.
    pub(super) fn generic(self, like: Var, is_taken: &dyn Fn(Var) -> bool) -> Var {
        let hypotheses = self.hypotheses();
        let is_free = |&var: &Var| !is_taken(var) && !hypotheses.iter().any(|truth| truth.mentions(var));
        (0..).map(|k| like.renamed(format!("${k}"))).find(is_free).expect("there are enough")
    }

    /// One for each name that the first of some terms binds.
    pub(super) fn generics(self, terms: &[Term]) -> Vec<Var> {
        terms[0].node().op.bound().iter().fold(Vec::new(), |names, &like| {
            let name = self.generic(like, &|var| names.contains(&var) || terms.iter().any(|term| term.mentions(var)));
            [names, vec![name]].concat()
        })
    }

    /// The binders that a term begins with, with generic names.
    pub(super) fn opened(self, fold: Fold, term: Term) -> Nest {
        Nest::named(fold, term, |like, is_taken| self.generic(like, is_taken))
    }

    /// As [`Self::assuming`], but it does not go over the earlier hypotheses again, so it may be used while they are learned.
    pub(super) fn adding(self, truth: Term) -> Context {
        let data = self.data();
        let known = data.results.borrow().additions.get(&truth).copied().or((truth == Term::ONE).then_some(self));
        known.unwrap_or_else(|| {
            let facts = RefCell::new(data.facts.borrow().inherited());
            let child = Context::add(Data { parent: Some((self, truth)), facts, results: RefCell::default() });
            child.learn_ranges(truth);
            child.data().results.take();
            *data.results.borrow_mut().additions.entry(truth).or_insert(child)
        })
    }

    /// With one more hypothesis, and with the bounds that the laws give to the entries in a term.
    pub fn within(self, truth: Term, term: Term) -> Context {
        let is_bound = |body: Term| {
            let is_inequality = match body.node().parts() {
                (Op::Not, [opposite]) => matches!(opposite.node().op, Op::Less | Op::Equal),
                (op, _) => *op == Op::Less,
            };
            is_inequality && body.subterms().iter().all(|part| part.node().op.bound().is_empty())
        };
        let inner = self.adding(truth);
        inner.instances(term).into_iter().fold(inner, |context, [condition, body]| {
            let holds = |truth| context.residue(truth, None) == Term::ONE;
            if is_bound(body) && holds(condition) && !holds(body) { context.adding(body) } else { context }
        })
    }
}
