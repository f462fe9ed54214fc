//! The features of an action: of the mention alone, of the classifiers, and of the whole entity.
//!
//! Saved trees address them by place. Any change here or in `pairs.rs` needs a new
//! `mtsp.model.rankers.FEATURES`.

use super::evidence::{LABEL_TASKS, Link};
use super::pairs::dot;
use super::row::{Row, put};
use super::state::{Cluster, Key, Move, State, decay, rival};
use crate::features::mention::{Gender, Kind};
use crate::features::summary::NAMES;
use crate::features::token::NONE;
use crate::problem::best;

/// A probability below this says no more than this.
const FLOOR: f32 = 1e-6;

/// How sure it is that two links are the same (above 0) or differ (below).
fn agreement(own: Link, other: Link) -> Option<f32> {
    let both = own.1 * other.1;
    (both > 0.0).then_some(if own.0 == other.0 { both } else { -both })
}

/// The chance that two members, one from each side, agree where both show a value.
fn concord(own: &[u32; 4], other: &[u32; 4]) -> Option<f32> {
    let total = |counts: &[u32; 4]| counts[1..].iter().sum::<u32>() as f32;
    let (same, pairs) =
        ((1..4).map(|at| own[at] as f32 * other[at] as f32), total(own) * total(other));
    (pairs > 0.0).then(|| same.sum::<f32>() / pairs)
}

/// The counts of one mention's value.
fn single(value: usize) -> [u32; 4] {
    std::array::from_fn(|at| u32::from(at == value))
}

/// Counts of numbers, with coordinations as plurals.
fn plurals([unknown, singular, plural, coordinated]: [u32; 4]) -> [u32; 4] {
    [unknown, singular, plural + coordinated, 0]
}

