//! Pairs the brackets of `Entity=`.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::{Faults, Table, shown, split_at_most};

/// The fields that `# global.Entity` declares.
#[derive(Debug)]
pub struct Fields<'a> {
    /// Their names, joined by hyphens.
    pub declaration: &'a str,
    /// How many there are.
    pub count: usize,
    /// Which of them is the entity's id.
    pub id: usize,
    /// Whether the last may hold hyphens.
    pub open_ended: bool,
}

/// A mention, or one part of a discontinuous mention.
#[derive(Debug)]
pub struct Span<'a> {
    /// The row of its opening bracket.
    pub first: usize,
    /// The row of its closing bracket.
    pub last: usize,
    /// Its entity.
    pub id: &'a str,
    body: &'a str,
}

impl<'a> Span<'a> {
    /// The values of the fields, as far as they are given.
    pub fn values(&self, fields: &Fields) -> impl Iterator<Item = &'a str> + use<'a> {
        split_at_most(self.body, fields.count, b'-')
    }
}

/// `value` with each `%XX` read as a byte of UTF-8.
pub fn percent_decoded(value: &str) -> Cow<'_, str> {
    if !value.bytes().any(|byte| byte == b'%') {
        return Cow::Borrowed(value);
    }
    let (mut bytes, mut rest) = (Vec::new(), value.as_bytes());
    while let Some((&byte, tail)) = rest.split_first() {
        let digit = |at: usize| tail.get(at).and_then(|&b| char::from(b).to_digit(16));
        if let (b'%', Some(high), Some(low)) = (byte, digit(0), digit(1)) {
            bytes.push((high * 16 + low) as u8);
            rest = &tail[2..];
        } else {
            bytes.push(byte);
            rest = tail;
        }
    }
    Cow::Owned(String::from_utf8_lossy(&bytes).into_owned())
}

/// Each bracket of a value: whether it opens, what it holds, and whether it closes.
fn brackets(mut rest: &str) -> impl Iterator<Item = (bool, &str, bool)> {
    std::iter::from_fn(move || {
        let opens = *rest.as_bytes().first()? == b'(';
        rest = &rest[usize::from(opens)..];
        let end = rest.bytes().position(|byte| matches!(byte, b'(' | b')'));
        let (body, tail) = rest.split_at(end.unwrap_or(rest.len()));
        let closes = tail.starts_with(')');
        rest = &tail[usize::from(closes)..];
        Some((opens, body, closes))
    })
}

/// The spans in the order of their opening, or `None` if there are more than `most`.
pub fn spans<'a>(
    table: &Table<'a>,
    fields: &Fields,
    most: usize,
    faults: &mut Faults,
) -> Option<Vec<Span<'a>>> {
    let mut spans = Vec::new();
    let mut open: FxHashMap<&str, Vec<usize>> = FxHashMap::default();
    for (index, row) in table.rows.iter().enumerate() {
        let mut fault = |cause: String, fix: &str| faults.add(row.line, cause, fix);
        if !row.entity.is_empty() && row.cells[0].contains('-') {
            fault("a multiword token has Entity=".into(), "Move it to the words that follow.");
        }
        for (opens, body, closes) in row.entity.iter().flat_map(|value| brackets(value)) {
            if opens {
                if !fields.open_ended && body.bytes().filter(|&b| b == b'-').count() >= fields.count
                {
                    let (found, declared) = (shown(body), shown(fields.declaration));
                    let cause = format!("{found} has more fields than {declared}");
                    fault(cause, "Correct # global.Entity, or write a hyphen as %2D.");
                }
                let id = split_at_most(body, fields.count, b'-').nth(fields.id).unwrap_or("");
                if id.is_empty() {
                    fault(format!("the mention {} has no entity id", shown(body)), "Give it one.");
                    continue;
                }
                if !closes {
                    open.entry(id).or_default().push(spans.len());
                }
                spans.push(Span { first: index, last: index, id, body });
                if spans.len() > most {
                    return None;
                }
            } else if !closes {
                fault(
                    format!("{} in Entity= lacks a bracket", shown(body)),
                    "Write (id, id) or (id).",
                );
            } else if let Some(span) = open.get_mut(body).and_then(Vec::pop) {
                spans[span].last = index;
            } else {
                let cause =
                    format!("a mention of entity {} is closed but was never opened", shown(body));
                fault(cause, "Add its opening bracket, or remove this one.");
            }
        }
    }
    let mut unclosed: Vec<usize> = open.into_values().flatten().collect();
    unclosed.sort_unstable();
    for span in unclosed.into_iter().map(|index| &spans[index]) {
        let cause = format!("a mention of entity {} is opened and never closed", shown(span.id));
        let fix = "Add its closing bracket to the Entity= of its last word.";
        faults.add(table.rows[span.first].line, cause, fix);
    }
    Some(spans)
}
