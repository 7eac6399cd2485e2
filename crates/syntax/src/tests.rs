use super::*;
use std::fs;

/// The tree with every grouping written out. Locals are `$slot`.
fn outline(expr: &Expr) -> String {
    fn chain<T: std::fmt::Debug>(first: &Expr, rest: &[(T, Expr)]) -> String {
        let rest: String =
            rest.iter().map(|(operator, operand)| format!(" {operator:?} {}", outline(operand))).collect();
        format!("({}{rest})", outline(first))
    }
    let list = |items: &[Expr]| items.iter().map(outline).collect::<Vec<_>>().join(" ");
    match &expr.kind {
        ExprKind::Number(value) => value.to_string(),
        ExprKind::Imaginary(value) => format!("{value}i"),
        ExprKind::Local(slot) => format!("${slot}"),
        ExprKind::Defined(index, arguments) => format!("#{index}({})", list(arguments)),
        ExprKind::Negate(operand) => format!("(- {})", outline(operand)),
        ExprKind::Not(operand) => format!("(not {})", outline(operand)),
        ExprKind::And(operands) => format!("(and {})", list(operands)),
        ExprKind::Or(operands) => format!("(or {})", list(operands)),
        ExprKind::Within(parts) => format!("(within {})", list(&parts[..])),
        ExprKind::Arithmetic(first, rest) => chain(first, rest),
        ExprKind::Compare(first, rest) => chain(first, rest),
        ExprKind::Reduce(_, terms) => {
            let clauses =
                terms.clauses.iter().map(|(Clause::For(_, e) | Clause::If(e) | Clause::Where(_, e))| e.clone());
            format!("({} : {})", list(&clauses.collect::<Vec<_>>()), outline(&terms.body))
        }
        other => format!("{other:?}"),
    }
}

#[track_caller]
fn shown(text: &str) -> String {
    outline(&Program::from_source("a.claims", text, &[]).unwrap().statements()[0].body)
}

#[test]
fn precedence_is_pythons() {
    for (text, grouped) in [
        ("-2^2", "(- (2 Power 2))"),
        ("2^3**2", "(2 Power (3 StarPower 2))"),
        ("2^-1*3", "((2 Power (- 1)) Multiply 3)"),
        ("1 - 2 - 3*4 // 5", "(1 Subtract 2 Subtract (3 Multiply 4 FloorDivide 5))"),
        ("not 1 < 2 <= 3 and 4 or 5", "(or (and (not (1 Less 2 LessOrEqual 3)) 4) 5)"),
        ("not 1 == 2 within 3 + 4 and 5", "(and (not (within 1 2 (3 Add 4))) 5)"),
        ("2 × π − 1 ≠ 2j", "(((2 Multiply Pi) Subtract 1) NotEqual 2i)"),
    ] {
        assert_eq!(shown(&format!("show a: {text}")), grouped);
    }
}

#[test]
fn literals_are_exact() {
    for (text, value) in
        [("0.1", "1/10"), ("1_000", "1000"), (".5e1", "5"), ("2.", "2"), ("25E-3", "1/40"), ("007", "7")]
    {
        assert_eq!(shown(&format!("show a: {text}")), value);
    }
}

#[test]
fn an_inner_name_hides_an_outer_one_but_not_in_its_own_domain() {
    assert_eq!(
        shown("let x = 1 show a for x in x: sum(x for x in x) + x + y where y = 2"),
        "(($0 : $2) Add $0 Add $1)"
    );
    assert_eq!(shown("let sum = 1 show a: sum"), "#0()");
}

#[test]
fn editors_habits_change_nothing() {
    let plain = "# Not this.\n\n# One.\n# Two.\nclaim a:\n  1 + 2 == 3\n";
    let summary = |text: &str| {
        let program = Program::from_source("a.claims", text, &[]).unwrap();
        let claim = &program.statements()[0];
        (claim.description.clone(), program.line(claim.span), outline(&claim.body))
    };
    assert_eq!(summary(plain), ("One.\nTwo.".into(), 5, "((1 Add 2) Equal 3)".into()));
    assert_eq!(summary(&format!("\u{FEFF}{plain}")), summary(plain));
    for (old, new) in [("\n", "\r\n"), ("\n", "\r"), (" ", "\t"), (" ", "\u{A0}"), (" ", "\u{202F}")] {
        assert_eq!(summary(&plain.replace(old, new)), summary(plain));
    }
}

