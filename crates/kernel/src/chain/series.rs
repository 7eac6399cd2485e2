//! A term as a linear combination of states. A state is a product of *atoms*: terms that vary and were not taken apart.
//!
//! Sums are linear, so a factor leaves each sum whose name it lacks. What reads a few digits near an end is expanded in
//! the truths `s[j] == v`, as Shannon did. Different states may be the same function, which costs only size.

use super::Built;
use super::names::Names;
use crate::evaluate::Context;
use crate::number::Form;
use crate::term::{Fold, Op, Sort, Term, Var, radices, tuples};
use rustc_hash::FxHashMap;
use std::rc::Rc;

/// The most cases in which digits at the far end are expanded. Until they are read, each case is a state.
const MAX_FAR_CASES: usize = 16;
const MAX_POWER: usize = 64;

/// The numbers of its atoms, rising.
pub(super) type Product = Vec<usize>;
/// Distinct products with their coefficients, which do not vary but for weights that have left the chain.
pub(super) type Series = Rc<[(Product, Form)]>;

pub(super) struct Atom {
    pub term: Term,
    /// If it says that a digit has a value, that digit.
    digit: Option<Term>,
}

pub(super) struct Expander {
    pub names: Names,
    pub context: Context,
    /// For how many sites past the front a weight stays in the state.
    delay: i64,
    pub atoms: Vec<Atom>,
    numbers: FxHashMap<Term, usize>,
    /// The value of each digit that is bound.
    pub values: FxHashMap<Var, usize>,
    /// The digit that stands for each read while it is expanded.
    stand_ins: FxHashMap<Term, Var>,
    done: FxHashMap<(Term, Vec<usize>), Series>,
}

fn constant(form: Form) -> Series {
    (!form.is_zero()).then(|| (Vec::new(), form)).into_iter().collect()
}

/// The sum of some terms, in the order in which their keys first occur.
pub(super) fn collected<K: Clone + Eq + std::hash::Hash>(terms: impl IntoIterator<Item = (K, Form)>) -> Vec<(K, Form)> {
    let (mut places, mut groups) = (FxHashMap::default(), Vec::<(K, Vec<Form>)>::new());
    for (key, form) in terms {
        crate::work::spend(1);
        let place = *places.entry(key.clone()).or_insert(groups.len());
        if place == groups.len() { groups.push((key, vec![form])) } else { groups[place].1.push(form) }
    }
    let total = |forms: Vec<Form>| if forms.len() == 1 { forms[0].clone() } else { Form::sum(forms) };
    groups.into_iter().map(|(key, forms)| (key, total(forms))).filter(|term| !term.1.is_zero()).collect()
}

fn sum(addends: Vec<Series>) -> Series {
    collected(addends.iter().flat_map(|series| series.iter().cloned())).into()
}

/// The term with each of some subterms replaced. It has no binder that they stand under.
fn replaced(term: Term, done: &mut FxHashMap<Term, Term>, names: &Names) -> Term {
    done.get(&term).copied().or_else(|| (!names.varies(term)).then_some(term)).unwrap_or_else(|| {
        let node = term.node();
        let new = Term::new(node.op.clone(), node.operands.iter().map(|&x| replaced(x, done, names)).collect());
        *done.entry(term).or_insert(new)
    })
}

impl Expander {
    pub fn new(names: Names, context: Context, delay: i64) -> Expander {
        let (atoms, numbers, values, stand_ins, done) = Default::default();
        Expander { names, context, delay, atoms, numbers, values, stand_ins, done }
    }

    pub fn term_of(&self, product: &[usize]) -> Term {
        Term::product(product.iter().map(|&atom| self.atoms[atom].term))
    }

    fn atom(&mut self, term: Term, digit: Option<Term>) -> usize {
        let number = *self.numbers.entry(term).or_insert(self.atoms.len());
        self.atoms.extend((number == self.atoms.len()).then_some(Atom { term, digit }));
        number
    }

    /// A truth is its own square, and a digit has one value.
    fn times(&self, a: &Series, b: &Series) -> Series {
        let product = |(x, c): &(Product, Form), (y, d): &(Product, Form)| {
            let digit = |atom: &usize| self.atoms[*atom].digit;
            if x.iter().any(|j| digit(j).is_some() && y.iter().any(|k| j != k && digit(j) == digit(k))) {
                return None;
            }
            let mut atoms = [&x[..], y].concat();
            atoms.sort_unstable();
            atoms.dedup_by(|j, k| j == k && self.atoms[*j].term.sort() == Sort::Truth);
            Some((atoms, c * d))
        };
        crate::work::spend(a.len() * b.len() / 4);
        collected(a.iter().flat_map(|x| b.iter().filter_map(move |y| product(x, y)))).into()
    }

    pub fn product(&mut self, factors: &[Term]) -> Built<Series> {
        let Some((&first, rest)) = factors.split_first() else { return Ok(constant(1.into())) };
        rest.iter().try_fold(self.series(first)?, |product, &factor| match product.is_empty() {
            true => Ok(product),
            false => self.series(factor).map(|factor| self.times(&product, &factor)),
        })
    }

    pub fn series(&mut self, term: Term) -> Built<Series> {
        crate::work::spend(1);
        let key = (term, Vec::from_iter(term.digits().iter().map(|digit| self.values[digit])));
        if let Some(known) = self.done.get(&key) {
            return Ok(known.clone());
        }
        let series = self.expanded(term)?;
        Ok(self.done.entry(key).or_insert(series).clone())
    }

