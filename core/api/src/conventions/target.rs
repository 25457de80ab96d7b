//! The JSON protocol of AWS: every call is a `POST` to one path, and `X-Amz-Target` names its operation.

use afterwire_base::prelude::*;
use afterwire_capture::protocols::rpc::target;

use super::{
    Application, Call, Content, Convention, Memory, Protocol, Refusal, Request, Response, Served,
};
use crate::value::Json;

pub(super) struct Target;

impl Convention for Target {
    fn protocol(&self) -> Protocol {
        Protocol::Target
    }

    fn recognizes(&self, request: &Request, _: &Memory) -> bool {
        target(request).is_some()
    }

    fn read(&self, request: &Request, response: &Response, _: &Memory) -> Vec<(Call, Response)> {
        Vec::from_iter(call(request).map(|call| (call, response.clone())))
    }

    fn serve(
        &self,
        request: &Request,
        _: &mut Memory,
        application: &mut dyn Application,
    ) -> Result<Served, Refusal> {
        let Some(call) = call(request) else {
            let error = [
                ("__type", "SerializationException".into()),
                ("message", "The body is not a JSON object.".into()),
            ];
            return Ok(Served::Malformed(Response::json(400, Json::object(error))));
        };
        application.call(call).map(Served::Answered)
    }
}

fn call(request: &Request) -> Option<Call> {
    let input = match &request.body {
        Content::Empty => None,
        Content::Json(object @ Json::Object(_)) => Some(object.clone()),
        Content::Json(_) | Content::Text(_) | Content::Unusable => return None,
    };
    Some(Call::procedure(
        Protocol::Target,
        &request.path,
        target(request)?,
        input,
    ))
}
