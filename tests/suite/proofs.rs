//! The shipped proofs hold, their snapshots are current, and none of them would hold whatever it said.

use crate::support::{certensor, claims_files, on_large_stack, root};
use certensor::budget::Budget;
use certensor::decide::{self, Verdict};
use certensor::syntax::{Program, Role, Statement};
use std::fs;

/// For each claim, a piece of its text and the same with one sign or constant changed.
const MUTATIONS: &[(&str, &str, &str)] = &[
    ("eq5", "+ pi*i*b", "- pi*i*b"),
    ("eq6", "+ pi*b[k]", "- pi*b[k]"),
    ("eq8_orthonormal", "else 0", "else 1"),
    ("eq_a1", "b - s", "b + s"),
    ("eq_a3", "pi/2", "pi/3"),
    ("eq9", "(a - b)", "(a + b)"),
    ("eq10", "- s[k]", "+ s[k]"),
    ("eq11", "c^N", "(-c)^N"),
    ("eq12", "cell(x)", "cell(-x)"),
    ("eq13", "c * T", "-c * T"),
    ("eq13_gauge", "/ c", "/ (2*c)"),
    ("ranks", "[1, 2, 1]", "[1, 1, 1]"),
    ("norm", "(-1/3)", "(1/3)"),
    ("energy", "-2*N/3", "-2*N/5"),
    ("lemma_c1", "+ V2", "- V2"),
    ("lemma_c1_digits", "/ 2 within", "/ (2 + 1e-990) within"),
    ("eq21", "- asech", "+ asech"),
    ("eq_c10", "N % 2 == 0", "N % 2 == 1"),
    ("eq_b4_rank", "<= 2", "<= 1"),
    ("eq_b4_rank_reached", "== 2", "== 3"),
    ("true_bound", "n_h1 + n_g1", "n_h1 + 0*n_g1"),
    ("true_bound_reached", "2^min", "3^min"),
    ("eq23", "== U", "== -U"),
    ("fig4_at_a_tenth", "0.999", "0.9991"),
    ("fig4_at_one", "0.9", "0.92"),
    ("summed_rbm", "2^4", "2^3"),
    ("fig4_up_to_a_tenth", "0.999^", "1.001^"),
    ("fig4_up_to_one", "0.9^", "0.999^"),
    ("modes_orthonormal", "(1 if a == b", "(2 if a == b"),
    ("waves_diagonalise", "exp(-2*pi", "exp(2*pi"),
    ("xxz_overlap_corrected", "0.986", "0.987"),
    ("eq30", "0.999", "0.9994"),
    ("eq31", "0.998", "0.9986"),
    ("xx_eigenstate", "xxz(N, 1/4)", "xxz(N, 1/5)"),
    ("xx_energy", "pi/N", "pi/(N + 1)"),
    ("aklt_lowest", "/3", "/5"),
    ("aklt_unique", "aklt(s)", "abs(aklt(s))"),
    ("haldane_shastry_lowest", "+ 5", "- 5"),
    ("haldane_shastry_unique", "1/2", "1/3"),
    ("eq8_couples_spins", "== components", "== -components"),
    ("eq11_projected", "12*sqrt", "6*sqrt"),
    ("eq11_layers", "+ second_biases", "- 2*second_biases"),
    ("eq_c2", "+ V2", "- V2"),
    ("eq_c3", "exp(-V)", "exp(V)"),
    ("eq_c5", "+ t*V2", "- t*V2"),
    ("eq_c6", "- asech", "+ asech"),
    ("eq_c10_any_length", "2*pi", "4*pi"),
    ("eq_c9", "i^(N/2)", "(-i)^(N/2)"),
    ("eq_c11", "- i*coupling", "- coupling"),
    ("eq19_corrected", "s, 1)", "s, 2)"),
    ("eq16_branch", "- z(N, n)", "+ z(N, n)"),
    ("eq17", "3*N - 2", "3*N + 2"),
    ("eq17_principal_special", "{1/2, 1}", "{1/4, 1}"),
    ("eq18", "sine_form(N, alpha", "sine_form(N, -alpha"),
    ("eq17_haldane_shastry", "1/2", "1/3"),
    ("haldane_shastry_energy", "+ 5", "- 5"),
    ("marshall_as_bias", "s[k] - 1", "s[k] + 1"),
    ("eq22_corrected", "range(4)", "range(5)"),
    ("eq22_diagonal", "trace(U)/2", "trace(U)"),
    ("eq25", "- 3*", "- 2*"),
    ("eq26", "s[j]*s[l]", "s[j]*s[j]"),
    ("eq27_factors", "2^M", "3^M"),
    ("eq27_error", "/12", "/13"),
    ("fourth_cumulant", "- 2*", "+ 2*"),
    ("eq33", "- alpha*log(2)", "+ alpha*log(2)"),
    ("eq33_constant", "-N", "N"),
    ("eq35", "x - y", "x + y"),
    ("eq28_modes", "== eye", "== -eye"),
    ("eq32", "/ 2", "/ 4"),
    ("eq_b3", "s[r])", "1 - s[r])"),
    ("eq_b5", "s, 1)", "s, 0)"),
    ("eq_b9", "b10(W", "b10(-W"),
    ("eq_b11", "b12_V(W, B", "b12_V(W, -B"),
    ("eq_b7_rank_corrected", "8, 0", "7, 0"),
    ("rank_one_corrected", "k == 8", "k == 6"),
    ("printed_bound_special", "put(W, 8", "put(W, 6"),
    ("one_layer_rank", "0, 0)", "0, 1)"),
    ("eq_d1", "k + 1", "k + 2"),
    ("eq_d3", "A[x], 4)", "A[x], 2)"),
    ("eq_d4", "[S for", "[S + 1 for"),
    ("eq_d5_needs_a_constant", "!= 1", "!= 2"),
    ("eq_d11_corrected", "+ q @ W", "- q @ W"),
    ("eq_d6", "a1 + a2", "a1 - a2"),
    ("eq_d7", "concat(b1, b2)", "concat(b1, -b2)"),
    ("matrix_form", "exp(M", "exp(-M"),
    ("eq_d18_two_spins", "/ 2)", "/ 3)"),
    ("theorem_d3_machine", "== peaks(f, 2, least(f), L", "== peaks(f, 2, least(f), 2*L"),
    ("eq_d21_limit", "(1 + L)", "(2 + L)"),
    ("eq_d22", "4/epsilon", "1/epsilon"),
    ("eq_d23_fixed_weights", "1/3", "0.34"),
    ("eq_d23", "t^2", "t^0"),
    ("eq_d24", "+ pi/4", "+ pi/2"),
    ("eq_d24_hidden", "h1 + h2", "h1 + 2*h2"),
    ("eq_d24_singular", "x - 1", "x + 1"),
    ("theorem_d4", "prod(s)*V", "-prod(s)*V"),
    ("lemma_d5", "V*prod", "-V*prod"),
    ("eq_d28", "+ 1", "- 1"),
    ("eq_d29_corrected", "/ 8", "/ 4"),
    ("lemma_d6", "V*prod", "-V*prod"),
    ("eq_d33_corrected", "1 + sum", "1 - sum"),
    ("eq_d34_corrected", "V/16*e3", "V/8*e3"),
    ("lemma_d7", "V*prod", "-V*prod"),
    ("eq_d37", "- negative", "+ negative"),
    ("eq_d41", "+ abs(y)", "- abs(y)"),
    ("eq_d48", "+ abs(y)", "+ abs(y)/2"),
    ("eq_d42_padding", "-log", "log"),
    ("eq_d42_switch", "- Nm*", "+ Nm*"),
    ("eq_d43_corrected", "+ log(Nm)", "- log(Nm)"),
    ("switch_factors", "A - B", "B - A"),
    ("eq_d44", "- value", "+ value"),
    ("theorem_d8_counts", "6*n", "5*n"),
    ("eq_d39", "epsilon/2", "epsilon/2000"),
    ("theorem_d8", "== A", "== -A"),
    ("eq_d49", "+ i*", "- i*"),
    ("eq_d51", "5*n", "4*n"),
    ("theorem_d9_counts", "H1(n, k)", "H1(n, k) - 1"),
    ("corollary_d9_1", "54*", "52*"),
    ("eq_d59_corrected", "^2 for S", "^4 for S"),
    ("eq_d62_numerator", "A + eps", "A - eps"),
    ("eq_d62_corrected", "2*re", "re"),
    ("cancelling_norm", "4^", "2^"),
    ("exponential_growth", "== epsilon", "== -epsilon"),
    ("jordan_norm", "16", "4"),
    ("cubic_growth", "N - 3", "N - 4"),
    ("telescoping", "y < x", "y > N"),
    ("lemma_d10_bound", "2*((1 + 2*sqrt(3)", "2*((1 + 0.1*sqrt(3)"),
    ("lemma_d10_canonical", "2*N*epsilon", "N*epsilon/2"),
    ("theorem_d11_ring", "tensor_of(M)", "tensor_of(-M)"),
    ("eq_d65", "/2^N", "/1^N"),
    ("vanishing_spin", "1 - 2", "1 + 2"),
    ("exact_factors", "mask[k] == 1", "mask[k] == 0"),
    ("exact_tensor", "times(Z, exact", "times(vanishing([0, 0, 1]), exact"),
    ("sesquilinear", "c*inner", "conj(c)*inner"),
    ("sequence_basis", "else 0", "else 1"),
    ("basis_projection", "^2", "^3"),
    ("born_normalised", "== 1", "== 2"),
    ("ansatz_bound", "+ dagger", "- dagger"),
    ("kl_is_likelihood", ") - sum", ") + sum"),
    ("sample_likelihood", "2*sum", "3*sum"),
    ("isometry_definitions", "- eye", "+ eye"),
    ("pulled_back_metric", "g[j, k]", "g[k, j]"),
    ("no_smaller_target", "<= w", "< w"),
    ("tensor_components", "->xyzt", "->ztxy"),
    ("sphere", "+ im", "- im"),
    ("isometry_dimension", "(w - v)^2", "(w - v)"),
    ("grassmannian_corrected", "grassmannian_dimension(v, w)", "grassmannian_dimension(v, w + 1)"),
    ("layers", "eye(w), m", "2*eye(w), m"),
    ("adjoint_layers", "dagger(m)", "transpose(m)"),
    ("cycle_is_trace", "k + 1", "k + 2"),
    ("feynman_diagram", "A @ B", "A @ transpose(B)"),
    ("chain_is_isometry", "== eye", "== 2*eye"),
    ("tree_pullback", "r[c, d]", "r[d, c]"),
    ("mera_pullback", "mix(pi/4)", "mix(0)"),
    ("flow_keeps_expectation", "up(u", "up(conj(u)"),
    ("synonyms_merge", "sin(2*t)/2", "sin(2*t)"),
    ("synonyms_return", "+ sin", "- sin"),
    ("kl_not_negative", " and sum(g) == 1", " and sum(g) == 2"),
    ("eq_d18", "/ 2", "/ 3"),
    ("positive_definite", "> 0", "> 1"),
    ("born_rule", "psi) == 1", "psi) == 4"),
    ("image_projection", "== v", "== w"),
    ("composition", "(g @ f)", "(2*g @ f)"),
    ("unitary_group", "dagger(u)", "2*dagger(u)"),
    ("tensor_product", "kron(f, g)", "kron(f, 2*g)"),
    ("homogeneous", "-conj(b)", "conj(b)"),
    ("reduced_space", "dagger(u @ g)", "transpose(u @ g)"),
    ("tree_is_isometry", "splits(r)", "splits(2*r)"),
    ("mera_is_isometry", "mixes(m)", "mixes(2*m)"),
    ("flow_down", "down(u", "down(conj(u)"),
    ("eq2", "2*cosh", "2*sinh"),
    ("eq2_bits", "1 + exp", "1 - exp"),
    ("eq1_two_layers", "b + U", "b - U"),
    ("eq8_coefficients", "a, 1/2, b", "-a, 1/2, b"),
    ("rbm_ground_state", "-2*N/3", "-2*N/5"),
    ("rbm_norm", "-72", "72"),
    ("aklt_gap", "E/5", "2*E"),
    ("aklt_gap_short", "E/5", "2*E"),
    ("eq27_order", "/ 2", "/ 3"),
    ("eq_d24_every_length", "1 + prod", "1 - prod"),
    ("eq_d24_complex", "1 + p", "1 - p"),
    ("theorem_d4_network", "C(v)/4", "C(v)/2"),
];

