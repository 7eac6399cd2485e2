//! Random terms, which often lie on a cut or a pole, and random hypotheses that hold at one point.

use crate::doubles::Point;
use crate::support::{seeds, session};
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Fold, Op, Sort, Term, Var};
use certensor_kernel::{Hint, Value, work};
use certensor_syntax::Function::{self, *};

pub const FUNCTIONS: [Function; 21] = [
    Exp, Log, Sqrt, Conj, Abs, Re, Im, Floor, Arg, Sinh, Cosh, Tanh, Sin, Cos, Tan, Asin, Acos, Atan, Asinh, Acosh,
    Atanh,
];

pub struct Generator {
    pub random: fastrand::Rng,
    /// The free names, with their values.
    pub values: Vec<(Var, Term)>,
    pub point: Point,
    bound: Vec<Var>,
    /// Terms that were made before. A rewriting shows its faults where one term meets itself.
    earlier: Vec<Term>,
}

/// Runs `check` on many generators. It gives `None` if it could not tell, which a share of the cases may.
#[track_caller]
pub fn for_random_terms(count: u64, check: impl Fn(&mut Generator) -> Option<()> + Sync) {
    let seeds = seeds(count);
    let is_checked = |seed: &u64| {
        let run = || work::session(12_000, || true, || check(&mut Generator::new(*seed)));
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        matches!(result.unwrap_or_else(|_| panic!("at the seed {seed}")), Ok(Some(())))
    };
    let checked = session(1000, || seeds.clone().filter(is_checked).count()).unwrap();
    assert!(2 * checked > seeds.count(), "only {checked} cases could be checked");
}

pub fn shown(term: Term) -> String {
    work::attempt(10_000, || certensor_search::as_text(&Hint::from(term))).flatten().unwrap_or_default()
}

impl Generator {
    fn new(seed: u64) -> Generator {
        let (values, point, bound, earlier) = Default::default();
        let mut this = Generator { random: fastrand::Rng::with_seed(seed), values, point, bound, earlier };
        let names = [("x", Sort::Real), ("z", Sort::Complex), ("n", Sort::Integer), ("y", Sort::Real)];
        for (name, sort) in names {
            let (var, value) = (Var::named(name.into(), sort, 0), this.constant(sort));
            this.point.0.push((var, Point::default().value(value).expect("it is simple")));
            this.values.push((var, value));
        }
        this
    }

    /// With the real `x`, the complex `z` or the integer `n` at a value.
    pub fn at(name: &str, value: &str) -> Generator {
        let mut this = Generator::new(0);
        let (place, value) = (["x", "z", "n"].iter().position(|own| *own == name).unwrap(), this.read(value));
        (this.values[place].1, this.point.0[place].1) = (value, Point::default().value(value).unwrap());
        this
    }

    /// A number or a truth in its names.
    pub fn read(&self, text: &str) -> Term {
        match Hint::Text(text.into()).value(&Vec::from_iter(self.values.iter().map(|named| named.0))) {
            Some(Value::Number(term) | Value::Truth(term)) => term,
            _ => panic!("`{text}` is no term"),
        }
    }

