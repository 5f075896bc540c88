//! A function's table of sites. The names here are those of the runtime's `site` module.

use crate::{Host, Position};
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    Exit,
    Relay,
    Keep,
    Catch,
    Discard,
    Unwrap,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Origin {
    #[default]
    Fresh,
    Call,
    Method,
    Unknown,
    Held,
    Stored,
    Argument,
    Macro,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flag {
    Skipped,
    Converted,
    Replaced,
    Loose,
    Noisy,
    Drops,
    Awaited,
    Async,
    Nested,
    Escapes,
    Lookalike,
    Callback,
    Question,
    Mutable,
    Ignored,
    Adjacent,
    Fused,
    Watched,
}

/// Where the source says that an error comes from.
#[derive(Clone, Default)]
pub(crate) struct Provenance {
    pub(crate) origin: Origin,
    pub(crate) flags: Vec<Flag>,
    pub(crate) method: Option<String>,
    /// A closure or relay whose exit, if it has one, is the origin; 0 for none.
    pub(crate) from_body: usize,
    /// The site of the handler that the error came through.
    pub(crate) handler: Option<usize>,
}

pub(crate) struct Site {
    pub(crate) span: Span,
    pub(crate) action: Action,
    pub(crate) body: usize,
    pub(crate) from: Provenance,
}

#[derive(Default)]
pub(crate) struct Table {
    pub(crate) sites: Vec<Site>,
    /// Some site is named by its [`row`].
    pub(crate) has_rows: bool,
}

/// The runtime keeps indexes in 16 bits.
pub(crate) const MAX_INDEX: usize = u16::MAX as usize - 1;

impl Site {
    pub(crate) fn flag(&mut self, flag: Flag) {
        self.from.flags.push(flag);
    }

    /// What the site is, in one word, unless it can never be a hop.
    fn kind(&self) -> Option<&'static str> {
        let has = |flag| self.from.flags.contains(&flag);
        Some(match (self.action, self.from.origin) {
            (Action::Exit | Action::Relay | Action::Keep, Origin::Fresh) => "raise",
            (Action::Relay, _) => return None,
            (Action::Exit, Origin::Macro) => "macro",
            (Action::Exit, _) if has(Flag::Replaced) => "raise",
            (Action::Exit, _) if has(Flag::Question) => "propagate",
            (Action::Exit, _) if self.from.handler.is_some() => "re-raise",
            (Action::Exit, _) => "return",
            (Action::Keep, _) => "keep",
            (Action::Catch, _) => "catch",
            (Action::Discard, _) => "discard",
            (Action::Unwrap, _) => "unwrap",
        })
    }
}

