"""Adds one process's model to its capture."""

from rocnb.capture import Capture
from rocnb.capture.scopes import with_named_scopes
from rocnb.collect.decode.recording import Recording
from rocnb.collect.model.compiled import generated_table
from rocnb.collect.model.graphs import with_graphs
from rocnb.collect.model.memory import memory_events
from rocnb.collect.model.origins import Origins
from rocnb.pytorch.generated import with_generated_operators


def with_model(capture: Capture, recording: Recording, pid: int, *, in_process: bool) -> Capture:
    """`capture` has the recording's launches, in their order."""
    if "operator_nodes" in recording or "module_nodes" in recording:
        origins = Origins(recording)
        launches = origins.of("dispatches")
        capture = capture.assign("dispatches", **launches).replace(
            operator_calls={**origins.calls_of("dispatches"), "process": pid},
            modules={**origins.modules, "process": pid},
            collectives={**origins.collectives(), "process": pid},
        )
    else:
        origins = None
    capture = with_graphs(capture, recording, origins, remember=in_process)
    if "memory_records" in recording:
        events = memory_events(capture, recording, origins)
        capture = capture.replace(memory_events=events.assign(process=pid))
    capture = with_named_scopes(with_generated_operators(capture))
    generated = generated_table(capture, in_process=in_process)
    return capture.replace(generated={**generated, "process": pid}) if generated else capture
