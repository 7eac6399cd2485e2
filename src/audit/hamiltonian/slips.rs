//! The Hamiltonians that are one change away from a given one.

use super::{Disc, Form, Hamiltonian, Letter};
use crate::audit::ratio::Ratio;
use crate::audit::{Diagnosis, PREC};
use crate::number::Ball;
use num_complex::Complex64;
use std::collections::BTreeMap;

/// One change.
pub enum Slip {
    /// The terms at these places, which the words name, have another factor.
    Scaled(String, Vec<usize>),
    Conjugated,
    Transposed,
    /// The values of each site are in the opposite order.
    Flipped,
    Mirrored,
    /// Terms off the diagonal lack their signs.
    Unsigned,
}

/// A failing value that is linear in the Hamiltonian.
pub struct Probe<'a> {
    pub output: Complex64,
    pub expected: Complex64,
    pub allowance: f64,
    /// What is expected of another Hamiltonian.
    pub under: &'a dyn Fn(&Hamiltonian) -> Option<Complex64>,
}

impl Hamiltonian {
    /// The changes that could apply, the broadest first. That of all terms alike is among them if `with_whole` is set.
    pub(in crate::audit) fn slips(&self, with_whole: bool) -> Vec<Slip> {
        let count = self.coefficients.len();
        let mut groups: Vec<(String, Vec<usize>)> = vec![("every term".into(), (0..count).collect())];
        for level in 0..5 {
            let mut named = BTreeMap::<_, Vec<_>>::new();
            for (place, words) in (0..count).filter_map(|place| Some((place, self.group(place, level)?))) {
                named.entry(words).or_default().push(place);
            }
            for group in named {
                groups.extend(groups.iter().all(|known| known.1 != group.1).then_some(group));
            }
        }
        let is_complex = self.coefficients.iter().any(|coefficient| coefficient.high.im != 0.0);
        let mut slips = Vec::from_iter(is_complex.then_some(Slip::Conjugated));
        if let Form::Strings(..) = self.form {
            slips.extend([Slip::Transposed, Slip::Flipped, Slip::Mirrored, Slip::Unsigned]);
        }
        slips.extend(
            groups.into_iter().skip(usize::from(!with_whole)).map(|(words, places)| Slip::Scaled(words, places)),
        );
        slips
    }

    /// Words for the terms that are like this one, in one of five ways.
    fn group(&self, place: usize, level: usize) -> Option<String> {
        let side = |is_diagonal: bool| if is_diagonal { "on the diagonal" } else { "off the diagonal" };
        let Form::Strings(strings, _) = &self.form else {
            return (level == 0).then(|| format!("every term {}", side(place % 2 == 1)));
        };
        let steps = Vec::from_iter(strings[place].iter().filter(|letter| !letter.is_sign).map(|letter| letter.site));
        // The signs between two fermions are no part of their bond.
        let sites =
            if steps.len() > 1 { steps.clone() } else { strings[place].iter().map(|letter| letter.site).collect() };
        let (side, body) =
            (side(steps.is_empty()), format!("of {} site{}", sites.len(), if sites.len() == 1 { "" } else { "s" }));
        Some(match (level, &sites[..]) {
            (0, _) => format!("every term {side}"),
            (1, []) => "the constant term".into(),
            (1, _) => format!("every term {body}"),
            (2, [_, ..]) => format!("every term {body} {side}"),
            (3, [first, second]) => {
                format!("every term between sites {} apart", (second - first).min(self.sizes.len() - (second - first)))
            }
            (4, [_, ..]) => format!("the term on the sites {sites:?}"),
            _ => return None,
        })
    }

    /// The changed Hamiltonian, its diagnosis, and the bits that were fitted to the probe.
    pub(in crate::audit) fn after(&self, slip: &Slip, probe: &Probe) -> Option<(Self, Diagnosis, f64)> {
        let last = |site: usize| self.sizes[site] as u32 - 1;
        let (changed, name, detail) = match slip {
            Slip::Scaled(words, places) => {
                let without = (probe.under)(&self.scaled(places, &Ball::zero())?)?;
                let share = probe.expected - without;
                let ratio = Ratio::near((probe.output - without) / share, 4.0 * probe.allowance / share.norm())?;
                let (name, effect) = ratio.effect("term")?;
                let diagnosis = Diagnosis::new(name, format!("in the Hamiltonian, {words} is {effect}"));
                return Some((self.scaled(places, &ratio.ball(PREC))?, diagnosis, ratio.bits()));
            }
            Slip::Conjugated => {
                let coefficients = self.coefficients.iter().map(|coefficient| coefficient.conj()).collect();
                (
                    Hamiltonian { coefficients, ..self.clone() },
                    "conjugated-hamiltonian",
                    "the Hamiltonian is conjugated",
                )
            }
            Slip::Transposed => {
                let turned = |x: Letter| {
                    Some(Letter { indices: if x.is_sign { x.indices } else { [x.indices[1], x.indices[0]] }, ..x })
                };
                (self.relettered(|_, x| turned(x))?, "transposed-hamiltonian", "the Hamiltonian is transposed")
            }
            Slip::Flipped => {
                let flipped = |x: Letter| Some(Letter { indices: x.indices.map(|index| last(x.site) - index), ..x });
                let detail = "the Hamiltonian has the values of each site in the opposite order";
                (self.relettered(|_, x| flipped(x))?, "flipped-spins", detail)
            }
            Slip::Mirrored if self.sizes.iter().eq(self.sizes.iter().rev()) => {
                let mirrored = |x: Letter| Some(Letter { site: self.sizes.len() - 1 - x.site, ..x });
                let detail = "the Hamiltonian counts the sites from the other end";
                (self.relettered(|_, x| mirrored(x))?, "reversed-sites", detail)
            }
            Slip::Mirrored => return None,
            Slip::Unsigned => {
                let kept = |string: &[Letter], x: Letter| (!x.is_sign || string.iter().all(|x| x.is_sign)).then_some(x);
                let detail = "the terms off the diagonal lack their signs, as if fermions were bosons";
                (self.relettered(kept)?, "missing-signs", detail)
            }
        };
        Some((changed, Diagnosis::new(name, detail), 0.0))
    }

    fn scaled(&self, places: &[usize], factor: &Ball) -> Option<Self> {
        let (mut changed, factor) = (self.clone(), Disc::of(factor)?);
        places.iter().for_each(|&place| changed.coefficients[place] = changed.coefficients[place] * factor);
        changed.floor *= factor.size().max(1.0);
        Some(changed)
    }

    /// Each letter replaced or left out, given its string.
    fn relettered(&self, change: impl Fn(&[Letter], Letter) -> Option<Letter>) -> Option<Self> {
        let Form::Strings(strings, _) = &self.form else { return None };
        let each = |string: &Vec<Letter>| {
            let mut letters = Vec::from_iter(string.iter().filter_map(|&letter| change(string, letter)));
            letters.sort();
            letters
        };
        Some(Hamiltonian { form: Form::of(strings.iter().map(each).collect()), ..self.clone() })
    }
}
