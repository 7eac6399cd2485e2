//! Random loops of any size, against the same loops written out at each small size.

use crate::support::{seeds, session};
use crate::terms::shown;
use certensor_kernel::chain::{Automaton, Plan, Vector};
use certensor_kernel::evaluate::Context;
use certensor_kernel::number::{Form, Signs};
use certensor_kernel::term::{Binding, Fold, Op, Range, Sort, Term, Var, tuples};
use certensor_kernel::{Goal, work};
use certensor_syntax::Function::{Abs, Conj, Exp, Floor, Sqrt};
use std::collections::HashSet;

/// The greatest size at which a term is written out.
const LARGEST: i32 = 4;

#[derive(Clone)]
struct Loops {
    random: fastrand::Rng,
    /// After so many choices one is altered, so that two terms from one state are nearly the same.
    slip: Option<u32>,
    /// Integers, of which a chain has only the first.
    sizes: Vec<Var>,
    scalar: Var,
    weights: Vec<Var>,
    sites: Vec<Var>,
    families: Vec<Var>,
}

impl Loops {
    fn new(seed: u64) -> Loops {
        Loops {
            random: fastrand::Rng::with_seed(seed),
            slip: None,
            sizes: ["N", "M"].map(|name| Var::named(name.into(), Sort::Integer, 0)).to_vec(),
            scalar: Var::named("x".into(), Sort::Real, 0),
            weights: vec![Var::named("w".into(), Sort::Complex, 1), Var::named("T".into(), Sort::Real, 2)],
            sites: Vec::new(),
            families: Vec::new(),
        }
    }

