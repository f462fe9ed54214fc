//! Tells the line breaks that end a paragraph, a heading or an item from those that only wrap.

use super::sentences::is_stop;
use super::tokens::{Gap, Token};
use super::{plain, words};

/// Narrower text is not taken for wrapped.
const NARROWEST: usize = 20;
/// The widths at which text is wrapped so often that it needs no further sign.
const USUAL_WIDTHS: std::ops::RangeInclusive<usize> = 45..=130;
/// The most tokens in a greeting, or in an item of a list without bullets.
const SHORT: usize = 4;

#[derive(Clone, Copy)]
pub struct Line<'a, 'b> {
    /// At least one.
    pub tokens: &'b [Token<'a>],
    /// Whether it starts a paragraph.
    pub opens: bool,
}

pub fn is_time(token: &Token) -> bool {
    token.text.contains(':') && token.text.starts_with(|c: char| c.is_ascii_digit())
}

impl Line<'_, '_> {
    fn last(&self) -> &Token<'_> {
        &self.tokens[self.tokens.len() - 1]
    }

    fn width(&self) -> usize {
        self.last().end - self.tokens[0].start
    }

    /// The width up to its first space.
    fn first_width(&self) -> usize {
        let glued = self.tokens[1..].iter().take_while(|token| token.gap == Gap::None);
        glued.last().unwrap_or(&self.tokens[0]).end - self.tokens[0].start
    }

    fn starts_low(&self) -> bool {
        self.tokens[0].text.starts_with(char::is_lowercase)
    }

    pub fn ends_sentence(&self) -> bool {
        let is_closing =
            |token: &&Token| token.text.chars().all(|c| matches!(plain(c), '"' | '\'' | ')' | ']'));
        self.tokens.iter().rev().find(|token| !is_closing(token)).is_some_and(is_stop)
    }

    /// Whether no sentence or heading could end as it does.
    fn is_unfinished(&self) -> bool {
        let last = self.last().text;
        let is_title = |stem: &str| words::TITLES.contains(&*stem.to_lowercase());
        words::UNFINISHED.contains(last)
            || last.strip_suffix('.').is_some_and(is_title)
            || (matches!(last, "," | ";") && self.tokens.len() > SHORT + 1)
    }

    fn is_bare_item(&self) -> bool {
        self.tokens.len() <= SHORT && !self.ends_sentence() && !self.is_unfinished()
    }

    /// Whether the first word of `next` would hardly have fitted on it.
    fn fills(&self, width: usize, next: &Line) -> bool {
        5 * (self.width() + 1 + next.first_width()) >= 4 * width
    }

    /// Whether it only draws a line, or times a subtitle.
    fn is_blank(&self) -> bool {
        let is_stroke = |c| matches!(c, '-' | '=' | '*' | '_' | '~' | '#' | '—' | '─' | '`');
        let is_rule = self.tokens.iter().all(|token| token.text.chars().all(is_stroke));
        (is_rule && self.width() > 2) || self.is_cue()
    }

    fn is_cue(&self) -> bool {
        is_time(&self.tokens[0]) && self.tokens.get(2).is_some_and(|token| token.text == ">")
    }

    /// The bullet, heading's mark or item's number that starts it, and its length in tokens.
    fn marker(&self) -> Option<(Marker, usize)> {
        let is_label = |token: &Token| match token.text.as_bytes() {
            [letter] if letter.is_ascii_lowercase() => true,
            digits => digits.len() < 4 && digits.iter().all(u8::is_ascii_digit),
        };
        let (marker, length) = match self.tokens {
            [first, ..] if first.text.starts_with(['•', '◦', '▪', '●', '■', '‣', '\u{f0b7}']) =>
            {
                return (self.tokens.len() > 1).then_some((Marker::Bullet, 1));
            }
            [first, ..] if matches!(first.text, "-" | "*" | "+" | "–" | "·") => {
                (Marker::Bullet, 1)
            }
            [first, ..] if first.text.bytes().all(|byte| byte == b'#') => (Marker::Heading, 1),
            [label, mark, ..] if is_label(label) && matches!(mark.text, "." | ")") => {
                (Marker::Number, 2)
            }
            [open, label, close, ..]
                if (open.text, close.text) == ("(", ")") && is_label(label) =>
            {
                (Marker::Number, 3)
            }
            _ => return None,
        };
        (self.tokens.get(length)?.gap != Gap::None).then_some((marker, length))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Marker {
    Bullet,
    Heading,
    Number,
}

/// The lines of a text without their markers, each knowing whether it starts a paragraph.
pub fn lay_out<'a, 'b>(tokens: &'b [Token<'a>]) -> Vec<Line<'a, 'b>> {
    let mut lines = filled(tokens);
    let blocks = || lines.chunk_by(|_, next| !next.opens);
    let mut widths: Vec<usize> = blocks().filter_map(wrapped_width).collect();
    widths.sort_unstable();
    let usual = widths.get(widths.len() / 2).copied();
    for block in lines.chunk_by_mut(|_, next| !next.opens) {
        find_paragraphs(block, usual);
        remove_markers(block);
    }
    lines
}

