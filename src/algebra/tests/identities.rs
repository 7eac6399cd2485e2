//! Each identity is proved, and its nearest false neighbour, after the bar, is not.

use super::*;

fn decide(equation: &str) -> Option<bool> {
    let (left, right) = equation.split_once("==").unwrap();
    algebra().is_zero(&exact(&format!("({left}) - ({right})"))).unwrap()
}

#[track_caller]
fn check(table: &str) {
    each_line(table, |line| {
        let (truth, neighbour) = line.split_once('|').unwrap();
        let is_constant = !exact(&neighbour.replace("==", "+ pi*")).has_parameters();
        decide(truth) == Some(true)
            && if is_constant { decide(neighbour) == Some(false) } else { decide(neighbour) != Some(true) }
    });
}

#[test]
fn exponentials_and_fractions() {
    check(
        "cosh(z)^2 - sinh(z)^2 == 1 | cosh(z)^2 + sinh(z)^2 == 1
         sin(z + w) == sin(z)*cos(w) + cos(z)*sin(w) | sin(z + w) == sin(z)*cos(w) - cos(z)*sin(w)
         tanh(z + w) == (tanh(z) + tanh(w))/(1 + tanh(z)*tanh(w)) | tanh(z + w) == tanh(z) + tanh(w)
         tan(z/2) == sin(z)/(1 + cos(z)) | tan(z/2) == sin(z)/(1 - cos(z))
         (z^2 - 1)/(z - 1) == z + 1 | (z^2 - 1)/(z - 1) == z - 1
         (15*x + sqrt(5))/(3*sqrt(5)*x + 1) == sqrt(5) | (15*x + sqrt(5))/(3*sqrt(5)*x + 2) == sqrt(5)
         exp(z/(z + 1) + 1/(z + 1)) == exp(1) | exp(z/(z + 1) + 2/(z + 1)) == exp(1)
         exp(1/(z - 1) - 1/(z + 1)) == exp(2/(z^2 - 1)) | exp(1/(z - 1) + 1/(z + 1)) == exp(2/(z^2 - 1))
         exp(tanh(2*z)) == exp(2*tanh(z)/(1 + tanh(z)^2)) | exp(tanh(2*z)) == exp(2*tanh(z))
         exp(2*pi*i/1000003)^1000003 == 1 | exp(2*pi*i/1000003)^1000002 == 1
         exp(sqrt(2)*x)^sqrt(2) == exp(2*x) | exp(sqrt(2)*z)^sqrt(2) == exp(2*z)",
    );
}

#[test]
fn logarithms() {
    check(
        "log(exp(x)) == x | log(exp(z)) == z
         log(exp(i*u)) == i*u | log(exp(4*i*u)) == 4*i*u
         log(exp(7*i)) == 7*i - 2*pi*i | log(exp(7*i)) == 7*i
         log(p*z) == log(p) + log(z) | log(x*z) == log(x) + log(z)
         log(x^2) == 2*log(abs(x)) | log(x^2) == 2*log(x)
         log(1/p) == -log(p) | log(1/x) == -log(x)
         log(-p) == log(p) + pi*i | log(-x) == log(x) + pi*i
         log(sqrt(z)) == log(z)/2 | log(z^(3/2)) == 3*log(z)/2
         log(12/5) == 2*log(2) + log(3) - log(5) | log(12/5) == log(2) + log(3) - log(5)
         log(1 + i) == log(2)/2 + pi*i/4 | log(-1 - i) == log(2)/2 + 5*pi*i/4
         log(cosh(x)*cosh(y)) == log(cosh(x)) + log(cosh(y)) | log(cosh(z)*cosh(w)) == log(cosh(z)) + log(cosh(w))
         log(1 + exp(x)) == x + log(1 + exp(-x)) | log(1 + exp(z)) == z + log(1 + exp(-z))
         log(1 - tanh(x)^2) == -2*log(cosh(x)) | log(1 - tanh(z)^2) == -2*log(cosh(z))
         log(3 + 2*sqrt(2))^2 == 4*log(sqrt(2) - 1)^2 | log(3 + 2*sqrt(2))^2 == 2*log(sqrt(2) - 1)^2
         (3 + 2*sqrt(2))^z == (1 + sqrt(2))^(2*z) | (3 + 2*sqrt(2))^z == (-1 - sqrt(2))^(2*z)
         log(1000003*1000033*1000037*1000039*1000081) == log(1000003*1000033) + log(1000037*1000039*1000081) | log(6) == log(5)
         log(z) == log(abs(z)) + i*arg(z) | log(z) == log(abs(z)) - i*arg(conj(z))
         exp(4*log(1 + sqrt(2))/2) == 3 + 2*sqrt(2) | exp(3*log(1 + sqrt(2))/2) == 3 + 2*sqrt(2)",
    );
}

