#!/usr/bin/env bash
# Runs, builds, tests and benchmarks Afterwire, and fetches what that needs into the user's cache folder.
set -euo pipefail

root=$(cd "$(dirname "$0")" && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/afterwire
target=wasm32-unknown-unknown

# conda NAME ADVICE PACKAGE...: installs the packages once, and puts their programs first on PATH.
conda() {
  local prefix=$cache/$1 advice=$2
  shift 2
  if [ ! -e "$prefix/.complete" ]; then
    command -v micromamba >/dev/null || { echo "x: install $advice, or micromamba to let ./x do it" >&2; exit 1; }
    rm -rf "$prefix"
    micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
    touch "$prefix/.complete"
  fi
  PATH=$prefix/bin:$PATH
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
  [ "$(id -u)" = 0 ] && command -v apt-get >/dev/null || { echo "x: install Chromium, as \`chromium\`" >&2; exit 1; }
  apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium >/dev/null
}

# Writes dist/afterwire.html and the npm package, if a source of theirs has changed.
build_web() {
  export AFTERWIRE_VIEWER=$root/dist/afterwire.html
  local sources=("$root"/{Cargo.lock,Cargo.toml,core,wasm/browser,web,x})
  [ -e "$root/dist/afterwire.tgz" ] && [ -z "$(find "${sources[@]}" -newer "$root/dist/afterwire.tgz")" ] && return
  command -v npm >/dev/null || conda node "Node.js 20 or later" nodejs
  trunk --version 2>/dev/null | grep -q ' 0\.21\.' || conda trunk-0.21.14 "Trunk 0.21" trunk=0.21.14
  wasm-opt --version 2>/dev/null | grep -Eq ' 1(2[1-9]|[3-9][0-9])' || conda binaryen-121 "Binaryen 121 or later" binaryen=121
  local version=0.2.130 package=$root/dist/package
  PATH=$cache/wasm-bindgen-$version/bin:$PATH
  wasm-bindgen --version 2>/dev/null | grep -q " $version$" ||
    env -u CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false cargo install --quiet --debug wasm-bindgen-cli \
      --version $version --bin wasm-bindgen --root "$cache/wasm-bindgen-$version"
  mkdir -p "$root/dist"
  (cd "$root/web" && RUSTFLAGS=-Ctarget-feature=+simd128 trunk --skip-version-check build >&2)
  rm -rf "$package" && cp -r "$root/wasm/browser/package" "$package" && cp "$root"/LICENSE-* "$package"
  wasm-bindgen --target web --no-typescript --out-name core --out-dir "$package" \
    "${CARGO_TARGET_DIR:-$root/target}/$target/web/afterwire_browser.wasm"
  (cd "$package" && mv "$(npm pack --silent)" ../afterwire.tgz)
  rm -rf "$package" "$root/dist/parts"
}

# Writes dist/plugins, and builds the one that only the tests use.
build_plugins() {
  export AFTERWIRE_PLUGINS=${CARGO_TARGET_DIR:-$root/target}/plugins/$target/engine
  cargo build --quiet --locked --package={audit,burp,msgpack,rogue} --profile engine --target $target \
    --target-dir "${AFTERWIRE_PLUGINS%/*/*}" --config "target.$target.linker='wasm-component-ld'"
  mkdir -p "$root/dist/plugins"
  cp "$AFTERWIRE_PLUGINS"/{audit,burp,msgpack}.wasm "$root/dist/plugins"
}

# The licence of each crate that is linked into something shipped, with the texts that the crate has.
notices() {
  local name version licence
  cargo tree --locked --workspace --exclude={afterwire-fuzz,rogue} --edges normal,no-proc-macro --target={"$(rustc --print host-tuple)",$target} \
    --prefix none --format '{p} {l}' | grep -v -e '(/' -e '(\*)$' -e '^$' | sort -u | while read -r name version licence; do
    printf '\n==== %s %s: %s ====\n\n' "$name" "$version" "$licence"
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$name-${version#v}" -maxdepth 1 -type f \
      \( -iname 'licen[sc]e*' -o -iname 'copying*' -o -iname 'notice*' \) -exec cat {} + 2>/dev/null || true
  done
}

# Writes an archive of the binary and all that goes with it.
pack() {
  local binary=${CARGO_TARGET_DIR:-$root/target}/release/afterwire name
  name=afterwire-$("$binary" --version | cut -d' ' -f2)-$(rustc --print host-tuple)
  local folder=$root/dist/$name
  export AFTERWIRE_ARCHIVE=$folder.tar.gz
  rm -rf "$folder"
  mkdir -p "$folder"/{bin,share/{afterwire,man/man1,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}}
  cp "$binary" "$folder/bin"
  cp -r "$root"/dist/{afterwire.html,plugins} "$folder/share/afterwire"
  (cd "$root" && tar -c README.md LICENSE-* docs wasm/wit/plugin.wit wasm/browser/package/README.md) | tar -x -C "$folder"
  notices >"$folder/THIRD-PARTY.txt"
  "$binary" manual "$folder/share/man/man1"
  "$binary" completions bash >"$folder/share/bash-completion/completions/afterwire"
  "$binary" completions zsh >"$folder/share/zsh/site-functions/_afterwire"
  "$binary" completions fish >"$folder/share/fish/vendor_completions.d/afterwire.fish"
  tar -czf "$AFTERWIRE_ARCHIVE" -C "$root/dist" "$name"
  rm -rf "$folder"
}

# The other readers of HAR that the benchmark runs.
need_peers() {
  jq --version 2>/dev/null | grep -q '^jq-1\.8' || conda jq-1.8 "jq 1.8" jq=1.8
  command -v jaq >/dev/null || conda jaq jaq jaq
  pip install --quiet --requirement tests/bench/requirements.txt
  PATH=$cache/harlite/bin:$PATH
  command -v harlite >/dev/null || env -u CARGO_TARGET_DIR cargo install --quiet harlite@0.5.0 --no-default-features --root "$cache/harlite"
}

command=${1:-}
shift || true
case $command in
run)
  need_rust
  # Only `ui` waits for the viewer. The others take it if it is there, so that the binary is not built twice.
  if [ "${1:-}" = ui ]; then build_web; fi
  if [ -e "$root/dist/afterwire.html" ]; then export AFTERWIRE_VIEWER=$root/dist/afterwire.html; fi
  exec cargo run --quiet --release --manifest-path "$root/Cargo.toml" --package afterwire -- "$@"
  ;;
build | dist)
  cd "$root"
  need_rust
  build_web
  build_plugins
  cargo build --release --locked
  if [ "$command" = dist ]; then pack; fi
  ;;
