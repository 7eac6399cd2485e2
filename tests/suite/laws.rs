//! Random claims of known truth: true by construction, or false by a planted difference.
//!
//! A law `left ~ right` holds, and is defined, for all values of its holes. A hole is `$`, a kind and a digit: `Z` is a
//! complex number, `R` real, `P` positive, `K` an integer, `T` a truth, `V` a vector of 3 and `M` a 2 x 2 matrix. It is
//! filled with another law, so that equals are substituted for equals. `«a|b»` marks the smallest slip: `a` is right.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use std::collections::BTreeMap;

const COMPLEX: &str = "$R1 ~ $R1; $R1 + i*$R2 ~ conj($R1 «-|+» i*$R2); $Z1*($Z2 + $Z3) ~ $Z3*$Z1 «+|-» $Z1*$Z2; \
    ($Z1 + $Z2)^2 ~ $Z1^2 + «2|1»*$Z1*$Z2 + $Z2^2; exp($Z1 + $Z2) ~ exp($Z1)«*|/»exp($Z2); \
    2*cosh($Z1) ~ sum(exp(h*$Z1) for h in {-1, «1|0»}); cos($Z1) ~ cosh(«i|1»*$Z1); i*sin($Z1) ~ sinh(«i|-i»*$Z1); \
    sinh(2*$Z1) ~ 2*sinh($Z1)*«cosh|sinh»($Z1); $Z1 ~ «sqrt($Z1)^2|sqrt($Z1^2)»; $Z1 ~ «cosh(acosh($Z1))|acosh(cosh($Z1))»; \
    $Z1 ~ «sin(asin($Z1))|asin(sin($Z1))»; $Z1 ~ «sinh(asinh($Z1))|asinh(sinh($Z1))»; $Z1 ~ «cos(acos($Z1))|acos(cos($Z1))»; \
    exp($Z1) ~ exp($Z1 + «2|1»*pi*i*$K1); (-1)^$K1 ~ exp(«pi|pi/2»*i*$K1); sqrt(-$P1) ~ «i|-i»*sqrt($P1); \
    log(-$P1) ~ log($P1) «+|-» pi*i; $P1^$Z1 ~ exp($Z1*«log|sqrt»($P1)); ($P1*$P2)^$Z1 ~ $P1^$Z1 «*|/» $P2^$Z1; \
    $Z1/$P1 + $Z2/$P2 ~ ($Z1*$P2 «+|-» $Z2*$P1)/($P1*$P2); conj($Z1*exp($Z2)) ~ conj($Z1)*exp(«conj|re»($Z2)); \
    $Z1 if $T1 else $Z2 ~ $Z2 if «not |»$T1 else $Z1; trace($M1 @ $M2) ~ einsum(\"ij,«ji|ij»->\", $M1, $M2); \
    det($M1 @ $M2) ~ det($M1)*«det|trace»($M2); trace(kron($M1, $M2)) ~ trace($M1)«*|+»trace($M2); \
    $V1 @ $V2 ~ sum($V1[j]*$V2[j] for j in range(«3|2»)); prod(1 + x for x in $V1) ~ \
    sum(prod($V1[j]^h[j] for j in range(3)) for h in {0, «1|2»}^3); \
    ($Z1 + 1)^4 ~ sum(binomial(4, j)*$Z1^j for j in range(«5|4»)); \
    5*$Z1 if $K1 % 5 == 0 else 0 ~ sum($Z1*exp(2*pi*i*j*$K1/«5|10») for j in range(5)); \
    sum(exp(i*pi/4*$K1*sum(h[j]*h[(j + 1) % 9] for j in range(9))) for h in {-1, 1}^9) ~ \
    (2*cos(pi/4*$K1))^9 «+|-» (2*i*sin(pi/4*$K1))^9; \
    sum($Z1^sum(h) for h in {0, 1}^10 if sum(h) == 3) ~ «120|121»*$Z1^3; \
    slope(1, $Z1, $Z2) ~ «3|2»*$Z1 + $Z2*exp($Z2); \
    (-8)^(1/3)*$Z1 ~ «(1 + sqrt(3)*i)|(-2)»*$Z1; acosh(-$P1 - 1) ~ acosh($P1 + 1) «+|-» pi*i";

