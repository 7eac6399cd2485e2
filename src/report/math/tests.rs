//! The page is read back as a person would read it: by what is visible, with no regard to invisible grouping.

use super::*;
use crate::budget::Budget;
use crate::decide::{self, Demand, Precision, Shown};
use proptest::prelude::*;
use quick_xml::events::Event;

/// The visible marks on one line. What a bar or a script encloses is put in `«»`.
fn visible(xml: &str) -> String {
    let mut reader = quick_xml::Reader::from_str(xml);
    let mut open: Vec<Vec<String>> = vec![Vec::new()];
    loop {
        let text = match reader.read_event().unwrap() {
            Event::Start(_) => {
                open.push(Vec::new());
                continue;
            }
            Event::End(tag) => match (tag.name().as_ref(), &open.pop().unwrap()[..]) {
                (b"mfrac", [above, below]) => format!("««{above}»/«{below}»»"),
                (b"msup", [base, script]) => format!("{base}^«{script}»"),
                (b"msub" | b"munder", [base, script]) => format!("{base}_«{script}»"),
                (b"msqrt", inside) => format!("sqrt«{}»", inside.concat()),
                (b"mtr", cells) => cells.join("&"),
                (b"mtable", rows) => rows.join(";"),
                (_, parts) => parts.concat(),
            },
            Event::Text(text) => text.decode().unwrap().replace('\u{2062}', " ").replace('\u{2061}', ""),
            Event::GeneralRef(name) => if &*name == b"lt" { "<" } else { ">" }.into(),
            Event::Empty(tag) if tag.name().as_ref() == b"mspace" => " ".into(),
            Event::Eof => return open.concat().concat(),
            _ => continue,
        };
        open.last_mut().unwrap().push(text);
    }
}

fn typeset(source: &str) -> String {
    let text = format!("let f(a, b, c, n, A, B, D, ab, alpha) = {source}");
    let program = Program::from_source("test", &text, &[]).unwrap();
    let whole = visible(&Typesetter::new(&program).definition(&program.definitions()[0]));
    whole.split_once('≔').unwrap().1.to_owned()
}

