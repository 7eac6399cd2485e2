//! What a context keeps of its hypotheses: signs of forms, equations to divide by, and truths as they stand.
//!
//! Each fact follows from the hypotheses. Nothing is lost by leaving one out but the power to prove.

use super::linear::is_discrete;
use super::{Context, Law};
use crate::number::{Ball, Form, Kind, Monomial, Signs};
use crate::term::{Fold, Op, Term};
use certensor_syntax::Function;
use rug::Rational;
use rustc_hash::FxHashMap;

/// The work for the normal forms of one hypothesis with sizes in it.
const SIMPLIFYING_WORK: u64 = 1 << 18;

#[derive(Default)]
pub(super) struct Facts {
    /// For a form `x`, constants `c` with the signs of `x + c`.
    bounds: FxHashMap<Form, Vec<(Form, Signs)>>,
    /// Forms that are not 0.
    pub nonzero: Vec<Form>,
    /// Monic forms that are 0.
    pub equations: Vec<Form>,
    /// The values of eigenvalues and of entries of exponentials.
    pub values: FxHashMap<Term, Term>,
    /// Truths that are no comparison or conjunction, with their values.
    truths: Vec<(Term, bool)>,
    /// The signs of polynomials in integers.
    pub discrete: Vec<(Form, Signs)>,
    /// Truths about every value of a binder, and their parts.
    universal: Vec<(Term, bool)>,
    pub laws: Vec<Law>,
    is_absurd: bool,
    /// The oracle's answers since the last new fact.
    pub signs: FxHashMap<Form, Signs>,
    pub enclosures: FxHashMap<(Monomial, u32), Ball>,
}

impl Facts {
    /// How many facts change the normal forms.
    pub fn rewritings(&self) -> usize {
        self.equations.len() + self.values.len()
    }

    pub fn inherited(&self) -> Facts {
        crate::work::spend(8 + self.bounds.len() + self.nonzero.len() + self.rewritings() + self.truths.len());
        let (bounds, nonzero, equations) = (self.bounds.clone(), self.nonzero.clone(), self.equations.clone());
        let (discrete, universal, laws) = (self.discrete.clone(), self.universal.clone(), self.laws.clone());
        let (values, truths, is_absurd) = (self.values.clone(), self.truths.clone(), self.is_absurd);
        Facts { bounds, nonzero, equations, values, truths, discrete, universal, laws, is_absurd, ..Facts::default() }
    }
}

/// The form as `scale*(key + offset)`, where the key has the leading fraction 1 and the offset is constant.
fn as_bound(form: &Form) -> Option<(Rational, Form, Form)> {
    let varying = form.filtered(|monomial| !monomial.powers().iter().all(|power| power.0.data().is_constant));
    let key = if varying.is_zero() { form.filtered(|monomial| !monomial.powers().is_empty()) } else { varying };
    let scale = key.terms().first()?.1.clone();
    let [key, offset] = [key.clone(), form.clone() - key].map(|part| part.scaled(&scale.clone().recip()));
    Some((scale, key, offset))
}

impl Context {
    fn facts<T>(self, access: impl FnOnce(&mut Facts) -> T) -> T {
        access(&mut self.data().facts.borrow_mut())
    }

    /// Whether its hypotheses are seen to contradict one another.
    pub fn is_absurd(self) -> bool {
        self.facts(|facts| facts.is_absurd)
    }

    /// The forms that are known to be 0, by which every form is divided before its sign is sought.
    pub fn equations(self) -> Vec<Form> {
        self.facts(|facts| facts.equations.clone())
    }

    /// Learns a hypothesis, then goes once more over what it may have changed.
    pub(super) fn take_in(self, hypothesis: Term) {
        let rewritings = self.facts(|facts| facts.rewritings());
        self.learn(hypothesis, true);
        let open = self.facts(|facts| std::mem::take(&mut facts.truths));
        self.data().results.take();
        if self.facts(|facts| facts.rewritings()) > rewritings {
            self.hypotheses().into_iter().for_each(|earlier| self.learn(earlier, true));
        }
        open.into_iter().for_each(|(truth, holds)| self.learn(truth, holds));
        let data = self.data();
        let results = &mut *data.results.borrow_mut();
        *results = super::Results { numbers: std::mem::take(&mut results.numbers), ..Default::default() };
    }

