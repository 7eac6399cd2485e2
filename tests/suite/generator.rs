//! Random source text of the right kinds and shapes, though often undefined.
//!
//! A grammar is a list of templates for each kind. In a template `$n` is a random number, `$k` an integer, `$t` a
//! truth, `$v` a vector of 3, `$m` a 2 x 2 matrix, `$d` a domain of integers, `$f` a function and `$c` a comparison.
//! `$A`, `$B` and `$C` are numbers and `$M`, `$N` matrices that stay the same throughout the template. `#k`, `#n` and
//! `#v` are a new local name of that kind. Text after `<<` is generated first but written last, as clauses must be.

use proptest::prelude::RngExt;
use proptest::test_runner::TestRng;
use std::collections::BTreeMap;

const LEAVES: [(char, &[&str]); 7] = [
    ('k', &["0", "1", "1", "2", "2", "3", "-1"]),
    (
        'n',
        &["0", "1", "2", "-1", "1/2", "-2/3", "0.25", "i", "1 + i", "pi", "pi*i", "pi/4", "sqrt(2)", "exp(2*pi*i/3)"],
    ),
    ('t', &["$k $c $k", "$k $c $k", "$n != $n"]),
    ('v', &["[$k, $k, $k]", "[$n, $n, $n]"]),
    ('m', &["[[$k, $k], [$k, $k]]", "[[$n, $k], [$k, $n]]", "eye(2)", "[[0, 1], [1, 0]]"]),
    ('d', &["{0, 1}", "{-1, 1}", "{1, 0, -1}", "range(3)", "range(1, 3)"]),
    ('c', &["==", "!=", "<", "<=", ">", ">="]),
];

const FUNCTIONS: &str = "exp exp log sqrt sqrt sin cos tan sinh cosh tanh asin acos atan asinh acosh atanh asech abs \
                         abs arg re im conj conj";

const INTEGERS: &str = "$k + $k; $k - $k; $k * $k; $k % 2; $k % 3; $k % $k; $k // $k; $k^2; (-1)^$k; abs($k); \
    min($k, $k); max($k, $k); $k if $t else $k; floor($k / 2); rank($m); sign($k); ceil($k / 2); \
    rank_mod([[$k, $k], [$k, $k]], 3); binomial(3, $k); factorial(abs($k)); \
    [$k, $k, $k][$k]; [$k, $k][$k % 2]; for #k in $d << sum($k >>); for #k in $d if $t << sum(1 >>); \
    for #k in $d if $t << max($k >>); for #k in $d if $t << len([$k >>])";

const NUMBERS: &str = "$k; $k; $n + $n; $n - $n; $n * $n; $n * $n; $n / $n; -$n; $n^$k; $n^(1/2); $n^$n; $f($n); \
    $f($n); $f($k); exp(pi*i*$k/6); exp($n*$k + $n*$k); cos(pi*$k/4); $n if $t else $n; 0 * $n; $A - $A; $A * $A; \
    $A * conj($A); abs($n)^2; re($n) // $k; re($n) % (1/2); g($n, $k); constant; $v[$k]; $v[$k % 3]; $v @ $v; sum($v); \
    prod($v); $m[$k % 2, $k % 2]; trace($m); det($m); norm($v); opnorm($m); eigenvalues($m)[$k % 2]; \
    gap($M + dagger($M)); entropy($M @ dagger($M)); cot($n); min(re($n), $k); for #k in $d << sum($n >>); \
    for #k in $d << prod($n >>); for #k in $d if $t << sum($n >>); for #k in $d if $t << prod($n >>); \
    for #k in $d for #k in $d << sum($n * $n >>); for #k, #k in {0, 1}^2 if $t << sum($n >>); \
    for #v in {0, 1}^3 << sum($n >>); for #v in {-1, 1}^3 if $t << sum($n >>); for #n in $v << sum($n >>); \
    for #v in {-1, 1}^3 << sum(exp(i*($v @ $v)*pi/4) >>); for #k in $d where #n = $n << sum($n >>); \
    for #n in range(-1/2, 1, 1/2) << prod($n >>); for #n in {$n, $n} << sum($n >>)";

