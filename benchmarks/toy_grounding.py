"""The toy's figures with its sentences as they are, and shuffled among its validation queries.

python benchmarks/toy_grounding.py OUT
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

out = Path(sys.argv[1]).absolute()
command = [Path(sys.executable).with_name("vidrel"), "run", "--config", "toy-grounding"]
subprocess.run([*command, "--out", out], check=True, stdout=sys.stderr)

data = shutil.copytree(out / "toy-grounding", out / "shuffled/data", dirs_exist_ok=True)
records = json.loads((data / "val_annotations.json").read_bytes())
captions = [record["captions"][0] for record in records]
sentences = np.random.default_rng(0).permutation([caption["description"] for caption in captions])
for caption, sentence in zip(captions, sentences, strict=True):
    caption["description"] = sentence
(data / "val_annotations.json").write_text(json.dumps(records))
settings = [f"{model}.weights={out}/models/{model}.safetensors" for model in ("mmn", "tubedetr")]
settings += ["dataset.name=vidstg", f"dataset.root={data}", f"cache.dir={out}/cache"]
options = [word for setting in settings for word in ("--set", setting)]
subprocess.run([*command, "--out", out / "shuffled/run", *options], check=True, stdout=sys.stderr)

for folder in (out, out / "shuffled/run"):
    figures = pd.read_csv(folder / "metrics.csv").pivot(
        index="model", columns="metric", values="value"
    )
    print(f"{folder}\n{figures.round(3)}")
