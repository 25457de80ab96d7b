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
    let header = |(name, value): &(Name, Name)| {
        (
            name.clone(),
            if &**name == LINK {
                links(value)
            } else {
                value.clone().into()
            },
        )
    };
    let headers: Object = response.headers.iter().map(header).collect();
    let body = match &response.body {
        Content::Json(value) => Some((BODY, value.clone())),
        Content::Text(text) => Some((TEXT, text.clone().into())),
        Content::Empty | Content::Unusable => None,
    };
    Json::object(
        [
            (STATUS, i64::from(response.status).into()),
            (HEADERS, headers.into()),
        ]
        .into_iter()
        .chain(body),
    )
}

pub fn from_value(value: &Json) -> Response {
    let mut headers = Vec::new();
    for (name, value) in value.get(HEADERS).into_iter().flat_map(Json::members) {
        let links = Vec::from_iter(value.members().filter_map(|(relation, url)| {
            Some(format!("<{}>; rel=\"{relation}\"", url.as_str()?))
        }));
        let text = value
            .to_text()
            .map_or_else(|| links.join(", "), Cow::into_owned);
        headers.extend((!text.is_empty()).then(|| (name.clone(), text.into())));
    }
    let text = value.get(TEXT).and_then(Json::to_key).map(Content::Text);
    Response {
        status: value
            .get(STATUS)
            .and_then(Json::as_i64)
            .and_then(|status| status.try_into().ok())
            .unwrap_or(200),
        headers,
        body: value
            .get(BODY)
            .cloned()
            .map(Content::Json)
            .or(text)
            .unwrap_or_default(),
    }
}

/// The place in the body that a place in the value is. The root stands for all else.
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
