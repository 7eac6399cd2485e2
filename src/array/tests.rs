use super::*;
use crate::budget::Budget;
use crate::number::Rational;
use num_complex::{Complex, Complex64};
use std::io::{Cursor, Write};
use zip::{CompressionMethod, ZipWriter, write::SimpleFileOptions};

fn npy(descr: &str, fortran: &str, shape: &str, data: &[u8]) -> Vec<u8> {
    let header = format!("{{'descr': {descr}, 'fortran_order': {fortran}, 'shape': {shape}, }}\n");
    [b"\x93NUMPY\x01\x00", &(header.len() as u16).to_le_bytes()[..], header.as_bytes(), data].concat()
}

fn npz(method: CompressionMethod, members: &[(&str, u8)]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, value) in members {
        archive.start_file(*name, SimpleFileOptions::default().compression_method(method).large_file(true)).unwrap();
        archive.write_all(&npy("'|u1'", "False", "(1,)", &[*value])).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

/// The shape and entries, or the reason for refusing them.
fn read(bytes: &[u8], key: Option<&str>) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    let show = |z: &Complex<Rational>| if z.im.is_zero() { z.re.to_string() } else { format!("{}|{}", z.re, z.im) };
    match load(file.path(), key, &Budget::generous()) {
        Ok((shape, entries)) => format!("{shape:?} {}", entries.iter().map(show).collect::<Vec<_>>().join(" ")),
        Err(error) => error.to_string().split_once(": ").unwrap().1.to_owned(),
    }
}

#[test]
fn every_numeric_type_is_exact_in_both_byte_orders() {
    let cases: [(&str, &[u8], &str); 10] = [
        ("i2", &(-300i16).to_le_bytes(), "-300"),
        ("i4", &i32::MIN.to_le_bytes(), "-2147483648"),
        ("i8", &(1 - i64::MAX).to_le_bytes(), "-9223372036854775806"),
        ("u2", &65534u16.to_le_bytes(), "65534"),
        ("u8", &(u64::MAX - 1).to_le_bytes(), "18446744073709551614"),
        ("f2", &0xB555u16.to_le_bytes(), "-1365/4096"),
        ("f2", &0x7BFFu16.to_le_bytes(), "65504"),
        ("f2", &1u16.to_le_bytes(), "1/16777216"),
        ("f4", &0.1f32.to_le_bytes(), "13421773/134217728"),
        ("f8", &0.1f64.to_le_bytes(), "3602879701896397/36028797018963968"),
    ];
    for (kind, little, value) in cases {
        let big: Vec<u8> = little.iter().rev().copied().collect();
        assert_eq!(read(&npy(&format!("'<{kind}'"), "False", "()", little), None), format!("[] {value}"));
        assert_eq!(read(&npy(&format!("'>{kind}'"), "False", "()", &big), None), format!("[] {value}"));
    }
    assert_eq!(read(&npy("'|b1'", "False", "(2,)", &[1, 0]), None), "[2] 1 0");
    assert_eq!(read(&npy("'<i1'", "False", "(1, )", &[255]), None), "[1] -1");
    assert_eq!(read(&npy("'|i1'", "False", "(1,)", &[255]), None), "[1] -1");
    let pair = [1.5f32.to_be_bytes(), (-2f32).to_be_bytes()].concat();
    assert_eq!(read(&npy("'>c8'", "False", "(1,)", &pair), None), "[1] 3/2|-2");
}

#[test]
fn entries_come_in_row_major_order() {
    assert_eq!(read(&npy("'|u1'", "False", "(2, 3)", &[1, 2, 3, 4, 5, 6]), None), "[2, 3] 1 2 3 4 5 6");
    assert_eq!(read(&npy("'|u1'", "True", "(2, 3)", &[1, 2, 3, 4, 5, 6]), None), "[2, 3] 1 3 5 2 4 6");
    assert_eq!(read(&npy("'|u1'", "True", "(0, 3)", &[]), None), "[0, 3] ");
}

