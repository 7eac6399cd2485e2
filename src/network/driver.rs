//! Runs a plan in any arithmetic, in slices if it does not fit in memory.

use super::Graph;
use super::chain::{Chain, Span};
use super::meter::Meter;
use super::plan::{Plan, Scope, Step, entries};
use super::shape::{Layout, MAX_ENTRIES, Shape};
use crate::budget::{Budget, Stop};
use smallvec::SmallVec;
use std::borrow::{Borrow, Cow};

/// A way to store tables and to multiply them.
pub(super) trait Arithmetic {
    /// A table, as it is borrowed.
    type Table: ToOwned + ?Sized;

    /// Whether it has [`Arithmetic::chain`].
    const CHAINS: bool = false;

    /// Runs one step. Without a `right` table it only sums entries of `left`.
    fn step(
        &self,
        shape: &Shape,
        left: &Self::Table,
        right: Option<&Self::Table>,
        meter: &Meter,
    ) -> Result<Owned<Self>, Stop>;

    /// Runs a chain, given the small operand of each link.
    fn chain(&self, _: &Chain, _source: &Self::Table, _: &[&Self::Table], _: &Meter) -> Result<Owned<Self>, Stop> {
        unreachable!("this arithmetic takes no chains")
    }

    /// Adds two tables of one layout.
    fn add(&self, a: Owned<Self>, b: Owned<Self>) -> Result<Owned<Self>, Stop>;

    /// Takes back a table that is no longer needed, so that its memory can be used again.
    fn recycle(&self, _table: Owned<Self>) {}
}

/// A table of the arithmetic `A`, as it is owned.
pub(super) type Owned<A> = <<A as Arithmetic>::Table as ToOwned>::Owned;

/// A plan, with the summed variables that are fixed in turn to make it fit in memory.
pub(super) struct Schedule<'a> {
    plan: &'a Plan,
    sizes: &'a [usize],
    sliced: Vec<usize>,
    /// The sizes within one slice.
    remaining: Cow<'a, [usize]>,
    /// The multiply-adds of all slices together.
    pub cost: f64,
}

impl<'a> Schedule<'a> {
    /// Slices `plan` until its tables fit, at `entry_bytes` each. Fails if, at no less than `seconds` for a
    /// multiply-add on one thread, it cannot finish in time.
    pub fn new(
        plan: &'a Plan,
        sizes: &'a [usize],
        entry_bytes: usize,
        seconds: f64,
        budget: &Budget,
    ) -> Result<Self, Stop> {
        // An entry can need a pair of offsets as well.
        let entry_bytes = (entry_bytes + 8) as f64;
        let room = (budget.memory() as f64 / entry_bytes).min(MAX_ENTRIES);
        let mut schedule = Schedule { plan, sizes, sliced: Vec::new(), remaining: sizes.into(), cost: plan.cost() };
        let (mut slices, mut peak) = (1.0, plan.peak());
        loop {
            plan.check_time(schedule.cost, seconds, budget)?;
            if peak <= room {
                return Ok(schedule);
            }
            budget.poll()?;
            let variable = plan.best_slice(&schedule.remaining).ok_or(Stop::Memory((peak * entry_bytes) as u128))?;
            slices *= sizes[variable] as f64;
            schedule.remaining.to_mut()[variable] = 1;
            schedule.sliced.push(variable);
            let measure = plan.measure(&schedule.remaining);
            (schedule.cost, peak) = (slices * measure.cost, measure.peak);
        }
    }

    /// Contracts the tables over `scopes`.
    pub fn run<A: Arithmetic>(
        &self,
        arithmetic: &A,
        scopes: &[Vec<usize>],
        tables: &[&A::Table],
        meter: &Meter,
    ) -> Result<(Layout, Owned<A>), Stop> {
        let view = |factor: usize| Layout::row_major(scopes[factor].iter().copied(), self.sizes);
        self.run_views(arithmetic, view, tables, meter)
    }

