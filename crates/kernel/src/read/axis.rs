//! Axes, positions along them, and the names that run over them.
//!
//! The elements of `D^n` are counted in the digits of a numeral, so an axis remembers how its positions are spelled. An
//! array that is indexed in its own spelling gets each digit by itself, and a sum along it can be contracted.

use crate::term::{Binding, Fold, Op, Sort, Term, Var, tuples};
use certensor_syntax::Function::Floor;

/// The most values of a digit. A longer run is a binder with its length as an operand.
const MAX_RADIX: usize = 1 << 16;
/// The most positions of several digits together that are written out.
const MAX_WRITTEN_OUT: usize = 64;

/// Digits below `radix`: one, or a family with these lengths, of which the last index changes fastest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    pub lengths: Vec<Term>,
    pub radix: Term,
    /// Which values a family with one index takes, as a truth in [`candidate`]. They are counted in their order.
    pub guard: Term,
}

/// Parts of a position, the slowest first.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Axis(pub Vec<Part>);

/// The digits of one part: `value`, at the indices `sites`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Digits {
    pub part: Part,
    pub sites: Vec<Var>,
    pub value: Term,
}

/// A position, each of whose digits lies below its radix.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Index(pub Vec<Digits>);

/// A name that runs over one part.
#[derive(Clone, Debug)]
pub struct Binder {
    pub var: Var,
    pub part: Part,
}

fn fresh_sites(count: usize) -> (Vec<Var>, Vec<Term>) {
    (0..count).map(|_| Var::fresh(Sort::Integer, 0)).map(|site| (site, site.term())).unzip()
}

/// The family of which a guard speaks. It is free in no other term.
fn candidate() -> Var {
    Var::named("@state".to_owned(), Sort::Integer, 1)
}

impl Part {
    /// One digit.
    pub fn plain(radix: Term) -> Part {
        Part::family(Vec::new(), radix)
    }

    /// All values of a family.
    pub fn family(lengths: Vec<Term>, radix: Term) -> Part {
        Part { lengths, radix, guard: Term::ONE }
    }

    /// The sum of `body` over its values.
    fn sum(&self, body: impl FnOnce(&Digits) -> Term) -> Term {
        let (binders, index) = Axis(vec![self.clone()]).generic();
        bind(Fold::Sum, &binders, body(&index.0[0]))
    }

    fn size(&self) -> Term {
        match self.guard {
            Term::ONE => self.radix.pow(Term::product(self.lengths.clone())),
            _ => self.sum(|_| Term::ONE).canonical(),
        }
    }

    /// What the digit at some indices is worth.
    fn weight(&self, sites: &[Term]) -> Term {
        let place = sites.iter().zip(&self.lengths).fold(Term::ZERO, |place, (&site, &length)| place * length + site);
        self.radix.pow(Term::product(self.lengths.clone()) - 1 - place)
    }
}

impl Digits {
    /// The digits whose first indices are `sites`, as a position among all values of those.
    pub fn at(&self, sites: &[Term]) -> Digits {
        let values = Vec::from_iter(self.sites.iter().copied().zip(sites.iter().copied()));
        let part = Part::family(self.part.lengths[sites.len()..].to_vec(), self.part.radix);
        Digits { part, sites: self.sites[sites.len()..].to_vec(), value: self.value.substitute(&values) }
    }

    fn position(&self) -> Term {
        if self.part.guard != Term::ONE {
            return self.part.sum(|other| other.at(&[]).position().less(self.at(&[]).position()));
        }
        let binders = Vec::from_iter(self.part.lengths.iter().map(|&length| Binder::new(Part::plain(length))));
        let sites = Vec::from_iter(binders.iter().map(|binder| binder.var.term()));
        bind(Fold::Sum, &binders, self.at(&sites).value * self.part.weight(&sites))
    }
}

impl Axis {
    /// An axis of one digit.
    pub fn plain(length: Term) -> Axis {
        Axis(vec![Part::plain(length)])
    }

    /// How many positions it has.
    pub fn length(&self) -> Term {
        Term::product(self.0.iter().map(Part::size))
    }

    /// Its length, if that is a number.
    pub fn count(&self) -> Option<usize> {
        self.length().as_count()
    }

    /// Whether it has one digit.
    pub fn is_plain(&self) -> bool {
        matches!(&self.0[..], [part] if part.lengths.is_empty())
    }

    /// Whether its positions are all the states of a chain.
    pub fn is_chain(&self) -> bool {
        matches!(&self.0[..], [part] if part.lengths.len() == 1 && part.guard == Term::ONE)
    }

    /// The position at which each digit is 0. The axis has it unless it is empty or has a guard.
    pub fn first(&self) -> Index {
        Index(self.generic().1.0.into_iter().map(|digits| Digits { value: Term::ZERO, ..digits }).collect())
    }

    /// Fresh names that run over it, and the position that they spell.
    pub fn generic(&self) -> (Vec<Binder>, Index) {
        let binders: Vec<Binder> = self.0.iter().cloned().map(Binder::new).collect();
        let digits = |Binder { var, part }: &Binder| {
            let (sites, indices) = fresh_sites(part.lengths.len());
            Digits { part: part.clone(), sites, value: var.at(&indices) }
        };
        let index = Index(binders.iter().map(digits).collect());
        (binders, index)
    }

    /// Its positions in order, if its length is a number.
    pub fn positions(&self) -> Option<impl Iterator<Item = Index> + use<>> {
        let (count, length) = (self.count()?, self.length());
        Some(tuples(vec![count]).map(move |place| Index::plain(Term::count(place[0]), length)))
    }

