//! MediaWiki's XML export. Only XML's own five entities and character references are resolved,
//! and a document type declaration is refused, so nothing external or recursive can expand.

use memchr::memmem;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, escape};

use super::dump::{Fault, Piece};
use super::site::Site;
use super::wikitext::Article;
use super::{Builder, Entity, Origin};
use crate::batch::Pool;
use crate::kb::key::without_qualifier;
use crate::{Result, text};

type Parsed<T> = std::result::Result<T, Fault>;

/// Bytes of a first paragraph that are searched for the end of its first sentence.
const LONGEST_DESCRIPTION: usize = 600;

/// The wiki that is being read, once its header has passed.
#[derive(Default)]
pub(super) struct Progress(Option<Site>);

fn attribute(element: &BytesStart, name: &str) -> std::result::Result<String, String> {
    let Some(found) = element.try_get_attribute(name).map_err(|error| error.to_string())? else {
        return Ok(String::new());
    };
    Ok(escape::unescape(&found.value).map_err(|error| error.to_string())?.into_owned())
}

/// Calls `visit` at the end of each element, with its depth and the text since the latest tag.
/// Returns the elements that stay open.
fn walk<'a>(
    xml: &'a str,
    mut visit: impl FnMut(&BytesStart, usize, &mut String) -> std::result::Result<(), String>,
) -> Parsed<Vec<BytesStart<'a>>> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let (mut open, mut text) = (Vec::new(), String::new());
    loop {
        let start = reader.buffer_position() as usize;
        let fault = |cause: String| Fault(start, cause.chars().take(200).collect());
        match reader.read_event().map_err(|error| fault(error.to_string()))? {
            Event::Start(element) => {
                open.push(element);
                text.clear();
            }
            Event::End(_) => {
                if let Some(element) = open.pop() {
                    visit(&element, open.len(), &mut text).map_err(fault)?;
                }
                text.clear();
            }
            Event::Text(part) if open.is_empty() && !part.trim().is_empty() => {
                let space = part.len() - part.trim_start().len();
                return Err(Fault(start + space, "text outside any page".into()));
            }
            Event::Text(part) => text.push_str(&part.xml10_content()),
            Event::CData(part) => text.push_str(&part.xml10_content()),
            Event::GeneralRef(name) => {
                let letter = name.resolve_char_ref().map_err(|error| fault(error.to_string()))?;
                match (letter, escape::resolve_xml_entity(&name)) {
                    (Some(letter), _) => text.push(letter),
                    (_, Some(value)) => text.push_str(value),
                    _ => return Err(fault(format!("the unknown entity &{};", &*name))),
                }
            }
            Event::DocType(_) => {
                return Err(fault(
                    "a DOCTYPE, which dumps never have and mtsp never expands".into(),
                ));
            }
            Event::Eof => return Ok(open),
            _ => {}
        }
    }
}

fn header(piece: Piece) -> Parsed<Site> {
    let mut site = Site::default();
    let open = walk(piece.text()?, |element, _, text| {
        match (element.name().0, attribute(element, "key")?.as_str()) {
            ("dbname", _) => site.database = text.trim().to_owned(),
            ("case", _) => site.case_sensitive = text.trim() == "case-sensitive",
            ("namespace", "6") => site.file = text.to_lowercase(),
            ("namespace", "14") => site.category = text.to_lowercase(),
            _ => {}
        }
        Ok(())
    })?;
    match open.as_slice() {
        [root] if root.name().0 == "mediawiki" => {
            site.language = attribute(root, "xml:lang").map_err(|cause| Fault(0, cause))?;
            Ok(site)
        }
        _ => Err(Fault(0, "its pages are not directly inside <mediawiki>".into())),
    }
}

enum Page {
    Article(Box<(Entity, Article)>),
    Redirect { from: String, to: String },
    Other,
}

