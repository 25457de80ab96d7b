#!/usr/bin/env bash
# Runs, builds, tests and benchmarks Afterwire, and fetches what that needs into the user's cache folder.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/afterwire
built=${CARGO_TARGET_DIR:-$root/target}
target=wasm32-unknown-unknown

usage="usage: ./x COMMAND
  run ARGUMENT...  build the binary if need be, and run it
  check [FILTER]   the format, the lints and the core's tests, for the edit loop
  test [FILTER]    every check and every test
  test journeys    four real front ends, each on its backend and on a stand-in
  test spark       the Spark package, on a cluster of two workers
  signins [NAME]   record the real sign-ins of fixtures/signins again
  wire [NAME]      record the packets and NetLogs of fixtures/wire again, as root
  build            the binary, the viewer, the npm package and the plugins
  dist             the same, in one archive
  bench [FILTER]   the speed and memory figures
  fuzz TARGET      fuzz one reader for ten minutes"

say() {
  echo "x: $*" >&2
}

fail() {
  say "$@"
  exit 1
}

# conda NAME ADVICE PACKAGE...: installs the packages once, and puts their programs first on PATH.
conda() {
  local prefix=$cache/$1 advice=$2
  shift 2
  if [ ! -e "$prefix/.complete" ]; then
    command -v micromamba >/dev/null || fail "install $advice, or micromamba to let ./x do it"
    say "installing $advice into $prefix"
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    touch "$prefix/.complete"
  fi
  PATH=$prefix/bin:$PATH
}

# debian ADVICE PACKAGE...: installs the packages, if this runs as root on a system with apt.
debian() {
  [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || fail "install $1"
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes "${@:2}" >/dev/null
}

need_rust() {
  [ -d "$(rustc --print target-libdir --target $target 2>/dev/null)" ] && return
  [ ! -e "$cache/rust-1.96.0/.complete" ] && rustup target add $target >/dev/null 2>&1 && return
  conda rust-1.96.0 "Rust 1.95 or later with the $target target" rust=1.96.0 rust-std-$target=1.96.0
}

need_node() {
  command -v npm >/dev/null || conda node "Node.js 20 or later" nodejs
  [ tests/node_modules -nt tests/package-lock.json ] || npm ci --silent --prefix tests
}

need_python() {
  local venv=$cache/venv
  if ! cmp -s tests/tools/requirements.txt "$venv/requirements.txt"; then
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 12))' 2>/dev/null ||
      conda python-3.12 "Python 3.12 or later" python=3.12
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement tests/tools/requirements.txt
    cp tests/tools/requirements.txt "$venv"
  fi
  PATH=$venv/bin:$PATH
}

need_chromium() {
  command -v chromium >/dev/null && return
  debian 'Chromium, as `chromium`' chromium
}

need_firefox() {
  command -v firefox-esr >/dev/null || command -v firefox >/dev/null && return
  debian 'Firefox, as `firefox-esr` or `firefox`' firefox-esr
}

# What `./x wire` captures and reads packets with, and its second QUIC server.
need_wire_tools() {
  [ "$(id -u)" = 0 ] || fail "recording packets needs root"
  hash caddy curl dumpcap editcap ethtool ip tcpdump tshark 2>/dev/null && return
  debian "Caddy, curl, ethtool, iproute2, tcpdump and tshark" caddy curl ethtool iproute2 tcpdump tshark
}

need_tshark() {
  command -v tshark >/dev/null && return
  debian "tshark" tshark
}

need_openssl() {
  command -v openssl >/dev/null || conda openssl OpenSSL openssl
}

need_web_tools() {
  command -v npm >/dev/null || conda node "Node.js 20 or later" nodejs
  trunk --version 2>/dev/null | grep -q ' 0\.21\.' || conda trunk-0.21.14 "Trunk 0.21" trunk=0.21.14
  wasm-opt --version 2>/dev/null | grep -Eq ' 1(2[1-9]|[3-9][0-9])' || conda binaryen-121 "Binaryen 121 or later" binaryen=121
  command -v xz >/dev/null || conda xz xz xz
  cargo build --quiet --locked --package afterwire-bindgen
  ln -sf afterwire-bindgen "$built/debug/wasm-bindgen"
  PATH=$built/debug:$PATH
}