    /// The one that tells more of two axes of one length.
    pub fn finer(&self, other: &Axis) -> Axis {
        let detail = |axis: &Axis| axis.0.iter().map(|part| 1 + part.lengths.len()).sum::<usize>();
        if detail(other) > detail(self) { other.clone() } else { self.clone() }
    }

    /// `body` combined over all positions. Few are written out.
    pub fn fold(&self, fold: Fold, mut body: impl FnMut(Index) -> Term) -> Term {
        match self.count().filter(|&count| count <= MAX_WRITTEN_OUT || self.0.len() == 1) {
            Some(_) => Term::combined(fold, self.positions().into_iter().flatten().map(body)),
            None => {
                let (binders, index) = self.generic();
                bind(fold, &binders, body(index))
            }
        }
    }
}

impl Index {
    /// A position on an axis of this length.
    pub fn plain(position: Term, length: Term) -> Index {
        Index(vec![Digits { part: Part::plain(length), sites: Vec::new(), value: position.apply(Floor) }])
    }

    /// The position as a number.
    pub fn position(&self) -> Term {
        match &self.0[..] {
            [Digits { sites, value, .. }] if sites.is_empty() => *value,
            all => all.iter().fold(Term::ZERO, |slower, digits| slower * digits.part.size() + digits.position()),
        }
    }

    fn axis(&self) -> Axis {
        Axis(self.0.iter().map(|digits| digits.part.clone()).collect())
    }

    /// The same position in the spelling of an axis of the same length.
    pub fn spelled(&self, axis: &Axis) -> Index {
        if self.axis() == *axis {
            return self.clone();
        }
        let (mut slower, mut all) = (self.position().apply(Floor), Vec::new());
        for (place, part) in axis.0.iter().enumerate().rev() {
            let own = if place == 0 { slower } else { slower.modulo(part.size()) };
            let (sites, indices) = fresh_sites(part.lengths.len());
            let value = match part.guard {
                _ if sites.is_empty() => own,
                Term::ONE => (own / part.weight(&indices)).apply(Floor).modulo(part.radix),
                _ => part.sum(|state| state.position().equals(own) * state.at(&indices).value),
            };
            all.insert(0, Digits { part: part.clone(), sites, value: value.apply(Floor) });
            slower = (slower / part.size()).apply(Floor);
        }
        Index(all)
    }

    /// A position along several axes in a row, as one along each.
    pub fn split(&self, axes: &[Axis]) -> Vec<Index> {
        let mut digits = self.spelled(&Axis(axes.iter().flat_map(|axis| axis.0.clone()).collect())).0.into_iter();
        axes.iter().map(|axis| Index(digits.by_ref().take(axis.0.len()).collect())).collect()
    }

    /// The converse.
    pub fn joined(indices: &[Index]) -> Index {
        Index(indices.iter().flat_map(|index| index.0.clone()).collect())
    }

    /// Whether two positions on one axis are the same.
    pub fn equals(&self, other: &Index) -> Term {
        if self.axis() != other.axis() {
            return self.position().equals(other.position());
        }
        Term::all(self.0.iter().zip(&other.0).map(|(a, b)| {
            let sites = Axis(a.part.lengths.iter().copied().map(Part::plain).collect()).generic().0;
            let at = Vec::from_iter(sites.iter().map(|site| site.var.term()));
            bind(Fold::All, &sites, a.at(&at).value.equals(b.at(&at).value))
        }))
    }

    /// The values that this position gives to the names that run over its axis.
    pub fn bindings(&self, binders: &[Binder]) -> Vec<Binding> {
        let spelled = self.spelled(&Axis(binders.iter().map(|binder| binder.part.clone()).collect()));
        let binding =
            |(binder, Digits { sites, value, .. }): (&Binder, Digits)| Binding { var: binder.var, sites, value };
        binders.iter().zip(spelled.0).map(binding).collect()
    }
}

impl Binder {
    /// A fresh name for a part.
    pub fn new(part: Part) -> Binder {
        let radix = part.radix.as_count().filter(|radix| part.lengths.is_empty() && (1..=MAX_RADIX).contains(radix));
        Binder {
            var: radix.map_or_else(|| Var::fresh(Sort::Integer, part.lengths.len()), |radix| Var::digit(radix as u32)),
            part,
        }
    }

    /// Over those of its values at which a truth holds, if it runs over the states of a chain.
    pub fn restricted(&self, truth: Term) -> Option<Binder> {
        (self.part.lengths.len() == 1 && truth.digits().is_empty()).then_some(())?;
        let guard = Term::all([self.part.guard, truth.bind(&[Binding::renaming(self.var, candidate())])]).canonical();
        Some(Binder { var: self.var, part: Part { guard, ..self.part.clone() } })
    }
}

/// `body` combined over all values of the binders, of which the first is outermost.
pub fn bind(fold: Fold, binders: &[Binder], body: Term) -> Term {
    let are_digits = |a: &Binder, b: &Binder| a.var.radix().and(b.var.radix()).is_some();
    binders.chunk_by(are_digits).rev().fold(body, |body, run| match &run[0] {
        Binder { var, part } if var.radix().is_none() => {
            let body = match part.guard {
                Term::ONE => body,
                guard => guard.bind(&[Binding::renaming(candidate(), *var)]).choose(body, Term::combined(fold, [])),
            };
            Term::new(Op::Over(fold, *var), [&[body, part.radix], &part.lengths[..]].concat())
        }
        _ => Term::fold(fold, &Vec::from_iter(run.iter().map(|binder| binder.var)), body),
    })
}
