//! Runs of steps that each multiply one large table by a small one, done a block at a time.
//!
//! Such a step does little work for each entry, so alone it waits for memory. But a run of them leaves most variables
//! untouched. With those fixed, the whole run stays in cache, and only its last table is ever stored.

use super::plan::{Scope, entries};
use super::shape::{Layout, Offsets, Shape, offsets};

/// The most entries that a step of a chain writes for one block.
pub(super) const BLOCK: usize = 4096;
/// A block keeps room for this many values of untouched variables, so that it is read in runs of adjacent entries.
const RUN: f64 = 8.0;
/// The most entries in the small operand of a step.
const SMALL: f64 = 1024.0;

/// What the steps of a growing chain have in common.
#[derive(Clone)]
pub(super) struct Span {
    /// The variables that every result has.
    untouched: Scope,
    /// The entries of the largest result.
    largest: f64,
}

impl Span {
    /// That of one step, if it is worth putting in a chain.
    pub fn new(scope: &[u32], right: &[u32], sizes: &[usize]) -> Option<Self> {
        let largest = entries(scope, sizes);
        (largest > BLOCK as f64 && entries(right, sizes) <= SMALL).then(|| Span { untouched: scope.into(), largest })
    }

    /// That of both chains in turn, if its blocks are small enough.
    pub fn then(&self, next: &Span, sizes: &[usize]) -> Option<Self> {
        let untouched: Scope = self.untouched.iter().copied().filter(|v| next.untouched.contains(v)).collect();
        let largest = self.largest.max(next.largest);
        (largest * RUN <= BLOCK as f64 * entries(&untouched, sizes)).then_some(Span { untouched, largest })
    }
}

/// The result of a chain is that of each block in turn.
pub(super) struct Chain {
    pub links: Vec<Link>,
}

/// One step of a chain.
pub(super) struct Link {
    /// The step within the first block.
    pub shape: Shape,
    /// For each block, what to add to the places in the two operands.
    pub starts: Offsets,
    /// The step reads a copy of its small operand in which the terms of one sum are adjacent. This is the place of
    /// each entry of the copy in the original.
    pub copied: Offsets,
}

impl Chain {
    /// The chain from `source` through steps, each given as its small operand and its scope, and the result's layout.
    pub fn new(span: &Span, source: &Layout, steps: &[(&Layout, &[u32])], sizes: &[usize]) -> (Chain, Layout) {
        let mut outer: Vec<usize> = span.untouched.iter().map(|&variable| variable as usize).collect();
        outer.sort_by_key(|&variable| std::cmp::Reverse(source.stride(variable).wrapping_sub(1)));
        let mut block = span.largest;
        outer.retain(|&variable| {
            let is_needed = block > BLOCK as f64;
            block /= sizes[variable] as f64;
            is_needed
        });
        let within_block = |layout: &Layout| {
            let mut layout = layout.clone();
            outer.iter().for_each(|&variable| layout.fix(variable, 0));
            layout
        };
        let (mut left, mut links) = (source.clone(), Vec::new());
        for &(right, scope) in steps {
            let kept = |variable: usize| scope.contains(&(variable as u32));
            let is_term = |variable: &usize| !kept(*variable) && right.stride(*variable) > 0;
            let shared = right.variables().filter(|&variable| kept(variable) && left.stride(variable) > 0);
            let own = right.variables().filter(|&variable| left.stride(variable) == 0);
            let order: Vec<_> = (shared.chain(own.clone().filter(|&variable| kept(variable))))
                .chain(left.variables().chain(own).filter(is_term))
                .collect();
            let copied = offsets([right.base(), 0], order.iter().map(|&v| (sizes[v], [right.stride(v), 0])));
            let right = &Layout::row_major(order.into_iter(), sizes);
            let axes = outer.iter().map(|&variable| (sizes[variable], [left.stride(variable), right.stride(variable)]));
            let starts = offsets([0, 0], axes);
            let shape;
            (shape, left) = Shape::new(&within_block(&left), &within_block(right), kept, sizes);
            links.push(Link { shape, starts, copied });
        }
        (Chain { links }, Layout::row_major(outer.iter().copied().chain(left.variables()), sizes))
    }

    pub fn blocks(&self) -> usize {
        self.links[0].starts.len()
    }
}
