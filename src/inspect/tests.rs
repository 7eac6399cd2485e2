use super::*;
use crate::syntax::Program;

fn ranks(columns: usize, entries: &[&str]) -> Rank {
    let budget = Budget::generous();
    let entries: Vec<_> = entries.iter().map(|text| Entry::parse(text, &budget).unwrap()).collect();
    Ranks::new(&budget).of(nonzero(&entries, columns).collect())
}

#[test]
fn a_rank_is_exact_however_near_the_next() {
    assert_eq!(ranks(2, &["1", "i", "i", "-1"]), Rank(1, 1));
    assert_eq!(ranks(2, &["1", "i", "i", "-1 + 1e-90"]), Rank(2, 2));
    assert_eq!(ranks(2, &["pi", "2*pi", "pi/2", "pi"]), Rank(1, 1));
    assert_eq!(ranks(2, &["pi", "2*pi", "pi/2", "pi + 1e-90"]), Rank(2, 2));
}

#[test]
fn a_lone_entry_counts_only_if_it_is_not_zero() {
    assert_eq!(ranks(3, &["pi", "0", "0", "1", "1", "1", "2", "1", "1"]), Rank(2, 2));
    assert_eq!(ranks(2, &["1", "0", "1", "0"]), Rank(1, 1));
    assert_eq!(ranks(2, &["1", "0", "0", "log(6) - log(2) - log(3)"]).0, 1);
}

#[test]
fn without_time_a_rank_has_only_its_plain_bounds() {
    let spent = Budget::new(std::time::Duration::ZERO, 1 << 30);
    assert_eq!(Ranks::new(&spent).of(nonzero(&[Entry::ONE; 6], 3).collect()), Rank(0, 2));
}

/// Each network as its factors, with a `*` after each spin that is summed.
fn factors(text: &str) -> Vec<String> {
    let program = Program::from_source("test", text, &[]).unwrap();
    let spelled = |network: &Network| {
        let spin = |&spin: &usize| {
            let Spin { name, place, is_summed } = &network.spins[spin];
            format!(
                "{name}{}{}",
                place.map(|place| place.to_string()).unwrap_or_default(),
                ["", "*"][usize::from(*is_summed)]
            )
        };
        network.factors.iter().map(|factor| factor.iter().map(spin).collect::<String>()).collect::<Vec<_>>().join(" ")
    };
    networks(&program, &program.statements()[0], &Budget::generous()).unwrap().iter().map(spelled).collect()
}

#[test]
fn a_sum_gives_the_spins_that_meet() {
    let ring =
        "claim ring for N in at_least(1): sum(exp(sum(s[k]*s[(k + 1) % N] for k in range(N))) for s in {-1, 1}^N) > 0";
    assert_eq!(factors(ring), ["s0*s1* s0*s3* s1*s2* s2*s3*"]);
    let machine = "show m for s in {-1, 1}^2: sum(exp(s @ [[1, 0], [2, 3]] @ h) for h in {0, 1}^2)";
    assert_eq!(factors(machine), ["s0h0* s1h0* s1h1*"]);
    let fourier = "show f for a, b in {0, 1}^2: sum(exp(2*pi*i/3*h*(a + b)) for h in range(3))";
    assert_eq!(factors(fourier), ["ah* bh*"]);
    assert_eq!(factors("claim gauss: sum(k for k in range(4)) == 6"), [""; 0]);
}

#[test]
fn a_count_that_rounds_up_gets_the_next_exponent() {
    let counts = [200_000.0 * 2f64.log10(), 9.94e20f64.log10(), 40.0].map(norm::power_of_ten);
    assert_eq!(counts, ["1.0e60206", "9.9e20", "1.0e40"]);
}
