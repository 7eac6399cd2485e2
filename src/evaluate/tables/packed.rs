//! Tables that are read from packed arrays.

use super::table::{Scope, Table, places, union};
use crate::budget::Stop;
use crate::evaluate::{Evaluator, Scalar};
use crate::number::{Cyclotomic, Function};
use crate::term::{Node, Term};

/// The offset of an entry that is outside its array, and so 0.
const OUTSIDE: usize = usize::MAX;

/// A table of doubles, in row-major order.
pub(in crate::evaluate) struct Doubles {
    pub scope: Scope,
    pub re: Vec<f64>,
    pub im: Option<Vec<f64>>,
}

impl Evaluator<'_> {
    /// Where each entry of a table lies in its array. None if an index is not known to be a fraction.
    fn offsets(&mut self, array: u32, indices: &[Term]) -> Result<Option<(Scope, Vec<usize>)>, Stop> {
        let tables = indices.iter().map(|&index| self.table(index)).collect::<Result<Vec<_>, _>>()?;
        let scope = union(tables.iter().map(|table| &table.scope));
        let (mut offsets, mut stride) = (vec![0usize; self.terms.count(&scope) as usize], 1);
        for (table, &length) in tables.iter().zip(&self.terms.packed(array).floats.shape).rev() {
            let step = |index: &Scalar| {
                Some(index.as_rational()?.to_usize().filter(|&index| index < length).map_or(OUTSIDE, |at| at * stride))
            };
            let Some(steps) = table.values.iter().map(step).collect::<Option<Vec<_>>>() else { return Ok(None) };
            for (offset, place) in offsets.iter_mut().zip(places(&table.scope, &scope, self.terms).iter()) {
                *offset = offset.saturating_add(steps[*place as usize]);
            }
            stride *= length;
        }
        Ok(Some((scope, offsets)))
    }

    pub(in crate::evaluate) fn packed(&mut self, array: u32, indices: &[Term]) -> Result<Table, Stop> {
        let Some((scope, offsets)) = self.offsets(array, indices)? else {
            return Ok(Table::constant(Scalar::unknown()));
        };
        let packed = self.terms.packed(array);
        let entry = |offset| match (offset != OUTSIDE).then(|| packed.parts(offset)) {
            None => Scalar::ZERO,
            Some([re, im]) if im.is_zero() => re.into(),
            Some([re, im]) => Cyclotomic::i().scale(&im).add(&re.into()).into(),
        };
        Ok(Table { scope, values: offsets.into_iter().map(entry).collect() })
    }

    /// The table of a term that is an entry of a packed array or its conjugate, over all its open variables.
    pub(in crate::evaluate) fn doubles(&mut self, term: Term) -> Result<Option<Doubles>, Stop> {
        let (entry, sign) = match *self.terms.node(term) {
            Node::Apply(Function::Conj, inner) => (inner, -1.0),
            _ => (term, 1.0),
        };
        let Node::Packed(array, indices) = self.terms.node(entry).clone() else { return Ok(None) };
        self.allow(self.width(term) / 4)?;
        let found = self.offsets(array, &indices)?.filter(|found| found.0 == self.scope(term));
        let floats = &self.terms.packed(array).floats;
        Ok(found.map(|(scope, offsets)| {
            let part = |part: &[f64], sign: f64| {
                offsets.iter().map(|&offset| part.get(offset).map_or(0.0, |x| sign * x)).collect()
            };
            Doubles { scope, re: part(&floats.re, 1.0), im: floats.im.as_ref().map(|im| part(im, sign)) }
        }))
    }
}
