"""Loads the modules that it is sent, calls one function, and prints the result on a marked line."""

import base64
import errno
import json
import sys
import types
import zlib


def main() -> None:
    request = json.loads(zlib.decompress(base64.b64decode(sys.argv[1])))
    try:
        if sys.hexversion < 0x03080000:
            raise RuntimeError("the image needs python3, 3.8 or later")
        for name, source in request["modules"]:
            module = sys.modules[name] = types.ModuleType(name)
            exec(compile(source, name, "exec"), module.__dict__)
        arguments, keywords = request["arguments"] or json.loads(sys.stdin.readline())
        reply = {"result": getattr(module, request["function"])(*arguments, **keywords)}
    except OSError as error:
        code = errno.errorcode.get(error.errno or 0, type(error).__name__)
        reply = {"code": code, "error": error.strerror or str(error)}
    except Exception as error:
        reply = {"code": type(error).__name__, "error": str(error)}
    print("\n" + request["mark"] + json.dumps(reply), flush=True)


if __name__ == "__main__":
    main()
