"""The script that `patterns` starts to compile and run a user's pattern. It speaks JSON lines.

In: [import path, pattern, seconds per text], then one text a line.
Out: the compilation error or null; then for each text a span, null for no match, or why it has no result.
"""

import json
import sys


def main() -> None:
    path, pattern, seconds = json.loads(sys.stdin.readline())
    # The parent's path finds `regex` however it was installed.
    sys.path[:] = path
    import regex

    try:
        compiled = regex.compile(pattern)
    except MemoryError:
        return
    except RecursionError:
        _tell("it is nested too deeply")
        return
    except Exception as error:  # Clashing flags and huge counts raise built-in errors, not `regex.error`.
        _tell(str(error).partition("\n")[0])
        return
    _tell(None)
    for line in sys.stdin:
        try:
            match = compiled.search(json.loads(line), timeout=seconds)
            _tell(match.span() if match else None)
        except TimeoutError:
            _tell("the pattern took too long on this answer; simplify it")
        except MemoryError:
            _tell("the pattern needed too much memory on this answer; simplify it")


def _tell(result: object) -> None:
    print(json.dumps(result), flush=True)


if __name__ == "__main__":
    main()
