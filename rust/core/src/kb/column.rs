//! The shapes of stored data: an array, rows of varying length, and a dictionary of strings.
//!
//! Every read is bounds-checked, so even a file with a forged checksum cannot cause a panic.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::marker::PhantomData;
use std::path::{Path, PathBuf};

use bytemuck::Pod;
use memmap2::Mmap;

use super::manifest::{Manifest, at, map};
use crate::{Error, Result, hash};

/// Where mapped files come from.
#[derive(Clone, Copy)]
pub(super) enum Files<'a> {
    /// A finished knowledge base.
    Sealed(&'a Manifest),
    /// A folder that this process is writing.
    Fresh(&'a Path),
}

impl Files<'_> {
    pub fn require(self, holds: bool, name: &str) -> Result<()> {
        match self {
            _ if holds => Ok(()),
            Self::Sealed(manifest) => Err(manifest.damaged(name, "does not fit the other files")),
            Self::Fresh(_) => Err(Error::KnowledgeBase(format!("{name} changed during the build"))),
        }
    }
}

/// A file of plain values.
pub(super) struct Array<T>(Mmap, PhantomData<T>);

impl<T: Pod> Array<T> {
    pub fn open(files: Files, name: &str) -> Result<Self> {
        let bytes = match files {
            Files::Sealed(manifest) => manifest.verified(name)?,
            Files::Fresh(folder) => map(&folder.join(name)).map_err(at(folder))?,
        };
        files.require(bytes.len() % size_of::<T>() == 0, name)?;
        Ok(Self(bytes, PhantomData))
    }

    pub fn write(folder: &Path, name: &str, values: &[T]) -> Result<()> {
        std::fs::write(folder.join(name), bytemuck::cast_slice(values)).map_err(at(folder))
    }

    pub fn values(&self) -> &[T] {
        // A mapping starts on a page, so only an empty one can be misaligned.
        bytemuck::try_cast_slice(&self.0).unwrap_or_default()
    }
}

/// Appends a number in seven-bit groups, the lowest first.
pub(super) fn put_number(bytes: &mut Vec<u8>, mut number: u32) {
    while number >= 0x80 {
        bytes.push(number as u8 | 0x80);
        number >>= 7;
    }
    bytes.push(number as u8);
}

/// Removes what [`put_number`] appended from the front of `bytes`.
pub(super) fn take_number(bytes: &mut &[u8]) -> Option<u32> {
    let mut number = 0;
    for shift in (0..32).step_by(7) {
        let byte = *bytes.split_off_first()?;
        number |= u32::from(byte & 0x7f) << shift;
        if byte < 0x80 {
            return Some(number);
        }
    }
    None
}

/// Rows of varying length: `NAME.data`, and in `NAME.ends` where each row ends.
pub(super) struct Rows<T> {
    data: Array<T>,
    ends: Array<u64>,
}

impl<T: Pod> Rows<T> {
    pub fn open(files: Files, name: &str) -> Result<Self> {
        let data = Array::open(files, &format!("{name}.data"))?;
        let ends = Array::<u64>::open(files, &format!("{name}.ends"))?;
        let last = ends.values().last().copied().unwrap_or(0);
        files.require(last == data.values().len() as u64 && ends.values().is_sorted(), name)?;
        files.require(u32::try_from(ends.values().len()).is_ok(), name)?;
        Ok(Self { data, ends })
    }

    pub fn len(&self) -> usize {
        self.ends.values().len()
    }

    pub fn all(&self) -> &[T] {
        self.data.values()
    }

    /// The row's values; none for a row that does not exist.
    pub fn get(&self, row: u32) -> &[T] {
        let (ends, row) = (self.ends.values(), row as usize);
        let Some(&end) = ends.get(row) else { return &[] };
        let start = row.checked_sub(1).map_or(0, |previous| ends[previous]);
        self.all().get(start as usize..end as usize).unwrap_or_default()
    }
}

impl Rows<u8> {
    pub fn text(&self, row: u32) -> &str {
        str::from_utf8(self.get(row)).unwrap_or_default()
    }
}

/// Writes what [`Rows`] reads.
pub(super) struct RowWriter<T> {
    folder: PathBuf,
    name: &'static str,
    data: BufWriter<File>,
    ends: BufWriter<File>,
    end: u64,
    rows: u32,
    values: PhantomData<T>,
}

impl<T: Pod> RowWriter<T> {
    pub fn create(folder: &Path, name: &'static str) -> Result<Self> {
        let create = |part| {
            let file = File::create(folder.join(format!("{name}.{part}"))).map_err(at(folder))?;
            Ok::<_, Error>(BufWriter::with_capacity(1 << 18, file))
        };
        let (data, ends) = (create("data")?, create("ends")?);
        let folder = folder.to_owned();
        Ok(Self { folder, name, data, ends, end: 0, rows: 0, values: PhantomData })
    }

    pub fn len(&self) -> u32 {
        self.rows
    }

    pub fn push(&mut self, row: &[T]) -> Result<()> {
        if self.rows == NOTHING - 1 {
            return Err(Error::KnowledgeBase(format!("more than {} {}", self.rows, self.name)));
        }
        self.rows += 1;
        self.end += row.len() as u64;
        self.data.write_all(bytemuck::cast_slice(row)).map_err(at(&self.folder))?;
        self.ends.write_all(&self.end.to_le_bytes()).map_err(at(&self.folder))
    }

    pub fn finish(mut self) -> Result<Rows<T>> {
        self.data.flush().and_then(|()| self.ends.flush()).map_err(at(&self.folder))?;
        Rows::open(Files::Fresh(&self.folder), self.name)
    }
}

impl RowWriter<u8> {
    /// Finishes rows that are distinct strings, and indexes them.
    pub fn index(self) -> Result<Dictionary> {
        let (folder, name) = (self.folder.clone(), format!("{}.slots", self.name));
        let strings = self.finish()?;
        let mut slots = vec![NOTHING; Dictionary::slot_count(strings.len())];
        for row in 0..strings.len() as u32 {
            let free = probes(strings.text(row), slots.len()).find(|&slot| slots[slot] == NOTHING);
            if let Some(slot) = free {
                slots[slot] = row;
            }
        }
        Array::write(&folder, &name, &slots)?;
        Ok(Dictionary { strings, slots: Array::open(Files::Fresh(&folder), &name)? })
    }
}

/// The row number that stands for no row.
pub(super) const NOTHING: u32 = u32::MAX;

/// Distinct strings, found through `NAME.slots`: a half-full hash table with linear probing.
pub(super) struct Dictionary {
    pub strings: Rows<u8>,
    slots: Array<u32>,
}

fn probes(text: &str, slots: usize) -> impl Iterator<Item = usize> + use<> {
    let first = ((u128::from(hash::text(text)) * slots as u128) >> 64) as usize;
    (first..slots).chain(0..first)
}

impl Dictionary {
    fn slot_count(strings: usize) -> usize {
        2 * strings + 1
    }

    pub fn open(files: Files, name: &str) -> Result<Self> {
        let strings = Rows::open(files, name)?;
        let slots = Array::open(files, &format!("{name}.slots"))?;
        files.require(slots.values().len() == Self::slot_count(strings.len()), name)?;
        Ok(Self { strings, slots })
    }

    pub fn len(&self) -> usize {
        self.strings.len()
    }

    pub fn find(&self, text: &str) -> Option<u32> {
        let slots = self.slots.values();
        probes(text, slots.len())
            .map(|slot| slots[slot])
            .take_while(|&row| (row as usize) < self.len())
            .find(|&row| self.strings.get(row) == text.as_bytes())
    }
}
