"""Only the functions that a profile names are kept."""

import pytest
from support.captures import made_up

from rocnb.analysis.source import source_texts
from rocnb.capture import merge
from rocnb.capture.filter import filter_launches, matching_symbols
from rocnb.capture.sources import Source, with_more_sources
from rocnb.capture.spans import spans_around

PYTHON = '''\
TOKEN = "secret"
class Model:
    KEY = "secret"
    @traced
    def forward(self):
        def inner():
            a()
        b()
if __name__ == "__main__":
    password = "secret"
    c(1,
      2)
steps = {"token": "secret",
         "go": lambda: d()}
KERNELS = """
__global__ void first() { secret(); }
__global__ void second() {
  e();
}"""
with rocnb.profile():
    f()
    g()
'''
HIP = """\
%%hip m -DKEY=secret
const char* key = "secret {";
namespace lib {
struct alignas(16) Tile {
  int secret = 1;  // {
  __device__ int get() const { return 1; }
};
template <typename T>
__global__ __launch_bounds__(256) void scale(T* x) {
#if FAST
  if (a) {
#else
  if (b) {
#endif
    *x = '}';
  }
}
int table[] = {1,
               2};
}
"""


@pytest.mark.parametrize(
    ("line", "span"),
    [(7, (6, 7)), (8, (4, 8)), (9, (9, 9)), (12, (11, 12)), (14, (14, 14)), (18, (17, 19))],
)
def test_the_span_of_a_python_line(line, span):
    assert spans_around(PYTHON, [line], True) == {span}


def test_a_profiled_block_is_kept_and_text_that_does_not_parse_gives_single_lines():
    assert spans_around(PYTHON, [21], True) == {(20, 22)}
    assert spans_around("f() {\n'secret'\n}\n", [1], True) == {(1, 1)}


@pytest.mark.parametrize(("line", "span"), [(6, (6, 6)), (15, (8, 17)), (19, (19, 19))])
@pytest.mark.parametrize("in_cell", [False, True])
def test_the_span_of_a_hip_line(line, span, in_cell):
    assert spans_around(HIP, [line], in_cell) == {span}


def launching(text=PYTHON, process=1, **lines):
    parts = [
        made_up.launches(name, [1000], python_file="train.py", python_line=line)
        for name, line in lines.items()
    ]
    return with_more_sources(made_up.capture(*parts, process=process), {"train.py": Source(text)})


def test_kept_lines_have_their_numbers_and_the_others_are_missing():
    capture = launching(A=7, B=12)
    texts = source_texts(capture, ["train.py"] * 3, [1, 7, 11])
    assert texts.fillna("gone").tolist() == ["gone", "            a()", "    c(1,"]
    assert "secret" not in capture["sources"]["text"][0]


def test_a_filter_forgets_the_names_and_the_source_of_what_it_removes():
    capture = launching(A=7, B=8, C=12)
    kept = filter_launches(capture, symbols=matching_symbols(capture, "A"))
    assert kept["symbols"]["name"].tolist() == ["A"]
    assert kept["sources"]["text"][0].split() == ["def", "inner():", "a()"]


def test_processes_that_kept_different_parts_of_a_file_share_it():
    joined = merge([launching(A=7), launching(process=2, B=12)])
    assert joined["sources"][["file", "spans"]].to_numpy().tolist() == [["train.py", "6-7 11-12"]]
    edited = merge([launching(A=7), launching(PYTHON.replace("a()", "z()"), 2, B=7)])
    assert edited["sources"]["file"].tolist() == ["train.py", "version 2 of train.py"]


def test_a_filter_forgets_the_generated_code_and_the_operators_of_what_it_removes():
    capture = made_up.capture(
        made_up.launches("A", [1000], operator_call=0),
        made_up.launches("B", [1000], operator_call=1),
        generated={"name": ["A", "B"], "source": ["kept", "secret"]},
        operator_calls={"operator_call": [0, 1], "operator": ["kept", "secret"], "launches": 1},
    )
    kept = filter_launches(capture, symbols=matching_symbols(capture, "A"))
    assert [*kept["generated"]["source"], *kept["operator_calls"]["operator"]] == ["kept"] * 2
