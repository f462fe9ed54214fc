//! How often each word recurs, which no trunk can see beyond its window. A noun that only modifies
//! another, as in "energy policy", is a mention if the text comes back to it.

use rustc_hash::FxHashMap;

use super::text::Word;

/// The number of values.
pub const REPEATS: usize = 24;
/// Words further apart than this do not count.
const REACH: usize = 1000;

/// For each word: its other occurrences, those that another word follows than here, and whether
/// one follows the same word as here.
pub(super) fn repeats(words: &[Word]) -> Vec<u8> {
    let (mut latest, mut neighbours) = (FxHashMap::default(), vec![[None; 2]; words.len()]);
    for (at, word) in words.iter().enumerate() {
        if let Some(before) = latest.insert(word.key, at) {
            (neighbours[at][0], neighbours[before][1]) = (Some(before), Some(at));
        }
    }
    let key = |at: usize| words.get(at).map(|word| word.key);
    let describe = |at: usize| {
        let (mut others, mut varied, mut phrase) = (0, 0, false);
        for side in [0, 1] {
            let all = std::iter::successors(neighbours[at][side], |&own| neighbours[own][side]);
            for other in all.take(3).take_while(|other| other.abs_diff(at) <= REACH) {
                others += 1;
                varied += u8::from(key(other + 1) != key(at + 1));
                phrase |= key(other.wrapping_sub(1)) == key(at.wrapping_sub(1));
            }
        }
        (others.min(3) * 3 + varied.min(2)) * 2 + u8::from(phrase)
    };
    (0..words.len()).map(describe).collect()
}
