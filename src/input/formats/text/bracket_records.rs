//! Iterates over the records of a list in brackets, and their cells. A record is a row or a point.

use super::bracket_tokens::{Token, Tokens};
use super::lines::has_only_marks;
use super::value::{is_number, not_a_value, quoted};
use crate::error::Result;
use crate::input::{Reading, ambiguity};

/// What encloses the records.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Enclosure {
    /// `[0,0], [0,1]`, or JSON Lines.
    Nothing,
    List,
    /// A list somewhere in an object: `{"board": […]}`.
    Object,
}

impl Enclosure {
    fn detect(mut preview: Tokens<'_>) -> Self {
        let Ok(Token::Open(_)) = preview.next() else { return Self::Nothing };
        let Ok(first @ (Token::Word | Token::String)) = preview.next() else { return Self::List };
        let text = &preview.text[..];
        let is_drawn =
            has_only_marks(text) && (!is_number(text, false) || matches!(text, [b'0', _, ..]));
        let is_object = matches!(preview.next(), Ok(Token::Colon));
        if is_object {
            preview.put_back(Token::Colon);
        }
        let list = find_list(&mut preview);
        let is_cut_off = list.is_err() || preview.skip_to_depth(0).is_err();
        // An object that outlasts the preview is too large to be a point.
        let holds_list = is_cut_off || matches!(list, Ok(Some(_)));
        let is_repeated =
            !is_cut_off && (0..2).any(|_| matches!(preview.next(), Ok(Token::Open(_))));
        match first {
            _ if is_object && !is_repeated && holds_list => Self::Object,
            Token::String if !is_object && (is_drawn || !is_repeated) => Self::List,
            _ => Self::Nothing,
        }
    }
}

pub struct Records<'a> {
    pub tokens: Tokens<'a>,
    pub reading: &'a Reading,
    pub enclosure: Enclosure,
    /// The number of records so far.
    pub count: u64,
    /// Whether a row has ended inside its brackets, as in MATLAB's `[1 0; 0 1]`.
    is_in_matrix: bool,
    /// The line of the last cell, or `None` at the start of a row and after a comma.
    after_cell: Option<u64>,
    /// Whether commas separate this row's cells, once that is known.
    has_commas: Option<bool>,
}

impl<'a> Records<'a> {
    /// Moves to just before the first record.
    pub fn open(mut tokens: Tokens<'a>) -> Result<Self> {
        let reading = tokens.scanner.reading;
        tokens.skip_blanks()?;
        let line = tokens.scanner.peek_line()?;
        if ["array(", "np.array(", "numpy.array("].iter().any(|c| line.starts_with(c.as_bytes())) {
            tokens.next()?;
            tokens.next()?;
        }
        let enclosure = Enclosure::detect(tokens.preview()?);
        if enclosure != Enclosure::Nothing {
            tokens.next()?;
        }
        if enclosure == Enclosure::Object {
            let Some(list) = find_list(&mut tokens)? else {
                return Err(tokens.error("the object holds no list of rows or of points"));
            };
            if list.follows_x {
                return Err(tokens.error(
                    "the object could be a point or hold a list; remove its key \"x\" or the list",
                ));
            } else if list.is_a_guess {
                reading.note(format_args!("the list under the key {} was read", quoted(&list.key)));
            }
            if list.is_empty {
                // The object has ended, so its closing bracket stands in for the list's.
                tokens.put_back(Token::Close);
            }
        }
        let (count, is_in_matrix, after_cell, has_commas) = Default::default();
        Ok(Self { tokens, reading, enclosure, count, is_in_matrix, after_cell, has_commas })
    }

    /// Moves into the next record, which must be a string if `is_string`, and else in brackets.
    pub fn next_record(&mut self, is_string: bool) -> Result<bool> {
        self.after_cell = None;
        self.has_commas = None;
        let mut allows_comma = self.count > 0;
        loop {
            match self.tokens.next()? {
                Token::Close if self.is_in_matrix => self.is_in_matrix = false,
                token if self.is_in_matrix => break self.tokens.put_back(token),
                Token::Close | Token::End => return Ok(false),
                Token::Comma | Token::Semicolon if allows_comma => allows_comma = false,
                Token::String if is_string => break,
                Token::Open(_) if !is_string => break,
                Token::Word if self.tokens.text == b"..." => {
                    return Err(self.tokens.error(not_a_value(b"...")));
                }
                token if is_string => return Err(self.tokens.unexpected(token, "a row in quotes")),
                token => return Err(self.tokens.unexpected(token, "a row or a point in brackets")),
            }
        }
        self.count += 1;
        Ok(true)
    }

    /// Skips a comma that directly follows a cell, if this row may have commas.
    #[inline]
    pub fn skip_comma(&mut self) -> bool {
        let length = match self.tokens.scanner.buffered() {
            _ if self.has_commas == Some(false) => return false,
            [b',', b' ', ..] => 2,
            [b',', ..] => 1,
            _ => return false,
        };
        self.tokens.scanner.advance(length);
        self.after_cell = None;
        self.has_commas = Some(true);
        true
    }