/// The expression by which generated code names a site.
pub(crate) fn reference(index: usize) -> TokenStream {
    let index = Literal::usize_unsuffixed(index);
    quote!(&__SITES[#index])
}

/// The same as a value of a type of its own, which only some hooks take.
pub(crate) fn row(index: usize) -> TokenStream {
    let index = Literal::usize_unsuffixed(index);
    quote!(__sc::Row::<__Here, #index>::NEW)
}

/// A table whose sites have been located.
pub(crate) struct Located<'a> {
    sites: &'a [Site],
    has_rows: bool,
    positions: Vec<Position>,
    files: Vec<String>,
}

impl Table {
    pub(crate) fn locate(&self, host: &dyn Host) -> Located<'_> {
        let positions: Vec<Position> = self
            .sites
            .iter()
            .map(|site| host.locate(site.span))
            .collect();
        let mut files = Vec::new();
        for position in &positions {
            if !files.contains(&position.file) {
                files.push(position.file.clone());
            }
        }
        Located {
            sites: &self.sites,
            has_rows: self.has_rows,
            positions,
            files,
        }
    }
}

impl Located<'_> {
    /// A position as the runtime stores and orders it.
    fn place(&self, position: &Position) -> (u8, u32, u16) {
        let file = self
            .files
            .iter()
            .position(|file| *file == position.file)
            .and_then(|index| index.try_into().ok());
        (
            file.unwrap_or(u8::MAX),
            position.line,
            position.column.try_into().unwrap_or(u16::MAX),
        )
    }

    /// The sites that can be hops, each with its ordinal.
    pub(crate) fn listing(&self) -> Vec<(u32, Position, &'static str)> {
        let mut listed: Vec<_> = self
            .sites
            .iter()
            .zip(&self.positions)
            .filter_map(|(site, position)| Some((site, position, site.kind()?)))
            .collect();
        listed.sort_by_key(|(_, position, _)| self.place(position));
        let mut numbered: Vec<_> = (0..).zip(listed).collect();
        numbered.dedup_by_key(|(_, (_, position, _))| *position);
        // A skipped site keeps its number, so that adding a `skip` changes no other site's code.
        let shown = numbered
            .into_iter()
            .filter(|(_, (site, ..))| !site.from.flags.contains(&Flag::Skipped));
        shown
            .map(|(ordinal, (_, position, kind))| (ordinal, position.clone(), kind))
            .collect()
    }

    /// The items that declare the table inside the function.
    pub(crate) fn declare(&self, name: &str, is_bare_name: bool, host: &dyn Host) -> TokenStream {
        let files = self.files.join("\n");
        let count = Literal::usize_unsuffixed(self.sites.len());
        let rows = self
            .sites
            .iter()
            .zip(&self.positions)
            .map(|(site, position)| self.row(site, position, is_bare_name, host));
        let for_rows = self.has_rows.then(|| {
            quote! {
                impl __sc::Table for __Here {
                    const SITES: &'static [__sc::Site] = &__SITES;
                }
            }
        });
        quote! {
            enum __Here {}
            #for_rows
            static __SMARTCATCH: __sc::Function = __sc::Function {
                marker: __sc::type_name::<__Here>,
                module: __sc::module_path!(),
                name: #name,
                files: #files,
                sites: &__SITES,
            };
            static __SITES: [__sc::Site; #count] = [#(#rows),*];
        }
    }

    fn row(
        &self,
        site: &Site,
        position: &Position,
        is_bare_name: bool,
        host: &dyn Host,
    ) -> TokenStream {
        let named = |name: String| Ident::new(&name, Span::call_site());
        let number = |value: usize| Literal::usize_unsuffixed(value);
        let (action, origin) = (
            named(format!("{:?}", site.action)),
            named(format!("{:?}", site.from.origin)),
        );
        let mut flags: Vec<String> = site
            .from
            .flags
            .iter()
            .map(|flag| format!("{flag:?}").to_uppercase())
            .collect();
        flags.extend(is_bare_name.then(|| "BARE_NAME".to_owned()));
        flags.sort();
        flags.dedup();
        let flags = flags
            .into_iter()
            .map(named)
            .map(|flag| quote!(__sc::#flag))
            .reduce(|all, flag| quote!(#all | #flag))
            .unwrap_or_else(|| quote!(0));

        let (file, line, column) = self.place(position);
        let line_hash = host
            .line_text(site.span, line)
            .map_or(0, |text| line_hash(&text));
        let method = site
            .from
            .method
            .as_ref()
            .map_or(0, |name| fnv1a(name.bytes()) as u32);
        let handler = site.from.handler.map_or(0, |index| index + 1);
        let details = [
            file.into(),
            line_hash as usize,
            method as usize,
            site.body,
            site.from.from_body,
            handler,
        ]
        .map(number);
        let (line, column) = (number(line as usize), number(column.into()));
        quote!(__sc::site(&__SMARTCATCH, (#line, #column), __sc::#action, __sc::#origin, #flags, (#(#details),*)))
    }
}

/// The runtime hashes lines and method names in the same way, and cannot depend on this crate.
fn line_hash(line: &str) -> u32 {
    fnv1a(
        line.trim_start_matches('\u{feff}')
            .bytes()
            .filter(|byte| !byte.is_ascii_whitespace()),
    ) as u32
        | 1
}

fn fnv1a(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}
