#!/usr/bin/env bash
# Runs one job's program: supervise.sh INPUT_FILE PATIENCE_TENTHS PROGRAM [ARGUMENT...]
#
# Standard input is a pipe from the worker. When it closes, as it does however the worker dies, or
# when the program ends, all that the program started is stopped. The first line of standard output
# is the program's pid, and the exit code is the program's.

unset MILLRACE_SUPERVISOR
exec 3<&0 4>&2 5<"$1" 2>/dev/null
rm -f "$1"
patience_tenths=$2
shift 2

# Adds the process groups that descendants have made for themselves, as timeout and torchrun do.
find_groups() {
  local table members=' ' known='' pid parent group
  table=$(ps -A -o pid= -o ppid= -o pgid=)
  while [ "$members" != "$known" ]; do
    known=$members
    while read -r pid parent group; do
      [[ $members != *" $pid "* ]] || continue
      [[ " ${groups[*]} " == *" $group "* || $members == *" $parent "* ]] || continue
      members+="$pid "
      [[ " ${groups[*]} " == *" $group "* ]] || groups+=("$group")
    done <<<"$table"
  done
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
  signal_groups 0 || return
  find_groups
  signal_groups TERM
  while signal_groups 0 && ((patience_tenths-- > 0)); do
    sleep 0.1
  done
  signal_groups 0 || return
  find_groups
  signal_groups KILL
}

run_program() {
  local code
  trap 'lifeline=' TERM
  # shellcheck disable=SC2016
  "$BASH" -pc 'echo $$; exec "$@"' millrace-jobs "$@" <&5 2>&4 3<&- 4>&- 5<&-
  code=$?
  [ -z "$lifeline" ] || kill -KILL "$lifeline"
  return $code
}

supervise() {
  local code
  cat <&3 >/dev/null &
  lifeline=$!
  set -m
  run_program "$@" &
  set +m
  groups=("$!")
  if wait "$lifeline"; then
    stop_groups
    wait "${groups[0]}"
  else
    wait "${groups[0]}"
    code=$?
    stop_groups
    return $code
  fi
}

# Job control gives a process a group of its own, which signals to the worker's group do not reach.
set -m
supervise "$@" &
set +m
trap '' HUP INT TERM
wait $!