const TRUTHS: &str = "$k $c $k; $k $c $k; $k $c $k $c $k; $n == $n; $n != $n; re($n) $c abs($n); $n $c $k; not $t; \
    $t and $t; $t or $t; $t if $t else $t; $n == $n within 1/2; $v == $v; $m != $m; $m == 0; psd($m); \
    psd($M + dagger($M)); proportional($v, $v); \
    sum($v) == 1; for #k in $d << all($t >>); for #k in $d if $t << any($t >>)";

const VECTORS: &str = "[$n, $n, $n]; $v + $v; $v - $v; $n * $v; $v / $n; -$v; conj($v); $v if $t else $v; \
    put($v, $k, $n); concat($v[1:], [$n]); concat($m[:, $k % 2], $v[0:1]); diag($v) @ $v; $v @ [$v, $v, $v]; \
    [$v, $v][$k % 2]; kron($m, $m)[$k, 1:4]; for #k in range(3) << [$n >>]; for #n in $v << [$n >>]; \
    for #k in {1, 2} << sum($v >>); for #k in range(-1, 3) << [$n >>][0:3]";

const MATRICES: &str = "[[$n, $n], [$n, $n]]; $m + $m; $m @ $m; $m @ $m; $n * $m; $m^$k; inv($m); transpose($m); \
    dagger($m); expm($m); comm($m, $m); anticomm($m, $m); outer($v[:2], $v[1:]); \
    diag(singular_values($m)); partial_trace(kron($m, $m), [2, 2], [$k % 2]); $m if $t else $m; diag($v[0:2]); reshape(concat($v, [$n]), [2, 2]); kron($m, $m)[1:3, 0:2]; \
    for #k in {0, 1, 2} << prod($m >>); for #k in {0, 1} << sum($m >>); for #k in {0, 1} << [[$n, $k] >>]; \
    for #k in {0, 1} << [$m[:, $k % 2] >>]";

const DOMAINS: &str = "range($k % 4); range($k % 2, 3); range(2, $k % 3 - 2, -1); {$k, $k}; [$k, $k]; {0, 1}; {-1, 1}";

/// Laws, and would-be laws that fail on some branch or in some order.
const IDENTITIES: &str = "$A * ($B + $C) == $A*$B + $C*$A; exp($A + $B) == exp($A) * exp($B); $A == $A; \
    ($A + $B)^2 == $A^2 + $B^2; sqrt($A * $B) == sqrt($A) * sqrt($B); sqrt($A)^2 == $A; sqrt($A^2) == $A; \
    log(exp($A)) == $A; exp(log($A)) == $A; log($A * $B) == log($A) + log($B); $A / $B * $B == $A; \
    abs($A)^2 == $A * conj($A); conj($f($A)) == $A; conj(sqrt($A)) == sqrt(conj($A)); conj(log($A)) == log(conj($A)); \
    cosh($A)^2 - sinh($A)^2 == 1; cosh(acosh($A)) == $A; asin(sin($A)) == $A; tan(atan($A)) == $A; \
    ($A^$B)^2 == $A^(2*$B); ($A^2)^$B == $A^(2*$B); abs($A) == $A; abs($A) >= re($A); exp($A) != 0; $A != $B; \
    trace($M @ $N) == trace($N @ $M); $M @ $N == $N @ $M; det($M @ $N) == det($M) * det($N); \
    $M @ inv($M) == eye(2); rank($M @ $N) <= rank($M); rank($M) == 2; proportional($M, $A * $M); $t; $t; $t or $t";

