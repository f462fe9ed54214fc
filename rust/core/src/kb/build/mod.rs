//! Builds a knowledge base from streams of entities, aliases, links and redirects.
//!
//! Everything is spilled to a scratch folder and sorted there. What stays in memory is a few
//! bytes for each entity and key.

mod dump;
mod embed;
mod entity;
mod finish;
mod folder;
mod site;
mod spill;
mod wikidata;
mod wikipedia;
mod wikitext;

use std::path::{Path, PathBuf};

pub use dump::Dump;
pub use embed::add_embeddings;
pub use entity::Entity;
use entity::Origin;
pub use finish::Summary;
use spill::{Sorter, Spool};

use super::manifest::at;
use crate::batch::Pool;
use crate::{Error, Result};

const SCRATCH: &str = "scratch";

/// Collects the sources of one knowledge base.
pub struct Builder {
    folder: PathBuf,
    memory: usize,
    sources: Vec<String>,
    entities: Sorter,
    redirects: Sorter,
    aliases: Spool,
    links: Spool,
    waiting: wikidata::Waiting,
    /// The wiki of the first Wikipedia dump.
    site: Option<site::Site>,
    /// Text to learn embeddings from, and the file for its tokens.
    corpus: Option<(Spool, PathBuf)>,
}

impl Builder {
    /// Starts to build in the empty `folder`. Each sort holds about `memory` bytes at a time.
    pub fn new(folder: &Path, memory: usize) -> Result<Self> {
        let scratch = folder.join(SCRATCH);
        std::fs::create_dir_all(&scratch).map_err(at(folder))?;
        Ok(Self {
            folder: folder.to_owned(),
            memory,
            sources: Vec::new(),
            entities: Sorter::new(&scratch, "entities", memory),
            redirects: Sorter::new(&scratch, "redirects", memory),
            aliases: Spool::create(scratch.join("aliases"))?,
            links: Spool::create(scratch.join("links"))?,
            waiting: wikidata::Waiting::create(&scratch)?,
            site: None,
            corpus: None,
        })
    }

    /// Keeps the text of later sources, and has [`Builder::finish`] write it to `corpus` as lines
    /// of tokens for skip-gram.
    pub fn keep_text(&mut self, corpus: &Path) -> Result<()> {
        let spool = Spool::create(self.folder.join(SCRATCH).join("texts"))?;
        self.corpus = Some((spool, corpus.to_owned()));
        Ok(())
    }

    /// Adds text about `id`: a paragraph a line, with links as `[[id|anchor]]`.
    pub fn add_text(&mut self, id: &str, text: &str) -> Result<()> {
        let Some((spool, _)) = &mut self.corpus else { return Ok(()) };
        spool.push(&[
            id.replace('\0', "\u{1}").as_bytes(),
            &[0],
            text.replace('\0', " ").as_bytes(),
        ])
    }

    /// Names the file that the next records come from. A table may have an id once.
    pub fn start_source(&mut self, name: &str) {
        self.sources.push(name.to_owned());
    }

    fn refuse(&self, line: u32, message: impl std::fmt::Display) -> Error {
        let source = self.sources.last().map_or("", String::as_str);
        Error::KnowledgeBase(format!("{source}:{line}: {message}"))
    }

    fn origin(&self, line: u32) -> Origin {
        Origin {
            supplement: false,
            unique: true,
            source: self.sources.len().saturating_sub(1) as u32,
            line,
        }
    }

    /// Adds the entity on `line` of the current source.
    pub fn add_entity(&mut self, pool: &Pool, entity: &Entity, line: u32) -> Result<()> {
        if entity.id.is_empty() {
            return Err(self.refuse(line, "the id is empty. Give every entity an id."));
        }
        if entity.id.contains(char::is_control) {
            let id = &entity.id;
            let cause = format!("the id {id:?} holds a control character. Remove it.");
            return Err(self.refuse(line, cause));
        }
        self.add_text(&entity.id, &entity.description)?;
        self.entities.push(pool, &[&entity.record(self.origin(line))])
    }

    /// Counts `alias` as the text of `count` links to `target`, which is an id or a redirect.
    pub fn add_alias(&mut self, alias: &str, target: &str, count: u32) -> Result<()> {
        let (target, alias) = (target.replace('\0', "\u{1}"), alias.replace('\0', " "));
        self.aliases.push(&[&count.to_be_bytes(), target.as_bytes(), &[0], alias.as_bytes()])
    }

    /// Adds the links of the page `id`.
    pub fn add_links<'a>(
        &mut self,
        id: &'a str,
        targets: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        let mut record = Vec::new();
        for page in std::iter::once(id).chain(targets) {
            // No id holds a control character, so one with a zero must stay unknown.
            record.extend(page.bytes().map(|byte| byte.max(1)));
            record.push(0);
        }
        self.links.push(&[&record])
    }

    /// Makes links and aliases that point at `from` count for `to`.
    fn add_redirect(&mut self, pool: &Pool, from: &str, to: &str) -> Result<()> {
        self.redirects.push(pool, &[from.as_bytes(), &[0], to.as_bytes()])
    }
}
