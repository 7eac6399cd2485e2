//! Binders whose sizes are terms, taken apart and put together.

use super::{Binding, Fold, Op, Sort, Term, Var};

/// What an [`Op::Over`] runs over, with a name for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    /// An integer, or a family of them.
    pub var: Var,
    /// Its values lie from 0 up and below this.
    pub radix: Term,
    /// So do the indices of a family.
    pub lengths: Vec<Term>,
}

impl Range {
    /// A fresh integer from 0 up and below `end`.
    pub fn below(end: Term) -> Range {
        Range { var: Var::fresh(Sort::Integer, 0), radix: end, lengths: Vec::new() }
    }

    /// The parts of a binder, with a fresh name.
    pub fn of(term: Term) -> Option<(Fold, Range, Term)> {
        Range::named(term, Var::renewed)
    }

    /// The same, with a name of the same kind that is not free in the term.
    pub(crate) fn named(term: Term, name: impl FnOnce(Var) -> Var) -> Option<(Fold, Range, Term)> {
        let Op::Over(fold, old) = term.node().op else { return None };
        let var = name(old);
        let operands = term.opened_as(&[var]);
        Some((fold, Range { var, radix: operands[1], lengths: operands[2..].to_vec() }, operands[0]))
    }

    /// `body` combined over it.
    pub fn over(&self, fold: Fold, body: Term) -> Term {
        Term::new(Op::Over(fold, self.var), [body].into_iter().chain(self.sizes()).collect())
    }

    /// Its radix, then its lengths.
    pub fn sizes(&self) -> Vec<Term> {
        [&[self.radix], &self.lengths[..]].concat()
    }

    /// With each size changed.
    pub fn resized(&self, change: impl Fn(Term) -> Term) -> Range {
        Range { var: self.var, radix: change(self.radix), lengths: self.lengths.iter().copied().map(change).collect() }
    }

    /// Whether an integer lies from 0 up and below the radix.
    pub fn has(&self, value: Term) -> Term {
        Term::all([Term::ZERO.at_most(value), value.less(self.radix)])
    }

    /// A fresh name for each index of a family.
    pub fn sites(&self) -> Vec<Range> {
        self.lengths.iter().copied().map(Range::below).collect()
    }

    /// What holds of its name.
    pub fn condition(&self) -> Term {
        // The same names each time, so that the truth is the same term.
        let site =
            |(k, &radix)| Range { var: Var::named(format!("@{k}"), Sort::Integer, 0), radix, lengths: Vec::new() };
        let ranges = Vec::from_iter(self.lengths.iter().enumerate().map(site));
        let value = self.var.at(&Vec::from_iter(ranges.iter().map(|site| site.var.term())));
        Nest { ranges, body: self.has(value) }.closed(Fold::All)
    }

    /// How many values it has. A hint may give it any numbers for sizes.
    pub fn count(&self) -> Term {
        let whole = self.resized(Term::ceiling);
        let natural = whole.resized(|size| size.less(0).choose(Term::ZERO, size));
        natural.radix.pow(Term::product(natural.lengths))
    }
}

/// Binders that stand directly on one another, and none of whose sizes has one of their names. They may be exchanged.
#[derive(Clone, Debug)]
pub struct Nest {
    /// The outermost first.
    pub ranges: Vec<Range>,
    /// What stands under them.
    pub body: Term,
}

impl Nest {
    /// As many binders of one kind as a term begins with, perhaps none, with fresh names.
    pub fn of(fold: Fold, term: Term) -> Nest {
        Nest::named(fold, term, |like, _| like.renewed())
    }

    /// The same, where `name` gives a name of the same kind that is not taken.
    pub(crate) fn named(fold: Fold, term: Term, name: impl Fn(Var, &dyn Fn(Var) -> bool) -> Var) -> Nest {
        let mut nest = Nest { ranges: Vec::new(), body: term };
        while let (&Op::Over(inner, _), [_, sizes @ ..]) = nest.body.node().parts()
            && inner == fold
            && !sizes.iter().any(|size| nest.ranges.iter().any(|outer| size.mentions(outer.var)))
        {
            let is_taken = |var| term.mentions(var) || nest.ranges.iter().any(|outer| outer.var == var);
            let (_, range, body) = Range::named(nest.body, |like| name(like, &is_taken)).expect("it is a binder");
            nest.ranges.push(range);
            nest.body = body;
        }
        nest
    }

    /// The body under all the binders.
    pub fn closed(&self, fold: Fold) -> Term {
        self.ranges.iter().rfold(self.body, |body, range| range.over(fold, body))
    }

    /// What holds of its names.
    pub fn condition(&self) -> Term {
        Term::all(self.ranges.iter().map(Range::condition))
    }

    /// The body with other names, which have the same numbers of indices.
    pub fn renamed(&self, names: impl IntoIterator<Item = Var>) -> Term {
        let renaming = |(range, new): (&Range, Var)| Binding::renaming(range.var, new);
        self.body.bind(&Vec::from_iter(self.ranges.iter().zip(names).map(renaming)))
    }
}

impl Term {
    /// The least integer that is not below its real part.
    pub fn ceiling(self) -> Term {
        if self.sort() <= Sort::Integer { self } else { -(-self).apply(certensor_syntax::Function::Floor) }
    }

    /// Whether it depends on an integer that is not enumerated, or on a family.
    pub fn is_sized(self) -> bool {
        let is_size = |var: &Var| var.radix().is_none() && var.variable().sort <= Sort::Integer;
        self.free().iter().any(|var| is_size(var) || var.variable().arity > 0)
    }

    /// The entries of families in it whose indices have a meaning outside it, the innermost first.
    pub fn entries(self) -> Vec<Term> {
        let is_entry = |part: &Term| {
            matches!(part.node().parts(), (Op::Name(_), [_, ..]))
                && part.free().iter().all(|&var| var.radix().is_none() && self.mentions(var))
        };
        // A term is made after its operands.
        let mut entries = Vec::from_iter(self.subterms().into_iter().filter(is_entry));
        entries.sort();
        entries
    }
}
