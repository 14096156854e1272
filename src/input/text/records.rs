//! Walks the rows or points of a bracketed list, and the cells of each row.

use super::outline::{Container, is_usual_key, starts_records};
use super::tokens::{Token, Tokens};
use super::value::{not_a_value, quoted};
use crate::error::Result;
use crate::input::{Reading, doubts};

pub struct Records<'a> {
    pub tokens: Tokens<'a>,
    pub reading: &'a Reading,
    container: Container,
    /// A row has ended inside its brackets, as in MATLAB's `[1 0; 0 1]`.
    is_in_matrix: bool,
    /// The line of the last cell, unless a comma has followed it or the row has none yet.
    after_cell: Option<u64>,
    /// Whether commas part this row's cells, once that is known.
    has_commas: Option<bool>,
    count: u64,
}

impl<'a> Records<'a> {
    /// Moves to just before the first record.
    pub fn open(mut tokens: Tokens<'a>, container: Container) -> Result<Self> {
        let reading = tokens.scanner.reading;
        match container {
            Container::Bare => {}
            Container::List => drop(tokens.next()?),
            Container::Object => {
                let key = find_list(&mut tokens)?;
                if tokens.depth() > 2 || !is_usual_key(&key) {
                    reading.note(format_args!("the list under the key {} was read", quoted(&key)));
                }
            }
        }
        let (after_cell, has_commas, count) = Default::default();
        Ok(Self { tokens, reading, container, is_in_matrix: false, after_cell, has_commas, count })
    }

    /// Moves into the next record, which starts with a quote or else with a bracket.
    pub fn next_record(&mut self, is_string: bool) -> Result<bool> {
        (self.after_cell, self.has_commas) = (None, None);
        let mut commas = 0;
        loop {
            match self.tokens.next()? {
                Token::Close if self.is_in_matrix => self.is_in_matrix = false,
                token if self.is_in_matrix => break self.tokens.put_back(token),
                Token::Close | Token::End => return Ok(false),
                Token::Comma | Token::Semicolon if commas == 0 && self.count > 0 => commas += 1,
                Token::String if is_string => break,
                Token::Open(_) if !is_string => break,
                Token::Word if self.tokens.text == b"..." => {
                    return Err(self.tokens.fault(not_a_value(b"...")));
                }
                token => {
                    let wanted =
                        if is_string { "a row in quotes" } else { "a row or a point in brackets" };
                    return Err(self.tokens.unexpected(token, wanted));
                }
            }
        }
        self.count += 1;
        Ok(true)
    }

    /// Whether there was just one row, with no list around it.
    pub fn is_flat(&self) -> bool {
        self.container == Container::Bare && self.count == 1
    }

    /// After a cell: moves past a comma that follows it directly, if this row may have one.
    #[inline]
    pub fn skip_comma(&mut self) -> bool {
        let length = match self.tokens.scanner.ready() {
            _ if self.has_commas == Some(false) => return false,
            [b',', b' ', ..] => 2,
            [b',', ..] => 1,
            _ => return false,
        };
        self.tokens.scanner.advance(length);
        (self.after_cell, self.has_commas) = (None, Some(true));
        true
    }

    /// Puts the row's next cell in `tokens.text`, or moves past the row's end.
    pub fn next_cell(&mut self) -> Result<bool> {
        let may_be_matrix =
            self.container == Container::Bare && (self.count == 1 || self.is_in_matrix);
        loop {
            let token = self.tokens.next()?;
            let line = self.tokens.place.line;
            match (token, self.after_cell) {
                (Token::Close, _) => {
                    self.is_in_matrix = false;
                    return Ok(false);
                }
                (Token::Semicolon, Some(_)) if may_be_matrix => break,
                (Token::Word | Token::String, Some(last)) if may_be_matrix && line > last => {
                    break self.tokens.put_back(token);
                }
                (Token::Comma, Some(_)) if self.has_commas != Some(false) => {
                    (self.after_cell, self.has_commas) = (None, Some(true));
                }
                (Token::Word | Token::String, Some(_)) if self.has_commas == Some(true) => {
                    return Err(self.tokens.unexpected(token, "a comma"));
                }
                (Token::Word | Token::String, after_cell) if self.tokens.is_whole() => {
                    self.has_commas = self.has_commas.or(after_cell.map(|_| false));
                    self.after_cell = Some(line);
                    return Ok(true);
                }
                (Token::Open(_), _) => {
                    return Err(self.tokens.fault(
                        "lists are nested too deep: a board has 2 dimensions, not 3 or more",
                    ));
                }
                _ => return Err(self.tokens.unexpected(token, "a value")),
            }
        }
        self.is_in_matrix = true;
        Ok(false)
    }

    /// Checks what follows the list.
    pub fn close(mut self) -> Result<()> {
        let mut has_other_list = false;
        let mut recent = [Token::Close; 2];
        loop {
            let is_outside = self.tokens.depth() == 0;
            let token = self.tokens.next()?;
            match token {
                Token::End => break,
                Token::Comma | Token::Semicolon => {}
                // `other = […]` is a further list too.
                Token::Open(_) if is_outside && self.count > 0 => has_other_list = true,
                Token::Word | Token::Colon if is_outside && self.is_assignment(token)? => {}
                _ if is_outside => return Err(self.tokens.unexpected(token, "the end")),
                _ => {
                    has_other_list |= matches!(recent, [Token::Colon, Token::Open(b'[')])
                        && starts_records(token, &self.tokens.text)
                }
            }
            recent = [recent[1], token];
        }
        if has_other_list {
            doubts::only_the_first(self.reading, "lists");
        }
        Ok(())
    }

    fn is_assignment(&mut self, token: Token) -> Result<bool> {
        let rest = self.tokens.scanner.line_start()?;
        let has_bracket = rest.iter().any(|byte| b"[({".contains(byte));
        Ok(has_bracket && (token == Token::Colon || rest.contains(&b'=')))
    }
}

/// Moves into an object's first list of rows or points, and gives its key.
fn find_list(tokens: &mut Tokens<'_>) -> Result<Vec<u8>> {
    let mut key = Vec::new();
    let mut previous = Token::End;
    loop {
        let token = tokens.next()?;
        match token {
            Token::Word | Token::String => std::mem::swap(&mut key, &mut tokens.text),
            Token::Open(b'[') if previous == Token::Colon => {
                let mut preview = tokens.preview()?;
                let is_found = match preview.next() {
                    Ok(first) => starts_records(first, &preview.text),
                    Err(_) => is_usual_key(&key),
                };
                if is_found {
                    return Ok(key);
                }
            }
            Token::End => return Err(tokens.fault("the object holds no list of rows or of points")),
            _ => {}
        }
        previous = token;
    }
}
