#[smartcatch::smartcatch]
struct Config;

fn main() {
    let _ = Config;
}