    fn below(&mut self, count: usize) -> usize {
        let shift = usize::from(self.slip == Some(0));
        self.slip = self.slip.and_then(|slip| slip.checked_sub(1));
        (self.random.usize(..count) + shift) % count
    }

    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.below(options.len())]
    }

    /// The name of a loop around it, most often the innermost, or else a small number.
    fn site(&mut self) -> Term {
        let outwards = self.pick(&[0, 0, 0, 1, 1, 2]);
        self.sites.iter().rev().cycle().nth(outwards).map_or(Term::count(outwards), |site| site.term())
    }

    fn index(&mut self) -> Term {
        let (k, n) = (self.site(), self.sizes[0].term());
        match self.below(24) {
            0..2 => k + self.pick(&[1, -1, 2]),
            2 => n - self.pick(&[1, 2]),
            3 => n - 1 - k,
            4..6 => (k + self.pick(&[1, -1, 2])).modulo(n),
            6 => k * 2,
            7 => k + self.site(),
            8 => (k / 2).apply(Floor),
            9 => self.pick(&[0, 1, 2]).into(),
            10 => k.modulo(2.into()),
            _ => k,
        }
    }

    fn size(&mut self) -> Term {
        let (k, n, m) = (self.site(), self.sizes[0].term(), self.sizes[self.sizes.len() - 1].term());
        self.pick(&[n, n, n, n, n, m, m, n + 1, n - 1, n - 2, n * 2, k, k + 1, n - k, n - k - 1])
    }

    fn integer(&mut self) -> Term {
        match self.below(6) {
            0..4 if !self.families.is_empty() => self.pick(&self.families.clone()).at(&[self.index()]),
            0 => self.size(),
            _ => self.index(),
        }
    }

    fn leaf(&mut self) -> Term {
        match self.below(10) {
            0 => self.pick(&[Term::from(2), Term::from(-1), Term::i()]),
            1 => self.scalar.term(),
            2..6 if !self.weights.is_empty() => {
                let weight = self.pick(&self.weights.clone());
                weight.at(&Vec::from_iter((0..weight.variable().arity).map(|_| self.index())))
            }
            _ => self.integer(),
        }
    }

    fn over_sites(&mut self, fold: Fold, body: impl FnOnce(&mut Self) -> Term) -> Term {
        let range = Range::below(self.size());
        self.sites.push(range.var);
        let body = body(self);
        self.sites.pop();
        range.over(fold, body)
    }

    fn over_spins(&mut self, fold: Fold, body: impl FnOnce(&mut Self) -> Term) -> Term {
        let (n, m) = (self.sizes[0].term(), self.sizes[self.sizes.len() - 1].term());
        let radix = if n != m && self.below(4) == 0 { m } else { 2.into() };
        let range = Range { var: Var::fresh(Sort::Integer, 1), radix, lengths: vec![self.pick(&[n, n, n + 1, n - 1])] };
        self.families.push(range.var);
        let body = body(self);
        self.families.pop();
        range.over(fold, body)
    }

    fn chain(&mut self) -> Term {
        let (vars, length) = ([(); 3].map(|()| Var::fresh(Sort::Integer, 0)), self.size());
        self.sites.push(vars[0]);
        let entry = (vars[1].term() * 2 + vars[2].term()).select([self.leaf(), Term::ONE, self.leaf(), self.leaf()]);
        self.sites.pop();
        Term::new(Op::Chain(vars), vec![entry, length, 2.into(), self.site(), self.pick(&[0, 1, 2]).into()])
    }

    fn number(&mut self, depth: u32) -> Term {
        let Some(less) = depth.checked_sub(1) else { return self.leaf() };
        match self.below(if self.sites.is_empty() { 20 } else { 32 }) {
            0..7 => self.over_sites(Fold::Sum, |this| this.number(less)),
            7..11 => self.over_sites(Fold::Product, |this| this.number(less)),
            11..13 if self.families.is_empty() => self.over_spins(Fold::Sum, |this| this.number(depth)),
            13 => self.chain(),
            14 => self.number(less).pow(self.pick(&[2, 2, -1])),
            15 => self.number(less).apply(self.pick(&[Exp, Exp, Conj, Abs, Sqrt])),
            16 => {
                let base = self.pick(&[self.scalar.term(), 2.into(), (-1).into(), Term::ZERO]);
                base.pow(if self.below(2) == 0 { self.integer() } else { self.over_sites(Fold::Sum, Self::integer) })
            }
            17 | 20..24 => self.truth(less).choose(self.number(less), self.pick(&[0, 0, 1, 2]).into()),
            18 | 24..27 => self.number(less) + self.number(less / 2),
            31 => self.leaf(),
            _ => self.number(less) * self.number(less / 2),
        }
    }

    fn truth(&mut self, depth: u32) -> Term {
        let less = depth.saturating_sub(1);
        let truth = match self.below(if depth == 0 { 6 } else { 10 }) {
            0..3 => self.integer().equals(self.integer()),
            3..6 => self.integer().less(self.integer()),
            6 => Term::all([self.truth(less), self.truth(less)]),
            7 => self.number(depth).less(self.pick(&[0, 1])),
            8 => self.number(depth).equals(self.pick(&[0, 1])),
            _ => self.over_sites(Fold::All, |this| this.truth(less)),
        };
        if self.below(3) == 0 { !truth } else { truth }
    }

    /// Two numbers that differ by one choice.
    fn twins(&mut self) -> [Term; 2] {
        let (depth, slip) = (self.random.u32(1..4), Some(self.random.u32(1..16)));
        [Loops { slip, ..self.clone() }.number(depth), self.number(depth)]
    }

    /// Values for all its free names, at some sizes. The weights are often 0.
    fn point(&mut self, sizes: &[i32]) -> Vec<Binding> {
        let scalar = (self.scalar, self.pick(&[0, -1, 3]));
        let numbers = self.sizes.iter().copied().zip(sizes.iter().copied()).chain([scalar]);
        let mut point = Vec::from_iter(numbers.map(|(var, n)| Binding { var, sites: Vec::new(), value: n.into() }));
        for var in self.weights.clone() {
            let sites = Vec::from_iter((0..var.variable().arity).map(|_| Var::fresh(Sort::Integer, 0)));
            let place = sites.iter().fold(Term::from(self.random.i32(0..7)), |place, site| place * 3 + site.term());
            let real = place.modulo(7.into()) - 2;
            let value = if sites.len() == 1 { real * (Term::i() + place.modulo(2.into())) } else { real };
            point.push(Binding { var, sites, value });
        }
        point
    }
}

fn written_out(term: Term, point: &[Binding]) -> Form {
    Context::empty().form(term.bind(point))
}

fn are_different(a: &Form, b: &Form) -> bool {
    Context::empty().signs(&(a.clone() - b.clone())).within(Signs::NONZERO)
}

/// Runs `check` on many generators. It gives `None` if it could not tell, which all but `share` of the cases may.
#[track_caller]
fn for_random_loops(count: u64, share: f64, check: impl Fn(&mut Loops) -> Option<()> + Sync) {
    let seeds = seeds(count);
    let is_checked = |seed: &u64| {
        let run = || work::session(100_000, || true, || check(&mut Loops::new(*seed)));
        let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(run));
        matches!(result.unwrap_or_else(|_| panic!("at the seed {seed}")), Ok(Some(())))
    };
    let checked = session(1000, || seeds.clone().filter(is_checked).count()).unwrap();
    assert!(checked as f64 > share * seeds.count() as f64, "only {checked} cases could be checked");
}

