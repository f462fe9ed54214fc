//! What stands between quotation marks.

use crate::document::Document;

/// An opening mark that is not closed within so many words was no quotation.
const LONGEST: usize = 1000;

/// The words from an opening mark to its closing one, or to the end of the paragraph.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Quotation {
    /// The opening mark.
    pub start: u32,
    /// One past the last word.
    pub end: u32,
    /// Whether the one before ran to the end of the previous paragraph, and goes on here.
    pub continues: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Marks {
    Double,
    Single,
}

/// The outermost quotations, in order.
pub fn quotations(document: &Document) -> Vec<Quotation> {
    let (words, mut found) = (&document.words, Vec::<Quotation>::new());
    let mut open: Option<(Quotation, Marks)> = None;
    let is_mark = |at: usize| !words.get(at).contains(char::is_alphanumeric);
    let mut paragraphs = document.paragraph_starts.iter().peekable();
    for at in 0..words.len() {
        let (word, mut continues) = (words.get(at), false);
        let starts_paragraph = paragraphs.next_if(|&&start| start as usize <= at).is_some();
        open = open.filter(|(own, _)| at - (own.start as usize) < LONGEST);
        if starts_paragraph && let Some((own, marks)) = open.take() {
            continues = match marks {
                Marks::Double => matches!(word, "\"" | "“" | "``" | "«"),
                Marks::Single => matches!(word, "'" | "‘"),
            };
            // A lone single mark is likelier an apostrophe.
            if continues || marks == Marks::Double {
                found.push(Quotation { end: at as u32, ..own });
            }
        }
        let after_mark = at == 0 || starts_paragraph || is_mark(at - 1);
        let opened = |marks| Some((Quotation { start: at as u32, end: 0, continues }, marks));
        let closes = match (word, open.map(|(_, marks)| marks)) {
            ("\"" | "”" | "''" | "»", Some(Marks::Double)) => true,
            // An apostrophe on its own follows a plural, or a dropped g.
            ("'" | "’", Some(Marks::Single)) => {
                after_mark || !["s", "in"].iter().any(|end| words.get(at - 1).ends_with(end))
            }
            ("“" | "``" | "«", Some(Marks::Double)) | ("\"" | "“" | "``" | "«", None) => {
                found.extend(open.map(|(own, _)| Quotation { end: at as u32, ..own }));
                open = opened(Marks::Double);
                false
            }
            ("‘" | "'", None) if word == "‘" || after_mark && !is_mark(at + 1) => {
                open = opened(Marks::Single);
                false
            }
            _ => false,
        };
        if closes && let Some((own, _)) = open.take() {
            found.push(Quotation { end: at as u32 + 1, ..own });
        }
    }
    let unclosed = open.filter(|&(_, marks)| marks == Marks::Double);
    found.extend(unclosed.map(|(own, _)| Quotation { end: words.len() as u32, ..own }));
    found
}
