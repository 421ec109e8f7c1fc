//! Strict reading. Adobe's parser skips what it does not understand, and what is skipped
//! could be a person's date, or be lost when the sidecar is saved.

use std::{collections::HashSet, fs, io, path::Path};

use roxmltree::Document;
use xmlparser::{ElementEnd, Token};
use xmp_toolkit::{XmpMeta, xmp_ns};

const MAX_BYTES: u64 = 16 << 20;
const MAX_DEPTH: usize = 100;

/// Each message reads on from the sidecar's name.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    #[error("cannot be read: {0}")]
    Io(io::Error),
    #[error("is a link or a folder, not a regular file")]
    NotAFile,
    #[error("is over {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error("is malformed: {0}")]
    Malformed(String),
}

pub struct Sidecar {
    pub bytes: Vec<u8>,
    pub packet: XmpMeta,
}

impl Sidecar {
    /// `None` when there is no such file.
    pub fn read(path: &Path) -> Result<Option<Self>, ReadError> {
        match path.symlink_metadata() {
            Err(error)
                if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::InvalidFilename) =>
            {
                return Ok(None);
            }
            Err(error) => return Err(ReadError::Io(error)),
            Ok(file) if !file.is_file() => return Err(ReadError::NotAFile),
            Ok(file) if file.len() > MAX_BYTES => return Err(ReadError::TooLarge),
            Ok(_) => {}
        }
        let bytes = fs::read(path).map_err(ReadError::Io)?;
        let packet = parse(&encoding_rs::UTF_8.decode(&bytes).0)?;
        Ok(Some(Self { bytes, packet }))
    }

    /// Fails unless saving the packet again would keep every value in the file.
    pub fn ensure_understood(&self) -> Result<(), ReadError> {
        let (text, _, is_garbled) = encoding_rs::UTF_8.decode(&self.bytes);
        if is_garbled {
            return Err(malformed("it is neither UTF-8 nor UTF-16"));
        }
        if trim(&text).is_empty() {
            return Ok(());
        }
        let saved = self.packet.to_string_with_options(Default::default()).map_err(malformed)?;
        let (before, after) = (document(&text)?, document(&saved)?);
        let kept: HashSet<_> = values(&after).collect();
        match values(&before).find(|value| !kept.contains(value)) {
            Some(lost) => Err(malformed(format!("the value \"{lost}\" is not valid XMP, and would be lost"))),
            None => Ok(()),
        }
    }
}

pub fn parse(text: &str) -> Result<XmpMeta, ReadError> {
    if trim(text).is_empty() {
        return XmpMeta::new().map_err(malformed);
    }
    let xml = document(text)?;
    let root = xml.root_element();
    if !root.descendants().any(|node| node.has_tag_name((xmp_ns::RDF, "RDF")))
        && root.tag_name().name() != "xmpmeta"
    {
        return Err(malformed("it is XML, but not XMP"));
    }
    // Without the declaration, which may name the encoding that the text had before decoding.
    xml.input_text()[root.range()].parse().map_err(malformed)
}

fn malformed(cause: impl ToString) -> ReadError {
    ReadError::Malformed(cause.to_string())
}

/// Writers pad packets with blanks and zero bytes.
fn trim(text: &str) -> &str {
    text.trim_matches(|character: char| character == '\0' || character.is_whitespace())
}

fn document(text: &str) -> Result<Document<'_>, ReadError> {
    if depth(text) > MAX_DEPTH {
        return Err(malformed(format!("it is nested more than {MAX_DEPTH} deep")));
    }
    Document::parse(trim(text)).map_err(malformed)
}

/// Both parsers recurse, so deep nesting would overflow the stack.
fn depth(text: &str) -> usize {
    let depths = xmlparser::Tokenizer::from(trim(text)).map_while(Result::ok).scan(0usize, |depth, token| {
        match token {
            Token::ElementEnd { end: ElementEnd::Open, .. } => *depth += 1,
            Token::ElementEnd { end: ElementEnd::Close(..), .. } => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    depths.max().unwrap_or(0)
}

fn values<'a>(xml: &'a Document) -> impl Iterator<Item = &'a str> {
    let is_data = |attribute: &roxmltree::Attribute| {
        !matches!(attribute.namespace(), None | Some(xmp_ns::RDF | xmp_ns::XML | "adobe:ns:meta/"))
    };
    let attributes = xml
        .descendants()
        .flat_map(|node| node.attributes())
        .filter(is_data)
        .map(|attribute| attribute.value());
    let texts = xml.descendants().filter(|node| node.is_text()).filter_map(|node| node.text());
    attributes.chain(texts).map(str::trim).filter(|value| !value.is_empty())
}
