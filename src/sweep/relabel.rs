//! Whether a product is another with its variables exchanged and their values renamed.
//!
//! The relabelling is guessed from the tables of single variables, and then checked on every table.

use super::{Product, Table, volume};
use crate::array::position;
use crate::number::Ball;
use rustc_hash::FxHashMap;

/// For each variable, its image and that of each of its values.
type Images = Vec<(usize, Vec<u8>)>;

/// For each variable and value, what it adds to the row-major place of a row at which each ball of `known` holds the
/// matching one of `product`. So what encloses `known` there, for any numbers in its balls, encloses `product` too.
pub fn relabelling(product: &Product, known: &Product, sizes: &[usize]) -> Option<Vec<Vec<usize>>> {
    let counts = |product: &Product| Vec::from_iter(product.blocks.iter().map(|block| block.terms.len()));
    (counts(product) == counts(known)).then_some(())?;
    let images = guess(product, known, sizes)?;
    terms(product).zip(terms(known)).all(|(own, known)| is_held(own, known, &images, sizes)).then_some(())?;
    let steps = |(image, values): &(usize, Vec<u8>)| {
        let stride: usize = sizes[image + 1..].iter().product();
        values.iter().map(|&value| usize::from(value) * stride).collect()
    };
    Some(images.iter().map(steps).collect())
}

fn terms(product: &Product) -> impl Iterator<Item = &Vec<Table>> {
    product.blocks.iter().flat_map(|block| &block.terms)
}

/// For each variable and value, about its entries in the tables of that variable alone.
fn marks(product: &Product, sizes: &[usize]) -> Vec<Vec<Vec<[f64; 2]>>> {
    let mut marks: Vec<_> = sizes.iter().map(|&size| vec![Vec::new(); size]).collect();
    for Table { scope, entries } in product.tables().filter(|table| table.scope.len() == 1) {
        let rough = |entry: &Ball| [entry.re(), entry.im()].map(|part| part.bounds_f64().0);
        marks[scope[0]].iter_mut().zip(entries).for_each(|(mark, entry)| mark.push(rough(entry)));
    }
    marks
}

/// No two variables have one image. Where there is a choice, nothing moves.
fn guess(product: &Product, known: &Product, sizes: &[usize]) -> Option<Images> {
    let (own, theirs, mut is_taken) = (marks(product, sizes), marks(known, sizes), vec![false; sizes.len()]);
    let image = |variable: usize| {
        let values = |image: usize| {
            let value = |(value, mark): (usize, &Vec<_>)| {
                [value].into_iter().chain(0..sizes[image]).find(|&at| theirs[image].get(at) == Some(mark))
            };
            let values = own[variable].iter().enumerate().map(|each| value(each).map(|at| at as u8));
            Some((image, values.collect::<Option<Vec<u8>>>()?))
        };
        let found = [variable].into_iter().chain(0..sizes.len()).filter(|&image| !is_taken[image]).find_map(values)?;
        is_taken[found.0] = true;
        Some(found)
    };
    (0..sizes.len()).map(image).collect()
}

/// Whether the tables of two terms pair off, so that each of `known` holds its partner at the image of every row.
fn is_held(own: &[Table], known: &[Table], images: &Images, sizes: &[usize]) -> bool {
    let sorted = |mut scope: Vec<usize>| {
        scope.sort_unstable();
        scope
    };
    let (mut unpaired, mut row) = (FxHashMap::<_, Vec<&Table>>::default(), vec![0; sizes.len()]);
    known.iter().for_each(|table| unpaired.entry(sorted(table.scope.clone())).or_default().push(table));
    let has_partner = |Table { scope, entries }: &Table| {
        let shape = Vec::from_iter(scope.iter().map(|&variable| sizes[variable]));
        let holds = |partner: &&Table| {
            (0..volume(scope, sizes)).all(|place| {
                for (&variable, value) in scope.iter().zip(position(place, &shape)) {
                    row[images[variable].0] = images[variable].1[value];
                }
                partner.at(sizes, &row).encloses(&entries[place])
            })
        };
        let partners = unpaired.entry(sorted(scope.iter().map(|&variable| images[variable].0).collect())).or_default();
        partners.iter().position(holds).map(|at| partners.swap_remove(at)).is_some()
    };
    own.len() == known.len() && own.iter().all(has_partner)
}

#[cfg(test)]
mod tests {
    use super::super::Block;
    use super::*;
    use crate::number::RealBall;

    fn product(tables: &[(&[usize], &[f64])]) -> Product {
        let table = |(scope, entries): &(&[usize], &[f64])| Table {
            scope: scope.to_vec(),
            entries: entries.iter().map(|&entry| Ball::real(RealBall::from_f64(entry))).collect(),
        };
        Product { blocks: vec![Block { terms: vec![tables.iter().map(table).collect()] }] }
    }

    #[test]
    fn a_relabelling_is_found_only_if_every_table_follows_it() {
        let known = product(&[(&[0], &[2.0, 3.0]), (&[1], &[5.0, 7.0]), (&[0, 1], &[1.0, 4.0, 6.0, 8.0])]);
        let steps = |pair: &[f64], more: &[(&[usize], &[f64])]| {
            let tables: [(&[usize], &[f64]); 3] = [(&[0, 1], pair), (&[0], &[7.0, 5.0]), (&[1], &[2.0, 3.0])];
            relabelling(&product(&[&tables, more].concat()), &known, &[2, 2])
        };
        assert_eq!(steps(&[4.0, 8.0, 1.0, 6.0], &[]), Some(vec![vec![1, 0], vec![0, 2]]));
        assert_eq!(steps(&[4.0, 8.0, 1.0, 6.0f64.next_up()], &[]), None);
        assert_eq!(steps(&[1.0, 4.0, 6.0, 8.0], &[]), None);
        assert_eq!(steps(&[4.0, 8.0, 1.0, 6.0], &[(&[], &[2.0])]), None);
    }

    #[test]
    fn two_variables_never_share_an_image() {
        let known = product(&[(&[0], &[2.0, 3.0]), (&[1], &[5.0, 7.0])]);
        assert_eq!(relabelling(&product(&[(&[0], &[2.0, 3.0]), (&[1], &[2.0, 3.0])]), &known, &[2, 2]), None);
    }
}
