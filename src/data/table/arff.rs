//! Weka's ARFF, dense and sparse.

use csv::StringRecord;

use super::arff_tokens::{Token, Tokenizer};
use super::file::DataFile;
use super::records::{Records, trim_cell};
use super::{Cells, Column, DeclaredType, Format, Row, Table, Visit, check_width};
use crate::Result;
use crate::data::cell::Cell;
use crate::data::levels::Levels;
use crate::data::{DecimalMark, MAX_LINE_BYTES};
use crate::support::error::TableError;

const MAX_HEADER_BYTES: usize = 2 * MAX_LINE_BYTES;

pub(super) struct Layout {
    data_keyword_line: u64,
}

/// The values of one row.
#[derive(Default)]
pub(super) struct Instance {
    values: StringRecord,
    /// Whether each value is an unquoted `?`.
    is_missing: Vec<bool>,
}

impl Instance {
    pub fn get_text(&self, field: usize) -> &str {
        trim_cell(&self.values[field])
    }

    /// A declared value is never missing, even `NA` or a quoted `?`.
    pub fn get_cell(&self, column: &Column) -> Cell {
        let text = self.get_text(column.field);
        match (Cell::parse(text, DecimalMark::Point), &column.declared) {
            _ if self.is_missing[column.field] => Cell::Missing,
            (Cell::Missing, DeclaredType::Nominal(levels)) if levels.find(Cell::Text, text).is_some() => {
                Cell::Text
            }
            (Cell::Missing, DeclaredType::Unspecified) if !text.is_empty() => Cell::Text,
            (cell, _) => cell,
        }
    }

    fn push_value(&mut self, token: &Token) -> Result<(), TableError> {
        self.values.push_field(token.as_value()?);
        self.is_missing.push(*token == Token::Bare("?"));
        Ok(())
    }

    fn parse(&mut self, text: &str, columns: &[Column]) -> Result<(), TableError> {
        self.values.clear();
        self.is_missing.clear();
        let mut tokens = Tokenizer::new(text);
        let mut token = tokens.read_token()?;
        if token == Token::OpenBrace {
            self.parse_sparse(&mut tokens, columns)?;
            token = tokens.read_token()?;
        }
        while !matches!(token, Token::End | Token::OpenBrace) {
            self.push_value(&token)?;
            token = tokens.read_token()?;
        }
        if token == Token::OpenBrace && tokens.read_token()?.as_value()?.parse() != Ok(1.0) {
            return Err(TableError::ArffInstanceWeight);
        }
        if self.values.len() != columns.len() {
            return Err(TableError::ArffValueCountMismatch {
                value_count: self.values.len(),
                attribute_count: columns.len(),
            });
        }
        Ok(())
    }

    /// Pairs of an index and a value. An omitted value is 0, or the first that a nominal attribute declares.
    fn parse_sparse(&mut self, tokens: &mut Tokenizer, columns: &[Column]) -> Result<(), TableError> {
        loop {
            let token = tokens.read_token()?;
            let indices = self.values.len()..columns.len();
            let index = match token {
                Token::CloseBrace => columns.len(),
                _ => {
                    let text = token.as_value()?;
                    let index = text.parse().ok().filter(|index| indices.contains(index));
                    index.ok_or_else(|| TableError::ArffIndexOutOfRange {
                        text: text.to_owned(),
                        range: indices.clone(),
                    })?
                }
            };
            for column in &columns[indices.start..index] {
                self.push_value(&Token::Quoted(match &column.declared {
                    DeclaredType::Nominal(levels) => levels.names()[0].as_str().into(),
                    _ => "0".into(),
                }))?;
            }
            if token == Token::CloseBrace {
                return Ok(());
            }
            self.push_value(&tokens.read_token()?)?;
        }
    }
}

