//! What news agencies add to a story: a dateline, and tickers after companies' names.

use super::tokens::{Gap, Token};
use super::words;

/// The most tokens in a dateline, and in the brackets of tickers.
const LONGEST: usize = 24;

/// The length of a dateline such as `OSLO, May 3 (Newsline) -` that starts these tokens.
pub fn dateline(tokens: &[Token]) -> Option<usize> {
    let is_dash = |token: &Token| {
        token.text.starts_with(['-', '–', '—']) && (token.gap != Gap::None || token.text != "-")
    };
    let head = &tokens[..tokens.len().min(LONGEST)];
    let mut dash = head.iter().position(is_dash).filter(|&dash| dash > 0)?;
    // The agency may stand between two dashes.
    if head.get(dash + 1)?.text == "(" {
        dash += 1 + head[dash + 1..].iter().position(is_dash)?;
    }
    let (place, story) = (&tokens[..dash], &tokens[dash + 1..]);
    let is_low = |token: &Token| token.text.starts_with(char::is_lowercase);
    let is_aside = story.iter().take(8).any(is_dash);
    let has_agency = matches!(place[dash - 1].text, ")" | "/");
    ((has_agency || (is_capitals(&place[0]) && !is_aside))
        && !place.iter().any(|token| is_low(token) || token.text.starts_with(['!', '?']))
        && (has_agency || !is_low(story.first()?))
        && story.len() > 2)
        .then_some(dash + 1)
}

/// Whether these tokens are a symbol with its exchange, as in `BRV.N` or `NYSE: BRV`.
fn is_ticker(tokens: &[Token]) -> bool {
    let is_symbol = |tokens: &[Token]| {
        let letters = || tokens.iter().flat_map(|token| token.text.chars());
        tokens.iter().skip(1).all(|token| token.gap == Gap::None)
            && (1..=12).contains(&letters().count())
            && letters().filter(|c| c.is_lowercase()).count() < 2
    };
    if let Some(colon) = tokens.iter().position(|token| token.text == ":") {
        let exchange = tokens[0].text.to_lowercase();
        return words::EXCHANGES.contains(&*exchange) && is_symbol(&tokens[colon + 1..]);
    }
    let code: String = tokens.iter().map(|token| token.text).collect();
    let Some((symbol, market)) = code.rsplit_once('.') else { return false };
    is_symbol(tokens)
        && symbol.starts_with(|c: char| c.is_ascii_uppercase() || c.is_ascii_digit())
        && (1..=2).contains(&market.len())
        && market.bytes().all(|byte| byte.is_ascii_uppercase())
        // "(D.C)" and "(Ph.D)" are abbreviations.
        && (symbol.len() > 2 || matches!(market, "N" | "O" | "L" | "OQ") || market.len() == 2)
}

/// The length of the bracket that starts these tokens, if it holds only tickers.
fn tickers(tokens: &[Token]) -> Option<usize> {
    let close = match tokens[0].text {
        "(" => ")",
        "[" => "]",
        "<" => ">",
        _ => return None,
    };
    let mut inside = tokens[1..].iter().take(LONGEST).take_while(|t| t.gap <= Gap::Line);
    let length = inside.position(|token| token.text == close)?;
    let mut listed = tokens[1..=length].split(|token| matches!(token.text, ";" | "," | "and"));
    let is_further = |own: &[Token]| is_ticker(own) || matches!(own, [one] if is_capitals(one));
    (is_ticker(listed.next()?) && listed.all(is_further)).then_some(length + 2)
}

fn is_capitals(token: &Token) -> bool {
    token.text.len() > 1 && token.text.chars().all(char::is_uppercase)
}

/// Leaves out the tickers, so that they neither end a sentence nor stand in for their company.
pub fn remove_tickers(tokens: &mut Vec<Token>) {
    let (mut kept, mut at) = (0, 0);
    while at < tokens.len() {
        match tickers(&tokens[at..]).filter(|_| tokens[at].gap <= Gap::Line) {
            Some(length) => at += length,
            None => {
                tokens[kept] = tokens[at];
                (kept, at) = (kept + 1, at + 1);
            }
        }
    }
    tokens.truncate(kept);
}