    /// `visit` at each value of some digits.
    fn each(&mut self, digits: &[Var], visit: impl Fn(&mut Self) -> Built<Series>) -> Built<Vec<Series>> {
        let outer = Vec::from_iter(digits.iter().filter_map(|digit| Some((*digit, *self.values.get(digit)?))));
        let each = tuples(radices(digits)).map(|values| {
            self.values.extend(digits.iter().copied().zip(values));
            visit(self)
        });
        let each = each.collect();
        self.values.extend(outer);
        each
    }

    /// Whether it is a weight that has left the chain, or that never moves.
    fn has_left(&self, read: Term) -> bool {
        let node = read.node();
        let Op::Name(var) = &node.op else { return false };
        let is_past = |(index, &rate): (&Term, &i64)| match rate {
            0 => !self.names.varies(*index),
            _ => index.as_integer().is_some_and(|index| index < -self.delay),
        };
        self.names.weights.get(var).is_some_and(|rates| node.operands.iter().zip(rates).all(is_past))
    }

    fn expanded(&mut self, term: Term) -> Built<Series> {
        let (node, reads) = (term.node(), self.names.reads(term));
        let values = Vec::from_iter(term.digits().iter().map(|digit| (*digit, self.values[digit])));
        let stays_whole = reads.is_some() && self.names.has_site(term);
        Ok(match node.parts() {
            _ if reads.as_ref().is_some_and(|reads| reads.iter().all(|&read| self.has_left(read))) => {
                constant(self.context.form_at(term, &values))
            }
            (Op::Mul | Op::And, factors) => self.product(factors)?,
            (&Op::Fold(fold, ref digits), &[body]) => match self.each(digits, |this| this.series(body))? {
                each if fold == Fold::Sum => sum(each),
                each => each.iter().fold(constant(1.into()), |product, factor| self.times(&product, factor)),
            },
            (Op::Add, terms) if !stays_whole => sum(terms.iter().map(|&x| self.series(x)).collect::<Built<_>>()?),
            (Op::Not, &[truth]) if !stays_whole => self.series(Term::ONE - truth)?,
            (Op::If, &[condition, a, b]) if !stays_whole => self.series(condition * a + !condition * b)?,
            (Op::Pow, &[x, n]) if !stays_whole && let Some(n @ ..=MAX_POWER) = n.as_count() => {
                self.product(&vec![x; n])?
            }
            (Op::Select, [place, items @ ..]) if items.iter().any(|&item| self.names.reads(item).is_none()) => {
                self.series(Term::sum(items.iter().enumerate().map(|(k, &item)| place.equals(Term::count(k)) * item)))?
            }
            (&Op::Over(Fold::Sum, var), [body, sizes @ ..]) => {
                if !self.names.sites.contains_key(&var) && !self.names.families.contains_key(&var) {
                    return Err("a binder was not prepared");
                }
                let summed = self.series(*body)?.to_vec().into_iter().map(|(mut atoms, coefficient)| {
                    let inside = Vec::from_iter(atoms.extract_if(.., |atom| self.atoms[*atom].term.mentions(var)));
                    atoms.push(self.atom(Term::new(node.op.clone(), [&[self.term_of(&inside)], sizes].concat()), None));
                    atoms.sort_unstable();
                    (atoms, coefficient)
                });
                collected(summed).into()
            }
            _ if let Some(reads) = reads.filter(|_| !stays_whole).map(|reads| self.worth_expanding(term, &reads))
                && !reads.is_empty() =>
            {
                self.by_cases(term, &reads)?
            }
            _ if values.is_empty() => [(vec![self.atom(term, None)], 1.into())].into(),
            _ => {
                self.series(term.substitute(&Vec::from_iter(values.iter().map(|&(digit, v)| (digit, Term::count(v))))))?
            }
        })
    }

    /// The digits at the front, and those at the far end if they are few or a weight cannot wait for them.
    fn worth_expanding(&self, term: Term, reads: &[Term]) -> Vec<(Term, u32)> {
        let radix = |read: Term| match read.node().parts() {
            (Op::Name(var), [index]) if index.free().iter().all(|&var| var == self.names.length) => {
                Some((read, self.names.families.get(var)?.radix))
            }
            _ => None,
        };
        let mut digits = Vec::from_iter(reads.iter().copied().filter_map(radix));
        let is_far = |digit: &(Term, u32)| digit.0.mentions(self.names.length);
        let cases =
            digits.iter().filter(|digit| is_far(digit)).fold(1usize, |n, digit| n.saturating_mul(digit.1 as usize));
        digits.retain(|digit| !is_far(digit) || cases <= MAX_FAR_CASES || self.names.has_weight(term));
        digits
    }

    fn by_cases(&mut self, term: Term, reads: &[(Term, u32)]) -> Built<Series> {
        let mut stand_in =
            |&(read, radix): &(Term, u32)| *self.stand_ins.entry(read).or_insert_with(|| Var::digit(radix));
        let digits = Vec::from_iter(reads.iter().map(&mut stand_in));
        let mut done = reads.iter().zip(&digits).map(|(read, digit)| (read.0, digit.term())).collect();
        let rest = replaced(term, &mut done, &self.names);
        let case = |this: &mut Self| {
            let value = this.series(rest)?;
            if value.is_empty() {
                return Ok(value);
            }
            let truth = |(&(read, _), digit): (&(Term, u32), &Var)| {
                this.atom(read.equals(Term::count(this.values[digit])), Some(read))
            };
            let mut truths = Vec::from_iter(reads.iter().zip(&digits).map(truth));
            truths.sort_unstable();
            Ok(this.times(&value, &[(truths, 1.into())].into()))
        };
        self.each(&digits, case).map(sum)
    }
}
