//! The least modulus that an algebraic number other than 0 may have.

use super::*;

/// The degree and the height in bits are worked out from the rules in `algebraic.rs`, with each logarithm rounded up to
/// the length of its integer.
#[test]
fn the_bound_is_degree_times_height() {
    for (text, degree, height) in [
        ("1000003^(1/2) - 1000", 2, 10 + 20 / 2),
        ("1000003^(1/2)/7 - 1000/5", 2, 11 + 20 / 2),
        ("(1000003^(1/2) - 1)/1024", 2, 11 + 20 / 2),
        ("(1000003^(1/2) + 1023)/2", 2, 11 + 20 / 2),
        ("1000003^(1/5) + 1000003^(1/4)", 20, 2 + 20 / 4),
        ("1000003^(1/2) - 1000033^(1/2)", 4, 2 + 20 / 2 + 20 / 2),
        ("1000003^(1/2) - exp(2*pi*i/7)", 2 * 6, 2 + 20 / 2),
        ("1000003^(1/2) - exp(2*pi*i/9) - i", 2 * 12, 2 + 20 / 2),
        ("(1000003^(1/2) + 2)^(1/3) - 10", 2 * 3, 4 + (2 + 20 / 2) / 3),
        ("(1000003^(1/2) + 2)^(1/3) - (1000003^(1/2) + 2)^(-1/3)", 2 * 3, 2 + 2 * (2 + 20 / 2) / 3),
    ] {
        assert_eq!(exact(text).separation_bits(), Some((degree * height + 1).into()), "{text}");
    }
    for text in ["pi - 3", "sqrt(1 + pi)", "exp(1)", "exp(i)", "log(2)", "2^(1/3) + sqrt(1 + sqrt(1 + log(2)))", "x"] {
        assert_eq!(exact(text).separation_bits(), None, "{text}");
    }
}

/// Powers of small units come near the bound.
#[test]
fn the_smallest_numbers_are_told_from_zero() {
    for text in ["(2^(1/3) - 1)^300", "(3^(1/3) - 2^(1/3))^200", "(sqrt(1000001) - 1000)^90", "(2^(1/5) - 1)^200"] {
        let number = exact(text);
        let bits = number.separation_bits().unwrap().to_i64().unwrap();
        assert!(number.range(4096).log2_upper() > -bits, "{text}");
        assert_eq!(algebra().separate(&number, 4096), Ok(Some(false)), "{text}");
    }
}

#[test]
fn a_small_transcendental_number_is_not_taken_for_zero() {
    assert_eq!(algebra().separate(&exact("exp(1e-400) - 1"), 512), Ok(None));
    assert_eq!(algebra().separate(&exact("sqrt(1 + exp(-1000)) - 1"), 512), Ok(None));
}