    /// Contracts a view of each table.
    pub fn run_views<A: Arithmetic>(
        &self,
        arithmetic: &A,
        view: impl Fn(usize) -> Layout,
        tables: &[&A::Table],
        meter: &Meter,
    ) -> Result<(Layout, Owned<A>), Stop> {
        let mut values = vec![0; self.sliced.len()];
        let mut total = None;
        loop {
            let input = |factor: usize| {
                let mut layout = view(factor);
                self.sliced.iter().zip(&values).for_each(|(&variable, &value)| layout.fix(variable, value));
                (layout, Cow::Borrowed(tables[factor]))
            };
            let (layout, part) = self.run_slice(arithmetic, input, meter)?;
            let sum = match total {
                Some(total) => arithmetic.add(total, part)?,
                None => part,
            };
            let Some(place) = (0..values.len()).find(|&place| values[place] + 1 < self.sizes[self.sliced[place]])
            else {
                return Ok((layout, sum));
            };
            values[..place].fill(0);
            values[place] += 1;
            total = Some(sum);
        }
    }

    fn run_slice<'t, A: Arithmetic<Table: 't>>(
        &self,
        arithmetic: &A,
        input: impl Fn(usize) -> Operand<'t, A>,
        meter: &Meter,
    ) -> Result<(Layout, Owned<A>), Stop> {
        let sizes = &self.remaining[..];
        // Steps come in post-order, so the operands that are not factors are on top of a stack.
        let mut stack: Vec<(usize, Pending<A>)> = Vec::new();
        for (node, Step { left, right, scope }) in self.plan.steps() {
            let mut operand = |node: usize| match stack.iter().rev().take(2).position(|held| held.0 == node) {
                Some(depth) => stack.remove(stack.len() - 1 - depth).1,
                None => Pending::new(input(node)),
            };
            let span = right.filter(|_| A::CHAINS).and_then(|right| Span::new(scope, self.plan.scope(right), sizes));
            let (mut left, right) = (operand(*left), right.map(&mut operand));
            let right = right.map(|right| right.finish(arithmetic, sizes, meter)).transpose()?;
            left.span = match left.span.as_ref().zip(span.as_ref()).and_then(|(run, step)| run.then(step, sizes)) {
                None => {
                    left = Pending::new(left.finish(arithmetic, sizes, meter)?);
                    span
                }
                longer => longer,
            };
            left.steps.push((right, scope));
            if left.span.is_none() {
                left = Pending::new(left.finish(arithmetic, sizes, meter)?);
            }
            stack.push((node, left));
        }
        let (layout, table) =
            stack.pop().expect("a plan with a factor has a step").1.finish(arithmetic, sizes, meter)?;
        Ok((layout, table.into_owned()))
    }
}

type Operand<'t, A> = (Layout, Cow<'t, <A as Arithmetic>::Table>);

/// The other operand of a step, and the scope of its result.
type PendingStep<'t, 'p, A> = (Option<Operand<'t, A>>, &'p [u32]);

/// A table, and steps that are put off in case more will join them in a chain.
struct Pending<'t, 'p, A: Arithmetic<Table: 't>> {
    source: Operand<'t, A>,
    steps: SmallVec<[PendingStep<'t, 'p, A>; 1]>,
    span: Option<Span>,
}

impl<'t, A: Arithmetic<Table: 't>> Pending<'t, '_, A> {
    fn new(source: Operand<'t, A>) -> Self {
        Pending { source, steps: SmallVec::new(), span: None }
    }

    fn finish(self, arithmetic: &A, sizes: &[usize], meter: &Meter) -> Result<Operand<'t, A>, Stop> {
        let (layout, source) = (&self.source.0, self.source.1.borrow());
        let (layout, table) = match (&self.steps[..], &self.span) {
            ([], _) => return Ok(self.source),
            (steps, Some(span)) => {
                let steps = steps.iter().flat_map(|(right, scope)| right.as_ref().map(|right| (right, *scope)));
                let (steps, rights): (Vec<_>, Vec<_>) =
                    steps.map(|(right, scope)| ((&right.0, scope), &*right.1)).unzip();
                let (chain, layout) = Chain::new(span, layout, &steps, sizes);
                (layout, arithmetic.chain(&chain, source, &rights, meter)?)
            }
            ([(right, scope), ..], None) => {
                let right = right.as_ref().map(|(layout, table)| (layout, table.borrow()));
                multiply(arithmetic, (layout, source), right, scope, sizes, meter)?
            }
        };
        for (_, used) in [self.source].into_iter().chain(self.steps.into_iter().flat_map(|step| step.0)) {
            if let Cow::Owned(table) = used {
                arithmetic.recycle(table);
            }
        }
        Ok((layout, Cow::Owned(table)))
    }
}

