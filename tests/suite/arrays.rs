//! Large arrays and long sums take routes of their own. Each is held against plain arithmetic in doubles or an identity,
//! with the nearest false claim beside it.

use crate::support::{certensor, folder};
use certensor::Complex64;
use std::f64::consts::PI;
use tempfile::TempDir;

fn noise(seed: u64, count: usize, is_complex: bool) -> Vec<Complex64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(|_| Complex64::new(random.f64() - 0.5, f64::from(is_complex) * (random.f64() - 0.5))).collect()
}

fn save(files: &TempDir, name: &str, shape: &[usize], entries: &[Complex64]) {
    certensor::array::save(&files.path().join(name), shape, entries, entries.iter().all(|z| z.im == 0.0)).unwrap();
}

/// Checks that every claim is as stated, and that the explanation has these words.
#[track_caller]
fn assert_as_stated(files: &TempDir, claims: &str, words: &str) {
    std::fs::write(files.path().join("a.claims"), claims).unwrap();
    certensor(files, &["check", "a.claims", "--explain", "--timeout", "600"]).ends(0, words);
}

/// That an expression is within a share of a value, and not within a tenth of that share of a value further off.
fn near(name: &str, expression: &str, value: Complex64, share: f64) -> String {
    let within = |value: Complex64| {
        format!("abs({expression} - ({:e} + i*({:e}))) < {:e}", value.re, value.im, share * value.norm())
    };
    format!("claim {name}: {}\nrefute {name}_off: {}\n", within(value), within(value * (1.0 + 3.0 * share)))
}

