use super::layout::Layout;
use super::*;

fn layer(drawing: &mut Drawing, count: usize) -> Vec<Id> {
    drawing.layer("layer", (0..count).map(|index| Node::new(Shape::Hidden, index)))
}

#[test]
fn a_parent_stands_over_its_children_and_siblings_keep_apart() {
    let mut drawing = Drawing::new("tree");
    let (leaves, parents) = (layer(&mut drawing, 6), layer(&mut drawing, 3));
    let pairs = [(0, 4), (0, 5), (1, 0), (2, 0)];
    drawing.edges.extend(pairs.map(|(parent, leaf)| Edge::new(parents[parent], leaves[leaf])));
    let layout = Layout::new(&drawing);
    let x = |node: Id| layout.point(node).0;
    assert_eq!(x(parents[0]), (x(leaves[4]) + x(leaves[5])) / 2.0);
    assert_eq!((x(parents[1]), x(parents[2])), (x(leaves[0]), x(leaves[1])));
}

#[test]
fn a_crowd_makes_a_small_file_that_says_so() {
    let mut drawing = Drawing::new("crowd");
    let (lower, upper) = (layer(&mut drawing, 100), layer(&mut drawing, 3000));
    drawing.edges.extend(lower.iter().flat_map(|&a| upper.iter().map(move |&b| Edge::new(a, b))));
    let svg = drawing.svg();
    assert!(svg.len() < 150_000 && svg.contains("The 300000 edges are drawn in bundles."), "{}", svg.len());
}

#[test]
fn loops_twins_and_empty_layers_have_finite_marks() {
    let mut drawing = Drawing::new("odd");
    let (lower, _, upper) = (layer(&mut drawing, 1)[0], layer(&mut drawing, 0), layer(&mut drawing, 1)[0]);
    let edges = [(lower, lower), (lower, upper), (upper, lower)];
    drawing.edges.extend(edges.map(|(from, to)| Edge { directed: true, ..Edge::new(from, to) }));
    let svg = drawing.svg();
    assert_eq!(svg.lines().filter(|line| line.contains("stroke-opacity")).collect::<String>().matches('C').count(), 2);
    assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
}

#[test]
fn words_stay_text() {
    let words = "<script>]]>&";
    let mut drawing = Drawing { caption: vec![words.into()], ..Drawing::new(words) };
    let node = Node::new(Shape::Tensor, "<").with_leg(Leg::down("<"));
    let ids = drawing.layer(words, [node.clone(), node]);
    drawing.edges.push(Edge::new(ids[0], ids[1]).labelled("<"));
    let svg = drawing.svg();
    assert_eq!((svg.matches("&lt;script&gt;]]&gt;&amp;").count(), svg.matches(">&lt;<").count()), (3, 5));
}
