//! Filters that are written inside one value.
//!
//! One grammar reads the common ones, since they differ mostly in how they spell operators:
//!
//! | Family | Example |
//! | --- | --- |
//! | OData | `stock lt 30 and contains(tolower(name),'pot')`, `tags/any(t: t/name eq 'new')` |
//! | SQL | `name LIKE '%pot%' AND price IS NOT NULL`, `id NOT IN (1, 2)`, `price BETWEEN 1 AND 5` |
//! | C | `genre='sf' && (year>1961 \|\| title~"dune")` |
//! | RSQL, selectors | `genre==sf;year=gt=1961`, `tier=web,env!=test` |
//!
//! Operators are kept as they are spelled. What one means, and which field a name is, is for the caller to say.

use afterwire_base::prelude::*;

use crate::value::Name;

/// How deeply parentheses and negations may nest.
pub const DEPTH: usize = 32;

/// The operators that are written as a function of a field and a value.
const FUNCTIONS: &[&str] = &[
    "contains",
    "startswith",
    "endswith",
    "begins_with",
    "equals",
    "eq",
    "ne",
    "gt",
    "ge",
    "gte",
    "lt",
    "le",
    "lte",
    "greaterthan",
    "lessthan",
];
/// The functions that only make a comparison blind to case.
const CASE_FUNCTIONS: &[&str] = &["tolower", "toupper", "lower", "upper"];
/// OData's arithmetic, which is valid and not evaluated.
const ARITHMETIC: &[&str] = &["add", "sub", "mul", "div", "divby", "mod", "has"];
/// The operators that are words.
const OPERATOR_WORDS: &[&str] = &[
    "eq", "ne", "gt", "ge", "lt", "le", "in", "notin", "like", "ilike", "contains", "co", "sw",
    "ew", "between", "matches",
];

/// A filter.
#[derive(Debug, Clone, PartialEq)]
pub enum Expression {
    /// A test of one field.
    Comparison(Comparison),
    /// All must hold.
    And(Vec<Expression>),
    /// One must hold.
    Or(Vec<Expression>),
    /// It must not hold.
    Not(Box<Expression>),
}

/// A test of one field.
#[derive(Debug, Clone, PartialEq)]
pub struct Comparison {
    /// As it is spelled, such as `supplier/name` or `metrics.accuracy`.
    pub field: String,
    /// As it is spelled, such as `>=`, `ge` or `LIKE`.
    pub operator: String,
    /// Without their quotes. There are several for `in` and `between`.
    pub operands: Vec<Name>,
    /// Whether the field is put into one case first.
    pub ignores_case: bool,
}

/// Why a text gives no expression.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Fault {
    /// It is none.
    Malformed {
        /// In characters, from 0.
        offset: usize,
    },
    /// It nests deeper than [`DEPTH`].
    TooDeep,
    /// It may be one, with a function or arithmetic that is not evaluated here.
    Unsupported,
}

/// Reads a filter.
pub fn parse(text: &str) -> Result<Expression, Fault> {
    let mut parser = Parser { text, rest: text };
    let expression = parser.alternatives(0)?;
    if parser.rest.trim().is_empty() {
        Ok(expression)
    } else {
        Err(parser.malformed())
    }
}

struct Parser<'t> {
    text: &'t str,
    rest: &'t str,
}

impl<'t> Parser<'t> {
    fn alternatives(&mut self, depth: usize) -> Result<Expression, Fault> {
        let mut alternatives = vec![self.conjunction(depth)?];
        while self.eat("||") || self.eat_keyword("or") {
            alternatives.push(self.conjunction(depth)?);
        }
        Ok(if alternatives.len() == 1 {
            alternatives.remove(0)
        } else {
            Expression::Or(alternatives)
        })
    }

    fn conjunction(&mut self, depth: usize) -> Result<Expression, Fault> {
        let mut terms = vec![self.term(depth)?];
        while self.eat("&&") || self.eat_keyword("and") || self.eat(";") || self.eat(",") {
            terms.push(self.term(depth)?);
        }
        Ok(if terms.len() == 1 {
            terms.remove(0)
        } else {
            Expression::And(terms)
        })
    }

