import os
import subprocess
import sys

# glibc fills what kernels allocate with MALLOC_PERTURB_; NumPy reuses small blocks, so those are filled here.
SCRIPT = """
import os
import numpy as np
import rescorer

def poisoned(*arguments, **options):
    array = empty(*arguments, **options)
    if not array.dtype.hasobject:
        array.reshape(-1).view(np.uint8)[:] = int(os.environ["MALLOC_PERTURB_"])
    return array

texts = ["And one day the two polce men came to her house.", "We use graph ana and a torva statin, doesnt he no it"]
corrector = rescorer.Corrector(fast=True, glossary=["Grafana", "atorvastatin"])
corrector.correct_batch(texts)  # the compiler must find NumPy's own function
empty, np.empty = np.empty, poisoned
for result in corrector.correct_batch(texts):
    print(result.edits, result.rejected)
"""


def test_results_do_not_depend_on_what_memory_held_before():
    def run(filler):
        environment = {**os.environ, "MALLOC_PERTURB_": str(filler)}
        return subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, check=True).stdout

    outputs = {run(filler) for filler in (ord("e"), ord("m"), 255)}
    assert len(outputs) == 1 and b"Grafana" in outputs.pop()
