//! A Jastrow state as an exact machine, with a hidden spin for each coupled pair (Eq. C.11).

use super::effects::{Constraint, Effects};
use crate::budget::{Budget, Stop};
use crate::convert::fourier::{Tie, common_step, modulus};
use crate::convert::linear::Linear;
use crate::convert::piece::{Assembly, Draft, Piece, Unit, counting};
use crate::convert::{Output, Refusal, require};
use crate::model::{Entry, Jastrow, Model, Rbm, Values};
use crate::number::Rational;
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
    let (mut next, mut spellings) = (visible.len(), Vec::new());
    for (spin, tie) in ties.iter().enumerate() {
        spellings.push(spelling(spin, &visible[spin], tie.as_ref(), next));
        if let Some(tie) = tie {
            tie.add_to(&mut draft, spin, next);
            next += tie.bits();
        }
    }
    let polynomial = polynomial(jastrow, &spellings, budget)?;
    for (spins, v) in &polynomial {
        match spins[..] {
            [a, b] => draft.add_pair([a, b], v, budget)?,
            [spin] => draft.add_bias(draft.sign(spin), v),
            _ => draft.exponents.push(v.clone()),
        }
    }
    jastrow.total.iter().try_for_each(|total| add_total(&mut draft, visible, total))?;
    let piece = draft.finish();
    let assembly = Assembly { visible, factor: &jastrow.factor, parts: vec![(&piece, (0..next).collect())] };

    let machine = output.write_machine(Model::Rbm(assembly.machine()), budget)?;
    prove(jastrow, &assembly.pieces_of(&machine)?[0], &spellings, &polynomial, budget)?;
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

/// The state's exponent in signs, without the terms that plainly vanish.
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
    let sums = terms.into_iter().map(|(spins, terms)| (spins, Entry::sum(terms)));
    Ok(sums.filter(|(_, v)| !Linear::of(v).vanishes()).collect())
}

/// The least and the greatest sum of the spins.
fn range(visible: &[Values]) -> [Rational; 2] {
    let sum =
        |pick: fn(&Values) -> Option<&Rational>| visible.iter().filter_map(pick).fold(Rational::ZERO, |a, b| &a + b);
    [sum(|values| values.iter().min()), sum(|values| values.iter().max())]
}

/// Adds the spin of Eq. C.10, which leaves only the configurations with this total.
pub(in crate::convert) fn add_total(draft: &mut Draft, visible: &[Values], total: &Rational) -> Result<(), Refusal> {
    let ([least, greatest], step) = (range(visible), common_step(visible));
    if *total < least || *total > greatest || !(&(total - &least) / &step).is_integer() {
        return Err(Refusal::Input(format!("no configuration of the spins has the total {total}")));
    }
    // The least and the greatest sum may be confused with each other, unless one of them is wanted.
    let span = (&(&greatest - &least) / &step).to_usize();
    let count = modulus(span.map(|span| span + usize::from(*total == least || *total == greatest)))?;
    let terms: Vec<_> = (0..visible.len()).map(|spin| (spin, &Rational::ONE / &step)).collect();
    draft.constrain(&terms, &(total / &step), count);
    Ok(())
}

/// Proves that a unit gives its count of values where the spins have this total, and 0 elsewhere: its integer is a
/// multiple of `sum(s) - total`, and stays below the modulus in size.
pub(in crate::convert) fn prove_total(unit: &Unit, visible: &[Values], total: &Rational) -> Result<(), Refusal> {
    let is_on_visible = unit.weights.iter().map(|weight| weight.0).eq(0..visible.len());
    let fits = |Constraint { modulus, offset, multiples }| {
        let multiple = &multiples[0].1;
        !multiple.is_zero()
            && multiples.iter().all(|other| other.1 == *multiple)
            && offset == -&(multiple * total)
            && range(visible).iter().all(|end| (multiple * &(end - total)).abs() < Rational::from(modulus as i64))
    };
    let is_proved = is_on_visible && Constraint::of(unit, visible).is_some_and(fits);
    require(is_proved, || "the last hidden spin is not proved to fix the total".into())
}

/// Proves that the constraints are the total and ties that make each spelling true, and that the other spins give the
/// state's exponent, term by term.
fn prove(
    jastrow: &Jastrow,
    piece: &Piece,
    spellings: &[Spelling],
    polynomial: &BTreeMap<Vec<usize>, Entry>,
    budget: &Budget,
) -> Result<(), Refusal> {
    let Effects { mut exponent, fractions, mut constraints } = Effects::of(piece, budget)?;
    let visible = &jastrow.spins.values;
    if let Some(total) = &jastrow.total {
        prove_total(&piece.units[piece.units.len() - 1], visible, total)?;
        constraints.pop();
    }
    let tied: Vec<usize> = (0..visible.len()).filter(|&spin| visible[spin].len() > 2).collect();
    require(fractions.is_empty() && constraints.len() == tied.len(), || "a hidden spin has no role".into())?;
    for (&spin, constraint) in tied.iter().zip(&constraints) {
        budget.poll()?;
        require(ties(constraint, spin, &spellings[spin], piece), || format!("spin {spin} is not tied to its bits"))?;
    }
    for (spins, v) in polynomial {
        exponent.entry(spins.clone()).or_default().add(v, &Entry::ONE.negated());
    }
    for (spins, difference) in exponent {
        budget.poll()?;
        let is_equal = if spins.is_empty() {
            difference.exponential(budget)?.is_some_and(|z| z.is_one())
        } else {
            difference.vanishes()
        };
        require(is_equal, || format!("the term of the spins {spins:?} is not proved equal"))?;
    }
    Ok(())
}

/// Whether, for each value of the spin, the constraint leaves one choice of its bits, and that choice spells it.
fn ties(constraint: &Constraint, spin: usize, spelling: &Spelling, piece: &Piece) -> bool {
    let bits: Vec<usize> = spelling.iter().filter_map(|term| term.0).collect();
    let is_local = constraint.multiples.iter().all(|(other, _)| *other == spin || bits.contains(other));
    let bit = |code: usize, other: usize| code >> (other - bits[0]) & 1;
    let spelt = |code| {
        let term = |(other, size): &(Option<usize>, Rational)| {
            if other.is_some_and(|other| bit(code, other) == 1) { -size } else { size.clone() }
        };
        spelling.iter().map(term).fold(Rational::ZERO, |a, b| &a + &b)
    };
    let is_spelt = |value: &Rational| {
        let holds = |&code: &usize| {
            constraint.holds(|other| if other == spin { value } else { &piece.values[other][bit(code, other)] })
        };
        (0..1 << bits.len()).filter(holds).map(spelt).eq([value.clone()])
    };
    is_local && piece.values[spin].iter().all(is_spelt)
}
