//! Who tells a story in the first person.
//!
//! The narration never names its teller, so no pair of mentions shows who that is. The whole does:
//! it is the character who is named only in quotations, by those who talk with "I".

use rustc_hash::{FxHashMap, FxHashSet};

use super::cast::Cast;
use super::speech::Speech;
use crate::features::Analysis;
use crate::features::english::{Form, Function};
use crate::features::token::NONE;
use crate::features::traits::Bearer;

/// The least number of unquoted forms of "I" in such a story.
const TELLING: usize = 20;
/// The least number of turns that "I" speaks, and that call it by its name.
const TURNS: usize = 2;
/// The narrator's name is at least so many times as common in quotations as outside them.
const QUOTED: usize = 4;

/// The teller of a story.
pub struct Narrator {
    /// The narration's forms of "I", in order.
    voices: Vec<u32>,
    /// The fullest name of the teller, or [`NONE`].
    character: u32,
}

impl Narrator {
    /// Makes the narrator a prominent character. Returns each mention of its name, with the
    /// narration's latest "I" before it.
    pub fn cast(&self, cast: &Cast, bearers: &mut [Bearer]) -> Vec<(u32, u32)> {
        let name = cast.names.get(self.character as usize);
        let fullest = name.map_or(&self.voices, |name| &name.mentions)[0];
        let is_named = |&at: &u32| name.is_some() && cast.character(at as usize) == self.character;
        let named: Vec<u32> = (0..bearers.len() as u32).filter(is_named).collect();
        for &at in named.iter().chain(&self.voices) {
            bearers[at as usize] = Bearer { fullest, prominent: true };
        }
        let before = |at: u32| self.voices[..self.voices.partition_point(|&own| own < at)].last();
        named.into_iter().filter_map(|at| Some((at, *before(at)?))).collect()
    }
}

/// Absent unless the narration's "I" also speaks in the dialogue, as that of a transcript does not.
pub fn narrator(analysis: &Analysis, cast: &Cast, speeches: &[Speech]) -> Option<Narrator> {
    let tells = |&at: &usize| {
        analysis.mentions[at].form == Form::I
            && speeches[at].turn == 0
            && analysis.voices[at].speaker == 0
    };
    let voices: Vec<u32> = (0..speeches.len()).filter(tells).map(|at| at as u32).collect();
    let tags = voices.iter().map(|&at| speeches[at as usize].tags);
    let spoken: FxHashSet<u32> = tags.filter(|&turn| turn != 0).collect();
    if voices.len() < TELLING || spoken.len() < TURNS {
        return None;
    }
    // For each character: how often it is called beside such a turn, quoted, and named otherwise.
    let mut counts: FxHashMap<u32, [usize; 3]> = FxHashMap::default();
    for (at, (mention, &Speech { turn, .. })) in analysis.mentions.iter().zip(speeches).enumerate()
    {
        if !cast.personal.get(cast.name_of[at] as usize).is_some_and(|&personal| personal) {
            continue;
        }
        let [called, quoted, told] = counts.entry(cast.character(at)).or_default();
        if turn == 0 || spoken.contains(&turn) {
            *told += 1;
            continue;
        }
        let is_set_off = [-1, 1].into_iter().all(|side| {
            analysis.beside(mention, side).is_none_or(|own| own.function == Function::Punctuation)
        });
        let answers = spoken.contains(&(turn - 1)) || spoken.contains(&(turn + 1));
        (*called, *quoted) = (*called + usize::from(is_set_off && answers), *quoted + 1);
    }
    let fits = |&(_, [called, quoted, told]): &(u32, [usize; 3])| {
        called >= TURNS && quoted >= QUOTED * told
    };
    let best = counts.into_iter().filter(fits).max_by_key(|&(character, own)| (own, character));
    Some(Narrator { voices, character: best.map_or(NONE, |own| own.0) })
}
