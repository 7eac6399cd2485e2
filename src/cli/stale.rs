//! Snapshots whose claims files are gone.

use super::product::opening;
use super::snapshots::title;
use crate::api::folders::{entries, is_checked};
use crate::report::markdown;
use crate::syntax::folder_of;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The snapshots under `out` that have no claims file in any of the folders that `named` covers.
///
/// There are none if it has only some of a folder's files, since the rest may then be another run's. Neither is a
/// snapshot stale whose title shows that it was written to a folder further down.
pub(super) fn snapshots(out: &Path, named: &[PathBuf]) -> Vec<PathBuf> {
    let in_full = |path: &Path| Path::new(".").join(path);
    let (mut folders, files): (BTreeSet<_>, BTreeSet<_>) =
        named.iter().map(|path| in_full(path)).partition(|path| path.is_dir());
    for folder in files.iter().map(|file| folder_of(file)).collect::<BTreeSet<_>>() {
        let beside: BTreeSet<_> = entries(folder).into_iter().flatten().filter(|path| is_checked(path)).collect();
        if beside.is_empty() || !beside.is_subset(&files) {
            return Vec::new();
        }
        folders.insert(folder.to_owned());
    }
    let (mut stale, mut pending) = (Vec::new(), vec![out.to_owned()]);
    while let Some(folder) = pending.pop() {
        for path in entries(&folder).unwrap_or_default().into_iter().filter(|path| !path.is_symlink()) {
            let name = path.strip_prefix(out).unwrap_or(&path).with_extension("claims");
            if path.is_dir() {
                pending.push(path);
            } else if path.extension().is_some_and(|extension| extension == "md")
                && path.is_file()
                && !folders.iter().any(|folder| folder.join(&name).exists())
                && opening(&path).is_ok_and(|text| markdown::is_snapshot(&text, Some(&title(&name))))
            {
                stale.push(path);
            }
        }
    }
    stale.sort();
    stale
}
