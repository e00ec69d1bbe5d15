from dataclasses import replace

import numpy as np
import pytest

from q2_its2vec.core.errors import InputError
from q2_its2vec.core.limits import MAX_K
from q2_its2vec.core.settings import EmbeddingSettings, FitSettings
from q2_its2vec.core.threads import thread_count


def test_its2vec_has_the_settings_of_its_paper():
    settings = FitSettings.resolve("its2vec", as_published=True)
    assert settings.embedding == EmbeddingSettings((9,), 1, 100, 4, 5, 1, "forward", 0)
    assert (settings.trees, settings.max_features) == (100, 2)


def test_hftc_has_the_settings_of_its_paper():
    settings = FitSettings.resolve("hftc", as_published=True)
    assert (settings.k, settings.k_higher, settings.embedding.k) == ((7,), (10,), (7, 10))
    assert (settings.dimensions, settings.directions) == (100, "both")
    assert (settings.trees, settings.max_features) == (100, "sqrt")
    assert settings.epochs == 5


def test_verified_has_no_published_recipe():
    with pytest.raises(InputError, match="verified method is not from a paper"):
        FitSettings.requested("verified", None, as_published=True)


@pytest.mark.parametrize("k", [[8, 5], (5, 8, 5), np.array([5, 8])])
def test_a_mixture_of_k_has_one_form(k):
    assert FitSettings.resolve("its2vec", k=k) == FitSettings.resolve("its2vec", k=(5, 8))


@pytest.mark.parametrize(
    "name, value",
    [
        ("k", MAX_K + 1),
        ("k", []),
        ("k", "7"),
        ("k_higher", 0),
        ("trees", 0),
        ("epochs", 1.5),
        ("seed", -1),
        ("max_features", "half"),
        ("directions", "reverse"),
        ("method", "blast"),
        ("as_published", "no"),
    ],
)
def test_a_setting_out_of_range_is_named(name, value):
    with pytest.raises(InputError, match=f"^{name} "):
        FitSettings.resolve(**{name: value})
    with pytest.raises(InputError, match=f"^{name} "):
        replace(FitSettings.resolve(), **{name: value})


@pytest.mark.parametrize("method, name", [("verified", "trees"), ("its2vec", "k_higher")])
def test_a_setting_that_would_have_no_effect_is_refused(method, name):
    with pytest.raises(InputError, match=f"{method} method does not use '{name}'"):
        FitSettings.requested(method, None, **{name: 5})
    assert FitSettings.requested("hftc", None, **{name: 5}) != FitSettings.resolve("hftc")


def test_a_trained_embedding_replaces_the_defaults_but_not_what_is_given():
    trained = EmbeddingSettings.resolve(k=[5, 8], dimensions=12, directions="both")
    assert FitSettings.resolve("its2vec", trained).embedding == trained
    hftc = FitSettings.resolve("hftc", trained)
    assert (hftc.k, hftc.k_higher) == ((5,), (8,))
    assert FitSettings.resolve("its2vec", trained, k=5).k == (5,)


def test_every_way_of_saying_all_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 8)
    asked = [None, 3, 0, "auto", -1, -2, -100]
    assert list(map(thread_count, asked)) == [1, 3, 8, 8, 8, 7, 1]
    with pytest.raises(InputError, match="n_jobs"):
        thread_count("all")
