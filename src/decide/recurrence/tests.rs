//! What the reader says of a term, against the term's values. The lengths that are checked have room to spare, so an
//! order that is too small would seldom show in a verdict.

use super::{Reader, truth};
use crate::budget::Budget;
use crate::decide::tests::program;
use crate::decide::{Verdict, check};
use crate::expand::Expander;
use crate::number::Rational;
use crate::term::{Node, Term};

/// Reads the body of a claim about the length `N`, a chain of bits `c`, and `a`, which is 0 or 1.
fn read_truth<T>(body: &str, with: impl FnOnce(&mut Reader, Term) -> T) -> T {
    let program =
        program(&format!("claim it for N in at_least(0) for c in bit^N for u in bit^1: {body} where a = u[0]"));
    let budget = Budget::generous();
    let mut expander = Expander::new(&program, &budget);
    let survey = expander.survey(&program.statements()[0]).unwrap();
    with(&mut Reader::new(&mut expander.terms, survey.markers, &budget), truth(&survey.cases.cases[0]))
}

fn read<T>(expression: &str, with: impl FnOnce(&mut Reader, Term) -> T) -> T {
    read_truth(&format!("({expression}) == pi"), |reader, truth| match *reader.terms.node(truth) {
        Node::Compare(_, term, _) => with(reader, term),
        _ => panic!("{expression} has folded"),
    })
}

fn holds(statements: &str) -> bool {
    let program = program(statements);
    matches!(check(&program, &program.statements()[0], &Budget::generous()).verdict, Verdict::Proved)
}

#[test]
fn an_affine_term_stays_between_its_lines() {
    for expression in ["N + 5*a", "3 - 7*(N - 2*a) + 9*a", "N // 3 + 4*a", "-5*((N + a) // 4) + 1/2", "7*(N % 5 + a)"] {
        let affine = read(expression, |reader, term| reader.affine(term)).unwrap();
        let [slope, low, high] =
            [affine.per_length, affine.low, affine.high].map(|value: Rational| format!("({value})"));
        let claim = format!("claim it for N in range(20) for a in bit: {low} <= {expression} - {slope}*N <= {high}");
        assert!(holds(&claim), "{claim}");
    }
    assert!(read("2*a*N", |reader, term| reader.affine(term)).is_none());
}

/// The Hankel matrices of a sequence that obeys a recurrence of order d have at most that rank.
fn assert_obeys_its_order(expression: &str, denominator: &str) {
    let read = read(expression, |reader, term| Some((reader.series(term)?.order(), reader.ends()?)));
    let (order, (start, period)) = read.unwrap_or_else(|| panic!("{expression} has no series"));
    let side = order + 2;
    let claim = format!(
        "let f(N) = ({expression})*{denominator}
        let values = [f({start} + {period}*t) for t in range(2*{side})]
        claim it: rank([values[j:j + {side}] for j in range({side})]) <= {order}"
    );
    assert!(holds(&claim), "{claim}");
}

#[test]
fn values_obey_a_recurrence_of_the_order_that_is_read() {
    for expression in [
        // Sums and products of series.
        "2^N + 3^N + 5^N",
        "(2^N + 3^N)*(5^N + 7^N + N)",
        "sum((2 + s[0])^N * (5 + 2*t[0])^N for s in bit^1 for t in bit^1)",
        "sum((2 + s[0])^N * (5 + 2*s[0])^N for s in bit^1)",
        "sum((2 + s[0])^N + (5 + 2*s[0])^N for s in bit^1)",
        "prod(2^N + (3 + 2*s[0])^N for s in bit^1)",
        "abs((1 + 2*i)^N + 3^N)^2",
        "abs((1 + 2*i)^N + 3^N)^4",
        "conj((1 + 2*i)^N) + (1 + 2*i)^N",
        "re((1 + 2*i)^N) + im((1 + 3*i)^N)",
        "(2^N if N % 2 == 0 else 3^N + 5^N)",
        "(2^N*3^N)^2 + prod(5 for k in range(N))^3 + sqrt(7^N)^2",
        "(2^N*3^N)^10 + prod(5 for k in range(N))^9 + exp(log(3)*N)^9",
        "sqrt(4^N*9^N) + sqrt(prod(25 for k in range(N))) + sqrt(exp(log(49)*N))",
        "sqrt(2^N + 3^N)^4",
        "2^re(sum(1 + i for k in range(N))) + 3^sum((1 + t[0])*sum(k % 2 for k in range(N)) for t in bit^1)",
        "cosh(log(2)*N) + exp(log(3)*N)^2",
        "(-1)^N + cos(2*pi*N/3) + exp(i*pi*N/2)",
        // Remainders of the site, in a loop that grows only at some lengths.
        "prod(1 + k % 3 for k in range(N // 3))",
        // Positions.
        "sum(k^3 for k in range(N))",
        "sum((2^k + 3^k + 5^k)^3 for k in range(N))",
        "sum((k + N + 2^k)^2 for k in range(N))",
        "sum((2^k if k % 2 == 0 else 3^k) + 5^k for k in range(N))",
        "sum(conj((1 + 2*i)^k)*exp(log(2)*k + log(3)*N) for k in range(N))",
        "sum(k*cosh(log(2)*k) for k in range(N))",
        "sum(2^(k + N) + 3^(k + 2*N) + 5^(k + N) for k in range(N))",
        "sum(N*2^k + N*3^(k + N) for k in range(N))",
        "sum((2^(k + N) if k % 2 == 0 else 3^(k + N)) for k in range(N))",
        "sum(k*sum(2^j for j in range(N)) for k in range(N))",
        "sum(2^N for k in range(N))",
        // What is remembered across a cut.
        "sum(prod(1 + s[k]*s[k + 1] for k in range(N - 1)) for s in bit^N)",
        "sum(prod(1 + s[k] + 2*s[k + 1]*s[k + 2]*s[k] for k in range(N - 2)) for s in bit^N)",
        "sum(prod(1 + s[k]*s[(k + 1) % N] for k in range(N))
            * prod(1 + s[k]*s[(k - 1) % N]*s[(k - 2) % N] for k in range(N)) for s in bit^N)",
        "sum(prod(1 + s[k + 1] for k in range(N - 1))*prod(1 + s[k]*s[k + 1] for k in range(N - 1)) for s in bit^N)",
        "sum(prod(1 + s[k]*s[0] + 2*s[k]*s[N - 1] for k in range(N)) for s in bit^N)",
        "sum(2^(s[0]*sum(s) + 2*s[1]*sum(s)) for s in bit^N)",
        "sum(2^(sum(s) if s[0] == 1 else 2*sum(s)) for s in bit^N)",
        "sum(2^[sum(s), 2*sum(s)][s[0]] for s in bit^N)",
        // Automata.
        "sum(1 for s in bit^N if sum(s) % 5 == 0)",
        "sum(1 for s in bit^N if (sum(s)/3) % 2 == 0)",
        "sum(1 for s in bit^N if (sum(s) + N) % 3 == 0)",
        "sum(1 for s in bit^N if sum(s)/3 < 2)",
        "sum(1 for s in bit^N if 5 - sum(s) > 0)",
    ] {
        assert_obeys_its_order(expression, "1");
    }
    assert_obeys_its_order("1/(2^N + 3^N) + 1/(5^N + 7^N)", "(2^N + 3^N)*(5^N + 7^N)");
}

