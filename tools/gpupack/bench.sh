#!/usr/bin/env bash
# usage: bench.sh [FILTER [FLAG...]]
#
# Times gonda and then each peer. The figures go to stdout as TSV, and compare.py's verdict to
# stderr. FILTER is a regular expression on "group/workload"; the flags are for gonda's bench. The
# exit status says whether every program ran, not whether the targets were met.
#
#   GONDA_DEVICE  the device (cuda)
#   PEERS         which peers to time ("cupy torch compile jax"); empty for none
set -uo pipefail
cd "$(dirname "$0")" || exit
export GONDA_DEVICE=${GONDA_DEVICE:-cuda}
filter=${1:-}
peers=${PEERS-cupy torch compile jax}
figures=$(mktemp) || exit
trap 'rm -f "$figures"' EXIT

status=0
record() { "$@" | tee -a "$figures" || status=1; }

record bin/bench "${@:2}" -- "$filter"
for peer in $peers; do
  record python3 bench/peers.py "$peer" "$filter"
  if [[ $peer == cupy ]]; then
    record python3 bench/cupy_only.py "$filter"
  fi
done
if [[ $peers ]]; then
  python3 bench/compare.py "$figures" >&2
fi
exit $status
