//! Zip archives, which `.npz` files are. Of two members with one name the later counts, as in NumPy.

use super::{Reason, npy};
use crate::budget::Budget;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use zip::ZipArchive;

type Archive<'a> = ZipArchive<Cursor<&'a [u8]>>;

/// Every member of a zip archive, by name.
pub(crate) fn members(bytes: &[u8], budget: &Budget) -> Result<BTreeMap<String, Vec<u8>>, Reason> {
    let (mut archive, names) = open(bytes)?;
    budget.allow(archive.decompressed_size().unwrap_or(0))?;
    names.into_iter().map(|name| member(&mut archive, &name, budget).map(|bytes| (name, bytes))).collect()
}

/// The comment of a zip archive, which NumPy neither writes nor shows.
pub(crate) fn comment(bytes: &[u8]) -> Option<Vec<u8>> {
    Some(open(bytes).ok()?.0.comment().to_vec())
}

pub(super) fn open(bytes: &[u8]) -> Result<(Archive<'_>, Vec<String>), Reason> {
    let archive =
        ZipArchive::new(Cursor::new(bytes)).map_err(|e| format!("the archive is cut short or damaged ({e})"))?;
    let mut names = archive.file_names().map(|name| name.map(String::from)).collect::<Result<Vec<_>, _>>()?;
    // There macOS keeps a file's attributes, under nearly its name.
    names.retain(|name| !name.starts_with("__MACOSX/"));
    Ok((archive, names))
}

fn member(archive: &mut Archive, name: &str, budget: &Budget) -> Result<Vec<u8>, Reason> {
    let (member, mut bytes) = (archive.by_name(name)?, Vec::new());
    let size = member.size();
    budget.allow(size.into())?;
    // Asking for one byte more reaches the member's end, where its checksum is compared.
    member.take(size.saturating_add(1)).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The bytes of the one array that a file and a key name.
pub(super) fn select<'a>(bytes: &'a [u8], key: Option<&str>, budget: &Budget) -> Result<Cow<'a, [u8]>, Reason> {
    if !bytes.starts_with(b"PK") {
        return match key {
            Some(_) if bytes.starts_with(npy::MAGIC) => {
                Err("it holds one array without a name; leave the name out".into())
            }
            _ => Ok(bytes.into()),
        };
    }
    let (mut archive, names) = open(bytes)?;
    let mut keys: Vec<&str> = names.iter().filter_map(|name| name.strip_suffix(".npy")).collect();
    keys.sort();
    let key = match (key, &keys[..]) {
        (_, []) => return Err("the archive holds no array".into()),
        (None, [only]) => only,
        (None, _) => return Err(format!("name one of its arrays: {keys:?}").into()),
        (Some(key), _) if keys.contains(&key) => key,
        (Some(key), _) => return Err(format!("it has no array {key:?}, only {keys:?}").into()),
    };
    Ok(member(&mut archive, &format!("{key}.npy"), budget)?.into())
}
