import os
import shutil

import pytest

from evalcore.views.rules.programs.code.sandbox import why_no_sandbox

# Where the full checks run, a broken sandbox must fail them.
_EXPECTED = shutil.which("bwrap") and os.environ.get("EVALCORE_TEST_LLAMA_SERVER")
sandboxed = pytest.mark.skipif(not _EXPECTED and bool(why_no_sandbox()), reason="there is no sandbox here")
