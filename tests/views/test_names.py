import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.captures import scenes
from support.viewers.payloads import unpacked

from rocnb.views.model.names import KernelNames, short_names
from rocnb.views.result import ResultView


@pytest.mark.parametrize(
    ("name", "short"),
    [
        ("attention", "attention"),
        (
            "void at::(anonymous namespace)::fill<float>(float*, int (*)(int))",
            "fill<float>",
        ),
    ],
)
def test_namespaces_and_arguments_go(name, short):
    assert short_names([name]) == {name: short}


def test_overloads_and_namespaces_show_what_differs():
    names = ["copy(float*)", "copy(int*)", "a::sum()", "b::sum()"]
    assert list(short_names(names).values()) == ["copy [float]", "copy [int]", "sum [a]", "sum [b]"]


def test_names_of_4_kb_that_differ_at_the_end_stay_short_and_distinct():
    assert min(map(len, scenes.LONG_NAMES)) > 4000
    view = ResultView(scenes.run_of(scenes.LONG_NAMES, [2000, 1000], [0, 1]))
    names = dict(unpacked(view.packed)["names"])
    assert list(names.values()) == scenes.LONG_NAMES
    for label, last in zip(names, ("[float]", "[half]"), strict=True):
        assert label.endswith(last)
        assert len(label) < 64
        assert label in view.text()
    assert max(map(len, view.text().split("\n"))) < 250


@given(st.sets(st.tuples(st.text("ab:<>(), #2\n", min_size=1), st.integers(0, 1))), st.booleans())
def test_every_kernel_has_a_short_label_of_its_own(keys, long):
    keys = [("x" * 300 * long + name, variant) for name, variant in keys]
    names = KernelNames(keys)
    assert [names.keys[names.label(*key)] for key in keys] == keys
    assert all(len(label) < 80 for label in names.keys)
