//! A response as one JSON value, so that one template can make all of it.
//!
//! ```json
//! {"status": 200, "headers": {"x-total-count": "7", "link": {"next": "/books?page=2"}}, "body": […]}
//! ```

use afterwire_api::conventions::{Content, Response};

use crate::prelude::*;

pub const BODY: &str = "body";
pub const STATUS: &str = "status";
pub const HEADERS: &str = "headers";
/// It stands in the place of [`BODY`] where that is no JSON.
const TEXT: &str = "text";
const LINK: &str = "link";

pub fn to_value(response: &Response) -> Json {
    let headers: Object = response
        .headers
        .iter()
        .map(|(name, text)| (name.clone(), header_to_value(name, text)))
        .collect();
    let mut members: Vec<(&str, Json)> = vec![
        (STATUS, i64::from(response.status).into()),
        (HEADERS, headers.into()),
    ];
    match &response.body {
        Content::Json(value) => members.push((BODY, value.clone())),
        Content::Text(text) => members.push((TEXT, text.clone().into())),
        Content::Empty | Content::Unusable => {}
    }
    Json::object(members)
}

pub fn from_value(value: &Json) -> Response {
    let status = value
        .get(STATUS)
        .and_then(Json::as_i64)
        .and_then(|status| status.try_into().ok());
    let mut headers = Vec::new();
    for (name, header) in value.get(HEADERS).into_iter().flat_map(Json::members) {
        let text = header_from_value(header);
        if !text.is_empty() {
            headers.push((name.clone(), text.into()));
        }
    }
    let body = match value.get(BODY) {
        Some(body) => Some(Content::Json(body.clone())),
        None => value.get(TEXT).and_then(Json::to_key).map(Content::Text),
    };
    Response {
        status: status.unwrap_or(200),
        headers,
        body: body.unwrap_or_default(),
    }
}

fn header_to_value(name: &str, text: &Name) -> Json {
    if name == LINK {
        links(text)
    } else {
        text.clone().into()
    }
}

/// A scalar becomes its text, and an object a `Link` header.
fn header_from_value(header: &Json) -> String {
    if let Some(text) = header.to_text() {
        return text.into_owned();
    }
    let links: Vec<String> = header
        .members()
        .filter_map(|(relation, url)| Some(format!("<{}>; rel=\"{relation}\"", url.as_str()?)))
        .collect();
    links.join(", ")
}

/// A place relative to the body: `body.items` becomes `items`. Any place outside the body becomes the root.
pub fn in_body(place: &Path) -> Path {
    if place.first() == BODY {
        Path(place.0[1..].to_vec())
    } else {
        Path::default()
    }
}

/// The URLs of a `Link` header, by their relations.
fn links(header: &str) -> Json {
    let link = |part: &str| {
        let (url, parameters) = part.split_once('>')?;
        let (_, relation) = parameters.split_once("rel=")?;
        let relation = relation
            .trim_start_matches('"')
            .split(['"', ',', ';'])
            .next()?;
        Some((Name::from(relation), Json::from(url)))
    };
    Object::from_iter(header.split('<').filter_map(link)).into()
}
