// Feathers with its local and JWT strategies, over REST and over Socket.IO. The argument is the port.

import { randomUUID } from "node:crypto";
import { AuthenticationService, authenticate, JWTStrategy } from "@feathersjs/authentication";
import { LocalStrategy } from "@feathersjs/authentication-local";
import { feathers } from "@feathersjs/feathers";
import { bodyParser, errorHandler, koa, parseAuthentication, rest } from "@feathersjs/koa";
import { MemoryService } from "@feathersjs/memory";
import socketio from "@feathersjs/socketio";

const app = koa(feathers());
app.set("authentication", {
  secret: randomUUID(),
  entity: "user",
  service: "users",
  authStrategies: ["jwt", "local"],
  jwtOptions: { audience: "https://notes.example", issuer: "feathers", expiresIn: "1d" },
  local: { usernameField: "email", passwordField: "password" },
});
app.use(errorHandler()).use(parseAuthentication()).use(bodyParser());
app.use((context, next) => {
  if (context.path !== "/") return next();
  context.body = '<!doctype html><title>Notes</title><script src="/socket.io/socket.io.js"></script>';
});
app.configure(rest()).configure(socketio());

const authentication = new AuthenticationService(app);
const local = new LocalStrategy();
authentication.register("jwt", new JWTStrategy());
authentication.register("local", local);
app.use("users", new MemoryService());
app.use("authentication", authentication);
app.use("notes", new MemoryService());
app.service("notes").hooks({ around: { all: [authenticate("jwt")] } });

// No hook hides the hash, so a sign-in's answer has it, as in many a first application.
const hash = await local.hashPassword(process.env.PASSWORD, {});
console.log(`known\tpassword hash\t${hash}`);
await app.service("users").create({ id: 1, email: "ada@example.com", password: hash });
await app.listen(process.argv[2], "127.0.0.1");
