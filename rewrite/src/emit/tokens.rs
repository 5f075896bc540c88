//! How each hook and step is spelled. The runtime's `hook` module has what they call.

use super::build;
use crate::context::Context;
use crate::hygiene::local;
use crate::offer::Offer;
use crate::plan::{
    Argument, Callee, Catch, Dropping, Event, Frame, FrameType, Hint, Hook, Place, Plan, Prelude,
    Receiver, Since, Step, When,
};
use crate::shape;
use proc_macro2::{Ident, Literal, Span, TokenStream};
use quote::quote;
use syn::Expr;

pub(super) struct Writer<'a> {
    pub(super) plan: &'a Plan,
    pub(super) context: &'a Context<'a>,
}

pub(super) fn numbered(stem: &str, number: usize) -> Ident {
    local(&format!("__{stem}{number}"))
}

fn site(index: usize) -> TokenStream {
    let index = Literal::usize_unsuffixed(index);
    quote!(__sc::site(__SITES, #index))
}

fn callee(of: &Callee) -> TokenStream {
    // A key's type may name the lifetimes of the call's borrows. While it has no value in use, they are free to end.
    let renewed = |key: usize| {
        let key = numbered("callee", key);
        quote!(#key = __sc::Callee::NEW;)
    };
    match of {
        Callee::Unknown => quote!(__sc::UNKNOWN),
        Callee::Own => quote!(__sc::Callee::<Self>::NEW),
        Callee::Key(key) => {
            let key = numbered("callee", *key);
            quote!(#key)
        }
        Callee::Later(key) => {
            let (renewal, key) = (renewed(*key), numbered("callee", *key));
            quote!({ #renewal #key })
        }
        Callee::Field { base, key, fields } => {
            let (renewals, value) = ([renewed(*base), renewed(*key)], local("__base"));
            let (base, key) = (numbered("callee", *base), numbered("callee", *key));
            quote!({
                #(#renewals)*
                if false {
                    let #value = __sc::tag(#base, __sc::never());
                    #key.__of(&raw const #value #(.#fields)*);
                    loop {}
                }
                #key
            })
        }
        Callee::Pair(pair) => {
            let [receiver, function] = pair.each_ref().map(callee);
            quote!(__sc::Callee::__with(#receiver, #function))
        }
    }
}

fn frame(frame: Frame) -> TokenStream {
    let (declared, guard) = (local("__frame"), local("__guard"));
    let mut tokens = if frame.is_declared {
        quote!(#declared)
    } else {
        quote!(())
    };
    if frame.is_blind {
        tokens = quote!(__sc::Blindly(#tokens));
    }
    if frame.is_guarded {
        quote!((#tokens, &mut #guard))
    } else {
        tokens
    }
}

/// The arguments that follow the value, in a hook that notes a dropped error.
fn dropping(dropping: &Dropping) -> [TokenStream; 2] {
    let matcher = numbered("matched", dropping.matcher);
    // The pattern may be the first thing to say what the type is, and it comes after the hook.
    let inference = dropping.variant.iter().map(|variant| {
        quote!(if false { match __sc::matching(&#matcher, __sc::never()) { #variant(..) => loop {}, _ => loop {} } })
    });
    [
        quote!({ #(#inference)* #matcher.__frame::<__sc::Unnamed, _>(()) }),
        site(dropping.site),
    ]
}

impl Writer<'_> {
    fn hold_type(&self, hold: usize) -> TokenStream {
        let is_in_future = self.plan.in_futures.contains(&hold);
        quote!(__sc::Hold::<#is_in_future>)
    }

    pub(super) fn since(&self, since: &Since) -> TokenStream {
        let named = |name: Ident| quote!(#name);
        let then = |inner: &Since, rest: TokenStream| {
            let inner = self.since(inner);
            quote!(#inner #rest)
        };
        match since {
            Since::None => quote!(__sc::NONE),
            Since::Mark(mark) => named(numbered("mark", *mark)),
            Since::Polled => named(local("__polled")),
            Since::Lent(name) => quote!(#name),
            Since::Latest => quote!(__sc::latest()),
            Since::Hold(hold) => {
                let hold = numbered("held", *hold);
                quote!(#hold.__since())
            }
            Since::Given(index) => {
                let site = site(*index);
                quote!(__sc::given(#site))
            }
            Since::Either(all) => {
                let all = all.iter().map(|since| self.since(since));
                all.reduce(|first, next| quote!(#first.__or(#next)))
                    .unwrap_or_default()
            }
            Since::OfVariable(held, variable) if !self.plan.tainted.contains(variable) => {
                self.since(held)
            }
            Since::OfVariable(held, _) | Since::Doubted(held) => then(held, quote!(.__doubted())),
        }
    }

    /// The arguments that follow the value. `rest` has at least the site.
    fn event<const N: usize>(&self, event: &Event, rest: [TokenStream; N]) -> Vec<TokenStream> {
        [self.since(&event.since), callee(&event.callee)]
            .into_iter()
            .chain(rest)
            .collect()
    }

    /// `None` if no site wants the values.
    fn argument(&self, argument: &Argument) -> Option<Vec<TokenStream>> {
        let Argument {
            arguments,
            text,
            role,
            ..
        } = argument;
        let list = numbered("arguments", *arguments);
        self.plan.argument_sites.get(arguments)?;
        let role = Ident::new(&format!("{role:?}"), Span::call_site());
        Some(vec![
            quote!(&mut #list),
            quote!(&__sc::Label(#text, __sc::Role::#role)),
        ])
    }

    pub(super) fn hook(&self, expr: &mut Expr, hook: &Hook, span: Span) {
        let leaving =
            |event: &Event, from: &Frame| self.event(event, [frame(*from), site(event.site)]);
        let variable = |stem, number: &usize| {
            let name = numbered(stem, *number);
            quote!(#name)
        };
        let mut before = Vec::new();
        let (name, after) = match hook {
            Hook::Question(event, from) => ("question", leaving(event, from)),
            Hook::Short {
                is_question,
                site: index,
                frame: from,
                receiver,
            } => {
                before.push(match receiver {
                    Receiver::Unknown => quote!(__sc::mark_of::<__sc::Unnamed>()),
                    Receiver::Own => quote!(__sc::mark_of::<Self>()),
                    Receiver::Variable(name) => quote!(__sc::mark_on(&#name)),
                });
                let index = Literal::usize_unsuffixed(*index);
                let name = if *is_question {
                    "question_after"
                } else {
                    "exit_after"
                };
                (name, vec![frame(*from), quote!(__SITES), quote!(#index)])
            }
            Hook::Exit(event, from) => ("exit", leaving(event, from)),
            Hook::Raise(event, from) => ("raise", leaving(event, from)),
            Hook::Disarm(from) => ("disarm", vec![frame(*from)]),
            Hook::Returned {
                site: index,
                frame: from,
            } => {
                let guard = local("__guard");
                (
                    "MacroGuard::returned",
                    vec![
                        frame(Frame {
                            is_guarded: false,
                            ..*from
                        }),
                        quote!(&mut #guard),
                        site(*index),
                    ],
                )
            }
            Hook::Take(event, from) => ("take", leaving(event, from)),
            Hook::Keep {
                event,
                frame: from,
                hold,
            } => {
                let hold = numbered("held", *hold);
                (
                    "keep",
                    self.event(event, [frame(*from), site(event.site), quote!(&mut #hold)]),
                )
            }
            Hook::Unwrap(event) => ("unwrap", self.event(event, [site(event.site)])),
            Hook::Optional(event, from, list) => {
                let mut after = leaving(event, from);
                let list = list.filter(|list| self.plan.argument_sites.contains_key(list));
                after.push(match list.map(|list| numbered("arguments", list)) {
                    Some(list) => quote!(__sc::Some(&mut #list)),
                    None => quote!(__sc::None),
                });
                ("optional", after)
            }
            Hook::Tag(key) => {
                before.push(variable("callee", key));
                ("tag", Vec::new())
            }
            Hook::TagFunction(key) => {
                before.push(variable("callee", key));
                build::borrow(expr, span);
                ("tag_function", Vec::new())
            }
            Hook::Polled { site: index } => {
                let mark = local("__polled");
                ("polled", vec![quote!(&mut #mark), site(*index)])
            }
            Hook::Items { site: index } => ("items", vec![site(*index)]),
            Hook::Pass(argument) => match self.argument(argument) {
                Some(after) => ("pass", after),
                None => return,
            },
            Hook::Passed(list) if !self.plan.argument_sites.contains_key(list) => return,
            Hook::Passed(list) => ("passed", vec![variable("arguments", list)]),
            Hook::Dropping(dropped) => {
                let matcher = variable("matched", &dropped.matcher);
                build::call(expr, "matching", span, &[quote!(&#matcher)], &[]);
                ("dropping_in", dropping(dropped).into())
            }
            Hook::Asserted { site: index } => ("asserted", vec![site(*index)]),
            Hook::Hinted(Hint {
                name,
                since,
                offers_sources,
            }) => {
                let offer = if *offers_sources {
                    quote!(__sc::probe(&#name).__offer())
                } else {
                    quote!(__sc::NO_OFFER)
                };
                let since = self.since(since);
                before.push(quote!(__sc::about(&#name, #since, #offer)));
                ("hinted", Vec::new())
            }
            Hook::ExitCode => ("exit_code", Vec::new()),
            Hook::Exiting => ("exiting", Vec::new()),
        };
        build::call(expr, name, span, &before, &after);
    }

    pub(super) fn steps(&self, steps: &[Step]) -> Vec<TokenStream> {
        steps.iter().filter_map(|step| self.step(step)).collect()
    }

    fn step(&self, step: &Step) -> Option<TokenStream> {
        let mark = quote!(__sc::mark());
        let declare = |stem, number: &usize, value: TokenStream| {
            let name = numbered(stem, *number);
            quote!(let mut #name = #value;)
        };
        let following = |event: &Event, is_in_future: bool| {
            let (since, site) = (self.since(&event.since), site(event.site));
            quote!(__sc::follow::<#is_in_future>(#since, #site))
        };
        let statement = |expr: TokenStream| quote!(#expr;);
        Some(match step {
            Step::Prelude(prelude) => self.prelude(prelude),
            Step::Mark(number) => {
                let name = numbered("mark", *number);
                quote!(let #name = #mark;)
            }
            Step::Hold(hold) => {
                let kind = self.hold_type(*hold);
                declare("held", hold, quote!(#kind::EMPTY))
            }
            Step::MarkPolled => {
                let name = local("__polled");
                quote!(#name = #mark;)
            }
            Step::Key(key) => declare("callee", key, quote!(__sc::Callee::NEW)),
            Step::TypeOf { key, place } => {
                let key = numbered("callee", *key);
                let pointer = match place {
                    Place::Borrowed(place) => quote!(&#place),
                    Place::Raw(place) => quote!(&raw const #place),
                    Place::Behind(place) => quote!(&raw const *#place),
                };
                // The loop keeps the borrow from reaching an `.await`, where it would make the future grow.
                quote!(if false { #key.__of(#pointer); loop {} })
            }
            Step::Matcher(matcher) => declare("matched", matcher, quote!(__sc::Returns::NEW)),
            Step::Arguments(list) => {
                let index = Literal::usize_unsuffixed(*self.plan.argument_sites.get(list)?);
                declare(
                    "arguments",
                    list,
                    quote!(__sc::Arguments::new(__SITES, #index)),
                )
            }
            Step::KeepNone(kept) => {
                let kept = numbered("arguments", *kept);
                quote!(#kept.__keep_none();)
            }
            Step::RecallNone { kept, list } => {
                let (kept, list) = (numbered("arguments", *kept), numbered("arguments", *list));
                quote!(#list.__recall_none(&#kept);)
            }
            Step::UnwrapNone { kept, site: index } => {
                let (kept, site) = (numbered("arguments", *kept), site(*index));
                quote!(#kept.__unwrap_none(#site);)
            }
            Step::Secrets(list) => declare("arguments", list, quote!(__sc::Arguments::secrets())),
            Step::Look(place, argument) => {
                let (rest, may_be_consumed) = (self.argument(argument)?, argument.may_be_consumed);
                // SAFETY: it is the address of a place that the call is about to read.
                let look = quote!(unsafe { __sc::look::<#may_be_consumed, _>(&raw const #place, #(#rest),*) };);
                let bases = std::iter::successors(Some(place), |place| match shape::peel(place) {
                    Expr::Field(field) => Some(shape::peel(&field.base)),
                    _ => None,
                });
                bases.skip(1).fold(look, |look, base| {
                    let fields = match shape::as_name(base) {
                        Some(name) if name == "self" => quote!(__sc::Fields::<Self>::NEW),
                        _ => quote!(__sc::Fields::of(&raw const #base).__pointee().__pointee()),
                    };
                    // The question is in dead code, where it borrows nothing, and an `impl` that it finds cannot pin a lifetime.
                    quote! {
                        if if false && loop {} { #fields.__kind() } else { __sc::Reach }.__is_direct() { #look }
                    }
                })
            }
            Step::Catch(catch) => {
                let (start, ended) = (
                    self.catch(catch),
                    catch.ended.map(|hold| numbered("held", hold)).into_iter(),
                );
                quote!(#start #(#ended.__end();)*)
            }
            Step::Follow { event, hold } => declare(
                "held",
                hold,
                following(event, self.plan.in_futures.contains(hold)),
            ),
            Step::PassOn(event) => statement(following(event, false)),
            Step::TriedPlace(place, event, from) => {
                let rest = self.event(event, [frame(*from), site(event.site)]);
                quote!(__sc::tried_place(&#place, #(#rest),*);)
            }
            Step::UnwrapPlace(name, event) => {
                let rest = self.event(event, [site(event.site)]);
                quote!(__sc::unwrap_place(&#name, #(#rest),*);)
            }
            Step::Enter {
                site: index,
                held,
                may_call,
                may_await,
            } => {
                let (guard, site, held) = (local("__guard"), site(*index), self.since(held));
                let since = if *may_call { mark } else { quote!(__sc::NONE) };
                quote!(#guard.__enter::<#may_await>(#site, #since, #held);)
            }
            Step::Disarm => {
                let guard = local("__guard");
                quote!(#guard.__disarm();)
            }
            Step::Printing(printed) => self.printing(printed),
            Step::Offer(offer, events) => {
                let events = events.iter().map(|(name, since)| {
                    let since = self.since(since);
                    quote!(let #name = #since;)
                });
                events.chain([offer.definition(self.context)]).collect()
            }
            Step::Withdraw => Offer::withdrawal(self.context),
            Step::Telling(since) => {
                let (guard, since) = (local("__telling"), self.since(since));
                quote!(let #guard = __sc::telling(#since);)
            }
            Step::Asserting(since) => {
                let (guard, since) = (local("__asserting"), self.since(since));
                quote!(let #guard = __sc::asserting(#since);)
            }
            Step::BeginAssertion(since, callee) => {
                let since = self.since(since);
                quote!(__sc::begin_assertion(#since, #callee);)
            }
            Step::EndAssertion { is_now: true } => quote!({
                let _ended = __sc::EndAssertion;
            }),
            Step::EndAssertion { is_now: false } => {
                let guard = local("__asserting");
                quote!(let #guard = __sc::EndAssertion;)
            }
            Step::AssertedVariable {
                name,
                event,
                dropping: dropped,
            } => {
                let (passed, site) = (following(event, false), site(event.site));
                let text = dropped.iter().map(|dropped| {
                    let (matcher, rest) = (numbered("matched", dropped.matcher), dropping(dropped));
                    quote!(let #matcher = __sc::Returns::NEW; __sc::dropping_in_place(__sc::matching_place(&#matcher, &#name), #(#rest),*);)
                });
                quote!({ #passed; #(#text)* __sc::fails_assertion(#site); })
            }
        })
    }

    fn catch(&self, catch: &Catch) -> TokenStream {
        let (hold, since) = (numbered("held", catch.hold), self.since(&catch.event.since));
        let error = catch
            .error
            .as_ref()
            .map_or_else(|| quote!(__sc::UNNAMED), |name| quote!(__sc::named(&#name)));
        let mut from = frame(catch.frame);
        if let Some(matched) = catch.matched.as_ref().map(callee) {
            from = quote!(__sc::Matched(#from, #matched));
        }
        let rest = self.event(&catch.event, [from, site(catch.event.site)]);
        let (kind, call) = (
            self.hold_type(catch.hold),
            quote!(__sc::catch(#error, #(#rest),*)),
        );
        let condition = match &catch.when {
            When::Always => return quote!(let #hold: #kind = #call;),
            When::Never => return quote!(let #hold = #kind::EMPTY;),
            When::IsErr(name) => quote!(__sc::is_err(&#name)),
            When::HasEvents => quote!(__sc::has_events(#since)),
        };

        quote!(let #hold = if #condition { #call } else { #kind::EMPTY };)
    }

    fn prelude(&self, prelude: &Prelude) -> TokenStream {
        let (name, guard, polled) = (local("__frame"), local("__guard"), local("__polled"));
        let mut tokens = TokenStream::new();
        if let Some(FrameType {
            has_self,
            output,
            may_probe,
        }) = &prelude.frame
        {
            let owner = if *has_self {
                quote!(Self)
            } else {
                quote!(__sc::Unnamed)
            };
            let known = if *may_probe {
                quote!(__sc::Declares::<#output>::NEW.__known())
            } else {
                quote!(())
            };
            let returns = output
                .as_ref()
                .map_or_else(|| quote!(Opaque), |output| quote!(Returns::<#output>::NEW));
            tokens.extend(quote!(let #name = __sc::#returns.__frame::<#owner, _>(#known);));
            for filter in &self.context.filters {
                let filtered = filter.added_to(&quote!(#name));
                tokens.extend(quote!(let #name = #filtered;));
            }
        }
        // One `let` for all holds: each `let` nests a scope, and thousands would overflow the compiler's stack.
        let holds = prelude.holds.iter().map(|&hold| numbered("held", hold));
        let kinds = prelude.holds.iter().map(|&hold| self.hold_type(hold));
        tokens.extend(
            (!prelude.holds.is_empty())
                .then(|| quote!(let (#(mut #holds,)*) = (#(#kinds::EMPTY,)*);)),
        );
        tokens.extend(
            prelude
                .has_polled
                .then(|| quote!(let mut #polled = __sc::NONE;)),
        );
        let own = frame(Frame {
            is_declared: prelude.frame.is_some(),
            ..Frame::default()
        });
        tokens.extend(
            prelude
                .has_guard
                .then(|| quote!(let mut #guard = __sc::MacroGuard::new(#own);)),
        );
        tokens
    }
}
