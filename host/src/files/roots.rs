//! The folders to which `--root` confines an MCP client.
//!
//! A path goes in, and is allowed or refused. A refusal never says whether the path exists.

use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};

/// The allowed folders, with their links resolved. With none, every path is allowed.
#[derive(Clone, Default)]
pub struct Roots(Vec<PathBuf>);

impl Roots {
    /// Fails unless each of `folders` exists and is a folder.
    pub fn new(folders: &[PathBuf]) -> Result<Self> {
        let mut roots = Vec::new();
        for folder in folders {
            match folder.canonicalize() {
                Ok(resolved) if resolved.is_dir() => roots.push(resolved),
                _ => return Err(not_a_folder(folder)),
            }
        }
        Ok(Self(roots))
    }

    /// Makes `path` absolute.
    ///
    /// A relative path starts at the first root, since a client starts its server in any folder
    /// that it likes. Without roots it starts at the working folder.
    pub fn absolute(&self, path: &str) -> String {
        let joined = match self.0.first() {
            Some(first_root) => first_root.join(path),
            None => PathBuf::from(path),
        };
        let absolute = std::path::absolute(&joined).unwrap_or(joined);
        absolute.to_string_lossy().into_owned()
    }

    /// Fails unless `path` leads into a root, through whatever links.
    pub fn check_contains(&self, path: &Path) -> Result<()> {
        if self.0.is_empty() || self.contains(path) {
            return Ok(());
        }
        let roots: Vec<_> = self.0.iter().map(|root| root.to_string_lossy()).collect();
        let message = format!(
            "{} is outside the folders that this server may use",
            path.display()
        );
        let remedy = format!("Use a path under {}.", roots.join(" or "));
        Err(Error::new(Code::AccessDenied, message, remedy)
            .fact("path", path.to_string_lossy())
            .fact("roots", roots))
    }

    /// A path that does not exist is judged by the nearest of its ancestors that does.
    fn contains(&self, path: &Path) -> bool {
        for ancestor in path.ancestors() {
            if let Ok(resolved) = ancestor.canonicalize() {
                return self.0.iter().any(|root| resolved.starts_with(root));
            }
        }
        false
    }
}

fn not_a_folder(path: &Path) -> Error {
    let reason = format!(
        "names {}, which is no folder that can be entered",
        path.display()
    );
    Error::setting("--root", reason, "Check the path.")
}
