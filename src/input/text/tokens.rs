//! Cuts JSON, and lists as programming languages write them, into tokens.

use super::scanner::{Place, Scanner};
use super::value::{coordinate, quoted};
use crate::error::{Error, Result};
use crate::message::Message;

const MAX_DEPTH: usize = 64;

/// The longest word, and the most of a string that is held at once.
const MAX_TEXT_BYTES: usize = 1 << 12;

/// How far a preview sees.
const PREVIEW_BYTES: usize = 1 << 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// With its bracket. A name before it, as in `vec![` or `Point(`, is dropped.
    Open(u8),
    Close,
    Comma,
    Semicolon,
    /// `:` or `=`.
    Colon,
    Word,
    String,
    End,
}

struct Bracket {
    closer: u8,
    place: Place,
    /// A call such as `np.array(…)` or `np.int64(…)`, which stands for its first argument.
    is_conversion: bool,
}

/// Brackets are checked as they pass, so every `Open` gets its `Close` before `End`.
pub struct Tokens<'a> {
    pub scanner: Scanner<'a>,
    /// Of the last word or string.
    pub text: Vec<u8>,
    /// Of the last token.
    pub place: Place,
    open: Vec<Bracket>,
    /// The quote that will end a string of which only a part has been read.
    open_quote: Option<u8>,
    again: Option<Token>,
}

fn is_in_word(byte: u8) -> bool {
    byte > b' ' && !b",;:=\"'[](){}".contains(&byte)
}

fn is_conversion(name: &[u8]) -> bool {
    let name = name.rsplit(|&byte| byte == b'.').next().unwrap_or(name);
    let stem = &name[..name.iter().take_while(|byte| byte.is_ascii_alphabetic()).count()];
    matches!(stem, b"array" | b"asarray" | b"tensor" | b"int" | b"uint" | b"float" | b"bool")
}

impl<'a> Tokens<'a> {
    pub fn new(scanner: Scanner<'a>) -> Self {
        let place = scanner.place();
        Self { scanner, text: Vec::new(), place, open: Vec::new(), open_quote: None, again: None }
    }

