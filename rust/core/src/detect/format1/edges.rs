//! The candidates for a mention's boundaries, and their places in the predicted tree.

use std::ops::Range;

use crate::detect::spans::{DISTANCES, LEVELS, REACH, distance};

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
