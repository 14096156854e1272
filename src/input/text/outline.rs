//! Looks ahead in bracketed text, to learn how it is built before it is read.
//!
//! A preview that meets an error just ends: the reader will meet it too, and report it.

use super::line::is_drawing;
use super::scanner::Scanner;
use super::tokens::{Token, Tokens};
use super::value::Value;
use crate::input::Reading;

/// Where the brackets start in a line such as `[[1, 0],` or `const board = [`.
pub fn opening(line: &[u8], reading: &Reading) -> Option<usize> {
    let line = &line[..line.len().min(1 << 12)];
    let is_opener = |byte: &u8| b"[({".contains(byte);
    let first = line.iter().position(is_opener);
    if line.trim_ascii_start().starts_with(b"/*") || is_lone_string(line) {
        return Some(0);
    }
    if line[..first?].trim_ascii().is_empty() {
        let is_list = line.contains(&b',') && line.iter().any(u8::is_ascii_digit);
        return (is_list || opens_data(line, reading)).then_some(0);
    }
    let is_outside = |&at: &usize| {
        let count =
            |brackets: &[u8]| line[..at].iter().filter(|byte| brackets.contains(byte)).count();
        count(b"[({") == count(b"])}")
    };
    let after =
        |sign: u8| memchr::memchr_iter(sign, line).take(4).filter(is_outside).map(|at| at + 1);
    after(b'=').chain(after(b':')).chain([0]).find(|&start| opens_data(&line[start..], reading))
}

/// A row of a drawing in quotes, as in JSON Lines.
fn is_lone_string(line: &[u8]) -> bool {
    let line = line.trim_ascii();
    match line.strip_suffix(b",").unwrap_or(line) {
        [b'"', row @ .., b'"'] | [b'\'', row @ .., b'\''] => {
            row.len() > 1
                && is_drawing(row)
                && (Value::parse(row, false).is_none() || !row.contains(&b'.'))
        }
        _ => false,
    }
}

/// Whether brackets open here on something else than prose, as `(draft)` or `x(px)` is.
fn opens_data(text: &[u8], reading: &Reading) -> bool {
    let mut tokens = Tokens::new(Scanner::new(text, reading));
    let mut depth = 0;
    loop {
        match tokens.next() {
            Ok(Token::Open(_)) => depth += 1,
            Ok(Token::Word) if depth == 1 => {
                let value = Value::parse(&tokens.text, false);
                let is_cell = value.is_some_and(|value| !matches!(value, Value::Mark(_)));
                return is_cell || matches!(tokens.next(), Ok(Token::Colon));
            }
            Err(_) if depth == 0 => return text.trim_ascii().ends_with(b"("),
            _ => return depth > 0,
        }
    }
}

/// What holds the rows or the points.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Container {
    /// Nothing: `[0,0], [0,1]`, or JSON Lines.
    Bare,
    List,
    /// A list somewhere in an object: `{"board": […]}`.
    Object,
}

fn peek(tokens: &mut Tokens<'_>) -> Token {
    tokens.next().unwrap_or(Token::End)
}

/// Whether a list of rows or of points starts with this token.
pub fn starts_records(first: Token, text: &[u8]) -> bool {
    matches!(first, Token::Open(_)) || first == Token::String && is_drawing(text)
}

/// Whether this key plainly holds a board or points.
pub fn is_usual_key(key: &[u8]) -> bool {
    const KEYS: [&str; 8] =
        ["board", "grid", "rows", "cells", "data", "points", "minefield", "garden"];
    KEYS.iter().any(|usual| key.eq_ignore_ascii_case(usual.as_bytes()))
}

pub fn container(mut tokens: Tokens<'_>) -> Container {
    let Token::Open(_) = peek(&mut tokens) else { return Container::Bare };
    let first = peek(&mut tokens);
    if !matches!(first, Token::Word | Token::String) {
        return Container::List;
    }
    let is_number = matches!(Value::parse(&tokens.text, false), Some(Value::Number(_)));
    let is_a_row =
        is_drawing(&tokens.text) && (!is_number || matches!(tokens.text[..], [b'0', _, ..]));
    let mut key = tokens.text.clone();
    let is_object = peek(&mut tokens) == Token::Colon;
    let (mut has_list, mut has_x, mut recent) = (false, false, [Token::Colon; 2]);
    while tokens.depth() > 0 && recent[1] != Token::End {
        let token = peek(&mut tokens);
        match (recent, token) {
            ([_, Token::Comma], Token::Word | Token::String) => key.clone_from(&tokens.text),
            ([Token::Colon, Token::Open(b'[')], _) => {
                // Other lists in a lone point are only its details.
                let is_list = token == Token::Close || starts_records(token, &tokens.text);
                has_list |= is_list && (!has_x || is_usual_key(&key));
            }
            _ => has_x |= tokens.depth() == 1 && key.eq_ignore_ascii_case(b"x"),
        }
        recent = [recent[1], token];
    }
    let is_cut = recent[1] == Token::End;
    let is_repeated = !is_cut && (0..2).any(|_| matches!(peek(&mut tokens), Token::Open(_)));
    match first {
        _ if is_object && !is_repeated && (has_list || is_cut) => Container::Object,
        Token::String if !is_object && (is_a_row || !is_repeated) => Container::List,
        _ => Container::Bare,
    }
}

/// The first row or point.
pub enum Record {
    /// With its first few cells, or all of them if they could be a header.
    Row {
        bracket: u8,
        cells: Vec<Vec<u8>>,
    },
    /// With its keys.
    Object(Vec<Vec<u8>>),
    String,
    /// The list is empty, or damaged at its start.
    Other,
}

pub fn first_record(mut tokens: Tokens<'_>, container: Container) -> Record {
    let bracket = match peek(&mut tokens) {
        Token::Open(bracket) => bracket,
        Token::String => return Record::String,
        _ => return Record::Other,
    };
    let mut cells = Vec::new();
    let (mut previous, mut line) = (Token::Comma, 0);
    while cells.len() < 256 {
        let token = peek(&mut tokens);
        let starts_a_row =
            container == Container::Bare && previous != Token::Comma && tokens.place.line > line;
        match token {
            Token::Word | Token::String if !starts_a_row => cells.push(tokens.text.clone()),
            Token::Colon if cells.len() == 1 => return Record::Object(keys(tokens, cells)),
            Token::Comma => {}
            _ => break,
        }
        (previous, line) = (token, tokens.place.line);
    }
    Record::Row { bracket, cells }
}

/// Adds the keys that follow the first value of an object.
fn keys(mut tokens: Tokens<'_>, mut keys: Vec<Vec<u8>>) -> Vec<Vec<u8>> {
    let mut key = Vec::new();
    while tokens.next().and_then(|first| tokens.skip_value(first)).is_ok()
        && tokens.next_key(&mut key).unwrap_or(false)
    {
        keys.push(key.clone());
    }
    keys
}
