"""FastAPI's OAuth 2 password flow, with a page that posts it as FormData. The argument is the port."""

import os
import secrets
import sys
import time
from typing import Annotated

import jwt
import uvicorn
from fastapi import Depends, FastAPI, HTTPException
from fastapi.responses import HTMLResponse
from fastapi.security import OAuth2PasswordBearer, OAuth2PasswordRequestForm

PAGE = """<!doctype html><title>Sign in</title>
<form><input type="hidden" name="grant_type" value="password"><input type="hidden" name="scope" value="me">
<label>User <input name="username"></label> <label>Password <input name="password" type="password"></label>
<label>Client <input name="client_id"></label> <label>Client secret <input name="client_secret"></label>
<button>Sign in</button></form><button id="leave">Sign out</button><output></output>
<script>
const output = document.querySelector("output");
const headers = () => ({ Authorization: `Bearer ${localStorage.token}` });
document.forms[0].onsubmit = async (event) => {
  event.preventDefault();
  const response = await fetch("/token", { method: "POST", body: new FormData(event.target) });
  const answer = await response.json();
  if (!response.ok) return output.append("Refused");
  localStorage.token = answer.access_token;
  const me = await (await fetch("/users/me", { headers: headers() })).json();
  output.append(`Hello ${me.username}`);
};
leave.onclick = () => fetch("/logout", { method: "POST", headers: headers() }).then(() => output.append("Signed out"));
</script>"""

KEY = secrets.token_hex(32)
app = FastAPI()
bearer = OAuth2PasswordBearer(tokenUrl="token")
revoked: set[str] = set()


@app.get("/", response_class=HTMLResponse)
def page() -> str:
    return PAGE


@app.post("/token")
def issue_token(form: Annotated[OAuth2PasswordRequestForm, Depends()]) -> dict[str, str]:
    if (form.password, form.client_secret) != (os.environ["PASSWORD"], os.environ["CLIENT_SECRET"]):
        raise HTTPException(401, "Incorrect username or password")
    claims = {"sub": form.username, "scope": "me", "exp": int(time.time()) + 1800}
    return {"access_token": jwt.encode(claims, KEY), "token_type": "bearer"}


@app.get("/users/me")
def me(token: Annotated[str, Depends(bearer)]) -> dict[str, str]:
    if token in revoked:
        raise HTTPException(401, "Signed out")
    return {"username": jwt.decode(token, KEY, ["HS256"])["sub"]}


@app.post("/logout", status_code=204)
def logout(token: Annotated[str, Depends(bearer)]) -> None:
    revoked.add(token)


uvicorn.run(app, host="127.0.0.1", port=int(sys.argv[1]))
