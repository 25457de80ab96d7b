//! Compiles a `.proto` file, so that nobody needs protoc.
//!
//! Its source goes in, and a descriptor set with all of its imports comes out. The compiler never opens a file
//! itself: each import is read through the [`World`].

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::world::World;
use protox::Compiler;
use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver};

use super::file::{read_schema_file, unusable_schema};

/// The encoded descriptor set of `source`, which is the content of the file at `path`.
pub(super) fn compile(world: &dyn World, path: &str, source: &[u8]) -> Result<Vec<u8>> {
    let folders = enclosing_folders(path);
    let name = match folders.first() {
        Some(folder) => &path[folder.len()..],
        None => path,
    };
    // The compiler must own its resolver, which therefore cannot borrow the world. So all is read beforehand.
    let files = parse_with_imports(world, &folders, name, source)?;

    let mut resolver = ChainFileResolver::new();
    // The well-known types, such as `google/protobuf/timestamp.proto`, are built in.
    resolver.add(GoogleFileResolver::new());
    resolver.add(files);
    let mut compiler = Compiler::with_file_resolver(resolver);
    compiler.include_imports(true);
    compiler
        .open_file(name)
        .map_err(|error| compile_error(&error))?;
    Ok(compiler.encode_file_descriptor_set())
}

/// The folders that `path` names, the nearest first: `a/b/c.proto` gives `["a/b/", "a/"]`.
fn enclosing_folders(path: &str) -> Vec<&str> {
    path.rmatch_indices(['/', '\\'])
        .map(|(separator, _)| &path[..=separator])
        .collect()
}

/// A `.proto` file that is read, and not yet parsed.
struct PendingFile {
    /// The name by which it is imported.
    name: String,
    source: Vec<u8>,
}

/// Parses the file `name`, and all that it imports directly or indirectly.
///
/// An import that is in none of `folders` is skipped. It may be built in, and if not the compiler reports it.
fn parse_with_imports(
    world: &dyn World,
    folders: &[&str],
    name: &str,
    source: &[u8],
) -> Result<ParsedFiles> {
    let mut parsed = BTreeMap::new();
    let mut pending = vec![PendingFile {
        name: name.to_owned(),
        source: source.to_vec(),
    }];
    while let Some(PendingFile { name, source }) = pending.pop() {
        let (text, ..) = encoding_rs::UTF_8.decode(&source);
        let file = File::from_source(&name, &text).map_err(|error| parse_error(&error, &text))?;
        let imports = file.file_descriptor_proto().dependency.clone();
        parsed.insert(name, file);

        for import in imports {
            if parsed.contains_key(&import) || pending.iter().any(|file| file.name == import) {
                continue;
            }
            if let Some(source) = read_import(world, folders, &import) {
                pending.push(PendingFile {
                    name: import,
                    source,
                });
            }
        }
    }
    Ok(ParsedFiles(parsed))
}

/// The content of `import`, from the first of `folders` in which it can be read.
fn read_import(world: &dyn World, folders: &[&str], import: &str) -> Option<Vec<u8>> {
    folders
        .iter()
        .find_map(|folder| read_schema_file(world, &format!("{folder}{import}")).ok())
}

/// The files that the compiler may ask for, by the name that imports them.
struct ParsedFiles(BTreeMap<String, File>);

impl FileResolver for ParsedFiles {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        match self.0.get(name) {
            Some(file) => Ok(file.clone()),
            None => Err(protox::Error::file_not_found(name)),
        }
    }
}

/// The error for a `source` that does not parse. It may be sound, and only too new for the compiler.
fn parse_error(error: &protox::Error, source: &str) -> Error {
    let declares_edition = |line: &str| {
        let after_keyword = line.trim_start().strip_prefix("edition");
        after_keyword.is_some_and(|rest| rest.trim_start().starts_with('='))
    };
    if source.lines().any(declares_edition) {
        return unusable_schema(
            "is, or imports, a .proto file of an edition, which is read only once it is compiled",
        )
        .remedy("Give what `protoc --include_imports --descriptor_set_out` writes for it.");
    }
    compile_error(error)
}

fn compile_error(error: &protox::Error) -> Error {
    // The debug form is the one with the file, the line and the column.
    unusable_schema(format!("does not compile: {error:?}"))
        .remedy("Correct the file. Its imports must be beside it or under a folder above it.")
}
