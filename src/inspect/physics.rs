//! The energy, the variance and the entanglement of a state, by a sweep over an MPS or else by a sum over all configurations.

use super::entanglement::{Canonical, canonical, entropies};
use crate::audit::open_chain::{OpenChain, swept};
use crate::audit::{Hamiltonian, Refusal, State, moments};
use crate::budget::{Budget, Stop};
use crate::model::{Loaded, Model};
use crate::number::{Ball, RealBall};

/// A result, or why there is none.
pub type Attempt<T> = Result<T, String>;

/// What was asked of a state beside its norm.
#[derive(Clone, Debug, Default)]
pub struct Physics {
    /// The mean and the variance of a Hamiltonian in the normalised state.
    pub moments: Option<Attempt<[RealBall; 2]>>,
    /// How many states the Hamiltonian is given on, if those are not all.
    pub basis: Option<usize>,
    /// For an MPS, the entropy at each inner bond and the distance from canonical form.
    pub entanglement: Option<Attempt<(Vec<RealBall>, Canonical)>>,
}

/// The findings, and the norm if it came by the way. An MPS gets its entanglement with any Hamiltonian.
pub fn physics(
    loaded: &Loaded,
    hamiltonian: Option<&Hamiltonian>,
    budget: &Budget,
) -> Result<(Physics, Option<Ball>), Refusal> {
    let (model, sector) = (&loaded.model, loaded.conventions.sector.as_ref());
    let summed = hamiltonian.filter(|own| swept(model, sector, own).is_none());
    let summed = match summed.map(|own| moments(&State::new(loaded.clone(), budget)?, own, budget)) {
        Some(Err(Refusal::Stop(stop))) => Some(Err(stop)),
        other => other.transpose()?.map(Ok),
    };
    let mps = if let Model::Mps(mps) = model { Some(mps) } else { None };
    let chain = mps.map(|mps| OpenChain::new(mps, sector, budget));
    let chain = chain.as_ref().map(|chain| chain.as_ref().map_err(Stop::clone));
    let by_sweep = || hamiltonian.zip(chain.clone()).map(|(own, chain)| chain?.moments(own));
    let moments = summed.or_else(by_sweep).map(|found| match found {
        Ok(moments) if moments.iter().all(RealBall::is_finite) => Ok(moments),
        Ok(_) => Err("the state is not shown to have a norm above 0".into()),
        Err(stop) => Err(stop.to_string()),
    });
    let entanglement = mps.zip(chain.clone()).map(|(mps, chain)| {
        chain
            .and_then(|chain| Ok((entropies(chain)?, canonical(mps, chain.products)?)))
            .map_err(|stop| stop.to_string())
    });
    let basis = hamiltonian.filter(|own| own.is_restricted).and_then(|own| Some(own.basis.as_ref()?.count()));
    Ok((Physics { moments, basis, entanglement }, chain.and_then(Result::ok).map(OpenChain::norm)))
}
