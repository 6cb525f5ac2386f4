"""The project that `agentlab new` writes.

`contents` collects its files: those of template/, the learner's own, and the lab's modules that these
import. `sources` edits their imports, so that they all live in one package.
"""
