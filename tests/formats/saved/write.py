"""Write the sample file of the current format version. Once it is released, it never changes.

PYTHONPATH=tests python tests/formats/saved/write.py
"""

from support.captures.recorded import SAVED, small_run

from rocnb.formats import archive

archive.save(small_run(), SAVED / f"version-{archive.VERSION}.rocnb")
