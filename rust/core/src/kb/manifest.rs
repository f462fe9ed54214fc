//! The text file that names a knowledge base's format, and the size and checksum of each file.

use std::fmt::{Display, Write};
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use memmap2::Mmap;
use xxhash_rust::xxh3::xxh3_64;

use crate::{Error, Result};

/// The manifest's file name, by which a knowledge base's folder is recognised.
pub const MANIFEST: &str = "mtsp-kb.txt";
/// The format that a build writes.
pub const VERSION: u32 = 1;
/// The format of a [packed](super::pack) knowledge base.
pub(super) const PACKED: u32 = 2;

const HEADING: &str = "mtsp knowledge base, format ";
const LONGEST: u64 = 1 << 16;

/// Adds the path to a refusal by the operating system.
pub(super) fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |source| Error::Io { path: path.to_owned(), source }
}

pub(super) fn map(path: &Path) -> std::io::Result<Mmap> {
    // Opening a pipe would wait for ever.
    if !path.metadata()?.is_file() {
        return Err(std::io::Error::other("not a regular file"));
    }
    let file = File::open(path)?;
    // SAFETY: mtsp never changes a finished file: a build writes a new folder and renames it.
    unsafe { Mmap::map(&file) }
}

/// The files of one folder, each with its size and checksum.
pub(super) struct Manifest {
    folder: PathBuf,
    pub version: u32,
    files: Vec<(String, usize, u64)>,
}

impl Manifest {
    pub fn read(folder: &Path) -> Result<Self> {
        let refuse = |cause: &str| Error::KnowledgeBase(format!("{}: {cause}", folder.display()));
        let path = folder.join(MANIFEST);
        if !path.is_file() {
            return Err(refuse(&if folder.exists() {
                format!(
                    "not a knowledge base, since it holds no {MANIFEST}. \
                     Make one with `mtsp kb build SOURCE --out KB`."
                )
            } else {
                "no such knowledge base. Check the path, or make one with `mtsp kb build`.".into()
            }));
        }
        let mut manifest = Self { folder: folder.to_owned(), version: VERSION, files: Vec::new() };
        let mut bytes = Vec::new();
        File::open(&path)
            .and_then(|file| file.take(LONGEST).read_to_end(&mut bytes))
            .map_err(|error| refuse(&format!("cannot read {MANIFEST}: {error}")))?;
        // Version control on Windows may have rewritten the line ends.
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let version = text.lines().next().and_then(|line| line.strip_prefix(HEADING));
        let version = version.and_then(|version| version.parse().ok()).unwrap_or(VERSION);
        if !(VERSION..=PACKED).contains(&version) {
            let fix = if version > VERSION { "Upgrade mtsp, or build" } else { "Build" };
            return Err(refuse(&format!(
                "the knowledge base has format {version}, and this release reads formats \
                 {VERSION} and {PACKED}. {fix} it again with `mtsp kb build`."
            )));
        }
        manifest.version = version;
        manifest.files.extend(text.lines().skip(1).filter_map(|line| {
            let mut fields = line.split(' ');
            let (name, size, checksum) = (fields.next()?, fields.next()?, fields.next()?);
            Some((name.to_owned(), size.parse().ok()?, u64::from_str_radix(checksum, 16).ok()?))
        }));
        if manifest.text() != text {
            return Err(manifest.damaged(MANIFEST, "was altered or cut short"));
        }
        Ok(manifest)
    }

    /// Lists every file that `folder` holds now, which makes it a knowledge base.
    pub fn seal(folder: &Path) -> Result<()> {
        Self::seal_as(folder, VERSION)
    }

    pub fn seal_as(folder: &Path, version: u32) -> Result<()> {
        let mut files = Vec::new();
        for entry in folder.read_dir().map_err(at(folder))? {
            let entry = entry.map_err(at(folder))?;
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            if name != MANIFEST && path.is_file() {
                let bytes = map(&path).map_err(at(&path))?;
                files.push((name, bytes.len(), xxh3_64(&bytes)));
            }
        }
        files.sort();
        let path = folder.join(MANIFEST);
        std::fs::write(&path, Self { folder: folder.to_owned(), version, files }.text())
            .map_err(at(&path))
    }

    fn listing(&self) -> String {
        let mut text = format!("{HEADING}{}\n", self.version);
        for (name, size, checksum) in &self.files {
            // Writing to a string cannot fail.
            let _ = writeln!(text, "{name} {size} {checksum:016x}");
        }
        text
    }

    fn text(&self) -> String {
        format!("{}checksum {:016x}\n", self.listing(), self.checksum())
    }

    /// A hash of the whole knowledge base.
    pub fn checksum(&self) -> u64 {
        xxh3_64(self.listing().as_bytes())
    }

    pub fn has(&self, name: &str) -> bool {
        self.files.iter().any(|file| file.0 == name)
    }

    /// Maps a file, and checks that it is as it was written.
    pub fn verified(&self, name: &str) -> Result<Mmap> {
        let Some(&(_, size, checksum)) = self.files.iter().find(|file| file.0 == name) else {
            return Err(self.damaged(name, "is not in the manifest"));
        };
        let bytes = map(&self.folder.join(name))
            .map_err(|error| self.damaged(name, format_args!("cannot be read ({error})")))?;
        if bytes.len() != size {
            return Err(self.damaged(name, format_args!("has {} bytes, not {size}", bytes.len())));
        }
        if xxh3_64(&bytes) != checksum {
            return Err(self.damaged(name, "does not match its checksum"));
        }
        Ok(bytes)
    }

    pub fn damaged(&self, name: &str, fault: impl Display) -> Error {
        Error::KnowledgeBase(format!(
            "{}: the knowledge base is damaged: {name} {fault}. \
             Copy it again, or rebuild it with `mtsp kb build`.",
            self.folder.display()
        ))
    }
}
