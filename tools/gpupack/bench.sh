#!/usr/bin/env bash
# usage: bench.sh [FILTER [-scale FRACTION]]
#        bench.sh --numpy
#
# Times gonda and then each peer. The figures go to stdout as TSV, and compare.py's verdict to
# stderr. FILTER is a regular expression on "group/workload". The exit status says whether every
# program ran, not whether the targets were met.
#
# --numpy times the programs on the CPU beside NumPy, at a sixteenth of their size.
#
#   GONDA_DEVICE  the device (cuda)
#   PEERS         which peers to time ("cupy torch compile jax"); empty for none
set -uo pipefail
cd "$(dirname "$0")" || exit
if [[ ${1:-} == --numpy ]]; then
  GONDA_DEVICE=cpu PEERS=numpy
  set -- '^program/' -scale 0.0625
fi
export GONDA_DEVICE=${GONDA_DEVICE:-cuda}
filter=${1:-}
peers=${PEERS-cupy torch compile jax}
figures=$(mktemp) || exit
trap 'rm -f "$figures"' EXIT

status=0
record() { "$@" | tee -a "$figures" || status=1; }

record bin/bench "${@:2}" -- "$filter"
for peer in $peers; do
  record python3 bench/peers.py "${@:2}" -- "$peer" "$filter"
  # cupy_only.py has only the full sizes.
  if [[ $peer == cupy ]] && (($# < 2)); then
    record python3 bench/cupy_only.py "$filter"
  fi
done
if [[ $peers ]]; then
  python3 bench/compare.py "$figures" >&2
fi
exit $status