    /// The coming tokens, without moving on. They end with an error where sight does.
    pub fn preview(&mut self) -> Result<Tokens<'_>> {
        let reading = self.scanner.reading;
        let bytes = self.scanner.ahead(PREVIEW_BYTES)?;
        Ok(Tokens::new(Scanner::new(&bytes[..bytes.len().min(PREVIEW_BYTES)], reading)))
    }

    /// How many brackets are open.
    pub fn depth(&self) -> usize {
        self.open.iter().filter(|bracket| !bracket.is_conversion).count()
    }

    pub fn fault(&self, cause: impl Into<Message>) -> Error {
        self.place.fault(self.scanner.reading, cause)
    }

    pub fn unexpected(&self, found: Token, wanted: &str) -> Error {
        let found = match found {
            Token::Open(bracket) => quoted(&[bracket]),
            Token::Word | Token::String => quoted(&self.text),
            Token::Close => "a closing bracket".into(),
            Token::Comma => "a comma".into(),
            Token::Semicolon => "a semicolon".into(),
            Token::Colon => "a colon or an equals sign".into(),
            Token::End => "the end".into(),
        };
        self.fault(format_args!("expected {wanted}, but found {found}"))
    }

    /// The last word or string, as a coordinate.
    pub fn coordinate(&self) -> Result<i64> {
        let cell = self.scanner.reading.options.cell;
        coordinate(&self.text, false, cell).map_err(|cause| self.fault(cause))
    }

    /// Makes the last token the next as well.
    pub fn put_back(&mut self, token: Token) {
        self.again = Some(token);
    }

    pub fn next(&mut self) -> Result<Token> {
        if let Some(token) = self.again.take() {
            return Ok(token);
        }
        while self.more_of_string()? {}
        let mut is_in_options = false;
        loop {
            let is_converting = self.open.last().is_some_and(|bracket| bracket.is_conversion);
            match self.next_with_conversions()? {
                None => is_in_options = false,
                Some(Token::Comma) if is_converting => is_in_options = true,
                Some(token @ Token::Open(_)) if is_in_options => {
                    return Err(self.unexpected(token, "an option such as dtype=bool"));
                }
                Some(_) if is_in_options => while self.more_of_string()? {},
                Some(token) => return Ok(token),
            }
        }
    }

    /// `None` for a bracket of a conversion, and for a type's name.
    fn next_with_conversions(&mut self) -> Result<Option<Token>> {
        let Some(byte) = self.skip_blanks()? else {
            let Some(Bracket { place, .. }) = self.open.last() else { return Ok(Some(Token::End)) };
            let cause = "this bracket is never closed; is the file cut off?";
            return Err(place.fault(self.scanner.reading, cause));
        };
        self.place = self.scanner.place();
        if is_in_word(byte) {
            return self.word();
        }
        self.scanner.advance(1);
        Ok(Some(match byte {
            b',' => Token::Comma,
            b';' => Token::Semicolon,
            b':' | b'=' => Token::Colon,
            b'[' | b'(' | b'{' => return self.push(byte, false),
            b']' | b')' | b'}' => match self.open.pop() {
                Some(open) if open.closer == byte => {
                    return Ok((!open.is_conversion).then_some(Token::Close));
                }
                Some(Bracket { place, .. }) => {
                    let cause = format!("this bracket does not match the one at {place}");
                    return Err(self.fault(cause));
                }
                None => return Err(self.fault("this bracket closes nothing")),
            },
            b'"' | b'\'' => {
                self.open_quote = Some(byte);
                self.more_of_string()?;
                Token::String
            }
            _ => return Err(self.fault(format_args!("{} is not text", quoted(&[byte])))),
        }))
    }

    fn push(&mut self, bracket: u8, is_conversion: bool) -> Result<Option<Token>> {
        if self.open.len() == MAX_DEPTH {
            return Err(self.fault(format_args!("brackets are nested more than {MAX_DEPTH} deep")));
        }
        let closer = match bracket {
            b'[' => b']',
            b'(' => b')',
            _ => b'}',
        };
        self.open.push(Bracket { closer, place: self.place, is_conversion });
        Ok((!is_conversion).then_some(Token::Open(bracket)))
    }

    fn word(&mut self) -> Result<Option<Token>> {
        let bytes = self.scanner.ahead(MAX_TEXT_BYTES + 8)?;
        let length =
            bytes.iter().take(MAX_TEXT_BYTES).take_while(|&&byte| is_in_word(byte)).count();
        let (word, rest) = bytes.split_at(length);
        self.text.clear();
        self.text.extend_from_slice(word);
        let is_name = word[0].is_ascii_alphabetic() || word[0] == b'&';
        match rest {
            _ if length == MAX_TEXT_BYTES => {
                Err(self.fault(format_args!("{} is too long", quoted(&self.text))))
            }
            [b'[', b']', ..] if is_name && !word.ends_with(b"!") => {
                let pairs = rest.chunks(2).take_while(|pair| pair == b"[]").count();
                self.scanner.advance(length + 2 * pairs);
                Ok(None)
            }
            &[bracket @ (b'[' | b'(' | b'{'), ..] if is_name => {
                self.scanner.advance(length + 1);
                self.push(bracket, bracket == b'(' && is_conversion(&self.text))
            }
            _ => {
                let is_new = word == b"new"
                    && matches!(rest, [b' ', next, ..] if next.is_ascii_alphabetic());
                self.scanner.advance(length);
                Ok((!is_new).then_some(Token::Word))
            }
        }
    }

    /// Puts the next part of the current string in `text`, if there is one. Escapes stay as typed.
    pub fn more_of_string(&mut self) -> Result<bool> {
        let Some(quote) = self.open_quote else { return Ok(false) };
        let bytes = self.scanner.ahead(MAX_TEXT_BYTES + 2)?;
        let limit = bytes.len().min(MAX_TEXT_BYTES);
        let mut length = 0;
        let is_closed = loop {
            let Some(found) =
                memchr::memchr3(quote, b'\\', b'\n', &bytes[length.min(limit)..limit])
            else {
                length = length.max(limit);
                break false;
            };
            length += found;
            match bytes[length..] {
                [b'\\', b'\n', ..] | [b'\n', ..] | [b'\\'] => {
                    return Err(self.fault("this quote is never closed"));
                }
                [b'\\', ..] => length += 2,
                _ => break true,
            }
        };
        self.text.clear();
        self.text.extend_from_slice(&bytes[..length]);
        self.scanner.advance(length + usize::from(is_closed));
        self.open_quote = self.open_quote.filter(|_| !is_closed);
        Ok(true)
    }

    /// Whether `text` is all of the last word or string.
    pub fn is_whole(&self) -> bool {
        self.open_quote.is_none()
    }

    /// Moves past white space, comments and code fences, and gives the byte that follows.
    #[inline]
    fn skip_blanks(&mut self) -> Result<Option<u8>> {
        loop {
            match self.scanner.ahead(3)? {
                [b' ' | b'\t' | 0x1a, ..] => self.scanner.advance(1),
                [b'\n', ..] => self.scanner.advance_lines(1, 1),
                [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => {
                    self.scanner.skip_line()?
                }
                [b'/', b'*', ..] => self.skip_block_comment()?,
                bytes => return Ok(bytes.first().copied()),
            }
        }
    }

    fn skip_block_comment(&mut self) -> Result<()> {
        self.place = self.scanner.place();
        self.scanner.advance(2);
        loop {
            let bytes = self.scanner.ahead(2)?;
            match (memchr::memmem::find(bytes, b"*/"), bytes.len()) {
                (Some(end), _) => break self.scanner.pass(end + 2),
                (None, 0 | 1) => return Err(self.fault("this comment is never closed")),
                (None, length) => self.scanner.pass(length - 1),
            }
        }
        Ok(())
    }

    /// Moves past the value that starts with `first`.
    pub fn skip_value(&mut self, first: Token) -> Result<()> {
        let mut depth = usize::from(matches!(first, Token::Open(_)));
        while depth > 0 {
            match self.next()? {
                Token::Open(_) => depth += 1,
                Token::Close => depth -= 1,
                _ => {}
            }
        }
        Ok(())
    }

    /// Within an object: moves to the next value, with its key in `key`, or past the end.
    pub fn next_key(&mut self, key: &mut Vec<u8>) -> Result<bool> {
        let mut token = self.next()?;
        if token == Token::Comma {
            token = self.next()?;
        }
        match token {
            Token::Close => return Ok(false),
            Token::Word | Token::String => std::mem::swap(key, &mut self.text),
            _ => return Err(self.unexpected(token, "a key")),
        }
        match self.next()? {
            Token::Colon => Ok(true),
            token => Err(self.unexpected(token, "a colon")),
        }
    }
}
