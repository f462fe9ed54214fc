//! A greedy arc-hybrid parser, trained with the dynamic oracle of Goldberg and Nivre (2013).
//!
//! The root follows the last token and takes one dependent. A tree that the sentence already has,
//! from a pass in the other direction, guides this one.

use super::classifier::{Input, Model, best, features, softmax, to_errors};
use super::sentence::{NOWHERE, Sentence, UNKNOWN};
use crate::detect::RELATION;
use crate::detect::corpus::Gold;
use crate::detect::spans::distance;

const SHIFT: usize = 0;
const LEFT: usize = 1;
const RIGHT: usize = 2;
/// The number of transitions.
pub const MOVES: usize = 3;

/// A token's dependents so far, on its left and on its right.
#[derive(Clone, Copy)]
struct Family {
    /// The outermost, and the one before it.
    outer: [[usize; 2]; 2],
    counts: [u8; 2],
    /// One bit for each relation, modulo 64.
    relations: [u64; 2],
    first: usize,
}

const CHILDLESS: Family =
    Family { outer: [[NOWHERE; 2]; 2], counts: [0; 2], relations: [0; 2], first: NOWHERE };

struct State {
    stack: Vec<usize>,
    /// The first token of the buffer.
    next: usize,
    families: Vec<Family>,
    /// Each token's relation in the guiding tree, and its last dependent there.
    guides: Vec<(u16, usize)>,
}

/// Gives each token a governor, and one of `relations` relations.
pub fn parse(sentence: &mut Sentence, relations: usize, gold: &[Gold], model: &mut impl Model) {
    let length = sentence.len();
    let mut state = State {
        stack: Vec::new(),
        next: 0,
        families: (0..length).map(|first| Family { first, ..CHILDLESS }).collect(),
        guides: sentence.tokens.iter().map(|token| (token.relation, 0)).collect(),
    };
    for (at, token) in sentence.tokens.iter_mut().enumerate() {
        (token.guess, token.governor, token.relation) = (token.governor, NOWHERE, UNKNOWN);
        if let Some(guide) = state.guides.get_mut(token.guess) {
            guide.1 = at;
        }
    }
    let is_guided = sentence.tokens.iter().any(|token| token.guess != NOWHERE);
    let governor = |(at, gold): (usize, &Gold)| match gold.governor {
        Some(0) => length,
        Some(offset) => at.wrapping_add_signed(offset.into()),
        None => NOWHERE,
    };
    let governors: Vec<_> = gold.iter().enumerate().map(governor).collect();

    let (mut input, mut scores) = (Input::default(), vec![0.0; relations]);
    while state.next < length || !state.stack.is_empty() {
        let (depth, more) = (state.stack.len(), state.next < length);
        let allowed = state.allowed(length);
        let chosen = if depth == 0 || !more {
            allowed.iter().position(|&is_allowed| is_allowed).unwrap_or(SHIFT)
        } else {
            state.describe(sentence, is_guided, &mut input);
            let costs = (!gold.is_empty()).then(|| state.costs(&governors));
            choose(model, &mut input, allowed, costs)
        };
        if chosen == SHIFT {
            state.stack.push(state.next);
            state.next += 1;
            continue;
        }
        let dependent = state.top(0);
        let governor = if chosen == LEFT { state.next } else { state.top(1) };
        let mut relation = 0;
        if relations > 1 {
            state.describe_arc(sentence, governor, dependent, &mut input);
            model.score(&mut input, &mut scores);
            relation = best(&scores, 0..relations) as u16;
            if let Some(right) = gold.get(dependent).and_then(|gold| gold.classes[RELATION])
                && governors[dependent] == governor
            {
                to_errors(&mut scores, right.into());
                model.learn(&input, &scores);
            }
        }
        state.attach(sentence, governor, relation);
    }
}

