"""What a submission may use. docs/safety.md explains each figure."""

MEGABYTE = 1024 * 1024

SOURCE_BYTES = MEGABYTE // 4
REPLY_BYTES = 4 * MEGABYTE
OUTPUT_BYTES = 2000  # kept from each end of what a scenario prints
EVENTS = 2000
MEMORY_BYTES = 384 * MEGABYTE  # on top of what the warm worker has
FILE_BYTES = 16 * MEGABYTE
WRITTEN_BYTES = 64 * MEGABYTE
THREADS = 400

# Seconds are the worker's own, on the CPU or blocked. Time spent waiting for a busy CPU is free.
IMPORT_SECONDS = 4.0
SCENARIO_SECONDS = (1.5, 0.4, 0.4)  # by the time-outs that the step has had; one more ends the step
SUBMISSION_SECONDS = 22.0
RESERVE_PER_STEP_SECONDS = 1.5  # kept back for each later step
STARVED_SECONDS = 300.0  # on the wall clock; past this the machine is at fault
