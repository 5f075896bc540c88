// edition: 2024
// The same cases, where a tail's temporaries end before the variables.
include!("drop-order-moved-parameters.rs");
