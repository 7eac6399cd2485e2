//! One network at many settings of some variables, with its tables converted once.

use super::{Discs, LEAST_SECONDS, Table};
use crate::budget::{Budget, Stop};
use crate::network::driver::{Arithmetic, Owned, Schedule};
use crate::network::entrywise::Entrywise;
use crate::network::meter::Meter;
use crate::network::shape::Layout;
use crate::network::{Graph, Plan};
use crate::number::{Ball, Balls};
use fearless_simd::Level;
use rayon::prelude::*;

/// Encloses the entries of a graph's result at these `settings` of `graph.open`, however large the whole result is.
///
/// There must be a factor, and every variable must be in one. Precision is as for [`super::contract_balls`].
pub fn contract_balls_at(
    precision: u32,
    graph: &Graph,
    settings: &[&[u32]],
    tables: &[Vec<Ball>],
    budget: &Budget,
) -> Result<Vec<Ball>, Stop> {
    assert!(graph.unused_sizes().next().is_none(), "a variable is in no factor");
    let (balls, mut slice) = (graph.borrow_tables(tables), Graph { open: Vec::new(), ..graph.clone() });
    graph.open.iter().for_each(|&variable| slice.sizes[variable] = 1);
    let plan = Plan::search(&slice, budget)?;
    let cost = plan.cost() * settings.len() as f64;
    plan.check_time(cost, LEAST_SECONDS, budget)?;
    let schedule = Schedule::new(&plan, &slice.sizes, Entrywise::<Balls>::ENTRY_BYTES, LEAST_SECONDS, budget)?;
    let slices = Slices { graph, settings, schedule, meter: Meter::new(budget, cost) };
    if precision <= 128
        && let Some(discs) =
            balls.par_iter().map(|balls| Table::new(balls, budget).transpose()).collect::<Option<Result<Vec<_>, _>>>()
    {
        let ball = |table: Table| table.discs[0].ball(table.exponent, table.is_real);
        return slices.run(&Discs(Level::new()), &discs?.iter().collect::<Vec<_>>(), ball);
    }
    slices.run(&Entrywise(&Balls(precision)), &balls, |mut table| table.swap_remove(0))
}

struct Slices<'a> {
    graph: &'a Graph,
    settings: &'a [&'a [u32]],
    schedule: Schedule<'a>,
    meter: Meter<'a>,
}

impl Slices<'_> {
    fn run<A: Arithmetic<Table: Sync> + Sync>(
        &self,
        arithmetic: &A,
        tables: &[&A::Table],
        entry: impl Fn(Owned<A>) -> Ball + Sync,
    ) -> Result<Vec<Ball>, Stop> {
        let Graph { sizes, scopes, open } = self.graph;
        let mut places = vec![None; sizes.len()];
        open.iter().enumerate().for_each(|(place, &variable)| places[variable] = Some(place));
        let at = |setting: &&[u32]| {
            let view = |factor: usize| {
                let mut layout = Layout::row_major(scopes[factor].iter().copied(), sizes);
                for (variable, place) in scopes[factor].iter().filter_map(|&v| Some((v, places[v]?))) {
                    assert!((setting[place] as usize) < sizes[variable], "a setting is out of range");
                    layout.fix(variable, setting[place] as usize);
                }
                layout
            };
            Ok(entry(self.schedule.run_views(arithmetic, view, tables, &self.meter)?.1))
        };
        self.settings.par_iter().map(at).collect()
    }
}