const REAL: &str = "$K1 ~ $K1; $P1 ~ $P1; $R1 - $R2 ~ -($R2 «-|+» $R1); re($Z1) ~ ($Z1 «+|-» conj($Z1))/2; \
    im($Z1*$Z2) ~ re($Z1)*im($Z2) «+|-» im($Z1)*re($Z2); abs($Z1)^2 ~ $Z1*«conj|re»($Z1); \
    abs($Z1*$Z2) ~ abs($Z1)*«abs|re»($Z2); sqrt($R1^2) ~ «abs|re»($R1); log(exp($R1)) ~ «re|abs»($R1); \
    log($P1*$P2) ~ log($P1) «+|-» log($P2); max($R1, $R2) ~ ($R1 + $R2 «+|-» abs($R1 - $R2))/2; \
    min($R1, $R2) ~ -«max|min»(-$R1, -$R2); cos($R1 + $R2) ~ cos($R1)*cos($R2) «-|+» sin($R1)*sin($R2); \
    tanh($R1) ~ 1 - «2|1»/(exp(2*$R1) + 1); $R1 ~ «tan(atan($R1))|atan(tan($R1))»; atanh(tanh($R1)) ~ «1|-1»*$R1; \
    asinh($R1) ~ log($R1 «+|-» sqrt($R1^2 + 1)); arg($P1*i) ~ pi/«2|4»; atan($P1) + atan(1/$P1) ~ pi/«2|4»; \
    $R1 % 2 ~ $R1 - 2*«floor($R1/2)|floor(-$R1/2)»; sqrt(5 + 2*sqrt(6))*$R1 ~ (sqrt(2) «+|-» sqrt(3))*$R1; \
    cos(pi/5)*$R1 ~ $R1*(sqrt(5) «+|-» 1)/4; dagger($M1)[0, 1] + $M1[1, 0] ~ 2*re($M1[«1, 0|0, 1»])";

const POSITIVE: &str = "exp($R1) ~ cosh($R1) «+|-» sinh($R1); 1 + $R1^2 ~ abs(«1|2» + i*$R1)^2; $P1 + $P2 ~ $P2 «+|*» $P1; \
    sqrt($P1*$P2) ~ sqrt($P1)«*|/»sqrt($P2); 1/$P1 ~ $P1^«(-1)|1»; $P1 ~ exp(«log|sqrt»($P1)); 2^$K1 ~ 4^($K1/«2|3»); \
    ($P1^3)^(1/2) ~ $P1^(«3/2|2/3»); cosh($R1)^2 ~ 1 «+|-» sinh($R1)^2; abs(exp($Z1)) ~ exp(«re|im»($Z1)); \
    cosh(asech($P1)) ~ «1|2»/$P1";

const INTEGER: &str = "$K1 + $K2 ~ $K2 «+|-» $K1; $K1*$K2 ~ (($K1 + $K2)^2 - ($K1 - $K2)^2)/«4|2»; \
    $K1 ~ 3*($K1 // 3) + $K1 % «3|2»; $K1^2 % 2 ~ $K1 % «2|3»; floor($K1 + 1/2) ~ $K1 + «0|1»; \
    abs($K1) ~ «max|min»($K1, -$K1); 1 if $T1 else 0 ~ sum(1 for j in {7} if «|not »$T1); \
    rank($M1) ~ rank(«transpose($M1)|$M1 + eye(2)»); rank(kron($M1, eye(2))) ~ «2|1»*rank($M1); \
    factorial($K1 % 4 + 1) ~ prod(j for j in range(1, $K1 % 4 + «2|1»)); \
    len([j for j in range(6) if j % 3 == $K1 % 3]) ~ «2|3»";

