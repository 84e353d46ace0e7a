//! XML, a start tag at a time, and as a small tree where a reader asks for one. No entity but XML's own is expanded,
//! and no DTD is fetched.

mod element;
mod source;

use std::io::BufRead;
use std::path::Path;

pub(crate) use element::{Element, Node, escaped, is_allowed};
use lichen_core::{Error, Result};
use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};
use source::LimitedReader;
pub(crate) use source::encoding;

use crate::input::{self, MAX_BYTES};

pub(crate) const MAX_DEPTH: usize = 200;
/// The most bytes of an element that is read as a tree.
const MAX_UNIT_BYTES: u64 = 4 << 20;

pub(crate) struct Xml<'a> {
    pub path: &'a Path,
    reader: Reader<LimitedReader<'a>>,
    buffer: Vec<u8>,
    depth: usize,
    most_bytes: u64,
    /// Whether the file's DOCTYPE declares entities.
    has_entities: bool,
}

enum Step {
    Node(Node),
    Close,
    End,
}

impl<'a> Xml<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        Ok(Self::new(path, source::utf8(path)?, input::most_unpacked(path)))
    }

    /// A reader of `text`, whose spans are places in it. `path` names the file in errors.
    pub fn of_text(path: &'a Path, text: &'a str) -> Self {
        Self::new(path, Box::new(text.as_bytes()), u64::MAX)
    }

    fn new(path: &'a Path, source: Box<dyn BufRead + 'a>, most_bytes: u64) -> Self {
        let mut reader = Reader::from_reader(LimitedReader::new(source));
        reader.config_mut().expand_empty_elements = true;
        Self { path, reader, buffer: Vec::new(), depth: 0, most_bytes, has_entities: false }
    }

    pub fn root(&mut self) -> Result<Element> {
        self.start()?.ok_or_else(|| Error::in_file(self.path, "it holds no XML element; export it again"))
    }

    /// The next element at any depth, without its children.
    pub fn start(&mut self) -> Result<Option<Element>> {
        loop {
            // SDLXLIFF holds the whole original document in one text.
            self.reader.get_mut().room = MAX_BYTES;
            match self.step(MAX_BYTES)? {
                Step::Node(Node::Element(element)) => return Ok(Some(element)),
                Step::End => return Ok(None),
                _ => {}
            }
        }
    }

    /// The element that [`Xml::start`] has just given, with all that is in it.
    pub fn filled(&mut self, element: Element) -> Result<Element> {
        self.reader.get_mut().room = MAX_UNIT_BYTES;
        self.fill(element)
    }

    /// The root, with all that is in it.
    pub fn whole(&mut self) -> Result<Element> {
        let root = self.root()?;
        self.reader.get_mut().room = u64::MAX;
        self.fill(root)
    }

    fn fill(&mut self, mut element: Element) -> Result<Element> {
        loop {
            element.inner.end = self.position();
            match (self.step(MAX_UNIT_BYTES)?, element.children.last_mut()) {
                (Step::Node(Node::Element(child)), _) => element.children.push(Node::Element(self.fill(child)?)),
                (Step::Node(Node::Text(more)), Some(Node::Text(text))) => *text += &more,
                (Step::Node(node), _) => element.children.push(node),
                (Step::Close | Step::End, _) => break,
            }
        }
        element.span.end = self.position();
        Ok(element)
    }

    fn position(&self) -> usize {
        self.reader.buffer_position() as usize
    }

    fn step(&mut self, limit: u64) -> Result<Step> {
        let path = self.path;
        let start = self.position();
        let line = self.reader.get_ref().line;
        let refuse = |problem: &str| Error::at_line(path, line, problem);
        let malformed = |cause: quick_xml::Error| refuse(&format!("{cause}; correct the XML, or export it again"));
        self.buffer.clear();
        let event = self.reader.read_event_into(&mut self.buffer);
        if self.reader.get_ref().room == 0 {
            return Err(refuse(&format!("the element here is over {} MiB; split its text", limit >> 20)));
        }
        if self.reader.buffer_position() > self.most_bytes {
            return Err(input::unpacks_too_far(path));
        }
        let span = start..self.reader.buffer_position() as usize;
        Ok(Step::Node(match event {
            Ok(Event::Start(_)) if self.depth == MAX_DEPTH => {
                return Err(refuse(&format!(
                    "elements are nested over {MAX_DEPTH} deep here; close those that are open"
                )));
            }
            Ok(Event::Start(tag)) => {
                self.depth += 1;
                let attributes = attributes(&tag, self.has_entities).map_err(malformed)?;
                let name = tag.name().as_ref().to_owned();
                let inner = span.end..span.end;
                let depth = self.depth - 1;
                Node::Element(Element { name, attributes, children: Vec::new(), span, inner, line, depth })
            }
            Ok(Event::End(_)) => {
                self.depth -= 1;
                return Ok(Step::Close);
            }
            Ok(Event::Eof) if self.depth > 0 => {
                return Err(refuse("the file ends inside an element; get a whole copy"));
            }
            Ok(Event::Eof) => return Ok(Step::End),
            Ok(Event::Text(text)) => Node::Text(text.xml10_content().into_owned()),
            Ok(Event::CData(text)) => Node::Text(text.xml10_content().into_owned()),
            Ok(Event::GeneralRef(name)) => {
                match (name.resolve_char_ref().map_err(malformed)?, resolve_xml_entity(&name)) {
                    (Some(character), _) => Node::Text(character.into()),
                    (_, Some(text)) => Node::Text(text.into()),
                    _ if self.has_entities => Node::Entity(span),
                    _ => {
                        let name: String = name.chars().take(20).collect();
                        return Err(refuse(&format!(
                            "XML has no entity &{name}; so write its character, or &amp; for an &"
                        )));
                    }
                }
            }
            Ok(Event::DocType(text)) => {
                self.has_entities = text.contains("<!ENTITY");
                Node::Comment(span)
            }
            Ok(_) => Node::Comment(span),
            Err(quick_xml::Error::Io(cause)) => {
                return Err(input::read_error(path, std::io::Error::new(cause.kind(), cause)));
            }
            Err(quick_xml::Error::Encoding(_)) => {
                let problem = "the text from here on is not in the encoding that the file declares, or UTF-8 if none";
                return Err(refuse(&format!("{problem}; save it in that, or correct its <?xml encoding=\"...\"?>")));
            }
            Err(cause) => return Err(malformed(cause)),
        }))
    }
}

fn attributes(tag: &BytesStart, has_entities: bool) -> quick_xml::Result<Vec<(String, String)>> {
    let mut all = Vec::new();
    for attribute in tag.attributes() {
        let attribute = attribute?;
        let value = match attribute.normalized_value(XmlVersion::Implicit1_0) {
            Err(_) if has_entities => attribute.value,
            value => value?,
        };
        all.push((attribute.key.as_ref().to_owned(), value.into_owned()));
    }
    Ok(all)
}
