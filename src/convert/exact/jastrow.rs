//! A Jastrow state as an exact machine, with a hidden spin for each coupled pair (Eq. C.11).
//!
//! The state's exponent is multiplied out in signs. The engine proves that the spins of each term give its exponential,
//! that each tie makes a spin equal to what its bits spell, and that the last spin fixes the total.

use super::gadgets::{Gadget, sign};
use super::settled;
use crate::budget::{Budget, Stop};
use crate::convert::fourier::{Tie, common_step, modulus};
use crate::convert::lemmas::Lemmas;
use crate::convert::piece::{Affine, Draft, counting};
use crate::convert::{Output, Refusal};
use crate::entry::spins;
use crate::model::{Entry, Jastrow, Rbm, Values};
use crate::number::Rational;
use crate::syntax::{Expr, ExprKind, Reduction};
use std::collections::BTreeMap;

/// The memory that one pair takes, with its weights' enclosures and their text.
const PAIR_BYTES: u128 = 8192;

/// A visible spin as a sum of fractions times signs: its own, those of its bits, or none for the constant.
type Spelling = Vec<(Option<usize>, Rational)>;

pub(in crate::convert) fn convert(jastrow: &Jastrow, output: &mut Output, budget: &Budget) -> Result<Rbm, Refusal> {
    let visible = &jastrow.spins.values;
    let ties = visible.iter().map(|values| (values.len() > 2).then(|| Tie::linear(values)).transpose());
    let ties = ties.collect::<Result<Vec<_>, _>>()?;
    let bits: usize = ties.iter().flatten().map(Tie::bits).sum();
    let mut draft = Draft::new([visible.clone(), vec![counting(2); bits]].concat());
    let (mut next, mut spellings, lemmas) = (visible.len(), Vec::new(), Lemmas::new(budget));
    for (spin, tie) in ties.iter().enumerate() {
        spellings.push(spelling(spin, &visible[spin], tie.as_ref(), next));
        if let Some(tie) = tie {
            add_tie(&mut draft, tie, spin, next, &lemmas)?;
            next += tie.bits();
        }
    }
    for (spins, v) in polynomial(jastrow, &spellings, budget)? {
        let (v, gadget) = (settled(v, budget)?, if spins.len() == 2 { Gadget::Pair } else { Gadget::Bias });
        if v != Entry::ZERO {
            draft.add_term(gadget, &spins, &v, &lemmas)?;
        }
    }
    jastrow.total.iter().try_for_each(|total| add_total(&mut draft, visible, total, &lemmas))?;
    let machine = output.write_machine(draft.finish().machine(visible.len(), &jastrow.factor), budget)?;
    output
        .note("certified: every coupling is proved equal to the sum over its hidden spin, so the amplitudes are equal");
    Ok(machine)
}

fn spelling(spin: usize, values: &Values, tie: Option<&Tie>, first_bit: usize) -> Spelling {
    let half = Rational::new(1, 2);
    match (&values[..], tie) {
        (_, Some(tie)) => {
            let sizes = (0..tie.bits()).map(|k| (Some(first_bit + k), &tie.step * &Rational::new(-1 << k, 2)));
            sizes.chain([(None, &tie.lowest + &(&tie.step * &Rational::new(tie.modulus as i64 - 1, 2)))]).collect()
        }
        ([a, b], _) => vec![(None, &(a + b) * &half), (Some(spin), &(a - b) * &half)],
        _ => vec![(None, values[0].clone())],
    }
}

