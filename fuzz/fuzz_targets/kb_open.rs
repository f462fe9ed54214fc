//! Edits the files of a knowledge base, forges their checksums, then opens and reads it.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use mtsp_core::batch::Pool;
use mtsp_core::kb::build::{Builder, Entity, add_embeddings};
use mtsp_core::kb::{KnowledgeBase, MANIFEST, VERSION};
use xxhash_rust::xxh3::xxh3_64;

type Files = Vec<(String, Vec<u8>)>;

static ORIGINAL: LazyLock<(PathBuf, Files)> = LazyLock::new(|| {
    let folder = std::env::temp_dir().join(format!("mtsp-fuzz-{}", std::process::id()));
    let (pool, mut builder) = (Pool::new(1).unwrap(), Builder::new(&folder, 1 << 20).unwrap());
    for id in ["A", "É", "C"] {
        let entity = Entity { id: id.into(), types: vec!["é".into()], ..Entity::default() };
        builder.add_entity(&pool, &entity, 1).unwrap();
        builder.add_alias("x", id, 2).unwrap();
        builder.add_links(id, ["A", "C"].into_iter()).unwrap();
    }
    builder.finish(&pool).unwrap();
    add_embeddings(&folder, &["@1".into(), "x".into()], &[0.0, 1.0, 1.0, 0.0]).unwrap();
    let names = folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name());
    let mut files: Files = names
        .filter(|name| name != MANIFEST)
        .map(|name| (name.display().to_string(), std::fs::read(folder.join(name)).unwrap()))
        .collect();
    files.sort();
    (folder, files)
});

libfuzzer_sys::fuzz_target!(|edits: &[u8]| {
    let (folder, mut files) = (&ORIGINAL.0, ORIGINAL.1.clone());
    let count = files.len();
    let (edits, tail) = edits.as_chunks::<4>();
    for &[file, how, at, byte] in edits {
        let bytes = &mut files[usize::from(file) % count].1;
        let at = usize::from(at) % (bytes.len() + 1);
        match how % 4 {
            0 => bytes.truncate(at),
            1 => bytes.extend([byte, 0, 0, 0]),
            _ => bytes.iter_mut().skip(at).take(1).for_each(|old| *old = byte),
        }
    }
    let mut manifest = format!("mtsp knowledge base, format {VERSION}\n");
    for (name, bytes) in &files {
        std::fs::write(folder.join(name), bytes).unwrap();
        manifest += &format!("{name} {} {:016x}\n", bytes.len(), xxh3_64(bytes));
    }
    manifest += &format!("checksum {:016x}\n", xxh3_64(manifest.as_bytes()));
    let mut manifest = manifest.into_bytes();
    if let &[high, low, byte] = tail {
        let at = usize::from(u16::from_be_bytes([high, low])) % manifest.len();
        manifest[at] = byte;
    }
    std::fs::write(folder.join(MANIFEST), manifest).unwrap();

    let Ok(kb) = KnowledgeBase::open(folder) else {
        assert!(files != ORIGINAL.1 || tail.len() == 3, "the unedited files must open");
        return;
    };
    let exists = |entity: u32| (entity as usize) < kb.len();
    let is_vector = |vector: &[f32]| vector.iter().all(|value| value.is_finite());
    for key in ["x", "a", "e", ""] {
        assert!(kb.lookup(key).all(|hit| exists(hit.entity)));
        assert!(kb.text_vector(key).is_none_or(is_vector));
    }
    for entity in 0..=kb.len() as u32 {
        assert!(kb.find(kb.id(entity)).is_none_or(exists));
        assert!(kb.outlinks(entity).iter().copied().all(exists));
        assert!(kb.entity_vector(entity).is_none_or(is_vector));
        let lists = kb.types(entity).chain(kb.websites(entity)).count();
        std::hint::black_box((lists, kb.name(entity), kb.description(entity), kb.inlinks(entity)));
    }
});
