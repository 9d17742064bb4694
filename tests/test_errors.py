"""Errors carry their cause and remedy as data."""

import pickle

from rocnb.devices.diagnosis import Check
from rocnb.errors import DeviceError, ProgramError


def test_doctor_keeps_a_cause_of_several_sentences_whole():
    error = DeviceError("GPU 0 has no sampler. It is a virtual function.", "Leave out block 21.")
    assert str(error) == "GPU 0 has no sampler. It is a virtual function. Leave out block 21."
    assert Check.of_error("GPU", "warning", error) == Check(
        "GPU", "warning", "GPU 0 has no sampler. It is a virtual function.", "Leave out block 21."
    )


def test_an_error_crosses_to_another_process_whole():
    error = ProgramError("It failed:\nno input\n", "Give it one.", 3, "no input")
    sent = pickle.loads(pickle.dumps(error))
    assert (str(sent), vars(sent)) == ("It failed:\nno input\nGive it one.", vars(error))
