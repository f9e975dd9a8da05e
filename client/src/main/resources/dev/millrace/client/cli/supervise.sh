#!/usr/bin/env bash
# Runs one job's program: supervise.sh INPUT_FILE PATIENCE_TENTHS RUN_ID PROGRAM [ARGUMENT...]
#
# It ends when the program and all that it started have ended. Standard input is a pipe from the
# worker. When that closes, as it does however the worker dies, they are all stopped. The first line
# of standard output is the program's pid, and the exit code is the program's.

unset MILLRACE_SUPERVISOR
exec 3<&0 4>&2 5<"$1" 2>/dev/null
rm -f "$1"
patience_tenths=$2
run_id=$3
shift 3

# Prints each process's pid, parent, group and state. Small containers have no ps.
list_processes() {
  local file line state parent group
  ps -A -o pid= -o ppid= -o pgid= -o stat= && return
  for file in /proc/[0-9]*/stat; do
    read -r line <"$file" || continue
    read -r state parent group _ <<<"${line##*) }"
    echo "${line%% *} $parent $group $state"
  done
}

# Prints a path with the pid of each process that has inherited this run's id, on Linux. That finds
# one which has left both its group and its parent.
list_marked() {
  grep -lsF "MILLRACE_RUN=$run_id" /proc/[0-9]*/environ
}

# Fails if nothing of the run is alive. It follows descendants into the process groups that they
# have made for themselves, as timeout and torchrun do, and forgets the groups that have ended.
find_groups() {
  local marked table known='' pid parent group state alive=()
  members=' '
  marked=$(list_marked)
  # Looking twice finds a process that was between a fork and an exec.
  [ -n "$marked" ] || signal_groups 0 || marked=$(list_marked)
  [ -n "$marked" ] || signal_groups 0 || return
  table=$(list_processes)
  while [ "$members" != "$known" ]; do
    known=$members
    while read -r pid parent group state; do
      # A zombie has ended, and a container may have nobody to collect it.
      [[ $members != *" $pid "* && ($state != Z* || $state == *l*) ]] || continue
      [[ " ${groups[*]} ${alive[*]} " == *" $group "* || $members == *" $parent "* ||
        $marked == *"/$pid/"* ]] || continue
      members+="$pid "
      [[ " ${alive[*]} " == *" $group "* ]] || alive+=("$group")
    done <<<"$table"
  done
  groups=("${alive[@]}")
  # A marked process that has just ended may have left a child.
  [[ $members != ' ' || -n $marked ]]
}

# Fails if there was nobody to signal.
signal_groups() {
  local group result=1
  for group in "${groups[@]}"; do
    kill "-$1" -- "-$group" && result=0
  done
  return $result
}

stop_groups() {
  find_groups || return
  signal_groups TERM
  # The patience has a timer of its own, because each look takes time too.
  sleep "$((patience_tenths / 10)).$((patience_tenths % 10))" >/dev/null 3<&- 4>&- &
  local timer=$!
  while find_groups && kill -0 "$timer"; do
    sleep 0.1
  done
  kill -0 "$timer" && kill -KILL "$timer"
  find_groups && signal_groups KILL
}

# Waits for what the program has left running, or until the worker's pipe closes.
await_groups() {
  local looks=0 pause=0.1
  find_groups || return
  cat <&3 >/dev/null &
  lifeline=$!
  while sleep $pause && find_groups && kill -0 "$lifeline"; do
    if ((++looks == 20)); then
      pause=0.5
      echo "millrace-jobs: the program has ended; waiting for its processes:${members% }" >&4
    fi
  done
  kill -0 "$lifeline" && kill -KILL "$lifeline"
  stop_groups
}

run_program() {
  local code
  trap 'lifeline=' TERM
  # shellcheck disable=SC2016
  MILLRACE_RUN=$run_id "$BASH" -pc 'echo $$; exec "$@"' millrace-jobs "$@" <&5 2>&4 3<&- 4>&- 5<&-
  code=$?
  [ -z "$lifeline" ] || kill -KILL "$lifeline"
  return $code
}

supervise() {
  local code runner
  cat <&3 >/dev/null &
  lifeline=$!
  set -m
  run_program "$@" &
  set +m
  runner=$!
  groups=("$runner")
  if wait "$lifeline"; then
    stop_groups
    wait "$runner"
  else
    wait "$runner"
    code=$?
    await_groups
    return $code
  fi
}

# Job control gives a process a group of its own, which signals to the worker's group do not reach.
set -m
supervise "$@" &
set +m
trap '' HUP INT TERM
wait $!
