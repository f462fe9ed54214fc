//! A mention's boundaries: walk outwards from its head, and decide at each token whether to stop.

use super::classifier::{Input, Model, decide, features};
use super::heads::FAINT;
use super::sentence::{Candidate, NOWHERE, Sentence, UNKNOWN};
use crate::detect::corpus::Gold;
use crate::detect::spans::{self, LEVELS, Proposal, REACH, distance};
use crate::hash::mix;

/// A walk ends when a longer mention is less likely than this.
const HOPELESS: f32 = 0.02;

/// Learns from the annotated mentions if there is `gold`, and otherwise proposes candidates.
pub fn delimit(sentence: &mut Sentence, gold: &[Gold], model: &mut impl Model) {
    let extents = [sentence.extents(|token| token.governor), sentence.extents(|token| token.guess)];
    let (mut input, mut proposals) = (Input::default(), Vec::new());
    for (head, level) in (0..sentence.len()).flat_map(|at| (0..LEVELS).map(move |l| (at, l))) {
        let probability = sentence.tokens[head].heads[level];
        let edges = gold.get(head).map(|gold| gold.mentions[level]);
        if edges.map_or(probability < FAINT, |edges| edges.is_none()) {
            continue;
        }
        let sides = [0, 1].map(|side| {
            let walk = Walk { sentence, extents: &extents, head, level, side };
            let right = edges.flatten().map(|edges| edges[side].unsigned_abs().into());
            let mut stops = walk.run(right, &mut input, model);
            if side == 0 {
                stops.reverse();
            }
            (if side == 0 { head + 1 - stops.len() } else { head }, stops)
        });
        if gold.is_empty() {
            let proposal = Proposal { head, probability, sides };
            proposals.extend(proposal.without_emoji(|at| sentence.at(at).word.is_emoji));
        }
    }
    let chosen = spans::choose(&mut proposals).into_iter();
    sentence.candidates = chosen.map(|(span, fit)| Candidate { span, fit }).collect();
}

struct Walk<'a> {
    sentence: &'a Sentence<'a>,
    /// The subtrees in the tree, and in the one before it.
    extents: &'a [Vec<[usize; 2]>; 2],
    head: usize,
    level: usize,
    /// 0 to the left, 1 to the right.
    side: usize,
}

/// What a walk has taken in so far.
#[derive(Default)]
struct Taken {
    /// The relation and the nearest word of the head's latest dependent.
    branch: (u16, u64),
    /// The first word after the head.
    first: u64,
    /// One bit for each coarse tag, modulo 64.
    tags: u64,
    commas: u8,
    /// Opening less closing brackets.
    brackets: i32,
    quoted: bool,
}

