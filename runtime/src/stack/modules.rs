//! Which executable or shared library an address belongs to, for frames that have no symbols.

/// A loaded executable or shared library.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Module {
    pub(super) path: String,
    /// What the loader added to the addresses in the file.
    pub(super) bias: usize,
    /// Empty if there is none.
    pub(super) build_id: Vec<u8>,
}

pub(super) use system::containing;

#[cfg(all(any(target_os = "linux", target_os = "android"), not(miri)))]
mod system {
    use std::ffi::{CStr, c_int, c_void};
    use std::{ptr, slice};

    use super::Module;

    struct Search {
        address: usize,
        found: Option<Module>,
    }

    pub(in crate::stack) fn containing(address: usize) -> Option<Module> {
        let mut search = Search {
            address,
            found: None,
        };
        // SAFETY: `visit` gets the `Search` that it expects, which outlives the call.
        unsafe { libc::dl_iterate_phdr(Some(visit), (&raw mut search).cast()) };
        let mut module = search.found?;
        if module.path.is_empty() {
            let program = std::env::current_exe().unwrap_or_else(|_| "program".into());
            module.path = program.to_string_lossy().into_owned();
        }
        Some(module)
    }

    #[allow(clippy::unnecessary_cast, reason = "the ELF types vary by target")]
    unsafe extern "C" fn visit(
        info: *mut libc::dl_phdr_info,
        _: usize,
        data: *mut c_void,
    ) -> c_int {
        // SAFETY: the loader passes a valid description, and `data` is the `Search` of `containing`.
        let (info, search) = unsafe { (&*info, &mut *data.cast::<Search>()) };
        if info.dlpi_phdr.is_null() {
            return 0;
        }
        // SAFETY: the loader keeps that many program headers there.
        let headers = unsafe { slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()) };
        let bias = info.dlpi_addr as usize;
        let is_loaded = |start: usize, size: usize| {
            headers.iter().any(|header| {
                let room = (start.checked_sub(header.p_vaddr as usize))
                    .and_then(|offset| (header.p_memsz as usize).checked_sub(offset));
                header.p_type == libc::PT_LOAD && room.is_some_and(|room| size <= room)
            })
        };
        if !is_loaded(search.address.wrapping_sub(bias), 1) {
            return 0;
        }
        let build_id = headers.iter().find_map(|header| {
            let (start, size) = (header.p_vaddr as usize, header.p_memsz as usize);
            if header.p_type != libc::PT_NOTE || !is_loaded(start, size) {
                return None;
            }
            let start = ptr::with_exposed_provenance(bias.wrapping_add(start));
            // SAFETY: the notes lie in a loaded segment, which stays mapped during the callback.
            let notes = unsafe { slice::from_raw_parts(start, size) };
            build_id(notes, if header.p_align == 8 { 8 } else { 4 })
        });
        let path = if info.dlpi_name.is_null() {
            c""
        } else {
            // SAFETY: a name is a C string that the loader owns.
            unsafe { CStr::from_ptr(info.dlpi_name) }
        };
        search.found = Some(Module {
            path: path.to_string_lossy().into_owned(),
            bias,
            build_id: build_id.unwrap_or_default().to_vec(),
        });
        1
    }

    /// An ELF note is three words (name size, content size, type), the name and the content.
    fn build_id(mut notes: &[u8], alignment: usize) -> Option<&[u8]> {
        const NT_GNU_BUILD_ID: usize = 3;
        loop {
            let word =
                |at: usize| Some(u32::from_ne_bytes(*notes.get(at..)?.first_chunk()?) as usize);
            let (name_size, size, kind) = (word(0)?, word(4)?, word(8)?);
            let name = notes.get(12..)?.get(..name_size)?;
            let start = (12 + name_size).next_multiple_of(alignment);
            let content = notes.get(start..)?.get(..size)?;
            if kind == NT_GNU_BUILD_ID && name == b"GNU\0" {
                return Some(content);
            }
            notes = notes.get((start + size).next_multiple_of(alignment)..)?;
        }
    }
}

#[cfg(not(all(any(target_os = "linux", target_os = "android"), not(miri))))]
mod system {
    pub(in crate::stack) fn containing(_: usize) -> Option<super::Module> {
        None
    }
}
