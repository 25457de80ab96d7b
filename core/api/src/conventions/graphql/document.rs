//! An executable GraphQL document, as plain data.

use afterwire_base::prelude::*;

use crate::conventions::Response;
use crate::value::{Json, Map, Name};

/// How deeply the selections and values of a document may nest.
pub const DEPTH: usize = 48;
/// How many tokens a document may have.
pub const TOKENS: usize = 100_000;

/// Operations and fragments.
#[derive(Debug, Default)]
pub struct Document {
    /// In the order of the text.
    pub operations: Vec<OperationDefinition>,
    /// By name.
    pub fragments: Map<Name, Fragment>,
}

/// `query Books($first: Int = 5) { … }`
#[derive(Debug)]
pub struct OperationDefinition {
    /// What it starts with.
    pub kind: Kind,
    /// An anonymous operation has none.
    pub name: Option<Name>,
    /// Its variables.
    pub variables: Vec<Variable>,
    /// Such as `@cached`.
    pub directives: Vec<Directive>,
    /// What it selects.
    pub items: Vec<Item>,
}

/// The three kinds of operation.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// It reads.
    Query,
    /// It writes.
    Mutation,
    /// It listens.
    Subscription,
}

/// `$first: Int = 5`
#[derive(Debug)]
pub struct Variable {
    /// Without its `$`.
    pub name: Name,
    /// As it is written, without white space: `[ID!]!`.
    pub type_text: String,
    /// Its value where the request gives none.
    pub default: Option<Input>,
    /// Those that follow it.
    pub directives: Vec<Directive>,
}

/// A named or an inline fragment.
#[derive(Debug)]
pub struct Fragment {
    /// The type after `on`.
    pub condition: Option<Name>,
    /// Those of its definition. An inline fragment's are on its [`Item`].
    pub directives: Vec<Directive>,
    /// What it selects.
    pub items: Vec<Item>,
}

/// One entry between braces.
#[derive(Debug)]
pub struct Item {
    /// What it selects.
    pub target: Target,
    /// Such as `@include(if: $all)`.
    pub directives: Vec<Directive>,
    /// Where it starts.
    pub location: Location,
}

/// What an [`Item`] selects.
#[derive(Debug)]
pub enum Target {
    /// A field.
    Field {
        /// The name that the response gives it, if not its own.
        alias: Option<Name>,
        /// Its name.
        name: Name,
        /// Its arguments.
        arguments: Vec<(Name, Input)>,
        /// What is selected of its value.
        items: Vec<Item>,
    },
    /// `...Name`
    Spread(Name),
    /// `... on Type { … }`
    Inline(Fragment),
}

/// `@name(arguments)`
#[derive(Debug)]
pub struct Directive {
    /// Without its `@`.
    pub name: Name,
    /// Its arguments.
    pub arguments: Vec<(Name, Input)>,
}

/// The value of an argument.
#[derive(Debug)]
pub enum Input {
    /// `$name`
    Variable(Name),
    /// A string, a number, a flag or null.
    Scalar(Json),
    /// A bare name.
    Enum(Name),
    /// `[…]`
    List(Vec<Input>),
    /// `{…}`
    Object(Vec<(Name, Input)>),
}

/// A place in a document's text. Both count from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Location {
    /// The line.
    pub line: usize,
    /// The character in it.
    pub column: usize,
}

/// Why a request cannot be executed.
#[derive(Debug, Clone)]
pub struct Problem {
    /// For the client.
    pub message: String,
    /// Where it is in the document.
    pub location: Option<Location>,
    /// For `extensions.code`, which clients act on.
    pub code: Option<&'static str>,
    /// The status of the response.
    pub status: u16,
}

impl Document {
    /// Reads a document's text.
    #[cfg(feature = "std")]
    pub fn parse(text: &str) -> Result<Self, Problem> {
        super::syntax::parse(text)
    }

    /// Reads a document's text, which this build cannot.
    #[cfg(not(feature = "std"))]
    pub fn parse(_: &str) -> Result<Self, Problem> {
        Err(Problem::new(
            "GraphQL is read only by a build with the `std` feature.",
        ))
    }

    /// The operation of that name or, without a name, the only one.
    pub fn operation(&self, name: Option<&str>) -> Result<&OperationDefinition, Problem> {
        match (name, &self.operations[..]) {
            (None, [only]) => Ok(only),
            (None, []) => Err(Problem::new("Must provide an operation.")),
            (None, _) => Err(Problem::new(
                "Must provide operation name if query contains multiple operations.",
            )),
            (Some(name), operations) => {
                let named = operations
                    .iter()
                    .find(|operation| operation.name.as_deref() == Some(name));
                named.ok_or_else(|| Problem::new(format!("Unknown operation named \"{name}\".")))
            }
        }
    }
}

impl Kind {
    /// The usual name of its root type.
    pub fn root_type(self) -> &'static str {
        match self {
            Self::Query => "Query",
            Self::Mutation => "Mutation",
            Self::Subscription => "Subscription",
        }
    }
}

impl Location {
    /// As the `locations` of an error.
    pub(super) fn to_json(self) -> Json {
        let place = Json::object([
            ("line", (self.line as i64).into()),
            ("column", (self.column as i64).into()),
        ]);
        vec![place].into()
    }
}

impl Problem {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            location: None,
            code: None,
            status: 400,
        }
    }

    pub(super) fn at(location: Location, message: impl Into<String>) -> Self {
        Self {
            location: Some(location),
            ..Self::new(message)
        }
    }

    pub(super) fn response(&self) -> Response {
        let mut error = vec![("message", self.message.as_str().into())];
        error.extend(
            self.location
                .map(|location| ("locations", location.to_json())),
        );
        error.extend(
            self.code
                .map(|code| ("extensions", Json::object([("code", code.into())]))),
        );
        Response::json(
            self.status,
            Json::object([("errors", vec![Json::object(error)].into())]),
        )
    }
}
