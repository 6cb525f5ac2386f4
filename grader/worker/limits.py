"""What a submission may use. docs/safety.md explains each figure."""

MEGABYTE = 1024 * 1024

SOURCE_BYTES = MEGABYTE // 4
REPLY_BYTES = 4 * MEGABYTE
STEP_REPLY_BYTES = 64 * MEGABYTE  # of the grader's memory, for all of one step's replies once they are parsed
OUTPUT_BYTES = 2000  # kept from each end of what a scenario prints
EVENTS = 2000
MEMORY_BYTES = 384 * MEGABYTE  # on top of what a new worker has
FILE_BYTES = 16 * MEGABYTE
WRITTEN_BYTES = 64 * MEGABYTE
FILES = 2000
THREADS = 300
THREAD_STACK_BYTES = MEGABYTE

# These seconds are the worker's own, on the CPU or blocked. Time spent waiting for a busy CPU is free.
IMPORT_SECONDS = 4.0
SCENARIO_SECONDS = (1.5, 0.4, 0.4)  # by the time-outs that the step has had; one more ends the step
EXTRA_CPU_SECONDS = 6.0  # for a scenario, once its step has finished one, until the first time-out
TRACING_SECONDS = 1.0  # for running scenarios again, to find the line that returned a wrong value
SUBMISSION_SECONDS = 24.0  # for each part of the course
TRIAL_SECONDS = 24.0  # for the trial of each part
RESERVE_PER_STEP_SECONDS = 1.5  # kept back for each later step

# These are on the wall clock. Past them, the machine is at fault.
PAUSE_SECONDS = 1.0
FROZEN_SECONDS = 5.0
STARVED_SECONDS = 300.0

STOP_FILE = "stop"  # made beside the scratch folder when time is up; it stands for SIGTERM on Windows
