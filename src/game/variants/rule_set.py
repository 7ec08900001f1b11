"""Names a set of rules. Runs and bundles carry a `RuleSet`, which holds none of the rules' code."""

from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Literal, TypeAlias

from ...errors import ConfigError, RulesError, hint

if TYPE_CHECKING:
    from .base import Rules

# A shift moves the board within the frame, and a flip swaps left and right. A turn is any other rotation or
# reflection, and is applied only to a level with no pawn.
Symmetry: TypeAlias = Literal["shift", "flip", "turn"]
SYMMETRIES: tuple[Symmetry, ...] = ("shift", "flip", "turn")

_BUILT_IN = {
    "promotion": f"{__package__}.built_in.Promotion",
    "portals": f"{__package__}.built_in.Portals",
    "power_up": f"{__package__}.built_in.PowerUp",
}


@dataclass(frozen=True)
class RuleSet:
    """The name and version of a set of rules, with what they declare. The defaults are the standard rules."""

    name: str = "standard"
    version: int = 1
    symmetries: tuple[Symmetry, ...] = SYMMETRIES
    special_squares: tuple[int, int] = (0, 0)
    preset: str = "endless"

    def __str__(self) -> str:
        return self.name if self.version == 1 else f"{self.name}, version {self.version}"

    @property
    def is_standard(self) -> bool:
        """Whether these are the standard rules, for which the fast solver and its proofs hold."""
        return self.name == "standard"

    @property
    def own_module(self) -> str:
        """The module of a user's own class, or "" for any other rules."""
        return self.name.rpartition(".")[0]

    @property
    def has_built_in_search(self) -> bool:
        """Whether levels can be decided with none of a user's code."""
        return self.is_standard or self.name in _BUILT_IN

    def require_standard(self, what: str) -> None:
        """Raise `ConfigError` unless these are the standard rules. `what` names the thing that needs them."""
        if not self.is_standard:
            raise ConfigError(f"{what} works only under the standard rules, and not under rules={self.name}")

    def load(self) -> "Rules":
        """Import the rules' class, and return an instance of it."""
        rules = _imported(self.name)
        if rules.version != self.version:
            raise RulesError(f"the rules {self.name} are now at version {rules.version}, and not at {self.version}")
        return rules


STANDARD = RuleSet()
UNKNOWN = RuleSet("unknown", symmetries=(), special_squares=(1, 64), preset="crowded")


def find_rules(name: "str | RuleSet") -> RuleSet:
    """Look up rules by name: "standard", "unknown", a built-in set such as "portals", or a class as MODULE.NAME."""
    if isinstance(name, RuleSet):
        return name
    if not isinstance(name, str):
        raise ConfigError('name rules as text, such as "portals", "my_rules.Mine" or, in a script, "__main__.Mine"')
    if name in (STANDARD.name, UNKNOWN.name):
        return STANDARD if name == STANDARD.name else UNKNOWN

    from pydantic import TypeAdapter, ValidationError

    rules = _imported(name)
    declared = {key: getattr(rules, key) for key in ("version", "symmetries", "special_squares", "preset")}
    try:
        return TypeAdapter(RuleSet).validate_python({"name": name} | declared)
    except ValidationError as error:
        fault = error.errors()[0]
        raise RulesError(f"{name}.{fault['loc'][0]}: {fault['msg']}, not {fault['input']!r}") from error


def searchable_rules(name: str) -> RuleSet:
    """Look up rules as `find_rules` does, but refuse "unknown", under which every verdict is unknown."""
    if name == UNKNOWN.name:
        raise ConfigError("rules=unknown has no moves to search, so it can't solve or label levels")
    return find_rules(name)


def _imported(name: str) -> "Rules":
    from .base import Rules

    module, _, class_name = _BUILT_IN.get(name, name).rpartition(".")
    if not module or class_name == "py":
        advice = hint(name, [STANDARD.name, UNKNOWN.name, *_BUILT_IN])
        raise ConfigError(f"there are no rules called {name!r}. {advice} Name your own as MODULE.NAME.")
    try:
        found = resolve_name(f"{module}:{class_name}")
        rules = found() if isinstance(found, type) and issubclass(found, Rules) else None
    except Exception as error:  # a user's module can raise anything
        raise RulesError(f"the rules {name} can't be loaded ({type(error).__name__}: {error})") from error
    if rules is None:
        raise RulesError(f"{name} is not a subclass of echochess.Rules")
    return rules
