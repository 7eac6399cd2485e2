use super::*;
use std::fs;
use std::path::Path;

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
        let mut reader = Reader::new(&[], u64::MAX);
        reader.file(&path, Reach::around(&shared, &[])).unwrap();
        assert!(!reader.finish()[0].definitions().is_empty());
    }
}

#[test]
fn a_byte_order_mark_tells_the_encoding() {
    let (folder, text) = (tempfile::tempdir().unwrap(), "\u{FEFF}# Schrödinger 𝜓\r\nclaim ψ: 2 × 3 == 6\r\n");
    let read = |bytes: &[u8]| {
        fs::write(folder.path().join("a.claims"), bytes).unwrap();
        Program::load(folder.path().join("a.claims"), &[]).map(|program| program.statements()[0].clone())
    };
    for order in [u16::to_le_bytes, u16::to_be_bytes] {
        let bytes: Vec<u8> = text.encode_utf16().flat_map(order).collect();
        let claim = read(&bytes).unwrap();
        assert_eq!(
            [claim.description, claim.name, outline(&claim.body)],
            ["Schrödinger 𝜓", "ψ", "((2 Multiply 3) Equal 6)"]
        );
        assert!(read(&bytes[..bytes.len() - 1]).unwrap_err().message().contains("line 2 is not UTF-16"));
    }
    assert!(read(b"\n# Schr\xF6dinger").unwrap_err().message().contains("line 2 is not UTF-8"));
}

/// The advice for an expression in `a`, `n` and `s`, or nothing if it is read.
fn refusal(expression: &str) -> Option<String> {
    let program = Program::from_source("a.claims", &format!("let f(a, n, s) = {expression}"), &[]);
    program.err().map(|errors| errors.to_string())
}

#[test]
fn spaces_that_may_stand_for_commas_are_refused() {
    let refused = "[1 -1]; [ 1. -1.]; [1 +1]; [1 −1]; [a -a]; [1 -i]; [1/2 -1/2]; [sqrt(2) -(1)]; [s[0] -s[1]]; [a - n -1]; \
        [1\n -1]; [[1 -1], [2, 2]]; [[1 -1]\n [2 -2]]; [[1]\n [0]]; [1.+0.j -1.+0.j]; {1 -1}; [1, 0 -1]; [1 -1, 2]";
    for text in refused.split("; ") {
        assert!(refusal(text).is_some_and(|advice| advice.contains("write a comma")), "{text}");
    }
    let read = "[3 - 1]; [3-1]; [3- 1]; [ -1]; [1, -1]; [2 * -1]; [n -1, n +1]; [1. +2.j, 3]; [(1 -1)]; s[n -1]; sqrt(n -1); \
        n -1; [k -1 for k in s]; [n -1 if a else 0]; [a\n - n]; [s[0][1]]; [s [0]]; [s[0] [1], 2]; []";
    for text in read.split("; ") {
        assert_eq!(refusal(text), None, "{text}");
    }
}

#[test]
fn julias_fractions_are_refused_and_floor_division_is_not() {
    for text in "1//2; -7//2; 3//-2; a + 2//3*n; a^(1//2); [1//2, 0]; 2*3//4; a*1//2; 1//n; 1//(n + 1)".split("; ") {
        assert!(refusal(text).is_some_and(|advice| advice.contains("write `/`")), "{text}");
    }
    for text in "-7 // 2; 1 // 2; n//2; (n + 1)//2; n*3//2; n^2//4; 12//n; 100//2^n; 6//3; 7.5//2; (7)//2".split("; ") {
        assert_eq!(refusal(text), None, "{text}");
    }
}

/// Reads these files of a folder together.
fn together(folder: &Path, names: &[&str], memory: u64) -> (Vec<Result<(), Errors>>, Vec<Program>) {
    let mut reader = Reader::new(&[], memory);
    let results = names.iter().map(|name| reader.file(&folder.join(name), Reach::around(folder, &[]))).collect();
    (results, reader.finish())
}

#[test]
fn files_share_a_library_and_see_only_their_own_names() {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in [
        ("lib", "let q = 1"),
        ("broken", "import \"lib.claims\" let x = 1 +"),
        ("a", "let x = 2 import \"lib.claims\" show s: x + q"),
        ("b", "import \"./lib.claims\" let y = 3 show s: y + q"),
        ("c", "show s: q"),
    ] {
        fs::write(folder.path().join(name).with_extension("claims"), text).unwrap();
    }
    let (results, programs) = together(folder.path(), &["broken.claims", "a.claims", "b.claims", "c.claims"], u64::MAX);
    assert_eq!(results.iter().map(Result::is_ok).collect::<Vec<_>>(), [false, true, true, false]);
    assert_eq!(programs[1].definitions().iter().map(|each| &each.name).collect::<Vec<_>>(), ["x", "q", "y"]);
    assert_eq!(outline(&programs[1].statements()[0].body), "(#2() Add #1())");
    assert_eq!((programs[1].visible(), programs[1].defines("x")), ([1, 2].into(), false));
    assert!(programs[1].clone().parse_expression("x").is_err());
}

#[test]
fn a_file_that_needs_too_much_memory_costs_no_other() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("small.claims"), "show s: 1").unwrap();
    fs::write(folder.path().join("top.claims"), "import \"large.claims\"").unwrap();
    let literals = (0..30).map(|k| format!("let a{k} = 1e100000\n")).collect();
    for text in [format!("show s: 0{}", "+1".repeat(10_000)), "#".repeat(2 << 20), "\n".repeat(100_000), literals] {
        fs::write(folder.path().join("large.claims"), text).unwrap();
        let names = ["large.claims", "top.claims", "small.claims"];
        let limits =
            |memory| together(folder.path(), &names, memory).0.into_iter().map(|read| read.map_err(|e| e.is_limit()));
        assert_eq!(Vec::from_iter(limits(1 << 20)), [Err(true), Err(true), Ok(())]);
        assert!(limits(64 << 20).all(|read| read.is_ok()));
    }
}

#[test]
fn a_printed_tree_is_the_text_that_it_was_read_from() {
    let mut builder = Builder::default();
    builder.define("A", 1.into());
    builder.function("f", &["x", "y"], Expr::local(1));
    let mut program = builder.clone().finish();
    for text in [
        "(1 + 2) + 3 - (4 - 5)*6/(7*8) // 9 % -A @ (A @ A)",
        "-(1 + i)^-2^pi*(-1)**(A^2)^(1/3)*-(2*3)",
        "sum(log(j*k) for j, k in {0, 1}^2 if j < k <= 2 for m in range(j) where n = (1 if m != 0 else 2))",
        "[[j for j in Real][0, 1:, :2, :][f(A, 3):4], {j for j in {1}}, (A + A)[0], asech(prod([1, 2]))]",
        "not (1 == 2 within 3 or (4 > 5) == (6 >= 7)) and (1 < 2 and not 2 < 1) or (1 < 2 or 2 < 1)",
        "(1 if A == 1 else 2) if A == 2 else 3 if A == 3 else diff(A, A, 2)",
        "einsum(\"ij->\", load('a\"b', \"W\"), operator(on(A, [0]) for s in {1}^2))",
    ] {
        assert_eq!(builder.text(&program.parse_expression(text).unwrap()), text);
    }
    let half = || Expr::from(ExprKind::Number((-1, 2).into()));
    assert_eq!(builder.text(&(half() * half() / half().pow(half()) - half())), "-1/2*(-1/2)/(-1/2)^(-1/2) - -1/2");
}
