//! A tensor network as an MPS, with a site for each edge of its boundary.
//!
//! Each vertex is put at one site, and an edge belongs to every bond between the sites of its ends. A site's tensor is
//! the product of its vertices, summed over the edges that stay there; an edge that passes through has the same value
//! on both sides. So the product of the tensors sums each inner edge once, wherever the vertices are put.

use super::piece::counting;
use super::{Output, Refusal, require, runs};
use crate::array::position;
use crate::budget::{Budget, Stop};
use crate::entry::{Script, holds, spins};
use crate::isometric::{Network, Quiver};
use crate::model::{Entry, Model, Mps, Tensor};
use crate::syntax::{Clauses, Expr};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// The most entries and products in all tensors together, and the memory that each takes.
const MAX_TERMS: usize = 1 << 22;
const TERM_BYTES: u128 = 512;

/// What meets at one site. All are indices of edges, but for the vertices.
#[derive(Clone, Default)]
struct Site {
    vertices: Vec<usize>,
    /// The physical index, the left bond and the right bond.
    axes: [Vec<usize>; 3],
    /// Each edge that is here, once.
    edges: Vec<usize>,
}

/// The MPS that its file holds.
pub(super) fn convert(network: &Network, output: &mut Output, budget: &Budget) -> Result<Model, Refusal> {
    let quiver = network.quiver();
    let sites = sites(quiver, budget)?;
    let tensors = sites.iter().map(|site| tensor(network, site, budget)).collect::<Result<Vec<_>, _>>()?;
    let bonds = runs(tensors.iter().map(|tensor| tensor.shape[2]));
    let built = Model::Mps(Mps { values: network.values().to_vec(), tensors, ends: None, factor: Entry::ONE });
    let written = output.write(built, budget)?;
    output.note(format!("MPS: an open chain of {} sites, with bonds of size {bonds}", sites.len()));
    output.note("certified: every entry is the sum over its site's inner edges, so the amplitudes are equal");
    Ok(written)
}

/// Puts each vertex at the nearest edge of the boundary, which gives a chain its own tensors.
fn sites(quiver: &Quiver, budget: &Budget) -> Result<Vec<Site>, Refusal> {
    let boundary = [quiver.outputs(), quiver.inputs()].concat();
    if boundary.is_empty() {
        return Err(Refusal::Input("the network is closed, so it is a number and not a state".into()));
    }
    let mut sites = vec![Site::default(); boundary.len()];
    let (mut homes, mut places) = (vec![None; quiver.vertices().len()], vec![None; quiver.edges().len()]);
    for (site, &edge) in boundary.iter().enumerate() {
        places[edge] = Some(site);
        sites[site].axes[0].push(edge);
    }
    let ends = |edge| [quiver.source(edge), quiver.target(edge)].into_iter().flatten();
    let mut pending: VecDeque<_> = boundary.into_iter().enumerate().collect();
    while let Some((site, edge)) = pending.pop_front() {
        for vertex in ends(edge) {
            if homes[vertex].is_none() {
                homes[vertex] = Some(site);
                pending.extend(quiver.vertices()[vertex].legs().map(|leg| (site, leg)));
            }
        }
    }
    // A part that is closed is a factor of the first site.
    let home = |vertex: usize| homes[vertex].unwrap_or(0);
    (0..homes.len()).for_each(|vertex| sites[home(vertex)].vertices.push(vertex));
    for (edge, &place) in places.iter().enumerate() {
        budget.poll()?;
        let reached = ends(edge).map(home).chain(place);
        let (first, last) = reached.fold((usize::MAX, 0), |(first, last), site| (first.min(site), last.max(site)));
        for (at, site) in sites.iter_mut().enumerate().take(last + 1).skip(first) {
            site.edges.push(edge);
            site.axes[1].extend((at > first).then_some(edge));
            site.axes[2].extend((at < last).then_some(edge));
        }
    }
    let work = |site: &Site| quiver.volume(&site.edges).max(quiver.volume(&site.axes.concat()));
    let terms = sites.iter().map(work).fold(0, usize::saturating_add);
    if terms > MAX_TERMS {
        return Err(Stop::Limit("the edges reach too far: the MPS would have over 2^22 entries or terms".into()).into());
    }
    budget.allow(TERM_BYTES * terms as u128)?;
    Ok(sites)
}

fn tensor(network: &Network, site: &Site, budget: &Budget) -> Result<Tensor, Refusal> {
    let quiver = network.quiver();
    let (sizes, axes) = (quiver.sizes(&site.edges), site.axes.concat());
    let mut terms = vec![Vec::new(); quiver.volume(&axes)];
    let mut values = vec![0; quiver.edges().len()];
    for at in 0..quiver.volume(&site.edges) {
        budget.poll()?;
        site.edges.iter().zip(position(at, &sizes)).for_each(|(&edge, value)| values[edge] = value);
        let step = |offset: usize, edge: usize| offset * quiver.edges()[edge].size + values[edge];
        let factor =
            |&vertex: &usize| network.tensors()[vertex][quiver.vertices()[vertex].legs().fold(0, step)].clone();
        terms[axes.iter().copied().fold(0, step)].push(Entry::product(site.vertices.iter().map(factor)));
    }
    let entries: Vec<_> =
        terms.into_iter().map(|terms| budget.poll().map(|()| Entry::sum(terms))).collect::<Result<_, _>>()?;
    require(is_sum(network, site, &entries, budget)?, "an entry differs from the sum over its inner edges")?;
    Ok(Tensor { shape: site.axes.each_ref().map(|edges| quiver.volume(edges)), entries })
}

/// Whether the engine proves each entry at which the axes agree to be the sum over the edges that are on no axis.
fn is_sum(network: &Network, site: &Site, entries: &[Entry], budget: &Budget) -> Result<bool, Stop> {
    let (quiver, axes) = (network.quiver(), site.axes.concat());
    let mut script = Script::new(site.vertices.iter().flat_map(|&vertex| &network.tensors()[vertex]).chain(entries));
    let (open, hidden): (Vec<usize>, Vec<usize>) = site.edges.iter().partition(|edge| axes.contains(edge));
    let values = |edges: &[usize]| Vec::from_iter(quiver.sizes(edges).into_iter().map(counting));
    let mut outer = Clauses::default();
    let mut indices: FxHashMap<_, _> = open.iter().zip(spins(&mut outer, "e", &values(&open))).collect();
    let mut inner = outer.nested();
    indices.extend(hidden.iter().zip(spins(&mut inner, "f", &values(&hidden))));
    let mut entry = |edges: &[usize], entries: &[Entry]| {
        script.array("U", &quiver.sizes(edges), entries).at(edges.iter().map(|edge| indices[edge].clone()))
    };
    let factor = |&vertex: &usize| entry(&Vec::from_iter(quiver.vertices()[vertex].legs()), &network.tensors()[vertex]);
    let truth = inner.sum(Expr::product(site.vertices.iter().map(factor))).equals(entry(&axes, entries));
    holds(&script.builder.finish(), outer, truth, budget)
}
