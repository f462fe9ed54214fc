//! Cuts a stream of bytes into the pages or lines of a dump, and parses those in parallel.

use memchr::{memchr_iter, memmem};
use rayon::prelude::*;

use super::Builder;
use super::wikidata::Brackets;
use super::wikipedia::Progress;
use crate::Result;
use crate::batch::Pool;

/// MediaWiki allows an article 2 MB, and Wikidata an item about 5 MB.
const LARGEST_PIECE: usize = 64 << 20;

/// What is wrong with a piece, and at which of its bytes.
pub(super) struct Fault(pub usize, pub String);

/// A dump that is being read.
pub struct Dump {
    kind: Kind,
    pending: Pending,
}

enum Kind {
    Wikipedia(Progress),
    Wikidata(Brackets),
}

/// The bytes that are not yet a whole piece.
pub(super) struct Pending {
    bytes: Vec<u8>,
    /// No piece ends within this many of them.
    searched: usize,
    line: u32,
}

/// A page or a line, with what stands before it.
#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub bytes: &'a [u8],
    pub line: u32,
}

impl<'a> Piece<'a> {
    pub fn line_at(self, offset: usize) -> u32 {
        let before = self.bytes.get(..offset).unwrap_or(self.bytes);
        self.line.saturating_add(memchr_iter(b'\n', before).count() as u32)
    }

    pub fn text(self) -> std::result::Result<&'a str, Fault> {
        let text = str::from_utf8(self.bytes)
            .map_err(|error| Fault(error.valid_up_to(), "bytes that are not UTF-8".into()))?;
        Ok(text.trim_start_matches('\u{feff}'))
    }
}

impl Pending {
    /// Hands `take` the pieces that `bytes` completes, each of which ends with `end`.
    fn cut(
        &mut self,
        bytes: &[u8],
        end: &[u8],
        take: impl FnOnce(&[Piece]) -> Result<()>,
    ) -> Result<()> {
        self.bytes.extend_from_slice(bytes);
        let (mut pieces, mut start) = (Vec::new(), 0);
        for found in memmem::find_iter(&self.bytes[self.searched..], end) {
            let stop = self.searched + found + end.len();
            let piece = Piece { bytes: &self.bytes[start..stop], line: self.line };
            (self.line, start) = (piece.line_at(usize::MAX), stop);
            pieces.push(piece);
        }
        take(&pieces)?;
        self.bytes.drain(..start);
        self.searched = self.bytes.len().saturating_sub(end.len() - 1);
        Ok(())
    }
}

impl Dump {
    fn new(kind: Kind) -> Self {
        Self { kind, pending: Pending { bytes: Vec::new(), searched: 0, line: 1 } }
    }

    /// A MediaWiki XML export.
    pub fn wikipedia() -> Self {
        Self::new(Kind::Wikipedia(Progress::default()))
    }

    /// Wikidata's JSON, one item a line. If `enrich`, an item adds to the entity that has its
    /// Wikipedia title as id; otherwise it is an entity itself.
    pub fn wikidata(language: Option<String>, enrich: bool) -> Self {
        Self::new(Kind::Wikidata(Brackets::new(language, enrich)))
    }
}

impl Builder {
    /// Reads the next bytes of the current source. They may end anywhere.
    pub fn add_dump(&mut self, pool: &Pool, dump: &mut Dump, bytes: &[u8]) -> Result<()> {
        let (pending, fix) = (
            &mut dump.pending,
            match dump.kind {
                Kind::Wikipedia(_) => "Use a pages-articles dump, not one with the full history.",
                Kind::Wikidata(_) => "Write one item on each line, as Wikidata's dumps do.",
            },
        );
        match &mut dump.kind {
            Kind::Wikipedia(progress) => {
                pending.cut(bytes, b"</page>", |pages| self.add_pages(pool, progress, pages))?;
            }
            Kind::Wikidata(brackets) => {
                pending.cut(bytes, b"\n", |lines| self.add_items(pool, brackets, lines))?;
            }
        }
        if pending.bytes.len() > LARGEST_PIECE {
            let cause = format!("one record is larger than {} MB", LARGEST_PIECE >> 20);
            return Err(self.refuse(pending.line, format!("{cause}. {fix}")));
        }
        Ok(())
    }

    /// Reads what is left. For a dump that stops before its end, returns its last line.
    pub fn end_dump(&mut self, pool: &Pool, dump: Dump) -> Result<Option<u32>> {
        let rest = Piece { bytes: dump.pending.bytes.trim_ascii_end(), line: dump.pending.line };
        let whole = match dump.kind {
            Kind::Wikipedia(progress) => self.end_pages(&progress, rest)?,
            Kind::Wikidata(brackets) => self.end_items(pool, brackets, rest)?,
        };
        Ok((!whole).then(|| rest.line_at(usize::MAX)))
    }

    pub(super) fn corrupt(&self, piece: Piece, Fault(offset, cause): Fault) -> crate::Error {
        let fix = "Download it again, and compare its checksum with the published one.";
        self.refuse(piece.line_at(offset), format!("the dump is corrupt: {cause}. {fix}"))
    }

    /// Applies `parse` to every piece. The error is that of the first bad one.
    pub(super) fn parse_all<T: Send>(
        &self,
        pool: &Pool,
        pieces: &[Piece],
        parse: impl Fn(Piece) -> std::result::Result<T, Fault> + Sync,
    ) -> Result<Vec<T>> {
        pool.check()?;
        let parsed: Vec<_> =
            pool.install(|| pieces.par_iter().map(|&piece| parse(piece)).collect());
        let results = parsed.into_iter().zip(pieces);
        results.map(|(result, &piece)| result.map_err(|fault| self.corrupt(piece, fault))).collect()
    }
}
