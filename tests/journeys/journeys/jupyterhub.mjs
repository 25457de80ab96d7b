// JupyterHub's admin page, behind its sign-in: users and groups.

import { click, load, settle, shows } from "../browser.mjs";

const SITE = "http://127.0.0.1:23440";

export const origins = [SITE];

export async function prepare(backend) {
  const users = "ada bjorn carla dmitri elena farid greta hugo ines jonas karla liam mona nils olga pavel".split(" ");
  const config = {
    JupyterHub: {
      bind_url: SITE,
      hub_bind_url: "http://127.0.0.1:23441",
      authenticator_class: "dummy",
      spawner_class: "simple",
      load_groups: { physics: { users: ["ada", "hugo"] }, biology: { users: ["carla", "nils", "olga"] } },
    },
    ConfigurableHTTPProxy: { api_url: "http://127.0.0.1:23442", should_start: false, auth_token: "made-up" },
    Authenticator: { admin_users: ["root"], allowed_users: users },
  };
  backend.write("config.json", JSON.stringify(config));
  // The first start makes the users, so that the visit and the test begin with the same times.
  await start(backend);
}

export async function start(backend) {
  // A proxy that the hub starts can outlive it.
  const ports = ["--ip", "127.0.0.1", "--port", new URL(SITE).port, "--api-ip", "127.0.0.1", "--api-port", "23442"];
  await backend.start(`${SITE}/_chp_healthz`, ["configurable-http-proxy", ...ports], { CONFIGPROXY_AUTH_TOKEN: "made-up" });
  await backend.start(`${SITE}/hub/api`, ["jupyterhub", "--config", "config.json"]);
}

const ADMIN = `${SITE}/hub/admin`;

async function signIn(page) {
  await load(page, ADMIN);
  await page.getByLabel("Username").fill("root");
  await page.getByLabel("Password:").fill("made-up password");
  await click(page, "button", "Sign in");
}

async function type(page, label, text) {
  await page.getByLabel(label).fill(text);
  await settle(page);
}

async function addUsers(page, names) {
  await click(page, "button", "Add Users");
  await page.getByTestId("user-textarea").fill(names.join("\n"));
  await page.getByTestId("user-textarea").blur();
  await page.getByTestId("submit").click();
  await settle(page);
}

async function editUser(page, name) {
  await page.getByRole("row").filter({ hasText: name }).getByRole("button", { name: "Edit User" }).click();
}

async function renameUser(page, name, newName) {
  await editUser(page, name);
  await rename(page, newName);
}

async function rename(page, newName) {
  await page.getByTestId("edit-username-input").fill(newName);
  await page.getByTestId("edit-username-input").blur();
  await click(page, "button", "Apply");
}

async function deleteUser(page, name) {
  await editUser(page, name);
  await click(page, "button", "Delete user");
}

async function createGroup(page, name) {
  await click(page, "button", "New Group");
  await page.getByTestId("group-input").fill(name);
  await click(page, "button", "Create");
}

async function addMember(page, group, user) {
  await click(page, "link", group);
  await page.getByTestId("username-input").fill(user);
  await click(page, "button", "Add user");
  await click(page, "button", "Apply");
}

export async function visit(page) {
  await signIn(page);
  await type(page, "pagination-limit", "10");
  await click(page, "button", "Next");
  await load(page, ADMIN);
  await page.getByTestId("user-sort").click();
  await type(page, "user-search", "ar");
  await type(page, "user-search", "");

  await addUsers(page, ["quinn"]);
  await renameUser(page, "greta", "gretel");
  await deleteUser(page, "liam");

  await click(page, "button", "Manage Groups");
  await createGroup(page, "chemistry");
  await addMember(page, "physics", "mona");
  await load(page, `${ADMIN}#/groups`);
  await click(page, "link", "biology");
  await click(page, "button", "Delete Group");
}

const users = (page) => async () => {
  const names = await page.locator('[data-testid^="user-name-div-"]').allInnerTexts();
  return names.map((name) => name.trim());
};

const range = (page) => async () => (await page.getByText("Displaying").innerText()).match(/\d+-\d+ of \d+/)?.[0];

const groups = (page) => async () => {
  const items = await page.getByTestId("container").getByRole("listitem").allInnerTexts();
  return items.map((item) => item.replace(/\s+/g, "").replace("users", " in "));
};

export const steps = {
  async "signs in and lists the users"(page) {
    await signIn(page);
    await shows(range(page), "1-17 of 17");
  },

  async "pages by seven"(page) {
    await load(page, ADMIN);
    await type(page, "pagination-limit", "7");
    await click(page, "button", "Next");
    await click(page, "button", "Next");
    await shows(range(page), "15-17 of 17");
    await shows(async () => (await users(page)()).length, 3);
  },

  async "sorts by name, backwards"(page) {
    await load(page, ADMIN);
    await page.getByTestId("user-sort").click();
    await settle(page);
    await page.getByTestId("user-sort").click();
    await shows(async () => (await users(page)()).slice(0, 3), ["root", "pavel", "olga"]);
  },

  async "searches for other letters"(page) {
    await load(page, `${ADMIN}#/?sort=name`);
    await type(page, "user-search", "on");
    await shows(users(page), ["jonas", "mona"]);
  },

  async "adds two users at once"(page) {
    await load(page, ADMIN);
    await addUsers(page, ["sonja", "tariq"]);
    await load(page, ADMIN);
    await shows(range(page), "1-19 of 19");
    await shows(async () => (await users(page)()).slice(-2), ["sonja", "tariq"]);
  },

  async "renames a user"(page) {
    await load(page, ADMIN);
    await renameUser(page, "pavel", "anton");
    await load(page, `${ADMIN}#/?sort=name`);
    await type(page, "user-search", "on");
    await shows(users(page), ["anton", "jonas", "mona", "sonja"]);
  },

  async "renames a user and makes them an admin"(page) {
    await load(page, ADMIN);
    await editUser(page, "elena");
    await page.getByRole("checkbox").check();
    await rename(page, "helena");
    await load(page, ADMIN);
    await editUser(page, "helena");
    await shows(() => page.getByRole("checkbox").isChecked(), true);
  },

  async "deletes a user"(page) {
    await load(page, ADMIN);
    await deleteUser(page, "jonas");
    await load(page, `${ADMIN}#/?sort=name`);
    await shows(range(page), "1-18 of 18");
    await type(page, "user-search", "jo");
    await shows(users(page), ["bjorn"]);
  },

  async "creates a group"(page) {
    await load(page, `${ADMIN}#/groups`);
    await createGroup(page, "geology");
    await load(page, `${ADMIN}#/groups`);
    await shows(groups(page), ["2 in physics", "3 in biology", "0 in geology"]);
  },

  async "adds a new user to another group"(page) {
    await load(page, `${ADMIN}#/groups`);
    await addMember(page, "biology", "tariq");
    await load(page, `${ADMIN}#/groups`);
    await shows(async () => (await groups(page)()).slice(0, 2), ["2 in physics", "4 in biology"]);
  },

  async "deletes another group"(page) {
    await load(page, `${ADMIN}#/groups`);
    await click(page, "link", "physics");
    await click(page, "button", "Delete Group");
    await load(page, `${ADMIN}#/groups`);
    await shows(groups(page), ["4 in biology", "0 in geology"]);
  },
};
