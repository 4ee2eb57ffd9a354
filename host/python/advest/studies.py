"""Hands a study to the library, with any models in it that are written in Python."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from pathlib import Path
from typing import Any

import tomli_w

from advest import _core
from advest.call import Call, as_plain, refuse_executor
from advest.columns import Covariates, DataColumns, as_names, covariates_to_simulate, try_model
from advest.frames import as_frame, as_source
from advest.models import Model, named
from advest.own_models import (
    THREADS_FOR_AN_EXECUTOR,
    Result,
    notes_on,
    notes_on_failures,
    run_serving,
    server_for,
)
from advest.route import Route
from advest.study_functions import StudyFunctions, version_of

Study = str | os.PathLike[str] | Mapping[str, Any]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def first_cell(table: Any) -> dict[str, Any]:
    """Of a table by parameter, where the table or any of its values may be a list."""
    tables = [each for each in as_list(table) if isinstance(each, dict)]
    return {key: as_list(v)[0] for key, v in tables[0].items() if v != []} if tables else {}


def spelling(name: str) -> str:
    """The library tells names apart by no more than this."""
    return re.sub(r"[-_ ]", "", name.lower())


def is_whole_source(value: Any) -> bool:
    """Whether it is a path or a table, and not just a row or a number."""
    return isinstance(value, str | os.PathLike | Mapping) or getattr(value, "ndim", 0) == 2


def with_named_tables(study: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, _core.Table]]:
    """The study in plain types, with a name in the place of each frame or array of covariates."""
    truth, tables = study.get("truth"), dict[str, _core.Table]()
    if not isinstance(truth, Mapping) or (given := truth.get("covariates")) is None:
        return as_plain(study), tables

    def name_of(rows: Any) -> str:
        if isinstance(source := as_source(rows), str):
            return source
        tables[name := f"table {len(tables) + 1}"] = source
        return name

    is_axis = isinstance(given, list | tuple) and all(map(is_whole_source, given))
    truth = {**truth, "covariates": list(map(name_of, given)) if is_axis else name_of(given)}
    # A function is traced for one set of columns, so a list of them cannot be an axis.
    if isinstance(truth.get("model"), Model) and truth.get("columns") is not None:
        truth["columns"] = ",".join(as_names(truth["columns"]))
    return as_plain({**study, "truth": truth}), tables


class StudyModels:
    """Puts a name in the place of each model in a study's dict, and keeps the model's route."""

    def __init__(self, call: Call, study: dict[str, Any], tables: dict[str, _core.Table]) -> None:
        self.routes: dict[str, Route] = {}
        self._tables = tables
        self._call, self._folder = call, Path(str(study.get("directory", "")))
        self._truth, estimator = (
            section if isinstance(section := study.get(key), dict) else {}
            for key in ("truth", "estimator")
        )
        given = as_list(self._truth.get("model")) + as_list(estimator.get("model"))
        self._taken = {spelling(str(named(each))) for each in given if not isinstance(each, Model)}
        self._covariates: Covariates | None = None
        self._name_models(self._truth, first_cell(self._truth.get("parameters")))
        self._name_models(estimator, first_cell(estimator.get("start")))

    def _name_models(self, section: dict[str, Any], start: dict[str, Any]) -> None:
        if "model" in section:
            models = as_list(section["model"])
            names = [self._add(m, start) if isinstance(m, Model) else m for m in models]
            section["model"] = names if isinstance(section["model"], list) else names[0]

    def _add(self, model: Model, start: dict[str, Any]) -> str:
        for name, route in self.routes.items():
            if route.simulator.model is model:
                return name
        name, number = model.name, 1
        while spelling(name) in self._taken:
            name = f"{model.name}_{(number := number + 1)}"
        self._taken.add(spelling(name))
        takes_x = model.last_argument in ("x", "optional x")
        covariates = self._read_covariates() if takes_x else Covariates.none()
        # A study matches outcomes by position, so named ones follow the order of the first model's.
        order = next((route.outcome_names for route in self.routes.values()), [])
        self.routes[name] = Route(try_model(model, covariates, start, order, "truth.covariates"))
        return name

    def _read_covariates(self) -> Covariates:
        """From the first file or table, if the study lists several."""
        if self._covariates is None:
            files = as_list(self._truth.get("covariates"))
            source = self._tables.get(files[0], str(self._folder / files[0])) if files else None
            names = as_names(self._truth.get("columns"))
            if source is not None and not (names or DataColumns(self._call, source, []).is_array):
                names = self._names_in_truth()
            self._covariates, _ = covariates_to_simulate(self._call, source, names)
        return self._covariates

    def _names_in_truth(self) -> list[str]:
        """A header or a saved graph has names of its own for its covariates."""
        for model in as_list(self._truth.get("model")):
            if isinstance(model, str) and (path := self._folder / model).suffix:
                return self._call.run(lambda _: _core.load_model(str(path))).covariates
        return []


class PreparedStudy:
    def __init__(self, call: Call, study: Study, executor: Executor | None) -> None:
        self.server = server_for(call, executor)
        self.routes: dict[str, Route] = {}
        functions = {}
        if isinstance(study, Mapping):
            plain, tables = with_named_tables(study)
            if isinstance(derived := plain.get("derived"), dict):
                functions = {name: each for name, each in derived.items() if callable(each)}
                derived |= {name: {"function": version_of(f)} for name, f in functions.items()}
            self.routes = StudyModels(call, plain, tables).routes
            # A dict becomes TOML, since a run's folder keeps its study in that form.
            self.source = _core.Study("study", tomli_w.dumps(plain))
            for name, table in tables.items():
                self.source.add_table(name, table)
        else:
            self.source = _core.Study(os.fspath(study))
        for name, route in self.routes.items():
            self.source.add_model(name, self.server.engine_model(route))
        self._call = call
        self._functions = StudyFunctions(call, (r.simulator.theta for r in self.routes.values()))
        for name, function in functions.items():
            self.source.add_function(name, self._functions.for_library(name, function))

    def run(self, work: Callable[[_core.Call, _core.Study], Result]) -> Result:
        with self._functions.raising():
            return run_serving(self._call, self.server, lambda core: work(core, self.source))


def run_study(
    call: Call, study: Study, executor: Executor | None, options: Mapping[str, object]
) -> tuple[_core.Table, _core.Table, str]:
    call.set(options)
    prepared = PreparedStudy(call, study, executor)
    server, routes = prepared.server, prepared.routes.values()
    if not routes:
        refuse_executor(executor)
    if executor and any(route.obstacle for route in routes) and not options.get("threads"):
        call.set({"threads": THREADS_FOR_AN_EXECUTOR})
    summary, replications, text = prepared.run(_core.Call.run)
    if server.last_failure and not any(as_frame(summary).get("converged", [True])):
        raise server.last_failure.exception()
    notes = [note for route in routes for note in notes_on(route)] + notes_on_failures(server)
    return summary, replications, text + "".join(f"{note}\n" for note in notes)


def study_theory(call: Call, study: Study, options: Mapping[str, object]) -> _core.Table:
    call.set(options)
    return PreparedStudy(call, study, None).run(_core.Call.theory)
