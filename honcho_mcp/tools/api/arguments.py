"""The types of argument that both reading and writing api tools take."""

from typing import Annotated, Any

from pydantic import Field

from honcho_mcp.tools.arguments import Name

LIST_LENGTH = Field(min_length=1, max_length=100)
OBSERVED = Field(description="The peer that `peer_id` observes. Default: itself")

JsonObject = dict[Any, Any]
Ids = Annotated[list[str], LIST_LENGTH]
Target = Annotated[Name | None, OBSERVED]
