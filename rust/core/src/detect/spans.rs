//! Mentions, and the choice of spans that do not cross.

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

impl Proposal {
    /// Moves each boundary that falls on an emoji inwards, and refuses one as the head. Corpora
    /// have too few to learn that from.
    pub fn without_emoji(mut self, is_emoji: impl Fn(usize) -> bool) -> Option<Self> {
        let [(first, starts), (head, lasts)] = &mut self.sides;
        for at in (1..starts.len()).filter(|at| is_emoji(*first + at - 1)) {
            starts[at] += std::mem::take(&mut starts[at - 1]);
        }
        for at in (1..lasts.len()).rev().filter(|at| is_emoji(*head + at)) {
            lasts[at - 1] += std::mem::take(&mut lasts[at]);
        }
        (!is_emoji(self.head)).then_some(self)
    }
}

/// Gives each proposal of one sentence, the likeliest first, its best span that crosses no earlier
/// one. A later choice never changes an earlier one, so a higher threshold only removes mentions.
/// Each span comes with the probability of its boundaries.
pub fn choose(proposals: &mut [Proposal]) -> Vec<(Span, f32)> {
    proposals.sort_by(|a, b| b.probability.total_cmp(&a.probability));
    let mut spans: Vec<(Span, f32)> = Vec::new();
    for &Proposal { head, probability, ref sides } in &*proposals {
        let [starts, lasts] = sides.each_ref().map(|(leftmost, probabilities)| {
            (*leftmost..).zip(probabilities.iter().copied()).filter(|edge| edge.1 > 0.01)
        });
        let lasts: Vec<_> = lasts.collect();
        let mut top = (0.0, None);
        for (start, start_probability) in starts {
            for &(last, last_probability) in &lasts {
                let (end, score) = (last + 1, start_probability * last_probability);
                let clashes = |(other, _): &(Span, f32)| {
                    (other.start < start && start < other.end && other.end < end)
                        || (start < other.start && other.start < end && end < other.end)
                        || (other.start, other.end, other.head) == (start, end, head)
                };
                if score > top.0 && !spans.iter().any(clashes) {
                    top = (score, Some(Span { start, end, head, probability }));
                }
            }
        }
        // Two heads that agree on a span have found the same mention.
        let is_new =
            |new: &Span| spans.iter().all(|(s, _)| (s.start, s.end) != (new.start, new.end));
        spans.extend(top.1.filter(is_new).map(|span| (span, top.0)));
    }
    spans
}

/// Orders spans by start, the longer first.
pub fn sort(spans: &mut [Span]) {
    spans.sort_by_key(|span| (span.start, std::cmp::Reverse(span.end)));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn proposal(head: usize, probability: f32, starts: &[f32], lasts: &[f32]) -> Proposal {
        let sides = [(head + 1 - starts.len(), starts.to_vec()), (head, lasts.to_vec())];
        Proposal { head, probability, sides }
    }

    fn chosen(mut proposals: Vec<Proposal>) -> Vec<(usize, usize)> {
        choose(&mut proposals).iter().map(|(span, _)| (span.start, span.end)).collect()
    }

    #[test]
    fn the_less_likely_of_two_crossing_spans_takes_its_next_best_boundary() {
        let weak = proposal(2, 0.6, &[0.7, 0.3], &[1.0]);
        assert_eq!(chosen(vec![weak, proposal(0, 0.9, &[1.0], &[0.0, 1.0])]), [(0, 2), (2, 3)]);
    }

    #[test]
    fn two_heads_share_one_span_and_one_head_has_two() {
        let inner = || proposal(0, 0.9, &[1.0], &[0.2, 0.8]);
        assert_eq!(chosen(vec![inner(), proposal(1, 0.5, &[0.9, 0.1], &[1.0])]), [(0, 2)]);
        assert_eq!(chosen(vec![inner(), inner()]), [(0, 2), (0, 1)]);
    }
}
