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

    /// `POST /twirp/shop.v1.Books/Create` is named `shop.v1.Books/Create`, as Twirp and Connect name it.
    fn operation_names(&self, request: &Request) -> Vec<String> {
        let mut segments = request.path.rsplit('/');
        let (Some(method), Some(service)) = (segments.next(), segments.next()) else {
            return Vec::new();
        };
        let is_type_name = |name: &str| {
            name.starts_with(char::is_uppercase) && name.chars().all(char::is_alphanumeric)
        };
        let is_service = service
            .rsplit_once('.')
            .is_some_and(|(_, name)| is_type_name(name));
        Vec::from_iter((is_service && is_type_name(method)).then(|| format!("{service}/{method}")))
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
