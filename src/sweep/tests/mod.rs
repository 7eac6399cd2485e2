//! Random sweeps against enumeration in balls, at every SIMD level and with every number of limbs.

mod worst_cases;

use super::limbs::{Number, normal_limbs, operation_error};
use super::*;
use crate::number::doubles::{ROUNDING, two_to};
use crate::number::lanes::dispatch;
use crate::number::{Function, Rational};
use proptest::prelude::*;
use proptest::test_runner::{RngAlgorithm, TestRng};
use std::time::Duration;

const PREC: u32 = 300;

struct Case {
    sizes: Vec<usize>,
    products: Vec<Product>,
    summands: Vec<Summand>,
    rows: Rows,
}

struct Draw(TestRng);

impl Draw {
    fn new(seed: u32) -> Self {
        let mut bytes = [0; 32];
        bytes[..4].copy_from_slice(&seed.to_le_bytes());
        Draw(TestRng::from_seed(RngAlgorithm::ChaCha, &bytes))
    }

    fn below(&mut self, count: usize) -> usize {
        self.0.next_u32() as usize % count
    }

    fn several<T>(&mut self, counts: &[usize], mut one: impl FnMut(&mut Self) -> T) -> Vec<T> {
        (0..counts[self.below(counts.len())]).map(|_| one(self)).collect()
    }

    /// A weight up to `scale` that is real (0), imaginary (1) or complex (2).
    fn weight(&mut self, kind: usize, scale: i64) -> Ball {
        let mut part = |is_used: bool| {
            let value =
                if is_used { Rational::new(scale * (self.below(2001) as i64 - 1000), 1001) } else { Rational::ZERO };
            RealBall::from_rational(&value, PREC)
        };
        Ball::new(part(kind != 1), part(kind != 0))
    }

    /// A hidden spin of `values` values, summed out.
    fn hidden(&mut self, sizes: &[usize], values: usize, kind: usize, scale: i64) -> Block {
        let weights: Vec<Ball> = sizes.iter().map(|_| self.weight(kind, scale)).collect();
        let table = |h: usize, v: usize| exponential(&[v], sizes, &weights[v].mul(&spin(h, values), PREC));
        Block { terms: (0..values).map(|h| (0..sizes.len()).map(|v| table(h, v)).collect()).collect() }
    }

    fn jastrow(&mut self, sizes: &[usize], kind: usize, scale: i64) -> Block {
        let pairs = (0..sizes.len()).flat_map(|j| (0..j).map(move |k| [j, k]));
        Block { terms: vec![pairs.map(|pair| exponential(&pair, sizes, &self.weight(kind, scale))).collect()] }
    }

    /// Any tables, with zeros, entries that may be zero, signs and repeated variables.
    fn wild(&mut self, sizes: &[usize], complex: bool) -> Block {
        let entry = |draw: &mut Self| match draw.below(24) {
            0 => Ball::zero(),
            1 => Ball::pi(PREC).apply(Function::Sin, PREC),
            _ => draw.weight(2 * usize::from(complex), 3),
        };
        let table = |draw: &mut Self| {
            let scope =
                draw.several(if sizes.is_empty() { &[0] } else { &[0, 1, 1, 2, 2, 3] }, |draw| draw.below(sizes.len()));
            Table { entries: draw.several(&[volume(&scope, sizes)], entry), scope }
        };
        Block { terms: self.several(&[1, 2, 3], |draw| draw.several(&[0, 1, 3, 5], table)) }
    }

    fn case(&mut self) -> Case {
        let sizes = match self.below(3) {
            0 => self.several(&[0, 1, 3, 5], |draw| 1 + draw.below(4)),
            1 => vec![3; 2 + self.below(4)],
            _ => vec![2; 2 + self.below(8)],
        };
        let (complex, wild, scale) = (self.below(2) == 1, self.below(2) == 1, [1, 1, 6][self.below(3)]);
        let block = |draw: &mut Self| {
            let (kind, values) = (draw.below(2 + usize::from(complex)), 2 + draw.below(2));
            match draw.below(if wild { 5 } else { 3 }) {
                0 => draw.jastrow(&sizes, if complex { kind } else { 0 }, 1),
                1 | 2 => draw.hidden(&sizes, values, kind, scale),
                _ => draw.wild(&sizes, complex),
            }
        };
        let products = self.several(&[1, 2], |draw| Product { blocks: draw.several(&[0, 1, 3, 6], block) });
        let factor = |draw: &mut Self| (draw.below(products.len()), draw.below(2) == 1);
        let summands = self.several(&[1, 3], |draw| Summand { factors: draw.several(&[0, 1, 2, 2, 3], factor) });
        let weights = |weight: &mut dyn FnMut(usize, usize) -> i64| {
            sizes.iter().map(|&size| (0..size).map(|value| weight(value, size)).collect()).collect()
        };
        let rows = match self.below(4) {
            0 => Rows::All,
            1 => Rows::Constrained { weights: weights(&mut |s, size| 2 * s as i64 + 1 - size as i64), total: 0 },
            2 => Rows::Constrained { weights: weights(&mut |_, _| self.below(4) as i64 - 1), total: 2 },
            _ => Rows::Listed(
                self.several(&[1, 33, 300], |draw| sizes.iter().map(|&n| draw.below(n) as u8).collect::<Vec<_>>())
                    .concat(),
            ),
        };
        Case { sizes, products, summands, rows }
    }
}