#[test]
fn terms_outside_the_forms_have_no_series() {
    for expression in [
        "sum(exp(k^2) for k in range(N))",
        "sum(cos(k*N) for k in range(N))",
        "sum((k if k^2 < N else 1) for k in range(N))",
        "prod(2 for k in range(30 - N))",
        "sum(2^k*j for k in range(N) for j in range(k))",
        // Sites in the middle of the chain.
        "prod(2 if k > N else 3 for k in range(2*N))",
        "prod(2 if k % N == 0 else 3 for k in range(2*N))",
        "prod(2 if (k + N) % (2*N) == 0 else 3 for k in range(2*N))",
        "prod(2 if (k + 1) % N == N // 2 else 3 for k in range(N))",
        // Roots, moduli and exponentials of what is no plain product.
        "exp(sum(k for k in range(N)))",
        "abs(2^N - 1000*N)^3",
        "sqrt(N*2^N)",
        "sqrt(prod(2 + i for k in range(N)))",
        "sqrt((2 + i)^N)",
        "sqrt(2^(i*N))",
        "sqrt(exp(i*N))",
        // Unbounded counters and distant spins.
        "sum(1 for s in pm^N if sum(s) == 0)",
        "sum(1 for s in bit^N if (sum(s) + N^2 // 2^N) % 2 == 0)",
        "sum(prod(1 + s[k]*s[N - 1 - k] for k in range(N)) for s in bit^N)",
        "sum(prod(1 + s[k]*s[2*k] for k in range(N)) for s in bit^(2*N))",
        "sum(prod(1 + s[k]*s[k + N] for k in range(N)) for s in bit^(2*N))",
        "sum(prod(1 + s[k]*s[(k + N) % (2*N)] for k in range(2*N)) for s in bit^(2*N))",
        "sum(prod(1 + s[k]*s[k % N] for k in range(2*N)) for s in bit^(2*N))",
    ] {
        assert!(
            read(expression, |reader, term| reader.series(term).and_then(|_| reader.ends()).is_none()),
            "{expression}"
        );
    }
}

#[test]
fn a_termwise_bound_is_sharp() {
    for (inequality, right, wrong) in [
        ("3*sum(c) <= ?*N", "3", "2.9"),
        ("3*sum(c) ? 3*N", "<=", "<"),
        ("sum(c) < ?*N - 5", "1.1", "1"),
        ("sum(c) + 2*c[0] - a <= N + ?", "2", "1.9"),
        ("abs(sum(c) - 3*N) <= ?*N", "3", "2.9"),
        ("abs(sum(c) + 3*N) <= ?*N", "4", "3.9"),
        ("sum(c[k] - 2 for k in range(N // 2)) >= -N + ?", "0", "0.1"),
    ] {
        for (filling, is_true) in [(right, true), (wrong, false)] {
            let body = inequality.replace('?', filling);
            assert_eq!(read_truth(&body, |reader, truth| reader.holds_termwise(truth).is_some()), is_true, "{body}");
        }
    }
}
