//! The prose of a Markdown source, and where each piece of it stands.

use std::ops::Range;

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

/// A piece of a source.
#[derive(Debug, PartialEq, Eq)]
pub struct Piece {
    /// Its code points.
    pub range: Range<usize>,
    /// What it reads as, with a blank line for the edge of a block; nothing for HTML.
    pub text: Option<String>,
}

fn is_inline(tag: TagEnd) -> bool {
    use TagEnd::{Emphasis, Link, Strikethrough, Strong};
    matches!(tag, Emphasis | Strong | Strikethrough | Link)
}

fn is_hidden(tag: TagEnd) -> bool {
    matches!(tag, TagEnd::CodeBlock | TagEnd::MetadataBlock(_) | TagEnd::Image)
}

/// The pieces of CommonMark with GitHub's extensions, in order. Code blocks, front matter, images
/// and addresses give none.
pub fn pieces(source: &str) -> Vec<Piece> {
    let mut options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_TASKLISTS
        | Options::ENABLE_GFM;
    // Further down, the parser would take the text between two rules for front matter too.
    let mut front_matter = Options::empty();
    front_matter.set(Options::ENABLE_YAML_STYLE_METADATA_BLOCKS, source.starts_with("---"));
    front_matter.set(Options::ENABLE_PLUSES_DELIMITED_METADATA_BLOCKS, source.starts_with("+++"));
    options.set(Options::ENABLE_MATH, source.contains("$$"));
    let body = match Parser::new_ext(source, front_matter).into_offset_iter().next() {
        Some((Event::Start(Tag::MetadataBlock(_)), range)) if range.start == 0 => range.end,
        _ => 0,
    };

    let (mut pieces, mut hidden) = (Vec::new(), 0usize);
    let (mut byte, mut point) = (0, 0);
    let mut point_at = |to: usize| {
        point += source[byte..to.max(byte)].chars().count();
        byte = to.max(byte);
        point
    };
    for (event, range) in Parser::new_ext(&source[body..], options).into_offset_iter() {
        let mut range = body + range.start..body + range.end;
        let edge = |tag| if tag == TagEnd::Image { " " } else { "\n\n" };
        let text = match event {
            Event::Start(tag) if is_inline(tag.to_end()) => continue,
            Event::End(tag) if is_inline(tag) => continue,
            Event::Start(tag) => {
                hidden += usize::from(is_hidden(tag.to_end()));
                range = 0..0;
                Some(edge(tag.to_end()).into())
            }
            Event::End(tag) => {
                hidden -= usize::from(is_hidden(tag));
                range = 0..0;
                Some(edge(tag).into())
            }
            _ if hidden > 0 => continue,
            Event::Text(text) => Some(text.into_string()),
            Event::Code(_) => {
                let code = &source[range.clone()];
                let ticks = code.len() - code.trim_start_matches('`').len();
                range = range.start + ticks..range.end - ticks;
                source.get(range.clone()).map(str::to_owned)
            }
            Event::InlineMath(_) => Some(source[range.clone()].to_owned()),
            Event::Html(_) | Event::InlineHtml(_) => None,
            Event::SoftBreak | Event::HardBreak => Some("\n".into()),
            Event::Rule | Event::DisplayMath(_) => Some("\n\n".into()),
            Event::FootnoteReference(_) | Event::TaskListMarker(_) => continue,
        };
        pieces.push(Piece { range: point_at(range.start)..point_at(range.end), text });
    }
    pieces
}
