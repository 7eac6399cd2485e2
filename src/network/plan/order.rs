//! Orders in which to eliminate the summed variables.

use super::tree::List;
use crate::budget::{Budget, Stop};
use crate::network::Graph;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// One bit of a size, in the fixed point of [`weights`].
const BIT: i64 = 1 << 10;

/// The logarithm of each size, in fixed point so that sums do not depend on their order.
fn weights(graph: &Graph) -> Vec<i64> {
    graph.sizes.iter().map(|&size| ((size.max(1) as f64).log2() * BIT as f64) as i64).collect()
}

/// Whether each variable is to be eliminated.
fn summed(neighbours: &[List], graph: &Graph) -> Vec<bool> {
    let mut summed: Vec<bool> = neighbours.iter().map(|list| !list.is_empty()).collect();
    graph.open.iter().for_each(|&variable| summed[variable] = false);
    summed
}

/// Always eliminates the variable that leaves the smallest table. Among equals it takes the one that has waited
/// longest, so a chain is halved again and again, and its large numbers meet only in the last few steps.
pub(super) fn smallest_first(neighbours: &[List], graph: &Graph, budget: &Budget) -> Result<Vec<u32>, Stop> {
    /// No table this large can be made, so the order from there on does not matter.
    const HOPELESS: i64 = 64 * BIT;
    let (weights, mut waiting) = (weights(graph), summed(neighbours, graph));
    // The lists stay sorted, and keep variables that are gone: removing them from a hub would take quadratic time.
    let mut neighbours = neighbours.to_vec();
    let mut gone = vec![false; waiting.len()];
    let mut keys: Vec<(i64, u32)> =
        neighbours.iter().map(|list| (list.iter().map(|&other| weights[other as usize]).sum(), 0)).collect();
    let mut heap: BinaryHeap<_> =
        (0..keys.len()).filter(|&v| waiting[v]).map(|v| Reverse((keys[v], v as u32))).collect();
    let mut order = Vec::with_capacity(heap.len());
    while let Some(Reverse((key, variable))) = heap.pop() {
        if !waiting[variable as usize] || key != keys[variable as usize] {
            continue;
        }
        (waiting[variable as usize], gone[variable as usize]) = (false, true);
        order.push(variable);
        if key.0 > HOPELESS {
            continue;
        }
        if order.len() % 64 == 0 {
            budget.poll()?;
        }
        let mut clique = std::mem::take(&mut neighbours[variable as usize]);
        clique.retain(|other| !gone[*other as usize]);
        for &member in clique.iter().filter(|&&member| waiting[member as usize]) {
            let (list, key) = (&mut neighbours[member as usize], &mut keys[member as usize]);
            *key = (key.0 - weights[variable as usize], order.len() as u32);
            for &other in clique.iter().filter(|&&other| other != member) {
                if let Err(place) = list.binary_search(&other) {
                    list.insert(place, other);
                    key.0 += weights[other as usize];
                }
            }
            heap.push(Reverse((*key, member)));
        }
    }
    Ok(order)
}

/// Grows one region, always by the variable on its border that widens the border least, and among equals by the one
/// that has been there longest. It starts as far as possible from a variable that `seed` picks, so it crosses a
/// lattice from a corner.
pub(super) fn sweep(neighbours: &[List], graph: &Graph, seed: usize) -> Vec<u32> {
    let (weights, summed) = (weights(graph), summed(neighbours, graph));
    let count = summed.len();
    // What eliminating each variable would add to the border, and when it joined the border.
    let mut growth: Vec<i64> = (0..count)
        .map(|v| neighbours[v].iter().map(|&other| weights[other as usize]).sum::<i64>() - weights[v])
        .collect();
    let mut joined: Vec<Option<u32>> = vec![None; count];
    let (mut waiting, mut unseen) = (summed.clone(), summed);
    let (mut order, mut heap, mut clock) = (Vec::new(), BinaryHeap::new(), 0);
    for origin in (0..count).map(|place| (place + seed.wrapping_mul(0x9e37_79b9) % count) % count) {
        if !waiting[origin] {
            continue;
        }
        let mut arrivals = List::from_slice(&[farthest(neighbours, origin as u32, &mut unseen)]);
        loop {
            for arrival in arrivals.into_iter().map(|arrival| arrival as usize) {
                if joined[arrival].is_some() {
                    continue;
                }
                joined[arrival] = Some(clock);
                clock += 1;
                neighbours[arrival].iter().for_each(|&other| growth[other as usize] -= weights[arrival]);
                for changed in neighbours[arrival].iter().map(|&other| other as usize).chain([arrival]) {
                    if let Some(time) = joined[changed].filter(|_| waiting[changed]) {
                        heap.push(Reverse((growth[changed], time, changed)));
                    }
                }
            }
            let Some(Reverse((.., next))) = std::iter::from_fn(|| heap.pop()).find(|entry| waiting[entry.0.2]) else {
                break;
            };
            waiting[next] = false;
            order.push(next as u32);
            arrivals = neighbours[next].clone();
        }
    }
    order
}

/// The last variable that a breadth-first search from `origin` reaches among the `unseen`.
fn farthest(neighbours: &[List], origin: u32, unseen: &mut [bool]) -> u32 {
    let mut queue = vec![origin];
    unseen[origin as usize] = false;
    let mut place = 0;
    while let Some(&variable) = queue.get(place) {
        queue
            .extend(neighbours[variable as usize].iter().filter(|&&other| std::mem::take(&mut unseen[other as usize])));
        place += 1;
    }
    queue[place - 1]
}

/// Layers in which to multiply the factors with these scopes into one growing table, the lowest first. There are two
/// guesses, which both start at one end of the network:
///
/// - the distance from that end, which goes round a ring both ways;
/// - the nearest place on a shortest path to the other end, which takes a ladder rung by rung.
pub(super) fn layers(scopes: &[&[u32]], variables: usize) -> [Vec<u32>; 2] {
    let mut holders = vec![List::new(); variables];
    for (scope, factor) in scopes.iter().zip(0..) {
        scope.iter().for_each(|&variable| holders[variable as usize].push(factor));
    }
    // The factors in the order of their distance from the sources, and the one from which each is reached.
    let spread = |sources: Vec<u32>| {
        let (mut from, mut is_met) = (vec![u32::MAX; scopes.len()], vec![false; variables]);
        sources.iter().for_each(|&source| from[source as usize] = source);
        let (mut queue, mut place) = (sources, 0);
        while let Some(&factor) = queue.get(place) {
            for &variable in
                scopes[factor as usize].iter().filter(|&&v| !std::mem::replace(&mut is_met[v as usize], true))
            {
                for &other in &holders[variable as usize] {
                    if from[other as usize] == u32::MAX {
                        from[other as usize] = factor;
                        queue.push(other);
                    }
                }
            }
            place += 1;
        }
        (queue, from)
    };
    let widest = (0..scopes.len()).max_by_key(|&factor| scopes[factor].len()).map(|factor| factor as u32);
    let end = spread(widest.into_iter().collect()).0.last().copied();
    let (queue, from) = spread(end.into_iter().collect());
    let before = |&factor: &u32| Some(from[factor as usize]).filter(|&other| other != factor);
    let path: Vec<u32> = std::iter::successors(queue.last().copied(), before).collect();
    [(spread(end.into_iter().collect()), 1), (spread(path), 0)].map(|((queue, from), step)| {
        let mut layers = vec![u32::MAX; scopes.len()];
        for (place, &factor) in (0..).zip(&queue) {
            let from = from[factor as usize];
            layers[factor as usize] = if from == factor { place } else { layers[from as usize] + step };
        }
        layers
    })
}