/// The best allowed move. With `costs`, it learns to prefer any of the cheapest.
fn choose(
    model: &mut impl Model,
    input: &mut Input,
    allowed: [bool; MOVES],
    costs: Option<[usize; MOVES]>,
) -> usize {
    let mut scores = [0.0; MOVES];
    model.score(input, &mut scores);
    let among = |test: &dyn Fn(usize) -> bool| -> [f32; MOVES] {
        std::array::from_fn(|at| if allowed[at] && test(at) { scores[at] } else { f32::MIN })
    };
    let mut all = among(&|_| true);
    let chosen = best(&all, 0..MOVES);
    let Some(costs) = costs else { return chosen };
    let least = (0..MOVES).filter(|&at| allowed[at]).map(|at| costs[at]).min();
    let mut right = among(&|at| Some(costs[at]) == least);
    softmax(&mut all);
    softmax(&mut right);
    model.learn(input, &[SHIFT, LEFT, RIGHT].map(|at| all[at] - right[at]));
    if model.explores() { chosen } else { best(&right, 0..MOVES) }
}

impl State {
    fn top(&self, depth: usize) -> usize {
        self.stack.iter().rev().nth(depth).copied().unwrap_or(NOWHERE)
    }

    /// The root takes a dependent only when nothing else is left.
    fn allowed(&self, length: usize) -> [bool; MOVES] {
        let (depth, more) = (self.stack.len(), self.next < length);
        [more, depth == 1 || (depth > 1 && more), depth > 1]
    }

    fn family(&self, at: usize) -> &Family {
        self.families.get(at).unwrap_or(&CHILDLESS)
    }

    fn guide(&self, at: usize) -> (u16, usize) {
        self.guides.get(at).copied().unwrap_or((UNKNOWN, 0))
    }

    /// Pops the stack's top as a dependent of `governor`.
    fn attach(&mut self, sentence: &mut Sentence, governor: usize, relation: u16) {
        let Some(dependent) = self.stack.pop() else { return };
        sentence.tokens[dependent].relation = relation;
        let first = self.families[dependent].first;
        let Some(family) = self.families.get_mut(governor) else { return };
        sentence.tokens[dependent].governor = governor;
        let side = usize::from(governor < dependent);
        family.outer[side] = [dependent, family.outer[side][0]];
        family.counts[side] = (family.counts[side] + 1).min(5);
        family.relations[side] |= 1 << (relation % 64);
        family.first = family.first.min(first);
    }

    /// How many arcs of the tree `governors` each move puts out of reach.
    fn costs(&self, governors: &[usize]) -> [usize; MOVES] {
        let (top, next) = (self.top(0), self.next);
        let orphans = governors[next..].iter().filter(|&&governor| governor == top).count();
        let stranded = self.stack.iter().filter(|&&at| governors[at] == next).count();
        let buried = governors[next] != top && self.stack.contains(&governors[next]);
        let displaced = governors[next] == governors.len();
        let own = governors[top];
        let ahead = own != NOWHERE && own >= next;
        let below = own != NOWHERE && own == self.top(1);
        [
            stranded + usize::from(buried || displaced),
            orphans + usize::from(below || (ahead && own != next)),
            orphans + usize::from(ahead),
        ]
    }