fn number(value: f64) -> Ball {
    Ball::real(RealBall::from_f64(value))
}

fn spin(value: usize, size: usize) -> Ball {
    number(value as f64 - (size as f64 - 1.0) / 2.0)
}

/// `exp(weight * prod(spins))`.
fn exponential(scope: &[usize], sizes: &[usize], weight: &Ball) -> Table {
    let rows = rows::RowList::all(scope, sizes);
    let entry = |row: &[u8]| scope.iter().fold(weight.clone(), |x, &v| x.mul(&spin(row[v].into(), sizes[v]), PREC));
    Table {
        scope: scope.into(),
        entries: rows.rows(0..rows.len()).map(|row| entry(row).apply(Function::Exp, PREC)).collect(),
    }
}

fn levels() -> Vec<Level> {
    let levels = [
        Some(Level::baseline()),
        #[cfg(target_arch = "x86_64")]
        Level::new().as_avx2().map(Level::Avx2),
    ];
    levels.into_iter().flatten().collect()
}

impl Case {
    fn single(sizes: &[usize], blocks: Vec<Block>) -> Self {
        let summands = vec![Summand { factors: vec![(0, false)] }, Summand { factors: vec![(0, true), (0, false)] }];
        Case { sizes: sizes.into(), products: vec![Product { blocks }], summands, rows: Rows::All }
    }

    fn sweep(&self, bits: u32, budget: &Budget) -> Result<Vec<Ball>, Stop> {
        sweep(&self.sizes, &self.products, &self.summands, &self.rows, bits, budget)
    }

    /// Each sum and the sum of its moduli, from the definition.
    fn enumerate(&self) -> Vec<(Ball, RealBall)> {
        let extend = |rows: Vec<Vec<u8>>, &size: &usize| {
            rows.iter().flat_map(|row| (0..size).map(move |value| [row, &[value as u8][..]].concat())).collect()
        };
        let all = || self.sizes.iter().fold(vec![vec![]], extend);
        let rows: Vec<Vec<u8>> = match &self.rows {
            Rows::All => all(),
            Rows::Listed(bytes) => bytes.chunks(self.sizes.len().max(1)).map(Vec::from).collect(),
            Rows::Constrained { weights, total } => {
                let weight = |row: &Vec<u8>| row.iter().zip(weights).map(|(&s, w)| w[usize::from(s)]).sum::<i64>();
                all().into_iter().filter(|row| weight(row) == *total).collect()
            }
        };
        let mut sums = vec![(Ball::zero(), RealBall::zero()); self.summands.len()];
        for row in rows {
            let term = |term: &Vec<Table>| {
                term.iter().fold(Ball::one(), |x, t| x.mul(&t.entries[place(&t.scope, &self.sizes, &row)], PREC))
            };
            let block = |block: &Block| block.terms.iter().fold(Ball::zero(), |x, t| x.add(&term(t), PREC));
            let product = |product: &Product| product.blocks.iter().fold(Ball::one(), |x, b| x.mul(&block(b), PREC));
            let values: Vec<Ball> = self.products.iter().map(product).collect();
            for ((sum, moduli), summand) in sums.iter_mut().zip(&self.summands) {
                let factors =
                    summand.factors.iter().map(|&(k, conj)| if conj { values[k].conj() } else { values[k].clone() });
                let value = factors.fold(Ball::one(), |x, y| x.mul(&y, PREC));
                (*sum, *moduli) = (sum.add(&value, PREC), moduli.add(&value.abs(PREC), PREC));
            }
        }
        sums
    }

    /// The sums in floats alone.
    fn floats(&self, level: Level, limbs: usize) -> Vec<Ball> {
        self.joined_floats(level, limbs, 1)
    }

