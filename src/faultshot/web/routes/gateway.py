"""The JSON routes for other programs. docs/app.md describes them."""

from typing import Any

from fastapi import APIRouter, BackgroundTasks, HTTPException, Request
from fastapi.responses import JSONResponse
from starlette.concurrency import run_in_threadpool

from faultshot.errors import InputError, UsageError
from faultshot.plant import Answer
from faultshot.web.site import App
from faultshot.web.uploads import receive, single_entry

router = APIRouter(prefix="/api")


@router.post("/readings")
async def add_reading(site: App, request: Request, later: BackgroundTasks) -> JSONResponse:
    """The body is a recording's file. The query has its `name`, and any columns."""
    plant, columns = site.plant, dict(request.query_params)
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise HTTPException(415, "Send the file itself as the body, and not a form.")
    if not (columns.get("name") and columns.get("machine")):
        raise UsageError("Set `machine`, and `name` to the file's name, such as pump.wav.")
    with site.uploads.passing(plant, columns.pop("name")) as path:
        await receive(request, path)

        def add() -> Answer:
            (answer,) = plant.add(single_entry(plant, path, columns), jobs=1)
            if not answer.reading:
                raise InputError(answer.reason)
            return answer

        answer = await run_in_threadpool(add)
    later.add_task(plant.deliver)
    return JSONResponse(answer.to_json() | {"file": path.name}, 201 if answer.new else 200)


@router.get("/status")
def status(site: App, search: str = "", show: str = "all") -> list[dict[str, Any]]:
    site.follow()
    points = site.plant.overview(search=search, show=show, limit=None).points
    return [point.to_json() for point in points]
