"""Fuzz one parser with atheris: python -m tests.fuzz.run TARGET FOLDER [libFuzzer options]

FOLDER keeps the inputs that reach new code, and any that crash.
"""

import hashlib
import importlib
import pkgutil
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["netguard"], enable_loader_override=False):
    import netguard.scan
    from tests.fuzz.targets import TARGETS

    for module in pkgutil.walk_packages(netguard.scan.__path__, "netguard.scan."):
        importlib.import_module(module.name)

if __name__ == "__main__":
    name, folder, *options = sys.argv[1:]
    target, seeds = TARGETS[name]
    (inputs := Path(folder, name)).mkdir(parents=True, exist_ok=True)
    for seed in seeds:
        (inputs / hashlib.sha1(seed).hexdigest()).write_bytes(seed)
    defaults = ["-max_total_time=600", "-max_len=600", f"-artifact_prefix={inputs}-"]
    atheris.Setup([sys.argv[0], str(inputs), *defaults, *options], lambda data: target(data))
    atheris.Fuzz()
