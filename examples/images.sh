#!/usr/bin/env bash
# From NHWC uint8 images to shuffled, normalised NCHW float16 shards. It writes into the current folder.
set -euo pipefail

# Stand-ins for a data set: 1000 pictures whose channels have different ranges, and their labels.
gpuarr random 1000,32,32,3 --seed 1 | gpuarr eval '(u * [256, 200, 120]).astype(uint8)' u=- -o images.npy
gpuarr random 1000 --seed 2 | gpuarr eval '(u * 10).astype(int64)' u=- -o labels.npy
gpuarr stats images.npy --axis -1

# Each channel's mean and deviation. Keep them: new pictures must be scaled by the same.
gpuarr eval 'x.mean((0, 1, 2)).astype(float32)' x=images.npy -o scale.npz:mean
gpuarr eval 'x.std((0, 1, 2)).astype(float32)' x=images.npy -o scale.npz:std

# One order shuffles the pictures and the labels alike.
gpuarr permutation 1000 --seed 3 -o order.npy
mkdir -p shards
gpuarr eval '((x[order] - mean) / std).astype(float16).transpose(0, 3, 1, 2)' \
  x=images.npy order=order.npy mean=scale.npz:mean std=scale.npz:std |
  gpuarr split - --size 256 -o 'shards/images-{}.npy'
gpuarr take labels.npy order.npy | gpuarr split - --size 256 -o 'shards/labels-{}.npy'

# Every channel, now axis 1, has mean 0 and deviation 1.
gpuarr info shards/*.npy
gpuarr concatenate shards/images-*.npy | gpuarr stats - --axis 1