#[test]
fn a_normal_form_keeps_its_value_and_its_signs_at_each_size() {
    for_random_loops(1200, 0.5, |loops| {
        let (least, [a, b]) = (loops.pick(&[-1, 0, 0, 1, 2]), loops.twins());
        let term = if loops.below(4) == 0 { loops.truth(2) } else { a + b * 3 };
        let context = Context::empty().assuming(Term::from(least).at_most(loops.sizes[0].term()));
        let (form, signs) = (context.form(term).term(), context.signs_of(term));
        for size in least..LARGEST {
            let sizes = [size, loops.pick(&[-1, 0, 1, 2])];
            let point = loops.point(&sizes);
            let value = written_out(term, &point);
            let case = || format!("{} is {} at {sizes:?}", shown(term), shown(value.term()));
            assert!(!are_different(&value, &written_out(form, &point)), "{}, and its form {}", case(), shown(form));
            assert!(Context::empty().signs(&value) & signs != Signs::NONE, "{}, and its signs {signs:?}", case());
        }
        Some(())
    });
}

/// The values of all words of up to so many letters.
fn values_of(automaton: &Automaton, letters: i32) -> Vec<Term> {
    let (mut vectors, mut seen) = (automaton.starts.clone(), HashSet::<Vector>::new());
    for _ in 0..=letters {
        vectors.retain(|vector| seen.insert(vector.clone()));
        vectors = vectors.iter().flat_map(|vector| automaton.images(vector)).collect();
    }
    seen.iter().map(|vector| automaton.value(vector).term()).collect()
}

#[test]
fn an_automaton_has_a_word_for_each_value() {
    for_random_loops(800, 0.3, |loops| {
        let (size, spins) = (loops.sizes[0], Var::fresh(Sort::Integer, 1));
        (loops.sizes, loops.weights) = (vec![size], Vec::new());
        loops.families = Vec::from_iter((loops.below(2) == 0).then_some(spins));
        let (depth, start) = (loops.random.u32(1..4), loops.pick(&[0, 1, 1, 2, 3]));
        let term = Some(loops.number(depth)).filter(|term| !term.is_number())?;
        let range = Range { var: spins, radix: 2.into(), lengths: vec![size.term()] };
        let goal = Goal::new(Context::empty(), range.over(Fold::All, term.equals(0)))?;
        let plan = |margin| Plan { size, period: 1, start: start.into(), margin, delay: 0, keeps_guards: true };
        let automaton = (0..4).find_map(|margin| work::attempt(20_000, || Automaton::new(goal, plan(margin)).ok())?)?;
        // A loop of twice the length takes two letters for each site.
        let has_double = term.subterms().iter().any(|part| is_doubled(*part));
        let (values, point) = (values_of(&automaton, LARGEST << i32::from(has_double)), loops.point(&[]));
        let values: HashSet<Form> = values.into_iter().map(|value| written_out(value, &point)).collect();
        for length in start..=LARGEST {
            for digits in tuples(vec![2; if term.mentions(spins) { length as usize } else { 0 }]) {
                let site = Var::fresh(Sort::Integer, 0);
                let value = site.term().select(digits.iter().copied().map(Term::count));
                let case = term.bind(&[Binding { var: spins, sites: vec![site], value }]);
                let value = written_out(case.substitute(&[(size, length.into())]), &point);
                let is_found = value.is_zero() || values.contains(&value) || !value.is_cyclotomic();
                assert!(is_found, "{} is {} at {length}, {digits:?}", shown(term), shown(value.term()));
            }
        }
        Some(())
    });
}

fn is_doubled(term: Term) -> bool {
    matches!(term.node().parts(), (Op::Over(..) | Op::Chain(_), [_, size, ..]) if size.node().op == Op::Mul)
}

#[test]
fn what_is_proved_of_twins_holds_at_each_size() {
    for_random_loops(600, 0.1, |loops| {
        loops.sizes.truncate(1 + loops.random.usize(..2));
        let (least, [a, b]) = (loops.pick(&[0, 1, 2]), loops.twins());
        let claim = if loops.below(3) == 0 { loops.truth(2) } else { a.equals(b) };
        let context = Context::empty().assuming(Term::from(least).at_most(loops.sizes[0].term()));
        work::attempt(20_000, || certensor_search::prove_along(Goal::new(context, claim)?))??;
        for size in least..=LARGEST {
            let sizes = [size, loops.pick(&[0, 1, 2])];
            assert!(!written_out(claim, &loops.point(&sizes)).is_zero(), "{} at {sizes:?}", shown(claim));
        }
        Some(())
    });
}
