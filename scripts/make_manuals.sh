#!/usr/bin/env bash
# Writes the man pages and shell completions that a package holds into a folder. Run it from the project's root.
set -euo pipefail
out=${1:?usage: make_manuals.sh FOLDER}

mkdir -p "$out/completions"
rm -f "$out"/man/man1/gpuarr*
go run -trimpath ./scripts/gendocs -man "$out/man/man1"
gzip -9n "$out"/man/man1/gpuarr*.1
for shell in bash zsh fish; do
  go run -trimpath ./cmd/gpuarr completion "$shell" >"$out/completions/gpuarr.$shell"
done
