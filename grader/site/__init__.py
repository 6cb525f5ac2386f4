"""The lab in a browser: a static site that runs the handout under Pyodide.

`build` writes the site from the front end in web/, the pinned `parts` and the handout's `contents`.
`serve` shows it on this machine. What runs in the browser is in grader/browser/.
"""
