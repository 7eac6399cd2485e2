//! Substitution, and walks over shared terms.

use super::{Node, Term, Terms, Var};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

impl Terms {
    /// `term` with each listed variable replaced, all at once.
    pub fn substitute(&mut self, term: Term, values: &[(Var, Term)]) -> Term {
        if self.free(term).is_empty() { term } else { self.substitute_all(&[term], values)[0] }
    }

    /// The same for several terms.
    pub fn substitute_all(&mut self, roots: &[Term], values: &[(Var, Term)]) -> Vec<Term> {
        let mut done = FxHashMap::default();
        for &(variable, value) in values {
            if let Some(&old) = self.ids.get(&Node::Variable(variable)) {
                done.insert(old, self.with_fresh_binders(value));
            }
        }
        let replaced: FxHashSet<Var> = values.iter().map(|pair| pair.0).collect();
        let may_change = |terms: &Terms, term| terms.free(term).iter().any(|variable| replaced.contains(variable));
        roots.iter().map(|&root| self.rewrite(root, &mut done, &may_change)).collect()
    }

    /// `term` with each listed subterm replaced, all at once.
    pub fn replace(&mut self, term: Term, replacements: &[(Term, Term)]) -> Term {
        // A term is younger than its subterms.
        let Some(oldest) = replacements.iter().map(|pair| pair.0).min() else { return term };
        let mut done = replacements.iter().map(|&(old, new)| (old, self.with_fresh_binders(new))).collect();
        self.rewrite(term, &mut done, &|_, term| term > oldest)
    }

    /// A copy that can go under any binder, its own included, as the inner sum does in `A[A[j]]`.
    ///
    /// No variable may be both free in `term` and bound inside it, or its free uses would be renamed too.
    pub fn with_fresh_binders(&mut self, term: Term) -> Term {
        if !self.has_binders(term) {
            return term;
        }
        let mut done = FxHashMap::default();
        for binder in self.subterms(&[term], |term| self.has_binders(term)) {
            for variable in self.node(binder).bound() {
                let fresh = self.fresh(self.size(variable));
                done.insert(self.variable(variable), self.variable(fresh));
            }
        }
        self.rewrite(term, &mut done, &|terms, term| terms.has_binders(term) || !terms.free(term).is_empty())
    }

    fn rebound(&mut self, variables: &[Var], done: &FxHashMap<Term, Term>) -> Rc<[Var]> {
        let renamed = |&old: &Var| match done.get(&self.variable(old)).map(|&new| self.node(new)) {
            Some(Node::Variable(new)) => *new,
            _ => old,
        };
        variables.iter().map(renamed).collect()
    }

    fn rewrite(
        &mut self,
        term: Term,
        done: &mut FxHashMap<Term, Term>,
        may_change: &impl Fn(&Terms, Term) -> bool,
    ) -> Term {
        if let Some(&result) = done.get(&term) {
            return result;
        }
        if !may_change(self, term) {
            return term;
        }
        let old = self.node(term).clone();
        let mut visit = |child: &Term| self.rewrite(*child, done, may_change);
        let mut each = |items: &[Term]| items.iter().map(&mut visit).collect::<Rc<[Term]>>();
        let new = match &old {
            Node::Number(_) | Node::I | Node::Pi | Node::Parameter(_) | Node::Variable(_) => return term,
            Node::Add(items) => Node::Add(each(items)),
            Node::Mul(items) => Node::Mul(each(items)),
            Node::Max(items) => Node::Max(each(items)),
            Node::And(items) => Node::And(each(items)),
            Node::Sparse(form, parts) => Node::Sparse(*form, each(parts)),
            Node::Packed(array, indices) => Node::Packed(*array, each(indices)),
            Node::Select(index, items) => {
                let index = self.rewrite(*index, done, may_change);
                if self.as_number(index).is_some() {
                    let item = self.select(index, items.clone());
                    return self.rewrite(item, done, may_change);
                }
                Node::Select(index, items.iter().map(|&item| self.rewrite(item, done, may_change)).collect())
            }
            Node::Pow(a, b) => Node::Pow(visit(a), visit(b)),
            Node::Apply(function, a) => Node::Apply(*function, visit(a)),
            Node::Factorial(a) => Node::Factorial(visit(a)),
            Node::Binomial(a, b) => Node::Binomial(visit(a), visit(b)),
            Node::Compare(relation, a, b) => Node::Compare(*relation, visit(a), visit(b)),
            Node::Not(a) => Node::Not(visit(a)),
            Node::If(condition, a, b) => Node::If(visit(condition), visit(a), visit(b)),
            Node::Require(message, a) => Node::Require(*message, visit(a)),
            Node::Fold(fold, variables, body) => {
                let body = visit(body);
                Node::Fold(*fold, self.rebound(variables, done), body)
            }
            Node::Matrix(rows, columns, entry) => {
                let entry = visit(entry);
                Node::Matrix(self.rebound(rows, done), self.rebound(columns, done), entry)
            }
            Node::Rank(a) => Node::Rank(visit(a)),
            Node::Determinant(a) => Node::Determinant(visit(a)),
            Node::Of(function, a, b) => Node::Of(*function, visit(a), visit(b)),
            Node::Similar(a, b) => Node::Similar(visit(a), visit(b)),
        };
        let result = if new == old { term } else { self.build(new) };
        done.insert(term, result);
        result
    }