    /// Learns a hypothesis. A bound between plain integers is kept as it is, with no look at what follows from it.
    pub(super) fn learn_ranges(self, truth: Term) {
        let is_negated = truth.node().op == Op::Not;
        let is_plain =
            |form: &Form| form.is_integer() && form.atoms().iter().all(|x| matches!(x.data().kind, Kind::Name(..)));
        match if is_negated { !truth } else { truth }.node().parts() {
            (Op::And, truths) if !is_negated => truths.iter().for_each(|&truth| self.learn_ranges(truth)),
            (Op::Less, &[a, b])
                if let form = self.form(b - a)
                    && is_plain(&form)
                    && !form.is_constant() =>
            {
                self.keep(&form, if is_negated { Signs::NONPOSITIVE } else { Signs::POSITIVE })
            }
            _ => self.learn(truth, true),
        }
    }

    fn learn(self, truth: Term, holds: bool) {
        crate::work::spend(1);
        let (yes, no) = (Signs::ZERO, Signs::NONZERO);
        match truth.node().parts() {
            (Op::Number(value), _) => self.facts(|facts| facts.is_absurd |= (*value == 1) != holds),
            (Op::Not, &[opposite]) => self.learn(opposite, !holds),
            (Op::Pole, &[marked]) => self.learn(marked, holds),
            (Op::And, truths) if holds => truths.iter().for_each(|&truth| self.learn(truth, true)),
            (Op::Over(Fold::All, _), _) if holds => {
                let known = (truth.canonical(), true);
                if !self.facts(|facts| facts.universal.contains(&known)) {
                    let laws = Law::of(truth, &[]);
                    self.facts(|facts| (facts.universal.push(known), facts.laws.extend(laws)));
                }
            }
            (Op::Equal, &[a, b]) if holds && self.learn_value(a, b) => {}
            (Op::Equal, &[a, b]) => self.learn_signs(a - b, if holds { yes } else { no }),
            (Op::Less, &[a, b]) => {
                self.learn_signs((b - a).apply(Function::Re), if holds { Signs::POSITIVE } else { Signs::NONPOSITIVE })
            }
            _ => match self.simplified(truth) {
                open if open != truth => self.learn(open, holds),
                open => {
                    let open = open.canonical();
                    self.facts(|facts| facts.truths.push((open, holds)));
                    self.data().results.borrow_mut().truths.clear();
                }
            },
        }
    }

    /// What is left of a hypothesis. One about whole chains stays as it is if its normal forms are dear.
    fn simplified(self, truth: Term) -> Term {
        let residue = || self.residue(truth, None);
        if truth.is_sized() { crate::work::attempt(SIMPLIFYING_WORK, residue).unwrap_or(truth) } else { residue() }
    }

    /// The value of a truth that is a hypothesis as it stands.
    pub(super) fn recalled(self, truth: Term) -> Option<Term> {
        let is_candidate = |known: &(Term, bool)| {
            known.0.free() == truth.free() && known.0.node().operands.len() == truth.node().operands.len()
        };
        let mut candidates = self.facts(|facts| [&facts.truths[..], &facts.universal].concat());
        candidates.retain(is_candidate);
        let canonical = (!candidates.is_empty()).then(|| truth.canonical())?;
        candidates.into_iter().find(|known| known.0 == canonical).map(|known| known.1.into())
    }

    fn learn_signs(self, term: Term, signs: Signs) {
        let form = self.form(term);
        let signs = signs & self.signs(&form);
        self.record(&form, signs);
        // Linear arithmetic does not look inside a sum, so it is told even what is known of one.
        if is_discrete(&form) && form.atoms().iter().any(|atom| matches!(atom.data().kind, Kind::Opaque(_))) {
            self.keep(&form, signs);
        }
        if signs == Signs::ZERO {
            self.learn_equation(&form);
            self.learn_equation(&self.conj(&form));
        }
        // A product is 0 just where some factor is.
        if let (Op::Mul, factors) = term.node().parts() {
            let may_vanish = |factor: &&Term| !self.signs_of(**factor).within(Signs::NONZERO);
            if signs.within(Signs::NONZERO) {
                factors.iter().for_each(|&factor| self.learn_signs(factor, Signs::NONZERO));
            } else if let (Signs::ZERO, &[&only]) = (signs, &Vec::from_iter(factors.iter().filter(may_vanish))[..]) {
                self.learn_signs(only, Signs::ZERO);
            }
        }
    }

