//! What Python cannot set up: files that are wrong although their checksums hold, and many
//! thousands of pages. The fuzzers in `fuzz/` search the same ground for longer.

use std::path::PathBuf;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::build::{Builder, Dump, add_embeddings};
use super::manifest::{Manifest, PACKED};
use super::{KnowledgeBase, MANIFEST, VERSION, pack};
use crate::batch::Pool;
use crate::{Error, Result};

struct Folder(PathBuf);

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = std::fs::remove_dir_all(&self.0);
    }
}

/// A knowledge base with an article for each of `texts`, titled `A0`, `A1` and so on.
fn built(name: &str, texts: &[String]) -> Result<Folder> {
    let folder = Folder(std::env::temp_dir().join(format!("mtsp-{name}-{}", std::process::id())));
    let (pool, mut dump) = (Pool::new(1)?, Dump::wikipedia());
    let mut builder = Builder::new(&folder.0, 1 << 20)?;
    builder.add_dump(&pool, &mut dump, b"<mediawiki>")?;
    for (number, text) in texts.iter().enumerate() {
        let text = quick_xml::escape::escape(text.as_str());
        let revision = format!("<revision><text>{text}</text></revision>");
        let page = format!("<page><title>A{number}</title><ns>0</ns>{revision}</page>");
        builder.add_dump(&pool, &mut dump, page.as_bytes())?;
    }
    builder.finish(&pool)?;
    Ok(folder)
}

#[test]
fn forged_files_are_refused_or_give_only_entities_that_exist() -> Result<()> {
    let folder = built("forged", &["[[A1|é]]".into(), "[[A0|é]] [[Category:B]]".into()])?;
    add_embeddings(&folder.0, &["@1".into(), "e".into()], &[0.0, 1.0, 1.0, 0.0])?;
    forge(&folder, VERSION)
}

#[test]
fn so_are_those_of_a_packed_knowledge_base() -> Result<()> {
    let source = built("unpacked", &["[[A1|é]]".into(), "[[A0|é]] [[Category:B]]".into()])?;
    let folder = Folder(source.0.with_extension("packed"));
    std::fs::create_dir_all(&folder.0).unwrap();
    pack(&KnowledgeBase::open(&source.0)?, &[vec!["topic".into()], vec![]], "site", &folder.0)?;
    forge(&folder, PACKED)
}

/// Changes each byte of each file in turn, and opens what results.
fn forge(folder: &Folder, version: u32) -> Result<()> {
    let (mut refused, mut opened) = (0, 0);
    for file in folder.0.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect::<Vec<_>>()
    {
        let original = std::fs::read(&file).unwrap();
        for at in (0..original.len()).filter(|_| !file.ends_with(MANIFEST)) {
            let with = |byte| [&original[..at], &[byte], &original[at + 1..]].concat();
            for forged in [original[..at].to_vec(), with(2), with(0xff)] {
                std::fs::write(&file, forged).unwrap();
                Manifest::seal_as(&folder.0, version)?;
                match KnowledgeBase::open(&folder.0) {
                    Ok(kb) => {
                        read_all(&kb);
                        opened += 1;
                    }
                    Err(Error::KnowledgeBase(message)) if message.contains("damaged") => {
                        refused += 1;
                    }
                    Err(other) => return Err(other),
                }
            }
        }
        std::fs::write(&file, original).unwrap();
    }
    assert!(refused > 100 && opened > 100, "{refused} refused, {opened} opened");
    Ok(())
}

fn read_all(kb: &KnowledgeBase) {
    let exists = |entity: u32| (entity as usize) < kb.len();
    let is_vector = |vector: &[f32]| {
        vector.len() == kb.dimensions() && vector.iter().all(|value| value.is_finite())
    };
    for key in ["e", "a0", "absent"] {
        assert!(kb.lookup(key).all(|hit| exists(hit.entity) && hit.score.is_finite()));
        assert!(kb.matches(key).all(|hit| exists(hit.entity)));
        assert!(kb.text_vector(key).is_none_or(is_vector));
    }
    for entity in [0, 1, 2, u32::MAX] {
        assert!(kb.find(kb.id(entity)).is_none_or(exists));
        assert!(kb.outlinks(entity).iter().copied().all(exists));
        assert!(kb.entity_vector(entity).is_none_or(is_vector));
        assert!(exists(entity) || (kb.name(entity).is_empty() && kb.types(entity).count() == 0));
    }
}

const MARKUP: &str = "\\[\\[|\\]\\]|\\{\\{|\\}\\}|\n\\{\\||\n\\|\\}|[|=:#*()<>&é東 \n\t]|'''|<ref>|</ref>|\
                      <!--|-->|&#0;|A1|Category:|infobox|website=|official|lang|a\\.bc\\.de";

proptest! {
    #![proptest_config(Config {
        cases: 20,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn no_markup_loses_a_page_or_spills_into_another_field(
        pages in prop::collection::vec(prop::collection::vec(MARKUP, 0..40), 100),
    ) {
        let texts: Vec<_> = pages.iter().map(|parts| parts.concat()).collect();
        let folder = built("markup", &texts)?;
        let kb = KnowledgeBase::open(&folder.0)?;
        prop_assert_eq!(kb.len(), texts.len());
        for entity in 0..kb.len() as u32 {
            prop_assert_eq!(kb.name(entity), kb.id(entity));
            prop_assert_eq!(kb.parent_types(entity).count() + kb.wikidata(entity).len(), 0);
            prop_assert!(!kb.description(entity).contains(char::is_control));
        }
    }
}