#[test]
fn a_packed_array_is_read_exactly() {
    let files = folder(&[]);
    let mut entries: Vec<Complex64> =
        (0..24 * 25).map(|k| Complex64::new(f64::from(k), f64::from(k % 3) / 4.0)).collect();
    entries[1].re = 0.5f64.powi(1000);
    save(&files, "m.npy", &[24, 1, 25], &entries);
    let claims = "let M = load(\"m.npy\")
        claim entries for j in range(24) for k in range(2, 25): M[j, 0, k] == 25*j + k + i*((25*j + k) % 3)/4
        claim tiny: M[0, 0, 1] == 2^-1000 + i/4
        refute real: M == conj(M)
        refute last_entry for j in range(24) for k in range(25): re(M[j, 0, k]) < 599
        claim guarded: sum(re(M[j + 1, 0, 0]) for j in range(24) if j < 23) == 25*23*12
        claim same: M == load(\"m.npy\")";
    assert_as_stated(&files, claims, "6 as stated");
    certensor(&files, &["eval", "sum(load(\"m.npy\")[j + 1, 0, 0] for j in range(24))"]).ends(2, "outside");
}

#[test]
fn large_matrices_are_enclosed_for_inequalities_and_exact_for_equations() {
    let files = folder(&[]);
    save(&files, "a.npy", &[48, 48], &noise(1, 48 * 48, false));
    let claims = "let A = load(\"a.npy\")
        let S = [[sin(x) for x in row] for row in A]
        let shift = [[1 if k == j + 1 else 0 for k in range(48)] for j in range(48)]
        claim inverse: abs(trace(inv(S) @ S) - 48) < 1e-12
        refute inverse_off: trace(inv(S) @ S) > 48 + 1e-12
        claim determinant: abs(det(A @ S)/det(A)/det(S) - 1) < 1e-12
        claim power: abs((S^70)[3, 5]/(S^35 @ S^35)[3, 5] - 1) < 1e-12
        refute power_off: abs((S^70)[3, 5]/(S^35 @ S^34)[3, 5] - 1) < 1e-12
        claim exact_power: (A^5)[3, 5] == (A^4 @ A)[3, 5]
        claim nilpotent: (sin(1)*shift)^70 == zeros([48, 48])
        claim zeros_stay: ((sin(1)*shift) @ S)[47] == zeros([48])";
    assert_as_stated(&files, claims, "8 as stated");
    let singular = "inv([[A[j % 47, k] for k in range(48)] for j in range(48)])[0, 0]";
    certensor(&files, &["eval", singular, "--with", "a.claims", "--digits", "5"]).ends(2, "singular");
}

#[test]
fn the_energy_of_a_float_chain_is_the_same_by_an_operator_and_by_local_terms() {
    const SITES: usize = 24;
    const BOND: usize = 8;
    let (files, tensor) = (folder(&[]), noise(2, SITES * 2 * BOND * BOND, true));
    save(&files, "a.npy", &[SITES, 2, BOND, BOND], &tensor);
    // The inner product of the state with itself, with the spin at one site flipped in the ket.
    let flipped = |at: usize| {
        let mut carried = vec![Complex64::ZERO; BOND * BOND];
        carried[0] = Complex64::ONE;
        for site in 0..SITES {
            let entry =
                |spin: usize, left: usize, right: usize| tensor[((2 * site + spin) * BOND + left) * BOND + right];
            let next = |end: usize| {
                let term = |(spin, j, k)| {
                    entry(spin, j, end / BOND).conj()
                        * carried[j * BOND + k]
                        * entry(spin ^ usize::from(site == at), k, end % BOND)
                };
                itertools::iproduct!(0..2, 0..BOND, 0..BOND).map(term).sum()
            };
            carried = (0..BOND * BOND).map(next).collect();
        }
        carried[0]
    };
    let energy = (0..SITES).map(|site| flipped(site) * (site + 1) as f64).sum::<Complex64>() / flipped(SITES);
    let definitions = "let A = load(\"a.npy\")
        let N = len(A)
        let psi(s) = prod(A[j, s[j]] for j in range(N))[0, 0]
        let norm = sum(abs(psi(s))^2 for s in {0, 1}^N)
        let H(s, t) = prod([[1, 0], [0, 1]] if s[j] == t[j] else [[0, j + 1], [0, 0]] for j in range(N))[0, 1]
        let by_operator = sum(conj(psi(s))*H(s, t)*psi(t) for s in {0, 1}^N for t in {0, 1}^N)/norm
        let by_terms = sum(conj(psi(s))*sum((j + 1)*psi(put(s, j, 1 - s[j])) for j in range(N)) for s in {0, 1}^N)/norm\n";
    let claims = [definitions, &near("a", "by_operator", energy, 1e-9), &near("b", "by_terms", energy, 1e-9)].concat();
    assert_as_stated(&files, &claims, "with 24 variants");
    let outside = "sum((j + 1)*sum(conj(psi(s))*psi(put(s, j, 1 - s[j])) for s in {0, 1}^N) for j in range(N))/norm";
    assert_as_stated(&files, &[definitions, &near("c", outside, energy, 1e-9)].concat(), "with 24 variants");
    let repeats =
        "sum(conj(psi(s))*sum((j + 1)*psi(put(s, j, 1 - s[j])) + psi(s) for j in range(N)) for s in {0, 1}^N)/norm";
    assert_as_stated(&files, &[definitions, &near("d", repeats, energy + 24.0, 1e-9)].concat(), "with 25 variants");
}

#[test]
fn spellings_of_a_machine_agree() {
    let (files, weights) = (folder(&[]), noise(3, 11 * 10, true));
    save(&files, "w.npy", &[10, 11], &weights);
    let psi = |state: usize| {
        let field =
            |row: &[Complex64]| (0..11).map(|k| row[k] * (1.0 - 2.0 * (state >> k & 1) as f64)).sum::<Complex64>();
        weights.chunks(11).map(|row| field(row).cosh()).product::<Complex64>()
    };
    let hopping = (0..1 << 11).map(|s| psi(s).conj() * (0..11).map(|k| psi(s ^ 1 << k)).sum::<Complex64>()).sum();
    let sector = || (0..1usize << 11).filter(|state| state.count_ones() == 5).map(psi);
    let overlap = sector().sum::<Complex64>().norm() / (462.0 * sector().map(|z| z.norm_sqr()).sum::<f64>()).sqrt();
    let definitions = "let W = load(\"w.npy\")
        let psi(s) = exp(sum(log(cosh(theta)) for theta in W @ s))
        let hopping = sum(conj(psi(s))*sum(psi(put(s, j, -s[j])) for j in range(11)) for s in {1, -1}^11)
        let v = [psi(s) for s in {1, -1}^11 if sum(s) == 1]
        let H = operator(sum(on([[0, 1], [1, 0]], j) for j in range(11)) for s in {1, -1}^11)
        let u = [psi(s) for s in basis(H)]\n";
    let claims = [
        definitions,
        &near("flips", "hopping", hopping, 1e-10),
        &near("product", "conj(u) @ (H @ u)", hopping, 1e-10),
        &near("lists", "overlap(v, [1 for t in {1, -1}^11 if sum(t) == 1])", overlap.into(), 1e-10),
    ];
    assert_as_stated(&files, &claims.concat(), "6 as stated");
    let halves = "let y = sum(log(k - 20) for k in range(8))
        claim whole: exp(-y) == 1/prod(k - 20 for k in range(8))
        claim half: abs(exp(y/4) - abs(exp(y))^(1/4)) < 1e-20
        refute quarter: abs(exp(y/8) - exp(y)^(1/8)) < 1";
    assert_as_stated(&files, halves, "3 as stated");
    let pole = "exp(sum(log(cosh(i*pi*k/18)) for k in range(10)))";
    certensor(&files, &["eval", pole]).ends(2, "logarithm of 0");
}

#[test]
fn a_wave_function_is_read_from_one_table_at_changed_configurations() {
    let (files, weights) = (folder(&[]), noise(4, 12 * 20, true));
    save(&files, "w.npy", &[20, 12], &weights);
    let field = |row: &[Complex64], state: usize| {
        (0..12).map(|k| row[k] * (1.0 - 2.0 * (state >> k & 1) as f64)).sum::<Complex64>()
    };
    let machine =
        |hidden, state| weights.chunks(12).take(hidden).map(|row| field(row, state).cosh()).product::<Complex64>();
    let (amplitude, short) = (|state| machine(20, state) * field(&weights, state).exp(), |state| machine(9, state));
    let psi = Vec::from_iter((0..1 << 12).map(amplitude));
    let sum = |term: &dyn Fn(usize) -> Complex64| (0..1 << 12).map(term).sum::<Complex64>();
    let hops = |s: usize| (0..12).map(|k| psi[s ^ 1 << k] * (k + 1) as f64).sum::<Complex64>();
    let swapped = |s: usize| if (s ^ s >> 7) & 1 == 1 { s ^ (1 | 1 << 7) } else { s };
    let definitions = "let W = load(\"w.npy\")
        let psi(s) = exp(W[0] @ s)*prod(cosh(theta) for theta in W @ s)
        let short(s) = prod(cosh(theta) for theta in W[:9] @ s)
        let log_psi(s) = W[0] @ s + sum(log(cosh(theta)) for theta in W @ s)
        let hops(s) = sum((j + 1)*psi(put(s, j, -s[j])) for j in range(12))\n";
    let energy = sum(&|s| psi[s].conj() * hops(s));
    let cases = [
        ("abs(psi(s))^2*(hops(s)/psi(s))", energy),
        ("exp(2*re(log_psi(s)))*sum((j + 1)*exp(log_psi(put(s, j, -s[j])) - log_psi(s)) for j in range(12))", energy),
        ("abs(short(put(s, 2, -s[2]))*psi(s)/short(s))", sum(&|s| (short(s ^ 4) * psi[s] / short(s)).norm().into())),
        ("re(conj(psi(s))*hops(s))", energy.re.into()),
        ("abs(hops(s))^2", sum(&|s| hops(s).norm_sqr().into())),
        (
            "abs(psi(s) - 2*psi(put(put(s, 0, s[7]), 7, s[0])))",
            sum(&|s| (psi[s] - 2.0 * psi[swapped(s)]).norm().into()),
        ),
        ("abs(psi(s) - 2*psi(put(s, 3, -1)))", sum(&|s| (psi[s] - 2.0 * psi[s | 1 << 3]).norm().into())),
        ("abs(psi(s) + psi(put(s, 3, s[3]*s[4])))", sum(&|s| (psi[s] + psi[s ^ (s >> 1 & 1 << 3)]).norm().into())),
    ];
    let claim = |(place, (term, value))| {
        near(&format!("c{place}"), &format!("sum({term} for s in {{1, -1}}^12)"), value, 1e-10)
    };
    let least = psi.iter().map(|z| z.norm()).fold(f64::INFINITY, f64::min);
    let bounds = [("claim above", 1.0 - 1e-9), ("refute below", 1.0 + 1e-9)]
        .map(|(head, share)| format!("{head} for s in {{1, -1}}^12: abs(psi(s)) > {:e}\n", least * share));
    let claims: String = cases.into_iter().enumerate().map(claim).chain(bounds).collect();
    assert_as_stated(&files, &[definitions, &claims].concat(), "tabulated a wave function");
    let vanishing = "sum(1/(psi(s)*(s[0] + s[5])) for s in {1, -1}^12)";
    certensor(&files, &["eval", vanishing, "--with", "a.claims"]).ends(2, "division by zero");
}

#[test]
fn long_sums_of_functions_hold_their_values() {
    let sum = |term: &dyn Fn(f64) -> Complex64| (0..70_000).map(|k| term(f64::from(k))).sum::<Complex64>();
    let mixed =
        sum(&|k| ((-k / 9000.0).exp() * k.atan() * k.sqrt() + if k > 0.0 { k.sin() * k.ln() / k } else { 0.0 }).into());
    let wave = sum(&|k| Complex64::new(-k / 5000.0, k / 7.0).exp() / Complex64::new(k + 1.0, 2.0).powi(2));
    // Some of these roots are imaginary.
    let roots = sum(&|k| Complex64::from(k - 100.0).sqrt() * (k / 1e4).tanh());
    let claims = [
        ("exp(-k/9000)*atan(k)*sqrt(k) + (sin(k)*log(k)/k if k > 0 else 0)", mixed),
        ("exp(-k/5000 + i*k/7)/(k + 1 + 2*i)^2", wave),
        ("sqrt(k - 100)*tanh(k/10000)", roots),
    ];
    let claim = |(place, (term, value))| {
        near(&format!("c{place}"), &format!("sum({term} for k in range(70000))"), value, 1e-10)
    };
    assert_as_stated(&folder(&[]), &claims.into_iter().enumerate().map(claim).collect::<String>(), "6 as stated");
}

#[test]
fn the_logarithm_of_a_negative_term_keeps_its_imaginary_part() {
    let claims =
        near("angles", "sum(im(log(k - 500.5) + i*k) for k in range(1000))", (499_500.0 + 501.0 * PI).into(), 1e-10);
    assert_as_stated(&folder(&[]), &claims, "2 as stated");
}

/// The ring of Majumdar and Ghosh has two ground states, with different momenta.
#[test]
fn a_frustrated_ring_is_cut_by_its_symmetries() {
    let claims = "let swap = [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
        let H(J) = operator(sum(on(swap, [j, (j + 1) % 12]) + J*on(swap, [j, (j + 2) % 12]) for j in range(12))
                            for s in {1, -1}^12 if sum(s) == 0)
        claim dimers: abs(energy(H(1/2))) < 1e-15
        refute lower: energy(H(1/2)) < -1e-15
        claim unique: abs(ground(H(2/5)) @ (H(2/5) @ ground(H(2/5))) - energy(H(2/5))) < 1e-12";
    assert_as_stated(&folder(&[]), claims, "with 24 symmetries");
}