    /// Reads the row's next cell into `tokens.text`, or returns false at the end of the row.
    pub fn next_cell(&mut self) -> Result<bool> {
        let may_be_matrix =
            self.enclosure == Enclosure::Nothing && (self.count == 1 || self.is_in_matrix);
        loop {
            let token = self.tokens.next()?;
            let line = self.tokens.location.line;
            match (token, self.after_cell) {
                (Token::Close, _) => break self.is_in_matrix = false,
                (Token::Semicolon, Some(_)) if may_be_matrix => break self.is_in_matrix = true,
                (Token::Word | Token::String, Some(last)) if may_be_matrix && line > last => {
                    return Err(self.tokens.unexpected(token, "a comma or a semicolon"));
                }
                (Token::Comma, Some(_)) if self.has_commas != Some(false) => {
                    self.after_cell = None;
                    self.has_commas = Some(true);
                }
                (Token::Word | Token::String, Some(_)) if self.has_commas == Some(true) => {
                    return Err(self.tokens.unexpected(token, "a comma"));
                }
                (_, after_cell) if self.tokens.is_scalar(token) => {
                    self.has_commas = self.has_commas.or(after_cell.map(|_| false));
                    self.after_cell = Some(line);
                    return Ok(true);
                }
                (Token::Open(_), _) => {
                    let cause =
                        "lists are nested too deep: a board has 2 dimensions, not 3 or more";
                    return Err(self.tokens.error(cause));
                }
                _ => return Err(self.tokens.unexpected(token, "a value")),
            }
        }
        Ok(false)
    }

    /// Checks the text after the list.
    pub fn close(self) -> Result<()> {
        let Self { mut tokens, reading, enclosure, count, .. } = self;
        let mut has_other_list = false;
        if enclosure == Enclosure::Object {
            has_other_list = find_list(&mut tokens)?.is_some_and(|list| !list.is_empty);
            tokens.skip_to_depth(0)?;
        }
        let mut previous = Token::Close;
        loop {
            let is_in_array_call = tokens.depth() > 0;
            let token = tokens.next()?;
            let line = tokens.scanner.peek_line()?;
            let is_assignment = || {
                line.iter().any(|byte| b"[({".contains(byte))
                    && ([previous, token].contains(&Token::Colon) || line.contains(&b'='))
            };
            match token {
                Token::End => break,
                Token::Comma | Token::Semicolon | Token::Close => {}
                // Options such as `dtype=bool` may follow the comma in `np.array(…)`.
                Token::Word | Token::String | Token::Colon
                    if is_in_array_call && previous != Token::Close => {}
                Token::Open(_) if !is_in_array_call && count > 0 => {
                    has_other_list = true;
                    tokens.skip_to_depth(0)?;
                }
                Token::Word | Token::Colon if !is_in_array_call && is_assignment() => {}
                _ => return Err(tokens.unexpected(token, "the end")),
            }
            previous = token;
        }
        if has_other_list {
            ambiguity::only_the_first(reading, "lists");
        }
        Ok(())
    }
}

/// A list of records that is the value of a key.
#[derive(Default)]
struct KeyedList {
    key: Vec<u8>,
    is_empty: bool,
    /// Whether the outermost object has the key `x` before the list, as a point has.
    follows_x: bool,
    /// Whether the list is nested or empty, or an empty one precedes it.
    is_a_guess: bool,
}

/// Moves into the next list of records in the open object. If there is none, moves past the object,
/// and returns its first empty list, or `None` if it has no such list or is a point.
fn find_list(tokens: &mut Tokens<'_>) -> Result<Option<KeyedList>> {
    let mut key = tokens.text.clone();
    let mut follows_x = false;
    let mut empty_key = None;
    let mut previous = Token::End;
    while tokens.depth() > 0 {
        let token = tokens.next()?;
        match token {
            Token::Word | Token::String => std::mem::swap(&mut key, &mut tokens.text),
            Token::Colon if key.eq_ignore_ascii_case(b"x") => match tokens.depth() {
                1 => follows_x = true,
                3 if follows_x => {
                    return Ok(Some(KeyedList { key, follows_x, ..KeyedList::default() }));
                }
                _ => {}
            },
            Token::Open(b'[') if previous == Token::Colon => {
                let is_a_guess = tokens.depth() > 2 || empty_key.is_some();
                let first = tokens.next()?;
                let is_drawn = first == Token::String && has_only_marks(&tokens.text);
                // Objects within a point are only its details, unless they have the key `x` too.
                let is_detail = follows_x && first == Token::Open(b'{');
                if is_drawn || matches!(first, Token::Open(_)) && !is_detail {
                    tokens.put_back(first);
                    return Ok(Some(KeyedList { key, is_empty: false, follows_x, is_a_guess }));
                } else if first == Token::Close {
                    empty_key.get_or_insert_with(|| key.clone());
                }
            }
            _ => {}
        }
        previous = token;
    }
    let empty_key = empty_key.filter(|_| !follows_x);
    Ok(empty_key.map(|key| KeyedList { key, is_empty: true, follows_x, is_a_guess: true }))
}
