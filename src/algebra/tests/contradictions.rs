//! Conditions that cannot hold together and, after the bar, the nearest that can.

use super::*;

fn are_contradictory(texts: &str) -> bool {
    let condition = |text: &str| {
        let relations = [
            ("==", Condition::Zero),
            ("!=", Condition::Nonzero),
            (">=", Condition::Nonnegative),
            (">", Condition::Positive),
        ];
        let sides = |(symbol, condition)| Some((text.split_once(symbol)?, condition));
        let ((left, right), condition) = relations.into_iter().find_map(sides).unwrap();
        (exact(&format!("({left}) - ({right})")), condition)
    };
    Conditions::new(&algebra()).are_contradictory(&texts.split(',').map(condition).collect::<Vec<_>>()).unwrap()
}

#[track_caller]
fn check(table: &str) {
    each_line(table, |line| {
        let (impossible, possible) = line.split_once('|').unwrap();
        are_contradictory(impossible) && !are_contradictory(possible)
    });
}

#[test]
fn equations() {
    check(
        "x >= y, y >= x, x != y | x >= y, x != y
         0 >= x^2, x != 0 | 0 >= x^3, x != 0
         x^2 + y^2 == 0, x^2 != 0 | x^2 - y^2 == 0, x^2 != 0
         n + p*abs(x) == 0, n != 0 | n + p*x == 0, n != 0",
    );
}

#[test]
fn roots_that_are_the_only_ones() {
    check(
        "sinh(x) == 1, x != log(1 + sqrt(2)) | sinh(z) == 1, z != log(1 + sqrt(2))
         tanh(x) == 1/2, x != atanh(1/2) | cosh(x) == 2, x != acosh(2)
         exp(x) == 2, x != log(2) | exp(z) == 2, z != log(2)
         p^2 == 1, log(p) != 0 | x^2 == 1, 2*log(x) != 0
         (x - 1)*(exp(y) + 1) == 0, x != 1 | (x - 1)*(exp(y) - 1) == 0, x != 1
         (x - 1)*sqrt(p) == 0, x != 1 | (x - 1)*sqrt(n) == 0, x != 1",
    );
}

#[test]
fn inequalities() {
    check(
        "x > 0, y > 0, 0 >= x*y | x >= 0, y > 0, 0 >= x*y
         x > y, y > v, v >= x | x >= y, y >= v, v >= x
         x == y + 1, y >= x | z == i*y + x, y >= x
         x + y == 1, x > 1, y >= 0 | x + y == 1, x >= 1, y >= 0
         p + q == 2, 3*log(p) + 3*log(q) > 0 | p + q == 2, 3*log(p) + 3*log(q) > -1/100
         p + q == 2, log(p)/3 + log(q)/3 > 0 | p + q == 3, log(p)/3 + log(q)/3 > 1/4",
    );
}