    fn describe(&self, sentence: &Sentence, is_guided: bool, input: &mut Input) {
        let (top, under, next) = (self.top(0), self.top(1), self.next);
        let [s0, s1, s2] = [top, under, self.top(2)].map(|at| sentence.at(at));
        let [last, b0, b1, b2, b3] = sentence.around(next, [-1, 0, 1, 2, 3]);
        let [f0, f1, fb] = [top, under, next].map(|at| self.family(at));
        let [[s0l, s0l2], [s0r, s0r2]] = f0.outer.map(|side| side.map(|at| sentence.at(at)));
        let [s1l, s1r] = f1.outer.map(|side| sentence.at(side[0]));
        let [b0l, b0l2] = fb.outer[0].map(|at| sentence.at(at));
        let [before, opening] = sentence.around(f0.first, [-1, 0]);
        let (w0, w1, wb) = (s0.word, s1.word, b0.word);
        let (gap, drop) = (distance(next - top), distance(top.saturating_sub(under)));
        input.clear();
        features!(input.features, 0;
            w0.form, s0.tag; s0.tag; w0.classes[1], s0.coarse; w1.form, s1.tag; s1.tag;
            w1.classes[1], s1.coarse; wb.form, b0.tag; b0.tag; b1.word.form, b1.tag; b2.word.form;
            w0.form, wb.form; w0.form, b0.tag; s0.tag, wb.form; s0.tag, b0.tag;
            w0.classes[1], wb.form; w0.classes[0], wb.classes[0], s0.coarse, b0.coarse;
            w1.form, w0.form; w1.form, s0.tag; s1.tag, w0.form; s1.tag, s0.tag;
            w1.classes[0], w0.classes[0], s1.coarse, s0.coarse;
            w1.shape, w0.shape, wb.shape;
            s0.tag, b0.tag, b1.tag; s1.tag, s0.tag, b0.tag; s2.tag, s1.tag, s0.tag;
            b0.tag, b1.tag, b2.tag; s0.coarse, b0.coarse, b1.coarse, b2.coarse, b3.coarse;
            s2.coarse, s1.coarse, s0.coarse, b0.coarse; s1.coarse, s0.coarse, b0.coarse, b1.coarse;
            s0.tag, wb.form, b1.tag; s0.coarse, wb.form, b1.word.form; s1.tag, s0.coarse, wb.form;
            w0.form, b0.coarse, b1.coarse; w1.form, s0.coarse, b0.coarse;
            s0.tag, b0.tag, gap; w0.form, gap; s1.tag, s0.tag, drop; w1.form, drop;
            s0.tag, s0l.tag, s0l.relation, b0.tag; s0.tag, s0r.tag, s0r.relation, b0.tag;
            s0.tag, b0.tag, b0l.tag, b0l.relation; s0.tag, b0.coarse, b0l.word.form;
            w0.form, b0l.word.form; w0.classes[1], b0l.word.form, b0.coarse;
            s1.tag, s0.tag, s0l.tag, s0l.relation; s1.tag, s0.coarse, s0l.word.form;
            s1.tag, s0.tag, s1r.tag, s1r.relation; s1.tag, s0.tag, s1l.tag, s1l.relation;
            w1.form, s0l.word.form; s0l.word.form, b0l.word.form, s0.coarse, b0.coarse;
            s0.tag, s0l.relation, s0l2.word.form; s0.tag, s0r.relation, s0r2.relation;
            s0.coarse, b0.coarse, b0l.tag, b0l2.word.form;
            s0.tag, f0.relations[0]; s0.tag, f0.relations[1]; b0.tag, fb.relations[0];
            s1.coarse, s0.coarse, f0.relations[0]; s0.coarse, b0.coarse, fb.relations[0];
            s0.coarse, b0.coarse, f0.relations[0]; s1.coarse, s0.coarse, f1.relations[1];
            s1.coarse, s0.coarse, f1.relations[0];
            w0.form, f0.counts[0], f0.counts[1]; s0.tag, b0.tag, f0.counts[0], fb.counts[0];
            s0.tag, last.word.form, b0.coarse; before.tag, opening.tag, s0.tag;
            s0.coarse, b0.tag, self.stack.len().min(4), distance(sentence.len() - next);
        );
        if !is_guided {
            return;
        }
        let place = |at: usize| match at {
            NOWHERE => 0,
            _ if at == next => 1,
            _ if at == top => 2,
            _ if at == under => 3,
            _ if at > next => 4,
            _ => 5,
        };
        let [p0, p1, pb] = [s0, s1, b0].map(|token| place(token.guess));
        let [(r0, latest), (r1, _), (rb, _)] = [top, under, next].map(|at| self.guide(at));
        let waits = latest >= next;
        features!(input.features, 1;
            p0, waits; p0, waits, pb, p1; p0, waits, r0; p0, waits, s0.tag, b0.tag;
            p0, waits, s0.tag, s1.tag; pb, rb, s0.coarse; p0, r0, pb, rb; p0, r0, p1, r1;
            p0, waits, wb.form; p0, waits, w0.form; p0, waits, s0l.word.form;
            waits, if waits { self.guide(latest).0 } else { 0 }, s0.coarse;
            p0, sentence.at(s0.guess).tag, s0.tag; pb, sentence.at(b0.guess).tag, b0.tag, s0.tag;
        );
    }

