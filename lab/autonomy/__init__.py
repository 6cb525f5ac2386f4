"""Given. What part three adds to the assistant. Each of the first four is an Extension of runtime/job.py.

billing.py     step 31: builds each request, keeps the bill, and holds a budget
delegation.py  step 33: the tool `delegate`, and the run of a sub-agent
skill_tools.py step 34: the tools that load a skill
tracing.py     step 35: wraps a run, its requests and its calls; exporting.py sends the spans
options.py     the options that turn them on

The coding agent:

coding.py      its job and its command line
file_tools.py  step 32's Workspace as tools; files.py has the helpers that step 32 uses
commands.py    runs an approved command
changes.py     remembers what was changed, for the diff and for --undo
"""
