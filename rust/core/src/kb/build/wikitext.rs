//! What an article's wikitext says of its subject: links, prose, categories, infobox, websites.
//!
//! The time is linear in the text, however its brackets are unbalanced: they are paired in one
//! pass, and every look ahead either has a fixed limit or consumes what it has seen.

use html_escape::decode_html_entities;
use memchr::memmem;

use super::entity::tidy;
use super::site::{Site, decoded};

/// MediaWiki's limit on a title is 255 bytes.
const LONGEST_LINK: usize = 600;
const LONGEST_TAG: usize = 400;
/// Tags whose content is not the article's prose.
const OPAQUE: [&str; 12] = [
    "ref",
    "math",
    "nowiki",
    "pre",
    "gallery",
    "imagemap",
    "timeline",
    "score",
    "chem",
    "source",
    "syntaxhighlight",
    "includeonly",
];
/// Templates of pages that only list what a name can mean, or who has it.
const DISAMBIGUATION: &str = "dab|disamb|disambig|hndis|geodis|numberdis|mathdab|hndis-cleanup|\
    disambiguation cleanup|surname|given name|nickname|set index|set index article|sia|\
    ship index|shipindex|mountain index|begriffsklärung|homonymie|patronymie|desambiguación|\
    disambigua|desambiguação|ujednoznacznienie|неоднозначность|многозначность|однофамильцы|\
    список однофамильцев|aimai";

pub(super) struct Link {
    pub target: String,
    pub anchor: String,
    /// It is the first link of a list item.
    pub heads_item: bool,
}

#[derive(Default)]
pub(super) struct Article {
    pub links: Vec<Link>,
    /// The text outside templates, tables and captions, with links as `[[id|anchor]]`.
    pub prose: String,
    /// Infobox types, then categories.
    pub types: Vec<String>,
    pub websites: Vec<String>,
    pub disambiguation: bool,
}

/// At most the first `bytes` of `text`.
fn head(text: &str, bytes: usize) -> &str {
    let end = (0..=bytes.min(text.len())).rev().find(|&end| text.is_char_boundary(end));
    &text[..end.unwrap_or(0)]
}

/// Removes comments and tags, and the content of opaque tags.
fn without_tags(mut rest: &str) -> String {
    let mut kept = String::with_capacity(rest.len());
    let mut never_closed = [false; OPAQUE.len()];
    while let Some(start) = rest.find('<') {
        kept.push_str(&rest[..start]);
        rest = &rest[start + 1..];
        if let Some(comment) = rest.strip_prefix("!--") {
            rest = comment.split_once("-->").map_or("", |(_, after)| after);
            continue;
        }
        let named =
            rest.strip_prefix('/').unwrap_or(rest).starts_with(|c: char| c.is_ascii_alphabetic());
        let end = head(rest, LONGEST_TAG).find(['<', '>']).filter(|&end| &rest[end..=end] == ">");
        let Some(end) = end.filter(|_| named) else {
            kept.push('<');
            continue;
        };
        let tag = &rest[..end];
        let name = tag.split(|letter: char| !letter.is_ascii_alphanumeric()).next().unwrap_or("");
        rest = &rest[end + 1..];
        if name.eq_ignore_ascii_case("br") {
            kept.push(' ');
        }
        let opaque = OPAQUE.iter().position(|opaque| opaque.eq_ignore_ascii_case(name));
        if let Some(opaque) = opaque.filter(|&opaque| !tag.ends_with('/') && !never_closed[opaque])
        {
            let closes = |&at: &usize| {
                let after = head(&rest[at + 2..], LONGEST_TAG);
                after.get(..name.len()).is_some_and(|other| other.eq_ignore_ascii_case(name))
                    && after[name.len()..].trim_start().starts_with('>')
            };
            match memmem::find_iter(rest.as_bytes(), "</").find(closes) {
                Some(close) => rest = &rest[close..],
                None => never_closed[opaque] = true,
            }
        }
    }
    kept + rest
}

#[derive(Clone, Copy, PartialEq)]
enum Bracket {
    Template,
    Link,
    Table,
}

/// An opening bracket, and where its closing one starts.
struct Span {
    bracket: Bracket,
    start: usize,
    close: Option<usize>,
}

