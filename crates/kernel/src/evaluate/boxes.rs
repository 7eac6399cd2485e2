//! A truth on a box of real names, by intervals and Taylor's theorem.
//!
//! Plain intervals overestimate in proportion to the width of the box. So a smooth term is also taken from the centre to
//! each point one name at a time (Hansen), by its Taylor polynomial in that name and a remainder that is enclosed over the
//! way. On `[-r, r]`, for example, `exp(x) - x` lies in `1 + [0, r^2]*exp([-r, r])/2`.

use super::Context;
use crate::number::{Ball, Interval, Signs};
use crate::term::{Derivative, Fold, Op, Sort, Term, Var, definition};
use certensor_syntax::Function::{Conj, Floor, Im, Re};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// What the boxes of some names share. Other names keep the values that they have in a case of the context.
pub struct Boxes {
    context: Context,
    bits: u32,
    names: Vec<Var>,
    derivatives: RefCell<Vec<Derivative>>,
    constants: RefCell<FxHashMap<Term, Ball>>,
}

/// One box, and what has been worked out on it.
pub struct Cell<'b> {
    boxes: &'b Boxes,
    sides: Vec<Interval>,
    ranges: FxHashMap<(Term, u32), Ball>,
    coefficients: FxHashMap<(Term, usize, u32), Option<Ball>>,
    /// For each name, the box in which it and those after it stand at the centre.
    ways: Vec<Cell<'b>>,
}

impl Boxes {
    /// For real names without indices.
    pub fn new(context: Context, names: Vec<Var>, bits: u32) -> Boxes {
        let derivatives = RefCell::new(names.iter().map(|&name| Derivative::new(name, Vec::new())).collect());
        Boxes { context, bits, names, derivatives, constants: RefCell::default() }
    }

    /// Sides that hold every case of the context.
    pub fn whole(&self) -> Vec<Interval> {
        self.names.iter().map(|name| self.constant(name.term()).re).collect()
    }

    /// The box with a side for each name.
    pub fn cell(&self, sides: Vec<Interval>) -> Cell<'_> {
        Cell { boxes: self, sides, ranges: FxHashMap::default(), coefficients: FxHashMap::default(), ways: Vec::new() }
    }

    fn constant(&self, term: Term) -> Ball {
        let enclosed = || self.context.enclosed(term, self.bits).ball(self.context, self.bits);
        self.constants.borrow_mut().entry(term).or_insert_with(enclosed).clone()
    }
}

/// The same term without its outermost binder or remainder.
fn spelled(term: Term) -> Option<Term> {
    match term.node().parts() {
        (Op::Fold(Fold::Sum | Fold::Product | Fold::All, _), _) => Some(term.written_out()),
        (Op::Modulo, &[a, b]) => Some(a - b * (a / b).apply(Floor)),
        _ => None,
    }
}

