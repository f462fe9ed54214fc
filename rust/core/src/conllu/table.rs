//! One document's lines as rows of ten cells, and its sentences and trees.

use std::borrow::Cow;

use memchr::memchr_iter;

use super::{Faults, shown, split};

const ENTITY: &str = "Entity=";

/// A word, a multiword token or an empty node.
#[derive(Debug)]
pub struct Row<'a> {
    /// Counted from 0.
    pub line: usize,
    /// The number of words before this row.
    pub token: usize,
    /// Whether the ID is a whole number.
    pub is_word: bool,
    /// The first nine columns.
    pub cells: [&'a str; 9],
    /// MISC, in which an empty `Entity=` keeps that field's place.
    pub misc: Cow<'a, str>,
    /// The value of `Entity=`.
    pub entity: Vec<&'a str>,
}

/// A document's rows and comments.
#[derive(Debug, Default)]
pub struct Table<'a> {
    /// In the order of the file.
    pub rows: Vec<Row<'a>>,
    /// Each comment, with the number of words before it.
    pub comments: Vec<(usize, &'a str)>,
    /// The first word of each sentence.
    pub sentence_starts: Vec<usize>,
    /// The number of words.
    pub size: usize,
}

fn ten<'a>(mut cells: impl Iterator<Item = &'a str>) -> Option<[&'a str; 10]> {
    let mut row = [""; 10];
    for cell in &mut row {
        *cell = cells.next()?;
    }
    cells.next().is_none().then_some(row)
}

fn cells_of<'a>(line: &'a str, number: usize, faults: &mut Faults) -> [&'a str; 10] {
    let found = ten(split(line, b'\t'))
        .or_else(|| ten(split(line, b'\t').filter(|cell| !cell.is_empty())))
        .or_else(|| ten(line.split_whitespace()));
    let Some(mut cells) = found else {
        let count = split(line, b'\t').count();
        let count = if count > 1 { count } else { line.split_whitespace().count() };
        let cause = format!("expected 10 columns, found {count} in {}", shown(line));
        faults.add(number, cause, "Separate the columns with tabs, and write _ in an empty one.");
        let mut cells = ["_"; 10];
        cells[0] = line.split_whitespace().next().unwrap_or("_");
        return cells;
    };
    if cells[1].is_empty() {
        faults.add(number, "the word is empty".into(), "Fill in column 2.");
    }
    for cell in &mut cells {
        if cell.is_empty() {
            *cell = "_";
        } else if cell.starts_with(' ') || cell.ends_with(' ') {
            *cell = Some(cell.trim_matches(' ')).filter(|bare| !bare.is_empty()).unwrap_or(cell);
        }
    }
    cells
}

/// MISC without the value of `Entity=`, and that value; some tools write the field twice.
fn take_entity(misc: &str) -> (Cow<'_, str>, Vec<&str>) {
    if !memchr_iter(b'E', misc.as_bytes()).any(|at| misc[at..].starts_with(ENTITY)) {
        return (Cow::Borrowed(misc), Vec::new());
    }
    let (mut rest, mut values) = (String::with_capacity(misc.len()), Vec::new());
    for (index, mut item) in split(misc, b'|').enumerate() {
        if let Some(value) = item.strip_prefix(ENTITY) {
            values.push(value);
            if values.len() > 1 {
                continue;
            }
            item = ENTITY;
        }
        if index > 0 {
            rest.push('|');
        }
        rest.push_str(item);
    }
    (Cow::Owned(rest), values)
}

fn whole(cell: &str) -> Option<usize> {
    cell.bytes().all(|byte| byte.is_ascii_digit()).then(|| cell.parse().unwrap_or(usize::MAX - 1))
}

impl<'a> Table<'a> {
    /// Reads lines that end in `\n`, and gives up once there are more than `most` rows or comments.
    pub fn read(text: &'a str, most: usize, faults: &mut Faults) -> Option<Self> {
        let (mut table, mut previous) = (Self::default(), 0);
        table.rows.reserve(memchr_iter(b'\n', text.as_bytes()).count().min(most));
        for (number, line) in text.split('\n').enumerate() {
            let line = line.trim_start_matches(['\u{feff}', ' ', '\t']);
            let line = line.trim_end_matches([' ', '\t']);
            if line.starts_with('#') {
                table.comments.push((table.size, line));
            } else if !line.is_empty() {
                let [cells @ .., misc] = cells_of(line, number, faults);
                let (token, id) = (table.size, whole(cells[0]));
                if let Some(id) = id {
                    if id == 1 || token == 0 {
                        table.sentence_starts.push(token);
                    }
                    if id != 1 && id != previous + 1 {
                        let (next, found) = (previous + 1, shown(cells[0]));
                        let cause = format!("expected word number {next} or 1, not {found}");
                        faults.add(number, cause, "Look for a lost or repeated line.");
                    }
                    (previous, table.size) = (id.min(usize::MAX - 1), token + 1);
                }
                let (misc, entity) = take_entity(misc);
                let is_word = id.is_some();
                table.rows.push(Row { line: number, token, is_word, cells, misc, entity });
            }
            if table.rows.len().max(table.comments.len()) > most {
                return None;
            }
        }
        Some(table)
    }

    /// The rows that are words.
    pub fn words(&self) -> impl Iterator<Item = &Row<'a>> {
        self.rows.iter().filter(|row| row.is_word)
    }

    /// Each word's governor, counted through the document, and -1 for a root; if there are trees.
    pub fn governors(&self, faults: &mut Faults) -> Option<Vec<i64>> {
        self.words().find(|row| row.cells[6] != "_")?;
        let mut ends = self.sentence_starts.iter().skip(1).copied();
        let (mut start, mut end) = (0, 0);
        let governors = self.words().map(|row| {
            if row.token == end {
                (start, end) = (end, ends.next().unwrap_or(self.size));
            }
            match (row.cells[6], whole(row.cells[6])) {
                ("_", _) | (_, Some(0)) => -1,
                (_, Some(head)) if head <= end - start => (start + head - 1) as i64,
                (head, _) => {
                    let cause = format!("the head {} is no word of this sentence", shown(head));
                    faults.add(row.line, cause, &format!("Give 0 to {}.", end - start));
                    -1
                }
            }
        });
        Some(governors.collect())
    }
}