#[test]
fn archives_are_read_by_key() {
    for method in [CompressionMethod::Stored, CompressionMethod::Deflated] {
        let two = npz(method, &[("b.npy", 2), ("W.npy", 7)]);
        assert_eq!(read(&two, Some("W")), "[1] 7");
        assert_eq!(read(&two, None), r#"name one of its arrays: ["W", "b"]"#);
        assert_eq!(read(&two, Some("w")), r#"it has no array "w", only ["W", "b"]"#);
        assert_eq!(read(&npz(method, &[("a.npy", 5), ("__MACOSX/._a.npy", 6)]), None), "[1] 5");
    }
}

#[test]
fn a_changed_byte_in_an_archive_is_noticed() {
    let mut archive = npz(CompressionMethod::Stored, &[("W.npy", 7)]);
    let data = archive.windows(3).position(|bytes| bytes == b"}\n\x07").unwrap() + 2;
    archive[data] = 8;
    assert!(read(&archive, None).contains("checksum"));
}

#[test]
fn bad_files_are_refused_with_the_cause() {
    let cases = [
        (b"1.0 2.0".to_vec(), "not a NumPy file"),
        (Vec::new(), "not a NumPy file"),
        (b"\x93NUMPY\x02\x00\xff\xff\xff\xff".to_vec(), "header is longer"),
        (npy("'<f8'", "Maybe", "(1,)", &[]), "header is damaged"),
        (npy("'<f8'", "False", "(3,)", &[0; 17]), "ends after 2 of its 3"),
        (npy("'<f8'", "False", "(1,)", &f64::NAN.to_le_bytes()), "entry [0] is infinite or NaN"),
        (npy("'<f2'", "False", "(1,)", &[0, 0x7C]), "infinite"),
        (npy("'<f8'", "False", "(99999999999, 99999999999)", &[]), "2^24"),
        (npy("'<f8'", "False", "(99999999, 0)", &[]), "2^24"),
        (npy("'<f8'", "False", "(0xffffffffffff, 0xffffffffffff)", &[]), "header is damaged"),
        (npy("'<f8'", "False", "(1_000_000_000_000, 1_000_000_000_000)", &[]), "header is damaged"),
        (b"\x80\x04\x95".to_vec(), "it is a pickle"),
        (b"\x1F\x8B\x08".to_vec(), "gzip"),
        (b"version https://git-lfs.github.com/spec/v1\n".to_vec(), "git lfs pull"),
        (npy("'<f16'", "False", "(1,)", &[0; 16]), "long doubles"),
        (npy("'|O'", "False", "(1,)", &[]), "not plain numbers"),
        (npy("[('a', '<f8')]", "False", "(1,)", &[0; 8]), "not plain numbers"),
    ];
    for (bytes, cause) in cases {
        assert!(read(&bytes, None).contains(cause), "{cause}: {}", read(&bytes, None));
    }
    assert!(read(&npy("'|u1'", "False", "()", &[1]), Some("W")).contains("leave the name out"));
}

#[test]
fn saved_arrays_load_again() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let saved = |shape: &[usize], entries: &[Complex64], real| {
        save(file.path(), shape, entries, real).unwrap();
        read(&std::fs::read(&file).unwrap(), None)
    };
    assert_eq!(saved(&[1, 2], &[Complex64::new(0.5, -1.0), 3.0.into()], false), "[1, 2] 1/2|-1 3");
    assert_eq!(saved(&[2], &[0.25.into(), 3.0.into()], true), "[2] 1/4 3");
    assert_eq!(saved(&[], &[0.25.into()], true), "[] 1/4");
}

fn floats(bytes: impl AsRef<[u8]>) -> Result<Floats, String> {
    parse_floats(bytes.as_ref(), &crate::budget::Budget::generous()).map_err(|reason| reason.to_string())
}

#[test]
fn floats_keep_their_type_and_their_infinities() {
    let data = [1.5, f32::INFINITY, f32::NAN, -0.0].map(f32::to_be_bytes).concat();
    let single = floats(npy("'>f4'", "True", "(2, 1, 2)", &data)).unwrap();
    assert_eq!(
        format!("{:?} {:?} {:?}", single.shape, single.re, single.float),
        "[2, 1, 2] [1.5, NaN, inf, -0.0] Some(Single)"
    );
    assert_eq!(floats(npy("'>c8'", "False", "(2,)", &data)).unwrap().im, Some(vec![f64::INFINITY, 0.0]));
    assert_eq!(
        floats(npz(CompressionMethod::Deflated, &[("x.npy", 3)])).map(|x| (x.re, x.float)),
        Ok((vec![3.0], None))
    );
    assert!(floats(npy("'<i8'", "False", "()", &i64::MAX.to_le_bytes())).unwrap_err().contains("no double holds"));
    assert!(floats(npy("'|u1'", "False", "()", &[1, 2])).unwrap_err().contains("save one array"));
}

#[test]
fn tables_are_read_as_programs_and_spreadsheets_write_them() {
    let utf16: Vec<u8> = "\u{FEFF}1.5\t-2\r\n0.25\t4\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        "# x y\n1.500000000000000000e+00 -2.0e+00\n2.5e-01 4.0e+00\n",
        "\u{FEFF}Results\r\nre,im\r\n\"1.5\",\"-2\",\r\n,,\r\n.25, +4,\r\n",
        "1,5;−2\r0,25;4\r",
        "1.5D+00 -2d0 # first\n\n2.5E-1 4",
        "Table 1: outputs\nColumn 1,Column 2\n1.5, \"-2\"\n0.25, 4",
        "2024 results\n\n1,5\t-2\n0,25\t4",
        "\"1,5\",-2\n\"0,25\",4",
        ",a,b\n7,1.5,-2\n3,0.25,4",
        ",0,1\n0,1.5,-2.0\n1,0.25,4.0",
        "\t0\t1\n0\t1.5\t-2.0\n1\t0.25\t4.0",
        "index,0,1\n0,1.5,-2.0\n1,0.25,4.0",
        "\"\",\"V1\",\"V2\"\n\"1\",1.5,-2\n\"2\",0.25,4",
        "{1.5`20., -2.`}\n{2.5*^-1, 4.``12*^0}",
        "1.5f0\t-2.0f0\n2.5f-1\t4.0f0",
    ];
    for bytes in texts.map(str::as_bytes).into_iter().chain([&utf16[..]]) {
        assert_eq!(floats(bytes).map(|x| (x.shape, x.re, x.im)), Ok((vec![2, 2], vec![1.5, -2.0, 0.25, 4.0], None)));
    }
    for text in [
        " (1e+00-2.5e-01j)\n (3+0j)",
        "(1+-0.25j)\n3",
        "1.0 - 2.5e-1im\n3.0 + 0.0im",
        "(1, -0.25)\n(3,0)",
        "1-0.25i\n3",
        "1. - 2.5*^-1*I\n3. + 0.*I",
        "1. - 0.25 I\n3",
        "Complex(1.,-0.25)\n3.",
        "z\n\"(1,-0.25)\"\n\"(3,0)\"",
    ] {
        assert_eq!(
            floats(text).map(|x| (x.shape, x.re, x.im)),
            Ok((vec![2], vec![1.0, 3.0], Some(vec![-0.25, 0.0]))),
            "{text}"
        );
    }
    let odd = floats("NaN + NaN*im\n-Inf32\n(inf-infj)").unwrap();
    assert_eq!(format!("{:?} {:?}", odd.re, odd.im), "[NaN, -inf, inf] Some([NaN, 0.0, -inf])");
    let kind = |text| floats(text).map(|x| (x.float, x.digits)).unwrap();
    assert_eq!(
        [kind("1,-1\n0,1"), kind("0.00125\n1"), kind("0.1f0")],
        [(None, None), (Some(Float::Double), Some(3)), (Some(Float::Single), Some(1))]
    );
}