    fn term(&mut self, depth: usize) -> Result<Expression, Fault> {
        if depth >= DEPTH {
            return Err(Fault::TooDeep);
        }
        if self.eat_keyword("not") || self.eat("!") {
            return Ok(Expression::Not(self.term(depth + 1)?.into()));
        }
        if self.eat("(") {
            let inner = self.alternatives(depth + 1)?;
            self.expect(")")?;
            return Ok(inner);
        }
        let name = self.name()?;
        if !self.eat("(") {
            return self.comparison(&name, false);
        }
        let function = name.to_ascii_lowercase();
        if let Some(collection) = name.strip_suffix("/any") {
            self.lambda(collection, depth)
        } else if CASE_FUNCTIONS.contains(&&*function) {
            let field = self.name()?;
            self.expect(")")?;
            self.comparison(&field, true)
        } else if FUNCTIONS.contains(&&*function) || function == "substringof" {
            self.function(function)
        } else {
            Err(Fault::Unsupported)
        }
    }

    /// What follows a field's name.
    fn comparison(&mut self, field: &str, ignores_case: bool) -> Result<Expression, Fault> {
        let test = |operator: &str, operands| {
            Expression::Comparison(Comparison {
                field: field.to_owned(),
                operator: operator.to_owned(),
                operands,
                ignores_case,
            })
        };
        if self.eat_keyword("is") {
            let operator = if self.eat_keyword("not") { "!=" } else { "=" };
            return Ok(test(
                operator,
                vec![self.operand()?.to_ascii_lowercase().into()],
            ));
        }
        let is_negated = self.eat_keyword("not");
        let comparison = match self.operator() {
            Some(operator) if operator.eq_ignore_ascii_case("between") => {
                let low = self.operand()?;
                self.eat_keyword("and");
                test("between", vec![low, self.operand()?])
            }
            Some(operator) => test(operator, self.operands()?),
            None if ARITHMETIC.iter().any(|word| self.eat_keyword(word)) => {
                return Err(Fault::Unsupported);
            }
            // A flag by itself, as in `not discontinued`.
            None if !is_negated && self.is_at_end_of_term() => test("=", vec!["true".into()]),
            None => return Err(self.malformed()),
        };
        Ok(if is_negated {
            Expression::Not(comparison.into())
        } else {
            comparison
        })
    }

    /// `contains(name,'pot')`, after its opening parenthesis. OData 2 has `substringof('pot',name) eq true`.
    fn function(&mut self, operator: String) -> Result<Expression, Fault> {
        let (operator, (field, ignores_case), operand) = if operator == "substringof" {
            let operand = self.operand()?;
            self.expect(",")?;
            ("contains".to_owned(), self.field_argument()?, operand)
        } else {
            let field = self.field_argument()?;
            self.expect(",")?;
            (operator, field, self.operand()?)
        };
        self.expect(")")?;
        let comparison = Expression::Comparison(Comparison {
            field,
            operator,
            operands: vec![operand],
            ignores_case,
        });
        let is_negated = self.eat_keyword("eq") && &*self.operand()? == "false";
        Ok(if is_negated {
            Expression::Not(comparison.into())
        } else {
            comparison
        })
    }

    /// A field, and whether it is inside `tolower(…)`.
    fn field_argument(&mut self) -> Result<(String, bool), Fault> {
        let name = self.name()?;
        if !self.eat("(") {
            return Ok((name, false));
        }
        if !CASE_FUNCTIONS.contains(&&*name.to_ascii_lowercase()) {
            return Err(Fault::Unsupported);
        }
        let field = self.name()?;
        self.expect(")")?;
        Ok((field, true))
    }

    /// `t: t/name eq 'new')`, after `tags/any(`. It becomes a test of `tags/name`, which holds if any item passes.
    fn lambda(&mut self, collection: &str, depth: usize) -> Result<Expression, Fault> {
        let variable = self.name().map_err(|_| Fault::Unsupported)?;
        self.expect(":")?;
        let inner = self.alternatives(depth + 1)?;
        self.expect(")")?;
        let Expression::Comparison(mut comparison) = inner else {
            return Err(Fault::Unsupported);
        };
        let member = comparison
            .field
            .strip_prefix(&variable)
            .ok_or(Fault::Unsupported)?;
        comparison.field = format!("{collection}{member}");
        Ok(Expression::Comparison(comparison))
    }