const TRUTH: &str = "$K1 < $K2 ~ not $K1 «>=|>» $K2; $K1 == $K2 ~ $K1 <= $K2 «<=|<» $K1; \
    $T1 and $T2 ~ not (not $T1 «or|and» not $T2); $K1 % 2 == 0 ~ (-1)^$K1 «==|!=» 1; $P1 > 0 ~ «true|false»; \
    all(j != $K1 for j in range(3)) ~ not «any|all»($K1 == j for j in {2, 1, 0}); \
    $K1 == $K2 within 1 ~ abs($K1 - $K2) < «2|1»; proportional([1, $K1], [2, $K2]) ~ «2|1»*$K1 == $K2; \
    $R1 < $R1 + $P1 ~ «true|false»";

const VECTOR: &str = "[$Z1, $Z2, $Z3] ~ concat([$Z1], [«$Z2, $Z3|$Z3, $Z2»]); $Z1*($V1 + $V2) ~ $V1*$Z1 «+|-» $Z1*$V2; \
    put($V1, 1, $Z1) ~ [$V1[0], $Z1, $V1[«2|1»]]; diag($V1) @ $V2 ~ [$V1[j]*$V2[«j|0»] for j in range(3)]; \
    conj($V1) ~ re($V1) «-|+» i*im($V1); sum([$V1, $V2]) ~ [1, «1|0»] @ [$V1, $V2]; \
    reshape($M1, [4])[1:] ~ [$M1[«0, 1|1, 0»], $M1[1, 0], $M1[1, 1]]";

const MATRIX: &str = "[[$Z1, $K1], [$K2, $Z2]] ~ transpose([[$Z1, «$K2|$K1»], [$K1, $Z2]]); \
    dagger($M1 @ $M2) ~ «dagger($M2) @ dagger($M1)|dagger($M1) @ dagger($M2)»; \
    $M1^2 ~ trace($M1)*$M1 «-|+» det($M1)*eye(2); prod([$M1, $M2]) ~ einsum(\"ij,«jk|kj»->ik\", $M1, $M2); \
    inv([[$P1, $Z1], [0, 1]]) ~ [[1, «-|»$Z1], [0, $P1]]/$P1; [[1, $Z1], [0, 1]]^$K1 ~ [[1, $K1«*|+»$Z1], [0, 1]]; \
    $M1 + $M2 ~ sum(A for A in [$M2, «$M1|$M2»]); kron(eye(2), $M1)[2:4, 2:4] ~ «$M1|transpose($M1)»; \
    zeros([2, 2]) + $M1 ~ reshape([$M1[a, b] for «a, b|b, a» in {0, 1}^2], [2, 2])";

/// Laws for every length N and every configuration s.
const CHAIN: &str = "trace($M1^N) ~ sum(prod($M1[h[j], h[(j + «1|2») % N]] for j in range(N)) for h in {0, 1}^N); \
    prod($M1[0, x] + $M1[1, x] for x in s) ~ sum(prod($M1[«h[j], s[j]|s[j], h[j]»] for j in range(N)) for h in {0, 1}^N); \
    exp($Z1*sum(s)) ~ prod(exp($Z1*s[j]) for j in range(«0|1», N)); \
    sum(s[j]*$Z1 - s[j + 1]*$Z1 for j in range(N - 1)) ~ (s[0] «-|+» s[N - 1])*$Z1; \
    trace(prod($M1 + x*$M2 for x in s)) ~ trace(prod($M1 + s[(j + 1) % N]*«$M2|$M1» for j in range(N))); \
    sum(s[j]*(1 - s[(j + 1) % N]) for j in range(N))*$Z1 ~ sum((1 - s[j])*s[(j + «1|2») % N] for j in range(N))*$Z1; \
    (1 - $Z1)*sum($Z1^j for j in range(N)) ~ 1 - $Z1^(N + «0|1»); \
    sum((j + $Z1)*s[j] for j in range(N)) + sum((N - j)*s[j] for j in range(N)) ~ (N «+|-» $Z1)*sum(s); \
    $Z1*(1 + (-1)^sum(s)) ~ «2|1»*$Z1 if sum(s) % 2 == 0 else 0";

