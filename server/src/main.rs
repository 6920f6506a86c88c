use std::process::ExitCode;

use mimalloc::sys::mi_option_arena_purge_immediate_size;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// A freed block this large goes back to the system at once. Any less would take in a download's buffers.
const RETURNED_KIB: std::ffi::c_long = 512;

fn main() -> ExitCode {
    mimalloc::option_set(mi_option_arena_purge_immediate_size, RETURNED_KIB);
    #[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
    use_built_in_name_services();
    forgeline::cli::main()
}

/// A static glibc would load the plug-ins that the host's nsswitch.conf names, and crash on another version's.
#[cfg(all(target_env = "gnu", target_os = "linux", target_feature = "crt-static"))]
#[expect(unsafe_code, reason = "glibc offers this only as a C function")]
fn use_built_in_name_services() {
    use std::ffi::{c_char, c_int};

    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    for (database, services) in [(c"hosts", c"files dns"), (c"passwd", c"files")] {
        // SAFETY: both are C strings that live for ever, and no look-up has begun.
        unsafe { __nss_configure_lookup(database.as_ptr(), services.as_ptr()) };
    }
}
