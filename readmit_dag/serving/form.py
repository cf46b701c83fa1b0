"""The decision form. It is rendered here, and needs no script."""

from typing import Annotated, Any
from urllib.parse import parse_qsl

from fastapi import APIRouter, Depends, Request
from fastapi.responses import HTMLResponse

from readmit_dag.reports.pages import render
from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.inputs import InputError
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.serving.published import Published, recorded_values

# Keeps the factors' fields apart from the form's own.
_PREFIX = "factor:"


async def _fields(request: Request) -> dict[str, str]:
    return dict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))


def _as_text(factor: Factor, value: Any) -> str:
    if value is None:
        return ""
    if factor.kind == "flag":
        return "yes" if value else "no"
    return "; ".join(value) if factor.kind == "list" else str(value).removesuffix(".0")


def form(published: Published) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    def _page(scorer: Scorer, values: dict[str, str], **shown: Any) -> HTMLResponse:
        context: dict[str, Any] = {"problems": {}, "result": None, "encounter_id": ""} | shown
        context["cautions"] = published.studies()[scorer.study]["cautions"]
        others = [factor for factor in scorer.factors if factor not in scorer.asked]
        page = render("form.html", scorer=scorer, others=others, values=values, prefix=_PREFIX, **context)
        return HTMLResponse(page, 422 if context["problems"] else 200)

    @router.get("/form/{study}")
    def empty(study: str) -> HTMLResponse:
        scorer = published.scorer(study)
        unasked = (
            each
            for each in scorer.factors
            if each not in scorer.asked and each.name not in scorer.inputs.looked_up
        )
        return _page(scorer, {factor.name: _as_text(factor, factor.typical) for factor in unasked})

    @router.post("/form/{study}")
    def answered(study: str, fields: Annotated[dict[str, str], Depends(_fields)]) -> HTMLResponse:
        scorer, encounter_id = published.scorer(study), fields.get("encounter_id", "")
        values = {factor.name: fields.get(_PREFIX + factor.name, "").strip() for factor in scorer.factors}
        try:
            if "look_up" in fields:
                recorded, encounter_id = recorded_values(scorer, fields["look_up"]), fields["look_up"].strip()
                values = {factor.name: _as_text(factor, recorded[factor.name]) for factor in scorer.factors}
            if not any(values[factor.name] for factor in scorer.asked):
                raise InputError({scorer.asked[0].name: "fill in at least one of these"})
            is_recorded = bool(encounter_id)
            given = {
                name: text or None
                for name, text in values.items()
                if text or is_recorded or name not in scorer.inputs.looked_up
            }
            return _page(scorer, values, result=scorer.predict(given), encounter_id=encounter_id)
        except InputError as error:
            return _page(scorer, values, problems=error.problems, encounter_id=encounter_id)

    return router
