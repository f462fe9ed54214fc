//! Who is said to speak each quoted mention, and in which turn.

use crate::features::Analysis;
use crate::features::english::Function;
use crate::features::token::{NONE, Role};
use crate::network::quotations::quotations;

/// How a mention stands to the dialogue.
#[derive(Clone, Copy)]
pub struct Speech {
    /// The number of the turn that holds it, from 1, or 0.
    pub turn: u32,
    /// The latest tag of that turn, such as "Rosa" in "said Rosa", or [`NONE`].
    pub tag: u32,
    /// The turn whose tag it is, or 0.
    pub tags: u32,
}

/// Whether a mention outside any quotation speaks one of its sentence.
fn is_tag(analysis: &Analysis, at: usize) -> bool {
    let mention = &analysis.mentions[at];
    let speaks =
        |offset| analysis.beside(mention, offset).is_some_and(|t| t.function == Function::Speech);
    let closes = |offset: i32| {
        let word = || analysis.document.words.get((mention.start as i32 + offset) as usize);
        analysis.beside(mention, offset).is_some()
            && matches!(word(), "\"" | "”" | "'" | "’" | "''")
    };
    let says = analysis.governor(mention).is_some_and(|verb| verb.function == Function::Speech);
    analysis.voices[at].turn == 0
        && (mention.role == Role::Subject && says
            || speaks(-1) && closes(-2)
            || speaks(1) && (closes(-1) || mention.parent == NONE))
}

/// The nearest tag in the sentence of a quotation's `tokens`, or at either end of several.
pub fn tag(analysis: &Analysis, tokens: std::ops::Range<u32>) -> Option<u32> {
    let (mentions, sentence) =
        (&analysis.mentions, |at: u32| analysis.tokens[at as usize].sentence);
    let place = |token| mentions.partition_point(|own| own.start < token);
    let within = |at: &usize, token| {
        mentions[*at].sentence == sentence(token) && analysis.voices[*at].turn == 0
    };
    let after =
        (place(tokens.end)..mentions.len()).take(2).take_while(|at| within(at, tokens.end - 1));
    let before = (0..place(tokens.start)).rev().take(6).take_while(|at| within(at, tokens.start));
    let near = after.filter(|&at| mentions[at].start < tokens.end + 3);
    near.chain(before).find(|&at| is_tag(analysis, at)).map(|at| at as u32)
}

/// That of each mention. A paragraph is one turn, until its tags name two speakers.
pub fn speeches(analysis: &Analysis) -> Vec<Speech> {
    let mentions = &analysis.mentions;
    let mut all = vec![Speech { turn: 0, tag: NONE, tags: 0 }; mentions.len()];
    let (mut turn, mut held, mut paragraph) = (0, NONE, NONE);
    for own in quotations(analysis.document) {
        let found = tag(analysis, own.start..own.end);
        let differs = |at: u32| {
            let Some(before) = mentions.get(held as usize) else { return false };
            let now = &mentions[at as usize];
            now.leaning * before.leaning < -0.5 || !now.kind.is_pronoun() && now.stem != before.stem
        };
        let begins = analysis.tokens[own.start as usize].paragraph;
        // Without paragraphs, only a tag holds two quotations together.
        let apart = analysis.document.paragraph_starts.is_empty() && held == NONE;
        if !own.continues && (begins != paragraph || apart) || found.is_some_and(differs) {
            (turn, held) = (turn + 1, NONE);
        }
        (held, paragraph) = (found.unwrap_or(held), begins);
        found.inspect(|&at| all[at as usize].tags = turn);
        let place = |token| mentions.partition_point(|own| own.start < token);
        for speech in &mut all[place(own.start)..place(own.end)] {
            (speech.turn, speech.tag) = (turn, held);
        }
    }
    all
}
