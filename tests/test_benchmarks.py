"""The benchmarks are fair, and the page says what the record says."""

import ast
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pytest

from benchmarks import harness, notes, page, sections
from benchmarks.harness import Race, Row

SOURCES = sorted(Path(harness.__file__).parent.rglob("*.py"))
LIBRARY = "posterior_consistency"
ROW = Row("fit/qr", "A task", 0.002, "A baseline", 0.05, "A note.", None, False)
SEEN = []


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", "")
            yield from (f"{module}.{alias.name}".strip(".") for alias in node.names)


@pytest.mark.parametrize("path", SOURCES, ids=lambda path: path.stem)
def test_no_private_name_is_used_and_no_baseline_imports_the_library(path):
    for name in imports(path):
        assert "._" not in name
        if path.parent.name == "by_hand":
            assert not name.startswith((LIBRARY, "benchmarks")) or ".by_hand." in name
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Attribute):
            assert node.attr.endswith("__") or not node.attr.startswith("_")


def witness():
    """A race whose sides report their process, and what it had done before."""
    SEEN.append("set-up")

    def side():
        return os.getpid(), len(SEEN)

    return Race("", side, "", side, lambda *answers: repr(answers))


def test_each_side_runs_in_a_fresh_process(monkeypatch):
    monkeypatch.setattr(sys.modules[__name__], "SEEN", ["earlier work"])
    ours, theirs = ast.literal_eval(harness.run(partial(witness)).note)
    assert len({os.getpid(), ours[0], theirs[0]}) == 3
    assert ours[1] == theirs[1] == 1


def test_a_cached_answer_is_timed_on_its_first_call_alone():
    calls = []
    harness.best_time(lambda: calls.append(1), once=True)
    assert calls == [1]


@pytest.mark.parametrize(
    "job",
    [
        *sections.select(["evidence/closed-form", "evidence/grids", "evidence/one"]),
        *sections.select(["evidence/cdf-of-g-1", "evidence/median-of-g"]),
        *sections.select(["large-n/bias", "large-n/outside-zellner-siow"]),
        *sections.select(["cosine/mean-1000", "cosine/summary-median"]),
        *sections.select(["nonparametric/barron-levels-1000", "nonparametric/atoms"]),
        *sections.select(["nonparametric/alphabet-10", "distances/normals"]),
    ],
    ids=harness.name,
)
def test_a_baseline_solves_the_same_problem(job):
    race = job()
    np.testing.assert_allclose(race.theirs(), race.ours(), rtol=1e-7, atol=1e-8)


def test_jobs_are_chosen_by_their_first_words():
    def names(*words):
        return [harness.name(job) for job in sections.select(words)]

    assert len(set(names())) == len(names())
    assert names("cosine/mean-10") == ["cosine/mean-10-exponential-300"]
    assert names("fit/qr", "fit/") == sorted(names("fit"), key="fit/qr".__ne__)
    with pytest.raises(LookupError, match="fi"):
        names("fi")


def test_the_page_is_made_from_the_record():
    record = page.Record.read()
    assert page.TEXT.read_text(encoding="utf-8") == page.text(record)
    jobs = {harness.name(job) for job in sections.select([])}
    assert {row.job for row in record.rows} <= jobs
    assert set(page.HEADLINES) <= jobs


def test_a_new_record_changes_the_caption_and_the_alt_text():
    rows = [replace(ROW, job=job) for job in page.HEADLINES]
    rows[3] = replace(rows[3], seconds=4.0)
    text = page.text(page.Record("a machine", {"All": rows}))
    label = page.HEADLINES[rows[3].job]
    assert f'to "{label}", 80 times slower' in text
    assert f"faster in {len(rows) - 1}, about as fast in 0 and slower in 1" in text


@pytest.mark.parametrize(
    ("seconds", "aim", "words"),
    [
        (0.002, None, "25 times faster"),
        (0.055, None, "about as fast"),
        (0.002, 30, "25 times faster; misses the aim of at least 30 times faster"),
        (0.5, 1 / 12, "10 times slower; meets the aim of at most 12 times slower"),
        (0.8, 1 / 12, "16 times slower; misses the aim of at most 12 times slower"),
    ],
)
def test_losses_and_misses_are_said_in_words(seconds, aim, words):
    assert page.verdict(replace(ROW, seconds=seconds, aim=aim)) == words


def test_digits_are_never_overstated():
    assert notes.digits([1.0, 2.0003], [1.0, 2.0]) == 3
    assert notes.digits(1.0, 1.0) == 15
    assert notes.digits(np.nan, 1.0) == notes.digits(5.0, 1.0) == 0