    fn joined_floats(&self, level: Level, limbs: usize, joined: usize) -> Vec<Ball> {
        let (budget, model) = (&Budget::generous(), &Model::for_bits(&self.products, 0).expect("in range"));
        let grid = &Grid::new(&self.sizes, &self.rows, None, budget).unwrap();
        let floats = Floats { level, sizes: &self.sizes, model, summands: &self.summands, grid, budget };
        floats.sweep(limbs, joined).unwrap().into_iter().map(|enclosure| enclosure.sum).collect()
    }

    /// Floats of each width hold the sums, alike at every level, and lose at most `loss` bits.
    #[track_caller]
    fn check_floats(&self, loss: i64) {
        let expected = self.enumerate();
        for (sum, (truth, _)) in self.joined_floats(Level::new(), 1, MOST_JOINED).iter().zip(&expected) {
            assert!(sum.is_finite() && sum.overlaps(truth), "{sum:?} misses {truth:?}");
        }
        for limbs in 1..=3 {
            let sums = self.floats(Level::new(), limbs);
            check(&sums, &expected, 53 * limbs as i64 - loss);
            for level in levels() {
                assert_eq!(format!("{:?}", self.floats(level, limbs)), format!("{sums:?}"), "{level:?}");
            }
        }
    }
}

#[track_caller]
fn check(sums: &[Ball], expected: &[(Ball, RealBall)], bits: i64) {
    assert_eq!(sums.len(), expected.len());
    for (sum, (value, moduli)) in sums.iter().zip(expected) {
        assert!(sum.overlaps(value), "{sum:?} misses {value:?}");
        let (width, size) = (sum.sub(sum, PREC).log2_upper(), Ball::real(moduli.clone()).log2_upper());
        assert!(width <= size - bits || !moduli.excludes_zero(), "{} bits, not {bits}", size - width);
    }
}

/// Checks the bounds of single operations, which the slack in whole sweeps would hide.
fn check_operations<const L: usize, const C: bool>() {
    let mut draw = Draw::new(4);
    let ball = |doubles: &[f64]| {
        let part = |limbs: &[f64]| RealBall::from_doubles(limbs, 0.0, 0, 500);
        Ball::new(part(&doubles[..L]), part(&doubles[L..]))
    };
    for round in 0..4000 {
        // Just above a power of two, with the largest possible low limbs, roundings are at their worst.
        let mut limb = |k: usize| {
            let size = 1.0 + draw.0.random::<f64>() / if round % 2 == 0 { 1.0 } else { 64.0 };
            (if k == 0 { size } else { 2.0 - size }) * two_to(-53 * k as i64) * [1.0, -1.0][draw.below(2)]
        };
        let [x, y] = [(); 2].map(|()| {
            (0..=usize::from(C))
                .flat_map(|_| normal_limbs::<f64, L>(std::array::from_fn(&mut limb)))
                .collect::<Vec<_>>()
        });
        let mut results = [[0.0; 48]; 2];
        dispatch!(Level::new(), simd => {
            let (x, y) = (Number::<_, 1, L, C>::splat(simd, &x), Number::splat(simd, &y));
            x.mul(y).store(&mut results[0], 8);
            x.add(y).store(&mut results[1], 8);
        });
        let results = results.map(|lanes| lanes.into_iter().step_by(8).take(x.len()).collect::<Vec<_>>());
        let (x, y) = (ball(&x), ball(&y));
        let (a, b) = (x.abs(64).mid_f64(), y.abs(64).mid_f64());
        for (result, (exact, size)) in results.iter().zip([(x.mul(&y, 500), a * b), (x.add(&y, 500), a + b)]) {
            assert!(ball(result).sub(&exact, 500).abs(64).bounds_f64().1 <= operation_error(L, C) * size);
            let is_normal = |part: &[f64]| part.windows(2).all(|w| w[1].abs() <= 1.01 * ROUNDING * w[0].abs());
            assert!(result.chunks(L).all(is_normal), "{result:?}");
        }
    }
}

#[test]
fn operations_keep_their_error_bounds() {
    check_operations::<1, false>();
    check_operations::<1, true>();
    check_operations::<2, false>();
    check_operations::<2, true>();
    check_operations::<3, false>();
    check_operations::<3, true>();
}

#[test]
fn random_sweeps_hold_their_sums_tightly() {
    for seed in 0..ProptestConfig::default().cases {
        let case = Draw::new(seed).case();
        let (expected, is_real) = (case.enumerate(), case.products.iter().all(Product::is_real));
        for bits in [36, 88, 130, 170] {
            let sums = case.sweep(bits, &Budget::generous()).unwrap();
            check(&sums, &expected, i64::from(bits) - 6);
            assert!(!is_real || sums.iter().all(Ball::is_real));
        }
    }
}

