import pytest

from benchmarks.soak import soak


@pytest.mark.slow
def test_memory_and_descriptors_level_off_in_half_an_hour(models, videos, program, tmp_path):
    program("mediamtx")
    result = soak(tmp_path, 30 * 60)
    print(result)
    assert result["passed"]
    assert (result["worker_restarts"], result["exit_status"]) == (0, 0)
    assert result["events"] > 0
