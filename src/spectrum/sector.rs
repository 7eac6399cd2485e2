//! A Hermitian matrix cut into blocks, each as the smallest real symmetric matrix that is known to hold its ground state.
//!
//! **Signs.** If a change of signs leaves a connected block with only negative entries off its diagonal, then by Perron
//! and Frobenius its lowest eigenvalue is simple and has a positive eigenvector. That is not orthogonal to the vectors
//! that are constant on the classes of an equitable partition, which make an invariant subspace. So it lies in it.
//!
//! **Complex entries.** `a + b i` becomes `[[a, -b], [b, a]]`. Each eigenvalue then comes twice, and an eigenvector
//! lists the real and the imaginary part of each entry in turn.

use super::momenta::{Momenta, guesses};
use super::numbering::Numbering;
use super::pattern::{Cell, Pattern};
use super::{Entry, symmetry};
use crate::budget::{Budget, Stop};
use crate::number::{Rational, RealBall};

/// How an entry of a sector comes from a value of the whole matrix.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Recipe {
    value: u32,
    is_imaginary: bool,
    is_negated: bool,
    /// It is scaled by the square root of the ratio of these sizes of classes.
    sizes: [u32; 2],
}

/// A row of the whole matrix, and where its entry of the ground state is found.
#[derive(Clone, Copy, Debug)]
pub struct Member {
    /// The row.
    pub row: u32,
    /// Its class.
    pub class: u32,
    /// Whether its entry is minus that of the class.
    pub is_negated: bool,
}

/// One block, on the vectors that are constant on classes up to signs.
pub struct Sector {
    /// The rows of the block, in order.
    pub members: Vec<Member>,
    /// How many rows each class has.
    pub sizes: Vec<u32>,
    /// How many real coordinates a class has: 1 or 2.
    pub(super) parts: usize,
    /// Whether the entries off the diagonal are negative.
    pub(super) has_negative_hops: bool,
    /// The real symmetric matrix. Cells in one place add up.
    pub(super) pattern: Pattern,
    /// Its symmetries, if it has a sign problem and they were sought.
    pub(super) momenta: Option<Momenta>,
    recipes: Vec<Recipe>,
}

/// The blocks of a Hermitian matrix.
pub(super) fn sectors(pattern: &Pattern, entries: &[Entry], budget: &Budget) -> Result<Vec<Sector>, Stop> {
    let is_zero: Vec<bool> = entries.iter().map(|entry| entry.ball.is_exact_zero()).collect();
    let is_positive = |entry: &Entry| {
        Some(entry.ball.re()).filter(|re| entry.ball.is_real() && re.excludes_zero()).map(RealBall::is_positive)
    };
    let is_positive: Vec<Option<bool>> = entries.iter().map(is_positive).collect();
    // Each row's place in its block, and its sign there.
    let mut places: Vec<Option<(u32, bool)>> = vec![None; pattern.side()];
    let (mut sectors, mut lone_values) = (Vec::new(), vec![0u8; entries.len() + 1]);
    for first in 0..pattern.side() {
        if places[first].is_some() {
            continue;
        }
        places[first] = Some((0, false));
        let (mut rows, mut next, mut has_negative_hops) = (vec![first as u32], 0, true);
        let mut block = Pattern::default();
        while let Some(&row) = rows.get(next) {
            let (_, is_negated) = places[row as usize].expect("it has been reached");
            // An entry whose mirror image is 0 is 0.
            let counts = |cell: &&Cell| {
                !is_zero[cell.value as usize]
                    && (entries[cell.value as usize].ball.excludes_zero()
                        || pattern.find(cell.column as usize, row as usize).is_some_and(|value| !is_zero[value]))
            };
            // Only a matrix that is not Hermitian leads into an earlier block. The rest of such a row is dropped.
            let mut is_hermitian = true;
            block.push_row(pattern.row(row as usize).iter().filter(counts).filter_map(|cell| {
                let sign = is_positive[cell.value as usize];
                // The sign of the column that makes this entry negative.
                let wanted = is_negated != (sign == Some(true));
                let (place, found) = *places[cell.column as usize].get_or_insert_with(|| {
                    rows.push(cell.column);
                    (rows.len() as u32 - 1, wanted)
                });
                has_negative_hops &= cell.column == row || sign.is_some() && found == wanted;
                is_hermitian &= rows.get(place as usize) == Some(&cell.column);
                is_hermitian.then_some(Cell { column: place, value: cell.value })
            }));
            next += 1;
            if (row as usize).is_multiple_of(256) {
                budget.poll()?;
            }
        }
        // A third copy of a lone entry tells nothing new.
        if rows.len() == 1 {
            let copies = &mut lone_values[block.row(0).first().map_or(entries.len(), |cell| cell.value as usize)];
            *copies = copies.saturating_add(1);
            if *copies > 2 {
                continue;
            }
        }
        let is_negated = |row: u32| has_negative_hops && places[row as usize].is_some_and(|place| place.1);
        let members = rows.iter().zip(0..).map(|(&row, class)| Member { row, class, is_negated: is_negated(row) });
        sectors.push(Sector::new(&block, members.collect(), has_negative_hops, entries, budget)?);
    }
    Ok(sectors)
}

