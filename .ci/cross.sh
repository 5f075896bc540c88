# What the checks of other targets share.
work=$PWD/target/cross
export CARGO_TARGET_DIR=$work CARGO_PROFILE_DEV_DEBUG=0

# The default toolchain builds the command, whichever it then runs.
cargo build --locked --release -p cargo-smartcatch --target-dir target
PATH=$PWD/target/release:$PATH

# A copy of the project whose error is raised in `app::port::parse`.
app=$work/app
mkdir -p "$app"
cp -Rp tests/fixtures/app/. "$app"

# expect_trace ARGUMENT...: the command fails in that project, and prints the error's origin as certain.
expect_trace() {
    local output
    # Where CI is set, a report hides the argument that is looked for.
    if output=$(cd "$app" && env -u CI cargo smartcatch --strict "$@" 2>&1) ||
        [[ $output != *port.rs:4:*app::port::parse*'text: "none"'*app::start* || $output == *inferred* ]]; then
        echo "no trace from \`cargo smartcatch $*\`:"$'\n'"$output" >&2
        exit 1
    fi
    echo "traced: $*"
}

has_std() {
    compgen -G "$(rustc --print target-libdir --target "$1")/libstd-*.rlib" >/dev/null
}

# need_std TARGET...: stays with the default toolchain if it has them all, or else takes conda-forge's.
need_std() {
    local target missing=() version=1.96.0 toolchain=$work/toolchain
    for target; do has_std "$target" || missing+=("$target"); done
    [ ${#missing[@]} = 0 ] && return
    if ! command -v micromamba >/dev/null; then
        echo "a standard library is missing: run 'rustup target add ${missing[*]}', or install micromamba" >&2
        exit 1
    fi
    [ -x "$toolchain/bin/rustc" ] ||
        micromamba create -q -y -p "$toolchain" -c conda-forge {rust,rust-src}=$version \
            rust-std-{aarch64-apple-darwin,x86_64-pc-windows-msvc,wasm32-unknown-unknown}=$version
    export PATH=$toolchain/bin:$PATH CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc
}

# build_std TARGET: for a target that conda-forge has no library for. The caller adds start-up objects.
build_std() {
    local libraries
    libraries=$(rustc --print target-libdir --target "$1")
    mkdir -p "$work/std" "$libraries"
    printf '%s\n' '[workspace]' '[package]' 'name = "nothing"' 'edition = "2024"' '[lib]' 'path = "lib.rs"' >"$work/std/Cargo.toml"
    touch "$work/std/lib.rs"
    RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Cembed-bitcode=yes cargo build -q --release --config profile.release.opt-level=1 \
        -Zbuild-std=std,panic_abort,panic_unwind,test --target "$1" --manifest-path "$work/std/Cargo.toml" --target-dir "$work/std"
    find "$work/std/$1" -name '*.rlib' ! -name 'libnothing*' -exec cp -t "$libraries" {} +
}
