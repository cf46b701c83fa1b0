"""The decision form. It is rendered here, and needs no script."""

import secrets
from collections import OrderedDict
from contextlib import suppress
from typing import Any

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from readmit_dag.scoring.factors import Factor
from readmit_dag.scoring.inputs import InputError
from readmit_dag.scoring.scorer import Scorer
from readmit_dag.serving.access import log_access
from readmit_dag.serving.look_up import look_up
from readmit_dag.serving.pages import Fields, own_name, page
from readmit_dag.serving.published import Published

_FORMS_KEPT = 500
# Keeps the factors' fields apart from the form's own.
_PREFIX = "factor:"
# An empty field is a factor that is left out, so the API's null needs words.
_NOT_RECORDED = "(not recorded)"
_LOOK_UPS = {"patient_id": "look_up_patient", "encounter_id": "look_up"}
_BLANK: dict[str, Any] = {
    "values": {},
    "ids": {},
    "problems": {},
    "result": None,
    "episode": None,
    "encounter_id": "",
    "has_expired": False,
}


def _as_text(factor: Factor, value: Any) -> str:
    if value is None or value == []:
        return _NOT_RECORDED
    if factor.kind == "number":
        return str(value).removesuffix(".0")
    if factor.kind == "flag":
        return "yes" if value else "no"
    # Punctuation alone becomes an empty value in the features, and "?" is read back as one.
    return "; ".join(item or "?" for item in (value if factor.kind == "list" else [value]))


def _given(scorer: Scorer, texts: dict[str, str]) -> dict[str, str | None]:
    """The fields as the API would be sent them."""
    if not any(texts.values()):
        raise InputError({scorer.asked[0].name: "fill in at least one of these, or look a patient up"})
    return {name: None if text == _NOT_RECORDED else text for name, text in texts.items() if text}


def form(published: Published) -> APIRouter:
    router = APIRouter()
    # What was sent, by a random name, so that Back can fetch an answer with no value in its address.
    sent: OrderedDict[str, dict[str, str]] = OrderedDict()

    def _page(request: Request, study: str, scorer: Scorer, **shown: Any) -> HTMLResponse:
        return page(
            request,
            "form.html",
            422 if shown.get("problems") else 200,
            study=study,
            scorer=scorer,
            cautions=published.studies()[study]["cautions"],
            others=[factor for factor in scorer.factors if factor not in scorer.asked],
            prefix=_PREFIX,
            look_ups=_LOOK_UPS,
            not_recorded=_NOT_RECORDED,
            as_text=_as_text,
            **(_BLANK | shown),
        )

    @router.get("/form/{study}")
    def opened(request: Request, study: str, answer: str = "", encounter_id: str = "") -> HTMLResponse:
        if fields := {_LOOK_UPS["encounter_id"]: encounter_id} if encounter_id else sent.get(answer):
            return answered(request, study, fields)
        return _page(request, study, published.scorer(study), has_expired=bool(answer))

    @router.post("/form/{study}")
    async def received(request: Request, fields: Fields) -> RedirectResponse:
        name = secrets.token_urlsafe(12)
        sent[name] = fields or {"predict": ""}
        if len(sent) > _FORMS_KEPT:
            sent.popitem(last=False)
        return RedirectResponse(f"./{own_name(request)}?answer={name}", 303)

    def answered(request: Request, study: str, fields: dict[str, str]) -> HTMLResponse:
        scorer, encounter_id = published.scorer(study), fields.get("encounter_id", "")
        # Edits to a record are scored by that record's model, unless a new release no longer has it.
        with suppress(InputError):
            if started := look_up(published, study, encounter_id):
                scorer = started.scorer
                log_access(published.project, request, "view", [started.patient_id])
        texts = {factor.name: fields.get(_PREFIX + factor.name, "").strip() for factor in scorer.factors}
        ids = {name: fields.get(field, "").strip() for name, field in _LOOK_UPS.items()}
        # Either button looks a new id up, so that no other values pass for that patient's.
        if "predict" in fields and all(text == fields.get(f"not_found:{name}") for name, text in ids.items()):
            ids = dict.fromkeys(ids, "")
        try:
            if episode := look_up(published, study, **ids):
                scorer = episode.scorer
                log_access(published.project, request, "view", [episode.patient_id])
                texts = {each.name: _as_text(each, episode.values[each.name]) for each in scorer.factors}
                encounter_id, ids = episode.encounter_id, {}
            result = scorer.predict(_given(scorer, texts))
        except InputError as error:
            return _page(
                request,
                study,
                scorer,
                values=texts,
                ids=ids,
                encounter_id=encounter_id,
                problems=error.problems,
            )
        return _page(
            request, study, scorer, values=texts, encounter_id=encounter_id, episode=episode, result=result
        )

    return router
