//! The review's features of a mention with an antecedent, and with all of that one's entity.
//!
//! None names an open-class word, so that a few hundred texts can teach them.

use super::Proposals;
use super::cast::{Cast, kinship};
use super::entities::{Entities, Entity};
use super::speech::Speech;
use crate::features::mention::{Form, Kind, Mention, Number};
use crate::features::pair::Match;
use crate::features::token::{NONE, Role};
use crate::features::{Analysis, bucket, tenths};
use crate::sparse::{Rows, feature, key};

/// The mentions with which a text opens.
const EARLY: u32 = 16;

/// What is known when a mention chooses.
pub struct Scene<'a> {
    pub analysis: &'a Analysis<'a>,
    pub proposals: &'a Proposals<'a>,
    pub cast: &'a Cast,
    pub speeches: &'a [Speech],
    pub entities: Entities,
    /// For each token, the latest mention so far that is its subject, or [`NONE`].
    pub subjects: Vec<u32>,
    /// The mentions so far that are the subject of a main clause.
    pub topics: Vec<u32>,
}

/// "He" and "she" are one class, so that nothing is learned of one gender alone.
fn class(mention: &Mention) -> u32 {
    (if mention.form == Form::She { Form::He } else { mention.form }) as u32
}

/// Takes `cost` from the score of a name that starts an entity.
pub fn discourage_new_names(mut rows: Rows, cost: f32, weights: &mut [f32]) {
    feature!(rows, "new", Form::Name);
    rows.end();
    rows.visit(0, |index, _, _| weights[index as usize] -= cost);
}

