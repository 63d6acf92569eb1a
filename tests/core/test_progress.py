from posterior_consistency._core.results import progress


def test_the_bar_is_on_for_a_reader_and_off_in_the_build(monkeypatch):
    monkeypatch.delenv("POSTERIOR_CONSISTENCY_QUIET", raising=False)
    assert not progress([1, 2], "replicates").disable
    monkeypatch.setenv("POSTERIOR_CONSISTENCY_QUIET", "1")
    assert progress([1, 2], "replicates").disable
    assert list(progress([1, 2], "replicates")) == [1, 2]
