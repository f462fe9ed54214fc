//! Finds where sentences start among tokens.

use super::tokens::{Gap, Token};
use super::{plain, words};

/// Text without sentence marks is cut at this many tokens, so that no later stage meets an
/// unbounded sentence.
const LONGEST: usize = 200;

fn first(token: &Token) -> char {
    token.text.chars().next().map_or(' ', plain)
}

pub fn is_stop(token: &Token) -> bool {
    matches!(first(token), '.' | '!' | '?' | '…' | '。' | '！' | '？' | '؟' | '।' | '۔')
        && !token.text.ends_with(char::is_numeric)
}

fn is_opening(token: &Token) -> bool {
    matches!(first(token), '"' | '\'' | '(' | '[')
}

/// Whether the token at `at` is an abbreviation after which a sentence evidently starts.
fn ends_with_abbreviation(tokens: &[Token], at: usize) -> bool {
    let Some(stem) = tokens[at].text.strip_suffix('.') else { return false };
    let stem = stem.to_lowercase();
    if is_stop(&tokens[at]) || words::TITLES.contains(&*stem) || words::LEADING.contains(&*stem) {
        return false;
    }
    let next = tokens[at + 1..].iter().take(3).find(|token| !is_opening(token));
    next.is_none_or(|next| {
        next.gap >= Gap::Sentence
            || (first(next).is_uppercase() && words::OPENERS.contains(&*next.text.to_lowercase()))
    })
}

/// Separates the stop from a single letter that ends a sentence, as in "so did I."
pub fn free_full_stops(tokens: &mut Vec<Token>) {
    let mut freed = Vec::with_capacity(tokens.len());
    for (at, &token) in tokens.iter().enumerate() {
        let follows_verb = || at > 0 && matches!(tokens[at - 1].text, "am" | "do" | "did" | "was");
        if token.text.len() == 2
            && (ends_with_abbreviation(tokens, at) || (token.text == "I." && follows_verb()))
        {
            let (letter, stop) = token.text.split_at(1);
            freed.push(Token { text: letter, end: token.end - 1, ..token });
            let (byte, start) = (token.byte + 1, token.end - 1);
            freed.push(Token { text: stop, byte, start, gap: Gap::None, ..token });
        } else {
            freed.push(token);
        }
    }
    *tokens = freed;
}

/// One past the closing quotes, brackets and footnote marks that start at `at`.
fn skip_closers(tokens: &[Token], mut at: usize) -> usize {
    loop {
        match &tokens[at..] {
            [next, ..] if next.gap >= Gap::Sentence => return at,
            [open, number, close, ..]
                if (open.text, close.text) == ("[", "]")
                    && first(number).is_numeric()
                    && number.gap < Gap::Sentence
                    && close.gap < Gap::Sentence =>
            {
                at += 3;
            }
            [next, ..] if matches!(first(next), ')' | ']' | '」' | '』' | '）') => at += 1,
            [next, ..] if next.gap == Gap::None && matches!(first(next), '"' | '\'') => at += 1,
            // French, and text that was tokenized before, set a closing quote apart on both sides.
            [next, rest @ ..]
                if matches!(next.text, "”" | "’" | "»")
                    && rest.first().is_none_or(|after| after.gap != Gap::None) =>
            {
                at += 1;
            }
            _ => return at,
        }
    }
}

/// Whether the sentence that began at `start`, and has a stop at `at`, ends before `after`.
fn ends(tokens: &[Token], start: usize, at: usize, after: usize) -> bool {
    let (stop, next) = (&tokens[at], &tokens[after]);
    if is_stop(next) || matches!(first(next), ',' | ';' | ':') {
        return false;
    }
    if !first(stop).is_ascii() && first(stop) != '…' {
        return true;
    }
    let is_item_number = at == start + 1 && stop.text == "." && {
        let label = &tokens[start];
        label.text.len() <= 3 && (first(label).is_numeric() || label.text.len() == 1)
    };
    if is_item_number || (next.gap == Gap::None && !first(next).is_uppercase()) {
        return false;
    }
    let is_ellipsis = stop.text.starts_with("..") || first(stop) == '…';
    if first(next).is_lowercase() {
        // Only a writer who starts sentences in lower case has started one here.
        return !is_ellipsis && after == at + 1 && first(&tokens[start]).is_lowercase();
    }
    if is_ellipsis {
        return first(next).is_uppercase() && next.text != "I";
    }
    let is_quoted =
        after > at + 1 && stop.text != "." && matches!(first(&tokens[at + 1]), '"' | '\'');
    !(is_quoted && is_attribution(&tokens[after..]))
}

/// Whether these tokens say who spoke, as in `"Why?" Omar asked.`
fn is_attribution(tokens: &[Token]) -> bool {
    let verb = tokens.iter().take(4).find(|token| !first(token).is_uppercase());
    verb.is_some_and(|verb| {
        matches!(verb.text, "said" | "says" | "asked" | "asks" | "cried" | "shouted" | "replied")
    })
}

/// Where to cut an overlong sentence that has reached `end`: at a recent mark or conjunction.
fn forced_cut(tokens: &[Token], end: usize) -> usize {
    let recent = || (end - LONGEST / 2..end).rev();
    let after = |mark| recent().find(|&at| tokens[at - 1].text == mark);
    let before_conjunction =
        || recent().find(|&at| matches!(tokens[at].text, "and" | "but" | "so"));
    after(";").or_else(|| after(",")).or_else(before_conjunction).unwrap_or(end)
}

/// The first token of each sentence.
pub fn starts(tokens: &[Token]) -> Vec<usize> {
    let mut starts = Vec::new();
    let (mut at, mut start, mut ended) = (0, 0, false);
    while at < tokens.len() {
        if ended || tokens[at].gap >= Gap::Sentence {
            start = at;
            starts.push(start);
        } else if at - start >= LONGEST {
            start = forced_cut(tokens, at);
            starts.push(start);
        }
        let mut after = at + 1;
        ended = false;
        if is_stop(&tokens[at]) || ends_with_abbreviation(tokens, at) {
            after = skip_closers(tokens, after);
            ended =
                after < tokens.len() && (!is_stop(&tokens[at]) || ends(tokens, start, at, after));
        }
        at = after;
    }
    starts
}
