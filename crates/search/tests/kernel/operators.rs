//! Random claims about chains of every length: true by construction, and then false from a late length on.

use crate::support::{assert_not_proved, assert_proved, assert_refuted, certified, lead, seeds};
use fastrand::Rng;

const DEFINITIONS: &str = "
let bit = {0, 1}
let I2 = eye(2)
let O2 = zeros([2, 2])
let site(M, j, N) = kron((M if k == j else I2) for k in range(N))
let padded(M, j, N) = kron(eye(2^j), M, eye(2^(N - 1 - j)))
let mpo(W, N) = [[prod(W[:, :, s[k], t[k]] for k in range(N))[len(W) - 1, 0] for t in bit^N] for s in bit^N]
let whole(H, N) = operator(H for s in bit^N)
";

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

/// A matrix on one site that is not 0.
fn matrix(rng: &mut Rng) -> String {
    let [a, b, c] = [(); 3].map(|()| pick(rng, &["0", "0", "1", "-1", "2", "i"]));
    format!("[[{a}, {}], [{b}, {c}]]", pick(rng, &["1", "-2", "g"]))
}

/// One of the spellings of `A` and `B` on each bond, and `C` on each site.
fn hamiltonian(rng: &mut Rng, [a, b, c]: [&str; 3], is_ring: bool) -> String {
    let (next, bonds) = if is_ring { ("(j + 1) % N", "N") } else { ("j + 1", "N - 1") };
    let field = format!("sum(on({c}, j) for j in range(N))");
    match rng.usize(..if is_ring { 4 } else { 6 }) {
        0 => format!("whole(sum(on(kron({a}, {b}), [j, {next}]) for j in range({bonds})) + {field}, N)"),
        1 => format!("whole(sum(on({b}, {next}) @ on({a}, j) for j in range({bonds})) + {field}, N)"),
        2 => format!("(sum(site({a}, j, N) @ site({b}, {next}, N) for j in range({bonds})) + whole({field}, N))"),
        3 => format!("whole(sum(on(kron({b}, {a}), [j, (j - 1) % N]) for j in range(N - ({bonds}), N)) + {field}, N)"),
        4 => format!("mpo([[I2, O2, O2], [{b}, O2, O2], [{c}, {a}, I2]], N)"),
        _ => format!(
            "(sum(kron(eye(2^j), {a}, {b}, eye(2^(N - j - 2))) for j in range(N - 1)) + sum(padded({c}, j, N) for j in range(N)))"
        ),
    }
}

/// Two sides that are equal at every length from 3 on.
fn identity(rng: &mut Rng) -> [String; 2] {
    let ([a, b, c, m], is_ring) = ([(); 4].map(|()| matrix(rng)), rng.bool());
    let kind = rng.usize(..4);
    let mut of = |terms: [&str; 3]| hamiltonian(rng, terms, is_ring);
    let h = of([&a, &b, &c]);
    match kind {
        0 => [h, of([&a, &b, &c])],
        1 => [format!("dagger({h})"), of([&a, &b, &c].map(|x| format!("dagger({x})")).each_ref().map(String::as_str))],
        // A commutator with a sum over the sites is a derivation.
        2 => {
            let total = format!("whole(sum(on({m}, j) for j in range(N)), N)");
            let [da, db, dc] = [&a, &b, &c].map(|x| format!("({m} @ {x} - {x} @ {m})"));
            [format!("{total} @ {h} - {h} @ {total}"), format!("{} + {}", of([&da, &b, &dc]), of([&a, &db, "O2"]))]
        }
        // The same change of basis at each site.
        _ => {
            let (gauge, inverse) = ("[[1, 2], [0, 1]]", "[[1, -2], [0, 1]]");
            let (all, changed) = (
                format!("kron({gauge} for j in range(N))"),
                [&a, &b, &c].map(|x| format!("({gauge} @ {x} @ {inverse})")),
            );
            [format!("{all} @ {h}"), format!("{} @ {all}", of(changed.each_ref().map(String::as_str)))]
        }
    }
}