const FINITE_CLAUSES: &str = "for #k in $d; for #k in $d for #k in $d; for #k in $d if $t; for #v in {0, 1}^3; \
    for #v in {-1, 1}^3 if $t; for #n in $v; for #k, #k in {-1, 0, 1}^2 where #n = $n";

const CONTINUOUS_CLAUSES: &str = "for #n in Real; for #n in Positive; for #n in Complex; for #n, #n in Real^2; \
    for #n in Complex for #k in {-1, 1}; for #n in interval(-1, 2); for #n in Real if $t";

/// Claims for every length N and every configuration s, in which `w` is a random weight of two neighbours.
const CHAINS: &str = "sum(prod(w(h[j], h[(j + 1) % N]) for j in range(N)) for h in {0, 1}^N) == trace(T^N); \
    sum(prod(w(h[j], h[(j + 2) % N]) for j in range(N)) for h in {0, 1}^N) == trace(T^N); \
    sum(prod(w(h[j], h[j + 1]) for j in range(N - 1)) for h in {0, 1}^N) == sum(sum(T^(N - 1))); \
    sum(prod(w(h[j], s[j]) for j in range(N)) for h in {0, 1}^N) == prod(w(0, x) + w(1, x) for x in s); \
    prod(w(s[j], s[(j + 1) % N]) for j in range(N)) == prod(w(s[(j + 1) % N], s[j]) for j in range(N)); \
    prod(w(s[j], s[j + 1]) for j in range(N - 1)) == prod(w(s[j + 1], s[j]) for j in range(N - 1)); \
    sum(w(s[j], s[(j + 1) % N]) for j in range(N)) == sum(w(s[j], s[(j + 2) % N]) for j in range(N)); \
    trace(prod(T + x*eye(2) for x in s)) == trace(T^N); abs(trace(T^N))^2 == trace(kron(T, conj(T))^N); \
    sum(w(j % 2, s[j]) for j in range(N)) == sum(w(0, x) for x in s); trace(T^N) == w(0, 0)^N + w(1, 1)^N";

/// Domains of n spins, large enough that a sum over them is contracted or swept.
const SPINS: &str = "let n = 10 let D = {0, 1}; let n = 10 let D = {1, -1}; let n = 7 let D = {-1, 0, 1}";

/// Factors of a sum over the spins h, near 1 in size so that doubles can add them up.
const FACTORS: &str = "prod(1 + w(h[j], h[(j + 1) % n])/8 for j in range(n)); \
    prod(1 - w(h[j], h[k])/8 for j in range(n) for k in range(j) if (j*k) % 5 == 1); \
    prod(w(h[j], j % 2)/4 if h[j] == h[j + 1] else 1 for j in range(n - 1)); \
    exp(pi*i/6 * sum(j*h[j]*h[(j + 3) % n] for j in range(n))); exp(i*sum(w(h[j], h[j + 1]) for j in range(n - 1))/9); \
    exp(sum(h[j]*h[k]/(j + k + 9) for j in range(n) for k in range(j))); cosh(sum(h)*w(1, 0)/9 + 1/3); \
    prod(cosh(sum(h[j]*w(j % 2, k)/(j + 9) for j in range(n))) for k in range(3)); sum(h)^2/4; (-1)^sum(h); \
    sum(exp(i*g[0]*h[0] + g @ h[1:4]/3) for g in {-1, 1}^3)/8; sum(w(h[j], h[j + 2]) for j in range(n - 2))/4; \
    trace(prod([[1, x/2], [w(x, 1)/4, i/2]] for x in h)); 1/(sum(h) + 1/2); 1/(h[2] - h[5]); w(h[0], h[n - 1]); \
    (1 if sum(h) % 3 == 1 else i); 2^(h[1] - h[4]); sqrt(h[3] - h[6] + 1/2); max(h[0:3]); (h[0] + h[1] - h[2]*h[3])";

