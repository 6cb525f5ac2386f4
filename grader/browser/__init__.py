"""The part of the site that runs under Pyodide. web/src/workers/python-worker.js starts it."""
