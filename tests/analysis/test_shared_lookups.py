"""Source lines and names read the same in every table."""

from support.captures import made_up

from rocnb.analysis.host.calls import calls
from rocnb.analysis.host.lines import python_lines
from rocnb.analysis.kernels.regions import markers, regions


def test_only_a_newline_ends_a_line_of_python():
    first = "a\x0b\x0c\x1c\x85\u2028b"
    rows = made_up.launches("k", [2, 1], python_file="k.py", python_line=[1, 2])
    capture = made_up.capture(rows, sources={"file": ["k.py"], "text": f"{first}\r\ntwo\r\n"})
    assert python_lines(capture)["source"].tolist() == [first, "two"]


def test_a_renamed_thread_has_one_name_and_an_unnamed_range_its_kernels():
    span = {"name": [None], "kind": "push_pop", "thread": 1, "start_ns": 0, "end_ns": 10**6}
    capture = made_up.capture(
        made_up.launches("k", [500]),
        markers=span,
        threads={"thread": 1, "name": ["python", "loader"]},
        calls={"thread": [1], "call_id": 0, "function": "f", "count": 1, "total_ns": 5},
    )
    assert markers(capture)["thread_name"][0] == calls(capture)["thread_name"][0] == "loader"
    assert regions(capture)["kernel_ns"].tolist() == [500]
