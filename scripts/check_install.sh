#!/usr/bin/env bash
# Installs gpuarr in each way that docs/install.md offers, and runs a job with each. Run it from the project's
# root, after goreleaser, as root on Debian for amd64: it installs the package, and removes it again.
set -euo pipefail
root=$PWD dist=$PWD/build/dist work=$(mktemp -d)
if dpkg -s gpuarr >/dev/null 2>&1; then
  echo 'check_install.sh: the package gpuarr is installed already, and would be replaced' >&2
  exit 1
fi
trap 'dpkg --purge gpuarr >/dev/null 2>&1; rm -rf "$work"' EXIT
cd "$work"

# job COMMAND... transposes a file, and compares the result with NumPy's.
job() {
  "$@" --version
  "$@" transpose "$root/testdata/matrix.npy" -o transposed.npy
  cmp transposed.npy "$root/testdata/matrix-transposed.npy"
  rm transposed.npy
}

# expect PATTERN COMMAND... fails unless the command prints a match.
expect() {
  local printed
  printed=$("${@:2}" 2>&1) || true
  if ! grep -qE -- "$1" <<<"$printed"; then
    printf 'check_install.sh: %s did not print %s, but:\n%s\n' "${*:2}" "$1" "$printed" >&2
    exit 1
  fi
}

# tab LINE prints what bash offers at the end of a line, by the installed script.
tab() (
  set +eu
  source /usr/share/bash-completion/bash_completion
  source /usr/share/bash-completion/completions/gpuarr
  COMP_LINE=$1 COMP_POINT=${#1}
  read -ra COMP_WORDS <<<"${1//[:=]/ & }"
  COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
  __start_gpuarr 2>/dev/null
  echo "${COMPREPLY[*]}"
)

echo '-- the package'
dpkg -i "$dist"/gpuarr_*_amd64.deb >/dev/null
GPUARR_DEVICE=opencl job /usr/bin/gpuarr
expect '^/usr/share/man/man1/gpuarr-transpose.1.gz$' dpkg -L gpuarr
/usr/bin/gpuarr zeros 3 -o data.npz:labels
PATH=/usr/bin:$PATH expect '^labels$' tab 'gpuarr show data.npz:l'
PATH=/usr/bin:$PATH expect '^labels$' tab 'gpuarr eval x+1 x=data.npz:l'

echo '-- a clone'
git clone -q "file://$root" clone
(cd clone && GOBIN=$work/bin CGO_ENABLED=0 go install ./cmd/gpuarr)
job bin/gpuarr
expect "commit $(git -C clone rev-parse --short=12 HEAD)" bin/gpuarr --version

echo '-- the static program, alone in a root folder'
mkdir empty
tar -xzf "$dist"/gpuarr-cpu_*_amd64.tar.gz --strip-components 1 -C empty
cp "$root/testdata/matrix.npy" empty
chroot empty /gpuarr transpose matrix.npy -o transposed.npy
cmp empty/transposed.npy "$root/testdata/matrix-transposed.npy"
expect 'CPU only' chroot empty /gpuarr copy matrix.npy copy.npy -d opencl

echo '-- the static program for arm64'
mkdir arm
tar -xzf "$dist"/gpuarr-cpu_*_arm64.tar.gz --strip-components 1 -C arm
job qemu-aarch64 arm/gpuarr