    fn operator(&mut self) -> Option<&'t str> {
        // `?=` asks whether any item of a list is so, which is how every list is tested.
        self.eat("?");
        // `=gt=` in RSQL, and `||$gt||` in NestJS's CRUD.
        for fence in ["||", "="] {
            let fenced = self
                .rest
                .strip_prefix(fence)
                .and_then(|rest| rest.split_once(fence));
            let is_word = |word: &str| {
                word.len() > 1
                    && word
                        .chars()
                        .all(|character| character.is_ascii_alphabetic() || character == '$')
            };
            if let Some((word, rest)) = fenced.filter(|(word, _)| is_word(word)) {
                self.rest = rest;
                return Some(word);
            }
        }
        if let Some(symbols) = self.take(|character| "<>=!~:".contains(character)) {
            return Some(symbols);
        }
        let start = self.rest.trim_start();
        let word = OPERATOR_WORDS.iter().find(|word| self.eat_keyword(word))?;
        Some(&start[..word.len()])
    }

    fn operands(&mut self) -> Result<Vec<Name>, Fault> {
        let closing = match () {
            () if self.eat("(") => ")",
            () if self.eat("[") => "]",
            () => return Ok(vec![self.operand()?]),
        };
        let mut operands = vec![self.operand()?];
        while self.eat(",") {
            operands.push(self.operand()?);
        }
        self.expect(closing)?;
        Ok(operands)
    }

    fn operand(&mut self) -> Result<Name, Fault> {
        let bare =
            self.take(|character| !character.is_whitespace() && !"()],;&|'\"".contains(character));
        match bare {
            Some(function) if self.rest.starts_with('(') => {
                if !CASE_FUNCTIONS.contains(&function) {
                    return Err(Fault::Unsupported);
                }
                self.eat("(");
                let text = self.quoted()?;
                self.expect(")")?;
                Ok(text)
            }
            // `datetime'2026-01-01'` has its type before the quote.
            Some(_) if self.rest.starts_with('\'') => self.quoted(),
            Some(bare) => Ok(bare.into()),
            None => self.quoted(),
        }
    }

    /// A text between quotes, in which a quote is doubled or follows a backslash.
    fn quoted(&mut self) -> Result<Name, Fault> {
        self.rest = self.rest.trim_start();
        let mut characters = self.rest.chars();
        let quote = characters
            .next()
            .filter(|first| "'\"`".contains(*first))
            .ok_or(self.malformed())?;
        let mut text = String::new();
        while let Some(character) = characters.next() {
            let is_before_quote = characters.as_str().starts_with(quote);
            if (character == quote || character == '\\') && is_before_quote {
                text.push(quote);
                characters.next();
            } else if character == quote {
                self.rest = characters.as_str();
                return Ok(text.into());
            } else {
                text.push(character);
            }
        }
        Err(self.malformed())
    }

    /// A field's name. Its last step may be quoted, as in ``tags.`team name` ``.
    fn name(&mut self) -> Result<String, Fault> {
        let name =
            self.take(|character| character.is_alphanumeric() || "_./-@#$".contains(character));
        let name = name.ok_or(self.malformed())?;
        if name.ends_with('.') && self.rest.starts_with(['`', '"']) {
            return Ok(format!("{name}{}", self.quoted()?));
        }
        Ok(name.to_owned())
    }

    fn is_at_end_of_term(&self) -> bool {
        let mut ahead = Parser { ..*self };
        ahead.rest.trim().is_empty()
            || [")", "&&", "||"].iter().any(|token| ahead.eat(token))
            || ahead.eat_keyword("and")
            || ahead.eat_keyword("or")
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'t str> {
        let text = self.rest.trim_start();
        let length = text
            .find(|character| !belongs(character))
            .unwrap_or(text.len());
        let (taken, rest) = text.split_at(length);
        self.rest = rest;
        Some(taken).filter(|taken| !taken.is_empty())
    }

    fn eat(&mut self, token: &str) -> bool {
        let Some(rest) = self.rest.trim_start().strip_prefix(token) else {
            return false;
        };
        self.rest = rest;
        true
    }

    /// Takes a whole word, in any case.
    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let Some((word, rest)) = self.rest.trim_start().split_at_checked(keyword.len()) else {
            return false;
        };
        let is_keyword =
            word.eq_ignore_ascii_case(keyword) && rest.starts_with([' ', '(', '\'', '[']);
        if is_keyword {
            self.rest = rest;
        }
        is_keyword
    }

    fn expect(&mut self, token: &str) -> Result<(), Fault> {
        if self.eat(token) {
            Ok(())
        } else {
            Err(self.malformed())
        }
    }

    fn malformed(&self) -> Fault {
        let read = &self.text[..self.text.len() - self.rest.trim_start().len()];
        Fault::Malformed {
            offset: read.chars().count(),
        }
    }
}
