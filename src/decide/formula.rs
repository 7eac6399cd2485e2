//! The closed form of an expression in free parameters.

use super::Failure;
use super::evidence::label;
use super::prover::IN_SYMBOLS;
use super::value::require_values;
use crate::budget::Budget;
use crate::evaluate::Evaluator;
use crate::expand::{Case, Expander, Value};
use crate::syntax::{Program, Statement};
use crate::term::{Node, Relation, Term};

/// The body of a `show` as source text, in a line for each case of its finite domains.
pub fn formula(program: &Program, statement: &Statement, budget: &Budget) -> Result<String, Failure> {
    let mut expander = Expander::new(program, budget);
    let cases = expander.free_cases(statement)?;
    if let Some(name) = expander.unbounded_names().first() {
        return Err(Failure::Undecided(format!("a closed form needs a value for the integer `{name}`")));
    }
    let mut lines = Vec::new();
    let poles = require_values(&mut expander, &cases, budget)?;
    for Case { bindings, guard, body, .. } in cases.cases.iter().filter(|case| case.guard != Term::ZERO) {
        let mut fixed = Vec::new();
        for (name, value) in bindings {
            let terms = expander.terms_in(value)?;
            if expander.terms.parameters_in(&terms).is_empty() {
                fixed.push(format!("{name} = {}: ", label(&mut expander, value.clone(), budget)?));
            }
        }
        let (shape, entries) = match body {
            Value::Number(term) | Value::Empty(term) | Value::Truth(term) => (Vec::new(), vec![*term]),
            _ => body
                .array(statement.body.span)
                .and_then(|array| expander.entries(array).map(|entries| (array.shape().to_vec(), entries.to_vec())))?,
        };
        let mut evaluator = Evaluator::new(&mut expander.terms, IN_SYMBOLS[1], budget);
        let text = if matches!(body, Value::Truth(_)) { truth } else { number };
        if evaluator.value(*guard)?.truth() != Some(false) {
            let texts = entries.into_iter().map(|entry| text(&mut evaluator, entry)).collect::<Result<Vec<_>, _>>()?;
            lines.push(fixed.concat() + &crate::array::nested(&shape, &texts));
        }
    }
    lines.extend(poles.iter().map(|pole| format!("# except where {pole} = 0")));
    Ok(lines.join("\n"))
}

fn no_form() -> Failure {
    Failure::Undecided("no closed form was found".into())
}

/// A choice that the parameters leave open becomes a conditional.
fn number(evaluator: &mut Evaluator, term: Term) -> Result<String, Failure> {
    let value = evaluator.value(term)?;
    if let Some(exact) = evaluator.numbers.exact(&evaluator.simplest(value)?) {
        return Ok(exact.to_string());
    }
    let condition = evaluator.terms.subterms(&[term], |_| true).into_iter().rev().find_map(|part| {
        let Node::If(condition, ..) = *evaluator.terms.node(part) else { return None };
        evaluator.terms.free(condition).is_empty().then_some(condition)
    });
    let condition = condition.ok_or_else(no_form)?;
    let [a, b] = [Term::ONE, Term::ZERO].map(|value| evaluator.terms.replace(term, &[(condition, value)]));
    Ok(format!("({} if {} else {})", number(evaluator, a)?, truth(evaluator, condition)?, number(evaluator, b)?))
}

fn truth(evaluator: &mut Evaluator, term: Term) -> Result<String, Failure> {
    if let Some(value) = evaluator.value(term)?.truth() {
        return Ok(value.to_string());
    }
    Ok(match evaluator.terms.node(term).clone() {
        Node::Compare(relation, a, b) => {
            let sign = match relation {
                Relation::Equal => "==",
                Relation::Less => "<",
                Relation::LessOrEqual => "<=",
            };
            format!("{} {sign} {}", number(evaluator, a)?, number(evaluator, b)?)
        }
        Node::Not(opposite) => format!("not ({})", truth(evaluator, opposite)?),
        Node::And(parts) => {
            parts.iter().map(|&part| truth(evaluator, part)).collect::<Result<Vec<_>, _>>()?.join(" and ")
        }
        _ => return Err(no_form()),
    })
}
