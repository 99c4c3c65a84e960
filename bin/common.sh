# Shared by the scripts in this folder, which set $root to the checkout first.

ruby=${RUBY:-ruby}
debian_gems=/usr/share/rubygems-integration/all

say() { printf 'steelyard: %s\n' "$*" >&2; }

fail() {
  say "$@"
  exit 2
}

# The file whose age tells whether the build for this Ruby is current. It holds the library's path.
stamp() { printf '%s/target/built%s.stamp' "$root" "$(realpath "$(command -v "$ruby")")"; }

# Runs Ruby without the caller's bundle, which has no say in what this checkout needs.
plain_ruby() { env -u RUBYOPT -u BUNDLER_SETUP "$ruby" "$@"; }

# Installs Debian packages, or names them where it cannot.
install_packages() {
  [ $# -gt 0 ] || return 0
  command -v apt-get >/dev/null || fail "missing, by their Debian names: $*. Install them, then run this again."
  as_root=
  if [ "$(id -u)" -ne 0 ]; then
    command -v sudo >/dev/null && { [ -t 0 ] || sudo -n true 2>/dev/null; } ||
      fail "missing: $*. As root, run: apt-get install $*"
    as_root=sudo
  fi
  say "installing $*"
  $as_root apt-get update -qq >&2 || say "apt-get update failed; trying the package lists that are here"
  $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" </dev/null >&2 ||
    fail "could not install: $*. Install them, then run this again."
}

# Succeeds if this Ruby has the gem, among its own or among Debian's.
has_gem() { GEM_PATH="$debian_gems:${GEM_PATH:-}" plain_ruby -e 'gem ARGV[0]' "$1" 2>/dev/null; }
