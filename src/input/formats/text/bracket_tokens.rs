//! Splits JSON, and the list literals of programming languages, into tokens.

use super::scanner::{Location, Scanner};
use super::value::quoted;
use crate::error::{Error, Result};
use crate::message::Message;

const MAX_DEPTH: usize = 64;

/// The maximum length of a word. A longer string is read in several parts.
const MAX_TEXT_BYTES: usize = 1 << 12;

const PREVIEW_BYTES: usize = 1 << 18;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Token {
    /// `[`, `(` or `{`.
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

/// A tokenizer that checks brackets, so every `Open` is followed by its `Close` before `End`.
pub struct Tokens<'a> {
    pub scanner: Scanner<'a>,
    /// The text of the last word or string.
    pub text: Vec<u8>,
    /// The location of the last token.
    pub location: Location,
    open_brackets: Vec<(u8, Location)>,
    /// The quote that will end the current string, if only a part of that has been read.
    open_quote: Option<u8>,
    put_back: Option<Token>,
}

pub fn is_word_byte(byte: u8) -> bool {
    byte > b' ' && !b",;:=\"'[](){}".contains(&byte)
}

impl<'a> Tokens<'a> {
    pub fn new(scanner: Scanner<'a>) -> Self {
        let location = scanner.location();
        let (text, open_brackets) = Default::default();
        Self { scanner, text, location, open_brackets, open_quote: None, put_back: None }
    }

    /// Returns a tokenizer over a copy of the next 256 KiB. Its errors can be ignored: either the
    /// copy was cut off, or this tokenizer will meet the same error.
    pub fn preview(&mut self) -> Result<Tokens<'_>> {
        let reading = self.scanner.reading;
        Ok(Tokens::new(Scanner::new(self.scanner.peek_at_most(PREVIEW_BYTES)?, reading)))
    }

    /// The number of open brackets.
    pub fn depth(&self) -> usize {
        self.open_brackets.len()
    }

    pub fn error(&self, cause: impl Into<Message>) -> Error {
        self.location.error(self.scanner.reading, cause)
    }

    pub fn unexpected(&self, found: Token, expected: &str) -> Error {
        let found = match found {
            Token::Open(bracket) => quoted(&[bracket]),
            Token::Word | Token::String => quoted(&self.text),
            Token::Close => "a closing bracket".into(),
            Token::Comma => "a comma".into(),
            Token::Semicolon => "a semicolon".into(),
            Token::Colon => "a colon or an equals sign".into(),
            Token::End => "the end".into(),
        };
        self.error(format_args!("expected {expected}, but found {found}"))
    }

    /// Makes [`Self::next`] return the last token again.
    pub fn put_back(&mut self, token: Token) {
        self.put_back = Some(token);
    }

    pub fn next(&mut self) -> Result<Token> {
        if let Some(token) = self.put_back.take() {
            return Ok(token);
        }
        while self.continue_string()? {}
        let Some(byte) = self.skip_blanks()? else {
            let Some((_, location)) = self.open_brackets.last() else { return Ok(Token::End) };
            let cause = "this bracket is never closed; is the file cut off?";
            return Err(location.error(self.scanner.reading, cause));
        };
        self.location = self.scanner.location();
        if is_word_byte(byte) {
            return self.read_word();
        }
        self.scanner.advance(1);
        match byte {
            b',' => Ok(Token::Comma),
            b';' => Ok(Token::Semicolon),
            b':' | b'=' => Ok(Token::Colon),
            b'[' | b'(' | b'{' if self.depth() == MAX_DEPTH => {
                Err(self.error(format_args!("brackets are nested more than {MAX_DEPTH} deep")))
            }
            b'[' | b'(' | b'{' => {
                self.open_brackets.push((byte, self.location));
                Ok(Token::Open(byte))
            }
            b']' | b')' | b'}' => match self.open_brackets.pop() {
                Some((open, _)) if matches!(&[open, byte], b"[]" | b"()" | b"{}") => {
                    Ok(Token::Close)
                }
                Some((_, open)) => {
                    Err(self.error(format_args!("this bracket does not match the one at {open}")))
                }
                None => Err(self.error("this bracket closes nothing")),
            },
            b'"' | b'\'' => {
                self.open_quote = Some(byte);
                self.continue_string().map(|_| Token::String)
            }
            _ => Err(self.error(format_args!("{} is not text", quoted(&[byte])))),
        }
    }

    fn read_word(&mut self) -> Result<Token> {
        let bytes = self.scanner.peek_at_most(MAX_TEXT_BYTES)?;
        let length = bytes.iter().take_while(|&&byte| is_word_byte(byte)).count();
        bytes[..length].clone_into(&mut self.text);
        if length == MAX_TEXT_BYTES {
            return Err(self.error(format_args!("{} is too long", quoted(&self.text))));
        }
        if self.text.starts_with(b"/*") {
            return Err(self.error("a comment must start with // or #, not with /*"));
        }
        self.scanner.advance(length);
        Ok(Token::Word)
    }

    /// Reads the next part of the current string into `text`, or returns false if there is none.
    /// Escapes are not decoded.
    pub fn continue_string(&mut self) -> Result<bool> {
        let Some(quote) = self.open_quote else { return Ok(false) };
        let bytes = self.scanner.peek(MAX_TEXT_BYTES + 2)?;
        let limit = bytes.len().min(MAX_TEXT_BYTES);
        let mut length = 0;
        while length < limit && self.open_quote.is_some() {
            let rest = &bytes[length..limit];
            length += memchr::memchr3(quote, b'\\', b'\n', rest).unwrap_or(rest.len());
            match bytes[length..] {
                _ if length == limit => {}
                [b'\\', b'\n', ..] | [b'\n', ..] | [b'\\'] => {
                    return Err(self.error("this quote is never closed"));
                }
                [b'\\', ..] => length += 2,
                _ => self.open_quote = None,
            }
        }
        bytes[..length].clone_into(&mut self.text);
        self.scanner.advance(length + usize::from(self.open_quote.is_none()));
        Ok(true)
    }

    /// Whether the last token, `token`, is a word or a string that `text` holds completely.
    pub fn is_scalar(&self, token: Token) -> bool {
        matches!(token, Token::Word | Token::String) && self.open_quote.is_none()
    }

    /// Skips white space, comments and code fences, and returns the byte that follows.
    #[inline]
    pub fn skip_blanks(&mut self) -> Result<Option<u8>> {
        loop {
            match self.scanner.peek(3)? {
                [b' ' | b'\t', ..] => self.scanner.advance(1),
                [b'\n', ..] => self.scanner.advance_lines(1, 1),
                [b'#', ..] | [b'/', b'/', ..] | [b'`', b'`', b'`', ..] => {
                    self.scanner.skip_line()?
                }
                bytes => return Ok(bytes.first().copied()),
            }
        }
    }

    /// Skips tokens until only `depth` brackets are open.
    pub fn skip_to_depth(&mut self, depth: usize) -> Result<()> {
        while self.depth() > depth {
            self.next()?;
        }
        Ok(())
    }

    /// Skips the next word, string, list or object.
    pub fn skip_value(&mut self) -> Result<()> {
        match self.next()? {
            Token::Word | Token::String => Ok(()),
            Token::Open(_) => self.skip_to_depth(self.depth() - 1),
            token => Err(self.unexpected(token, "a value")),
        }
    }

    /// Reads an object's next key into `key` and skips its colon, or returns false at its end.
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
