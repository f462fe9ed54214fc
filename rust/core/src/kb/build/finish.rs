//! Turns the spilled records into the stored arrays.

use std::path::Path;

use super::embed::write_corpus;
use super::entity::Merged;
use super::spill::{Fields, Run, Sorter};
use super::{Builder, SCRATCH};
use crate::batch::Pool;
use crate::kb::column::{Array, Dictionary, RowWriter, Rows};
use crate::kb::index::Index;
use crate::kb::key::{normalize, without_qualifier};
use crate::kb::manifest::{Manifest, at};
use crate::kb::store::{COUNT, DISAMBIGUATION, Hit, KnowledgeBase, SHORT_TITLE, TITLE};
use crate::{Error, Result};

/// Longer chains of redirects are taken for loops.
const MOST_HOPS: usize = 8;

/// What a build kept, and what it could not place.
#[derive(Clone, Debug, Default)]
pub struct Summary {
    /// Entities.
    pub entities: usize,
    /// Distinct alias keys.
    pub keys: usize,
    /// Links between entities.
    pub links: usize,
    /// Aliases whose target is no entity.
    pub stray_aliases: usize,
    /// Links from or to what is no entity.
    pub stray_links: usize,
    /// The first id that an alias or link named in vain.
    pub stray_example: Option<String>,
}

/// Finds entities by id, through redirects.
pub(super) struct Resolver {
    ids: Dictionary,
    redirects: Dictionary,
    targets: Rows<u8>,
}

impl Resolver {
    fn new(pool: &Pool, ids: Dictionary, sorted: Sorter, scratch: &Path) -> Result<Self> {
        let mut redirects = RowWriter::create(scratch, "redirects")?;
        let mut targets = RowWriter::create(scratch, "targets")?;
        let mut previous = String::new();
        sorted.each(pool, |record| {
            let mut fields = Fields(record);
            let from = fields.text();
            if from == previous {
                return Ok(());
            }
            from.clone_into(&mut previous);
            redirects.push(from.as_bytes())?;
            targets.push(fields.text().as_bytes())
        })?;
        Ok(Self { ids, redirects: redirects.index()?, targets: targets.finish()? })
    }

    pub fn entity<'a>(&'a self, mut id: &'a str) -> Option<u32> {
        for _ in 0..=MOST_HOPS {
            if let Some(entity) = self.ids.find(id) {
                return Some(entity);
            }
            id = self.targets.text(self.redirects.find(id)?);
        }
        None
    }
}

/// The state of the last stage.
struct Writer<'a> {
    pool: &'a Pool,
    folder: &'a Path,
    /// Records of key, entity and evidence.
    hits: Sorter,
    inlinks: Vec<u32>,
    summary: Summary,
}

impl Builder {
    /// Writes the knowledge base. The same sources give the same bytes on any number of threads.
    ///
    /// # Errors
    /// If a source has an id twice, if there is no entity, or if the disk is full.
    pub fn finish(mut self, pool: &Pool) -> Result<Summary> {
        let (folder, scratch) = (self.folder.as_path(), self.folder.join(SCRATCH));
        let hits = Sorter::new(&scratch, "hits", self.memory);
        let mut writer =
            Writer { pool, folder, hits, inlinks: Vec::new(), summary: Summary::default() };
        self.waiting.release(pool, &mut self.entities)?;
        let ids = writer.entities(self.entities, &self.sources)?;
        let resolver = Resolver::new(pool, ids, self.redirects, &scratch)?;
        writer.links(self.links.close()?, &resolver, Sorter::new(&scratch, "out", self.memory))?;
        writer.aliases(self.aliases.close()?, &resolver)?;
        if let Some((texts, corpus)) = self.corpus {
            write_corpus(pool, texts.close()?, &resolver, &corpus)?;
        }
        drop(resolver);
        let summary = writer.keys()?;
        std::fs::remove_dir_all(&scratch).map_err(at(folder))?;
        Manifest::seal(folder)?;
        Index::store(&KnowledgeBase::open(folder)?, folder)?;
        Manifest::seal(folder)?;
        Ok(summary)
    }
}