/// Visits the lines that are not comments, until `visit` returns false.
fn for_each_line(file: &DataFile, mut visit: impl FnMut(u64, &str) -> Result<bool>) -> Result<()> {
    let mut lines = Records::from_lines(file, b'%');
    let mut record = StringRecord::new();
    while let Some(line) = lines.read_nonempty(&mut record)? {
        let text = record.as_slice().trim();
        if Tokenizer::new(text).read_token() != Ok(Token::End) && !visit(line, text)? {
            break;
        }
    }
    Ok(())
}

fn strip_keyword<'a>(text: &'a str, keyword: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(keyword.len())?;
    start.eq_ignore_ascii_case(keyword).then_some(rest)
}

pub(super) fn is_arff(file: &DataFile) -> Result<bool> {
    let mut is_arff = false;
    for_each_line(file, |_, text| {
        is_arff = strip_keyword(text, "@relation").or(strip_keyword(text, "@attribute")).is_some();
        Ok(false)
    })?;
    Ok(is_arff)
}

pub(super) fn open_table(file: DataFile) -> Result<Table> {
    let mut columns = Vec::new();
    let mut data_keyword_line = None;
    let mut byte_count = 0;
    for_each_line(&file, |line, text| {
        byte_count += text.len();
        if byte_count > MAX_HEADER_BYTES {
            return Err(file.make_line_error(line, TableError::ArffHeaderTooLong { limit: MAX_HEADER_BYTES }));
        } else if let Some(declaration) = strip_keyword(text, "@attribute") {
            columns.push(
                parse_attribute(declaration, columns.len())
                    .map_err(|cause| file.make_line_error(line, cause))?,
            );
            check_width(&file, columns.len())?;
        } else if strip_keyword(text, "@data")
            .is_some_and(|rest| Tokenizer::new(rest).read_token() == Ok(Token::End))
        {
            data_keyword_line = Some(line);
        } else if strip_keyword(text, "@relation").is_none() {
            return Err(file.make_line_error(line, TableError::ArffUnknownKeyword { text: text.to_owned() }));
        }
        Ok(data_keyword_line.is_none())
    })?;
    let data_keyword_line =
        data_keyword_line.ok_or_else(|| file.make_error(TableError::ArffMissingDataKeyword))?;
    Ok(Table::new(file, Format::Arff(Layout { data_keyword_line }), columns, true))
}

fn parse_attribute(declaration: &str, field: usize) -> Result<Column, TableError> {
    let mut tokens = Tokenizer::new(declaration);
    let column = Column::new(Some(tokens.read_token()?.as_value()?), field);
    let declared = match tokens.read_token()? {
        Token::OpenBrace => {
            let mut values = vec![trim_cell(tokens.read_token()?.as_value()?).to_owned()];
            loop {
                match tokens.read_token()? {
                    Token::CloseBrace => break DeclaredType::Nominal(Levels::from_names(&values)),
                    token => values.push(trim_cell(token.as_value()?).to_owned()),
                }
            }
        }
        token => {
            let type_name = token.as_value()?;
            let is_any = |keywords: &[&str]| {
                keywords.iter().any(|keyword| strip_keyword(type_name, keyword).is_some())
            };
            if is_any(&["numeric", "real", "integer"]) {
                DeclaredType::Numeric
            } else if is_any(&["string", "date"]) {
                DeclaredType::Unspecified
            } else {
                return Err(TableError::ArffUnknownType { name: type_name.to_owned() });
            }
        }
    };
    Ok(Column { declared, ..column })
}

impl Layout {
    pub fn for_each_row(&self, table: &Table, visit: Visit) -> Result<()> {
        let mut instance = Instance::default();
        for_each_line(&table.file, |line, text| {
            if line > self.data_keyword_line {
                instance
                    .parse(text, &table.columns)
                    .map_err(|cause| table.file.make_line_error(line, cause))?;
                visit(&Row { table, line, cells: Cells::Arff(&instance) })?;
            }
            Ok(true)
        })
    }
}
