from pkgutil import resolve_name

import numpy as np
import pytest

import designkit as dk
import recover
from designkit import display
from verifiers.verdict import Covered


def test_labels_stay_text():
    provenance = dk.Provenance(recipe="<i>")
    html = dk.Design([[1, 0]], ["<script>"], None, provenance)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html and "<i>" not in html


def test_a_large_design_shows_its_corner():
    html = dk.Design(np.eye(500))._repr_html_()
    assert "500 pools × 500 samples" in html
    assert html.count("color:white") == 16


def test_a_verdict_shows_its_witness():
    witness = Covered((0,), tuple(range(1, 41)), ())
    verdict = dk.Verdict(
        status=dk.Status.FAILS, claim=dk.CoverFree(t=40), method="", witness=witness
    )
    html = display.verdict_html(verdict)
    assert ">fails<" in html
    assert "29, 30 and 10 more" in html


@pytest.mark.parametrize("name", display.SHOWN)
def test_results_are_registered_where_they_are_defined(name):
    assert resolve_name(name).__module__ == name.rpartition(".")[0]


def test_results_show_their_positive_rows():
    results = dk.formats.Results(np.arange(3), np.array([1, np.nan, 2]))
    assert "[0 2]" in results._repr_html_()


def test_a_plan_shows_its_fields():
    html = display.fields_html(dk.plan(dk.CoverFree(t=1), n=20))
    assert 'rows</th><td style="text-align:left">6<' in html
    assert "object at" not in html


def test_a_decoding_shows_its_sets():
    html = display.decoding_html(recover.decode(np.eye(3), [1, 0, 1], sparsity=2))
    assert ">unique<" in html
    assert "{0, 2}" in html