impl Scene<'_> {
    fn mention(&self, at: u32) -> &Mention {
        &self.analysis.mentions[at as usize]
    }

    /// The subject of the mention's verb, which a conjoined or nonfinite verb takes from above.
    fn subject(&self, mention: &Mention) -> u32 {
        let tokens = &self.analysis.tokens;
        let above = |&at: &u32| Some(tokens[at as usize].governor).filter(|&up| up != NONE);
        let verbs = std::iter::successors(above(&mention.head), above).take(3);
        verbs.map(|at| self.subjects[at as usize]).find(|&own| own != NONE).unwrap_or(NONE)
    }

    /// Whether a pronoun of the third person could stand for an entity.
    pub fn fits(&self, mention: &Mention, entity: &Entity) -> bool {
        let plural = matches!(entity.number, Some(Number::Plural | Number::Coordination));
        let speaks = entity.phrase == NONE && !entity.has(mention.form);
        !speaks
            && match mention.form {
                Form::They => plural,
                Form::It => !plural && entity.personhood() != 2,
                _ => {
                    let agreement = entity.gender() * mention.leaning as i32;
                    !plural && agreement > -2 && (entity.personhood() > 0 || agreement > 2)
                }
            }
    }

    /// Whether a mention is of a kind that the review has anything to say about, given the
    /// network's `likeliest` antecedent.
    pub fn concerns(&self, at: u32, likeliest: u32) -> bool {
        match self.mention(at).form {
            Form::I | Form::You => self.speeches[at as usize].turn != 0,
            // Among things, the network's knowledge of words is worth more than any of this.
            Form::It => at < EARLY || self.entities.holding(likeliest).personhood() == 2,
            Form::He | Form::She | Form::They | Form::Name | Form::Definite => true,
            _ => false,
        }
    }

    /// The features of starting an entity.
    pub fn opening(&self, at: u32, options: &[(u32, f32)], rows: &mut Rows) {
        let mention = self.mention(at);
        feature!(rows, "new", class(mention));
        if matches!(mention.form, Form::He | Form::She | Form::It | Form::They) {
            let fitting =
                options[1..].iter().any(|own| self.fits(mention, self.entities.holding(own.0)));
            feature!(rows, "new, any fits", class(mention), fitting);
        }
        if mention.form == Form::It {
            let verb = self.analysis.governor(mention);
            let expletive = self.analysis.document.relations.get(mention.head as usize) == "expl";
            let predicate = verb.is_some_and(|verb| verb.predicate);
            feature!(
                rows,
                "new it",
                mention.role,
                expletive,
                predicate,
                self.subject(mention) == NONE
            );
        }
        let speech = self.speeches[at as usize];
        if mention.kind == Kind::Participant {
            let tagged = options[1..].iter().map(|own| self.is_tagged(at, own.0)).max();
            feature!(rows, "new participant", class(mention), tagged.unwrap_or(0), speech.tag > at);
        }
        let name = self.cast.name_of[at as usize] as usize;
        if let Some(own) = self.cast.names.get(name) {
            feature!(rows, "new name", self.cast.personal[name], own.mentions[0] == at);
        }
    }

    /// How far to trust the network, which is surest where it has seen least.
    pub fn trust(&self, at: u32, other: u32, score: f32, rows: &mut Rows) {
        let key = key!("network", class(self.mention(at)), at < EARLY, at == other);
        rows.add_real("network", key, 0.2 * score);
    }

    /// The features of joining `other`.
    pub fn joining(&self, at: u32, other: u32, proposed: bool, rows: &mut Rows) {
        let (mention, entity) = (self.mention(at), self.entities.holding(other));
        let (own, last) = (class(mention), self.mention(entity.last));
        if !proposed {
            feature!(rows, "not proposed", own);
        }
        if mention.leaning != 0.0 && mention.number != Number::Coordination {
            let agreement = entity.gender() * mention.leaning.signum() as i32;
            feature!(rows, "genders", mention.kind, mention.leaning.abs() == 1.0, agreement);
        }
        if last.sentence == mention.sentence {
            let bound = self.entities.joins(self.subject(mention), other);
            let construction = self.analysis.construction(mention, last);
            let kind = mention.kind as u32 * 2 + u32::from(mention.reflexive);
            feature!(rows, "binding", kind, mention.role, bound);
            feature!(rows, "construction", kind, construction);
            let inside = |outer: u32| self.entities.joins(outer, other);
            feature!(rows, "nested", kind, inside(mention.parent), last.parent == mention.parent);
        }
        let speech = self.speeches[at as usize];
        if speech.tags != 0 {
            let [spoke, heard] = Self::turns(speech.tags, entity);
            feature!(rows, "tag, turns", mention.kind.is_pronoun(), spoke, heard.min(2));
        } else if speech.turn != 0 && mention.role == Role::Vocative {
            let [spoke, heard] = Self::turns(speech.turn, entity);
            feature!(rows, "vocative, turns", spoke.min(2), heard.min(1));
        }
        match mention.kind {
            Kind::Participant => self.participant(at, other, rows),
            Kind::Name => self.name(at, other, rows),
            kind if kind.is_pronoun() => self.pronoun(at, other, rows),
            _ => {}
        }
        if !mention.kind.is_pronoun() {
            self.phrase(at, other, rows);
        }
    }

    /// The place of an entity among the latest topics that satisfy `counts`, from 0, or 3.
    fn topicality(&self, other: u32, counts: impl Fn(u32) -> bool) -> (usize, bool) {
        let topics = self.topics.iter().rev().take(4).filter(|&&topic| counts(topic));
        let found = topics.take(3).enumerate().find(|own| self.entities.joins(*own.1, other));
        found.map_or((3, false), |(place, &topic)| (place, self.mention(topic).kind.is_pronoun()))
    }

    fn pronoun(&self, at: u32, other: u32, rows: &mut Rows) {
        let (mention, entity) = (self.mention(at), self.entities.holding(other));
        let (own, last, fits) =
            (class(mention), self.mention(entity.last), self.fits(mention, entity));
        let (number, known) = (entity.number.unwrap_or(Number::Unknown), entity.has(mention.form));
        let sentences = mention.sentence.abs_diff(last.sentence).min(3);
        let quoted = [at, entity.last].map(|own| self.speeches[own as usize].turn != 0);
        feature!(rows, "pronoun, entity", own, number, entity.personhood(), known);
        feature!(rows, "pronoun, fits", own, fits, entity.has(Form::Name));
        feature!(rows, "pronoun, distance", own, fits, sentences);
        let counts = |topic| self.fits(mention, self.entities.holding(topic));
        let (place, pronominal) = self.topicality(other, counts);
        let leads = mention.role == Role::Subject;
        feature!(rows, "pronoun, topic", own, leads, place, pronominal, sentences == 0);
        if quoted[0] && !quoted[1] {
            let says = self.is_tagged(at, other) == 3;
            feature!(rows, "pronoun, quoted", own, says, fits);
        }
        if let Some(group) = self.analysis.mentions.get(last.parent as usize) {
            feature!(rows, "pronoun, member", own, group.number == Number::Coordination, fits);
        }
        if mention.form == Form::They && number == Number::Singular {
            let others = entity.genders != [0; 2] || entity.has(Form::It);
            feature!(
                rows,
                "they, one",
                entity.has(Form::Name),
                entity.personhood(),
                others,
                quoted[0]
            );
        }
    }

    /// Whether the tag of a mention's turn is `other`'s entity: 0 if it has none, 1 if that is
    /// unclear, 2 if not, and 3 if so.
    fn is_tagged(&self, at: u32, other: u32) -> u32 {
        let (tag, entity) = (self.speeches[at as usize].tag, self.entities.holding(other));
        let Some(own) = self.analysis.mentions.get(tag as usize) else { return 0 };
        let characters = [self.cast.character(tag as usize), entity.character.0];
        match self.analysis.mentions.get(entity.phrase as usize) {
            _ if tag < at => 2 + u32::from(self.entities.joins(tag, other)),
            _ if !characters.contains(&NONE) => 2 + u32::from(characters[0] == characters[1]),
            _ if own.leaning * entity.gender() as f32 <= -2.0 => 2,
            Some(phrase) if !own.kind.is_pronoun() => 2 + u32::from(phrase.stem == own.stem),
            _ => 1,
        }
    }

    /// How many turns before `turn` an entity last spoke and was spoken to, or 3.
    fn turns(turn: u32, entity: &Entity) -> [u32; 2] {
        [entity.spoke, entity.heard].map(|own| if own == 0 { 3 } else { turn.abs_diff(own).min(3) })
    }

    fn participant(&self, at: u32, other: u32, rows: &mut Rows) {
        let (own, speech) = (class(self.mention(at)), self.speeches[at as usize]);
        let [spoke, heard] = Self::turns(speech.turn, self.entities.holding(other));
        let tagged = self.is_tagged(at, other);
        feature!(rows, "participant, tag", own, tagged);
        feature!(rows, "participant, spoke", own, spoke, tagged == 0);
        feature!(rows, "participant, heard", own, heard, tagged == 0);
        feature!(rows, "participant, turns", own, spoke, heard);
    }

    fn name(&self, at: u32, other: u32, rows: &mut Rows) {
        let (cast, entity) = (self.cast, self.entities.holding(other));
        let place = cast.name_of[at as usize] as usize;
        let Some(name) = cast.names.get(place) else { return };
        let (personal, first) = (cast.personal[place], name.mentions[0] == at);
        let relation = match entity.character.0 {
            NONE => 0,
            held if held == cast.fullest[place] => 1,
            held if held == cast.rival[place] => 2,
            _ => 3,
        };
        let sure = u32::from(cast.sureness[place] > 0.7) + u32::from(cast.sureness[place] > 0.9);
        let same = cast.name_of[other as usize] == place as u32;
        let far =
            bucket(self.mention(at).sentence.abs_diff(self.mention(entity.last).sentence)) / 3;
        feature!(rows, "character", personal, relation, first);
        feature!(rows, "character, sure", personal, relation, sure);
        feature!(rows, "character, same name", personal, relation, same);
        feature!(rows, "character, distance", personal, relation, far);
        feature!(rows, "character, lead", personal, relation, bucket(entity.character.1) / 2);
        if let Some(theirs) = cast.names.get(entity.character.0 as usize).filter(|_| relation > 1) {
            feature!(rows, "character, kinship", personal, kinship(name, theirs), first);
            let [own, other] =
                [cast.fullest[place], entity.character.0].map(|own| cast.counts[own as usize]);
            let evidence = (own.min(other) as f32).ln();
            rows.add_real("two characters", key!("two characters", personal, relation), evidence);
            feature!(rows, "character, titles", name.titles(theirs), name.suffix == theirs.suffix);
        }
        if relation == 0 {
            let earlier = self.mention(other);
            let close = earlier.sentence == self.mention(at).sentence;
            feature!(rows, "nameless", earlier.kind, first, close, entity.phrase == NONE);
        }
    }

    fn phrase(&self, at: u32, other: u32, rows: &mut Rows) {
        let (mention, entity) = (self.mention(at), self.entities.holding(other));
        let is_phrase = !self.mention(other).kind.is_pronoun();
        let place = if is_phrase { other } else { entity.phrase };
        let Some(earlier) = self.analysis.mentions.get(place as usize) else { return };
        let (matching, kinds) = (
            self.analysis.matching(mention, earlier),
            mention.kind as u32 * 8 + earlier.kind as u32,
        );
        let alike = tenths(self.proposals.alike(at as usize, place as usize)) / 3;
        let sentences = mention.sentence.abs_diff(self.mention(entity.last).sentence);
        feature!(rows, "types", kinds, matching >= Match::Acronym, alike);
        if matching > Match::None {
            let modifiers = mention.modifiers.relation(&earlier.modifiers);
            feature!(rows, "modifiers", kinds, matching, modifiers, sentences < 2);
            feature!(rows, "numerals", mention.numerals.relation(&earlier.numerals));
        }
        if mention.form == Form::Definite && matching < Match::Head {
            let counts = |topic: u32| {
                let phrase = self.entities.holding(topic).phrase;
                phrase != NONE && self.proposals.alike(at as usize, phrase as usize) > 0.3
            };
            let (place, _) = self.topicality(other, counts);
            let (named, personal) =
                (entity.has(Form::Name), self.proposals.personal(at as usize) > 0.5);
            feature!(rows, "description", named, personal, place, sentences.min(2));
        }
    }
}
