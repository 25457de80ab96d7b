//! Writes the npm package's `functions.js` and `functions.d.ts`, from the core's table of operations.
//!
//! A function takes its captures, then the other arguments that the operation requires, then an
//! object of options: `show(source, ordinal, options)`. `./x` runs this when it packs the package.

mod typescript;

use std::path::PathBuf;
use std::{env, fs, io};

use afterwire_core::boundary::operations::offers;
use afterwire_core::boundary::operations::surfaces::{Function, Returns};
use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::Value;
use typescript::Namespace;

const ARGUMENTS: Namespace = Namespace("Arguments");
const RESULTS: Namespace = Namespace("Results");

const CODE_HEAD: &str = r#"// Made from the core's operations by wasm/browser/generate.
import { call, file, harAndReport, json, lines } from "./runtime.js";
"#;

const TYPES_HEAD: &str = r#"// Made from the core's operations by wasm/browser/generate.
import type { Listeners, Released, SchemaFiles, Source } from "./types.js";
"#;

fn main() -> io::Result<()> {
    let Some(folder) = env::args_os().nth(1).map(PathBuf::from) else {
        return Err(io::Error::other("name the folder to write into"));
    };
    let mut package = Package::new();
    for offer in offers() {
        if let Some(function) = &offer.function {
            package.add(offer.name, function);
        }
    }
    fs::write(folder.join("functions.js"), &package.code)?;
    fs::write(folder.join("functions.d.ts"), package.into_types())
}

/// The two files so far, and the types that their functions have named.
struct Package {
    code: String,
    declarations: String,
    argument_types: SchemaGenerator,
    result_types: SchemaGenerator,
}

/// A member of an operation's arguments that the function takes by position.
struct Positional {
    member: String,
    /// Each parameter that it is made of, with its type.
    parameters: Vec<(String, String)>,
    /// The JavaScript that makes it of them.
    value: String,
}

impl Package {
    fn new() -> Self {
        let settings = SchemaSettings::draft2020_12();
        Self {
            code: CODE_HEAD.to_owned(),
            declarations: TYPES_HEAD.to_owned(),
            argument_types: settings.clone().for_deserialize().into_generator(),
            result_types: settings.for_serialize().into_generator(),
        }
    }

    fn add(&mut self, operation: &str, function: &Function) {
        let reference = (function.arguments)(&mut self.argument_types).to_value();
        let arguments = &self.argument_types.definitions()[typescript::referenced_name(&reference)];
        let required = arguments["required"].as_array().into_iter().flatten();
        let positionals: Vec<_> = required
            .filter_map(Value::as_str)
            .map(|member| Positional::new(member, &arguments["properties"][member]))
            .collect();

        let mut parameter_names = Vec::new();
        let mut typed_parameters = Vec::new();
        let mut members = Vec::new();
        let mut member_names = Vec::new();
        for positional in &positionals {
            for (name, its_type) in &positional.parameters {
                parameter_names.push(name.clone());
                typed_parameters.push(format!("{name}: {its_type}"));
            }
            members.push(format!("{}: {}", positional.member, positional.value));
            member_names.push(format!("\"{}\"", positional.member));
        }
        let options = format!(
            "Omit<{}, {}>",
            ARGUMENTS.type_of(&reference),
            member_names.join(" | ")
        );

        let output = RESULTS.type_of((function.output)(&mut self.result_types).as_value());
        let (read_answer, result) = match function.returns {
            Returns::Output => ("json", output),
            Returns::Lines => ("lines", format!("{output}[]")),
            Returns::HarAndReport => ("harAndReport", format!("{{ har: Blob; report: {output} }}")),
        };

        let name = function.name;
        self.code += &format!(
            "\nexport const {name} = ({}, options) =>\n  call(\"{operation}\", {{ {} }}, options).then({read_answer});\n",
            parameter_names.join(", "),
            members.join(", "),
        );
        self.declarations += &format!(
            "\n{}export function {name}({}, options?: {options} & Listeners): Promise<Released<\"{name}\"> & {result}>;\n",
            typescript::comment(arguments),
            typed_parameters.join(", "),
        );
    }

    fn into_types(mut self) -> String {
        // In JavaScript a protobuf schema is given as its files, and not as a path.
        let mut arguments = self.argument_types.take_definitions(true);
        arguments.remove("SchemaChoice");
        let arguments = ARGUMENTS.declare(&arguments, "export type SchemaChoice = SchemaFiles;");
        let results = RESULTS.declare(&self.result_types.take_definitions(true), "");
        [self.declarations, arguments, results].join("\n")
    }
}

impl Positional {
    /// `capture_path` and `capture_paths` are sources. Any other member is taken as it is.
    fn new(member: &str, schema: &Value) -> Self {
        let parameter = |name: &str, its_type: &str| (name.to_owned(), its_type.to_owned());
        let (parameters, value) = match member {
            "capture_path" => (vec![parameter("source", "Source")], "file(source)"),
            "capture_paths" if schema["maxItems"] == 2 => (
                vec![parameter("a", "Source"), parameter("b", "Source")],
                "[file(a), file(b)]",
            ),
            "capture_paths" => (
                vec![parameter("sources", "Source | Source[]")],
                "[sources].flat().map(file)",
            ),
            _ => (vec![parameter(member, &ARGUMENTS.type_of(schema))], member),
        };
        Self {
            member: member.to_owned(),
            parameters,
            value: value.to_owned(),
        }
    }
}
