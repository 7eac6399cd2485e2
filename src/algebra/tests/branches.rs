//! Each function on each axis, half axis and quadrant, where its rules and its signs change.

use super::points::{fits, on_grid};
use super::*;

const OPERANDS: &str =
    "x p -p n -n u 2*u 1+n -1-n n-1 1-n i*x i*p -i*p i*u p+i*x i*p-1 -i*p-1 x-i i*n-1 p+i*n p-i*n -p-i*n 1/x i/x z";

/// Whether the form has the text's values, and these have the signs that are claimed for it.
fn is_right(text: &str) -> bool {
    let (form, grid) = (exact(text), on_grid(text));
    fits(algebra().signs(&form).unwrap(), &grid)
        && grid.iter().all(|(point, value)| point.enclose(&form).overlaps(value))
}

#[track_caller]
fn check_on_every_operand(patterns: &str) {
    let texts = patterns.split(' ').flat_map(|pattern| {
        OPERANDS.split(' ').map(move |operand| pattern.replace('A', &format!("({operand})")) + "\n")
    });
    each_line(&texts.collect::<String>(), is_right);
}

#[test]
fn functions_have_the_signs_that_are_claimed() {
    check_on_every_operand("log(A) arg(A) asin(A) atan(A) asinh(A) acosh(A) atanh(A) floor(re(A)) A^p A^(i*p) A^(n+i)");
}

#[test]
fn conjugates_cross_no_cut() {
    check_on_every_operand(
        "conj(log(A)) conj(asin(A)) conj(atan(A)) conj(asinh(A)) conj(acosh(A)) conj(atanh(A)) conj(A^(5/3)) conj(A^(-1/2))",
    );
}

#[test]
fn factors_leave_roots_and_moduli_with_their_turns() {
    check_on_every_operand(
        "abs(A) sqrt(A^2) sqrt(A^3*y) log(A^6) (A^5)^(1/3) log(A*sqrt(A)^3) exp(atanh(A)) exp(i*atan(A)/2)",
    );
}

#[test]
fn refined_roots_keep_their_values() {
    let table = "sqrt((x + 1)^3) | sqrt((x + 1)^2*(y + 2)) + sqrt(x + 1) | log((p + i)^2) + log(p + i) | sqrt(-(p + 1)^3)
        | sqrt((i*sin(x))^3) | sqrt((1 - exp(p))^3) | sqrt(sin(x)^2) | sqrt((exp(i*u) - exp(-i*u))^6) | log(sin(u)^3)
        | sqrt(sin(u/2 + 1)^3) | log(sin(u/2 + 1)) + log(sin(u/2 + 1)*y) | sqrt(y*(log(1 + p) + 1)^3/(p + 2))
        | sqrt(y*sqrt(-p - 1)^3) | log(y/(i*p + i)) | sqrt(y/sin(u/2 + 1)) | log(sqrt(2) - 2) | log(i - i*sqrt(3)) | log(1 + 2*i)
        | sqrt(y*(sqrt(2) - 2)) | sqrt(y*(2 - sqrt(2))) | log(acosh(u)^3) | sqrt(y*acosh(u)^2) | sqrt(i*z*conj(z))
        | sqrt(y*(1 + 1e-9*i))";
    each_line(&table.replace('|', "\n"), |text| {
        let refined = algebra().refine(&exact(text)).unwrap();
        is_right(text) && on_grid(text).iter().all(|(point, value)| point.enclose(&refined).overlaps(value))
    });
}

#[test]
fn a_number_pairs_with_the_same_power_of_its_conjugate_only() {
    let table = "z*conj(z) | z^2*conj(z) | z*conj(z)^2 | z^2*conj(z)^2 | conj(z)/z | 1/(z*conj(z)) | z^3*conj(z)^2
        | sqrt(z)*conj(sqrt(z)) | z^(3/2)*conj(sqrt(z)) | z^2*conj(sqrt(z)) | z^(5/2)*conj(z^(1/3))^2 | sqrt(z)*conj(z)^2";
    each_line(&table.replace('|', "\n"), is_right);
}
