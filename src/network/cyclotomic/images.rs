//! The memory of tables of residues.

use super::lanes::Lanes;
use crate::budget::Stop;
use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};

/// A table of residues. Mapping small pages takes longer than a step does, so a large table asks for huge ones.
pub(super) enum Images {
    Small(Vec<Lanes>),
    /// Only so many entries are in use.
    Large(MmapMut, usize),
}

/// Large tables that are no longer needed. Fresh memory takes longer to map than to fill.
pub(super) struct Spare {
    maps: Vec<MmapMut>,
    /// The bytes of all maps, spare or in use, and how many there may be while some are spare.
    mapped: usize,
    allowed: usize,
    scratch: Vec<Lanes>,
}

impl Spare {
    const LARGE_BYTES: usize = 1 << 17;
    const HUGE_PAGE: usize = 1 << 21;

    pub fn new(allowed: usize) -> Self {
        Spare { maps: Vec::new(), mapped: 0, allowed, scratch: Vec::new() }
    }

    /// Room that is the same from call to call, and so stays in cache.
    pub fn scratch(&mut self, entries: usize) -> &mut [Lanes] {
        self.scratch.resize(self.scratch.len().max(entries), Lanes::default());
        &mut self.scratch[..entries]
    }

    /// A table whose entries are yet to be written.
    pub fn take(&mut self, entries: usize) -> Result<Images, Stop> {
        let bytes = entries * size_of::<Lanes>();
        if bytes < Self::LARGE_BYTES {
            return Ok(Images::Small(vec![Lanes::default(); entries]));
        }
        let length = if bytes < Self::HUGE_PAGE { bytes } else { bytes.next_multiple_of(Self::HUGE_PAGE) };
        let fitting = (0..self.maps.len()).filter(|&place| (length..=2 * length).contains(&self.maps[place].len()));
        if let Some(place) = fitting.min_by_key(|&place| self.maps[place].len()) {
            return Ok(Images::Large(self.maps.remove(place), entries));
        }
        self.mapped += length;
        while self.mapped > self.allowed && !self.maps.is_empty() {
            self.mapped -= self.maps.remove(0).len();
        }
        let map = MmapMut::map_anon(length).map_err(|_| Stop::Memory(bytes as u128))?;
        // It is only advice, so a refusal changes nothing but the speed.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Ok(Images::Large(map, entries))
    }

    pub fn give(&mut self, table: Images) {
        if let Images::Large(map, _) = table {
            self.maps.push(map);
        }
    }
}

impl Deref for Images {
    type Target = [Lanes];

    fn deref(&self) -> &[Lanes] {
        match self {
            Images::Small(entries) => entries,
            Images::Large(map, entries) => &bytemuck::cast_slice(map)[..*entries],
        }
    }
}

impl DerefMut for Images {
    fn deref_mut(&mut self) -> &mut [Lanes] {
        match self {
            Images::Small(entries) => entries,
            Images::Large(map, entries) => &mut bytemuck::cast_slice_mut(map)[..*entries],
        }
    }
}

impl Clone for Images {
    fn clone(&self) -> Self {
        Images::Small(self.to_vec())
    }
}
