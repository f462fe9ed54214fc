//! The coreference features of a mention with each antecedent that the first pass kept.
//!
//! After Durrett and Klein, most templates are also conjoined with the mention's form (its
//! pronoun, or how its phrase is determined) or with the kinds of both mentions.

use super::antecedents::Kept;
use super::chains::{Chain, Chains};
use super::mention::{Kind, Mention};
use super::pair::{Construction, Match};
use super::token::{NONE, Role};
use super::{Analysis, Choices, Group, bucket, constraints, pronouns, tenths};
use crate::sparse::{Rows, feature, key};

/// Features of starting a new cluster.
fn new_cluster(analysis: &Analysis, at: usize, kept: &[Kept], rows: &mut Rows) {
    let mention = &analysis.mentions[at];
    let (form, kind, head) = (mention.form, mention.kind, analysis.head(mention));
    let matches = kept[1..]
        .iter()
        .map(|k| analysis.matching(mention, &analysis.mentions[k.mention as usize]));
    let best = matches.max().unwrap_or(Match::None);
    let (before, after) = analysis.repeats[at];
    feature!(rows, "new, form", form);
    feature!(rows, "new, form, best match", form, best);
    feature!(rows, "new, form, length", form, bucket(mention.end - mention.start));
    feature!(rows, "new, kind, position", kind, bucket(mention.sentence));
    feature!(rows, "new, kind, repeats", kind, bucket(before), after.min(2));
    feature!(rows, "new, form, first pass", form, tenths(kept[0].score.exp()));
    feature!(rows, "new, form, tail", form, (mention.end - mention.core.end).min(2), best);
    feature!(rows, "new, kind, nested", kind, mention.parent != NONE, mention.number);
    rows.add_real("new, first pass", key!("new, first pass"), kept[0].score.max(-10.0) * 0.2);
    if analysis.groups.has(Group::Words) {
        let (previous, next) =
            (analysis.word_beside(mention, -1), analysis.word_beside(mention, 1));
        feature!(rows, "new, head", head.word);
        feature!(rows, "new, head, matched", mention.stem, best >= Match::Head);
        feature!(rows, "new, first", analysis.word(mention.start));
        feature!(rows, "new, first, matched", analysis.word(mention.start), best >= Match::Head);
        feature!(rows, "new, last", analysis.word(mention.end - 1));
        feature!(rows, "new, kind, previous", kind, previous);
        feature!(rows, "new, kind, next", kind, next);
        if kind.is_pronoun() {
            feature!(rows, "new, pronoun, previous", head.word, previous);
            feature!(rows, "new, pronoun, next", head.word, next);
            feature!(
                rows,
                "new, pronoun, next two",
                head.word,
                next,
                analysis.word_beside(mention, 2)
            );
        } else {
            for word in analysis.content(mention.start..mention.head).take(3) {
                feature!(rows, "new, modifier", analysis.tokens[word].word);
            }
            feature!(
                rows,
                "new, after head",
                analysis.word(mention.core.end),
                mention.end > mention.core.end
            );
        }
    }
    if analysis.groups.has(Group::Syntax) {
        let governor = analysis.governor(mention).map_or(0, |governor| governor.stem);
        feature!(rows, "new, form, relation", form, head.relation);
        feature!(rows, "new, kind, relation, best match", kind, head.relation, best);
        feature!(rows, "new, kind, governor", kind, mention.role, governor);
        feature!(rows, "new, kind, predicate", kind, head.predicate, head.case != NONE);
        feature!(rows, "new, tags", head.tag, analysis.tokens[mention.start as usize].tag);
    }
    if analysis.groups.has(Group::Speakers) {
        let voice = &analysis.voices[at];
        feature!(rows, "new, form, voice", form, voice.speaker != 0, voice.turn > 0);
    }
    if analysis.groups.has(Group::Lexicon) {
        feature!(rows, "new, class", kind, head.class(0), best >= Match::Head);
        feature!(rows, "new, finer class", head.class(1), best >= Match::Head);
    }
}

/// A mention with one antecedent, and what most templates about them are conjoined with.
struct Pair<'a> {
    analysis: &'a Analysis<'a>,
    at: usize,
    other: usize,
    mention: &'a Mention,
    earlier: &'a Mention,
    kinds: u32,
    matching: Match,
    construction: Construction,
    sentences: u32,
}