/// The lines that hold text, less the `>` of quoted mail. Only a blank line opens a paragraph.
fn filled<'a, 'b>(tokens: &'b [Token<'a>]) -> Vec<Line<'a, 'b>> {
    let mut lines: Vec<Line> = Vec::new();
    let (mut opens, mut was_quoted) = (false, false);
    let mut rows = tokens.chunk_by(|_, next| next.gap < Gap::Line).peekable();
    while let Some(row) = rows.next() {
        opens |= row[0].gap == Gap::Paragraph;
        let is_quote = opens || was_quoted || rows.peek().is_some_and(|next| next[0].text == ">");
        let marks = row.iter().take_while(|token| is_quote && token.text == ">").count();
        let line = Line { tokens: &row[marks..], opens: opens || was_quoted != (marks > 0) };
        let numbers_cue = row.len() == 1
            && row[0].text.bytes().all(|byte| byte.is_ascii_digit())
            && rows.peek().is_some_and(|&tokens| Line { tokens, opens }.is_cue());
        (opens, was_quoted) = (line.tokens.is_empty() || line.is_blank() || numbers_cue, marks > 0);
        if !opens {
            lines.push(line);
        }
    }
    lines
}

/// The width of a block's long lines. An address, or one line in ten, may stick out.
fn width(block: &[Line]) -> usize {
    let spaced = block.iter().filter(|line| 2 * line.first_width() < line.width());
    let mut widths: Vec<usize> = spaced.map(Line::width).collect();
    widths.sort_unstable_by(|a, b| b.cmp(a));
    widths.get(widths.len() / 10).copied().unwrap_or(0)
}

/// The block's width, if one of its full lines breaks off in the middle of a sentence.
fn wrapped_width(block: &[Line]) -> Option<usize> {
    let width = width(block);
    let wraps = |pair: &[Line]| {
        let goes_on = pair[1].starts_low() && pair[1].marker().is_none();
        pair[0].fills(width, &pair[1])
            && !pair[0].ends_sentence()
            && (goes_on || pair[0].is_unfinished())
    };
    (width >= NARROWEST && block.windows(2).any(wraps)).then_some(width)
}

/// Opens paragraphs inside a block. `usual` is the width at which the text is wrapped, if it is.
fn find_paragraphs(block: &mut [Line], usual: Option<usize>) {
    let width = width(block);
    let wrapped = match (wrapped_width(block), usual) {
        (Some(own), Some(usual)) => Some(own.min(usual)),
        (_, usual) => usual.filter(|usual| width.abs_diff(*usual) <= usual / 4),
    };
    let may_wrap = USUAL_WIDTHS.contains(&width) && block[block.len() - 1].ends_sentence();
    // Whether the lines from here on are bare items, up to the block's end or a capital.
    let mut listed = true;
    for at in (1..block.len()).rev() {
        let (line, next) = (block[at - 1], block[at]);
        listed &= next.is_bare_item();
        let in_list = listed && line.is_bare_item() && block.len() > 2;
        block[at].opens = if line.is_unfinished() {
            // A heading such as "Who we are".
            matches!(line.tokens[0].text, "Who" | "What" | "Where" | "How" | "Why")
                && !(next.starts_low() || line.fills(width, &next))
        } else if next.starts_low() {
            let is_unwrapped = wrapped.is_none() && line.width() > *USUAL_WIDTHS.end();
            in_list || (is_unwrapped && line.ends_sentence())
        } else if let Some(width) = wrapped {
            !line.fills(width, &next) || (line.ends_sentence() && line.width() > 2 * width)
        } else {
            let opener = next.tokens[0].text;
            let opens = opener != "I" && words::OPENERS.contains(&*opener.to_lowercase());
            opens || line.ends_sentence() || !(may_wrap && line.fills(width, &next))
        };
        listed |= !next.starts_low();
    }
}

/// Makes each item and heading a paragraph, without its marker.
fn remove_markers(block: &mut [Line]) {
    let mut counts = [0; 3];
    for (marker, _) in block.iter().filter_map(Line::marker) {
        counts[marker as usize] += 1;
    }
    for at in 0..block.len() {
        let Some((marker, length)) = block[at].marker() else { continue };
        // A wrapped line may happen to start with a dash or a number.
        let is_led_up_to = || block[at - 1].ends_sentence() || block[at - 1].last().text == ":";
        if at == 0 || block[at].opens || counts[marker as usize] > 1 || is_led_up_to() {
            block[at] = Line { tokens: &block[at].tokens[length..], opens: true };
            if let Some(next) = block.get_mut(at + 1).filter(|_| marker == Marker::Heading) {
                next.opens = true;
            }
        }
    }
}