impl Cell<'_> {
    /// The value that a truth has all over the box, if that is seen at this order. The order 0 takes plain intervals.
    pub fn truth(&mut self, truth: Term, order: u32) -> Option<bool> {
        let signs = self.range(truth, order).signs();
        signs.is_single().then_some(signs == Signs::POSITIVE)
    }

    /// A ball that holds all values of a term.
    pub fn range(&mut self, term: Term, order: u32) -> Ball {
        if let Some(known) = self.ranges.get(&(term, order)) {
            return known.clone();
        }
        crate::work::spend(2);
        let ball = match (order > 0).then(|| self.range(term, 0)) {
            _ if !self.boxes.names.iter().any(|&name| term.mentions(name)) => self.boxes.constant(term),
            Some(plain) if term.sort() == Sort::Truth && plain.signs().is_single() => plain,
            Some(plain) if let Some(fine) = self.expanded(term, order) => plain.meet(&fine),
            _ => self.by_parts(term, order),
        };
        let ball = if term.sort() <= Sort::Real { ball.re.into() } else { ball };
        self.ranges.entry((term, order)).or_insert(ball).clone()
    }

    fn by_parts(&mut self, term: Term, order: u32) -> Ball {
        let (node, boxes) = (term.node(), self.boxes);
        let [no, yes] = [Term::ZERO, Term::ONE].map(|truth| move || boxes.constant(truth));
        let told = |holds: bool, fails: bool| if holds { yes() } else { no().hull(&if fails { no() } else { yes() }) };
        let mut of = |x: Term| self.range(x, order);
        match node.parts() {
            (Op::Name(var), []) if let Some(k) = boxes.names.iter().position(|name| name == var) => {
                self.sides[k].clone().into()
            }
            (Op::Add, terms) => terms[1..].iter().fold(of(terms[0]), |sum, &x| sum.add(&of(x))),
            (Op::Mul | Op::And | Op::Pole, parts) => parts[1..].iter().fold(of(parts[0]), |all, &x| all.mul(&of(x))),
            (Op::Not, &[truth]) => of(Term::ONE - truth),
            (Op::Pow, &[x, y]) if let Some(q) = y.as_number() => of(x).pow_rational(&q),
            (Op::Pow, &[x, y]) => of(x).pow(&of(y)),
            (&Op::Apply(f), &[x]) => of(x).apply(f).unwrap_or_else(|| of(definition(f, x).expect("it has one"))),
            (Op::If, &[condition, a, b]) => match of(condition).signs() {
                Signs::POSITIVE => of(a),
                Signs::ZERO => of(b),
                _ => of(a).hull(&of(b)),
            },
            (Op::Equal, &[a, b]) => told(of(a - b).signs() == Signs::ZERO, of(a - b).signs().within(Signs::NONZERO)),
            (Op::Less, &[a, b]) => {
                let holds = self.is_above((b - a).apply(Re), Signs::POSITIVE, order);
                told(holds, !holds && self.is_above((a - b).apply(Re), Signs::NONNEGATIVE, order))
            }
            _ if let Some(same) = spelled(term) => of(same),
            _ if term.sort() == Sort::Truth => told(false, false),
            _ => Ball::plane(boxes.bits),
        }
    }

    /// Whether a real term is positive, or not negative. Along a name in which it is monotone it is least at one end.
    fn is_above(&mut self, x: Term, wanted: Signs, order: u32) -> bool {
        let signs = self.range(x, order).signs();
        if signs.within(wanted) || signs.within(!wanted) || order == 0 {
            return signs.within(wanted);
        }
        let ends = Vec::from_iter((0..self.sides.len()).map(|k| {
            let slope = (!self.sides[k].is_point()).then(|| self.coefficient(x, k, 1))??.signs();
            self.sides[k].point(2 * [Signs::NONNEGATIVE, Signs::NONPOSITIVE].iter().position(|&s| slope.within(s))?)
        }));
        let face = ends.iter().zip(&self.sides).map(|(end, side)| end.as_ref().unwrap_or(side).clone()).collect();
        ends.iter().any(Option::is_some) && self.boxes.cell(face).is_above(x, wanted, order)
    }

    /// The range of a term by Taylor's theorem, if the box is finite and the term smooth. The remainder is a mean of the
    /// last coefficient along the way, which a rectangle holds for a complex term too.
    fn expanded(&mut self, term: Term, order: u32) -> Option<Ball> {
        let count = Some(self.sides.len()).filter(|_| term.sort() > Sort::Integer)?;
        if self.ways.is_empty() {
            let centre: Vec<Interval> = self.sides.iter().map(|side| side.point(1)).collect::<Option<_>>()?;
            self.ways = (0..count).map(|k| self.boxes.cell([&self.sides[..k], &centre[k..]].concat())).collect();
        }
        let mut sum = self.ways[0].range(term, 0);
        for name in 0..count {
            let distance = self.sides[name].add(&self.ways[name].sides[name].neg());
            for k in (1..=order).rev().filter(|_| distance.signs() != Signs::ZERO) {
                let coefficient = match self.ways.get_mut(name + usize::from(k == order)) {
                    Some(way) => way.coefficient(term, name, k)?,
                    None => self.coefficient(term, name, k)?,
                };
                sum = sum.add(&coefficient.mul(&distance.pow(k).into()));
            }
        }
        Some(sum)
    }

    /// The range of the `k`-th derivative by a name, divided by `k!`, if the term is smooth all over the box.
    pub fn coefficient(&mut self, term: Term, name: usize, k: u32) -> Option<Ball> {
        if k == 0 || !term.mentions(self.boxes.names[name]) {
            return Some(self.range(if k == 0 { term } else { Term::ZERO }, 0));
        } else if let Some(known) = self.coefficients.get(&(term, name, k)) {
            return known.clone();
        }
        let (boxes, add) = (self.boxes, |a: Option<Ball>, b: Option<Ball>| Some(a?.add(&b?)));
        let ball = match term.node().parts() {
            (Op::Add, terms) => terms.iter().map(|&x| self.coefficient(x, name, k)).reduce(add)?,
            (Op::Mul, [first, others @ ..]) => {
                let (rest, last) = (Term::product(others.to_vec()), k * u32::from(first.mentions(boxes.names[name])));
                let pair = |j| Some(self.coefficient(*first, name, j)?.mul(&self.coefficient(rest, name, k - j)?));
                (0..=last).map(pair).reduce(add)?
            }
            (&Op::Apply(linear @ (Conj | Re | Im)), &[x]) => self.coefficient(x, name, k).and_then(|x| x.apply(linear)),
            _ if let Some(same) = spelled(term) => self.coefficient(same, name, k),
            parts => {
                let is_smooth = boxes.derivatives.borrow_mut()[name].is_smooth(term);
                let slope = boxes.derivatives.borrow_mut()[name].slope(term);
                // The condition of a floor has that floor in it, and that of a root's slope has the root.
                match (self.truth(is_smooth, if *parts.0 == Op::Apply(Floor) { 0 } else { k.min(2) }), parts) {
                    (None | Some(false), _) => None,
                    (_, (Op::If, &[test, a, b])) => {
                        self.truth(test, 2).and_then(|x| self.coefficient(if x { a } else { b }, name, k))
                    }
                    _ => self.coefficient(slope, name, k - 1).map(|x| x.mul(&boxes.constant(Term::ONE / k as i32))),
                }
            }
        };
        self.coefficients.entry((term, name, k)).or_insert(ball).clone()
    }
}
