//! The energy, the variance and the entanglement of a state, by a sweep over an MPS or else by a sum over all configurations.

use super::chain::{OpenChain, PREC};
use super::entanglement::{Canonical, canonical, entropies};
use super::mpo;
use crate::audit::{Hamiltonian, Refusal, State, moments};
use crate::budget::{Budget, Stop};
use crate::linalg::enclosed::Products;
use crate::model::{Loaded, Model, Mps};
use crate::number::{Ball, Rational, RealBall};

/// The bits of a sweep, in turn, until the norm has [`GOOD_BITS`]. Only an ill-conditioned gauge needs more than the first.
const EFFORTS: [u32; 3] = [80, 160, 640];
const GOOD_BITS: i64 = 56;
/// A ring or a sector whose open chain has a wider bond is summed instead, if it has no more configurations than this.
const WIDE_BOND: usize = 128;
const FEW_CONFIGURATIONS: f64 = (1 << 16) as f64;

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

/// The state as an open chain whose norm is known well.
pub(super) fn open_chain<'a>(mps: &Mps, sector: Option<&Rational>, budget: &'a Budget) -> Result<OpenChain<'a>, Stop> {
    for bits in EFFORTS {
        let chain = OpenChain::new(mps, sector, Products::new(bits, budget))?;
        if chain.squared_norm().is_positive() && Ball::real(chain.squared_norm()).accuracy_bits() >= GOOD_BITS {
            return Ok(chain);
        }
    }
    Err(Stop::Limit("the state is not shown to have a norm above 0".into()))
}

impl OpenChain<'_> {
    pub(super) fn norm(&self) -> Ball {
        Ball::real(self.squared_norm().sqrt(PREC))
    }
}

/// The findings, and the norm if it came by the way. An MPS gets its entanglement with any Hamiltonian.
pub fn physics(
    loaded: &Loaded,
    hamiltonian: Option<&Hamiltonian>,
    budget: &Budget,
) -> Result<(Physics, Option<Ball>), Refusal> {
    let sector = loaded.conventions.sector.as_ref();
    let mps = if let Model::Mps(mps) = &loaded.model { Some(mps) } else { None };
    let count = loaded.model.visible().iter().map(|values| values.len() as f64).product::<f64>();
    let is_summed = |own: &&Hamiltonian| {
        let is_wide =
            |mps| count <= FEW_CONFIGURATIONS && OpenChain::width(mps, sector) > WIDE_BOND && !is_plain(mps, sector);
        own.is_restricted || own.strings().is_none() || mps.is_none_or(is_wide)
    };
    let summed = hamiltonian
        .filter(is_summed)
        .map(|own| State::new(loaded.clone(), budget).and_then(|state| moments(&state, own, budget)));
    let summed = match summed {
        Some(Err(Refusal::Stop(stop))) => Some(Err(stop)),
        other => other.transpose()?.map(Ok),
    };
    let chain = mps.map(|mps| open_chain(mps, sector, budget));
    let chained = || chain.as_ref().map(|chain| chain.as_ref().map_err(Stop::clone));
    let swept =
        || {
            Some(chained()?.and_then(|chain| {
                mpo::moments(chain, hamiltonian.and_then(Hamiltonian::strings).into_iter().flatten())
            }))
        };
    let moments = hamiltonian.and_then(|_| summed.or_else(swept)).map(|found| match found {
        Ok(moments) if moments.iter().all(RealBall::is_finite) => Ok(moments),
        Ok(_) => Err("the state is not shown to have a norm above 0".into()),
        Err(stop) => Err(stop.to_string()),
    });
    let entanglement = mps.zip(chained()).map(|(mps, chain)| {
        chain
            .and_then(|chain| Ok((entropies(chain)?, canonical(mps, chain.products)?)))
            .map_err(|stop| stop.to_string())
    });
    let basis = hamiltonian.filter(|own| own.is_restricted).and_then(|own| Some(own.basis.as_ref()?.count()));
    Ok((Physics { moments, basis, entanglement }, chained().and_then(Result::ok).map(OpenChain::norm)))
}

/// Whether its open chain has no wider bonds than it has.
pub(super) fn is_plain(mps: &Mps, sector: Option<&Rational>) -> bool {
    sector.is_none() && (mps.ends.is_some() || mps.tensor(0).shape[1] == 1)
}
