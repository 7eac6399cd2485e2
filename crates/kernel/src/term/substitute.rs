//! Substitution, which renames a binder rather than let it capture a name.

use super::{Op, Term, Var};
use crate::work;
use rustc_hash::FxHashMap;

/// A value for a name: `var[sites...]` becomes `value`.
#[derive(Clone, Debug)]
pub struct Binding {
    /// The name that is replaced.
    pub var: Var,
    /// A name for each of its indices.
    pub sites: Vec<Var>,
    /// What takes its place. It must lie in the name's sort, on which constructors have relied.
    pub value: Term,
}

impl Binding {
    /// `new` in the place of `old`.
    pub fn renaming(old: Var, new: Var) -> Binding {
        let sites: Vec<Var> = (0..old.variable().arity).map(|_| Var::fresh(super::Sort::Integer, 0)).collect();
        Binding { var: old, value: new.at(&Vec::from_iter(sites.iter().map(|site| site.term()))), sites }
    }
}

impl Term {
    /// The term with each listed name, which takes no indices, replaced.
    pub fn substitute(self, values: &[(Var, Term)]) -> Term {
        self.bind(&Vec::from_iter(values.iter().map(|&(var, value)| Binding { var, sites: Vec::new(), value })))
    }

    /// The term with each listed name replaced, all at once.
    pub fn bind(self, bindings: &[Binding]) -> Term {
        let mut used: Vec<&Binding> = bindings.iter().filter(|binding| self.mentions(binding.var)).collect();
        used.sort_by_key(|binding| binding.var);
        for binding in &used {
            let variable = binding.var.variable();
            assert!(binding.value.sort() <= variable.sort && binding.sites.len() == variable.arity, "it does not fit");
        }
        self.bound_to(&used, &mut FxHashMap::default())
    }

    /// The bindings are in the order of their names.
    fn bound_to(self, bindings: &[&Binding], done: &mut FxHashMap<Term, Term>) -> Term {
        let binding_of = |var: &Var| {
            bindings.get(bindings.partition_point(|binding| binding.var < *var)).filter(|binding| binding.var == *var)
        };
        if !self.free().iter().any(|var| binding_of(var).is_some()) {
            return self;
        }
        if let Some(&known) = done.get(&self) {
            return known;
        }
        work::spend(1);
        let clashes = |&var: &Var| bindings.iter().any(|binding| binding.var == var || binding.value.mentions(var));
        let mut node = self.node();
        if node.op.bound().iter().any(clashes) {
            node = self.with_binders(Var::renewed).into();
        }
        let mut operands = Vec::with_capacity(node.operands.len());
        for (place, operand) in node.operands.iter().enumerate() {
            // What a known first operand skips need not be rewritten.
            let is_skipped = match (&node.op, operands.first().and_then(|first: &Term| first.as_count())) {
                (Op::Select, Some(chosen)) => place != chosen + 1,
                (Op::If, Some(truth)) => place != 2 - truth,
                _ => false,
            };
            operands.push(if is_skipped { Term::ZERO } else { operand.bound_to(bindings, done) });
        }
        let result = match node.op.name().and_then(binding_of) {
            Some(binding) => binding.value.substitute(&Vec::from_iter(binding.sites.iter().copied().zip(operands))),
            None => Term::new(node.op.clone(), operands),
        };
        *done.entry(self).or_insert(result)
    }

    /// The term with some of its parts replaced, outside binders. `done` keeps what has become of each part.
    pub fn replaced(self, replacement: &impl Fn(Term) -> Option<Term>, done: &mut FxHashMap<Term, Term>) -> Term {
        let node = self.node();
        let new = done.get(&self).copied().or_else(|| replacement(self)).unwrap_or_else(|| match &node.op {
            op if !op.bound().is_empty() => self,
            op => Term::new(op.clone(), node.operands.iter().map(|x| x.replaced(replacement, done)).collect()),
        });
        *done.entry(self).or_insert(new)
    }

    /// The outermost operation, with the names that it binds renamed. The new ones must not be free in the term.
    fn with_binders(self, mut rename: impl FnMut(Var) -> Var) -> super::Node {
        let node = self.node();
        let new: Vec<Var> = node.op.bound().iter().map(|&old| rename(old)).collect();
        let renamings = node.op.bound().iter().zip(&new).map(|(&old, &new)| Binding::renaming(old, new));
        let mut operands = node.operands.clone();
        operands[0] = operands[0].bind(&Vec::from_iter(renamings));
        let op = match node.op {
            Op::Fold(fold, _) => Op::Fold(fold, new),
            Op::Bounded(_) => Op::Bounded(new[0]),
            Op::Over(fold, _) => Op::Over(fold, new[0]),
            _ => Op::Chain([new[0], new[1], new[2]]),
        };
        super::Node { op, operands }
    }

    /// The fresh names and the operands of a binder, so that its body can stand beside any other term.
    pub fn opened(self) -> (Vec<Var>, Vec<Term>) {
        let node = self.with_binders(Var::renewed);
        (node.op.bound().to_vec(), node.operands)
    }

    /// The operands of a binder, with names of the same kinds that are not free in it.
    pub fn opened_as(self, names: &[Var]) -> Vec<Term> {
        let mut names = names.iter().copied();
        if names.len() == 0 {
            return self.node().operands.clone();
        }
        self.with_binders(|_| names.next().expect("there is one for each")).operands
    }

    /// The same term with its bound names numbered by their depth (de Bruijn's levels), so that terms which differ only in
    /// those names become one.
    pub fn canonical(self) -> Term {
        let is_level = |var: &Var| var.variable().name.starts_with('#');
        assert!(!self.free().iter().any(is_level), "a body has left its binder");
        self.numbered(0, &mut FxHashMap::default())
    }

    fn numbered(self, depth: usize, done: &mut FxHashMap<(Term, usize), Term>) -> Term {
        if let Some(&known) = done.get(&(self, depth)) {
            return known;
        }
        work::spend(1);
        let (mut node, mut inner) = (self.node(), depth);
        if !node.op.bound().is_empty() {
            // Only lower levels are free here.
            let level = |old: Var| {
                inner += 1;
                old.renamed(format!("#{inner}"))
            };
            node = self.with_binders(level).into();
        }
        let operands = node.operands.iter().map(|operand| operand.numbered(inner, done)).collect();
        *done.entry((self, depth)).or_insert(Term::new(node.op.clone(), operands))
    }
}
