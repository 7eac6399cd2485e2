//! Random expressions against direct evaluation in balls, at points that include zeros, cuts and branch points.

use super::points::{PREC, Point};
use super::*;
use crate::number::RealBall;
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

struct Random(TestRng);

impl Random {
    fn new(seed: u64) -> Self {
        Random(TestRng::from_seed(RngAlgorithm::ChaCha, &seed.to_le_bytes().repeat(4)))
    }

    fn pick<'a>(&mut self, words: &'a str) -> &'a str {
        let words: Vec<_> = words.split_whitespace().collect();
        words[self.0.next_u32() as usize % words.len()]
    }

    fn expression(&mut self, depth: u32, leaves: &str) -> String {
        if depth == 0 {
            return self.pick(leaves).into();
        }
        let a = self.expression(depth - 1, leaves);
        let lesser = self.0.next_u32() % depth;
        match self.pick("call call call call + + - * * / root root ^") {
            "call" => {
                let functions = "exp log log sqrt sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh abs abs \
                                 arg re im conj floor -";
                format!("{}({a})", self.pick(functions))
            }
            "root" => format!("({a})^({})", self.pick("2 2 3 -1 -2 1/2 -1/2 1/3 2/3 3/2 1/4")),
            operator => format!("({a}) {operator} ({})", self.expression(lesser, leaves)),
        }
    }

    fn leaves(&mut self) -> &'static str {
        let sets =
            ["x x x 1 2", "z z z 1 i", "p p 1 2 i", "x y p n u z w 1 -1 2 i pi 1/2", "1 2 3 -1 i pi 1/2", "u n x 1"];
        sets[self.0.next_u32() as usize % sets.len()]
    }

    fn point(&mut self) -> Point {
        let mut real = |values| RealBall::from_f64(self.pick(values).parse().unwrap());
        let line = "0 0 1 -1 2 -2 0.5 -0.5 0.375 -3.25 4.5 -7 11";
        Point(NAMES.map(|name| match name {
            "p" | "q" => Ball::real(real("1 2 0.5 0.125 3.25 7")),
            "n" => Ball::real(real("0 0 1 0.25 2 5")),
            "u" | "t" => Ball::real(real("-1 1 0 0.5 -0.75 0.125")),
            "z" | "w" => Ball::new(real(line), real("0 0 0 1 -1 2 -0.5 4 -7")),
            _ => Ball::real(real(line)),
        }))
    }
}

/// The seeds to run. `CERTENSOR_CASES` multiplies their number.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * std::env::var("CERTENSOR_CASES").ok().and_then(|factor| factor.parse().ok()).unwrap_or(1)
}

/// Checks everything that is said of an expression. Returns the number of points compared, and whether it was proved 0.
fn cross_check(text: &str, random: &mut Random) -> (u32, bool) {
    let (algebra, expr) = (Algebra::new(&Budget::generous(), 300), parse(text));
    let Ok(value) = algebra.evaluate(&expr) else { return (0, false) };
    let (signs, is_zero) = (algebra.signs(&value).unwrap(), algebra.is_zero(&value).unwrap());
    let reread = algebra.evaluate(&parse(&value.to_string()));
    let forms = [algebra.simplify(&value), algebra.expand_inverses(&value), algebra.refine(&value), reread, Ok(value)];
    let mut compared = 0;
    for point in (0..12).map(|_| random.point()) {
        let Ok(direct) = point.evaluate(&expr) else { continue };
        for form in forms.iter().flatten() {
            assert!(point.enclose(form).overlaps(&direct), "{text} is not {form} at {:?}", point.0);
        }
        assert!(signs.meets(Signs::of_ball(&direct)), "{text} is not {signs:?} at {:?}", point.0);
        assert!(is_zero != Some(true) || !direct.excludes_zero(), "{text} is not 0 at {:?}", point.0);
        assert!(is_zero != Some(false) || !direct.is_exact_zero(), "{text} is 0 at {:?}", point.0);
        compared += u32::from(forms.iter().flatten().all(|form| point.enclose(form).is_finite()));
    }
    // A value that is 0 to all its digits at a point without special features is 0 around it.
    if let Ok(value) = &forms[4]
        && algebra.vanishes_rarely(value).unwrap()
    {
        for point in (0..4).map(|trial| Point(NAMES.map(|name| parameter(name).sample(trial, PREC)))) {
            let vanishes = |direct: Ball| !direct.excludes_zero() && direct.log2_upper() < -100;
            assert!(
                !value.has_parameters() || !point.evaluate(&expr).is_ok_and(vanishes),
                "{text} is 0 around {:?}",
                point.0
            );
        }
    }
    (compared, is_zero == Some(true))
}

