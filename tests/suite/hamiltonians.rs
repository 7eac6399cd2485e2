//! What `tests/claims/hamiltonians.claims` cannot state: errors, and claims that must stay undecided.

use crate::support::{on_large_stack, program};
use certensor::budget::Budget;
use certensor::decide::{self, Verdict};

const DEFINITIONS: &str = "let X = [[0, 1], [1, 0]] let Z = diag([1, -1]) let pm = {1, -1}
    let swap = [[1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 1]]
    let ring(N, d) = operator(sum(on(swap, [j, (j + d) % N]) for j in range(N)) for s in pm^N if sum(s) == N % 2)";

fn verdict(claim: &str) -> Verdict {
    let program = program(&format!("{DEFINITIONS}\nclaim it {claim}"));
    on_large_stack(|| decide::check(&program, &program.statements()[0], &Budget::generous()).verdict)
}

#[test]
fn an_operator_with_no_meaning_is_an_error() {
    for (value, cause) in [
        ("energy(operator(on(X, 0) for s in pm^4 if sum(s) == 0))", "leads out of the basis"),
        ("energy(operator(on(Z + 1e-40*X, 0) for s in pm^4 if sum(s) == 0))", "leads out of the basis"),
        ("energy(operator(on(Z + i*X, 0) for s in pm^2))", "not Hermitian"),
        ("energy([[0, 1], [1 + 1e-40, 0]])", "not Hermitian"),
        ("0*energy([[0, 0], [1, 0]])", "not Hermitian"),
        ("ground([[i]])[0]", "not Hermitian"),
        ("energy([[1, 2]])", "square matrix"),
        ("energy(operator(X for s in pm^1))", "expected a local term"),
        ("energy(operator(on(X, 2) for s in pm^2))", "no site 2"),
        ("energy(operator(on(X, -1) for s in pm^2))", "whole number"),
        ("energy(operator(on(swap, [1, 1]) for s in pm^2))", "named twice"),
        ("energy(operator(on(X, [0, 1]) for s in pm^2))", "4 states"),
        ("energy(operator(s[0]*on(X, 0) for s in pm^2))", "depend on its state"),
        ("energy(operator(on(Z, 0) for s in pm^2 if sum(s) == 1))", "empty"),
        ("energy(operator(on(Z, 0) for s in pm^2 if 1/sum(s) > 0))", "division by zero"),
        ("energy(operator(on(Z, 0) for s in {[1, 0], [0, 1]}))", "what the sites are"),
        ("len(basis(X))", "takes an `operator`"),
        ("overlap(ground(X), [0, 0])", "vector 0"),
        ("overlap(ground(X), [1, 2, 3])", "one length"),
    ] {
        let verdict = verdict(&format!(": {value} < 5"));
        assert!(matches!(&verdict, Verdict::Error(error) if error.message().contains(cause)), "{value}: {verdict:?}");
    }
}

#[test]
fn nothing_is_said_of_a_degenerate_ground_state_or_a_huge_operator() {
    for (claim, reason) in [
        (": ground(eye(2)) == [1, 0]", "not proved unique"),
        (": ground(ring(5, 1)) == ground(ring(5, 1))", "not proved unique"),
        (": overlap(ground(2*ring(8, 1) + ring(8, 2)), ground(ring(8, 1))) >= 0", "not proved unique"),
        (": ground(operator(on(X, 0) for s in pm^2))[0] > 2", "not proved unique"),
        (": energy(ring(40, 1)) < 0", "2^24 states"),
        (": energy(kron(X for k in range(40))) < 0", "2^24 states"),
    ] {
        let verdict = verdict(claim);
        assert!(matches!(&verdict, Verdict::Undecided(why) if why.contains(reason)), "{claim}: {verdict:?}");
    }
}
