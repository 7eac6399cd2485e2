//! The sign of a number from those of its parts, or from that of a simpler multiple.

use super::{Leaf, inequality};
use crate::expression::{Relation, closed_parts, comparison, rational};
use crate::factors::square_free;
use crate::proof::{Lemma, deeper, evaluation, have, in_turn, restated, step};
use crate::sample::Point;
use crate::tactics::prove;
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Atom, Exponent, Form, Kind, Signs};
use certensor_kernel::term::{Op, Term};
use certensor_kernel::{Goal, Rule, Step, work};
use certensor_syntax::Function::{Abs, Exp, Im, Re, Sqrt};

type Prover<'a> = &'a dyn Fn(Goal) -> Option<Step>;

/// The signs of a real number at some points. Where digits do not tell, it is taken to be 0.
fn sampled(points: &[Point], number: Term) -> Signs {
    let each = points.iter().map(|point| point.ball(number, 128).re.signs());
    each.fold(Signs::NONE, |all, sign| all | if sign.is_single() { sign } else { Signs::ZERO })
}

/// That a real number has the one sign that it seems to have, strictly if that can be shown.
pub(in crate::tactics) fn sign_lemma(goal: Goal, points: &[Point], number: Term) -> Option<(Term, Step)> {
    let signs = sampled(points, number);
    let signed = number * [(Signs::NONNEGATIVE, 1), (Signs::NONPOSITIVE, -1)].iter().find(|x| signs.within(x.0))?.1;
    let relations =
        [Relation::Positive, Relation::Nonnegative].into_iter().skip(usize::from(Signs::ZERO.within(signs)));
    let proved = |truth| Some((truth, work::attempt(work::left() / 3, || prove(Goal::new(goal.context(), truth)?))??));
    (signs != Signs::NONE).then(|| relations.map(|relation| relation.of(signed)).find_map(proved))?
}

/// The real multiple of a form by a phase, as `cos(x)` is of `exp(2*i*x) + 1`, or else its squared modulus.
fn made_real(context: Context, form: &Form) -> Term {
    let angle = |&(atom, q): &(Atom, Exponent)| match &atom.data().kind {
        Kind::Exp(x) => x.term().apply(Im) * rational(q),
        _ => Term::ZERO,
    };
    let angles = Vec::from_iter(form.grouped().map(|term| Term::sum(term.0.powers().iter().map(angle))));
    let centred = form * &context.form((-Term::i() * Term::sum(angles.clone()) / Term::count(angles.len())).apply(Exp));
    let mut multiples = [centred.clone(), centred * Form::i()].into_iter();
    multiples.find(|x| context.signs(x).within(Signs::REAL)).map_or(form.term().apply(Abs).pow(2), |x| x.term())
}

/// Real numbers whose product with a form has no denominator, each as often as it is needed.
pub(super) fn denominators(context: Context, form: &Form) -> Vec<Term> {
    let (mut factors, mut covered) = (Vec::new(), Vec::new());
    for atom in form.atoms() {
        let Kind::Inverse(u) = &atom.data().kind else { continue };
        let times = form.terms().iter().map(|term| term.0.exponent(atom).to_integer()).max().unwrap_or(0);
        if !covered.contains(u) && !atom.data().is_constant {
            covered.push(context.conj(u).monic().1);
            factors.extend(vec![made_real(context, u); times as usize]);
        }
    }
    factors
}

/// The inverse of the powers that divide each term of a form and have one strict sign, if there are any.
pub(super) fn inverse_content(context: Context, form: &Form) -> Option<Term> {
    let is_signed = |atom: Atom| {
        matches!(context.signs(&atom.into()), Signs::POSITIVE | Signs::NEGATIVE) && !atom.data().is_constant
    };
    let content = form.without_content().0.filtered(is_signed);
    (!content.powers().is_empty()).then(|| content.term().pow(-1))
}

/// The form with the sign of its outermost square root changed.
pub(super) fn flipped(context: Context, form: &Form) -> Option<Form> {
    let is_root = |atom: &Atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant;
    let root = form
        .atoms()
        .into_iter()
        .find(is_root)
        .filter(|&root| context.signs(&root.into()).within(Signs::NONNEGATIVE))?;
    let order = form.terms().iter().map(|term| *term.0.exponent(root).denom()).max().filter(|order| order % 2 == 0)?;
    Some(form.clone() - form.filtered(|monomial| *monomial.exponent(root).denom() == order) * 2.into())
}

