"""The cases of kernels.hip."""

from cases import fault, healthy
from cases.kernel._launches import Array, Launches

N, SIDE = 1 << 26, 8192
BIG, SMALL = Array(N), Array(1 << 22)
RESIDENT = 1056  # blocks of 256 threads that fill a large GPU once


def twin(name, fixed):
    return f"{name}_fixed" if fixed else name


def transposing(kernel):
    return Launches(kernel, (SIDE // 32, SIDE // 32), (32, 8), (BIG, BIG, SIDE))


def in_steps(kernel, steps, blocks=4 * RESIDENT, threads=256):
    return Launches(kernel, (blocks,), (threads,), (SMALL, SMALL, steps))


def summing(n, times):
    return Launches("block_sums", (RESIDENT,), (256,), (Array(n), Array(1), n), times)


@fault("poor_coalescing", block=21)
def transposed_read(fixed):
    return transposing("tiled_transpose" if fixed else "transposed_read")


@fault("poor_coalescing", block=21)
def transposed_write(fixed):
    return transposing("tiled_transpose" if fixed else "transposed_write")


@fault("poor_coalescing", block=21)
def field_of_struct(fixed):
    n = N // 4
    arguments = (Array(8 * n), Array(n), 2.0)
    return Launches(twin("field_of_struct", fixed), (n // 256,), (256,), arguments, 60)


@fault("poor_coalescing", block=21)
def row_for_each_thread(fixed):
    rows, columns = 1 << 18, 256
    arguments = (BIG, Array(rows), rows, columns)
    return Launches(twin("row_for_each_thread", fixed), (rows // 256,), (256,), arguments)


@fault("poor_coalescing", block=21)
def divided_index(fixed):
    pixels, channels = 448 * 448 * 3, 96
    arguments = (BIG, Array(channels), BIG, pixels, channels)
    return Launches(twin("divided_index", fixed), (pixels * channels // 256,), (256,), arguments)


@fault("poor_coalescing", block=21)
def swapped_product(fixed):
    arguments = (SMALL, SMALL, SMALL, 1024)
    return Launches(twin("swapped_product", fixed), (32, 128), (32, 8), arguments, 10)


@fault("bank_conflicts", block=21)
def unpadded_tile(fixed):
    return transposing("tiled_transpose" if fixed else "unpadded_tile")


@fault("bank_conflicts", block=21)
def column_in_a_loop(fixed):
    return in_steps(twin("column_in_a_loop", fixed), 128)


@fault("bank_conflicts", block=21)
def strided_table(fixed):
    arguments = (SMALL, SMALL, 9 if fixed else 8, 512)
    return Launches("strided_table", (4 * RESIDENT,), (256,), arguments)


@fault("bank_conflicts", block=21)
def chunk_for_each_thread(fixed):
    return in_steps(twin("chunk_for_each_thread", fixed), 128)


@fault("spills", block=21)
def too_few_registers(fixed):
    return in_steps(twin("too_few_registers", fixed), 24)


@fault("spills", block=21)
def indexed_array(fixed):
    return in_steps(twin("indexed_array", fixed), 256, RESIDENT)


@fault("dependent_loads", block=21)
def linked_list(fixed):
    arguments = (Array(N, "next", 528 * 128), BIG, SMALL, 960)
    return Launches(twin("linked_list", fixed), (528,), (128,), arguments)


@fault("dependent_loads", block=21)
def walked_pages(fixed):
    arguments = (Array(N, "next", 2112), BIG, SMALL, 960)
    return Launches(twin("walked_pages", fixed), (528,), (128,), arguments)


@fault("divergence", block=21)
def four_ways(fixed):
    return in_steps(twin("four_ways", fixed), 1024)


@fault("divergence", block=21)
def every_eighth_lane(fixed):
    return in_steps(twin("every_eighth_lane", fixed), 4096)


@fault("divergence", block=21)
def uneven_trips(fixed):
    return in_steps(twin("uneven_trips", fixed), 4096)


@fault("divergence", block=21)
def branch_on_data(fixed):
    arguments = (Array(1 << 22, "sorted" if fixed else "random"), SMALL, SMALL, 2048)
    return Launches("branch_on_data", (4 * RESIDENT,), (256,), arguments)


@fault("atomic_contention", block=21)
def one_total(fixed):
    n = 1 << 20
    if fixed:
        return summing(n, 10)
    return Launches("one_total", (n // 256,), (256,), (Array(n), Array(1)), 10)


@fault("atomic_contention", block=21)
def few_bins(fixed):
    arguments = (Array(1 << 23, "random"), Array(16, "random"), 1 << 23)
    return Launches(twin("few_bins", fixed), (RESIDENT,), (256,), arguments, 10)


@fault("atomic_contention", block=21)
def shared_totals(fixed):
    n = 1 << 24
    if fixed:
        return summing(n, 10)
    return Launches("shared_totals", (RESIDENT,), (256,), (Array(n), Array(1), n), 10)


@fault("low_occupancy", block=21)
def large_buffer(fixed):
    return Launches(twin("large_buffer", fixed), (16 * RESIDENT,), (64,), (BIG, BIG, N), 15)


@fault("low_occupancy", block=21)
def spare_shared_memory(fixed):
    lds_bytes = 1024 if fixed else 48 << 10
    return Launches("spare_shared_memory", (N // 256,), (256,), (BIG, BIG, 2.0), 30, lds_bytes)


@fault("barriers", block=21)
def one_wave_works(fixed):
    return in_steps(twin("one_wave_works", fixed), 64, RESIDENT, 1024)


@fault("barriers", block=21)
def one_wave_loads(fixed):
    return Launches(twin("one_wave_loads", fixed), (264,), (1024,), (BIG, SMALL, 240), 10)


@fault("memory_latency", block=21)
def one_load_at_a_time(fixed):
    return Launches(twin("one_load_at_a_time", fixed), (528,), (128,), (BIG, SMALL, 960))


@healthy(block=21)
def wide_copy():
    return Launches("wide_copy", (N // 1024,), (256,), (BIG, BIG), 100)


@healthy(block=21)
def saxpy():
    return Launches("saxpy", (N // 256,), (256,), (BIG, BIG, 0.5, N), 60)


@healthy(block=21)
def padded_transpose():
    return transposing("tiled_transpose")


@healthy(block=21)
def block_sums():
    return summing(N, 100)


@healthy(block=21)
def polynomial():
    return in_steps("polynomial", 4096)


@healthy(block=21)
def embedding():
    arguments = (Array(1 << 17, "random"), BIG, BIG, 128)
    return Launches("embedding", (N // 1024,), (256,), arguments, 100)
