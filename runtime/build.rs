//! Sets `cfg(smartcatch_frame_pointers)` where the whole build is known to keep frame pointers.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!(
        "cargo::rustc-check-cfg=cfg(loom, smartcatch_frame_pointers, smartcatch_command, smartcatch_symbol_table)"
    );
    let variable = |name: &str| env::var(name).unwrap_or_default();
    // Apple's ABIs require them.
    if variable("CARGO_CFG_TARGET_VENDOR") == "apple"
        || forces_frame_pointers(&variable("CARGO_ENCODED_RUSTFLAGS"))
    {
        println!("cargo::rustc-cfg=smartcatch_frame_pointers");
    }
}

/// Reads the flags as rustc does: in any spelling, and the last one wins.
pub(crate) fn forces_frame_pointers(encoded_flags: &str) -> bool {
    let mut flags = encoded_flags.split('\x1f');
    let mut forced = false;
    while let Some(flag) = flags.next() {
        let option = match flag {
            "-C" | "--codegen" => flags.next(),
            _ => flag.strip_prefix("-C").or(flag.strip_prefix("--codegen=")),
        };
        let Some(option) = option else { continue };
        let (name, value) = option.split_once('=').unwrap_or((option, "yes"));
        if name.replace('_', "-") == "force-frame-pointers" {
            forced = matches!(value, "y" | "yes" | "on" | "true" | "always" | "non-leaf");
        }
    }
    forced
}
