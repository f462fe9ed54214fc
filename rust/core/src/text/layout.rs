//! Reads the layout of typed text into its tokens' gaps, and leaves out the tokens that only lay
//! it out: bullets, rules, time stamps and tickers.

use super::lines::{self, Line};
use super::tokens::{Gap, Token};
use super::{news, turns};

#[derive(Default)]
pub struct Layout<'a> {
    pub tokens: Vec<Token<'a>>,
    /// The code point at which each turn starts, and its speaker.
    pub turns: Vec<(usize, String)>,
    /// The least gap before the next token.
    due: Gap,
}

impl<'a> Layout<'a> {
    pub fn of(text: &str, tokens: &[Token<'a>]) -> Self {
        let lines = lines::lay_out(tokens);
        let mut layout = Self { due: Gap::Paragraph, ..Self::default() };
        match turns::labels(text, &lines) {
            Some(labels) => {
                lines.iter().zip(labels).for_each(|(line, label)| layout.add_spoken(line, label));
            }
            None => lines.iter().for_each(|line| layout.add_written(line)),
        }
        news::remove_tickers(&mut layout.tokens);
        layout
    }

    fn add(&mut self, gap: Gap, tokens: &[Token<'a>]) {
        self.due = self.due.max(gap);
        if let [first, rest @ ..] = tokens {
            self.tokens.push(Token { gap: std::mem::take(&mut self.due), ..*first });
            self.tokens.extend(rest);
        }
    }

    fn add_written(&mut self, line: &Line<'a, '_>) {
        if !line.opens {
            return self.add(Gap::Line, line.tokens);
        }
        let (dateline, story) = line.tokens.split_at(news::dateline(line.tokens).unwrap_or(0));
        self.add(Gap::Paragraph, dateline);
        self.add(Gap::Sentence, story);
    }

    /// A speaker's name stays, as a sentence of its own: it is what "I" refers to.
    fn add_spoken(&mut self, line: &Line<'a, '_>, label: Option<turns::Label>) {
        if let Some(label) = label {
            self.turns.push((line.tokens[0].start, label.speaker));
            self.add(Gap::Paragraph, &line.tokens[label.name]);
            self.add(Gap::Sentence, &line.tokens[label.speech..]);
        } else {
            // A time that leads a line is a stamp only in brackets or alone.
            let stamp = turns::stamp(line.tokens);
            let is_stamp = stamp == line.tokens.len() || line.tokens[0].text == "[";
            let speech = &line.tokens[if is_stamp { stamp } else { 0 }..];
            self.add(if line.opens { Gap::Paragraph } else { Gap::Line }, speech);
        }
    }
}
