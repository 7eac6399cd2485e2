//! Waits for files to change.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

const PERIOD: Duration = Duration::from_millis(150);
/// How far below a folder claims files are looked for, which also ends any cycle of links.
const MAX_DEPTH: usize = 16;

/// When each file was last written, and its length.
pub(super) type Stamps = BTreeMap<PathBuf, Option<(SystemTime, u64)>>;

/// Those of some files, and of the claims files under some folders.
pub(super) fn stamps(paths: &BTreeSet<PathBuf>) -> Stamps {
    fn add(path: &Path, depth: usize, stamps: &mut Stamps) {
        match std::fs::read_dir(path) {
            Ok(entries) if depth < MAX_DEPTH => {
                entries.flatten().for_each(|entry| add(&entry.path(), depth + 1, stamps))
            }
            _ if depth == 0 || path.extension().is_some_and(|extension| extension == "claims") => {
                let stamp = path.metadata().and_then(|file| Ok((file.modified()?, file.len())));
                stamps.insert(path.to_owned(), stamp.ok());
            }
            _ => {}
        }
    }
    let mut stamps = Stamps::new();
    paths.iter().for_each(|path| add(path, 0, &mut stamps));
    stamps
}

/// Returns once the files differ from what they were `before`, and have come to rest. One that was not looked at then
/// counts from now.
pub(super) fn wait(paths: &BTreeSet<PathBuf>, mut before: Stamps, known: &BTreeSet<PathBuf>) {
    before.extend(Vec::from_iter(stamps(&(paths - known)).into_iter().filter(|file| !before.contains_key(&file.0))));
    let mut last = before.clone();
    loop {
        std::thread::sleep(PERIOD);
        let now = stamps(paths);
        if now != before && now == last {
            return;
        }
        last = now;
    }
}
