#!/usr/bin/env bash
# The body of ./dev gpu: bench/gpu.sh BINARIES LOGS [SECONDS]. It installs and builds nothing, and
# ends within SECONDS. Its status is 1 if a step failed, 2 if a program cannot start, 3 if there is
# no usable card, and 4 if there is no cuBLAS.
set -uo pipefail
readonly binaries=$1 logs=$2 deadline=${3:-570}
readonly grace=2  # For a program that ignores the signal to stop.
export PYTHONUNBUFFERED=1
mkdir -p "$logs"
rm -f "$logs"/{bench.json,bench.md,fit.ncu-rep}
: >"$logs/steps.log"
: >"$logs/output.log"
passed=0 failed=0 skipped=0
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

note() { echo "$*" | tee -a "$logs/steps.log"; }

# attempt NAME SECONDS COMMAND...: its output goes straight to the log, so a kill loses none.
attempt() {
  local left=$((deadline - grace - SECONDS))
  echo "== $1" >>"$logs/output.log"
  first_line=$(($(wc -l <"$logs/output.log") + 1))
  if ((left < 1)); then
    echo "No time was left for this." >>"$logs/output.log"
    return 124
  fi
  timeout --kill-after "$grace" "$(($2 < left ? $2 : left))" "${@:3}" >>"$logs/output.log" 2>&1
}

show_output() { tail -n "+$first_line" "$logs/output.log" | tail -n 25; }

# require STATUS COMPLAINT COMMAND...: nothing else is worth trying without this.
require() {
  attempt "preflight: ${*:3}" 60 "${@:3}" && return
  note "STOPPED: $2"
  show_output
  exit "$1"
}

# step NAME SECONDS COMMAND...
step() {
  local began=$SECONDS status=0
  attempt "$@" || status=$?
  if ((status == 0)); then
    note "passed in $((SECONDS - began)) s: $1"
    ((++passed))
    return
  fi
  note "FAILED in $((SECONDS - began)) s, with status $status (124 is the time limit): $1"
  show_output
  ((++failed))
}

# usable TOOL COMMAND...: a tool may be missing, or refuse this card or this user.
usable() {
  attempt "trying $1" 20 "${@:2}" && return
  note "skipped: $1 cannot run here; see $logs/output.log"
  ((++skipped))
  return 1
}

run=("$binaries/advest" run --backend cuda --overwrite --out "$scratch/out")
demo=("${run[@]}" examples/studies/demo.toml)
# The last table of the demo is [estimator].
{ cat examples/studies/demo.toml; echo 'path = "wide"'; } >"$scratch/wide.toml"

for program in advest library_tests; do
  require 2 "$program cannot start here, which says nothing of the card. If it lacks a library or \
a newer glibc, build it on a system no newer than this one" "$binaries/$program" --version
done
require 3 "the programs start, but find no usable GPU" "${demo[@]}" --dry-run
require 4 "the GPU is usable, but cuBLAS is not. Set CUDA_HOME to a toolkit that has it" \
  "${run[@]}" "$scratch/wide.toml" --dry-run
if attempt nvidia-smi 10 nvidia-smi --query-gpu=name,driver_version,clocks.max.sm --format=csv,noheader; then
  note "$(show_output)"
fi

# Apart, since an error on the card fails all the later tests in its process.
step "tests of every regime" 30 "$binaries/library_tests" --source-file='*kernels/cuda/*'
step "tests of the fits, and of the wide path on cuBLAS" 90 "$binaries/library_tests" \
  --source-file='*kernels/*' --source-file-exclude='*cpu/*,*cuda/*'
step "the gaussian2 study, checked against the CPU" 30 "${run[@]}" examples/studies/gaussian2.toml
cat >"$scratch/default.toml" <<'STUDY'
n = 1000
replications = 20000
truth = { model = "g-and-k", parameters = { a = 3, b = 1, g = 2, k = 0.5 } }
estimator = { model = "g-and-k" }
STUDY
step "a study by the default method, checked against the CPU" 30 "${run[@]}" --memory 4G \
  "$scratch/default.toml"

if usable "compiling a model, which needs nvcc and g++," nvcc --version; then
  # shellcheck disable=SC2016  # The inner shell expands these.
  step "a header's bootstrap, checked against the CPU" 150 bash -ec '
    "$1" simulate --model laplace --parameters location=700,scale=50 --n 500 >"$2/x.csv"
    "$1" simulate --model "$3" --parameters a=0.5,b=0.85,s=0.15 --covariates "$2/x.csv" \
      --columns x >"$2/data.csv"
    "$1" fit "$2/data.csv" --model "$3" --method age --bootstrap 1000 --backend cuda
  ' - "$binaries/advest" "$scratch" examples/models/engel.hpp
fi

# With no error exit code it fails only if it cannot attach to the card.
if usable compute-sanitizer compute-sanitizer --report-api-errors no "${demo[@]}" --replications 1; then
  for tool in memcheck racecheck synccheck; do
    step "compute-sanitizer $tool" 35 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$binaries/library_tests" --source-file='*kernels/cuda/*' --source-file-exclude='*/adapted_test.cpp'
  done
  # A warp does the whole of one of these fits, so a sanitiser has time for only the smallest.
  step "compute-sanitizer memcheck of the default method" 35 compute-sanitizer --error-exitcode 1 \
    "$binaries/library_tests" --test-case='on the card? adapted*'
fi

profile=(ncu --clock-control none --kernel-name regex:fit_replications)
if usable "Nsight Compute" "${profile[@]}" --launch-count 1 "${demo[@]}" --replications 1; then
  step "Nsight Compute profile" 45 "${profile[@]}" --set full --launch-count 4 --force-overwrite \
    --export "$logs/fit" "${demo[@]}"
fi

# Each part has a process and a share of the time that is left, in case JAX crashes or hangs.
if usable "the benchmark, which needs Python with NumPy," python3 -c 'import numpy'; then
  for part_and_percent in scaling:10 ceilings:20 peers:80 network:100; do
    part=${part_and_percent%:*}
    step "benchmark: $part" $(((deadline - SECONDS) * ${part_and_percent#*:} / 100 + 1)) \
      python3 -m bench --backend cuda --rounds 3 --only "$part" --append \
      --advest "$binaries/advest" --json "$logs/bench.json" --markdown "$logs/bench.md"
  done
  [[ ! -f $logs/bench.md ]] || cat "$logs/bench.md"
fi

echo "Logs are in $logs"
note "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
