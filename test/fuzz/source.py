"""The text of one program, in the parts that its objects and steps add to."""
# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception

from dataclasses import dataclass, field
from string import Template

Lines = list[str]

# Ends the line that a report has to name.
PLANTED = "// planted"


def expand(code: str, **values: object) -> Lines:
    """Fills in each $name. A line that is only $body stands for several."""
    lines: Lines = []
    for line in code.strip("\n").splitlines():
        if line.strip() == "$body":
            body = values["body"]
            assert isinstance(body, list)
            lines += [line.removesuffix("$body") + each for each in body]
        else:
            lines.append(Template(line).substitute(values))
    return lines


@dataclass
class Source:
    definitions: Lines = field(default_factory=list)
    parameters: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    kernel_start: Lines = field(default_factory=list)
    kernel_end: Lines = field(default_factory=list)
    before_launch: Lines = field(default_factory=list)
    after_launch: Lines = field(default_factory=list)
    dynamic_shared_bytes: int = 0
    names: int = 0

    def fresh(self, stem: str) -> str:
        self.names += 1
        return f"{stem}{self.names}"
