//! Plain HTTP: one request is one call, and its method and path name the operation.
//!
//! This also carries RPC with its verb in the path, such as Twirp, Connect's JSON and `POST /runs/search`.

use afterwire_base::prelude::*;

use super::{
    Address, Application, Call, Convention, Memory, Protocol, Refusal, Request, Response, Served,
    path_segments,
};

pub(super) struct Rest;

impl Convention for Rest {
    fn protocol(&self) -> Protocol {
        Protocol::Rest
    }

    fn recognizes(&self, _: &Request, _: &Memory) -> bool {
        true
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
        application.call(call(request)).map(Served::Answered)
    }
}

fn call(request: &Request) -> Call {
    let address = Address::Route {
        method: request.method.clone(),
        segments: path_segments(&request.path),
        keys: Vec::new(),
    };
    Call::whole(Protocol::Rest, address, request)
}
