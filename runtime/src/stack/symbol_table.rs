//! Frames from the system's unwinder and names from ELF symbol tables, for 64-bit Linux.
//!
//! `cargo smartcatch` builds this in place of `debug_info` unless stacks are asked for, because a
//! reader of debug information takes longer to compile than all the rest. The one in `std` cannot
//! be given addresses, and capturing with it would lock and allocate at the raise.

use std::ffi::{c_int, c_void};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};

use libc::{Elf64_Ehdr, Elf64_Shdr, Elf64_Sym};

use super::modules;
use super::symbols::Symbol;
use super::unwind::Frame;

// `std` links the library that has these.
unsafe extern "C" {
    fn _Unwind_Backtrace(
        step: unsafe extern "C" fn(context: *mut c_void, data: *mut c_void) -> c_int,
        data: *mut c_void,
    ) -> c_int;
    fn _Unwind_GetIP(context: *mut c_void) -> usize;
    fn _Unwind_GetCFA(context: *mut c_void) -> usize;
}

/// Visits frames from the inside out, until `visit` returns false.
#[inline(always)]
pub(super) fn trace<F: FnMut(Frame) -> bool>(mut visit: F) {
    unsafe extern "C" fn step<F: FnMut(Frame) -> bool>(
        context: *mut c_void,
        visit: *mut c_void,
    ) -> c_int {
        const GO_ON: c_int = 0;
        const END_OF_STACK: c_int = 5;
        // SAFETY: the unwinder passes a valid context, and the pointer that `trace` gave it.
        let goes_on = unsafe {
            (*visit.cast::<F>())(Frame {
                address: _Unwind_GetIP(context),
                stack_pointer: _Unwind_GetCFA(context),
            })
        };
        if goes_on { GO_ON } else { END_OF_STACK }
    }
    // SAFETY: `step` gets the closure that it expects, which outlives the call.
    unsafe { _Unwind_Backtrace(step::<F>, (&raw mut visit).cast()) };
}

/// The function at a return address, if its module has a name for it.
pub(super) fn look_up(address: usize) -> Vec<Symbol> {
    let call = address.wrapping_sub(1);
    let name = modules::containing(call).and_then(|module| {
        let mut file = BufReader::new(File::open(&module.path).ok()?);
        function_at(&mut file, call.wrapping_sub(module.bias) as u64)
    });
    Vec::from_iter(name.map(|name| Symbol {
        // The alternate form leaves out the hash.
        name: Some(format!("{:#}", rustc_demangle::demangle(&name))),
        ..Symbol::default()
    }))
}

fn function_at(file: &mut BufReader<File>, address: u64) -> Option<String> {
    const SHT_SYMTAB: u32 = 2;
    const SHT_DYNSYM: u32 = 11;
    const STT_FUNC: u8 = 2;

    let header: Elf64_Ehdr = records(file, 0, 1)?.next()?;
    let sections: Vec<Elf64_Shdr> = records(file, header.e_shoff, header.e_shnum.into())?.collect();
    let section = |kind| sections.iter().find(|section| section.sh_type == kind);
    let table = section(SHT_SYMTAB).or(section(SHT_DYNSYM))?;
    let count = table.sh_size / size_of::<Elf64_Sym>() as u64;
    let function = records(file, table.sh_offset, count)?.find(|symbol: &Elf64_Sym| {
        symbol.st_info & 0xf == STT_FUNC && address.wrapping_sub(symbol.st_value) < symbol.st_size
    })?;

    let names = sections.get(table.sh_link as usize)?;
    let start = names.sh_offset.checked_add(function.st_name.into())?;
    file.seek(SeekFrom::Start(start)).ok()?;
    String::from_utf8(file.split(0).next()?.ok()?).ok()
}

/// A struct of integers, without padding, so that any bytes are a value.
trait Record {}
impl Record for Elf64_Ehdr {}
impl Record for Elf64_Shdr {}
impl Record for Elf64_Sym {}

/// The `count` records at `offset`, or as many as the file has.
fn records<T: Record>(
    file: &mut BufReader<File>,
    offset: u64,
    count: u64,
) -> Option<impl Iterator<Item = T>> {
    file.seek(SeekFrom::Start(offset)).ok()?;
    let mut bytes = vec![0; size_of::<T>()];
    Some((0..count).map_while(move |_| {
        file.read_exact(&mut bytes).ok()?;
        // SAFETY: `bytes` has the size of a `T`, and any bytes are a `Record`.
        Some(unsafe { bytes.as_ptr().cast::<T>().read_unaligned() })
    }))
}
