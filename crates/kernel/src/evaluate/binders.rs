//! Truths and binders with sizes in them, as atoms.
//!
//! The atom of a binder is the first one made that is seen to be equal to it, with the names of a nest in any order. So
//! `sum(A[j, k]*B[k, j] for j, k)` and `sum(B[j, k]*A[k, j] for j, k)` are one atom.

use super::linear::is_discrete;
use super::{Context, Evaluation};
use crate::number::{Atom, Exponent, Form, Kind, Signs};
use crate::term::{Fold, Nest, Op, Range, Sort, Term, Var};
use crate::work::{self, tables};
use certensor_syntax::Function::{Floor, Re};
use std::collections::BTreeSet;

/// The most orders of a nest's names that are tried.
const MAX_ORDERS: usize = 720;
/// The most equations that an inequality of integers is written as.
const NEAR: i32 = 3;
/// The most truths in a comparison that is written as a polynomial in them.
const MAX_EXPANDED: usize = 4;

/// The families that a bound name is an index of, with its place there. It only narrows the search for an equal atom.
type Uses = BTreeSet<(Var, usize)>;
/// The families in a binder, and the uses of its names.
pub(super) type Signature = (Vec<Var>, Vec<Uses>);

fn uses(nest: &Nest, whole: Term) -> Vec<Uses> {
    let mut uses = vec![Uses::new(); nest.ranges.len()];
    for node in nest.body.subterms().into_iter().map(Term::node) {
        let Some(&family) = node.op.name().filter(|&&family| whole.mentions(family)) else { continue };
        for (range, uses) in nest.ranges.iter().zip(&mut uses) {
            let places = (0..node.operands.len()).filter(|&k| node.operands[k].mentions(range.var));
            uses.extend(places.map(|k| (family, k)));
        }
    }
    uses
}

/// The sum or the product that a term is, if it is one.
pub(super) fn fold_of(term: Term) -> Option<Fold> {
    if let Op::Over(fold @ (Fold::Sum | Fold::Product), _) = term.node().op { Some(fold) } else { None }
}

impl Context {
    /// The atom of a term that is not worked out.
    pub(super) fn atom(self, term: Term) -> Form {
        let fold = fold_of(term).unwrap_or(Fold::Sum);
        let nest = self.opened(fold, term);
        let own = uses(&nest, term);
        let mut signature =
            (Vec::from_iter(term.free().iter().copied().filter(|var| var.variable().arity > 0)), own.clone());
        signature.1.sort();
        let canonical = term.canonical();
        let is_equal = |&known: &Term| match fold_of(known) == fold_of(term) && !nest.ranges.is_empty() {
            _ if known == canonical => true,
            true => {
                let other = Nest::of(fold, known);
                let fits = |j: usize, k: usize, theirs: &Uses| {
                    let (a, b) = (nest.ranges[k].sizes(), other.ranges[j].sizes());
                    own[k] == *theirs && a.len() == b.len() && a.into_iter().zip(b).all(|(a, b)| self.are_alike(a, b))
                };
                let theirs = uses(&other, known);
                let places =
                    theirs.iter().enumerate().map(|(j, x)| Vec::from_iter((0..own.len()).filter(|&k| fits(j, k, x))));
                let is_order = &mut |order: &[usize]| {
                    self.are_alike(nest.body, other.renamed(order.iter().map(|&k| nest.ranges[k].var)))
                };
                any_order(&Vec::from_iter(places), &mut Vec::new(), &mut 0, is_order)
            }
            false => nest.ranges.is_empty() && self.are_alike_inside(term, known),
        };
        let is_candidate = |known: &&Term| known.free().iter().all(|&var| term.mentions(var));
        let known = tables(|tables| tables.contexts.binders.get(&signature).cloned()).unwrap_or_default();
        work::spend(known.len() / 8);
        let first = known.iter().filter(is_candidate).copied().find(is_equal).unwrap_or_else(|| {
            tables(|tables| tables.contexts.binders.entry(signature).or_default().push(canonical));
            canonical
        });
        Atom::new(Kind::Opaque(first)).into()
    }

    /// Whether two numbers, or two matrices, are seen to be equal.
    pub(super) fn are_alike(self, a: Term, b: Term) -> bool {
        let are_matrices = is_matrix(a) || is_matrix(b);
        a == b || if are_matrices { self.are_alike_inside(a, b) } else { self.fraction(&self.form(a - b)).0.is_zero() }
    }

