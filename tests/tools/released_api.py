"""Writes Rust that uses every public item of a crate, with its signature.

Run it once for each release, on rustdoc's JSON of `afterwire-core`. The result goes into
`core/tests/released`, and stops compiling if a later change would break a program.

    RUSTC_BOOTSTRAP=1 cargo rustdoc -p afterwire-core -- -Zunstable-options --output-format json
    python3 tests/tools/released_api.py target/doc/afterwire_core.json | rustfmt --edition 2024
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Json = dict[str, Any]

# Where a program finds the foreign types and traits that rustdoc names by a private module.
FOREIGN = {
    "Bump": "bumpalo::Bump",
    "Deserializer": "serde::Deserializer",
    "Deserialize": "serde::Deserialize",
    "DeserializeOwned": "serde::de::DeserializeOwned",
    "JsonSchema": "schemars::JsonSchema",
    "RawValue": "serde_json::value::RawValue",
    "Serialize": "serde::Serialize",
    "Serializer": "serde::Serializer",
}
# The marker traits that a program can name, of all that rustdoc derives by itself.
AUTO_TRAITS = {"Send", "Sync"}
UNSTABLE_TRAITS = {"StructuralPartialEq"}


class Unnameable(Exception):
    """A type that is in a public signature, but has no public path."""


class Crate:
    def __init__(self, document: Json) -> None:
        self.items: Json = document["index"]
        self.definitions: Json = document["paths"]
        root = self.item(document["root"])
        self.exports = sorted(self.walk(root, root["name"]), key=lambda export: export[0])
        self.paths = {item["id"]: path for path, item in self.exports}
        # What `Self` stands for in the signatures at hand.
        self.self_type = "Self"

    def item(self, identifier: int) -> Json:
        item: Json = self.items[str(identifier)]
        return item

    def walk(self, module: Json, prefix: str) -> Iterator[tuple[str, Json]]:
        """Each public path under a module, with the item that it leads to."""
        for identifier in module["inner"]["module"]["items"]:
            item = self.item(identifier)
            name = item["name"]
            if use := item["inner"].get("use"):
                name = use["name"]
                item = self.items.get(str(use["id"]), {"id": use["id"], "inner": {"foreign": {}}})
            if "module" in item["inner"]:
                yield from self.walk(item, f"{prefix}::{name}")
            else:
                yield f"{prefix}::{name}", item

    def path(self, path: Json) -> str:
        definition = self.definitions.get(str(path["id"]))
        if path["id"] in self.paths:
            name = self.paths[path["id"]]
        elif definition is None or definition["crate_id"] == 0:
            raise Unnameable
        else:
            name = foreign_path(definition["path"])
        return name + self.arguments(path.get("args"))

    def arguments(self, arguments: Json | None) -> str:
        if arguments is None:
            return ""
        if call := arguments.get("parenthesized"):
            return f"({self.types(call['inputs'])}){self.returned(call['output'])}"
        listed = arguments["angle_bracketed"]
        parts = [each.get("lifetime") or self.type(each["type"]) for each in listed["args"]]
        for constraint in listed["constraints"]:
            value = self.type(constraint["binding"]["equality"]["type"])
            parts.append(f"{constraint['name']} = {value}")
        return angled(parts)

    def types(self, types: list[Json]) -> str:
        return ", ".join(self.type(each) for each in types)

    def returned(self, output: Json | None) -> str:
        return f" -> {self.type(output)}" if output else ""

    def type(self, node: Json) -> str:
        ((kind, inner),) = node.items()
        match kind:
            case "resolved_path":
                return self.path(inner)
            case "primitive" | "generic":
                return self.self_type if inner == "Self" else str(inner)
            case "tuple":
                return f"({self.types(inner)})"
            case "slice":
                return f"[{self.type(inner)}]"
            case "array":
                return f"[{self.type(inner['type'])}; {inner['len']}]"
            case "borrowed_ref":
                mutable = "mut" if inner["is_mutable"] else ""
                return f"&{inner['lifetime'] or ''} {mutable} {self.type(inner['type'])}"
            case "dyn_trait":
                parts = [self.path(each["trait"]) for each in inner["traits"]]
                if inner["lifetime"]:
                    return f"(dyn {' + '.join(parts)} + {inner['lifetime']})"
                return f"dyn {' + '.join(parts)}"
            case "impl_trait":
                return f"impl {self.bounds(inner)}"
            case "qualified_path":
                return f"{self.type(inner['self_type'])}::{inner['name']}"
            case "function_pointer":
                inputs = [each for _, each in inner["sig"]["inputs"]]
                return f"fn({self.types(inputs)}){self.returned(inner['sig']['output'])}"
        raise ValueError(f"a kind of type that is not handled: {kind}")

    def bounds(self, bounds: list[Json]) -> str:
        parts = []
        for bound in bounds:
            if "outlives" in bound:
                parts.append(bound["outlives"])
            elif "trait_bound" in bound:
                maybe = "?" if bound["trait_bound"]["modifier"] == "maybe" else ""
                parts.append(maybe + self.path(bound["trait_bound"]["trait"]))
            else:
                parts.append("use" + angled([next(iter(each.values())) for each in bound["use"]]))
        return " + ".join(parts)

    def parameters(self, generics: Json) -> list[str]:
        """The generic parameters with their bounds, short of those that `impl Trait` stands for."""
        parameters = []
        for parameter in generics["params"]:
            details = parameter["kind"].get("type", {})
            if details.get("is_synthetic"):
                continue
            bounds = self.bounds(details.get("bounds", []))
            for predicate in generics["where_predicates"]:
                clause = predicate.get("bound_predicate", {})
                if clause.get("type") == {"generic": parameter["name"]}:
                    bounds = " + ".join(filter(None, [bounds, self.bounds(clause["bounds"])]))
            parameters.append(parameter["name"] + (f": {bounds}" if bounds else ""))
        return parameters

    def function(self, path: str, function: Json, outer: list[str]) -> str:
        """A function of the same signature, which calls the one at `path`."""
        name = path.rsplit("::", 1)[1]
        parameters = sorted(outer + self.parameters(function["generics"]))
        inputs = function["sig"]["inputs"]
        names = [identifier(given, index) for index, (given, _) in enumerate(inputs)]
        try:
            declared = [f"{n}: {self.type(t)}" for n, (_, t) in zip(names, inputs, strict=True)]
        except Unnameable:
            return f"fn {name}() {{ let _ = {path}; }}"
        head = f"fn {name}{angled(parameters)}({', '.join(declared)})"
        call = f"{path}({', '.join(names)})"
        try:
            # A local, since a returned lifetime is elided differently where there is no `self`.
            output = self.type(function["sig"]["output"] or {"tuple": []})
        except Unnameable:
            output = "_"
        if output.startswith("impl Iterator") or "::Iterator<" in output:
            item = output.partition("Item = ")[2].split(" + ")[0].removesuffix(">")
            return f"{head} {{ let _: Option<{item}> = {call}.next(); }}"
        return f"{head} {{ let _: {'_' if 'impl ' in output else output} = {call}; }}"

    def destructure(self, path: str, shape: Json | str, can_grow: bool) -> tuple[str, str]:
        """A pattern for a struct or a variant, and statements that check its fields' types."""
        if not isinstance(shape, dict):
            return path, ""
        if "tuple" in shape:
            fields = [self.item(each) if each is not None else None for each in shape["tuple"]]
            is_open = None in fields
        else:
            named = shape.get("plain") or shape["struct"]
            fields = [self.item(each) for each in named["fields"]]
            is_open = named["has_stripped_fields"]
        bindings, checks = [], []
        for field in filter(None, fields):
            name = field["name"]
            variable = f"field_{name}" if name.isdigit() else identifier(name, 0)
            bindings.append(variable if variable == name else f"{name}: {variable}")
            try:
                checks.append(f"let _: {self.type(field['inner']['struct_field'])} = {variable};")
            except Unnameable:
                checks.append(f"let _ = {variable};")
        rest = [".."] if is_open or can_grow else []
        return f"{path} {{ {', '.join(bindings + rest)} }}", " ".join(checks)

    def data_type(self, path: str, kind: str, inner: Json, can_grow: bool) -> Iterator[str]:
        """Takes a struct or an enum apart, and uses its methods and traits."""
        parameters = self.parameters(inner["generics"])
        names = [parameter["name"] for parameter in inner["generics"]["params"]]
        self.self_type = path + angled(names)
        if kind == "struct":
            shapes = [self.destructure(path, inner["kind"], can_grow)]
        else:
            variants = [self.item(each) for each in inner["variants"]]
            shapes = [
                self.destructure(
                    f"{path}::{variant['name']}", variant["inner"]["variant"]["kind"], is_non_exhaustive(variant)
                )
                for variant in variants
            ]
        arms = " ".join(f"{pattern} => {{ {checks} }}" for pattern, checks in shapes)
        if can_grow:
            arms += " _ => {}"
        yield f"fn _shape{angled(parameters)}(it: {self.self_type}) {{ match it {{ {arms} }} }}"

        traits = []
        for block in (self.item(each)["inner"]["impl"] for each in inner["impls"]):
            if block["trait"] is None:
                yield from self.inherent_items(path, block)
            elif trait := self.implemented_trait(path, block):
                traits.append(trait)
        if traits:
            static = path + angled(["'static" if name[0] == "'" else "u64" for name in names])
            yield f"fn _has<T: {' + '.join(sorted(traits))}>() {{}}"
            yield f"const _: fn() = _has::<{static}>;"

    def inherent_items(self, path: str, block: Json) -> Iterator[str]:
        self.self_type = self.type(block["for"])
        outer = self.parameters(block["generics"])
        for member in map(self.item, block["items"]):
            member_path = f"{path}::{member['name']}"
            if function := member["inner"].get("function"):
                yield self.function(member_path, function, outer)
            else:
                constant = self.type(member["inner"]["assoc_const"]["type"])
                yield f"fn _{member['name']}{angled(outer)}() {{ let _: {constant} = {member_path}; }}"

    def implemented_trait(self, path: str, block: Json) -> str | None:
        """The trait of an `impl` block, if a program can rely on the type at `path` having it."""
        name = block["trait"]["path"].rsplit("::", 1)[-1]
        subject = block["for"].get("resolved_path", {}).get("id")
        if block["blanket_impl"] or block["is_negative"] or name in UNSTABLE_TRAITS:
            return None
        if self.paths.get(subject) != path or (block["is_synthetic"] and name not in AUTO_TRAITS):
            return None
        try:
            trait = self.path(block["trait"])
        except Unnameable:
            return None
        for parameter in block["generics"]["params"]:
            if "lifetime" in parameter["kind"]:
                trait = trait.replace(parameter["name"], "'static")
        return trait.replace("'_", "'static").replace("& ", "&'static ")

    def trait(self, path: str, inner: Json) -> Iterator[str]:
        """Implements a trait twice: with every method, and with only those that are required."""
        self.self_type = "Self"
        methods = [self.item(each) for each in inner["items"]]
        for implementor in ("Every", "Required"):
            yield f"struct {implementor}; impl {path} for {implementor} {{"
            for method in methods:
                function = method["inner"]["function"]
                if implementor == "Required" and function["has_body"]:
                    continue
                inputs = [f"_: {self.type(each)}" for _, each in function["sig"]["inputs"][1:]]
                generics = angled(self.parameters(function["generics"]))
                head = f"fn {method['name']}{generics}(&self, {', '.join(inputs)})"
                yield f"{head}{self.returned(function['sig']['output'])} {{ unreachable!() }}"
            yield "}"
        yield f"fn _as_object(_: &dyn {path}) {{}}"

    def uses(self, path: str, item: Json) -> Iterator[str]:
        ((kind, inner),) = item["inner"].items()
        if self.paths[item["id"]] != path or kind == "foreign":
            yield f"use {path};"
        elif kind in ("struct", "enum"):
            yield from self.data_type(path, kind, inner, is_non_exhaustive(item))
        elif kind == "function":
            yield self.function(path, inner, [])
        elif kind == "constant":
            yield f"const _: {self.type(inner['type'])} = {path};"
        elif kind == "trait":
            yield from self.trait(path, inner)
        elif kind == "type_alias":
            yield self.alias(path, inner)
        else:
            raise ValueError(f"a kind of item that is not handled: {kind}")

    def alias(self, path: str, inner: Json) -> str:
        names = angled([parameter["name"] for parameter in inner["generics"]["params"]])
        try:
            meaning = self.type(inner["type"])
        except Unnameable:
            return f"use {path};"
        return f"fn _same{names}(it: {path}{names}) {{ let _: {meaning} = it; }}"


def is_non_exhaustive(item: Json) -> bool:
    return "non_exhaustive" in item["attrs"]


def foreign_path(segments: list[str]) -> str:
    """`["core", "ops", "function", "Fn"]` is `std::ops::Fn`."""
    crate, name = segments[0], segments[-1]
    if crate in ("alloc", "core", "std"):
        return f"std::{segments[1]}::{name}"
    return FOREIGN.get(name, f"{crate}::{name}")


def identifier(name: str, index: int) -> str:
    """A variable for a parameter or a field, whose own name may be a keyword or a pattern."""
    if name == "self":
        return "it"
    return name if name.isidentifier() and name != "_" else f"argument_{index}"


def angled(parts: list[str]) -> str:
    return f"<{', '.join(parts)}>" if parts else ""


def main() -> None:
    crate = Crate(json.loads(Path(sys.argv[1]).read_text()))
    print("//! Written by `tests/tools/released_api.py`. Never edit it: it is what programs rely on.\n")
    for path, item in crate.exports:
        module = "_".join(path.split("::")[1:])
        print(f"mod _{module} {{ {' '.join(crate.uses(path, item))} }}\n")


if __name__ == "__main__":
    main()