# Writes dist/afterwire.html, if a source of it has changed.
build_viewer() (
  cd "$root"
  local sources=(Cargo.{lock,toml} Trunk.toml core/Cargo.toml core/src core/*/{Cargo.toml,src} wasm/browser/{Cargo.toml,src} web x)
  [ -e dist/afterwire.html ] && [ -e "$browser_module" ] &&
    [ -z "$(find "${sources[@]}" -newer dist/afterwire.html)" ] && return
  say "building the viewer"
  need_web_tools
  export RUSTFLAGS=-Ctarget-feature=+simd128
  # In one run, so that the page and its worker share the core. Trunk then finds the page's module built.
  cargo build --locked --package=afterwire-{browser,unpack,viewer} --profile web --target $target
  for module in "$browser_module" "$built/$target/web/afterwire_unpack.wasm"; do
    wasm-bindgen --target no-modules --no-typescript --out-dir dist/modules "$module"
  done
  trunk --skip-version-check build >&2
  rm -rf dist/parts dist/modules
)
browser_module=$built/$target/web/afterwire_browser.wasm

# Has the binary include the viewer, for `afterwire ui`.
include_viewer() {
  export AFTERWIRE_VIEWER=$root/dist/afterwire.html
}

# Writes dist/afterwire.tgz, from the binary's table of operations and the viewer's build of the core, with what only the package calls.
build_npm_package() (
  say "packing the npm package"
  need_web_tools
  # With the packages and the flags of build_viewer, so that only the last crate is built again.
  RUSTFLAGS=-Ctarget-feature=+simd128 cargo build --locked --package=afterwire-{browser,unpack,viewer} --features afterwire-browser/package \
    --profile web --target $target
  local package=$root/dist/package
  rm -rf "$package"
  cp -r wasm/browser/package "$package"
  cp LICENSE-* "$package"
  wasm-bindgen --target web --no-typescript --out-name core --out-dir "$package" "$browser_module"
  "$built/release/examples/npm-functions" "$package"
  (cd "$package" && mv "$(npm pack --silent)" ../afterwire.tgz)
  rm -rf "$package"
)

# Builds these plugins, and writes dist/plugins. The folder is the one that host/build.rs builds the engine in.
build_plugins() {
  say "building the plugins"
  cargo build --quiet --locked "${@/#/--package=}" --profile engine --target $target \
    --target-dir "$built/release/wasm" --config "target.$target.linker='wasm-component-ld'"
  export AFTERWIRE_PLUGINS=$built/release/wasm/$target/engine
  mkdir -p dist/plugins
  cp "$AFTERWIRE_PLUGINS"/{audit,burp,msgpack}.wasm dist/plugins
}

# The wasm32 target has `std`, so a dependency that needs it would build there. This takes it away.
check_without_std() {
  local sysroot=$built/sysroot-without-std
  local libraries=$sysroot/lib/rustlib/$target/lib
  if [ "$(cat "$sysroot/version" 2>/dev/null)" != "$(rustc --version)" ]; then
    rm -rf "$sysroot"
    mkdir -p "$libraries"
    cp "$(rustc --print target-libdir --target $target)"/lib{core,alloc,compiler_builtins,rustc_std_workspace_core}-* "$libraries"
    rustc --version >"$sysroot/version"
  fi
  if rustc - --crate-type lib --emit metadata --target $target --sysroot "$sysroot" --out-dir "$sysroot" </dev/null 2>/dev/null; then
    fail "an empty crate that needs std builds in $sysroot, so the check there proves nothing"
  fi
  CARGO_ENCODED_RUSTFLAGS=--sysroot=$sysroot cargo check --locked --package afterwire-core --no-default-features --target $target
}

# The core, and the binary short of its sandbox, whose dependencies take minutes to check.
lint_core() {
  cargo fmt --all --check
  cargo clippy --locked --package=afterwire{,-base,-core} --no-default-features --all-targets -- --deny warnings
}

test_core() {
  cargo test --locked --package=afterwire-{base,core,fuzz} "$@"
}

# Builds the binary and its tests. host/Cargo.toml says how Cranelift comes to be built only once.
build_binary_tests() {
  local builds
  cargo test --locked --release --package afterwire --no-run
  builds=$(cargo test --quiet --locked --release --package afterwire --no-run --message-format json | grep -c '"name":"cranelift_codegen"')
  [ "$builds" = 1 ] || fail "Cranelift is built $builds times: give its dependencies the same features and profile in the build script as in the binary"
}

# Tests that need what this script installs, or the corpus, are marked `ignore`. So they never pass for want of it.
test_binary() {
  local run=(cargo test --locked --release --package afterwire --test e2e --)
  export AFTERWIRE_TEST_TOOLS=$cache/venv/bin
  if [ -d "${AFTERWIRE_CORPUS:-../shared/captures}" ]; then
    "${run[@]}" --include-ignored "$@"
  else
    "${run[@]}" --include-ignored --skip corpus:: "$@"
    say "the corpus of real captures is not here, so these tests are skipped"
    "${run[@]}" corpus::
  fi
}

# The licence of each crate that is linked into something shipped, with the texts that the crate has.
notices() {
  local name version licence
  cargo tree --locked --workspace --exclude={afterwire-{bindgen,fuzz},rogue} --edges normal,no-proc-macro --target={"$(rustc --print host-tuple)",$target} \
    --prefix none --format '{p} {l}' | grep -v -e '(/' -e '(\*)$' -e '^$' | sort -u | while read -r name version licence; do
    printf '\n==== %s %s: %s ====\n\n' "$name" "$version" "$licence"
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}" -maxdepth 1 -type f \
      \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} + 2>/dev/null || true
  done
}

# Writes an archive of the binary and all that goes with it.
pack() {
  local binary=$built/release/afterwire name
  name=afterwire-$("$binary" --version | cut -d' ' -f2)-$(rustc --print host-tuple)
  local folder=$root/dist/$name
  export AFTERWIRE_ARCHIVE=$folder.tar.gz
  rm -rf "$folder"
  mkdir -p "$folder"/{bin,share/{afterwire,man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
  cp "$binary" "$folder/bin"
  cp -r "$root"/dist/{afterwire.html,plugins} "$folder/share/afterwire"
  (cd "$root" && tar -c README.md LICENSE-* docs wasm/wit/plugin.wit wasm/browser/package/README.md host/spark) | tar -x -C "$folder"
  notices >"$folder/THIRD-PARTY.txt"
  "$binary" manual "$folder/share/man/man1"
  "$binary" completions bash >"$folder/share/bash-completion/completions/afterwire"
  "$binary" completions zsh >"$folder/share/zsh/site-functions/_afterwire"
  "$binary" completions fish >"$folder/share/fish/vendor_completions.d/afterwire.fish"
  tar -czf "$AFTERWIRE_ARCHIVE" -C "$root/dist" "$name"
  rm -rf "$folder"
}

# The other readers that the benchmark runs.
need_peers() {
  jq --version 2>/dev/null | grep -q '^jq-1\.8' || conda jq-1.8 "jq 1.8" jq=1.8
  command -v jaq >/dev/null || conda jaq jaq jaq
  need_tshark
  pip install --quiet --requirement tests/bench/requirements.txt
  PATH=$cache/harlite/bin:$PATH
  command -v harlite >/dev/null || env -u CARGO_TARGET_DIR cargo install --quiet harlite@0.5.0 --no-default-features --root "$cache/harlite"
}

# need_applications NAME: installs those of tests/NAME. What is kept beside them, such as recordings, goes when a version changes.
need_applications() {
  local home=$cache/$1 pins=("tests/$1"/{requirements.txt,package-lock.json})
  cat "${pins[@]}" | cmp -s - "$home/pins" && return
  say "installing the applications into $home"
  rm -rf "$home"
  mkdir -p "$home/npm"
  cp "tests/$1"/package{,-lock}.json "$home/npm"
  npm ci --silent --ignore-scripts --prefix "$home/npm"
  python3 -m venv "$home/python"
  "$home/python/bin/pip" install --quiet --no-compile --no-deps --requirement "tests/$1/requirements.txt"
  cat "${pins[@]}" >"$home/pins"
}

# Leaves AFTERWIRE if it names a binary, and else sets it to a new build.
need_binary() {
  [ -n "${AFTERWIRE:-}" ] && return
  "$root/x" run --version >&2
  export AFTERWIRE=$built/release/afterwire
}

test_journeys() {
  need_node
  need_python
  need_chromium
  need_applications journeys
  need_binary
  AFTERWIRE_JOURNEYS=$cache/journeys node tests/journeys/run.mjs "$@"
}

test_spark() {
  local venv=$cache/spark
  need_python
  need_binary
  java -version 2>&1 | grep -Eq 'version "(17|21)' || conda openjdk-17 "Java 17 or 21" openjdk=17
  if ! cmp -s tests/spark/requirements.txt "$venv/requirements.txt"; then
    say "installing Spark into $venv"
    python3 -m venv --clear "$venv"
    "$venv/bin/pip" install --quiet --requirement tests/spark/requirements.txt
    cp tests/spark/requirements.txt "$venv"
  fi
  # From a copy, since pip builds inside the folder that it is given.
  rm -rf "$venv/package"
  cp -r host/spark "$venv/package"
  "$venv/bin/pip" install --quiet --force-reinstall --no-deps "$venv/package"
  PATH=$venv/bin:$PATH python -m unittest discover --verbose --start-directory tests/spark "$@"
}

command=${1:-}
shift || true
case $command in
run)
  need_rust
  # Only `ui` waits for the viewer. The others take it if it is there, so that the binary is not built twice.
  if [ "${1:-}" = ui ]; then build_viewer; fi
  if [ -e "$root/dist/afterwire.html" ]; then include_viewer; fi
  [ -e "$built/release/afterwire" ] || say "building the binary, which takes some minutes the first time"
  # Cargo names each crate that it compiles. With nothing to do, nothing is printed.
  cargo build --locked --release --manifest-path "$root/Cargo.toml" --package afterwire 2>&1 | sed '/^ *Finished/d' >&2
  exec "$built/release/afterwire" "$@"
  ;;
check)
  cd "$root"
  lint_core
  test_core --quiet "$@"
  ;;
build | dist)
  cd "$root"
  need_rust
  build_viewer
  include_viewer
  say "building the binary"
  cargo build --locked --release --package afterwire --bins --examples
  build_npm_package
  build_plugins audit burp msgpack
  if [ "$command" = dist ]; then pack; fi
  ;;
test)
  cd "$root"
  if [ "${1:-}" = journeys ] || [ "${1:-}" = spark ]; then
    "test_$1" "${@:2}"
    exit
  fi
  need_rust
  need_node
  need_python
  need_chromium
  need_firefox
  need_openssl
  command -v cargo-deny >/dev/null || conda cargo-deny-0.19 cargo-deny cargo-deny=0.19
  cargo deny --locked --workspace --log-level error check licenses
  npm run --silent --prefix tests lint
  ruff check --no-cache --quiet
  ruff format --no-cache --check --quiet
  mypy --cache-dir "$cache/mypy"
  # Much of this build uses one core, so the core's checks run beside it.
  build_viewer &
  lint_core
  check_without_std
  test_core "$@"
  cargo clippy --locked --package=afterwire-{engine,browser,unpack,viewer} --features afterwire-browser/package --target $target -- --deny warnings
  cargo clippy --locked --package={afterwire-{bindgen,fuzz,plugin},audit,burp,msgpack,rogue} --all-targets -- --deny warnings
  cargo test --locked --package={audit,burp,msgpack} "$@"
  wait $!
  # In the release profile, so that wasmtime is built once for these, `run`, `build` and `bench`.
  include_viewer
  build_binary_tests
  cargo clippy --locked --release --package afterwire -- --deny warnings
  build_npm_package
  build_plugins audit burp msgpack rogue
  pack
  test_binary "$@"
  ;;
signins)
  cd "$root"
  need_node
  need_python
  need_chromium
  need_applications signins
  AFTERWIRE_SIGNINS=$cache/signins node tests/signins/record.mjs "$@"
  ;;
wire)
  cd "$root"
  need_wire_tools
  need_node
  need_python
  need_chromium
  need_openssl
  need_applications wire
  AFTERWIRE_WIRE=$cache/wire unshare --net node tests/wire/record.mjs "$@"
  ;;
bench)
  cd "$root"
  need_rust
  need_node
  need_python
  need_chromium
  build_viewer
  include_viewer
  build_plugins audit burp msgpack rogue
  need_peers
  AFTERWIRE_BENCH_INPUTS=$cache/bench cargo bench --locked --package afterwire -- "$@"
  ;;
fuzz)
  cd "$root"
  need_rust
  host=$(rustc --print host-tuple)
  # With a target named, build scripts are left without the counters.
  RUSTFLAGS="-Cpasses=sancov-module $(printf -- '-Cllvm-args=-sanitizer-coverage-%s ' level=4 inline-8bit-counters pc-table trace-compares)" \
    cargo build --quiet --locked --package afterwire-fuzz --features link --profile fuzz --target "$host"
  program=$built/$host/fuzz/fuzz
  export AFTERWIRE_FUZZ_TARGET=${1:-}
  mkdir -p "$cache/fuzz/$AFTERWIRE_FUZZ_TARGET" && cd "$_"
  exec "$program" . -max_total_time=600 -max_len=4096 -timeout=20 -artifact_prefix="$PWD-" "${@:2}"
  ;;
*)
  echo "$usage" >&2
  exit 2
  ;;
esac