#[test]
fn powers_and_roots() {
    check(
        "sqrt(p^2) == p | sqrt(x^2) == x
         sqrt(x^2) == abs(x) | sqrt(z^2) == abs(z)
         sqrt(n*z) == sqrt(n)*sqrt(z) | sqrt(x*y) == sqrt(x)*sqrt(y)
         sqrt(1/p) == 1/sqrt(p) | sqrt(1/x) == 1/sqrt(x)
         (z^(1/2))^(1/3) == z^(1/6) | (z^2)^(1/3) == z^(2/3)
         sqrt(x^2 + 2*x + 1) == abs(x + 1) | sqrt(x^2 + 2*x + 1) == x + 1
         sqrt(1 + sinh(x)^2) == cosh(x) | sqrt(cosh(x)^2 - 1) == sinh(x)
         sqrt(cosh(p)^2 - 1) == sinh(p) | sqrt(1 - cos(p)^2) == sin(p)
         sqrt(1 - cos(x)^2) == abs(sin(x)) | sqrt(1 - cos(z)^2) == abs(sin(z))
         sqrt(1 - u^2) == sqrt(1 - u)*sqrt(1 + u) | sqrt(x^2 - 1) == sqrt(x - 1)*sqrt(x + 1)
         sqrt(p + q + 2*sqrt(p*q)) == sqrt(p) + sqrt(q) | sqrt(p + q - 2*sqrt(p*q)) == sqrt(p) - sqrt(q)
         sqrt(2*p + 1 + 2*sqrt(p^2 + p)) == sqrt(p) + sqrt(p + 1) | sqrt(2*p + 1 - 2*sqrt(p^2 + p)) == sqrt(p) - sqrt(p + 1)
         ((x + sqrt(x^2 + 1))^(1/3) - (sqrt(x^2 + 1) - x)^(1/3))/2 == sinh(asinh(x)/3) | (x - sqrt(x^2 + 1))^(1/3) == -exp(-asinh(x)/3)
         p^z*p^w == p^(z + w) | (p^z)^w == p^(z*w)
         n^p*n^q == n^(p + q) | n^n*n == n^(n + 1) + 0^n
         z^(p + 1) == z*z^p | z^p*w^p == (z*w)^p
         0^p == 0 | 0^n == 0
         (-8)^(1/3) == 1 + sqrt(3)*i | (-8)^(1/3) == -2
         sqrt(1000003)*sqrt(1000033) == sqrt(1000003*1000033) | sqrt(-1000003)*sqrt(-1000033) == sqrt(1000003*1000033)
         sqrt(2 + sqrt(3)) == (sqrt(6) + sqrt(2))/2 | sqrt(2 + sqrt(3)) == (sqrt(6) + sqrt(2))/2 + 1e-900
         (2^(1/3) - 1)^(1/3) == (1/9)^(1/3) - (2/9)^(1/3) + (4/9)^(1/3) | (2^(1/3) - 1)^(1/3) == (1/9)^(1/3) + (4/9)^(1/3)
         (2 + 11*i)^(1/3) + (2 - 11*i)^(1/3) == 4 | (2 + 11*i)^(1/3) + (2 - 11*i)^(1/3) == 4 + 1e-3000
         sqrt(5^(1/3) - 4^(1/3)) == (2^(1/3) + 20^(1/3) - 25^(1/3))/3 | sqrt(5^(1/3) - 4^(1/3)) == (25^(1/3) - 2^(1/3) - 20^(1/3))/3
         x*sqrt(3 + 2*sqrt(2)) + pi*sqrt(3 - 2*sqrt(2)) == (x + pi)*sqrt(2) + x - pi | sqrt(3 - 2*sqrt(2)) == 1 - sqrt(2)
         16*cos(2*pi/17) == sqrt(17) - 1 + sqrt(34 - 2*sqrt(17)) + 2*sqrt(17 + 3*sqrt(17) - sqrt(34 - 2*sqrt(17)) - 2*sqrt(34 + 2*sqrt(17))) | cos(pi/7) + 1e-500 == cos(pi/7)
         sqrt(i - (2 + 11*i)^(1/3)) == sqrt(2)*i | sqrt(i - (2 + 11*i)^(1/3)) == -sqrt(2)*i
         floor(sqrt(3 + 2*sqrt(2)) - sqrt(2)) == 1 | floor(sqrt(3 + 2*sqrt(2)) - sqrt(2) - 1e-100) == 1",
    );
}

