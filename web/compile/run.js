// Runs archives.py under Pyodide, since bytecode must come from the Python that will load it.
// Usage: node run.js FOLDER, where FOLDER holds node_modules/ and wheels/.
import { readFileSync } from "node:fs";
import { loadPyodide } from "pyodide";

const pyodide = await loadPyodide();
pyodide.mountNodeFS("/parts", process.argv[2]);
pyodide.runPython(readFileSync(new URL("archives.py", import.meta.url), "utf8"));
