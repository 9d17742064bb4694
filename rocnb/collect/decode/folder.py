"""The records that other processes wrote into a folder, as one capture."""

from collections.abc import Sequence
from pathlib import Path

from rocnb.capture import Capture
from rocnb.capture.schema import Role, tables_of
from rocnb.collect.decode.assemble import assemble, finish_run
from rocnb.collect.decode.explain import unfollowed_notes
from rocnb.collect.decode.recording import Recording
from rocnb.collect.decode.stream import read_stream
from rocnb.collect.host.program import ProgramProbes
from rocnb.devices.device import Device
from rocnb.options import Options
from rocnb.progress import Progress


def read_folder(
    folder: Path, options: Options, device: Device, probes: ProgramProbes, progress: Progress
) -> Capture:
    recordings: list[Recording] = []
    files = list(folder.glob("*.records"))
    for number, file in enumerate(files, start=1):
        progress(f"Reading process {number} of {len(files)}")
        recordings += filter(None, [read_stream(file.read_bytes())])
    unread = len(files) - len(recordings)
    captures = process_captures(recordings, options, "launch", probes)
    working = [capture for capture in captures if _did_anything(capture)]
    captures = working or captures[:1]
    capture = finish_run(captures, recordings, options, "launch", device, progress)
    if (unfollowed := folder / "unfollowed").exists():
        capture = capture.with_notes(*unfollowed_notes(unfollowed.read_bytes()))
    lost = f"{unread} processes ended before any of their records were whole on the disk."
    return capture.with_notes(lost) if unread else capture


def process_captures(
    recordings: Sequence[Recording], options: Options, origin: str, probes: ProgramProbes
) -> list[Capture]:
    """One for each other process, in the order in which they started."""
    captures = []
    for recording in sorted(recordings, key=lambda one: one.rows("status")[0]["start_ns"]):
        pid = recording.rows("processes")[0]["pid"]
        captures.append(probes.add_to(assemble(recording, options, origin, pid), recording, pid))
    return captures


def _did_anything(capture: Capture) -> bool:
    """Shells and launchers are no processes of the profile."""
    metadata = capture.metadata
    left_out = metadata.dropped_launches + metadata.skipped_launches + metadata.dropped_records
    recorded = (len(capture[name]) for name in tables_of(Role.EVENT, Role.ACTIVITY))
    return bool(left_out) or any(recorded)