/// A proof of an inequality that shows some factors to be positive, and then the inequality of its multiple by them.
pub(super) fn by_multiple(goal: Goal, factors: &[Term], positive: Prover, rest: Prover) -> Option<Step> {
    let (number, relation) = comparison(goal.claim())?;
    let lemmas = Vec::from_iter(factors.iter().map(|&factor| Lemma::new(Term::ZERO.less(factor), positive)));
    in_turn(goal, &lemmas, &|goal| {
        let context = goal.context();
        let multiple =
            factors.iter().fold(context.form(number), |form, &x| context.normal(&(form * context.form(x)))).term();
        let inverses = Term::product(factors.iter().map(|factor| factor.apply(Re).pow(-1)));
        have(goal, relation.of(multiple), rest, |goal| restated(goal, multiple.apply(Re) * inverses))
    })
}

/// Without denominators, and without the factors that all terms share.
pub(in crate::tactics) fn by_clearing(leaf: &Leaf) -> Option<Step> {
    let (goal, context, form) = (leaf.goal, leaf.goal.context(), leaf.goal.context().form(inequality(leaf)?.0));
    let mut factors = denominators(context, &form);
    factors.extend(factors.is_empty().then(|| inverse_content(context, &form)).flatten());
    let points = (!factors.is_empty()).then(|| Point::several(goal, 8))?;
    let signs = Vec::from_iter(
        factors
            .iter()
            .map(|&x| Some(context.signs_of(x)).filter(|x| x.is_single()).unwrap_or_else(|| sampled(&points, x))),
    );
    deeper("clearing", 3, || match signs.iter().position(|&signs| signs == Signs::NEGATIVE | Signs::POSITIVE) {
        Some(place) => step(goal, Rule::Cases, [Term::ZERO.less(factors[place])]),
        None => {
            let signed = factors.iter().zip(&signs).map(|(&x, &signs)| if signs == Signs::NEGATIVE { -x } else { x });
            by_multiple(goal, &Vec::from_iter(signed), &prove, &prove)
        }
    })
}

/// `a >= b` if `a >= 0` and `a^2 >= b^2`, which has a square root less. For else `(b - a)*(b + a)` would be positive.
pub(in crate::tactics) fn by_squaring(leaf: &Leaf) -> Option<Step> {
    let (goal, context, (number, relation)) = (leaf.goal, leaf.goal.context(), inequality(leaf)?);
    let is_root = |atom: &Atom| matches!(atom.data().kind, Kind::Root(..)) && !atom.data().is_constant;
    context.form(number).atoms().iter().any(is_root).then_some(())?;
    // Multiplied out, a radicand no longer shows its sign.
    let radicand = |part: Term| match part.node().parts() {
        (Op::Apply(Abs), _) => Some(Term::ZERO.at_most(part.pow(2))),
        (Op::Apply(Sqrt), &[x]) => Some(Term::ZERO.at_most(x)),
        _ => None,
    };
    let bounds = closed_parts(goal.claim()).filter(|x| x.digits().is_empty()).filter_map(radicand);
    let bounds = Term::all(bounds.filter(|&bound| context.residue(bound, None) == Term::ONE));
    let (form, context) = (context.form(number), context.assuming(bounds));
    let terms = form.terms().iter().map(|term| term.0.form().scaled(&term.1));
    let by_signs = Form::sum(terms.filter(|term| context.signs(term).within(Signs::NONNEGATIVE)));
    let by_root = flipped(context, &form).into_iter().flat_map(|x| [form.clone() + x.clone(), form.clone() - x]);
    let by_greater_side = |a: Form| {
        let squares = context.form((a.pow(2) - (a.clone() - form.clone()).pow(2)).term()).term();
        let (excess, a) = (-form.term() * 2, a.term());
        let opposite = if relation == Relation::Positive { Relation::Nonnegative } else { Relation::Positive };
        let absurd = |goal| have(goal, opposite.of(excess * (excess + a * 4)), crate::proof::by_signs, evaluation);
        let each = |k, goal| if k == 0 { evaluation(goal) } else { absurd(goal) };
        let rest = |goal| crate::proof::by(goal, Rule::Cases, vec![relation.of(form.term()).into()], each);
        let lemmas =
            [Lemma::new(bounds, evaluation), Lemma::open(Term::ZERO.at_most(a)), Lemma::open(relation.of(squares))];
        (squares != Term::ZERO || a != Term::ZERO).then(|| deeper("squaring", 3, || in_turn(goal, &lemmas, &rest)))?
    };
    let mut tried = vec![Form::from(0), form.clone()];
    let mut sides = [by_signs].into_iter().chain(by_root.map(|twice| twice.scaled(&(1, 2).into())));
    sides.find_map(|a| (!tried.contains(&a)).then(|| tried.push(a.clone())).and_then(|()| by_greater_side(a)))
}

