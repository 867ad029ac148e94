"""The profiles that a user or a case names, as a board runs them."""

from dataclasses import replace

from rvjdk.base.errors import BadInput
from rvjdk.base.ui import all_listed
from rvjdk.jvm.target import Target, known_flags
from rvjdk.riscv.profiles import Profile


def fit(target: Target, profile: Profile, *, takes_nearest: bool = False) -> Profile:
    """A note says what the board has otherwise. Unless it `takes_nearest`, one whose code cannot run is refused."""
    board = target.machine.board
    if board is None:
        return profile
    lacking, ignored = board.lacks(profile), board.ignores(profile)
    if lacking and not takes_nearest:
        raise BadInput(
            f"the board cannot run {profile.name}: it lacks {all_listed(lacking)}, being {board.profile.spec}"
        )
    nearest = board.nearest(profile, known_flags(target))
    notes = [f"the board lacks {all_listed(lacking)}, so it ran as {nearest.spec}"] if lacking else []
    notes += [f"the board ran with its own {all_listed(ignored)}"] if ignored else []
    description = profile.description if nearest == profile else ""
    return replace(nearest, description=description, input_notes=(*nearest.input_notes, *notes))