    fn describe_arc(&self, sentence: &Sentence, governor: usize, at: usize, input: &mut Input) {
        let [before, own, after] = sentence.around(at, [-1, 0, 1]);
        let (above, family, kin) = (sentence.at(governor), self.family(at), self.family(governor));
        let side = usize::from(governor < at);
        let [[left, second], [right, _]] = family.outer.map(|side| side.map(|at| sentence.at(at)));
        let sibling = sentence.at(kin.outer[side][0]);
        let (word, ruler) = (own.word, above.word);
        input.clear();
        features!(input.features, 2 + side;
            word.form; own.tag; word.classes[1]; word.form, above.coarse; own.tag, above.tag;
            ruler.form, own.coarse; ruler.classes[1], own.coarse; word.shape, ruler.shape;
            own.coarse, above.coarse, distance(governor.abs_diff(at));
            left.word.form, own.coarse, above.coarse; second.word.form, left.tag;
            family.relations[0], own.coarse; family.relations[0], above.coarse;
            right.relation, own.tag; kin.relations[side], own.coarse, above.tag;
            sibling.word.form, own.coarse, above.tag; before.tag, own.tag, after.tag;
            self.guide(at).0, own.guess == governor;
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::Random;

    /// Fills `governors` with a random projective tree below `above`, counting from `first`.
    fn grow(governors: &mut [usize], first: usize, above: usize, random: &mut Random) {
        let head = random.below(governors.len());
        governors[head] = above;
        for (mut start, end) in [(0, head), (head + 1, governors.len())] {
            while start < end {
                let stop = start + 1 + random.below(end - start);
                grow(&mut governors[start..stop], first + start, first + head, random);
                start = stop;
            }
        }
    }

    /// The fewest wrong arcs that can follow, by trying every sequence of moves. On the way, it
    /// checks that each of the oracle's cheapest moves loses no more than the best move does.
    fn fewest_errors(stack: &[usize], next: usize, governors: &[usize]) -> usize {
        let state = State { stack: stack.to_vec(), next, families: Vec::new(), guides: Vec::new() };
        let allowed = state.allowed(governors.len());
        let errors_after = |chosen: usize| {
            if chosen == SHIFT {
                return fewest_errors(&[stack, &[next]].concat(), next + 1, governors);
            }
            let governor = if chosen == LEFT { next } else { state.top(1) };
            usize::from(governors[state.top(0)] != governor)
                + fewest_errors(&stack[..stack.len() - 1], next, governors)
        };
        let moves: Vec<_> =
            (0..MOVES).filter(|&at| allowed[at]).map(|at| (at, errors_after(at))).collect();
        let fewest = moves.iter().map(|each| each.1).min().unwrap_or(0);
        if moves.len() > 1 {
            let costs = state.costs(governors);
            let least = moves.iter().map(|each| costs[each.0]).min();
            for &(chosen, errors) in moves.iter().filter(|each| Some(costs[each.0]) == least) {
                assert_eq!(errors, fewest, "{governors:?}: {chosen} at {stack:?}, {next}");
            }
        }
        fewest
    }

    #[test]
    fn the_oracles_cheapest_moves_are_optimal_in_every_state() {
        let mut random = Random::new(5);
        for length in (1..=6).cycle().take(300) {
            let mut governors = vec![0; length];
            grow(&mut governors, 0, length, &mut random);
            assert_eq!(fewest_errors(&[], 0, &governors), 0);
        }
    }
}
