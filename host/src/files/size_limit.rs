//! Makes a write past the file size limit (`ulimit -f`) fail as any other write does.

/// Keeps SIGXFSZ from ending the process, so that the write which raised it gives `EFBIG`.
///
/// The signal is caught and not ignored, since child processes would go on ignoring it.
pub fn survive_size_limit() {
    extern "C" fn do_nothing(_signal: libc::c_int) {}

    let handler: extern "C" fn(libc::c_int) = do_nothing;
    // SAFETY: a handler that does nothing is safe to run at any point.
    #[allow(unsafe_code)]
    unsafe {
        libc::signal(libc::SIGXFSZ, handler as libc::sighandler_t);
    }
}