fn pair_brackets(text: &[u8]) -> Vec<Span> {
    let (mut spans, mut open) = (Vec::<Span>::new(), [const { Vec::new() }; 3]);
    let (mut at, mut margin) = (0, true);
    while let Some(&[first, second]) = text[at..].first_chunk() {
        let mark = match (first, second) {
            (b'{', b'{') | (b'}', b'}') => Some(Bracket::Template),
            (b'[', b'[') | (b']', b']') => Some(Bracket::Link),
            (b'{', b'|') if margin => Some(Bracket::Table),
            (b'|', b'}') if margin && text.get(at + 2) != Some(&b'}') => Some(Bracket::Table),
            _ => None,
        };
        margin = first == b'\n' || (margin && matches!(first, b' ' | b':'));
        if let Some(bracket) = mark {
            if matches!(first, b'{' | b'[') {
                open[bracket as usize].push(spans.len());
                spans.push(Span { bracket, start: at, close: None });
            } else if let Some(span) = open[bracket as usize].pop() {
                spans[span].close = Some(at);
            }
        }
        at += 1 + usize::from(mark.is_some());
    }
    spans
}

/// Text without bold and italic marks, with its character references resolved.
fn plain(text: &str) -> String {
    tidy(&decode_html_entities(&text.replace("'''", "").replace("''", "")))
}

/// The pieces of text with `[[id|anchor]]` links: the text of each, and a link's id.
pub(super) fn pieces(text: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    text.split("[[").enumerate().flat_map(|(number, part)| {
        match part.split_once("]]").filter(|_| number > 0) {
            Some((link, after)) => {
                let (target, anchor) = link.split_once('|').unwrap_or((link, link));
                [(anchor, Some(target)), (after, None)]
            }
            None => [(part, None), ("", None)],
        }
    })
}

/// The first thing in a parameter's value that looks like an address.
fn address(value: &str) -> Option<String> {
    let value = head(value, LONGEST_TAG).lines().next()?;
    let value = value.split("}}").next()?;
    let value = if value.contains("{{") { value } else { value.split('|').next()? };
    let words = value.split(|letter: char| letter.is_whitespace() || "{}[]|=".contains(letter));
    let dotted = |word: &&str| word.split('.').filter(|part| part.len() > 1).count() > 1;
    words.into_iter().find(dotted).map(str::to_owned)
}

impl Article {
    pub fn parse(wikitext: &str, site: &Site) -> Self {
        let text = without_tags(wikitext);
        let mut article = Self { disambiguation: text.contains("__DISAMBIG__"), ..Self::default() };
        let mut categories = Vec::new();
        // Text before `done` is in the prose already, or is not prose.
        let (mut done, mut infobox_end) = (0, 0);
        for Span { bracket, start, close } in pair_brackets(text.as_bytes()) {
            let visible = start >= done;
            if visible {
                article.prose.push_str(&text[done..start]);
            }
            // MediaWiki shows what follows an unclosed bracket as ordinary text.
            let inside = close.map_or("", |close| &text[start + 2..close]);
            let mut end = close.unwrap_or(start) + 2;
            match bracket {
                _ if close.is_none() => {}
                Bracket::Template => {
                    let name = head(inside, LONGEST_TAG).split(['|', '\n']).next().unwrap_or("");
                    let arguments = &inside[name.len()..];
                    let name = tidy(&name.replace('_', " ")).to_lowercase();
                    if start >= infobox_end && article.infobox(&name, arguments) {
                        infobox_end = end;
                    }
                    article.template(&name, arguments, visible);
                }
                Bracket::Link if inside.len() <= LONGEST_LINK => {
                    let (target, label) = inside.split_once('|').unwrap_or((inside, ""));
                    let target = &decoded(target);
                    let space = target.split_once(':').map(|(space, name)| (space.trim(), name));
                    match space.map(|(space, name)| (space.to_lowercase(), name)) {
                        Some((space, name)) if is_space(&space, &["category", &site.category]) => {
                            categories.push(site.id(name).replace('_', " "));
                        }
                        Some((space, _)) if is_space(&space, &["file", "image", &site.file]) => {}
                        _ if label.is_empty() && is_translation(target) => {}
                        _ if inside.contains("[[")
                            || target.contains(['\n', '{', '[', ']', '|']) => {}
                        _ => {
                            let trail = site.trail(head(&text[end..], LONGEST_TAG));
                            let target = target.trim().trim_start_matches(':');
                            let shown = if label.is_empty() || label.contains("{{") {
                                target
                            } else {
                                label
                            };
                            let anchor = plain(&[shown, trail].concat());
                            article.link(site.id(target), anchor, visible);
                            end += trail.len();
                        }
                    }
                }
                Bracket::Link | Bracket::Table => {}
            }
            done = done.max(end);
        }
        article.prose.push_str(&text[done..]);
        article.types.append(&mut categories);
        article
    }

