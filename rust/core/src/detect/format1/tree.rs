//! The best projective dependency tree with one root, by Eisner's algorithm.

use super::matrix::{LANES, best, larger};
use crate::simd::wide;

/// The scores of one kind of span, by start and by end, so that every sum reads adjacent values.
/// A span that is not yet scored holds minus infinity, and so does the padding after each row.
struct Chart {
    by_start: Vec<f32>,
    by_end: Vec<f32>,
    stride: usize,
}

impl Chart {
    fn new(length: usize) -> Self {
        let stride = length + LANES;
        let empty = vec![f32::NEG_INFINITY; length * stride];
        Self { by_start: empty.clone(), by_end: empty, stride }
    }

    #[inline(always)]
    fn set(&mut self, start: usize, end: usize, score: f32) {
        self.by_start[start * self.stride + end] = score;
        self.by_end[end * self.stride + start] = score;
    }

    /// The `count` spans from `start` that end at `end` and after.
    #[inline(always)]
    fn starting(&self, start: usize, end: usize, count: usize) -> &[f32] {
        &self.by_start[start * self.stride + end..][..count]
    }

    /// The `count` spans up to `end` that start at `start` and after.
    #[inline(always)]
    fn ending(&self, start: usize, end: usize, count: usize) -> &[f32] {
        &self.by_end[end * self.stride + start..][..count]
    }
}

#[inline(always)]
fn highest_sum(left: &[f32], right: &[f32]) -> f32 {
    let mut top = [f32::NEG_INFINITY; 4];
    for (left, right) in left.as_chunks::<4>().0.iter().zip(right.as_chunks::<4>().0) {
        top = std::array::from_fn(|k| larger(top[k], left[k] + right[k]));
    }
    larger(larger(top[0], top[2]), larger(top[1], top[3]))
}

fn best_sum(left: &[f32], right: &[f32]) -> usize {
    best(&left.iter().zip(right).map(|(left, right)| left + right).collect::<Vec<_>>())
}

/// Whether the governors form one tree without crossing arcs. A root governs itself.
fn is_projective_tree(governors: &[usize]) -> bool {
    // Attach each token to its neighbour on a stack as soon as it has all its dependents.
    let mut missing = vec![0; governors.len()];
    for (token, &governor) in governors.iter().enumerate() {
        missing[governor] += usize::from(token != governor);
    }
    let mut stack = Vec::new();
    for token in 0..governors.len() {
        stack.push(token);
        while let [.., left, right] = stack[..] {
            let attaches = |child: usize, parent| governors[child] == parent && missing[child] == 0;
            let parent = match (attaches(left, right), attaches(right, left)) {
                (true, _) => right,
                (_, true) => left,
                _ => break,
            };
            missing[parent] -= 1;
            stack.truncate(stack.len() - 2);
            stack.push(parent);
        }
    }
    matches!(stack[..], [root] if governors[root] == root)
}

/// Each token's governor, given `scores[token * length + governor]`. A root governs itself.
pub fn decode(scores: &[f32], length: usize) -> Vec<usize> {
    let mut governors: Vec<_> = scores.chunks(length).map(best).collect();
    if is_projective_tree(&governors) {
        return governors;
    }
    // A `right` span is headed by its start and a `left` one by its end. An `arc` span still
    // lacks the far dependents of the token at its other end.
    let [mut right, mut left, mut right_arc, mut left_arc] = [(); 4].map(|()| Chart::new(length));
    for token in 0..length {
        right.set(token, token, 0.0);
        left.set(token, token, 0.0);
    }
    wide!(for width in 1..length {
        let count = width.next_multiple_of(4);
        for (s, e) in (0..length - width).zip(width..) {
            let halves = highest_sum(right.starting(s, s, count), left.ending(s + 1, e, count));
            right_arc.set(s, e, halves + scores[e * length + s]);
            left_arc.set(s, e, halves + scores[s * length + e]);
        }
        for (s, e) in (0..length - width).zip(width..) {
            let top =
                highest_sum(right_arc.starting(s, s + 1, count), right.ending(s + 1, e, count));
            right.set(s, e, top);
            left.set(s, e, highest_sum(left.starting(s, s, count), left_arc.ending(s, e, count)));
        }
    });
    let (before, after) = (left.starting(0, 0, length), right.ending(0, length - 1, length));
    let rooted: Vec<_> =
        (0..length).map(|t| before[t] + after[t] + scores[t * length + t]).collect();
    let root = best(&rooted);
    governors[root] = root;
    let mut open = vec![(root, 0), (root, length - 1)];
    while let Some((head, edge)) = open.pop() {
        let count = head.abs_diff(edge);
        let child = match head.cmp(&edge) {
            std::cmp::Ordering::Equal => continue,
            std::cmp::Ordering::Less => {
                let arcs = right_arc.starting(head, head + 1, count);
                head + 1 + best_sum(arcs, right.ending(head + 1, edge, count))
            }
            std::cmp::Ordering::Greater => {
                edge + best_sum(
                    left.starting(edge, edge, count),
                    left_arc.ending(edge, head, count),
                )
            }
        };
        governors[child] = head;
        let (s, e) = (head.min(child), head.max(child));
        let split = s + best_sum(right.starting(s, s, e - s), left.ending(s + 1, e, e - s));
        open.extend([(child, edge), (s, split), (e, split + 1)]);
    }
    governors
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::Random;

    /// By definition: one root, above all tokens, and each arc's head above all that it spans.
    fn is_allowed(governors: &[usize]) -> bool {
        let length = governors.len();
        let above = |top, token| {
            std::iter::successors(Some(token), |&t: &usize| Some(governors[t]))
                .take(length + 1)
                .any(|t| t == top)
        };
        (0..length).any(|root| governors[root] == root && (0..length).all(|t| above(root, t)))
            && governors.iter().enumerate().all(|(t, &g)| (t.min(g)..t.max(g)).all(|k| above(g, k)))
    }

    #[test]
    fn the_tree_is_the_best_of_all_projective_trees() {
        let mut random = Random::new(3);
        for length in 1..=6_usize {
            let all = (0..length.pow(length as u32)).map(|code| {
                (0..length).map(|t| code / length.pow(t as u32) % length).collect::<Vec<_>>()
            });
            let agrees = |tree: &Vec<usize>| assert_eq!(is_projective_tree(tree), is_allowed(tree));
            let trees: Vec<_> = all.inspect(agrees).filter(|tree| is_allowed(tree)).collect();
            for _ in 0..30 {
                let scores: Vec<_> = (0..length * length).map(|_| random.unit()).collect();
                let sum =
                    |tree: &Vec<usize>| (0..length).map(|t| scores[t * length + tree[t]]).sum();
                let sums: Vec<f32> = trees.iter().map(sum).collect();
                assert_eq!(decode(&scores, length), trees[best(&sums)]);
            }
        }
    }
}
