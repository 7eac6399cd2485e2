//! The folders from which a claims file may take other files.

use std::path::{Path, PathBuf};
use std::sync::Arc;

/// Where `import` and `load` may lead. Messages quote sources and arrays, so without such a bound the author of a file
/// could have any of its reader's printed. The default holds nothing.
#[derive(Clone, Debug, Default)]
pub struct Reach(Arc<[Root]>);

#[derive(Debug)]
enum Root {
    Folder(PathBuf),
    WorkTreeOf(PathBuf),
}

impl Reach {
    /// The working folder, `folder` and its Git work tree, and those that are `allowed`.
    pub fn around(folder: &Path, allowed: &[PathBuf]) -> Self {
        let folders = [Path::new(""), folder].into_iter().chain(allowed.iter().map(PathBuf::as_path));
        Reach(folders.map(|folder| Root::Folder(folder.into())).chain([Root::WorkTreeOf(folder.into())]).collect())
    }

    /// [`Self::around`] the folder in which a file is named. If the file is a link, its target's folder is not added.
    pub fn of_file(file: &Path, allowed: &[PathBuf]) -> Self {
        Reach::around(folder_of(file), allowed)
    }

    /// Whether a path lies inside, once links are followed.
    pub fn holds(&self, path: &Path) -> bool {
        let holds = |root: &Root| match root {
            Root::Folder(folder) => lies_under(path, folder),
            Root::WorkTreeOf(folder) => real(folder).is_some_and(|folder| {
                folder.ancestors().find(|top| top.join(".git").exists()).is_some_and(|top| lies_under(path, top))
            }),
        };
        self.0.iter().any(holds)
    }
}

/// Whether a path leads to a place under a folder that exists, once the links of both are followed.
///
/// A missing file is judged by the last folder on its way that exists, so the answer does not tell whether it is there.
pub fn lies_under(path: &Path, folder: &Path) -> bool {
    let nearest = path.ancestors().find(|path| Path::new(".").join(path).exists());
    nearest.and_then(real).zip(real(folder)).is_some_and(|(path, folder)| path.starts_with(folder))
}

/// The folder in which a file is named. It is empty for the working folder.
pub fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

/// What all spellings of a path have in common, if it exists.
pub(super) fn real(path: &Path) -> Option<PathBuf> {
    Path::new(".").join(path).canonicalize().ok()
}
