//! The macros through which `cargo smartcatch` sends the bodies of `macro_rules!`.

pub use crate::{__smartcatch_here as plain, __smartcatch_root as root};
pub use smartcatch_macros::{__rule as rule, __trace_rule as trace};

/// Gives a rule's body back as it is. A traced function hides this macro behind one of its own.
#[doc(hidden)]
#[macro_export]
macro_rules! __smartcatch_here {
    ($header:tt { $($body:tt)* }) => { $($body)* };
}

/// Ends the root of a traced crate. Coming from another crate's macro, it draws no lint.
#[doc(hidden)]
#[macro_export]
macro_rules! __smartcatch_root {
    () => {
        #[macro_use(__smartcatch_here)]
        extern crate __smartcatch as _;
        #[doc(hidden)]
        pub use $crate::__macro_rules as __smartcatch_rules;
    };
}
