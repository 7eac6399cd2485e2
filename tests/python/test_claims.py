"""`check` and `evaluate`, and the numbers and weights that Python hands over."""

import math
from fractions import Fraction

import mpmath
import numpy as np
import pytest

import certensor
from certensor import InputError, Model, UndecidedError, check, evaluate

MIXED = """
let N = 3
claim gauss: sum(k for k in range(N + 1)) == 6
refute squares for k in range(N): k^2 == k
claim sign for s in {-1, 1}^2: s[0]*s[1] == -prod(s)
claim undefined: 1/0 == 1
"""
LARGE = "claim large: rank([[(j*k) % 7 for k in range(300)] for j in range(300)]) == 4"
ENDLESS = "sum(log(2 + sin(sum(sqrt(k)*s[k] for k in range(50)))) for s in {-1, 1}^50)"


def test_each_claim_has_its_verdict_and_evidence():
    report = check(text=MIXED)
    assert [(claim.name, claim.verdict, claim.ok) for claim in report] == [
        ("gauss", "proved", True),
        ("squares", "refuted", True),
        ("sign", "refuted", False),
        ("undefined", "error", False),
    ]
    assert (bool(report), report.exit_code, len(report)) == (False, 2, 4)
    sign = report["sign"]
    assert (sign.line, sign.witness, sign.sides) == (5, {"s": "[-1, -1]"}, ("1", "-1"))
    assert sign.hint.startswith("the sides differ by a sign; it holds at the cases tried with no minus in `-prod(s)`")
    assert report[-1].reason in repr(report[-1])
    assert report.to_dict()["claims"][1]["witness"] == {"k": "2"}
    assert ("sign" in report, "absent" in report) == (True, False)
    with pytest.raises(KeyError):
        report["absent"]


def test_only_and_set():
    assert check(text=MIXED, only=["gauss", "squares"])
    assert not check(text=MIXED, only="gauss", set={"N": 4})


def test_a_verdict_says_what_it_rests_on():
    gauss, large = check(text=MIXED + LARGE, only=["gauss", "large"])
    assert (gauss.rechecked, gauss.trusts, bool(gauss.proof)) == (True, [], True)
    assert (large.verdict, large.rechecked, large.trusts, large.proof) == ("proved", False, ["exact"], [])
    assert [claim.verdict for claim in check(text=MIXED + LARGE, only=["gauss", "large"], strict=True)] == [
        "proved",
        "undecided",
    ]


def test_certificates_are_verified_by_the_kernel_alone(tmp_path):
    path = tmp_path / "certificates.json"
    check(text=MIXED, certify=path)
    report = certensor.verify(text=MIXED, certificates=path)
    assert [claim.verdict for claim in report] == ["proved", "refuted", "refuted", "undecided"]
    assert report["squares"].witness == {"k": "2"}
    assert certensor.verify(text=MIXED, certificates=path, only="gauss", set={"N": 4})[0].verdict == "undecided"
    with pytest.raises(InputError, match="not both"):
        check(text=MIXED, certify=path, certificates=path)
    path.write_text("My notes")
    for call in (lambda: check(text=MIXED, certify=path), lambda: certensor.verify(text=MIXED, certificates=path)):
        with pytest.raises(InputError, match=r"certificates\.json"):
            call()
    assert path.read_text() == "My notes"


def test_the_assertion_shows_the_report():
    assert len(certensor.assert_claims(text=MIXED, only="gauss")) == 1
    with pytest.raises(AssertionError, match=r"FAIL sign(.|\n)*witness: s = \[-1, -1\]"):
        certensor.assert_claims(text=MIXED)