fn page(pool: &Pool, piece: Piece, site: &Site) -> Parsed<Page> {
    let [mut title, mut namespace, mut redirect, mut wikitext] = [const { None }; 4];
    let open = walk(piece.text()?, |element, depth, text| {
        match (element.name().0, depth) {
            ("title", 1) => title = Some(std::mem::take(text)),
            ("ns", 1) => namespace = Some(std::mem::take(text)),
            ("redirect", 1) => redirect = Some(attribute(element, "title")?),
            // Of several revisions, the last is the newest.
            ("text", 2) => wikitext = Some(std::mem::take(text)),
            ("page", 0) => {}
            (name, 0) => return Err(format!("<{name}> where a <page> belongs")),
            _ => {}
        }
        Ok(())
    })?;
    let fault = |cause: &str| Fault(piece.bytes.len(), format!("a page ends {cause}"));
    if !open.is_empty() {
        return Err(fault("inside another element"));
    }
    let title = title.map(|title| super::entity::tidy(&title)).filter(|title| !title.is_empty());
    let title = title.ok_or_else(|| fault("without a <title>"))?;
    let wikitext = wikitext.ok_or_else(|| fault("without a <text>"))?;
    if namespace.ok_or_else(|| fault("without an <ns>"))?.trim() != "0" {
        return Ok(Page::Other);
    }
    let id = title.replace(' ', "_");
    if let Some(target) = redirect {
        return Ok(Page::Redirect { from: id, to: site.id(&target) });
    }
    let mut article = Article::parse(&wikitext, site);
    let entity = Entity {
        description: first_sentence(pool, &article.opening()),
        types: std::mem::take(&mut article.types),
        websites: std::mem::take(&mut article.websites),
        disambiguation: article.disambiguation,
        id,
        name: title,
        ..Entity::default()
    };
    Ok(Page::Article(Box::new((entity, article))))
}

fn first_sentence(pool: &Pool, paragraph: &str) -> String {
    let paragraph: String = paragraph.chars().take(LONGEST_DESCRIPTION).collect();
    // Only an interruption fails here, and the next check of the pool reports it.
    let segments = text::segment(&paragraph, pool).unwrap_or_default();
    let end = segments.sentences.get(1).and_then(|&token| segments.starts.get(token));
    paragraph.chars().take(end.copied().unwrap_or(usize::MAX)).collect()
}

impl Builder {
    pub(super) fn add_pages(
        &mut self,
        pool: &Pool,
        progress: &mut Progress,
        pieces: &[Piece],
    ) -> Result<()> {
        let mut pieces = pieces.to_vec();
        let site = match (&mut progress.0, pieces.first_mut()) {
            (_, None) => return Ok(()),
            (Some(site), _) => site,
            (unknown, Some(first)) => {
                let start = memmem::find(first.bytes, b"<page>").unwrap_or(first.bytes.len());
                let head = Piece { bytes: &first.bytes[..start], ..*first };
                *first = Piece { bytes: &first.bytes[start..], line: head.line_at(start) };
                let site = header(head).map_err(|fault| self.corrupt(head, fault))?;
                self.site.get_or_insert_with(|| site.clone());
                unknown.insert(site)
            }
        };
        for page in self.parse_all(pool, &pieces, |piece| page(pool, piece, site))? {
            match page {
                Page::Article(parts) => self.add_article(pool, &parts.0, &parts.1)?,
                Page::Redirect { from, to } => {
                    self.add_redirect(pool, &from, &to)?;
                    self.add_alias(&from, &to, 1)?;
                }
                Page::Other => {}
            }
        }
        Ok(())
    }

    fn add_article(&mut self, pool: &Pool, entity: &Entity, article: &Article) -> Result<()> {
        // A page that moves while the dump is written can be in it twice.
        let origin = Origin { unique: false, ..self.origin(0) };
        self.entities.push(pool, &[&entity.record(origin)])?;
        let name = without_qualifier(&entity.name).unwrap_or(&entity.name);
        for link in &article.links {
            self.add_alias(&link.anchor, &link.target, 1)?;
            if article.disambiguation && link.heads_item {
                self.add_alias(name, &link.target, 1)?;
            }
        }
        if !article.disambiguation {
            article.bold_names().iter().try_for_each(|name| self.add_alias(name, &entity.id, 1))?;
            self.add_text(&entity.id, &article.prose)?;
        }
        self.add_links(&entity.id, article.links.iter().map(|link| link.target.as_str()))
    }

    /// Whether `rest`, which follows the last whole page, is the dump's end.
    pub(super) fn end_pages(&self, progress: &Progress, rest: Piece) -> Result<bool> {
        let Some(before) = rest.bytes.strip_suffix(b"</mediawiki>") else { return Ok(false) };
        let before = Piece { bytes: before, ..rest };
        let checked = match progress.0 {
            None => header(before).map(drop),
            Some(_) if before.bytes.trim_ascii().is_empty() => Ok(()),
            Some(_) => Err(Fault(before.bytes.len(), "the last page is not closed".into())),
        };
        checked.map(|()| true).map_err(|fault| self.corrupt(before, fault))
    }
}
