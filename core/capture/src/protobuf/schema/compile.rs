//! Compiles a `.proto` file, so that nobody needs protoc.

use alloc::collections::BTreeMap;

use afterwire_base::prelude::*;
use afterwire_base::world::World;
use protox::Compiler;
use protox::file::{ChainFileResolver, File, FileResolver, GoogleFileResolver};

use super::admit::refuse;
use super::reflect::read_file;

/// The descriptor set of the file at `path`. An import is looked for beside it, then in each folder above.
pub(super) fn compile(world: &dyn World, path: &str, source: &[u8]) -> Result<Vec<u8>> {
    let folders: Vec<_> = path
        .rmatch_indices(['/', '\\'])
        .map(|(at, _)| &path[..=at])
        .collect();
    let name = &path[folders.first().map_or(0, |folder| folder.len())..];
    // The compiler must own its resolver, which so cannot borrow the world. All is read beforehand.
    let (mut sources, mut wanted) = (Sources::default(), vec![(name.to_owned(), source.to_vec())]);
    while let Some((name, source)) = wanted.pop() {
        let (text, ..) = encoding_rs::UTF_8.decode(&source);
        let file = File::from_source(&name, &text).map_err(|error| invalid(&error))?;
        let imports = file.file_descriptor_proto().dependency.clone();
        sources.0.insert(name, file);
        for import in imports {
            if !sources.0.contains_key(&import) && !wanted.iter().any(|(name, _)| *name == import) {
                let found = folders
                    .iter()
                    .find_map(|folder| read_file(world, &format!("{folder}{import}")).ok());
                wanted.extend(found.map(|source| (import, source)));
            }
        }
    }
    let mut resolver = ChainFileResolver::new();
    resolver.add(GoogleFileResolver::new());
    resolver.add(sources);
    let mut compiler = Compiler::with_file_resolver(resolver);
    compiler
        .include_imports(true)
        .open_file(name)
        .map_err(|error| invalid(&error))?;
    Ok(compiler.encode_file_descriptor_set())
}

#[derive(Default)]
struct Sources(BTreeMap<String, File>);

impl FileResolver for Sources {
    fn open_file(&self, name: &str) -> Result<File, protox::Error> {
        self.0
            .get(name)
            .cloned()
            .ok_or_else(|| protox::Error::file_not_found(name))
    }
}

fn invalid(error: &protox::Error) -> Error {
    // The debug form is the one with the file, the line and the column.
    refuse(format!("does not compile: {error:?}"))
        .remedy("Correct the file. Its imports must be beside it or under a folder above it.")
}