#[test]
fn floats_hold_random_sums_alike_at_every_level() {
    for case in (1000..1060).map(|seed| Draw::new(seed).case()) {
        let mut entries = case.products.iter().flat_map(Product::tables).flat_map(|table| &table.entries);
        if !entries.any(simplify::may_vanish) {
            case.check_floats(26);
        }
    }
}

#[test]
fn long_products_leave_the_range_of_doubles() {
    let (mut draw, sizes) = (Draw::new(1), [2, 3, 2]);
    for (kind, scale) in [(0, 40), (1, 9), (2, 9)] {
        let mut blocks =
            draw.several(&[if kind == 0 { 1500 } else { 250 }], |draw| draw.hidden(&sizes, 2, kind, scale));
        blocks.extend(draw.several(&[30], |draw| draw.jastrow(&sizes, 0, 60)));
        blocks.push(Block { terms: vec![vec![Table { scope: vec![0], entries: vec![Ball::zero(), number(1e-300)] }]] });
        Case::single(&sizes, blocks).check_floats(30);
    }
}

#[test]
fn many_tiles_agree_with_the_closed_form_on_any_number_of_threads() {
    // Summed over all rows, a product of one-variable tables is the product of their sums.
    let (mut draw, sizes) = (Draw::new(2), [2; 21]);
    let table =
        |v| Table { scope: vec![v], entries: draw.several(&[2], |draw| draw.weight(2, 1).apply(Function::Exp, PREC)) };
    let tables: Vec<Table> = (0..sizes.len()).map(table).collect();
    let expected = tables.iter().fold(Ball::one(), |x, t| x.mul(&t.entries[0].add(&t.entries[1], PREC), PREC));
    let case = Case::single(&sizes, vec![Block { terms: vec![tables] }]);
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| case.sweep(36, &Budget::generous()).unwrap())
    });
    assert!(one[0].encloses(&expected) && one[0].accuracy_bits() > 30);
    assert!(!one[0].is_real() && one[1].is_real());
    assert_eq!(format!("{one:?}"), format!("{three:?}"));
}

#[test]
fn later_tiles_of_outer_rows_read_their_own_scalars_and_keys() {
    // The last outer variables are joined to inner ones, which the constraint keeps at their first values.
    let (mut draw, half) = (Draw::new(5), 9);
    assert!(3usize.pow(half as u32) > feed::TILE[0]);
    let table = |v| {
        let scope = if v < 5 { vec![v] } else { vec![v, half + v] };
        Table { entries: draw.several(&[3usize.pow(scope.len() as u32)], |draw| draw.weight(2, 1)), scope }
    };
    let tables: Vec<Table> = (0..half).map(table).collect();
    let sum = |table: &Table| {
        table.entries.chunks(table.entries.len() / 3).fold(Ball::zero(), |sum, row| sum.add(&row[0], PREC))
    };
    let expected = tables.iter().fold(Ball::one(), |product, table| product.mul(&sum(table), PREC));
    let rows = Rows::Constrained { weights: [vec![vec![0; 3]; half], vec![vec![0, 1, 1]; half]].concat(), total: 0 };
    let case = Case { rows, ..Case::single(&vec![3; 2 * half], vec![Block { terms: vec![tables] }]) };
    let found = &case.floats(Level::new(), 1)[0];
    assert!(found.encloses(&expected) && found.accuracy_bits() > 20, "{found:?}");
}

#[test]
fn terms_are_mirror_images_only_over_the_same_tables() {
    let table = |v: usize, entries: [Ball; 2]| Table { scope: vec![v], entries: entries.into() };
    let [phases, conjugates] =
        [1, -1].map(|sign| [(3, 4), (4, -3)].map(|(x, y)| Ball::new(x.into(), (sign * y).into())));
    let (rising, falling) = ([1.0, 2.0].map(number), [2.0, 1.0].map(number));
    // Each of these excludes 0, but no rectangle that holds both does.
    let (across, side) = (RealBall::one().symmetric(), RealBall::from_f64(0.5).union(&RealBall::one()));
    let [above, right] = [Ball::new(across.clone(), side.clone()), Ball::new(side, across)];
    for terms in [
        [vec![table(0, phases.clone())], vec![table(1, conjugates.clone())]],
        [vec![table(0, phases.clone())], vec![table(0, conjugates.clone()), table(1, rising.clone())]],
        [vec![table(0, rising.clone())], vec![table(0, falling), table(1, rising)]],
        [vec![table(0, [phases[0].clone(), above])], vec![table(0, [conjugates[0].clone(), right])]],
    ] {
        let case = Case::single(&[2, 2], vec![Block { terms: terms.into() }]);
        for (sum, (truth, _)) in case.sweep(36, &Budget::generous()).unwrap().iter().zip(case.enumerate()) {
            assert!(sum.re().encloses(truth.re()), "{sum:?} for {truth:?}");
        }
    }
}

