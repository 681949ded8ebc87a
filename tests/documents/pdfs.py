import json

import typst

_PAGES = "#for (n, words) in json(bytes(sys.inputs.pages)).enumerate() { if n > 0 { pagebreak() }; words }"


def pdf(*pages):
    return typst.compile(_PAGES.encode(), sys_inputs={"pages": json.dumps(pages)}, ignore_system_fonts=True)
