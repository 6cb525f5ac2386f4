"""The course's own part of some of agentlab's commands. steps/course.toml names these modules."""