#[test]
fn inverse_functions() {
    check(
        "cosh(acosh(z)) == z | acosh(cosh(x)) == x
         acosh(cosh(x)) == abs(x) | acosh(cosh(z)) == abs(z)
         sinh(acosh(z)) == sqrt(z - 1)*sqrt(z + 1) | sinh(acosh(z)) == sqrt(z^2 - 1)
         asinh(sinh(x)) == x | asinh(sinh(z)) == z
         atanh(tanh(x)) == x | atan(tan(x)) == x
         atan(tan(u)) == u | atan(tan(2*u)) == 2*u
         asin(sin(u)) == u | asin(sin(2*u)) == 2*u
         tan(atan(z)) == z | tan(2*atan(z)) == 2*z
         cos(atan(x)) == 1/sqrt(1 + x^2) | sin(atan(x)) == abs(x)/sqrt(1 + x^2)
         cos(asin(z)) == sqrt(1 - z^2) | cos(asin(z)) == -sqrt(1 - z^2)
         cos(3*acos(z)) == 4*z^3 - 3*z | cos(3*acos(z)) == 4*z^3 + 3*z
         cosh(acosh(1 + p)/2) == sqrt(1 + p/2) | sinh(acosh(1 + p)/2) == sqrt(1 + p/2)
         cos(acos(u)/2) == sqrt((1 + u)/2) | cos(acos(u)/2) == sqrt((1 - u)/2)
         atan(p) + atan(1/p) == pi/2 | atan(x) + atan(1/x) == pi/2
         atan(x) + atan(1/x) == pi/2*x/abs(x) | atan(x) - atan(1/x) == pi/2*x/abs(x)
         atan(p) - atan(q) == atan((p - q)/(1 + p*q)) | atan(p) + atan(q) == atan((p + q)/(1 - p*q))
         2*atan(exp(x)) - pi/2 == atan(sinh(x)) | 2*atan(exp(x)) == atan(sinh(x))
         asin(tanh(x)) == atan(sinh(x)) | asin(tanh(x)) == atan(cosh(x))
         asinh(x) == atanh(x/sqrt(1 + x^2)) | acosh(sqrt(1 + x^2)) == asinh(x)
         atanh(exp(-2*p)) == -log(tanh(p))/2 | atanh(exp(-2*p)) == log(tanh(p))/2
         sinh(2*p)*sinh(-log(tanh(p))) == 1 | sinh(2*p)*sinh(log(tanh(p))) == 1
         4*atan(1/5) - atan(1/239) == pi/4 | 4*atan(1/5) - atan(1/239) == pi/4 + 2*pi
         44*atan(1/57) + 7*atan(1/239) - 12*atan(1/682) + 24*atan(1/12943) == pi/4 | atan(1/2) + atan(1/3) == pi/4 + 1e-99
         atan(1) + atan(2) + atan(3) == pi | atan(1) + atan(2) + atan(3) == 0
         acos(1/3) + 2*atan(sqrt(2)) == pi | acos(1/3) == 2*atan(sqrt(2))
         asin(1/2) + acosh(-1) == pi/6 + pi*i | acosh(-1) == -pi*i
         asinh(1) == log(1 + sqrt(2)) | asinh(-1) == log(1 - sqrt(2))",
    );
}

