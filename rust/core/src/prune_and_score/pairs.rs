//! Mention-pair features: with the cluster's likeliest antecedent, and aggregated over the cluster.

use super::evidence::Evidence;
use super::row::{Row, Value, put};
use super::state::{Cluster, Move, Sort, State};
use crate::features::mention::{Gender, Mention, Number};
use crate::features::pair::{Construction, Match};
use crate::lexicon;

/// The pair features that are aggregated. Each is larger the more it holds.
const SIGNS: [&str; 16] = [
    "match",
    "shared words",
    "own words",
    "other's words",
    "modifiers clash",
    "names agree",
    "names clash",
    "numerals clash",
    "numbers clash",
    "genders clash",
    "head cosine",
    "span cosine",
    "equated",
    "kept apart",
    "labels agree",
    "sentence cosine",
];

pub fn dot(first: &[f32], second: &[f32]) -> f32 {
    first.iter().zip(second).map(|(a, b)| a * b).sum()
}

fn clash<T: PartialEq>(own: T, other: T, unknown: T) -> Option<bool> {
    (own != unknown && other != unknown).then(|| own != other)
}

fn plural(mention: &Mention) -> Number {
    if mention.number == Number::Coordination { Number::Plural } else { mention.number }
}

fn signs(evidence: &Evidence, at: usize, other: usize) -> [f32; SIGNS.len()] {
    let analysis = evidence.analysis;
    let (mention, earlier) = (&analysis.mentions[at], &analysis.mentions[other]);
    let phrases = !mention.kind.is_pronoun() && !earlier.kind.is_pronoun();
    let of_phrases = |value: f32| if phrases { value } else { f32::NAN };
    let shared = mention.content.shared(&earlier.content);
    let names = mention.names.relation(&earlier.names);
    let construction = analysis.construction(mention, earlier);
    let apart = [Construction::Conjunct, Construction::CoArgument, Construction::Nested];
    let sentence = |mention: &Mention| &evidence.sentences[mention.sentence as usize];
    [
        (analysis.matching(mention, earlier) as u8).number(),
        of_phrases(shared.number()),
        of_phrases((mention.content.stems().len() - shared).number()),
        of_phrases((earlier.content.stems().len() - shared).number()),
        of_phrases((mention.modifiers.relation(&earlier.modifiers) > 5).number()),
        of_phrases(matches!(names, 3..=5).number()),
        of_phrases((names > 5).number()),
        of_phrases((mention.numerals.relation(&earlier.numerals) > 5).number()),
        clash(plural(mention), plural(earlier), Number::Unknown).number(),
        clash(mention.gender, earlier.gender, Gender::Unknown).number(),
        of_phrases(analysis.head_cosine(at, other)),
        of_phrases(analysis.span_cosine(at, other)),
        construction.equates().number(),
        (apart.contains(&construction) && !mention.reflexive).number(),
        evidence.labels.first().map(|labels| dot(labels.own(at), labels.own(other))).number(),
        lexicon::dot(sentence(mention), sentence(earlier)),
    ]
}