    /// Keeps a form that is 0, without its factors that are not. A power of one atom is 0 only if the atom is.
    fn learn_equation(self, form: &Form) {
        let (content, rest) = self.fraction(form).0.without_content();
        let content = content.filtered(|atom| !self.atom_signs(atom).within(Signs::NONZERO));
        let equation = match content.powers() {
            &[(atom, _)] if rest.is_cyclotomic() => Form::from(atom),
            _ => content.form() * rest,
        };
        if equation.is_zero() {
            return;
        }
        let equation = equation.monic().1;
        self.facts(|facts| {
            facts.equations.push(equation);
            facts.signs.clear();
        });
    }

    /// Keeps the signs of a form, which must follow from the hypotheses, and those of its numerator and its factors.
    pub(super) fn record(self, form: &Form, signs: Signs) {
        if signs == Signs::NONE {
            return self.facts(|facts| facts.is_absurd = true);
        }
        let is_known = self.signs(form).within(signs);
        if is_known && (signs == Signs::ZERO || form.terms().len() == 1 && self.equations().is_empty()) {
            return;
        }
        let (numerator, scale) = self.fraction(form);
        let (content, primitive) = numerator.without_content();
        let is_told = || !signs.within(Signs::NONZERO) || self.signs(&primitive).within(Signs::NONZERO);
        if is_known && is_told() && (numerator == *form || self.signs(&(&numerator * &scale)).within(signs)) {
            return;
        }
        // If `form` is `part*factor` and the factor is not 0, the part is `form/factor`.
        let factors = [1.into(), scale.clone(), scale * content.form()];
        for (part, factor) in [form.clone(), numerator, primitive.clone()].into_iter().zip(factors) {
            let factor = self.signs(&factor);
            if factor.within(Signs::NONZERO) {
                self.keep(&part, signs * factor);
            }
        }
        if signs.within(Signs::NONZERO) {
            content.powers().iter().for_each(|power| self.keep(&power.0.into(), Signs::NONZERO));
            self.keep(&primitive, Signs::NONZERO);
            self.facts(|facts| facts.nonzero.push(primitive));
        }
    }

    /// An integer above 0 is at least 1.
    fn keep(self, form: &Form, signs: Signs) {
        let (form, signs) = match signs {
            Signs::POSITIVE if form.is_integer() => (form.clone() - 1.into(), Signs::NONNEGATIVE),
            Signs::NEGATIVE if form.is_integer() => (form.clone() + 1.into(), Signs::NONPOSITIVE),
            _ => (form.clone(), signs),
        };
        let Some((scale, key, offset)) = as_bound(&form) else { return };
        let discrete = is_discrete(&form).then_some((form, signs));
        self.facts(|facts| {
            facts.discrete.extend(discrete.filter(|fact| !facts.discrete.contains(fact)));
            facts.bounds.entry(key).or_default().push((offset, if scale < 0 { -signs } else { signs }));
            facts.signs.clear();
            facts.enclosures.clear();
        });
    }

    /// Constants `c` with the signs of `key + c`, for a form whose leading fraction is 1.
    pub fn bounds(self, key: &Form) -> Vec<(Form, Signs)> {
        self.facts(|facts| facts.bounds.get(key).cloned().unwrap_or_default())
    }

    /// The signs that the hypotheses give to the form, or to one that differs from it by a constant.
    pub(super) fn known_signs(self, form: &Form) -> Signs {
        let has_any = self.facts(|facts| !facts.bounds.is_empty());
        let Some((scale, key, offset)) = has_any.then(|| as_bound(form)).flatten() else { return Signs::ANY };
        let shifted = |(known, signs): (Form, Signs)| signs + self.signs(&(offset.clone() - known));
        let signs = self.bounds(&key).into_iter().map(shifted).fold(Signs::ANY, |all, signs| all & signs);
        if scale < 0 { -signs } else { signs }
    }
}
