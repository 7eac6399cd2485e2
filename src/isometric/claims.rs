//! A network as definitions of the claim language, and its value from the engine.

use super::Network;
use crate::budget::{Budget, Stop};
use crate::decide::{self, Demand, Shown, Tensor};
use crate::entry::{Script, undecided};
use crate::number::balanced::balanced;
use crate::syntax::{Builtin, Clauses, Expr, Program};
use std::collections::BTreeMap;

impl Network {
    /// Defines each vertex, and returns the entry of the evaluation map at the parameter of a function, which has a value
    /// for each output and then each input.
    pub(crate) fn amplitude(&self, script: &mut Script) -> Expr {
        if let Some(alphabet) = &self.alphabet {
            script.builder.comment(format!("The values 0, 1, ... of s[k] stand for {:?}.", alphabet.symbols()));
        }
        let quiver = &self.quiver;
        let mut indices = vec![None; quiver.edges().len()];
        for (place, &edge) in quiver.outputs().iter().chain(quiver.inputs()).enumerate() {
            indices[edge] = Some(Expr::local(0).at([place.into()]));
        }
        // Inner edges of one size share a clause, so that a long network has few.
        let (mut inner, mut clauses) = (BTreeMap::<_, Vec<_>>::new(), Clauses::after(1));
        for (index, edge) in indices.iter_mut().zip(quiver.edges()).filter(|(index, _)| index.is_none()) {
            inner.entry(edge.size).or_default().push(index);
        }
        for (size, edges) in inner {
            let values = clauses.each(&format!("e{size}"), range(size).pow(edges.len()));
            edges.into_iter().enumerate().for_each(|(at, index)| *index = Some(values.clone().at([at.into()])));
        }
        let factors = quiver.vertices().iter().enumerate().map(|(at, vertex)| {
            script.builder.comment(format!("Vertex {:?}.", vertex.name));
            let tensor = script.array(&format!("U{at}"), &quiver.shape(at), &self.tensors[at]);
            tensor.at(vertex.legs().filter_map(|edge| indices[edge].clone()))
        });
        clauses.sum(balanced(factors, |a, b| a * b).expect("a network has a vertex"))
    }

    /// A program with that function, and its index.
    pub(super) fn program(&self) -> (Program, usize) {
        let mut script = Script::new(self.tensors.iter().flatten());
        let amplitude = self.amplitude(&mut script);
        let index = script.builder.function("amplitude", &["s"], amplitude);
        (script.builder.finish(), index)
    }

    /// The evaluation map, with an axis for each output and then each input. A closed network gives one number.
    ///
    /// It recurses, so call it on a thread with a large stack.
    pub fn evaluate(&self, demand: Demand, budget: &Budget) -> Result<Tensor, Stop> {
        budget.allow(self.values.iter().fold(256, |bytes: u128, values| bytes.saturating_mul(values.len() as u128)))?;
        let (mut axes, mut places) = (Vec::<Clauses>::new(), Vec::new());
        for values in &self.values {
            let mut axis = Clauses::after(axes.len());
            places.push(axis.each("s", range(values.len())));
            axes.push(axis);
        }
        let (program, amplitude) = self.program();
        let whole =
            axes.into_iter().rfold(Expr::defined(amplitude, [Expr::list(places)]), |inner, axis| axis.array(inner));
        match decide::value(&program, &whole, demand, budget).map_err(undecided)? {
            Shown::Numbers(tensor) => Ok(tensor),
            Shown::Truth(_) => unreachable!("an amplitude is a number"),
        }
    }
}

fn range(size: usize) -> Expr {
    Expr::call(Builtin::Range, [size.into()])
}
