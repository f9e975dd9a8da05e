# shellcheck shell=bash
# Runs a module's runnable jar. The programs in this directory source it, then call
#
#   launch MODULE REHEARSAL [ARGUMENT...]
#
# REHEARSAL is the main class whose run chooses the classes for the class archive.
# They may first set the array launch_options to options for the JVM, which JAVA_OPTS overrides,
# and is_brief to "yes" if the program will end within a moment.
# An unpacked distribution has the jar in lib/. A checkout builds it when it is missing or stale.

millrace_home=$(CDPATH='' cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/.." && pwd)
launch_options=()
is_brief=no
# shellcheck source=bin/class-archive.sh
source "$millrace_home/bin/class-archive.sh"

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

# The user's options for the JVM, from all the variables that it reads, in the order that it does.
user_options="${JAVA_TOOL_OPTIONS:-} ${JDK_JAVA_OPTIONS:-} ${JAVA_OPTS:-} ${_JAVA_OPTIONS:-}"

names_option() {
  [[ $user_options =~ $1 ]]
}

# On one processor or under 1.8 GB, the JVM would pick the serial collector, whose pauses are long.
# It refuses to start with two collectors, and a file of options may name one.
choose_collector() {
  names_option '-XX:[+-]Use(Serial|Parallel|G1|Z|Shenandoah|Epsilon)GC|(^|[[:space:]])@|-XX:(VMOptionsFile|Flags)=' ||
    launch_options+=(-XX:+UseG1GC)
}

# Sets memory_limit to that of a cgroup, in bytes, or to nothing. The argument is its directory.
read_memory_limit() {
  local file
  for file in "$1/memory.max" "$1/memory/memory.limit_in_bytes"; do
    # Without a limit, the first file says "max", and the second has a number of 19 digits.
    [ -r "$file" ] && read -r memory_limit <"$file" && [[ $memory_limit =~ ^[0-9]{1,18}$ ]] && return
  done
  memory_limit=''
}

# The JVM would take a quarter of a container's memory. The argument is where cgroups are mounted.
share_container_memory() {
  read_memory_limit "$1"
  [ -z "$memory_limit" ] || names_option '-Xmx|-XX:(MaxHeapSize|MaxRAM)' ||
    launch_options+=("-XX:MaxRAMPercentage=$((memory_limit < 1 << 30 ? 50 : 70))")
}

# Whether a second JVM may run beside the program. Under a tight limit of a container or a service,
# it could get the program killed. A container's first process would inherit it as a zombie.
has_room_for_second_jvm() {
  local group
  for group in '' "$(sed -n 's/^0:://p' /proc/self/cgroup 2>/dev/null)"; do
    read_memory_limit "/sys/fs/cgroup$group"
    [ -z "$memory_limit" ] || ((memory_limit >= 4 << 30)) || return
  done
  (($$ != 1))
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

# Runs a command, and passes a signal to stop on to it. After such a signal, this shell ends too.
run_as_child() {
  local status=0
  # A command in the background ignores INT, so it gets TERM for each of these.
  trap 'kill $! 2>/dev/null || true; wait $!; exit $?' HUP INT TERM
  "$@" <&0 &
  wait $! || status=$?
  trap - HUP INT TERM
  return "$status"
}

launch() {
  local module=$1 rehearsal=$2 java=${JAVA_HOME:+$JAVA_HOME/bin/}java jar options status=0
  local mode=${MILLRACE_CLASS_ARCHIVE:-auto} archive_options=() recipe
  shift 2
  [[ $mode =~ ^(auto|make|off)$ ]] || die "MILLRACE_CLASS_ARCHIVE must be auto, make or off, not $mode"
  command -v "$java" >/dev/null || die "cannot run $java; install Java 17 or later, or set JAVA_HOME"
  if [ -f "$millrace_home/$module/pom.xml" ]; then
    jar=$millrace_home/target/launcher/$module.jar
    if is_stale "$jar"; then
      build "$module" "$jar"
      [ "$mode" = off ] || mode=built
    fi
  else
    jar=$(compgen -G "$millrace_home/lib/millrace-$module-*-all.jar") ||
      die "$millrace_home/lib has no millrace-$module-*-all.jar"
  fi

  # An archive with linked classes fits only the module options that it was made with.
  recipe=("$rehearsal" --enable-native-access=ALL-UNNAMED)
  read_memory_limit /sys/fs/cgroup
  if [ "$mode" = off ] || ! name_archive "$java" "$jar" 2>/dev/null; then
    mode=off
  elif [ "$mode" != auto ] && ! find_archive 2>/dev/null; then
    make_archive 0 "${recipe[@]}" || [ "$mode" = built ] || echo "${0##*/}: cannot make a class archive" >&2
  fi
  if [ "$mode" = off ] || ! archive_fits "$memory_limit" "${launch_options[*]:-} $user_options" 2>/dev/null; then
    mode=off
  elif find_archive 2>/dev/null; then
    archive_options=("-XX:SharedArchiveFile=$archive" '-Xlog:cds*=off')
    mode=off
  fi

  read -r -d '' -a options <<<"${JAVA_OPTS:-}" || true
  # The property does what --sun-misc-unsafe-memory-access does, and Java 17 does not reject it.
  set -- "$java" -Dsun.misc.unsafe.memory.access=allow --enable-native-access=ALL-UNNAMED \
    ${archive_options[@]+"${archive_options[@]}"} ${launch_options[@]+"${launch_options[@]}"} \
    ${options[@]+"${options[@]}"} -jar "$jar" "$@"
  if [ "$mode" = auto ] && has_room_for_second_jvm; then
    if [ "$is_brief" = no ]; then
      make_archive_later "${recipe[@]}" || true
    elif may_make_archive 2>/dev/null; then
      run_as_child "$@" || status=$?
      make_archive 0 "${recipe[@]}" || true
      exit "$status"
    fi
  fi
  exec "$@"
}
