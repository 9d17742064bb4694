"""The rules of support/suite.py, in a pytest session of their own."""

import os
import re
import subprocess
import sys

import pytest
from support.backends import ROOT

TESTS = """
import pytest
@pytest.mark.skip(reason="the real captures are absent")
def test_skipped(): pass
@pytest.mark.parametrize("found", [])
def test_empty(found): pass
@pytest.mark.skip(reason="needs a GPU")
def test_other(): pass
@pytest.mark.slow
def test_slow(): pass
"""


def run(folder, *arguments, paths=(), **variables):
    (folder / "test_own.py").write_text(TESTS)
    paths = [*paths, ROOT / "tests", *filter(None, [os.environ.get("PYTHONPATH")])]
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-p", "support.suite", *arguments],
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(map(str, paths)), "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        | {name: str(value) for name, value in variables.items()},
        cwd=folder,
        capture_output=True,
        text=True,
    )
    return done.stdout + done.stderr


def test_a_skip_for_want_of_captures_that_are_there_fails(tmp_path):
    output = run(tmp_path, "--quick", ROCNB_CAPTURES=tmp_path)
    assert "1 skipped, 1 deselected" in output
    assert re.findall(r"^ERROR \S+::(\w+)", output, re.M) == ["test_skipped", "test_empty"]


def test_a_wrong_folder_of_captures_is_refused(tmp_path):
    assert "which is no folder" in run(tmp_path, ROCNB_CAPTURES=tmp_path / "absent")


def test_the_source_folder_is_refused(tmp_path):
    assert "imported from the source folder" in run(tmp_path, "--installed", paths=[ROOT])


@pytest.mark.device(only=("sim",))
def test_python_at_the_top_of_a_clone_profiles_and_hides_rocnb_s_own_frames(backend):
    code = f"""if True:
        import os; os.chdir({str(ROOT)!r})
        import rocnb
        with rocnb.profile(functions=True) as p, rocnb.region("r"):
            pass
        print(os.path.dirname(rocnb.__file__), *p.regions["name"], len(p.functions))"""
    assert backend.run(sys.executable, "-c", code).stdout == f"{ROOT / 'rocnb'} r 0\n"
