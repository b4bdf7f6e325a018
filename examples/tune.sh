#!/usr/bin/env bash
# Runs the kernel in matmul.cl, checks it against a reference, and finds its best tile size.
# It needs CUDA or OpenCL, for which PoCL will do, and writes into the current folder.
set -euo pipefail
source=$(dirname "$0")/matmul.cl

# No tile size divides these lengths, so the edges are tested too.
gpuarr random 201,151 --dtype float32 --seed 1 -o a.npy
gpuarr random 151,173 --dtype float32 --seed 2 -o b.npy

# What the compiler made of it, and which parameters to bind.
gpuarr kernel "$source" --describe
launch=(a=a.npy b=b.npy 'm=a.shape[0]' 'k=a.shape[1]' 'n=b.shape[1]' 'c=zeros((m, n))' --global 'n,m' --local 'TILE,TILE')
gpuarr kernel "$source" "${launch[@]}" -D TILE=16 -o c.npy

# The reference is a NumPy expression, worked out in double precision. compare is silent if they agree.
gpuarr eval 'a.astype(float64) @ b' a=a.npy b=b.npy -o reference.npy
gpuarr compare c.npy reference.npy --rtol 1e-5

# Each size is compiled, timed, and checked against the first.
gpuarr kernel "$source" "${launch[@]}" --sweep TILE=4,8,16