    /// Whether two terms do the same to operands that are alike. Bound names are compared as one generic name.
    fn are_alike_inside(self, a: Term, b: Term) -> bool {
        let (x, y) = (a.node(), b.node());
        let is_same_op = match (&x.op, &y.op) {
            (Op::Over(fold, _), Op::Over(other, _)) => fold == other,
            (Op::Chain(_), Op::Chain(_)) => true,
            (op, other) => op == other && op.bound().is_empty(),
        };
        is_same_op && x.operands.len() == y.operands.len() && {
            let names = self.generics(&[a, b]);
            let [x, y] = [a, b].map(|term| term.opened_as(&names));
            x.into_iter().zip(y).rev().all(|(a, b)| self.are_alike(a, b))
        }
    }

    /// A function of a matrix, or an entry of a chain, with its operands in their normal forms.
    pub(super) fn tidied(self, term: Term) -> Term {
        let normal = |context: Context, x: Term| match x.sort() {
            _ if is_matrix(x) => context.tidied(x),
            Sort::Truth | Sort::Integer => context.normal(&context.form(x)).term().apply(Floor),
            _ => context.normal(&context.form(x)).term(),
        };
        let vars = self.generics(&[term]);
        let operands = term.opened_as(&vars);
        let (op, ends) = match (term.node().op.clone(), &operands[..]) {
            (Op::Chain(_), &[_, length, side, ..]) => {
                (Op::Chain([vars[0], vars[1], vars[2]]), vec![length, side, side])
            }
            (Op::Over(fold, _), &[_, end]) => (Op::Over(fold, vars[0]), vec![end]),
            (op, _) if op.bound().is_empty() => (op, Vec::new()),
            _ => return term,
        };
        let in_range = |(&var, radix)| Range { var, radix, lengths: Vec::new() }.condition();
        let inner = self.within(Term::all(vars.iter().zip(ends).map(in_range)), operands[0]);
        let others = operands[1..].iter().map(|&x| normal(self, x));
        Term::new(op, [normal(inner, operands[0])].into_iter().chain(others).collect())
    }

    /// The signs of a sum or a product, from those of its body at a generic index.
    pub(super) fn fold_signs(self, term: Term) -> Signs {
        let Some(fold) = fold_of(term) else { return Signs::ANY };
        if let Some(&known) = self.data().results.borrow().fold_signs.get(&term) {
            return known;
        }
        // A hypothesis about the term may be consulted below.
        self.data().results.borrow_mut().fold_signs.insert(term, Signs::ANY);
        let nest = self.opened(fold, term);
        let each = self.within(nest.condition(), nest.body).signs_of(nest.body);
        let (combine, of_none): (fn(Signs, Signs) -> Signs, _) = match fold {
            Fold::Sum => (|a, b| a + b, Signs::ZERO),
            _ => (|a, b| a * b, Signs::POSITIVE),
        };
        // Each round that changes the set adds one of the four signs.
        let of_some = (0..4).fold(each, |signs, _| signs | combine(signs, each));
        let has_values = self.residue(Term::all(nest.ranges.iter().map(|range| Term::ZERO.less(range.radix))), None);
        let signs = if has_values == Term::ONE { of_some } else { of_some | of_none };
        self.data().results.borrow_mut().fold_signs.insert(term, signs);
        signs
    }

    /// What is left of a truth about every value of a binder, once it is tried at a generic value.
    pub(super) fn everywhere(self, truth: Term) -> Term {
        let nest = self.opened(Fold::All, truth);
        let inner = self.within(nest.condition(), nest.body);
        match if inner.is_absurd() { Term::ONE } else { inner.residue(nest.body, None) } {
            Term::ONE => Term::ONE,
            Term::ZERO => self.residue(!Term::all(nest.ranges.iter().map(|x| Term::ZERO.less(x.count()))), None),
            _ => truth,
        }
    }
}

/// Whether a term is the rows or the columns of a matrix, and so no number.
pub(crate) fn is_matrix(term: Term) -> bool {
    matches!(term.node().op, Op::Over(Fold::Rows | Fold::Columns, _) | Op::Fold(Fold::Rows | Fold::Columns, _))
}

type OrderTest<'t> = &'t mut dyn FnMut(&[usize]) -> bool;