#[test]
fn brackets_stand_where_a_reader_needs_them() {
    let cases = [
        ("a - (b - c)", "a−(b−c)"),
        ("a + -b", "a+(−b)"),
        ("-a^2 + (-a)^2", "−a^«2»+(−a)^«2»"),
        ("(a^b)^c - a^b^c", "(a^«b»)^«c»−a^«b^«c»»"),
        ("exp(-a/2) * a^(1/(b + c))", "e^«−a/2» a^«««1»/«b+c»»»"),
        ("exp(a)^b", "(e^«a»)^«b»"),
        ("(a/b)^c", "(««a»/«b»»)^«c»"),
        ("a/b/c", "««(««a»/«b»»)»/«c»»"),
        ("2*(1/2)", "2⋅««1»/«2»»"),
        ("a*b - ab*c - a*(b + c)", "a b−ab⋅c−a⋅(b+c)"),
        ("-a % n == b", "((−a)modn)=b"),
        ("-a // n", "⌊««−a»/«n»»⌋"),
        ("2.5e-3^a * 2j^b", "(2.5×10^«−3»)^«a» (2 i)^«b»"),
        ("factorial(a + 1) * factorial(2*n)", "(a+1)! (2 n)!"),
        ("abs(a*abs(b)*c)", "|(a |b| c)|"),
        ("dagger(A @ B) - inv(transpose(A))", "(A⋅B)^«†»−(A^«𝖳»)^«−1»"),
        ("kron(A + B, A @ B) @ A", "((A+B)⊗(A⋅B))⋅A"),
        ("A[a:b][c] + (A + B)[a, :]", "(A_«a:b»)_«c»+(A+B)_«a,:»"),
        ("sum(k + 1 for k in D)", "∑_«k∈D»(k+1)"),
        ("sum(k for k in D) + 1", "(∑_«k∈D»k)+1"),
        ("prod(k for k in D) * a", "(∏_«k∈D»k) a"),
        ("(a * prod(k for k in D)) @ B", "(a ∏_«k∈D»k)⋅B"),
        ("sum(k for k in range(n))^2", "(∑_«0≤k<n»k)^«2»"),
        ("diff(a^2, a) * b", "(««∂»/«∂a»»(a^«2»)) b"),
        ("not a < b or (a < c or b < c) and true", "¬(a<b) or ((a<c or b<c) and true)"),
        ("all(k > a for k in D) and a > 0", "(∀k∈D:k>a) and a>0"),
        ("(a if a > b else b) + 1", "({a& if a>b;b& otherwise )+1"),
        ("a == b within 1e-9", "a=b within 10^«−9»"),
    ];
    let wrong = cases.iter().map(|&(source, page)| (source, typeset(source), page)).filter(|case| case.1 != case.2);
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn a_notation_is_used_only_where_it_is_right() {
    let cases = [
        ("[range(2, 11, 2), range(3), range(3, 3), at_least(-1)]", "[{2,4,…,10},{0,1,2},{},{−1,0,…}]"),
        ("sum(k for k in range(-a, a + 1))", "∑_«k∈range(−a,a+1)»k"),
        ("sum(1 for j in D for k in D for l, m in D)", "∑_«j,k,(l,m)∈D»1"),
        ("sum(1 for D in D for k in D)", "∑_«D∈D;k∈D»1"),
        ("alpha", "α"),
        ("sum(alpha - α for α in D)", "∑_«α∈D»(alpha−α)"),
        ("sum(exp(e) for e in D)", "∑_«e∈D»exp(e)"),
        ("[[a, b], [c, n]] @ [a, b]", "[a&b;c&n]⋅[a,b]"),
    ];
    let wrong = cases.iter().map(|&(source, page)| (source, typeset(source), page)).filter(|case| case.1 != case.2);
    assert_eq!(wrong.collect::<Vec<_>>(), []);
}

#[test]
fn a_folded_sum_keeps_every_sign() {
    let terms: Vec<_> = (10..50).map(|number| format!("{number}{}", if number % 3 == 0 { '−' } else { '+' })).collect();
    let sum = terms.concat() + "1";
    let page = typeset(&format!("sin({sum})"));
    assert_eq!(page.matches("+; ").count() + page.matches("−; ").count(), 2, "{page}");
    assert_eq!(page.replace("; ", ""), format!("sin({sum})"));
}

#[test]
fn notes_are_typeset_only_if_they_parse() {
    let program = Program::from_source("test", "claim c for x in Real: x == x", &[]).unwrap();
    let notes = ["except where 1 - x/2 = 0", "c = -1/2", "except where y = 0", "the sides = each other"];
    let typeset = notes.map(|text| note(text, &program.statements()[0]).map(|xml| visible(&xml)).unwrap_or_default());
    assert_eq!(typeset, ["except where 1−««x»/«2»»=0", "c=−1/2", "", ""]);
}

fn exact(source: &str) -> Option<String> {
    let mut program = Program::default();
    let expr = program.parse_expression(source).unwrap();
    let demand = Demand { exact: true, precision: Precision::Enclosed(1) };
    let Shown::Numbers(tensor) = decide::value(&program, &expr, demand, &Budget::generous()).ok()? else { return None };
    Some(tensor.entries[0].exact.as_ref()?.to_string())
}

fn arithmetic() -> impl Strategy<Value = String> {
    let leaf = prop::sample::select(&["2", "3", "7", "0.5", "1e1", "2.5e-1"][..]).prop_map(String::from);
    leaf.prop_recursive(4, 16, 2, |inner| {
        let operator = prop::sample::select(&["+", "-", "*", "/", "//", "%"][..]);
        prop_oneof![
            4 => (inner.clone(), operator, inner.clone()).prop_map(|(a, operator, b)| format!("{a} {operator} {b}")),
            2 => inner.clone().prop_map(|a| format!("({a})")),
            1 => inner.clone().prop_map(|a| format!("-{a}")),
            1 => (inner, -2..4).prop_map(|(a, power)| format!("({a})^{power}")),
        ]
    })
}

proptest! {
    #[test]
    fn arithmetic_reads_back_with_the_same_value(source in arithmetic()) {
        let spellings = [(" ", "*"), ("«", "("), ("»", ")"), ("⌊", "floor("), ("⌋", ")"), ("mod", "%")];
        let page = spellings.iter().fold(visible(&value(&source)), |page, (mark, text)| page.replace(mark, text));
        prop_assert_eq!(exact(&page), exact(&source), "{}", page);
    }
}