impl Sector {
    fn new(
        block: &Pattern,
        mut members: Vec<Member>,
        has_negative_hops: bool,
        entries: &[Entry],
        budget: &Budget,
    ) -> Result<Sector, Stop> {
        if has_negative_hops && members.len() > 1 {
            // After the change of signs, an entry off the diagonal is minus its modulus.
            let mut colours = Pattern::default();
            for (cells, row) in block.rows().zip(0..) {
                colours.push_row(cells.iter().map(|cell| {
                    let Entry { kind, is_negated, .. } = entries[cell.value as usize];
                    Cell { value: 3 * kind + if cell.column == row { u32::from(is_negated) } else { 2 }, ..*cell }
                }));
            }
            let classes = symmetry::classes(&colours, budget)?;
            members.iter_mut().zip(classes).for_each(|(member, class)| member.class = class);
        }
        let (mut sizes, mut representatives) = (Vec::new(), Vec::new());
        for (place, member) in members.iter().enumerate() {
            if member.class as usize == sizes.len() {
                sizes.push(0);
                representatives.push(place);
            }
            sizes[member.class as usize] += 1;
        }
        let is_complex =
            |row: usize, cell: &Cell| cell.column as usize != row && !entries[cell.value as usize].ball.is_real();
        let parts =
            1 + usize::from(representatives.iter().any(|&row| block.row(row).iter().any(|cell| is_complex(row, cell))));
        let (mut pattern, mut recipes, mut cells) = (Pattern::default(), Numbering::default(), Vec::new());
        for (row, part) in representatives.into_iter().flat_map(|row| (0..parts as u32).map(move |part| (row, part))) {
            budget.poll()?;
            for cell in block.row(row) {
                let (own, other) = (members[row], members[cell.column as usize]);
                let real = Recipe {
                    value: cell.value,
                    is_imaginary: false,
                    is_negated: own.is_negated != other.is_negated,
                    sizes: [own, other].map(|member| sizes[member.class as usize]),
                };
                let column = other.class * parts as u32;
                cells.push(Cell { column: column + part, value: recipes.number(real) });
                if is_complex(row, cell) {
                    let imaginary = Recipe { is_imaginary: true, is_negated: part == 0, ..real };
                    cells.push(Cell { column: column + 1 - part, value: recipes.number(imaginary) });
                }
            }
            pattern.push_row(cells.drain(..));
        }
        members.sort_unstable_by_key(|member| member.row);
        Ok(Sector {
            members,
            sizes,
            parts,
            has_negative_hops,
            pattern,
            momenta: None,
            recipes: recipes.values().to_vec(),
        })
    }

    pub(super) fn find_momenta(&mut self, digits: &[Vec<u16>], entries: &[Entry], budget: &Budget) -> Result<(), Stop> {
        /// A smaller matrix is factorised in a moment.
        const LEAST_SIDE: usize = 512;
        if self.has_negative_hops || self.pattern.side() < LEAST_SIDE {
            return Ok(());
        }
        // With a sign problem each row is a class of its own, so no value is scaled.
        let (mut states, parts) = (vec![0; self.members.len()], self.parts as u32);
        self.members.iter().for_each(|member| states[member.class as usize] = member.row);
        let colour = |recipe: &Recipe| {
            let Entry { kind, is_negated, .. } = entries[recipe.value as usize];
            4 * kind + 2 * u32::from(recipe.is_imaginary) + u32::from(is_negated != recipe.is_negated)
        };
        let colours: Vec<u32> = self.recipes.iter().map(colour).collect();
        let on_parts = |map: Vec<u32>| map.iter().flat_map(|class| class * parts..(class + 1) * parts).collect();
        let guesses = guesses(digits, &states).map(|(map, order)| (map.map(on_parts), order));
        self.momenta = Momenta::find(&self.pattern, &colours, guesses, budget)?;
        Ok(())
    }

    /// The values of the real symmetric matrix. Its basis vectors are the classes, each normalised.
    pub(super) fn values(&self, entries: &[Entry], precision: u32) -> Vec<RealBall> {
        let value = |&Recipe { value, is_imaginary, is_negated, sizes: [own, other] }: &Recipe| {
            let ball = &entries[value as usize].ball;
            let part = if is_imaginary { ball.im() } else { ball.re() };
            let part = if is_negated { part.neg() } else { part.clone() };
            if own == other {
                return part;
            }
            let ratio = RealBall::from_rational(&Rational::new(own.into(), other.into()), precision);
            part.mul(&ratio.sqrt(precision), precision)
        };
        self.recipes.iter().map(value).collect()
    }

    /// How the block acts on the entries of classes: for one class, each other that it draws on, the place of the value
    /// that multiplies it, and whether that is negated.
    pub fn terms(&self, class: usize) -> impl Iterator<Item = (usize, usize, bool)> {
        self.pattern.row(class * self.parts).iter().filter_map(|cell| {
            let Recipe { value, is_imaginary, is_negated, .. } = self.recipes[cell.value as usize];
            (!is_imaginary).then_some((cell.column as usize / self.parts, value as usize, is_negated))
        })
    }
}