const GUARDS: &str = "true; true; true; sum(h) == 0; sum(h) == 4; sum(h) % 2 == 0; sum(h) < 3; h[2] != h[5]; \
    all(h[j]*h[j + 1] != 1 for j in range(n - 1)); any(h[j] == 1 for j in range(3)); sum(h[0:3]) == sum(h[3:6])";

/// What is asked of the factors `a(h)` and `b(h)` where `p(h)` holds.
const VALUES: &str = "{0, 1}; {1, -1}; {-1, 2}";
const ENERGIES: &str = "sum(s[k]*s[(k + 1) % n] for k in range(n)); -sum(s)/3; sum((k % 3 - 1)*s[k] for k in range(n)); \
    sum(sqrt(2)*s[k]*s[k + 2] - s[k]/pi for k in range(n - 2)); sum(s)^2 - 40; abs(sum(s) - 3); 7 - s[0]*sum(s); \
    sum(1 for k in range(1, n) if s[k] > s[k - 1]); re(exp(i)*sum(s)); sum(s[:5])*sum(s[5:]) + 30";
const CONDITIONS: &str = "true; sum(s) == 5; sum(s) != n; sum(s) > 99; s[0] < s[3] or sum(s) <= 1; sum(s) % 3 == 1; \
    all(s[k] + s[k + 1] < 2 for k in range(n - 1)); all(2*sum(s[:k]) >= k - 2 for k in range(1, n)); \
    any(s[k] == s[k + 4] for k in range(n - 4)); s[1] != 0 and 1/s[1] > 0; not (sum(s) > 2 and s[2] == s[7])";
const EXTREMES: &str = "max(a(s) - b(s) for s in S); min(a(s) + b(s) for s in S if p(s)); \
    max(a(s) - 50 for s in S if p(s) if q(s)); max((a(s) if p(s) else 3) for s in S); \
    min((a(s) if p(s) else b(s)) for s in S if q(s)); max(a(s) + s[0]*t for s in S if p(s) for t in {1, 5}); \
    all(a(s) < b(s) + 21/2 for s in S if p(s)); any(abs(a(s) - 2) < 1/9 for s in S if p(s) and q(s)); \
    sum(exp(a(s)^2/9000) for s in S if p(s)); sum((1 + i)^s[0]*floor(a(s) + 1/7) for s in S if p(s) if q(s))";

const SUMS: &str = "sum(a(h)*b(h) for h in D^n if p(h)); sum(conj(a(h))*b(h) for h in D^n if p(h)); \
    sum(abs(a(h))^2 for h in D^n if p(h)); sum(a(h) - b(h) for h in D^n if p(h)); \
    sum(a(h)/b(h) for h in D^n if p(h)); [sum(a(h)*b(h) for h in D^n if p(h) and h[1] == x) for x in D]; \
    sum(a(h) for h in D^n) * conj(sum(a(h) for h in D^n if p(h))) / 1000; all(a(h) == b(h) for h in D^n if p(h)); \
    all(a(h) == a([h[(j + 1) % n] for j in range(n)]) for h in D^n if p(h)); any(a(h) == 0 for h in D^n if p(h))";