    fn link(&mut self, target: String, anchor: String, visible: bool) {
        let heads_item = visible && {
            let line = self.prose.bytes().rev().take(LONGEST_TAG).take_while(|&byte| byte != b'\n');
            line.take_while(|&byte| byte != b']').last() == Some(b'*')
        };
        if visible && target.is_empty() {
            self.prose.push_str(&anchor);
        } else if visible {
            self.prose.extend(["[[", &target, "|", &anchor, "]]"]);
        }
        if !target.is_empty() {
            self.links.push(Link { target, anchor, heads_item });
        }
    }

    fn infobox(&mut self, name: &str, arguments: &str) -> bool {
        let kind = match name {
            "taxobox" | "automatic taxobox" | "speciesbox" => "taxon",
            "chembox" => "chemical",
            _ => match name.strip_prefix("infobox") {
                Some(kind) => kind.trim(),
                None => return false,
            },
        };
        self.types.push(kind.to_owned());
        for (at, _) in arguments.match_indices('|') {
            let rest = &arguments[at + 1..];
            let key = head(rest, 40).split_once('=').map_or("", |(key, _)| key);
            if ["website", "homepage", "web"]
                .iter()
                .any(|name| name.eq_ignore_ascii_case(key.trim()))
            {
                self.websites.extend(address(&rest[key.len() + 1..]));
            }
        }
        true
    }

    fn template(&mut self, name: &str, arguments: &str, visible: bool) {
        // Others, such as "italic disambiguation", only format an ordinary article.
        self.disambiguation |= DISAMBIGUATION.split('|').any(|known| known == name)
            || (name.ends_with("disambiguation")
                && !["italic", "about", "other", "redirect"]
                    .iter()
                    .any(|word| name.contains(word)));
        let arguments = head(arguments, LONGEST_TAG);
        let shown = match name {
            "official website" | "official" | "official site" | "official url" => {
                return self.websites.extend(arguments.split('|').find_map(address));
            }
            "nowrap" | "nobr" | "nihongo" | "small" | "abbr" | "ill" => 1..2,
            "lang" | "transl" | "transliteration" => 2..3,
            "convert" | "cvt" => 1..3,
            _ => return,
        };
        if visible && !arguments.contains("{{") {
            let arguments: String = pieces(arguments).map(|piece| piece.0).collect();
            let words: Vec<_> = arguments.split('|').take(shown.end).skip(shown.start).collect();
            self.prose.push_str(&words.join(" "));
        }
    }

    /// The first paragraph, if it stands before the first heading, without its links.
    fn lead(&self) -> String {
        let is_prose = |line: &&str| {
            !line.starts_with(['*', '#', ':', ';', '|', '!', '}', '=', '_'])
                && line.contains(char::is_alphanumeric)
        };
        let lines = self.prose.lines().map(str::trim).take_while(|line| !line.starts_with('='));
        let lines: Vec<_> = lines.skip_while(|line| !is_prose(line)).take_while(is_prose).collect();
        pieces(&lines.join(" ")).map(|piece| piece.0).collect()
    }

    /// The first paragraph as plain text. Asides in brackets go, since without their templates
    /// (dates, pronunciations) only punctuation is left of them.
    pub fn opening(&self) -> String {
        let (mut kept, mut open) = (String::new(), Vec::new());
        for letter in plain(&self.lead()).chars() {
            match (letter, open.last()) {
                (')', Some(&start)) => {
                    kept.truncate(start);
                    open.pop();
                }
                ('(', _) => {
                    open.push(kept.len());
                    kept.push(letter);
                }
                _ => kept.push(letter),
            }
        }
        tidy(&kept).replace(" ,", ",").replace(" .", ".").replace(",,", ",")
    }

    /// The names in bold in the first paragraph, which by convention are the subject's.
    pub fn bold_names(&self) -> Vec<String> {
        let lead = self.lead();
        let parts: Vec<_> = lead.split("'''").collect();
        let closed = parts[..parts.len() - 1].iter().skip(1).step_by(2);
        closed.filter(|name| name.len() <= LONGEST_TAG).map(|name| plain(name)).collect()
    }
}

fn is_space(prefix: &str, names: &[&str]) -> bool {
    !prefix.is_empty() && names.contains(&prefix)
}

/// Whether a link leads to another language's wiki: `[[fr:Paris]]`, but not `[[CSI: Miami]]`.
fn is_translation(target: &str) -> bool {
    let prefix = target.split_once(':').map_or("", |(prefix, _)| prefix.trim());
    let code = prefix.split('-').next().unwrap_or_default();
    (2..=3).contains(&code.len()) && code.bytes().all(|byte| byte.is_ascii_lowercase())
}
