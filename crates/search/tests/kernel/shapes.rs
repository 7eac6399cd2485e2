//! Random arrays and local terms, read once for every size and again at each small one.

use crate::support::{in_kernel, seeds};
use certensor_kernel::Hint;
use certensor_kernel::evaluate::Context;
use certensor_kernel::term::{Sort, Term, Var};
use certensor_kernel::work::attempt;
use fastrand::Rng;

/// The lengths of axes, with the factors of those that are products.
const LENGTHS: [(&str, Option<[&str; 2]>); 7] = [
    ("2", None),
    ("N", None),
    ("(N + 1)", None),
    ("2^N", None),
    ("(2*N)", Some(["2", "N"])),
    ("(N*2)", Some(["N", "2"])),
    ("2^(N + 1)", Some(["2^N", "2"])),
];

struct Shapes {
    random: Rng,
    /// The names of the loops around what is being written.
    names: Vec<String>,
}

impl Shapes {
    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    fn length(&mut self) -> &'static str {
        self.pick(&LENGTHS[..5]).0
    }

    /// `body for name in range(...)`.
    fn each(&mut self, range: &str, body: impl FnOnce(&mut Self) -> String) -> String {
        let name = format!("k{}", self.names.len());
        self.names.push(name.clone());
        let body = body(self);
        self.names.pop();
        format!("({body}) for {name} in range({range})")
    }

    fn name(&mut self) -> String {
        let outwards = self.pick(&[0, 0, 0, 1]);
        self.names.iter().rev().nth(outwards).cloned().unwrap_or(outwards.to_string())
    }

    fn number(&mut self) -> String {
        let terms = Vec::from_iter(self.names.clone().iter().map(|k| format!(" + {}*{k}", self.pick(&[1, 2, -3]))));
        format!("({}{})^{}", self.pick(&["1", "2", "i", "N"]), terms.concat(), self.pick(&[1, 2]))
    }

    fn site(&mut self) -> String {
        let (k, j) = (self.name(), self.name());
        let sites = ["0", "N - 1", "K", "K", "K", "K", "K + 1", "(K + 1) % N", "N - 1 - K", "K + J % 2", "2*K", "K^2"];
        self.pick(&sites).replace('K', &k).replace('J', &j)
    }

    fn range(&mut self) -> String {
        let k = self.name();
        self.pick(&["N", "N", "N", "N - 1", "1, N", "K", "K + 1, N", "0, N, 2", "N - 1, -1, -1"]).replace('K', &k)
    }

    fn local(&mut self, depth: u32) -> String {
        let less = depth.saturating_sub(1);
        match self.random.u32(..if depth == 0 { 4 } else { 16 }) {
            0..3 => format!("on({}, {})", self.matrix(["2", "2"], 0), self.site()),
            3 => {
                let (matrix, k) = (self.matrix(["4", "4"], 0), self.name());
                format!("on({matrix}, [{})", self.pick(&["K, K + 1]", "(K + 1) % N, K]"]).replace('K', &k))
            }
            4..11 => {
                let range = self.range();
                format!("{}({})", self.pick(&["sum", "prod"]), self.each(&range, |this| this.local(less)))
            }
            11 => format!("({} @ {})", self.local(less), self.local(less)),
            12 => format!("({} + {})", self.local(less), self.number()),
            13 => format!("dagger({})", self.local(less)),
            14 => format!("({} if {} < 1 else {})", self.local(less), self.site(), self.local(less)),
            _ => format!("({}*{} - {})", self.number(), self.local(less), self.local(less)),
        }
    }

    fn vector(&mut self, length: &str, depth: u32) -> String {
        let (less, other) = (depth.saturating_sub(1), self.length());
        let factors = LENGTHS.iter().find(|known| known.0 == length).and_then(|known| known.1);
        match (self.random.u32(..if depth == 0 { 3 } else { 14 }), length, factors) {
            (0 | 3, "2^N", _) => format!("[sum({}) for s in {{1, -2}}^N]", self.each("N", Self::spin)),
            (1 | 4, "2^N", _) => format!("kron({})", self.each("N", |this| this.vector("2", less))),
            (0..5, "(N + 1)", _) => format!("concat({}, [{}])", self.vector("N", less), self.number()),
            (0 | 3, _, Some([a, b])) => format!("kron({}, {})", self.vector(a, less), self.vector(b, less)),
            (1 | 4, _, Some(both)) => format!("reshape({}, [{length}])", self.matrix(both, less)),
            (5 | 6, ..) => format!("({} @ {})", self.matrix([length, other], less), self.vector(other, less)),
            (7, ..) => format!("put({}, {}, {})", self.vector(length, less), self.site(), self.number()),
            (8, "N", _) => format!("{}[{}]", self.vector("(N + 1)", less), self.pick(&["1:", ":N"])),
            (9, ..) => format!("{}[:, {}]", self.matrix([length, other], less), self.site()),
            (10, ..) => format!("diag({})", self.matrix([length, length], less)),
            (11, ..) => format!("sum({})", self.matrix([other, length], less)),
            (12, ..) => format!("({} + {})", self.vector(length, less), self.vector(length, less)),
            _ => format!("[{}]", self.each(length, Self::number)),
        }
    }

    fn spin(&mut self) -> String {
        format!("{}*s[{}]", self.number(), self.site())
    }

    fn matrix(&mut self, [rows, columns]: [&str; 2], depth: u32) -> String {
        let (less, other, is_square) = (depth.saturating_sub(1), self.length(), rows == columns);
        let factors = |length| LENGTHS.iter().find(|known| known.0 == length).and_then(|known| known.1);
        match if depth == 0 { 0 } else { self.random.u32(1..16) } {
            1..7 if [rows, columns] == ["2^N"; 2] => format!("operator({} for s in {{0, 1}}^N)", self.local(depth)),
            7 if [rows, columns] == ["2^N"; 2] => {
                let (site, matrix) = (self.site(), self.matrix(["2", "2"], less));
                format!("kron(eye(2^({site})), {matrix}, eye(2^(N - 1 - ({site}))))")
            }
            1..7 if let (Some([a, b]), Some([c, d])) = (factors(rows), factors(columns)) => {
                format!("kron({}, {})", self.matrix([a, c], less), self.matrix([b, d], less))
            }
            8 => format!("({} @ {})", self.matrix([rows, other], less), self.matrix([other, columns], less)),
            9 => format!("dagger({})", self.matrix([columns, rows], less)),
            10 => format!("reshape({}, [{rows}, {columns}])", self.matrix([columns, rows], less)),
            11 if is_square => format!("diag({})", self.vector(rows, less)),
            12 if is_square => format!("{}^N", self.matrix([rows, rows], 0)),
            13 | 14 if is_square => {
                let (range, fold) = (self.range(), self.pick(&["sum", "prod"]));
                format!("{fold}({})", self.each(&range, |this| this.matrix([rows, rows], less)))
            }
            _ => format!("[{}]", self.each(rows, |this| this.vector(columns, less))),
        }
    }

    /// A number that tells most arrays apart, or a truth as a number.
    fn whole(&mut self) -> String {
        let (length, depth) = (self.pick(&LENGTHS).0, self.random.u32(1..4));
        let weights = |length: &str| format!("[3^k + i for k in range({length})]");
        match self.random.u32(..4) {
            0 => format!("{} @ {}", self.vector(length, depth), weights(length)),
            1 => format!("{0} @ {1} @ conj({0})", weights(length), self.matrix([length; 2], depth)),
            2 => format!("{0} @ operator({1} for s in {{0, 1}}^N) @ conj({0})", weights("2^N"), self.local(depth)),
            _ => format!("(1 if {0} @ {1} == {1} @ {0} else 0)", self.local(depth), self.local(0)),
        }
    }
}

