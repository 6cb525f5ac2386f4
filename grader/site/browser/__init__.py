"""The part of the site that runs in the browser, under Pyodide. web/src/workers/python-worker.js starts it."""
