//! What a function inherits from the attribute and from the items around it.

use crate::arguments::Arguments;
use crate::filter::Filter;
use crate::host::Host;
use crate::{marks, shape};
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use smartcatch_protocol::Flags;
use std::collections::HashSet;
use syn::ext::IdentExt;
use syn::{Attribute, Generics, Path, Signature, parse_quote};

#[derive(Clone)]
pub(crate) struct Context<'a> {
    pub(crate) host: &'a dyn Host,
    pub(crate) runtime: Path,
    pub(crate) filters: Vec<Filter>,
    pub(crate) values: bool,
    pub(crate) secrets: Vec<String>,
    namesakes: Vec<String>,
    /// In a macro's body, its table's name, such as `Parser::next::require!`, and where it is used.
    pub(crate) macro_use: Option<(String, Span)>,
    pub(crate) is_entry: bool,
    pub(crate) is_whole_crate: bool,
    /// The user's type, if a derive has generated this code.
    pub(crate) derived_for: Option<&'a str>,
    pub(crate) modules: Vec<String>,
    /// Names that are known to be those of structs.
    pub(crate) structs: &'a HashSet<String>,
    /// The `impl`, trait or function around it, or `None` if the attribute cannot see that far.
    pub(crate) parent: Option<String>,
    /// `Self` is known to exist.
    pub(crate) has_self: bool,
    /// The function, or its `impl` or trait, has an attribute that may be a macro.
    pub(crate) has_other_macro: bool,
    /// The function, or an item around it, has an `#[expect(..)]`.
    pub(crate) expects_lint: bool,
    /// Whether the `impl` or trait around has parameters; `None` if the attribute cannot see.
    pub(crate) is_in_generic: Option<bool>,
    /// Some of them are known to be types or constants, as a trait's `Self` is.
    has_type_parameters: bool,
}

