"""Work and memory are counted, never timed. benchmarks/transcripts.py measures the real figures."""

import cProfile
import json
import pstats
import tracemalloc

import pytest

from tests.transcripts.formats import chat, jsonl, otlp, score

FORMATS = {
    "chat": lambda key, steps: {"id": key, **chat(steps)},
    "otlp": lambda key, steps: otlp(steps, trace=key),
}


def arguments(folder, name, count, size):
    steps = [("look", json.dumps({"text": "x" * size}), False)]
    (folder / "log.jsonl").write_bytes(jsonl(*(FORMATS[name](f"t{n}", steps) for n in range(count))))
    (folder / "labels.csv").write_text("id,minimal_set\n" + "".join(f"t{n},look\n" for n in range(count)))
    return folder / "log.jsonl", "--labels", folder / "labels.csv", "--json"


@pytest.mark.parametrize("name", FORMATS)
def test_ten_times_the_transcripts_take_ten_times_the_steps(name, tmp_path):
    def steps(count):
        given = arguments(tmp_path, name, count, 10)
        with cProfile.Profile() as profile:
            assert score(*given).exit_code == 0
        return pstats.Stats(profile).total_calls

    steps(2)
    base = steps(2)
    assert 8 < (steps(202) - base) / (steps(22) - base) < 11


@pytest.mark.parametrize("name", FORMATS)
def test_memory_does_not_grow_with_what_the_transcripts_hold(name, tmp_path):
    def peak(size):
        given = arguments(tmp_path, name, 100, size)
        tracemalloc.start()
        try:
            assert score(*given).exit_code == 0
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(100_000) - peak(1) < 100 * 100_000 / 5
