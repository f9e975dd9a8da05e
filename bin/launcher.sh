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

# Whether one of the JVM's options matches a pattern, in any of the variables that it may come from.
names_option() {
  [[ "${JAVA_OPTS:-} ${JDK_JAVA_OPTIONS:-} ${JAVA_TOOL_OPTIONS:-} ${_JAVA_OPTIONS:-}" =~ $1 ]]
}

# On one processor or under 1.8 GB, the JVM would pick the serial collector, whose pauses are long.
# It refuses to start with two collectors, and a file of options may name one.
choose_collector() {
  names_option '-XX:[+-]Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC|(^|[[:space:]])@|-XX:(VMOptionsFile|Flags)=' ||
    launch_options+=(-XX:+UseG1GC)
}

# The JVM would take a quarter of a container's memory. The argument is where cgroups are mounted.
share_container_memory() {
  local file limit
  ! names_option '-Xmx|-XX:(MaxHeapSize|MaxRAM)' || return 0
  for file in "$1/memory.max" "$1/memory/memory.limit_in_bytes"; do
    # Without a limit, the first file says "max", and the second has a number of 19 digits.
    if [ -r "$file" ] && limit=$(<"$file") && [[ $limit =~ ^[0-9]{1,18}$ ]]; then
      launch_options+=("-XX:MaxRAMPercentage=$((limit < 1 << 30 ? 50 : 70))")
      return
    fi
  done
}

# Holds the lock until this shell exits. It is a file with a process id, as macOS has no flock, and
# Git Bash has no symbolic links.
lock() {
  local owner misses=0 announced=''
  millrace_lock=$1
  until (set -o noclobber && echo "$$" >"$millrace_lock") 2>/dev/null; do
    owner=$(cat "$millrace_lock" 2>/dev/null) || true
    if [ -n "$owner" ] && kill -0 "$owner" 2>/dev/null; then
      [ -n "$announced" ] || echo "Waiting for process $owner, which holds $millrace_lock..." >&2
      announced=yes misses=0
    elif ((++misses > 25)); then
      die "cannot take $millrace_lock; check that its directory is writable, and delete it"
    elif [ -n "$owner" ] && [ "$(cat "$millrace_lock" 2>/dev/null)" = "$owner" ]; then
      rm -f "$millrace_lock"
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
  lock "${jar%/*}/build.pid"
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
