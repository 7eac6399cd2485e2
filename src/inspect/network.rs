//! The findings on a tensor network.

use super::{DIGITS, Inspection, Norm, Structure, norm, spins};
use crate::algebra::Exact;
use crate::array::Reason;
use crate::budget::Budget;
use crate::decide::{Demand, Number, Precision};
use crate::isometric::{Alphabet, Certificate, Corpus, Isometry, Likelihood, Network, Quiver};
use crate::model::Model;
use crate::number::{Ball, Function, Rational};

/// A finding, or why it was not reached.
pub type Reached<T> = Result<T, String>;

/// What is particular to a tensor network.
#[derive(Clone, Debug)]
pub struct Tensors {
    /// Its shape.
    pub quiver: Quiver,
    /// Its alphabet, if it has one.
    pub alphabet: Option<Alphabet>,
    /// If it is stated to be isometric, whether it is.
    pub isometry: Option<Reached<Certificate>>,
    /// If it is closed, its value.
    pub value: Option<Reached<Number>>,
    /// If there are data, they and their likelihood.
    pub data: Option<(Corpus, Reached<Likelihood>)>,
}

impl Tensors {
    /// Each vertex's name and verdict, if they were reached.
    pub fn verdicts(&self) -> impl Iterator<Item = (&str, &Isometry)> + Clone {
        let verdicts = self.isometry.iter().flatten().flat_map(|certificate| &certificate.vertices);
        self.quiver.vertices().iter().map(|vertex| &vertex.name[..]).zip(verdicts)
    }

    /// Whether a vertex is not the isometry that it is stated to be.
    pub fn is_refuted(&self) -> bool {
        self.verdicts().any(|(_, verdict)| matches!(verdict, Isometry::Refuted(_)))
    }

    /// Whether a finding was not reached.
    pub fn is_undecided(&self) -> bool {
        self.verdicts().any(|(_, verdict)| matches!(verdict, Isometry::Undecided(..)))
            || matches!(self.isometry, Some(Err(_)))
            || matches!(self.value, Some(Err(_)))
            || matches!(self.data, Some((_, Err(_))))
    }
}

/// Inspects a network, and the likelihood of `text` in it. `has_floats` is as for [`Network::certify`].
///
/// It fails if the text cannot be scored. It recurses, so call it on a thread with a large stack.
pub fn inspect_network(
    network: &Network,
    has_floats: bool,
    text: Option<&str>,
    budget: &Budget,
) -> Result<Inspection, Reason> {
    let quiver = network.quiver();
    let corpus = text.map(|text| network.alphabet().corpus(text, network.length()?, budget)).transpose()?;
    let isometry = network.is_isometric().then(|| network.certify(has_floats, budget).map_err(|stop| stop.to_string()));
    let is_closed = quiver.outputs().is_empty() && quiver.inputs().is_empty();
    let value = is_closed.then(|| {
        let value = network.evaluate(Demand { exact: true, precision: Precision::Enclosed(DIGITS) }, budget);
        value.map(|mut tensor| tensor.entries.swap_remove(0)).map_err(|stop| stop.to_string())
    });
    let alphabet = network.stated_alphabet().cloned();
    let mut found = Tensors { quiver: quiver.clone(), alphabet, isometry, value, data: None };
    let certificate = match &found.isometry {
        Some(_) if found.is_refuted() => Some(Err("the network is not isometric".to_owned())),
        other => other.clone(),
    };
    let norm = match (&certificate, &found.value) {
        (Some(Ok(certificate)), _) => Norm::Certified(from_isometries(certificate, quiver)),
        (_, Some(Ok(value))) => Norm::Certified(Number { exact: None, ball: Ball::real(value.ball.abs(128)) }),
        (_, Some(Err(reason))) => Norm::Undecided(reason.clone()),
        _ => norm::norm(&Model::Network(network.clone().into()), None, None, budget),
    };
    found.data = corpus.zip(certificate).map(|(corpus, certificate)| {
        let likelihood = certificate
            .and_then(|certificate| network.likelihood(&corpus, &certificate, budget).map_err(|stop| stop.to_string()));
        (corpus, likelihood)
    });
    let (visible, parameters) = (spins(network.values()), quiver.entries() as usize);
    Ok(Inspection { visible, parameters, structure: Structure::Network(found.into()), norm })
}

/// The squared amplitudes add up to the squared norms of the images of the basis vectors: of one, for a state.
fn from_isometries(certificate: &Certificate, quiver: &Quiver) -> Number {
    let inputs = quiver.sizes(quiver.inputs()).into_iter().map(|size| Ball::from_rational(&(size as i64).into(), 128));
    let squared = inputs.fold(Ball::real(certificate.squared_norm()), |product, size| product.mul(&size, 128));
    let is_one = quiver.volume(quiver.inputs()) == 1 && certificate.is_proved();
    let ball = Ball::real(squared.apply(Function::Sqrt, 128).re().clone());
    Number { exact: is_one.then(|| Exact::from(Rational::ONE)), ball }
}
