//! The left-linking trees of an output, with each mention's children at hand.

use crate::problem::{Output, Problem};

const END: u32 = u32::MAX;

/// Children as doubly linked lists, so that a mention changes parent in constant time.
pub struct Forest {
    parents: Vec<u32>,
    first: Vec<u32>,
    next: Vec<u32>,
    previous: Vec<u32>,
}

impl Forest {
    pub fn new(problem: &Problem, output: &Output) -> Self {
        let ends = vec![END; problem.mentions()];
        let parents = (0..ends.len() as u32).collect();
        let mut forest = Self { parents, first: ends.clone(), next: ends.clone(), previous: ends };
        (0..problem.mentions())
            .for_each(|mention| forest.graft(mention, problem.parent(output, mention)));
        forest
    }

    /// A root is its own parent.
    #[inline]
    pub fn parent(&self, mention: usize) -> usize {
        self.parents[mention] as usize
    }

    /// Moves `mention`, with all below it, under `parent`.
    pub fn graft(&mut self, mention: usize, parent: usize) {
        let old = self.parent(mention);
        if old != mention {
            let (previous, next) = (self.previous[mention], self.next[mention]);
            *self.next.get_mut(previous as usize).unwrap_or(&mut self.first[old]) = next;
            self.previous.get_mut(next as usize).into_iter().for_each(|slot| *slot = previous);
        }
        self.parents[mention] = parent as u32;
        if parent != mention {
            let next = std::mem::replace(&mut self.first[parent], mention as u32);
            (self.previous[mention], self.next[mention]) = (END, next);
            self.previous
                .get_mut(next as usize)
                .into_iter()
                .for_each(|slot| *slot = mention as u32);
        }
    }

    #[inline]
    pub fn children(&self, mention: usize) -> impl Iterator<Item = usize> {
        let some = |at: u32| (at != END).then_some(at as usize);
        std::iter::successors(some(self.first[mention]), move |&child| some(self.next[child]))
    }

    pub fn root(&self, mut mention: usize) -> usize {
        while self.parent(mention) != mention {
            mention = self.parent(mention);
        }
        mention
    }

    /// `root` and all below it.
    pub fn members(&self, root: usize) -> Vec<u32> {
        let mut members = vec![root as u32];
        let mut done = 0;
        while let Some(&mention) = members.get(done) {
            members.extend(self.children(mention as usize).map(|child| child as u32));
            done += 1;
        }
        members
    }
}
