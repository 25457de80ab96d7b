// Express with Passport's local strategy and express-session. The argument is the port.

import { randomUUID } from "node:crypto";
import express from "express";
import session from "express-session";
import passport from "passport";
import { Strategy } from "passport-local";

// The fields' names tell nothing.
const fields = { usernameField: "u", passwordField: "p" };
passport.use(new Strategy(fields, (name, password, done) => done(null, password === process.env.PASSWORD && { name })));
passport.serializeUser((user, done) => done(null, user.name));
passport.deserializeUser((name, done) => done(null, { name }));

const app = express();
app.use(express.urlencoded(), session({ secret: randomUUID(), resave: false, saveUninitialized: true }));
app.use(passport.session());

app.get("/login", (_request, response) => {
  response.send(`<!doctype html><title>Sign in</title><form method="post">
    <label>User <input name="u"></label> <label>Password <input name="p" type="password"></label>
    <button>Sign in</button></form>`);
});
app.post("/login", passport.authenticate("local", { successRedirect: "/", failureRedirect: "/login" }));
app.get("/", (request, response) => {
  if (!request.user) return response.redirect("/login");
  response.send(`<!doctype html><title>Home</title><h1>Hello ${request.user.name}</h1><a href="/devices">Devices</a>`);
});
// Shows the session's id without the `s:` and the signature that the cookie has around it.
app.get("/devices", (request, response) => {
  response.send(`<!doctype html><title>Devices</title><p data-device="${request.sessionID}">This browser</p>
    <form method="post" action="/logout"><button>Sign out</button></form>`);
});
app.post("/logout", (request, response) => request.logout(() => response.redirect("/login")));
app.listen(process.argv[2], "127.0.0.1");
