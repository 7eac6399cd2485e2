//! A model's sizes, ranks, norm, energy and entanglement.

use super::{Enclosure, Engine, Error, Expression, Model};
use crate::audit::Purpose;
use crate::budget::Budget;
use crate::inspect::{self, Norm, Physics, Structure, inspect_network, inspect_with, physics};
use crate::model::{self, Conventions, Loaded};
use crate::number::{Ball, RealBall};
use crate::report::html::notebook;
use crate::report::{Status, drawing, inspection};
use std::fmt;

/// What is asked of a model beside its sizes, ranks and norm. The fields are the options of `certensor inspect`.
#[derive(Clone, Default)]
pub struct Questions {
    /// A Hermitian sum of local terms, operator or matrix, whose mean and variance are wanted.
    pub hamiltonian: Option<Expression>,
    /// Whether an MPS's entropies and distance from canonical form are wanted without one.
    pub entropies: bool,
    /// Lines of text, whose likelihood in an isometric network is wanted.
    pub data: Option<String>,
}

/// The findings on a model. They print as in `certensor inspect`.
#[derive(Clone)]
pub struct Inspection {
    found: inspect::Inspection,
    physics: Physics,
    conventions: Conventions,
}

impl Engine<'_> {
    /// Describes a model. What is not reached within the limits is reported so, and is no error.
    pub fn inspect(&self, model: &Model, questions: &Questions) -> Result<Inspection, Error> {
        let (model, questions) = (model.clone(), questions.clone());
        self.run_one("inspecting", move |budget| questions.answer(model.loaded(), budget))
    }

    /// The layers of a model as SVG.
    pub fn draw(&self, model: &Model) -> Result<String, Error> {
        let model = model.clone();
        self.run_one("drawing", move |budget| {
            Ok(drawing::model(&model.loaded().model, &model.loaded().conventions.source, budget).svg())
        })
    }
}

impl Questions {
    pub(crate) fn answer(&self, loaded: &Loaded, budget: &Budget) -> Result<Inspection, Error> {
        let Loaded { model, conventions } = loaded;
        let refuse = |option: &str, needed: &str| {
            Err(Error::Input(format!("{option} needs {needed}, and this is a {}", conventions.source)))
        };
        if self.entropies && !matches!(model, model::Model::Mps(_)) {
            return refuse("--entropies", "an MPS");
        }
        if self.data.is_some() && !matches!(model, model::Model::Network(_)) {
            return refuse("--data", "an isometric network");
        }
        let hamiltonian = self
            .hamiltonian
            .as_ref()
            .map(|own| own.hamiltonian(Some(model.visible()), Purpose::Moments, budget))
            .transpose()?;
        let is_asked = hamiltonian.is_some() || self.entropies;
        let (physics, norm) =
            if is_asked { physics(loaded, hamiltonian.as_ref(), budget)? } else { Default::default() };
        let found = match model {
            model::Model::Network(network) => {
                inspect_network(network, conventions.float.is_some(), self.data.as_deref(), budget)
                    .map_err(|reason| Error::unread("--data cannot be scored", reason))
            }
            _ => inspect_with(model, conventions.sector.as_ref(), norm, budget)
                .map_err(|reason| Error::unread("cannot inspect the model", reason)),
        };
        Ok(Inspection { found: found?, physics, conventions: conventions.clone() })
    }
}

fn enclosure(ball: &RealBall) -> Option<Enclosure> {
    Enclosure::of(&Ball::real(ball.clone()))
}

impl Inspection {
    /// [`Status::Undecided`] if something was tried and not reached, and [`Status::Opposite`] if a network is not the isometry
    /// that it says.
    pub fn status(&self) -> Status {
        match (&self.found.structure, &self.found.norm, &self.physics) {
            (Structure::Network(network), ..) if network.is_refuted() => Status::Opposite,
            (Structure::Network(network), ..) if network.is_undecided() => Status::Undecided,
            (_, Norm::Undecided(_), _) => Status::Undecided,
            (.., Physics { moments: Some(Err(_)), .. } | Physics { entanglement: Some(Err(_)), .. }) => {
                Status::Undecided
            }
            _ => Status::AsStated,
        }
    }

    /// The root of the sum of the squared moduli of all amplitudes, if it was reached.
    pub fn norm(&self) -> Option<Enclosure> {
        if let Norm::Certified(number) = &self.found.norm { Enclosure::of(&number.ball) } else { None }
    }

    /// The mean of the Hamiltonian in the normalised state, if it was asked for and reached.
    pub fn energy(&self) -> Option<Enclosure> {
        enclosure(&self.physics.moments.as_ref()?.as_ref().ok()?[0])
    }

    /// Its variance.
    pub fn variance(&self) -> Option<Enclosure> {
        enclosure(&self.physics.moments.as_ref()?.as_ref().ok()?[1])
    }

    /// The entropy at each inner bond of an MPS, in natural logarithms.
    pub fn entropies(&self) -> Option<Vec<Enclosure>> {
        self.physics.entanglement.as_ref()?.as_ref().ok()?.0.iter().map(enclosure).collect()
    }

    /// The distance of an MPS from the nearest mixed canonical form.
    pub fn canonical_distance(&self) -> Option<Enclosure> {
        enclosure(&self.physics.entanglement.as_ref()?.as_ref().ok()?.1.distance)
    }

    /// What `certensor inspect --format json` prints.
    pub fn to_json(&self) -> String {
        inspection::json(&self.found, &self.physics, &self.conventions)
    }

    /// The findings as a piece of a notebook.
    pub fn to_html(&self) -> String {
        notebook::lines(&inspection::rows(&self.found, &self.physics, &self.conventions))
    }
}

impl fmt::Display for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(inspection::text(&self.found, &self.physics, &self.conventions).trim_end())
    }
}

impl fmt::Debug for Inspection {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