/// How many sizes the two readings of a number were compared at.
fn comparisons(number: &str) -> usize {
    let compare = |claim: &certensor_kernel::Claim, size: i32| {
        let ([defined, _], length) = (claim.truths()?, Var::named("N_s0".into(), Sort::Integer, 0));
        let value = |text: String| match Hint::Text(text).value(&[length])? {
            certensor_kernel::Value::Number(term) => Some(term.substitute(&[(length, size.into())])),
            _ => None,
        };
        // Other names are left only where the reading went wrong, and any value must then do.
        let at_zero = |term: Term| term.substitute(&Vec::from_iter(term.free().iter().map(|&var| (var, Term::ZERO))));
        let holds = |truth: Term| Context::empty().residue(at_zero(truth), None) == Term::ONE;
        holds(defined.substitute(&[(length, size.into())])).then_some(())?;
        let (general, own) = (value(number.replace('N', "N_s0"))?, value(number.replace('N', &size.to_string())));
        // Two sums of local terms that are empty are numbers, which have no `@`.
        assert!(own.map_or(number.contains("on("), |own| holds(own.equals(general))), "{number} at {size}");
        Some(())
    };
    let text = format!("for N in at_least(0): {number} == pi");
    in_kernel(&text, |claim| (0..4).filter_map(|size| attempt(200_000, || compare(claim, size))?).count()).unwrap()
}

#[test]
fn what_is_read_for_every_size_is_what_is_read_at_each() {
    let numbers = seeds(200).map(|seed| Shapes { random: Rng::with_seed(seed), names: Vec::new() }.whole());
    let compared: usize = numbers.map(|number| comparisons(&number)).sum();
    assert!(compared > seeds(200).count(), "only {compared} were compared");
}
