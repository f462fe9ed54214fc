import pytest

import mtsp
from mtsp import sample

# Small tables and few passes: these tests are about the study, not about accuracy.
QUICK = """
[features]
bits = 14
[classifier]
folds = 2
[svm]
rounds = 1
passes = 2
[cyclic]
training_cycles = 2
"""


@pytest.fixture(scope="package")
def inputs(tmp_path_factory):
    """The keyword arguments of a quick study of the sample."""
    folder = tmp_path_factory.mktemp("inputs")
    (folder / "quick.toml").write_text(QUICK)
    mtsp.kb.build([sample.KB], folder / "kb")
    return {
        "train": sample.TRAIN,
        "dev": sample.DEV,
        "test": sample.TEST,
        "kb": folder / "kb",
        "config": folder / "quick.toml",
        "threads": 1,
    }
