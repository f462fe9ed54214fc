//! The candidates for a mention's boundaries, and the choice of spans that do not cross.

use std::ops::Range;

/// How many tokens may lie between a head and its mention's first token, and its last.
pub const REACH: [usize; 2] = [30, 80];
/// A head carries an inner and an outer mention at most, as the first of two conjuncts does.
pub const LEVELS: usize = 2;
/// The number of values of [`distance`].
pub const DISTANCES: usize = 12;

/// A distance in tokens, exact when short and coarser when long.
pub fn distance(tokens: usize) -> usize {
    match tokens {
        0..=5 => tokens,
        6..=7 => 6,
        8..=10 => 7,
        11..=15 => 8,
        16..=23 => 9,
        24..=39 => 10,
        _ => 11,
    }
}

/// The predicted syntax of a batch.
pub struct Syntax<'a> {
    /// A root governs itself, and so does every token when there is no parser.
    pub governors: &'a [usize],
    pub relations: &'a [usize],
    pub relation_count: usize,
}

/// How many traits [`Syntax::candidates`] draws on.
pub fn trait_count(relation_count: usize) -> usize {
    LEVELS * (DISTANCES + 2 * (relation_count + 3))
}

impl Syntax<'_> {
    /// The dependent of `head` that `token` descends from.
    fn branch(&self, head: usize, mut token: usize) -> Option<usize> {
        while self.governors[token] != token {
            if self.governors[token] == head {
                return Some(token);
            }
            token = self.governors[token];
        }
        None
    }

    /// Fills `traits` for each token, from left to right, that could be the first (`side` 0) or
    /// last (`side` 1) of a mention of `head`, and returns the leftmost. The traits are its
    /// distance, and the relations of the last dependent that it takes in and the first left out.
    pub fn candidates(
        &self,
        sentence: &Range<usize>,
        (head, level): (usize, usize),
        side: usize,
        traits: &mut Vec<[usize; 3]>,
    ) -> usize {
        let room = if side == 0 { head - sentence.start } else { sentence.end - 1 - head };
        let reach = room.min(REACH[side]);
        let kinds = self.relation_count + 3;
        let [own, inside, outside] = [0, 1, 2].map(|kind| self.relation_count + kind);
        let base = level * (DISTANCES + 2 * kinds);
        let mut current = Some(head);
        traits.clear();
        for step in 0..=reach {
            // In a projective tree, nothing beyond a stranger descends from the head.
            let next = (step < room && current.is_some())
                .then(|| {
                    self.branch(head, if side == 0 { head - step - 1 } else { head + step + 1 })
                })
                .flatten();
            let (taken, left) = match current {
                None => (outside, own),
                Some(branch) => (
                    if branch == head { own } else { self.relations[branch] },
                    next.map_or(outside, |next| {
                        if next == branch { inside } else { self.relations[next] }
                    }),
                ),
            };
            traits.push(
                [distance(step), DISTANCES + taken, DISTANCES + kinds + left].map(|t| base + t),
            );
            current = next;
        }
        if side == 0 {
            traits.reverse();
        }
        if side == 0 { head - reach } else { head }
    }
}

/// A detected or annotated mention.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Span {
    /// The first token.
    pub start: usize,
    /// One past the last token.
    pub end: usize,
    /// The token that the mention is found from.
    pub head: usize,
    /// How likely it is that this is a mention.
    pub probability: f32,
}

/// A likely head, with the probabilities of its boundaries.
pub struct Proposal {
    pub head: usize,
    pub probability: f32,
    /// For each side, the leftmost candidate and the probability of each.
    pub sides: [(usize, Vec<f32>); 2],
}

/// Gives each proposal of one sentence, the likeliest first, its best span that crosses no earlier
/// one. A later choice never changes an earlier one, so a higher threshold only removes mentions.
pub fn choose(proposals: &mut [Proposal], spans: &mut Vec<Span>) {
    proposals.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let first = spans.len();
    for &Proposal { head, probability, ref sides } in &*proposals {
        let [starts, lasts] = sides.each_ref().map(|(leftmost, probabilities)| {
            (*leftmost..).zip(probabilities.iter().copied()).filter(|edge| edge.1 > 0.01)
        });
        let lasts: Vec<_> = lasts.collect();
        let mut top = (0.0, None);
        for (start, start_probability) in starts {
            for &(last, last_probability) in &lasts {
                let (end, score) = (last + 1, start_probability * last_probability);
                let clashes = |other: &Span| {
                    (other.start < start && start < other.end && other.end < end)
                        || (start < other.start && other.start < end && end < other.end)
                        || (other.start, other.end, other.head) == (start, end, head)
                };
                if score > top.0 && !spans[first..].iter().any(clashes) {
                    top = (score, Some(Span { start, end, head, probability }));
                }
            }
        }
        // Two heads that agree on a span have found the same mention.
        let is_new =
            |new: &Span| spans[first..].iter().all(|s| (s.start, s.end) != (new.start, new.end));
        spans.extend(top.1.filter(is_new));
    }
    spans[first..].sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
}