#[test]
fn forms_and_facts_agree_with_direct_evaluation() {
    let compared = seeds(400).map(|seed| {
        let mut random = Random::new(seed);
        let leaves = random.leaves();
        cross_check(&random.expression(2 + seed as u32 % 3, leaves), &mut random).0
    });
    assert!(compared.sum::<u32>() > 3000);
}

/// Each rule is true on part of the plane, so the provers are tempted by it.
#[test]
fn rules_that_fail_on_some_branch_are_proved_only_where_true() {
    let rules = "sqrt(A*B)-sqrt(A)*sqrt(B) log(A*B)-log(A)-log(B) sqrt(A^2)-A log(exp(A))-A sqrt(1/A)-1/sqrt(A) abs(A)-A \
                 (A^3)^(1/3)-A atan(tan(A))-A asinh(sinh(A))-A acosh(cosh(A))-A atan(A)+atan(1/A)-pi/2 log(1/A)+log(A) \
                 conj(sqrt(A))-sqrt(conj(A)) conj(log(A))-log(conj(A)) A^B*A-A^(B+1) (A^B)^(1/2)-A^(B/2) sqrt(A^2)-abs(A) \
                 atan(A)+atan(B)-atan((A+B)/(1-A*B)) sqrt(A^2-1)-sqrt(A-1)*sqrt(A+1) arg(A*B)-arg(A)-arg(B) \
                 cosh(acosh(A)/2)-sqrt((A+1)/2) abs(A*B)-abs(A)*abs(B) conj(asin(A))-asin(conj(A))";
    let proved = seeds(300).filter(|&seed| {
        let mut random = Random::new(seed);
        let leaves = random.leaves();
        let [a, b] =
            [seed as u32 % 3, seed as u32 / 3 % 2].map(|depth| format!("({})", random.expression(depth, leaves)));
        cross_check(&random.pick(rules).replace('A', &a).replace('B', &b), &mut random).1
    });
    assert!(proved.count() > 100);
}

#[test]
fn no_method_misjudges_the_sign_of_a_comparison() {
    let functions = "A A A^2 A^3 1 exp(A) exp(-A) log(1+A^2) log(abs(A)) sin(A) cos(A) tanh(A) sinh(A) cosh(A) atan(A) \
                     asinh(A) asin(tanh(A)) asin(cos(A)) abs(A) sqrt(1+A^2) sqrt(abs(A)) 1/A 1/(1+A) A*abs(A) floor(A)";
    let settled = seeds(120).filter(|&seed| {
        let mut random = Random::new(seed);
        let name = random.pick("x p n u");
        let mut side = |operands| {
            let operand = format!("({})", random.pick(operands).replace('A', name));
            random.pick(functions).replace('A', &operand)
        };
        let [a, b, c] = ["A", "A A A-1 A/2 -A", "A A A-1 q"].map(&mut side);
        let form =
            random.pick("(X)-(Y) (X)-(Y) (X)-(Y)-1 (X)-(Y)*(Z) ((X)-(Y))/(Z) ((X)-(Y))*(Z) (X)+(Y)-(Z) (X)-pi/2");
        let text = form.replace('X', &a).replace('Y', &b).replace('Z', &c);
        !methods::check_signs(&text, methods::by_algebra).is_empty()
    });
    assert!(settled.count() > 3);
}

#[test]
fn ring_laws_hold_between_forms() {
    let algebra = algebra();
    for seed in seeds(100) {
        let mut random = Random::new(seed);
        let [a, b, c] = [(); 3].map(|()| exact(&random.expression(2, "x z p 1 i 1/2")));
        let (add, mul) =
            (|a: &Exact, b: &Exact| algebra.add(a, b).unwrap(), |a: &Exact, b: &Exact| algebra.mul(a, b).unwrap());
        assert_eq!(add(&add(&a, &b), &c), add(&a, &add(&c, &b)));
        assert_eq!(mul(&a, &b), mul(&b, &a));
        assert_eq!(mul(&a, &add(&b, &c)), add(&mul(&a, &b), &mul(&a, &c)));
        assert!(add(&a, &a.neg()).is_plainly_zero());
        let associator = algebra.sub(&mul(&mul(&a, &b), &c), &mul(&a, &mul(&b, &c))).unwrap();
        assert!(algebra.clear_denominators(&associator).unwrap().0.is_plainly_zero(), "{a}, {b}, {c}");
    }
}
