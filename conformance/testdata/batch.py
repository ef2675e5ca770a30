"""Print what cloud-init makes of each custom data file, one JSON object a line.

It is cloudinit_parts.py for many files, so that cloud-init is imported once.
"""
import json
import logging
import sys
import tempfile

sys.dont_write_bytecode = True

import cloudinit_parts

for name in sys.argv[1:]:
    out = {"parts": [], "warnings": [], "error": None}
    collector = cloudinit_parts.Collect(out["warnings"])
    logging.getLogger().addHandler(collector)
    with open(name, "rb") as f, tempfile.TemporaryDirectory() as tmp:
        try:
            cloudinit_parts.consume(f.read(), "node-000001", True, tmp, out)
        except Exception as e:
            out["error"] = repr(e)
    logging.getLogger().removeHandler(collector)
    print(json.dumps(out, default=str))
