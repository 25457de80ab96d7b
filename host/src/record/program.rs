//! Finds the browser's executable, from the environment and the file system. Nothing is run or downloaded.

use std::env;
use std::path::{Path, PathBuf};

/// The environment variable that names the browser.
pub const VARIABLE: &str = "AFTERWIRE_CHROMIUM";

/// The variable that other tools read for the same purpose.
const COMMON_VARIABLE: &str = "CHROME";

/// The names to look for on `PATH`, in order.
const NAMES: &[&str] = &[
    "chrome",
    "chrome-browser",
    "google-chrome-stable",
    "chromium",
    "chromium-browser",
    "msedge",
    "microsoft-edge",
    "microsoft-edge-stable",
];

/// Where to look if none is on `PATH`, in order.
const INSTALL_PATHS: &[&str] = if cfg!(target_os = "macos") {
    &[
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        "/Applications/Chromium.app/Contents/MacOS/Chromium",
        "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    ]
} else {
    &["/opt/chromium.org/chromium", "/opt/google/chrome"]
};

/// The browser to use when the command line names none.
pub fn find() -> Option<PathBuf> {
    // Our own variable counts even if its file is missing, so that the mistake is reported.
    if let Some(path) = env::var_os(VARIABLE)
        && !path.is_empty()
    {
        return Some(path.into());
    }
    if let Some(path) = env::var_os(COMMON_VARIABLE)
        && Path::new(&path).exists()
    {
        return Some(path.into());
    }
    if let Some(path) = NAMES.iter().find_map(|name| find_on_path(name)) {
        return Some(path);
    }
    INSTALL_PATHS
        .iter()
        .map(PathBuf::from)
        .find(|path| path.exists())
}

/// The first executable of that name in the folders of `PATH`.
fn find_on_path(name: &str) -> Option<PathBuf> {
    let folders = env::var_os("PATH")?;
    env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| is_executable(path))
}

fn is_executable(path: &Path) -> bool {
    #[cfg(unix)]
    if rustix::fs::access(path, rustix::fs::Access::EXEC_OK).is_err() {
        return false;
    }
    path.is_file()
}