    /// The subterms of `roots` that pass `keep` and lie under none that fails it, each once, parents first.
    pub fn subterms(&self, roots: &[Term], keep: impl Fn(Term) -> bool) -> Vec<Term> {
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        let mut pending: Vec<Term> = roots.iter().rev().copied().collect();
        while let Some(term) = pending.pop() {
            if keep(term) && seen.insert(term) {
                found.push(term);
                pending.extend(self.node(term).children().into_iter().rev());
            }
        }
        found
    }

    /// The parameters that occur in `roots`, oldest first.
    pub fn parameters_in(&self, roots: &[Term]) -> Vec<Term> {
        let mut found = self.subterms(roots, |term| self.has_parameters(term));
        found.retain(|&term| matches!(self.node(term), Node::Parameter(_)));
        found.sort_unstable();
        found
    }

    /// `term` at each value of `variables`, in row-major order.
    pub fn instances(&mut self, term: Term, variables: &[Var]) -> Vec<Term> {
        variables.iter().fold(vec![term], |terms, &variable| {
            let mut next = Vec::with_capacity(terms.len() * self.size(variable));
            for term in terms {
                for value in 0..self.size(variable) {
                    let value = self.natural(value);
                    next.push(self.substitute(term, &[(variable, value)]));
                }
            }
            next
        })
    }

    /// New variables with the sizes of these.
    pub fn fresh_like(&mut self, variables: &[Var]) -> Vec<Var> {
        variables.iter().map(|&variable| self.fresh(self.size(variable))).collect()
    }

    /// `term` with the variables `old` renamed to `new`.
    pub fn rename(&mut self, term: Term, old: &[Var], new: &[Var]) -> Term {
        self.rename_all(&[term], old, new)[0]
    }

    /// The same for several terms.
    pub fn rename_all(&mut self, roots: &[Term], old: &[Var], new: &[Var]) -> Vec<Term> {
        let values: Vec<_> = old.iter().zip(new).map(|(&old, &new)| (old, self.variable(new))).collect();
        self.substitute_all(roots, &values)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::term::Fold;

    #[test]
    fn a_copy_shares_its_free_variables_and_no_others() {
        let mut terms = Terms::default();
        let [free, bound] = [2, 3].map(|size| terms.fresh(size));
        let factors = [free, bound].map(|variable| terms.variable(variable));
        let body = terms.mul(&factors);
        let sum = terms.fold(Fold::Sum, &[bound], body);
        let term = terms.square(sum);
        let copy = terms.with_fresh_binders(term);
        assert_eq!(terms.free(copy)[..], [free]);
        let parts = terms.subterms(&[copy], |_| true);
        assert!(!parts.contains(&factors[1]) && parts.iter().all(|&part| !terms.node(part).bound().contains(&bound)));
    }
}