/// Ways to say that two numbers are equal, each false where they differ at all.
const EQUALITIES: &str = "A == B; A == B; A == B; A - B == 0; not A != B; A == B within 0; [A, 1] == [B, 1]; \
    abs(A - B) <= 0; proportional([1, A], [2, 2*B]); rank([[1, A], [1, B]]) == 1; similar([[[A]]], [[[B]]])";

/// Numbers that are not 0, though doubles, a few digits or a few primes would say so.
const TINY: &str = "1e-17; -1e-40; i*exp(-90); 2^64; (2^61 - 1)*(2^31 - 1); sqrt(10^30 + 1) - 10^15; 1e-400; \
    exp(pi*sqrt(163)) - 640320^3 - 744; 1 - cos(pi/10^6); (sqrt(2) - 1)^60";

/// A claim's clauses, the values that they lend to each kind, and terms that are 0 in most of its cases but not in all.
pub struct Family {
    clauses: &'static str,
    leaves: &'static [(char, &'static str)],
    rare: &'static str,
    laws: &'static str,
}

pub const CONSTANTS: Family = Family { clauses: "", leaves: &[], rare: "1", laws: COMPLEX };

pub const FINITE: Family = Family {
    clauses: "for k in range(-1, 3) for s in {1, -1}^3 if s[0] + k != 0",
    leaves: &[('K', "k; s[1]; s[k % 3]; sum(s)"), ('V', "s"), ('T', "s[0] == s[2]"), ('Z', "i^k")],
    rare: "1; 1 if k == 2 and sum(s) == -3 else 0; prod(1 + x for x in s)*k*(k - 1)",
    laws: COMPLEX,
};

pub const SPINS: Family = Family {
    clauses: "for s in {0, 1}^24",
    leaves: &[('K', "s[1]; s[23]; s[7] - s[12]; s[3]*s[4]"), ('V', "s[5:8]"), ('T', "s[0] == s[20]")],
    rare: "prod(s); prod(s[j] - s[j + 1] for j in range(23)); 1 if sum(s) == 23 else 0",
    laws: COMPLEX,
};

pub const PARAMETERS: Family = Family {
    clauses: "for z in Complex for x in Real for p in Positive",
    leaves: &[('Z', "z"), ('R', "x; x; re(z)"), ('P', "p")],
    rare: "1; x*(x^2 - 1)*(4*x^2 - 1); sin(720*pi*x); max(x - 1000, 0); 1 if x == 22/7 else 0; sqrt(z^2) - z; \
           log(exp(z/100)) - z/100; conj(sqrt(z)) - sqrt(conj(z)); 1 if 0 < p < 1e-9 else 0",
    laws: COMPLEX,
};

pub const POLES: Family = Family {
    clauses: "for x in Real for s in {0, 1}^2 if 1/(s[0] - 5) != 7",
    leaves: &[('K', "s[0]; s[1]"), ('R', "x; 1/(x - s[1])"), ('P', "(x - s[0])/(x - s[0]); 1/x^2")],
    rare: "1; s[0]*s[1]*x; 1 if x > 99 else 0",
    laws: COMPLEX,
};

pub const LENGTHS: Family = Family {
    clauses: "for N in at_least(2) for s in {0, 1}^N",
    leaves: &[],
    rare: "1; prod(N - j for j in range(2, 9)); 1 if N % 7 == 0 else 0; 1 if N > 12 else 0; 1 if sum(s) == 9 else 0; \
           trace([[1 if (a + 1) % 11 == b else 0 for b in range(11)] for a in range(11)]^N)",
    laws: CHAIN,
};

/// One law in three forms, each a claims file.
pub struct Claims {
    pub true_one: String,
    /// False by construction.
    pub perturbed: String,
    /// With one slip, which usually makes it false or undefined.
    pub slipped: String,
}

/// Two texts of one value, and the second with one slip.
#[derive(Clone)]
struct Sides {
    left: String,
    right: String,
    slipped: String,
}

