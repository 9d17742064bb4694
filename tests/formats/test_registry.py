"""A format is one object: registering it is enough to open and export its files."""

import pytest
from support.captures.recorded import small_run

import rocnb
from rocnb.formats import archive
from rocnb.formats.format import Claim, Reader, Writer
from rocnb.formats.registry import READERS, WRITERS


def test_a_registered_format_is_opened_and_written(tmp_path, monkeypatch):
    def write(capture, path):
        path.write_text(f"TALLY {len(capture['dispatches'])}")
        return ()

    def claim(clues):
        return Claim() if clues.start.startswith(b"TALLY") else None

    monkeypatch.setitem(READERS, "tally", Reader("tally", claim, lambda _: [small_run()]))
    monkeypatch.setitem(WRITERS, "tally", Writer("tally", write, (".tally",)))
    archive.save(small_run(), tmp_path / "run.rocnb")
    rocnb.open(tmp_path / "run.rocnb", output_format="tally", output_name=tmp_path / "out/run")
    launches = len(small_run()["dispatches"])
    assert (tmp_path / "out/run.tally").read_text() == f"TALLY {launches}"
    assert len(rocnb.open(tmp_path / "out").dispatches) == launches


def test_an_unknown_output_format_is_refused_before_the_run():
    with pytest.raises(rocnb.OptionError, match=r"no export format 'pdf'.*perfetto"):
        rocnb.profile(output_format="pdf")
