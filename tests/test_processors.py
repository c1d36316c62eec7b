"""The kernels of the processors that this one can stand in for. Each needs a process, which compiles them."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from mfsknn.search.lanes import FEATURES

AVX2 = ["+avx", "+avx2", "+fma"]
AVX512 = [*AVX2, "+avx512f", "+avx512bw", "+avx512dq", "+avx512vl"]
PROCESSORS = {
    "no byte products": ["+sse2"],
    "AVX2": AVX2,
    "AVX-VNNI": [*AVX2, "+avxvnni"],
    "AVX-512 without VNNI": AVX512,
}


@pytest.mark.parametrize("features", PROCESSORS.values(), ids=list(PROCESSORS))
def test_the_scans_are_exact_with_other_instructions(features):
    if not FEATURES.issuperset(features):
        pytest.skip("this processor lacks them")
    environment = os.environ | {"NUMBA_CPU_NAME": "x86-64", "NUMBA_CPU_FEATURES": ",".join(features)}
    tests = [Path(__file__).with_name("test_search.py"), "-k", "bytes or a_byte or coarse_grid"]
    command = [sys.executable, "-m", "pytest", "-qx", "-p", "no:cacheprovider", *tests]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
