"""What a user says about a label file that they import, from the page, the API or the command."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from webapp.store.inputs import Number, Strict

Text = Annotated[str, StringConstraints(max_length=20_000)]


class ImportRequest(Strict):
    kind: Literal["labels", "predictions", "marked"] | None = Field(
        None, description="Take the points as a person's, as a model's, or each as the file marks it."
    )
    joints: Text | None = Field(None, description="For a file that names no joints: a model, or names with commas.")
    joint_map: dict[Text, Text] = Field({}, description='A joint of the file to one of the clip, or to "" for none.')
    source_clip: Text | None = Field(None, description="Which clip to take from a file of several.")
    numbering: Literal["frames", "files", "from0", "from1", "order"] | None = None
    offset: int = Field(0, ge=-(10**9), le=10**9, description="Added to every frame number.")
    scale: Literal["yes", "no"] | None = Field(None, description="For poses on pictures of another size.")
    people: dict[Text, Number | Literal["new", "skip"]] = Field(
        {}, description="A track of the file to the number of a person of the clip. The rest go by nearness."
    )
    overwrite: bool = Field(False, description="Replace points that a person has placed or accepted.")
