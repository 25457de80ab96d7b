// Drives a page as a person does, and after each step notes the secrets that the browser holds.

import { settle } from "../journeys/browser.mjs";

/** The cookies that hold no secret. */
const PLAIN_COOKIES = ["authjs.callback-url"];

export class Visitor {
  /** Each secret, with the name of where it was first seen. */
  known = new Map();

  constructor(page, origin) {
    this.page = page;
    this.origin = origin;
  }

  /** Notes a secret. */
  learn(name, value) {
    if (value && !this.known.has(value)) this.known.set(value, name);
  }

  async open(path) {
    await this.page.goto(this.origin + path);
    await this.#look();
  }

  /** Clicks the button or link of that name. */
  async click(name) {
    const named = (role) => this.page.getByRole(role, { name: new RegExp(`^${name}$`, "i") });
    await named("button").or(named("link")).first().click();
    await this.#look();
  }

  /** Types into the fields of these names, and clicks `button`. */
  async submit(fields, button) {
    for (const [name, value] of Object.entries(fields))
      await this.page.locator(`input[name=${name}]`).first().fill(value);
    await this.click(button);
  }

  /** Runs `script` in the page, as the application's front end. */
  async run(script, argument) {
    const result = await this.page.evaluate(script, argument);
    await this.#look();
    return result;
  }

  /** Fails unless the page comes to show `text`. */
  async sees(text) {
    await this.page.getByText(text).first().waitFor();
    await this.#look();
  }

  async #look() {
    await settle(this.page);
    for (const { name, value } of await this.page.context().cookies()) {
      if (!PLAIN_COOKIES.includes(name)) this.learn(`cookie ${name}`, value);
    }
    for (const [name, value] of await this.page.evaluate(secretsOfPage)) this.learn(name, value);
  }
}

/** Runs in the page: its CSRF tokens, and all that it stored. */
function secretsOfPage() {
  const fields = [...document.querySelectorAll("input[name*=srf i], meta[name*=srf i]")];
  const stored = [...Object.entries(localStorage), ...Object.entries(sessionStorage)];
  return [
    ...fields.map((field) => [`field ${field.name}`, field.value ?? field.content]),
    // Django's admin stores its theme.
    ...stored.filter(([name]) => name !== "theme").map(([name, value]) => [`stored ${name}`, value]),
  ];
}