/// What is left of a network once some steps are done.
pub(super) struct Remainder<T> {
    /// It has no step if the one table is the result.
    pub plan: Plan,
    pub scopes: Vec<Vec<usize>>,
    pub tables: Vec<T>,
}

impl<T: Clone> Remainder<T> {
    /// Does each step whose operands are at hand and that `is_cheap`, given its multiply-adds, entries and operands.
    pub fn new<A: Arithmetic<Table = T>>(
        arithmetic: &A,
        plan: &Plan,
        graph: &Graph,
        tables: Vec<T>,
        is_cheap: impl Fn(f64, f64, &T, Option<&T>) -> bool,
        meter: &Meter,
    ) -> Result<Self, Stop> {
        let sizes = &graph.sizes[..];
        let layouts = graph.scopes.iter().map(|scope| Layout::row_major(scope.iter().copied(), sizes));
        let mut nodes = Vec::with_capacity(tables.len() + plan.steps().count());
        nodes.extend(layouts.zip(tables).map(Some));
        let (mut later, mut held) = (Vec::new(), 0.0);
        for (node, step) in plan.steps() {
            let operand = |node: usize| nodes[node].as_ref().map(|(layout, table)| (layout, table));
            let (cost, written) = (plan.step_cost(step, sizes), entries(&step.scope, sizes));
            let operands = operand(step.left).zip(step.right.map_or(Some(None), |right| operand(right).map(Some)));
            // The tables made here are never sliced, so they may take only a small part of the memory.
            let fits = (held + written) * 1024.0 <= meter.budget.memory() as f64;
            match operands.filter(|(left, right)| fits && is_cheap(cost, written, left.1, right.map(|right| right.1))) {
                Some((left, right)) => {
                    nodes.push(Some(multiply(arithmetic, left, right, &step.scope, sizes, meter)?));
                    held += written;
                    for used in [step.left].into_iter().chain(step.right) {
                        nodes[used] = None;
                        held -= if used < graph.scopes.len() { 0.0 } else { entries(plan.scope(used), sizes) };
                    }
                }
                None => {
                    nodes.push(None);
                    later.push((node, step));
                }
            }
        }
        let mut renamed = vec![0; nodes.len()];
        let (mut inputs, mut scopes, mut tables) = (Vec::new(), Vec::new(), Vec::new());
        for (node, (layout, table)) in nodes.into_iter().enumerate().filter_map(|(node, held)| Some((node, held?))) {
            renamed[node] = tables.len();
            inputs.push(Scope::from_slice(plan.scope(node)));
            scopes.push(layout.variables().collect());
            tables.push(table);
        }
        let steps = (tables.len()..).zip(later).map(|(name, (node, Step { left, right, scope }))| {
            renamed[node] = name;
            Step { left: renamed[*left], right: right.map(|right| renamed[right]), scope: scope.clone() }
        });
        Ok(Remainder { plan: Plan::new(inputs, steps.collect(), graph).checked(&scopes, graph), scopes, tables })
    }
}

/// Multiplies one or two tables and sums the variables that are not in `scope`.
pub(super) fn multiply<A: Arithmetic>(
    arithmetic: &A,
    left: (&Layout, &A::Table),
    right: Option<(&Layout, &A::Table)>,
    scope: &[u32],
    sizes: &[usize],
    meter: &Meter,
) -> Result<(Layout, Owned<A>), Stop> {
    let kept = |variable: usize| scope.contains(&(variable as u32));
    let (shape, layout) = Shape::new(left.0, right.map_or(&Layout::default(), |right| right.0), kept, sizes);
    Ok((layout, arithmetic.step(&shape, left.1, right.map(|right| right.1), meter)?))
}