/// An operator that is 0 on fewer than `late` sites, and not on so many.
fn latecomer(rng: &mut Rng, late: usize) -> String {
    let (flip, last) = ("[[0, 1], [0, 0]]", late - 1);
    let terms = match rng.usize(..4) {
        0 => format!("sum(on({flip}, j) for j in range(N) if j == {last})"),
        1 => format!("sum(on({flip}, j) for j in range(N) if j < N - {last})"),
        2 => format!("sum(on(kron({flip}, I2), [j, k]) for k in range(N) for j in range(k) if k - j >= {last})"),
        _ => format!("prod(N - k for k in range({late}))*on({flip}, N - 1)"),
    };
    format!("whole({terms}, N)")
}

#[test]
fn an_identity_of_operators_is_proved_and_its_late_failure_is_not() {
    for seed in seeds(8) {
        let rng = &mut Rng::with_seed(seed);
        let ([left, right], late) = (identity(rng), rng.usize(4..14));
        let claim = format!("{DEFINITIONS}claim it for g in Real for N in at_least(3): {left} == {right}");
        assert_proved(&claim, "1; 3");
        let spoiled = format!("{claim} + {}", latecomer(rng, late));
        assert_not_proved(&spoiled, "1; 3");
        if late == 4 {
            assert_refuted(&spoiled, "1; 4");
        }
    }
}

/// A number that depends on the site `k` and on the spins near it.
fn local(rng: &mut Rng, depth: usize) -> String {
    let site = pick(rng, &["k", "k", "(k + 1) % N", "(k - 1) % N", "(k + 2) % N", "0", "N - 1"]);
    let condition = pick(rng, &["k % 2 == 0", "k < 2", "k == N - 2", "k % 3 != 1", "s[k] == 1", "k + 1 < N"]);
    match rng.usize(..if depth == 0 { 3 } else { 7 }) {
        0 | 1 => format!("s[{site}]"),
        2 => pick(rng, &["2", "(-1)^k", "(k % 3)", "i", "1/2"]).to_owned(),
        3 => format!("({} + {})", local(rng, depth - 1), local(rng, depth - 1)),
        4 => format!("{}*{}", local(rng, depth - 1), local(rng, depth - 1)),
        5 => format!("({} if {condition} else {})", local(rng, depth - 1), local(rng, depth - 1)),
        _ => format!("[1, -2][s[{site}]]"),
    }
}

/// A number that depends on the whole chain.
fn global(rng: &mut Rng, depth: usize) -> String {
    let range = pick(rng, &["N", "N", "N - 1", "1, N", "2, N - 1"]);
    let [a, b] = [(); 2].map(|()| local(rng, 2));
    match rng.usize(..if depth == 0 { 6 } else { 10 }) {
        0 => format!("sum({}*{a} for k in range({range}))", pick(rng, &["1", "k", "2^k", "(N - k)", "0^k"])),
        1 => format!("prod(1 + {a} for k in range({range}))"),
        2 => format!("prod([[1, {a}], [{b}, 0]] for k in range(N))[{}, s[0]]", rng.usize(..2)),
        3 => format!("sum(s[j]*{a} for k in range({range}) for j in range(k))"),
        4 => pick(rng, &["(sum(s) % 3)", "(1 if sum(s) < 2 else N)", "2^sum(s)", "i^sum(s)", "(N // 2)", "s[N - 2]"])
            .to_owned(),
        5 => format!("(1 if all({a} != 1 for k in range({range})) else 3)"),
        6 => format!("({} - {})", global(rng, depth - 1), global(rng, depth - 1)),
        7 => format!("{}*{}", global(rng, depth - 1), global(rng, depth - 1)),
        8 => format!("conj({})", global(rng, depth - 1)),
        _ => format!("abs({})^2", global(rng, depth - 1)),
    }
}

/// At one length the automaton has the value that plain evaluation gives, which tests each rewriting of a step.
#[test]
fn an_automaton_has_the_value_of_its_term() {
    let mut proved = 0;
    for seed in seeds(24) {
        let rng = &mut Rng::with_seed(seed);
        let (term, length) = (global(rng, 1), rng.usize(4..8));
        let claim = |error: u32| {
            format!(
                "let total(N) = sum(({term})*prod(1 + s[k]*(2 + k % 2) for k in range(N)) for s in {{0, 1}}^N)
                claim it for N in at_least(3): (total(N) - total({length}) + {error})*(1 if N == {length} else 0) == 0"
            )
        };
        proved += usize::from(certified(&claim(0), &lead(true, "3")).is_ok());
        assert_not_proved(&claim(1), "3");
    }
    assert!(4 * proved >= 3 * seeds(24).count(), "only {proved} were proved");
}