/// Each holds for the matrices `A` and `B` just if `SLIP` is 0.
const WORDED: &str = "for t -> 0: expm(t*A) @ expm(t*B) == expm(t*(A + B)) + t^2*(comm(A, B)/2 + SLIP*A) + O(t^3); \
    for t -> 0: inv(eye(2) - t*A) == eye(2) + t*A + t^2*(A @ A + SLIP*B) + O(t^3); \
    for x -> inf: log(det(eye(2) + A/x)) == (trace(A) + SLIP)/x + O(1/x^2); \
    for t -> 0: energy(diag([0, 1]) + t*(A + dagger(A))) == 2*t*A[0, 0] - t^2*(144 + SLIP) + O(t^3); \
    exists a, b in Real^2: A @ A == a*A + b*eye(2) + SLIP*[[0, 1], [0, 0]]; \
    exists c in Real for x in Real: det(A + x*B) == det(A) + c*x + (det(B) + SLIP)*x^2; \
    for U in Unitary(2): trace(U @ A @ dagger(U)) == trace(A) + SLIP*U[0, 1]; \
    for H in Hermitian(2): trace(comm(H, A) @ H) == SLIP*im(H[0, 1]); \
    for P in Projector(2): trace(P @ A @ P) == trace(A @ P) + SLIP*det(P); \
    for G in Invertible(2): det(G @ B @ inv(G)) == det(B) + SLIP*G[1, 1]; \
    for j, k in range(3)^2: on(A, j) @ on(B, k) == (on(A @ B, j) if j == k else on(kron(A, B), [j, k])) + SLIP*on(A, 2); \
    : comm(create(0) @ annihilate(2), on(A, 1)) == create(0) @ annihilate(2) @ on(A - Z @ A @ Z + SLIP*B, 1) \
      where Z = diag([1, -1])";

pub struct Generator {
    random: TestRng,
    /// The kind of each name in scope; the name at index 3 is `x3`.
    locals: Vec<char>,
    /// Whether `g` and `constant` may be used.
    defined: bool,
}

impl Generator {
    pub fn new(seed: u64) -> Self {
        let random = crate::support::random(seed);
        Generator { random, locals: Vec::new(), defined: false }
    }

    /// A file that defines `value`.
    pub fn value(&mut self) -> String {
        self.file("let value = $n; let value = $n; let value = $k; let value = $v; let value = $m; let value = $t", 3)
    }

    /// A file that defines `value` by a sum of thousands of terms.
    pub fn long_sum(&mut self) -> String {
        let weight = self.file("let w(#k, #k) = $n", 1);
        let [spins, a, b, guard, sum] = [SPINS, FACTORS, FACTORS, GUARDS, SUMS].map(|templates| self.pick(templates));
        format!("{weight}\n{spins}\nlet a(h) = {a}\nlet b(h) = {b}\nlet p(h) = {guard}\nlet value = {sum}")
    }

    /// A file whose `value` is a maximum over `count` spins, or a sum whose factors are wide but whose cases merge.
    pub fn extreme(&mut self, count: usize) -> String {
        let [spin, a, b, p, q, value] =
            [VALUES, ENERGIES, ENERGIES, CONDITIONS, CONDITIONS, EXTREMES].map(|templates| self.pick(templates));
        let truths = format!("let p(s) = {p}\nlet q(s) = {q}");
        format!("let n = {count}\nlet S = {spin}^n\nlet a(s) = {a}\nlet b(s) = {b}\n{truths}\nlet value = {value}")
    }

    /// A file with one claim over finite domains.
    pub fn finite_claim(&mut self) -> String {
        self.claim(FINITE_CLAUSES, 2)
    }

    /// A file with one claim for all values of a parameter.
    pub fn continuous_claim(&mut self) -> String {
        self.claim(CONTINUOUS_CLAUSES, 1)
    }

    /// A file with one claim for all lengths.
    pub fn chain_claim(&mut self) -> String {
        let weight = self.file("let w(#k, #k) = $n; let w(#k, #k) = $k", 2);
        let claim = format!("claim c for N in at_least({}) for s in {{0, 1}}^N", self.pick("1; 2; 3"));
        format!("{weight}\nlet T = [[w(a, b) for b in {{0, 1}}] for a in {{0, 1}}]\n{claim}: {}", self.pick(CHAINS))
    }

    /// A file with one claim of an order, of existence, of a kind of matrix or of local terms: true, and with a slip.
    pub fn worded_claims(&mut self) -> [String; 2] {
        let claim = self.pick(WORDED);
        let mut matrix = || self.fill("[[$k, 5], [7, $k]]", 0);
        let text = format!("let A = {}\nlet B = {} + [[0, 1], [0, 0]]\nclaim c {claim}", matrix(), matrix());
        ["0", "1e-9"].map(|slip| text.replace("SLIP", slip))
    }