/// Whether `test` holds of some list of distinct places, one from each set.
fn any_order(sets: &[Vec<usize>], order: &mut Vec<usize>, tried: &mut usize, test: OrderTest) -> bool {
    let Some(set) = sets.get(order.len()) else { return test(order) };
    set.iter().any(|place| {
        !order.contains(place) && *tried < MAX_ORDERS * sets.len() && {
            *tried += 1;
            order.push(*place);
            let is_found = any_order(sets, order, tried, test);
            order.pop();
            is_found
        }
    })
}

impl Evaluation {
    /// An open truth as a polynomial in the truths `0 == x` and `0 < x`.
    pub(super) fn indicator(&mut self, truth: Term) -> Form {
        let context = self.context;
        let compared = |op, x: Form| Form::from(Atom::new(Kind::Call(op, vec![0.into(), x])));
        match truth.node().parts() {
            // A comparison of a few truths is taken apart at each value of one.
            (op @ (Op::Equal | Op::Less), &[a, b])
                if let x = self.form(b - a)
                    && let atoms @ [first, ..] = &x.atoms()[..]
                    && atoms.len() <= MAX_EXPANDED
                    && atoms.iter().all(|atom| matches!(atom.data().kind, Kind::Call(Op::Equal | Op::Less, _))) =>
            {
                let without = x.filtered(|monomial| monomial.exponent(*first) == Exponent::ZERO);
                let with =
                    Form::new(x.terms().iter().map(|term| (term.0.filtered(|atom| atom != *first), term.1.clone())));
                let [with, without] =
                    [with, without].map(|x| self.form(Term::new(op.clone(), vec![Term::ZERO, x.term()])));
                Form::from(*first) * (with - without.clone()) + without
            }
            (Op::Equal, &[a, b]) => match context.normal(&self.form(a - b)) {
                x if x.is_zero() => 1.into(),
                x => compared(Op::Equal, x.monic().1),
            },
            // An integer that is known to be near its bound is on the other side at a few values only.
            (Op::Less, &[a, b]) if self.form(b - a).is_integer() && self.truth(a.less(b + NEAR)) == Term::ONE => {
                self.form(a.less(b + 1) - a.equals(b))
            }
            (Op::Less, &[a, b]) if self.form(b - a).is_integer() && self.truth(b.at_most(a + NEAR)) == Term::ONE => {
                self.form((a + 1).less(b) + (a + 1).equals(b))
            }
            (Op::Less, &[a, b]) => compared(Op::Less, context.normal(&self.form((b - a).apply(Re)))),
            (Op::Not, &[opposite]) => match opposite.node().parts() {
                (Op::Less, &[a, b]) if self.form(a - b).is_integer() => self.indicator(b.less(a + 1)),
                _ => Form::from(1) - self.form(opposite),
            },
            (Op::And, truths) => Form::product(truths.iter().map(|&truth| self.form(truth))),
            (Op::If, &[condition, a, b]) => self.chosen(condition, a, b),
            (Op::Select, [place, items @ ..]) => self.picked(*place, items),
            _ => Atom::new(Kind::Opaque(truth.canonical())).into(),
        }
    }

    /// `a if condition else b`. Each side is multiplied by the truth under which it is worked out.
    pub(super) fn chosen(&mut self, condition: Term, a: Term, b: Term) -> Form {
        let mut side = |taken: Term, value: Term| {
            let (factor, value) = (self.form(taken), self.closed(value));
            let is_bound = |atom: Atom| matches!(&atom.data().kind, Kind::Call(Op::Less, x) if is_discrete(&x[1]));
            match factor.terms() {
                [_] if value.is_sized() && factor.atoms().into_iter().all(is_bound) => {
                    factor * self.context.within(self.closed(taken), value).form(value)
                }
                _ => factor * self.form(value),
            }
        };
        side(condition, a) + side(!condition, b)
    }

    /// `items[place]`. If there is such an item, it is the first unless it is another.
    pub(super) fn picked(&mut self, place: Term, items: &[Term]) -> Form {
        let has_item = self.truth(place.is_index(Term::count(items.len()))) == Term::ONE;
        let first = if has_item { items[0] } else { Term::ZERO };
        let others = items.iter().enumerate().filter(|item| *item.1 != first);
        let others = others.map(|(k, &item)| place.equals(Term::count(k)) * (item - first));
        Form::sum(others.chain([first]).map(|term| self.form(term)))
    }
}