/// A number is not 0 if its real or its imaginary part has one sign.
pub(in crate::tactics) fn by_sign(leaf: &Leaf) -> Option<Step> {
    let (goal, &(number, _, Relation::Nonzero)) = (leaf.goal, leaf.comparison.as_ref()?) else { return None };
    let points = (!number.free().is_empty()).then(|| Point::several(goal, 8))?;
    [Re, Im].into_iter().find_map(|part| {
        let signs = sampled(&points, number.apply(part));
        let sign = [(Signs::POSITIVE, 1), (Signs::NEGATIVE, -1)].iter().find(|x| signs == x.0)?.1;
        let by_cases =
            |goal| crate::proof::by(goal, Rule::Cases, vec![goal.claim().into()], |_, goal| evaluation(goal));
        have(goal, Term::ZERO.less(number.apply(part) * sign), prove, by_cases)
    })
}

/// A product by the signs of its factors, with cases on one that changes its sign, and a sum by those of its terms.
pub(in crate::tactics) fn by_parts(leaf: &Leaf) -> Option<Step> {
    let (number, _) = inequality(leaf)?;
    let whole = if number.node().op == Op::Apply(Re) { number.node().operands[0] } else { number };
    matches!(whole.node().op, Op::Add | Op::Mul).then(|| of_parts(leaf.goal, whole))?
}

fn of_parts(goal: Goal, whole: Term) -> Option<Step> {
    let (context, node, points) = (goal.context(), whole.node(), Point::several(goal, 8));
    let open = Vec::from_iter(node.operands.iter().copied().filter(|&part| {
        let signs = context.signs_of(part);
        !signs.within(Signs::NONNEGATIVE) && !signs.within(Signs::NONPOSITIVE)
    }));
    let fits = |&part: &Term| node.op == Op::Mul || sampled(&points, part).within(Signs::NONNEGATIVE);
    let is_alone = node.op == Op::Mul && node.operands.iter().filter(|part| !part.is_number()).count() == 1;
    (!open.is_empty() && !points.is_empty() && !is_alone && node.operands.iter().all(fits)).then_some(())?;
    open.iter().all(|&part| context.signs_of(part).within(Signs::REAL)).then_some(())?;
    deeper("parts", 4, || {
        if let Some(&part) =
            open.iter().find(|&&part| (Signs::NEGATIVE | Signs::POSITIVE).within(sampled(&points, part)))
        {
            return step(goal, Rule::Cases, [Term::ZERO.less(part)]);
        }
        let proofs = open.iter().map(|&part| sign_lemma(goal, &points, part)).collect::<Option<Vec<_>>>()?;
        let lemmas = Vec::from_iter(proofs.iter().map(|(truth, proof)| Lemma::new(*truth, |_| Some(proof.clone()))));
        crate::proof::with_lemmas(goal, &lemmas, |goal| restated(goal, whole))
    })
}

/// A polynomial that is tight where a repeated factor is 0, or is a product of polynomials in different atoms.
pub(in crate::tactics) fn by_repeated_factors(leaf: &Leaf) -> Option<Step> {
    let (context, form) = (leaf.goal.context(), leaf.goal.context().form(inequality(leaf)?.0));
    let factors = square_free(&form).into_iter().map(|(factor, times)| made_real(context, &factor).pow(times));
    let factors = Some(Vec::from_iter(factors)).filter(|x| x.len() > 1 || x.iter().any(|x| x.node().op == Op::Pow))?;
    let rest = form.quotient(&context.form(Term::product(factors.clone())))?.term();
    let product = Term::product(factors) * rest;
    restated(leaf.goal, product).or_else(|| (product.node().op == Op::Mul).then(|| of_parts(leaf.goal, product))?)
}