impl State<'_> {
    /// The members that stand for a cluster, so that a large one costs no more than a small one.
    fn witnesses(action: &Move, cluster: &Cluster) -> impl Iterator<Item = usize> {
        let mut members = [action.antecedent; 8];
        members[1] = cluster.chain.first as usize;
        for (member, latest) in members[2..].iter_mut().zip(cluster.latest) {
            *member = latest.map_or(*member, |latest| latest as usize);
        }
        (0..members.len())
            .filter(move |&at| !members[..at].contains(&members[at]))
            .map(move |at| members[at])
    }

    /// The signs with the antecedent, and their greatest and mean value over the witnesses.
    fn aggregate(&self, action: &Move, cluster: &Cluster) -> [[f32; SIGNS.len()]; 3] {
        let missing = [f32::NAN; SIGNS.len()];
        let (mut first, mut most) = (None, missing);
        let (mut sums, mut counts) = ([0.0; SIGNS.len()], [0.0_f32; SIGNS.len()]);
        for member in Self::witnesses(action, cluster) {
            let signs = signs(self.evidence, self.mention(), member);
            first.get_or_insert(signs);
            for (at, sign) in signs.into_iter().enumerate().filter(|sign| !sign.1.is_nan()) {
                most[at] = most[at].max(sign);
                (sums[at], counts[at]) = (sums[at] + sign, counts[at] + 1.0);
            }
        }
        [first.unwrap_or(missing), most, std::array::from_fn(|at| sums[at] / counts[at])]
    }

    /// Adds the mention-pair features of an action. They are missing for NEW.
    pub fn pair_features(&self, action: &Move, row: &mut Row) {
        let (at, analysis, cluster) =
            (self.mention(), self.evidence.analysis, self.cluster(action));
        let (mention, other) = (&analysis.mentions[at], action.antecedent);
        let aggregated = cluster.map(|cluster| self.aggregate(action, cluster));
        for (place, heading) in ["antecedent", "most", "mean"].into_iter().enumerate() {
            row.extend(heading, &SIGNS, aggregated.map(|all| all[place]));
        }
        let head = analysis.head(mention);
        let same = |earlier, offset| {
            analysis.word_beside(mention, offset) == analysis.word_beside(earlier, offset)
        };
        put!(row, "antecedent", earlier in cluster.map(|_| &analysis.mentions[other]), {
            "role" => earlier.role as u8,
            "number" => earlier.number as u8,
            "lean" => earlier.lean,
            "length" => earlier.end - earlier.start,
            "tail" => earlier.end - earlier.core.end,
            "nested" => analysis.mentions.get(earlier.parent as usize).map(|outer| outer.end - outer.start),
            "later repeats" => analysis.repeats[other].1,
            "mentions between" => at - other,
            "words between" => mention.start as f32 - earlier.end as f32,
            "paragraphs between" => head.paragraph.abs_diff(analysis.head(earlier).paragraph),
            "construction" => analysis.construction(mention, earlier) as u8,
            "modifiers" => mention.modifiers.relation(&earlier.modifiers),
            "names" => mention.names.relation(&earlier.names),
            "holds the head" => earlier.content.contains(mention.stem),
            "head is held" => mention.content.contains(earlier.stem),
            "same head word" => head.word == analysis.head(earlier).word,
            "same shape" => head.shape == analysis.head(earlier).shape,
            "same first word" => analysis.word(mention.start) == analysis.word(earlier.start),
            "same neighbours" => u8::from(same(earlier, -1)) + u8::from(same(earlier, 1)),
            "same relation" => head.relation == analysis.head(earlier).relation,
            "same governor" => analysis.governor(mention).zip(analysis.governor(earlier)).map(|(a, b)| a.stem == b.stem),
            "speakers" => analysis.voicing(at, other) / 16,
            "quotations" => analysis.voicing(at, other) % 16,
        });
        let outer = |mention: &Mention| analysis.mentions.get(mention.parent as usize);
        let outers = cluster.and(outer(mention).zip(outer(&analysis.mentions[other])));
        put!(row, "enclosing mentions", (own, theirs) in outers, {
            "match" => analysis.matching(own, theirs) as u8,
            "corefer" => self.cluster_of(mention.parent as usize)
                == self.cluster_of(analysis.mentions[other].parent as usize),
        });
        put!(row, "last member", last in cluster.map(|own| &analysis.mentions[own.chain.last as usize]), {
            "form" => last.form as u8,
            "role" => last.role as u8,
            "construction" => analysis.construction(mention, last) as u8,
        });
        put!(row, "first member", first in cluster.map(|own| &analysis.mentions[own.chain.first as usize]), {
            "form" => first.form as u8,
            "length" => first.end - first.start,
            "sentence" => first.sentence,
            "same head" => analysis.matching(mention, first) >= Match::Head,
        });
        let latest = |sort: Sort| cluster?.latest[sort as usize].map(|member| member as usize);
        for (heading, sort) in
            [("latest I", Sort::I), ("latest you", Sort::You), ("latest we", Sort::We)]
        {
            put!(row, heading, member in latest(sort), {
                "speakers" => analysis.voicing(at, member) / 16,
                "quotations" => analysis.voicing(at, member) % 16,
            });
        }
        put!(row, "latest name", member in latest(Sort::Name), {
            "names the voice" => analysis.naming(at, member),
            "lean" => analysis.mentions[member].lean,
        });
        put!(row, "latest of its sort", member in latest(Sort::of(mention)), {
            "sentences between" => mention.sentence - analysis.mentions[member].sentence,
            "match" => analysis.matching(mention, &analysis.mentions[member]) as u8,
        });
    }
}
