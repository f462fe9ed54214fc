//! A small knowledge base, documents made of stock phrases, and random weights.

use std::path::Path;
use std::sync::{Arc, LazyLock};

use mtsp_core::Result;
use mtsp_core::batch::Pool;
use mtsp_core::compile::Compiler;
use mtsp_core::document::Document;
use mtsp_core::evidence::sparse::{Classifiers, FIRST_PASS_BITS};
use mtsp_core::features::aliases::Aliases;
use mtsp_core::features::{Group, Groups};
use mtsp_core::hash::Random;
use mtsp_core::kb::KnowledgeBase;
use mtsp_core::kb::build::{Builder, Entity, add_embeddings};
use mtsp_core::lexicon::Lexicon;
use mtsp_core::problem::{Kind, Problem, Settings, TaskSettings};
use mtsp_core::sparse::{Weights, table_length};

/// The id, description, type, parent type and website of each entity.
const ENTITIES: [[&str; 5]; 9] = [
    ["Vik", "", "", "", ""],
    ["Vik_Rail", "Vik Rail is a railway.", "company", "organization", "https://vik.example/rail"],
    ["Vik_Air", "Vik Air is an airline.", "airline", "organization", "www.vik.example/air"],
    ["Nordlicht", "", "company", "", ""],
    ["Fjord", "Fjord is a bay.", "", "", ""],
    ["Edda_Marsh", "Edda Marsh is a pilot.", "human", "agent", "edda.example"],
    ["Marsh_(band)", "Marsh are a band from Italy.", "band", "organization", ""],
    ["Italy", "Italy is a country.", "country", "place", ""],
    ["Northern_Rail_Union", "A trade union.", "union", "organization", ""],
];

const ALIASES: [(&str, &str, u32); 5] = [
    ("Vik", "Vik_Rail", 30),
    ("Vik", "Vik_Air", 3),
    ("Vik", "Nordlicht", 2),
    ("Vik", "Fjord", 1),
    ("Marsh", "Fjord", 2),
];

fn build(folder: &Path) -> Result<KnowledgeBase> {
    let (pool, mut builder) = (Pool::new(1)?, Builder::new(folder, 1 << 20)?);
    builder.start_source("entities");
    for (line, [id, description, class, parent, website]) in (1..).zip(ENTITIES) {
        let entity = Entity {
            id: id.into(),
            description: description.into(),
            types: vec![class.into()],
            parent_types: vec![parent.into()],
            websites: vec![website.into()],
            ..Entity::default()
        };
        builder.add_entity(&pool, &entity, line)?;
    }
    for (alias, id, count) in ALIASES {
        builder.add_alias(alias, id, count)?;
    }
    builder.add_links("Edda_Marsh", ["Vik_Air", "Italy"].into_iter())?;
    builder.finish(&pool)?;
    let plain = KnowledgeBase::open(folder)?;
    let token = |id| format!("@{}", plain.find(id).expect("it was just added"));
    let tokens = ["vik".into(), token("Vik_Rail"), token("Vik_Air"), "other".into()];
    drop(plain);
    // Their mean, which the builder takes off, is zero.
    add_embeddings(folder, &tokens, &[1.0, 0.0, 0.6, 0.8, 0.0, 1.0, -1.6, -1.8])?;
    KnowledgeBase::open(folder)
}

pub static KB: LazyLock<Arc<KnowledgeBase>> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("kb-{}", std::process::id()));
    let kb = build(&folder).expect("the fixture builds");
    // Where a mapped file cannot be deleted, `cargo clean` takes it.
    let _ = std::fs::remove_dir_all(folder);
    Arc::new(kb)
});

static LEXICON: LazyLock<Arc<Lexicon>> = LazyLock::new(|| {
    let bytes = include_bytes!("../../../../python/mtsp/bundled/lexicon.bin");
    Arc::new(Lexicon::from_bytes(bytes).expect("the bundled lexicon is whole"))
});

/// Words between spaces, with each mention between `[` and `]`. A `.` ends a sentence.
pub fn document(text: &str) -> Document {
    let mut document = Document { sentence_starts: vec![0], ..Document::default() };
    let mut open = Vec::new();
    for word in text.split_whitespace() {
        let at = document.words.len() as u32;
        if at > 0 && document.words.get(at as usize - 1) == "." {
            document.sentence_starts.push(at);
        }
        for _ in word.matches('[') {
            open.push(document.spans.len());
            document.spans.push((at, at));
        }
        for _ in word.matches(']') {
            document.spans[open.pop().expect("brackets match")].1 = at + 1;
        }
        document.words.push(word.trim_matches(['[', ']']));
    }
    document
}

/// A document of `mentions` stock phrases, with three or four tokens for each.
pub fn story(random: &mut Random, mentions: usize) -> Document {
    const PHRASES: &str = "Vik|Vik Rail|Vik Air|Edda Marsh|Marsh|Italy|NRU|Northern Rail Union|\
                           she|it|they|I|the company|a pilot|Italians|the old railway";
    const BETWEEN: &str = "met|said that|left on time .|flew to|, and then|waited . Later";
    let mut pick = |list: &'static str| {
        list.split('|').nth(random.below(list.split('|').count())).unwrap_or_default()
    };
    let parts = (0..mentions).map(|_| format!("[{}] {} ", pick(PHRASES), pick(BETWEEN)));
    document(&parts.collect::<String>())
}

/// Weights between `-size` and `size`.
pub fn weights(random: &mut Random, bits: u32, size: f32) -> Vec<f32> {
    (0..table_length(bits)).map(|_| size * (2.0 * random.unit() - 1.0)).collect()
}

/// Coreference, a type of `labels` labels and links, without cluster features.
pub fn settings(labels: usize) -> Settings {
    let task = |name: &str, kind| TaskSettings { name: name.into(), kind, labels };
    Settings {
        tasks: vec![
            task("coref", Kind::Antecedent),
            task("type", Kind::Label),
            task("link", Kind::Candidate),
        ],
        groups: Groups::ALL.without(Group::Clusters).without(Group::Wholes),
        bits: 12,
        scoring_bits: 12,
        window: 40,
        antecedents: 10,
        candidates: 12,
        links: 5,
        scores: true,
        features: false,
    }
}

/// Classifiers with random weights of at most `size`, the same at each call.
pub fn classifiers(tasks: usize, bits: u32, size: f32) -> Classifiers {
    static FIRST_PASS: LazyLock<Weights> =
        LazyLock::new(|| Arc::new(weights(&mut Random::new(0), FIRST_PASS_BITS, 1.0)));
    let tables =
        (0..tasks as u64).map(|task| Some(Arc::new(weights(&mut Random::new(task), bits, size))));
    Classifiers { first_pass: Some(FIRST_PASS.clone()), tasks: tables.collect() }
}

/// With the lexicon and the knowledge base.
pub fn compiler(settings: &Settings) -> Compiler {
    let (lexicon, kb) = (Some(LEXICON.clone()), Some(KB.clone()));
    Compiler::new(settings.clone(), lexicon, kb, Aliases::default())
        .expect("the settings are in range")
}

/// Compiles with [`classifiers`].
pub fn compile(document: &Document, settings: &Settings, size: f32, named: bool) -> Problem {
    let classifiers = classifiers(settings.tasks.len(), settings.bits, size);
    let problem = compiler(settings).compile(document, &mut [Box::new(&classifiers)], None, named);
    problem.expect("every task has a classifier")
}
