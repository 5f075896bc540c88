//! The frame: what a body tells each of its hooks about itself.

use super::{Returns, Rewriter};
use crate::{emit, table};
use proc_macro2::TokenStream;
use quote::quote;

impl Rewriter<'_> {
    fn has_frame(&self) -> bool {
        let setup = &self.body.setup;
        setup.has_self
            || matches!(setup.returns, Returns::Declared { .. })
            || !self.context.filters.is_empty()
    }

    /// The frame argument of a hook that does not leave the body.
    pub(super) fn frame(&mut self) -> TokenStream {
        self.body.uses_frame = true;
        let frame = emit::local("__frame");
        if self.has_frame() {
            quote!(#frame)
        } else {
            quote!(())
        }
    }

    /// The frame argument of a hook that only needs the filters.
    pub(super) fn filters(&mut self) -> TokenStream {
        if self.context.filters.is_empty() {
            quote!(())
        } else {
            self.frame()
        }
    }

    /// The site argument of a hook that can write its event in place.
    pub(super) fn locator(&mut self, site: usize) -> TokenStream {
        if !self.context.is_generic(self.signature) || !self.context.filters.is_empty() {
            return table::reference(site);
        }
        self.table.has_rows = true;
        table::row(site)
    }

    /// The name of a hook that has a form of its own for functions with a filter.
    pub(super) fn hook_name(&self, hook: &str) -> String {
        if self.context.filters.is_empty() {
            hook.to_owned()
        } else {
            format!("filtered_{hook}")
        }
    }

    /// The frame argument of a hook that leaves the body.
    pub(super) fn leaving(&mut self, frame: TokenStream) -> TokenStream {
        let watcher = if self.body.has_guard() {
            "__guard"
        } else if self.body.setup.reports {
            "__entry"
        } else {
            return frame;
        };
        let watcher = emit::local(watcher);
        quote!((#frame, &mut #watcher))
    }

    pub(super) fn prelude(&mut self) -> Vec<TokenStream> {
        let mut prelude = Vec::new();
        if !self.body.uses_frame {
            return prelude;
        }
        self.edits += 1;
        let frame = self.frame();
        if self.has_frame() {
            let owner = if self.body.setup.has_self {
                quote!(Self)
            } else {
                quote!(__sc::Unnamed)
            };
            let mut value = match &self.body.setup.returns {
                Returns::Declared { output, chain, .. } => {
                    quote!(__sc::Returns::<#output>::NEW.__frame::<#owner, _>(#chain))
                }
                _ => quote!(__sc::Opaque.__frame::<#owner, _>(())),
            };
            for filter in &self.context.filters {
                prelude.push(quote!(let #frame = #value;));
                value = filter.added_to(&frame);
            }
            prelude.push(quote!(let #frame = #value;));
        }
        if self.body.has_guard() {
            let guard = emit::local("__guard");
            prelude.push(quote!(let mut #guard = __sc::MacroGuard::new(#frame);));
        }
        prelude.extend(self.declare_departure());
        prelude
    }
}