impl Pair<'_> {
    fn matched(&self) -> bool {
        self.matching >= Match::Acronym
    }

    /// Distance, string match and agreement.
    fn basic(&self, closer: u32, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, matching, sentences, .. } = *self;
        let form = mention.form;
        let mentions = bucket((self.at - self.other) as u32);
        let paragraphs =
            analysis.head(mention).paragraph.abs_diff(analysis.head(earlier).paragraph);
        feature!(rows, "forms, match", form, earlier.form, matching);
        feature!(rows, "kinds, match", kinds, matching);
        feature!(rows, "match, closer", mention.kind, matching, closer.min(3));
        feature!(rows, "form, sentences", form, sentences, self.matched());
        feature!(rows, "kinds, sentences", kinds, sentences, self.matched());
        feature!(rows, "kinds, mentions", kinds, mentions, self.matched());
        feature!(rows, "kinds, paragraphs", kinds, paragraphs.min(2), self.matched());
        feature!(rows, "kinds, numbers", kinds, mention.number, earlier.number, self.matched());
        feature!(rows, "form, number", form, mention.number, earlier.number);
        feature!(rows, "genders", mention.kind, mention.gender, earlier.gender);
        feature!(rows, "form, length", form, bucket(earlier.end - earlier.start));
        feature!(rows, "kinds, nested", kinds, earlier.parent != NONE, mention.parent != NONE);
        let (before, after) = analysis.repeats[self.other];
        feature!(rows, "kinds, repeats", kinds, before.min(3), after.min(2), self.matched());
        if sentences == 0 {
            feature!(rows, "kinds, construction", kinds, self.construction, mention.reflexive);
            feature!(rows, "construction, match", self.construction, matching);
            feature!(rows, "kinds, gap", kinds, bucket(mention.start.saturating_sub(earlier.end)));
        }
    }

    fn words(&self, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, .. } = *self;
        let (head, other) = (analysis.head(mention), analysis.head(earlier));
        let cue =
            if mention.kind.is_pronoun() { mention.form as u32 + 8 } else { mention.kind as u32 };
        feature!(rows, "heads", head.word, other.word);
        feature!(rows, "antecedent's head", cue, earlier.stem);
        feature!(rows, "antecedent's first", cue, analysis.word(earlier.start));
        feature!(rows, "antecedent's last", mention.kind, analysis.word(earlier.end - 1));
        feature!(rows, "antecedent's previous", mention.kind, analysis.word_beside(earlier, -1));
        feature!(rows, "antecedent's next", mention.kind, analysis.word_beside(earlier, 1));
        if mention.kind.is_pronoun() {
            feature!(
                rows,
                "next, antecedent's form",
                cue,
                analysis.word_beside(mention, 1),
                earlier.form
            );
            feature!(
                rows,
                "previous, antecedent's kind",
                cue,
                analysis.word_beside(mention, -1),
                earlier.kind
            );
        } else {
            feature!(rows, "head, antecedent's form", mention.stem, earlier.form);
            feature!(
                rows,
                "firsts",
                analysis.word(mention.start),
                analysis.word(earlier.start),
                self.matched()
            );
        }
        let same =
            |offset| analysis.word_beside(mention, offset) == analysis.word_beside(earlier, offset);
        feature!(rows, "same neighbours", kinds, same(-1), same(1), self.matched());
        if self.sentences == 0 && (1..=3).contains(&mention.start.wrapping_sub(earlier.end)) {
            let between =
                (earlier.end..mention.start).fold(0, |hash, at| key!("", hash, analysis.word(at)));
            feature!(rows, "words between", between);
        }
    }

    fn syntax(&self, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, sentences, .. } = *self;
        let other = analysis.head(earlier);
        let (governor, others) = (analysis.governor(mention), analysis.governor(earlier));
        let parallel = governor.zip(others).is_some_and(|(a, b)| a.stem == b.stem);
        feature!(rows, "roles", mention.kind, mention.role, earlier.role, sentences.min(2));
        feature!(rows, "antecedent's relation", kinds, other.relation, self.matched());
        feature!(rows, "antecedent's tag", mention.form, other.tag);
        feature!(
            rows,
            "same governor",
            kinds,
            parallel,
            mention.role == earlier.role,
            self.matched()
        );
        feature!(
            rows,
            "antecedent's clause",
            mention.kind,
            earlier.role,
            others.map_or(0, |g| g.relation)
        );
        if mention.kind.is_pronoun() {
            feature!(
                rows,
                "governor, antecedent's kind",
                mention.kind,
                governor.map_or(0, |g| g.stem),
                earlier.kind
            );
        }
        if sentences == 0 {
            let path = analysis.path(mention, earlier);
            feature!(rows, "path", path);
            feature!(rows, "path, kind", path, mention.kind, earlier.kind.is_pronoun());
            feature!(rows, "construction, forms", self.construction, mention.form, earlier.form);
            if self.construction == Construction::SecondaryPredicate {
                feature!(rows, "predicating verb", governor.map_or(0, |g| g.stem), earlier.role);
            }
        }
    }

    fn speakers(&self, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, .. } = *self;
        let voicing = analysis.voicing(self.at, self.other);
        if mention.kind == Kind::Participant || earlier.kind == Kind::Participant {
            let cue = |m: &Mention| {
                if m.kind == Kind::Participant { m.form as u32 + 8 } else { m.kind as u32 }
            };
            let (own, other) = (cue(mention), cue(earlier));
            let called = |m: &Mention| {
                let mark = |offset| {
                    analysis
                        .beside(m, offset)
                        .is_none_or(|t| t.function == super::english::Function::Punctuation)
                };
                mark(-1) && mark(1)
            };
            feature!(rows, "forms, speakers", own, other, voicing / 16);
            feature!(rows, "forms, quotations", own, other, voicing % 16);
            feature!(rows, "forms, voices, near", own, other, voicing, self.sentences > 3);
            feature!(rows, "forms, naming", own, other, analysis.naming(self.at, self.other));
            feature!(
                rows,
                "forms, vocative",
                own,
                other,
                called(mention),
                called(earlier),
                self.sentences > 1
            );
        } else {
            feature!(rows, "kinds, voices", kinds, voicing.min(16 * 3), self.matched());
        }
    }

    fn modifiers(&self, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, matching, .. } = *self;
        let modifiers = mention.modifiers.relation(&earlier.modifiers);
        let shared = mention.content.shared(&earlier.content);
        let own = (mention.content.stems().len() - shared).min(3);
        let others = (earlier.content.stems().len() - shared).min(3);
        feature!(rows, "form, match, modifiers", mention.form, matching, modifiers);
        feature!(rows, "names", matching, mention.names.relation(&earlier.names));
        feature!(rows, "numerals", matching, mention.numerals.relation(&earlier.numerals));
        feature!(rows, "overlap", self.matched(), shared.min(3), own, others);
        if matching != Match::None {
            let holds =
                (mention.content.contains(earlier.stem), earlier.content.contains(mention.stem));
            let same_first = analysis.word(mention.start) == analysis.word(earlier.start);
            let shapes = (analysis.head(mention).shape, analysis.head(earlier).shape);
            feature!(rows, "heads held", kinds, holds.0, holds.1);
            feature!(rows, "same first", mention.form, matching, same_first);
            feature!(rows, "shapes", matching, shapes.0, shapes.1);
            feature!(rows, "match, genders", matching, mention.gender, earlier.gender);
            feature!(rows, "match, numbers", matching, mention.number, earlier.number);
            let compound = |m: &Mention| m.role == Role::Compound;
            feature!(rows, "match, compounds", matching, compound(mention), compound(earlier));
        } else {
            let start = |m: &Mention| analysis.document.words.get(m.head as usize).get(..4);
            let cognate =
                start(mention).zip(start(earlier)).is_some_and(|(a, b)| a.eq_ignore_ascii_case(b));
            feature!(rows, "same prefix", kinds, cognate);
        }
    }

    fn lexicon(&self, rows: &mut Rows) {
        let Self { analysis, mention, earlier, kinds, .. } = *self;
        let (head, other) = (analysis.head(mention), analysis.head(earlier));
        match (mention.kind.is_pronoun(), earlier.kind.is_pronoun()) {
            (true, true) => {}
            (false, false) => {
                let heads = tenths(analysis.head_cosine(self.at, self.other));
                let spans = tenths(analysis.span_cosine(self.at, self.other));
                feature!(rows, "head cosine", kinds, heads);
                feature!(rows, "head cosine, form", mention.form, heads, self.sentences > 2);
                feature!(rows, "span cosine", kinds, spans, self.matched());
                feature!(rows, "classes", head.class(0), other.class(0));
                feature!(rows, "finer class, class", head.class(1), other.class(0), earlier.kind);
            }
            (first, _) => {
                let (pronoun, phrase) = if first { (mention, earlier) } else { (earlier, mention) };
                let word = analysis.head(phrase);
                feature!(rows, "pronoun, class", pronoun.form, phrase.kind, word.class(0));
                feature!(rows, "pronoun, finer class", pronoun.form, word.class(1));
                feature!(rows, "pronoun, finest class", pronoun.kind, word.class(2));
                feature!(rows, "pronoun, lean", pronoun.form, phrase.kind, phrase.lean);
            }
        }
    }

    /// The antecedent's provisional chain, of which it may be a poor witness.
    fn chain(&self, chain: &Chain, rows: &mut Rows) {
        let Self { analysis, mention, kinds, .. } = *self;
        let last = &analysis.mentions[chain.last as usize];
        let recency = bucket(mention.sentence.abs_diff(last.sentence));
        let has_form = chain.forms >> mention.form as u32 & 1;
        feature!(rows, "chain size", kinds, bucket(chain.size), self.matched());
        feature!(rows, "chain gender", mention.form, mention.gender, chain.gender());
        feature!(rows, "chain number", mention.kind, mention.number, chain.number());
        feature!(rows, "chain makeup", mention.form, chain.makeup(), has_form);
        feature!(rows, "chain recency", mention.kind, recency, chain.last as usize == self.other);
        if !mention.kind.is_pronoun() {
            let names = mention.names.relation(&chain.names);
            feature!(rows, "chain words", kinds, chain.heads.contains(mention.stem), names);
        } else if chain.last as usize != self.other {
            feature!(
                rows,
                "chain construction",
                mention.kind,
                analysis.construction(mention, last)
            );
        }
    }
}

