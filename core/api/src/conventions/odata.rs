//! OData: REST whose keys are in parentheses, and whose query options have a grammar.
//!
//! `Products(7)/supplier` is read as the segments `Products`, `7` and `supplier`. The options stay arguments under their
//! own names, such as `$top`, and are checked here so that a malformed one gets OData's error.

use afterwire_base::prelude::*;
pub use afterwire_capture::protocols::odata::split_key;

use super::expression::{self, Fault};
use super::{
    Address, Application, Call, Content, Convention, Memory, Protocol, Refusal, Request, Response,
    Served, path_segments,
};
use crate::value::Json;

/// The options that only OData has. Other APIs have `$select` and `$skip` too.
const OWN_OPTIONS: &[&str] = &[
    "$filter",
    "$orderby",
    "$top",
    "$expand",
    "$count",
    "$inlinecount",
    "$skiptoken",
];

pub(super) struct OData;

impl Convention for OData {
    fn protocol(&self) -> Protocol {
        Protocol::OData
    }

    fn recognizes(&self, request: &Request, _: &Memory) -> bool {
        let has_option = request
            .query
            .iter()
            .any(|pair| OWN_OPTIONS.contains(&&*pair.name));
        let may_have_key = request.path.contains('(') || request.path.contains("%28");
        has_option
            || may_have_key
                && path_segments(&request.path)
                    .iter()
                    .any(|segment| split_key(segment).is_some())
    }

    fn read(&self, request: &Request, response: &Response, _: &Memory) -> Vec<(Call, Response)> {
        vec![(call(request), response.clone())]
    }

    fn serve(
        &self,
        request: &Request,
        _: &mut Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        for pair in request.query.iter() {
            if let Err(fault) = check_option(&pair.name, &pair.value) {
                return Ok(bad_request(format!("The option {} {fault}.", pair.name)));
            }
        }
        // A body that is JSON would not be left as a text.
        if matches!(&request.body, Content::Text(text) if text.trim_start().starts_with('{')) {
            return Ok(bad_request("The body is not JSON.".to_owned()));
        }
        application.call(call(request)).map(Served::Answered)
    }
}

fn bad_request(message: String) -> Served {
    let error = Json::object([("code", "400".into()), ("message", message.into())]);
    Served::Malformed(Response::json(400, Json::object([("error", error)])))
}

fn call(request: &Request) -> Call {
    let mut segments = Vec::new();
    let mut keys = Vec::new();
    for segment in path_segments(&request.path) {
        let Some((entity_set, values)) = split_key(&segment) else {
            segments.push(segment);
            continue;
        };
        segments.push(entity_set.into());
        for value in values {
            keys.push(segments.len());
            segments.push(value);
        }
    }
    let address = Address::Route {
        method: request.method.clone(),
        segments,
        keys,
    };
    Call::whole(Protocol::OData, address, request)
}

/// Says what is wrong with the value of an option, in words that follow its name.
fn check_option(name: &str, value: &str) -> Result<(), String> {
    match name {
        "$top" | "$skip" if value.parse::<u64>().is_err() => {
            Err("must be a whole number that is not negative".to_owned())
        }
        "$count" if !matches!(value, "true" | "false") => Err("must be true or false".to_owned()),
        "$orderby" if !value.split(',').all(is_order_item) => {
            Err("must list properties, each maybe with asc or desc".to_owned())
        }
        "$select" | "$expand" if !has_paired_parentheses(value, '\'') => {
            Err("has a parenthesis without its partner".to_owned())
        }
        "$search" if !has_closed_phrases(value) || !has_paired_parentheses(value, '"') => {
            Err("has a quote or a parenthesis without its partner".to_owned())
        }
        "$filter" => match expression::parse(value) {
            Ok(_) | Err(Fault::Unsupported) => Ok(()),
            Err(Fault::Malformed { offset }) => {
                Err(format!("has a syntax error at character {}", offset + 1))
            }
            Err(Fault::TooDeep) => Err(format!("nests deeper than {} levels", expression::DEPTH)),
        },
        _ => Ok(()),
    }
}

fn is_order_item(item: &str) -> bool {
    match Vec::from_iter(item.split_whitespace())[..] {
        [_] => true,
        [_, direction] => ["asc", "desc"]
            .iter()
            .any(|known| direction.eq_ignore_ascii_case(known)),
        // An expression, as in `length(name) add 1 desc`.
        _ => item.contains('('),
    }
}

/// A phrase is between double quotes, and `\"` is a quote inside one.
fn has_closed_phrases(search: &str) -> bool {
    let quotes = search.matches('"').count() - search.matches("\\\"").count();
    quotes.is_multiple_of(2)
}

fn has_paired_parentheses(text: &str, quote: char) -> bool {
    let outside_quotes = || text.split(quote).step_by(2);
    let count = |parenthesis| {
        outside_quotes()
            .map(|part| part.matches(parenthesis).count())
            .sum::<usize>()
    };
    count('(') == count(')')
}
