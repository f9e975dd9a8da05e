# shellcheck shell=bash
# Keeps a class archive for launcher.sh: a jar's classes, parsed and verified, which the JVM maps
# in place of loading them. docs/operations.md#starting-quickly describes what users see.
#
# An archive fits one jar and one JDK, so its name is a checksum of both. It is made in a
# directory of its own and renamed into place, so no JVM ever sees half of one.

# Sets archive_jar, archive_jar_owner, archive_jdk and archive_name. Fails unless the command is a
# JDK's own java, because a wrapper script stays the same when its JDK changes.
name_archive() {
  local java=$1 module=${2##*/} files stamps
  archive_jar=$2
  archive_jdk=$(realpath -- "$(command -v "$java")") || return
  archive_jdk=${archive_jdk%/bin/java}
  files=("$archive_jar" "$archive_jdk/lib/modules" "$archive_jdk"/lib/server/libjvm.*)
  # The first form is GNU's, and the second BSD's.
  stamps=$(stat -L -c '%u %n %s %Y' "${files[@]}" || stat -L -f '%u %N %z %m' "${files[@]}") || return
  archive_jar_owner=${stamps%% *}
  stamps=$(cksum <<<"$stamps") || return
  archive_name=${module%.jar}.${stamps%% *}.jsa
}

# Whether the JVM would accept the archive with these options. One that rejects it does not even
# use the JDK's own. The first argument is the memory limit in bytes, if there is one.
archive_fits() {
  local memory=$1 options=" ${*:2}" size unit
  local kinds='[[:space:]](@|--|-agent|-javaagent|-Xboot|-Xrun|-Xshare|-Xverify|-noverify)'
  local properties='-D(com\.sun\.management|java\.system\.class\.loader|java\.security\.manager)'
  local flags='-XX:[^[:space:]]*(Shared|Archive|AOT|ZGC|Compressed|Compact|Alignment|FlightRec|OptionsFile|Flags=)'
  ! [[ ${options// --enable-native-access=ALL-UNNAMED/} =~ $kinds|$properties|$flags ]] || return
  # From about 32 GB of heap on, references are wider than those in the archive.
  if [[ $options =~ .*(-Xmx|-XX:MaxHeapSize=)([0-9]+)([kKmMgGtT]?) ]]; then
    size=$((10#${BASH_REMATCH[2]}))
    case ${BASH_REMATCH[3]} in
      [kK]) unit=10 ;; [mM]) unit=20 ;; [gG]) unit=30 ;; [tT]) unit=40 ;; *) unit=0 ;;
    esac
    ((size << unit <= 31 << 30))
  elif [[ $options == *-XX:MaxRAM* ]]; then
    ((${memory:-$(($(getconf _PHYS_PAGES) * $(getconf PAGE_SIZE)))} <= 31 << 30))
  fi
}

# An archive is code. This says whether the paths belong to this user, root or the jar's owner, and
# nobody else can write them. Modes that match the pattern in the first argument pass too.
is_trusted() {
  local listing mode owner
  listing=$(ls -ldn -- "${@:2}") || return
  while read -r mode _ owner _; do
    [[ $owner == 0 || $owner == "$EUID" || $owner == "$archive_jar_owner" ]] || return
    [[ $mode == [d-]????-??-* || $mode =~ $1 ]] || return
  done <<<"$listing"
}

# Sets archive to its path in the given place, "installation" or "cache", unless that place cannot
# be trusted. With "create" as the second argument, the place is made, and must be writable.
locate_archive() {
  local directory=${archive_jar%/*}/class-archives paths=(/) path
  if [ "$1" = cache ]; then
    [ -O "${XDG_CACHE_HOME:-${HOME:-}}" ] || return
    directory=${XDG_CACHE_HOME:-$HOME/.cache}/millrace
  fi
  if [ "${2:-}" = create ]; then
    (umask 022 && mkdir -p "$directory") && [ -w "$directory" ] || return
  fi
  [ -d "$directory" ] || return
  # Whoever can replace a directory above the jar can replace the jar too, so only those above
  # the cache are checked.
  if [ "$1" = cache ]; then
    directory=$(realpath -- "$directory") || return
    path=$directory
    while path=${path%/*} && [ -n "$path" ]; do paths+=("$path"); done
    # In a sticky directory such as /tmp, others cannot rename what is ours.
    is_trusted '^d.{8}t' "${paths[@]}" || return
  fi
  path=$directory/$archive_name
  paths=("$directory")
  [ ! -e "$path" ] || paths+=("$path")
  # The JVM splits the option's value at a colon.
  [[ $path != *:* ]] && is_trusted '^$' "${paths[@]}" && archive=$path
}

# Sets archive to one that is ready for use.
find_archive() {
  local place
  for place in installation cache; do
    locate_archive "$place" && [ -f "$archive" ] && [ -r "$archive" ] && return
  done
  return 1
}

# Waits for about so many fifths of a second, while all the processes live.
pause_while_alive() {
  local rounds=$1 process
  while ((rounds-- > 0)); do
    for process in "${@:2}"; do kill -0 "$process" || return; done
    sleep 0.2
  done
}

# Runs the JDK's java without the user's variables, which could name ports and files that are in use.
archive_java() {
  env -i "$(command -v nice)" -n "$archive_niceness" "$archive_jdk/bin/java" -XX:+UseG1GC -Xmx256m \
    -XX:-UsePerfData -XX:TieredStopAtLevel=1 -cp "$archive_jar" "$@" &
  archive_child=$!
  ! pause_while_alive 1500 "$$" "$archive_child" || kill -9 "$archive_child"
  kill -0 "$$" || exit
  wait "$archive_child"
}

# Sets archive to where it would be made, unless it cannot be, or must not be tried now.
may_make_archive() {
  locate_archive installation create || locate_archive cache create || return
  find "${archive%/*}" -name '*.jsa.work' -prune -mmin +60 -exec rm -rf {} +
  [ "${MILLRACE_CLASS_ARCHIVE:-}" != make ] || rmdir "$archive.work" || true
  [ ! -e "$archive" ] && [ ! -e "$archive.work" ]
}

# Makes the archive, and gives up when the launched program ends. The arguments are a niceness, a
# main class that rehearses the program in a given directory, and the program's own JVM options.
#
# The work directory is also the lock. It stays after a failure or a kill -9, and so puts the next
# attempt off for an hour. A failure leaves it empty, so that an attempt on request need not wait.
make_archive() (
  local archive_niceness=$1 rehearsal=$2 work archive_child='' linking=() old
  shift 2
  may_make_archive || exit
  work=$archive.work
  mkdir -m 700 "$work" && cd "$work" || exit
  # Being stopped in the foreground counts as a failure, or a caller's timeout would end every run.
  trap 'kill -9 "$archive_child" || true; wait; rm -rf "${work:?}"/*
    ((archive_niceness == 0)) || rm -rf "$work"' EXIT
  trap exit HUP INT TERM
  # From Java 24 on, an archive can hold its classes already linked.
  ! grep -Eq '^JAVA_VERSION="(2[4-9]|[3-9][0-9])' "$archive_jdk/release" || linking=(-XX:+AOTClassLinking)
  if archive_java -XX:DumpLoadedClassList=classes -Djava.io.tmpdir=. \
    --add-opens=java.base/java.lang.reflect=ALL-UNNAMED \
    --add-exports=java.base/{sun.nio.ch,jdk.internal.ref}=ALL-UNNAMED "$rehearsal" "$work/data" &&
    archive_java "$@" ${linking[@]+"${linking[@]}"} -Xshare:dump -XX:SharedClassListFile=classes \
      -XX:SharedArchiveFile=new.jsa &&
    archive_java "$@" -Xshare:on -XX:+VerifySharedSpaces -XX:SharedArchiveFile=new.jsa -version &&
    chmod 444 new.jsa && sync new.jsa && mv new.jsa "$archive"; then
    trap - EXIT
    rm -rf "$work"
    # The newest three stay, for those who change between JDKs.
    # shellcheck disable=SC2012 # Only ls sorts by date everywhere.
    ls -t "${archive%.*.jsa}".*.jsa | tail -n +4 | while IFS= read -r old; do rm -f "$old"; done
  else
    trap - EXIT
    rm -rf "${work:?}"/*
    exit 1
  fi
) </dev/null >/dev/null 2>&1

# Makes the archive beside the program that this shell is about to become, once that has started.
# The outer subshell ends at once, so that the program has no child that it would have to reap.
make_archive_later() (
  (pause_while_alive 25 "$$" && make_archive 19 "$@") </dev/null >/dev/null 2>&1 &
)
