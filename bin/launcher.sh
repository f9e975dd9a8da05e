# shellcheck shell=bash
# Runs a module's runnable jar. The programs in this directory source it, then call
#
#   launch MODULE [ARGUMENT...]
#
# They may first set the array launch_options to options for the JVM, which JAVA_OPTS overrides.
# An unpacked distribution has the jar in lib/. A checkout builds it when it is missing or stale.

millrace_home=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
launch_options=()

die() {
  echo "${0##*/}: $1" >&2
  exit 1
}

# A directory counts too, because deleting a source changes only its directory.
is_stale() {
  local jar=$1
  [ ! -f "$jar" ] || [ -n "$(cd "$millrace_home" &&
    find pom.xml ./*/pom.xml ./*/src/main -newer "$jar" -print -quit)" ]
}

# Holds the lock until this shell exits. It is a link to a process id, as macOS has no flock.
lock() {
  local owner
  millrace_lock=$1
  until ln -s "$$" "$millrace_lock" 2>/dev/null; do
    [ -w "${millrace_lock%/*}" ] || die "cannot write to ${millrace_lock%/*}"
    if owner=$(readlink "$millrace_lock") && ! kill -0 "$owner" 2>/dev/null; then
      [ "$(readlink "$millrace_lock")" != "$owner" ] || rm -f "$millrace_lock"
    fi
    sleep 0.2
  done
  trap 'rm -f "$millrace_lock"' EXIT
}

# Runs in a subshell. The jar is a copy, put in place by renaming, so that no later build changes
# the file under a running JVM. Its date is the build's start, so an edit meanwhile is noticed.
build() (
  local module=$1 jar=$2
  command -v mvn >/dev/null || die "Maven (mvn) is needed to build the jar"
  cd "$millrace_home" || exit
  mkdir -p "${jar%/*}"
  lock "${jar%/*}/lock"
  is_stale "$jar" || exit 0
  echo "Building $module..." >&2
  touch "$jar.started"
  rm -f "$module"/target/*-all.jar
  if ! mvn -B -q -Dquick -DskipTests -pl "$module" -am package </dev/null >"$jar.log" 2>&1; then
    cat "$jar.log" >&2
    die "the build failed"
  fi
  cp "$module"/target/*-all.jar "$jar.new"
  touch -r "$jar.started" "$jar.new"
  mv "$jar.new" "$jar"
)

launch() {
  local module=$1 java=${JAVA_HOME:+$JAVA_HOME/bin/}java jar options
  shift
  command -v "$java" >/dev/null || die "cannot run $java; install Java 17 or later, or set JAVA_HOME"
  if [ -f "$millrace_home/$module/pom.xml" ]; then
    jar=$millrace_home/target/launcher/$module.jar
    ! is_stale "$jar" || build "$module" "$jar"
  else
    jar=$(compgen -G "$millrace_home/lib/millrace-$module-*-all.jar") ||
      die "$millrace_home/lib has no millrace-$module-*-all.jar"
  fi
  read -r -d '' -a options <<<"${JAVA_OPTS:-}" || true
  # The property does what --sun-misc-unsafe-memory-access does, and Java 17 does not reject it.
  exec "$java" -Dsun.misc.unsafe.memory.access=allow \
    ${launch_options[@]+"${launch_options[@]}"} ${options[@]+"${options[@]}"} -jar "$jar" "$@"
}