def test_an_undecided_claim_fails_the_assertion():
    with pytest.raises(AssertionError, match="undecided"):
        certensor.assert_claims(text=f"claim slow: {ENDLESS} > 0", timeout=0.2)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: check(), "nothing to check"),
        (lambda: check(text=MIXED, only=[]), "nothing to check"),
        (lambda: check("absent.claims"), "cannot read absent.claims: there is no such file"),
        (lambda: check(MIXED), "give the text of claims as `text=...`"),
        (lambda: check(text=MIXED, only="gaus"), "did you mean `gauss`"),
        (lambda: check(text=MIXED, set={"M": 1}), "cannot set `M`"),
        (lambda: check(text=MIXED, set={"N": math.nan}), "not a finite number"),
        (lambda: check(text=MIXED, timeout=math.nan), "`timeout`: write a positive number"),
        (lambda: check(text=MIXED, jobs=0), "`jobs`"),
        (lambda: check(text=MIXED, memory="plenty"), "`memory`: write a size"),
        (lambda: evaluate("1/0"), r"<expression>:1:"),
        (lambda: evaluate("1", digits=-3), "digits must be from 1"),
        (lambda: evaluate("(" * 100_000 + "1" + ")" * 100_000), "nest"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_limits_are_kept():
    with pytest.raises(UndecidedError, match="time"):
        evaluate(ENDLESS, timeout=0.2)
    with pytest.raises(UndecidedError, match="memory"):
        evaluate("[k for k in range(10^6)]", memory="1MB")


def test_fractions_are_exact():
    assert evaluate("sum(1/k for k in range(1, 200))").fraction() == sum(Fraction(1, k) for k in range(1, 200))
    assert evaluate("inv([[1, 2], [3, 4]])").fractions() == [[-2, 1], [Fraction(3, 2), Fraction(-1, 2)]]
    assert int(evaluate("3^10000")) == 3**10000
    with pytest.raises(UndecidedError, match="not known to be a fraction"):
        evaluate("sqrt(2)").fraction()


def test_doubles_are_the_nearest():
    assert float(evaluate("sqrt(2)")) == math.sqrt(2)
    assert complex(evaluate("(1 + i)/3")) == complex(1 / 3, 1 / 3)
    assert np.asarray(evaluate("[[pi], [1/10]]")).tolist() == [[math.pi], [0.1]]
    assert f"{evaluate('pi'):.3f} {evaluate('pi')}" == "3.142 pi"
    assert evaluate("[1, i]").numpy().dtype == np.complex128
    assert evaluate("zeros([0, 3])").numpy().shape == (0, 3)
    with pytest.raises(TypeError, match="not real"):
        float(evaluate("i"))


def test_a_value_close_to_a_tie_is_evaluated_again():
    near = evaluate("[[0, 1 + 2^-53 - exp(-200)], [0, 1 + 2^-53 + exp(-200)]]", digits=3)
    assert (float(near[0, 1]), float(near[1][-1])) == (1, 1 + 2**-52)


def test_an_enclosure_holds_the_value_and_little_else():
    enclosure = evaluate("sqrt(2)", digits=50).enclosure()
    low, high = enclosure.real
    assert low**2 < 2 < high**2
    assert high - low < Fraction(1, 10**49)
    assert low in enclosure
    assert math.sqrt(2) not in enclosure
    assert 0.5j in evaluate("i/2").enclosure()


def test_equality_is_certain_or_refused():
    assert evaluate("1/2") == Fraction(1, 2) == evaluate("sin(pi/6)")
    assert evaluate("1/10") != 0.1
    assert evaluate("1 < pi")
    assert not evaluate("sqrt(2)^2 == 3")
    with pytest.raises(TypeError, match="put `==` in the expression"):
        evaluate("sqrt(2)") == math.sqrt(2)  # noqa: B015
    with pytest.raises(TypeError, match="not a truth"):
        bool(evaluate("0"))


@pytest.mark.parametrize(
    ("value", "source"),
    [
        ("1/10", "0.1"),
        (0.1, "3602879701896397/2^55"),
        (np.float32(0.5), "1/2"),
        (Fraction(-1, 3), "-1/3"),
        (-2 - 0.25j, "-2 - i/4"),
        (np.array([[1, 2], [3, 4]]), "[[1, 2], [3, 4]]"),
        ([1, "pi"], "[1, pi]"),
        (evaluate("sqrt(2)"), "sqrt(2)"),
    ],
)
def test_python_values_arrive_exactly(value, source):
    assert evaluate(f"x == {source}", text="let x = 0", set={"x": value})


def test_mpmath_numbers_keep_every_bit():
    with mpmath.workprec(300):
        long = 1 + mpmath.mpf(2) ** -200
        values = [-long, mpmath.mpc(3 * 2**2000, long), mpmath.mpf(0), mpmath.matrix([[long]])]
        root, near = mpmath.sqrt(2), mpmath.sqrt(2) + mpmath.mpf(10) ** -30
    for value, source in zip(values, ["-1 - 2^-200", "3*2^2000 + (1 + 2^-200)*i", "0", "[[1 + 2^-200]]"], strict=True):
        assert evaluate(f"x == {source}", text="let x = 0", set={"x": value})
    assert evaluate("1") != long
    enclosure = evaluate("sqrt(2)", digits=50).enclosure()
    assert (root in enclosure, near in enclosure) == (True, False)
    for value in [mpmath.inf, mpmath.mpc(0, mpmath.nan), mpmath.ldexp(1, 10**12)]:
        with pytest.raises(InputError, match="finite|bits"):
            evaluate("x", text="let x = 0", set={"x": value})
    with pytest.raises(TypeError, match="expected a number"):
        evaluate("x", text="let x = 0", set={"x": mpmath.iv.mpf([1, 2])})


def test_long_doubles_keep_every_bit():
    long, bits = 1 + np.finfo(np.longdouble).eps, np.finfo(np.longdouble).nmant
    for value, source in [(long, "y"), (long * np.clongdouble(1j), "y*i"), (np.array([long + 1j]), "[y + i]")]:
        assert evaluate(f"x == {source}", text=f"let x = 0\nlet y = 1 + 2^-{bits}", set={"x": value})
    assert np.clongdouble(long) not in evaluate("1").enclosure()


def test_nothing_in_a_dictionary_of_weights_is_dropped_in_silence():
    layer = {"Dense": {"kernel": [[1.0]]}}
    model = Model({"params": layer, "frozen_params": {"visible_bias": [2.0]}, "factor": 3, "step": 7, "date": "May"})
    assert evaluate("amplitude([1]) == 3*exp(2)*cosh(1)", text=model.to_claims())
    assert "assumed: the activation log cosh" in repr(model)
    assert 'left out: "date", "step"' in repr(model)
    refused = [
        ({"params": layer, "operator": {"leaves": [1]}}, "beside its `params`"),
        ({"RBM": layer}, "RBMMultiVal"),
        ({**layer, "beta": 0.5}, '"beta" may be part of the state'),
    ]
    for weights, cause in refused:
        with pytest.raises(InputError, match=cause):
            Model(weights)


def test_a_list_that_holds_itself_is_refused():
    ring = []
    ring.append(ring)
    with pytest.raises(InputError, match="nested"):
        evaluate("x", text="let x = 0", set={"x": ring})
