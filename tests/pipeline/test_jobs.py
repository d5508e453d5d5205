from types import SimpleNamespace

from annzplus.pipeline.jobs import memory


def test_memory_holds_snakemake_and_the_input_and_doubles_on_a_retry():
    request, files = memory(400, 6), SimpleNamespace(size_mb=10)
    assert [request(None, files, attempt) for attempt in (1, 2)] == [760, 1520]