/// The state's exponent in signs.
fn polynomial(jastrow: &Jastrow, spellings: &[Spelling], budget: &Budget) -> Result<BTreeMap<Vec<usize>, Entry>, Stop> {
    let (count, one) = (spellings.len(), vec![(None, Rational::ONE)]);
    let biases = jastrow.spins.bias.iter().zip(spellings).map(|(bias, spin)| (bias, spin, &one));
    let couplings =
        jastrow.couplings.iter().enumerate().map(|(at, v)| (v, &spellings[at / count], &spellings[at % count]));
    let mut terms = BTreeMap::<Vec<usize>, Vec<Entry>>::new();
    for (v, first, second) in biases.chain(couplings).filter(|term| *term.0 != Entry::ZERO) {
        budget.poll().and(budget.allow(terms.len() as u128 * PAIR_BYTES))?;
        for ((a, x), (b, y)) in first.iter().flat_map(|a| second.iter().map(move |b| (a, b))) {
            let spins = if a == b { Vec::new() } else { [a.min(b), a.max(b)].into_iter().flatten().copied().collect() };
            terms.entry(spins).or_default().push(v.times(&(x * y)));
        }
    }
    Ok(terms.into_iter().map(|(spins, terms)| (spins, Entry::sum(terms))).collect())
}

/// Multiplies by 1 at the one choice of the bits from `first_bit` on that spells the spin, and by 0 at the others.
fn add_tie(draft: &mut Draft, tie: &Tie, spin: usize, first_bit: usize, lemmas: &Lemmas) -> Result<(), Refusal> {
    let mut own = Draft::new([vec![draft.values[spin].clone()], vec![counting(2); tie.bits()]].concat());
    tie.add_to(&mut own, 0, 1);
    let piece = own.finish();
    lemmas.prove("a spin is not tied to its bits", &[], |clauses, spell| {
        let mut all = spins(clauses, "s", &piece.values[..1]);
        let mut bits = clauses.nested();
        all.extend(spins(&mut bits, "x", &piece.values[1..]));
        let term = |(bit, size): &(Option<usize>, Rational)| {
            bit.iter().fold(Expr::from(size), |size, &bit| size * sign(&all[bit], &Rational::ZERO))
        };
        let spelt = Expr::sum(spelling(0, &piece.values[0], Some(tie), 1).iter().map(term));
        let indicator = Expr::from(1).when(all[0].clone().equals(spelt), 0.into());
        let each = piece.tree(&bits, &all, spell).equals(indicator.clone());
        ExprKind::And(vec![bits.clone().reduce(Reduction::All, each), bits.sum(indicator).equals(1.into())]).into()
    })?;
    draft.include(&piece, &Vec::from_iter([spin].into_iter().chain(first_bit..first_bit + tie.bits())));
    Ok(())
}

/// Adds the spin of Eq. C.10, which leaves only the configurations with this total.
pub(in crate::convert) fn add_total(
    draft: &mut Draft,
    visible: &[Values],
    total: &Rational,
    lemmas: &Lemmas,
) -> Result<(), Refusal> {
    let sum =
        |pick: fn(&Values) -> Option<&Rational>| visible.iter().filter_map(pick).fold(Rational::ZERO, |a, b| &a + b);
    let (least, greatest, step) =
        (sum(|values| values.iter().min()), sum(|values| values.iter().max()), common_step(visible));
    if *total < least || *total > greatest || !(&(total - &least) / &step).is_integer() {
        return Err(Refusal::Input(format!("no configuration of the spins has the total {total}")));
    }
    // The least and the greatest sum may be confused with each other, unless one of them is wanted.
    let span = modulus((&(&greatest - &least) / &step).to_usize())?;
    let count = modulus(Some(span + usize::from(*total == least || *total == greatest)))?;
    // The claim is about one spin that takes every value that the sum can have.
    let mut own = Draft::new(vec![counting(span + 1).iter().map(|steps| &least + &(steps * &step)).collect()]);
    own.constrain(&[(0, &Rational::ONE / &step)], &(total / &step), count);
    let piece = own.finish();
    lemmas.prove("the last hidden spin does not fix the total", &[], |clauses, spell| {
        let sum = spins(clauses, "t", &piece.values);
        piece.tree(clauses, &sum, spell).equals(Expr::from(1).when(sum[0].clone().equals(total.into()), 0.into()))
    })?;
    let unit = &piece.units[0];
    let terms = (0..visible.len()).map(|spin| (Affine::whole(spin), unit.weights[0].1.clone()));
    draft.add_unit(unit.values.clone(), unit.bias.clone(), terms);
    draft.factors.push(piece.factor);
    Ok(())
}
