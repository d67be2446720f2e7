"""Run with SAM's own Python: prints each template as CloudFormation has it after the transform, as JSON."""

import json
import sys
from pathlib import Path
from typing import Any

from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse


def translated(path: Path) -> Any:
    template = yaml_parse(path.read_text())
    if "Transform" not in template:
        return template
    for resource in template["Resources"].values():
        if "CodeUri" in resource.get("Properties", {}):
            # As `sam package` would, but naming the binary.
            resource["Properties"]["CodeUri"] = f"s3://zips/{Path(resource['Properties']['CodeUri']).parent.name}"
    return transform(template, {}, None)


if __name__ == "__main__":
    print(json.dumps([translated(Path(name)) for name in sys.argv[1:]]))
