//! The stack section of a report.

use std::fmt::{self, Display, Formatter};
use std::sync::Arc;

use super::fold::{self, Owner};
use super::modules::{self, Module};
use super::symbols::{self, Symbol};
use super::{CAPACITY, End, Method, NativeStack};

/// The most C functions that lie outside the Rust runtime's outermost frame.
const MOST_START_UP_FRAMES: usize = 4;

/// One function on the stack.
struct Frame<'a> {
    address: usize,
    symbol: &'a Symbol,
    /// It was inlined into the next frame.
    inlined: bool,
    owner: Owner,
}

impl Display for NativeStack {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.addresses.is_empty() {
            return f.write_str("no native stack: this platform or build cannot unwind");
        }
        let reaches_the_start = matches!(self.end, End::Complete | End::Unchecked);
        let mut resolved = Vec::new();
        let mut in_start_up = false;
        for (index, &address) in self.addresses.iter().enumerate() {
            // These frames are folded, and the C library's debug information can take long to read.
            let symbols = match in_start_up {
                true => Arc::from([Symbol::default()]),
                false => symbols::resolve(address),
            };
            in_start_up |= reaches_the_start
                && self.addresses.len() - index - 1 <= MOST_START_UP_FRAMES
                && symbols.last().is_some_and(fold::starts_a_thread);
            resolved.push((address, symbols));
        }
        let mut frames = Vec::new();
        for (address, symbols) in &resolved {
            for (index, symbol) in symbols.iter().enumerate() {
                frames.push(Frame {
                    address: *address,
                    symbol,
                    inlined: index + 1 < symbols.len(),
                    owner: fold::owner(symbol),
                });
            }
        }
        if reaches_the_start {
            claim_start_up_frames(&mut frames);
        }
        self.write_heading(f)?;
        self.write_frames(f, &frames)
    }
}

/// The C functions that call the Rust runtime's outermost frame only start the thread.
fn claim_start_up_frames(frames: &mut [Frame<'_>]) {
    let last_known = frames
        .iter()
        .rposition(|frame| frame.owner != Owner::Unknown);
    if let Some(index) = last_known
        && frames[index].owner == Owner::Runtime
        && frames.len() - index - 1 <= MOST_START_UP_FRAMES
    {
        for frame in &mut frames[index..] {
            frame.owner = Owner::Runtime;
        }
    }
}

impl NativeStack {
    fn write_heading(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(match self.method {
            Method::FramePointers => "native stack, innermost first (frame pointers",
            Method::UnwindTables => "native stack, innermost first (unwind tables",
        })?;
        match self.end {
            End::Complete => Ok(()),
            End::CutShort => write!(f, "; cut short after {CAPACITY} addresses"),
            End::OtherStack => f.write_str("; incomplete: it ends outside the thread's own stack"),
            End::NoTables => f.write_str("; incomplete: it ends in code without unwind tables"),
            End::Unchecked => f.write_str("; may be incomplete: the stack's bounds are unknown"),
        }?;
        f.write_str("):")
    }

    fn write_frames(&self, f: &mut Formatter<'_>, frames: &[Frame<'_>]) -> fmt::Result {
        // A function that leaves the frame pointer alone keeps the chain whole, and hides its caller.
        let may_skip = self.method == Method::FramePointers;
        let stripped = frames.iter().all(|frame| frame.owner == Owner::Unknown);
        let mut modules = Vec::new();
        let mut folded = Folded::default();
        for (index, frame) in frames.iter().enumerate() {
            if folded.absorb(frame.owner) {
                continue;
            }
            folded.flush(f)?;
            write!(f, "\n  {index:>3}: ")?;
            write_frame(f, frame, &mut modules)?;
            let has_caller = index + 1 < frames.len() && !frame.inlined;
            if may_skip && !stripped && frame.owner == Owner::Unknown && has_caller {
                f.write_str(
                    "\n       ... may be incomplete here: that code may lack frame pointers",
                )?;
            }
        }
        folded.flush(f)?;
        if may_skip && stripped {
            f.write_str(
                "\n  may be incomplete wherever it passes through code without frame pointers",
            )?;
        }
        if cfg!(smartcatch_symbol_table) && !stripped {
            f.write_str("\n  for source lines, build with `cargo smartcatch --stack`")?;
        }
        modules
            .iter()
            .try_for_each(|module| write_module(f, module))
    }
}

fn write_frame(f: &mut Formatter<'_>, frame: &Frame<'_>, modules: &mut Vec<Module>) -> fmt::Result {
    let symbol = frame.symbol;
    match &symbol.name {
        Some(name) => f.write_str(name)?,
        None => write_address(f, frame.address, modules)?,
    }
    if frame.inlined {
        f.write_str(" (inlined)")?;
    }
    if let Some(file) = &symbol.file {
        write!(f, "\n         at {file}")?;
        if let Some(line) = symbol.line {
            write!(f, ":{line}")?;
            if let Some(column) = symbol.column {
                write!(f, ":{column}")?;
            }
        }
    }
    Ok(())
}

fn write_address(f: &mut Formatter<'_>, address: usize, modules: &mut Vec<Module>) -> fmt::Result {
    // One byte back is inside the call, so `addr2line` names the call's line and not the next one.
    let call = address.wrapping_sub(1);
    let Some(module) = modules::containing(call) else {
        return write!(f, "{call:#x}");
    };
    let name = module.path.rsplit('/').next().unwrap_or_default();
    write!(f, "{name}+{:#x}", call.wrapping_sub(module.bias))?;
    if !modules.contains(&module) {
        modules.push(module);
    }
    Ok(())
}

fn write_module(f: &mut Formatter<'_>, module: &Module) -> fmt::Result {
    write!(f, "\n  module {}, ", module.path)?;
    if module.build_id.is_empty() {
        return f.write_str("no build id");
    }
    f.write_str("build id ")?;
    (module.build_id.iter()).try_for_each(|byte| write!(f, "{byte:02x}"))
}

/// Counts a run of frames that are not shown.
#[derive(Default)]
struct Folded([usize; 3]);

impl Folded {
    const NAMES: [&str; 3] = ["smartcatch", "executor", "runtime"];

    fn absorb(&mut self, owner: Owner) -> bool {
        let index = match owner {
            Owner::Smartcatch => 0,
            Owner::Executor => 1,
            Owner::Runtime => 2,
            Owner::Program | Owner::Unknown => return false,
        };
        self.0[index] += 1;
        true
    }

    fn flush(&mut self, f: &mut Formatter<'_>) -> fmt::Result {
        let counts = std::mem::take(&mut self.0);
        let mut separator = "\n       ... ";
        for (count, name) in counts.iter().zip(Self::NAMES) {
            if *count > 0 {
                write!(f, "{separator}{count} {name}")?;
                separator = ", ";
            }
        }
        match counts.iter().sum() {
            0usize => Ok(()),
            1 => f.write_str(" frame folded"),
            _ => f.write_str(" frames folded"),
        }
    }
}
