"""What the steps share.

For suites, in the grader: `replies` builds turns from a seed, and `assertions` knows what an error is.
For drivers, in the worker: `servers` logs a conversation, and `agents` builds and replays an Agent.
"""
