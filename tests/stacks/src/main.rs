//! Runs the scenarios named on the command line. Each raises an error and prints its report.

#[cfg(supported)]
mod places;

fn main() {
    #[cfg(supported)]
    for name in std::env::args().skip(1) {
        places::enter(&name);
        println!("====");
    }
}
