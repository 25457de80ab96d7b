//! Filters that are written inside one value: `a='x' && n>3`, `a eq 'x' and contains(t,'y')`, `a==x;n=gt=3`.

use afterwire_api::Rules;
use afterwire_base::prelude::*;

use super::fields::Fields;
use super::test::{Comparison, Test};
use crate::state::data::value::Name;

const MOST_DEPTH: usize = 16;

pub fn parse(text: &str, fields: &Fields) -> Option<Test> {
    let mut parser = Parser { rest: text, fields };
    parser.any(0).filter(|_| parser.rest.trim().is_empty())
}

/// Reads a value that starts with its operator: `eq.3`, `not.in.(a,b)`, `gte:3`, `>=3`.
pub fn prefixed(value: &str) -> Option<(Comparison, Name)> {
    let negation = if value.starts_with("not.") { 4 } else { 0 };
    let (operator, operand) = match value.find(|c| !"<>=!~".contains(c))? {
        0 => {
            let end = negation + value[negation..].find(['.', ':'])?;
            (&value[..end], &value[end + 1..])
        }
        symbols => value.split_at(symbols),
    };
    Some((
        Comparison::spelled(operator).filter(|_| !operator.is_empty())?,
        operand.into(),
    ))
}

struct Parser<'p> {
    rest: &'p str,
    fields: &'p Fields,
}

impl<'p> Parser<'p> {
    fn any(&mut self, depth: usize) -> Option<Test> {
        let mut tests = vec![self.all(depth)?];
        while self.eat(&["||", "or ", "OR "]) {
            tests.push(self.all(depth)?);
        }
        if tests.len() == 1 {
            tests.pop()
        } else {
            Some(Test::Any(tests))
        }
    }

    fn all(&mut self, depth: usize) -> Option<Test> {
        let mut tests = vec![self.one(depth)?];
        while self.eat(&["&&", "and ", "AND ", ";", ","]) {
            tests.push(self.one(depth)?);
        }
        if tests.len() == 1 {
            tests.pop()
        } else {
            Some(Test::All(tests))
        }
    }

    fn one(&mut self, depth: usize) -> Option<Test> {
        (depth < MOST_DEPTH).then_some(())?;
        if self.eat(&["not ", "NOT "]) {
            return Some(Test::Not(self.one(depth + 1)?.into()));
        }
        if self.eat(&["("]) {
            return self.any(depth + 1).filter(|_| self.eat(&[")"]));
        }
        let word = self.word()?;
        let (name, operator, is_call) = match self.eat(&["("]) {
            true => (self.word().filter(|_| self.eat(&[","]))?, word, true),
            false => (word, self.operator()?, false),
        };
        let operands = self.operands().filter(|_| !is_call || self.eat(&[")"]))?;
        let stated = Comparison::spelled(operator)?;
        // As in `year__gte:2000`.
        let joined = || {
            self.fields
                .comparisons(name)
                .into_iter()
                .next()
                .filter(|_| stated == Comparison::EQUALS)
        };
        let (field, comparison) = self
            .fields
            .named(name)
            .map(|field| (field.clone(), stated))
            .or_else(joined)?;
        Some(comparison.test(&field, &operands, Rules::Extended))
    }

    fn operator(&mut self) -> Option<&'p str> {
        // A list's items are always tested one by one, which is all that `?` asks for.
        self.eat(&["?"]);
        for fence in ["||", "="] {
            let fenced = self
                .rest
                .strip_prefix(fence)
                .and_then(|rest| rest.split_once(fence));
            if let Some((word, rest)) = fenced.filter(|(word, _)| {
                word.len() > 1 && Comparison::spelled(word).is_some() && !word.contains(['\'', '"'])
            }) {
                self.rest = rest;
                return Some(word);
            }
        }
        self.take(|c| "<>=!~:".contains(c)).or_else(|| self.word())
    }

    fn operands(&mut self) -> Option<Vec<Name>> {
        if !self.eat(&["(", "["]) {
            return Some(vec![self.operand()?]);
        }
        let mut operands = vec![self.operand()?];
        while self.eat(&[","]) {
            operands.push(self.operand()?);
        }
        self.eat(&[")", "]"]).then_some(operands)
    }

    fn operand(&mut self) -> Option<Name> {
        let Some(quote) = ["'", "\""].into_iter().find(|quote| self.eat(&[quote])) else {
            return self.take(|c| !" ()],;&|".contains(c)).map(Name::from);
        };
        let (text, rest) = self
            .rest
            .split_once(quote)
            .filter(|(text, _)| !text.ends_with('\\'))?;
        self.rest = rest;
        Some(text.into())
    }

    fn word(&mut self) -> Option<&'p str> {
        self.take(|c| c.is_alphanumeric() || "_./".contains(c))
    }

    fn take(&mut self, belongs: impl Fn(char) -> bool) -> Option<&'p str> {
        let text = self.rest.trim_start();
        let (taken, rest) = text.split_at(text.find(|c| !belongs(c)).unwrap_or(text.len()));
        self.rest = rest;
        Some(taken).filter(|taken| !taken.is_empty())
    }

    fn eat(&mut self, tokens: &[&str]) -> bool {
        let rest = tokens
            .iter()
            .find_map(|token| self.rest.trim_start().strip_prefix(token));
        rest.map(|rest| self.rest = rest).is_some()
    }
}
