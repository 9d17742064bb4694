import pytest

import rocnb
from rocnb.options import Options, parse_line


def parsed(line, mode="cell"):
    keywords, rest = parse_line(line)
    return Options.from_keywords(mode, keywords, in_magic=True), rest


def test_block_takes_words_for_as_long_as_they_are_blocks():
    options, rest = parsed("--block 2 pc_sampling 12.2.9,lds f(x, 'a  b')")
    assert (options.block, rest) == (("2", "21", "12.2.9", "12"), "f(x, 'a  b')")


def test_the_three_ways_of_spelling_agree():
    in_python = Options.from_keywords(
        "cell", {"block": [2, 21], "regions": ["a b", "c"], "gpu_id": 1}
    )
    assert parsed("-b 2 21 --regions 'a b,c' --gpu-id=1")[0] == in_python
    assert parsed("--block=2 --regions 'a b' -b 21 --regions c --gpu-id 1")[0] == in_python


def test_commas_inside_a_name_or_a_path_stay():
    assert parsed("-k 'gemm<1, 2>,copy'")[0].kernel == ("gemm<1, 2>", "copy")
    assert parsed("--path a,b.csv -p c", "open")[0].path == ("a,b.csv", "c")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--block 8", "there is no block 8"),
        ("--block", "needs a value"),
        ("--quiet=yes", "takes no value"),
        ("-n a -n b", "given twice"),
        ("--pc-sampling-interval 256", "Add --block 21"),
        ("-b 21 --pc-sampling-interval -1", "whole number from 1"),
        ("-b 21 --domains marker_api", "Add kernel_dispatch"),
        ("--domains hip", "choose from hip_runtime_api"),
        ("--pc-sampling-sorting-type hot", "choose from count, offset"),
        ("-d 0", "from 1"),
        ("-d 5:2", "inclusive ranges"),
        ("-o class", "Python variable"),
        ("--output-name x", "Add --output-format"),
        ("--backend rocprofv3", "does not apply to a cell"),
    ],
)
def test_a_bad_option_names_the_next_step(line, message):
    with pytest.raises(rocnb.OptionError, match=message):
        parsed(line)


def test_a_bad_default_from_the_environment_is_named_but_not_shown(monkeypatch):
    monkeypatch.setenv("ROCPROFSYS_ROCM_DOMAINS", "private-value")
    with pytest.raises(rocnb.OptionError, match="ROCPROFSYS_ROCM_DOMAINS") as refused:
        parsed("")
    assert "private-value" not in str(refused.value)


def test_python_refuses_what_only_a_magic_can_do():
    for keywords in ({"out": "p"}, {"rerun": True}, {"list_metrics": True}):
        with pytest.raises(rocnb.OptionError, match=r"magics|%rocprof"):
            rocnb.profile(**keywords)
