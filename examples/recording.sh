#!/usr/bin/env bash
# From a headerless recording of 385 interleaved int16 channels to one row for each. It writes into the current folder.
set -euo pipefail

# A stand-in for one second at 30 kHz: 384 channels of noise, and a last one with a square wave to synchronise by.
gpuarr random 30000,385 --normal --dtype float32 --seed 1 |
  gpuarr eval '(noise * 30).astype(int16)' noise=- -o made.npy
gpuarr eval 'arange(30000) // 3000 % 2' | gpuarr set made.npy ':, -1' - | gpuarr tofile - -o recording.bin
rm made.npy

# The bytes must fill the shape, so forgetting the last channel is an error and not scrambled data.
gpuarr fromfile recording.bin --dtype int16 --shape -1,384 -o wrong.npy || echo '(refused, as it should be)'

# The budget is far below the file's size here, as it would be for an hour of it.
gpuarr fromfile recording.bin --dtype int16 --shape -1,385 | gpuarr transpose - --memory 8M -o channels.npy
gpuarr info channels.npy

# A channel is now one stretch of the file, and only that is read.
gpuarr show channels.npy '-1, ::3000'
gpuarr stats channels.npy :4 --axis 0

# Nothing was lost: the way back gives the very bytes.
gpuarr transpose channels.npy | gpuarr tofile - | cmp - recording.bin
