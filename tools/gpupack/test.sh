#!/usr/bin/env bash
# usage: test.sh [FILTER]
#
# Runs every test and example, and ends on "N passed, N failed". A crash, a timeout or a skip is a
# failure. FILTER is a regular expression on "package/TestName" and "examples/name".
#
#   GONDA_DEVICE     the device (cuda)
#   GONDA_TEST_LONG  whether the longer suites run (1)
#   JOBS             how many packages run at once (one a core)
#   TIME_LIMIT       seconds after which whatever still runs is stopped (280)
set -u
cd "$(dirname "$0")" || exit
export GONDA_DEVICE=${GONDA_DEVICE:-cuda} GONDA_TEST_LONG=${GONDA_TEST_LONG-1}
filter=${1:-}
deadline=$((SECONDS + ${TIME_LIMIT:-280}))
logs=$(mktemp -d) || exit
trap 'rm -rf "$logs"' EXIT
touch "$logs/passed" "$logs/failed" "$logs/details"

matching() { grep -E -- "$filter"; }

seconds_left() { echo $((deadline > SECONDS ? deadline - SECONDS : 1)); }

# limited COMMAND...: leaves a test binary a moment past the deadline to print where it hangs.
limited() { timeout --kill-after=2 $(($(seconds_left) + 1)) "$@" </dev/null 2>&1; }

# report NAME STATUS LOG: prints a log in one piece, and tallies it.
report() {
  local name=$1 status=$2 log=$3 failures
  failures=$(grep -aE '^--- FAIL: |^ *--- SKIP: ' "$log")
  if ((status != 0)) && ! grep -aq '^--- FAIL: ' "$log"; then
    failures+="${failures:+$'\n'}--- FAIL: crashed, timed out or mismatched (exit status $status)"
  fi
  {
    flock 9
    echo "=== $name (done at ${SECONDS}s)"
    sed '$a\' "$log"
    grep -a '^--- PASS: ' "$log" >>"$logs/passed"
    if [[ $failures ]]; then
      awk -v name="$name" '{ sub(/^ *--- /, ""); print name ": " $0 }' <<<"$failures" >>"$logs/failed"
      { echo "=== $name, in short" && excerpt "$log"; } >>"$logs/details"
    fi
  } 9>"$logs/lock"
}

excerpt() {
  grep -avE '^=== |^ *--- PASS: |^\s*$' "$1" | cut -c 1-200 >"$1.short"
  { grep -aE -B 2 -A 8 'Error Trace:|^panic: |^fatal error: |^SIG[A-Z]+: |--- (FAIL|SKIP): ' "$1.short" ||
    tail -n 10 "$1.short"; } | head -n 30
}

run_tests() {
  local name=${1%/*} binary=./${1##*/} log=$2 tests=. status
  cd "$name" || return
  # A binary that cannot list its tests is run in full, so that its failure shows.
  if [[ $filter ]] && limited "$binary" -test.list '^(Test|Example|Fuzz)' >"$log"; then
    tests=$(grep -E '^(Test|Example|Fuzz)' "$log" | sed "s|^|$name/|" | matching | sed 's|.*/||' | paste -sd '|')
    [[ $tests ]] || return
    tests="^($tests)\$"
  fi
  limited "$binary" -test.v -test.run "$tests" -test.timeout "$(seconds_left)s" >"$log"
  status=$?
  # C code can end the process with status 0 before the tests are over.
  grep -aqx PASS "$log" || ((status != 0)) || status=1
  report "$name" "$status" "$log"
}

run_example() {
  local name=${1%/*} log=$2 status
  matching <<<"$name" >/dev/null || return
  limited "$1" >"$log" && echo "--- PASS: $name" >>"$log"
  status=$?
  report "$name" "$status" "$log"
}

started=0
while read -r program; do
  ((started++ < ${JOBS:-$(nproc)})) || wait -n
  case $program in
  *.test) run_tests "$program" "$logs/$started.log" & ;;
  *) run_example "$program" "$logs/$started.log" & ;;
  esac
done < <(
  find . -name testdata -prune -o -type f -name '*.test' -printf '%P\n' | sort
  compgen -G 'examples/*/example'
)
wait

[[ -s $logs/passed || -s $logs/failed ]] || echo "no test or example matches '$filter'" >"$logs/failed"
cat "$logs/details" "$logs/failed"
echo "$(wc -l <"$logs/passed") passed, $(wc -l <"$logs/failed") failed"
[[ ! -s $logs/failed ]]