impl Family {
    pub fn claims(&self, seed: u64) -> Claims {
        let mut writer = Writer { family: self, random: crate::support::random(seed) };
        let law = writer.pick(self.laws);
        let depth = writer.random.random_range(1..=2);
        let Sides { left, right, slipped } = writer.fill(law, depth);
        let [equality, tiny, rare] = [EQUALITIES, TINY, self.rare].map(|list| writer.pick(list));
        let claim = |right: &str| {
            let truth = equality.replace('A', "\0").replace('B', right).replace('\0', &left);
            format!("let slope(t, a, b) = diff(t^3*a + exp(t*b), t)\nclaim c {}: {truth}", self.clauses)
        };
        Claims {
            true_one: claim(&right),
            perturbed: claim(&format!("({right} + ({tiny})*({rare}))")),
            slipped: claim(&slipped),
        }
    }
}

struct Writer<'a> {
    family: &'a Family,
    random: TestRng,
}

impl Writer<'_> {
    fn pick(&mut self, list: &'static str) -> &'static str {
        let items: Vec<_> = list.split("; ").collect();
        items[self.random.random_range(0..items.len())]
    }

    fn of_kind(&mut self, kind: char, depth: u32) -> Sides {
        let (laws, constants) = match kind {
            'Z' => (COMPLEX, "i; 1 - i; exp(2*pi*i/3); -2; 0; 1/2; pi*i; 0.3 + 4*i"),
            'R' => (REAL, "0; -1; 2/3; -sqrt(2); pi/3; 4; log(2)"),
            'P' => (POSITIVE, "1; 2; 1/3; sqrt(3); pi; 0.75"),
            'K' => (INTEGER, "0; 1; 2; 3; -1; -2; 5"),
            'T' => (TRUTH, "true; false; 2 < pi"),
            'V' => (VECTOR, "[1, 0, -1]; [i, 2, 1/2]; [sqrt(2), 1, 1]"),
            _ => (MATRIX, "[[0, 1], [1, 0]]; [[1, 2], [0, i]]; [[1, i], [i, -1]]; [[1/2, -1], [sqrt(2), 3]]"),
        };
        if depth > 0 && self.random.random_ratio(2, 3) {
            let law = self.pick(laws);
            return self.fill(law, depth - 1);
        }
        let own = self.family.leaves.iter().find(|leaves| leaves.0 == kind).filter(|_| self.random.random_ratio(2, 3));
        let leaf = format!("({})", self.pick(own.map_or(constants, |leaves| leaves.1)));
        Sides { left: leaf.clone(), right: leaf.clone(), slipped: leaf }
    }

    fn fill(&mut self, law: &str, depth: u32) -> Sides {
        let names = law.match_indices('$').map(|(at, _)| &law[at..at + 3]);
        let mut holes = BTreeMap::new();
        for name in names {
            holes.entry(name).or_insert_with(|| self.of_kind(name.as_bytes()[1].into(), depth));
        }
        let (left, right) = law.split_once(" ~ ").expect("a law has two sides");
        let filled = |text: String, side: fn(&Sides) -> &str| {
            format!("({})", holes.iter().fold(text, |text, (name, sides)| text.replace(name, side(sides))))
        };
        let [right, own_slip] = alternatives(right);
        let deep_slip = filled(right.clone(), |sides| &sides.slipped);
        let right = filled(right, |sides| &sides.right);
        let is_deep = deep_slip != right && self.random.random_ratio(1, 2);
        let slipped = if is_deep { deep_slip } else { filled(own_slip, |sides| &sides.right) };
        Sides { left: filled(left.into(), |sides| &sides.left), right, slipped }
    }
}

/// A text with `a` and with `b` for its `«a|b»`.
fn alternatives(text: &str) -> [String; 2] {
    let parts: Vec<_> = text.split(['«', '|', '»']).collect();
    match parts[..] {
        [before, right, wrong, after] => [right, wrong].map(|choice| [before, choice, after].concat()),
        _ => [text, text].map(String::from),
    }
}