    fn claim(&mut self, clauses: &'static str, depth: u32) -> String {
        let template = format!("claim c {}: {}", self.pick(clauses), self.pick(IDENTITIES));
        self.file(&template, depth)
    }

    fn file(&mut self, templates: &str, depth: u32) -> String {
        let definitions = ["let constant = $n", "let g(#n, #k) = $n"].map(|template| self.fill(template, 1));
        self.defined = true;
        let template = self.pick(templates);
        format!("{}\n{}", definitions.join("\n"), self.fill(template, depth))
    }

    fn choose<T: Copy>(&mut self, items: &[T]) -> T {
        items[self.random.random_range(0..items.len())]
    }

    fn pick<'a>(&mut self, templates: &'a str) -> &'a str {
        let usable = |template: &&str| self.defined || !template.starts_with("g(") && *template != "constant";
        self.choose(&templates.split("; ").filter(usable).collect::<Vec<_>>())
    }

    fn fill(&mut self, template: &str, depth: u32) -> String {
        let outer = self.locals.len();
        let (mut text, mut repeated, mut characters) = (String::new(), BTreeMap::new(), template.chars());
        while let Some(character) = characters.next() {
            match (character, if "$#".contains(character) { characters.next() } else { None }) {
                ('$', Some(name @ ('A' | 'B' | 'C' | 'M' | 'N'))) => {
                    let kind = if name < 'M' { 'n' } else { 'm' };
                    text += repeated.entry(name).or_insert_with(|| self.of_kind(kind, depth));
                }
                ('$', Some(kind)) => text += &self.of_kind(kind, depth),
                ('#', Some(kind)) => {
                    text += &format!("x{}", self.locals.len());
                    // A name is out of scope in its own domain or value.
                    self.locals.push(kind.to_ascii_uppercase());
                }
                _ => text.push(character),
            }
            if [" for", " if", " where", " <<", ":", ") ="]
                .iter()
                .any(|end| template[..template.len() - characters.as_str().len()].ends_with(end))
            {
                self.locals[outer..].iter_mut().for_each(char::make_ascii_lowercase);
            }
        }
        self.locals.truncate(outer);
        match text.split_once(" << ") {
            Some((clauses, body)) => body.replace(">>", clauses),
            None => text,
        }
    }

    fn of_kind(&mut self, kind: char, depth: u32) -> String {
        let templates = match kind {
            'f' => return self.choose(&FUNCTIONS.split(' ').collect::<Vec<_>>()).into(),
            'k' => INTEGERS,
            'n' => NUMBERS,
            't' => TRUTHS,
            'v' => VECTORS,
            'm' => MATRICES,
            'd' => DOMAINS,
            _ => return self.leaf(kind),
        };
        if depth == 0 || self.random.random_ratio(1, 5) {
            return format!("({})", self.leaf(kind));
        }
        let template = self.pick(templates);
        format!("({})", self.fill(template, depth - 1))
    }

    fn leaf(&mut self, kind: char) -> String {
        let place = self.choose(&[0, 1, 2]);
        let local = |(slot, &own): (usize, &char)| match (own, kind) {
            ('k', 'k' | 'n') | ('n', 'n') | ('v', 'v') => Some(format!("x{slot}")),
            ('v', 'k' | 'n') => Some(format!("x{slot}[{place}]")),
            _ => None,
        };
        let locals: Vec<_> = self.locals.iter().enumerate().filter_map(local).collect();
        if !locals.is_empty() && self.random.random_ratio(2, 3) {
            return self.choose(&locals.iter().collect::<Vec<_>>()).clone();
        }
        let template = self.choose(LEAVES.iter().find(|leaves| leaves.0 == kind).expect("a known kind").1);
        self.fill(template, 0)
    }
}
