"""Flask-Login behind a multipart form of Flask-WTF, with German field names. The argument is the port."""

import os
import secrets
import sys

from flask import Flask, redirect, render_template_string
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_required, login_user, logout_user
from flask_wtf import CSRFProtect, FlaskForm
from wtforms import PasswordField, StringField

LOGIN_PAGE = """<!doctype html><title>Anmelden</title>
<form method="post" enctype="multipart/form-data">{{ form.hidden_tag() }}
{{ form.benutzer.label }} {{ form.benutzer() }} {{ form.losung.label }} {{ form.losung() }}
<button>Anmelden</button></form>"""

HOME_PAGE = """<!doctype html><title>Start</title><meta name="csrf-token" content="{{ csrf_token() }}">
<h1>Hallo</h1>
<form method="post" action="/logout"><input type="hidden" name="csrf_token" value="{{ csrf_token() }}">
<button>Abmelden</button></form>
<script>
const token = document.querySelector("meta[name=csrf-token]").content;
fetch("/notes", { method: "POST", headers: { "X-CSRFToken": token } })
  .then((response) => response.json())
  .then((note) => document.body.append(note.text));
</script>"""

app = Flask(__name__)
app.secret_key = secrets.token_hex(32)
CSRFProtect(app)
logins = LoginManager(app)
logins.login_view = "login"


class User(UserMixin):
    id = "ada"


class LoginForm(FlaskForm):
    benutzer = StringField("Benutzer")
    # No list of names has this one: only the page says that it is a password.
    losung = PasswordField("Losung")


@logins.user_loader
def load_user(_id: str) -> User:
    return User()


@app.route("/login", methods=["GET", "POST"])
def login() -> ResponseReturnValue:
    form = LoginForm()
    if form.validate_on_submit() and form.losung.data == os.environ["PASSWORD"]:
        login_user(User(), remember=True)
        return redirect("/")
    return render_template_string(LOGIN_PAGE, form=form)


@app.get("/")
@login_required
def home() -> ResponseReturnValue:
    return render_template_string(HOME_PAGE)


@app.post("/notes")
@login_required
def add_note() -> ResponseReturnValue:
    return {"id": 1, "text": f"Notiz von {current_user.id}"}


@app.post("/logout")
def logout() -> ResponseReturnValue:
    logout_user()
    return redirect("/login")


app.run("127.0.0.1", int(sys.argv[1]))