#[test]
fn the_proofs_are_as_stated_and_their_snapshots_current() {
    let run = certensor(root(), &["report", "proofs", "--out", "snapshots", "--check", "--timeout", "900"]);
    assert_eq!(run.code, Some(0), "{}", run.transcript);
    let snapshots = fs::read_dir(root().join("snapshots")).unwrap().count();
    assert_eq!(snapshots, claims_files("proofs").len(), "a snapshot has outlived its file");
}

/// Runs `check` on each claim of `proofs/` and on its twin, as the same statement of two programs.
fn for_each_twin(mut check: impl FnMut([(&Program, &Statement); 2]) + Send) {
    let mut tried = 0;
    for path in claims_files("proofs") {
        let (text, original) = (fs::read_to_string(&path).unwrap(), Program::load(&path, &[]).unwrap());
        for (at, claim) in original.statements().iter().enumerate().filter(|each| each.1.role == Role::Claim) {
            let (name, source) = (&claim.name, original.text(claim.span));
            let (_, old, new) = MUTATIONS.iter().find(|each| each.0 == name).unwrap_or_else(|| panic!("add {name}"));
            let changed = text.replace(source, &source.replacen(old, new, 1));
            assert_ne!(changed, text, "{name} does not contain `{old}`");
            let twin = Program::from_source(&path, &changed, &[]).unwrap();
            on_large_stack(|| check([(&original, claim), (&twin, &twin.statements()[at])]));
            tried += 1;
        }
    }
    assert_eq!(tried, MUTATIONS.len());
}

#[test]
fn each_claim_is_refuted_after_one_small_change_and_neither_takes_the_others_certificate() {
    let (mut verdicts, mut certified) = (0, 0);
    for_each_twin(|pair| {
        for (place, (program, claim)) in pair.into_iter().enumerate() {
            let outcome = decide::certify(program, claim, &Budget::generous());
            let is_right = matches!((place, &outcome.verdict), (0, Verdict::Proved) | (1, Verdict::Refuted));
            assert!(is_right, "{}: {outcome:?}", program.text(claim.span));
            assert_eq!(outcome.is_rechecked, outcome.certificate.is_some(), "{}", program.text(claim.span));
            (verdicts, certified) = (verdicts + 1, certified + usize::from(outcome.is_rechecked));
            let (program, other) = pair[1 - place];
            let borrowed =
                decide::verify(program, other, &outcome.certificate.into_iter().collect(), &Budget::generous());
            assert!(matches!(borrowed.verdict, Verdict::Undecided(_)), "{}: {borrowed:?}", program.text(other.span));
        }
    });
    println!("{certified} of {verdicts} verdicts have a certificate");
    assert!(10 * certified >= 8 * verdicts, "only {certified} of {verdicts} verdicts have a certificate");
}
