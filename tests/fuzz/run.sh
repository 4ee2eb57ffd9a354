#!/usr/bin/env bash
# Builds harnesses of this folder with libFuzzer, under AddressSanitizer and UBSan, and runs each.
# usage, after a build: run.sh CLANG SECONDS [HARNESS...]
set -euo pipefail
shopt -s nullglob
cd "$(dirname "$0")/../.."

readonly clang=$1 seconds=$2 out=build/fuzz
harnesses=("${@:3}")
((${#harnesses[@]})) || mapfile -t harnesses < <(basename -s .cpp tests/fuzz/*.cpp)

# Only the readers are compiled again. They come first in the link, ahead of their plain copies.
readonly readers=(host/base/*.cpp host/data/*.cpp host/request/{field,options}.cpp
  host/model/{compiled_graph,declared_model,graph*,traced_model}.cpp
  host/study/{axes,folder_files,format_1,grid,journal,plan,row,stored_run,summary,tables}.cpp)
readonly flags=(-std=c++20 -O1 -gline-tables-only '-fsanitize=address,undefined'
  -fno-sanitize-recover=all -fsanitize-ignorelist=tests/fuzz/ignorelist.txt)

# Gives a harness its first inputs.
seed() {
  local -r corpus=$out/$1-corpus
  mkdir -p "$corpus"
  case $1 in
    data_reader) # Its last two bytes choose the options.
      printf 'g,x,z\n"a, b",1.5,TRUE\nc,NA,FALSE\nTotal,-2e3,1\n\n\207' >"$corpus/commas"
      printf 'Title\r\n\r\nx;z\r\n1.234,5;2\r\n0,5;3\r\n\n\005' >"$corpus/semicolons"
      printf '# x\n1\n\n2.5\n3\n6.5\n\n\002' >"$corpus/comment"
      printf '"x" "z"\n"1" 0.5 2\n"2" 1.5 3\n\n\004' >"$corpus/row-names"
      ;;
    model_reader) cp tests/stored/model-*/*.json "$corpus" ;;
    study_reader) cp examples/studies/*.toml tests/stored/*/tables/study.toml "$corpus" ;;
    journal_reader)
      local journal
      while read -r journal; do
        {
          cat "$journal/plan.json" && printf '\0'
          if [[ -f $journal/../summary.csv ]]; then cat "$journal/../summary.csv"; fi
          printf '\0' && cat "$journal/rank-0.bin"
        } >"$corpus/${journal//\//-}"
      done < <(find tests/stored -name journal)
      ;;
  esac
}

# The journal's harness writes and syncs a folder for each input.
if [[ -w /dev/shm ]]; then export TMPDIR=/dev/shm; fi

mkdir -p "$out"/{host/{base,data,model,request,study},tests/fuzz}
printf '%s\n' "${readers[@]}" tests/fuzz/*.cpp | xargs -P "$(nproc)" -I{} \
  ccache "$clang" "${flags[@]}" -fsanitize=fuzzer-no-link -I. -Ihost -DADVEST_VERSION='"0"' \
  -D_GLIBCXX_ASSERTIONS -DFMT_HEADER_ONLY -DTOML_FLOAT_CHARCONV=1 -DNDEBUG -c {} -o "$out/{}.o"
read -ra libraries <<<"$(pkg-config --libs build/meson-uninstalled/advest-uninstalled.pc)"
objects=("${readers[@]/#/$out/}")
for name in "${harnesses[@]}"; do
  "$clang" "${flags[@]}" -fsanitize=fuzzer -Wl,--allow-multiple-definition -o "$out/$name" \
    "$out/tests/fuzz/$name.cpp.o" "${objects[@]/%/.o}" -Lbuild "${libraries[@]}"
  seed "$name"
  options=("-max_total_time=$seconds" -timeout=60 "-artifact_prefix=$out/$name-")
  if [[ -f tests/fuzz/$name.dict ]]; then options+=("-dict=tests/fuzz/$name.dict"); fi
  if ! "$out/$name" "${options[@]}" "$out/$name-corpus" 2>"$out/$name.log"; then
    tail -n 50 "$out/$name.log" >&2
    exit 1
  fi
  echo "$name: $(tail -n 1 "$out/$name.log")"
done
