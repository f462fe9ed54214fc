//! Builds from a Wikipedia dump, a Wikidata dump or one article's markup. What builds must open.

#![no_main]

use std::path::Path;
use std::sync::LazyLock;

use mtsp_core::Result;
use mtsp_core::batch::Pool;
use mtsp_core::kb::KnowledgeBase;
use mtsp_core::kb::build::{Builder, Dump};

static POOL: LazyLock<Pool> = LazyLock::new(|| Pool::new(1).unwrap());

fn build(folder: &Path, mut dump: Dump, bytes: &[u8]) -> Result<usize> {
    let mut builder = Builder::new(folder, 1 << 20)?;
    builder.keep_text(&folder.join("tokens"))?;
    let (first, second) = bytes.split_at(bytes.len() / 2);
    builder.add_dump(&POOL, &mut dump, first)?;
    builder.add_dump(&POOL, &mut dump, second)?;
    builder.end_dump(&POOL, dump)?;
    Ok(builder.finish(&POOL)?.entities)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = std::env::temp_dir().join(format!("mtsp-fuzz-{}", std::process::id()));
    let built = match bytes {
        [b'<', ..] => build(&folder, Dump::wikipedia(), bytes),
        [b'[', b'\n', ..] => build(&folder, Dump::wikidata(None, false), bytes),
        _ => {
            let text = String::from_utf8_lossy(bytes).replace('&', "&amp;").replace('<', "&lt;");
            let revision = format!("<revision><text>{text}</text></revision>");
            let xml = format!("<mediawiki><page><title>A</title><ns>0</ns>{revision}</page>");
            Ok(build(&folder, Dump::wikipedia(), xml.as_bytes()).expect("any markup is an article"))
        }
    };
    if let Ok(entities) = built {
        assert_eq!(KnowledgeBase::open(&folder).unwrap().len(), entities);
    }
    std::fs::remove_dir_all(&folder).unwrap();
});