#[test]
fn doubtful_tables_are_refused_with_the_line() {
    let cases = [
        ("1 2\n3", "line 2 has 1 numbers, and line 1 has 2"),
        ("1,,2", "line 1 has an empty cell"),
        ("#NUM!\n1", "on line 1, \"#NUM!\" is not a number"),
        ("NA\n1", "on line 1"),
        ("1.2.3\n1", "on line 1"),
        ("1\ntotal", "on line 2"),
        ("(1.5)", "is not a number"),
        ("0,812\n1,5", "decimal comma"),
        ("1,234;5,678", "decimal comma"),
        ("1.294,06;3,5", "decimal comma"),
        ("１\n2", "on line 1"),
        ("y\n1.5\n\"\"\n2.5", "line 3 has an empty cell"),
        ("\"\"\n2.5", "line 1 has an empty cell"),
        ("1\n\"2\n3", "on line 2, a quotation mark"),
        ("O.5 1.5\n2 3", "on line 1, \"O.5\""),
        ("0 l 2\n1 2 0", "on line 1, \"l\""),
        ("y,note\n1.5,fine", "line 2 has \"fine\""),
        ("1.5`x\n2", "on line 1"),
        ("# nothing", "no numbers"),
    ];
    for (text, cause) in cases {
        assert!(floats(text).unwrap_err().contains(cause), "{text}: {:?}", floats(text));
    }
}

#[test]
fn one_column_has_decimal_commas_if_it_cannot_be_two() {
    for (text, entries) in [("y\n2,5\n3", [2.5, 3.0]), ("0,0812\n1,5", [0.0812, 1.5]), ("\"2,5\"\n\"1,5\"", [2.5, 1.5])]
    {
        assert_eq!(floats(text).unwrap().re, entries);
    }
    assert_eq!(floats("n,m\n3,12").unwrap().re, [3.0, 12.0]);
}

#[test]
fn each_number_knows_its_last_place_and_its_column() {
    let printed = floats("0.000017 1.5e-3+2j\nnan 120+0.25j\n8103.083928 1e+06+1j").unwrap().printed.unwrap();
    let precision = |offset, part: usize| {
        let it = printed.precision(offset)[part];
        (it.last_place, it.column_digits, it.column_place, it.column_coarsest)
    };
    assert_eq!([precision(0, 0), precision(1, 0), precision(3, 1)], [(-6, 10, -6, -6), (-4, 3, -4, 6), (-2, 2, -2, 0)]);
    assert_eq!([0, 3].map(|offset| printed.precision(offset)[0].column_has_exponent), [false, true]);
}

