//! Finds the name of a procedure that is in a header, in a form or in the path.

use super::Request;

/// Its value is like `DynamoDB_20120810.PutItem`.
pub(super) const TARGET_HEADER: &str = "x-amz-target";
/// Its value is like `"http://shop.example/stock#GetPrice"`.
pub(super) const SOAP_HEADER: &str = "soapaction";

/// The operation, in the JSON protocol of AWS.
pub fn target(request: &Request) -> Option<&str> {
    request.header(TARGET_HEADER)
}

pub(super) fn has_target(request: &Request) -> bool {
    target(request).is_some()
}

/// `/twirp/shop.v1.Books/Create` gives `shop.v1.Books/Create`, as gRPC, Twirp and Connect name it.
pub fn name_in_path(path: &str) -> Option<&str> {
    let (before_method, method) = path.rsplit_once('/')?;
    let (prefix, service) = before_method.rsplit_once('/')?;
    let (_package, service_name) = service.rsplit_once('.')?;
    let is_type_name = |name: &str| {
        name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric)
    };
    (is_type_name(service_name) && is_type_name(method)).then(|| &path[prefix.len() + 1..])
}

/// The name in a request that is served as plain HTTP, though its path is that of every operation.
///
/// It is a `SOAPAction`, the `Action` in the query protocol of AWS, or the `operationName` of a
/// GraphQL request that has no document.
pub(super) fn name_beside_path(request: &Request) -> Option<&str> {
    if let Some(action) = request.header(SOAP_HEADER) {
        return action.trim_matches('"').rsplit(['/', '#', ':']).next();
    }
    let field = |name| {
        let in_body = request
            .body
            .json()
            .and_then(|body| body.get(name)?.as_str());
        in_body.or_else(|| request.parameter(name))
    };
    field("Version")
        .and(field("Action"))
        .or_else(|| field("operationName"))
}
