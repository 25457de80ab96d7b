//! The folders to which a caller is confined.

use std::path::{Path, PathBuf};

use afterwire_base::error::{Code, Error, Result};

/// With none, every path is allowed.
#[derive(Clone, Default)]
pub struct Roots(Vec<PathBuf>);

impl Roots {
    pub fn new(folders: &[PathBuf]) -> Result<Self> {
        let resolve = |folder: &PathBuf| {
            folder
                .canonicalize()
                .ok()
                .filter(|resolved| resolved.is_dir())
                .ok_or_else(|| {
                    let reason = format!(
                        "names {}, which is no folder that can be entered",
                        folder.display()
                    );
                    Error::setting("--root", reason, "Check the path.")
                })
        };
        folders.iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    /// A relative path starts at the first root, since a client starts its server in any folder that it likes.
    pub fn absolute(&self, path: &str) -> String {
        let path = self
            .0
            .first()
            .map_or_else(|| path.into(), |root| root.join(path));
        std::path::absolute(&path)
            .unwrap_or(path)
            .to_string_lossy()
            .into_owned()
    }

    /// Fails unless `path` leads into a root, through whatever links. The answer is the same whether or not it exists.
    pub fn check(&self, path: &Path) -> Result<()> {
        let is_inside = |resolved: PathBuf| self.0.iter().any(|root| resolved.starts_with(root));
        if self.0.is_empty()
            || path
                .ancestors()
                .find_map(|own| own.canonicalize().ok())
                .is_some_and(is_inside)
        {
            return Ok(());
        }
        let roots: Vec<_> = self.0.iter().map(|root| root.to_string_lossy()).collect();
        let message = format!(
            "{} is outside the folders that this server may use",
            path.display()
        );
        Err(Error::new(
            Code::AccessDenied,
            message,
            format!("Use a path under {}.", roots.join(" or ")),
        )
        .fact("path", path.to_string_lossy())
        .fact("roots", roots))
    }
}