#[test]
fn conjugates_and_moduli() {
    check(
        "conj(exp(i*x)) == exp(-i*x) | conj(exp(i*z)) == exp(-i*z)
         conj(sqrt(p + i*x)) == sqrt(p - i*x) | conj(sqrt(x)) == sqrt(x)
         conj(log(p + i*x)) == log(p - i*x) | conj(log(z)) == log(conj(z))
         abs(z)^2 == re(z)^2 + im(z)^2 | abs(z)^2 == z^2
         abs(z) == sqrt(re(z)^2 + im(z)^2) | abs(z) == re(z)
         abs(z*w + z) == abs(z)*abs(w + 1) | abs(z + w) == abs(z) + abs(w)
         abs(z^2 - 1) == abs(z - 1)*abs(conj(z) + 1) | abs(z^2 - 1) == abs(z - 1)^2
         abs(exp(z)) == exp(re(z)) | abs(exp(z)) == exp(abs(z))
         abs(1 + exp(i*x)) == 2*abs(cos(x/2)) | abs(1 + exp(i*x)) == 2*cos(x/2)
         abs((x - i)/(x + i)) == 1 | abs((z - i)/(z + i)) == 1
         abs(cosh(x + i*y))^2 == sinh(x)^2 + cos(y)^2 | abs(cosh(x + i*y))^2 == cosh(x)^2 + cos(y)^2
         sqrt(x)*conj(sqrt(x)) == abs(x) | sqrt(x)*conj(sqrt(x)) == x
         sqrt(z)*conj(sqrt(z)) == abs(z) | sqrt(z)*sqrt(conj(z)) == abs(z)
         abs(sinh(x)) == sinh(abs(x)) | abs(sin(x)) == sin(abs(x))
         log(2*cosh(x)) == abs(x) + log(1 + exp(-2*abs(x))) | log(2*cosh(x)) == x + log(1 + exp(-2*abs(x)))
         cosh(abs(x - y)) == cosh(x - y) | sinh(abs(x - y)) == sinh(x - y)
         abs(abs(x) + x) == abs(x) + x | abs(abs(x) - 1) == abs(x) - 1
         floor(x + 1) == floor(x) + 1 | floor(x + 1/2) == floor(x) + 1/2
         floor(u/3 + 1/2) == 0 | floor(u/2 + 1/2) == 0",
    );
}

#[test]
fn hidden_spins() {
    for coupling in ["z", "x", "p*log(sin(pi/6))", "p*log(sin(pi/3))", "pi*i", "1e-40", "-30", "1/3 + 2j", "0"] {
        let (a, b) = (format!("acosh(1/exp(-({coupling})))"), format!("acosh(1/exp({coupling}))"));
        let (first, second) = (format!("({a} + {b})/2"), format!("({a} - {b})/2"));
        assert_eq!(decide(&format!("cosh({first} + {second}) == exp({coupling})")), Some(true), "{coupling}");
        assert_eq!(decide(&format!("cosh({first} - {second}) == exp(-({coupling}))")), Some(true), "{coupling}");
        assert_ne!(decide(&format!("cosh({first} - {second}) == -exp({coupling})")), Some(true), "{coupling}");
    }
    let theta = "atan(exp(-x))";
    check(&format!(
        "cos({theta})^2/(cos({theta})*sin({theta})) == exp(x) | cos({theta} + pi/2)^2/(cos({theta})*sin({theta})) == exp(x)"
    ));
}

#[test]
fn star_triangle_holds_for_real_couplings_only() {
    let equation = |[a, b, c]: [&str; 3]| {
        let [all, first, second, third] = ["+ + +", "- + +", "+ - +", "+ + -"].map(|signs| {
            let terms: String = signs.split(' ').zip([a, b, c]).map(|(sign, name)| format!(" {sign} {name}")).collect();
            format!("cosh(0{terms})")
        });
        let bond = |own: &str, one: &str, other: &str| format!("log({all}*{own}/({one}*{other}))/4");
        let bonds = [bond(&first, &second, &third), bond(&second, &third, &first), bond(&third, &first, &second)];
        format!("{first} == ({all}*{first}*{second}*{third})^(1/4)*exp({} - {} - {})", bonds[0], bonds[1], bonds[2])
    };
    assert_eq!(decide(&equation(["x", "y", "v"])), Some(true));
    assert_eq!(decide(&equation(["z", "w", "v"])), None);
}
