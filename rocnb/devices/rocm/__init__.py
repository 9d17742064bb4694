"""AMD GPUs and the simulated device, behind rocprofiler-sdk."""
