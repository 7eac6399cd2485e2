//! `einsum`: a variable for each letter, and a sum over those that the result lacks.

use super::array::Axes;
use super::{Array, Expanded, Expander, Value, error};
use crate::syntax::{Expr, Span};
use crate::term::{Fold, Term, Var};
use std::collections::BTreeMap;

impl<'p> Expander<'p> {
    pub(super) fn einsum(&mut self, subscripts: &str, operands: &'p [Expr], span: Span) -> Expanded<Value> {
        let text: String = subscripts.chars().filter(|letter| !letter.is_whitespace()).collect();
        let (inputs, output) = text.split_once("->").map_or((&text[..], None), |(left, right)| (left, Some(right)));
        if let Some(odd) =
            inputs.chars().filter(|&c| c != ',').chain(output.unwrap_or("").chars()).find(|c| !c.is_alphabetic())
        {
            return error(span, format!("the subscripts of `einsum` are letters, and `{odd}` is not one"));
        }
        let words: Vec<&str> = inputs.split(',').collect();
        if words.len() != operands.len() {
            return error(
                span,
                format!("the subscripts name {} arrays, and {} are given", words.len(), operands.len()),
            );
        }
        let mut arrays = Vec::new();
        let mut letters = BTreeMap::<char, (Array, usize, Vec<Var>)>::new();
        for (word, operand) in words.iter().zip(operands) {
            let value = self.expand(operand)?;
            let array = if word.is_empty() {
                Array::scalar(value.number(operand.span)?)
            } else {
                value.array(operand.span)?.clone()
            };
            if word.chars().count() != array.shape().len() || array.size() == 0 {
                return error(operand.span, format!("the subscripts `{word}` do not fit {}", value.describe()));
            }
            for (axis, letter) in word.chars().enumerate() {
                let first =
                    letters.entry(letter).or_insert_with(|| (array.clone(), axis, self.fresh_axis(&array, axis)));
                if !array.axis_fits(axis, &first.0, first.1, &self.terms) {
                    let lengths = (first.0.shape()[first.1], array.shape()[axis]);
                    return error(
                        operand.span,
                        format!("`{letter}` runs over {} values and over {}", lengths.0, lengths.1),
                    );
                }
            }
            arrays.push(array);
        }
        let once = || letters.keys().copied().filter(|&letter| inputs.matches(letter).count() == 1).collect();
        let output: String = output.map_or_else(once, str::to_owned);
        if let Some(odd) = output.chars().find(|&c| !letters.contains_key(&c) || output.matches(c).count() > 1) {
            return error(span, format!("the result's subscript `{odd}` is repeated, or is in no operand"));
        }
        let axes = |word: &str| word.chars().map(|letter| letters[&letter].2.clone()).collect::<Axes>();
        let factors: Vec<Term> =
            words.iter().zip(&arrays).map(|(word, array)| self.entry_along(array, &axes(word))).collect();
        let summed: String = letters.keys().filter(|&&letter| !output.contains(letter)).collect();
        let product = self.terms.mul(&factors);
        let entry = self.terms.fold(Fold::Sum, &axes(&summed).concat(), product);
        Ok(Value::from_array(Array::from_formula(&self.terms, axes(&output), entry)))
    }
}
