"""Lists the modules of this folder that can be run, or runs one."""

import ast
import runpy
import sys
from pathlib import Path


def discover(folder=Path(__file__).parent):
    """Each one's docstring by its name. They are read and not imported, which takes seconds."""
    trees = {path.stem: ast.parse(path.read_bytes()) for path in sorted(folder.glob("[!_]*.py"))}
    return {
        name: ast.get_docstring(tree) or ""
        for name, tree in trees.items()
        if any(ast.unparse(node).startswith("if __name__ == '__main__':") for node in tree.body)
    }


def main(name=None, *arguments):
    found = discover()
    if name in (None, "-h", "--help"):
        print("python -m benchmarks NAME [ARGS] runs one, and NAME --help says more about it.\n")
        for each, about in found.items():
            print(each.ljust(max(map(len, found)) + 1), about.partition("\n")[0])
    elif name not in found:
        sys.exit(f"There is no benchmark {name!r}. Choose from: {', '.join(found)}.")
    elif {"-h", "--help"} & {*arguments}:
        print(found[name])
    else:
        sys.argv[1:] = arguments
        runpy.run_module(f"benchmarks.{name}", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
