#!/usr/bin/env bash
# The body of ./dev gpu: bench/gpu.sh BINARIES LOGS. It installs and builds nothing, and its steps'
# time limits add up to under 10 minutes.
set -uo pipefail
readonly binaries=$1 logs=$2
mkdir -p "$logs"
passed=0 failed=0 skipped=0
: >"$logs/steps.log"

note() { echo "$*" | tee -a "$logs/steps.log"; }

# step NAME SECONDS COMMAND...
step() {
  local name=$1 seconds=$2
  echo "== $name" >>"$logs/output.log"
  if timeout "$seconds" "${@:3}" >"$logs/last.log" 2>&1; then
    note "passed: $name"
    ((++passed))
  else
    note "FAILED with status $? (124 is the time limit): $name"
    tail -n 25 "$logs/last.log"
    ((++failed))
  fi
  cat "$logs/last.log" >>"$logs/output.log"
  rm "$logs/last.log"
}

# usable TOOL COMMAND...: a tool may be missing, or refuse this card or this user.
usable() {
  timeout 20 "${@:2}" >>"$logs/output.log" 2>&1 && return
  note "skipped: $1 cannot run here; see $logs/output.log"
  ((++skipped))
  return 1
}

: >"$logs/output.log"
nvidia-smi --query-gpu=name,driver_version,clocks.max.sm --format=csv,noheader | tee -a "$logs/steps.log"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
run=("$binaries/advest" run --backend cuda --overwrite --out "$scratch")
demo=("${run[@]}" examples/studies/demo.toml)

step "tests of every regime, and of the wide path on cuBLAS" 90 "$binaries/library_tests" --source-file-exclude='*cpu/*'
step "the gaussian2 study, checked against the CPU" 30 "${run[@]}" examples/studies/gaussian2.toml

if usable "compiling a model, which needs nvcc and g++," nvcc --version; then
  "$binaries/advest" simulate --model laplace --parameters location=700,scale=50 --n 500 >"$scratch/x.csv"
  "$binaries/advest" simulate --model examples/models/engel.hpp --parameters a=0.5,b=0.85,s=0.15 \
    --covariates "$scratch/x.csv" --columns x >"$scratch/data.csv"
  step "a header's bootstrap, checked against the CPU" 40 "$binaries/advest" fit "$scratch/data.csv" \
    --model examples/models/engel.hpp --method age --bootstrap 1000 --backend cuda
fi

# With no error exit code it fails only if it cannot attach to the card.
if usable compute-sanitizer compute-sanitizer --report-api-errors no "${demo[@]}" --replications 1; then
  for tool in memcheck racecheck synccheck; do
    step "compute-sanitizer $tool" 35 compute-sanitizer --tool "$tool" --error-exitcode 1 \
      "$binaries/library_tests" --source-file='*cuda/*'
  done
fi

if usable "the benchmark, which needs Python with NumPy," python3 -c 'import numpy'; then
  step benchmark 190 python3 -m bench --backend cuda --rounds 3 --advest "$binaries/advest" \
    --json "$logs/bench.json" --markdown "$logs/bench.md"
  [[ ! -f $logs/bench.md ]] || cat "$logs/bench.md"
fi

profile=(ncu --clock-control none --kernel-name regex:fit_replications)
if usable "Nsight Compute" "${profile[@]}" --launch-count 1 "${demo[@]}" --replications 1; then
  step "Nsight Compute profile" 60 "${profile[@]}" --set full --launch-count 4 --force-overwrite \
    --export "$logs/fit" "${demo[@]}"
fi

echo "Logs are in $logs"
note "$passed passed, $failed failed, $skipped skipped"
((failed == 0))