impl Writer<'_> {
    fn hit(&mut self, key: &str, entity: u32, evidence: u32) -> Result<()> {
        if key.is_empty() {
            return Ok(());
        }
        let parts = [key.as_bytes(), &[0], &entity.to_be_bytes(), &evidence.to_be_bytes()];
        self.hits.push(self.pool, &parts)
    }

    fn entities(&mut self, sorted: Sorter, sources: &[String]) -> Result<Dictionary> {
        let pool = self.pool;
        let mut ids = RowWriter::create(self.folder, "ids")?;
        let mut details = RowWriter::create(self.folder, "details")?;
        let mut write = |merged: Merged| {
            let entity = ids.len();
            ids.push(merged.id.as_bytes())?;
            let flag = if merged.id.ends_with("_(disambiguation)") { DISAMBIGUATION } else { 0 };
            self.inlinks.push(merged.inlinks | flag);
            let (name, row) = merged.finish();
            details.push(row.as_bytes())?;
            self.hit(&normalize(&name), entity, TITLE)?;
            self.hit(&normalize(without_qualifier(&name).unwrap_or("")), entity, SHORT_TITLE)
        };
        let mut current: Option<Merged> = None;
        sorted.each(pool, |record| {
            let next = Merged::read(record);
            match &mut current {
                Some(merged) if merged.id == next.id => {
                    if next.origin.unique && merged.origin.source == next.origin.source {
                        let source = sources.get(next.origin.source as usize);
                        return Err(Error::KnowledgeBase(format!(
                            "{}:{}: the id {:?} is already used on line {}. \
                             Give each entity its own id, or merge the two.",
                            source.map_or("", String::as_str),
                            next.origin.line,
                            next.id,
                            merged.origin.line
                        )));
                    }
                    merged.absorb(next);
                    Ok(())
                }
                _ if next.origin.supplement => Ok(()),
                _ => current.replace(next).map_or(Ok(()), &mut write),
            }
        })?;
        write(current.ok_or_else(|| {
            let sources = sources.join(", ");
            Error::KnowledgeBase(format!(
                "{sources}: no entities found. Give a table with rows, a Wikipedia dump with \
                 articles, or Wikidata items with labels in the chosen language."
            ))
        })?)?;
        self.summary.entities = details.finish()?.len();
        ids.index()
    }

    fn links(&mut self, pages: Run, resolver: &Resolver, mut sorted: Sorter) -> Result<()> {
        let (pool, summary) = (self.pool, &mut self.summary);
        let resolve = |record: &[u8]| {
            let mut fields = Fields(record);
            let id = fields.text();
            let page = resolver.entity(id);
            let mut row = page.map(u32::to_be_bytes).map(Vec::from).unwrap_or_default();
            let (mut strays, mut example) = (0, page.is_none().then(|| id.to_owned()));
            while !fields.is_empty() {
                let id = fields.text();
                if let Some(target) = page.and_then(|_| resolver.entity(id)) {
                    row.extend(target.to_be_bytes());
                } else {
                    strays += 1;
                    example.get_or_insert_with(|| id.to_owned());
                }
            }
            (row, strays, example)
        };
        pages.map(pool, resolve, |(row, strays, example)| {
            summary.stray_links += strays;
            summary.stray_example = summary.stray_example.take().or(example);
            if row.is_empty() { Ok(()) } else { sorted.push(pool, &[&row]) }
        })?;
        drop(pages);

        let mut outlinks = RowWriter::create(self.folder, "outlinks")?;
        let mut counted = vec![0_u32; self.inlinks.len()];
        let mut targets = Vec::new();
        // Writes the pending targets as the next row, and empty rows up to `page`.
        let mut advance = |page: u32, targets: &mut Vec<u32>| {
            while outlinks.len() < page {
                targets.retain(|&target| target != outlinks.len());
                targets.sort_unstable();
                targets.dedup();
                targets.iter().for_each(|&target| counted[target as usize] += 1);
                outlinks.push(targets)?;
                targets.clear();
            }
            Ok::<_, Error>(())
        };
        sorted.each(pool, |record| {
            let mut fields = Fields(record);
            advance(fields.number(), &mut targets)?;
            while !fields.is_empty() {
                targets.push(fields.number());
            }
            Ok(())
        })?;
        advance(self.inlinks.len() as u32, &mut targets)?;
        summary.links = outlinks.finish()?.all().len();
        for (stored, counted) in self.inlinks.iter_mut().zip(counted) {
            *stored = (*stored & DISAMBIGUATION) | (*stored & COUNT).max(counted.min(COUNT));
        }
        Array::write(self.folder, "inlinks.data", &self.inlinks)
    }

    fn aliases(&mut self, aliases: Run, resolver: &Resolver) -> Result<()> {
        let resolve = |record: &[u8]| {
            let mut fields = Fields(record);
            let (count, target) = (fields.number(), fields.text());
            let entity = resolver.entity(target).ok_or_else(|| target.to_owned())?;
            Ok::<_, String>((normalize(fields.text()), entity, count.min(COUNT)))
        };
        aliases.map(self.pool, resolve, |alias| match alias {
            Ok((key, entity, count)) => self.hit(&key, entity, count),
            Err(target) => {
                self.summary.stray_aliases += 1;
                self.summary.stray_example.get_or_insert(target);
                Ok(())
            }
        })
    }

    fn keys(mut self) -> Result<Summary> {
        let mut keys = RowWriter::create(self.folder, "keys")?;
        let mut rows = RowWriter::create(self.folder, "hits")?;
        let mut write = |key: &str, hits: &mut Vec<[u32; 2]>| {
            if hits.is_empty() {
                return Ok(());
            }
            let inlinks = |hit: Hit| self.inlinks[hit.entity as usize] & COUNT;
            hits.sort_by(|&a, &b| {
                let (a, b) = (Hit::unpack(a), Hit::unpack(b));
                b.score.total_cmp(&a.score).then(inlinks(b).cmp(&inlinks(a)))
            });
            keys.push(key.as_bytes())?;
            rows.push(hits).inspect(|()| hits.clear())
        };
        let (mut current, mut hits) = (String::new(), Vec::new());
        self.hits.each(self.pool, |record| {
            let mut fields = Fields(record);
            let (key, entity, evidence) = (fields.text(), fields.number(), fields.number());
            if key != current {
                write(&current, &mut hits)?;
                key.clone_into(&mut current);
            }
            match hits.last_mut() {
                Some([last, sum]) if *last == entity => {
                    let anchors = ((*sum & COUNT) + (evidence & COUNT)).min(COUNT);
                    *sum = ((*sum | evidence) & !COUNT) | anchors;
                }
                _ => hits.push([entity, evidence]),
            }
            Ok(())
        })?;
        write(&current, &mut hits)?;
        rows.finish()?;
        self.summary.keys = keys.index()?.len();
        Ok(self.summary)
    }
}
