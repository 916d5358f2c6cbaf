"""What requests may hold, and what replies do."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

MOST_LISTED, MOST_RECENT, MOST_IDS = 100, 500, 50_000

Id = Annotated[str, Field(min_length=1, max_length=500)]


class ListRules(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, allow_inf_nan=False)

    n: int = Field(10, ge=1, le=MOST_LISTED, description="How many items.")
    categories: list[Id] | None = Field(None, max_length=100, description="Only items in any of these.")
    allow: list[Id] | None = Field(None, max_length=MOST_IDS, description="Only these items.")
    block: list[Id] | None = Field(None, max_length=MOST_IDS, description="Never these items.")
    niche: float = Field(0.0, ge=-1, le=1, description="From familiar items to little-known ones.")


class UserRules(ListRules):
    reasons: int = Field(3, ge=0, le=10, description="How many of the user's own items to give as reasons.")
    repeats: bool | None = Field(
        None, description="Also items that the user has. Default: as the model was fitted."
    )
    order: Literal["default", "rating"] = Field("default", description="rating: by predicted rating alone.")


class UserQuery(UserRules):
    user: Id = Field(description="A user who is not in the data gets trending items.")


class VisitorBody(UserRules):
    items: (
        Annotated[list[Id], Field(max_length=MOST_RECENT)]
        | Annotated[dict[Id, float], Field(max_length=MOST_RECENT)]
    ) = Field([], description="Recent items, oldest first; or items with their ratings or counts.")
    user: Id | None = Field(None, description="The items come on top of this user's history.")
    focus: bool | None = Field(
        None, description="Only items close to these. Default: as the model was saved."
    )


class ItemQuery(ListRules):
    item: list[Id] = Field(min_length=1, max_length=MOST_LISTED, description="Repeat it for a basket.")


class Entry(BaseModel):
    item: str
    name: str
    score: float
    because: list[str] = Field(description="The ids of the user's own items that count most.")
    basis: str = Field(description="The kind of reason, such as contribution or trending.")


class Reply(BaseModel):
    items: list[Entry]
    trending: bool = Field(description="Whether trending items stand in, for want of anything to go on.")
    unknown_user: bool
    unknown_items: list[str] = Field(description="The items that were skipped.")
    note: str | None = Field(description="Why the list is short.")