/// The features of every kept option.
pub fn choices(analysis: &Analysis, kept: &[Vec<Kept>], mut choices: Choices) -> Choices {
    let mut chains = Chains::default();
    let mut matches = Vec::new();
    let has = |group| analysis.groups.has(group);
    for (at, (mention, kept)) in analysis.mentions.iter().zip(kept).enumerate() {
        new_cluster(analysis, at, kept, &mut choices.rows);
        choices.end_option(at as u32);
        matches.clear();
        let earlier = |kept: &Kept| &analysis.mentions[kept.mention as usize];
        matches
            .extend(kept[1..].iter().map(|k| (k.mention, analysis.matching(mention, earlier(k)))));
        for (rank, (option, &(_, matching))) in kept[1..].iter().zip(&matches).enumerate() {
            let (rows, earlier) = (&mut choices.rows, earlier(option));
            let chain = chains.holding(option.mention as usize);
            if has(Group::Constraints) && constraints::renames(analysis, at, earlier, chain) {
                continue;
            }
            let pair = Pair {
                analysis,
                at,
                other: option.mention as usize,
                mention,
                earlier,
                kinds: mention.kind as u32 * 8 + earlier.kind as u32,
                matching,
                construction: analysis.construction(mention, earlier),
                sentences: bucket(mention.sentence.abs_diff(earlier.sentence)),
            };
            let closer = matches.iter().filter(|m| m.0 > option.mention && m.1 >= matching).count();
            feature!(rows, "first pass rank", mention.kind, bucket(rank as u32));
            rows.add_real("first pass", key!("first pass"), option.score.max(-10.0) * 0.2);
            pair.basic(closer as u32, rows);
            if analysis.groups.has_rules() {
                constraints::pair(analysis, at, pair.other, chain, rows);
            }
            if has(Group::Words) {
                pair.words(rows);
            }
            if has(Group::Syntax) && !analysis.document.governors.is_empty() {
                pair.syntax(rows);
            }
            if let Some(word) = pronouns::unlisted(analysis, mention) {
                pronouns::pair(analysis, word, at, pair.other, chain, rows);
            }
            if has(Group::Speakers) {
                pair.speakers(rows);
            }
            if has(Group::Modifiers) && !mention.kind.is_pronoun() && !earlier.kind.is_pronoun() {
                pair.modifiers(rows);
            }
            if has(Group::Lexicon) {
                pair.lexicon(rows);
            }
            if has(Group::Chains) {
                pair.chain(chain, rows);
            }
            choices.end_option(option.mention);
        }
        choices.end_mention();
        let anaphoric = kept.get(1).filter(|_| kept[0].score < 0.5_f32.ln());
        chains.push(analysis, anaphoric.map_or(at as u32, |best| best.mention));
    }
    choices
}