impl<'a> Context<'a> {
    pub(crate) fn new(
        arguments: Arguments,
        parent: Option<String>,
        structs: &'a HashSet<String>,
        host: &'a dyn Host,
    ) -> Self {
        let runtime = arguments.runtime.unwrap_or_else(|| {
            let name = Ident::new(&host.runtime_name(), Span::call_site());
            parse_quote!(::#name)
        });
        Self {
            host,
            runtime,
            filters: arguments.filters,
            values: arguments.values,
            secrets: arguments.secrets,
            namesakes: arguments.namesakes,
            macro_use: None,
            is_entry: arguments.is_entry,
            is_whole_crate: arguments.is_whole_crate,
            derived_for: None,
            modules: Vec::new(),
            structs,
            parent,
            has_self: false,
            has_other_macro: false,
            expects_lint: false,
            is_in_generic: None,
            has_type_parameters: false,
        }
    }

    pub(crate) fn runtime_name(&self) -> String {
        shape::last_name(&self.runtime)
            .map(Ident::to_string)
            .unwrap_or_default()
    }

    /// Whether `cargo smartcatch` has put the attribute here.
    pub(crate) fn is_under_command(&self) -> bool {
        is_of_command(&self.runtime)
    }

    /// Whether the project has a macro of this known name, with exits that the usual one has not.
    pub(crate) fn has_own_exit(&self, name: &str) -> bool {
        (self.namesakes.iter()).any(|own| own.strip_suffix('?') == Some(name))
    }

    /// Whether a filter can hide an error that is still inside its `Result`.
    pub(crate) fn hides_a_type(&self) -> bool {
        self.filters.iter().any(Filter::hides_a_type)
    }

    /// Whether a function here is known to be compiled anew for each use.
    pub(crate) fn is_generic(&self, signature: &Signature) -> bool {
        self.has_type_parameters
            || has_type_parameters(&signature.generics)
            || shape::has_word(&signature.inputs.to_token_stream(), &["impl"])
    }

    /// Whether a function's path spells out its `Self`. Its hooks can then be those of other types.
    pub(crate) fn path_names_owner(&self) -> bool {
        self.is_in_generic.is_some() && !self.has_type_parameters && !self.has_other_macro
    }

    /// The context inside an item with these attributes, or `None` if it is to be left alone.
    ///
    /// The item's own marks stay. When they run, they find each function rewritten already.
    pub(crate) fn enter(&self, attributes: &mut Vec<Attribute>) -> Option<Self> {
        let runtime_name = self.runtime_name();
        if attributes
            .iter()
            .any(|attribute| marks::is_skip(attribute, &runtime_name))
        {
            return None;
        }
        if attributes.iter().any(marks::is_conditional_mark) {
            // The compiler settles the `cfg_attr` before it runs this new mark.
            attributes.insert(0, self.as_attribute());
            return None;
        }
        let mut inner = self.clone();
        inner.has_other_macro = self.has_self && self.has_other_macro
            || attributes.iter().any(marks::may_be_other_macro);
        inner.expects_lint |= attributes.iter().any(crate::shape::expects_lint);
        let own = attributes.iter().filter_map(marks::trace_arguments);
        for own in own.filter_map(|tokens| Arguments::parse(tokens).ok()) {
            inner.filters.extend(own.filters);
            inner.secrets.extend(own.secrets);
            inner.values |= own.values;
        }
        Some(inner)
    }

    /// The flags of every site here.
    pub(crate) fn flags(&self) -> Flags {
        Flags::BARE_NAME.when(self.parent.is_none())
            | Flags::WHOLE_CRATE.when(self.is_whole_crate)
            | Flags::VALUES.when(self.values || self.derived_for.is_some())
            | Flags::BINARY.when(self.host.is_binary())
    }

    /// The name within its module of the function that has `signature`.
    pub(crate) fn name_of(&self, signature: &Signature) -> String {
        match (&self.macro_use, self.parent.as_deref()) {
            (Some((name, _)), _) => name.clone(),
            (_, None | Some("")) => signature.ident.unraw().to_string(),
            (_, Some(parent)) => format!("{parent}::{}", signature.ident.unraw()),
        }
    }

    fn as_attribute(&self) -> Attribute {
        let (runtime, arguments) = (&self.runtime, self.as_arguments());
        parse_quote!(#[#runtime::smartcatch(#arguments)])
    }

    pub(crate) fn as_arguments(&self) -> TokenStream {
        let (runtime, secrets, namesakes) = (&self.runtime, &self.secrets, &self.namesakes);
        let filters = self.filters.iter().map(Filter::as_written);
        let words = [
            ("values", self.values),
            ("__entry", self.is_entry),
            ("__whole", self.is_whole_crate),
        ];
        let words = words
            .into_iter()
            .filter(|&(_, is_set)| is_set)
            .map(|(word, _)| Ident::new(word, Span::call_site()));
        quote!(#(#words,)* #(__namesake = #namesakes,)* #(secret = #secrets,)* crate = #runtime #(, filter = #filters)*)
    }

    /// For a function that is no member of an `impl` or a trait.
    pub(crate) fn free_standing(self) -> Self {
        Self {
            has_self: false,
            has_type_parameters: false,
            is_in_generic: self.parent.as_ref().map(|_| false),
            ..self
        }
    }

    pub(crate) fn in_function(self, name: String) -> Self {
        Self {
            parent: Some(name),
            is_entry: false,
            ..self
        }
    }

    /// `generics` are those of an `impl`, or `None` in a trait.
    pub(crate) fn within(self, owner: String, generics: Option<&Generics>) -> Self {
        Self {
            parent: Some(owner),
            has_self: true,
            is_in_generic: Some(generics.is_none_or(|generics| !generics.params.is_empty())),
            has_type_parameters: generics.is_none_or(has_type_parameters),
            ..self
        }
    }

    pub(crate) fn in_module(mut self, name: &Ident) -> Self {
        self.modules.push(name.to_string());
        self.filters.iter_mut().for_each(|filter| filter.depth += 1);
        let runtime = &self.runtime;
        self.runtime = match runtime.segments.first() {
            Some(first) if first.ident == "super" => parse_quote!(super::#runtime),
            Some(first) if first.ident == "self" => {
                let rest = runtime.segments.iter().skip(1);
                parse_quote!(super #(::#rest)*)
            }
            _ => self.runtime,
        };
        Self {
            parent: Some(String::new()),
            has_self: false,
            ..self
        }
    }
}

fn has_type_parameters(generics: &Generics) -> bool {
    generics.lifetimes().count() < generics.params.len()
}

/// Whether `runtime` is the name under which `cargo smartcatch` adds its own.
pub(crate) fn is_of_command(runtime: &Path) -> bool {
    shape::last_name(runtime).is_some_and(|name| name == "__smartcatch")
}
