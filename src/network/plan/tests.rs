//! Plans are sound, narrow and the same on every run.

use super::*;
use crate::network::tests::{Random, SQUARE, TRIANGULAR, cycle, lattice};
use std::collections::BTreeSet;

fn search(graph: &Graph) -> Plan {
    Plan::search(graph, &Budget::generous()).unwrap()
}

/// Every node is used once, and keeps just the variables that are open or occur outside it.
#[track_caller]
fn assert_sound(plan: &Plan, graph: &Graph) {
    let mut below: Vec<_> = (0..graph.scopes.len()).map(|factor| Some(BTreeSet::from([factor]))).collect();
    for (_, step) in plan.steps() {
        let operands = [step.left].into_iter().chain(step.right);
        let factors: BTreeSet<_> = operands.flat_map(|operand| below[operand].take().unwrap()).collect();
        let variables = |inside: bool| {
            let scopes = graph.scopes.iter().enumerate().filter(|(factor, _)| factors.contains(factor) == inside);
            scopes.flat_map(|(_, scope)| scope).copied().collect::<BTreeSet<_>>()
        };
        let (inside, outside) = (variables(true), variables(false));
        let kept =
            inside.into_iter().filter(|v| graph.sizes[*v] > 1 && (outside.contains(v) || graph.open.contains(v)));
        assert_eq!(kept.map(|variable| variable as u32).collect::<Scope>(), step.scope);
        below.push(Some(factors));
    }
    assert_eq!(below.iter().flatten().count(), graph.scopes.len().min(1));
}

/// The same network with its variables and factors in another order.
fn shuffled(graph: &Graph, random: &mut Random) -> Graph {
    let names = random.permutation(graph.sizes.len());
    let scope = |factor: usize| graph.scopes[factor].iter().map(|&variable| names[variable]).collect();
    Graph { scopes: random.permutation(graph.scopes.len()).into_iter().map(scope).collect(), ..graph.clone() }
}

#[test]
fn plans_are_sound_even_after_hot_annealing() {
    let budget = Budget::generous();
    for mut random in Random::cases(200) {
        let graph = random.graph(40);
        assert_sound(&search(&graph), &graph);
        let start = Tree::new(&graph);
        let order = order::sweep(&start.neighbours(), &graph, random.below(9));
        let mut tree = start.clone().eliminate(&order, &budget).unwrap();
        Annealer::new(&start).run(&mut tree, 1000.0, 2.0, &budget).unwrap();
        assert_sound(&tree.into_plan(), &graph);
    }
}

#[test]
fn lattices_get_narrow_plans_however_they_are_numbered() {
    let cases = [
        (lattice(14, 2, SQUARE, false), 14.0),
        (lattice(12, 2, TRIANGULAR, false), 12.0),
        (lattice(7, 2, SQUARE, true), 14.0),
    ];
    for (graph, width) in cases {
        for mut random in (0..3).map(Random::new) {
            let plan = search(&shuffled(&graph, &mut random));
            // The search lowers the cost, for which it may give up a little width.
            assert!(plan.width() <= width + 2.0, "{plan}");
        }
    }
}

#[test]
fn rings_and_stars_cost_in_proportion_to_their_size() {
    assert!(search(&cycle(10_000, 3)).cost() <= 27.0 * 10_000.0);
    let star = Graph { scopes: (1..10_000).map(|leaf| vec![0, leaf]).collect(), ..cycle(10_000, 3) };
    assert!(search(&star).cost() <= 12.0 * 10_000.0);
}

#[test]
fn a_chain_of_matrices_is_multiplied_from_its_thin_end() {
    let graph =
        Graph { sizes: vec![50, 50, 50, 2], scopes: vec![vec![0, 1], vec![1, 2], vec![2, 3]], open: vec![0, 3] };
    assert_eq!(search(&graph).to_string(), "3 factors, width 11.3, 10000 multiply-adds");
}

#[test]
fn the_search_repeats_itself() {
    let graph = lattice(8, 2, SQUARE, true);
    assert_eq!(format!("{:?}", search(&graph)), format!("{:?}", search(&graph)));
}

#[test]
fn a_damaged_plan_is_not_run() {
    let graph =
        Graph { sizes: vec![2; 4], scopes: vec![vec![0, 1], vec![1, 2], vec![2, 3], vec![3, 0]], open: vec![0] };
    let plan = search(&graph);
    assert!(plan.contracts(&graph.scopes, &graph));
    let damages: [fn(&mut Plan); 7] = [
        |plan| _ = plan.steps[0].scope.pop(),
        |plan| plan.steps[0].scope.push(3),
        |plan| plan.steps[0].right = Some(plan.steps[0].left),
        |plan| plan.steps[0].right = None,
        |plan| drop(plan.steps.pop()),
        |plan| plan.steps[2].scope.clear(),
        |plan| plan.inputs.swap(0, 1),
    ];
    for (place, damage) in damages.into_iter().enumerate() {
        let mut damaged = plan.clone();
        damage(&mut damaged);
        assert!(!damaged.contracts(&graph.scopes, &graph), "damage {place}");
    }
    let closed = Graph { open: Vec::new(), ..graph };
    assert!(!plan.contracts(&closed.scopes, &closed));
}
