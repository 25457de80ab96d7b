// Auth.js on Express, with its own pages and its credentials provider. The argument is the port.

import { randomUUID } from "node:crypto";
import { ExpressAuth } from "@auth/express";
import Credentials from "@auth/express/providers/credentials";
import express from "express";

const provider = Credentials({
  credentials: { email: { label: "Email" }, password: { label: "Password", type: "password" } },
  authorize: ({ email, password }) => (password === process.env.PASSWORD ? { id: "1", name: "Ada", email } : null),
});

const app = express();
app.use("/auth", ExpressAuth({ providers: [provider], secret: randomUUID(), trustHost: true }));
app.get("/", (_request, response) => response.send("<!doctype html><title>Home</title><h1>Home</h1>"));
app.listen(process.argv[2], "127.0.0.1");
