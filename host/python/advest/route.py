"""Chooses how the engine is to run a model: as a graph if it traces, and else as a black box."""

from __future__ import annotations

import bdb
import dataclasses
from collections.abc import Sequence
from typing import Any

from advest import _core
from advest.outcomes import FATAL
from advest.simulator import Array
from advest.source_lines import SourceLine, line_of
from advest.tracing.graph import MixesRows, Untraceable
from advest.tracing.trace import trace
from advest.trial import MIXING_TOLERANCE, ROUNDING_TOLERANCE, Trial


@dataclasses.dataclass(frozen=True)
class Obstacle:
    """Why a model is a black box. The reason completes "because it ..."."""

    reason: str
    line: SourceLine | None = None

    def __str__(self) -> str:
        return f"because it {self.reason}" + (f", at {self.line}" if self.line else "")

    def details(self) -> dict[str, Any]:
        place = dataclasses.asdict(self.line) if self.line else {}
        return {"reason": self.reason, "file": None, "line": None, "code": None} | place


DIFFERS = Obstacle("gives other numbers than the graph that was traced from it")


class Route:
    """It has either a graph or an obstacle. Making one raises ModelError for a mistake."""

    def __init__(self, trial: Trial, outcome_names: Sequence[str] = ()) -> None:
        self.trial, self.simulator = trial, trial.simulator
        self.outcome_names = list(outcome_names) or self.simulator.outcomes.names
        self.text = ""
        self._traced = trial  # It differs if the function takes a generator.
        self.graph: _core.Model | None = None
        self._row_tolerance = MIXING_TOLERANCE
        self.obstacle = self._declared_obstacle() or self._trace()
        # A graph that agrees with the function shows that it has neither of these mistakes.
        if self.obstacle:
            trial.check_rows(self._row_tolerance)
        elif trial.omits_rows:
            self.holds_at(trial.cases[-1].theta)

    def _declared_obstacle(self) -> Obstacle | None:
        model = self.simulator.model
        if model.makes_paths:
            return Obstacle("makes a whole path at a time")
        return None if model.trace else Obstacle("was declared with trace=False")

    def _trace(self) -> Obstacle | None:
        try:
            if not self.simulator.model.latents:
                self._traced = self.trial.inverted()
            text = trace(self._traced.simulator, self.outcome_names)
        except MixesRows as error:
            # With no branch there is no solver's tolerance, so only rounding can be innocent.
            self._row_tolerance = ROUNDING_TOLERANCE
            return Obstacle(str(error))
        except Untraceable as error:
            return Obstacle(str(error), line_of(error))
        except bdb.BdbQuit:
            raise
        except Exception as error:  # It has just worked on numbers.
            return Obstacle("calls code that needs actual numbers", line_of(error))
        try:
            graph = _core.load_graph(text, self.simulator.model.name)
        except ValueError as error:  # A black box is refused too, if the fault is not the graph's.
            fault = str(error).removeprefix(f"{self.simulator.model.name}: ")
            return Obstacle(f"has a graph that the engine cannot take ({fault})")
        self._traced.add_case(2)
        if not all(self._traced.agrees(graph, case) for case in self._traced.cases):
            return DIFFERS
        self.text, self.graph = text, graph
        return None

    def holds_at(self, theta: Array, rows: int = 0) -> bool:
        """Checks any graph on a whole sample. If it fails, the model becomes a black box.

        One row may be enough to part them, as when floor(log10(x)) meets x = 1000.
        """
        if self.graph is None:
            return True
        whole = self._traced.on_every_row(rows)
        try:
            whole.cases.append(whole.case_at(theta))
            if whole.agrees(self.graph, whole.cases[0]):
                return True
            whole.check_rows()
            self.obstacle = DIFFERS
        except FATAL:
            raise
        except (Exception, Untraceable) as error:
            self.obstacle = Obstacle("raises an exception where its graph does not", line_of(error))
        self.text, self.graph = "", None
        return False
