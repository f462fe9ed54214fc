//! The cheap first pass, which keeps a few antecedents for each mention.
//!
//! It looks at a window of recent mentions, and through an index at the latest earlier ones that
//! share a head, a name or a speaker. Its cost is linear however long the document is.

use rustc_hash::FxHashMap;

use super::mention::{Kind, Mention};
use super::pair::{MATCHES, Match};
use super::{Analysis, Choices, Group, bucket, constraints, pronouns, tenths};
use crate::sparse::{feature, key};

/// How many of the latest mentions with one key the index offers.
const PER_KEY: usize = 4;

/// The keys under which a mention is filed (`filing`) or under which it looks for others.
fn keys(analysis: &Analysis, at: usize, filing: bool, keys: &mut Vec<u64>) {
    let (mention, voice) = (&analysis.mentions[at], &analysis.voices[at]);
    keys.clear();
    match mention.kind {
        Kind::Participant => {
            keys.push(key!("pronoun", mention.form, voice.speaker, voice.turn > 0));
            let words = voice.speaker_words.stems().iter().take(2);
            keys.extend(
                words.map(|&word| if filing { key!("speaker", word) } else { key!("name", word) }),
            );
        }
        kind if kind.is_pronoun() => {
            keys.push(key!("pronoun", mention.form));
            keys.extend(pronouns::unlisted(analysis, mention));
        }
        _ => {
            keys.extend([key!("text", mention.text), key!("stem", mention.stem)]);
            keys.push(key!("core", mention.core_text));
            keys.extend(analysis.head(mention).entry.map(|entry| key!("class", entry.classes[2])));
            keys.extend((mention.acronym != 0).then(|| key!("acronym", mention.acronym)));
            for &word in mention.names.stems().iter().take(3) {
                keys.push(key!("name", word));
                keys.extend((!filing && voice.speaker != 0).then(|| key!("speaker", word)));
            }
        }
    }
}

fn pair(
    analysis: &Analysis,
    at: usize,
    other: usize,
    seen: &mut [u32; MATCHES],
    choices: &mut Choices,
) {
    let (mention, earlier): (&Mention, &Mention) =
        (&analysis.mentions[at], &analysis.mentions[other]);
    let (form, kinds) = (mention.form, mention.kind as u32 * 8 + earlier.kind as u32);
    let rows = &mut choices.rows;
    let matching = analysis.matching(mention, earlier);
    let closer = &mut seen[matching as usize];
    let sentences = bucket(mention.sentence.abs_diff(earlier.sentence));
    feature!(rows, "forms, match", form, earlier.form, matching);
    feature!(rows, "form, sentences, match", form, sentences, matching >= Match::Acronym);
    feature!(rows, "kinds, mentions", kinds, bucket((at - other) as u32));
    feature!(rows, "form, agreement", form, mention.number, earlier.number, earlier.gender);
    feature!(rows, "kind, role", mention.kind, earlier.role, sentences.min(2));
    if matching != Match::None {
        let modifiers = mention.modifiers.relation(&earlier.modifiers);
        feature!(rows, "kinds, match, closer", kinds, matching, (*closer).min(3));
        feature!(rows, "kinds, match, modifiers", kinds, matching, modifiers);
        *closer += 1;
    }
    if let Some(word) = pronouns::unlisted(analysis, mention) {
        pronouns::rough(analysis, word, at, other, rows);
    }
    if sentences == 0 {
        feature!(rows, "kinds, construction", kinds, analysis.construction(mention, earlier));
    }
    if mention.kind == Kind::Participant || earlier.kind == Kind::Participant {
        let (voicing, naming) = (analysis.voicing(at, other), analysis.naming(at, other));
        feature!(rows, "forms, voices", form, earlier.form, voicing);
        feature!(rows, "forms, naming", form, earlier.form, naming);
        if analysis.groups.has_rules() {
            constraints::speaker(analysis, at, other, rows);
        }
    }
    if analysis.groups.has(Group::Lexicon) && !earlier.kind.is_pronoun() {
        if mention.kind.is_pronoun() {
            feature!(rows, "form, class", form, analysis.head(earlier).class(1));
            feature!(rows, "form, lean", form, earlier.kind, earlier.lean);
        } else if matching < Match::Acronym {
            feature!(rows, "kinds, cosine", kinds, tenths(analysis.span_cosine(at, other)));
        }
    }
    choices.end_option(other as u32);
}

/// For each mention, a new cluster and then every antecedent in view, the nearest first.
pub fn choices(analysis: &Analysis, window: usize, mut choices: Choices) -> Choices {
    let mut latest: FxHashMap<u64, usize> = FxHashMap::default();
    // Each entry is a mention and the previous entry of the same key; entry 0 ends every list.
    let mut entries = vec![(0, 0)];
    let (mut own_keys, mut far) = (Vec::new(), Vec::new());
    for (at, mention) in analysis.mentions.iter().enumerate() {
        let rows = &mut choices.rows;
        feature!(rows, "new, form", mention.form, analysis.repeats[at].0.min(2));
        feature!(rows, "new, role", mention.kind, mention.role);
        feature!(rows, "new, length", mention.kind, bucket(mention.end - mention.start));
        if let Some(word) = pronouns::unlisted(analysis, mention) {
            feature!(rows, "new, word", word);
        }
        choices.end_option(at as u32);

        let near = at.saturating_sub(window);
        far.clear();
        keys(analysis, at, false, &mut own_keys);
        for key in &own_keys {
            let list =
                std::iter::successors(latest.get(key).copied(), |&entry| Some(entries[entry].1));
            let list = list.take_while(|&entry| entry != 0).take(PER_KEY);
            far.extend(list.map(|entry| entries[entry].0).filter(|&other| other < near));
        }
        far.sort_unstable();
        far.dedup();
        let mut seen = [0; MATCHES];
        for other in far.iter().copied().chain(near..at).rev() {
            pair(analysis, at, other, &mut seen, &mut choices);
        }
        choices.end_mention();

        keys(analysis, at, true, &mut own_keys);
        for &key in &own_keys {
            entries.push((at, latest.insert(key, entries.len()).unwrap_or(0)));
        }
    }
    choices
}

/// An antecedent that the first pass kept.
#[derive(Clone, Copy, Debug)]
pub struct Kept {
    /// The earlier mention.
    pub mention: u32,
    /// The first pass's log-probability for it.
    pub score: f32,
}

/// The best `count` antecedents of each mention, the best first, after the new cluster.
pub fn keep(choices: &Choices, count: usize) -> Vec<Vec<Kept>> {
    let scores = &choices.scores;
    let order = |a: &Kept, b: &Kept| b.score.total_cmp(&a.score).then(b.mention.cmp(&a.mention));
    let kept = (0..choices.mentions()).map(|mention| {
        let options = choices.options(mention);
        let mut kept: Vec<Kept> =
            options.map(|at| Kept { mention: choices.values[at], score: scores[at] }).collect();
        if kept.len() > count + 1 {
            kept[1..].select_nth_unstable_by(count, order);
            kept.truncate(count + 1);
            kept.shrink_to_fit();
        }
        kept[1..].sort_unstable_by(order);
        kept
    });
    kept.collect()
}
