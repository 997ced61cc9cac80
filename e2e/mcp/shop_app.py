"""A FastAPI application that says what reached it: `shop_app.py PORT`."""

import sys
from typing import Annotated, Literal

import uvicorn
from fastapi import Cookie, Depends, FastAPI, Form, Header, HTTPException, Query, UploadFile
from fastapi.responses import RedirectResponse, Response
from fastapi.security import APIKeyHeader
from pydantic import BaseModel, Field

app = FastAPI()


class Book(BaseModel):
    kind: Literal["book"]
    pages: int


class Box(BaseModel):
    kind: Literal["box"]
    holds: list["Book | Box"] = []


class Order(BaseModel):
    item: Annotated[Book | Box, Field(discriminator="kind")]
    prices: dict[str, float]
    note: str | None = "unset"


@app.get("/shelves/{name}", operation_id="find")
def find(
    name: str,
    tags: Annotated[list[str], Query()],
    sold: bool,
    x_trace: Annotated[str, Header()],
    theme: Annotated[str, Cookie()],
    key: Annotated[str, Depends(APIKeyHeader(name="X-Key"))],
):
    return [name, tags, sold, x_trace, theme, key]


@app.put("/orders/{number}", operation_id="order")
def order(number: int, order: Order) -> Order:
    if number == 0:
        raise HTTPException(404, "No such order")
    return order


@app.post("/totals", operation_id="total")
def total(numbers: list[int]) -> int:
    return sum(numbers)


@app.post("/reviews", operation_id="review")
def review(text: Annotated[str, Form()], stars: Annotated[list[int], Form()]):
    return [text, stars]


@app.post("/covers", operation_id="upload")
def upload(file: UploadFile, title: Annotated[str, Form()]):
    return Response(file.file.read(), media_type=file.content_type) if title == "é" else None


@app.get("/elsewhere", operation_id="redirect")
def redirect(to: str):
    return RedirectResponse(to)


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]), log_level="error")