#[test]
fn settings_replace_definitions_in_imports_too() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("n.claims"), "let N = 1 claim unseen: N == 1").unwrap();
    fs::write(folder.path().join("m.claims"), "import \"n.claims\"").unwrap();
    fs::write(folder.path().join("a.claims"), "import \"n.claims\" import \"./m.claims\" show a: N").unwrap();
    let program = Program::load(folder.path().join("a.claims"), &[("N".into(), "2 + 3".into())]).unwrap();
    assert_eq!(program.definitions().iter().map(|each| outline(&each.body)).collect::<Vec<_>>(), ["(2 Add 3)"]);
    assert_eq!(program.statements().len(), 1);
}

#[test]
fn depth_is_limited_and_length_is_not() {
    let run = || {
        let read = |body: String| Program::from_source("a.claims", &format!("show a: {body}"), &[]);
        for (open, close) in [("(", ")"), ("[", "]"), ("-", ""), ("not ", ""), ("2^", ""), ("sum(", " for k in 1)")] {
            let nest = |depth: usize| read(format!("{}1{}", open.repeat(depth), close.repeat(depth)));
            assert!(nest(150).is_ok());
            assert!(nest(5000).unwrap_err().message().contains("nested more than 200"));
        }
        assert!(read(format!("1{}", " + 1".repeat(100_000))).is_ok());
        assert!(read("1e1000001".into()).unwrap_err().message().contains("too long"));
    };
    std::thread::Builder::new().stack_size(64 << 20).spawn(run).unwrap().join().unwrap();
}

#[test]
fn no_cut_or_swap_of_a_program_panics() {
    let text = "import \"\" let f(α, b) = [α[0:b], {1.e2j}] if b ≤ 2 else load(\"w\") where z = 1\n\
                refute r for x, y in f(1, 2)^2 if not x: diff(sum(k for k in x), y) == einsum('i', x) within 1";
    let cuts: Vec<usize> = text.char_indices().map(|(at, _)| at).skip(10).collect();
    for (count, &from) in cuts.iter().enumerate() {
        for &to in cuts[count..].iter().take(12).chain([&text.len()]) {
            let damaged = format!("{}{}", &text[10..from], &text[to..]);
            if let Err(errors) = Program::from_source("a.claims", &damaged, &[]) {
                assert!(errors.to_string().contains("a.claims:"), "{damaged}");
            }
        }
    }
}

#[test]
fn messages() {
    let mistakes = [
        "claim a: 2pi == 1",
        "claim a for x in {1}: 2 x == 2",
        "claim a for j in {1}: 2j == 2",
        "claim a for i in {1}: i == 1",
        "claim a: 1 = 1",
        "claim a: (1 + 2 == 3\nclaim b: [1, 2) == 3",
        "let alpha = 1\nclaim a: alhpa == sqr(1)",
        "claim a: np.exp(0) == 1",
        "claim a: e^2 > 7",
        "claim a: 1 < 2 < 3 within 1",
        "claim a for x in {1} 1 == 1",
        "claim a for x in {1} if x == 1 else {2}: x == 1",
        "let f(x) = f(x - 1)",
        "claim a: N == 1\nlet N = 1",
        "let N = 1\nlet N = 2",
        "claim a: 1 == 1\nrefute a: 1 == 2",
        "let f(x, y) = x\nshow a: f(1)",
        "N = 4",
        "clam a: 1 == 1",
        "show a: 2² && 1",
        "show a: (1, 2)",
        "import \"secrets.txt\"",
    ];
    let render = |text| Program::from_source("a.claims", text, &[]).unwrap_err().to_string();
    insta::assert_snapshot!(mistakes.map(render).join("\n\n"));
}

#[test]
#[ignore = "needs CERTENSOR_SHARED"]
fn the_acceptance_and_benchmark_files_parse() {
    let shared = std::path::PathBuf::from(std::env::var_os("CERTENSOR_SHARED").unwrap());
    let files = ["acceptance", "bench"].into_iter().flat_map(|folder| fs::read_dir(shared.join(folder)).unwrap());
    let files: Vec<_> = files.map(|entry| entry.unwrap().path()).filter(|path| is_claims_file(path)).collect();
    assert!(files.len() >= 10);
    for path in files {
        assert!(!Program::load(path, &[]).unwrap().definitions().is_empty());
    }
}
