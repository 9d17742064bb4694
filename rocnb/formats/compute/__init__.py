"""The files of rocprof-compute, and of Omniperf before it."""