/// The entries of the inputs and of the outputs, or the reason for refusing them.
fn reconciled(inputs: &str, outputs: &str, width: Option<usize>) -> String {
    let both = reconcile(floats(inputs).unwrap(), floats(outputs).unwrap(), width);
    both.map_or_else(|reason| reason, |(inputs, outputs)| format!("{:?} {:?}", inputs.re, outputs.re))
}

#[test]
fn labels_and_row_numbers_are_left_out_where_the_shapes_show_them() {
    let cases = [
        ("0.5\n1.5", "0\n2.5\n3.5", None, "[0.5, 1.5] [2.5, 3.5]"),
        ("0\n0.5\n1.5", "2.5\n3.5", None, "[0.5, 1.5] [2.5, 3.5]"),
        ("0\n0.5\n1.5", "1\n2.5\n3.5", None, "[0.0, 0.5, 1.5] [1.0, 2.5, 3.5]"),
        ("0\n0.5\n1", "0\n2.5\n3.5", None, "[0.0, 0.5, 1.0] [0.0, 2.5, 3.5]"),
        ("0\n2\n3", "0\n4\n9", None, "[0.0, 2.0, 3.0] [0.0, 4.0, 9.0]"),
        ("x\n0\n0.5", "y\n0\n2.5", None, "[0.0, 0.5] [0.0, 2.5]"),
        ("0,1\n1,-1\n1,1", "2.5\n3.5", Some(2), "[1.0, -1.0, 1.0, 1.0] [2.5, 3.5]"),
        ("0,1\n1,0", "2.5\n3.5", Some(2), "[0.0, 1.0, 1.0, 0.0] [2.5, 3.5]"),
        ("0 1 -1\n1 1 1", "\"x\"\n\"1\" 2.5\n\"2\" 3.5", Some(2), "[1.0, -1.0, 1.0, 1.0] [2.5, 3.5]"),
        ("0 0.5\n1 1.5", "2.5\n3.5", Some(2), "[0.0, 0.5, 1.0, 1.5] [2.5, 3.5]"),
        ("0.5\n1.5", "2.5 1\n3.5 2", None, "[0.5, 1.5] [2.5, 1.0, 3.5, 2.0]"),
        ("0.5\n1.5", "# Re(y) Im(y)\n0.5 1\n1.5 2", None, "[0.5, 1.5] [0.5, 1.0, 1.5, 2.0]"),
        ("0.5\n1.5", "yre,yim\n0,5\n1,5", None, "[0.5, 1.5] [0.0, 5.0, 1.0, 5.0]"),
    ];
    for (inputs, outputs, width, entries) in cases {
        assert_eq!(reconciled(inputs, outputs, width), entries, "{inputs:?} {outputs:?}");
    }
}

#[test]
fn two_columns_that_may_be_something_else_are_not_complex_numbers() {
    let cases = [
        ("0.5\n1.5", "0,2.5\n1,3.5", "number the rows"),
        ("0.5\n1.5", "1.0e0 2.5\n2.0e0 3.5", "number the rows"),
        ("0.5\n1.5", "7,2.5\n3,3.5", "number the rows"),
        ("0,0.5\n1,1.5", "0,2.5\n1,3.5", "first column of the inputs"),
        ("0.5\n1.5", "0.5,2.5\n1.5,3.5", "first column of the outputs repeats the inputs"),
        ("0.3333333333\n1.5", "2.5 0.333333\n3.5 1.5", "second column of the outputs repeats the inputs"),
        ("0.5,2.5\n1.5,3.5", "0.5,2.5\n1.5,3.5", "repeats the inputs"),
        ("0.5\n1.5", "mean,error\n2.5,0.1\n3.5,0.1", "\"mean\" and \"error\""),
        ("0.5\n1.5", "im,re\n2.5,0.1\n3.5,0.1", "\"im\" and \"re\""),
        ("0.5\n1.5", "y\n2,5\n7,5", "in the outputs, on line 2, `2,5` may have a decimal comma"),
        ("0,5\n3,5", "2.5\n7.5", "in the inputs, on line 1"),
        ("0\n0.5\n1.5", "0\n2.5\n3.5", "that pandas writes"),
    ];
    for (inputs, outputs, cause) in cases {
        assert!(
            reconciled(inputs, outputs, None).contains(cause),
            "{outputs:?}: {}",
            reconciled(inputs, outputs, None)
        );
    }
}
