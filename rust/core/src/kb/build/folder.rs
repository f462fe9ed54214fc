//! Rows of the tab-separated files of a source folder.

use super::{Builder, Entity};
use crate::Result;
use crate::batch::Pool;

impl Builder {
    /// Adds whole lines of the file `kind` (`entities`, `aliases` or `links`), the first of which
    /// is `first_line`. `header` names the columns in lower case; unknown ones are ignored.
    pub fn add_rows(
        &mut self,
        pool: &Pool,
        kind: &str,
        header: &[String],
        text: &str,
        first_line: u32,
    ) -> Result<()> {
        let mut cells = Vec::new();
        for (row, line) in text.lines().zip(first_line..) {
            pool.check()?;
            cells.clear();
            cells.extend(row.trim_end().split('\t').map(str::trim));
            if cells == [""] {
                continue;
            }
            if cells.len() > header.len() {
                let (found, wanted) = (cells.len(), header.len());
                let cause = format!("{found} columns, but the header has {wanted}");
                return Err(self.refuse(line, format!("{cause}. Remove tabs inside values.")));
            }
            let cell = |name: &str| {
                let column = header.iter().position(|title| title == name);
                column.and_then(|column| cells.get(column).copied()).unwrap_or_default()
            };
            let list = |name| cell(name).split('|').map(str::trim).filter(|item| !item.is_empty());
            let count = |name, default| match cell(name) {
                "" => Ok(default),
                // A data frame saves a column with a gap in it as floats.
                text => text.strip_suffix(".0").unwrap_or(text).parse::<u32>().map_err(|_| {
                    let fix = format!("Write a whole number from 0 to {}.", u32::MAX);
                    self.refuse(line, format!("{name} is {text:?}. {fix}"))
                }),
            };
            match kind {
                _ if cell("id").is_empty() => {
                    let fix = "Give every row an id, and separate columns with tabs.";
                    return Err(self.refuse(line, format!("the id is empty. {fix}")));
                }
                "aliases" => self.add_alias(cell("alias"), cell("id"), count("count", 1)?)?,
                "links" => self.add_links(cell("id"), list("targets"))?,
                _ => {
                    let list = |name| list(name).map(str::to_owned).collect::<Vec<_>>();
                    let (description, types) = (cell("description"), list("types"));
                    let entity = Entity {
                        id: cell("id").to_owned(),
                        name: cell("name").to_owned(),
                        wikidata: cell("wikidata").to_owned(),
                        description: description.to_owned(),
                        disambiguation: description.contains(" may refer to")
                            || types.iter().any(|name| name.ends_with("disambiguation page")),
                        types,
                        parent_types: list("parent_types"),
                        websites: list("websites"),
                        inlinks: count("inlinks", 0)?,
                    };
                    self.add_entity(pool, &entity, line)?;
                }
            }
        }
        Ok(())
    }
}