test)
  cd "$root"
  need_rust
  need_node
  need_python
  need_chromium
  command -v cargo-deny >/dev/null || conda cargo-deny-0.19 cargo-deny cargo-deny=0.19
  cargo fmt --all --check
  cargo deny --locked --workspace --log-level error check licenses
  npm run --silent --prefix tests lint
  ruff check --no-cache --quiet
  ruff format --no-cache --check --quiet
  mypy --cache-dir "$cache/mypy"
  # Much of this build uses one core, so the core's checks run beside it.
  build_web &
  cargo build --locked --package afterwire-core --no-default-features --target $target
  cargo test --locked --package=afterwire-{core,fuzz} "$@"
  cargo clippy --locked --package=afterwire-{engine,browser,viewer} --target $target -- --deny warnings
  cargo clippy --locked --package={afterwire-{fuzz,plugin},audit,burp,msgpack,rogue} --all-targets -- --deny warnings
  cargo test --locked --package={audit,burp,msgpack} "$@"
  build_plugins
  wait $!
  # In the release profile, so that wasmtime is built once for these, `run`, `build` and `bench`.
  export AFTERWIRE_VIEWER=$root/dist/afterwire.html
  cargo clippy --locked --release --all-targets -- --deny warnings
  cargo clippy --locked --release --package afterwire --no-default-features -- --deny warnings
  cargo test --locked --release --package afterwire --no-run
  pack
  AFTERWIRE_TEST_TOOLS=$cache/venv/bin cargo test --locked --release --package afterwire "$@"
  ;;
bench)
  cd "$root"
  need_rust
  need_node
  need_python
  need_chromium
  build_web
  build_plugins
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
  program=${CARGO_TARGET_DIR:-$root/target}/$host/fuzz/fuzz
  export AFTERWIRE_FUZZ_TARGET=${1:-}
  mkdir -p "$cache/fuzz/$AFTERWIRE_FUZZ_TARGET" && cd "$_"
  exec "$program" . -max_total_time=600 -max_len=4096 -timeout=20 -artifact_prefix="$PWD-" "${@:2}"
  ;;
*)
  echo "usage: ./x run ARGUMENT... | build | dist | test [FILTER] | bench [FILTER] | fuzz TARGET" >&2
  exit 2
  ;;
esac
