# Makes the arrays that the examples in the help name. The other files in this folder are theirs too.
make() {
  local shape=$1 dtype=$2
  shift 2
  for name; do gpuarr eval "(arange(prod(array([$shape]))) % 97).reshape($shape).astype('$dtype')" -o "$name"; done
}
mkdir parts
make 12,10 f4 a.npy big.npy c.npy matrix.npy features.npy table.npy weights.npy attention.npy scores.npy floats.npy \
  left.npy right.npy part-0.npy part-1.npy parts/0.npy parts/1.npy red.npy green.npy blue.npy image.npy plate.npy \
  batch.npy log.npy got.npy want.npy gpu.npy cpu.npy data.npz:x weights.npz:w full.npz:w model.safetensors:embedding
make 8,6,6,3 u1 images.npy nhwc.npy
make 6,6,3 u1 rgb.npy frame.npy frame-0.npy frame-1.npy
make 1568 i2 flat.npy samples.npy
make 70000 u1 data.npy
make 8 i8 labels.npy columns.npy data.npz:labels
make 3 f4 row.npy
make 1000 f4 x.npy y.npy huge.npy t.npy
gpuarr copy c.npy --order F -o fortran.npy
gpuarr permutation 8 --seed 1 -o order.npy
gpuarr astype weights.npy bfloat16 -o saved.npy
gpuarr astype full.npz float16 -o half.safetensors
gpuarr zeros 5 --dtype "[('t', 'u8'), ('xyz', 'f4', 3)]" -o records.npy
head -c 444 /dev/zero >samples.bin
head -c $((512 * 256 * 8)) /dev/zero | tee field.dat >log.bin
echo 'save("prepared.npy", load("images.npy") / 255)' >prepare.py
printf 'u = load(start)\nfor _ in range(steps):\n    u = (roll(u, 1, 0) + roll(u, -1, 0)) / 2\nsave("heat.npy", u)\n' >heat.py
printf 'day,open,close\n2024-02-29,1.5,2\n' >prices.csv
echo 'import sys; print(sys.argv)' | tee join.py >analysis.py
