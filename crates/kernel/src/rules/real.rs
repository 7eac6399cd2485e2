//! The rules for real names.

use super::{Applied, BAD_HINT, Goal};
use crate::chain::conjuncts;
use crate::evaluate::{Boxes, Context};
use crate::number::{Interval, Signs};
use crate::read::Value;
use crate::term::{Derivative, Op, Sort, Term, Var};
use certensor_syntax::Function::{Abs, Re};

/// The highest order of a Taylor polynomial.
const MAX_ORDER: usize = 64;

fn real_name(term: Term) -> Option<Var> {
    term.node().op.name().copied().filter(|var| var.variable().sort == Sort::Real && var.variable().arity == 0)
}

impl Goal {
    /// The number that its claim compares with 0, and the signs that this is to have.
    fn comparison(self) -> Result<(Term, Signs), &'static str> {
        match (self.claim.node().parts(), (!self.claim).node().parts()) {
            ((Op::Equal, &[a, b]), _) => Ok((a - b, Signs::ZERO)),
            ((Op::Less, &[a, b]), _) => Ok(((b - a).apply(Re), Signs::POSITIVE)),
            (_, (Op::Less, &[a, b])) => Ok(((a - b).apply(Re), Signs::NONNEGATIVE)),
            _ => Err("the claim is no equation or inequality"),
        }
    }

    /// The signs of the parts may show what the whole is seen not to be, and then the hypotheses contradict one another.
    pub(super) fn by_signs(self) -> Applied {
        let (number, wanted) = self.comparison()?;
        self.context.signs_by_parts(number).within(wanted).then(Vec::new).ok_or("the signs of the parts do not show it")
    }

    /// The hints are a precision, some names, and a tree in rows: `[k, c]` cuts a box where its `k`-th name is `c`, and
    /// `[-1, order]` ends a branch. The boxes cover all cases, and in each the claim holds or a hypothesis fails.
    pub(super) fn by_boxes(self, hints: &[Value]) -> Applied {
        let [bits, names @ .., Value::Array(tree)] = hints else { return Err(BAD_HINT) };
        let bits = bits.closed_term().and_then(Term::as_count).filter(|bits| (2..=1 << 12).contains(bits));
        let names: Option<Vec<Var>> = names.iter().map(|name| real_name(name.closed_term()?)).collect();
        let (Some(bits), Some(names), Some(rows)) = (bits, names, tree.entries()) else { return Err(BAD_HINT) };
        (1..names.len()).all(|k| !names[..k].contains(&names[k])).then_some(()).ok_or(BAD_HINT)?;
        let (truth, boxes) = (self.on_boxes(&names), Boxes::new(self.context, names, bits as u32));
        let mut pending = vec![boxes.whole()];
        for &[place, hint] in rows.as_chunks().0 {
            let sides = pending.pop().ok_or(BAD_HINT)?;
            if let Some(k) = place.as_count().filter(|&k| k < sides.len()) {
                let cut = Interval::around(&hint.as_number().ok_or(BAD_HINT)?, bits as u32);
                let half = |signs| [&sides[..k], &[sides[k].restricted(signs, &cut)], &sides[k + 1..]].concat();
                pending.extend([Signs::NONNEGATIVE, Signs::NONPOSITIVE].map(half));
            } else {
                let order = hint.as_count().filter(|&order| order <= MAX_ORDER).ok_or(BAD_HINT)?;
                (boxes.cell(sides).truth(truth, order as u32) == Some(true)).then_some(()).ok_or("a box is open")?;
            }
        }
        pending.is_empty().then(Vec::new).ok_or("a box is left")
    }

    /// That the claim holds if those hypotheses do that have one of some names and no loop.
    pub fn on_boxes(self, names: &[Var]) -> Term {
        let is_plain = |truth: &Term| !truth.subterms().iter().any(|part| matches!(part.node().op, Op::Over(..)));
        let hypotheses = self.context.hypotheses().into_iter().flat_map(conjuncts).filter(is_plain);
        let truth =
            Term::all(hypotheses.filter(|truth| names.iter().any(|&name| truth.mentions(name)))).implies(self.claim);
        // The modulus of a real number has a better rule.
        let is_real = |x: Term| x.sort() > Sort::Real && self.context.signs_of(x).within(Signs::REAL);
        let of_real = |x: Term| (x.node().op == Op::Apply(Abs)).then(|| x.node().operands[0]).filter(|&x| is_real(x));
        truth.replaced(&|part| Some(of_real(part)?.apply(Re).apply(Abs)), &mut Default::default())
    }

    /// By the mean value theorem, a number that is not negative at the start of an interval, and does not fall along it,
    /// is not negative in it. It is positive if it starts so or rises strictly, and 0 if it starts so and stays level.
    ///
    /// The hints are a name, the direction 1 or -1, the start, the end, whether the end belongs to the interval, and the
    /// limit at the start. In place of an end, the name itself says that there is none. In place of the limit, it says
    /// that the number is smooth at the start. Along the interval only the hypotheses without the name are known.
    pub(super) fn by_slope(self, hints: &[Term]) -> Applied {
        let &[x, direction, start, end, is_closed, limit] = hints else { return Err(BAD_HINT) };
        let ((number, wanted), var) = (self.comparison()?, real_name(x).ok_or(BAD_HINT)?);
        let is_fixed = |hint: &Term| *hint == x || !hint.mentions(var);
        if !matches!(direction.as_integer(), Some(1 | -1))
            || ![start, end, limit].iter().all(is_fixed)
            || limit == x && start == x
        {
            return Err(BAD_HINT);
        }
        let before = |a: Term, b: Term| if direction == Term::ONE { a.less(b) } else { b.less(a) };
        let ends =
            [(start, before(start, x)), (end, if is_closed == Term::ONE { !before(end, x) } else { before(x, end) })];
        let is_inside = Term::all(ends.into_iter().filter(|end| end.0 != x).map(|end| end.1));
        let others = self.context.hypotheses().into_iter().flat_map(conjuncts).filter(|truth| !truth.mentions(var));
        let along = Goal { context: others.chain([is_inside]).fold(self.context.origin(), Context::assuming), ..self };

        let (mut derivative, t) = (Derivative::new(var, Vec::new()), Var::fresh(Sort::Real, 0));
        let (is_smooth, slope) = (derivative.is_smooth(number), derivative.slope(number) * direction);
        let near = if start == x { -direction / t.term() } else { start.apply(Re) + direction * t.term() };
        let (first, tends) = match [number, is_smooth].map(|term| term.substitute(&[(var, near)])) {
            both if limit == x => both.map(|term| term.substitute(&[(t, Term::ZERO)])).into(),
            [value, _] => (limit, Term::new(Op::Bounded(t), vec![(value - limit) / t.term().pow(Term::ONE / 64)])),
        };
        let (is_level, rises) = (Term::ZERO.at_most(slope), Term::ZERO.less(slope));
        let [starts, goes_on] = match wanted {
            Signs::ZERO => [first.equals(0), slope.equals(0)],
            Signs::POSITIVE => [Term::ZERO.at_most(first), Term::ZERO.less(first).choose(is_level, rises)],
            _ => [Term::ZERO.at_most(first), is_level],
        };
        let others = [tends, starts, is_smooth, goes_on].map(|x| along.showing(x));
        Ok([self.showing(is_inside)].into_iter().chain(others).collect())
    }

    /// What holds for every value of a new name holds for that of a real number. The name takes the place of the number,
    /// and of what differs from it by a constant, outside binders and indices. The second hint is 1 for an integer name.
    pub(super) fn generalised(self, number: Term, is_integer: bool) -> Applied {
        let name = self.unused(Var::fresh(if is_integer { Sort::Integer } else { Sort::Real }, 0));
        let (context, form, mut done) = (self.context, self.context.form(number), Default::default());
        let replacement = |part: Term| {
            let is_like = part.free() == number.free() && part.sort() > Sort::Truth;
            let offset = is_like.then(|| context.form(part) - form.clone()).filter(|offset| offset.is_constant());
            offset.map(|offset| name.term() + offset.term()).or(part.node().op.name().map(|_| part))
        };
        (!number.mentions(name)).then_some(()).ok_or(BAD_HINT)?;
        let mut replaced = |truth: Term| truth.replaced(&replacement, &mut done);
        let context = context.hypotheses().into_iter().map(&mut replaced).fold(context.origin(), Context::assuming);
        let fits = if is_integer { number.is_integer() } else { number.is_real() };
        Ok(vec![self.showing(fits), Goal { context, claim: replaced(self.claim) }])
    }
}
