"""Record the run that the app opens on: python data/demo/record.py"""

from evalcore.cli.display import watching
from evalcore.demo import demo_spec, record
from evalcore.runner import evaluate

if __name__ == "__main__":
    with watching() as watcher:
        record(evaluate(demo_spec(full=True), watcher))