#[test]
fn a_symmetry_that_only_nearly_holds_hides_nothing() {
    // Wide entries overlap their mirror images, and the sum of each choice of points must still be held.
    let part = |lo: f64, hi: f64| RealBall::from_f64(1.0 + lo * 1e-9).union(&RealBall::from_f64(1.0 + hi * 1e-9));
    let [low, high] = [part(0.0, 1.0), part(1.0, 100.0)];
    let table =
        |a: &RealBall, b: &RealBall| vec![Table { scope: vec![0], entries: vec![Ball::new(a.clone(), b.clone()); 2] }];
    let pair = Block { terms: vec![table(&low, &low), table(&high, &high.neg())] };
    let flip = Block { terms: vec![vec![Table { scope: vec![0], entries: vec![Ball::real(low), Ball::real(high)] }]] };
    let tiny = RealBall::from_f64(1e-30);
    let constant = |re: RealBall| vec![Table { scope: vec![], entries: vec![Ball::real(re)] }];
    let vanishing =
        Block { terms: vec![constant(tiny.union(&tiny.neg())), constant(1.into()), constant(tiny.union(&1.into()))] };
    for block in [pair, flip, vanishing] {
        let case = Case::single(&[2], vec![block]);
        assert!(case.sweep(12, &Budget::generous()).unwrap()[0].encloses(&case.enumerate()[0].0));
    }
}

#[test]
fn cancellation_and_extreme_entries_climb() {
    let constant = |value: Ball| vec![Table { scope: vec![], entries: vec![value] }];
    let near_one = |bits: i64| Ball::one().add(&number(two_to(-bits)), PREC);
    let mut blocks =
        [30, 70, 150].map(|bits| Block { terms: vec![constant(near_one(bits)), constant(number(-1.0))] }).to_vec();
    blocks.push(Draw::new(3).hidden(&[2, 2], 2, 2, 100_000));
    for block in blocks {
        let case = Case::single(&[2, 2], vec![block]);
        check(&case.sweep(36, &Budget::generous()).unwrap(), &case.enumerate(), 30);
    }
    let unknown = Case::single(&[2], vec![Block { terms: vec![constant(Ball::unknown())] }]);
    assert!(!unknown.sweep(36, &Budget::generous()).unwrap()[0].is_finite());
    let empty = Case::single(&[2], vec![Block { terms: vec![] }]);
    assert!(empty.sweep(36, &Budget::generous()).unwrap()[0].is_exact_zero());
}

#[test]
fn when_balls_would_take_too_long_only_a_bound_that_holds_is_returned() {
    let constant = |value: Ball| vec![Table { scope: vec![], entries: vec![value] }];
    let sweep = |entry: Ball, seconds: u64| {
        let cancelling = Block { terms: vec![constant(entry), constant(number(-1.0))] };
        let ones = Block { terms: vec![vec![constant(Ball::one()); 20_000].concat()] };
        Case::single(&[3; 10], vec![cancelling, ones]).sweep(36, &Budget::new(Duration::from_secs(seconds), 1 << 30))
    };
    let sum = &sweep(Ball::one().add(&number(two_to(-200)), PREC), 50).unwrap()[0];
    assert!(sum.encloses(&number(3f64.powi(10) * two_to(-200))) && !sum.excludes_zero(), "{sum:?}");
    assert_eq!(sweep(Ball::one().union(&number(1.5)), 5).unwrap_err(), Stop::Time);
}

#[test]
fn bad_shapes_and_spent_budgets_stop() {
    let mut case = Case::single(&[2; 80], vec![]);
    assert!(cost(&case.sizes, &case.products, &case.rows, 36) > 1e9);
    assert!(matches!(case.sweep(36, &Budget::new(Duration::MAX, 1 << 20)), Err(Stop::Memory(_))));
    assert_eq!(case.sweep(36, &Budget::new(Duration::ZERO, 1 << 20)).unwrap_err(), Stop::Time);
    case.rows = Rows::Constrained { weights: vec![vec![0, 1]; 80], total: 2 };
    assert!(case.sweep(36, &Budget::generous()).unwrap()[0].re().contains(&3160.into()));
    case.rows = Rows::Listed(vec![2; 80]);
    assert!(matches!(case.sweep(36, &Budget::generous()), Err(Stop::Limit(_))));
}
