//! The unwinders on real stacks. Those for the walker need `-C force-frame-pointers=yes`.

use std::hint::black_box;

use super::*;

#[allow(dead_code, reason = "its `main` is for cargo")]
#[path = "../../build.rs"]
mod build_script;

/// Runs `work` under `depth` more frames.
#[inline(never)]
fn descend(depth: usize, work: &mut dyn FnMut()) {
    match depth {
        0 => work(),
        _ => descend(depth - 1, work),
    }
    black_box(depth);
}

/// The stack as `capture` finds it, and as the unwind tables do.
#[inline(never)]
fn both(unwinder: &Unwinder) -> (RawStack, RawStack) {
    let (mut captured, mut tables) = (RawStack::EMPTY, RawStack::EMPTY);
    unwinder.capture(&mut captured);
    unwind::capture(unwinder.bounds, &mut tables);
    black_box((captured, tables))
}

#[test]
#[cfg_attr(not(smartcatch_frame_pointers), ignore = "needs frame pointers")]
fn the_two_unwinders_agree_frame_by_frame() {
    let unwinder = Unwinder::for_this_thread();
    for depth in [0, 1, 7, 20, 200] {
        descend(depth, &mut || {
            let (walked, tables) = both(&unwinder);
            assert_eq!(walked.method, Method::FramePointers);
            assert_eq!(walked.end, tables.end);
            // The tables also list `both` itself, and the C library's start-up frames.
            let (walked, tables) = (walked.addresses(), &tables.addresses()[1..]);
            let shared = walked.len().min(tables.len());
            assert!(shared > depth.min(CAPACITY - 2));
            assert_eq!(walked[..shared], tables[..shared]);
            assert!(tables.len() - shared <= 2);
        });
    }
}

#[test]
fn the_walker_is_used_only_with_frame_pointers() {
    let (captured, _) = both(&Unwinder::for_this_thread());
    assert!(cfg!(smartcatch_frame_pointers) || captured.method == Method::UnwindTables);
    assert!(!captured.addresses().is_empty());
}

#[test]
fn a_deep_stack_is_cut_short_and_says_so() {
    descend(100, &mut || {
        let (captured, _) = both(&Unwinder::for_this_thread());
        assert_eq!(captured.addresses().len(), CAPACITY);
        let text = NativeStack::new(&captured).to_string();
        assert!(text.contains("cut short after 64 addresses"), "{text}");
    });
}

#[test]
fn a_default_unwinder_reads_the_tables_and_admits_its_doubt() {
    let (captured, _) = both(&Unwinder::default());
    let text = NativeStack::new(&captured).to_string();
    assert!(text.contains("unwind tables; may be incomplete"), "{text}");
}

#[test]
#[cfg(target_os = "linux")]
fn our_own_frames_and_the_runtime_s_are_folded() {
    let (captured, _) = both(&Unwinder::for_this_thread());
    let text = NativeStack::new(&captured).to_string();
    let text = text.split("\n  for source lines").next().unwrap();
    assert_eq!(captured.end, End::Complete);
    assert_eq!(text.lines().count(), 2, "{text}");
    assert!(text.contains(" smartcatch, "), "{text}");
    assert!(text.ends_with(" runtime frames folded"), "{text}");
}

#[test]
fn zero_bytes_are_an_empty_stack() {
    // SAFETY: this is the promise under test; every field is an integer or an enum with a zero.
    let zeroed: RawStack = unsafe { std::mem::zeroed() };
    let text = NativeStack::new(&zeroed).to_string();
    assert!(text.starts_with("no native stack"), "{text}");
}

#[test]
#[cfg(unix)]
fn errno_is_left_alone() {
    errno::set_errno(errno::Errno(libc::EXDEV));
    both(&Unwinder::for_this_thread());
    assert_eq!(errno::errno().0, libc::EXDEV);
}

#[test]
fn the_build_script_reads_flags_as_rustc_does() {
    for (flags, expected) in [
        ("", false),
        ("-Cforce-frame-pointers", true),
        ("-Copt-level=3 -C force-frame-pointers=yes", true),
        ("--codegen force_frame_pointers=on", true),
        ("--codegen=force-frame-pointers=true", true),
        ("-Cforce-frame-pointers=no", false),
        ("-Cforce-frame-pointers=y -Cforce-frame-pointers=off", false),
        ("--cfg force-frame-pointers", false),
    ] {
        let forced = build_script::forces_frame_pointers(&flags.replace(' ', "\x1f"));
        assert_eq!(forced, expected, "{flags}");
    }
}
