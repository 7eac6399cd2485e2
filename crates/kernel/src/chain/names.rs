//! The names that change along the chain, and how a term depends on them.

use super::linear::Linear;
use crate::term::{Op, Sort, Term, Var};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// `rate*n + offset` sites, for the length `n`. The rate is above 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Extent {
    pub rate: i64,
    pub offset: i64,
}

/// A name with a digit at each site, which is 0 off the chain.
#[derive(Clone, Copy)]
pub(super) struct Family {
    pub extent: Extent,
    pub radix: u32,
    /// Stands for the digit that a step takes off.
    pub letter: Var,
}

pub(super) struct Names {
    pub length: Var,
    /// The names that loops bind.
    pub sites: FxHashMap<Var, Extent>,
    pub families: FxHashMap<Var, Family>,
    /// Any other name with indices is a *weight*. This is the rate at which each of its indices moves.
    pub weights: FxHashMap<Var, Vec<i64>>,
    /// The names that binders of each extent and radix share, so that equal terms are seen to be.
    pool: FxHashMap<(Extent, Option<u32>), Vec<Var>>,
    reads: FxHashMap<Term, Option<Rc<[Term]>>>,
}

impl Names {
    pub fn new(length: Var) -> Names {
        let (sites, families, weights, pool, reads) = Default::default();
        Names { length, sites, families, weights, pool, reads }
    }

    /// Whether a term may change along the chain.
    pub fn varies(&self, term: Term) -> bool {
        term.free().iter().any(|var| *var == self.length || self.sites.contains_key(var) || var.variable().arity > 0)
    }

    pub fn has_site(&self, term: Term) -> bool {
        term.free().iter().any(|var| self.sites.contains_key(var))
    }

    pub fn has_weight(&self, term: Term) -> bool {
        term.free().iter().any(|var| self.weights.contains_key(var))
    }

    pub fn extent(&self, count: Term) -> Result<Extent, &'static str> {
        let whole = |value: &rug::Rational| value.numer().to_i32().filter(|_| value.is_integer()).map(i64::from);
        let Linear { constant, parts } = Linear::of(count);
        let rate =
            if let [(name, rate)] = &parts[..] { whole(rate).filter(|_| *name == self.length.term()) } else { None };
        let (rate, offset) =
            rate.filter(|&rate| rate > 0).zip(whole(&constant)).ok_or("a size does not grow evenly")?;
        Ok(Extent { rate, offset })
    }

    /// A fresh name for a site of a loop, or with a radix for a family.
    pub fn fresh(&mut self, extent: Extent, radix: Option<u32>) -> Var {
        let var = Var::fresh(Sort::Integer, radix.iter().len());
        match radix {
            Some(radix) => drop(self.families.insert(var, Family { extent, radix, letter: Var::digit(radix) })),
            None => drop(self.sites.insert(var, extent)),
        }
        var
    }

    /// The same, or one of that kind which is not free in `binder`.
    pub fn shared(&mut self, extent: Extent, radix: Option<u32>, binder: Term) -> Var {
        let known = self.pool.get(&(extent, radix)).and_then(|known| known.iter().find(|&&var| !binder.mentions(var)));
        known.copied().unwrap_or_else(|| {
            let var = self.fresh(extent, radix);
            self.pool.entry((extent, radix)).or_default().push(var);
            var
        })
    }

    /// The digits and weights that a term reads, if it depends on the length and the sites only through where it reads them.
    pub fn reads(&mut self, term: Term) -> Option<Rc<[Term]>> {
        if let Some(known) = self.reads.get(&term) {
            return known.clone();
        }
        let node = term.node();
        crate::work::spend(1 + node.operands.len() / 4);
        let inner = match node.parts() {
            _ if !self.varies(term) => Some(Vec::new()),
            (Op::Name(_), []) | (Op::Over(..) | Op::Chain(_), _) => None,
            (Op::Name(_), indices) => {
                Some(indices.iter().filter_map(|&index| self.reads(index)).chain([[term].into()]).collect())
            }
            (_, operands) => operands.iter().map(|&operand| self.reads(operand)).collect(),
        };
        let reads = inner.map(|inner: Vec<Rc<[Term]>>| {
            let mut seen = rustc_hash::FxHashSet::default();
            inner.iter().flat_map(|reads| reads.iter().copied()).filter(|&read| seen.insert(read)).collect()
        });
        self.reads.entry(term).or_insert(reads).clone()
    }
}
