//! The claims files under a folder.

use crate::syntax::{Errors, Reach, is_claims_file};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::{fs, io};

/// The claims files under a folder, in the order of their names, and then those behind its links to other folders.
///
/// A link that leads out of reach to a claims file is an error, which names nothing that lies out there.
pub(super) fn claims_under(root: &Path, reach: &Reach) -> Vec<Result<PathBuf, Errors>> {
    let (mut found, mut walk) = (Vec::new(), Walk { pending: [root.to_owned()].into(), seen: FxHashSet::default() });
    let outside = || io::Error::other("it is a link that leads out of the project; add its folder with --allow DIR");
    while let Some(folder) = walk.pending.pop_front() {
        let is_inside = reach.holds(&folder);
        let walked = walk.folder(&folder, is_inside, &mut |path| {
            if !is_inside {
                return Err(outside());
            }
            found.push(if reach.holds(&path) { Ok(path) } else { Err(Errors::unreadable(&path, outside())) });
            Ok(())
        });
        found.extend(walked.err().map(|error| Err(Errors::unreadable(&folder, error))));
    }
    if found.is_empty() {
        found.push(Err(Errors::unreadable(root, "the folder holds no `.claims` file")));
    }
    found
}

struct Walk {
    /// Links to folders wait, so that a file with two paths goes by its real one.
    pending: VecDeque<PathBuf>,
    seen: FxHashSet<PathBuf>,
}

impl Walk {
    fn folder(
        &mut self,
        folder: &Path,
        links_wait: bool,
        visit: &mut impl FnMut(PathBuf) -> io::Result<()>,
    ) -> io::Result<()> {
        if !self.seen.insert(folder.canonicalize()?) {
            return Ok(());
        }
        for path in entries(folder)? {
            if !path.is_dir() {
                is_checked(&path).then(|| visit(path)).transpose()?;
            } else if links_wait && path.is_symlink() {
                self.pending.push_back(path);
            } else {
                self.folder(&path, links_wait, visit)?;
            }
        }
        Ok(())
    }
}

/// What a folder holds, in the order of the names.
pub(crate) fn entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

/// Whether it is named as a claims file, and not as the companions that Emacs and macOS leave beside one.
pub(crate) fn is_checked(path: &Path) -> bool {
    is_claims_file(path) && !matches!(path.file_name().unwrap_or_default().as_encoded_bytes(), [b'.', b'#' | b'_', ..])
}