impl State<'_> {
    /// The features of the action at `at`: the pruner's, and if `fully` the scorer's after them.
    pub fn describe<'r>(
        &self,
        moves: &[Move],
        at: usize,
        fully: bool,
        row: &'r mut Row,
    ) -> &'r Row {
        row.values.clear();
        self.cheap_features(moves, at, row);
        if fully {
            self.mention_features(row);
            self.entity_features(&moves[at], row);
            self.label_features(&moves[at], row);
            self.doubt_features(&moves[at], row);
            self.pair_features(&moves[at], row);
            self.summary_features(&moves[at], row);
        }
        row
    }

    /// The mean, over a cluster, of the chance that a member has the mention's label.
    fn label_agreement(&self, task: usize, cluster: &Cluster) -> Option<f32> {
        let own = self.evidence.labels.get(task)?.own(self.mention());
        Some(dot(own, &cluster.labels[task]) / cluster.chain.size as f32)
    }

    fn cheap_features(&self, moves: &[Move], place: usize, row: &mut Row) {
        let (at, action, analysis) = (self.mention(), &moves[place], self.evidence.analysis);
        let (mention, earlier) = (&analysis.mentions[at], &analysis.mentions[action.antecedent]);
        put!(row, "action", {
            "log-probability" => action.probability.max(FLOOR).ln(),
            "new" => place == 0,
            "rank" => moves.iter().filter(|other| other.probability > action.probability).count(),
            "probability of new" => moves[0].probability,
            "probability of the rival" => rival(moves, place).map(|rival| rival.probability),
            "actions" => moves.len(),
            "form" => mention.form as u8,
            "kind" => mention.kind as u8,
        });
        put!(row, "merge", cluster in self.cluster(action), {
            "best probability" => action.peak,
            "antecedents" => action.count,
            "first pass rank" => action.choice,
            "antecedent's form" => earlier.form as u8,
            "sentences to the antecedent" => mention.sentence - earlier.sentence,
            "mentions to the last member" => at - cluster.chain.last as usize,
            "size" => cluster.chain.size,
            "has the head" => cluster.chain.heads.contains(mention.stem),
            "has the form" => cluster.chain.forms >> mention.form as u32 & 1,
            "labels agree" => self.label_agreement(0, cluster),
            "links agree" => agreement(self.evidence.links[at], cluster.link),
            "genders agree" => concord(&single(mention.gender as usize), &cluster.chain.genders),
            "numbers agree" => concord(&plurals(single(mention.number as usize)), &plurals(cluster.chain.numbers)),
        });
    }

    fn mention_features(&self, row: &mut Row) {
        let (at, evidence, analysis) = (self.mention(), self.evidence, self.evidence.analysis);
        let (mention, voice) = (&analysis.mentions[at], &analysis.voices[at]);
        let (texts, stems) =
            (self.spread(Key::Text(mention.text)), self.spread(Key::Stem(mention.stem)));
        let outer = self.history.get(mention.parent as usize);
        put!(row, "mention", {
            "role" => mention.role as u8,
            "number" => mention.number as u8,
            "lean" => mention.lean,
            "shape" => analysis.head(mention).shape as u8,
            "predicate" => analysis.head(mention).predicate,
            "length" => mention.end - mention.start,
            "tail" => mention.end - mention.core.end,
            "modifiers" => mention.modifiers.stems().len(),
            "sentence" => mention.sentence,
            "has a speaker" => voice.speaker != 0,
            "quoted" => voice.turn > 0,
            "enclosing mention merged" => outer.map(|outer| outer.0.choice > 0),
            "earlier with its text" => texts.0,
            "clusters with its text" => texts.1,
            "earlier with its head" => stems.0,
            "clusters with its head" => stems.1,
            "clusters a mention with its head" => (stems.0 > 0).then(|| stems.1 as f32 / stems.0 as f32),
            "later with its head" => analysis.repeats[at].1,
            "clusters a mention" => (self.cluster_of(at) + 5) as f32 / (at + 10) as f32,
            "probability of a link" => evidence.links[at].1,
            "expected followers" => evidence.followers[at].iter().map(|own| own.1).sum::<f32>(),
            "size of its sequel" => evidence.sequels[at].size,
        });
    }

    fn entity_features(&self, action: &Move, row: &mut Row) {
        let (at, analysis, cluster) =
            (self.mention(), self.evidence.analysis, self.cluster(action));
        let (mention, sequel) = (&analysis.mentions[at], &self.evidence.sequels[at]);
        let member = |at: u32| &analysis.mentions[at as usize];
        let members = |key| self.members(action, key);
        let words = mention.content.stems();
        let known = || words.iter().filter(|&&word| members(Key::Content(word)) > 0);
        let rarity = |&word: &u32| 1.0 / self.spread(Key::Content(word)).1 as f32;
        let share = |count: u32, own: &Cluster| count as f32 / own.chain.size as f32;
        let of_kind = |kind: Kind, own: &Cluster| share(own.chain.kinds[kind as usize], own);
        put!(row, "entity", own in cluster, {
            "names" => of_kind(Kind::Name, own),
            "nominals" => of_kind(Kind::Nominal, own),
            "clauses" => of_kind(Kind::Clause, own),
            "participants" => of_kind(Kind::Participant, own),
            "he or she" => of_kind(Kind::Personal, own),
            "they" => of_kind(Kind::Plural, own),
            "it" => of_kind(Kind::Impersonal, own),
            "subjects" => share(own.chain.subjects, own),
            "gender" => own.chain.gender() as u8,
            "number" => own.chain.number() as u8,
            "opposite gender" => match mention.gender {
                Gender::Masculine => Some(own.chain.genders[Gender::Feminine as usize]),
                Gender::Feminine => Some(own.chain.genders[Gender::Masculine as usize]),
                _ => None,
            },
            "share of the document" => own.chain.size as f32 / (at + 10) as f32,
            "salience" => own.salience * decay(at - own.chain.last as usize),
            "sentences to the last member" => mention.sentence - member(own.chain.last).sentence,
            "sentences to the last phrase" => (own.chain.last_phrase != NONE)
                .then(|| mention.sentence - member(own.chain.last_phrase).sentence),
            "sentences spanned" => member(own.chain.last).sentence - member(own.chain.first).sentence,
            "distinct heads" => own.chain.heads.stems().len(),
            "name relation" => mention.names.relation(&own.chain.names),
            "modifier relation" => mention.modifiers.relation(&own.chain.modifiers),
            "with its text" => members(Key::Text(mention.text)),
            "with its core" => members(Key::Core(mention.core_text)),
            "with its head" => share(members(Key::Stem(mention.stem)), own),
            "share of its head's mentions" => members(Key::Stem(mention.stem)) as f32
                / self.spread(Key::Stem(mention.stem)).0 as f32,
            "with its governor" => analysis.governor(mention).map(|g| members(Key::Governor(g.stem))),
            "with its speaker" => share(members(Key::Speaker(analysis.voices[at].speaker)), own),
            "share of its words" => known().count() as f32 / words.len() as f32,
            "new words" => words.len() - known().count(),
            "rarity of shared words" => known().map(rarity).sum::<f32>(),
            "probability of a link" => own.link.1,
        });
        put!(row, "sequel", own in cluster, {
            "genders agree" => concord(&sequel.genders, &own.chain.genders),
            "numbers agree" => concord(&plurals(sequel.numbers), &plurals(own.chain.numbers)),
            "links agree" => agreement(sequel.entity, own.link),
        });
        put!(row, "sequel's phrase", (own, phrase) in cluster.zip(sequel.phrase.map(member)), {
            "with its head" => share(members(Key::Stem(phrase.stem)), own),
            "name relation" => phrase.names.relation(&own.chain.names),
        });
    }

    /// For each attribute that the mention shows, the share of the entity that differs. A model
    /// without the group `wholes` has no such columns.
    fn summary_features(&self, action: &Move, row: &mut Row) {
        let Some(traits) = self.evidence.traits.get(self.mention()) else { return };
        row.extend("conflict", &NAMES, self.cluster(action).map(|own| own.summary.dissent(traits)));
    }

    fn label_features(&self, action: &Move, row: &mut Row) {
        let at = self.mention();
        let headings: [_; LABEL_TASKS] = ["first label task", "second label task"];
        for (task, heading) in headings.into_iter().enumerate() {
            let labels = self.evidence.labels.get(task);
            put!(row, heading, own in labels.map(|labels| labels.own(at)), {
                "mention's label" => best(own),
                "its probability" => own[best(own)],
                "probability of the first label" => own[0],
            });
            let sums =
                self.cluster(action).map(|own| (own, &own.labels[task], own.chain.size as f32));
            put!(row, heading, (labels, (cluster, sums, size)) in labels.zip(sums), {
                "entity's label" => best(sums),
                "its share" => sums[best(sums)] / size,
                "its probability for the mention" => labels.own(at)[best(sums)],
                "agreement" => self.label_agreement(task, cluster),
                "cosine" => dot(labels.own(at), sums)
                    / (dot(sums, sums) * dot(labels.own(at), labels.own(at))).sqrt(),
                "sequel's agreement" => dot(labels.ahead(at), sums)
                    / (size * self.evidence.sequels[at].size as f32),
            });
        }
    }

    /// The probability with which a later mention points into an action's cluster.
    fn pull(&self, later: usize, action: &Move) -> f32 {
        let task = self.evidence.antecedents;
        let inside =
            |&option: &usize| self.cluster_of(task.values[option] as usize) == action.cluster;
        task.options(later).filter(inside).map(|option| self.evidence.probabilities[option]).sum()
    }

    /// How sure the earlier decisions were, and what later mentions say of this one.
    fn doubt_features(&self, action: &Move, row: &mut Row) {
        let (at, evidence) = (self.mention(), self.evidence);
        let second_choice = |option: usize| {
            let rival = self.history[evidence.antecedents.values[option] as usize].1?;
            (rival.cluster == action.cluster)
                .then(|| evidence.probabilities[option] * rival.probability)
        };
        let bridges = || {
            evidence.followers[at]
                .iter()
                .map(|&(later, own)| own * self.pull(later as usize, action))
        };
        put!(row, "doubt", own in self.cluster(action), {
            "mean support" => own.support / own.chain.size as f32,
            "weakest decision" => own.weakest,
            "first member's decision" => self.history[own.chain.first as usize].0.probability,
            "antecedent's decision" => self.history[action.antecedent].0.probability,
            "second choice of antecedents" => self.options().skip(1).filter_map(second_choice).sum::<f32>(),
            "followers in common" => bridges().sum::<f32>(),
            "antecedent's other followers" => evidence.followers[action.antecedent].iter()
                .filter(|other| other.0 as usize != at).map(|other| other.1).sum::<f32>(),
        });
    }
}