impl Walk<'_> {
    fn token(&self, steps: usize) -> usize {
        if self.side == 0 { self.head.wrapping_sub(steps) } else { self.head + steps }
    }

    /// The probability of stopping after each number of steps. It learns to stop after `right`.
    fn run(&self, right: Option<usize>, input: &mut Input, model: &mut impl Model) -> Vec<f32> {
        let room = if self.side == 0 { self.head } else { self.sentence.len() - 1 - self.head };
        let (mut stops, mut left, mut taken) = (Vec::new(), 1.0, Taken::default());
        for steps in 0..room.min(REACH[self.side]) {
            let phrase = self.phrase(self.token(steps + 1), 0);
            self.describe(steps, phrase, &taken, input);
            let stop = decide(model, input, 0.0, right.map(|right| right == steps));
            stops.push(left * stop);
            left *= 1.0 - stop;
            if right.map_or(left < HOPELESS, |right| right == steps) {
                return stops;
            }
            let (next, phrase) =
                (self.sentence.at(self.token(steps + 1)), self.sentence.at(phrase));
            if phrase.governor == self.head {
                taken.branch = (phrase.relation, next.word.form);
            }
            taken.first = if steps == 0 { next.word.form } else { taken.first };
            taken.tags |= 1 << (next.coarse % 64);
            let is = |mark: char| next.word.shape == mix(0, mark.into());
            taken.commas = (taken.commas + u8::from(is(','))).min(3);
            taken.brackets += i32::from(is('(') || is('[')) - i32::from(is(')') || is(']'));
            taken.quoted ^= is('"');
        }
        stops.push(left);
        stops
    }

    /// The head of the largest phrase that the walk enters at `at`, in one of the two trees.
    fn phrase(&self, at: usize, tree: usize) -> usize {
        let mut top = at;
        loop {
            let token = self.sentence.at(top);
            let above = [token.governor, token.guess][tree];
            if self.extents[tree].get(above).is_none_or(|extent| extent[1 - self.side] != at) {
                return top;
            }
            top = above;
        }
    }

    /// Where `governor` lies for a walk of `steps` so far.
    fn place(&self, governor: usize, steps: usize) -> u8 {
        let is_ahead = (governor > self.head) == (self.side == 1);
        match governor {
            NOWHERE => 0,
            _ if governor == self.head => 1,
            _ if is_ahead && governor.abs_diff(self.head) <= steps => 2,
            _ if governor == self.sentence.at(self.head).governor => 3,
            _ if is_ahead => 4,
            _ => 5,
        }
    }

    fn describe(&self, steps: usize, phrase: usize, taken: &Taken, input: &mut Input) {
        let (sentence, side) = (self.sentence, self.side);
        let head = sentence.at(self.head);
        let [last, next, n2, n3] = [0, 1, 2, 3].map(|more| sentence.at(self.token(steps + more)));
        let (word, far, adjacent) = (next.word, distance(steps), steps == 0);
        let grade = |probability: f32| (probability * 3.9) as u8;
        let level = 4 * self.level as u8 + if self.level == 0 { grade(head.heads[1]) } else { 0 };
        input.clear();
        features!(input.features, side;
            far, level; word.form; word.form, adjacent; word.form, level; next.tag, far;
            word.classes[1], adjacent; last.word.form; last.word.form, word.form;
            last.tag, next.tag; last.tag, word.form; last.word.form, next.tag;
            word.form, n2.word.form; word.form, n2.tag; last.tag, next.tag, n2.tag;
            next.tag, n2.tag, n3.tag; word.form, n2.coarse, n3.coarse, head.coarse;
            head.tag, word.form, adjacent; head.tag, next.tag, far; head.word.form, word.form;
            head.word.form, adjacent; head.word.classes[1], word.form, adjacent;
            head.word.shape, last.word.shape, word.shape, n2.word.shape;
            taken.tags, next.tag; taken.first, next.tag; taken.commas, word.form;
            taken.brackets.signum(), taken.quoted; taken.brackets.signum(), taken.quoted, word.form;
            grade(last.heads[0]), grade(next.heads[0]), grade(n2.heads[0]), next.tag, adjacent;
            word.form, n2.tag, n3.tag, sentence.len() <= self.token(steps + 2);
        );
        if head.relation == UNKNOWN {
            return;
        }
        let (top, other) =
            (sentence.at(phrase), sentence.at(self.phrase(self.token(steps + 1), 1)));
        let (place, guess) = (self.place(top.governor, steps), self.place(other.guess, steps));
        let [bound, guessed] = [0, 1].map(|tree| {
            let reach = self.extents[tree][self.head][side].abs_diff(self.head);
            (reach as isize - steps as isize).clamp(-1, 2)
        });
        let (relation, size) =
            (top.relation, self.extents[0][phrase][side].abs_diff(self.head) - steps);
        features!(input.features, 2 + side;
            bound, guessed; bound, guessed, place, guess; bound, place, relation;
            bound, place, relation, level; bound, guessed, relation, head.coarse;
            bound, place, word.form; guessed, guess, word.form; guessed, guess, other.tag, next.tag;
            bound, place, relation, word.form; bound, place, relation, top.tag, head.tag;
            bound, place, relation, head.relation; bound, place, relation, taken.branch.0;
            bound, taken.branch.0, next.tag; bound, taken.branch.0, taken.branch.1;
            bound, place, relation, head.word.form; bound, relation, top.word.form;
            bound, place, relation, distance(size), grade(top.heads[0]);
            bound, next.relation, self.place(next.governor, steps), next.tag;
            bound, last.relation, self.place(last.governor, steps), adjacent;
            bound, place, relation, next.tag, n2.tag; bound, guessed, far;
            sentence.at(top.governor).word.form, word.form, place;
            bound, head.relation, sentence.at(head.governor).coarse, next.coarse;
        );
    }
}
