//! Byte records on disk, in the order written or sorted, so that memory does not grow with them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::fs::File;
use std::io::{BufRead, BufReader, BufWriter, Read, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use crate::batch::Pool;
use crate::kb::manifest::at;
use crate::{Error, Result};

const BUFFER: usize = 1 << 18;
/// Runs are merged when there are this many, to stay below the limit on open files.
const MOST_RUNS: usize = 100;

/// Records in the order written.
pub(super) struct Spool {
    path: PathBuf,
    file: BufWriter<File>,
}

impl Spool {
    pub fn create(path: PathBuf) -> Result<Self> {
        let file = BufWriter::with_capacity(BUFFER, File::create(&path).map_err(at(&path))?);
        Ok(Self { path, file })
    }

    /// Adds the record that is all of `parts`, one after another.
    pub fn push(&mut self, parts: &[&[u8]]) -> Result<()> {
        let size = u32::try_from(parts.iter().map(|part| part.len()).sum::<usize>())
            .map_err(|_| Error::KnowledgeBase("one record is larger than 4 GB".into()))?;
        self.file.write_all(&size.to_le_bytes()).map_err(at(&self.path))?;
        parts.iter().try_for_each(|part| self.file.write_all(part)).map_err(at(&self.path))
    }

    pub fn close(mut self) -> Result<Run> {
        self.file.flush().map_err(at(&self.path))?;
        Ok(Run(self.path))
    }
}

/// A finished spool. Dropping it frees its disk space.
pub(super) struct Run(PathBuf);

impl Drop for Run {
    fn drop(&mut self) {
        // The scratch folder is removed at the end in any case.
        let _ = std::fs::remove_file(&self.0);
    }
}

impl Run {
    fn open(&self) -> Result<BufReader<File>> {
        Ok(BufReader::with_capacity(BUFFER, File::open(&self.0).map_err(at(&self.0))?))
    }

    fn next(&self, file: &mut BufReader<File>, record: &mut Vec<u8>) -> Result<bool> {
        if file.fill_buf().map_err(at(&self.0))?.is_empty() {
            return Ok(false);
        }
        let mut size = [0; 4];
        file.read_exact(&mut size).map_err(at(&self.0))?;
        record.resize(u32::from_le_bytes(size) as usize, 0);
        file.read_exact(record).map_err(at(&self.0))?;
        Ok(true)
    }

    pub fn each(&self, pool: &Pool, mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        let (mut file, mut record) = (self.open()?, Vec::new());
        while self.next(&mut file, &mut record)? {
            pool.check()?;
            visit(&record)?;
        }
        Ok(())
    }

    /// Applies `work` to the records in parallel, and gives `keep` the results in order.
    pub fn map<T: Send>(
        &self,
        pool: &Pool,
        work: impl Fn(&[u8]) -> T + Sync,
        mut keep: impl FnMut(T) -> Result<()>,
    ) -> Result<()> {
        let mut batch = Batch::default();
        let mut flush = |batch: &mut Batch| {
            let Batch { bytes, spans } = std::mem::take(batch);
            let results: Vec<T> =
                pool.install(|| spans.into_par_iter().map(|(a, b)| work(&bytes[a..b])).collect());
            results.into_iter().try_for_each(&mut keep)
        };
        self.each(pool, |record| {
            batch.push(&[record]);
            if batch.size() > 1 << 22 { flush(&mut batch) } else { Ok(()) }
        })?;
        flush(&mut batch)
    }
}

#[derive(Default)]
struct Batch {
    bytes: Vec<u8>,
    spans: Vec<(usize, usize)>,
}

impl Batch {
    fn push(&mut self, parts: &[&[u8]]) {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        self.spans.push((start, self.bytes.len()));
    }

    fn size(&self) -> usize {
        self.bytes.len() + size_of_val(self.spans.as_slice())
    }
}

/// An external merge sort by bytes, which holds about `memory` bytes at a time.
pub(super) struct Sorter {
    stem: PathBuf,
    memory: usize,
    batch: Batch,
    runs: Vec<Run>,
    written: usize,
}

impl Sorter {
    pub fn new(scratch: &Path, name: &str, memory: usize) -> Self {
        let stem = scratch.join(name);
        Self { stem, memory, batch: Batch::default(), runs: Vec::new(), written: 0 }
    }

    pub fn push(&mut self, pool: &Pool, parts: &[&[u8]]) -> Result<()> {
        self.batch.push(parts);
        if self.batch.size() > self.memory { self.spill(pool) } else { Ok(()) }
    }

    fn spool(&mut self) -> Result<Spool> {
        self.written += 1;
        Spool::create(self.stem.with_extension(self.written.to_string()))
    }

    fn spill(&mut self, pool: &Pool) -> Result<()> {
        let Batch { bytes, mut spans } = std::mem::take(&mut self.batch);
        pool.install(|| spans.par_sort_unstable_by_key(|&(start, end)| &bytes[start..end]));
        let mut spool = self.spool()?;
        spans.into_iter().try_for_each(|(start, end)| spool.push(&[&bytes[start..end]]))?;
        self.runs.push(spool.close()?);
        if self.runs.len() == MOST_RUNS {
            let mut spool = self.spool()?;
            merge(pool, &self.runs, |record| spool.push(&[record]))?;
            self.runs = vec![spool.close()?];
        }
        Ok(())
    }

    /// Visits the records in byte order.
    pub fn each(mut self, pool: &Pool, visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
        self.spill(pool)?;
        merge(pool, &self.runs, visit)
    }
}

fn merge(pool: &Pool, runs: &[Run], mut visit: impl FnMut(&[u8]) -> Result<()>) -> Result<()> {
    let mut files = runs.iter().map(Run::open).collect::<Result<Vec<_>>>()?;
    let mut heads = BinaryHeap::new();
    for (number, run) in runs.iter().enumerate() {
        let mut record = Vec::new();
        if run.next(&mut files[number], &mut record)? {
            heads.push(Reverse((record, number)));
        }
    }
    while let Some(Reverse((mut record, number))) = heads.pop() {
        pool.check()?;
        visit(&record)?;
        if runs[number].next(&mut files[number], &mut record)? {
            heads.push(Reverse((record, number)));
        }
    }
    Ok(())
}

/// Takes a record apart. Numbers are big-endian, so that they sort, and a text ends at a zero.
pub(super) struct Fields<'a>(pub &'a [u8]);

impl<'a> Fields<'a> {
    pub fn number(&mut self) -> u32 {
        let (number, rest) = self.0.split_first_chunk().unwrap_or((&[0; 4], &[]));
        self.0 = rest;
        u32::from_be_bytes(*number)
    }

    pub fn text(&mut self) -> &'a str {
        let mut parts = self.0.splitn(2, |&byte| byte == 0);
        let text = parts.next().unwrap_or_default();
        self.0 = parts.next().unwrap_or_default();
        str::from_utf8(text).unwrap_or_default()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}
