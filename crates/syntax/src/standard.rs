//! The standard library: claims files that are built into the program.

const FILES: &[(&str, &str)] = &[
    ("std/spin", include_str!("../std/spin.claims")),
    ("std/gates", include_str!("../std/gates.claims")),
    ("std/mps", include_str!("../std/mps.claims")),
    ("std/chains", include_str!("../std/chains.claims")),
    ("std/rbm", include_str!("../std/rbm.claims")),
];

/// The text of the file that an import names so, or why there is none. `None` for the name of a file on the disk.
pub(super) fn text(written: &str) -> Option<Result<&'static str, String>> {
    let listing = || format!("the standard library has {}", Vec::from_iter(FILES.iter().map(|file| file.0)).join(", "));
    (written.split('/').next() == Some("std") && !written.ends_with(".claims"))
        .then(|| FILES.iter().find(|file| file.0 == written).map(|file| file.1).ok_or_else(listing))
}
