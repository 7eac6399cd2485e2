use super::*;
use crate::budget::Budget;
use crate::decide::{Demand, Precision};

fn parse(text: &str, definitions: &[Entry]) -> Result<Entry, String> {
    Entry::parse_with(text, definitions, &Budget::generous())
}

#[test]
fn printing_keeps_the_form_and_the_value() {
    let budget = Budget::generous();
    for text in [
        "-pi*log(2)",
        "1/sqrt(2)",
        "-1/sqrt(2)/pi*i",
        "pi - (log(2) + 1) - 2*pi*log(3) + (1 - 2j)*pi - 1 + i",
        "(pi*log(2))*log(3)/(2*pi)",
        "(-2)^(1/3) - pi^-2 + asech(3)",
        "exp(-pi^2)^(1 + i)",
        "log(exp(i*pi))",
        "0.5/3/-2*pi - -1e-3j^(1/2/3)",
        "sum(sqrt(k) for k in range(3))",
    ] {
        let entry = parse(text, &[]).unwrap();
        assert_eq!(parse(&entry.to_string(), &[]).unwrap(), entry, "{text}");
        let mut program = crate::syntax::Program::default();
        let (expr, demand) =
            (program.parse_expression(text).unwrap(), Demand { exact: false, precision: Precision::Enclosed(30) });
        let ours = entry.enclose(100, &budget).unwrap();
        assert!(
            ours.accuracy_bits() >= 100 && ours.overlaps(&number(&program, &expr, demand, &budget).unwrap().ball),
            "{text}"
        );
    }
}

#[test]
fn shared_parts_are_written_once() {
    let mut entry = parse("binomial(5, 2)*pi", &[]).unwrap();
    for _ in 0..200 {
        entry = entry.apply(Function::Cos).plus(&entry.apply(Function::Sin));
    }
    let (script, mut definitions) = (Script::new([&entry]), Vec::new());
    for definition in script.builder.definitions() {
        let text = script.builder.text(&definition.body);
        definitions.push(Entry::parse_definition(&text, &definitions, &Budget::generous()).unwrap());
    }
    assert!(definitions.len() <= 600);
    assert_eq!(parse(&script.builder.text(&script.tree(&entry)), &definitions).unwrap(), entry);
}

#[test]
fn undefined_values_are_refused_even_where_they_cancel() {
    let definitions = [parse("log(2)", &[]).unwrap()];
    for text in ["0*log(0)", "0*log(d0 - d0)", "0/(d0 - d0)", "(d0 - d0)^-1", "arg(0*d0)", "d1", "[d0][0]", "d00"] {
        assert!(parse(text, &definitions).is_err(), "{text}");
    }
    assert_eq!(parse("0*log(d0)", &definitions), Ok(Entry::ZERO));
    assert_eq!(parse("1/d0 - 1", &[Rational::new(2, 3).into()]), Ok(Rational::new(1, 2).into()));
}

#[test]
fn only_what_is_near_a_fraction_is_searched_for_one() {
    let parse = |text| parse(text, &[]).unwrap();
    for (text, fraction) in
        [("cos(pi/3)", "1/2"), ("log(4) - 2*log(2)", "0"), ("sqrt(-4/9)", "2*i/3"), ("101^-1", "1/101")]
    {
        assert_eq!(parse(text), Entry::parse_definition(fraction, &[], &Budget::generous()).unwrap(), "{text}");
    }
    // The first is not a fraction, and the search, which would find the second, is not made.
    assert!(["cos(pi/3) + exp(-800)", "cos(pi/3)/101"].iter().all(|text| parse(text).fraction().is_none()));
}
