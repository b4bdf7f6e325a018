"""A sharded checkpoint is one archive, and what gpuarr writes is what the safetensors library and transformers expect."""

import json
import subprocess
from pathlib import Path

import numpy as np
from common import Array, gpuarr, noise, saved
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

INDEX = "model.safetensors.index.json"


def load(index: str) -> dict[str, Array]:
    described = json.loads(Path(index).read_text())
    files = {name: load_file(Path(index).parent / name) for name in set(described["weight_map"].values())}
    tensors = {key: files[name][key] for key, name in described["weight_map"].items()}
    assert sum(map(len, files.values())) == len(tensors)
    assert described["metadata"]["total_size"] == sum(a.nbytes for a in tensors.values())
    return tensors


def same(got: dict[str, Array], want: dict[str, Array]) -> bool:
    return {key: saved(a) for key, a in got.items()} == {key: saved(a) for key, a in want.items()}


def refuses(cause: str, *args: str, status: int = 1) -> None:
    before = sorted(Path().rglob("*"))
    message = gpuarr(*args, status=status).decode()
    assert cause in message and sorted(Path().rglob("*")) == before, message


weights = {f"model.h.{i}.{part}": noise((i + 1, 100), "u1").astype("f4") for i in range(6) for part in ("w", "bias")}
weights |= {"steps": np.array(7), "none": np.zeros((0, 3), "f4")}
shards = {key: f"part-{i % 3}.safetensors" for i, key in enumerate(weights)}
for name in set(shards.values()):
    # The index decides between shards that have a tensor of one name.
    save_file({"steps": np.array(-1)} | {key: a for key, a in weights.items() if shards[key] == name}, name, {"by": "me"})
Path(INDEX).write_text(json.dumps({"metadata": {"notes": "long " * 400}, "weight_map": shards}))
Path("out").mkdir()

gpuarr("copy", INDEX, "merged.safetensors")
assert same(load_file("merged.safetensors"), weights)
gpuarr("compare", INDEX, "merged.safetensors")
assert len(json.loads(gpuarr("stats", INDEX, "--json"))) == len(weights)

gpuarr("copy", "merged.safetensors", f"out/{INDEX}", "--max-shard-size", "2000")
assert same(load(f"out/{INDEX}"), weights)
for path in Path("out").glob("*.safetensors"):
    sizes = [a.nbytes for a in load_file(path).values() if a.size]
    assert sum(sizes) <= 2000 or len(sizes) == 1, path
    with safe_open(path, "np") as file:
        assert file.metadata() == {"by": "me", "format": "pt"}

# In place, where the old shards have other names than the new.
flags = [
    "--select",
    "model.h.[!0-3].*",
    "--select",
    "steps",
    "--exclude",
    "*.5.b?as",
    "--rename",
    r"^model\.h\.(\d)=\1_x",
    "--rename",
    "w$=W",
]
done = subprocess.run(["gpuarr", "astype", f"out/{INDEX}", "f2", "-o", f"out/{INDEX}", *flags], capture_output=True, check=True)
kept = {"4_x.W": "model.h.4.w", "4_x.bias": "model.h.4.bias", "5_x.W": "model.h.5.w"}
assert same(load(f"out/{INDEX}"), {new: weights[old].astype("f2") for new, old in kept.items()} | {"steps": weights["steps"]})
assert b"not in the new index" in done.stderr and Path("out/model-00001-of-00001.safetensors").exists()

refuses("would both be called", "copy", INDEX, "o.npz", "--rename", r"\d=N")
refuses("no member matches", "copy", INDEX, "o.npz", "--rename", "absent=x")
refuses("no member matches", "copy", INDEX, "o.npz", "--exclude", "model")
refuses("no group 2", "copy", INDEX, "o.npz", "--rename", r"(h)=\2", status=2)
refuses("whole archive", "copy", f"{INDEX}:steps", "o.npy", "--select", "*", status=2)
refuses("--max-shard-size", "copy", INDEX, "o.safetensors", "--max-shard-size", "1K", status=2)
refuses("only whole", "ones", "3", "-o", f"{INDEX}:more", status=2)
for shard, cause in {
    "/part-0.safetensors": "within the folder",
    "a/../../b": "within the folder",
    "bad.json": "no .safetensors",
}.items():
    Path("bad.json").write_text(json.dumps({"weight_map": {"steps": shard}}))
    refuses(cause, "copy", "bad.json", "o.npz")
Path("bad.json").write_text(json.dumps({"weight_map": {"absent": "part-0.safetensors"}}))
refuses("no such tensor", "copy", "bad.json", "o.npz")

# Only the shards that are needed have to be there.
Path("part-1.safetensors").unlink()
assert gpuarr("copy", f"{INDEX}:model.h.0.w") == saved(weights["model.h.0.w"])
gpuarr("copy", INDEX, "o.npz", "--select", "model.h.0.w")
refuses("part-1.safetensors: no such file", "copy", INDEX, "o.npz")