    pub fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())]
    }

    fn constant(&mut self, sort: Sort) -> Term {
        let whole = Term::from(self.pick(&[0, 0, 1, 1, -1, -1, 2, -2, 3, -4]));
        match (sort, self.random.u32(..8)) {
            (Sort::Integer, _) | (_, 0..4) => whole,
            (Sort::Real, 7) => whole * Term::pi() / 2,
            (Sort::Real, _) | (_, 4) => whole / self.pick(&[2, 3]),
            (_, 5) => whole * Term::i(),
            (_, 6) => whole * Term::i() * Term::pi() / self.pick(&[1, 2, 3]),
            _ => whole + Term::i() * self.constant(Sort::Real),
        }
    }

    fn leaf(&mut self) -> Term {
        match self.random.u32(..10) {
            0..7 if !self.bound.is_empty() => self.pick(&self.bound.clone()).term(),
            0..2 => self.constant(Sort::Complex),
            2..5 if !self.earlier.is_empty() => self.pick(&self.earlier.clone()),
            _ => self.values[self.random.usize(..4).min(self.random.usize(..6))].0.term(),
        }
    }

    /// `work`, which may use more names.
    fn binding<T>(&mut self, vars: &[Var], work: impl FnOnce(&mut Self) -> T) -> T {
        self.bound.extend(vars);
        let result = work(self);
        self.bound.truncate(self.bound.len() - vars.len());
        result
    }

    /// A binder over digits, or over a range whose length has a name in it.
    fn folded(&mut self, fold: Fold, body: impl FnOnce(&mut Self) -> Term) -> Term {
        if self.random.bool() {
            let digits = Vec::from_iter((0..self.random.u32(1..3)).map(|_| Var::digit(self.random.u32(1..4))));
            return Term::fold(fold, &digits, self.binding(&digits, body));
        }
        // The name is often one that is free or bound already.
        let (n, var) = (self.values[2].0, Var::named(self.pick(&["n", "k"]).into(), Sort::Integer, 0));
        let length = self.pick(&[n.term(), n.term() + 2, self.values[0].0.term()]);
        Term::new(Op::Over(fold, var), vec![self.binding(&[var], body), length])
    }

    pub fn number(&mut self, depth: u32) -> Term {
        let Some(less) = depth.checked_sub(1).filter(|_| self.random.u32(..8) > 0) else { return self.leaf() };
        let a = self.number(less);
        let term = match self.random.u32(..40) {
            0..4 => a + self.number(less),
            4..6 => a - self.number(less),
            6..12 => a * self.number(less),
            12..14 => a / self.number(less),
            14..17 => a.pow(self.pick(&[-2, -1, -1, 2, 2, 3])),
            17..19 => a.pow(Term::from(self.pick(&[1, 2, -1, 3])) / self.pick(&[2, 3, 4])),
            19..21 => a.pow(self.number(less)),
            21..30 => a.apply(self.pick(&FUNCTIONS[..5])),
            30..34 => a.apply(self.pick(&FUNCTIONS)),
            34 => self.truth(less).choose(a, self.number(less)),
            35 => a.modulo(self.number(less)),
            36 => a.select([self.leaf(), self.leaf(), self.leaf()]),
            37 if self.random.bool() => Term::new(Op::Factorial, vec![a]),
            37 => Term::new(Op::Binomial, vec![a, self.leaf()]),
            38 if self.random.bool() => self.truth(less),
            38 => {
                let vars = [(); 3].map(|()| Var::fresh(Sort::Integer, 0));
                let (entry, n) = (self.binding(&vars, |this| this.number(less)), self.values[2].0.term());
                Term::new(Op::Chain(vars), vec![entry, n, 2.into(), self.pick(&[n, Term::ZERO]), Term::ONE])
            }
            _ => {
                let fold = self.pick(&[Fold::Sum, Fold::Product]);
                self.folded(fold, |this| this.number(depth))
            }
        };
        self.earlier.extend((self.bound.is_empty() && depth <= 2).then_some(term));
        term
    }

    pub fn truth(&mut self, depth: u32) -> Term {
        let less = depth.saturating_sub(1);
        let truth = match self.random.u32(..if depth == 0 { 8 } else { 14 }) {
            0..3 => self.number(depth).less(0),
            3 => self.number(less).less(self.number(less)),
            4 => Term::ZERO.less(self.number(depth)),
            5 => self.number(depth).equals(0),
            6 => self.number(less).equals(self.number(less)),
            7 => self.number(depth).is_real(),
            8..11 => Term::all([self.truth(less), self.truth(less)]),
            11 => self.truth(less).implies(self.truth(less)),
            12 => self.truth(less).choose(self.truth(less), self.truth(less)),
            _ => self.folded(Fold::All, |this| this.truth(depth)),
        };
        if self.random.bool() { truth } else { !truth }
    }

    /// A sum over too many digits to be enumerated, of factors that contraction takes apart.
    pub fn network(&mut self) -> Term {
        let digits = Vec::from_iter((0..6).map(|_| Var::digit(2)));
        let factor = |this: &mut Self| {
            let (wide, narrow) = (Term::sum(digits.iter().map(|digit| digit.term() * this.leaf() / 4)), this.number(1));
            let inner = this.folded(Fold::Sum, |this| wide * this.leaf());
            let base = this.pick(&[wide, wide, wide * narrow, inner, wide.apply(Conj)]);
            match this.random.u32(..9) {
                0 => base.apply(Exp),
                1 => this.leaf().pow(base),
                2 => base.apply(Abs).pow(this.pick(&[2, 3])),
                3 => base.pow(this.pick(&[2, -1])),
                4 => this.truth(1).choose(base, this.pick(&[Term::ZERO, narrow])),
                5 => base.apply(this.pick(&[Exp, Sqrt, Log])).apply(Conj),
                6 => this.constant(Sort::Real).pow(base),
                _ => base,
            }
        };
        Term::fold(Fold::Sum, &digits, self.binding(&digits, |this| factor(this) * this.number(1)))
    }

    /// Up to three hypotheses that hold at the point.
    pub fn context(&mut self) -> Context {
        (0..self.random.u32(..4)).fold(Context::empty(), |context, _| {
            let depth = self.pick(&[0, 0, 1, 1, 2]);
            let truth = match self.random.u32(..6) {
                0 => Some(self.number(depth)).map(|x| x.equals(x.substitute(&self.values))).unwrap(),
                _ => self.truth(depth),
            };
            self.point.holds(truth).map_or(context, |holds| context.assuming(if holds { truth } else { !truth }))
        })
    }

    /// A term in its context, for a message.
    pub fn described(&self, context: Context, term: Term) -> String {
        let values = self.values.iter().map(|(var, value)| format!("{} = {}", var.variable().name, shown(*value)));
        format!(
            "{} if {:?} at {:?}",
            shown(term),
            Vec::from_iter(context.hypotheses().into_iter().map(shown)),
            Vec::from_iter(values)
        )
    }
}
