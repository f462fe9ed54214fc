//! Any document that passes validation compiles, and gets an output.

use std::sync::Arc;

use mtsp_core::document::{Document, Strings};
use mtsp_core::example::{Example, Stage};
use mtsp_core::features::Groups;
use mtsp_core::hash::Random;
use mtsp_core::problem::Scope;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::cases::{beam, seeded};
use crate::fixtures;

/// Words on which some rule turns.
const WORDS: &str = "|\"|'|“|”|``|''|«|»|‘|’|.|,|-|(|)|:|'s|s|the|The|a|of|and|that|said|is|I|you|\
                     she|It|US|themselves|Mr.|Vik|Rail|Edda|Marsh|NRU|N.R.U.|Italians|men|ies|\
                     1999|٣|İ|ß|ǅ|éés|Ééian|東京|\u{301}|\u{200d}|\0| |👩‍🚀";
const UPOS: &str = "|PROPN|NOUN|PRON|VERB|AUX|ADJ|NUM|DET|PUNCT";
const XPOS: &str = "|NN|NNS|NNP|NNPS|PRP$|POS";
const MORPHOLOGY: &str = "|Number=Plur|Gender=Fem|Gender=Masc";
const RELATIONS: &str = "|root|nsubj|obj|obl|nmod|nmod:poss|appos|conj|cop|case|flat|compound|\
                         xcomp|vocative|:";
const SPEAKERS: &str = "|EddaMarsh|Edda_Marsh|A,B|,|İé|Vik";

fn one_of(list: &'static str) -> impl Strategy<Value = String> + Clone {
    select(list.split('|').collect::<Vec<_>>()).prop_map(String::from)
}

/// `count` items, or none.
fn layer(list: &'static str, count: usize) -> impl Strategy<Value = Strings> {
    prop::option::of(vec(one_of(list), count)).prop_map(|all| all.into_iter().flatten().collect())
}

/// Trees with cycles, spans that cross or repeat, and sentences that start anywhere or nowhere.
#[allow(clippy::needless_update, reason = "a further layer is empty until it is generated here")]
fn documents() -> impl Strategy<Value = Document> {
    (prop_oneof![1..12_usize, 1..90_usize], 0..6_usize).prop_flat_map(|(tokens, sentences)| {
        let word = prop_oneof![12 => one_of(WORDS), 2 => "[a-z]{1,6}", 1 => "\\PC{0,5}"];
        let place = 0..tokens as u32;
        let length = prop_oneof![4 => 1..4_u32, 1 => 1..90_u32];
        (
            vec(word, tokens),
            [UPOS, XPOS, MORPHOLOGY, RELATIONS].map(|list| layer(list, tokens)),
            [layer(SPEAKERS, sentences), layer(SPEAKERS, sentences)],
            (vec(0..tokens as u32 + 2, sentences), vec(0..tokens as u32 + 2, 0..4)),
            prop::option::of(vec(-1..tokens as i32, tokens)),
            (vec((place, length, 0.0..=1.0_f32), 0..30), any::<bool>()),
        )
            .prop_map(
                move |(words, layers, voices, mut starts, governors, (mut spans, rated))| {
                    let ([upos, xpos, morphology, relations], [speakers, addressees]) =
                        (layers, voices);
                    starts.0.sort_unstable();
                    starts.1.sort_unstable();
                    spans.sort_by_key(|span| span.0);
                    Document {
                        words: words.into_iter().collect(),
                        sentence_starts: starts.0,
                        paragraph_starts: starts.1,
                        upos,
                        xpos,
                        morphology,
                        governors: governors.unwrap_or_default(),
                        relations,
                        speakers,
                        addressees,
                        spans: spans
                            .iter()
                            .map(|s| (s.0, (s.0 + s.1).min(tokens as u32)))
                            .collect(),
                        span_probabilities: spans.iter().filter(|_| rated).map(|s| s.2).collect(),
                        ..Document::default()
                    }
                },
            )
    })
}

proptest! {
    #![proptest_config(seeded(1500))]

    #[test]
    fn every_valid_document_gets_an_output_with_finite_support(
        document in documents(),
        labels in select(vec![1, 3, 17]),
        window in 1..8_usize,
    ) {
        document.validate()?;
        let mut settings = fixtures::settings(labels);
        (settings.groups, settings.window, settings.bits) = (Groups::ALL, window, 8);
        let problem = fixtures::compile(&document, &settings, 1.0, false);
        prop_assert_eq!(problem.mentions(), document.spans.len());
        let weights = Arc::new(fixtures::weights(&mut Random::new(0), settings.scoring_bits, 1.0));
        let stages = [Stage { weights, scope: Scope { free: 0b111, visible: 0b111 } }];
        let found = Example::new(problem, Arc::default()).predict(&stages, 1, beam(1, true));
        for mention in 0..document.spans.len() {
            prop_assert!(found.problem.parent(&found.output, mention) <= mention);
        }
        for task in 0..settings.tasks.len() {
            prop_assert!(found.support(task).iter().flatten().all(|value| value.is_finite()));
        }
    }
}

#[test]
fn validation_refuses_what_features_would_index_out_of_bounds() {
    let whole = fixtures::document("[Edda] left . [She] flew .");
    let broken = [
        Document { spans: vec![(5, 7)], ..whole.clone() },
        Document { spans: vec![(2, 2)], ..whole.clone() },
        Document { spans: vec![(3, 4), (0, 1)], ..whole.clone() },
        Document { governors: vec![1, -1, 1, 4, 6, 4], ..whole.clone() },
        Document { governors: vec![-1], ..whole.clone() },
        Document { sentence_starts: vec![3, 0], ..whole.clone() },
        Document { span_probabilities: vec![0.5], ..whole.clone() },
    ];
    assert!(whole.validate().is_ok());
    for document in broken {
        assert!(document.validate().is_err(), "{document:?}");
    }
}
