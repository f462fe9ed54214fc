//! An automaton that accepts the misspellings of a key.
//!
//! `fst`'s own builds a table of all its states first, which takes longer than the search. This one
//! keeps a bit for each prefix of the key and each number of edits (Wu and Manber, 1992).

use fst::Automaton;

/// A shorter key is one edit from too many others.
const SHORTEST: usize = 5;
/// The bytes that must have been read before the first and the second edit. They bound the search
/// by the alphabet, whatever the number of keys.
const SETTLED: [u8; 2] = [1, 6];
/// The shortest key that may have two edits.
const LONG: usize = 10;

/// An edit adds, drops or changes a byte, or swaps two.
pub(super) struct Misspellings {
    /// For each byte, the lengths of the key's prefixes that end in it.
    places: [u64; 256],
    length: usize,
    edits: usize,
}

#[derive(Clone, Copy)]
pub(super) struct State {
    /// For each number of edits, the lengths of the prefixes that the input so far can be.
    reached: [u64; 3],
    /// The same one byte ago, and that byte's places.
    earlier: ([u64; 2], u64),
    read: u8,
}

impl Misspellings {
    /// Nothing for a key that is too short or too long, or has a digit: "A380" is not "A350".
    pub fn of(key: &str) -> Option<Self> {
        if !(SHORTEST..62).contains(&key.len()) || key.contains(char::is_numeric) {
            return None;
        }
        let mut places = [0; 256];
        key.bytes().enumerate().for_each(|(at, byte)| places[byte as usize] |= 2 << at);
        Some(Self { places, length: key.len(), edits: 1 + usize::from(key.len() >= LONG) })
    }

    /// The fewest edits that lead to `state`.
    pub fn edits(&self, state: &State) -> Option<u8> {
        state.reached.iter().position(|bits| bits >> self.length & 1 == 1).map(|edits| edits as u8)
    }
}

impl Automaton for Misspellings {
    type State = State;

    fn start(&self) -> State {
        State { reached: [1, 0, 0], earlier: ([0; 2], 0), read: 0 }
    }

    fn is_match(&self, state: &State) -> bool {
        self.edits(state).is_some_and(|edits| edits > 0)
    }

    fn can_match(&self, state: &State) -> bool {
        state.reached != [0; 3]
    }

    fn accept(&self, &State { reached: old, earlier, read }: &State, byte: u8) -> State {
        let (places, prefixes) = (self.places[byte as usize], (2 << self.length) - 1);
        let mut reached = old.map(|bits| bits << 1 & places);
        for fewer in 0..self.edits {
            let allowed = |read: u8| if read >= SETTLED[fewer] { prefixes } else { 0 };
            let swapped = (earlier.0[fewer] << 1 & places) << 1 & earlier.1;
            reached[fewer + 1] |= (old[fewer] | old[fewer] << 1 | swapped) & allowed(read)
                | reached[fewer] << 1 & allowed(read + 1);
        }
        State { reached, earlier: ([old[0], old[1]], places), read: read.saturating_add(1).min(99) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hash::Random;

    /// The textbook table, with swaps.
    fn distance(a: &[u8], b: &[u8]) -> usize {
        let mut table = vec![vec![0; b.len() + 1]; a.len() + 1];
        for (i, j) in (0..=a.len()).flat_map(|i| (0..=b.len()).map(move |j| (i, j))) {
            table[i][j] = i.max(j);
            if i > 0 && j > 0 {
                let changed = table[i - 1][j - 1] + usize::from(a[i - 1] != b[j - 1]);
                table[i][j] = changed.min(table[i - 1][j] + 1).min(table[i][j - 1] + 1);
            }
            if i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1] {
                table[i][j] = table[i][j].min(table[i - 2][j - 2] + 1);
            }
        }
        table[a.len()][b.len()]
    }

    #[test]
    fn after_the_same_start_it_counts_edits_as_the_table_does() {
        let (mut random, mut accepted) = (Random::new(1), 0);
        for _ in 0..5000 {
            let [key, other] = [4, random.below(5) + 2].map(|length| {
                let end = (0..length).map(|_| ['a', 'b', 'c'][random.below(3)]);
                String::from_iter("prefix".chars().chain(end))
            });
            let automaton = Misspellings::of(&key).unwrap();
            let read = |state, byte| automaton.accept(&state, byte);
            let edits = automaton.edits(&other.bytes().fold(automaton.start(), read));
            let expected = distance(key.as_bytes(), other.as_bytes());
            assert_eq!(edits, (expected <= 2).then_some(expected as u8), "{key} {other}");
            accepted += usize::from(edits.is_some());
        }
        assert!(accepted > 1000);
    }
}
